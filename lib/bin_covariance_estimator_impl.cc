// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/bin_covariance_estimator.h>
#include "kernel/require.h"
#include "stages/background_channel.h"
#include "stages/band_spectra.h"
#include "stages/selecting_block.h"
#include <atomic>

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
                                  const channel_selector::sptr& selector,
                                  bool overlap)
        : gr::block("bin_covariance_estimator",
                    gr::io_signature::make(channels, channels, sizeof(gr_complex)),
                    gr::io_signature::make(
                        1, 1, sizeof(gr_complex) * bins * channels * channels)),
          selecting_block(channels, selector), d_channels(channels), d_bins(bins),
          d_width(bins * channels * channels), d_overlap(overlap)
    {
        set_snapshots(snapshots);
    }

    void set_snapshots(int snapshots) override
    {
        kernel::require(snapshots >= 4 && snapshots <= 100000,
                        "a window takes 4 to 100000 snapshots of each bin, not ",
                        snapshots);
        const std::lock_guard lock(d_mutex);
        d_spectra.emplace(d_channels, d_bins, d_snapshots = snapshots, d_overlap);
        d_selection->announce_again();
    }

    int snapshots() const override { return d_snapshots; }

    void set_background(background_samples::sptr samples) override
    {
        const std::lock_guard lock(d_mutex);
        d_background.set(std::move(samples), d_channels);
        d_selection->announce_again();
    }

private:
    pmt::pmt_t learn_background(const gr_complex* const* channels, size_t count) const
    {
        const size_t frames = count / d_bins;
        kernel::require(frames >= 4 * d_channels,
                        "it has ",
                        count,
                        " samples, and needs ",
                        4 * d_channels * d_bins);
        band_spectra spectra(d_channels, d_bins, frames, d_overlap);
        spectra.add(channels, frames * d_bins);
        std::vector<gr_complex> matrices(d_width);
        spectra.take(matrices.data());
        return background_tag(matrices, spectra.independent_snapshots());
    }

    void begin(const stream_facts& facts) override
    {
        d_spectra->restart();
        stream_facts matrices = facts;
        matrices.length = matrices.hop = d_spectra->missing();
        matrices.snapshots = d_spectra->independent_snapshots();
        d_background.describe(
            matrices,
            [this](auto... samples) { return learn_background(samples...); },
            *d_logger);
        announce(matrices);
    }

    size_t room() const override { return free_items() ? d_spectra->frame_missing() : 0; }

    void take(const gr_complex* const* channels, size_t count) override
    {
        d_spectra->add(channels, count);
        if (d_spectra->missing() == 0) {
            d_spectra->take(next_item(0, d_width));
            wrote(1);
        }
    }

    background_channel d_background;
    const size_t d_channels, d_bins, d_width;
    const bool d_overlap;
    std::atomic<int> d_snapshots;
    std::optional<band_spectra> d_spectra;
};

} // namespace

bin_covariance_estimator::sptr
bin_covariance_estimator::make(int channels,
                               int bins,
                               int snapshots,
                               const channel_selector::sptr& selector,
                               bool overlap)
{
    kernel::check_bins(channels, bins);
    return gnuradio::make_block_sptr<bin_covariance_estimator_impl>(
        channels, bins, snapshots, selector, overlap);
}

} // namespace gr::svrdoa
