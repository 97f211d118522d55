// SPDX-License-Identifier: GPL-3.0-or-later
// Splits a covariance into its strongest signal and the rest, knowing nothing of
// directions.
#if defined(SVRDOA_SIGNAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_SIGNAL_INL_H
#undef SVRDOA_SIGNAL_INL_H
#else
#define SVRDOA_SIGNAL_INL_H
#endif

#include "manifold-inl.h"
#include <gnuradio/svrdoa/kernel/tuned_array.h>
#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! One Hermitian matrix per lane, scaled to a mean diagonal of 1.
struct scaled_matrix {
    int elements;
    complex* upper; //!< row after row, without the diagonal
    real diagonal[max_elements];
    real gain[max_elements]; //!< the amplitude that each channel was divided by
    real power;              //!< the mean diagonal before scaling
    mask usable;             //!< finite, not zero, and possibly a covariance
    real trace;
    real energy; //!< the squared Frobenius norm
};

constexpr size_t upper_floats(int elements) { return elements * (elements - 1) * lanes; }

//! Copies the upper triangles of \p count matrices into lanes, unscaled.
HWY_INLINE void load_matrices(const cfloat* matrices, size_t count, scaled_matrix& matrix)
{
    const int elements = matrix.elements;
    float* diagonal = reinterpret_cast<float*>(matrix.diagonal);
    for (size_t lane = 0; lane < lanes; ++lane) {
        const cfloat* row = matrices + std::min(lane, count - 1) * elements * elements;
        float* out = reinterpret_cast<float*>(matrix.upper) + 2 * lane;
        for (int i = 0; i < elements; ++i, row += elements) {
            diagonal[i * lanes + lane] = row[i].real();
            for (int j = i + 1; j < elements; ++j, out += 2 * lanes)
                std::memcpy(out, row + j, sizeof(cfloat));
        }
    }
    for (int pair = 0; pair < elements * (elements - 1) / 2; ++pair) {
        complex entry;
        hn::LoadInterleaved2(
            d, reinterpret_cast<float*>(matrix.upper + pair), entry.re, entry.im);
        matrix.upper[pair] = entry;
    }
}

/*!
 * \brief Scales a loaded matrix. Unusable lanes become the identity.
 * \param equalise scale each channel by itself, for an array whose gains are unknown
 */
HWY_INLINE void scale_matrix(scaled_matrix& matrix, bool equalise)
{
    const int elements = matrix.elements;
    real power = zero(), least = zero();
    for (int n = 0; n < elements; ++n) {
        power = hn::MulAdd(splat(1.0f / elements), matrix.diagonal[n], power);
        least = hn::Min(least, matrix.diagonal[n]);
    }
    real scale[max_elements], trace = zero(), energy = zero(), cross_energy = zero();
    for (int n = 0; n < elements; ++n) {
        const real level = equalise ? matrix.diagonal[n] : power;
        const real root = hn::Sqrt(level);
        scale[n] = choose(level > std::numeric_limits<float>::min(), 1.0f / root, zero());
        matrix.gain[n] = root;
        matrix.diagonal[n] = matrix.diagonal[n] * scale[n] * scale[n];
        trace = trace + matrix.diagonal[n];
        energy = hn::MulAdd(matrix.diagonal[n], matrix.diagonal[n], energy);
    }
    complex* entry = matrix.upper;
    for (int i = 0; i < elements; ++i) {
        for (int j = i + 1; j < elements; ++j, ++entry) {
            *entry = scale[j] * (scale[i] * *entry);
            cross_energy = cross_energy + norm(*entry);
        }
    }
    energy = hn::MulAdd(splat(2.0f), cross_energy, energy);

    // No covariance has more energy than its trace squared. NaN fails every comparison.
    const mask plausible = hn::And(energy > 0.5f, energy < 1.01f * elements * elements);
    const mask usable = hn::AndNot(least < 0.0f, plausible);
    matrix.power = power;
    matrix.usable = usable;
    matrix.trace = choose(usable, trace, splat(float(elements)));
    matrix.energy = choose(usable, energy, splat(float(elements)));
    if (!any(hn::Not(usable)))
        return;
    for (int n = 0; n < elements; ++n) {
        matrix.diagonal[n] = choose(usable, matrix.diagonal[n], splat(1.0f));
        matrix.gain[n] = choose(usable, matrix.gain[n], splat(1.0f));
    }
    for (complex* each = matrix.upper; each != entry; ++each)
        *each = choose(usable, *each, complex_zero());
}

//! product = (matrix - shift I) x
inline void multiply(const scaled_matrix& matrix,
                     real shift,
                     const complex* x,
                     complex* HWY_RESTRICT product)
{
    const int elements = matrix.elements;
    for (int n = 0; n < elements; ++n)
        product[n] = (matrix.diagonal[n] - shift) * x[n];
    const complex* entry = matrix.upper;
    for (int i = 0; i + 1 < elements; ++i) {
        const complex own = x[i];
        complex sum = product[i];
        for (int j = i + 1; j < elements; ++j, ++entry) {
            add_product(sum, *entry, x[j]);
            add_times_conj(product[j], own, *entry);
        }
        product[i] = sum;
    }
}

//! The strongest signal in a scaled matrix. Powers are in the matrix's units.
struct signal {
    complex vector[max_elements]; //!< the principal eigenvector
    real trace;
    real eigenvalue;
    real noise;    //!< per element
    real variance; //!< of each real dimension of the vector, from noise alone
    real spread;   //!< the power of any further source, as a share of this one's
    real snr;      //!< per element
};

//! The column of matrix - shift I with the most energy: a dead element never has it.
HWY_INLINE void strongest_column(const scaled_matrix& matrix, real shift, complex* column)
{
    const int elements = matrix.elements;
    real energy[max_elements];
    for (int n = 0; n < elements; ++n) {
        const real excess = at_least(matrix.diagonal[n] - shift, 0.0f);
        energy[n] = excess * excess;
    }
    const complex* entry = matrix.upper;
    real most = splat(-1.0f), index = zero();
    for (int i = 0; i < elements; ++i) {
        real sum = energy[i];
        for (int j = i + 1; j < elements; ++j, ++entry) {
            const real each = norm(*entry);
            sum = sum + each;
            energy[j] = energy[j] + each;
        }
        index = choose(sum > most, splat(float(i)), index);
        most = hn::Max(most, sum);
    }
    complex unit[max_elements];
    for (int n = 0; n < elements; ++n)
        unit[n] = {hn::IfThenElseZero(index == splat(float(n)), splat(1.0f)), zero()};
    multiply(matrix, shift, unit, column);
}

/*!
 * \brief Power iteration, on the matrix less its noise.
 *
 * For one source that leaves a matrix of rank one, so a step or two are enough. \p image
 * receives (matrix - shift I) vector. Returns the lanes in which the two did not come
 * within
 * \p settled, as the squared cosine of their angle.
 */
HWY_INLINE mask principal_vector(const scaled_matrix& matrix,
                                 real shift,
                                 float settled,
                                 int most_steps,
                                 complex* vector,
                                 complex* image)
{
    const int elements = matrix.elements;
    strongest_column(matrix, shift, image);
    mask moving = matrix.usable;
    for (int n = 0; n < elements; ++n)
        vector[n] = complex_zero();
    real length = squared_length(image, elements);
    for (int step = 0; step < most_steps; ++step) {
        const real scale = inverse_root(length);
        for (int n = 0; n < elements; ++n)
            vector[n] = choose(moving, scale * image[n], vector[n]);
        multiply(matrix, shift, vector, image);
        length = squared_length(image, elements);
        const real along = inner_product(image, vector, elements).re;
        moving = hn::And(moving, along * along < settled * length);
        if (!any(moving))
            break;
    }
    return moving;
}

//! The noise, if the matrix is one source in white noise: the trace and the energy fix
//! it.
HWY_INLINE real noise_shift(const scaled_matrix& matrix)
{
    const float n = matrix.elements;
    const real surplus =
        at_least(matrix.energy - (1 / n) * matrix.trace * matrix.trace, 0.0f);
    return (1 / n) * (matrix.trace - hn::Sqrt((n / (n - 1)) * surplus));
}

//! The value that chi-squared exceeds once in a thousand times (Wilson-Hilferty).
inline float rare_chi_squared(float freedom)
{
    const float width = 2 / (9 * freedom);
    const float root = 1 - width + 3.09f * std::sqrt(width);
    return freedom * root * root * root;
}

/*!
 * \brief The power of what is neither the signal nor noise; 0 if chance explains it.
 *
 * B = P A P, with P projecting the signal out, is P diag(noise) P for one source. This is
 * the norm of what a least-squares fit of each channel's noise leaves of B. Three
 * elements leave almost nothing, so their noise is taken as equal within 3 dB instead.
 *
 * \param image (A - shift I) vector, and \p excess its component along the vector
 */
HWY_INLINE real unexplained_power(const scaled_matrix& matrix,
                                  const signal& found,
                                  const complex* image,
                                  real excess,
                                  real shift,
                                  float snapshots)
{
    const int elements = matrix.elements;
    if (elements == 2) // one source and its noise explain any such matrix
        return zero();
    const complex* vector = found.vector;
    complex partner[max_elements]; // B - shift P = A - shift I - v w^H - w v^H
    for (int n = 0; n < elements; ++n)
        partner[n] = image[n] - (0.5f * excess) * vector[n];

    real energy = zero();
    const complex* entry = matrix.upper;
    for (int i = 0; i + 1 < elements; ++i) {
        for (int j = i + 1; j < elements; ++j, ++entry) {
            complex explained = times_conj(vector[i], partner[j]);
            add_times_conj(explained, partner[i], vector[j]);
            energy = energy + norm(*entry - explained);
        }
    }
    energy = 2.0f * energy;

    // The fit's Gram matrix is diag(1 - 2 p) + p p^T with p = |v|^2: Sherman-Morrison.
    real rest_rest = zero(), rest_share = zero(), share_share = zero(), trace = zero();
    for (int n = 0; n < elements; ++n) {
        const real rest = matrix.diagonal[n] - shift - 2.0f * dot(vector[n], partner[n]);
        const real share = norm(vector[n]);
        const real weight = 1.0f / at_least(1.0f - 2.0f * share, 0.02f);
        energy = hn::MulAdd(rest, rest, energy);
        trace = trace + rest;
        rest_rest = hn::MulAdd(weight * rest, rest, rest_rest);
        rest_share = hn::MulAdd(weight * rest, share, rest_share);
        share_share = hn::MulAdd(weight * share, share, share_share);
    }
    const bool three = elements == 3;
    energy =
        energy - (three ? 0.5f * trace * trace
                        : rest_rest - rest_share * rest_share / (share_share + 1.0f));

    const float freedom = three ? 3 : elements * (elements - 3) + 1;
    const float per_snapshot = 1 / std::max(snapshots - 1, 1.0f);
    const float tolerance = three ? 0.2f : 1e-4f;
    const real noise_squared = found.noise * found.noise;
    const mask beyond_chance =
        energy > (rare_chi_squared(freedom) * per_snapshot + tolerance) * noise_squared;
    const real beyond = at_least(energy - (freedom * per_snapshot) * noise_squared, 0.0f);
    return hn::IfThenElseZero(beyond_chance,
                              hn::Sqrt((float(elements - 1) / (elements - 2)) * beyond));
}

//! signal::snr and signal::variance, for a signal of the power \p strength on all
//! elements.
HWY_INLINE void weigh_signal(
    real strength, float elements, float snapshots, real noise, real& snr, real& variance)
{
    const real ratio = noise / strength;
    snr = (1 / elements) / ratio;
    // Student's t: the noise level is itself an estimate.
    const float widening = 1 + 1.25f / ((elements - 1) * std::max(snapshots - 1, 1.0f));
    variance = (widening / (2 * snapshots)) * hn::MulAdd(ratio, ratio, ratio);
}

HWY_INLINE void find_signal(const scaled_matrix& matrix, float snapshots, signal& found)
{
    // Rounding in single precision hides any noise below this.
    constexpr float least_noise = 1e-6f;
    const int elements = matrix.elements;
    const float n = elements;
    const real trace = matrix.trace, shift = noise_shift(matrix);
    complex image[max_elements];
    principal_vector(matrix, shift, 0.9999f, 6, found.vector, image);
    const real excess = inner_product(image, found.vector, elements).re;

    // The principal vector takes up one snapshot's worth of the noise.
    const float spare = std::max(snapshots - 1, 1.0f);
    found.trace = trace;
    found.eigenvalue = excess + shift;
    found.noise =
        at_least((snapshots / spare / (n - 1)) * (trace - found.eigenvalue), least_noise);
    const real strength = at_least(found.eigenvalue - found.noise, 1e-6f);
    weigh_signal(strength, elements, snapshots, found.noise, found.snr, found.variance);
    found.spread =
        unexplained_power(matrix, found, image, excess, shift, snapshots) / strength;

    // The image is one free step further on.
    const real scale = inverse_root(squared_length(image, elements));
    for (int k = 0; k < elements; ++k)
        found.vector[k] = scale * image[k];
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
