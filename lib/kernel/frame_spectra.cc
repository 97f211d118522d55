// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/frame_spectra.h>

#include "product_sums.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/frame_spectra.cc"
#include <hwy/foreach_target.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

void run_split(frame_spectra& spectra,
               size_t first,
               size_t count,
               const cfloat* direction,
               bool remove,
               float* along,
               float* across)
{
    const int channels = spectra.channels();
    for (size_t k = first; k < first + count; k += lanes) {
        complex values[frame_spectra::most_channels], beam = complex_zero();
        for (int n = 0; n < channels; ++n)
            add_times_conj(
                beam, values[n] = load_samples(spectra.row(n) + k), splat(direction[n]));
        real rest = zero();
        for (int n = 0; n < channels; ++n) {
            const complex left = values[n] - beam * splat(direction[n]);
            rest = rest + norm(left);
            if (remove)
                store_samples(left, spectra.row(n) + k);
        }
        hn::StoreU(norm(beam), d, along + k);
        hn::StoreU(rest, d, across + k);
    }
}

void run_mix(const frame_spectra& from, const cfloat* matrix, frame_spectra& to)
{
    const int channels = from.channels();
    for (size_t k = 0; k < from.bins(); k += lanes) {
        for (int i = 0; i < channels; ++i) {
            complex sum = complex_zero();
            for (int j = 0; j < channels; ++j)
                add_product(
                    sum, splat(matrix[i * channels + j]), load_samples(from.row(j) + k));
            store_samples(sum, to.row(i) + k);
        }
    }
}

void run_fingerprint(const cfloat* samples, size_t count, fingerprint& found)
{
    // Each product has a sum of its own, so that none waits for another.
    complex power = complex_zero(), by_re[2] = {power, power}, by_im[2] = {power, power};
    // Whole steps of 16, so that every instruction set sees the same samples.
    const size_t used = count < 32 ? 0 : count / 16 * 16 - 16;
    for (size_t k = 0; k < used; k += lanes) {
        const complex now = load_samples(samples + k);
        power = {hn::MulAdd(now.re, now.re, power.re),
                 hn::MulAdd(now.im, now.im, power.im)};
        for (int lag : {0, 1}) {
            const complex later = load_samples(samples + k + fingerprint::lags[lag]);
            add_product(by_re[lag], now.re, later);
            add_product(by_im[lag], now.im, later);
        }
    }
    const float energy =
        std::max(total(power.re + power.im), std::numeric_limits<float>::min());
    found.power = energy / std::max<size_t>(used, 1);
    for (int lag : {0, 1})
        found.correlations[lag] = cfloat(total(by_re[lag].re + by_im[lag].im),
                                         total(by_re[lag].im - by_im[lag].re)) /
                                  energy;
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_split);
HWY_EXPORT(run_mix);
HWY_EXPORT(run_fingerprint);

frame_spectra::frame_spectra(int channels, size_t bins)
    : d_channels(std::min(channels, most_channels)), d_bins(bins),
      d_values(d_channels * bins), d_sums(std::make_unique<product_sums>(d_channels))
{
}

frame_spectra::~frame_spectra() = default;

void frame_spectra::copy(const frame_spectra& other, size_t first, size_t count)
{
    for (int n = 0; n < d_channels; ++n)
        std::copy_n(other.row(n) + first, count, row(n) + first);
}

void frame_spectra::clear(size_t first, size_t count)
{
    for (int n = 0; n < d_channels; ++n)
        std::fill_n(row(n) + first, count, cfloat());
}

void frame_spectra::mix(const frame_spectra& other, const cfloat* matrix)
{
    HWY_DYNAMIC_DISPATCH(run_mix)(other, matrix, *this);
}

void frame_spectra::split(size_t first,
                          size_t count,
                          const vector& direction,
                          bool remove,
                          float* along,
                          float* across)
{
    HWY_DYNAMIC_DISPATCH(run_split)(
        *this, first, count, direction.data(), remove, along, across);
}

frame_spectra::component
frame_spectra::principal(size_t first, size_t count, int steps) const
{
    const int size = d_channels;
    const cfloat* rows[most_channels];
    for (int n = 0; n < size; ++n)
        rows[n] = row(n);
    float sums[most_channels * most_channels] = {};
    for (size_t done = 0; done < count; done += product_sums::capacity) {
        const float* part = d_sums->take(
            rows, first + done, std::min(count - done, product_sums::capacity));
        std::transform(part, part + size * size, sums, sums, std::plus());
    }
    float trace = 0, least = INFINITY;
    for (int n = 0; n < size; ++n) {
        trace += sums[n * (size + 1)];
        least = std::min(least, sums[n * (size + 1)]);
    }
    component found = {};
    if (!(trace > 1e-30f && trace < INFINITY))
        return found;

    // Scaled, and less some of the noise, which makes the steps converge sooner.
    cfloat matrix[most_channels][most_channels];
    float most = -1, energies[most_channels] = {};
    for (int i = 0; i < size; ++i) {
        for (int j = i; j < size; ++j) {
            matrix[i][j] = cfloat(sums[i * size + j], sums[j * size + i]) / trace;
            matrix[j][i] = std::conj(matrix[i][j]);
        }
        matrix[i][i] = sums[i * (size + 1)] / trace;
        for (int j = 0; j < size; ++j)
            energies[i] += i == j ? 0 : std::norm(matrix[i][j]);
    }
    const int loudest = std::max_element(energies, energies + size) - energies;
    const float shift = std::max(least / trace - std::sqrt(2 * energies[loudest]), 0.0f);
    found.direction[loudest] = 1;
    for (int step = 0; step <= steps; ++step) {
        vector image;
        float length = 0;
        for (int i = 0; i < size; ++i) {
            image[i] = -shift * found.direction[i];
            for (int j = 0; j < size; ++j)
                image[i] += matrix[i][j] * found.direction[j];
            length += std::norm(image[i]);
        }
        most = std::sqrt(length);
        if (!(most > 1e-15f))
            break;
        for (int i = 0; i < size; ++i)
            found.direction[i] = image[i] / most;
    }
    found.power = (most + shift) * trace;
    found.rest = std::max(trace - found.power, 0.0f) / (size - 1);
    return found;
}

fingerprint fingerprint::of(const cfloat* samples, size_t count)
{
    fingerprint found;
    HWY_DYNAMIC_DISPATCH(run_fingerprint)(samples, count, found);
    return found;
}

} // namespace gr::svrdoa::kernel
#endif
