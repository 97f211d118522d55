// SPDX-License-Identifier: GPL-3.0-or-later
#include "track.h"
#include <utility>

namespace gr::svrdoa::kernel
{
namespace
{

bool has_mirror(const record& each) { return !std::isnan(each.found.mirror_azimuth); }

record mirrored(record each)
{
    estimate& found = each.found;
    const float azimuth = std::exchange(found.mirror_azimuth, found.azimuth),
                elevation = std::exchange(found.mirror_elevation, found.elevation);
    set_direction(found, azimuth, elevation);
    return each;
}

} // namespace

track::track(const record& first, const moment& now)
    : last_window(now.window), last_time(first.first_time), snr_db(first.found.snr_db),
      power_db(first.found.power_db), fit(first.found.fit), centre(first.centre),
      d_path({first.found, now.heading}, now), d_stepped(now.time)
{
    if (first.bins > 1)
        heard = std::make_unique<activity>();
    if (has_mirror(first))
        add_mirror(measurement::mirror_of(first.found, now.heading), false, now);
    note(first, now);
    settle();
}

match track::compare(const record& each, const moment& now) const
{
    const measurement first(each.found, now.heading);
    match straight = {d_path.compare(first, now), false};
    if (!has_mirror(each) || (straight.inside() && !straight.surprising))
        return straight;
    const measurement second = measurement::mirror_of(each.found, now.heading);
    match crossed = {d_path.compare(second, now), true};
    // While the array turns, only the true answer stays in its gate.
    if (d_image && !straight.inside() && !crossed.inside()) {
        straight.separation = d_image->path.compare(second, now).separation;
        crossed.separation = d_image->path.compare(first, now).separation;
        straight.surprising = crossed.surprising = true;
    }
    return crossed.separation < straight.separation ? crossed : straight;
}

void track::note(const record& each, const moment& now)
{
    d_pool.add(each, now.forward, now.window);
    last_window = now.window;
    last_time = each.first_time;
    if (heard)
        heard->add(now.window, std::pow(10.0f, each.found.power_db / 10));
}

bool track::continue_with(const record& each, const moment& now)
{
    const measurement seen(each.found, now.heading);
    const match by = {d_path.continuation(seen, now), false};
    if (!by.inside() || !overlaps(each))
        return false;
    add_facing(each, seen, by, now);
    return true;
}

bool track::finds_vague(const record& each) const
{
    return !heard && d_path.has_azimuth() && d_path.leeway == 0 &&
           squared(each.found.azimuth_std) > 1 + 4 * d_path.azimuth.usually_stated();
}

/*!
 * A window that holds the end of one source and the start of another points between them,
 * with a wide error bar. To follow it would lead the track over to the other source. So a
 * vague record away from the course is believed only if more like it follow.
 */
bool track::is_stray(const record& each, const match& by, const moment& now)
{
    if (!finds_vague(each)) {
        d_vague = 0;
        return false;
    }
    if (d_vague++ == 0)
        d_vague_since = now.time;
    // Windows that overlap all hold the same change.
    const bool is_brief =
        d_vague <= 3 || now.time - d_vague_since < each.last_time - each.first_time;
    if (!is_brief || d_path.azimuth.steps() < 3)
        return false;
    // A scrap of a burst is too weak to have an azimuth, as if it were overhead.
    if (!each.found.has_azimuth)
        return std::abs(d_path.elevation.latest()) < 70;
    // What is further off came in by a pause or by the mirror, and not by its error bar.
    const double off = std::abs(by.azimuth - d_path.azimuth.predicted(now.time));
    return squared(off) > 1 + 4 * d_path.azimuth.usually_stated() &&
           off < miss::gate * each.found.azimuth_std + 5;
}

void track::add(const record& each, const match& by, const moment& now)
{
    if (is_stray(each, by, now)) {
        measurement guess = d_path.expected(now);
        guess.azimuth_variance += squared(each.found.azimuth_std);
        guess.elevation_variance += squared(each.found.elevation_std);
        return infer(each, by.crossed, guess, now);
    }
    if (!by.crossed)
        return add_facing(each, {each.found, now.heading}, by, now);
    const record turned = mirrored(each);
    add_facing(turned, {turned.found, now.heading}, by, now);
}

//! \param each with the answer on the track's course as its first
void track::add_facing(const record& each,
                       const measurement& seen,
                       const match& by,
                       const moment& now)
{
    const bool resumes = now.window > last_window + 1;
    if (resumes)
        d_held_level = NAN;
    d_path.add(seen, by, now);
    note(each, now);
    // The levels of sources that are hardly resolved are as doubtful as their directions.
    const float gain = seen.azimuth_variance > 4 * d_path.azimuth.stated() ? 0.02f : 0.1f;
    snr_db += gain * (each.found.snr_db - snr_db);
    power_db += gain * (each.found.power_db - power_db);
    // A young track learns its rate from small pools.
    if (by.surprising || heard || now.time - d_stepped > 0.99 * motion::longest_pool ||
        4 * d_pool.windows() > d_whole.windows()) {
        settle();
        if (!resumes)
            watch_fading(each, now);
        d_stepped = now.time;
        if (has_mirror(each)) {
            add_mirror(measurement::mirror_of(each.found, now.heading), by.crossed, now);
            choose_side(now);
        }
    }
}

//! A level that rises and falls is the mark of echoes. One that is too near the source to
//! be resolved throws the direction about, so the gate widens.
void track::watch_fading(const record& each, const moment& now)
{
    // A burst fills only part of its last window, so a level counts once another follows.
    const float level = std::exchange(d_held_level, each.found.snr_db);
    // Beside another source the level is itself in doubt. On a band it depends on the
    // bins.
    if (has_company(now) || heard || !std::isfinite(level))
        return;
    if (std::isnan(d_level))
        d_level = level;
    const float off = std::clamp(level - d_level, -6.0f, 6.0f),
                gain = std::max(std::min(now.time - d_stepped, 0.05), 1.0 / ++d_levels);
    d_level += gain * off;
    d_fading += gain * (std::abs(off) - d_fading);
    // Not weighted, since an echo that is in phase gives a wrong direction with a narrow
    // bar.
    const float aside =
        wrapped(each.found.azimuth - now.heading - d_path.azimuth.along_trend(now.time));
    d_wander += gain * (squared(aside) - d_wander);
    const float by_chance =
        0.6f + 4 / std::sqrt(std::max<float>(each.snapshots ? each.snapshots : 100, 1));
    d_path.leeway = std::clamp(16 * (d_fading - by_chance), 0.0f, 20.0f);
}

void track::add_mirror(const measurement& seen, bool crossed, const moment& now)
{
    if (!d_image) {
        d_image.reset(
            new image{{seen, now}, 0, false, now, d_path.azimuth.latest(), seen.azimuth});
    } else if (const miss by = d_image->path.compare(seen, now); by.inside()) {
        d_image->path.add(seen, by, now);
        d_image->path.step();
    } else {
        d_image->path = course(seen, now);
    }
    d_image->votes = std::clamp(d_image->votes + (crossed ? -1 : 1), -8, 8);
}

//! When the array turns, the source keeps its bearing and the mirror moves twice as fast.
//! Until then the course is that of the records' first answer.
void track::choose_side(const moment& now)
{
    constexpr double telling_turn = 15, longest_wait = 10; // degrees; seconds
    image& other = *d_image;
    bool exchange = !other.resolved && other.votes < -4;
    const bool turned =
        std::abs(wrapped(now.heading - other.since.heading)) > telling_turn;
    if (turned) {
        const double lead =
            std::abs(wrapped(other.path.azimuth.latest() - other.other_azimuth)) -
            std::abs(wrapped(d_path.azimuth.latest() - other.own_azimuth));
        if (std::abs(lead) > telling_turn) {
            other.resolved = true;
            exchange = lead < 0;
        }
    }
    if (exchange) {
        std::swap(d_path, other.path);
        other.votes = -other.votes;
        d_recent.exchange_sides();
        d_whole.exchange_sides();
    }
    if (exchange || turned || now.time - other.since.time > longest_wait) {
        other.since = now;
        other.own_azimuth = d_path.azimuth.latest();
        other.other_azimuth = other.path.azimuth.latest();
    }
}

void track::infer(const record& each,
                  bool crossed,
                  const measurement& guess,
                  const moment& now)
{
    record own = crossed ? mirrored(each) : each;
    estimate& found = own.found;
    const float azimuth = guess.azimuth + now.heading;
    found.mirror_azimuth =
        on_circle(found.mirror_azimuth - wrapped(azimuth - found.azimuth));
    set_direction(found, azimuth, std::clamp(guess.elevation, -90.0f, 90.0f));
    found.azimuth_std = std::sqrt(guess.azimuth_variance);
    found.elevation_std = std::sqrt(guess.elevation_variance);
    found.has_azimuth = guess.has_azimuth;
    found.snr_db = snr_db;
    const measurement seen(found, now.heading);
    add_facing(own, seen, {d_path.compare(seen, now), crossed}, now);
    d_inferred = true;
}

bool track::agrees_with(const track& other, const moment& now) const
{
    measurement theirs = other.d_path.expected(now);
    // On a channel, two tracks may have split one source's scatter between them.
    theirs.azimuth_variance = heard ? other.d_path.azimuth.variance()
                                    : other.d_path.azimuth.usually_stated() / 3;
    theirs.elevation_variance = other.d_path.elevation.variance();
    return d_path.compare(theirs, now).inside() && !d_path.moves_against(other.d_path);
}

void track::absorb(track& other)
{
    settle();
    other.settle();
    if (other.number &&
        (!number || (heard ? other.number < number : other.windows() > windows())))
        number = other.number;
    d_whole.merge(other.d_whole);
    d_recent.merge(other.d_recent);
    if (heard && other.heard)
        heard->merge(*other.heard);
}

void track::correct_heading(float degrees, bool from_birth)
{
    settle();
    d_path.correct_heading(degrees);
    d_recent.turn(degrees);
    if (from_birth)
        d_whole.turn(degrees);
    d_image.reset();
}

void track::settle()
{
    if (!d_pool.windows())
        return;
    d_recent.merge(d_pool);
    d_whole.merge(d_pool);
    d_pool = {};
    d_path.step();
}

summary track::whole() const
{
    summary sum = d_whole;
    sum.merge(d_pool);
    return sum;
}

void track::add_rates(record& result) const
{
    if (std::isnan(result.time))
        return;
    const uncertain around = d_path.azimuth.rate(), up = d_path.elevation.rate();
    if (result.found.has_azimuth) {
        result.azimuth_rate = around.value;
        result.azimuth_rate_std = std::sqrt(around.variance);
    }
    result.elevation_rate = up.value;
    result.elevation_rate_std = std::sqrt(up.variance);
}

record track::report() const
{
    record result = d_recent.result();
    result.track = number;
    add_rates(result);
    const double time = d_path.azimuth.interval_time();
    if (std::isnan(time))
        return result;
    estimate& found = result.found;
    const uncertain azimuth = d_path.azimuth.smoothed(time);
    const double turned = azimuth.value + d_recent.heading(),
                 elevation =
                     std::clamp(d_path.elevation.smoothed(time).value, -90.0, 90.0);
    found.mirror_azimuth =
        on_circle(found.mirror_azimuth - wrapped(turned - found.azimuth));
    // A line that is carried on must not take a level array's source below the ground.
    set_direction(
        found, turned, elevation * found.elevation > 0 ? elevation : found.elevation);
    // Inferred directions all share one error.
    const double shared =
        d_inferred ? std::sqrt(d_recent.windows() / d_recent.information()) : 0;
    // While the level fades, the wander is an echo's doing and not the source's.
    const double thrown = std::min(std::sqrt(d_wander), d_path.leeway / 2);
    if (found.has_azimuth)
        found.azimuth_std = std::fmin(
            std::max({std::sqrt(azimuth.variance), shared, thrown}), uniform_azimuth_std);
    return result;
}

record track::life() const
{
    record result = whole().result();
    result.track = number;
    add_rates(result);
    return result;
}

void track::end_interval()
{
    d_recent = {};
    d_inferred = false;
    d_path.end_interval();
    if (d_image)
        d_image->path.end_interval();
}

} // namespace gr::svrdoa::kernel
