// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/api.h>
#include <gnuradio/svrdoa/kernel/estimate.h>
#include <cstdint>
#include <vector>

namespace gr::svrdoa::kernel
{

/*!
 * \brief An estimate with the time and the frequency that it is about.
 *
 * An estimator gives one or more for every window, and a tracker's report sums up many.
 * Times are seconds and frequencies hertz. Unknown values are NaN.
 */
struct record {
    //! A window's start, or the moment at which a report's direction holds.
    double time = NAN;
    double first_time = NAN, last_time = NAN;
    double frequency = NAN, bandwidth = NAN;
    double centre = NAN;        //!< of the stream that it was found in
    uint64_t sample = 0;        //!< the first, as the receiver counts them
    uint64_t middle_sample = 0; //!< the one at which the direction holds
    uint64_t snapshots = 0;     //!< independent ones per window
    uint64_t windows = 0;       //!< those that held the signal
    uint64_t deaf = 0;          //!< bit n: channel n has long heard nothing
    uint32_t notices = 0;       //!< the bits of kernel::notice
    uint32_t hops = 1;          //!< the frequencies that it hops among
    uint32_t track = 0;         //!< numbered from 1; 0 before tracking
    uint32_t source = 0;        //!< its rank in the window or the report, from 0
    uint32_t sources = 1;       //!< the records in the window or the report
    uint32_t bins = 1;          //!< the frequencies that were searched in the window
    float resolution = 0;       //!< the distance between those frequencies
    float heading = NAN;        //!< of the array, in degrees clockwise from north
    //! Of a track, in degrees per second. Where there is a heading, the array's own
    //! turning is taken out.
    float azimuth_rate = NAN, elevation_rate = NAN;
    float azimuth_rate_std = NAN, elevation_rate_std = NAN;
    estimate found = no_estimate;
};

//! A field of a record, as tables and messages name and show it.
struct record_field {
    enum value_type { real, count, sample_number, flag };

    const char* name;
    value_type type;
    int decimals;
    bool common; //!< every table of estimates has this column
    double (*value)(const record&);
};

//! The one list from which NumPy columns, messages, CSV and JSON take their fields.
SVRDOA_API const std::vector<record_field>& record_fields();

} // namespace gr::svrdoa::kernel
