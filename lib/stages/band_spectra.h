// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/fft/fft.h>
#include <gnuradio/svrdoa/kernel/bin_covariance.h>

namespace gr::svrdoa
{

/*!
 * \brief Transforms every channel, frame after frame, and keeps a covariance per bin.
 *
 * For a scan, the Blackman-Harris taper keeps leakage 92 dB down. For a wide signal, Hann
 * frames that overlap by half waste no samples. Bins run from the lowest frequency, and
 * their powers add up to the samples' power.
 */
class band_spectra
{
public:
    band_spectra(int channels, size_t bins, size_t snapshots, bool overlap = false);

    //! The independent ones in each bin.
    double independent_snapshots() const;

    //! The samples that the window still lacks.
    size_t missing() const
    {
        return d_snapshots * d_bins - d_covariance.frames() * d_hop - d_filled;
    }

    //! \param count at most missing()
    void add(const gr_complex* const* inputs, size_t count);

    //! Writes the window's matrices, bins x N x N. Starts the next window.
    void take(gr_complex* matrices)
    {
        d_covariance.take(matrices);
        d_filled = 0;
    }

    //! Forgets the window under way.
    void restart();

    //! The samples that complete the frame under way.
    size_t frame_missing() const { return d_bins - d_filled; }

private:
    const size_t d_bins, d_snapshots, d_hop;
    std::vector<float> d_taper;
    kernel::bin_covariance d_covariance;
    gr::fft::fft_complex_fwd d_transform;
    std::vector<gr_complex> d_partial; //!< a frame that comes in pieces
    size_t d_filled = 0;
};

} // namespace gr::svrdoa
