// SPDX-License-Identifier: GPL-3.0-or-later
// Finds the direction whose response best matches a vector: coarse beams, then Newton
// steps.
#if defined(SVRDOA_SEARCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_SEARCH_INL_H
#undef SVRDOA_SEARCH_INL_H
#else
#define SVRDOA_SEARCH_INL_H
#endif

#include "beam_grid.h"
#include "manifold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! A local maximum of match = |a^H x|^2 / |a|^2, for a unit vector x.
struct peak {
    complex direction;
    real match;
    symmetric curvature; //!< the match falls as exp(-step^T curvature step)
};

HWY_INLINE peak choose(mask which, const peak& yes, const peak& no)
{
    return {choose(which, yes.direction, no.direction),
            choose(which, yes.match, no.match),
            choose(which, yes.curvature, no.curvature)};
}

//! The covariance of 2 pi (x, y) over the elements, each weighted by its amplitude.
HWY_INLINE symmetric ideal_curvature(const manifold& array, const complex* vector)
{
    real total = splat(tiny);
    complex mean = complex_zero();
    symmetric moment = {zero(), zero(), zero()};
    for (int n = 0; n < array.elements; ++n) {
        const real weight = hn::Sqrt(norm(vector[n]));
        const complex place = {splat(array.x[n]), splat(array.y[n])};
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

//! Sets the match at here.direction, and returns half the gradient of its logarithm.
HWY_INLINE complex ideal_slope(const manifold& array, const complex* vector, peak& here)
{
    complex beam = complex_zero(), by_x = complex_zero(), by_y = complex_zero();
    for (int n = 0; n < array.elements; ++n) {
        const complex term =
            times_conj(vector[n], phasor(path_turns(array, n, here.direction)));
        beam = {beam.re + term.re, beam.im + term.im};
        add_product(by_x, splat(array.x[n]), term);
        add_product(by_y, splat(array.y[n]), term);
    }
    const real power = at_least(norm(beam), 1e-12f);
    here.match = (1.0f / array.elements) * power;
    return (two_pi / power) * complex{cross(by_x, beam), cross(by_y, beam)};
}

//! The response of a learned array, and its derivatives with the part along it removed.
struct tangent_plane {
    complex response[max_elements], by_u[max_elements], by_v[max_elements];
    real length_squared;
};

inline void find_tangents(const manifold& array, complex direction, tangent_plane& plane)
{
    const int elements = array.elements;
    float extent = 0;
    for (int n = 0; n < elements; ++n)
        extent = std::max({extent, std::abs(array.x[n]), std::abs(array.y[n])});
    const float nudge = 5e-4f / std::max(extent, 0.25f);
    respond(array, direction, plane.response);
    respond(array, {direction.re + nudge, direction.im}, plane.by_u);
    respond(array, {direction.re, direction.im + nudge}, plane.by_v);
    plane.length_squared = at_least(squared_length(plane.response, elements), 1e-12f);
    for (complex* moved : {plane.by_u, plane.by_v}) {
        for (int n = 0; n < elements; ++n)
            moved[n] = splat(1 / nudge) * (moved[n] - plane.response[n]);
        const complex along = (1.0f / plane.length_squared) *
                              inner_product(moved, plane.response, elements);
        for (int n = 0; n < elements; ++n)
            moved[n] = moved[n] - along * plane.response[n];
    }
}

//! As ideal_slope(), and sets the curvature too.
inline complex learned_slope(const manifold& array, const complex* vector, peak& here)
{
    const int elements = array.elements;
    tangent_plane plane;
    find_tangents(array, here.direction, plane);
    const complex beam = inner_product(vector, plane.response, elements);
    const real power = at_least(norm(beam), 1e-12f);
    here.match = power / plane.length_squared;
    here.curvature = (1.0f / plane.length_squared) *
                     symmetric{squared_length(plane.by_u, elements),
                               inner_product(plane.by_u, plane.by_v, elements).re,
                               squared_length(plane.by_v, elements)};
    return (1.0f / power) *
           complex{dot(inner_product(vector, plane.by_u, elements), beam),
                   dot(inner_product(vector, plane.by_v, elements), beam)};
}

//! Where a Newton step from \p from ends, if it is kept short and above the horizon.
HWY_INLINE complex newton_step(complex from, complex slope, const symmetric& curvature)
{
    constexpr float longest = 0.6f;
    const symmetric spread = inverse(curvature);
    const complex step = spread * slope;
    complex to = from;
    add_product(to, at_most(longest * inverse_root(dot(step, slope)), 1.0f), step);
    const real radius_squared = norm(to);
    const mask hidden = radius_squared > 1.0f;
    if (!any(hidden))
        return to;
    // Come back to the horizon along the way that costs the least match.
    const real inverse_radius = inverse_root(radius_squared);
    const complex outward = inverse_radius * to, back = spread * outward;
    const real beyond = hn::MulSub(radius_squared, inverse_radius, splat(1.0f));
    const complex edge = to - (beyond / at_least(dot(back, outward), tiny)) * back;
    return choose(hidden, inverse_root(norm(edge)) * edge, to);
}

//! Climbs from \p top to the nearest peak, in the lanes that are \p climbing.
inline void climb(const manifold& array, const complex* vector, mask climbing, peak& top)
{
    constexpr int most_steps = 10;
    // Steps converge cubically on an ideal array, and quadratically on a learned one.
    const float settled = array.learned() ? 2e-5f : 1e-3f;
    for (int count = 0; count < most_steps && any(climbing); ++count) {
        peak here = top;
        const complex slope = array.learned() ? learned_slope(array, vector, here)
                                              : ideal_slope(array, vector, here);
        here.direction = newton_step(top.direction, slope, here.curvature);
        const complex step = here.direction - top.direction;
        const real size = quadratic(here.curvature, step);
        const real gain = clamp(2.0f * dot(slope, step) - size, 0.0f, 0.01f);
        here.match = at_most(hn::MulAdd(here.match, gain, here.match), 1.0f);
        top = choose(climbing, here, top);
        climbing = hn::And(climbing, size > settled);
    }
}

//! The best coarse beam so far.
struct leader {
    real score, index;
};

HWY_INLINE void challenge(leader& best, real score, real index)
{
    best.index = choose(score > best.score, index, best.index);
    best.score = hn::Max(best.score, score);
}

//! Fills \p scores with every beam's match.
HWY_INLINE leader score_beams(const beam_grid& grid,
                              const complex* vector,
                              int elements,
                              real* HWY_RESTRICT scores)
{
    leader best = {splat(-1.0f), zero()};
    const cfloat* weight = grid.weights.data();
    const size_t size = grid.size();
    real index = zero();
    for (size_t beam = 0; beam < size;) {
        complex by_cosine = complex_zero(), by_sine = complex_zero();
        for (int n = 0; n < elements; ++n, ++weight) {
            add_product(by_cosine, splat(weight->real()), vector[n]);
            add_product(by_sine, splat(weight->imag()), vector[n]);
        }
        const real score = norm({by_cosine.re + by_sine.im, by_cosine.im - by_sine.re});
        challenge(best, scores[beam++] = score, index);
        index = index + 1.0f;
        if (grid.mirrored) {
            const real opposite =
                norm({by_cosine.re - by_sine.im, by_cosine.im + by_sine.re});
            challenge(best, scores[beam++] = opposite, index);
            index = index + 1.0f;
        }
    }
    return best;
}

HWY_INLINE complex whiten(const beam_grid& grid, complex direction)
{
    return {hn::MulAdd(
                splat(grid.whitening[0]), direction.re, grid.whitening[1] * direction.im),
            grid.whitening[2] * direction.im};
}

//! Strikes out the beams in the lobe about \p centre, and returns the best one left.
HWY_INLINE leader strike_lobe(const beam_grid& grid,
                              complex centre,
                              real* HWY_RESTRICT scores)
{
    leader best = {splat(-1.0f), zero()};
    const complex middle = whiten(grid, centre);
    const real radius_squared = splat(grid.lobe_radius * grid.lobe_radius);
    const float *phase_u = grid.phase_u.data(), *phase_v = grid.phase_v.data();
    real index = zero();
    for (size_t beam = 0, size = grid.size(); beam < size; ++beam, index = index + 1.0f) {
        const real distance =
            norm({middle.re - phase_u[beam], middle.im - phase_v[beam]});
        scores[beam] = hn::IfThenElseZero(distance > radius_squared, scores[beam]);
        challenge(best, scores[beam], index);
    }
    return best;
}

HWY_INLINE complex beam_direction(const beam_grid& grid, real index)
{
    const auto whole = hn::ConvertTo(hn::RebindToSigned<float_tag>(), index);
    return {hn::GatherIndex(d, grid.u.data(), whole),
            hn::GatherIndex(d, grid.v.data(), whole)};
}

struct lobes {
    peak best;
    peak rival; //!< its match is 0 where no other lobe came near
};

//! Takes in a lobe that was climbed from \p start, and returns the best beam that is
//! left.
HWY_INLINE leader rank_lobe(const beam_grid& grid,
                            const peak& top,
                            complex start,
                            mask searching,
                            lobes& found,
                            real* scores)
{
    const mask better = hn::And(searching, top.match > found.best.match);
    const real apart = norm(whiten(grid, top.direction - found.best.direction));
    const peak loser = choose(better, found.best, top);
    const mask rival = hn::And(hn::And(searching, loser.match > found.rival.match),
                               apart > 0.25f * grid.lobe_radius * grid.lobe_radius);
    found.rival = choose(rival, loser, found.rival);
    found.best = choose(better, top, found.best);

    // A climb that left its lobe must still use up the beam that it started from.
    const real travelled = norm(whiten(grid, top.direction - start));
    const mask strayed = travelled > 0.9f * grid.lobe_radius * grid.lobe_radius;
    return strike_lobe(grid, choose(strayed, start, top.direction), scores);
}

//! How far a search goes before it gives up on a better or a nearly equal lobe.
struct search_limits {
    real variance;    //!< of each real dimension of the vector
    real least_match; //!< anything below it would be no signal anyway
    int most_lobes = 32;
};

//! A rival is of no account once it is less than 2% likely, at 8 variances behind.
HWY_INLINE real match_worth_climbing(real best, const search_limits& limits, int elements)
{
    const real misfit = (0.5f / (elements - 2)) * (1.0f - best);
    const real margin = hn::Min(8.0f * hn::Max(limits.variance, misfit), 0.3f * best);
    return choose(best < limits.least_match, limits.least_match, best - margin);
}

/*!
 * \brief The two best lobes for the unit vector \p vector, by branch and bound.
 *
 * Lobes are climbed in the order of their coarse beams, until none that is left could
 * matter. A ring at a good SNR takes one; a sparse array takes as many as it needs.
 *
 * \param scores room for a vector per beam
 */
inline lobes search(const manifold& array,
                    const beam_grid& grid,
                    const complex* vector,
                    const search_limits& limits,
                    real* scores)
{
    const int elements = array.elements;
    const symmetric curvature = ideal_curvature(array, vector);
    leader next = score_beams(grid, vector, elements, scores);
    lobes found = {{complex_zero(), splat(-1.0f), curvature},
                   {complex_zero(), zero(), curvature}};
    mask searching = hn::FirstN(d, lanes);
    for (int count = 0; count < limits.most_lobes && any(searching); ++count) {
        const complex start = beam_direction(grid, next.index);
        peak top = {start, zero(), curvature};
        climb(array, vector, searching, top);

        next = rank_lobe(grid, top, start, searching, found, scores);
        const real needed = hn::Max(
            match_worth_climbing(found.best.match, limits, elements), found.rival.match);
        searching = hn::And(searching, next.score > grid.least_share * needed);
    }
    return found;
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
