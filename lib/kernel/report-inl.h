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

//! Degrees, from the cosine and the sine.
HWY_INLINE real elevation_of(real run, real height)
{
    return clamp(degrees_per_radian * angle({run, height}), -90, 90);
}

HWY_INLINE real elevation_of(const cosines& world)
{
    return elevation_of(hn::Sqrt(norm(world.uv)), world.w);
}

HWY_INLINE real azimuth_of(complex heading)
{
    const real signed_degrees = degrees_per_radian * angle(heading);
    const real wrapped =
        choose(signed_degrees < 0.0f, signed_degrees + 360.0f, signed_degrees);
    return hn::IfThenElseZero(wrapped < 360.0f, hn::Abs(wrapped));
}

/*!
 * \brief 1 / w, as far as an error in (u, v) carries over into w = sqrt(1 - u^2 - v^2).
 *
 * Near the array's plane that error is lopsided and has no slope, so this takes the
 * longer side of an interval. Its two constants keep the coverage within 94 to 97%.
 */
HWY_INLINE real inverse_depth(const cosines& own, const symmetric& covariance)
{
    constexpr float sigmas = 1.5f, trim = 0.97f;
    const real reach = at_least(
        2 * sigmas * hn::Sqrt(at_least(quadratic(covariance, own.uv), 0.0f)), 1e-12f);
    const real depth = hn::Abs(own.w), square = depth * depth;
    const real outside = depth + hn::Sqrt(square + reach);
    const real inside = hn::Max(depth + hn::Sqrt(at_least(square - reach, 0.0f)),
                                reach / at_least(depth, 1e-12f));
    return hn::CopySign(2 * trim / hn::Min(outside, inside), own.w);
}

//! Variances of a unit vector: along its tangents, and of its horizontal length.
struct angular_variance {
    real around, up, outward;
};

HWY_INLINE angular_variance variance_at(const array_frame& frame,
                                        const cosines& own,
                                        const cosines& world,
                                        complex heading,
                                        symmetric covariance)
{
    if (frame.shape == array_shape::line)
        covariance = covariance.uu * symmetric{splat(1.0f),
                                               splat(frame.v_by_u),
                                               splat(frame.v_by_u * frame.v_by_u)};
    complex around = {splat(1.0f), zero()}, up = {zero(), splat(1.0f)},
            outward = world.w * up;
    if (!frame.solid()) {
        const complex sinking = inverse_depth(own, covariance) * own.uv;
        const auto slope_of = [&](const cosines& tangent) HWY_ATTR {
            const cosines turned = to_own(frame, tangent);
            return turned.uv - turned.w * sinking;
        };
        const tangents axes = tangents_at(world, heading);
        around = slope_of(axes.around);
        up = slope_of(axes.up);
        outward = slope_of({heading, zero()});
    }
    if (!frame.fixed_elevation)
        return {quadratic(covariance, around),
                quadratic(covariance, up),
                quadratic(covariance, outward)};
    if (frame.shape == array_shape::line)
        return {quadratic(covariance, around), zero(), zero()};
    // The variance of one angle where the other is known.
    const real determinant =
        at_least(covariance.uu * covariance.vv - covariance.uv * covariance.uv, 0.0f);
    const real area = cross(around, up);
    return {determinant * area * area / at_least(quadratic(covariance, up), tiny),
            zero(),
            zero()};
}

//! The lanes in which the answer on the array's other side could be the source too.
HWY_INLINE mask other_side_possible(const array_frame& frame,
                                    const sides& both,
                                    const symmetric& covariance)
{
    if (frame.all_round &&
        (frame.shape == array_shape::line || frame.heights[1] - frame.heights[0] == 2))
        return hn::FirstN(d, lanes);
    const real variance =
        frame.shape == array_shape::line ? covariance.uu : covariance.uu + covariance.vv;
    const real depth = hn::CopySign(splat(1.0f), both.best.own.w) * both.other.own.w;
    return hn::And(depth < -1e-3f,
                   both.other.miss - both.best.miss < 9.0f * variance + 1e-9f);
}

/*!
 * \brief Writes the first \p count lanes.
 * \param direction in the array's frame, not yet clipped to the sphere or the view
 */
inline void report(const reporting& array,
                   const cosines& direction,
                   const doubt& known,
                   size_t count,
                   estimate* found)
{
    constexpr float square_degrees = degrees_per_radian * degrees_per_radian;
    const array_frame& frame = array.frame;
    const real unknown = splat(not_a_number);
    real mirror_azimuth = unknown, mirror_elevation = unknown;
    const auto set_mirror = [&](mask which, const cosines& mirror) HWY_ATTR {
        mirror_azimuth = choose(which, azimuth_of(mirror.uv), mirror_azimuth);
        mirror_elevation = choose(which, elevation_of(mirror), mirror_elevation);
    };

    cosines own = on_sphere(frame, direction), world = own;
    if (!(frame.level && frame.whole_disc && frame.heights[0] == 0)) {
        const sides both = nearest_in_view(frame, own);
        own = both.best.own;
        world = both.best.world;
        if (frame.two_sided && !frame.mast)
            set_mirror(other_side_possible(frame, both, known.covariance),
                       both.other.world);
    }
    const complex heading = heading_of(world.uv);
    const real run = dot(world.uv, heading), elevation = elevation_of(run, world.w);
    const angular_variance variance =
        variance_at(frame, own, world, heading, known.covariance);
    real azimuth_variance =
        square_degrees * variance.around / at_least(run * run, 1e-12f) +
        array.error_floor * array.error_floor;
    real elevation_variance = square_degrees * variance.up +
                              frame.assumed_elevation_std * frame.assumed_elevation_std;

    if (any(known.rival_probability > 0.0f)) {
        const cosines rival =
            nearest_in_view(frame, on_sphere(frame, known.rival_direction)).best.world;
        const real turn = degrees_per_radian * angle(times_conj(rival.uv, heading));
        const real tilt = elevation_of(rival) - elevation;
        azimuth_variance =
            hn::MulAdd(known.rival_probability, turn * turn, azimuth_variance);
        elevation_variance =
            hn::MulAdd(known.rival_probability, tilt * tilt, elevation_variance);
        if (array.aliases)
            set_mirror(hn::And(hn::IsNaN(mirror_azimuth), known.rival_probability > 0.1f),
                       rival);
    }

    // Within four deviations of the zenith any azimuth is as good as another.
    const real reach =
        frame.mast
            ? splat(2.0f)
            : clamp(16.0f * hn::Max(variance.outward, variance.around), 1e-10f, 0.25f);
    const mask overhead = run * run < reach;
    // An ambiguous array that is run knowingly shows its azimuth however wide the error
    // bar.
    const float widest = uniform_azimuth_std - (array.aliases ? 1 : 0);
    const real azimuth_std = choose(overhead,
                                    splat(uniform_azimuth_std),
                                    at_most(hn::Sqrt(azimuth_variance), widest));

    const mask unusable = hn::IsNaN(known.power_db);
    const real fields[] = {
        choose(unusable, unknown, azimuth_of(heading)),
        choose(unusable, unknown, elevation),
        choose(unusable, unknown, azimuth_std),
        choose(unusable, unknown, at_most(hn::Sqrt(elevation_variance), 90.0f)),
        known.snr_db,
        known.power_db,
        known.fit,
        known.level,
        choose(unusable, unknown, world.uv.re),
        choose(unusable, unknown, world.uv.im),
        choose(unusable, unknown, world.w),
        choose(unusable, unknown, mirror_azimuth),
        choose(unusable, unknown, mirror_elevation)};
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
                       field[11 * lanes],
                       field[12 * lanes],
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
