// SPDX-License-Identifier: GPL-3.0-or-later
#include "estimator_base.h"
#include "kernel/require.h"

namespace gr::svrdoa
{
namespace
{

constexpr size_t batch_size = 256;

// Seconds. Only the best track of each interval is reported, so none need be kept long.
constexpr double track_memory = 10;

} // namespace

estimator_base::estimator_base(double message_rate, bool records)
    : d_gives_records(records), d_reporter(*this, message_rate, track_memory, false)
{
    set_tag_propagation_policy(TPP_DONT);
    size_output_buffers(*this);
    if (records)
        set_min_noutput_items(kernel::max_elements); // room for any window
}

gr::io_signature::sptr estimator_base::matrices_of(int elements, int bins)
{
    return gr::io_signature::make(1, 1, sizeof(gr_complex) * bins * elements * elements);
}

gr::io_signature::sptr estimator_base::outputs(bool records, size_t extra_size)
{
    if (records)
        return gr::io_signature::make(1, 1, sizeof(kernel::record));
    if (extra_size)
        return gr::io_signature::makev(
            0, 3, {sizeof(float), sizeof(float), int(extra_size)});
    return gr::io_signature::make(0, 2, sizeof(float));
}

void estimator_base::set_message_rate(double rate)
{
    const std::lock_guard lock(d_mutex);
    d_reporter.set_message_rate(rate);
}

double estimator_base::message_rate() const
{
    const std::lock_guard lock(d_mutex);
    return d_reporter.message_rate();
}

void estimator_base::set_sources(int sources)
{
    const std::lock_guard lock(d_mutex);
    kernel::require(sources >= 0 && sources <= most_sources(),
                    "this array finds 1 to ",
                    most_sources(),
                    " sources, not ",
                    sources);
    d_sources = sources;
    d_reporter.set_every_track(sources != 1);
}

void estimator_base::forecast(int, gr_vector_int& required)
{
    required[0] = d_reporter.required();
}

bool estimator_base::start()
{
    const std::lock_guard lock(d_mutex);
    if (d_reporter.start())
        forget_faults();
    if (nitems_read(0) == 0)
        d_facts.rewind();
    return true;
}

bool estimator_base::stop()
{
    const std::lock_guard lock(d_mutex);
    d_reporter.flush();
    return true;
}

//! Returns the items that it wrote to each output, from \p index on.
size_t estimator_base::deliver(uint64_t item,
                               size_t index,
                               size_t count,
                               gr_vector_void_star& outputs)
{
    const size_t places = room();
    if (const double least = squelch(); least > -INFINITY)
        for (size_t k = 0; k < count * places; ++k)
            kernel::squelch(d_found[k], least);
    d_strongest.clear();
    for (size_t k = 0; places > 1 && k < count; ++k)
        d_strongest.push_back(d_found[k * places]);
    const kernel::estimate* strongest = (places > 1 ? d_strongest : d_found).data();
    watch_health(
        strongest, count, std::fmax(d_facts.length, 1), d_facts.notices, *d_logger);
    for (size_t port = 0; !d_gives_records && port < std::min<size_t>(outputs.size(), 2);
         ++port) {
        float* out = static_cast<float*>(outputs[port]) + index;
        for (size_t k = 0; k < count; ++k)
            out[k] = port == 0 ? kernel::shown_azimuth(strongest[k])
                               : kernel::shown_elevation(strongest[k]);
    }
    const bool tracked = d_reporter.has_listeners();
    if (!tracked && !d_gives_records)
        return count;
    kernel::record* records = d_gives_records
                                  ? static_cast<kernel::record*>(outputs[0]) + index
                                  : d_records.data();
    const size_t written = write_records(item, count, records);
    if (tracked)
        d_reporter.add(records, written);
    return d_gives_records ? written : count;
}

//! A record for each source, and at least one for each window. Returns their number.
size_t estimator_base::write_records(uint64_t item, size_t count, kernel::record* records)
{
    const double centre = working_frequency(), own = centre + d_facts.signal_offset;
    kernel::record window = d_facts.window_at(item);
    window.centre = centre;
    mark(window);
    const size_t places = room();
    const bool counted = d_sources == 0;
    kernel::record* next = records;
    for (size_t k = 0; k < count; ++k) {
        kernel::record* const first = next;
        for (size_t place = 0; place < places; ++place) {
            const kernel::estimate& found = d_found[k * places + place];
            if (counted && !found.valid && (next > first || place + 1 < places))
                continue;
            d_facts.move_window(*next = window, item + k);
            next->frequency = found.valid && own > 0 ? own : centre;
            next->windows = found.valid;
            next->source = next - first;
            next->found = found.valid || !counted ? found : d_found[k * places];
            ++next;
        }
        for (kernel::record* each = first; places > 1 && each < next; ++each)
            each->sources = next - first;
    }
    return next - records;
}

int estimator_base::general_work(int noutput_items,
                                 gr_vector_int& ninput_items,
                                 gr_vector_const_void_star& input_items,
                                 gr_vector_void_star& output_items)
{
    const std::lock_guard lock(d_mutex);
    const size_t item_size = input_signature()->sizeof_stream_item(0);
    const int held = d_reporter.held();
    const char* items = static_cast<const char*>(input_items[0]) + held * item_size;
    const uint64_t first = nitems_read(0) + held;
    const int count =
        std::min(noutput_items / (d_gives_records ? room() : 1), ninput_items[0] - held);
    d_found.resize(batch_size * room());
    d_records.resize(d_found.size());
    size_t written = 0;
    char* extra = output_items.size() > 2 ? static_cast<char*>(output_items[2]) : nullptr;
    const size_t extra_size = extra ? output_signature()->sizeof_stream_item(2) : 0;

    const auto on_tag = [&](const gr::tag_t& tag) {
        d_facts.read(tag);
        d_reporter.read(tag);
        for (size_t port = 0; port < output_items.size(); ++port)
            add_item_tag(
                port, nitems_written(port) + written, tag.key, tag.value, tag.srcid);
    };
    const auto on_items = [&](size_t start, size_t length) {
        for (size_t index = start; index < start + length; index += batch_size) {
            const size_t some = std::min(batch_size, start + length - index);
            estimate(items + index * item_size,
                     some,
                     d_found.data(),
                     extra + index * extra_size);
            written += deliver(first + index, written, some, output_items);
        }
    };
    walk_stream(*this, first, count, on_tag, on_items);
    d_reporter.consume(count);
    return written;
}

} // namespace gr::svrdoa
