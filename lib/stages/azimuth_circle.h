// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "kernel/require.h"
#include <gnuradio/svrdoa/kernel/manifold.h>

namespace gr::svrdoa
{

//! The directions of a spectrum: evenly round the azimuth, at one elevation.
class azimuth_circle
{
public:
    static int checked(int points)
    {
        constexpr int most = 36000;
        kernel::require(points >= 1 && points <= most,
                        "the spectrum must have 1 to ",
                        most,
                        " points, not ",
                        points);
        return points;
    }

    explicit azimuth_circle(int points) : d_x(points), d_y(points), d_z(points)
    {
        for (int k = 0; k < points; ++k)
            d_headings.emplace_back(std::polar(1.0, 2 * M_PI * k / points));
    }

    size_t size() const { return d_headings.size(); }

    //! They last until the next call.
    kernel::direction_list at(float elevation)
    {
        const float radius = std::cos(elevation * M_PI / 180);
        for (size_t k = 0; k < size(); ++k) {
            d_x[k] = radius * d_headings[k].real();
            d_y[k] = radius * d_headings[k].imag();
        }
        std::fill(d_z.begin(), d_z.end(), std::sin(elevation * M_PI / 180));
        return {d_x.data(), d_y.data(), d_z.data(), size()};
    }

private:
    std::vector<kernel::cfloat> d_headings;
    std::vector<float> d_x, d_y, d_z;
};

} // namespace gr::svrdoa
