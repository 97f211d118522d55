// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/frame_spectra.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief Measures the noise in each bin, and so how many of the samples are independent.
 *
 * Noise is what is left of a stretch of bins once its two strongest directions are taken
 * out, so signals do not count. With S its spectrum, the independent share is
 * sum(S) sum(S^2) / (bins sum(S^3)). That is the width of a flat band. For any other
 * shape it leans towards the peak, which is what decides how often noise looks like a
 * signal.
 */
class SVRDOA_API noise_floor
{
public:
    noise_floor(int channels, size_t bins);

    //! \param samples those in the frame, which zeros made up to the number of bins
    void measure(const frame_spectra& spectra, size_t samples);

    //! Forgets the earlier frames.
    void clear() { d_frames = 0; }
    bool known() const { return d_frames > 0; }

    //! From the last frame: each bin's noise, in one dimension.
    const std::vector<float>& levels() const { return d_levels; }

    //! Exactly 1 unless the noise is clearly not white.
    double independence() const;

    //! The same for what is left once each bin is multiplied by its weight, 0 or 1.
    double independence_within(const std::vector<float>& weights);

private:
    void leave_noise(const frame_spectra& spectra,
                     size_t first,
                     size_t count,
                     bool may_divide);
    std::pair<double, double> moments(const std::vector<float>& noise) const;
    double cautious(double share, double error) const;
    void smooth_levels(float scale);

    frame_spectra d_work;
    size_t d_step = 1; //!< from a bin to the next independent one
    int d_removed;     //!< dimensions
    std::vector<float> d_along, d_noise, d_levels;
    double d_frames = 0, d_cubes = 1, d_squares = 1, d_variance = 0;
};

/*!
 * \brief The share of independent samples in packets that are stored end to end; or 0 if
 * the windows are one stream.
 *
 * A frame's spectrum tells of how such packets differ from each other, and not of noise.
 * \param first the sample at which the first window begins
 */
SVRDOA_API double independence_of_packets(
    const cfloat* const* channels, int size, size_t first, size_t end, size_t window);

} // namespace gr::svrdoa::kernel
