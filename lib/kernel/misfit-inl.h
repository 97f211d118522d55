// SPDX-License-Identifier: GPL-3.0-or-later
// How far a signal departs from one plane wave, and what that does to its direction.
#if defined(SVRDOA_MISFIT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_MISFIT_INL_H
#undef SVRDOA_MISFIT_INL_H
#else
#define SVRDOA_MISFIT_INL_H
#endif

#include "search-inl.h"
#include "signal-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! The elements that hear the signal, and those that do not.
struct hearing {
    real alive[max_elements]; //!< 1 or 0
    real deaf_count;
    real deaf_code; //!< the first three deaf ones, each plus 1, as digits in base 65
    bool any_deaf;  //!< in any lane; if not, `alive` is not filled in
};

//! The signal's power on each element as it came, as a share of the whole.
HWY_INLINE void
received_shares(const scaled_matrix& matrix, const signal& source, real* shares)
{
    real total = splat(std::numeric_limits<float>::min());
    for (int n = 0; n < matrix.elements; ++n) {
        shares[n] = (1.0f / max_elements) * matrix.gain[n] * matrix.gain[n] *
                    norm(source.vector[n]);
        total = total + shares[n];
    }
    const real scale = 1.0f / total;
    for (int n = 0; n < matrix.elements; ++n)
        shares[n] = scale * shares[n];
}

/*!
 * \brief Finds the elements that get 20 dB less of the signal than they should.
 * \param response of length 1, or null if all should get the same
 */
HWY_INLINE void find_deaf(const scaled_matrix& matrix,
                          const real* shares,
                          const signal& source,
                          const complex* response,
                          hearing& found)
{
    const int elements = matrix.elements;
    // Noise lends even a deaf element some of the signal, and hides it where that is
    // much.
    const real lent = hn::MulAdd(splat(8.0f * elements), source.variance, splat(0.01f));
    const real limit = hn::IfThenElseZero(lent < 0.15f, lent);
    // Several sources can cancel on an element that hears them all.
    const mask alone = source.spread < 0.02f;
    const real even = splat(1.0f / elements);
    const auto is_deaf = [&](int n) HWY_ATTR {
        const real expected = response ? norm(response[n]) : even;
        return hn::And(
            hn::And(shares[n] < limit * expected, expected > 0.3f * even),
            hn::Or(alone, matrix.gain[n] * matrix.gain[n] < 0.01f * matrix.power));
    };
    mask some = is_deaf(0);
    for (int n = 1; n < elements; ++n)
        some = hn::Or(some, is_deaf(n));
    found.deaf_count = found.deaf_code = zero();
    found.any_deaf = any(some);
    for (int n = 0; found.any_deaf && n < elements; ++n) {
        const mask deaf = is_deaf(n);
        found.alive[n] = hn::IfThenZeroElse(deaf, splat(1.0f));
        found.deaf_code = choose(hn::And(deaf, found.deaf_count < 3.0f),
                                 65.0f * found.deaf_code + float(n + 1),
                                 found.deaf_code);
        found.deaf_count = found.deaf_count + (1.0f - found.alive[n]);
    }
}

//! Leaves a deaf element with as much noise as the others have, and with nothing else.
inline void
silence_deaf(const hearing& heard, const signal& source, scaled_matrix& matrix)
{
    const int elements = matrix.elements;
    real rest = source.trace - source.eigenvalue, energy = zero(), trace = zero();
    for (int n = 0; n < elements; ++n)
        rest = rest - (1.0f - heard.alive[n]) * matrix.diagonal[n] *
                          (1.0f - norm(source.vector[n]));
    const real noise =
        at_least(rest, 0.0f) / at_least(float(elements - 1) - heard.deaf_count, 1.0f);
    complex* entry = matrix.upper;
    for (int i = 0; i < elements; ++i) {
        real& level = matrix.diagonal[i];
        level = choose(heard.alive[i] > 0.0f, level, noise);
        trace = trace + level;
        energy = hn::MulAdd(level, level, energy);
        for (int j = i + 1; j < elements; ++j, ++entry) {
            *entry = (heard.alive[i] * heard.alive[j]) * *entry;
            energy = energy + 2.0f * norm(*entry);
        }
    }
    matrix.trace = choose(heard.deaf_count > 0.0f, trace, matrix.trace);
    matrix.energy = choose(heard.deaf_count > 0.0f, energy, matrix.energy);
}

//! A signal vector compared with the response at its direction.
struct comparison {
    complex response[max_elements]; //!< of length 1, and 0 on a deaf element
    //! x_n conj(a_n), turned so that their sum is real: its angle is the phase error.
    complex aligned[max_elements];
    complex beam;
    real match;
};

HWY_INLINE void compare(const manifold& array,
                        const complex* vector,
                        const cosines& direction,
                        const hearing& heard,
                        comparison& result)
{
    const int elements = array.elements;
    respond(array, direction, result.response);
    for (int n = 0; heard.any_deaf && n < elements; ++n)
        result.response[n] = heard.alive[n] * result.response[n];
    normalise(result.response, elements);
    result.beam = inner_product(vector, result.response, elements);
    result.match = at_most(norm(result.beam), 1.0f);
    const complex turn = inverse_root(result.match) * result.beam;
    for (int n = 0; n < elements; ++n)
        result.aligned[n] = times_conj(vector[n], turn * result.response[n]);
}

//! What a plane wave leaves of a signal's unit vector, as it was received.
struct residual {
    real phase, amplitude;
};

HWY_INLINE residual residual_of(int elements,
                                const real* shares,
                                const hearing& heard,
                                const comparison& fitted)
{
    real phase = zero(), overlap = zero(), power = zero();
    for (int n = 0; n < elements; ++n) {
        const real expected = at_least(norm(fitted.response[n]), tiny);
        phase = phase + fitted.aligned[n].im * fitted.aligned[n].im / expected;
        overlap = overlap + hn::Sqrt(shares[n] * expected);
        power = power + (heard.any_deaf ? heard.alive[n] * shares[n] : shares[n]);
    }
    return {phase, 1.0f - overlap * overlap / at_least(power, tiny)};
}

//! The signal's unit vector as it was received, before the channels were equalised.
HWY_INLINE void
received_vector(int elements, const real* shares, const signal& source, complex* received)
{
    for (int n = 0; n < elements; ++n)
        received[n] = hn::Sqrt(shares[n] / at_least(norm(source.vector[n]), tiny)) *
                      source.vector[n];
}

/*!
 * \brief The variance per real dimension that the misfit implies; 0 if noise explains it.
 *
 * An echo or an unmodelled fault moves the vector along the manifold about as far as it
 * moves it off, and no number of snapshots averages that away. Amplitudes count too,
 * beyond the 1 dB by which receivers differ: two coherent sources leave the phases of
 * their midpoint untouched.
 */
HWY_INLINE real misfit_variance(const manifold& array,
                                const residual& left,
                                const signal& source,
                                const hearing& heard,
                                const comparison& fitted)
{
    constexpr float gain_tolerance = 0.0133f;
    const int elements = array.elements, spare = elements - 1 - array.frame.unknowns();
    const real phase_error = left.phase,
               amplitude_error = left.amplitude - gain_tolerance;
    const real by_amplitude = hn::IfThenElseZero(
        amplitude_error > rare_chi_squared(elements - 1) * source.variance,
        amplitude_error / at_least(float(elements - 1) - heard.deaf_count, 1.0f));
    if (spare <= 0)
        return by_amplitude;
    // Student's t again, for a variance from so few phases.
    const real freedom = at_least(float(spare) - heard.deaf_count, 1.0f);
    const real by_phase =
        hn::IfThenElseZero(phase_error > rare_chi_squared(spare) * source.variance,
                           (freedom + 2.5f) * phase_error /
                               (freedom * freedom * at_least(fitted.match, 0.05f)));
    return hn::Max(by_phase, by_amplitude);
}

/*!
 * \brief A ring's misfit_variance() across the azimuth, from what is not symmetric.
 *
 * Coupling scales a ring's phase modes m and -m alike, which leaves the response
 * symmetric about the source, and the azimuth where it was. With X and A the modes of the
 * signal and of the ideal response, X[m] A[-m] - X[-m] A[m] is then 0. An echo is not
 * symmetric.
 */
inline real asymmetry_variance(const manifold& array,
                               const real* shares,
                               const signal& source,
                               const comparison& fitted,
                               real misfit)
{
    const int elements = array.elements, pairs = (elements - 1) / 2;
    complex received[max_elements];
    received_vector(elements, shares, source, received);
    const auto modes =
        [&](const complex* vector, int m, complex& up, complex& down) HWY_ATTR {
            up = down = complex_zero();
            for (int n = 0; n < elements; ++n) {
                const complex turn = splat(array.ring_modes[m * elements + n]);
                add_times_conj(up, vector[n], turn);
                add_product(down, vector[n], turn);
            }
        };
    real energy = zero(), overlap = zero();
    for (int n = 0; n < elements; ++n)
        overlap = overlap + hn::Sqrt((1.0f / elements) * shares[n]);
    for (int m = 0; m < pairs; ++m) {
        complex x_up, x_down, a_up, a_down;
        modes(received, m, x_up, x_down);
        modes(fitted.response, m, a_up, a_down);
        energy = energy + norm(x_up * a_down - x_down * a_up) /
                              at_least(norm(a_up) + norm(a_down), tiny);
    }
    const float freedom = 2 * pairs - 1;
    const real asymmetry = ((2 + 6 / freedom) / (freedom * elements)) * energy /
                           at_least(fitted.match * misfit, tiny);
    // An echo is somewhat symmetric by chance, so only a clear symmetry counts.
    const real left = at_most(asymmetry + 40.0f * asymmetry * asymmetry + 1e-3f, 1.0f);
    // Coupling changes amplitudes too, and wrong cables do not.
    const real uneven =
        1.0f - overlap * overlap - rare_chi_squared(elements - 1) * source.variance;
    return choose(uneven > 0.1f * (1.0f - fitted.match), left * misfit, misfit);
}

/*!
 * \brief The variance per real dimension from further sources.
 *
 * One that is too near to be told apart leaves its power along the response's
 * derivatives, and pulls the direction by the root of that power. The more of it lies
 * elsewhere, the further off it is, and then it pulls only in proportion to its power.
 */
inline real further_source_variance(const manifold& array,
                                    const scaled_matrix& matrix,
                                    const signal& source,
                                    const cosines& direction)
{
    const int elements = array.elements;
    tangent_plane plane;
    find_tangents(array, direction, plane);
    real power = zero();
    for (complex* tangent : {plane.by_u, plane.by_v}) {
        remove_along(source.vector, tangent, elements);
        if (tangent == plane.by_v)
            remove_along(plane.by_u, tangent, elements);
        normalise(tangent, elements);
        complex image[max_elements];
        multiply(matrix, zero(), tangent, image);
        power = power + inner_product(image, tangent, elements).re;
    }
    // The noise is what the further sources leave of the rest.
    const real further = source.spread * (source.eigenvalue - source.noise);
    const real noise = at_least(source.noise - (1.0f / (elements - 1)) * further, 0.0f);
    const float dimensions = array.frame.shape == array_shape::line ? 1 : 2;
    const real near =
        clamp((power - dimensions * noise) / at_least(further, tiny), 0.0f, 1.0f);
    const real pull = at_most(3.0f * source.spread / at_least(1.0f - near, 1e-6f), 1.0f);
    return 2.0f * source.spread * near * pull;
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
