// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/dc_remover.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/dc_remover.cc"
#include <hwy/foreach_target.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

// Samples stay interleaved here. Several vectors at a time hide the latency of the sums.
constexpr size_t ways = 4, samples_per_step = ways * lanes / 2;

//! The \p way th vector of an endless run of \p value.
HWY_INLINE real repeated(cfloat value, size_t way)
{
    return lanes == 1 ? splat(way % 2 ? value.imag() : value.real())
                      : hn::OddEven(splat(value.imag()), splat(value.real()));
}

//! Writes each channel's mean, and returns the sum of their variances.
double run_moments(const cfloat* const* channels,
                   size_t size,
                   size_t count,
                   std::complex<double>* means)
{
    double variances = 0;
    for (size_t n = 0; n < size; ++n) {
        // Measured from the first sample, a constant has exactly its own value as its
        // mean.
        const cfloat origin = channels[n][0];
        const float* in = reinterpret_cast<const float*>(channels[n]);
        real sums[ways], squares[ways];
        for (size_t way = 0; way < ways; ++way)
            sums[way] = squares[way] = zero();
        size_t k = 0;
        for (; k + samples_per_step <= count; k += samples_per_step) {
            for (size_t way = 0; way < ways; ++way) {
                const real x =
                    hn::LoadU(d, in + 2 * k + way * lanes) - repeated(origin, way);
                sums[way] = sums[way] + x;
                squares[way] = hn::MulAdd(x, x, squares[way]);
            }
        }
        real re = zero(), im = zero(), energy = zero();
        for (size_t way = 0; way < ways; ++way) {
            re = hn::MulAdd(sums[way], repeated({1, 0}, way), re);
            im = hn::MulAdd(sums[way], repeated({0, 1}, way), im);
            energy = energy + squares[way];
        }
        std::complex<double> sum(total(re), total(im));
        double power = total(energy);
        for (; k < count; ++k) {
            sum += channels[n][k] - origin;
            power += std::norm(channels[n][k] - origin);
        }
        const double share = 1.0 / count;
        means[n] = std::complex<double>(origin) + share * sum;
        variances += share * power - std::norm(share * sum);
    }
    return variances;
}

void run_subtract(const cfloat* const* channels,
                  const cfloat* offsets,
                  size_t size,
                  size_t count,
                  cfloat* const* outputs)
{
    for (size_t n = 0; n < size; ++n) {
        const cfloat offset = offsets[n];
        const float* in = reinterpret_cast<const float*>(channels[n]);
        float* out = reinterpret_cast<float*>(outputs[n]);
        size_t k = 0;
        for (; k + samples_per_step <= count; k += samples_per_step)
            for (size_t way = 0; way < ways; ++way)
                hn::StoreU(hn::LoadU(d, in + 2 * k + way * lanes) - repeated(offset, way),
                           d,
                           out + 2 * k + way * lanes);
        for (; k < count; ++k)
            outputs[n][k] = channels[n][k] - offset;
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_moments);
HWY_EXPORT(run_subtract);

namespace
{

// One complex Gaussian exceeds this many times its variance once in 160,000 times.
constexpr double significant = 12;

// Without a rate, times are counted as for a typical receiver.
constexpr double typical_rate = 1e6;

} // namespace

dc_remover::dc_remover(int channels, double sample_rate, size_t block)
    : d_block(block),
      d_tenth_second(std::max(
          0.1 * (std::isnan(sample_rate) ? typical_rate : sample_rate) / block, 64.0)),
      d_block_mean(channels), d_since_change{vector(channels)},
      d_long_term{vector(channels)}, d_departures{{{1, vector(channels)},
                                                   {1.0 / 16, vector(channels)},
                                                   {1.0 / 256, vector(channels)}}},
      d_offsets(channels)
{
    d_changes.fill(-INFINITY);
}

void dc_remover::running_mean::add(const vector& block,
                                   double variance,
                                   double most_blocks)
{
    weight = std::min(weight, most_blocks / variance) + 1 / variance;
    const double gain = 1 / (variance * weight);
    for (size_t n = 0; n < mean.size(); ++n)
        mean[n] = gain > 0.999999 ? block[n] : mean[n] + gain * (block[n] - mean[n]);
}

bool dc_remover::offsets_changed(double variance)
{
    bool changed = false;
    for (departure& each : d_departures) {
        const double kept = 1 - each.smoothing;
        double size = 0;
        for (size_t n = 0; n < each.mean.size(); ++n) {
            each.mean[n] = kept * each.mean[n] +
                           each.smoothing * (d_block_mean[n] - d_since_change.mean[n]);
            size += std::norm(each.mean[n]);
        }
        each.variance =
            kept * kept * each.variance + each.smoothing * each.smoothing * variance;
        changed |= size > significant * (each.variance + 1 / d_since_change.weight);
    }
    return changed;
}

// Five changes within a tenth of a second are a signal, which is
// taken to last until the changes have paused for twice as long as those five took.
bool dc_remover::signal_near_centre() const
{
    const double span = d_changes.back() - d_changes.front();
    return span < d_tenth_second && d_blocks - d_changes.back() < 2 * span;
}

void dc_remover::measure(const cfloat* const* channels, size_t count)
{
    d_left = count;
    const double spread = HWY_DYNAMIC_DISPATCH(run_moments)(
        channels, d_offsets.size(), count, d_block_mean.data());
    const bool known = d_since_change.weight > 0;
    if (!std::isfinite(spread) || (known && 4 * count < d_block))
        return;
    ++d_blocks;
    const double variance = std::max(spread / count, 1e-60); // of the block's means
    if (known && offsets_changed(variance)) {
        // A step within a block changes that block's mean and the next one's.
        if (d_blocks - d_changes.back() > 1) {
            std::rotate(d_changes.begin(), d_changes.begin() + 1, d_changes.end());
            d_changes.back() = d_blocks;
        }
        d_since_change.weight = 0;
        for (departure& each : d_departures) {
            std::fill(each.mean.begin(), each.mean.end(), 0.0);
            each.variance = 0;
        }
    }
    d_since_change.add(d_block_mean, variance, 10 * d_tenth_second);

    // Samples that never vary, such as the zeros of a dropout, are no receiver's.
    const bool varies = spread > 0;
    if (varies && d_changes.back() > 0 &&
        d_blocks - d_changes.back() > d_tenth_second / 2)
        d_long_term = d_since_change;
    else if (varies)
        d_long_term.add(d_block_mean, variance, 10 * d_tenth_second);
    const running_mean& chosen =
        varies && signal_near_centre() ? d_long_term : d_since_change;
    for (size_t n = 0; n < d_offsets.size(); ++n)
        d_offsets[n] = cfloat(chosen.mean[n]);
}

void dc_remover::subtract(const cfloat* const* channels,
                          size_t count,
                          cfloat* const* outputs)
{
    HWY_DYNAMIC_DISPATCH(run_subtract)(
        channels, d_offsets.data(), d_offsets.size(), count, outputs);
    d_left -= count;
}

} // namespace gr::svrdoa::kernel
#endif
