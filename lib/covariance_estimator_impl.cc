// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/covariance_estimator.h>
#include "stages/matrix_maker.h"
#include "stages/selecting_block.h"
#include <algorithm>

namespace gr::svrdoa
{
namespace
{

//! About 10 ms of a narrow channel, so that a burst fills some windows.
int64_t default_snapshots(double bandwidth, double rate)
{
    return bandwidth > 0
               ? std::clamp(std::round(std::fmax(rate, bandwidth) / 100), 32.0, 1024.0)
               : 1024;
}

class covariance_estimator_impl : public covariance_estimator, public selecting_block
{
public:
    covariance_estimator_impl(int channels,
                              std::optional<int64_t> snapshots,
                              int64_t overlap,
                              const channel_selector::sptr& selector)
        : gr::block(
              "covariance_estimator",
              gr::io_signature::make(channels, channels, sizeof(gr_complex)),
              gr::io_signature::make(1, 1, sizeof(gr_complex) * channels * channels)),
          selecting_block(channels, selector), d_channels(channels), d_maker(channels)
    {
        change_window(snapshots, overlap);
    }

    void set_window(std::optional<int64_t> snapshots, int64_t overlap) override
    {
        const std::lock_guard lock(d_mutex);
        change_window(snapshots, overlap);
    }

    void set_snapshots(std::optional<int64_t> snapshots) override
    {
        const std::lock_guard lock(d_mutex);
        change_window(snapshots, d_overlap);
    }

    void set_overlap(int64_t overlap) override
    {
        const std::lock_guard lock(d_mutex);
        change_window(d_snapshots, overlap);
    }

    int64_t snapshots() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_snapshots.value_or(expected_default());
    }

    int64_t overlap() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_overlap;
    }

    void set_isolate(bool isolate) override
    {
        const std::lock_guard lock(d_mutex);
        if (std::exchange(d_isolate, isolate) != isolate)
            d_selection->announce_again();
    }

    bool isolate() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_isolate;
    }

    void set_background(background_samples::sptr samples) override
    {
        const std::lock_guard lock(d_mutex);
        d_maker.background.set(std::move(samples), d_channels);
        d_selection->announce_again();
    }

private:
    int64_t expected_default() const
    {
        const double bandwidth = d_selection->bandwidth();
        return bandwidth > 0 ? default_snapshots(bandwidth, d_selection->output_rate())
                             : d_default;
    }

    void change_window(std::optional<int64_t> snapshots, int64_t overlap)
    {
        if (snapshots == d_snapshots && overlap == d_overlap)
            return;
        kernel::sliding_covariance(
            d_channels, snapshots.value_or(expected_default()), overlap);
        d_snapshots = snapshots;
        d_overlap = overlap;
        d_selection->announce_again();
    }

    void begin(const stream_facts& facts) override
    {
        d_default = default_snapshots(facts.channel_bandwidth, facts.rate());
        const int64_t length = d_snapshots.value_or(d_default);
        // A narrower channel may have made the default window shorter than the overlap.
        const int64_t overlap = d_overlap < length ? d_overlap : length / 2;
        d_maker.begin(facts, length, overlap, d_isolate, *d_logger);
        catch_up(false);
    }

    void pass(const gr::tag_t& tag) override { d_maker.pass(tag); }

    size_t room() const override { return d_maker.ready() ? 0 : d_maker.room(); }

    void take(const gr_complex* const* channels, size_t count) override
    {
        d_maker.take(channels, count);
        catch_up(false);
    }

    bool has_backlog(bool ended) const override
    {
        return d_maker.ready() || (d_maker.unfinished() && ended);
    }

    void catch_up(bool ends) override
    {
        if (ends)
            d_maker.finish();
        if (const size_t count = std::min(d_maker.ready(), free_items()))
            wrote(count, d_maker.give(count, next_item(0, d_channels * d_channels)));
    }

    void drop_backlog() override { d_maker.clear(); }

    const int d_channels;
    std::optional<int64_t> d_snapshots;
    int64_t d_overlap = 0, d_default = default_snapshots(0, NAN);
    bool d_isolate = false;
    matrix_maker d_maker;
};

} // namespace

covariance_estimator::sptr
covariance_estimator::make(int channels,
                           std::optional<int64_t> snapshots,
                           int64_t overlap,
                           const channel_selector::sptr& selector)
{
    kernel::sliding_covariance(channels, 1); // throws before the block's signature can
    return gnuradio::make_block_sptr<covariance_estimator_impl>(
        channels, snapshots, overlap, selector);
}

} // namespace gr::svrdoa
