// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/tracker.h>
#include "stages/track_reporter.h"
#include <mutex>

namespace gr::svrdoa
{
namespace
{

class tracker_impl : public tracker
{
public:
    tracker_impl(double message_rate, double memory)
        : gr::block("tracker",
                    gr::io_signature::make(1, 1, sizeof(kernel::record)),
                    gr::io_signature::make(0, 0, 0)),
          d_reporter(*this, message_rate, memory, true)
    {
    }

    void set_message_rate(double rate) override
    {
        const std::lock_guard lock(d_mutex);
        d_reporter.set_message_rate(rate);
    }

    double message_rate() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_reporter.message_rate();
    }

    void set_memory(double seconds) override
    {
        const std::lock_guard lock(d_mutex);
        d_reporter.tracks.set_memory(seconds);
    }

    double memory() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_reporter.tracks.memory();
    }

    std::vector<kernel::record> emitters() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_reporter.tracks.emitters();
    }

    void clear() override
    {
        const std::lock_guard lock(d_mutex);
        d_reporter.tracks.clear();
    }

    bool start() override
    {
        const std::lock_guard lock(d_mutex);
        d_reporter.start();
        return true;
    }

    bool stop() override
    {
        const std::lock_guard lock(d_mutex);
        d_reporter.flush();
        return true;
    }

    void forecast(int, gr_vector_int& required) override
    {
        required[0] = d_reporter.required();
    }

    int general_work(int,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star&) override
    {
        const std::lock_guard lock(d_mutex);
        const int held = d_reporter.held(), count = ninput_items[0] - held;
        const auto* records = static_cast<const kernel::record*>(input_items[0]) + held;
        walk_stream(
            *this,
            nitems_read(0) + held,
            count,
            [&](const gr::tag_t& tag) { d_reporter.read(tag); },
            [&](size_t index, size_t some) { d_reporter.add(records + index, some); });
        d_reporter.consume(count);
        return count;
    }

private:
    mutable std::mutex d_mutex;
    track_reporter d_reporter;
};

} // namespace

tracker::sptr tracker::make(double message_rate, double memory)
{
    return gnuradio::make_block_sptr<tracker_impl>(message_rate, memory);
}

} // namespace gr::svrdoa
