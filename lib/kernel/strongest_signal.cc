// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/strongest_signal.h>

#include <algorithm>
#include <numeric>

namespace gr::svrdoa::kernel
{

namespace
{
constexpr int most_tries = 5;
// A signal ends 22 dB below its peak, and another lies beyond a valley 15 dB deep.
constexpr float edge_level = 0.006f, valley_level = 0.03f;

float around(const std::vector<float>& values, size_t k)
{
    const size_t last = values.size() - 1;
    return (values[(k + last) & last] + values[k] + values[(k + 1) & last]) / 3;
}
} // namespace

strongest_signal::strongest_signal(int channels, size_t bins)
    : d_work(channels, bins), d_along(bins), d_across(bins)
{
}

//! The beam's mean level where there is no narrow signal, from the median of some bins.
float strongest_signal::typical_level()
{
    d_sorted.clear();
    for (size_t k = 0; k < d_along.size(); k += d_along.size() / 128)
        d_sorted.push_back(d_along[k]);
    const auto middle = d_sorted.begin() + d_sorted.size() / 2;
    std::nth_element(d_sorted.begin(), middle, d_sorted.end());
    return *middle / std::log(2.0f);
}

//! The highest bin of the eight in a row that stand highest.
size_t strongest_signal::seed(const std::vector<float>& noise, float typical) const
{
    size_t best = 0;
    float most = -INFINITY;
    for (size_t first = 0; first + 8 <= d_along.size(); first += 4) {
        float sum = 0;
        for (size_t k = first; k < first + 8; ++k)
            sum += d_along[k] - 2 * std::max(noise[k], typical);
        if (sum > most) {
            most = sum;
            best = first;
        }
    }
    return std::max_element(&d_along[best], &d_along[best] + 8) - d_along.data();
}

//! Each bin votes for or against belonging to it, and it ends where the votes peak.
void strongest_signal::grow(spectral_signal& found,
                            size_t seed,
                            const std::vector<float>& noise,
                            float typical) const
{
    const float least = std::max(typical, edge_level * d_along[seed]);
    const float others = 4 * (d_work.channels() - 1);
    for (const int step : {-1, 1}) {
        size_t edge = seed;
        float votes = 0, most = 0;
        for (size_t k = seed + step; k < d_along.size() && votes > most - 12; k += step) {
            const float floor = std::max(noise[k], least);
            const bool foreign = d_across[k] > 0.25f * d_along[k] + others * floor;
            votes += foreign ? -4 : std::min(d_along[k] / floor, 4.0f) - 1.5f;
            if (votes > most) {
                most = votes;
                edge = k;
            }
        }
        (step < 0 ? found.first : found.end) = edge + (step > 0);
    }
}

//! The best signal that lies near this direction.
std::optional<spectral_signal>
strongest_signal::follow(const frame_spectra::vector& direction,
                         const std::vector<float>& noise)
{
    const size_t bins = d_along.size();
    d_work.split(0, bins, direction, false, d_along.data(), d_across.data());
    float typical = typical_level();
    const double mean_noise = std::accumulate(noise.begin(), noise.end(), 0.0) / bins;
    spectral_signal wide, found;
    wide.direction = direction;
    wide.power = typical > 1.5 * mean_noise ? (typical - mean_noise) * bins : 0;

    const size_t peak = seed(noise, typical);
    found.first = peak - std::min<size_t>(peak, 1);
    found.end = std::min(peak + 2, bins);
    for (int pass = 0; pass < 2; ++pass) {
        found.direction =
            d_work.principal(found.first, found.end - found.first, 3).direction;
        // A few bins of a weak signal tell its direction less well than the whole band
        // did.
        const bool weak = pass == 0 && d_along[peak] < 40 * noise[peak];
        if (!weak) {
            d_work.split(
                0, bins, found.direction, false, d_along.data(), d_across.data());
            typical = std::min(typical, std::max(typical_level(), 0.1f * typical));
        }
        grow(found, peak, noise, typical);
    }

    double evidence = 0, moment = 0, squares = 0;
    for (size_t k = found.first; k < found.end; ++k) {
        const float floor = std::max(noise[k], typical);
        const double excess = std::max(d_along[k] - floor, 0.0f),
                     place = double(k) - peak;
        evidence += d_along[k] / floor - 1;
        found.power += excess;
        moment += excess * place;
        squares += excess * place * place;
    }
    const double width = found.end - found.first, channels = d_work.channels();
    if (!(evidence > 20 + 2 * channels + 4 * std::sqrt(channels * width) &&
          found.power > wide.power))
        return wide.power > 0 ? std::optional(wide) : std::nullopt;
    moment /= found.power;
    found.centre = peak + moment;
    // Less what the frame's own length adds to a tone.
    found.spread =
        std::sqrt(std::max(squares / found.power - moment * moment - 0.8, 0.0));
    found.error = 0.05 + width / std::sqrt(evidence);
    return found;
}

std::optional<spectral_signal> strongest_signal::find(frame_spectra& spectra,
                                                      const std::vector<float>& noise)
{
    const size_t bins = d_along.size();
    std::optional<spectral_signal> best;
    d_work.copy(spectra, 0, bins);
    for (int count = 0; count < most_tries; ++count) {
        const auto part = d_work.principal(0, bins, 8);
        if (best && part.power - part.rest < best->power)
            break;
        const auto found = follow(part.direction, noise);
        if (found && (!best || found->power > best->power))
            best = found;
        if (!found || found->wide())
            break;
        d_work.clear(found->first, found->end - found->first);
    }
    d_wanted.clear();
    if (best)
        mark_others(spectra, *best, noise);
    return best;
}

void strongest_signal::mark_others(frame_spectra& spectra,
                                   const spectral_signal& found,
                                   const std::vector<float>& noise)
{
    const size_t bins = d_along.size();
    spectra.split(0, bins, found.direction, false, d_along.data(), d_across.data());
    // Two signals on one frequency stay together, so that the error bar shows it.
    size_t first = found.first, end = found.end;
    if (!found.wide()) {
        const float valley =
            valley_level *
            *std::max_element(&d_along[first], &d_along[first] + (end - first));
        const auto is_high = [&](size_t k) {
            return around(d_along, k) + around(d_across, k) >
                   valley + 3 * spectra.channels() * noise[k];
        };
        while (first > 0 && is_high(first - 1))
            --first;
        while (end < bins && is_high(end))
            ++end;
    }
    const float others = 3 * (spectra.channels() - 1) + 6;
    const float least = found.wide() ? 10 * found.power / bins : 0;
    const double mirror = bins - found.centre,
                 reach = 3 + (found.end - found.first) / 2.0;
    float highest = 0;
    for (size_t k = 0; k < bins; ++k)
        highest = k >= first && k < end ? highest : std::max(highest, d_across[k]);
    double evidence = 0;
    d_wanted.assign(bins, 1);
    for (size_t k = 0; k < bins; ++k) {
        const float level = around(d_across, k);
        if (level < others * noise[k] + least || (k >= first && k < end))
            continue;
        // A receiver's faint image of the signal is no reason to filter.
        const bool image = level < 1e-3 * found.power && std::abs(k - mirror) < 4 * reach;
        evidence += image ? 0 : d_across[k] / (others * noise[k] + least);
        // Far skirts are left in, or hardly any of the band would remain.
        if (level > std::min<float>(3e-5 * found.power, 1e-3f * highest))
            d_wanted[k] = 0;
    }
    if (evidence < 8)
        d_wanted.clear();
}

} // namespace gr::svrdoa::kernel
