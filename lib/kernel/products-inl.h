// SPDX-License-Identifier: GPL-3.0-or-later
// Sums of x_i conj(x_j) in each lane, in tiles that fit the registers.
#if defined(SVRDOA_PRODUCTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_PRODUCTS_INL_H
#undef SVRDOA_PRODUCTS_INL_H
#else
#define SVRDOA_PRODUCTS_INL_H
#endif

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! Per channel, a plane of real and one of imaginary parts, \p Plane floats each.
template <size_t Plane>
struct run_of_samples {
    const float* planes;
    size_t size; //!< a whole number of vectors
    int channels;
    real* sums;
};

template <size_t Plane>
HWY_INLINE complex sample_at(const run_of_samples<Plane>& run, int channel, size_t k)
{
    const float* own = run.planes + 2 * Plane * channel + k;
    return {hn::Load(d, own), hn::Load(d, own + Plane)};
}

/*!
 * \brief Any number of samples, from one vector's worth on, in planes or where they lie.
 *
 * The last vector ends with the last sample, and is zero where it overlaps the one
 * before.
 */
template <class Load>
struct ragged_run {
    Load load; //!< (channel, sample) to a vector
    size_t size;
    int channels;
    real* sums;
};

//! Calls step(sample) for each vector, where sample(channel) loads it.
template <size_t Plane, class Step>
HWY_INLINE void for_each_vector(const run_of_samples<Plane>& run, Step step)
{
    for (size_t k = 0; k < run.size; k += lanes)
        step([&](int channel) HWY_ATTR { return sample_at(run, channel, k); });
}

template <class Load, class Step>
HWY_INLINE void for_each_vector(const ragged_run<Load>& run, Step step)
{
    size_t k = 0;
    for (; k + lanes <= run.size; k += lanes)
        step([&](int channel) HWY_ATTR { return run.load(channel, k); });
    if (k == run.size)
        return;
    const mask repeated = hn::FirstN(d, k + lanes - run.size);
    step([&](int channel) HWY_ATTR {
        return choose(repeated, complex_zero(), run.load(channel, run.size - lanes));
    });
}

//! Every pair within the \p Size channels from \p first on.
template <int Size, class Run>
HWY_INLINE void sum_triangle(const Run run, int first)
{
    complex sums[Size][Size];
    for (auto& row : sums)
        for (complex& sum : row)
            sum = complex_zero();
    for_each_vector(run, [&](auto sample) HWY_ATTR {
        complex x[Size];
        for (int i = 0; i < Size; ++i)
            x[i] = sample(first + i);
        for (int i = 0; i < Size; ++i) {
            real& power = sums[i][i].re;
            power = hn::MulAdd(x[i].im, x[i].im, hn::MulAdd(x[i].re, x[i].re, power));
            for (int j = i + 1; j < Size; ++j)
                add_times_conj(sums[i][j], x[i], x[j]);
        }
    });
    real* corner = run.sums + first * (run.channels + 1);
    for (int i = 0; i < Size; ++i) {
        corner[i * (run.channels + 1)] = sums[i][i].re;
        for (int j = i + 1; j < Size; ++j) {
            corner[i * run.channels + j] = sums[i][j].re;
            corner[j * run.channels + i] = sums[i][j].im;
        }
    }
}

//! \p Rows channels from \p top on, against \p Columns from \p left on.
template <int Rows, int Columns, class Run>
HWY_INLINE void sum_rectangle(const Run run, int top, int left)
{
    complex sums[Rows][Columns];
    for (auto& row : sums)
        for (complex& sum : row)
            sum = complex_zero();
    for_each_vector(run, [&](auto sample) HWY_ATTR {
        complex columns[Columns];
        for (int j = 0; j < Columns; ++j)
            columns[j] = sample(left + j);
        for (int i = 0; i < Rows; ++i) {
            const complex row = sample(top + i);
            for (int j = 0; j < Columns; ++j)
                add_times_conj(sums[i][j], row, columns[j]);
        }
    });
    for (int i = 0; i < Rows; ++i) {
        for (int j = 0; j < Columns; ++j) {
            run.sums[(top + i) * run.channels + left + j] = sums[i][j].re;
            run.sums[(left + j) * run.channels + top + i] = sums[i][j].im;
        }
    }
}

//! The pairs of up to \p Rows channels from \p top on with themselves and all later ones.
template <int Rows, class Run>
HWY_INLINE void sum_band(const Run run, int top)
{
    if constexpr (Rows > 1)
        if (top + Rows > run.channels)
            return sum_band<Rows - 1>(run, top);
    // Tiles are as large as the registers allow.
    constexpr int columns = Rows > 3 ? 2 : 1;
    sum_triangle<Rows>(run, top);
    int left = top + Rows;
    for (; left + columns <= run.channels; left += columns)
        sum_rectangle<Rows, columns>(run, top, left);
    for (; left < run.channels; ++left)
        sum_rectangle<Rows, 1>(run, top, left);
}

//! Fills run.sums with N x N vectors: real parts on and above the diagonal, imaginary
//! below.
template <class Run>
HWY_INLINE void sum_products(const Run run)
{
    constexpr int band = HWY_ARCH_X86 && lanes < 16 ? 3 : 4;
    // Five channels still fit in 32 registers, and a band of one would wait on itself.
    if (band == 4 && run.channels == 5)
        return sum_triangle<5>(run, 0);
    for (int top = 0; top < run.channels; top += band)
        sum_band<band>(run, top);
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
