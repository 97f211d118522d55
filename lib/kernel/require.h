// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <sstream>
#include <stdexcept>

namespace gr::svrdoa::kernel
{

//! Throws std::invalid_argument, with the parts joined as its message, unless \p holds.
template <class... Parts>
void require(bool holds, const Parts&... parts)
{
    if (holds)
        return;
    std::ostringstream message;
    (message << ... << parts);
    throw std::invalid_argument(message.str());
}

inline void require_same_elements(int now, int wanted)
{
    require(now == wanted,
            "this block has ",
            now,
            " elements, and cannot change to ",
            wanted);
}

} // namespace gr::svrdoa::kernel
