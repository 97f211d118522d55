// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/uca_source.h>
#include "kernel/require.h"
#include "stream/stream_facts.h"
#include <mutex>

namespace gr::svrdoa
{
namespace
{

class uca_source_impl : public uca_source
{
public:
    uca_source_impl(const kernel::simulator& simulator,
                    double frequency,
                    double sample_rate)
        : gr::sync_block("uca_source",
                         gr::io_signature::make(0, 0, 0),
                         gr::io_signature::make(simulator.elements(),
                                                simulator.elements(),
                                                sizeof(gr_complex))),
          d_simulator(simulator), d_frequency(frequency)
    {
        uca_source_impl::set_sample_rate(sample_rate);
    }

    void set_emitters(const std::vector<kernel::emitter>& emitters) override
    {
        const std::lock_guard lock(d_mutex);
        d_simulator.set_emitters(emitters);
    }

    std::vector<kernel::emitter> emitters() const override
    {
        const std::lock_guard lock(d_mutex);
        return d_simulator.emitters();
    }

    void set_array(const kernel::array_model& array,
                   double frequency,
                   const std::vector<gr_complex>& mixing) override
    {
        const std::lock_guard lock(d_mutex);
        d_simulator.set_response(kernel::manifold(array, frequency), mixing);
        d_announce |= std::exchange(d_frequency, frequency) != frequency;
    }

    void set_sample_rate(double sample_rate) override
    {
        kernel::require(sample_rate > 0 && std::isfinite(sample_rate),
                        "the sample rate must be positive, not ",
                        sample_rate);
        const std::lock_guard lock(d_mutex);
        d_sample_rate = sample_rate;
        d_announce = true;
    }

    int work(int noutput_items,
             gr_vector_const_void_star&,
             gr_vector_void_star& output_items) override
    {
        const std::lock_guard lock(d_mutex);
        const bool announce = std::exchange(d_announce, false) || nitems_written(0) == 0;
        gr_complex* channels[kernel::max_elements];
        for (size_t n = 0; n < output_items.size(); ++n) {
            channels[n] = static_cast<gr_complex*>(output_items[n]);
            if (announce) {
                add_item_tag(
                    n, nitems_written(n), keys::frequency, pmt::from_double(d_frequency));
                add_item_tag(
                    n, nitems_written(n), keys::rate, pmt::from_double(d_sample_rate));
            }
        }
        d_simulator.generate(channels, noutput_items);
        return noutput_items;
    }

private:
    mutable std::mutex d_mutex;
    kernel::simulator d_simulator;
    double d_frequency;
    double d_sample_rate = 0;
    bool d_announce = true;
};

} // namespace

uca_source::sptr uca_source::make(const kernel::array_model& array,
                                  double frequency,
                                  const std::vector<kernel::emitter>& emitters,
                                  double sample_rate,
                                  uint64_t seed,
                                  const std::vector<gr_complex>& mixing)
{
    kernel::simulator simulator(kernel::manifold(array, frequency), mixing, seed);
    simulator.set_emitters(emitters);
    return gnuradio::make_block_sptr<uca_source_impl>(simulator, frequency, sample_rate);
}

} // namespace gr::svrdoa
