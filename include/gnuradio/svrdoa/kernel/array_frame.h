// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/api.h>
#include <array>
#include <complex>
#include <optional>
#include <vector>

namespace gr::svrdoa::kernel
{

using point = std::array<double, 3>;
using interval = std::array<double, 2>;

//! Where sources can be, in degrees. The azimuth runs counter-clockwise from the first
//! value to the second.
struct field_of_view {
    std::optional<interval> azimuth; //!< by default all round
    std::optional<interval>
        elevation; //!< by default upwards if level, or else everywhere
};

enum class array_shape { line, flat, solid };

/*!
 * \brief An array's own axes, and its field of view.
 *
 * The kernels take a direction by its cosines (u, v, w) along these axes. A level or a
 * solid array has those of the world. On any other, u runs along the line or across the
 * panel, v runs up, and w points to the side that it faces. The phases of a flat array do
 * not depend on w, and those of a line not on v either.
 */
struct SVRDOA_API array_frame {
    //! \param centred the elements' positions about their mean
    array_frame(const std::vector<point>& centred, const field_of_view& view);

    void set_view(const field_of_view& view);

    point to_own(const point& world) const;
    point to_world(const point& own) const;
    bool sees(const point& world) const;

    //! The angles that the phases have to tell.
    int unknowns() const { return shape == array_shape::line || fixed_elevation ? 1 : 2; }
    bool solid() const { return shape == array_shape::solid; }

    array_shape shape;
    bool looks_up; //!< its elevations are from 0 on by default
    bool level;    //!< flat, and in the plane of x and y
    std::array<point, 3> axes;

    //! Degrees. A line has only the elevation that it assumes, unless it is a mast.
    interval azimuth, elevation;
    bool all_round, fixed_elevation;
    bool mast;       //!< a line that stands upright, and tells the elevation alone
    bool whole_disc; //!< flat, and every (u, v) is in view on at least one side
    bool two_sided; //!< the view reaches to both signs of w, which the phases cannot tell
    float assumed_elevation_std = 0; //!< of a line, in degrees

    //! The same limits, in the forms that the kernels test.
    std::complex<float> middle, half_width; //!< exp(j angle), of the azimuths
    std::array<float, 2> heights;           //!< the sines of the elevations
    //! Of u on a line, of the length of (u, v) on a level array, or else 0 and 1.
    std::array<float, 2> limits;
    float v_at_centre = 0, v_by_u = 0; //!< where a line meets its assumed elevation

private:
    void find_axes(const std::vector<point>& centred);
    void set_angles(const field_of_view& view);
    interval extent_along(const point& axis) const;
};

//! The unit vector at these angles, in degrees.
SVRDOA_API point towards(double azimuth, double elevation);

} // namespace gr::svrdoa::kernel
