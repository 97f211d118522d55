// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/band_estimator.h>
#include "sightings.h"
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
    : d_model(array, regression), d_centre(centre), d_spacing(sample_rate / bins),
      d_snapshots(snapshots), d_found(bins)
{
    const bool few = !array.learned() && sample_rate < 0.02 * centre;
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
        const window& length = own->window_for(d_snapshots, 1);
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

void band_estimator::estimate_window(const cfloat* matrices,
                                     record blank,
                                     std::vector<record>& records)
{
    estimate_bins(matrices);
    blank.bins = d_found.size();
    blank.resolution = d_spacing;
    const size_t first = records.size();
    for (sighting& each :
         find_sightings(d_found, matrices, d_model.elements, d_snapshots)) {
        for (cfloat& entry : each.matrix)
            entry /= each.weight;
        const double independent_bins =
            each.weight * each.weight / each.weight_squared / tone_width;
        record signal = blank;
        signal.found = estimate_at(each.centre, each.matrix.data(), independent_bins);
        // The bins were chosen for looking like a signal, so their sum proves no more.
        signal.found.certain = each.certain;
        signal.found.power_db = 10 * std::log10(each.power);
        signal.frequency = frequency_of(each.centre);
        signal.bandwidth =
            d_spacing *
            std::sqrt(std::max(each.width * each.width - tone_width * tone_width, 1.0));
        signal.windows = 1;
        signal.source = records.size() - first;
        if (signal.found.valid)
            records.push_back(signal);
    }
    if (records.size() == first)
        records.push_back(blank);
    for (size_t k = first; k < records.size(); ++k)
        records[k].sources = records.size() - first;
}

} // namespace gr::svrdoa::kernel
