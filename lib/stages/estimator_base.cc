// SPDX-License-Identifier: GPL-3.0-or-later
#include "estimator_base.h"

namespace gr::svrdoa
{
namespace
{

constexpr size_t batch_size = 256;

// Seconds. Only the best track of each interval is reported, so none need be kept long.
constexpr double track_memory = 10;

} // namespace

estimator_base::estimator_base(double message_rate, bool records)
    : d_gives_records(records), d_found(batch_size), d_records(batch_size),
      d_reporter(*this, message_rate, track_memory, false)
{
    set_tag_propagation_policy(TPP_DONT);
    size_output_buffers(*this);
}

gr::io_signature::sptr estimator_base::matrices_of(int elements)
{
    return gr::io_signature::make(1, 1, sizeof(gr_complex) * elements * elements);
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

void estimator_base::deliver(uint64_t item,
                             size_t index,
                             size_t count,
                             gr_vector_void_star& outputs)
{
    if (const double least = squelch(); least > -INFINITY)
        for (size_t k = 0; k < count; ++k)
            kernel::squelch(d_found[k], least);
    watch_health(
        d_found.data(), count, std::fmax(d_facts.length, 1), d_facts.notices, *d_logger);
    for (size_t port = 0; !d_gives_records && port < std::min<size_t>(outputs.size(), 2);
         ++port) {
        float* out = static_cast<float*>(outputs[port]) + index;
        for (size_t k = 0; k < count; ++k)
            out[k] = port == 0 ? kernel::shown_azimuth(d_found[k])
                               : kernel::shown_elevation(d_found[k]);
    }
    const bool tracked = d_reporter.has_listeners();
    if (!tracked && !d_gives_records)
        return;
    kernel::record* records = d_gives_records
                                  ? static_cast<kernel::record*>(outputs[0]) + index
                                  : d_records.data();
    const double centre = working_frequency(), own = centre + d_facts.signal_offset;
    kernel::record window = d_facts.window_at(item);
    window.centre = centre;
    mark(window);
    for (size_t k = 0; k < count; ++k) {
        d_facts.move_window(records[k] = window, item + k);
        records[k].frequency = d_found[k].valid && own > 0 ? own : centre;
        records[k].windows = d_found[k].valid;
        records[k].found = d_found[k];
    }
    if (tracked)
        d_reporter.add(records, count);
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
    const int count = std::min(noutput_items, ninput_items[0] - held);
    char* extra = output_items.size() > 2 ? static_cast<char*>(output_items[2]) : nullptr;
    const size_t extra_size = extra ? output_signature()->sizeof_stream_item(2) : 0;

    const auto on_tag = [&](const gr::tag_t& tag) {
        d_facts.read(tag);
        d_reporter.read(tag);
        for (size_t port = 0; port < output_items.size(); ++port)
            add_item_tag(port,
                         nitems_written(port) + (tag.offset - first),
                         tag.key,
                         tag.value,
                         tag.srcid);
    };
    const auto on_items = [&](size_t start, size_t length) {
        for (size_t index = start; index < start + length; index += batch_size) {
            const size_t some = std::min(batch_size, start + length - index);
            estimate(items + index * item_size,
                     some,
                     d_found.data(),
                     extra + index * extra_size);
            deliver(first + index, index, some, output_items);
        }
    };
    walk_stream(*this, first, count, on_tag, on_items);
    d_reporter.consume(count);
    return count;
}

} // namespace gr::svrdoa
