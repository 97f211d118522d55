// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/estimate.h>
#include <cstddef>

namespace gr::svrdoa::kernel
{

//! An estimate that is still in direction cosines.
struct cosine_estimate {
    float u, v, w;
    float variance_uu, variance_uv, variance_vv;
    float rival_u, rival_v, rival_w, rival_probability;
    float snr_db, power_db, fit;
    float level; //!< 0 no signal, 1 valid, 2 certain
};

void to_angles(const cosine_estimate* cosines,
               size_t count,
               const reporting& array,
               estimate* found);

} // namespace gr::svrdoa::kernel
