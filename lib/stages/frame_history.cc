// SPDX-License-Identifier: GPL-3.0-or-later
#include "frame_history.h"

#include <algorithm>
#include <map>

namespace gr::svrdoa
{

namespace
{
// Past this many in one window, frames are taken to be like the one before.
constexpr size_t most_stretches = 100000;

bool alike(const signal_watch::findings& a, const signal_watch::findings& b)
{
    return same_offset(a.offset, b.offset) && a.independence == b.independence &&
           a.others == b.others;
}
} // namespace

void frame_history::add(uint64_t end,
                        const signal_watch::findings& found,
                        double energy,
                        bool apart)
{
    const uint64_t first = d_stretches.empty() ? 0 : d_stretches.back().end;
    if (d_stretches.empty() || (d_stretches.size() < most_stretches &&
                                (apart || !alike(d_stretches.back().found, found))))
        return d_stretches.push_back({first, end, found, energy / (end - first)});
    stretch& last = d_stretches.back();
    last.power = (last.power * (first - last.first) + energy) / (end - last.first);
    last.end = end;
}

bool frame_history::steady() const
{
    return std::all_of(d_stretches.begin(), d_stretches.end(), [&](const stretch& each) {
        return alike(each.found, d_stretches.front().found);
    });
}

signal_watch::findings frame_history::of_window(uint64_t first, uint64_t end)
{
    while (d_stretches.front().end <= first)
        d_stretches.pop_front();
    d_stretches.front().first = first;
    if (d_stretches.front().end >= end || steady())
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
            share * each.power;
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
