// SPDX-License-Identifier: GPL-3.0-or-later
// Finds the best lobes: coarse beams say where to climb from.
#if defined(SVRDOA_SEARCH_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_SEARCH_INL_H
#undef SVRDOA_SEARCH_INL_H
#else
#define SVRDOA_SEARCH_INL_H
#endif

#include "beam_grid.h"
#include "climb-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! The best coarse beam so far.
struct leader {
    real score, index;
};

HWY_INLINE void challenge(leader& best, real score, real index)
{
    best.index = choose(score > best.score, index, best.index);
    best.score = hn::Max(best.score, score);
}

//! Calls take(beam, a^H vector) for every beam.
template <class Take>
HWY_INLINE void
for_each_beam(const beam_grid& grid, const complex* vector, int elements, Take take)
{
    const cfloat* weight = grid.weights.data();
    const size_t size = grid.size();
    for (size_t beam = 0; beam < size;) {
        complex by_cosine = complex_zero(), by_sine = complex_zero();
        for (int n = 0; n < elements; ++n, ++weight) {
            add_product(by_cosine, splat(weight->real()), vector[n]);
            add_product(by_sine, splat(weight->imag()), vector[n]);
        }
        take(beam++, complex{by_cosine.re + by_sine.im, by_cosine.im - by_sine.re});
        if (grid.mirrored)
            take(beam++, complex{by_cosine.re - by_sine.im, by_cosine.im + by_sine.re});
    }
}

//! Fills \p scores with every beam's match.
HWY_INLINE leader score_beams(const beam_grid& grid,
                              const complex* vector,
                              int elements,
                              real* HWY_RESTRICT scores)
{
    leader best = {splat(-1.0f), zero()};
    real index = zero();
    for_each_beam(grid, vector, elements, [&](size_t beam, complex value) HWY_ATTR {
        challenge(best, scores[beam] = norm(value), index);
        index = index + 1.0f;
    });
    return best;
}

HWY_INLINE cosines whiten(const beam_grid& grid, const cosines& direction)
{
    const auto& by = grid.whitening;
    cosines phase = {
        {hn::MulAdd(splat(by[0][0]), direction.uv.re, by[0][1] * direction.uv.im),
         by[1][1] * direction.uv.im},
        zero()};
    if (grid.solid)
        add_product(
            phase, direction.w, {{splat(by[0][2]), splat(by[1][2])}, splat(by[2][2])});
    return phase;
}

//! Squared, in radians of RMS phase.
HWY_INLINE real phase_distance(const beam_grid& grid, const cosines& a, const cosines& b)
{
    const cosines phase = whiten(grid, a - b);
    return dot(phase, phase);
}

//! Strikes out the beams within \p width lobes of \p centre, and returns the best one
//! left.
HWY_INLINE leader strike_lobe(const beam_grid& grid,
                              const cosines& centre,
                              real* HWY_RESTRICT scores,
                              float width = 1)
{
    leader best = {splat(-1.0f), zero()};
    const cosines middle = whiten(grid, centre);
    const real radius_squared =
        splat(width * width * grid.lobe_radius * grid.lobe_radius);
    const float *phase_u = grid.phase_u.data(), *phase_v = grid.phase_v.data();
    const bool solid = grid.solid;
    real index = zero();
    for (size_t beam = 0, size = grid.size(); beam < size; ++beam, index = index + 1.0f) {
        real distance =
            norm({middle.uv.re - phase_u[beam], middle.uv.im - phase_v[beam]});
        if (solid)
            distance = distance +
                       (middle.w - grid.phase_w[beam]) * (middle.w - grid.phase_w[beam]);
        scores[beam] = hn::IfThenElseZero(distance > radius_squared, scores[beam]);
        challenge(best, scores[beam], index);
    }
    return best;
}

HWY_INLINE cosines beam_direction(const beam_grid& grid, real index)
{
    const auto whole = hn::ConvertTo(hn::RebindToSigned<float_tag>(), index);
    return {{hn::GatherIndex(d, grid.u.data(), whole),
             hn::GatherIndex(d, grid.v.data(), whole)},
            grid.solid ? hn::GatherIndex(d, grid.w.data(), whole) : zero()};
}

struct lobes {
    peak best;
    peak rival; //!< its match is 0 where no other lobe came near
};

HWY_INLINE lobes no_lobes(const symmetric& curvature)
{
    const cosines nowhere = {complex_zero(), zero()};
    return {{nowhere, splat(-1.0f), curvature}, {nowhere, zero(), curvature}};
}

//! Takes in a lobe that was climbed from \p start, and returns the best beam that is
//! left.
HWY_INLINE leader rank_lobe(const beam_grid& grid,
                            const peak& top,
                            const cosines& start,
                            mask searching,
                            lobes& found,
                            real* scores)
{
    const mask better = hn::And(searching, top.match > found.best.match);
    const real apart = phase_distance(grid, top.direction, found.best.direction);
    const peak loser = choose(better, found.best, top);
    const mask rival = hn::And(hn::And(searching, loser.match > found.rival.match),
                               apart > 0.25f * grid.lobe_radius * grid.lobe_radius);
    found.rival = choose(rival, loser, found.rival);
    found.best = choose(better, top, found.best);

    // A climb that left its lobe must still use up the beam that it started from.
    const real travelled = phase_distance(grid, top.direction, start);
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
    const real misfit = (0.5f / std::max(elements - 2, 1)) * (1.0f - best);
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
    lobes found = no_lobes(curvature);
    mask searching = hn::FirstN(d, lanes);
    for (int count = 0; count < limits.most_lobes && any(searching); ++count) {
        const cosines start = beam_direction(grid, next.index);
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
