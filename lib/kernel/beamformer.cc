// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/beamformer.h>
#include "levelled_covariance.h"
#include "require.h"
#include <gnuradio/svrdoa/kernel/covariance.h>
#include <functional>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/beamformer.cc"
#include <hwy/foreach_target.h>

#include "lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! y = sum_n conj(w[n]) x[n], with w going from \p before to \p after in \p fade samples.
void run_beam(const cfloat* const* channels,
              int elements,
              size_t count,
              const cfloat* before,
              const cfloat* after,
              size_t fade,
              cfloat* beam)
{
    const auto sum_at =
        [&](const cfloat* const* rows, size_t first, const cfloat* weights) {
            complex sum = complex_zero();
            for (int n = 0; n < elements; ++n)
                add_times_conj(sum, load_samples(rows[n] + first), splat(weights[n]));
            return sum;
        };
    const auto beam_at = [&](const cfloat* const* rows, size_t first, size_t place) {
        const complex sum = sum_at(rows, first, after);
        if (place >= fade)
            return sum;
        const real left = at_least(1.0f - (1.0f / fade) * hn::Iota(d, float(place)), 0);
        // A smooth step, whose slope has no jumps either.
        return sum +
               left * left * (3.0f - 2.0f * left) * (sum_at(rows, first, before) - sum);
    };
    size_t first = 0;
    for (; first + lanes <= count; first += lanes)
        store_samples(beam_at(channels, first, first), beam + first);
    if (first == count)
        return;
    cfloat padded[max_elements][lanes] = {}, last[lanes];
    const cfloat* rows[max_elements];
    for (int n = 0; n < elements; ++n) {
        std::copy(channels[n] + first, channels[n] + count, padded[n]);
        rows[n] = padded[n];
    }
    store_samples(beam_at(rows, 0, first), last);
    std::copy_n(last, count - first, beam + first);
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_beam);

namespace
{

//! Another source must be this much stronger to take the beam, in dB.
constexpr float hysteresis = 3;
//! A source's responses in two windows overlap by more than this.
constexpr double same_source = 0.8;

bool is_finite(cfloat value) { return std::isfinite(value.real() + value.imag()); }

//! a^H R b
std::complex<double> correlation(const std::vector<cfloat>& a,
                                 const std::vector<cfloat>& covariance,
                                 const std::vector<cfloat>& b)
{
    using wide = std::complex<double>;
    wide sum = 0;
    for (size_t i = 0; i < a.size(); ++i)
        for (size_t j = 0; j < b.size(); ++j)
            sum +=
                wide(std::conj(a[i])) * wide(covariance[i * b.size() + j]) * wide(b[j]);
    return sum;
}

} // namespace

void require_beam_window(long snapshots)
{
    constexpr long least = 16, most = 1 << 18;
    require(snapshots >= least && snapshots <= most,
            "a beam takes ",
            least,
            " to ",
            most,
            " snapshots, not ",
            snapshots);
}

size_t usual_beam_window(double sample_rate)
{
    return sample_rate > 0
               ? 1 << std::lround(std::clamp(std::log2(0.02 * sample_rate), 9.0, 15.0))
               : 4096;
}

void beamformer::restart()
{
    d_memory = {};
    d_levelled_windows = 0;
    d_weights.clear();
    d_direction.reset();
    d_window.reset();
}

void beamformer::process(const tuned_array& array,
                         const cfloat* const* channels,
                         size_t count,
                         double independent,
                         cfloat* beam)
{
    if (count == 0)
        return;
    const int elements = array.elements();
    std::vector<cfloat> latest(elements * elements);
    sliding_covariance(elements, count).process(channels, count, latest.data(), 1);
    // Samples that are not finite must spoil neither later weights nor a filter
    // downstream.
    const bool sound = std::all_of(latest.begin(), latest.end(), is_finite);
    std::vector<cfloat> weights = d_weights;
    if (sound) {
        d_memory.add(std::move(latest), independent * count);
        weights = next_weights(array, channels, count);
    }
    weights.resize(elements);
    const bool fades = !d_weights.empty() && weights != d_weights;
    if (fades)
        keep_phase(weights);
    HWY_DYNAMIC_DISPATCH(run_beam)(channels,
                                   elements,
                                   count,
                                   d_weights.data(),
                                   weights.data(),
                                   fades ? count / 4 : 0,
                                   beam);
    if (!sound)
        std::replace_if(beam, beam + count, std::not_fn(is_finite), 0);
    d_weights = std::move(weights);
}

std::vector<cfloat> beamformer::next_weights(const tuned_array& array,
                                             const cfloat* const* channels,
                                             size_t count)
{
    std::vector<estimate> sources;
    if (!aim || method == beam_method::mvdr) {
        // The thresholds take long to find, and change slowly.
        const double snapshots = std::max(d_memory.snapshots(), 1.0);
        if (!d_window || snapshots < d_window->snapshots ||
            snapshots > 1.5 * d_window->snapshots)
            d_window.emplace(array, snapshots);
        sources = sources_in(array, *d_window, d_memory.mean().data());
    }
    const std::optional<point> before = d_direction;
    if (aim)
        d_direction = corrected(array.response(), *aim, sources);
    else
        follow_strongest(array.response(), sources);

    if (!d_direction) {
        std::vector<cfloat> first(array.elements());
        first[0] = 1;
        return first;
    }
    if (method == beam_method::delay_and_sum || !before ||
        overlap(array.response(), *before, *d_direction) < same_source)
        d_levelled_windows = 0;
    return method == beam_method::mvdr ? mvdr_weights(array, sources, channels, count)
                                       : delay_and_sum(array.response(), *d_direction);
}

std::vector<cfloat> beamformer::mvdr_weights(const tuned_array& array,
                                             const std::vector<estimate>& sources,
                                             const cfloat* const* channels,
                                             size_t count)
{
    const auto solve = [&](const cfloat* levelled) {
        return robust_mvdr(
            array, *d_window, d_memory.mean().data(), sources, *d_direction, levelled);
    };
    // With nothing to null, the transforms can be saved.
    if (sources.size() == 1 && array.most_sources() > 1 &&
        overlap(array.response(), direction_of(sources[0]), *d_direction) > same_source) {
        d_levelled_windows = 0;
        return solve(nullptr);
    }
    const std::vector<cfloat> latest = levelled_covariance(
        channels, count, d_levelled_windows ? d_weights : solve(nullptr));
    // It forgets the past faster than the plain mean, and wholly when that does.
    if (d_memory.size() <= d_levelled_windows / 2)
        d_levelled_windows = 0;
    d_levelled_windows = std::min(d_levelled_windows + 1, d_memory.size());
    if (d_levelled_windows == 1)
        d_levelled = latest;
    const float share = 2.0f / (d_levelled_windows + 1);
    for (size_t k = 0; k < latest.size(); ++k)
        d_levelled[k] = (1 - share) * d_levelled[k] + share * latest[k];
    return solve(d_levelled.data());
}

void beamformer::follow_strongest(const manifold& array,
                                  const std::vector<estimate>& sources)
{
    const estimate* chosen = sources.data();
    double nearest = same_source;
    for (const estimate& each : sources) {
        if (!d_direction || each.snr_db < sources[0].snr_db - hysteresis)
            break;
        if (const double near = overlap(array, direction_of(each), *d_direction);
            near > nearest) {
            nearest = near;
            chosen = &each;
        }
    }
    if (!sources.empty())
        d_direction = direction_of(*chosen);
}

// Where both beams hear the same signal, the new one takes on most of the old one's
// phase, and so returns to that of the array's centre over several windows.
void beamformer::keep_phase(std::vector<cfloat>& weights) const
{
    constexpr double kept = 0.8, least_angle = 1e-4;
    const std::complex<double> shared = correlation(weights, d_memory.mean(), d_weights);
    const double powers = correlation(weights, d_memory.mean(), weights).real() *
                          correlation(d_weights, d_memory.mean(), d_weights).real();
    if (!(std::norm(shared) > 0.25 * powers) || std::abs(std::arg(shared)) < least_angle)
        return;
    for (cfloat& each : weights)
        each *= cfloat(std::polar(1.0, kept * std::arg(shared)));
}

} // namespace gr::svrdoa::kernel
#endif
