// SPDX-License-Identifier: GPL-3.0-or-later
#include "association.h"
#include <utility>

namespace gr::svrdoa::kernel
{
namespace
{

// A track that is never certain is confirmed by three windows, each within 30 of the one
// before. False alarms in one bin of a thousand do that less than once in 10^9 windows.
constexpr uint64_t confirming_windows = 3;

//! Seconds that a window is taken to last where nothing tells the time: at most 10 ms,
//! and otherwise as if there were 100,000 samples a second.
double assumed_duration(const record& each)
{
    return each.snapshots ? std::min(1e-5 * each.snapshots, 0.01) : 0.01;
}

// Costs are minus twice a log likelihood. Within this margin, two choices are a toss-up.
constexpr float toss_up = 5;

//! Whether a new track differs from another in a way that an outlier of that one would
//! not.
bool stands_out(const track& young, const track& other, bool alone)
{
    const float louder = young.power_db - other.power_db;
    return young.certain() &&
           (louder > 6 ? young.fit > 0.9f : louder < -4 && alone && young.fit > 0.97f);
}

bool are_near(const track& one, const track& two)
{
    return std::abs(wrapped(one.path().azimuth.latest() - two.path().azimuth.latest())) <
           encounter::widest;
}

} // namespace

void association::begin_window(const record& each)
{
    const double middle = (each.first_time + each.last_time) / 2,
                 passed = middle - std::exchange(d_stream_time, middle),
                 length = each.last_time - each.first_time;
    d_duration = length > 0 ? length : passed > 0 ? passed : assumed_duration(each);
    d_now.time += passed > 0 && passed < 1e9 ? passed : std::min(d_duration, 1e9);
    // Samples are missing, so the next record does not follow on the last.
    d_now.window += passed > 3 * d_duration && each.bins == 1 ? 2 : 1;
    if (std::isfinite(each.heading))
        turn_to(each.heading);
}

//! Without a heading the array is taken to face as it last did, as a car does that stops.
//! The tracks that were followed meanwhile are put right when the heading returns.
void association::turn_to(float heading)
{
    const uint64_t known = std::exchange(d_heading_window, d_now.window);
    if (heading == d_now.heading)
        return;
    if (!known || known + 2 < d_now.window)
        for (track& each : tracks)
            if (each.last_window > known)
                each.correct_heading(wrapped(heading - d_now.heading), !known);
    d_now.heading = heading;
    d_now.forward = std::polar(1.0f, radians_per_degree * heading);
}

void association::assign(const record* records, size_t count)
{
    d_signal_windows += count > 0;
    if (count && records->bins > 1)
        std::for_each(
            records, records + count, [&](auto& each) { assign_on_band(each); });
    else if (count)
        assign_on_channel(records, count);
    if (d_has_candidates)
        review_candidates(count ? *records : record{}, count);
}

void association::confirm(track& candidate)
{
    if (!candidate.number && !candidate.doubted)
        candidate.number = ++d_last_number;
}

void association::find_pairings(const record* records, size_t count)
{
    d_pairings.clear();
    for (size_t r = 0; r < count; ++r)
        for (size_t t = 0; t < tracks.size(); ++t)
            if (tracks[t].overlaps(records[r]))
                if (const match by = tracks[t].compare(records[r], d_now); by.inside())
                    d_pairings.push_back({r, t, by, 0});
    if (d_pairings.size() < 2)
        return;
    for (pairing& each : d_pairings) {
        const track& known = tracks[each.track];
        // The level tells two apart that are close, but a fade must not outweigh the
        // direction.
        const float level = (records[each.record].found.snr_db - known.snr_db) / 2;
        each.cost = each.by.cost() + std::fmin(squared(level), 6.0f) +
                    2 * (known.last_window + 3 < d_now.window) + 30 * !known.number;
    }
    std::sort(d_pairings.begin(), d_pairings.end(), [](auto& a, auto& b) {
        return a.cost < b.cost;
    });
}

//! A weak, wide emitter is first seen in pieces, so a track may take several records.
void association::assign_on_band(const record& each)
{
    find_pairings(&each, 1);
    track& own = d_pairings.empty() ? tracks.emplace_back(each, d_now)
                                    : tracks[d_pairings[0].track];
    if (!d_pairings.empty())
        own.add(each, d_pairings[0].by, d_now);
    if (own.certain() || own.windows() >= confirming_windows)
        confirm(own);
    if (d_pairings.size() > 1)
        join_twin(each.resolution);
}

//! One steady source needs the other tracks looked at only now and then.
bool association::continues(const record& each)
{
    return d_sole < tracks.size() && d_now.window % 16 && d_duration < 3e-3 &&
           tracks[d_sole].continue_with(each, d_now);
}

void association::assign_on_channel(const record* records, size_t count)
{
    if (count == 1 && continues(*records))
        return;
    find_pairings(records, count);
    const bool is_plain = count == 1 && d_pairings.size() == 1 && d_encounters.empty();
    d_sole = is_plain ? d_pairings[0].track : none;
    if (is_plain)
        return tracks[d_sole].add(*records, d_pairings[0].by, d_now);

    choose_pairings(count);
    share_records(records, count);
    for (size_t r = 0; r < count; ++r) {
        const pairing* chosen = d_chosen[r];
        if (d_shared[r])
            continue;
        if (!chosen) {
            tracks.emplace_back(records[r], d_now);
            d_has_candidates = true;
        } else if (track& own = tracks[chosen->track]; is_contested(*chosen)) {
            own.infer(records[r], chosen->by.crossed, own.path().expected(d_now), d_now);
        } else {
            own.add(records[r], chosen->by, d_now);
        }
    }
    note_encounters();
    if (count == 1 && d_pairings.size() > 1 &&
        !tracks[d_pairings[0].track].finds_vague(*records))
        join_twin(records->resolution);
}

//! The cheapest pairs first, and then any exchange of two tracks that lowers the sum.
void association::choose_pairings(size_t count)
{
    d_chosen.assign(count, nullptr);
    for (const pairing& each : d_pairings)
        if (!d_chosen[each.record] && owner_of(each.track) == none)
            d_chosen[each.record] = &each;
    for (const pairing& each : d_pairings) {
        const size_t other = owner_of(each.track);
        const pairing* own = d_chosen[each.record];
        if (!own || other == none || other == each.record)
            continue;
        const pairing* back = pairing_of(other, own->track);
        if (back && each.cost + back->cost < own->cost + d_chosen[other]->cost) {
            d_chosen[each.record] = &each;
            d_chosen[other] = back;
        }
    }
}

const association::pairing* association::pairing_of(size_t record, size_t track) const
{
    for (const pairing& each : d_pairings)
        if (each.record == record && each.track == track)
            return &each;
    return nullptr;
}

size_t association::owner_of(size_t track) const
{
    for (const pairing* each : d_chosen)
        if (each && each->track == track)
            return each->record;
    return none;
}

size_t association::index_of(uint32_t number) const
{
    for (size_t t = 0; t < tracks.size(); ++t)
        if (tracks[t].number == number)
            return t;
    return none;
}

//! Whether a silent track that is passing this one fits the record about as well. To
//! learn from such a record would bend the two courses into each other.
bool association::is_contested(const pairing& chosen) const
{
    return std::any_of(d_pairings.begin(), d_pairings.end(), [&](const pairing& rival) {
        const track &own = tracks[chosen.track], &theirs = tracks[rival.track];
        return rival.record == chosen.record && rival.cost < chosen.cost + toss_up &&
               owner_of(rival.track) == none && theirs.number &&
               own.path().moves_against(theirs.path());
    });
}

//! Lets each encounter learn from its two records, or take those that it must share out.
void association::share_records(const record* records, size_t count)
{
    d_shared.assign(count, false);
    for (encounter& pair : d_encounters) {
        const size_t t = index_of(pair.numbers[0]), u = index_of(pair.numbers[1]);
        if (t == none || u == none || tracks[t].last_window == d_now.window ||
            tracks[u].last_window == d_now.window)
            continue;
        const size_t r = owner_of(t), s = owner_of(u);
        bool together = r != none && s != none;
        if (together) {
            const encounter::sight a(records[r], d_chosen[r]->by.crossed, d_now),
                b(records[s], d_chosen[s]->by.crossed, d_now);
            if (d_shared[r] || d_shared[s] || !are_near(tracks[t], tracks[u]))
                continue;
            if (pair.share(tracks[t], tracks[u], a, b, d_now))
                d_shared[r] = d_shared[s] = true;
            else
                pair.learn(a, b, d_now);
        }
        for (size_t k = 0; k < count && !together; ++k) {
            const bool is_free =
                k == r || k == s ||
                (r == none && s == none &&
                 !(d_chosen[k] && tracks[d_chosen[k]->track].has_company(d_now)));
            if (is_free && !d_shared[k] && tracks[t].overlaps(records[k]))
                together = d_shared[k] =
                    pair.share(tracks[t], tracks[u], records[k], d_now);
        }
        pair.count_window(together);
        if (together) {
            pair.last_together = d_signal_windows;
            tracks[t].in_company = tracks[u].in_company = d_now.time;
        }
    }
}

void association::note_encounters()
{
    const auto is_over = [&](const encounter& pair) {
        return d_signal_windows - pair.last_together > patience;
    };
    d_encounters.erase(std::remove_if(d_encounters.begin(), d_encounters.end(), is_over),
                       d_encounters.end());
    for (const pairing* first : d_chosen) {
        for (const pairing* second : d_chosen) {
            if (!first || !second)
                continue;
            track &one = tracks[first->track], &two = tracks[second->track];
            if (!one.number || two.number <= one.number)
                continue;
            one.in_company = two.in_company = d_now.time;
            const auto is_theirs = [&](const encounter& pair) {
                return pair.numbers[0] == one.number && pair.numbers[1] == two.number;
            };
            if (are_near(one, two) &&
                std::none_of(d_encounters.begin(), d_encounters.end(), is_theirs))
                d_encounters.emplace_back(one, two, d_now).last_together =
                    d_signal_windows;
        }
    }
}

//! Two tracks that a record fits, and that have come to agree, are one emitter.
void association::join_twin(float resolution)
{
    track &own = tracks[d_pairings[0].track], &twin = tracks[d_pairings[1].track];
    const bool side_by_side = twin.last_window + patience >= d_now.window &&
                              !(own.has_company(d_now) && twin.has_company(d_now));
    if ((own.heard || side_by_side) && own.overlaps(twin, resolution) &&
        own.agrees_with(twin, d_now)) {
        own.absorb(twin);
        tracks.erase(tracks.begin() + d_pairings[1].track);
    }
}

/*!
 * A signal that begins out of silence is believed at once. One that begins right beside
 * an older track may be an outlier of that track, so it must be there in a good share of
 * the windows: each that holds it counts for it, and each that holds only others counts
 * against.
 */
void association::review_candidates(const record& each, size_t count)
{
    const float needed = std::clamp(0.08 / d_duration, 4.0, 16.0);
    d_has_candidates = false;
    for (track& young : tracks) {
        if (young.number || young.heard)
            continue;
        const uint64_t silent = d_now.window - young.last_window,
                       near = young.certain() ? 5 : patience;
        if (young.doubted && count) {
            young.credit = std::max(young.credit + (silent ? -0.25f : 1), 0.0f);
            young.doubted = young.credit < needed;
        } else if (count && silent <= near) {
            young.doubted = std::any_of(tracks.begin(), tracks.end(), [&](auto& other) {
                return other.windows() > young.windows() &&
                       other.last_window + near >= young.last_window &&
                       other.overlaps(young, each.resolution) &&
                       !stands_out(young, other, other.last_window != young.last_window);
            });
        }
        if (young.windows() >= confirming_windows || (young.certain() && silent >= near))
            confirm(young);
        d_has_candidates |= !young.number;
    }
}

} // namespace gr::svrdoa::kernel
