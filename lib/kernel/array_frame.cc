// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/array_frame.h>
#include "require.h"
#include <Eigen/Dense>
#include <algorithm>

namespace gr::svrdoa::kernel
{
namespace
{

using Eigen::Vector3d;

constexpr double radians = M_PI / 180;

// RMS widths as shares of the array's RMS length. A tape measure errs by about so much.
constexpr double negligible_width = 0.01, negligible_height = 0.005, roof_height = 0.03;

// A line within 10 degrees of the vertical says next to nothing of the azimuth.
constexpr double mast_run = 0.17;

Vector3d vector_of(const point& p) { return {p[0], p[1], p[2]}; }
point point_of(const Vector3d& v) { return {v.x(), v.y(), v.z()}; }

//! Of a normal's two signs, the one that is nearest to +x, +y or +z, in that order.
Vector3d facing(const Vector3d& normal)
{
    Eigen::Index largest;
    (normal.cwiseAbs() + Vector3d(2e-6, 1e-6, 0)).maxCoeff(&largest);
    return normal.normalized() * (normal[largest] < 0 ? -1 : 1);
}

bool within(double azimuth, const interval& range)
{
    const double past = azimuth - range[0] + 1e-6;
    return past - 360 * std::floor(past / 360) <= range[1] - range[0] + 2e-6;
}

} // namespace

point towards(double azimuth, double elevation)
{
    const auto around =
        std::polar(std::abs(std::cos(radians * elevation)), radians * azimuth);
    return {around.real(), around.imag(), std::sin(radians * elevation)};
}

array_frame::array_frame(const std::vector<point>& centred, const field_of_view& view)
{
    find_axes(centred);
    set_view(view);
}

void array_frame::set_view(const field_of_view& view)
{
    set_angles(view);

    const interval depth = extent_along(axes[2]);
    two_sided = !solid() && depth[0] < -1e-3 && depth[1] > 1e-3;
    limits = {0, 1};
    if (shape == array_shape::line) {
        const interval along = extent_along(axes[0]);
        limits = {float(along[0]), float(along[1])};
        if (!mast) {
            v_at_centre = heights[0] / axes[1][2];
            v_by_u = -axes[0][2] / axes[1][2];
        }
    } else if (level) {
        const double steepest = std::max(-elevation[0], elevation[1]);
        const double lowest = std::clamp(0.0, elevation[0], elevation[1]);
        limits = {float(std::sin(radians * (90 - steepest))),
                  float(std::cos(radians * lowest))};
    }
    whole_disc =
        shape == array_shape::flat && all_round &&
        (level ? limits[0] == 0 && limits[1] == 1 : elevation[1] - elevation[0] == 180);
}

void array_frame::find_axes(const std::vector<point>& centred)
{
    Eigen::Matrix3d scatter = Eigen::Matrix3d::Zero();
    for (const point& each : centred)
        scatter += vector_of(each) * vector_of(each).transpose();
    const Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> principal(scatter);
    const Vector3d spread = principal.eigenvalues().cwiseMax(0).cwiseSqrt();
    const double height = std::sqrt(scatter(2, 2)) / spread[2];

    const bool line = spread[1] <= negligible_width * spread[2];
    looks_up = !line && height <= roof_height && height * spread[2] < 0.5 * spread[1];
    level = looks_up && height <= negligible_height;
    const bool flat = looks_up ? level : spread[0] <= negligible_width * spread[2];
    shape = line ? array_shape::line : flat ? array_shape::flat : array_shape::solid;
    axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    mast = false;
    if (level || solid())
        return;

    Vector3d normal = facing(principal.eigenvectors().col(0));
    Vector3d across = Vector3d::UnitZ().cross(normal).normalized();
    if (line) {
        across = principal.eigenvectors().col(2);
        const Vector3d side = Vector3d::UnitZ().cross(across);
        mast = side.norm() < mast_run;
        normal = facing(mast ? Vector3d::UnitX() - across.x() * across : side);
        if (normal.cross(across).z() < 0)
            across = -across;
    }
    axes = {point_of(across), point_of(normal.cross(across)), point_of(normal)};
}

void array_frame::set_angles(const field_of_view& view)
{
    azimuth = view.azimuth.value_or(interval{0, 360});
    elevation = view.elevation.value_or(interval{looks_up ? 0.0 : -90.0, 90});
    const double width = azimuth[1] - azimuth[0] + (azimuth[1] < azimuth[0] ? 360 : 0);
    require(width > 0 && width <= 360 && std::abs(azimuth[0]) <= 720,
            "the azimuth range must run counter-clockwise over more than 0 and at most "
            "360 degrees, as -60 to 60 does, not from ",
            azimuth[0],
            " to ",
            azimuth[1]);
    require(
        -90 <= elevation[0] && elevation[0] <= elevation[1] && elevation[1] <= 90 &&
            elevation[0] < 90 && elevation[1] > -90,
        "the elevation range must rise within -90 to 90 degrees, as 0 to 30 does, not "
        "from ",
        elevation[0],
        " to ",
        elevation[1]);
    azimuth[1] = azimuth[0] + width;
    require(!mast || elevation[0] < elevation[1],
            "an upright line tells only the elevation, so its elevation range cannot be "
            "one value");
    if (shape == array_shape::line && !mast) {
        assumed_elevation_std = (elevation[1] - elevation[0]) / std::sqrt(12.0);
        elevation.fill(std::clamp(0.0, elevation[0], elevation[1]));
    }
    all_round = width == 360;
    fixed_elevation = elevation[0] == elevation[1];
    middle = std::polar(1.0, radians * (azimuth[0] + width / 2));
    half_width = std::polar(1.0, radians * width / 2);
    heights = {float(std::sin(radians * elevation[0])),
               float(std::sin(radians * elevation[1]))};
}

//! The least and the greatest cosine that a direction in view has along \p axis.
interval array_frame::extent_along(const point& axis) const
{
    const double own = std::atan2(axis[1], axis[0]) / radians;
    interval found = {1, -1};
    for (const double around : {azimuth[0], azimuth[1], own, own + 180}) {
        const double run = vector_of(towards(around, 0)).dot(vector_of(axis));
        const double steepest = std::atan(axis[2] / (run + 1e-300)) / radians;
        for (const double up : {elevation[0],
                                elevation[1],
                                std::clamp(steepest, elevation[0], elevation[1])}) {
            const double cosine = vector_of(towards(around, up)).dot(vector_of(axis));
            if (within(around, azimuth))
                found = {std::min(found[0], cosine), std::max(found[1], cosine)};
        }
    }
    return found;
}

point array_frame::to_own(const point& world) const
{
    point own;
    for (int k = 0; k < 3; ++k)
        own[k] = vector_of(axes[k]).dot(vector_of(world));
    return own;
}

point array_frame::to_world(const point& own) const
{
    return point_of(own[0] * vector_of(axes[0]) + own[1] * vector_of(axes[1]) +
                    own[2] * vector_of(axes[2]));
}

bool array_frame::sees(const point& world) const
{
    return world[2] >= heights[0] - 1e-6 && world[2] <= heights[1] + 1e-6 &&
           within(std::atan2(world[1], world[0]) / radians, azimuth);
}

} // namespace gr::svrdoa::kernel
