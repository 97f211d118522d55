// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/noise_floor.h>

#include <algorithm>
#include <numeric>

namespace gr::svrdoa::kernel
{

namespace
{
constexpr size_t stretch = 128, short_stretch = 32; // bins
constexpr double most_frames = 16;
constexpr double significant = 4.5; // deviations
} // namespace

noise_floor::noise_floor(int channels, size_t bins)
    : d_work(channels, bins), d_removed(std::min(d_work.channels() - 1, 2)),
      d_along(bins), d_noise(bins), d_levels(bins)
{
}

void noise_floor::leave_noise(const frame_spectra& spectra,
                              size_t first,
                              size_t count,
                              bool may_divide)
{
    d_work.copy(spectra, first, count);
    float strongest = 0;
    for (int rank = 0; rank < d_removed; ++rank) {
        const auto part = d_work.principal(first, count, 2);
        d_work.split(first, count, part.direction, true, d_along.data(), d_noise.data());
        strongest = std::max(strongest, part.power);
    }
    // Below this, rounding errors would be taken for the noise.
    const float least = 1e-11f * strongest;
    float sum = 0, peak = 0;
    for (size_t k = first; k < first + count; k += 4) {
        const float some = std::accumulate(&d_noise[k], &d_noise[k] + 4, 0.0f);
        sum += some;
        peak = std::max(peak, some);
    }
    // A peak that is left may be a third signal.
    if (may_divide && peak > 16 * sum / count && sum > least * count)
        for (size_t k = first; k < first + count; k += short_stretch)
            leave_noise(spectra, k, short_stretch, false);
}

void noise_floor::smooth_levels(float scale)
{
    constexpr int reach = 12;
    const int bins = d_noise.size();
    const auto at = [&](int k) { return double(d_noise[k & (bins - 1)]); };
    double sum = 0;
    for (int k = -reach - 1; k < reach; ++k)
        sum += at(k);
    for (int k = 0; k < bins; ++k) {
        sum += at(k + reach) - at(k - reach - 1);
        // Very narrow noise must not be averaged away.
        d_levels[k] =
            scale * std::max(sum / (2 * reach + 1), (at(k - 1) + at(k) + at(k + 1)) / 6);
    }
}

//! The mean square and the mean cube of a spectrum's expectation, for a mean of 1.
std::pair<double, double> noise_floor::moments(const std::vector<float>& noise) const
{
    // Bins are independent, so products of neighbours are free of their own scatter.
    const size_t bins = noise.size();
    double sum = 0, own = 0, squares = 0, cubes = 0;
    for (size_t k = 0; k < bins; ++k) {
        const double level = noise[k], pair = level * noise[(k + d_step) & (bins - 1)];
        sum += level;
        own += level * level;
        squares += pair;
        cubes += pair * noise[(k + 2 * d_step) & (bins - 1)];
    }
    const double mean = sum / bins, dimensions = d_work.channels() - d_removed;
    squares /= sum * mean;
    cubes /= sum * mean * mean;
    // In a band of a few bins they miss its edges, and a bin's own square tells more.
    const double narrow = own / (sum * mean * (1 + 1 / dimensions));
    return {squares, narrow > 4 ? std::max(cubes, squares * narrow) : cubes};
}

void noise_floor::measure(const frame_spectra& spectra, size_t samples)
{
    const size_t bins = d_noise.size(), step = (bins + samples - 1) / samples;
    for (size_t first = 0; first < bins; first += stretch)
        leave_noise(spectra, first, stretch, step == 1);
    // Without noise there are only rounding errors, whose shape means nothing.
    const float least = 1e-8f * spectra.principal(0, bins, 0).power / bins + 1e-37f;
    for (float& level : d_noise)
        level += least;
    const double dimensions = d_work.channels() - d_removed;
    // Taking out the strongest directions took more than their share of the noise.
    smooth_levels(1.2 * step / dimensions);

    d_step = step;
    const auto [squares, cubes] = moments(d_noise);
    if (!std::isfinite(cubes))
        return;

    d_variance = (2 + 1 / dimensions) / (dimensions * dimensions * samples);
    const double change = std::log(squares / cubes * d_cubes / d_squares);
    if (std::abs(change) > significant * std::sqrt(4 * d_variance * d_cubes / d_squares))
        d_frames = 0;
    d_frames = std::min(d_frames + 1, most_frames);
    d_squares += (squares - d_squares) / d_frames;
    d_cubes += (cubes - d_cubes) / d_frames;
}

double noise_floor::independence() const
{
    if (!known())
        return 1;
    const double share = d_squares / d_cubes;
    const double error = std::sqrt(d_variance / d_frames);
    if (-std::log(share) < std::max(significant * error, 0.04))
        return 1;
    return cautious(share, error);
}

// Too few costs a little sensitivity, and too many gives false bearings.
double noise_floor::cautious(double share, double error) const
{
    const double one = 1.0 / d_noise.size();
    return std::fmax(std::min(share * std::exp(-error / std::sqrt(share)), 1.0) - one,
                     one);
}

double noise_floor::independence_within(const std::vector<float>& weights)
{
    std::transform(d_noise.begin(),
                   d_noise.end(),
                   weights.begin(),
                   d_along.begin(),
                   std::multiplies());
    const auto [squares, cubes] = moments(d_along);
    return cautious(squares / cubes, std::sqrt(d_variance));
}

double independence_of_packets(
    const cfloat* const* channels, int size, size_t first, size_t end, size_t window)
{
    // A stream is as alike from one window to the next as it is within one.
    std::complex<double> between = 0, within = 0;
    double jumps = 0, steps = 0;
    size_t joints = 0;
    for (size_t k = first + window; k + 1 < end; k += window, ++joints) {
        for (int n = 0; n < size; ++n) {
            const cfloat* at = channels[n] + k;
            between += at[0] * std::conj(at[-1]);
            within += at[1] * std::conj(at[0]);
            jumps += std::norm(at[0] - at[-1]);
            for (int back = 1, most = std::min<size_t>(window - 1, 32); back <= most;
                 ++back)
                steps += std::norm(at[-back] - at[-back - 1]) / most;
        }
    }
    const bool jumpy = joints >= 2 && jumps > 8 * steps;
    if (!jumpy && !(joints >= 6 && std::abs(between) < 0.5 * std::abs(within)))
        return 0;

    // Each without its own signal. The arithmetic on bins does for samples too.
    frame_spectra samples(size, (window + 31) / 32 * 32);
    std::vector<float> along(samples.bins()), across(samples.bins());
    std::complex<double> lagged = 0;
    double power = 0;
    for (int count = 0; first + window <= end && count < 128; first += window, ++count) {
        for (int n = 0; n < size; ++n)
            std::copy_n(channels[n] + first, window, samples.row(n));
        samples.split(0,
                      samples.bins(),
                      samples.principal(0, window, 4).direction,
                      true,
                      along.data(),
                      across.data());
        const double energy = std::accumulate(across.begin(), across.end(), 1e-300);
        for (int n = 0; n < size; ++n)
            for (size_t k = 1; k < window; ++k)
                lagged += std::complex<double>(samples.row(n)[k] *
                                               std::conj(samples.row(n)[k - 1])) /
                          energy;
        power += 1 - 1.0 / window;
    }
    const double square = std::norm(lagged / power);
    // That of a first-order process, which is less than a band's with this correlation.
    return square < 0.3 ? 1 : jumpy ? (1 - square) / (1 + square) : 0;
}

} // namespace gr::svrdoa::kernel
