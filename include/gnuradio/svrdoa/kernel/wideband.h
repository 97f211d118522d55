// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/tuned_array.h>

namespace gr::svrdoa::kernel
{

//! The neighbouring bins that make one independent look under a Hann taper.
constexpr double hann_width = 1.94;

//! The independent snapshots in this many Hann frames that overlap by half (Welch, 1967).
constexpr double hann_snapshots(double frames) { return 0.947 * frames; }

//! Bins for a band, so that a frame is much longer than the way across the array.
SVRDOA_API int wideband_bins(const array_model& array, double sample_rate);

/*!
 * \brief Those of a transform's bins, from the lowest on.
 *
 * They are NaN beyond \p bandwidth, and at the band's ends, which leak into each other.
 */
SVRDOA_API std::vector<double>
bin_frequencies(double centre, double sample_rate, double bandwidth, int bins);

/*!
 * \brief Directions from the covariances of many bins, each at its own wavelength.
 *
 * It maximises the likelihood of one source with an unknown spectrum in noise with an
 * unknown spectrum. With s the share of a bin's power that lies along the response, that
 * is the sum over the bins of
 *
 *     -log(N s) - (N - 1) log(N (1 - s) / (N - 1))
 *
 * A bin's grating lobes lie elsewhere than its neighbours', so they do not add up.
 */
class SVRDOA_API wideband
{
public:
    /*!
     * \param frequencies of the bins of a transform with a Hann taper, in hertz. Bins at
     * NaN are left out, and so are those at which the array has no response. Throws if
     * none is left.
     * \param snapshots independent ones in each bin
     */
    wideband(const array_model& array,
             const std::vector<double>& frequencies,
             double snapshots);

    /*!
     * \brief Reads bins x N x N, and writes \p room estimates, the clearest first.
     * \param sources how many there are, or 0 to count them. Unused places get
     * no_estimate.
     */
    void
    estimate_all(const cfloat* matrices, int sources, int room, estimate* found) const;

    //! The likelihood's logarithm in each direction, per snapshot and bin.
    void spectrum(const cfloat* matrices,
                  const direction_list& directions,
                  float* values) const;

    //! bins x N x N
    size_t window_size() const { return d_window_size; }

private:
    std::vector<std::pair<size_t, manifold>> d_bins;
    tuned_array d_highest; //!< its beams are fine enough for every bin
    size_t d_window_size;
    bool d_aliases;
    double d_spacing; //!< of the bins, in cycles per metre
    float d_snapshots;
    //! What noise alone may put in one bin's beam, and in that of all bins together.
    float d_bin_share[2], d_mean_share[2];
};

} // namespace gr::svrdoa::kernel
