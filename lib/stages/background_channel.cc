// SPDX-License-Identifier: GPL-3.0-or-later
#include "background_channel.h"

#include "channel_pipeline.h"
#include "kernel/require.h"
#include <iomanip>

namespace gr::svrdoa
{

pmt::pmt_t background_tag(const std::vector<gr_complex>& matrices, double snapshots)
{
    return pmt::make_tuple(pmt::init_c32vector(matrices.size(), matrices),
                           pmt::from_double(snapshots));
}

void background_channel::set(background_samples::sptr samples, int channels)
{
    if (samples) {
        kernel::require(samples->channels.size() == size_t(channels),
                        "the background has ",
                        samples->channels.size(),
                        " channels, not ",
                        channels);
        for (const auto& row : samples->channels)
            kernel::require(row.size() == samples->channels[0].size(),
                            "the background's channels differ in length");
    }
    d_samples = std::move(samples);
    d_selected.reset();
}

pmt::pmt_t background_channel::learn_for(const stream_facts& facts,
                                         const learner& learn) const
{
    const double centre = facts.frequency.value() - facts.offset(),
                 bandwidth = std::fmax(facts.channel_bandwidth, 0);
    kernel::require(!(std::abs(centre - d_samples->frequency) > same_frequency),
                    std::setprecision(9),
                    "it is for ",
                    d_samples->frequency / 1e6,
                    " MHz, and the stream is at ",
                    centre / 1e6,
                    " MHz");
    const double expected = facts.rate() * (bandwidth > 0 ? facts.decimation() : 1);
    const double rate =
        std::isnan(d_samples->sample_rate) ? expected : d_samples->sample_rate;
    kernel::require(bandwidth > 0 || !(std::abs(rate - expected) > 1e-3 * rate),
                    "its sample rate is ",
                    rate,
                    ", and the stream's is ",
                    expected);

    const size_t size = d_samples->channels.size(), count = d_samples->channels[0].size();
    channel_pipeline pipeline(
        size, rate, facts.offset(), bandwidth, facts.dc_removed == 1);
    std::vector<std::vector<gr_complex>> selected(size);
    std::vector<const gr_complex*> rows(size);
    for (size_t done = 0;;) {
        for (size_t n = 0; n < size; ++n)
            rows[n] = d_samples->channels[n].data() + done;
        const auto piece = pipeline.next(rows.data(), count - done, true, SIZE_MAX);
        if (!piece.count && !piece.consumed)
            break;
        for (size_t n = 0; piece.count && n < size; ++n)
            selected[n].insert(
                selected[n].end(), piece.samples[n], piece.samples[n] + piece.count);
        done += piece.consumed;
    }
    for (size_t n = 0; n < size; ++n)
        rows[n] = selected[n].data();
    return learn(rows.data(), selected[0].size());
}

void background_channel::describe(stream_facts& facts,
                                  const learner& learn,
                                  gr::logger& log)
{
    std::array<double, 5> selected = {facts.frequency.value(),
                                      facts.rate(),
                                      facts.offset(),
                                      facts.channel_bandwidth,
                                      facts.dc_removed};
    for (double& value : selected)
        value = std::isnan(value) ? -1 : value;
    if (std::exchange(d_selected, selected) != selected) {
        d_learned = pmt::PMT_F;
        try {
            if (d_samples)
                d_learned = learn_for(facts, learn);
        } catch (const std::invalid_argument& reason) {
            log.warn("the background is not used: {}", reason.what());
        }
    }
    facts.background = d_learned;
}

} // namespace gr::svrdoa
