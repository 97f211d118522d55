// SPDX-License-Identifier: GPL-3.0-or-later
#include "sightings.h"

#include "subspace.h"
#include <Eigen/Core>
#include <algorithm>

namespace gr::svrdoa::kernel
{
namespace
{

constexpr size_t widest_hole = 2; // bins without a signal, within one emitter

//! Bins under way to becoming a sighting.
class run
{
public:
    explicit run(int channels)
        : d_channels(channels), d_matrix(channels * channels),
          d_plain(channels * channels)
    {
    }

    bool takes(size_t bin, const direction_cosines& direction) const
    {
        return bin - d_last <= widest_hole + 1 && direction.agrees_with(mean());
    }

    void add(size_t bin,
             const estimate& found,
             const direction_cosines& direction,
             const cfloat* matrix)
    {
        float total = 0;
        for (int n = 0; n < d_channels; ++n)
            total += matrix[n * (d_channels + 1)].real() / d_channels;
        const double power = total / (1 + std::exp(-0.230259f * found.snr_db));
        const double weight = 1 / direction.variance;
        // A bin that two emitters share has a wide error bar, and so counts for little.
        const float scale = weight / total;
        for (size_t k = 0; k < d_matrix.size(); ++k) {
            d_matrix[k] += scale * matrix[k];
            d_plain[k] += matrix[k];
        }
        d_first = empty() ? bin : d_first;
        d_cosines += float(weight) * direction.cosines;
        d_height += weight * direction.height;
        d_height_variance += weight * weight * direction.height_variance;
        d_weight += weight;
        d_weight_squared += weight * weight;
        d_power += power;
        // A doubtful bin may be another signal's, so it hardly moves the centre.
        const double own = power / (direction.variance +
                                    direction.same_direction * direction.same_direction);
        d_own += own;
        d_moment += own * bin;
        d_power_squared += power * power;
        d_peak = std::max(d_peak, power);
        d_certain |= found.certain;
        d_last = bin;
    }

    bool empty() const { return d_weight == 0; }

    sighting finish()
    {
        const double width = d_power * d_power / d_power_squared;
        sighting found = {mean(),
                          d_moment / d_own,
                          width,
                          d_power,
                          d_peak,
                          d_certain,
                          std::move(d_matrix),
                          d_weight,
                          d_weight_squared,
                          d_first,
                          d_last,
                          std::move(d_plain),
                          {}};
        *this = run(d_channels);
        return found;
    }

private:
    // The variance is that of its better bins: neighbours share their errors.
    direction_cosines mean() const
    {
        return {d_cosines / float(d_weight),
                float(d_weight / d_weight_squared),
                float(d_height / d_weight),
                float(d_height_variance / d_weight_squared)};
    }

    int d_channels;
    std::vector<cfloat> d_matrix, d_plain;
    cfloat d_cosines;
    double d_height = 0, d_height_variance = 0;
    double d_weight = 0, d_weight_squared = 0;
    double d_power = 0, d_own = 0, d_moment = 0, d_power_squared = 0, d_peak = 0;
    bool d_certain = false;
    size_t d_first = 0, d_last = 0;
};

//! The principal vector if what it leaves is plainly noise, or else nothing. Cheaper than
//! eigenvectors.
std::vector<cfloat>
only_vector(const std::vector<cfloat>& plain, int channels, double snapshots)
{
    Eigen::MatrixXcf matrix =
        Eigen::Map<const Eigen::MatrixXcf>(plain.data(), channels, channels).conjugate();
    matrix *= 1 / matrix.trace().real();
    Eigen::Index loudest;
    matrix.colwise().squaredNorm().maxCoeff(&loudest);
    Eigen::VectorXcf vector = matrix.col(loudest);
    for (int step = 0; step < 6; ++step)
        vector = (matrix * vector).normalized();
    matrix -= (matrix * vector) * vector.adjoint();
    const float unevenness =
        (channels - 1) * matrix.squaredNorm() / std::norm(matrix.trace()) - 1;
    if (!(unevenness < 0.2 + 1.5 * channels / snapshots && matrix.trace().real() < 0.7f))
        return {};
    return {vector.data(), vector.data() + channels};
}

void find_vectors(sighting& seen, subspace& parts, int channels, double snapshots)
{
    if (auto only = only_vector(seen.plain, channels, snapshots); !only.empty())
        return seen.vectors.push_back(std::move(only));
    if (!parts.decompose(seen.plain.data()))
        return;
    const double by_chance = std::pow(1 + 3 * std::sqrt(channels / snapshots), 2);
    const bool two = channels > 2 && parts.value(1) > by_chance * parts.value(2) &&
                     parts.value(1) > 1e-4f * parts.value(0);
    for (int rank = 0; rank <= int(two); ++rank)
        seen.vectors.emplace_back(parts.vector(rank), parts.vector(rank) + channels);
}

//! Whether a sighting is some mixture of the two sources in another.
bool mixes(const sighting& weak, const sighting& strong)
{
    float share = 0;
    for (const auto& vector : strong.vectors) {
        cfloat along = 0;
        for (size_t n = 0; n < vector.size(); ++n)
            along += weak.vectors[0][n] * std::conj(vector[n]);
        share += std::norm(along);
    }
    return strong.vectors.size() > 1 && share > 0.85f;
}

/*!
 * A signal that starts, stops or hops within a window splashes over the band, falling
 * with the square of the distance and keeping its direction. Where two skirts meet they
 * point anywhere, with a wide error bar.
 */
bool is_skirt_of(const sighting& weak,
                 const sighting& strong,
                 double snapshots,
                 double bins)
{
    const double apart = std::abs(weak.centre - strong.centre);
    const double distance =
        std::max(std::min(apart, bins - apart) - strong.width / 2, 1.0);
    const double splash =
        strong.power * std::max(8 / snapshots, 0.1) / (distance * distance);
    constexpr float near = direction_cosines::same_direction;
    const bool doubtful = weak.direction.variance > 100 * strong.direction.variance &&
                          weak.direction.variance > near * near;
    return weak.peak < 0.1 * strong.peak && weak.peak < splash &&
           (doubtful || weak.direction.agrees_with(strong.direction, 8) ||
            mixes(weak, strong));
}

} // namespace

std::vector<sighting> find_sightings(const std::vector<estimate>& bins,
                                     const cfloat* matrices,
                                     int channels,
                                     double snapshots)
{
    std::vector<sighting> all;
    run current(channels);
    for (size_t bin = 0; bin < bins.size(); ++bin) {
        if (!bins[bin].valid)
            continue;
        const direction_cosines direction = direction_cosines::of(bins[bin]);
        if (!current.empty() && !current.takes(bin, direction))
            all.push_back(current.finish());
        current.add(bin, bins[bin], direction, matrices + bin * channels * channels);
    }
    if (!current.empty())
        all.push_back(current.finish());

    std::sort(all.begin(), all.end(), [](auto& a, auto& b) { return a.peak > b.peak; });
    std::vector<sighting> kept;
    subspace parts(channels);
    for (sighting& each : all) {
        find_vectors(each, parts, channels, snapshots);
        const auto explains = [&](const sighting& strong) {
            return is_skirt_of(each, strong, snapshots, bins.size());
        };
        if (!each.vectors.empty() && std::none_of(kept.begin(), kept.end(), explains))
            kept.push_back(std::move(each));
    }
    return kept;
}

} // namespace gr::svrdoa::kernel
