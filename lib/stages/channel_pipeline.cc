// SPDX-License-Identifier: GPL-3.0-or-later
#include "channel_pipeline.h"
#include <volk/volk.h>
#include <algorithm>

namespace gr::svrdoa
{
namespace
{

// In samples: few enough that each step finds the last one's results in the cache.
constexpr size_t filter_piece = 8192, result_piece = 1024;

} // namespace

channel_pipeline::channel_pipeline(
    int channels, double rate, double offset, double bandwidth, bool remove_dc)
    : d_memory(channels * result_piece), d_phasors(result_piece), d_ready(channels)
{
    for (int n = 0; n < channels; ++n)
        d_results.push_back(&d_memory[n * result_piece]);
    if (bandwidth > 0) {
        d_filter.emplace(channels, rate, offset, bandwidth);
        d_phasor = std::polar(1.0, -2 * M_PI * offset / rate * delay());
        d_turn = std::polar(1.0, -2 * M_PI * offset / rate * decimation());
    }
    // Where the filter stops DC, what decimation folds onto 0 Hz is part of the channel.
    if (remove_dc && (!d_filter || std::abs(offset) < channel_filter::reach * bandwidth))
        d_dc.emplace(
            channels,
            rate / decimation(),
            std::max<size_t>(kernel::dc_remover::usual_block / decimation(), 32));
}

size_t channel_pipeline::needs() const
{
    return d_filter ? d_filter->size() < least_ready() : least_ready();
}

channel_pipeline::piece channel_pipeline::next(const gr_complex* const* inputs,
                                               size_t count,
                                               bool ends,
                                               size_t room)
{
    size_t ready = count, filtered = 0;
    if (d_filter) {
        if (needs() && count)
            d_filter->process(inputs, filtered = std::min(count, filter_piece));
        ready = d_filter->size();
    }
    if (ready == 0 || (ready < least_ready() && (d_filter || !ends)))
        return {nullptr, 0, filtered};
    for (size_t n = 0; n < d_ready.size(); ++n)
        d_ready[n] = d_filter ? d_filter->output(n) : inputs[n];

    size_t given = std::min(ready, room);
    if (d_dc)
        given = remove_dc(ready, std::min(given, result_piece), ends && !d_filter);
    if (!d_filter)
        return {d_ready.data(), given, given};
    given = std::min(given, result_piece);
    shift_to_baseband(given);
    d_filter->drop(given);
    return {d_results.data(), given, filtered};
}

//! Returns how many samples d_ready then has.
size_t channel_pipeline::remove_dc(size_t ready, size_t wanted, bool ends)
{
    const size_t channels = d_ready.size();
    const gr_complex* inputs[kernel::max_elements];
    gr_complex* outputs[kernel::max_elements];
    size_t done = 0;
    while (done < wanted && (d_dc->left() || ready - done >= d_dc->block() || ends)) {
        for (size_t n = 0; n < channels; ++n) {
            inputs[n] = d_ready[n] + done;
            outputs[n] = d_results[n] + done;
        }
        if (!d_dc->left())
            d_dc->measure(inputs, std::min(ready - done, d_dc->block()));
        const size_t some = std::min(wanted - done, d_dc->left());
        d_dc->subtract(inputs, some, outputs);
        done += some;
    }
    std::copy(d_results.begin(), d_results.end(), d_ready.begin());
    return done;
}

void channel_pipeline::shift_to_baseband(size_t count)
{
    for (size_t k = 0; k < count; ++k, d_phasor *= d_turn)
        d_phasors[k] = gr_complex(d_phasor);
    d_phasor /= std::sqrt(std::norm(d_phasor));
    for (size_t n = 0; n < d_ready.size(); ++n)
        volk_32fc_x2_multiply_32fc(d_results[n], d_ready[n], d_phasors.data(), count);
}

} // namespace gr::svrdoa
