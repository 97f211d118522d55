// SPDX-License-Identifier: GPL-3.0-or-later
#include "hoppers.h"

#include <map>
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
        flickers = count * squares > 1.12 * sum * sum;
    }

    double peak = 0;
    double dwell; //!< windows in a row
    bool flickers;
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
           (count >= 4 && squares - sum * sum / count < 0.2 * apart);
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
    std::vector<size_t> unsteady;
    uint64_t first = UINT64_MAX, last = 0;
    for (const hop_candidate& each : candidates) {
        all.emplace_back(*each.heard);
        first = std::min(first, each.heard->entries().front().window);
        last = std::max(last, each.heard->entries().back().window);
    }
    for (size_t k = 0; k < all.size(); ++k)
        if (all[k].flickers || ((all[k].dwell - 1) * window_time <= longest_dwell &&
                                all[k].dwell < 0.6 * (last + 1 - first)))
            unsteady.push_back(k);
    std::stable_sort(unsteady.begin(), unsteady.end(), [&](size_t a, size_t b) {
        return all[a].peak > all[b].peak;
    });

    std::vector<hopper> found;
    while (unsteady.size() >= least_hops) {
        const size_t lead = unsteady.front();
        const auto elsewhere =
            std::stable_partition(unsteady.begin(), unsteady.end(), [&](size_t k) {
                return k == lead ||
                       (!(std::abs(candidates[k].centre - candidates[lead].centre) > 0) &&
                        candidates[k].direction.agrees_with(candidates[lead].direction,
                                                            3));
            });
        hopper group;
        std::vector<const activity*> members;
        std::vector<double> peaks;
        for (auto k = unsteady.begin(); k != elsewhere; ++k) {
            const bool hop = all[*k].peak > 0.03 * all[lead].peak;
            (hop ? group.hops : group.splash).push_back(*k);
            if (hop) {
                members.push_back(candidates[*k].heard);
                // A hop that was seen in only a few windows may have filled none of them.
                peaks.push_back(members.back()->entries().size() < 8 ? all[lead].peak
                                                                     : all[*k].peak);
            }
        }
        if (members.size() >= least_hops && take_turns(members, peaks))
            found.push_back(std::move(group));
        unsteady.erase(unsteady.begin(), elsewhere);
    }
    return found;
}

} // namespace gr::svrdoa::kernel
