// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/svrdoa/kernel/array_model.h>

namespace gr::svrdoa
{

//! What the blocks that judge signals and the receiver's health have in common.
class SVRDOA_API judging
{
public:
    virtual ~judging() = default;

    //! The least SNR of a signal, in dB; minus infinity is none.
    virtual void set_squelch(double snr_db) = 0;
    virtual double squelch() const = 0;

    //! Whether it logs each of the receiver's faults, once. It does by default.
    virtual void set_logs_faults(bool logs) = 0;
    virtual bool logs_faults() const = 0;

    //! The kernel::notice bits and the deaf channels of the whole run so far.
    virtual std::pair<uint32_t, uint64_t> notices() const = 0;
};

/*!
 * \brief What the blocks that give one direction per window have in common.
 *
 * Made with records = true, the one output carries a kernel::record for each window.
 * Otherwise the optional outputs 0 and 1 carry its azimuth and elevation in degrees, NaN
 * where there was none.
 *
 * While the message port doa is connected, the block runs a tracker of its own, and sends
 * the report on its best track.
 */
class SVRDOA_API estimator : virtual public gr::block, virtual public judging
{
public:
    //! As tracker::set_message_rate().
    virtual void set_message_rate(double rate) = 0;
    virtual double message_rate() const = 0;

    /*!
     * \brief The sources to find in each window, or 0 to count them. By default it is 1.
     *
     * With any other, there is a record for each source and a message for each track. The
     * streams of angles carry the strongest.
     */
    virtual void set_sources(int sources) = 0;
    virtual int sources() const = 0;
};

//! What the blocks that keep an array tuned have in common. They follow the rx_freq tag.
class SVRDOA_API tunable
{
public:
    virtual ~tunable() = default;

    //! Throws if the array cannot work there.
    virtual void set_frequency(double frequency) = 0;
    virtual double frequency() const = 0;

    /*!
     * \brief Another array with the same number of elements.
     * \param frequency one to move to, unless it came with the last array too; or NaN
     * \param strict    throw where the array cannot work; or else log why, and give no
     *                  bearings until it can
     */
    virtual void
    set_array(const kernel::array_model& array, double frequency, bool strict = true) = 0;
};

} // namespace gr::svrdoa
