// SPDX-License-Identifier: GPL-3.0-or-later
// Maximum likelihood, for signals too weak to show in the principal vector.
#if defined(SVRDOA_LIKELIHOOD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_LIKELIHOOD_INL_H
#undef SVRDOA_LIKELIHOOD_INL_H
#else
#define SVRDOA_LIKELIHOOD_INL_H
#endif

#include "search-inl.h"
#include "signal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! The lanes in which noise makes up over an eighth of the principal vector.
HWY_INLINE mask is_weak(const scaled_matrix& matrix, const signal& source)
{
    return hn::And(matrix.usable, source.variance > 0.06f / (matrix.elements - 1));
}

//! The lanes in which chance explains how the channels' levels differ.
HWY_INLINE mask levels_alike(const scaled_matrix& matrix, float snapshots)
{
    const real scale = 1.0f / at_least(matrix.power, tiny);
    real scatter = zero();
    for (int n = 0; n < matrix.elements; ++n) {
        const real excess = scale * matrix.gain[n] * matrix.gain[n] - 1.0f;
        scatter = hn::MulAdd(excess, excess, scatter);
    }
    return scatter < rare_chi_squared(matrix.elements - 1) / snapshots;
}

//! a^H R a less the noise, where R is the matrix as it should be weighed.
class beam_power
{
public:
    beam_power(const scaled_matrix& matrix, float snapshots) : d_matrix(matrix)
    {
        // Equalising adds noise of its own, so it is undone where it can be.
        const mask equal = levels_alike(matrix, snapshots);
        const real scale = inverse_root(matrix.power);
        for (int n = 0; n < matrix.elements; ++n)
            d_gain[n] = choose(equal, scale * matrix.gain[n], splat(1.0f));
    }

    //! For the unit vector \p response. \p image receives (R - I) response.
    real of(const complex* response, complex* image) const
    {
        const int elements = d_matrix.elements;
        complex weighted[max_elements];
        for (int n = 0; n < elements; ++n)
            weighted[n] = d_gain[n] * response[n];
        multiply(d_matrix, zero(), weighted, image);
        for (int n = 0; n < elements; ++n)
            image[n] = d_gain[n] * image[n] - response[n];
        return inner_product(image, response, elements).re;
    }

    //! As score_beams(), and 1 more, so that every score is positive.
    leader score(const beam_grid& grid, real* HWY_RESTRICT scores) const
    {
        const int elements = d_matrix.elements;
        leader best = {splat(-1.0f), zero()};
        const cfloat* weights = grid.weights.data();
        for (size_t beam = 0; beam < grid.size(); weights += elements) {
            complex weighted[max_elements];
            real even = zero(), odd = zero(), own = zero();
            for (int n = 0; n < elements; ++n) {
                weighted[n] = d_gain[n] * splat(weights[n]);
                own = hn::MulAdd(norm(weighted[n]), d_matrix.diagonal[n], own);
            }
            const complex* entry = d_matrix.upper;
            for (int i = 0; i + 1 < elements; ++i) {
                complex by_real = complex_zero(), by_imaginary = complex_zero();
                for (int j = i + 1; j < elements; ++j, ++entry) {
                    add_product(by_real, entry->re, weighted[j]);
                    add_product(by_imaginary, entry->im, weighted[j]);
                }
                even = even + dot(by_real, weighted[i]);
                odd = odd + cross(weighted[i], by_imaginary);
            }
            for (int side = 0; side <= int(grid.mirrored); ++side, ++beam) {
                scores[beam] =
                    hn::MulAdd(splat(2.0f), side ? even - odd : even + odd, own);
                challenge(best, scores[beam], splat(float(beam)));
            }
        }
        return best;
    }

private:
    const scaled_matrix& d_matrix;
    real d_gain[max_elements];
};

/*!
 * \brief The two lobes with the most power, in the lanes that are \p weak.
 *
 * Their matches are set so that they differ as a vector's would for the same likelihoods.
 * The source's strength becomes that of the best, since noise inflates an eigenvalue.
 */
inline lobes likeliest_lobes(const tuned_array& tuned,
                             const window& length,
                             const scaled_matrix& matrix,
                             signal& source,
                             mask weak,
                             real* scores)
{
    constexpr int most_lobes = 12, most_steps = 4;
    const manifold& array = tuned.response();
    const beam_grid& grid = tuned.beams();
    const int elements = array.elements;
    const beam_power power(matrix, length.snapshots);
    // A lobe far short of being a signal is not worth a long search.
    const float worthwhile = 0.5f * (elements * length.valid_share - 1);

    complex response[max_elements], image[max_elements];
    for (int n = 0; n < elements; ++n)
        response[n] = {splat(1.0f), zero()};
    const symmetric curvature = ideal_curvature(array, response);
    lobes found = no_lobes(curvature);
    leader next = power.score(grid, scores);
    mask searching = weak;
    for (int count = 0; count < most_lobes && any(searching); ++count) {
        const cosines start = beam_direction(grid, next.index);
        peak top = {start, zero(), curvature};
        mask climbing = searching;
        for (int step = 0; step < most_steps && any(climbing); ++step) {
            respond(array, top.direction, response);
            normalise(response, elements);
            const real here = power.of(response, image);
            peak moved = top;
            const gradient slope = slope_at(array, image, moved);
            moved.direction =
                newton_step(array.frame, top.direction, slope, moved.curvature);
            const real size = quadratic(
                moved.curvature,
                as_step(array.frame, top.direction, moved.direction - top.direction));
            moved.match = hn::MulAdd(here, at_most(size, 0.2f), here);
            top = choose(climbing, moved, top);
            climbing = hn::And(
                climbing,
                hn::And(size > 4e-3f, here > 0.8f * grid.least_share * worthwhile));
        }
        next = rank_lobe(grid, top, start, searching, found, scores);
        searching =
            hn::And(searching,
                    next.score - 1.0f >
                        grid.least_share * at_least(0.9f * found.best.match, worthwhile));
    }
    const real best = at_least(found.best.match, 1e-6f);
    const real noise = at_least(1.0f - (1.0f / (elements - 1)) * best, 1e-6f);
    real snr, variance;
    weigh_signal(best + 1.0f - noise, elements, length.snapshots, noise, snr, variance);
    source.snr = choose(weak, snr, source.snr);
    source.variance = choose(weak, variance, source.variance);
    const real lead =
        length.snapshots * (best - found.rival.match) * best / (best + 1.0f);
    found.rival.match = hn::IfThenElseZero(
        found.rival.match > 0.0f, at_least(1.0f - 2.0f * source.variance * lead, 0.0f));
    found.best.match = splat(1.0f);
    return found;
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
