// SPDX-License-Identifier: GPL-3.0-or-later
// Counts the sources in a covariance, on a receiver whose channels differ in noise.
#if defined(SVRDOA_COUNT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_COUNT_INL_H
#undef SVRDOA_COUNT_INL_H
#else
#define SVRDOA_COUNT_INL_H
#endif

#include "eigen-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

/*!
 * \brief The signal subspace, and how many of its dimensions are sources.
 *
 * An eigenvalue is a source if it stands above the mean of those from it on by more than
 * chance allows (Johnstone, 2001), once each channel's own noise has been allowed for.
 */
class signal_subspace
{
public:
    static size_t memory_for(int elements)
    {
        return eigensystem::memory_for(elements) + 3 * elements * elements;
    }

    signal_subspace(const scaled_matrix& matrix, float snapshots, real* memory)
        : d_matrix(matrix), d_snapshots(snapshots), d_elements(matrix.elements),
          d_vectors(reinterpret_cast<complex*>(memory)),
          d_gram(memory + 2 * d_elements * d_elements),
          d_parts(matrix, d_gram + d_elements * d_elements)
    {
    }

    real value(int rank) const
    {
        return at_least(d_parts.values[rank], least_value * d_elements);
    }

    //! The first \p count eigenvectors, one after another.
    const complex* vectors(int count)
    {
        for (; d_known < count; ++d_known)
            d_parts.vector(d_known, d_vectors + d_known * d_elements);
        return d_vectors;
    }

    //! The mean of the eigenvalues from \p rank on.
    real mean_from(int rank) const
    {
        real sum = zero();
        for (int k = rank; k < d_elements; ++k)
            sum = sum + value(k);
        return (1.0f / (d_elements - rank)) * sum;
    }

    //! Per element, beside \p sources, each of which takes up a snapshot's worth of it.
    real noise(int sources) const
    {
        return (d_snapshots / std::max(d_snapshots - sources, 1.0f)) * mean_from(sources);
    }

    //! From 1 to \p most, in the lanes that are \p wanted.
    //! \param expected so many are said to be there, so less evidence will do
    real count(int most, mask wanted, bool expected)
    {
        real sources = splat(1.0f);
        for (int rank = std::min<float>(most, d_snapshots - 1) - 1; rank > 0; --rank) {
            const real mean = mean_from(rank), excess = value(rank) - mean,
                       limit = by_chance(rank, expected ? 0 : shared_noise) * mean;
            const mask possible = hn::And(wanted, excess > limit);
            if (!any(possible))
                continue;
            const mask found =
                expected ? possible
                         : hn::And(possible,
                                   excess - unequal_noise(rank, mean) > 0.75f * limit);
            sources = choose(found, splat(rank + 1.0f), sources);
            wanted = hn::AndNot(found, wanted);
        }
        return sources;
    }

    /*!
     * \brief How far noise takes an eigenvalue above the mean, once in a thousand times.
     * \param shared the correlation of two channels' noise
     */
    float by_chance(int rank, float shared = 0) const
    {
        const float size = d_elements - rank,
                    error = 1 / std::max(d_snapshots - rank, 1.0f) + shared * shared;
        const float root = 1 + std::sqrt(size * error);
        const float width =
            root * std::sqrt(error) * std::cbrt(std::sqrt(error) + 1 / std::sqrt(size));
        // The mean holds that eigenvalue too, so it can be at most `size` times the mean.
        const float largest = root * root + 0.8f * width;
        return std::min(
            largest * size / (size + 0.5f * (largest - 1) * std::sqrt(error)) - 1,
            0.99f * (size - 1));
    }

private:
    //! Rounding hides what is less, as a share of the trace.
    static constexpr float least_value = 2e-6f;
    //! Coupling correlates the channels' noise by about this much.
    static constexpr float shared_noise = 0.02f;
    //! The channels' noise powers differ by about this share.
    static constexpr float noise_scatter = 0.3f;

    /*!
     * \brief What unequal noise adds to the eigenvalue \p rank, if it is no source.
     *
     * With P projecting out the stronger ones, this fits P diag(excess) P to what they
     * leave.
     */
    real unequal_noise(int rank, real mean)
    {
        const int size = d_elements;
        const complex* all = vectors(rank + 1);
        real ridge = splat((1 / std::max(d_snapshots - rank, 1.0f) + 1e-4f) /
                           (noise_scatter * noise_scatter));
        // Where any rest at all is some unequal noise, only the smaller values bound it.
        if ((size - rank) * (size - rank) <= size + 1) {
            const real ratio = mean / mean_from(rank + 1);
            ridge = hn::Max(ridge, at_most(0.01f * ratio * ratio * ratio, 100.0f));
        }
        real excess[max_elements];
        for (int i = 0; i < size; ++i) {
            excess[i] = d_matrix.diagonal[i] - mean;
            for (int k = 0; k < rank; ++k)
                excess[i] = excess[i] - (value(k) - mean) * norm(all[k * size + i]);
            for (int j = i; j < size; ++j) {
                complex entry = {splat(-float(i == j)), zero()};
                for (int k = 0; k < rank; ++k)
                    add_times_conj(entry, all[k * size + i], all[k * size + j]);
                d_gram[i * size + j] = d_gram[j * size + i] =
                    norm(entry) + (i == j ? ridge : zero());
            }
        }
        invert(d_gram, size);
        real sum = zero();
        for (int i = 0; i < size; ++i)
            for (int j = 0; j < size; ++j)
                sum = hn::MulAdd(
                    norm(all[rank * size + i]) * d_gram[i * size + j], excess[j], sum);
        return sum;
    }

    const scaled_matrix& d_matrix;
    const float d_snapshots;
    const int d_elements;
    int d_known = 0;
    complex* const d_vectors;
    real* const d_gram;
    const eigensystem d_parts;
};

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
