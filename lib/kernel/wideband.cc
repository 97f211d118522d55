// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/wideband.h>
#include "cosine_estimate.h"
#include "require.h"
#include "wide_window.h"
#include <Eigen/Dense>
#include <numeric>

namespace gr::svrdoa::kernel
{
namespace
{

//! A further source is counted if it is this share as likely as the first, in logarithms.
//! Chosen on two recordings of talkers in a room, whose echoes must not count.
constexpr float least_further_likelihood = 0.025f;

std::vector<std::pair<size_t, manifold>>
usable_bins(const array_model& array, const std::vector<double>& frequencies)
{
    std::vector<std::pair<size_t, manifold>> bins;
    std::string obstacle = "the array is too wide for all of them";
    for (size_t bin = 0; bin < frequencies.size(); ++bin) {
        try {
            if (frequencies[bin] * array.aperture() <
                most_wavelengths * array.wave_speed())
                bins.emplace_back(bin, manifold(array, frequencies[bin]));
        } catch (const std::invalid_argument& reason) {
            obstacle = reason.what();
        }
    }
    require(!bins.empty(), "no frequency of the band can be used: ", obstacle);
    return bins;
}

tuned_array highest_of(array_model array,
                       const std::vector<std::pair<size_t, manifold>>& bins)
{
    float wavelength = INFINITY;
    for (const auto& [index, bin] : bins)
        wavelength = std::min(wavelength, bin.wavelength);
    array.set_allow_ambiguous(true);
    return {array, array.wave_speed() / wavelength};
}

wide_bins all_of(const std::vector<wide_bin>& bins)
{
    wide_bins all;
    for (const wide_bin& bin : bins)
        all.push_back(&bin);
    return all;
}

//! The best bin of each stretch of the band: as many as a search of every beam can
//! afford.
wide_bins bins_to_search(const wide_bins& bins, size_t beams)
{
    const size_t elements = bins[0]->array->elements;
    const size_t count = std::min(
        bins.size(), std::max<size_t>(16, 500000 / (beams * elements * elements)));
    wide_bins chosen;
    for (size_t k = 0; k < count; ++k)
        chosen.push_back(*std::max_element(
            bins.begin() + k * bins.size() / count,
            bins.begin() + (k + 1) * bins.size() / count,
            [](auto* a, auto* b) { return largest_share(*a) < largest_share(*b); }));
    return chosen;
}

float phase_distance(const beam_grid& grid, const wide_peak& a, const wide_peak& b)
{
    const auto transposed = Eigen::Matrix3f::Map(&grid.whitening[0][0]);
    return (transposed.transpose() * Eigen::Vector3f(a.u - b.u, a.v - b.v, a.w - b.w))
        .norm();
}

//! The best beam of each of the best lobes.
std::vector<wide_peak> starts_for(const wide_bins& bins, const beam_grid& grid)
{
    constexpr size_t most_starts = 8;
    const size_t size = grid.size();
    std::vector<float> x(size), y(size), z(size), values(size);
    for (size_t k = 0; k < size; ++k) {
        const point world =
            bins[0]->array->frame.to_world({grid.u[k], grid.v[k], grid.w[k]});
        x[k] = world[0], y[k] = world[1], z[k] = world[2];
    }
    wide_likelihood(
        bins_to_search(bins, size), {x.data(), y.data(), z.data(), size}, values.data());
    std::vector<size_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) {
        return values[a] > values[b];
    });
    std::vector<wide_peak> starts;
    for (size_t k : order) {
        const wide_peak start = {grid.u[k], grid.v[k], grid.w[k], 0, 0, 0, 0, 0, 0, 0};
        const auto is_near = [&](const wide_peak& other) {
            return phase_distance(grid, start, other) < grid.lobe_radius;
        };
        if (starts.size() == most_starts || values[k] < 0.2f * values[order[0]])
            break;
        if (std::none_of(starts.begin(), starts.end(), is_near))
            starts.push_back(start);
    }
    return starts;
}

struct wide_source {
    wide_peak peak;
    std::vector<wide_peak> lobes; //!< the peaks on all bins, the likeliest first
    size_t bins;                  //!< that it was found on
};

wide_source
find_source(const std::vector<wide_bin>& bins, const beam_grid& grid, float snapshots)
{
    wide_bins own = all_of(bins);
    std::vector<wide_peak> peaks = starts_for(own, grid);
    climb_wide(own, peaks);
    std::stable_sort(peaks.begin(), peaks.end(), [](auto& a, auto& b) {
        return a.likelihood > b.likelihood;
    });
    wide_source found = {peaks[0], peaks, own.size()};

    // Bins that hold a signal from somewhere else would pull the direction.
    const auto is_foreign = [&](const wide_bin* bin) {
        const float n = bin->dimensions(), most = largest_share(*bin);
        const float by_chance = 1.5f * (n - 1) / n / std::sqrt(snapshots);
        return most - share_at(found.peak, *bin) >
               std::max(by_chance, 0.3f * (most - 1 / n));
    };
    own.erase(std::remove_if(own.begin(), own.end(), is_foreign), own.end());
    if (own.size() < bins.size() && !own.empty()) {
        peaks.resize(1);
        climb_wide(own, peaks);
        if (peaks[0].likelihood > 0.5f * found.peak.likelihood) {
            found.peak = peaks[0];
            found.bins = own.size();
        }
    }
    return found;
}

/*!
 * \brief The variance per real dimension of a unit vector, as misfit-inl.h has it.
 *
 * It is the likelihood's own, or more where the bins scatter more, as echoes make them,
 * or share an error, as a wrong phase makes them.
 */
float variance_of(const wide_source& source, const wide_bin& bin, float snapshots)
{
    const wide_peak& peak = source.peak;
    const float n = bin.dimensions(), unknowns = bin.array->frame.unknowns();
    const float information = 2 * snapshots * peak.weight;
    // Noise alone gives each bin some curvature, which holds no information.
    const float genuine =
        std::max(1 - 1.2f * n / (n - 1) * source.bins / information, 0.3f);
    const float scatter = 2 * snapshots * peak.scatter / (peak.weight * unknowns);
    const float by_noise =
        hann_width * std::max(scatter, 1.0f) / (information * genuine * genuine);
    const float spare = std::max(n - 1 - unknowns, 1.0f);
    const bool shared =
        peak.misfit > (spare + 3.1f * std::sqrt(2 * spare) + 5) * by_noise;
    return bin.array->model_variance +
           (shared ? (spare + 2.5f) * peak.misfit / (spare * spare) : by_noise);
}

/*!
 * \brief The other lobe that adds most to the error, and its probability.
 * \param resolution the bins' spacing, as a share of the highest frequency
 */
std::pair<wide_peak, float> rival_of(const wide_source& source,
                                     const beam_grid& grid,
                                     float resolution,
                                     float variance)
{
    const wide_peak& best = source.lobes[0];
    std::pair<wide_peak, float> rival = {best, 0};
    float most = 0;
    for (const wide_peak& other : source.lobes) {
        const float distance = phase_distance(grid, best, other);
        // A few bins do not tell a signal's frequencies well enough to rule out grating
        // lobes.
        const float blur = source.bins > 8 ? 0 : resolution * distance;
        const float lead =
            std::max((best.likelihood - other.likelihood) / best.weight - blur * blur,
                     0.0f) /
            (2 * variance);
        const float chance =
            lead < 4 && distance > 0.5f * grid.lobe_radius ? 1 / (1 + std::exp(lead)) : 0;
        if (chance * distance * distance > most) {
            most = chance * distance * distance;
            rival = {other, chance};
        }
    }
    return rival;
}

std::vector<wide_bin>
without(std::vector<wide_bin> bins, const std::vector<wide_source>& sources, size_t kept)
{
    for (size_t k = 0; k < sources.size(); ++k)
        for (size_t bin = 0; k != kept && bin < bins.size(); ++bin)
            remove_source(sources[k].peak, bins[bin]);
    return bins;
}

} // namespace

int wideband_bins(const array_model& array, double sample_rate)
{
    const double crossing = array.aperture() / array.wave_speed() * sample_rate;
    int bins = 64;
    while (bins < 16 * crossing && bins < 1024)
        bins *= 2;
    return bins;
}

std::vector<double>
bin_frequencies(double centre, double sample_rate, double bandwidth, int bins)
{
    std::vector<double> frequencies(bins, NAN);
    for (int bin = 2; bin < bins - 1; ++bin)
        if (const double offset = (bin - bins / 2) * sample_rate / bins;
            std::abs(offset) <= bandwidth / 2)
            frequencies[bin] = centre + offset;
    return frequencies;
}

wideband::wideband(const array_model& array,
                   const std::vector<double>& frequencies,
                   double snapshots)
    : d_bins(usable_bins(array, frequencies)), d_highest(highest_of(array, d_bins)),
      d_window_size(frequencies.size() * array.elements() * array.elements()),
      d_aliases(array.allows_ambiguous()),
      d_spacing(d_bins.size() > 1
                    ? 1 / d_bins[1].second.wavelength - 1 / d_bins[0].second.wavelength
                    : 0),
      d_snapshots(snapshots)
{
    require(snapshots >= 2 && std::isfinite(snapshots),
            "each bin needs 2 or more snapshots, not ",
            snapshots);
    const double looks = std::max(d_bins.size() / hann_width, 1.0);
    for (int level : {0, 1}) {
        const double rate = (level ? certain_false_alarm_rate : false_alarm_rate) / 2;
        d_bin_share[level] =
            d_highest.detection_threshold(snapshots, rate / d_bins.size());
        d_mean_share[level] =
            d_highest.detection_threshold((snapshots - 1) * looks, rate);
    }
}

void wideband::estimate_all(const cfloat* matrices,
                            int sources,
                            int room,
                            estimate* found) const
{
    require_sources(sources, room, d_highest);
    std::fill_n(found, room, no_estimate);
    const wide_window window = read_bins(d_bins, d_spacing, d_snapshots, matrices);
    const std::vector<wide_bin>& bins = window.bins;
    if (bins.empty())
        return;
    const int elements = d_highest.elements();

    const auto judge = [&](const wide_source& source, const std::vector<wide_bin>& own) {
        const wide_peak& peak = source.peak;
        const float n = own[0].dimensions();
        float mean = 0, most = 0, signal = 0, noise = window.left_out, explained = 0,
              explicable = 0;
        for (const wide_bin& bin : own) {
            const float share = share_at(peak, bin),
                        rest = std::max(1 - share, 1e-6f) / (n - 1);
            mean += (share - 1 / n) / d_bins.size();
            most = std::max(most, share);
            signal += bin.power * (share - rest);
            noise += bin.power * elements * rest;
            explained += std::max(share - rest, 0.0f) * (share - 1 / n);
            explicable += n / (n - 1) * (largest_share(bin) - 1 / n) *
                          std::max(share - 1 / n, 0.0f);
        }
        const auto passes = [&](int level) {
            const float fewer = (1 / n - 1.0f / elements) * (1 - 1 / n);
            return mean > (d_mean_share[level] - 1.0f / elements) * (1 + 4 * fewer) ||
                   most > d_bin_share[level] + 2 * fewer;
        };
        Eigen::Matrix2f curvature;
        curvature << peak.curvature_uu, peak.curvature_uv, peak.curvature_uv,
            peak.curvature_vv;
        curvature.diagonal().array() += 1e-6f * curvature.trace() + 1e-9f;
        const float variance = variance_of(source, own[0], d_snapshots);
        const Eigen::Matrix2f covariance = variance * curvature.inverse();
        const auto [rival, chance] = rival_of(source,
                                              d_highest.beams(),
                                              d_spacing * d_highest.response().wavelength,
                                              variance);
        return cosine_estimate{
            peak.u,
            peak.v,
            peak.w,
            covariance(0, 0),
            covariance(0, 1),
            covariance(1, 1),
            rival.u,
            rival.v,
            rival.w,
            chance,
            10 * std::log10(std::max(signal / noise, 1e-6f)),
            10 * std::log10(window.power),
            std::clamp(explained / std::max(explicable, 1e-12f), 0.0f, 1.0f),
            float(passes(0) + passes(1))};
    };

    // Alternating projection (Ziskind and Wax, 1988): each source is found without the
    // others.
    const beam_grid& grid = d_highest.beams();
    std::vector<wide_source> known = {find_source(bins, grid, d_snapshots)};
    std::vector<cosine_estimate> results = {judge(known[0], bins)};
    const float first_likelihood = known[0].peak.likelihood;
    while (int(known.size()) < (sources ? sources : room) &&
           (sources || results[0].level > 0)) {
        std::vector<wide_source> more = known;
        more.push_back(known[0]);
        std::vector<cosine_estimate> judged(more.size());
        for (size_t turn = more.size() - 1; turn < 4 * more.size(); ++turn) {
            const size_t k = turn % more.size();
            const std::vector<wide_bin> own = without(bins, more, k);
            more[k] = find_source(own, grid, d_snapshots);
            judged[k] = judge(more[k], own);
            if (judged[k].level == 0)
                break;
        }
        bool real = true;
        for (size_t k = 0; k < more.size(); ++k)
            real &= judged[k].level > 0 &&
                    (sources || more[k].peak.likelihood >
                                    least_further_likelihood * first_likelihood);
        // Within a bin a strong source is spread a little, which leaves a peak beside it.
        for (size_t k = 0; !sources && k < more.size(); ++k)
            for (size_t j = 0; j < k; ++j)
                real &=
                    phase_distance(grid, more[k].peak, more[j].peak) > grid.lobe_radius;
        if (!real)
            break;
        known = std::move(more);
        results = std::move(judged);
    }
    reporting reports = d_highest.reports();
    reports.aliases = d_aliases;
    to_angles(results.data(), results.size(), reports, found);
}

void wideband::spectrum(const cfloat* matrices,
                        const direction_list& directions,
                        float* values) const
{
    const wide_window window = read_bins(d_bins, d_spacing, d_snapshots, matrices);
    const std::vector<wide_bin>& bins = window.bins;
    if (bins.empty())
        return void(std::fill_n(values, directions.count, NAN));
    wide_likelihood(all_of(bins), directions, values);
    for (size_t k = 0; k < directions.count; ++k)
        values[k] /= bins.size();
}

} // namespace gr::svrdoa::kernel
