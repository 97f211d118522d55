// SPDX-License-Identifier: GPL-3.0-or-later
#include "course.h"

namespace gr::svrdoa::kernel
{
namespace
{

// Degrees, as in direction_cosines.
constexpr float same_direction = direction_cosines::same_direction / radians_per_degree;

} // namespace

course::course(const measurement& first, const moment& now)
    : azimuth(now.time, first.azimuth, first.azimuth_variance),
      elevation(now.time, first.elevation, first.elevation_variance), d_latest(first),
      d_last(now), d_stretch_squared(first.stretch_squared())
{
}

//! The degrees by which the gate widens for what may have happened since the last
//! measurement.
float course::allowance(const moment& now, const motion& angle) const
{
    const float gap = now.time - d_last.time;
    // A heading may be late, or come in steps.
    const float turn = now.heading == d_last.heading
                           ? 0
                           : std::abs(wrapped(now.heading - d_last.heading));
    if (now.window <=
        d_last.window + 1) // a swerve of 30 degrees a second, or a start at 45
        return leeway + std::min(turn, 45.0f) +
               (angle.steps() < 3 ? std::min(45 * gap, 30.0f)
                                  : std::min(30 * gap, 10.0f));
    const float travelled = std::abs(angle.predicted(now.time) - angle.latest());
    const float drift = miss::gate * angle.drift(gap) + std::min(30 * gap, 1.0f);
    return leeway / 2 + (gap < 0.25f ? std::min(turn, 45.0f) : std::min(turn / 2, 8.0f)) +
           std::min(drift, std::min(8 + travelled / 2, 30.0f));
}

miss course::compare(const measurement& seen, const moment& now) const
{
    const float run_squared = std::min(seen.run_squared, d_latest.run_squared);
    const float variance[] = {azimuth.innovation_variance(seen.azimuth_variance) *
                                  run_squared,
                              elevation.innovation_variance(seen.elevation_variance)};
    const float stretch = std::max(d_stretch_squared, seen.stretch_squared());
    // Wide error bars come of echoes and weak signals, and would reach round the circle.
    const auto radius = [](float least_squared, float variance) {
        const float deviation = std::sqrt(variance);
        return std::max(std::sqrt(least_squared),
                        std::min(miss::gate * deviation, 15 + 2 * deviation));
    };
    const float least = squared(same_direction);
    const float reach[] = {
        squared(radius(least, variance[0]) + allowance(now, azimuth)),
        squared(radius(least * stretch, variance[1]) + allowance(now, elevation))};
    const bool by_azimuth = seen.has_azimuth && d_latest.has_azimuth;

    const auto from = [&](double around, double up) {
        const double turn = wrapped(seen.azimuth - around);
        const float across = by_azimuth ? squared(turn) * run_squared : 0,
                    along = squared(seen.elevation - up);
        return miss{across / reach[0] + along / reach[1],
                    by_azimuth ? std::min(reach[0], reach[1]) : reach[1],
                    around + turn,
                    surprises(seen, squared(turn), along)};
    };
    const miss moved = from(azimuth.predicted(now.time), elevation.predicted(now.time));
    if (moved.inside() || now.window <= d_last.window + 1)
        return moved;
    // Less likely, it stopped while it was silent, or its last measurements misled.
    const miss stopped = from(azimuth.latest(), elevation.latest()),
               steady =
                   from(azimuth.along_trend(now.time), elevation.along_trend(now.time));
    miss nearer = stopped.separation < steady.separation ? stopped : steady;
    nearer.separation = 0.5f + nearer.separation / 2;
    nearer.surprising = true;
    return nearer;
}

void course::add(const measurement& seen, const miss& by, const moment& now)
{
    const bool follows = now.window == d_last.window + 1;
    if (seen.has_azimuth && !d_latest.has_azimuth && by.inside() &&
        std::abs(by.azimuth - azimuth.latest()) > 90) // it has passed overhead
        azimuth = motion(now.time, seen.azimuth, seen.azimuth_variance);
    else
        azimuth.add(now.time, by.azimuth, seen.azimuth_variance, follows);
    elevation.add(now.time, seen.elevation, seen.elevation_variance, follows);
    d_latest = seen;
    d_last = now;
}

void course::step()
{
    azimuth.step();
    elevation.step();
    d_stretch_squared = d_latest.stretch_squared();
}

void course::end_interval()
{
    azimuth.end_interval();
    elevation.end_interval();
}

void course::correct_heading(float degrees)
{
    azimuth.shift(-degrees);
    d_last.heading += degrees;
}

measurement course::expected(const moment& now) const
{
    const float gap = now.time - d_last.time;
    measurement guess = d_latest;
    guess.azimuth = wrapped(azimuth.predicted(now.time));
    guess.elevation = std::clamp(elevation.predicted(now.time), -90.0, 90.0);
    guess.azimuth_variance = azimuth.stated() + squared(azimuth.drift(gap));
    guess.elevation_variance = elevation.stated() + squared(elevation.drift(gap));
    return guess;
}

direction_cosines course::cosines() const
{
    estimate found = no_estimate;
    set_direction(found, azimuth.latest(), elevation.latest());
    found.azimuth_std = std::sqrt(azimuth.variance());
    found.elevation_std = std::sqrt(elevation.variance());
    return direction_cosines::of(found);
}

bool course::moves_against(const course& other) const
{
    const auto differ = [](uncertain one, uncertain two) {
        return squared(one.value - two.value) >
               squared(0.2f) + 9 * std::min(one.variance, two.variance);
    };
    return differ(azimuth.trend(), other.azimuth.trend()) ||
           (d_latest.tells_elevation() && other.d_latest.tells_elevation() &&
            differ(elevation.trend(), other.elevation.trend()));
}

} // namespace gr::svrdoa::kernel
