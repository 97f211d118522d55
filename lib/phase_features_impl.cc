// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/phase_features.h>
#include "stages/tuner.h"
#include "stream/scheduler.h"
#include <gnuradio/svrdoa/kernel/svr_cfa.h>
#include <mutex>

namespace gr::svrdoa
{
namespace
{

class phase_features_impl : public phase_features, public tuner
{
public:
    phase_features_impl(const kernel::array_model& array,
                        double frequency,
                        double snapshots)
        : gr::sync_block(
              "phase_features",
              gr::io_signature::make(
                  1, 1, sizeof(gr_complex) * array.elements() * array.elements()),
              gr::io_signature::make(
                  1, 1, sizeof(float) * kernel::feature_size(array.elements()))),
          tuner(array, frequency, snapshots, d_mutex, d_logger)
    {
        set_tag_propagation_policy(TPP_DONT);
        size_output_buffers(*this);
    }

    bool start() override
    {
        const std::lock_guard lock(d_mutex);
        d_announced = NAN;
        return true;
    }

    int work(int noutput_items,
             gr_vector_const_void_star& input_items,
             gr_vector_void_star& output_items) override
    {
        const std::lock_guard lock(d_mutex);
        const int size = kernel::feature_size(elements());
        const uint64_t read = nitems_read(0), written = nitems_written(0);

        const auto on_tag = [&](const gr::tag_t& tag) {
            d_facts.read(tag);
            if (tag.key != keys::frequency)
                add_item_tag(
                    0, written + (tag.offset - read), tag.key, tag.value, tag.srcid);
        };
        const auto on_items = [&](size_t index, size_t count) {
            const auto* in = static_cast<const gr_complex*>(input_items[0]) +
                             index * elements() * elements();
            float* out = static_cast<float*>(output_items[0]) + index * size;
            const bool usable = follow(d_facts);
            if (std::exchange(d_announced, frequency()) != frequency())
                add_item_tag(
                    0, written + index, keys::frequency, pmt::from_double(d_announced));
            if (usable)
                kernel::phase_features(tuned(), window(), in, count, out);
            else
                std::fill_n(out, count * size, NAN);
        };
        walk_stream(*this, read, noutput_items, on_tag, on_items);
        return noutput_items;
    }

private:
    mutable std::recursive_mutex d_mutex;
    stream_facts d_facts;
    double d_announced = NAN; //!< the last frequency tagged on the output
};

} // namespace

phase_features::sptr
phase_features::make(const kernel::array_model& array, double frequency, double snapshots)
{
    return gnuradio::make_block_sptr<phase_features_impl>(array, frequency, snapshots);
}

} // namespace gr::svrdoa
