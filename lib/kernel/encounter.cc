// SPDX-License-Identifier: GPL-3.0-or-later
#include "encounter.h"

namespace gr::svrdoa::kernel
{
namespace
{

// Seconds for which the angle between the two is predicted.
constexpr double longest_blend = 30;

std::complex<float> between(const measurement& from, const measurement& to)
{
    return {float(wrapped(to.azimuth - from.azimuth)), to.elevation - from.elevation};
}

//! A squared angle on the sky, in which the elevation counts as far as the array tells
//! it.
float distance_squared(std::complex<float> angles, const measurement& at)
{
    return squared(angles.real()) * at.run_squared +
           squared(angles.imag()) / at.stretch_squared();
}

//! The second one's share of the power.
float share_of(float first_db, float second_db)
{
    const float share = 1 / (1 + std::pow(10.0f, (first_db - second_db) / 10));
    return std::isnan(share) ? 0.5f : std::clamp(share, 1e-4f, 1 - 1e-4f);
}

motion first_of(const motion& one, const motion& two, const moment& now)
{
    // An array's faults widen the error bars of close sources, but hardly change their
    // gap.
    constexpr float drifting = 0.005f;
    return {now.time,
            wrapped(two.latest() - one.latest()),
            one.stated() + two.stated(),
            drifting};
}

} // namespace

encounter::sight::sight(const record& own, bool is_crossed, const moment& now)
    : each(own), crossed(is_crossed),
      seen(crossed ? measurement::mirror_of(own.found, now.heading)
                   : measurement(own.found, now.heading))
{
}

encounter::encounter(const track& one, const track& two, const moment& now)
    : numbers{one.number, two.number},
      d_azimuth(first_of(one.path().azimuth, two.path().azimuth, now)),
      d_elevation(first_of(one.path().elevation, two.path().elevation, now)),
      d_resolved_at(now.time), d_stepped(now.time)
{
}

void encounter::learn(const sight& one, const sight& two, const moment& now)
{
    const measurement &a = one.seen, &b = two.seen;
    const angles gap = between(a, b);
    d_azimuth.add(now.time, gap.real(), a.azimuth_variance + b.azimuth_variance, true);
    d_elevation.add(
        now.time, gap.imag(), a.elevation_variance + b.elevation_variance, true);
    d_resolved_at = now.time;
    if (now.time - d_stepped > std::min(motion::longest_pool, 1e-4 * d_azimuth.steps())) {
        d_azimuth.step();
        d_elevation.step();
        d_stepped = now.time;
    }
}

encounter::angles encounter::apart(const moment& now) const
{
    return angles(d_azimuth.along_trend(now.time), d_elevation.along_trend(now.time));
}

bool encounter::is_passing(const measurement& seen) const
{
    return d_azimuth.trend().value != 0 ||
           (d_elevation.trend().value != 0 && seen.tells_elevation());
}

bool encounter::share(
    track& one, track& two, const sight& a, const sight& b, const moment& now)
{
    const angles gap = between(a.seen, b.seen);
    const float variance =
        (a.seen.azimuth_variance + b.seen.azimuth_variance) * a.seen.run_squared;
    const float found = distance_squared(gap, a.seen);
    if (found > 9 * variance + 1 || !is_passing(a.seen) ||
        now.time - d_resolved_at > longest_blend)
        return false;
    // The prediction must still be about right, and must itself be in doubt as to the
    // sides.
    const float expected = distance_squared(apart(now), a.seen);
    if (expected > 6 * variance + 1 || expected > squared(widest / 3))
        return false;
    const float share = share_of(a.each.found.snr_db, b.each.found.snr_db);
    const sight& stronger = share < 0.5f ? a : b;
    place(one,
          two,
          stronger,
          angles(a.seen.azimuth, a.seen.elevation) + share * gap,
          stronger.seen.azimuth_variance / 4,
          now);
    return true;
}

bool encounter::share(track& one, track& two, const record& each, const moment& now)
{
    if (d_company < 3)
        return false;
    const sight by(each, one.compare(each, now).crossed, now);
    const measurement &seen = by.seen, first = one.path().expected(now);
    const angles gap = apart(now), found = between(first, seen);
    const float share = share_of(one.snr_db, two.snr_db),
                span = distance_squared(gap, seen);
    // A far weaker source leaves no trace in the record, so only its approach speaks for
    // it.
    const bool hidden = std::abs(share - 0.5f) > 0.35f && !is_passing(seen);
    const float resolved =
        distance_squared(angles(d_azimuth.latest(), d_elevation.latest()), seen);
    if (hidden || span > 2 * resolved + 25 || span > squared(2 * widest / 3) ||
        now.time - d_resolved_at > longest_blend)
        return false;

    const float variance = seen.azimuth_variance * seen.run_squared + 1 + 0.02f * span;
    // The window's power tells whether one has fallen silent. Its SNR would mislead,
    // since what is left of an unresolved source counts as noise.
    const float before = one.last_window > two.last_window ? one.power_db : two.power_db,
                signal = 1 - 1 / (1 + std::pow(10.0f, one.snr_db / 10) / (1 - share));
    const auto cost = [&](float place, float lost) {
        const float expected = before + 10 * std::log10(1 - signal * lost);
        return distance_squared(found - place * gap, seen) / variance +
               std::fmin(squared((each.found.power_db - expected) / 1.2f), 9.0f);
    };
    const float blend = cost(share, 0);
    // They were both there a moment ago, which counts for the blend.
    if (blend > squared(miss::gate) ||
        blend - 3 > std::min(cost(0, share), cost(1, 1 - share)))
        return false;
    place(one, two, by, {seen.azimuth, seen.elevation}, seen.azimuth_variance, now);
    return true;
}

//! \param variance of the centre's azimuth
void encounter::place(track& one,
                      track& two,
                      const sight& by,
                      angles centre,
                      float variance,
                      const moment& now) const
{
    const angles gap = apart(now);
    const float share = share_of(one.snr_db, two.snr_db),
                unseen = now.time - d_resolved_at;
    for (track* own : {&one, &two}) {
        const float lever = own == &one ? -share : 1 - share;
        const auto doubt = [&](const motion& angle, float degrees) {
            return squared(lever) * (angle.variance() + squared(angle.drift(unseen))) +
                   share * (1 - share) * squared(0.25f * degrees);
        };
        measurement guess = own->path().expected(now);
        guess.azimuth = centre.real() + lever * gap.real();
        guess.azimuth_variance = variance + doubt(d_azimuth, gap.real());
        if (by.seen.tells_elevation()) {
            guess.elevation = centre.imag() + lever * gap.imag();
            guess.elevation_variance =
                by.seen.elevation_variance + doubt(d_elevation, gap.imag());
        }
        own->infer(by.each, by.crossed, guess, now);
    }
}

} // namespace gr::svrdoa::kernel
