// SPDX-License-Identifier: GPL-3.0-or-later
#include "matrix_maker.h"

#include "kernel/require.h"
#include <volk/volk.h>
#include <algorithm>

namespace gr::svrdoa
{

matrix_maker::matrix_maker(int channels) : d_channels(channels), d_windows(channels, 1) {}

void matrix_maker::begin(
    stream_facts facts, int64_t length, int64_t overlap, bool isolate, gr::logger& log)
{
    finish();
    d_windows = kernel::sliding_covariance(d_channels, length, overlap);
    const double rate = facts.rate();
    const size_t frame = signal_watch::frame_for(rate);
    if (!d_watch || d_watch->frame() != frame)
        d_watch.emplace(d_channels, frame);
    d_frame.resize(d_channels * frame);
    const bool whole_band = !(facts.channel_bandwidth > 0);
    const double filtered = whole_band ? 1 : std::fmin(facts.channel_bandwidth / rate, 1);
    background.describe(
        facts,
        [&](auto... samples) { return learn_background(samples..., filtered); },
        log);
    if (facts.background == pmt::PMT_F)
        d_watch->clear_background();

    d_finds_signal = whole_band && rate > 0;
    d_watch->begin({rate, filtered, length, d_windows.hop(), d_finds_signal, isolate},
                   rate == d_series.rate() &&
                       facts.frequency.value() == d_series.frequency.value());
    d_series = facts;
    d_series.length = length;
    d_series.hop = d_windows.hop();
    d_series.snapshots = NAN;
    d_history.clear();
    d_told.reset();
    d_position = 0;
    d_before_series = d_made;
}

pmt::pmt_t matrix_maker::learn_background(const gr_complex* const* channels,
                                          size_t count,
                                          double most_independent)
{
    const size_t least = 16 * d_channels;
    kernel::require(
        count >= least, "it has ", count, " samples in this channel, and needs ", least);
    std::vector<gr_complex> covariance(d_channels * d_channels);
    kernel::sliding_covariance(d_channels, count)
        .process(channels, count, covariance.data(), 1);
    const double snapshots =
        count *
        std::min(d_watch->set_background(channels, count, covariance), most_independent);
    kernel::require(snapshots >= 4 * d_channels, "it has too few independent samples");
    kernel::whitener(covariance, d_channels); // throws if it is of no use
    return background_tag(covariance, snapshots);
}

void matrix_maker::take(const gr_complex* const* channels, size_t count)
{
    const size_t frame = d_watch->frame();
    if (count == frame)
        return make(channels, count);
    for (int n = 0; n < d_channels; ++n)
        std::copy_n(channels[n], count, &d_frame[n * frame + d_filled]);
    if ((d_filled += count) == frame)
        finish();
}

void matrix_maker::finish()
{
    if (!unfinished())
        return;
    const gr_complex* rows[kernel::max_elements];
    for (int n = 0; n < d_channels; ++n)
        rows[n] = &d_frame[n * d_watch->frame()];
    make(rows, std::exchange(d_filled, 0));
}

void matrix_maker::clear()
{
    d_filled = 0;
    d_series = {};
    d_given = d_made;
    d_own_tags.clear();
    d_passed_tags.clear();
}

uint64_t matrix_maker::windows_within(uint64_t samples) const
{
    const uint64_t length = d_windows.snapshots();
    return samples < length ? 0 : (samples - length) / d_windows.hop() + 1;
}

void matrix_maker::pass(gr::tag_t tag)
{
    tag.offset = d_before_series + windows_within(d_position + d_filled);
    d_passed_tags.push_back(tag);
}

void matrix_maker::make(const gr_complex* const* channels, size_t count)
{
    const size_t size = d_channels * d_channels;
    const uint64_t first = d_made - d_before_series,
                   end = windows_within(d_position += count);
    if (ready() == 0)
        d_first_stored = d_made;
    const size_t stored = (d_made - d_first_stored) * size;
    d_matrices.resize(std::max(d_matrices.size(), stored + (end - first) * size));
    gr_complex* matrices = d_matrices.data() + stored;

    const gr_complex* const* used = d_watch->before(channels, count);
    d_windows.process(used, count, matrices, SIZE_MAX);
    d_watch->after(channels, count, matrices, end - first);
    remember(used[d_watch->reference()], count, first, end);
    for (uint64_t window = first; window < end; ++window) {
        describe(window);
        if (d_history.steady())
            break;
    }
    d_made += end - first;
}

//! A window that lies in two frames is about the signal that gave it the more energy. So
//! the frame is cut where the window \p first ends, and where the window \p end begins.
void matrix_maker::remember(const gr_complex* samples,
                            size_t count,
                            uint64_t first,
                            uint64_t end)
{
    const uint64_t start = d_position - count, hop = d_windows.hop();
    const auto within = [&](uint64_t sample) {
        return std::clamp(sample, start, d_position) - start;
    };
    const size_t head = within(first * hop + d_windows.snapshots()),
                 tail = within(end * hop);
    const bool matters = d_finds_signal && (first * hop < start || tail < count);
    size_t done = 0;
    for (const size_t cut : {std::min(head, tail), std::max(head, tail), count}) {
        if (cut == done || (!matters && cut < count))
            continue;
        gr_complex energy = 0;
        if (matters && (done < head || cut > tail))
            volk_32fc_x2_conjugate_dot_prod_32fc(
                &energy, samples + done, samples + done, cut - done);
        d_history.add(start + cut,
                      d_watch->found(),
                      energy.real(),
                      matters && start + done == end * hop);
        done = cut;
    }
}

void matrix_maker::add_tag(uint64_t item, const pmt::pmt_t& key, const pmt::pmt_t& value)
{
    gr::tag_t& tag = d_own_tags.emplace_back();
    tag.offset = item;
    tag.key = key;
    tag.value = value;
}

//! Tags whatever differs from the window before.
void matrix_maker::describe(uint64_t window)
{
    const uint64_t first = window * d_windows.hop(), item = d_before_series + window;
    const auto found = d_history.of_window(first, first + d_windows.snapshots());
    if (!d_told)
        for (const gr::tag_t& tag : d_series.tags())
            add_tag(item, tag.key, tag.value);
    if (!d_told || found.independence != d_told->independence)
        add_tag(item,
                keys::snapshots,
                pmt::from_long(
                    std::max(std::lround(d_series.length * found.independence), 1L)));
    if (!d_told || !same_offset(found.offset, d_told->offset))
        add_tag(item, keys::signal_offset, pmt::from_double(found.offset));
    if (!d_told || found.others != d_told->others)
        add_tag(item, keys::other_signals, pmt::from_bool(found.others));
    d_told = found;
}

std::vector<gr::tag_t> matrix_maker::give(size_t count, gr_complex* matrices)
{
    const size_t size = d_channels * d_channels;
    std::copy_n(
        d_matrices.data() + (d_given - d_first_stored) * size, count * size, matrices);
    std::vector<gr::tag_t> tags;
    for (auto* waiting : {&d_own_tags, &d_passed_tags}) {
        for (; !waiting->empty() && waiting->front().offset < d_given + count;
             waiting->pop_front())
            tags.emplace_back(waiting->front()).offset -= d_given;
    }
    d_given += count;
    return tags;
}

} // namespace gr::svrdoa
