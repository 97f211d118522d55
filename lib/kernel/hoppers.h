// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "direction_cosines.h"
#include <deque>
#include <vector>

namespace gr::svrdoa::kernel
{

//! A track's power in the latest windows that held it.
class activity
{
public:
    struct entry {
        uint64_t window;
        float power;
    };

    void merge(const activity& other);
    void add(uint64_t window, float power);

    const std::deque<entry>& entries() const { return d_entries; }

    //! The first window from which none has been forgotten.
    uint64_t whole_from() const { return d_whole_from; }

private:
    std::deque<entry> d_entries;
    uint64_t d_whole_from = 0;
};

//! A track that may be one frequency of a transmitter that hops.
struct hop_candidate {
    direction_cosines direction;
    double frequency;
    double centre; //!< of the tuning that it was heard in
    const activity* heard;
};

struct hopper {
    std::vector<size_t> hops;   //!< indices of candidates
    std::vector<size_t> splash; //!< far weaker ones, which its switching made
};

/*!
 * \brief Finds three or more frequencies from one direction that take turns.
 *
 * Transmitters on one mast overlap in time, or stay on for longer than a hop does.
 * \param window_time seconds
 */
std::vector<hopper> find_hoppers(const std::vector<hop_candidate>& candidates,
                                 double window_time);

} // namespace gr::svrdoa::kernel
