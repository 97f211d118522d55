// SPDX-License-Identifier: GPL-3.0-or-later
#include "band_spectra.h"
#include <gnuradio/fft/window.h>
#include <gnuradio/svrdoa/kernel/wideband.h>
#include <volk/volk.h>
#include <algorithm>
#include <numeric>

namespace gr::svrdoa
{

band_spectra::band_spectra(int channels, size_t bins, size_t snapshots, bool overlap)
    : d_bins(bins), d_snapshots(snapshots), d_hop(overlap ? bins / 2 : bins),
      d_taper(overlap ? gr::fft::window::hann(bins + 1)
                      : gr::fft::window::blackman_harris(bins + 1)),
      d_covariance(channels, bins), d_transform(bins), d_partial(channels * bins)
{
    d_taper.pop_back();
    const double energy =
        std::inner_product(d_taper.begin(), d_taper.end(), d_taper.begin(), 0.0);
    // Alternating signs move DC to the middle bin.
    for (size_t k = 0; k < bins; ++k)
        d_taper[k] *= (k % 2 ? -1 : 1) / std::sqrt(energy * bins);
}

double band_spectra::independent_snapshots() const
{
    return d_hop < d_bins ? kernel::hann_snapshots(2 * d_snapshots - 1) : d_snapshots;
}

void band_spectra::add(const gr_complex* const* inputs, size_t count)
{
    for (size_t done = 0; done < count;) {
        const size_t some = std::min(count - done, d_bins - d_filled);
        for (size_t n = 0; n < d_partial.size() / d_bins; ++n) {
            const gr_complex* frame = inputs[n] + done;
            if (some < d_bins) {
                std::copy_n(frame, some, &d_partial[n * d_bins + d_filled]);
                frame = &d_partial[n * d_bins];
            }
            if (d_filled + some == d_bins) {
                volk_32fc_32f_multiply_32fc(
                    d_transform.get_inbuf(), frame, d_taper.data(), d_bins);
                d_transform.execute();
                d_covariance.add(n, d_transform.get_outbuf());
                std::copy(frame + d_hop, frame + d_bins, &d_partial[n * d_bins]);
            }
        }
        d_filled = d_filled + some == d_bins ? d_bins - d_hop : d_filled + some;
        done += some;
    }
}

void band_spectra::restart()
{
    d_covariance.clear();
    d_filled = 0;
}

} // namespace gr::svrdoa
