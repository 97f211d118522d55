// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/channel_corrector.h>
#include "kernel/require.h"
#include "stream/scheduler.h"
#include "stream/stream_facts.h"
#include <gnuradio/svrdoa/kernel/delay_line.h>
#include <algorithm>
#include <mutex>

namespace gr::svrdoa
{
namespace
{

// In samples; a third of a degree at the band's edge.
constexpr double negligible_delay = 2e-3;
constexpr size_t least_capture = 512;
constexpr double phase_tolerance = 3.0 / 360; // cycles, as in calibration.py
const std::string calibrated = "calibrated";

double centre_of(const stream_facts& facts)
{
    return facts.frequency.value() - facts.offset();
}

//! Hertz from the correction's centre to the stream's; 0 if they count as one.
double retuned_by(const correction& known, const stream_facts& facts)
{
    const double apart = centre_of(facts) - known.frequency;
    return std::abs(apart) > same_frequency && known.sample_rate > 0 ? apart : 0;
}

//! Where its phases hold as they are, for a stream whose frequency is not known.
calibrated_band unmoved_band(const correction& known)
{
    const auto [earliest, latest] =
        std::minmax_element(known.delays.begin(), known.delays.end());
    const double reach = phase_tolerance * known.sample_rate / (*latest - *earliest);
    if (!(known.highest > known.lowest))
        return {known.frequency};
    return {known.frequency,
            std::max(known.lowest, known.frequency - reach),
            std::min(known.highest, known.frequency + reach)};
}

std::vector<kernel::delay_line> lines_for(const correction& known,
                                          const stream_facts& facts)
{
    // A correction without a rate counts its delays in the receiver's samples.
    const double ratio = facts.rate() / known.sample_rate;
    const double scale = std::isnan(ratio) ? 1 / facts.decimation() : ratio;
    // Away from the correction's centre a delay is a phase too: cycles for each sample.
    const double moved = retuned_by(known, facts);
    const double cycles = (facts.offset() ? scale * facts.offset() / facts.rate() : 0) +
                          (moved ? moved / known.sample_rate : 0);
    const auto [earliest, latest] =
        std::minmax_element(known.delays.begin(), known.delays.end());
    const bool aligned = (*latest - *earliest) * scale < negligible_delay;
    std::vector<kernel::delay_line> lines;
    for (size_t n = 0; n < known.gains.size(); ++n) {
        const double wait =
            (*latest - known.delays[n]) * scale + kernel::delay_line::reach;
        const gr_complex turn(std::polar(1.0, 2 * M_PI * cycles * known.delays[n]));
        lines.emplace_back(turn / known.gains[n], aligned ? 0 : std::min(wait, 1e6));
    }
    return lines;
}

class channel_corrector_impl : public channel_corrector
{
public:
    channel_corrector_impl(int channels, size_t length, measure measurer, bool repeatable)
        : gr::sync_block("channel_corrector",
                         gr::io_signature::make(channels, channels, sizeof(gr_complex)),
                         gr::io_signature::make(channels, channels, sizeof(gr_complex))),
          d_channels(channels), d_length(length), d_measure(std::move(measurer)),
          d_repeatable(repeatable)
    {
        set_tag_propagation_policy(TPP_ONE_TO_ONE);
        const pmt::pmt_t port = pmt::intern("calibrate");
        message_port_register_in(port);
        set_msg_handler(port, [this](const pmt::pmt_t&) { recalibrate(); });
    }

    void set_correction(const correction& known) override
    {
        const std::lock_guard lock(d_mutex);
        adopt(known);
    }

    void recalibrate() override
    {
        const std::lock_guard lock(d_mutex);
        d_capturing = true;
        d_captured = 0;
    }

    std::string status() const override
    {
        const std::lock_guard lock(d_mutex);
        const std::string reason = obstacle();
        if (!reason.empty())
            return reason;
        if (d_started && std::isnan(centre()) && !std::isnan(d_known->frequency))
            return calibrated +
                   ", but the stream does not say if it is at that frequency";
        return calibrated;
    }

    bool start() override
    {
        const std::lock_guard lock(d_mutex);
        if (nitems_read(0) == 0) {
            d_disturbed |= d_runs.is_new_run(*this) && d_started;
            d_facts.rewind();
            d_captured = 0;
            d_tagged = false;
        }
        return true;
    }

    int work(int noutput_items,
             gr_vector_const_void_star& input_items,
             gr_vector_void_star& output_items) override
    {
        const std::lock_guard lock(d_mutex);
        const auto on_items = [&](size_t index, size_t count) {
            catch_up();
            const size_t taken =
                d_capturing ? capture_from(input_items, index, count) : 0;
            const std::string reason = obstacle();
            if (std::exchange(d_reported, reason) != reason && !reason.empty())
                d_logger->warn("no bearings: {}", reason);
            const size_t silent = reason.empty() ? taken : count;
            for (size_t n = 0; n < d_channels; ++n) {
                const auto* in = static_cast<const gr_complex*>(input_items[n]) + index;
                auto* out = static_cast<gr_complex*>(output_items[n]) + index;
                std::fill_n(out, silent, gr_complex());
                if (silent < count)
                    d_lines[n].process(in + silent, count - silent, out + silent);
            }
            if (silent < count && std::isnan(centre()))
                tag_frequency(nitems_written(0) + index + silent);
        };
        walk_stream(
            *this,
            nitems_read(0),
            noutput_items,
            [&](auto& tag) { read(tag); },
            on_items);
        return noutput_items;
    }

private:
    void adopt(const correction& known)
    {
        kernel::require(known.gains.size() == d_channels &&
                            known.delays.size() == d_channels,
                        "the calibration has ",
                        known.gains.size(),
                        " channels, not ",
                        d_channels);
        d_lines = lines_for(known, d_facts);
        d_known = known;
        d_disturbed = d_tagged = false;
    }

    double centre() const { return centre_of(d_facts); }

    void read(const gr::tag_t& tag)
    {
        if (tag.key == keys::phase_epoch && pmt::is_symbol(tag.value))
            d_epoch = pmt::symbol_to_string(tag.value);
        d_changed |= d_facts.read(tag) == stream_facts::tag_effect::change;
    }

    //! After all the tags of one sample, which describe it only together.
    void catch_up()
    {
        d_started = true;
        if (!std::exchange(d_changed, false))
            return;
        d_captured = 0;
        d_disturbed |=
            std::abs(centre() - std::exchange(d_centre, centre())) > same_frequency;
        d_disturbed |= d_facts.retunes > std::exchange(d_retunes, d_facts.retunes);
        if (d_known)
            d_lines = lines_for(*d_known, d_facts);
    }

    void tag_frequency(uint64_t item)
    {
        if (std::exchange(d_tagged, true))
            return;
        for (const gr::tag_t& tag : tags_of(unmoved_band(*d_known)))
            for (size_t n = 0; n < d_channels; ++n)
                add_item_tag(n, item, tag.key, tag.value);
    }

    //! Returns how many of the samples it took.
    size_t
    capture_from(const gr_vector_const_void_star& inputs, size_t index, size_t count)
    {
        const double decimation = std::max(d_facts.decimation(), 1.0);
        const size_t length =
            std::max<size_t>(d_length / decimation, std::min(d_length, least_capture));
        const size_t taken = std::min(count, length - d_captured);
        d_samples.resize(d_channels * length);
        for (size_t n = 0; n < d_channels; ++n)
            std::copy_n(static_cast<const gr_complex*>(inputs[n]) + index,
                        taken,
                        &d_samples[n * length + d_captured]);
        if ((d_captured += taken) == length) {
            d_capturing = false;
            if (const auto known = d_measure({std::exchange(d_samples, {}),
                                              d_facts.frequency.value(),
                                              d_facts.rate(),
                                              d_facts.channel_offset,
                                              d_facts.decimation(),
                                              d_epoch}))
                adopt(*known);
        }
        return taken;
    }

    //! Why it gives zeros, or empty.
    std::string obstacle() const
    {
        if (d_capturing)
            return "calibrating";
        if (!d_known)
            return "not calibrated";
        const calibrated_band band{d_known->frequency, d_known->lowest, d_known->highest};
        if (const std::string reason = wrong_frequency(band, centre()); !reason.empty())
            return reason;
        if (!d_repeatable && !d_known->passive && phases_may_have_changed())
            return "the calibration is stale: the receiver has been retuned or restarted "
                   "since";
        return {};
    }

    bool phases_may_have_changed() const
    {
        const std::string& epoch = d_known->phase_epoch;
        if (!d_epoch.empty() && !epoch.empty())
            return d_epoch != epoch;
        // One epoch alone may be that of a single tuning, and this is another.
        return d_disturbed || (d_epoch != epoch && retuned_by(*d_known, d_facts));
    }

    const size_t d_channels, d_length;
    const measure d_measure;
    const bool d_repeatable;
    mutable std::mutex d_mutex;
    stream_facts d_facts;
    run_watch d_runs;
    std::string d_epoch, d_reported = "calibrating";
    double d_centre = NAN, d_retunes = NAN;
    std::optional<correction> d_known;
    std::vector<kernel::delay_line> d_lines;
    bool d_started = false, d_changed = false, d_capturing = false, d_tagged = false;
    bool d_disturbed = false; //!< retuned or restarted since the correction was set
    std::vector<gr_complex> d_samples;
    size_t d_captured = 0;
};

} // namespace

channel_corrector::sptr
channel_corrector::make(int channels, size_t length, measure measurer, bool repeatable)
{
    kernel::require(channels >= 2 && channels <= kernel::max_elements,
                    "there must be 2 to ",
                    kernel::max_elements,
                    " channels, not ",
                    channels);
    kernel::require(length >= 1 && length <= 1 << 22,
                    "a calibration takes up to 4194304 samples");
    return gnuradio::make_block_sptr<channel_corrector_impl>(
        channels, length, std::move(measurer), repeatable);
}

} // namespace gr::svrdoa
