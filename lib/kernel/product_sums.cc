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

HWY_INLINE void reduce(float* sums, size_t count)
{
    // Adding neighbours, again and again, reduces all the vectors at once.
    for (size_t width = lanes; width > 1; width /= 2) {
        for (size_t k = 0; k < count * width / 2; k += lanes) {
            real even, odd;
            hn::LoadInterleaved2(d, sums + 2 * k, even, odd);
            hn::Store(even + odd, d, sums + k);
        }
    }
}

//! Leaves \p count sums at the start of \p sums, which has a vector for each and one
//! more.
void run_sums(float* planes, size_t size, int channels, size_t count, float* sums)
{
    const size_t whole = size / lanes * lanes;
    if (whole < size) {
        const mask filled = hn::FirstN(d, size - whole);
        for (float* last = planes + whole; last < planes + 2 * plane * channels;
             last += plane)
            hn::Store(hn::IfThenElseZero(filled, hn::Load(d, last)), d, last);
    }
    const run_of_samples<plane> run = {planes,
                                       whole < size ? whole + lanes : size,
                                       channels,
                                       reinterpret_cast<real*>(sums)};
    sum_products(run);

    reduce(sums, count);
}

void run_sums_in_place(const cfloat* const* rows, size_t size, int channels, float* sums)
{
    sum_products(run_in_place{rows, size, channels, reinterpret_cast<real*>(sums)});
    reduce(sums, channels * channels);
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
    : d_channels(channels), d_memory(hwy::AllocateAligned<float>(
                                plane_floats(channels) + (width() + 1) * most_lanes))
{
    if (!d_memory)
        throw std::bad_alloc();
    // The reduction may read this far; stray denormals would slow it.
    std::fill_n(&d_memory[plane_floats(channels)], (width() + 1) * most_lanes, 0.0f);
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
    if (d_size || count % most_lanes || d_channels > most_in_place) {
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
    HWY_DYNAMIC_DISPATCH(run_sums)(d_memory.get(), d_size, d_channels, width(), sums);
    d_size = 0;
    return sums;
}

} // namespace gr::svrdoa::kernel
#endif
