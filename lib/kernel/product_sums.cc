// SPDX-License-Identifier: GPL-3.0-or-later
#include "product_sums.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/product_sums.cc"
#include <hwy/foreach_target.h>

#include "products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

// Samples are kept as planes of real and of imaginary parts, so that products need no
// shuffles. The odd length keeps the planes from sharing cache sets.
constexpr size_t plane = product_sums::capacity + 16;

void run_append(const cfloat* const* inputs,
                int channels,
                size_t offset,
                size_t count,
                float* HWY_RESTRICT planes)
{
    for (int n = 0; n < channels; ++n, planes += 2 * plane) {
        const float* in = reinterpret_cast<const float*>(inputs[n] + offset);
        if (count < lanes) {
            for (size_t k = 0; k < count; ++k) {
                planes[k] = in[2 * k];
                planes[plane + k] = in[2 * k + 1];
            }
            continue;
        }
        for (size_t next = 0; next < count; next += lanes) {
            const size_t k = std::min(next, count - lanes); // the last vector overlaps
            complex sample;
            hn::LoadInterleaved2(d, in + 2 * k, sample.re, sample.im);
            hn::StoreU(sample.re, d, planes + k);
            hn::StoreU(sample.im, d, planes + plane + k);
        }
    }
}

//! Adds neighbours, again and again, until \p Width vectors have become one.
template <size_t Width>
HWY_INLINE real folded(const real* vectors, const real* end)
{
    if (vectors >= end)
        return zero();
    if constexpr (Width == 1)
        return *vectors;
#if HWY_TARGET != HWY_SCALAR
    else {
        const real low = folded<Width / 2>(vectors, end),
                   high = folded<Width / 2>(vectors + Width / 2, end);
        return hn::ConcatEven(d, high, low) + hn::ConcatOdd(d, high, low);
    }
#endif
}

//! Leaves N x N sums at the start of \p sums, which has a vector for each.
template <class Load>
HWY_INLINE void sum_run(Load load, size_t size, int channels, float* sums)
{
    real* vectors = reinterpret_cast<real*>(sums);
    sum_products(ragged_run<Load>{load, size, channels, vectors});
    for (size_t k = 0, count = channels * channels; k < count; k += lanes)
        vectors[k / lanes] = folded<lanes>(vectors + k, vectors + count);
}

void run_sums(float* planes, size_t size, int channels, float* sums)
{
    for (float* own = planes; size < lanes && own < planes + 2 * plane * channels;
         own += plane)
        hn::Store(hn::IfThenElseZero(hn::FirstN(d, size), hn::Load(d, own)), d, own);
    const auto load = [planes](int channel, size_t k) HWY_ATTR {
        const float* own = planes + 2 * plane * channel + k;
        return complex{hn::LoadU(d, own), hn::LoadU(d, own + plane)};
    };
    sum_run(load, std::max(size, lanes), channels, sums);
}

void run_sums_in_place(const cfloat* const* rows, size_t size, int channels, float* sums)
{
    sum_run([rows](int channel, size_t k)
                HWY_ATTR { return load_samples(rows[channel] + k); },
            size,
            channels,
            sums);
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_append);
HWY_EXPORT(run_sums);
HWY_EXPORT(run_sums_in_place);

namespace
{

constexpr size_t most_lanes = 16;

size_t plane_floats(int channels) { return 2 * channels * HWY_NAMESPACE::plane; }

} // namespace

product_sums::product_sums(int channels)
    : d_channels(channels),
      d_memory(hwy::AllocateAligned<float>(plane_floats(channels) + width() * most_lanes))
{
    if (!d_memory)
        throw std::bad_alloc();
}

void product_sums::append(const cfloat* const* channels, size_t offset, size_t count)
{
    HWY_DYNAMIC_DISPATCH(run_append)(
        channels, d_channels, offset, count, &d_memory[d_size]);
    d_size += count;
}

const float*
product_sums::take(const cfloat* const* channels, size_t offset, size_t count)
{
    constexpr int most_in_place = 5;
    if (d_size || count < most_lanes || d_channels > most_in_place) {
        append(channels, offset, count);
        return take();
    }
    const cfloat* rows[most_in_place];
    for (int n = 0; n < d_channels; ++n)
        rows[n] = channels[n] + offset;
    float* sums = &d_memory[plane_floats(d_channels)];
    HWY_DYNAMIC_DISPATCH(run_sums_in_place)(rows, count, d_channels, sums);
    return sums;
}

const float* product_sums::take()
{
    float* sums = &d_memory[plane_floats(d_channels)];
    HWY_DYNAMIC_DISPATCH(run_sums)(d_memory.get(), d_size, d_channels, sums);
    d_size = 0;
    return sums;
}

} // namespace gr::svrdoa::kernel
#endif
