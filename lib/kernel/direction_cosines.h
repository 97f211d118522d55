// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/estimate.h>
#include <algorithm>
#include <complex>

namespace gr::svrdoa::kernel
{

constexpr float radians_per_degree = M_PI / 180;

//! A direction as u + j v, with the variance of either: the form in which two compare.
struct direction_cosines {
    //! Closer than this is one source, whatever the error bars: 4 degrees at the horizon.
    static constexpr float same_direction = 0.07f;

    static direction_cosines of(const estimate& found)
    {
        const std::complex<float> cosines(found.direction[0], found.direction[1]);
        const float across = radians_per_degree * found.azimuth_std;
        const float along = radians_per_degree * found.elevation_std * found.direction[2];
        return {cosines,
                std::max(across * across * std::norm(cosines), along * along) + 1e-10f};
    }

    //! The squared distance over that which is allowed: under 1 where the two agree.
    float separation(const direction_cosines& other, float deviations = 4.5f) const
    {
        return std::norm(cosines - other.cosines) /
               std::max(same_direction * same_direction,
                        deviations * deviations * (variance + other.variance));
    }

    bool agrees_with(const direction_cosines& other, float deviations = 4.5f) const
    {
        return separation(other, deviations) < 1;
    }

    std::complex<float> cosines;
    float variance;
};

} // namespace gr::svrdoa::kernel
