// SPDX-License-Identifier: GPL-3.0-or-later
// Decides whether there was a signal, and how far its direction can be trusted.
#if defined(SVRDOA_DOUBT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_DOUBT_INL_H
#undef SVRDOA_DOUBT_INL_H
#else
#define SVRDOA_DOUBT_INL_H
#endif

#include "misfit-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! All that is known of an estimate besides its direction.
struct doubt {
    symmetric covariance; //!< in the coordinates of as_step()
    cosines rival_direction;
    real rival_probability;
    real snr_db, power_db, fit;
    real level;    //!< 0 no signal, 1 valid, 2 certain
    real symptoms; //!< twice hearing::deaf_code, plus 1 for estimate::misfit
};

/*!
 * \brief The share of the power that a beam takes once each channel has power 1.
 *
 * For noise alone its distribution does not depend on the channels' levels.
 */
HWY_INLINE real beam_share(const scaled_matrix& matrix,
                           const complex* response,
                           bool equalised)
{
    const int elements = matrix.elements;
    complex weighted[max_elements];
    const complex* weight = equalised ? response : weighted;
    real expected = zero();
    for (int n = 0; n < elements; ++n) {
        const real level = matrix.diagonal[n];
        if (!equalised)
            weighted[n] = choose(level > 1e-12f, 1.0f / level, zero()) * response[n];
        expected = hn::MulAdd(norm(weight[n]), level, expected);
    }
    real coherent = zero();
    const complex* entry = matrix.upper;
    for (int i = 0; i + 1 < elements; ++i) {
        complex row = complex_zero();
        for (int j = i + 1; j < elements; ++j, ++entry)
            add_product(row, *entry, weight[j]);
        coherent = coherent + dot(row, weight[i]);
    }
    return (1.0f / elements) * ((2.0f * coherent) / at_least(expected, tiny) + 1.0f);
}

//! e^x / (1 + e^x), and 0 or 1 beyond 2%.
HWY_INLINE real probability_of(real log_odds)
{
    const real chance = 1.0f / (hn::Exp(d, clamp(hn::Neg(log_odds), -4.0f, 4.0f)) + 1.0f);
    return choose(
        log_odds > 4.0f, splat(1.0f), hn::IfThenElseZero(log_odds > -4.0f, chance));
}

HWY_INLINE search_limits limits_for(const signal& source, const window& window)
{
    const real rest = source.trace - source.eigenvalue;
    const real floor = hn::Min(source.noise, rest);
    const real needed = (window.valid_share * source.trace - floor) /
                        at_least(source.eigenvalue - floor, 1e-6f);
    return {source.variance + source.spread, 0.7f * needed};
}

/*!
 * \brief Of two lobes that the vector hardly tells apart, takes the one with more power.
 *
 * That is the likelier one: the whole matrix knows more than its principal vector does.
 */
inline void prefer_likelier(const manifold& array,
                            const scaled_matrix& matrix,
                            const real* trust,
                            lobes& found)
{
    const mask contested = found.rival.match > 0.8f * found.best.match;
    if (!any(contested))
        return;
    real power[2];
    for (int k : {0, 1}) {
        complex response[max_elements], image[max_elements];
        respond(array, (k ? found.rival : found.best).direction, response);
        for (int n = 0; n < array.elements; ++n)
            response[n] = trust[n] * response[n];
        normalise(response, array.elements);
        multiply(matrix, zero(), response, image);
        power[k] = inner_product(image, response, array.elements).re;
    }
    const mask exchange = hn::And(contested, power[1] > power[0]);
    found = {choose(exchange, found.rival, found.best),
             choose(exchange, found.best, found.rival)};
}

/*!
 * \brief Whether a beam holds more than the noise that a background has made known.
 *
 * A share alone would rise when something that was in the background stops.
 */
inline mask exceeds_background(const manifold& array,
                               const window& window,
                               const scaled_matrix& matrix,
                               const complex* response)
{
    constexpr float drift = 1.5f; // a spur may grow by 4 dB
    complex image[max_elements];
    multiply(matrix, zero(), response, image);
    const float share = std::min(window.valid_share, 0.9f);
    const float needed = (array.elements - 1) * share / (1 - share);
    complex spur = complex_zero();
    for (int k = 0; k < array.elements * array.elements; ++k)
        add_times_conj(spur,
                       splat(array.whitening.spurs[k]) * response[k % array.elements],
                       response[k / array.elements]);
    return matrix.power * inner_product(image, response, array.elements).re >
           array.whitening.noise * (drift * spur.re + needed);
}

//! \param asymmetry receives the share of the misfit that coupling cannot have made
HWY_INLINE doubt judge(const manifold& array,
                       const window& window,
                       const scaled_matrix& matrix,
                       const signal& source,
                       const real* shares,
                       const hearing& heard,
                       const lobes& found,
                       const comparison& fitted,
                       const residual& left,
                       real& asymmetry)
{
    const real misfit = misfit_variance(array, left, source, heard, fitted);
    real misfit_across = misfit;
    if (!array.ring_modes.empty() && any(misfit > 0.0f))
        misfit_across = choose(heard.deaf_count > 0.0f,
                               misfit,
                               asymmetry_variance(array, shares, source, fitted, misfit));
    asymmetry = (misfit_across + tiny) / (misfit + tiny);
    const real further =
        any(source.spread > 0.0f)
            ? further_source_variance(array, matrix, source, found.best.direction)
            : zero();
    const real expected = source.variance + array.model_variance;
    const real along = further + hn::Max(expected, misfit);
    const real variance = further + hn::Max(expected, misfit_across);

    doubt result;
    const symmetric spread = inverse(found.best.curvature);
    result.covariance = variance * spread;
    if (any(along > variance)) {
        const complex outward = heading_of(found.best.direction.uv);
        result.covariance =
            result.covariance +
            ((along - variance) * quadratic(spread, outward)) * outer(outward);
    }
    // The elements that hear the signal may lie in a line, and leave a whole chord open.
    if (const symmetric& bend = found.best.curvature; array.frame.unknowns() == 2) {
        const real size = bend.uu + bend.vv;
        const real open = hn::IfThenElseZero(
            bend.uu * bend.vv - bend.uv * bend.uv < 2e-6f * size * size, splat(4.0f));
        result.covariance = result.covariance + symmetric{open, zero(), open};
    }
    const real lead =
        at_least(found.best.match - found.rival.match, 0.0f) / (2.0f * along);
    result.rival_direction = found.rival.direction;
    result.rival_probability =
        hn::IfThenElseZero(found.rival.match > 0.0f, probability_of(hn::Neg(lead)));

    // One snapshot shows its noise only as misfit.
    const real snr = window.snapshots < 2 ? (0.5f / array.elements) / along : source.snr;
    const real unknown = splat(not_a_number);
    result.snr_db = choose(matrix.usable, decibels(snr), unknown);
    result.power_db = choose(matrix.usable, decibels(matrix.power), unknown);
    result.fit = hn::IfThenElseZero(matrix.usable, fitted.match / (source.spread + 1.0f));

    const real share = beam_share(matrix, fitted.response, !array.learned());
    const mask possible =
        array.whitening.empty()
            ? matrix.usable
            : hn::And(matrix.usable,
                      exceeds_background(array, window, matrix, fitted.response));
    const real one = hn::IfThenElseZero(possible, splat(1.0f));
    result.level = hn::IfThenElseZero(share > window.valid_share, one) +
                   hn::IfThenElseZero(share > window.certain_share, one);

    const mask alone_and_strong = hn::And(source.spread < 0.1f, source.variance < 0.002f);
    const mask unfit = misfit_across > 0.012f;
    // With wild phases no beam need hold enough to be valid, and yet the signal is plain
    // to see.
    const mask plain =
        hn::And(source.snr > (window.snapshots >= 8 ? 1.0f : INFINITY), alone_and_strong);
    result.symptoms = hn::IfThenElseZero(
        hn::Or(result.level > 1.0f, plain),
        2.0f * heard.deaf_code +
            hn::IfThenElseZero(hn::And(alone_and_strong, unfit), splat(1.0f)));
    return result;
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
