// SPDX-License-Identifier: GPL-3.0-or-later
#include "hoppers.h"

#include <map>
#include <optional>
#include <utility>

namespace gr::svrdoa::kernel
{

namespace
{
constexpr size_t most_entries = 128, least_hops = 3;
constexpr double longest_dwell = 0.5; // seconds

struct habits {
    explicit habits(const activity& heard)
    {
        double sum = 0, squares = 0, runs = 0;
        uint64_t next = 0;
        for (const auto& [window, power] : heard.entries()) {
            runs += std::exchange(next, window + 1) != window || runs == 0;
            peak = std::max<double>(peak, power);
            sum += power;
            squares += double(power) * power;
        }
        const double count = heard.entries().size();
        dwell = count / runs;
        flicker = count * squares / (sum * sum) - 1;
    }

    double peak = 0;
    double dwell;   //!< windows in a row
    double flicker; //!< its power's variance, over its mean squared
};

//! Whether the powers add up to no more than one at a time, or else to a steady total.
bool take_turns(const std::vector<const activity*>& members,
                const std::vector<double>& peaks)
{
    uint64_t first = 0;
    for (const activity* each : members)
        first = std::max(first, each->whole_from());
    std::map<uint64_t, double> totals;
    std::vector<std::pair<double, double>> moments(members.size());
    for (size_t k = 0; k < members.size(); ++k) {
        for (const auto& [window, power] : members[k]->entries()) {
            const double share = window >= first ? power / peaks[k] : 0;
            if (share > 0)
                totals[window] += share;
            moments[k].first += share;
            moments[k].second += share * share;
        }
    }
    const double count = totals.size();
    double crowded = 0, sum = 0, squares = 0, apart = 0;
    for (const auto& [window, total] : totals) {
        crowded += total > 1.6;
        sum += total;
        squares += total * total;
    }
    for (const auto& [own_sum, own_squares] : moments)
        apart += own_squares - own_sum * own_sum / count;
    return crowded <= 0.03 * count ||
           squares - sum * sum / count < std::min(0.02 * (count - 1), 0.25) * apart;
}

//! \param alike candidates from one direction, the strongest first
std::optional<hopper> hopper_among(const std::vector<size_t>& alike,
                                   const std::vector<hop_candidate>& candidates,
                                   const std::vector<habits>& all)
{
    hopper group;
    std::vector<const activity*> members;
    std::vector<double> own_peaks;
    const double highest_peak = all[alike.front()].peak;
    double lowest = INFINITY, highest = -INFINITY;
    for (size_t k : alike) {
        if (all[k].peak < 0.03 * highest_peak)
            break;
        group.hops.push_back(k);
        members.push_back(candidates[k].heard);
        own_peaks.push_back(all[k].peak);
        lowest = std::min(lowest, candidates[k].frequency);
        highest = std::max(highest, candidates[k].frequency);
    }
    // Its frequencies may fade differently, or some may never have filled a window.
    if (members.size() < least_hops ||
        !(take_turns(members, own_peaks) ||
          take_turns(members, std::vector(members.size(), highest_peak))))
        return std::nullopt;
    for (size_t rank = members.size(); rank < alike.size(); ++rank)
        if (std::abs(candidates[alike[rank]].frequency - (lowest + highest) / 2) <
                0.7 * (highest - lowest) ||
            all[alike[rank]].dwell < 2)
            group.splash.push_back(alike[rank]);
    return group;
}
} // namespace

void activity::add(uint64_t window, float power)
{
    const auto later = std::find_if(d_entries.rbegin(),
                                    d_entries.rend(),
                                    [&](auto& each) { return each.window <= window; });
    if (later != d_entries.rend() && later->window == window)
        later->power += power;
    else
        d_entries.insert(later.base(), {window, power});
    if (d_entries.size() > most_entries) {
        d_whole_from = std::max(d_whole_from, d_entries.front().window + 1);
        d_entries.pop_front();
    }
}

void activity::merge(const activity& other)
{
    for (const auto& [window, power] : other.d_entries)
        add(window, power);
    d_whole_from = std::max(d_whole_from, other.d_whole_from);
}

std::vector<hopper> find_hoppers(const std::vector<hop_candidate>& candidates,
                                 double window_time)
{
    std::vector<habits> all;
    uint64_t first = UINT64_MAX, last = 0;
    for (const hop_candidate& each : candidates) {
        all.emplace_back(*each.heard);
        first = std::min(first, each.heard->entries().front().window);
        last = std::max(last, each.heard->entries().back().window);
    }
    std::vector<hopper> found;
    std::vector<bool> taken(all.size());
    // A hopper that goes round within a window flickers only a little.
    for (const double least_flicker : {0.12, 0.004}) {
        std::vector<size_t> unsteady;
        for (size_t k = 0; k < all.size(); ++k) {
            const bool brief = (all[k].dwell - 1) * window_time <= longest_dwell &&
                               all[k].dwell < 0.6 * (last + 1 - first);
            if (!taken[k] && (brief || all[k].flicker > least_flicker))
                unsteady.push_back(k);
        }
        std::stable_sort(unsteady.begin(), unsteady.end(), [&](size_t a, size_t b) {
            return all[a].peak > all[b].peak;
        });
        while (unsteady.size() >= least_hops) {
            const hop_candidate& lead = candidates[unsteady.front()];
            const auto elsewhere = std::stable_partition(
                unsteady.begin() + 1, unsteady.end(), [&](size_t k) {
                    return !(std::abs(candidates[k].centre - lead.centre) > 0) &&
                           candidates[k].direction.agrees_with(lead.direction, 3);
                });
            if (auto group =
                    hopper_among({unsteady.begin(), elsewhere}, candidates, all)) {
                for (const auto* part : {&group->hops, &group->splash})
                    for (size_t k : *part)
                        taken[k] = true;
                found.push_back(std::move(*group));
            }
            unsteady.erase(unsteady.begin(), elsewhere);
        }
    }
    return found;
}

} // namespace gr::svrdoa::kernel
