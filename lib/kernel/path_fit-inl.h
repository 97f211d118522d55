// SPDX-License-Identifier: GPL-3.0-or-later
// Fits several plane waves at once to a few vectors.
#if defined(SVRDOA_PATH_FIT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_PATH_FIT_INL_H
#undef SVRDOA_PATH_FIT_INL_H
#else
#define SVRDOA_PATH_FIT_INL_H
#endif

#include "horizon.h"
#include "search-inl.h"
#include <gnuradio/svrdoa/kernel/tuned_array.h>

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! A plane wave's direction, and what the last fit made of it.
struct path {
    cosines direction;
    //! Its covariance, for a variance of 1 in each real dimension of the vectors.
    symmetric spread;
};

/*!
 * \brief Minimises the power that the paths' responses leave of some vectors.
 *
 * For weighted eigenvectors this is weighted subspace fitting (Viberg and Ottersten,
 * 1991), which reaches the Cramer-Rao bound. For one vector it is maximum likelihood for
 * coherent paths. The steps are Gauss-Newton, with the amplitudes eliminated (Kaufman,
 * 1975).
 */
class path_fit
{
public:
    //! In vectors, for up to \p most paths and as many vectors.
    static size_t memory_for(const tuned_array& array, int most)
    {
        return most * (8 * array.elements() + 12 * most) +
               2 * std::max(array.beams().size(), array.ground().beams.size());
    }

    //! \param alive 1 or 0 for each element, or null if all are
    path_fit(const manifold& array,
             const beam_grid& grid,
             const real* alive,
             const complex* vectors,
             int rank,
             int most,
             real* memory)
        : d_array(array), d_grid(grid), d_alive(alive), d_vectors(vectors),
          d_elements(array.elements), d_rank(rank), d_most(most),
          d_unknowns(array.frame.unknowns()), d_basis(reinterpret_cast<complex*>(memory)),
          d_tangents(d_basis + most * d_elements),
          d_rest(d_tangents + 2 * most * d_elements),
          d_unmixing(d_rest + most * d_elements), d_amplitudes(d_unmixing + most * most),
          d_normal(reinterpret_cast<real*>(d_amplitudes + most * most)),
          d_scores(d_normal + 8 * most * most)
    {
    }

    //! The beam that explains the most beside \p count paths, as in RAP-MUSIC (Mosher and
    //! Leahy, 1999).
    cosines next_path(const path* paths, int count)
    {
        const size_t beams = d_grid.size();
        real *gained = d_scores, *left = gained + beams;
        project<false>(paths, count);
        std::fill_n(gained, beams, zero());
        std::fill_n(left, beams, splat(1.01f));
        for (int k = 0; k < d_rank; ++k)
            for_each_beam(
                d_grid, rest(k), d_elements, [&](size_t beam, complex value) HWY_ATTR {
                    gained[beam] = gained[beam] + norm(value);
                });
        for (int k = 0; k < count; ++k)
            for_each_beam(
                d_grid, basis(k), d_elements, [&](size_t beam, complex value) HWY_ATTR {
                    left[beam] = left[beam] - norm(value);
                });
        leader best = {splat(-1.0f), zero()};
        for (size_t beam = 0; beam < beams; ++beam)
            challenge(best, gained[beam] = gained[beam] / left[beam], splat(float(beam)));
        return beam_direction(d_grid, best.index);
    }

    //! After next_path(): the best beam away from this one, and from those that were
    //! given before.
    cosines other_path(const cosines& tried)
    {
        return beam_direction(d_grid, strike_lobe(d_grid, tried, d_scores, 0.6f).index);
    }

    //! One step in every lane, unchecked.
    void nudge(path* paths, int count)
    {
        step steps[max_elements];
        std::fill_n(steps, std::max(count, 1), step{});
        project<true>(paths, count);
        solve(paths, count, hn::FirstN(d, lanes), steps);
        take_steps(paths, count, steps, splat(1.0f), paths);
    }

    /*!
     * \brief Moves the paths in the lanes that are \p moving, and returns the power left.
     * \param settled a step that would gain less than this share of that power is the
     * last
     * \param needed give up where the steps cannot bring that power below it
     */
    real refine(
        path* paths, int count, mask moving, float settled, real needed = splat(INFINITY))
    {
        constexpr int most_steps = 16;
        path trial[max_elements];
        cosines last[max_elements];
        step steps[max_elements];
        std::fill_n(steps, std::max(count, 1), step{});
        for (int k = 0; k < count; ++k)
            last[k] = (trial[k] = paths[k]).direction;
        real least = splat(INFINITY), damping = splat(1.0f), gained = zero();
        for (int round = 0;; ++round) {
            const real left = project<true>(trial, count);
            const mask better =
                hn::Not(left > hn::MulAdd(least, splat(1.0001f), splat(1e-12f)));
            solve(trial, count, better, steps);
            for (int k = 0; k < count; ++k)
                paths[k] = choose_all(better, trial[k], paths[k]);
            least = choose(better, left, least);
            damping = choose(better, damping, 0.3f * damping);
            const real gain = take_steps(paths, count, steps, damping, trial);
            // Close paths can run together along a valley in which no step gains much.
            const real room = 0.005f * own_share(count - 1, count);
            mask short_steps = moving;
            for (int k = 0; k < count; ++k)
                short_steps =
                    hn::And(short_steps,
                            phase_distance(
                                d_grid, trial[k].direction, paths[k].direction) < room);
            const mask small = hn::And(
                short_steps, gain < hn::MulAdd(least, splat(settled), splat(1e-10f)));
            gained = choose(small, hn::Min(gain, least), gained);
            for (int k = 0; k < count; ++k)
                last[k] = choose(small,
                                 trial[k].direction,
                                 choose(moving, paths[k].direction, last[k]));
            moving = hn::AndNot(small, hn::And(moving, least - 3.0f * gain < needed));
            if (!any(moving) || round == most_steps) {
                if (any(hn::Not(better))) {
                    project<true>(paths, count);
                    solve(paths, count, better, steps);
                }
                break;
            }
            for (int k = 0; k < count; ++k)
                trial[k].direction =
                    choose(moving, trial[k].direction, paths[k].direction);
        }
        for (int k = 0; k < count; ++k)
            paths[k].direction = last[k];
        return least - gained;
    }

    // What follows is of the paths that were refined last, with responses of length 1.

    complex amplitude(int path, int vector) const
    {
        return d_amplitudes[path * d_most + vector];
    }
    //! What the paths leave of a vector.
    complex* rest(int vector) const { return d_rest + vector * d_elements; }

    //! The share of a path's response that the others cannot make.
    real own_share(int path, int count) const
    {
        return 1.0f / squared_length(d_unmixing + path * d_most + path, count - path);
    }

    //! Each path's covariance H^-1 J H^-1, given each vector's variance per real
    //! dimension.
    void propagate(const real* variances, int count, symmetric* covariances) const
    {
        const int unknowns = d_unknowns, size = unknowns * count;
        real* scatter = d_normal + size * size;
        fill_normal(count, variances, scatter);
        for (int k = 0; k < count; ++k) {
            const real *first = d_normal + unknowns * k * size,
                       *second = first + (unknowns - 1) * size;
            symmetric sum = {zero(), zero(), zero()};
            for (int p = 0; p < size; ++p) {
                complex row = complex_zero();
                for (int q = 0; q < size; ++q)
                    add_product(row, scatter[p * size + q], {first[q], second[q]});
                sum = sum +
                      symmetric{first[p] * row.re, first[p] * row.im, second[p] * row.im};
            }
            covariances[k] = unknowns == 2
                                 ? sum
                                 : norm(d_around[k]) * symmetric{sum.uu, zero(), sum.uu};
        }
    }

private:
    struct step {
        complex change;
        symmetric curvature; //!< with the other paths free to follow
    };

    complex* basis(int path) const { return d_basis + path * d_elements; }
    complex* tangent(int parameter) const { return d_tangents + parameter * d_elements; }

    //! A path's response of length 1 and, if wanted, its derivatives on the same scale.
    template <bool with_tangents>
    HWY_INLINE void load_path(int k, const cosines& direction)
    {
        const int elements = d_elements;
        complex* response = basis(k);
        respond(d_array, direction, response);
        if constexpr (with_tangents) {
            d_around[k] = d_array.frame.shape == array_shape::line || d_unknowns == 2
                              ? complex{splat(1.0f), zero()}
                              : along_azimuth(d_array.frame, direction);
            differentiate(
                d_array, direction, response, d_around[k], tangent(d_unknowns * k));
            if (d_unknowns == 2)
                differentiate(d_array,
                              direction,
                              response,
                              {zero(), splat(1.0f)},
                              tangent(2 * k + 1));
        }
        const int vectors = with_tangents ? d_unknowns * elements : 0;
        complex* const slopes = tangent(d_unknowns * k);
        if (d_alive) {
            for (int n = 0; n < elements; ++n)
                response[n] = d_alive[n] * response[n];
            for (int n = 0; n < vectors; ++n)
                slopes[n] = d_alive[n % elements] * slopes[n];
        }
        const real scale = inverse_root(squared_length(response, elements));
        for (int n = 0; n < elements; ++n)
            response[n] = scale * response[n];
        for (int n = 0; n < vectors; ++n)
            slopes[n] = scale * slopes[n];
    }

    //! Gram-Schmidt on the responses, and the amplitudes. Returns the power that is left.
    template <bool with_tangents>
    real project(const path* paths, int count)
    {
        const int elements = d_elements, most = d_most;
        for (int k = 0; k < count; ++k) {
            load_path<with_tangents>(k, paths[k].direction);
            for (int j = 0; j < k; ++j)
                d_unmixing[j * most + k] = complex_zero();
            for (int j = 0; j < k; ++j) {
                const complex along = remove_along(basis(j), basis(k), elements);
                for (int i = 0; i <= j; ++i)
                    add_product(
                        d_unmixing[i * most + k], d_unmixing[i * most + j], along);
            }
            const real scale = inverse_root(squared_length(basis(k), elements) + 1e-8f);
            for (int n = 0; n < elements; ++n)
                basis(k)[n] = scale * basis(k)[n];
            for (int j = 0; j < k; ++j)
                d_unmixing[j * most + k] = hn::Neg(scale) * d_unmixing[j * most + k];
            d_unmixing[k * most + k] = {scale, zero()};
        }
        real left = zero();
        std::copy_n(d_vectors, d_rank * elements, d_rest);
        for (int i = 0; i < d_rank; ++i) {
            for (int k = 0; k < count; ++k) {
                const complex along = remove_along(basis(k), rest(i), elements);
                d_amplitudes[k * most + i] = complex_zero();
                for (int j = 0; j <= k; ++j)
                    add_product(
                        d_amplitudes[j * most + i], d_unmixing[j * most + k], along);
            }
            left = left + squared_length(rest(i), elements);
        }
        return left;
    }

    //! \param weights of the vectors, or null for 1
    HWY_INLINE void fill_normal(int count, const real* weights, real* matrix) const
    {
        const int unknowns = d_unknowns, size = unknowns * count;
        for (int k = 0; k < count; ++k) {
            for (int l = 0; l <= k; ++l) {
                complex shared = complex_zero();
                for (int i = 0; i < d_rank; ++i)
                    add_times_conj(shared,
                                   weights ? weights[i] * amplitude(k, i)
                                           : amplitude(k, i),
                                   amplitude(l, i));
                for (int p = unknowns * k; p < unknowns * (k + 1); ++p)
                    for (int q = unknowns * l; q < std::min(unknowns * (l + 1), p + 1);
                         ++q)
                        matrix[p * size + q] = matrix[q * size + p] = dot(
                            inner_product(tangent(q), tangent(p), d_elements), shared);
            }
        }
    }

    //! The normal equations give each path its spread, and in the lanes \p wanted its
    //! step.
    void solve(path* paths, int count, mask wanted, step* steps)
    {
        const int elements = d_elements, unknowns = d_unknowns, size = unknowns * count;
        real slope[2 * max_elements];
        for (int p = 0; p < size; ++p) {
            const complex* own = d_amplitudes + (p >> (unknowns - 1)) * d_most;
            for (int k = 0; k < count; ++k)
                remove_along(basis(k), tangent(p), elements);
            slope[p] = zero();
            for (int i = 0; i < d_rank; ++i)
                slope[p] =
                    slope[p] + dot(inner_product(rest(i), tangent(p), elements), own[i]);
        }
        fill_normal(count, nullptr, d_normal);
        for (int p = 0; p < size; ++p)
            d_normal[p * size + p] = 1.0001f * d_normal[p * size + p] + 1e-10f;
        invert(d_normal, size);
        for (int k = 0; k < count; ++k) {
            const real* row = d_normal + unknowns * k * size;
            real change[2] = {zero(), zero()};
            for (int p = 0; p < unknowns; ++p)
                for (int q = 0; q < size; ++q)
                    change[p] = hn::MulAdd(row[p * size + q], slope[q], change[p]);
            step own;
            if (unknowns == 2) {
                paths[k].spread = {row[2 * k], row[2 * k + 1], row[size + 2 * k + 1]};
                own.change = {change[0], change[1]};
            } else {
                const real variance = row[k] * norm(d_around[k]);
                paths[k].spread = {variance, zero(), variance};
                own.change = change[0] * d_around[k];
            }
            const real size_of_spread = paths[k].spread.uu + paths[k].spread.vv + tiny;
            own.curvature = (1.0f / size_of_spread) *
                            inverse((1.0f / size_of_spread) * paths[k].spread);
            steps[k] = choose_all(wanted, own, steps[k]);
        }
    }

    //! Keeps the steps short and in view. Returns about how much power they would
    //! explain.
    real take_steps(
        const path* paths, int count, const step* steps, real damping, path* ends) const
    {
        // Between two close sources a longer step would skip one. Radians of RMS phase.
        constexpr float longest = 0.4f;
        const array_frame& frame = d_array.frame;
        real gain = zero();
        for (int k = 0; k < count; ++k) {
            const cosines from = paths[k].direction;
            const symmetric& curvature = steps[k].curvature;
            const real distance =
                phase_distance(d_grid, after_step(frame, from, steps[k].change), from);
            const complex change =
                (damping * at_most(longest * inverse_root(distance), 1.0f)) *
                steps[k].change;
            const symmetric shape =
                (1.0f / (curvature.uu + curvature.vv + tiny)) * curvature;
            ends[k].direction = newton_step(frame, from, {shape * change, zero()}, shape);
            gain = gain +
                   quadratic(curvature, as_step(frame, from, ends[k].direction - from));
        }
        return gain;
    }

    const manifold& d_array;
    const beam_grid& d_grid;
    const real* const d_alive;
    const complex* const d_vectors;
    const int d_elements, d_rank, d_most, d_unknowns;
    complex *const d_basis, *const d_tangents, *const d_rest;
    complex* const d_unmixing; //!< the inverse of Gram-Schmidt's triangle
    complex* const d_amplitudes;
    real *const d_normal, *const d_scores;
    complex d_around[max_elements]; //!< the way of each path's first parameter
};

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
