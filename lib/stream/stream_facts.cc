// SPDX-License-Identifier: GPL-3.0-or-later
#include "stream_facts.h"
#include <algorithm>
#include <iomanip>
#include <sstream>

namespace gr::svrdoa
{
namespace
{

bool is_count(double value) { return value >= 0 && value < 1e19; }

//! A fact that is one number, and the values that a tag may give it.
struct plain_fact {
    pmt::pmt_t key;
    double stream_facts::* member;
    double least, most;
    bool whole;
};

const plain_fact plain_facts[] = {
    {pmt::intern("channel_offset"), &stream_facts::channel_offset, -1e15, 1e15, false},
    {pmt::intern("channel_bandwidth"), &stream_facts::channel_bandwidth, 0, 1e15, false},
    {pmt::intern("retunes"), &stream_facts::retunes, 0, 1e15, true},
    {pmt::intern("dc_removed"), &stream_facts::dc_removed, 0, 1, true},
    {keys::hop, &stream_facts::hop, 1, 1e15, true},
    {pmt::intern("length"), &stream_facts::length, 1, 1e15, true},
    {keys::snapshots, &stream_facts::snapshots, 1, 1e15, true},
};

const std::pair<pmt::pmt_t, kernel::notice> notice_tags[] = {
    {keys::clipping, kernel::clipped},
    {keys::overload, kernel::overloaded},
    {keys::other_signals, kernel::other_signals},
};

double or_one(double value) { return std::isnan(value) ? 1 : value; }

} // namespace

double number_in(const pmt::pmt_t& value)
{
    if (pmt::is_uint64(value))
        return pmt::to_uint64(value);
    return pmt::is_real(value) || pmt::is_integer(value) ? pmt::to_double(value) : NAN;
}

std::string wrong_frequency(const calibrated_band& band, double centre)
{
    if (!(std::abs(centre - band.frequency) > same_frequency) ||
        (centre >= band.lowest && centre <= band.highest))
        return {};
    std::ostringstream reason;
    reason << std::setprecision(9) << "the calibration is stale: it is for "
           << band.frequency / 1e6 << " MHz, and the stream is at " << centre / 1e6
           << " MHz. " << std::setprecision(7);
    if (band.highest > band.lowest)
        reason << "Its delays carry it only from " << band.lowest / 1e6 << " to "
               << band.highest / 1e6 << " MHz";
    else
        reason << "Only delays measured on a wide signal could carry it there";
    return reason.str();
}

std::vector<gr::tag_t> tags_of(const calibrated_band& band)
{
    if (std::isnan(band.frequency))
        return {};
    const bool moves = band.highest > band.lowest;
    std::vector<gr::tag_t> both(2);
    both[0].key = keys::calibrated_for;
    both[0].value = pmt::from_double(band.frequency);
    both[1].key = keys::calibrated_range;
    both[1].value =
        pmt::make_tuple(pmt::from_double(moves ? band.lowest : band.frequency),
                        pmt::from_double(moves ? band.highest : band.frequency));
    return both;
}

// A source that numbers its samples keeps its numbers through a stock decimator.
double stream_facts::decimation() const
{
    return d_decimation * (d_numbered ? or_one(d_tagged_rate / d_stated_rate) : 1);
}

uint64_t stream_facts::sample_at(uint64_t item) const
{
    const double samples = int64_t(item - d_first_item) * or_one(hop) * decimation();
    return d_first_sample +
           int64_t(std::clamp(samples + (samples < 0 ? -0.5 : 0.5), -9e18, 9e18));
}

double stream_facts::window_samples() const
{
    return std::isnan(length) ? or_one(hop) : length;
}

double stream_facts::fraction_of(uint64_t sample) const
{
    const int64_t elapsed = sample - d_timed_sample;
    return d_timed && elapsed == 0 ? d_fraction
                                   : d_fraction + elapsed / (rate() * decimation());
}

kernel::record stream_facts::window_at(uint64_t item) const
{
    kernel::record window;
    window.frequency = window.centre = frequency.value();
    window.bandwidth = channel_bandwidth > 0 ? channel_bandwidth : NAN;
    window.middle_sample = std::min(window_samples() * decimation() / 2, 9e18);
    window.snapshots = std::isnan(snapshots) ? 0 : snapshots;
    window.heading = heading;
    window.notices = notices;
    // Labels of one signal differ by less than this.
    window.resolution = std::isnan(signal_offset) ? 0 : std::min(2500.0, rate() / 40);
    move_window(window, item);
    return window;
}

void stream_facts::move_window(kernel::record& window, uint64_t item) const
{
    const uint64_t sample = sample_at(item);
    window.middle_sample += sample - std::exchange(window.sample, sample);
    window.time = window.first_time = d_seconds + fraction_of(sample);
    window.last_time = window.time + window_samples() / rate();
}

kernel::background stream_facts::quiet(size_t size) const
{
    if (!background || !pmt::is_tuple(background) || pmt::length(background) != 2)
        return {};
    const pmt::pmt_t matrices = pmt::tuple_ref(background, 0);
    if (!pmt::is_c32vector(matrices) || pmt::length(matrices) != size)
        return {};
    return {pmt::c32vector_elements(matrices), number_in(pmt::tuple_ref(background, 1))};
}

void stream_facts::anchor_samples(uint64_t item)
{
    d_first_sample = sample_at(item);
    d_first_item = item;
}

//! Before the rate changes: the time so far passed at the old one.
void stream_facts::anchor_time(uint64_t item)
{
    if (item > 0 && std::isfinite(rate())) {
        d_fraction = fraction_at(item);
        d_timed_sample = sample_at(item);
        d_timed = true;
    }
    anchor_samples(item);
}

void stream_facts::state_rate(double hertz, uint64_t item)
{
    if (hertz != rate())
        anchor_time(item);
    d_stated_rate = hertz;
}

void stream_facts::rewind()
{
    d_numbered = d_timed = false;
    d_first_item = d_first_sample = d_seconds = d_timed_sample = 0;
    d_fraction = 0;
    heading = signal_offset = NAN;
    notices = 0;
    d_headings = 0;
}

stream_facts stream_facts::decimated(uint64_t item, size_t step) const
{
    stream_facts thinned = *this;
    thinned.d_first_item = 0;
    thinned.d_first_sample = sample_at(item);
    thinned.d_decimation = decimation() * step;
    thinned.d_tagged_rate = rate() / step;
    thinned.d_stated_rate = NAN;
    return thinned;
}

stream_facts::tag_effect stream_facts::read(const gr::tag_t& tag)
{
    const double value = number_in(tag.value);
    const auto changed = [](bool did) {
        return did ? tag_effect::change : tag_effect::none;
    };
    if (tag.key == keys::time)
        return read_time(tag);
    if (tag.key == keys::calibrated_for || tag.key == keys::calibrated_range)
        return read_calibration(tag);
    if (tag.key == keys::frequency) {
        const double before = frequency.value();
        if (std::isfinite(value))
            frequency.follow_tag(value, tag.offset == 0, d_tagged_rate);
        return changed(std::isfinite(value) && frequency.value() != before);
    }
    if (tag.key == keys::rate || tag.key == keys::decimation) {
        double& fact = tag.key == keys::rate ? d_tagged_rate : d_decimation;
        const bool differs = value > 0 && value < 1e15 && value != fact;
        if (differs) {
            anchor_time(tag.offset);
            fact = value;
        }
        return changed(differs);
    }
    if (tag.key == keys::sample) {
        if (is_count(value)) {
            d_first_item = tag.offset;
            d_first_sample = value;
            d_numbered = true;
        }
        return changed(is_count(value));
    }
    for (const plain_fact& fact : plain_facts) {
        if (tag.key != fact.key)
            continue;
        if (!(value >= fact.least && value <= fact.most) || value == this->*fact.member)
            return tag_effect::none;
        if (tag.key == keys::hop)
            anchor_samples(tag.offset);
        this->*fact.member = value;
        return tag_effect::change;
    }
    if (tag.key == keys::signal_offset)
        signal_offset = std::abs(value) < 1e15 ? value : NAN;
    if (tag.key == keys::background)
        background = tag.value;
    for (const auto& [key, bit] : notice_tags)
        if (tag.key == key)
            notices = pmt::is_true(tag.value) ? notices | bit : notices & ~bit;
    if (tag.key == keys::heading)
        read_heading(tag.offset, std::abs(value) < 1e6 ? value : NAN);
    return tag_effect::foreign;
}

// A matrix carries all the headings of its window, and their mean is the one that counts.
void stream_facts::read_heading(uint64_t item, double degrees)
{
    if (std::exchange(d_heading_item, item) != item)
        d_headings = 0;
    d_headings += std::exp(std::complex<double>(0, degrees * M_PI / 180));
    heading = std::fmod(std::arg(d_headings) * 180 / M_PI + 360, 360);
}

stream_facts::tag_effect stream_facts::read_time(const gr::tag_t& tag)
{
    if (!pmt::is_tuple(tag.value) || pmt::length(tag.value) != 2)
        return tag_effect::none;
    const double seconds = number_in(pmt::tuple_ref(tag.value, 0));
    const double fraction = number_in(pmt::tuple_ref(tag.value, 1));
    if (!is_count(seconds) || !is_count(fraction))
        return tag_effect::none;
    const double jump = (seconds - d_seconds) + (fraction - fraction_at(tag.offset));
    d_seconds = seconds;
    d_fraction = fraction;
    d_timed_sample = sample_at(tag.offset);
    // Some radios tag every buffer, and a stock decimator moves a tag by up to half a
    // sample either way. Only a jump beyond that is a gap.
    const double allowed =
        rate() == d_tagged_rate || std::isnan(d_tagged_rate) ? 0.5 : 1.5;
    const bool follows_on =
        std::exchange(d_timed, true) && std::abs(jump) * rate() < allowed;
    return follows_on ? tag_effect::none : tag_effect::change;
}

stream_facts::tag_effect stream_facts::read_calibration(const gr::tag_t& tag)
{
    bool changed = false;
    const auto take = [&](double& fact, const pmt::pmt_t& value) {
        if (const double hertz = number_in(value); hertz >= 0 && hertz <= 1e15)
            changed |= std::exchange(fact, hertz) != hertz;
    };
    if (tag.key == keys::calibrated_for) {
        take(calibrated_for.frequency, tag.value);
    } else if (pmt::is_tuple(tag.value) && pmt::length(tag.value) == 2) {
        take(calibrated_for.lowest, pmt::tuple_ref(tag.value, 0));
        take(calibrated_for.highest, pmt::tuple_ref(tag.value, 1));
    }
    return changed ? tag_effect::change : tag_effect::none;
}

std::vector<gr::tag_t> stream_facts::tags() const
{
    std::vector<gr::tag_t> all = tags_of(calibrated_for);
    const auto add = [&](const pmt::pmt_t& key, const pmt::pmt_t& value) {
        all.emplace_back().key = key;
        all.back().value = value;
    };
    const auto add_number = [&](const pmt::pmt_t& key, double value, bool whole = false) {
        if (std::isfinite(value))
            add(key, whole ? pmt::from_long(value) : pmt::from_double(value));
    };
    add(keys::sample, pmt::from_uint64(sample_at(0)));
    if (background)
        add(keys::background, background);
    add_number(keys::frequency, frequency.value());
    add_number(keys::rate, rate());
    add_number(keys::decimation, decimation());
    for (const plain_fact& fact : plain_facts)
        add_number(fact.key, this->*fact.member, fact.whole);
    if (const double fraction = fraction_at(0);
        d_timed && d_seconds + fraction >= 0 && fraction < 1e18) {
        const double whole = std::floor(fraction);
        add(keys::time,
            pmt::make_tuple(pmt::from_uint64(d_seconds + int64_t(whole)),
                            pmt::from_double(fraction - whole)));
    }
    return all;
}

} // namespace gr::svrdoa
