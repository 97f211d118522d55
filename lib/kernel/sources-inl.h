// SPDX-License-Identifier: GPL-3.0-or-later
// Finds a known number of sources in a signal subspace, and judges them.
#if defined(SVRDOA_SOURCES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_SOURCES_INL_H
#undef SVRDOA_SOURCES_INL_H
#else
#define SVRDOA_SOURCES_INL_H
#endif

#include "analysis-inl.h"
#include "count-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

struct source_found {
    cosines direction;
    doubt known;
};

//! Weighted subspace fitting for one number of sources.
class source_search
{
public:
    static size_t memory_for(const tuned_array& array, int most)
    {
        return path_fit::memory_for(array, most) + 2 * most * array.elements();
    }

    source_search(const analysis& batch, signal_subspace& parts, int count, real* memory)
        : d_batch(batch), d_array(batch.array.response()), d_parts(parts),
          d_elements(d_array.elements), d_count(count), d_noise(parts.noise(count)),
          d_vectors(reinterpret_cast<complex*>(memory)),
          d_fit(fitter(d_array, batch.array.beams()))
    {
        // An eigenvector counts by its accuracy, which no real array lets grow without
        // end.
        const float snapshots = std::max(batch.length.snapshots - count, 1.0f);
        for (int k = 0; k < count; ++k) {
            d_strength[k] = hn::Max(parts.value(k) - d_noise, 1e-3f * d_noise);
            const real ratio = d_noise / d_strength[k];
            d_variance[k] = (0.5f / snapshots) * hn::MulAdd(ratio, ratio, ratio);
            d_weight[k] = (d_variance[0] + 5e-4f / d_elements) /
                          (d_variance[k] + 5e-4f / d_elements);
        }
    }

    /*!
     * \brief Writes the sources, the strongest first.
     * \param counted their number was not given, and so may be wrong
     * \return the lanes in which every one of them is a plane wave of its own
     */
    mask find(mask wanted, bool counted, source_found* sources)
    {
        // Equalising is right for channels that differ, and adds errors where they do
        // not.
        const mask alike = d_array.learned()
                               ? hn::FirstN(d, lanes)
                               : levels_alike(d_batch.matrix, d_batch.length.snapshots);
        path paths[max_elements] = {};
        const real left = search(wanted, alike, paths);
        const mask doubtful = hn::AndNot(alike, hn::And(wanted, is_beyond_chance(left)));
        if (any(doubtful)) { // correlated sources make the levels differ too
            path plain[max_elements];
            std::copy_n(paths, d_count, plain);
            load_vectors(hn::FirstN(d, lanes));
            const mask better = hn::And(
                doubtful, d_fit.refine(plain, d_count, doubtful, settled()) < left);
            for (int k = 0; k < d_count; ++k)
                paths[k] = choose_all(better, plain[k], paths[k]);
            load_vectors(hn::Or(alike, better));
            d_fit.refine(paths, d_count, hn::FirstN(d, 0), 1);
        }
        return judge_paths(paths, counted, sources);
    }

private:
    int freedom() const
    {
        return std::max(d_count * (2 * (d_elements - d_count) - d_array.frame.unknowns()),
                        1);
    }

    //! With little noise subspace left, only an exact peak is a source.
    bool is_crowded() const { return 2 * d_count >= d_elements && d_elements > 5; }

    //! Half an error bar, after which the next step would be far less.
    float settled() const { return 0.25f / freedom(); }

    mask is_beyond_chance(real left, float margin = 1) const
    {
        real variance = zero();
        for (int k = 0; k < d_count; ++k)
            variance = hn::MulAdd(d_variance[k], d_weight[k], variance);
        return left > (margin * rare_chi_squared(freedom()) / d_count) * variance + 1e-8f;
    }

    //! \param received the lanes in which to undo the equalising
    void load_vectors(mask received, bool weighted = true)
    {
        const complex* unit = d_parts.vectors(d_count);
        const real scale = inverse_root(d_batch.matrix.power);
        for (int k = 0; k < d_count; ++k) {
            const real weight = weighted ? hn::Sqrt(d_weight[k]) : splat(1.0f);
            for (int n = 0; n < d_elements; ++n)
                d_vectors[k * d_elements + n] =
                    choose(received, weight * scale * d_batch.matrix.gain[n], weight) *
                    unit[k * d_elements + n];
        }
    }

    //! Adds one path after another.
    void seed(path_fit& fit, mask wanted, path* paths) const
    {
        for (int k = 0; k < d_count; ++k) {
            paths[k].direction = fit.next_path(paths, k);
            if (k + 1 < d_count && is_crowded())
                fit.refine(paths, k + 1, wanted, 1e-3f);
            else if (k + 1 < d_count)
                fit.nudge(paths, k + 1);
        }
    }

    //! MUSIC's highest peaks, each found by itself.
    void find_peaks(mask wanted, path* peaks)
    {
        const beam_grid& grid = d_batch.array.beams();
        real lefts[max_elements];
        std::fill_n(lefts, d_count, splat(INFINITY));
        cosines start = d_fit.next_path(peaks, 0);
        for (size_t lobe = 0; lobe < std::min<size_t>(8 * d_count, grid.size()); ++lobe) {
            path peak = {start, {zero(), zero(), zero()}};
            real left = d_fit.refine(&peak, 1, wanted, 1e-5f);
            for (int k = 0; k < d_count; ++k) {
                const mask same =
                    phase_distance(grid, peak.direction, peaks[k].direction) < 0.05f;
                left = choose(hn::And(same, lefts[k] < INFINITY), splat(INFINITY), left);
            }
            for (int k = 0; k < d_count; ++k) {
                const mask higher = left < lefts[k];
                exchange(higher, peak, peaks[k]);
                exchange(higher, left, lefts[k]);
            }
            start = d_fit.other_path(start);
        }
    }

    //! Where the first paths leave much, it starts again on the horizon, then from the
    //! peaks, and then with each path in another lobe.
    real search(mask wanted, mask received, path* paths)
    {
        load_vectors(received);
        seed(d_fit, wanted, paths);
        real left = d_fit.refine(paths, d_count, wanted, settled());
        const auto is_open = [&]() HWY_ATTR {
            const real least = (is_crowded()  ? 0
                                : d_count > 2 ? 0.003f
                                              : 0.01f) *
                               d_weight[d_count - 1];
            wanted = hn::And(
                wanted,
                hn::And(is_beyond_chance(left, d_count > 2 ? 1 : 3), left > least));
            return any(wanted);
        };
        if (!is_open())
            return left;

        path others[max_elements];
        const auto attempt = [&](mask outright) HWY_ATTR {
            const real tried =
                d_fit.refine(others, d_count, hn::AndNot(outright, wanted), settled());
            const mask better = hn::And(wanted, hn::Or(outright, tried < left));
            for (int k = 0; k < d_count; ++k)
                paths[k] = choose_all(better, others[k], paths[k]);
            left = choose(better, tried, left);
        };
        std::copy_n(paths, d_count, others);
        const horizon& ground = d_batch.array.ground();
        path_fit level = fitter(ground.response, ground.beams);
        seed(level, wanted, others);
        level.refine(others, d_count, wanted, 0.1f);
        attempt(hn::FirstN(d, 0));
        if (is_open()) {
            load_vectors(received, false);
            find_peaks(wanted, others);
            load_vectors(received);
            // Under a diffuse sky, fitting would spend a path on the strongest source's
            // halo.
            attempt(left > (0.3f * d_count) * d_weight[d_count / 2]);
        }
        for (int k = 0; is_crowded() && k < d_count && is_open(); ++k) {
            std::copy_n(paths, d_count, others);
            std::swap(others[k], others[d_count - 1]);
            d_fit.next_path(others, d_count - 1);
            others[d_count - 1].direction = d_fit.other_path(paths[k].direction);
            std::swap(others[k], others[d_count - 1]);
            attempt(hn::FirstN(d, 0));
        }
        return d_fit.refine(paths, d_count, hn::FirstN(d, 0), 1);
    }

    //! They all share their memory.
    path_fit fitter(const manifold& array, const beam_grid& grid) const
    {
        const hearing& heard = d_batch.heard;
        return {array,
                grid,
                heard.any_deaf ? heard.alive : nullptr,
                d_vectors,
                d_count,
                d_count,
                reinterpret_cast<real*>(d_vectors + d_count * d_elements)};
    }

    //! MUSIC's measure, from 0 to 1.
    real share_in_subspace(complex* response) const
    {
        const hearing& heard = d_batch.heard;
        for (int n = 0; heard.any_deaf && n < d_elements; ++n)
            response[n] = heard.alive[n] * response[n];
        real share = zero();
        for (int k = 0; k < d_count; ++k)
            share = share + norm(inner_product(d_parts.vectors(d_count) + k * d_elements,
                                               response,
                                               d_elements));
        return at_most(share / squared_length(response, d_elements), 1.0f);
    }

    mask judge_paths(const path* paths, bool counted, source_found* sources) const
    {
        const scaled_matrix& matrix = d_batch.matrix;
        const window& length = d_batch.length;
        const int count = d_count, last = count - 1;
        // An eigenvector's misfit shows the array's errors, of which phases hide the
        // most.
        const float spare = float(freedom()) / count;
        real errors[max_elements], leakage[max_elements], misfit = zero();
        for (int i = 0; i < count; ++i) {
            leakage[i] = squared_length(d_fit.rest(i), d_elements) / d_weight[i];
            const mask unfit = leakage[i] > rare_chi_squared(spare + 1) * d_variance[i];
            misfit = hn::Max(
                misfit,
                hn::IfThenElseZero(unfit, ((1.5f + 4 / spare) / spare) * leakage[i]));
        }
        for (int i = 0; i < count; ++i)
            errors[i] =
                d_weight[i] * hn::Max(d_variance[i] + d_array.model_variance, misfit);
        symmetric covariances[max_elements];
        d_fit.propagate(errors, count, covariances);
        // Several strong sources can leave no single beam with enough of the power.
        real level = hn::IfThenElseZero(
            d_parts.value(0) > (1 + 3 * d_parts.by_chance(0, 0.05f)) * 3 * d_noise,
            splat(length.snapshots >= 4 * d_elements ? 2.0f : 0.0f));
        // The best of all beams takes about this many dimensions' share of any vector.
        const float looks = std::log(float(d_batch.array.beams().size())) + 3;
        // Paths that are more alike are one source that moves, or is spread a little. The
        // array's errors push such a pair apart, and then only its faint eigenvalue shows
        // it.
        const real ratio = d_strength[last] / d_strength[0];
        const real least_own =
            choose(ratio < (counted ? 0.005f : 0), splat(0.1f), splat(0.01f));
        mask all_real = matrix.usable;
        for (int k = 0; k < count; ++k) {
            real power = zero();
            for (int i = 0; i < count; ++i) {
                const real share = norm(d_fit.amplitude(k, i));
                power = power + share * d_strength[i] / d_weight[i];
            }
            complex response[max_elements];
            respond(d_array, paths[k].direction, response);
            const real share = beam_share(matrix, response, !d_array.learned());
            level = hn::Max(
                level,
                hn::IfThenElseZero(share > length.valid_share, splat(1.0f)) +
                    hn::IfThenElseZero(share > length.certain_share, splat(1.0f)));
            const real own = d_fit.own_share(k, count), fit = share_in_subspace(response);
            const mask real_source =
                hn::And(hn::And(own > least_own,
                                fit > std::min(0.5f, (count + looks) / d_elements)),
                        own * power > (0.7f * d_parts.by_chance(last)) * d_noise);
            all_real = hn::And(all_real, real_source);
            sources[k] = {
                paths[k].direction,
                {covariances[k],
                 paths[k].direction,
                 zero(),
                 decibels(at_least((1.0f / d_elements) * power / d_noise, 1e-6f)),
                 decibels(matrix.power),
                 fit,
                 hn::IfThenElseZero(real_source, splat(1.0f)),
                 2.0f * d_batch.heard.deaf_code}};
            for (int j = k; j > 0; --j)
                exchange(sources[j].known.snr_db > sources[j - 1].known.snr_db,
                         sources[j],
                         sources[j - 1]);
        }
        for (int k = 0; k < count; ++k)
            sources[k].known.level = level * sources[k].known.level;
        // A strong signal leaks into further eigenvalues, but hardly ever as a plane
        // wave. Few elements cannot tell. The limits are from a switched ring and a line
        // of USRPs.
        const real allowed =
            at_least(hn::MulAdd(splat(spare + 8), d_variance[last], 0.3f * ratio + 0.04f),
                     1 - looks / (d_elements - last));
        const mask leaked =
            hn::Or(hn::And(leakage[last] > allowed, ratio < (counted ? 2 : 0.03f)),
                   ratio < (!counted    ? 0
                            : spare > 3 ? 5e-4f
                                        : 3e-3f));
        return hn::AndNot(leaked, hn::And(all_real, level > 0.0f));
    }

    const analysis& d_batch;
    const manifold& d_array;
    signal_subspace& d_parts;
    const int d_elements, d_count;
    const real d_noise;
    complex* const d_vectors;
    path_fit d_fit;
    //! Of each eigenvector. The variance is per real dimension.
    real d_strength[max_elements], d_variance[max_elements], d_weight[max_elements];
};

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
