// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/strongest_signal.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief Gives each signal a frequency that holds still, though its spectrum wanders.
 *
 * A label is the running mean of the signal's centre. It moves only when that is clearly
 * elsewhere, and then by steps so small that a log still takes it for one signal.
 */
class SVRDOA_API signal_labels
{
public:
    signal_labels(double sample_rate, size_t bins);

    struct label {
        double hertz;  //!< from the band's centre
        double wander; //!< the standard deviation of the signal's centre, in hertz
        double count;  //!< of its sightings
        bool moving;   //!< it has further to go
    };

    label label_of(const spectral_signal& seen);

private:
    struct known {
        double mean, variance, spread, count, hertz;
        frame_spectra::vector direction;
    };

    double d_rate, d_bin, d_same, d_unit;
    std::vector<known> d_known; //!< the most recent last
};

} // namespace gr::svrdoa::kernel
