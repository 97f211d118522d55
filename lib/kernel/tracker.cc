// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/tracker.h>
#include "direction_cosines.h"
#include "hoppers.h"
#include "require.h"
#include "summary.h"
#include <memory>
#include <utility>

namespace gr::svrdoa::kernel
{
namespace
{

// A track that is never certain is confirmed by three windows, each within 30 of the one
// before. False alarms in one bin of a thousand do that less than once in 10^9 windows.
constexpr uint64_t confirming_windows = 3, patience = 30;

// A source is expected to move by about a degree from one record to the next.
constexpr float motion_variance = 0.02f * 0.02f;

// The share of intervals without a signal that may be reported as valid.
constexpr double false_report_rate = 3e-4;

} // namespace

struct tracker::track {
    //! Under 1 if both could be one emitter.
    float separation(const track& other, float resolution) const
    {
        const double reach =
            std::fmax(std::fmax(whole.bandwidth(), other.whole.bandwidth()), 0) / 2;
        const bool apart = std::abs(whole.frequency() - other.whole.frequency()) >
                           reach + 2 * resolution;
        return apart || by_compass != other.by_compass
                   ? INFINITY
                   : direction.separation(other.direction);
    }

    void absorb(const track& other)
    {
        // A Kalman step, so that a doubtful record does not pull the track off its
        // source.
        const float prior = direction.variance + motion_variance;
        const float gain = prior / (prior + other.direction.variance);
        direction.cosines += gain * (other.direction.cosines - direction.cosines);
        direction.variance = gain * other.direction.variance;
        whole.merge(other.whole);
        recent.merge(other.recent);
        if (heard && other.heard)
            heard->merge(*other.heard);
        if (other.last_window >= last_window) {
            last_window = other.last_window;
            last_time = other.last_time;
        }
        if (other.number && (!number || other.number < number))
            number = other.number;
    }

    bool confirmed() const
    {
        return whole.certain() || whole.windows() >= confirming_windows;
    }

    direction_cosines direction; //!< the latest
    bool by_compass;
    uint32_t number; //!< 0 until it is confirmed or reported
    uint64_t last_window;
    double last_time;
    summary whole, recent;
    double centre;
    std::unique_ptr<activity> heard; //!< on a band only
};

tracker::tracker(double interval, double memory)
{
    set_interval(interval);
    set_memory(memory);
}

tracker::~tracker() = default;

void tracker::set_interval(double seconds)
{
    require(seconds >= 0, "the interval must be 0 seconds or more, not ", seconds);
    d_interval = seconds;
    d_due = NAN;
}

void tracker::set_memory(double seconds)
{
    require(
        seconds > 0, "the memory must be a positive number of seconds, not ", seconds);
    d_memory = seconds;
}

void tracker::clear()
{
    d_tracks.clear();
    d_last_number = 0;
    d_interval_windows = 0;
    d_window_start = d_origin = d_due = d_reported = NAN;
}

void tracker::add(const record& each, std::vector<record>& reports)
{
    if (each.source == 0 || !pending())
        begin_window(each, reports);
    d_first.notices |= each.notices;
    d_first.deaf |= each.deaf;
    if (each.found.valid)
        assign(each);
    // Unix times are rounded to a quarter of a microsecond.
    if (each.source + 1 >= each.sources && each.last_time + 1e-6 >= d_due) {
        flush(reports);
        d_reported = each.last_time;
    }
}

void tracker::begin_window(const record& each, std::vector<record>& reports)
{
    const bool looped = each.first_time < std::exchange(d_window_start, each.first_time);
    if (looped || each.first_time >= d_due)
        flush(reports);
    if (looped || std::isnan(d_origin))
        d_origin = d_reported = each.first_time;
    if (std::isnan(d_due)) { // overlapping windows begin before the last report
        const double start = std::max(each.first_time, d_reported);
        const double passed = std::floor((start + 1e-6 - d_origin) / d_interval);
        d_due = d_interval > 0 ? d_origin + (passed + 1) * d_interval : start;
    }
    if (d_interval_windows++ == 0)
        d_first = each;
    if (++d_windows % patience == 0)
        forget();
}

void tracker::assign(const record& each)
{
    const bool by_compass = !std::isnan(each.heading);
    if (!by_compass)
        d_forward = 1;
    else if (each.heading != d_heading)
        d_forward = std::polar(1.0f, radians_per_degree * each.heading);
    d_heading = each.heading;

    const summary alone(each, d_forward, d_windows);
    track fresh = {direction_cosines::of(each.found),
                   by_compass,
                   0,
                   d_windows,
                   each.first_time,
                   alone,
                   alone,
                   each.centre,
                   nullptr};
    if (each.bins > 1) {
        fresh.heard = std::make_unique<activity>();
        fresh.heard->add(d_windows, std::pow(10.0f, each.found.power_db / 10));
    }
    fresh.direction.cosines *= std::conj(d_forward);

    track *nearest = nullptr, *second = nullptr;
    float least = 1;
    for (track& known : d_tracks) {
        const float separation = known.separation(fresh, each.resolution);
        if (separation < least) {
            least = separation;
            second = std::exchange(nearest, &known);
        } else if (separation < 1)
            second = &known;
    }
    if (nearest)
        nearest->absorb(fresh);
    else
        nearest = &d_tracks.emplace_back(std::move(fresh));
    // A weak, wide emitter is first seen in pieces, whose tracks later grow together.
    const bool joined = second && nearest->separation(*second, each.resolution) < 1;
    if (joined)
        nearest->absorb(*second);
    if (!nearest->number && nearest->confirmed())
        nearest->number = ++d_last_number;
    if (joined)
        d_tracks.erase(d_tracks.begin() + (second - d_tracks.data()));
}

void tracker::forget()
{
    const auto forgotten = [&](const track& old) {
        const bool expired = old.confirmed()
                                 ? std::abs(d_window_start - old.last_time) > d_memory
                                 : d_windows - old.last_window > patience;
        return expired && !(old.recent.windows() && beyond_chance(old));
    };
    d_tracks.erase(std::remove_if(d_tracks.begin(), d_tracks.end(), forgotten),
                   d_tracks.end());
    if (d_tracks.size() > most_tracks) {
        std::stable_sort(d_tracks.begin(), d_tracks.end(), [](auto& a, auto& b) {
            return a.last_window > b.last_window;
        });
        d_tracks.erase(d_tracks.begin() + most_tracks, d_tracks.end());
    }
}

// Among thousands of windows or bins a false alarm is no longer rare. This is Chernoff's
// bound on the Poisson tail of their number.
bool tracker::beyond_chance(const track& heard) const
{
    const double trials =
        double(d_interval_windows) * (heard.confirmed() ? 1 : d_first.bins);
    const double expected = trials * false_alarm_rate, count = heard.recent.windows();
    return heard.recent.certain() ||
           (count > expected &&
            count * (1 + std::log(expected / count)) < std::log(false_report_rate));
}

//! One record for each of these tracks, except that a hopper's frequencies give one in
//! all.
std::vector<std::pair<double, record>> tracker::sum_up(std::vector<const track*> chosen,
                                                       summary track::* part) const
{
    std::vector<const track*> band;
    std::vector<hop_candidate> candidates;
    for (const track& each : d_tracks) {
        if (each.heard && each.confirmed()) {
            band.push_back(&each);
            candidates.push_back(
                {each.direction, each.whole.frequency(), each.centre, each.heard.get()});
        }
    }
    std::vector<std::pair<double, record>> all;
    const auto add = [&](const summary& sum, uint32_t number) -> record& {
        record& result = all.emplace_back(sum.information(), sum.result()).second;
        result.track = number;
        return result;
    };
    std::vector<bool> hopping(d_tracks.size());
    for (const hopper& group :
         find_hoppers(candidates, d_first.last_time - d_first.first_time)) {
        summary sum;
        double lowest = INFINITY, highest = -INFINITY;
        uint32_t number = UINT32_MAX;
        for (size_t k : group.splash)
            hopping[band[k] - d_tracks.data()] = true;
        for (size_t k : group.hops) {
            const track& hop = *band[k];
            hopping[&hop - d_tracks.data()] = true;
            sum.merge(hop.*part);
            lowest = std::min(lowest, hop.whole.frequency() - hop.whole.bandwidth() / 2);
            highest =
                std::max(highest, hop.whole.frequency() + hop.whole.bandwidth() / 2);
            number = std::min(number, hop.number);
        }
        if (!sum.windows())
            continue;
        sum.limit_windows(d_first.last_time - d_first.first_time);
        record& result = add(sum, number);
        result.frequency = (lowest + highest) / 2;
        result.bandwidth = highest - lowest;
        result.hops = group.hops.size();
    }
    for (const track* each : chosen)
        if (!hopping[each - d_tracks.data()])
            add(each->*part, each->number);
    return all;
}

void tracker::flush(std::vector<record>& reports)
{
    if (!pending())
        return;
    std::vector<const track*> chosen;
    for (track& each : d_tracks) {
        if (each.recent.windows() && beyond_chance(each)) {
            each.number = each.number ? each.number : ++d_last_number;
            chosen.push_back(&each);
        }
    }
    auto heard = sum_up(chosen, &track::recent);
    std::stable_sort(
        heard.begin(), heard.end(), [](auto& a, auto& b) { return a.first > b.first; });
    for (size_t rank = 0; rank < heard.size(); ++rank) {
        record& report = reports.emplace_back(heard[rank].second);
        report.notices = d_first.notices;
        report.deaf = d_first.deaf;
        report.source = rank;
        report.sources = heard.size();
    }
    if (heard.empty()) {
        record& silence = reports.emplace_back(d_first);
        silence.found.valid = silence.found.has_azimuth = silence.found.certain = false;
        silence.windows = silence.source = 0;
        silence.sources = 1;
    }
    for (track& each : d_tracks)
        if (each.recent.windows())
            each.recent = {};
    d_interval_windows = 0;
    d_due = NAN;
}

std::vector<record> tracker::emitters() const
{
    std::vector<const track*> chosen;
    for (const track& each : d_tracks)
        if (each.confirmed())
            chosen.push_back(&each);
    std::vector<record> all;
    for (auto& [information, emitter] : sum_up(chosen, &track::whole)) {
        emitter.time = emitter.first_time;
        all.push_back(emitter);
    }
    std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) {
        return a.frequency < b.frequency;
    });
    return all;
}

} // namespace gr::svrdoa::kernel
