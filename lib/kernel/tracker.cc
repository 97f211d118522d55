// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/tracker.h>
#include "association.h"
#include "require.h"
#include <utility>

namespace gr::svrdoa::kernel
{
namespace
{

// The share of intervals without a signal that may be reported as valid.
constexpr double false_report_rate = 3e-4;

} // namespace

tracker::tracker(double interval, double memory)
    : d_known(std::make_unique<association>())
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
    *d_known = {};
    d_window.clear();
    d_interval_windows = 0;
    d_window_start = d_origin = d_due = d_reported = NAN;
}

void tracker::add(const record& each, std::vector<record>& reports)
{
    if (each.source == 0 || !pending())
        begin_window(each, reports);
    d_first.notices |= each.notices;
    d_first.deaf |= each.deaf;
    const estimate& found = each.found;
    const bool usable =
                   found.valid && std::isfinite(found.azimuth + found.elevation +
                                                found.azimuth_std + found.elevation_std),
               is_last = each.source + 1 >= each.sources;
    if (is_last && d_window.empty())
        d_known->assign(&each, usable);
    else if (usable)
        d_window.push_back(each);
    if (is_last)
        end_window();
    // Unix times are rounded to a quarter of a microsecond.
    if (is_last && each.last_time + 1e-6 >= d_due) {
        flush(reports);
        d_reported = each.last_time;
    }
}

void tracker::begin_window(const record& each, std::vector<record>& reports)
{
    end_window();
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
    if (++d_windows % association::patience == 0)
        forget();
    d_known->begin_window(each);
}

void tracker::end_window()
{
    if (!d_window.empty())
        d_known->assign(d_window.data(), d_window.size());
    d_window.clear();
}

void tracker::forget()
{
    std::vector<track>& tracks = d_known->tracks;
    const auto forgotten = [&](track& old) {
        const bool expired =
            old.number ? std::abs(d_window_start - old.last_time) > d_memory
                       : d_known->now().window - old.last_window > association::patience;
        if (expired)
            old.settle();
        return expired && (old.doubted || !beyond_chance(old));
    };
    tracks.erase(std::remove_if(tracks.begin(), tracks.end(), forgotten), tracks.end());
    if (tracks.size() > most_tracks) {
        std::stable_sort(tracks.begin(), tracks.end(), [](auto& a, auto& b) {
            return a.last_window > b.last_window;
        });
        tracks.erase(tracks.begin() + most_tracks, tracks.end());
    }
}

// Among thousands of windows or bins a false alarm is no longer rare. This is Chernoff's
// bound on the Poisson tail of their number.
bool tracker::beyond_chance(const track& heard) const
{
    const double trials = double(d_interval_windows) * (heard.number ? 1 : d_first.bins);
    const double expected = trials * false_alarm_rate, count = heard.recent().windows();
    return heard.recent().certain() ||
           (count > expected &&
            count * (1 + std::log(expected / count)) < std::log(false_report_rate));
}

//! One record for each of these tracks, except that a hopper's frequencies give one in
//! all.
std::vector<std::pair<double, record>> tracker::sum_up(std::vector<const track*> chosen,
                                                       bool whole_life) const
{
    const std::vector<track>& tracks = d_known->tracks;
    std::vector<const track*> band;
    std::vector<hop_candidate> candidates;
    for (const track& each : tracks) {
        if (each.heard && each.number) {
            band.push_back(&each);
            candidates.push_back(
                {each.path().cosines(), each.frequency(), each.centre, each.heard.get()});
        }
    }
    std::vector<std::pair<double, record>> all;
    std::vector<bool> hopping(tracks.size());
    for (const hopper& group :
         find_hoppers(candidates, d_first.last_time - d_first.first_time)) {
        summary sum;
        double lowest = INFINITY, highest = -INFINITY;
        uint32_t number = UINT32_MAX;
        for (size_t k : group.splash)
            hopping[band[k] - tracks.data()] = true;
        for (size_t k : group.hops) {
            const track& hop = *band[k];
            hopping[&hop - tracks.data()] = true;
            const summary whole = hop.whole();
            sum.merge(whole_life ? whole : hop.recent());
            lowest = std::min(lowest, whole.frequency() - whole.bandwidth() / 2);
            highest = std::max(highest, whole.frequency() + whole.bandwidth() / 2);
            number = std::min(number, hop.number);
        }
        if (!sum.windows())
            continue;
        sum.limit_windows(d_first.last_time - d_first.first_time);
        record& result = all.emplace_back(sum.information(), sum.result()).second;
        result.track = number;
        result.frequency = (lowest + highest) / 2;
        result.bandwidth = highest - lowest;
        result.hops = group.hops.size();
    }
    for (const track* each : chosen)
        if (!hopping[each - tracks.data()])
            all.emplace_back(each->recent().information(),
                             whole_life ? each->life() : each->report());
    return all;
}

void tracker::flush(std::vector<record>& reports)
{
    if (!pending())
        return;
    end_window();
    std::vector<const track*> chosen;
    const track* candidate = nullptr;
    for (track& each : d_known->tracks) {
        each.settle();
        if (!beyond_chance(each))
            continue;
        d_known->confirm(each);
        if (each.number)
            chosen.push_back(&each);
        else if (!candidate ||
                 each.recent().information() > candidate->recent().information())
            candidate = &each;
    }
    if (chosen.empty() && candidate)
        chosen.push_back(candidate);
    auto heard = sum_up(chosen, false);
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
    for (track& each : d_known->tracks)
        if (each.recent().windows())
            each.end_interval();
    d_interval_windows = 0;
    d_due = NAN;
}

std::vector<record> tracker::emitters() const
{
    std::vector<const track*> chosen;
    for (const track& each : d_known->tracks)
        if (each.number)
            chosen.push_back(&each);
    std::vector<record> all;
    for (auto& [information, emitter] : sum_up(chosen, true)) {
        emitter.time = emitter.first_time;
        all.push_back(emitter);
    }
    std::stable_sort(all.begin(), all.end(), [](auto& a, auto& b) {
        return a.frequency < b.frequency;
    });
    return all;
}

} // namespace gr::svrdoa::kernel
