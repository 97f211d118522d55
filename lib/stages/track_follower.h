// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/beam_weights.h>
#include <pmt/pmt.h>

namespace gr::svrdoa
{

//! Picks one track out of doa messages, and keeps its direction.
class track_follower
{
public:
    //! \param track its number, or 0 for the strongest
    explicit track_follower(long track = 0) : d_wanted(track) {}

    //! Ignores what is not valid, or is outside the band of a stream with this centre and
    //! rate.
    void read(const pmt::pmt_t& message, double frequency, double rate);

    //! None until the track has been heard. It allows for any turn since then.
    std::optional<kernel::beam_aim> aim(double heading) const;

private:
    struct report {
        double track, azimuth, elevation, heading, snr_db;
    };

    long d_wanted;
    std::optional<report> d_followed;
    int d_missed = 0; //!< intervals that have begun since its last message
};

} // namespace gr::svrdoa
