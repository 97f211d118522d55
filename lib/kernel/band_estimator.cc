// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/band_estimator.h>
#include "artefacts.h"
#include <gnuradio/svrdoa/kernel/health.h>
#include <gnuradio/svrdoa/kernel/sources.h>
#include <algorithm>
#include <stdexcept>

namespace gr::svrdoa::kernel
{
namespace
{

float mean_power(const cfloat* matrix, int elements)
{
    float sum = 0;
    for (int n = 0; n < elements; ++n)
        sum += matrix[n * (elements + 1)].real();
    return sum / elements;
}

/*!
 * \brief False if no beam can take this share of the power, with each channel at power 1.
 *
 * The largest eigenvalue is at most 1 + sqrt((N - 1) / N sum |r_ij|^2), over i != j
 * (Wolkowicz and Styan, 1980).
 */
bool could_exceed(const cfloat* matrix, int elements, float share)
{
    float scale[max_elements], energy = 0;
    for (int n = 0; n < elements; ++n)
        scale[n] = 1 / matrix[n * (elements + 1)].real();
    for (int i = 0; i + 1 < elements; ++i) {
        float row = 0;
        for (int j = i + 1; j < elements; ++j)
            row += scale[j] * std::norm(matrix[i * elements + j]);
        energy += scale[i] * row;
    }
    const float excess = share * elements - 1;
    // Powers beyond the range of a float's square leave the question open.
    return !(energy > 0 && 2 * energy * (elements - 1) < excess * excess * elements);
}

} // namespace

void band_estimator::candidates::clear()
{
    bins.clear();
    matrices.clear();
    wavelengths.clear();
}

void band_estimator::candidates::add(size_t bin,
                                     const cfloat* matrix,
                                     size_t size,
                                     float wavelength)
{
    bins.push_back(bin);
    matrices.insert(matrices.end(), matrix, matrix + size);
    wavelengths.push_back(wavelength);
}

// An ideal array's phases only scale with the frequency, so one tuning serves many bins.
// It is for the highest of them, whose horizon holds all the others'. A learned response
// does change, and is tuned for every few bins.
band_estimator::band_estimator(const array_model& array,
                               const svr& regression,
                               double centre,
                               double sample_rate,
                               size_t bins,
                               double snapshots)
    : d_array(array), d_model(array, regression), d_centre(centre),
      d_spacing(sample_rate / bins), d_snapshots(snapshots), d_found(bins)
{
    const bool few =
        !array.learned() && array.frame().whole_disc && sample_rate < 0.02 * centre;
    d_width = few ? bins : std::max<size_t>(bins / 16, 16);
    for (size_t first = 0; first < bins; first += d_width) {
        const double frequency =
            frequency_of(first + (array.learned() ? 0.5 : 1) * (d_width - 1));
        try {
            d_stretches.push_back(stretch{frequency, tuned_array(array, frequency), {}});
        } catch (const std::invalid_argument& reason) {
            d_stretches.emplace_back();
            d_obstacle = reason.what();
        }
        for (size_t bin = first; bin < first + d_width; ++bin)
            d_wavelengths.push_back(frequency_of(bin) > 0 ? frequency / frequency_of(bin)
                                                          : NAN);
    }
}

void band_estimator::set_background(const background& quiet)
{
    if (quiet.covariance.empty())
        d_background.reset();
    else
        d_background.emplace(quiet, d_model.elements, d_snapshots);
}

const window& band_estimator::stretch::window_for(double snapshots,
                                                  double independent_bins)
{
    const int half_octaves = 2 * std::log2(std::max(independent_bins, 1.0));
    return windows
        .try_emplace(half_octaves, array, snapshots * std::exp2(half_octaves / 2.0))
        .first->second;
}

// Most of a band is empty, so only the bins that could be valid are estimated.
void band_estimator::estimate_bins(const cfloat* matrices)
{
    const int elements = d_model.elements;
    const size_t size = elements * elements;
    std::fill(d_found.begin(), d_found.end(), no_estimate);
    for (size_t first = 0; first < d_found.size(); first += d_width) {
        auto& own = d_stretches[first / d_width];
        if (!own)
            continue;
        // A weak signal's direction comes from the sum of its bins.
        window length = own->window_for(d_snapshots, 1);
        length.thorough = false;
        // On a large array noise alone passes that test.
        if (const float excess = length.valid_share * elements - 1;
            (elements - 1) * (elements - 1) > excess * excess * d_snapshots) {
            d_model.from_matrices(own->array,
                                  length,
                                  matrices + first * size,
                                  d_width,
                                  &d_found[first],
                                  &d_wavelengths[first]);
            continue;
        }
        d_candidates.clear();
        for (size_t bin = first; bin < first + d_width; ++bin) {
            const cfloat* matrix = matrices + bin * size;
            if (could_exceed(matrix, elements, length.valid_share))
                d_candidates.add(bin, matrix, size, d_wavelengths[bin]);
            else if (const float power = mean_power(matrix, elements); power > 0)
                d_found[bin].power_db = 4.3429448f * std::log(power);
        }
        const size_t count = d_candidates.bins.size();
        d_candidates.found.resize(count);
        d_model.from_matrices(own->array,
                              length,
                              d_candidates.matrices.data(),
                              count,
                              d_candidates.found.data(),
                              d_candidates.wavelengths.data());
        for (size_t k = 0; k < count; ++k)
            d_found[d_candidates.bins[k]] = d_candidates.found[k];
    }
}

estimate
band_estimator::estimate_at(double bin, const cfloat* matrix, double independent_bins)
{
    estimate found = no_estimate;
    if (auto& own =
            d_stretches[std::clamp<double>(bin, 0, d_found.size() - 1) / d_width]) {
        const float wavelength = own->frequency / frequency_of(bin);
        const window& length = own->window_for(d_snapshots, independent_bins);
        d_model.from_matrices(own->array, length, matrix, 1, &found, &wavelength);
    }
    return found;
}

//! The sources in some bins: the joint estimate, unless that is a blend of several.
std::vector<estimate> band_estimator::separate(const sighting& seen,
                                               const estimate& joint,
                                               const std::vector<sighting>& all)
{
    constexpr float clear = 3; // degrees
    constexpr size_t bins_per_tuning = 16;
    if (seen.vectors.size() < 2 || !seen.certain)
        return {joint};
    const double independent_bins = seen.width / tone_width;
    const size_t first = size_t(seen.centre) / bins_per_tuning * bins_per_tuning;
    std::vector<estimate> found(d_array.most_sources(), no_estimate);
    try {
        if (found.size() > 1) {
            if (!d_separators.count(first))
                d_separators.emplace(
                    first,
                    tuned_array(d_array, frequency_of(first + bins_per_tuning / 2)));
            const window& length = d_stretches[size_t(seen.centre) / d_width]->window_for(
                d_snapshots, independent_bins);
            estimate_all(&d_model,
                         d_separators.at(first),
                         length,
                         seen.plain.data(),
                         1,
                         0,
                         found.size(),
                         found.data());
        }
    } catch (
        const std::invalid_argument&) { // the array does not work a few bins further on
    }
    const auto is_clear = [](const estimate& each) {
        return each.has_azimuth && each.azimuth_std < clear && each.fit > 0.97f;
    };
    if (!is_clear(found[0])) {
        // Its cleanest bins may be the splash of both, so the error bar must come from
        // all.
        const estimate blend =
            estimate_at(seen.centre, seen.plain.data(), independent_bins);
        const bool agree =
            direction_cosines::of(blend).agrees_with(direction_cosines::of(joint), 0.5f);
        return {blend.valid && (!agree || blend.azimuth_std < joint.azimuth_std) ? blend
                                                                                 : joint};
    }
    const auto is_doubtful = [&](const estimate& each) {
        const auto spills_over = [&](const sighting& other) {
            return &other != &seen && other.first <= seen.last + 4 &&
                   seen.first <= other.last + 4 &&
                   other.direction.agrees_with(direction_cosines::of(each));
        };
        return !is_clear(each) || each.snr_db < found[0].snr_db - 20 ||
               std::any_of(all.begin(), all.end(), spills_over);
    };
    found.erase(std::remove_if(found.begin() + 1, found.end(), is_doubtful), found.end());
    return found;
}

void band_estimator::estimate_window(const cfloat* matrices,
                                     record blank,
                                     float squelch,
                                     std::vector<record>& records)
{
    if (d_background)
        matrices = d_background->clean(matrices);
    estimate_bins(matrices);
    blank.bins = d_found.size();
    blank.resolution = d_spacing;
    const size_t first = records.size();
    const int elements = d_model.elements;
    std::vector<sighting> sightings =
        find_sightings(d_found, matrices, elements, d_snapshots);
    std::stable_sort(sightings.begin(), sightings.end(), [](auto& a, auto& b) {
        return a.power > b.power;
    });
    std::vector<suspect> genuine;
    for (sighting& each : sightings) {
        for (cfloat& entry : each.matrix)
            entry /= each.weight;
        const double independent_bins =
            each.weight * each.weight / each.weight_squared / tone_width;
        const estimate joint =
            estimate_at(each.centre, each.matrix.data(), independent_bins);
        if (!joint.valid)
            continue;
        suspect own = {each.centre - d_found.size() / 2.0,
                       each.width,
                       each.power,
                       joint.fit,
                       joint.azimuth_std,
                       each.vectors[0]};
        if (is_artefact(
                own, genuine, d_found.size(), blank.notices & (clipped | overloaded)))
            continue;
        genuine.push_back(std::move(own));

        const std::vector<estimate> sources = separate(each, joint, sightings);
        double total = 0;
        for (const estimate& source : sources)
            total += std::pow(10, source.snr_db / 10);
        for (const estimate& source : sources) {
            record signal = blank;
            signal.found = source;
            // The bins were chosen for looking like a signal, so their sum proves no
            // more.
            signal.found.certain = each.certain;
            signal.found.power_db = 10 * std::log10(each.power / total) + source.snr_db;
            signal.frequency = frequency_of(each.centre);
            signal.bandwidth =
                d_spacing * std::sqrt(std::max(
                                each.width * each.width - tone_width * tone_width, 1.0));
            signal.windows = 1;
            signal.source = records.size() - first;
            if (!(source.snr_db < squelch))
                records.push_back(signal);
        }
    }
    if (records.size() == first)
        records.push_back(blank);
    for (size_t k = first; k < records.size(); ++k)
        records[k].sources = records.size() - first;
}

} // namespace gr::svrdoa::kernel
