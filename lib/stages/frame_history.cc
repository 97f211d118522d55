// SPDX-License-Identifier: GPL-3.0-or-later
#include "frame_history.h"

#include <algorithm>
#include <map>

namespace gr::svrdoa
{

void frame_history::add(uint64_t end, const signal_watch::findings& found)
{
    // Past this many in one window, frames are taken to be like the one before.
    constexpr size_t most_stretches = 100000;
    if (d_stretches.empty())
        return d_stretches.push_back({0, end, found});
    stretch& last = d_stretches.back();
    const bool alike = same_offset(last.found.offset, found.offset) &&
                       last.found.independence == found.independence &&
                       last.found.others == found.others;
    if (!alike && d_stretches.size() < most_stretches)
        return d_stretches.push_back({last.end, end, found});
    last.found.power +=
        (found.power - last.found.power) * (end - last.end) / (end - last.first);
    last.end = end;
}

signal_watch::findings frame_history::of_window(uint64_t first, uint64_t end)
{
    while (d_stretches.front().end <= first)
        d_stretches.pop_front();
    d_stretches.front().first = first;
    if (d_stretches.front().end >= end)
        return d_stretches.front().found;

    signal_watch::findings sum;
    std::map<double, double> energies;
    double most = -1, dependence = 0;
    for (const stretch& each : d_stretches) {
        if (each.first >= end)
            break;
        const double share = double(std::min(each.end, end) - each.first) / (end - first);
        const double offset = each.found.offset;
        const double energy = energies[std::isnan(offset) ? INFINITY : offset] +=
            share * each.found.power;
        if (energy > most) {
            most = energy;
            sum.offset = offset;
        }
        dependence += share / each.found.independence;
        sum.others |= each.found.others;
    }
    sum.independence = signal_watch::in_steps(1 / dependence);
    return sum;
}

} // namespace gr::svrdoa
