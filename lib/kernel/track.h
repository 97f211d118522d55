// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "course.h"
#include "hoppers.h"
#include "summary.h"
#include <memory>

namespace gr::svrdoa::kernel
{

//! How a record fits a track.
struct match : miss {
    bool crossed = false; //!< it is the record's mirror that lies on the track's course
};

//! One emitter: its course, and the sums of its records.
class track
{
public:
    track(const record& first, const moment& now);

    bool overlaps(double frequency, double bandwidth, float resolution) const
    {
        const double reach = std::fmax(std::fmax(d_whole.bandwidth(), bandwidth), 0) / 2;
        return !(std::abs(d_whole.frequency() - frequency) > reach + 2 * resolution);
    }
    bool overlaps(const record& each) const
    {
        // The sources of one window on a channel all carry the strongest one's frequency.
        if (!heard && each.resolution > 0 && (each.sources > 1 || in_company > 0))
            return each.centre == centre || std::isnan(centre);
        return overlaps(each.frequency, each.bandwidth, each.resolution);
    }
    bool overlaps(const track& other, float resolution) const
    {
        return overlaps(other.d_whole.frequency(), other.d_whole.bandwidth(), resolution);
    }

    match compare(const record& each, const moment& now) const;
    void add(const record& each, const match& by, const moment& now);

    //! Whether a record's error bar is far wider than this track's usually are.
    bool finds_vague(const record& each) const;

    //! Takes a record if it plainly continues the track, which is cheap to tell.
    bool continue_with(const record& each, const moment& now);

    //! Counts a record that may be another track's too, with this direction for its own.
    void
    infer(const record& each, bool crossed, const measurement& guess, const moment& now);

    //! Whether the two are one emitter, as far as direction and rate tell.
    bool agrees_with(const track& other, const moment& now) const;
    void absorb(track& other);

    //! See course::correct_heading. \param from_birth no record so far had a heading
    void correct_heading(float degrees, bool from_birth);

    //! Brings recent() and whole() up to date.
    void settle();
    const summary& recent() const { return d_recent; }
    summary whole() const;

    //! The smoothed record of the interval, after settle().
    record report() const;
    //! The record of its whole life.
    record life() const;
    void end_interval();

    bool has_company(const moment& now) const { return now.time - in_company < 2; }
    const course& path() const { return d_path; }
    double frequency() const { return d_whole.frequency(); }
    uint64_t windows() const { return d_whole.windows() + d_pool.windows(); }
    bool certain() const { return d_whole.certain() || d_pool.certain(); }

    uint32_t number = 0; //!< 0 until it is confirmed
    uint64_t last_window;
    double last_time;              //!< of the stream
    float snr_db, power_db;        //!< means over its latest clear records
    float fit;                     //!< of its first record
    double in_company = -INFINITY; //!< when it was last heard together with another
    bool doubted = false; //!< it began beside another track, and may be its outlier
    float credit = 1;     //!< the evidence that it is not
    double centre;
    std::unique_ptr<activity> heard; //!< on a band only

private:
    //! The other answer of an array that has a mirror.
    struct image {
        course path;
        int votes = 0; //!< for the track's own course being the records' first answer
        bool resolved = false; //!< by a turn of the array
        moment since;          //!< and the two azimuths then
        double own_azimuth, other_azimuth;
    };

    void add_facing(const record& each,
                    const measurement& seen,
                    const match& by,
                    const moment& now);
    bool is_stray(const record& each, const match& by, const moment& now);
    void watch_fading(const record& each, const moment& now);
    void note(const record& each, const moment& now);
    void add_mirror(const measurement& seen, bool crossed, const moment& now);
    void choose_side(const moment& now);
    void add_rates(record& result) const;

    course d_path;
    std::unique_ptr<image> d_image;
    summary d_pool, d_recent, d_whole;
    //! The slow mean of the SNR, the usual dB off it, and the SNR that is to count next.
    float d_level = NAN, d_fading = 0, d_held_level = NAN;
    float d_wander = 0;    //!< the mean square of the azimuths about their trend
    uint64_t d_levels = 0; //!< that have counted
    double d_stepped;      //!< when the pool was last emptied
    double d_vague_since = 0;
    unsigned d_vague = 0;    //!< records in a row
    bool d_inferred = false; //!< in this interval
};

} // namespace gr::svrdoa::kernel
