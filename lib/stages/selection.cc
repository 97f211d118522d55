// SPDX-License-Identifier: GPL-3.0-or-later
#include "selection.h"
#include "kernel/require.h"
#include <algorithm>

namespace gr::svrdoa
{
namespace
{

void check_frequency(double frequency)
{
    kernel::require(
        frequency > 0 && std::isfinite(frequency), "the frequency cannot be ", frequency);
}

//! The number under \p name in a dictionary or a pair, if there is anything under it.
std::optional<double> field_of(const pmt::pmt_t& message, const char* name)
{
    const pmt::pmt_t key = pmt::intern(name);
    if (pmt::is_pair(message) && pmt::car(message) == key)
        return number_in(pmt::cdr(message));
    if (pmt::is_dict(message) && pmt::dict_has_key(message, key))
        return number_in(pmt::dict_ref(message, key, pmt::PMT_NIL));
    return std::nullopt;
}

} // namespace

selection::selection(int channels) : d_channels(channels)
{
    kernel::require(channels >= 1 && channels <= kernel::max_elements,
                    "there must be 1 to ",
                    kernel::max_elements,
                    " channels, not ",
                    channels);
}

void selection::check_channel(double offset, double bandwidth) const
{
    kernel::require(bandwidth >= 0 && std::isfinite(bandwidth + offset),
                    "a channel cannot be ",
                    bandwidth,
                    " Hz wide at an offset of ",
                    offset);
    if (bandwidth > 0 && std::isfinite(d_facts.rate()))
        channel_filter::check(d_facts.rate(), offset, bandwidth);
}

void selection::change_channel(double offset, double bandwidth)
{
    check_channel(offset, bandwidth);
    d_restart |= std::exchange(d_offset, offset) != offset;
    d_restart |= std::exchange(d_bandwidth, bandwidth) != bandwidth;
}

void selection::set_channel(double offset, double bandwidth)
{
    const std::lock_guard lock(d_mutex);
    kernel::require(bandwidth != 0 || offset == 0, "an offset needs a bandwidth");
    change_channel(offset, bandwidth);
}

void selection::set_offset(double offset)
{
    const std::lock_guard lock(d_mutex);
    set_channel(offset, d_bandwidth);
}

void selection::set_bandwidth(double bandwidth)
{
    const std::lock_guard lock(d_mutex);
    change_channel(d_offset, bandwidth);
}

void selection::change_frequency(void (stream_frequency::*change)(double),
                                 double frequency)
{
    check_frequency(frequency);
    const std::lock_guard lock(d_mutex);
    const double before = d_facts.frequency.value();
    (d_facts.frequency.*change)(frequency);
    if (d_facts.frequency.value() != before)
        d_retuned = d_restart = true;
}

void selection::set_frequency(double frequency)
{
    change_frequency(&stream_frequency::state, frequency);
}

void selection::assume_frequency(double frequency)
{
    change_frequency(&stream_frequency::assume, frequency);
}

void selection::set_sample_rate(double rate)
{
    kernel::require(rate > 0 && std::isfinite(rate), "the sample rate cannot be ", rate);
    const std::lock_guard lock(d_mutex);
    d_restart |= rate != d_facts.rate();
    d_facts.state_rate(rate, d_position);
}

double selection::output_rate() const
{
    const std::lock_guard lock(d_mutex);
    const double rate = d_facts.rate();
    return d_bandwidth > 0 && rate > 0
               ? rate / channel_filter::decimation_for(rate, d_bandwidth)
               : rate;
}

void selection::set_settling(double seconds)
{
    kernel::require(
        seconds >= 0 && seconds <= 3600, "the settling time cannot be ", seconds);
    const std::lock_guard lock(d_mutex);
    d_settling = seconds;
}

void selection::set_remove_dc(bool remove)
{
    const std::lock_guard lock(d_mutex);
    d_restart |= std::exchange(d_remove_dc, remove) != remove;
}

void selection::retune(const pmt::pmt_t& message)
{
    const std::lock_guard lock(d_mutex);
    const auto frequency = pmt::is_number(message) ? std::optional(number_in(message))
                                                   : field_of(message, "freq");
    const auto offset = field_of(message, "offset"),
               bandwidth = field_of(message, "bandwidth");
    if (frequency)
        check_frequency(*frequency);
    if (offset)
        set_channel(*offset, bandwidth.value_or(d_bandwidth));
    else if (bandwidth)
        set_bandwidth(*bandwidth);
    if (frequency)
        set_frequency(*frequency);
}

// The frequency and the rate are kept, since not every source tags them again.
void selection::rewind(bool new_run)
{
    const std::lock_guard lock(d_mutex);
    if (new_run) {
        d_facts.rewind();
        d_position = d_unsettled_from = 0;
        d_retuned = d_clipping = d_has_clipped = false;
        d_clips = {};
        d_clipped_until = 0;
    }
    d_unread_from = d_position;
    d_foreign.clear();
    d_restart = true;
}

void selection::announce_again()
{
    const std::lock_guard lock(d_mutex);
    d_announce = true;
}

size_t selection::needs() const
{
    const std::lock_guard lock(d_mutex);
    return d_restart || !d_pipeline || d_position < d_settled_at ? 1
                                                                 : d_pipeline->needs();
}

//! Reads ahead up to the next change, and returns its place, or else \p end.
uint64_t
selection::read_tags(const std::vector<gr::tag_t>& tags, uint64_t end, gr::logger& log)
{
    using effect = stream_facts::tag_effect;
    const auto is_before = [](const gr::tag_t& tag, uint64_t item) {
        return tag.offset < item;
    };
    auto tag = std::lower_bound(tags.begin(), tags.end(), d_unread_from, is_before);
    while (tag != tags.end()) {
        const uint64_t item = tag->offset;
        const size_t waiting = d_foreign.size();
        stream_facts facts = d_facts;
        bool changes = false;
        for (; tag != tags.end() && tag->offset == item; ++tag) {
            const effect result = facts.read(*tag);
            changes |= result == effect::change;
            if (result == effect::foreign)
                d_foreign.push_back(*tag);
        }
        if (changes && (item > d_position || needs() == 0)) { // finish the series first
            d_foreign.resize(waiting);
            return item;
        }
        d_facts = facts;
        d_has_clipped |= facts.notices & kernel::overloaded;
        d_unread_from = item + 1;
        if (changes) {
            d_unsettled_from = std::max(d_unsettled_from, item);
            restart(log);
        }
    }
    return end;
}

//! Begins a new series, here or once the receiver has settled.
void selection::restart(gr::logger& log)
{
    const double rate = d_facts.rate(), centre = d_facts.frequency.value();
    const double shift = d_facts.frequency.shift();
    if ((std::abs(rate - d_facts.tagged_rate()) > 1e-6 * rate ||
         std::abs(shift) > same_frequency) &&
        !std::exchange(d_told_of_tags, true))
        log.info(
            "the stream's tags differ from the frequency or the sample rate that was "
            "given, and the given one is used");
    d_retunes += std::abs(centre - std::exchange(d_centre, centre)) > same_frequency;

    // An earlier selector has seen to the receiver's settling and its DC. After a shift,
    // what lies at 0 Hz is no longer the receiver's.
    const bool first = std::isnan(d_facts.channel_offset);
    const bool settles = first && d_unsettled_from > 0 && std::isfinite(rate);
    const bool remove_dc = d_remove_dc && first && !(std::abs(shift) > same_frequency);
    const uint64_t settling = settles ? std::ceil(d_settling * rate) : 0;
    const double offset = d_bandwidth > 0 ? d_offset : 0;
    d_settled_at = std::max(d_position, d_unsettled_from + settling);
    d_restart = false;
    d_pipeline.reset();
    try {
        kernel::require(d_bandwidth == 0 || std::isfinite(rate),
                        "a channel needs the sample rate");
        d_pipeline.emplace(d_channels, rate, offset, d_bandwidth, remove_dc);
    } catch (const std::invalid_argument& reason) {
        log.warn("no bearings: {}", reason.what());
        return;
    }

    d_series =
        d_facts.decimated(d_settled_at + d_pipeline->delay(), d_pipeline->decimation());
    d_series.frequency.state(centre + offset);
    d_series.channel_offset = d_facts.offset() + offset;
    d_series.retunes = first ? d_retunes : d_facts.retunes;
    if (d_bandwidth > 0 || first)
        d_series.channel_bandwidth = d_bandwidth;
    if (first)
        d_series.dc_removed = remove_dc;
    d_given = 0;
    d_announce = true;
}

//! Takes the inputs from d_position on, and tags the first that follows a change.
void selection::watch_for_clipping(const gr_complex* const* channels, size_t count)
{
    const double rate = d_facts.rate();
    if (d_clips.add(channels, d_channels, count))
        d_clipped_until = d_position + (rate > 0 ? std::max(rate, 1e5) : 1e6);
    const bool clipping = d_position < d_clipped_until;
    d_has_clipped |= clipping;
    if (std::exchange(d_clipping, clipping) != clipping) {
        gr::tag_t& tag = d_foreign.emplace_front();
        tag.key = keys::clipping;
        tag.value = pmt::from_bool(clipping);
    }
}

//! Moves on from d_position towards \p end. The inputs start at the item \p first.
void selection::forward(const gr_vector_const_void_star& inputs,
                        uint64_t first,
                        uint64_t end,
                        bool ends,
                        sample_consumer& consumer)
{
    d_position = d_pipeline ? std::clamp(d_settled_at, d_position, end) : end;
    if (!d_pipeline)
        d_foreign.clear();
    if (!d_pipeline || d_position < d_settled_at)
        return;
    if (std::exchange(d_announce, false))
        consumer.begin(d_series.decimated(d_given, 1));
    const size_t step = d_pipeline->decimation();
    while (size_t room = consumer.room()) {
        const uint64_t next = d_settled_at + d_pipeline->delay() + d_given * step;
        for (; !d_foreign.empty() && d_foreign.front().offset <= next;
             d_foreign.pop_front())
            consumer.pass(d_foreign.front());
        if (!d_foreign.empty())
            room = std::min<uint64_t>(room,
                                      (d_foreign.front().offset - next - 1) / step + 1);

        const gr_complex* channels[kernel::max_elements];
        for (int n = 0; n < d_channels; ++n)
            channels[n] =
                static_cast<const gr_complex*>(inputs[n]) + (d_position - first);
        const auto piece = d_pipeline->next(channels, end - d_position, ends, room);
        if (piece.count)
            consumer.take(piece.samples, piece.count);
        else if (!piece.consumed)
            return;
        if (std::isnan(d_facts.channel_offset))
            watch_for_clipping(channels, piece.consumed);
        d_position += piece.consumed;
        d_given += piece.count;
    }
}

size_t selection::process(const gr_vector_const_void_star& inputs,
                          size_t available,
                          std::vector<gr::tag_t> tags,
                          bool ends,
                          sample_consumer& consumer,
                          gr::logger& log)
{
    const std::lock_guard lock(d_mutex);
    const uint64_t first = d_position, last = first + available;
    for (gr::tag_t& tag : tags)
        tag.offset += first;
    if (std::exchange(d_retuned, false) && first > 0)
        d_unsettled_from = last; // what waits in the buffer is from before
    uint64_t end;
    do {
        end = read_tags(tags, last, log);
        if (d_restart)
            restart(log);
        forward(inputs, first, end, ends || end < last, consumer);
    } while (d_position == end && end < last && needs() > 0);
    return d_position - first;
}

} // namespace gr::svrdoa
