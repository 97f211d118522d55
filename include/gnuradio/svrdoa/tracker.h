// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/svrdoa/kernel/record.h>

namespace gr::svrdoa
{

/*!
 * \brief Records to messages; see kernel::tracker.
 *
 * The port doa carries a dictionary for each track that was heard in an interval. The
 * port emitters carries a vector with one for each of emitters(), in which the key latest
 * has that track's doa message of the interval, or nil. Both come once more at a retune
 * and at the end of the stream.
 */
class SVRDOA_API tracker : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<tracker>;

    //! \param memory seconds for which a silent track is kept
    static sptr make(double message_rate = 10, double memory = INFINITY);

    //! Intervals per second: of the stream if it has a rate, else of the clock. 0 is
    //! none.
    virtual void set_message_rate(double rate) = 0;
    virtual double message_rate() const = 0;

    virtual void set_memory(double seconds) = 0;
    virtual double memory() const = 0;

    //! All since the start of the run or clear(), by frequency.
    virtual std::vector<kernel::record> emitters() const = 0;
    virtual void clear() = 0;
};

} // namespace gr::svrdoa
