// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "direction_cosines.h"
#include "motion.h"

namespace gr::svrdoa::kernel
{

//! The same angle, within 180 degrees of 0.
inline double wrapped(double degrees)
{
    return std::abs(degrees) <= 180 ? degrees
                                    : degrees - 360 * std::rint(degrees * (1.0 / 360));
}

//! A window on the tracker's own clock, which never runs backwards.
struct moment {
    uint64_t window = 0;
    double time = 0;
    float heading = 0;               //!< the last that was known, or 0
    std::complex<float> forward = 1; //!< exp(j heading)
};

//! A measured direction in degrees. Its azimuth is on the ground: less the heading.
struct measurement {
    measurement(const estimate& found, float heading)
        : azimuth(found.azimuth - heading), elevation(found.elevation),
          azimuth_variance(found.azimuth_std * found.azimuth_std + 1e-12f),
          elevation_variance(found.elevation_std * found.elevation_std + 1e-12f),
          run_squared(std::max(1 - found.direction[2] * found.direction[2], 1e-6f)),
          has_azimuth(found.has_azimuth)
    {
    }

    //! The other answer, which has the same errors.
    static measurement mirror_of(const estimate& found, float heading)
    {
        measurement other(found, heading);
        other.azimuth = found.mirror_azimuth - heading;
        other.elevation = found.mirror_elevation;
        return other;
    }

    //! How many times surer the array is of the azimuth than of the elevation. Near a
    //! flat array's plane the smallest fault moves the elevation far.
    float stretch_squared() const
    {
        return std::max(elevation_variance / (azimuth_variance * run_squared), 1.0f);
    }

    bool tells_elevation() const { return stretch_squared() < 9; }

    float azimuth, elevation, azimuth_variance, elevation_variance;
    float run_squared; //!< the elevation's cosine, squared
    bool has_azimuth;
};

//! How a measurement lies in the gate about a prediction.
struct miss {
    //! The gate's radius in deviations.
    static constexpr float gate = 4.5f;

    bool inside() const { return separation < 1; }

    //! Minus twice the log of the likelihood, less a constant.
    float cost() const { return gate * gate * separation + std::log(radius_squared); }

    float separation = INFINITY; //!< the squared distance over the squared radius
    float radius_squared = 1;    //!< of the gate where it is narrowest
    double azimuth = 0;      //!< the measurement's, unwrapped to lie near the prediction
    bool surprising = false; //!< more than noise, so the motion should learn it at once
};

//! The direction of a track through time, and the gate about its prediction.
class course
{
public:
    course(const measurement& first, const moment& now);

    miss compare(const measurement& seen, const moment& now) const;

    //! The usual case, told cheaply: it follows on the last, and is no surprise. Its
    //! separation is then given as 0.
    miss continuation(const measurement& seen, const moment& now) const
    {
        const double around = azimuth.predicted(now.time),
                     turn = wrapped(seen.azimuth - around);
        const bool plain =
            now.window == d_last.window + 1 && seen.has_azimuth == d_latest.has_azimuth &&
            !surprises(seen,
                       squared(float(turn)),
                       squared(float(seen.elevation - elevation.predicted(now.time))));
        return {plain ? 0 : INFINITY, 1, around + turn, !plain};
    }

    void add(const measurement& seen, const miss& by, const moment& now);
    void step();
    void end_interval();

    //! The heading has become known, and is this much more than was assumed.
    void correct_heading(float degrees);

    //! The prediction, with its error after the time that it has gone unmeasured.
    measurement expected(const moment& now) const;
    direction_cosines cosines() const;

    bool has_azimuth() const { return d_latest.has_azimuth; }

    //! Whether the two close in on each other or part, beyond doubt.
    bool moves_against(const course& other) const;

    motion azimuth, elevation;
    float leeway = 0; //!< degrees by which echoes may throw a measurement

private:
    //! From the squared differences in azimuth and in elevation.
    bool surprises(const measurement& seen, float across, float along) const
    {
        return across > 1 + 9 * azimuth.innovation_variance(seen.azimuth_variance) ||
               along > d_stretch_squared +
                           9 * elevation.innovation_variance(seen.elevation_variance);
    }

    float allowance(const moment& now, const motion& angle) const;

    measurement d_latest;
    moment d_last;
    float d_stretch_squared;
};

} // namespace gr::svrdoa::kernel
