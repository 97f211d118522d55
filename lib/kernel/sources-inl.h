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
        return path_fit::memory_for(array.elements(), most, array.beams().size()) +
               2 * most * array.elements();
    }

    source_search(const analysis& batch, signal_subspace& parts, int count, real* memory)
        : d_batch(batch), d_array(batch.array.response()), d_parts(parts),
          d_elements(d_array.elements), d_count(count), d_noise(parts.noise(count)),
          d_vectors(reinterpret_cast<complex*>(memory)),
          d_fit(d_array,
                batch.array.beams(),
                batch.heard.any_deaf ? batch.heard.alive : nullptr,
                d_vectors,
                count,
                count,
                memory + 2 * count * d_elements)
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
     * \return the lanes in which every one of them is a plane wave of its own
     */
    mask find(mask wanted, source_found* sources)
    {
        // Equalising is right for channels that differ, and adds errors where they do
        // not.
        const mask alike = d_array.learned()
                               ? hn::FirstN(d, lanes)
                               : levels_alike(d_batch.matrix, d_batch.length.snapshots);
        path paths[max_elements] = {};
        load_vectors(alike);
        real left = search(wanted, paths);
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
            left = d_fit.refine(paths, d_count, hn::FirstN(d, 0), 1);
        }
        return judge_paths(paths, left, sources);
    }

private:
    int freedom() const
    {
        return std::max(d_count * (2 * (d_elements - d_count) - d_array.frame.unknowns()),
                        1);
    }

    //! A tenth of an error bar.
    float settled() const { return 0.01f / freedom(); }

    mask is_beyond_chance(real left) const
    {
        return left > rare_chi_squared(freedom()) * d_variance[d_count - 1] *
                              d_weight[d_count - 1] +
                          1e-8f;
    }

    //! \param received the lanes in which to undo the equalising
    void load_vectors(mask received)
    {
        const complex* unit = d_parts.vectors(d_count);
        const real scale = inverse_root(d_batch.matrix.power);
        for (int k = 0; k < d_count; ++k) {
            const real weight = hn::Sqrt(d_weight[k]);
            for (int n = 0; n < d_elements; ++n)
                d_vectors[k * d_elements + n] =
                    choose(received, weight * scale * d_batch.matrix.gain[n], weight) *
                    unit[k * d_elements + n];
        }
    }

    //! Adds one path after another. Where they leave much, each is sought again beside
    //! the others.
    real search(mask wanted, path* paths)
    {
        for (int k = 0; k < d_count; ++k) {
            paths[k].direction = d_fit.next_path(paths, k);
            if (k + 1 < d_count)
                d_fit.refine(paths, k + 1, wanted, 0.02f, 2);
        }
        real left = d_fit.refine(paths, d_count, wanted, settled());
        bool moved = false;
        for (int turn = 0; turn < std::min(d_count, 8); ++turn) {
            wanted = hn::And(hn::And(wanted, is_beyond_chance(left)),
                             left > 0.01f * d_weight[d_count - 1]);
            if (!any(wanted))
                break;
            moved = true;
            std::rotate(paths, paths + 1, paths + d_count);
            path others[max_elements];
            std::copy_n(paths, d_count, others);
            others[d_count - 1].direction = d_fit.next_path(paths, d_count - 1);
            const real tried = d_fit.refine(others, d_count, wanted, settled());
            const mask better = hn::And(wanted, tried < 0.99f * left);
            for (int k = 0; k < d_count; ++k)
                paths[k] = choose_all(better, others[k], paths[k]);
            left = choose(better, tried, left);
        }
        return moved ? d_fit.refine(paths, d_count, hn::FirstN(d, 0), 1) : left;
    }

    mask judge_paths(const path* paths, real left, source_found* sources) const
    {
        const scaled_matrix& matrix = d_batch.matrix;
        const window& length = d_batch.length;
        const int count = d_count, last = count - 1;
        // An eigenvector's misfit shows the array's errors, of which phases hide the
        // most.
        const mask unfit = is_beyond_chance(left);
        const float spare = float(freedom()) / count;
        real errors[max_elements], leakage[max_elements];
        for (int i = 0; i < count; ++i) {
            leakage[i] = squared_length(d_fit.rest(i), d_elements) / d_weight[i];
            const real misfit =
                hn::IfThenElseZero(unfit, ((1.5f + 4 / spare) / spare) * leakage[i]);
            errors[i] =
                d_weight[i] * hn::Max(d_variance[i] + d_array.model_variance, misfit);
        }
        // Several strong sources can leave no single beam with enough of the power.
        real level = hn::IfThenElseZero(
            d_parts.value(0) > (1 + 3 * d_parts.by_chance(0, 0.05f)) * 3 * d_noise,
            splat(length.snapshots >= 4 * d_elements ? 2.0f : 0.0f));
        mask all_real = matrix.usable;
        for (int k = 0; k < count; ++k) {
            real power = zero(), weight = splat(tiny), variance = zero(),
                 unexplained = zero();
            for (int i = 0; i < count; ++i) {
                const real share = norm(d_fit.amplitude(k, i));
                power = power + share * d_strength[i] / d_weight[i];
                weight = weight + share;
                variance = hn::MulAdd(share, errors[i], variance);
                unexplained = hn::MulAdd(share, leakage[i], unexplained);
            }
            complex response[max_elements];
            respond(d_array, paths[k].direction, response);
            const real share = beam_share(matrix, response, !d_array.learned());
            level = hn::Max(
                level,
                hn::IfThenElseZero(share > length.valid_share, splat(1.0f)) +
                    hn::IfThenElseZero(share > length.certain_share, splat(1.0f)));
            const real own = d_fit.own_share(k, count),
                       fit = at_least(1.0f - unexplained / weight, 0.0f);
            const mask real_source =
                hn::And(hn::And(own > least_own_share, fit > 0.5f),
                        own * power > (0.7f * d_parts.by_chance(last)) * d_noise);
            all_real = hn::And(all_real, real_source);
            sources[k] = {
                paths[k].direction,
                {(variance / weight) * paths[k].spread,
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
        // wave.
        const mask faint = d_strength[last] < 0.03f * d_strength[0];
        const mask leaked =
            hn::And(faint,
                    leakage[last] >
                        hn::MulAdd(splat(2 * spare + 8), d_variance[last], splat(0.04f)));
        return hn::AndNot(leaked, hn::And(all_real, level > 0.0f));
    }

    //! Paths that are more alike are one source that moves, or is spread a little.
    static constexpr float least_own_share = 0.01f;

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
