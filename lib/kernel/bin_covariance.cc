// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/bin_covariance.h>
#include "require.h"
#include "scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/bin_covariance.cc"
#include <hwy/foreach_target.h>

#include "products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

// Frames wait until there are this many, so that the totals are read and written less
// often.
constexpr size_t batch = 8;
constexpr size_t plane = batch * lanes;

//! From one vector of bins to the next. The odd length keeps them from sharing cache
//! sets.
constexpr size_t stride(int channels) { return 2 * plane * channels + lanes; }

//! \p waiting holds, for each vector of bins, the planes of every channel.
void run_add(const cfloat* spectrum,
             size_t bins,
             int channels,
             int channel,
             size_t frame,
             float* waiting)
{
    float* out = waiting + 2 * plane * channel + frame * lanes;
    for (size_t bin = 0; bin < bins; bin += lanes, out += stride(channels)) {
        complex value;
        hn::LoadInterleaved2(
            d, reinterpret_cast<const float*>(spectrum + bin), value.re, value.im);
        hn::Store(value.re, d, out);
        hn::Store(value.im, d, out + plane);
    }
}

void run_accumulate(
    const float* waiting, size_t frames, size_t bins, int channels, float* totals)
{
    const size_t size = channels * channels;
    real* sums = reinterpret_cast<real*>(scratch(size * lanes));
    real* total = reinterpret_cast<real*>(totals);
    for (size_t bin = 0; bin < bins; bin += lanes, waiting += stride(channels)) {
        sum_products(run_of_samples<plane>{waiting, frames * lanes, channels, sums});
        for (size_t k = 0; k < size; ++k, ++total)
            *total = *total + sums[k];
    }
}

void run_take(float* totals, size_t bins, int channels, float scale, cfloat* matrices)
{
    const size_t size = channels * channels;
    complex* entries = reinterpret_cast<complex*>(scratch(2 * size * lanes));
    real* total = reinterpret_cast<real*>(totals);
    for (size_t bin = 0; bin < bins; bin += lanes, total += size) {
        for (int i = 0; i < channels; ++i) {
            entries[i * channels + i] = {scale * total[i * channels + i], zero()};
            for (int j = i + 1; j < channels; ++j) {
                entries[i * channels + j] = {scale * total[i * channels + j],
                                             scale * total[j * channels + i]};
                entries[j * channels + i] = conj(entries[i * channels + j]);
            }
        }
        store_rows(&entries->re,
                   lanes,
                   2 * size,
                   reinterpret_cast<float*>(matrices + bin * size));
        std::fill_n(totals + bin * size, size * lanes, 0.0f);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_add);
HWY_EXPORT(run_accumulate);
HWY_EXPORT(run_take);

void check_bins(int channels, int bins)
{
    require(channels >= 2 && channels <= max_elements,
            "there must be 2 to ",
            max_elements,
            " channels, not ",
            channels);
    const int most = std::min(65536, (1 << 24) / (channels * channels));
    require(bins >= 64 && bins <= most && (bins & (bins - 1)) == 0,
            "the bins must be a power of two from 64 to ",
            most,
            ", not ",
            bins);
}

struct bin_covariance::memory {
    hwy::AlignedFreeUniquePtr<float[]> waiting, totals;
};

bin_covariance::bin_covariance(int channels, size_t bins)
    : d_channels(channels), d_bins(bins)
{
    require(bins > 0 && bins % 16 == 0, "the bins must be a multiple of 16, not ", bins);
    const size_t totals = bins * channels * channels;
    d_memory.reset(new memory{
        hwy::AllocateAligned<float>((2 * HWY_NAMESPACE::batch * channels + 1) * bins),
        hwy::AllocateAligned<float>(totals)});
    if (!d_memory->waiting || !d_memory->totals)
        throw std::bad_alloc();
    clear();
}

void bin_covariance::clear()
{
    std::fill_n(d_memory->totals.get(), d_bins * d_channels * d_channels, 0.0f);
    d_frames = d_waiting = 0;
}

bin_covariance::~bin_covariance() = default;

void bin_covariance::add(int channel, const cfloat* spectrum)
{
    HWY_DYNAMIC_DISPATCH(run_add)(
        spectrum, d_bins, d_channels, channel, d_waiting, d_memory->waiting.get());
    if (channel + 1 < d_channels)
        return;
    ++d_frames;
    if (++d_waiting == HWY_NAMESPACE::batch)
        accumulate();
}

void bin_covariance::accumulate()
{
    HWY_DYNAMIC_DISPATCH(run_accumulate)(
        d_memory->waiting.get(), d_waiting, d_bins, d_channels, d_memory->totals.get());
    d_waiting = 0;
}

void bin_covariance::take(cfloat* matrices)
{
    if (d_waiting)
        accumulate();
    HWY_DYNAMIC_DISPATCH(run_take)(d_memory->totals.get(),
                                   d_bins,
                                   d_channels,
                                   1.0f / std::max<size_t>(d_frames, 1),
                                   matrices);
    d_frames = 0;
}

} // namespace gr::svrdoa::kernel
#endif
