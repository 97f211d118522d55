// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/api.h>
#include <gnuradio/sync_block.h>
#include <cmath>
#include <functional>
#include <optional>

namespace gr::svrdoa
{

//! What a receiver does to each channel, and when that was so. Unknown numbers are NaN.
struct correction {
    std::vector<gr_complex> gains;
    std::vector<double> delays; //!< samples
    double frequency;
    double sample_rate;
    std::string phase_epoch; //!< the stream's tag of that name, or empty
    //! The other centre frequencies that the delays carry it to.
    double lowest = NAN, highest = NAN;
    bool passive = false; //!< cables alone, which no retune or restart changes
};

//! Samples to measure a correction on. Unknown numbers are NaN.
struct capture {
    std::vector<gr_complex> samples; //!< one channel's after another
    double frequency, sample_rate;   //!< of these samples
    double offset;     //!< from the receiver's centre; NaN without a selector
    double decimation; //!< the receiver's samples for each of these
    std::string phase_epoch;
};

/*!
 * \brief Undoes each channel's gain, phase and delay.
 *
 * Without a correction that holds, it gives zeros, so that no bearing is made, and logs
 * why. A correction holds at its own frequency, and from lowest to highest with the
 * phases that its delays give there. Unless it is passive, it ends when the receiver's
 * phases may have changed: a new phase_epoch tag or, on a stream without them, any retune
 * or restart. A message on the port calibrate calls recalibrate().
 *
 * After a channel_selector it corrects the channel at its own offset. On a stream whose
 * frequency it does not know, it tags the correction's, for the estimators to check.
 */
class SVRDOA_API channel_corrector : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<channel_corrector>;

    using measure = std::function<std::optional<correction>(const capture&)>;

    /*!
     * \param length     the receiver's samples that a measurement takes
     * \param repeatable the receiver's phases outlast a retune or a restart
     */
    static sptr
    make(int channels, size_t length, measure measurer, bool repeatable = false);

    virtual void set_correction(const correction& known) = 0;

    //! Measure the next samples. If that gives nothing, the last correction stays.
    virtual void recalibrate() = 0;

    //! "calibrated", or else why it is not, or why that cannot be checked.
    virtual std::string status() const = 0;
};

} // namespace gr::svrdoa
