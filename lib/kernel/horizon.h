// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "beam_grid.h"

namespace gr::svrdoa::kernel
{

//! An array's view narrowed to the elevation nearest to 0, where echoes come from.
struct horizon {
    //! Radians of RMS phase from any azimuth to its nearest beam.
    static constexpr float reach = 0.125f;
    //! Two paths whose responses overlap by more than this are no source and its echo.
    static constexpr float most_overlap = 0.8f;
    static constexpr size_t most_paired_beams = 128;

    horizon(const array_model& array, double frequency);

    struct pair {
        cfloat overlap; //!< a_j^H a_i
        float scale;    //!< 1 / (1 - |overlap|^2), or 0 where they are too alike
    };

    manifold response;
    beam_grid beams;
    std::vector<pair> pairs; //!< for i < j, or empty if there are too many beams
    float length;            //!< in radians of RMS phase
};

} // namespace gr::svrdoa::kernel
