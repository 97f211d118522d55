// SPDX-License-Identifier: GPL-3.0-or-later
// Turns direction cosines and their doubt into angles and error bars.
#if defined(SVRDOA_REPORT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_REPORT_INL_H
#undef SVRDOA_REPORT_INL_H
#else
#define SVRDOA_REPORT_INL_H
#endif

#include "doubt-inl.h"
#include <gnuradio/svrdoa/kernel/estimate.h>

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! Degrees, from the cosine.
HWY_INLINE real elevation_of(real cosine)
{
    const real bounded = clamp(cosine, 0.0f, 1.0f);
    return at_most(degrees_per_radian *
                       angle({bounded, hn::Sqrt((1.0f - bounded) * (bounded + 1.0f))}),
                   90);
}

HWY_INLINE real azimuth_of(complex heading)
{
    const real signed_degrees = degrees_per_radian * angle(heading);
    const real wrapped =
        choose(signed_degrees < 0.0f, signed_degrees + 360.0f, signed_degrees);
    return hn::IfThenElseZero(wrapped < 360.0f, hn::Abs(wrapped));
}

/*!
 * \brief Writes the first \p count lanes.
 * \param heading     the unit vector (cos, sin) of the azimuth
 * \param cosine      of the elevation, not yet clipped
 * \param error_floor degrees
 */
inline void report(complex heading,
                   real cosine,
                   const doubt& known,
                   float error_floor,
                   size_t count,
                   estimate* found)
{
    const real radius = clamp(cosine, 0.0f, 1.0f);
    const real along = quadratic(known.covariance, heading);
    const real across = quadratic(known.covariance, {hn::Neg(heading.im), heading.re});
    const real elevation = elevation_of(radius);

    real azimuth_variance = (degrees_per_radian * degrees_per_radian) * across /
                                at_least(radius * radius, 1e-12f) +
                            error_floor * error_floor;

    // Near the horizon the error is lopsided and has no slope: take an interval's longer
    // side.
    constexpr float sigmas = 1.5f,
                    trim = 0.94f; // they keep the coverage within 94 to 97%
    const real reach = sigmas * hn::Sqrt(along);
    const real side = hn::Max(elevation_of(radius - reach) - elevation,
                              elevation - elevation_of(radius + reach));
    real elevation_variance = (trim / (sigmas * sigmas)) * side * side;

    if (any(known.rival_probability > 0.0f)) {
        const real turn =
            degrees_per_radian * angle(times_conj(known.rival_direction, heading));
        const real tilt = elevation_of(hn::Sqrt(norm(known.rival_direction))) - elevation;
        azimuth_variance =
            hn::MulAdd(known.rival_probability, turn * turn, azimuth_variance);
        elevation_variance =
            hn::MulAdd(known.rival_probability, tilt * tilt, elevation_variance);
    }

    // Within four deviations of the zenith any azimuth is as good as another.
    const mask overhead =
        radius * radius < clamp(16.0f * hn::Max(along, across), 1e-10f, 0.25f);
    const real azimuth_std =
        choose(overhead,
               splat(uniform_azimuth_std),
               at_most(hn::Sqrt(azimuth_variance), uniform_azimuth_std));

    const mask unusable = hn::IsNaN(known.power_db);
    const real unknown = splat(not_a_number);
    const real fields[] = {
        choose(unusable, unknown, azimuth_of(heading)),
        choose(unusable, unknown, elevation),
        choose(unusable, unknown, azimuth_std),
        choose(unusable, unknown, hn::Sqrt(elevation_variance)),
        known.snr_db,
        known.power_db,
        known.fit,
        known.level,
        choose(unusable, unknown, radius * heading.re),
        choose(unusable, unknown, radius * heading.im),
        choose(unusable, unknown, hn::Sqrt((1.0f - radius) * (radius + 1.0f)))};
    const float* field = reinterpret_cast<const float*>(fields);
    for (size_t lane = 0; lane < count; ++lane, ++field) {
        const float level = field[7 * lanes];
        found[lane] = {field[0],
                       field[lanes],
                       field[2 * lanes],
                       field[3 * lanes],
                       field[4 * lanes],
                       field[5 * lanes],
                       field[6 * lanes],
                       {field[8 * lanes], field[9 * lanes], field[10 * lanes]},
                       level > 0,
                       level > 0 && field[2 * lanes] < uniform_azimuth_std,
                       level > 1,
                       false,
                       0};
    }
    if (!any(known.symptoms > 0.0f))
        return;
    for (size_t lane = 0; lane < count; ++lane) {
        const float packed = reinterpret_cast<const float*>(&known.symptoms)[lane];
        const int symptoms = packed > 0 && packed < 1e6f ? packed : 0;
        found[lane].misfit = symptoms % 2;
        for (int code = symptoms / 2; code % 65; code /= 65)
            found[lane].deaf |= uint64_t{1} << (code % 65 - 1);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
