// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/svrdoa/api.h>

namespace gr::svrdoa
{

/*!
 * \brief The settings of a channel_selector, in hertz and seconds.
 *
 * A setter that is given something impossible throws std::invalid_argument, and changes
 * nothing. A getter gives NaN for what is not known yet.
 */
class SVRDOA_API channel_controls
{
public:
    virtual ~channel_controls() = default;

    //! The channel \p bandwidth wide at \p offset from the centre; 0 and 0 for all.
    virtual void set_channel(double offset, double bandwidth) = 0;
    virtual void set_offset(double offset) = 0;
    //! 0 is the whole band. The offset is then kept for the next bandwidth.
    virtual void set_bandwidth(double bandwidth) = 0;
    virtual double offset() const = 0;
    virtual double bandwidth() const = 0;

    //! The input's centre. It wins over the stream's rx_freq until that changes.
    virtual void set_frequency(double frequency) = 0;
    virtual double frequency() const = 0;

    //! The input's centre for as long as neither a tag nor set_frequency() gives one.
    virtual void assume_frequency(double frequency) = 0;
    virtual bool frequency_is_assumed() const = 0;

    //! The input's rate. It wins over the stream's rx_rate.
    virtual void set_sample_rate(double sample_rate) = 0;
    virtual double sample_rate() const = 0;
    virtual double output_rate() const = 0;

    //! The input to drop after a retune or a gap.
    virtual void set_settling(double seconds) = 0;
    virtual double settling() const = 0;

    virtual void set_remove_dc(bool remove) = 0;
    virtual bool remove_dc() const = 0;

    //! Whether this run's samples were ever clipped, or flagged as overloaded.
    virtual bool has_clipped() const = 0;
};

/*!
 * \brief N streams to one channel of them at baseband, fit to demodulate.
 *
 * It alone follows the receiver's frequency and rate, its retunes and its gaps, and takes
 * out its DC. It starts with all of that off. The first sample after each change carries
 * the tags that later blocks need, on every output.
 *
 * The message port retune takes a frequency, the pair (freq . hertz), or a dictionary
 * with any of freq, offset and bandwidth. A message is applied whole or not at all.
 *
 * Instead of being connected, it may be given to the block that would follow it, which
 * then runs it on its own inputs and saves the copy.
 */
class SVRDOA_API channel_selector : virtual public gr::block,
                                    virtual public channel_controls
{
public:
    using sptr = std::shared_ptr<channel_selector>;

    static sptr make(int channels);
};

} // namespace gr::svrdoa
