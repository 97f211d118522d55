// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "signal_watch.h"
#include <deque>

namespace gr::svrdoa
{

//! What was found in the frames that windows still reach back to.
class frame_history
{
public:
    void clear() { d_stretches.clear(); }

    //! Adds the samples up to \p end. \param apart a window begins with them, so their
    //! energy must not be mixed with earlier ones'
    void
    add(uint64_t end, const signal_watch::findings& found, double energy, bool apart);

    //! Forgets the samples before \p first, and sums up those from there to \p end.
    signal_watch::findings of_window(uint64_t first, uint64_t end);

    //! Whether every window from the last one asked for has the same findings.
    bool steady() const;

private:
    struct stretch {
        uint64_t first, end;
        signal_watch::findings found;
        double power;
    };

    std::deque<stretch> d_stretches;
};

//! Equal, or both unknown.
inline bool same_offset(double a, double b)
{
    return a == b || (std::isnan(a) && std::isnan(b));
}

} // namespace gr::svrdoa
