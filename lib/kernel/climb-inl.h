// SPDX-License-Identifier: GPL-3.0-or-later
// Newton steps to the direction that matches a vector best, within the field of view.
#if defined(SVRDOA_CLIMB_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_CLIMB_INL_H
#undef SVRDOA_CLIMB_INL_H
#else
#define SVRDOA_CLIMB_INL_H
#endif

#include "manifold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! A local maximum of match = |a^H x|^2 / |a|^2, for a unit vector x.
struct peak {
    cosines direction;
    real match;
    symmetric curvature; //!< the match falls as exp(-step^T curvature step)
};

HWY_INLINE peak choose(mask which, const peak& yes, const peak& no)
{
    return {choose(which, yes.direction, no.direction),
            choose(which, yes.match, no.match),
            choose(which, yes.curvature, no.curvature)};
}

//! Half the gradient of the match's logarithm.
struct gradient {
    complex along; //!< in the coordinates of as_step()
    real outward;  //!< on a solid array, along the direction itself
};

//! The turns of element \p n's phase for a step along either coordinate.
HWY_INLINE complex leverage(const manifold& array, int n, const tangents* axes)
{
    if (!axes)
        return {splat(array.x[n]), splat(array.y[n])};
    return {path_turns(array, n, axes->around), path_turns(array, n, axes->up)};
}

/*!
 * \brief The covariance of 2 pi leverage() over the elements, weighted by their
 * amplitudes.
 * \param axes those of a solid array at the direction, or else null
 */
HWY_INLINE symmetric ideal_curvature(const manifold& array,
                                     const complex* vector,
                                     const tangents* axes = nullptr)
{
    real total = splat(tiny);
    complex mean = complex_zero();
    symmetric moment = {zero(), zero(), zero()};
    for (int n = 0; n < array.elements; ++n) {
        const real weight = hn::Sqrt(norm(vector[n]));
        const complex place = leverage(array, n, axes);
        const complex weighted = weight * place;
        total = total + weight;
        add_product(mean, weight, place);
        moment.uu = hn::MulAdd(weighted.re, place.re, moment.uu);
        moment.uv = hn::MulAdd(weighted.re, place.im, moment.uv);
        moment.vv = hn::MulAdd(weighted.im, place.im, moment.vv);
    }
    const real share = 1.0f / total;
    const complex centre = share * mean;
    return (two_pi * two_pi * share) *
           symmetric{at_least(hn::NegMulAdd(centre.re, mean.re, moment.uu), 0.0f),
                     hn::NegMulAdd(centre.re, mean.im, moment.uv),
                     at_least(hn::NegMulAdd(centre.im, mean.im, moment.vv), 0.0f)};
}

//! Sets the match at here.direction. \p axes as for ideal_curvature().
HWY_INLINE gradient ideal_slope(const manifold& array,
                                const complex* vector,
                                peak& here,
                                const tangents* axes)
{
    complex beam = complex_zero(), by_x = beam, by_y = beam, by_length = beam;
    for (int n = 0; n < array.elements; ++n) {
        const real turns = path_turns(array, n, here.direction);
        const complex term = times_conj(vector[n], phasor(turns)),
                      lever = leverage(array, n, axes);
        beam = {beam.re + term.re, beam.im + term.im};
        add_product(by_x, lever.re, term);
        add_product(by_y, lever.im, term);
        if (axes)
            add_product(by_length, turns, term);
    }
    const real power = at_least(norm(beam), 1e-12f), scale = two_pi / power;
    here.match = (1.0f / array.elements) * power;
    return {scale * complex{cross(by_x, beam), cross(by_y, beam)},
            axes ? scale * cross(by_length, beam) : zero()};
}

//! The response, and its derivatives with the part along it removed.
struct tangent_plane {
    complex response[max_elements], by_u[max_elements], by_v[max_elements];
    real length_squared;
};

//! The derivative of \p response, which is that at \p direction, along \p step.
HWY_INLINE void differentiate(const manifold& array,
                              const cosines& direction,
                              const complex* response,
                              complex step,
                              complex* derivative)
{
    const int elements = array.elements;
    if (!array.learned() && !array.frame.solid()) {
        for (int n = 0; n < elements; ++n)
            derivative[n] = (two_pi * dot(leverage(array, n, nullptr), step)) *
                            complex{hn::Neg(response[n].im), response[n].re};
        return;
    }
    float extent = 0;
    for (int n = 0; n < elements; ++n)
        extent = std::max(
            {extent, std::abs(array.x[n]), std::abs(array.y[n]), std::abs(array.z[n])});
    const float nudge = 5e-4f / std::max(extent, 0.25f);
    respond(array, after_step(array.frame, direction, splat(nudge) * step), derivative);
    for (int n = 0; n < elements; ++n)
        derivative[n] = splat(1 / nudge) * (derivative[n] - response[n]);
}

inline void
find_tangents(const manifold& array, const cosines& direction, tangent_plane& plane)
{
    const int elements = array.elements;
    respond(array, direction, plane.response);
    differentiate(array, direction, plane.response, {splat(1.0f), zero()}, plane.by_u);
    differentiate(array, direction, plane.response, {zero(), splat(1.0f)}, plane.by_v);
    plane.length_squared = at_least(squared_length(plane.response, elements), 1e-12f);
    for (complex* moved : {plane.by_u, plane.by_v}) {
        const complex along = (1.0f / plane.length_squared) *
                              inner_product(moved, plane.response, elements);
        for (int n = 0; n < elements; ++n)
            moved[n] = moved[n] - along * plane.response[n];
    }
}

HWY_INLINE symmetric gram(const tangent_plane& plane, int elements)
{
    return {squared_length(plane.by_u, elements),
            inner_product(plane.by_u, plane.by_v, elements).re,
            squared_length(plane.by_v, elements)};
}

//! As ideal_slope(), and sets the curvature too.
inline gradient learned_slope(const manifold& array, const complex* vector, peak& here)
{
    const int elements = array.elements;
    tangent_plane plane;
    find_tangents(array, here.direction, plane);
    const complex beam = inner_product(vector, plane.response, elements);
    const real power = at_least(norm(beam), 1e-12f);
    here.match = power / plane.length_squared;
    here.curvature = (1.0f / plane.length_squared) * gram(plane, elements);
    complex by_length = complex_zero();
    for (int n = 0; array.frame.solid() && n < elements; ++n)
        add_times_conj(by_length,
                       path_turns(array, n, here.direction) * vector[n],
                       plane.response[n]);
    return {(1.0f / power) *
                complex{dot(inner_product(vector, plane.by_u, elements), beam),
                        dot(inner_product(vector, plane.by_v, elements), beam)},
            (two_pi / power) * cross(by_length, beam)};
}

inline gradient solid_slope(const manifold& array, const complex* vector, peak& here)
{
    const tangents axes = tangents_at(here.direction);
    here.curvature = ideal_curvature(array, vector, &axes);
    return ideal_slope(array, vector, here, &axes);
}

//! Sets the match at here.direction, and the curvature where that depends on it.
HWY_INLINE gradient slope_at(const manifold& array, const complex* vector, peak& here)
{
    return array.learned()       ? learned_slope(array, vector, here)
           : array.frame.solid() ? solid_slope(array, vector, here)
                                 : ideal_slope(array, vector, here, nullptr);
}

//! The nearest direction in view. It keeps off the array's plane, so that it has
//! tangents.
inline in_view seen_from(const array_frame& frame, const cosines& own)
{
    cosines front = on_sphere(frame, own);
    if (!frame.solid())
        front.w = at_least(front.w, 1e-3f);
    return nearest_in_view(frame, front).best;
}

//! The same, moved along the edge of the view to where the least match is lost.
inline cosines
kept_in_view(const array_frame& frame, const cosines& to, const symmetric& curvature)
{
    const in_view edge = seen_from(frame, to);
    const mask outside = edge.miss > 1e-11f;
    if (!any(outside))
        return to;
    const tangents axes = tangents_at(edge.world);
    const cosines along =
        to_own(frame, choose(edge.elevation_miss > 0.0f, axes.around, axes.up));
    const complex step = as_step(frame, to, along), pull = curvature * step;
    cosines slid = edge.own;
    add_product(slid,
                dot(pull, as_step(frame, to, to - edge.own)) /
                    at_least(dot(pull, step), tiny),
                along);
    return choose(outside, seen_from(frame, slid).own, to);
}

//! A Newton step is at most so long, in radians of RMS phase.
constexpr float longest_step = 0.6f;

//! The step that turns a direction's azimuth.
HWY_INLINE complex along_azimuth(const array_frame& frame, const cosines& from)
{
    return frame.level
               ? complex{hn::Neg(from.uv.im), from.uv.re}
               : as_step(frame,
                         from,
                         to_own(frame, tangents_at(seen_from(frame, from).world).around));
}

//! As newton_step(), round the one elevation that is in view.
inline cosines step_around(const array_frame& frame,
                           const cosines& from,
                           complex slope,
                           const symmetric& curvature)
{
    const complex along = along_azimuth(frame, from);
    const real rise = dot(along, slope),
               angle = rise / at_least(quadratic(curvature, along), tiny);
    const cosines to = after_step(
        frame,
        from,
        (angle * at_most(longest_step * inverse_root(angle * rise), 1.0f)) * along);
    if (frame.level && frame.all_round)
        return {(frame.limits[1] * inverse_root(norm(to.uv))) * to.uv, to.w};
    return seen_from(frame, to).own;
}

//! Brings (u, v) back within a flat array's limits, along the way that costs the least
//! match.
HWY_INLINE complex within_limits(const array_frame& frame,
                                 complex to,
                                 const symmetric& spread)
{
    const auto [nearest, furthest] = frame.limits;
    const real radius_squared = norm(to);
    const mask hidden =
        hn::Or(radius_squared > furthest * furthest, radius_squared < nearest * nearest);
    if (!any(hidden))
        return to;
    const real inverse_radius = inverse_root(radius_squared),
               radius = radius_squared * inverse_radius;
    const complex outward = inverse_radius * to, back = spread * outward;
    const real limit = clamp(radius, nearest, furthest);
    const complex edge =
        to - ((radius - limit) / at_least(dot(back, outward), tiny)) * back;
    return choose(hidden, (limit * inverse_root(norm(edge))) * edge, to);
}

//! Where a Newton step from \p from ends, if it is kept short and in view.
HWY_INLINE cosines newton_step(const array_frame& frame,
                               const cosines& from,
                               const gradient& slope,
                               symmetric curvature)
{
    if (frame.solid()) { // the sphere curves away from a peak that lies outside it
        curvature.uu = curvature.uu + at_least(slope.outward, 0.0f);
        curvature.vv = curvature.vv + at_least(slope.outward, 0.0f);
    }
    if (frame.fixed_elevation && frame.shape != array_shape::line)
        return step_around(frame, from, slope.along, curvature);
    const symmetric spread = inverse(curvature);
    const complex step = spread * slope.along;
    cosines to = after_step(
        frame,
        from,
        at_most(longest_step * inverse_root(dot(step, slope.along)), 1.0f) * step);
    if (frame.shape == array_shape::line)
        return {{clamp(to.uv.re, frame.limits[0], frame.limits[1]), zero()}, zero()};
    if (!frame.solid())
        to.uv = within_limits(frame, to.uv, spread);
    const bool unlimited =
        frame.all_round && (frame.level || frame.heights[1] - frame.heights[0] == 2);
    return unlimited ? to : kept_in_view(frame, to, curvature);
}

//! Climbs from \p top to the nearest peak, in the lanes that are \p climbing.
inline void climb(const manifold& array, const complex* vector, mask climbing, peak& top)
{
    constexpr int most_steps = 10;
    const array_frame& frame = array.frame;
    // Steps converge cubically on the disc of an ideal array, and else quadratically.
    const float settled = array.learned() || frame.solid() ? 2e-5f
                          : frame.whole_disc               ? 1e-3f
                                                           : 2e-4f;
    for (int count = 0; count < most_steps && any(climbing); ++count) {
        peak here = top;
        const gradient slope = slope_at(array, vector, here);
        here.direction = newton_step(frame, top.direction, slope, here.curvature);
        const complex step =
            as_step(frame, top.direction, here.direction - top.direction);
        const real size = quadratic(here.curvature, step);
        const real gain = clamp(2.0f * dot(slope.along, step) - size, 0.0f, 0.01f);
        here.match = at_most(hn::MulAdd(here.match, gain, here.match), 1.0f);
        top = choose(climbing, here, top);
        climbing = hn::And(climbing, size > settled);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
