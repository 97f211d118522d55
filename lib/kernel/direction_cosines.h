// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/estimate.h>
#include <algorithm>
#include <complex>

namespace gr::svrdoa::kernel
{

constexpr float radians_per_degree = M_PI / 180;

//! The same angle in [0, 360).
inline float on_circle(double degrees)
{
    const float turned = degrees - 360 * std::floor(degrees / 360);
    return turned == 360 ? 0 : turned;
}

//! Sets an estimate's angles, in degrees, and its unit vector.
inline void set_direction(estimate& found, double azimuth, double elevation)
{
    found.azimuth = on_circle(azimuth);
    found.elevation = elevation;
    const float around = radians_per_degree * found.azimuth,
                up = radians_per_degree * found.elevation;
    found.direction[0] = std::cos(up) * std::cos(around);
    found.direction[1] = std::cos(up) * std::sin(around);
    found.direction[2] = std::sin(up);
}

//! A direction as u + j v and w, with their variances: the form in which two compare.
struct direction_cosines {
    //! Closer than this is one source, whatever the error bars: 4 degrees at the horizon.
    static constexpr float same_direction = 0.07f;

    static direction_cosines of(const estimate& found)
    {
        const std::complex<float> cosines(found.direction[0], found.direction[1]);
        const float across = radians_per_degree * found.azimuth_std;
        const float up = radians_per_degree * found.elevation_std;
        const float along = up * found.direction[2];
        return {cosines,
                std::max(across * across * std::norm(cosines), along * along) + 1e-10f,
                found.direction[2],
                up * up * std::norm(cosines)};
    }

    //! The squared distance over that which is allowed: under 1 where the two agree.
    float separation(const direction_cosines& other, float deviations = 4.5f) const
    {
        const float level = variance + other.variance,
                    upright = std::max(height_variance + other.height_variance, level);
        const float rise = height - other.height;
        // A flat array is far less sure of the height, so that counts for less.
        return std::max(std::norm(cosines - other.cosines),
                        rise * rise * level / upright) /
               std::max(same_direction * same_direction, deviations * deviations * level);
    }

    bool agrees_with(const direction_cosines& other, float deviations = 4.5f) const
    {
        return separation(other, deviations) < 1;
    }

    std::complex<float> cosines;
    float variance; //!< of u or of v, whichever is more
    float height, height_variance;
};

} // namespace gr::svrdoa::kernel
