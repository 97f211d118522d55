// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <cmath>
#include <cstdint>

namespace gr::svrdoa::kernel
{

//! The share of windows holding noise alone that may be called valid.
constexpr double false_alarm_rate = 1e-5;

//! The same for estimate::certain.
constexpr double certain_false_alarm_rate = 1e-10;

//! The error bar of an azimuth that could be anything: 360 / sqrt(12) degrees.
constexpr float uniform_azimuth_std = 103.92305f;

//! One direction. Angles are degrees, and NaN only where the matrix was unusable.
struct estimate {
    float azimuth;   //!< counter-clockwise from +x, in [0, 360)
    float elevation; //!< up from the plane of x and y, in [-90, 90]
    float azimuth_std;
    float elevation_std;
    float snr_db;       //!< per element
    float power_db;     //!< mean power per element, signal and noise together
    float fit;          //!< 1 for one plane wave on the modelled array, down to 0
    float direction[3]; //!< the unit vector towards the source
    //! The other answer that the array cannot rule out, or NaN.
    float mirror_azimuth, mirror_elevation;
    bool valid;       //!< there was a signal
    bool has_azimuth; //!< valid, and not overhead
    bool certain;     //!< valid even as the best of millions of windows
    bool misfit;      //!< a strong signal that is alone, and yet does not fit the array
    uint64_t deaf;    //!< bit n: element n hears none of a strong signal; up to three
};

constexpr estimate no_estimate = {NAN,
                                  NAN,
                                  NAN,
                                  NAN,
                                  NAN,
                                  NAN,
                                  0,
                                  {NAN, NAN, NAN},
                                  NAN,
                                  NAN,
                                  false,
                                  false,
                                  false,
                                  false,
                                  0};

//! What it takes to turn an array's direction cosines into an estimate.
struct reporting {
    explicit reporting(const array_model& array)
        : frame(array.frame()), error_floor(array.error_floor()),
          aliases(array.allows_ambiguous())
    {
    }

    array_frame frame;
    float error_floor; //!< degrees
    bool aliases; //!< a lobe that is about as likely as the best is given as its mirror
};

//! Takes a signal that is weaker than this for none.
inline void squelch(estimate& found, float least_snr_db)
{
    if (found.snr_db < least_snr_db)
        found.valid = found.has_azimuth = found.certain = found.misfit = false;
}

//! The angles as streams, messages and tables show them: NaN where there is none.
inline float shown_azimuth(const estimate& found)
{
    return found.has_azimuth ? found.azimuth : NAN;
}
inline float shown_elevation(const estimate& found)
{
    return found.valid ? found.elevation : NAN;
}

} // namespace gr::svrdoa::kernel
