// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/covariance_memory.h>
#include <Eigen/Cholesky>

namespace gr::svrdoa::kernel
{
namespace
{

constexpr size_t fewest = 4, most = 32;
//! The divergence of two scenes in which one source differs by 3 dB.
constexpr double same_scene = 0.5;

//! tr(A^-1 B) + tr(B^-1 A) - 2 N: the symmetric Kullback-Leibler divergence.
double divergence(const std::vector<cfloat>& first, const std::vector<cfloat>& second)
{
    const int size = std::lround(std::sqrt(first.size()));
    const auto loaded = [&](const std::vector<cfloat>& values) {
        Eigen::MatrixXcd matrix =
            Eigen::Map<const Eigen::MatrixXcf>(values.data(), size, size)
                .cast<std::complex<double>>();
        matrix.diagonal().array() += 1e-5 * matrix.trace(); // above the rounding
        return matrix;
    };
    const Eigen::MatrixXcd a = loaded(first), b = loaded(second);
    return (a.llt().solve(b) + b.llt().solve(a)).trace().real() - 2 * size;
}

} // namespace

void covariance_memory::add(std::vector<cfloat> matrix, double snapshots)
{
    d_recent.push_back({std::move(matrix), snapshots});
    const measurement latest = mean_of_last(std::min(fewest, d_recent.size()));
    const double by_chance = 2 * latest.matrix.size() / latest.snapshots;
    for (size_t kept = std::min(most, d_recent.size());;
         kept = std::max(kept / 2, fewest)) {
        d_recent.erase(d_recent.begin(), d_recent.end() - kept);
        d_mean = mean_of_last(kept);
        if (kept <= fewest ||
            divergence(latest.matrix, d_mean.matrix) < same_scene + by_chance)
            return;
    }
}

covariance_memory::measurement covariance_memory::mean_of_last(size_t count) const
{
    measurement mean = {std::vector<cfloat>(d_recent.back().matrix.size())};
    for (auto each = d_recent.end() - count; each != d_recent.end(); ++each)
        mean.snapshots += each->snapshots;
    for (auto each = d_recent.end() - count; each != d_recent.end(); ++each) {
        const float share = each->snapshots / mean.snapshots;
        for (size_t k = 0; k < mean.matrix.size(); ++k)
            mean.matrix[k] += share * each->matrix[k];
    }
    return mean;
}

} // namespace gr::svrdoa::kernel
