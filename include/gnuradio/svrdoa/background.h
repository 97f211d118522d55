// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>
#include <gnuradio/svrdoa/api.h>
#include <cmath>
#include <memory>
#include <vector>

namespace gr::svrdoa
{

//! What the receiver gives without the signal, from which blocks learn its noise and
//! spurs.
struct background_samples {
    using sptr = std::shared_ptr<background_samples>;

    std::vector<std::vector<gr_complex>> channels;
    double frequency = NAN; //!< hertz, or NaN
    double sample_rate = NAN;
};

} // namespace gr::svrdoa
