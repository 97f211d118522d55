// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/record.h>
#include <memory>

namespace gr::svrdoa::kernel
{

class association;
class track;

/*!
 * \brief Groups records by frequency and direction into tracks, and reports on them.
 *
 * Each track predicts its direction from its rate, and takes the record that fits it
 * best. A record that fits none starts a track. Records that have a heading are compared
 * as compass bearings, so a turn of the array is no move of the source. docs/tracks.md
 * has the method.
 *
 * On a band, frequencies from one direction that take turns are reported as one emitter.
 *
 * At the end of each interval it reports every track that was heard in it more often than
 * false alarms would explain, the one with the most information first. If there is none,
 * it reports the best signal that is no track yet, or else one record that is not valid.
 */
class SVRDOA_API tracker
{
public:
    //! Past this many, the tracks that have been silent the longest are forgotten.
    static constexpr size_t most_tracks = 10000;

    /*!
     * \param interval seconds between reports; infinity reports only at flush()
     * \param memory   seconds for which a silent track is kept
     */
    explicit tracker(double interval = 0.1, double memory = INFINITY);
    ~tracker();

    void set_interval(double seconds);
    double interval() const { return d_interval; }
    void set_memory(double seconds);
    double memory() const { return d_memory; }

    //! Records come in the order of their windows. Appends any reports that fall due.
    void add(const record& each, std::vector<record>& reports);

    //! Ends the interval now. Appends nothing unless pending().
    void flush(std::vector<record>& reports);

    //! Whether any window has come since the last report.
    bool pending() const { return d_interval_windows > 0; }

    //! Each confirmed track over its whole life, by frequency. Its time is its first.
    std::vector<record> emitters() const;

    void clear();

private:
    void begin_window(const record& each, std::vector<record>& reports);
    void end_window();
    bool beyond_chance(const track& heard) const;
    void forget();
    std::vector<std::pair<double, record>> sum_up(std::vector<const track*> chosen,
                                                  bool whole_life) const;

    double d_interval, d_memory;
    std::unique_ptr<association> d_known;
    std::vector<record> d_window; //!< the valid records of a window that has several
    uint64_t d_windows = 0, d_interval_windows = 0;
    record d_first; //!< of the interval, but with the notices of all its records
    double d_window_start = NAN, d_origin = NAN, d_due = NAN, d_reported = NAN;
};

} // namespace gr::svrdoa::kernel
