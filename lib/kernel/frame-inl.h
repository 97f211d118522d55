// SPDX-License-Identifier: GPL-3.0-or-later
// Directions in an array's frame and in the world's, and the field of view.
#if defined(SVRDOA_FRAME_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_FRAME_INL_H
#undef SVRDOA_FRAME_INL_H
#else
#define SVRDOA_FRAME_INL_H
#endif

#include "lanes-inl.h"
#include <gnuradio/svrdoa/kernel/manifold.h>

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! A vector in space. While searching, only a solid array's direction has its w.
struct cosines {
    complex uv;
    real w;
};

HWY_INLINE cosines choose(mask which, const cosines& yes, const cosines& no)
{
    return {choose(which, yes.uv, no.uv), choose(which, yes.w, no.w)};
}
HWY_INLINE cosines operator-(const cosines& a, const cosines& b)
{
    return {a.uv - b.uv, a.w - b.w};
}
HWY_INLINE cosines operator*(real a, const cosines& b) { return {a * b.uv, a * b.w}; }
HWY_INLINE real dot(const cosines& a, const cosines& b)
{
    return hn::MulAdd(a.w, b.w, dot(a.uv, b.uv));
}
HWY_INLINE cosines unit(const cosines& a) { return inverse_root(dot(a, a)) * a; }

//! sum += a b
HWY_INLINE void add_product(cosines& sum, real a, const cosines& b)
{
    add_product(sum.uv, a, b.uv);
    sum.w = hn::MulAdd(a, b.w, sum.w);
}

HWY_INLINE cosines splat(const point& p)
{
    return {{splat(float(p[0])), splat(float(p[1]))}, splat(float(p[2]))};
}

//! Of length 1; along u for a vector of no length.
HWY_INLINE complex heading_of(complex vector)
{
    const real length_squared = norm(vector);
    return choose(length_squared > tiny,
                  inverse_root(length_squared) * vector,
                  complex{splat(1.0f), zero()});
}

HWY_INLINE cosines to_own(const array_frame& frame, const cosines& world)
{
    if (frame.level || frame.solid())
        return world;
    return {{dot(splat(frame.axes[0]), world), dot(splat(frame.axes[1]), world)},
            dot(splat(frame.axes[2]), world)};
}

HWY_INLINE cosines to_world(const array_frame& frame, const cosines& own)
{
    if (frame.level || frame.solid())
        return own;
    cosines world = own.uv.re * splat(frame.axes[0]);
    add_product(world, own.uv.im, splat(frame.axes[1]));
    add_product(world, own.w, splat(frame.axes[2]));
    return world;
}

HWY_INLINE cosines load_directions(const array_frame& frame,
                                   const direction_list& list,
                                   size_t first,
                                   size_t count)
{
    return to_own(frame,
                  {{load_some(list.x + first, count), load_some(list.y + first, count)},
                   load_some(list.z + first, count)});
}

//! The unit vectors along which a direction's azimuth and elevation grow.
struct tangents {
    cosines around, up;
};

HWY_INLINE tangents tangents_at(const cosines& world, complex heading)
{
    return {{{hn::Neg(heading.im), heading.re}, zero()},
            {hn::Neg(world.w) * heading, dot(world.uv, heading)}};
}

HWY_INLINE tangents tangents_at(const cosines& world)
{
    return tangents_at(world, heading_of(world.uv));
}

/*!
 * \brief A small change of direction, in the two coordinates of slopes and curvatures.
 *
 * They are u and v, except on a solid array, where they are the tangents at \p from.
 */
HWY_INLINE complex as_step(const array_frame& frame,
                           const cosines& from,
                           const cosines& change)
{
    if (!frame.solid())
        return change.uv;
    const tangents axes = tangents_at(from);
    return {dot(axes.around, change), dot(axes.up, change)};
}

//! The inverse of as_step().
HWY_INLINE cosines after_step(const array_frame& frame, cosines from, complex step)
{
    if (!frame.solid())
        return {{from.uv.re + step.re, from.uv.im + step.im}, from.w};
    const tangents axes = tangents_at(from);
    add_product(from, step.re, axes.around);
    add_product(from, step.im, axes.up);
    return unit(from);
}

//! The unit vector with these phases, on the side that the array faces.
HWY_INLINE cosines on_sphere(const array_frame& frame, cosines own)
{
    if (frame.solid())
        return unit(own);
    if (frame.shape == array_shape::line) {
        const real u = clamp(own.uv.re, -1.0f, 1.0f),
                   room = hn::Sqrt((1.0f - u) * (u + 1.0f));
        own.uv = {
            u,
            hn::Max(hn::Min(frame.v_by_u * u + frame.v_at_centre, room), hn::Neg(room))};
    }
    const real length_squared = norm(own.uv);
    return {at_most(inverse_root(length_squared), 1.0f) * own.uv,
            hn::Sqrt(at_least(1.0f - length_squared, 0.0f))};
}

//! A unit vector whose angles have been brought into the field of view.
struct in_view {
    cosines own, world;
    real miss; //!< the squared distance that it had to move, as far as the phases show it
    real elevation_miss; //!< the same for its height
};

inline in_view into_view(const array_frame& frame, const cosines& own)
{
    const cosines world = to_world(frame, own);
    complex heading = heading_of(world.uv);
    const real height = clamp(world.w, frame.heights[0], frame.heights[1]);
    const real run = choose(height == world.w,
                            dot(world.uv, heading),
                            hn::Sqrt((1.0f - height) * (height + 1.0f)));
    if (!frame.all_round) {
        const complex turn = times_conj(heading, splat(frame.middle)),
                      limit = splat(frame.half_width);
        const complex edge = {limit.re, hn::CopySign(limit.im, turn.im)};
        heading = choose(turn.re < limit.re, edge * splat(frame.middle), heading);
    }
    const cosines seen = {run * heading, height}, moved = to_own(frame, seen),
                  change = moved - own;
    return {moved,
            seen,
            frame.solid() ? dot(change, change) : norm(change.uv),
            (height - world.w) * (height - world.w)};
}

HWY_INLINE in_view choose(mask which, const in_view& yes, const in_view& no)
{
    return {choose(which, yes.own, no.own),
            choose(which, yes.world, no.world),
            choose(which, yes.miss, no.miss),
            choose(which, yes.elevation_miss, no.elevation_miss)};
}

//! The answers on either side of an array, the nearer to the field of view first.
struct sides {
    in_view best, other;
};

//! \param front a unit vector from on_sphere()
inline sides nearest_in_view(const array_frame& frame, const cosines& front)
{
    const in_view ahead = into_view(frame, front);
    if (frame.solid() || (frame.level && frame.heights[0] >= 0))
        return {ahead, ahead};
    const in_view behind = into_view(frame, {front.uv, hn::Neg(front.w)});
    const mask swap = behind.miss < 0.99f * ahead.miss - 1e-10f;
    return {choose(swap, behind, ahead), choose(swap, ahead, behind)};
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
