// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/signal_labels.h>

#include <algorithm>

namespace gr::svrdoa::kernel
{

namespace
{
constexpr size_t most_labels = 256;
constexpr double longest_memory = 256; // sightings

float likeness(const frame_spectra::vector& a, const frame_spectra::vector& b)
{
    cfloat sum = 0;
    for (size_t n = 0; n < a.size(); ++n)
        sum += a[n] * std::conj(b[n]);
    return std::norm(sum);
}
} // namespace

// A voice wanders by up to 5 kHz, and the channels beside it are further off than that.
signal_labels::signal_labels(double rate, size_t bins)
    : d_rate(rate), d_bin(rate / bins), d_same(std::min(5e3, rate / 20)),
      d_unit(std::pow(10, std::floor(std::log10(d_same / 20))))
{
}

signal_labels::label signal_labels::label_of(const spectral_signal& seen)
{
    const double centre = seen.centre * d_bin - d_rate / 2, spread = seen.spread * d_bin;
    const auto rounded = [&](double hertz) {
        return d_unit * std::round(hertz / d_unit);
    };
    auto best = d_known.end();
    for (auto each = d_known.begin(); each != d_known.end(); ++each) {
        const double distance = std::abs(centre - each->mean);
        const double reach = d_same + std::min(seen.error, 3.0) * d_bin +
                             2 * (spread + each->spread) +
                             2.5 * std::sqrt(each->variance);
        const bool same =
            distance < d_same / 2 ||
            (distance < reach && likeness(each->direction, seen.direction) > 0.7f);
        if (same && (best == d_known.end() || each->count > best->count))
            best = each;
    }
    if (best != d_known.end())
        std::rotate(best, best + 1, d_known.end());
    else {
        if (d_known.size() == most_labels)
            d_known.erase(d_known.begin());
        d_known.push_back({centre, 0, spread, 0, rounded(centre), {}});
    }

    known& own = d_known.back();
    const double gain = 1 / std::min(++own.count, longest_memory),
                 step = centre - own.mean;
    own.mean += gain * step;
    own.variance = (1 - gain) * (own.variance + gain * step * step);
    own.spread += gain * (spread - own.spread);
    own.direction = seen.direction;

    const auto is_off = [&] {
        return std::abs(own.mean - own.hertz) >
               std::max(0.06 * d_same, 1.5 * std::sqrt(gain * own.variance));
    };
    if (is_off())
        own.hertz = rounded(
            std::clamp(own.mean, own.hertz - 0.4 * d_same, own.hertz + 0.4 * d_same));
    return {own.hertz, std::sqrt(own.variance), own.count, is_off()};
}

} // namespace gr::svrdoa::kernel
