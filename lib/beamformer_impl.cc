// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/beamformer.h>
#include "kernel/require.h"
#include "stages/track_follower.h"
#include "stages/tuner.h"
#include "stream/scheduler.h"
#include <algorithm>

namespace gr::svrdoa
{
namespace
{

//! A base, so that it is there before the tuner is.
struct guarded {
    mutable std::recursive_mutex d_mutex;
};

class beamformer_impl : public beamformer, guarded, public tuner
{
public:
    beamformer_impl(const kernel::array_model& array, double frequency, bool stated)
        : gr::block("beamformer",
                    gr::io_signature::make(
                        array.elements(), array.elements(), sizeof(gr_complex)),
                    gr::io_signature::make(1, 1, sizeof(gr_complex))),
          tuner(array, frequency, 1, d_mutex, d_logger), d_gathered(array.elements())
    {
        if (stated)
            d_facts.frequency.state(frequency);
        set_tag_propagation_policy(TPP_DONT);
        size_output_buffers(*this);
        const pmt::pmt_t port = pmt::intern("doa");
        message_port_register_in(port);
        set_msg_handler(port, [this](const pmt::pmt_t& message) {
            const std::lock_guard lock(d_mutex);
            try {
                d_follower.read(message, this->frequency(), d_facts.rate());
            } catch (const pmt::exception&) {
                d_logger->warn("a doa message was ignored: it is not a dictionary");
            }
        });
    }

    void set_target(const beam_target& target) override
    {
        kernel::require(!std::isinf(target.azimuth), "the azimuth must be finite");
        kernel::require(!(std::abs(target.elevation) > 90),
                        "the elevation must be from -90 to 90 degrees, not ",
                        target.elevation);
        kernel::require(
            target.track >= 0, "tracks are numbered from 1, not ", target.track);
        const std::lock_guard lock(d_mutex);
        if (target.track != std::exchange(d_target, target).track)
            d_follower = track_follower(target.track);
    }

    beam_target target() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_target;
    }

    void set_method(kernel::beam_method method) override
    {
        const std::lock_guard lock(d_mutex);
        d_beam.method = method;
    }

    kernel::beam_method method() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_beam.method;
    }

    void set_snapshots(long snapshots) override
    {
        if (snapshots)
            kernel::require_beam_window(snapshots);
        const std::lock_guard lock(d_mutex);
        d_snapshots = snapshots;
    }

    long snapshots() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_snapshots ? d_snapshots : kernel::usual_beam_window(d_facts.rate());
    }

    std::vector<gr_complex> weights() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_beam.weights();
    }

    std::optional<kernel::point> direction() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_beam.direction();
    }

    bool start() override
    {
        const std::lock_guard lock(d_mutex);
        if (const bool new_run = d_runs.is_new_run(*this);
            new_run || nitems_read(0) == 0) {
            d_facts.rewind();
            d_beam.restart();
            d_output.clear();
            d_filled = d_sent = 0;
        }
        return true;
    }

    void forecast(int, gr_vector_int& required) override
    {
        const bool has_work =
            d_sent < d_output.size() || (d_filled && !items_left(*this));
        std::fill(required.begin(), required.end(), !has_work);
    }

    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override
    {
        const std::lock_guard lock(d_mutex);
        // One that is a whole output buffer ahead waits, which bounds the backlog.
        if (d_output.size() - d_sent < size_t(noutput_items)) {
            d_output.erase(d_output.begin(), d_output.begin() + std::exchange(d_sent, 0));
            const size_t count =
                *std::min_element(ninput_items.begin(), ninput_items.end());
            walk_stream(
                *this,
                nitems_read(0),
                count,
                [&](const gr::tag_t& tag) { read(tag); },
                [&](size_t index, size_t some) { gather(input_items, index, some); });
            if (items_left(*this) == count)
                finish_window();
            consume_each(count);
        }
        const size_t count = std::min<size_t>(d_output.size() - d_sent, noutput_items);
        std::copy_n(
            d_output.data() + d_sent, count, static_cast<gr_complex*>(output_items[0]));
        d_sent += count;
        return count;
    }

private:
    void read(const gr::tag_t& tag)
    {
        add_item_tag(0, tag);
        stream_facts next = d_facts;
        if (next.read(tag) == stream_facts::tag_effect::change) {
            finish_window();
            d_beam.restart();
        }
        // The tracks of another frequency are other emitters.
        if (std::abs(next.frequency.value() - d_facts.frequency.value()) > same_frequency)
            d_follower = track_follower(d_target.track);
        d_facts = std::move(next);
    }

    void gather(const gr_vector_const_void_star& inputs, size_t index, size_t count)
    {
        for (const size_t end = index + count; index < end;) {
            if (d_filled == 0)
                d_length = snapshots();
            const size_t some = std::min(end - index, d_length - d_filled);
            for (size_t n = 0; n < d_gathered.size(); ++n) {
                d_gathered[n].resize(d_length);
                std::copy_n(static_cast<const gr_complex*>(inputs[n]) + index,
                            some,
                            &d_gathered[n][d_filled]);
            }
            index += some;
            if ((d_filled += some) == d_length)
                finish_window();
        }
    }

    void finish_window()
    {
        const size_t count = std::exchange(d_filled, 0);
        if (count == 0)
            return;
        d_output.resize(d_output.size() + count);
        d_beam.aim = std::isnan(d_target.azimuth)
                         ? d_follower.aim(d_facts.heading)
                         : kernel::aim_at(d_target.azimuth, d_target.elevation);
        if (!follow(d_facts) || (d_target.track && !d_beam.aim))
            return d_beam.restart();
        const gr_complex* channels[kernel::max_elements];
        for (size_t n = 0; n < d_gathered.size(); ++n)
            channels[n] = d_gathered[n].data();
        const double share = d_facts.channel_bandwidth / d_facts.rate();
        d_beam.process(tuned(),
                       channels,
                       count,
                       share > 0 ? std::min(share, 1.0) : 1,
                       &d_output[d_output.size() - count]);
    }

    beam_target d_target;
    long d_snapshots = 0;
    kernel::beamformer d_beam;
    track_follower d_follower;
    stream_facts d_facts;
    run_watch d_runs;
    std::vector<std::vector<gr_complex>> d_gathered; //!< the window, by channel
    size_t d_length = 0, d_filled = 0;
    std::vector<gr_complex> d_output;
    size_t d_sent = 0; //!< of d_output
};

} // namespace

beamformer::sptr
beamformer::make(const kernel::array_model& array, double frequency, bool stated)
{
    return gnuradio::make_block_sptr<beamformer_impl>(array, frequency, stated);
}

} // namespace gr::svrdoa
