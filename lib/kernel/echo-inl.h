// SPDX-License-Identifier: GPL-3.0-or-later
// Finds a source and one coherent echo in a signal's vector.
#if defined(SVRDOA_ECHO_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_ECHO_INL_H
#undef SVRDOA_ECHO_INL_H
#else
#define SVRDOA_ECHO_INL_H
#endif

#include "doubt-inl.h"
#include "path_fit-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! Two paths that add up to one vector, the stronger first.
struct path_pair {
    path paths[2];
    real powers[2];
    real left;     //!< what they leave of the unit vector
    real unlike;   //!< 1 less the squared overlap of their responses
    real evidence; //!< the logarithm of their odds against one path
    real freedom;  //!< the real dimensions of what is left
    real variance; //!< in each of them
    cosines rival; //!< the source, in another pair that fits about as well
    real rival_left;
};

/*!
 * \brief Weighs a source with an echo against a source on an imperfect array.
 *
 * The array's errors are of unknown size, so a residual r in d real dimensions has the
 * evidence Gamma(d / 2) / (pi r)^(d / 2) (Jeffreys's prior). One path is allowed errors
 * of phase and of gain that differ in size, as a receiver's do, whereas an echo disturbs
 * both alike.
 */
class echo_search
{
public:
    //! A pair with less is of no account.
    static constexpr float least_evidence = -1.5f;

    //! The lanes in which the amplitudes are too uneven for one path.
    static HWY_INLINE mask suspected(int elements,
                                     const residual& single,
                                     const signal& source)
    {
        return single.amplitude >
               at_least(1.3f * rare_chi_squared(elements - 1) * source.variance, 1.5e-3f);
    }

    echo_search(const tuned_array& array,
                const complex* vector,
                const hearing& heard,
                real variance,
                real* memory)
        : d_array(array), d_vector(vector), d_heard(heard), d_variance(variance),
          d_memory(memory)
    {
    }

    /*!
     * \brief The likeliest pair.
     * \param alone the direction of one path, and \p single what that leaves
     * \param asymmetry the share of that which coupling cannot have made
     */
    path_pair find(mask lanes_wanted,
                   const cosines& alone,
                   const residual& single,
                   real asymmetry) const
    {
        const int elements = d_array.elements(),
                  unknowns = d_array.response().frame.unknowns();
        const real total = single.phase + single.amplitude;
        // Gains rarely differ by over 2 dB, which leaves 0.04.
        const real baseline = evidence(single.phase, elements - 1 - unknowns) +
                              evidence(single.amplitude, elements - 1) -
                              at_most(12.0f * single.amplitude, 3.0f) -
                              hn::Log(d, at_least(asymmetry, 1e-3f));
        // This and the crowding below were tuned on simulated rings of four to eight.
        const float prior = elements > 4 ? 3 : 1.5f;
        const horizon& ground = d_array.ground();
        const auto weigh = [&](path_pair& pair, int freedom, float places) HWY_ATTR {
            const mask plausible = hn::And(
                hn::And(lanes_wanted,
                        pair.unlike > 1 - horizon::most_overlap * horizon::most_overlap),
                hn::And(pair.left < most_left * total,
                        d_heard.deaf_count < 0.5f * freedom));
            pair.freedom = splat(float(freedom)) - 2.0f * d_heard.deaf_count;
            // More than an array's errors would leave is a sign of many echoes, and not
            // one.
            const real excess = at_least(pair.left - float(freedom) * d_variance, 0.0f);
            const real crowding = 2.0f * hn::Log(d, (1 / 0.0015f) * excess + 1.0f);
            const real odds = evidence(pair.left, freedom) - crowding - baseline -
                              std::log(places) + prior;
            pair.evidence = choose(plausible, odds, splat(-INFINITY));
        };

        const int freedom = 2 * elements - 6;
        // The pairs on the horizon that could not pass need no refining.
        const real needed = hn::Min(
            most_left * total,
            (1 / pi) *
                hn::Exp(d,
                        at_most((2.0f / freedom) *
                                    (std::lgamma(0.5f * freedom) + prior -
                                     std::log(ground.length) - baseline - least_evidence),
                                0.0f)));
        path_pair best =
            ground.pairs.empty()
                ? in_turn(ground.response, ground.beams, lanes_wanted, alone, needed)
                : exhaustively(ground, lanes_wanted, needed);
        weigh(best, freedom, ground.length);

        // With two angles each, two paths fit anything that few elements receive.
        const mask unexplained =
            hn::And(lanes_wanted, best.left > rare_chi_squared(freedom) * d_variance);
        if (unknowns == 2 && elements >= 7 && any(unexplained)) {
            path_pair raised = in_turn(d_array.response(),
                                       d_array.beams(),
                                       unexplained,
                                       alone,
                                       hn::Min(most_left * total, best.left));
            weigh(raised, freedom - 2, 20 * ground.length * ground.length);
            best = choose_all(
                hn::And(unexplained, raised.evidence > best.evidence), raised, best);
        }
        // Errors of phase alone, the commonest kind, move the paths more than they show.
        best.variance = hn::Max(
            d_variance, (splat(1.5f) + 4.0f / best.freedom) * best.left / best.freedom);
        return best;
    }

private:
    //! Of one path's residual. Diffuse echoes rarely let a second path take more.
    static constexpr float most_left = 0.3f;

    real evidence(real power, int dimensions) const
    {
        if (dimensions <= 0)
            return zero();
        const float half = 0.5f * dimensions;
        // An error that is smaller than the noise is only luck.
        return std::lgamma(half) -
               half *
                   hn::Log(d, pi * (at_least(power, 0.0f) + half * d_variance + 1e-7f));
    }

    path_fit fitter(const manifold& array, const beam_grid& grid) const
    {
        return {array,
                grid,
                d_heard.any_deaf ? d_heard.alive : nullptr,
                d_vector,
                1,
                2,
                d_memory};
    }

    static path_pair refined(path_fit& fit,
                             mask moving,
                             const cosines& first,
                             const cosines& second,
                             real needed)
    {
        path_pair pair = {};
        pair.paths[0].direction = pair.rival = first;
        pair.paths[1].direction = second;
        pair.left = fit.refine(pair.paths, 2, moving, 0.05f, needed);
        pair.unlike = fit.own_share(1, 2);
        pair.rival_left = splat(1.0f);
        for (int k : {0, 1})
            pair.powers[k] = norm(fit.amplitude(k, 0));
        const mask reversed = pair.powers[1] > pair.powers[0];
        exchange(reversed, pair.paths[0], pair.paths[1]);
        exchange(reversed, pair.powers[0], pair.powers[1]);
        return pair;
    }

    //! The second path beside the first, which is enough where side lobes are low.
    path_pair in_turn(const manifold& array,
                      const beam_grid& grid,
                      mask moving,
                      const cosines& alone,
                      real needed) const
    {
        path_fit fit = fitter(array, grid);
        path first = {};
        first.direction = seen_from(array.frame, alone).own;
        fit.nudge(&first, 1);
        return refined(fit, moving, first.direction, fit.next_path(&first, 1), needed);
    }

    //! Scores every pair of beams, and refines the best few that could leave under \p
    //! needed.
    path_pair exhaustively(const horizon& ground, mask searching, real needed) const
    {
        constexpr int most_starts = 3;
        constexpr float grid_loss = 1.3f * horizon::reach * horizon::reach;
        const beam_grid& grid = ground.beams;
        real scores[horizon::most_paired_beams];
        score_pairs(ground, scores);
        leader next = {splat(-1.0f), zero()};
        for (size_t beam = 0; beam < grid.size(); ++beam)
            challenge(next, scores[beam], splat(float(beam)));

        path_fit fit = fitter(ground.response, grid);
        path_pair best = {};
        best.left = best.rival_left = splat(1.0f);
        for (int count = 0; count < most_starts; ++count) {
            needed = hn::Min(needed, 4.0f * best.left);
            searching = hn::And(searching, 1.0f - next.score < needed + grid_loss);
            if (!any(searching))
                break;
            const cosines first = beam_direction(grid, next.index),
                          second = beam_direction(grid, partner_in(next.score));
            path_pair pair = refined(fit, searching, first, second, needed);
            pair.left = choose(
                hn::And(searching,
                        pair.unlike > 1 - horizon::most_overlap * horizon::most_overlap),
                pair.left,
                splat(1.0f));
            exchange(pair.left < best.left, pair, best);
            const mask rival = hn::And(pair.left < best.rival_left,
                                       phase_distance(grid,
                                                      pair.paths[0].direction,
                                                      best.paths[0].direction) > 1e-3f);
            best.rival = choose(rival, pair.paths[0].direction, best.rival);
            best.rival_left = choose(rival, pair.left, best.rival_left);
            strike_lobe(grid, first, scores, 0.5f);
            next = strike_lobe(grid, second, scores, 0.5f);
        }
        return best;
    }

    // A score's lowest bits hold its partner's number, so that one maximum keeps both.
    static constexpr int partner_bits = horizon::most_paired_beams - 1;

    static HWY_INLINE real partner_in(real score)
    {
        const hn::RebindToSigned<float_tag> whole;
        return hn::ConvertTo(
            d, hn::And(hn::BitCast(whole, score), hn::Set(whole, partner_bits)));
    }

    //! For each beam, the most power that it explains together with another.
    void score_pairs(const horizon& ground, real* HWY_RESTRICT scores) const
    {
        const hn::RebindToSigned<float_tag> whole;
        const auto bits = [&](int value)
                              HWY_ATTR { return hn::BitCast(d, hn::Set(whole, value)); };
        const size_t size = ground.beams.size();
        complex beams[horizon::most_paired_beams];
        for_each_beam(ground.beams,
                      d_vector,
                      d_array.elements(),
                      [&](size_t beam, complex value) HWY_ATTR {
                          beams[beam] = value;
                          scores[beam] = zero();
                      });
        const horizon::pair* pair = ground.pairs.data();
        for (size_t i = 0; i < size; ++i) {
            const complex own = complex_zero() - beams[i];
            const real power = norm(own);
            real most = scores[i];
            for (size_t j = i + 1; j < size; ++j, ++pair) {
                complex beside = beams[j];
                add_product(beside, splat(pair->overlap), own);
                const real score =
                    hn::AndNot(bits(partner_bits),
                               hn::MulAdd(splat(pair->scale), norm(beside), power));
                most = hn::Max(most, hn::Or(score, bits(j)));
                scores[j] = hn::Max(scores[j], hn::Or(score, bits(i)));
            }
            scores[i] = most;
        }
    }

    const tuned_array& d_array;
    const complex* const d_vector;
    const hearing& d_heard;
    const real d_variance;
    real* const d_memory;
};

//! Equalising made the noise loud where the paths cancel, so this takes it to be even.
HWY_INLINE real received_snr(const scaled_matrix& matrix, const signal& source)
{
    real boost = zero();
    for (int n = 0; n < matrix.elements; ++n) {
        const real level = matrix.gain[n] * matrix.gain[n];
        boost = boost +
                choose(level > 1e-3f * matrix.power, matrix.power / level, splat(1.0f));
    }
    return hn::Max((1.0f / matrix.elements) * boost * (source.snr + 1.0f) - 1.0f,
                   source.snr);
}

/*!
 * \brief Moves a single path's direction and doubt to the pair's stronger path, as far as
 * the evidence goes. Returns the lanes that changed.
 * \param further as signal::spread
 */
inline mask take_stronger_path(const beam_grid& grid,
                               const array_frame& frame,
                               const path_pair& pair,
                               real further,
                               cosines& direction,
                               doubt& known)
{
    const path& source = pair.paths[0];
    // Within one lobe the mean of both answers errs least. Between two, the likelier
    // does.
    const mask near = phase_distance(grid, source.direction, direction) < 0.5f;
    const mask taken =
        pair.evidence > choose(near, splat(echo_search::least_evidence), zero());
    const real share = choose(near, probability_of(pair.evidence), splat(1.0f));
    const complex shift = as_step(frame, direction, source.direction - direction);

    // The other answer may be another pair's, the weaker path, or the single one.
    real odds =
        (0.5f * pair.freedom) *
        hn::Log(d, (pair.rival_left + pair.variance) / (pair.left + pair.variance));
    cosines rival = pair.rival;
    const auto consider = [&](real other_odds, const cosines& other) HWY_ATTR {
        rival = choose(other_odds < odds, other, rival);
        odds = hn::Min(odds, other_odds);
    };
    const real margin = (pair.powers[0] - pair.powers[1]) *
                        inverse_root(8.0f * pair.variance * pair.powers[0] / pair.unlike);
    consider(0.5f * margin * (margin + 2.0f), pair.paths[1].direction);
    // Of two transmitters of about one strength, the window's frequency may be either's.
    const real likeness =
        hn::IfThenElseZero(further > 0.1f, further + pair.powers[1] / pair.powers[0]);
    consider(at_least(9.0f - 10.0f * likeness, 0.0f), pair.paths[1].direction);
    consider(choose(near, splat(INFINITY), pair.evidence), direction);

    doubt clearer = known;
    clearer.covariance = (share * pair.variance) * source.spread +
                         (1.0f - share) * known.covariance +
                         (share * (1.0f - share)) * outer(shift);
    clearer.rival_direction = rival;
    clearer.rival_probability = probability_of(hn::Neg(odds));
    clearer.symptoms = choose(
        pair.evidence > 2.0f, 2.0f * hn::Floor(0.5f * known.symptoms), known.symptoms);
    known = choose_all(taken, clearer, known);
    cosines moved = direction;
    add_product(moved, share, source.direction - direction);
    direction = choose(taken, moved, direction);
    return taken;
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
