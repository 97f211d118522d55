// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/multiple_music.h>
#include "cosine_estimate.h"
#include "nulls.h"
#include "require.h"
#include "subspace.h"
#include <gnuradio/svrdoa/kernel/music.h>
#include <Eigen/Dense>

namespace gr::svrdoa::kernel
{
namespace
{

using Eigen::Matrix2f;
using Eigen::MatrixXcf;
using Eigen::VectorXcf;

//! About the largest eigenvalue that noise of power 1 has (Marchenko-Pastur).
double noise_edge(int elements, double snapshots)
{
    return std::pow(1 + std::sqrt(elements / snapshots), 2);
}

/*!
 * \brief The number of sources by minimum description length, from 1 to \p most.
 *
 * That rule takes unequal noise for sources, given enough snapshots. So a source must
 * also stand well above the mean of the eigenvalues below it.
 */
int count_sources(const subspace& parts, int elements, double snapshots, int most)
{
    const int rank = std::min<double>(elements, snapshots);
    int count = 1;
    double shortest = INFINITY;
    for (int sources = 1; sources <= std::min(most, rank - 2); ++sources) {
        const int rest = rank - sources;
        double sum = 0, logarithms = 0;
        for (int k = sources; k < rank; ++k) {
            const double value = std::max(parts.value(k), 1e-5f); // below it is rounding
            sum += value;
            logarithms += std::log(value);
        }
        const double length =
            std::max<double>(snapshots, elements) *
                (rest * std::log(sum / rest) - logarithms) +
            sources * (2 * elements - sources) * std::log(snapshots) / 2;
        const double clear =
            std::max(3.0, 2.5 * noise_edge(elements, snapshots)) * sum / rest;
        if (length < shortest && (sources == 1 || parts.value(sources - 1) > clear)) {
            shortest = length;
            count = sources;
        }
    }
    return count;
}

float phase_distance(const beam_grid& grid, const null& a, const null& b)
{
    const Eigen::Map<const Eigen::Matrix3f> transposed(&grid.whitening[0][0]);
    return (transposed.transpose() * Eigen::Vector3f(a.u - b.u, a.v - b.v, a.w - b.w))
        .norm();
}

//! Of unit length.
VectorXcf response_at(const manifold& array, const null& at)
{
    const point world = array.frame.to_world({at.u, at.v, at.w});
    const float x = world[0], y = world[1], z = world[2];
    VectorXcf response(array.elements);
    array.respond({&x, &y, &z, 1}, response.data());
    return response.normalized();
}

//! The \p sources deepest distinct nulls, from the best beams of a fine grid.
std::vector<null>
deepest_nulls(const manifold& array, const beam_grid& grid, const MatrixXcf& signal)
{
    const int sources = signal.cols();
    const Eigen::Map<const MatrixXcf> weights(
        grid.weights.data(), array.elements, grid.weights.size() / array.elements);
    const MatrixXcf along = signal.adjoint() * weights;
    const MatrixXcf opposite =
        grid.mirrored ? MatrixXcf(signal.transpose() * weights) : along;
    std::vector<std::pair<float, size_t>> starts;
    for (size_t beam = 0; beam < grid.size(); ++beam) {
        const size_t column = grid.mirrored ? beam / 2 : beam;
        const float score = (beam % 2 ? opposite : along).col(column).squaredNorm();
        if (score > 0.4f)
            starts.emplace_back(score, beam);
    }
    const size_t tries = std::min<size_t>(starts.size(), 12 * sources + 8);
    std::partial_sort(starts.begin(),
                      starts.begin() + tries,
                      starts.end(),
                      [](auto& a, auto& b) { return a.first > b.first; });

    std::vector<float> beams;
    for (size_t k = 0; k < tries; ++k)
        beams.push_back(starts[k].second);

    std::vector<null> nulls;
    for (const null& found : descend(array, grid, signal.data(), sources, beams)) {
        const auto same =
            std::find_if(nulls.begin(), nulls.end(), [&](const null& known) {
                return phase_distance(grid, known, found) < 0.05f;
            });
        if (same == nulls.end())
            nulls.push_back(found);
        else if (found.leakage < same->leakage)
            *same = found;
    }
    std::sort(nulls.begin(), nulls.end(), [](auto& a, auto& b) {
        return a.leakage < b.leakage;
    });
    nulls.resize(std::min<size_t>(nulls.size(), sources));
    return nulls;
}

//! Powers and error bars, strongest first. Whatever the nulls leave unexplained widens
//! them.
std::vector<cosine_estimate> judge(const manifold& array,
                                   const std::vector<null>& nulls,
                                   const subspace& parts,
                                   const MatrixXcf& signal,
                                   float snapshots,
                                   float level)
{
    const int elements = signal.rows(), sources = signal.cols(), count = nulls.size();
    float rest = 0;
    for (int k = sources; k < elements; ++k)
        rest += parts.value(k);
    const float spare = std::max(snapshots - sources, 1.0f);
    const float noise = std::max(rest / (elements - sources) * snapshots / spare, 1e-6f);
    Eigen::VectorXf strength(sources);
    for (int k = 0; k < sources; ++k)
        strength[k] = std::max(parts.value(k) - noise, 1e-3f * noise);

    MatrixXcf responses(elements, count);
    for (int k = 0; k < count; ++k)
        responses.col(k) = response_at(array, nulls[k]);
    const MatrixXcf factor = signal * strength.cwiseSqrt().asDiagonal();
    const MatrixXcf gram =
        responses.adjoint() * responses + 1e-6f * MatrixXcf::Identity(count, count);
    const MatrixXcf unmixing = gram.inverse();
    const MatrixXcf amplitudes = unmixing * (responses.adjoint() * factor);
    const float unexplained = (factor - responses * amplitudes).squaredNorm();
    // Noise alone tilts each eigenvector out of the signal subspace by this much power.
    const float by_chance =
        (elements - sources) * noise / snapshots * (noise / strength.array() + 1).sum();
    const float excess = unexplained > 4 * by_chance ? unexplained : 0;

    std::vector<cosine_estimate> found;
    for (int k = 0; k < count; ++k) {
        const Eigen::ArrayXf shares = (signal.adjoint() * responses.col(k)).cwiseAbs2();
        const float thermal =
            noise / (2 * spare) *
            (shares * (strength.array() + noise) / strength.array().square()).sum();
        const float power = std::max(amplitudes.row(k).squaredNorm(), 1e-12f);
        Matrix2f curvature;
        curvature << nulls[k].curvature_uu, nulls[k].curvature_uv, nulls[k].curvature_uv,
            nulls[k].curvature_vv;
        curvature += (1e-6f * curvature.trace() + 1e-12f) * Matrix2f::Identity();
        const Matrix2f spread = (thermal + excess / power) * curvature.inverse();
        const float own_power =
            power / unmixing(k, k).real(); // that no other null can claim
        const bool real = power > excess &&
                          own_power > 2 * noise * (noise_edge(elements, snapshots) - 1);
        found.push_back({nulls[k].u,
                         nulls[k].v,
                         nulls[k].w,
                         spread(0, 0),
                         spread(0, 1),
                         spread(1, 1),
                         10 * std::log10(power / (elements * noise)),
                         10 * std::log10(parts.power()),
                         std::max(1 - nulls[k].leakage, 0.0f),
                         real && nulls[k].leakage < 0.5f ? level : 0});
    }
    std::sort(
        found.begin(), found.end(), [](auto& a, auto& b) { return a.snr_db > b.snr_db; });
    return found;
}

} // namespace

multiple_music::multiple_music(const tuned_array& array)
    : d_array(array), d_fine(std::make_shared<beam_grid>(
                          array.response(), array.beams().size() < 2000 ? 0.15f : 0.3f))
{
}

void multiple_music::estimate_all(const window& window,
                                  const cfloat* matrix,
                                  int sources,
                                  int room,
                                  estimate* found) const
{
    const int elements = d_array.elements();
    require(sources >= 0 && sources <= room && room >= 1 && room <= most_sources(),
            elements,
            " elements find 1 to ",
            most_sources(),
            " sources");
    std::fill_n(found, room, no_estimate);
    music(d_array, window, matrix, 1, found);
    subspace parts(elements);
    if (std::isnan(found->power_db) ||
        !parts.decompose(d_array.response().whitened(matrix, 1)))
        return;
    const int counted = count_sources(parts, elements, window.snapshots, room);
    if (sources == 0)
        sources = counted;
    if (sources == 1)
        return;

    MatrixXcf signal(elements, sources);
    for (int k = 0; k < sources; ++k)
        signal.col(k) = Eigen::Map<const VectorXcf>(parts.vector(k), elements);
    const std::vector<null> nulls = deepest_nulls(d_array.response(), *d_fine, signal);
    if (nulls.empty())
        return;
    // Several strong sources can leave no single beam with enough of the power.
    const bool plain = counted > 1 && window.snapshots >= 4 * elements &&
                       parts.value(counted - 1) > 8 * parts.value(counted);
    const float level = found->valid + found->certain + plain;
    const auto cosines =
        judge(d_array.response(), nulls, parts, signal, window.snapshots, level);
    to_angles(cosines.data(), cosines.size(), d_array.reports(), found);
}

} // namespace gr::svrdoa::kernel
