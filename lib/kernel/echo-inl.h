// SPDX-License-Identifier: GPL-3.0-or-later
// Finds a source and one coherent echo in a signal's vector.
#if defined(SVRDOA_ECHO_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_ECHO_INL_H
#undef SVRDOA_ECHO_INL_H
#else
#define SVRDOA_ECHO_INL_H
#endif

#include "horizon.h"
#include "misfit-inl.h"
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
    static size_t memory_for(const tuned_array& array)
    {
        return path_fit::memory_for(
            array.elements(),
            2,
            std::max(array.beams().size(), array.ground().beams.size()));
    }

    //! The lanes in which the amplitudes are too uneven for one path.
    static HWY_INLINE mask suspected(int elements,
                                     const residual& single,
                                     const signal& source)
    {
        return single.amplitude >
               at_least(1.3f * rare_chi_squared(elements - 1) * source.variance, 2e-4f);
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
     * \brief The likeliest pair. It holds where its evidence is above 0.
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
        const horizon& ground = d_array.ground();
        const auto weigh = [&](path_pair& pair, int freedom, float places) HWY_ATTR {
            const mask plausible = hn::And(
                hn::And(lanes_wanted,
                        pair.unlike > 1 - horizon::most_overlap * horizon::most_overlap),
                hn::And(pair.left < most_left * total,
                        d_heard.deaf_count < 0.5f * freedom - 1));
            pair.freedom = splat(float(freedom)) - 2.0f * d_heard.deaf_count;
            pair.evidence =
                choose(plausible,
                       evidence(pair.left, freedom) - baseline - std::log(places) + prior,
                       splat(-1.0f));
        };

        const int freedom = 2 * elements - 6;
        // The pairs on the horizon that could not pass need no refining.
        const real needed = hn::Min(
            most_left * total,
            (1 / pi) *
                hn::Exp(d,
                        at_most((2.0f / freedom) * (std::lgamma(0.5f * freedom) + prior -
                                                    std::log(ground.length) - baseline),
                                0.0f)));
        path_pair best = ground.pairs.empty()
                             ? in_turn(ground.response, ground.beams, lanes_wanted, alone)
                             : exhaustively(ground, lanes_wanted, needed);
        weigh(best, freedom, ground.length);

        // With two angles each, two paths fit anything that few elements receive.
        const mask unexplained =
            hn::And(lanes_wanted, best.left > rare_chi_squared(freedom) * d_variance);
        if (unknowns == 2 && elements >= 7 && any(unexplained)) {
            path_pair raised =
                in_turn(d_array.response(), d_array.beams(), unexplained, alone);
            weigh(raised, freedom - 2, 20 * ground.length * ground.length);
            best = choose_all(
                hn::And(unexplained, raised.evidence > best.evidence), raised, best);
        }
        return best;
    }

private:
    //! Of one path's residual. Diffuse echoes rarely let a second path take more.
    static constexpr float most_left = 0.3f;
    //! The odds' constant factor, as a logarithm. Tuned on simulated rings of five.
    static constexpr float prior = 1.5f;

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

    static path_pair
    refined(path_fit& fit, mask moving, const cosines& first, const cosines& second)
    {
        path_pair pair = {};
        pair.paths[0].direction = pair.rival = first;
        pair.paths[1].direction = second;
        pair.left = fit.refine(pair.paths, 2, moving, 3e-3f, 10);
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
                      const cosines& alone) const
    {
        path_fit fit = fitter(array, grid);
        path first = {};
        first.direction = seen_from(array.frame, alone).own;
        fit.refine(&first, 1, moving, 0.1f, 2);
        return refined(fit, moving, first.direction, fit.next_path(&first, 1));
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
            searching = hn::And(searching,
                                1.0f - next.score <
                                    hn::Min(needed, 4.0f * best.left) + grid_loss);
            if (!any(searching))
                break;
            const cosines first = beam_direction(grid, next.index),
                          second = beam_direction(grid, partner_in(next.score));
            path_pair pair = refined(fit, searching, first, second);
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
            strike_lobe(grid, first, scores);
            next = strike_lobe(grid, second, scores);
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

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
