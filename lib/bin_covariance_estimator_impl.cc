// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/bin_covariance_estimator.h>
#include "kernel/require.h"
#include "stages/band_spectra.h"
#include "stages/selecting_block.h"

namespace gr::svrdoa
{
namespace
{

class bin_covariance_estimator_impl : public bin_covariance_estimator,
                                      public selecting_block
{
public:
    bin_covariance_estimator_impl(int channels,
                                  int bins,
                                  int snapshots,
                                  const channel_selector::sptr& selector)
        : gr::block("bin_covariance_estimator",
                    gr::io_signature::make(channels, channels, sizeof(gr_complex)),
                    gr::io_signature::make(
                        1, 1, sizeof(gr_complex) * bins * channels * channels)),
          selecting_block(channels, selector), d_width(bins * channels * channels),
          d_snapshots(snapshots), d_spectra(channels, bins, snapshots)
    {
    }

private:
    void begin(const stream_facts& facts) override
    {
        d_spectra.restart();
        stream_facts matrices = facts;
        matrices.length = matrices.hop = d_spectra.missing();
        matrices.snapshots = d_snapshots;
        announce(matrices);
    }

    size_t room() const override { return free_items() ? d_spectra.missing() : 0; }

    void take(const gr_complex* const* channels, size_t count) override
    {
        d_spectra.add(channels, count);
        if (d_spectra.missing() == 0) {
            d_spectra.take(next_item(0, d_width));
            wrote(1);
        }
    }

    const size_t d_width, d_snapshots;
    band_spectra d_spectra;
};

} // namespace

bin_covariance_estimator::sptr bin_covariance_estimator::make(
    int channels, int bins, int snapshots, const channel_selector::sptr& selector)
{
    kernel::check_bins(channels, bins);
    kernel::require(snapshots >= 4 && snapshots <= 100000,
                    "a scan takes 4 to 100000 snapshots, not ",
                    snapshots);
    return gnuradio::make_block_sptr<bin_covariance_estimator_impl>(
        channels, bins, snapshots, selector);
}

} // namespace gr::svrdoa
