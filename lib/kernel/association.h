// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "encounter.h"

namespace gr::svrdoa::kernel
{

//! Decides which track each record belongs to, and which tracks are real.
class association
{
public:
    //! A track that is not confirmed is given up after this many windows without a
    //! record.
    static constexpr uint64_t patience = 30;

    //! Moves the clock and the heading on to the window of this record.
    void begin_window(const record& each);

    //! The window's valid records, of which there may be none.
    void assign(const record* records, size_t count);

    //! Gives a track its number, unless it has one or is doubted.
    void confirm(track& candidate);

    const moment& now() const { return d_now; }

    std::vector<track> tracks;

private:
    static constexpr size_t none = -1;

    //! A record that lies in a track's gate.
    struct pairing {
        size_t record, track;
        match by;
        float cost;
    };

    bool continues(const record& each);
    void turn_to(float heading);
    void find_pairings(const record* records, size_t count);
    void assign_on_band(const record& each);
    void assign_on_channel(const record* records, size_t count);
    void choose_pairings(size_t count);
    const pairing* pairing_of(size_t record, size_t track) const;
    size_t owner_of(size_t track) const;
    bool is_contested(const pairing& chosen) const;
    size_t index_of(uint32_t number) const;
    void share_records(const record* records, size_t count);
    void note_encounters();
    void join_twin(float resolution);
    void review_candidates(const record& each, size_t count);

    moment d_now;
    double d_stream_time = NAN, d_duration = 0;
    uint64_t d_signal_windows = 0;
    uint64_t d_heading_window = 0; //!< the last that had a heading, or 0
    uint32_t d_last_number = 0;
    bool d_has_candidates = false;
    size_t d_sole =
        none; //!< the track that alone could have had the last window's one record
    std::vector<encounter> d_encounters;
    std::vector<bool> d_shared; //!< for each record, whether an encounter has taken it
    std::vector<pairing> d_pairings;
    std::vector<const pairing*> d_chosen; //!< for each record, or null
};

} // namespace gr::svrdoa::kernel
