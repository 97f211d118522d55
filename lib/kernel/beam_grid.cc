// SPDX-License-Identifier: GPL-3.0-or-later
#include "beam_grid.h"
#include <Eigen/Dense>
#include <algorithm>

namespace gr::svrdoa::kernel
{
namespace
{

using Eigen::Matrix2d;
using Eigen::Matrix3d;
using Eigen::Vector2d;
using Eigen::Vector3d;

Vector3d phase_slope(const manifold& array, int n)
{
    return 2 * M_PI * Vector3d(array.x[n], array.y[n], array.z[n]);
}

//! The squared RMS phase between two directions is step^T metric step.
Matrix3d phase_metric(const manifold& array)
{
    Matrix3d metric = 1e-12 * Matrix3d::Identity();
    for (int n = 0; n < array.elements; ++n)
        metric +=
            phase_slope(array, n) * phase_slope(array, n).transpose() / array.elements;
    const array_frame& frame = array.frame;
    if (!frame.solid() && !(frame.shape == array_shape::flat && frame.fixed_elevation))
        return metric;
    // A sphere or a circle has two peaks where the array is thin, one on either side.
    // Widening it there gives each its own beams.
    const Eigen::SelfAdjointEigenSolver<Matrix3d> principal(metric);
    for (int k = frame.solid() ? 0 : 1; k < 2; ++k) {
        const double value = principal.eigenvalues()[k];
        const Vector3d axis = principal.eigenvectors().col(k);
        if (value < 0.25 * principal.eigenvalues()[2])
            metric += std::max(9 - value, 0.0) * axis * axis.transpose();
    }
    return metric;
}

//! The point of the unit disc nearest to \p direction, with distances in \p metric.
Vector2d nearest_visible(const Vector2d& direction, const Matrix2d& metric)
{
    if (direction.norm() <= 1)
        return direction;
    // Bisect on the Lagrange multiplier.
    const Vector2d pull = metric * direction;
    double low = 0, high = pull.norm();
    Vector2d point;
    for (int step = 0; step < 40; ++step) {
        const double middle = (low + high) / 2;
        point = (metric + middle * Matrix2d::Identity()).inverse() * pull;
        (point.norm() > 1 ? low : high) = middle;
    }
    return point.normalized();
}

//! Directions in the array's frame, and the size of what they cover.
struct covering {
    std::vector<Vector3d> directions;
    bool halved; //!< their opposites belong to it too
    double area, perimeter;
};

//! A hexagonal lattice of (u, v).
covering cover_disc(const Matrix2d& whiten, double reach)
{
    const Matrix2d metric = whiten.transpose() * whiten, colour = whiten.inverse();
    covering found = {
        {}, true, M_PI * whiten.determinant(), 2 * M_PI * std::sqrt(metric.trace() / 2)};
    const double step = std::sqrt(3.0) * reach, row_step = 1.5 * reach;
    const int rows = whiten.row(1).norm() / row_step + 1;
    const int columns = whiten.row(0).norm() / step + 2;
    for (int row = 0; row <= rows; ++row) {
        for (int column = row ? -columns : 0; column <= columns; ++column) {
            const Vector2d phase((column + 0.5 * (row % 2)) * step, row * row_step);
            const Vector2d direction = nearest_visible(colour * phase, metric);
            if ((whiten * direction - phase).norm() <= reach)
                found.directions.emplace_back(direction.x(), direction.y(), 0);
        }
    }
    return found;
}

covering cover_line(const array_frame& frame, double phase_per_cosine, double reach)
{
    const double width = frame.limits[1] - frame.limits[0];
    covering found = {{}, false, 0, 2 * width * phase_per_cosine};
    const int steps = width * phase_per_cosine / (2 * reach) + 1;
    for (int k = 0; k <= steps; ++k)
        found.directions.emplace_back(frame.limits[0] + width * k / steps, 0, 0);
    return found;
}

//! Angles from one end of \p range to the other, with at most \p step of phase between
//! them.
template <class Distance>
std::vector<double>
spaced(const interval& range, double finest, double step, Distance distance)
{
    const int count = std::ceil((range[1] - range[0]) / finest);
    std::vector<double> angles = {range[0]};
    double travelled = 0, before = range[0];
    for (int k = 1; k <= count; ++k) {
        const double angle = range[0] + (range[1] - range[0]) * k / count;
        const double further = distance(before, angle);
        if ((travelled += further) > step) {
            angles.push_back(before);
            travelled = further;
        }
        before = angle;
    }
    if (travelled > 0.01 * step)
        angles.push_back(range[1]);
    return angles;
}

//! Rows of one elevation each, for any field of view.
covering cover_rows(const array_frame& frame, const Matrix3d& whiten, double reach)
{
    const double step = reach * (frame.fixed_elevation ? 2 : std::sqrt(2.0));
    const double finest = std::min(step / 8 / whiten.operatorNorm() * 180 / M_PI, 3.0);
    const auto own = [&](double azimuth, double elevation) {
        return Vector3d(frame.to_own(towards(azimuth, elevation)).data());
    };
    const auto between_rows = [&](double low, double high) {
        double most = 0;
        for (int k = 0; k <= 24; ++k) {
            const double azimuth =
                frame.azimuth[0] + (frame.azimuth[1] - frame.azimuth[0]) * k / 24;
            most = std::max(most,
                            (whiten * (own(azimuth, high) - own(azimuth, low))).norm());
        }
        return most;
    };
    covering found = {};
    found.halved =
        frame.all_round &&
        (frame.level || (frame.solid() && frame.elevation[0] == -frame.elevation[1]));
    const interval azimuths = found.halved ? interval{0, 180} : frame.azimuth;
    for (const double elevation : spaced(frame.elevation, finest, step, between_rows)) {
        const auto along_row = [&](double from, double to) {
            return (whiten * (own(to, elevation) - own(from, elevation))).norm();
        };
        std::vector<double> row = spaced(azimuths, finest, step, along_row);
        if (frame.all_round && row.size() > 1 && row.back() == azimuths[1])
            row.pop_back();
        for (const double azimuth : row) {
            const Vector3d direction = own(azimuth, elevation);
            // Well behind a flat array, a beam in front serves too.
            const bool served = frame.two_sided && direction.z() < -0.5 &&
                                frame.sees(frame.to_world(
                                    {direction.x(), direction.y(), -direction.z()}));
            if (!served)
                found.directions.push_back(direction);
        }
    }
    const double count = found.directions.size() * (found.halved ? 2 : 1);
    found.area = frame.fixed_elevation ? 0 : count * step * step;
    if (!frame.solid())
        found.area = std::min(found.area, M_PI * whiten(0, 0) * whiten(1, 1));
    found.perimeter =
        frame.fixed_elevation ? 2 * count * step : 2 * std::sqrt(M_PI * found.area);
    return found;
}

} // namespace

beam_grid::beam_grid(const manifold& array, float reach) : solid(array.frame.solid())
{
    const array_frame& frame = array.frame;
    const int elements = array.elements;
    const Matrix3d whiten = phase_metric(array).llt().matrixU(),
                   colour = whiten.inverse();
    Eigen::Map<Eigen::Matrix<float, 3, 3, Eigen::RowMajor>>(&whitening[0][0], 3, 3) =
        whiten.cast<float>();

    // An outlying element puts a ripple on the main lobe, which must be resolved too.
    double steepest = 0;
    for (int n = 0; n < elements; ++n)
        steepest =
            std::max(steepest, (colour.transpose() * phase_slope(array, n)).norm());
    lobe_radius = std::min(1.0, 2.5 / steepest);
    least_share = std::pow(std::cos(reach * lobe_radius), 2);
    // A learned response changes faster than the ideal one; half the reach is kept for
    // that.
    const double own_reach = reach * lobe_radius / (array.learned() ? 2 : 1);
    covering beams =
        frame.whole_disc ? cover_disc(whiten.topLeftCorner<2, 2>(), own_reach)
        : frame.shape == array_shape::line ? cover_line(frame, whiten(0, 0), own_reach)
                                           : cover_rows(frame, whiten, own_reach);
    area = beams.area;
    perimeter = beams.perimeter;
    mirrored = beams.halved && !array.learned();

    std::vector<float> world[3];
    for (Vector3d& direction : beams.directions) {
        direction.z() *= solid;
        for (int side = 0; side <= int(beams.halved); ++side, direction = -direction) {
            const Vector3d phase = whiten * direction;
            u.push_back(direction.x());
            v.push_back(direction.y());
            w.push_back(direction.z());
            phase_u.push_back(phase.x());
            phase_v.push_back(phase.y());
            phase_w.push_back(phase.z());
            const point turned =
                frame.to_world({direction.x(), direction.y(), direction.z()});
            for (int k = 0; k < 3 && !(side && mirrored); ++k)
                world[k].push_back(turned[k]);
        }
    }
    const size_t count = world[0].size();
    weights.resize(count * elements);
    array.respond({world[0].data(), world[1].data(), world[2].data(), count},
                  weights.data());
    for (size_t beam = 0; beam < count; ++beam)
        Eigen::Map<Eigen::VectorXcf>(&weights[beam * elements], elements).normalize();
}

} // namespace gr::svrdoa::kernel
