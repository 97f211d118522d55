// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/stream_facts.h"

namespace gr::svrdoa
{

//! Picks one track out of doa messages, and keeps its direction.
class track_follower
{
public:
    //! \param track its number, or 0 for the strongest
    explicit track_follower(long track = 0) : d_wanted(track) {}

    //! Ignores what is not valid, or is outside the band of a stream with these facts.
    void read(const pmt::pmt_t& message, const stream_facts& facts);

    //! A unit vector, once the track has been heard. It allows for any turn since then.
    std::optional<kernel::point> direction(double heading) const;

private:
    struct report {
        double track, azimuth, elevation, heading, snr_db;
    };

    long d_wanted;
    std::optional<report> d_followed;
    int d_missed = 0; //!< intervals that have begun since its last message
};

} // namespace gr::svrdoa
