// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/scheduler.h"
#include <gnuradio/svrdoa/kernel/tracker.h>
#include <chrono>

namespace gr::svrdoa
{

/*!
 * \brief Runs a kernel::tracker within a block that has one input, and sends its reports.
 *
 * The scheduler calls no block whose input has run dry, and the last message must go out
 * before the block is done. So while a report is pending, the newest item is held:
 * processed, but not consumed.
 */
class track_reporter
{
public:
    //! \param lists_emitters have the port emitters, and report every track
    track_reporter(gr::block& host,
                   double message_rate,
                   double memory,
                   bool lists_emitters);

    //! Report every track, or else only the best.
    void set_every_track(bool every) { d_every_track = every; }

    void set_message_rate(double rate);
    double message_rate() const { return d_rate; }

    //! Whether anything would come of add().
    bool has_listeners() const;

    //! A retune ends the interval.
    void read(const gr::tag_t& tag);
    void add(const kernel::record* records, size_t count);
    void flush();

    //! True at the start of a new run.
    bool start();
    int held() const { return d_held; }
    int required() const { return d_held && items_left(d_host) != 1 ? 2 : 1; }

    //! Ends a call of work() that processed \p count items after the held one.
    void consume(int count);

    kernel::tracker tracks;

private:
    void publish();

    gr::block& d_host;
    const bool d_lists_emitters;
    bool d_every_track;
    double d_rate = 0, d_frequency = NAN;
    std::vector<kernel::record> d_reports;
    run_watch d_runs;
    bool d_timed = false; //!< the records say when they are from
    std::chrono::steady_clock::time_point d_last_message;
    int d_held = 0;
};

} // namespace gr::svrdoa
