// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "sightings.h"

namespace gr::svrdoa::kernel
{

//! A signal in one window, with what shows whether the receiver made it.
struct suspect {
    double offset, width; //!< bins: from the receiver's centre, and of the signal
    double power;
    float fit, azimuth_std;
    std::vector<cfloat> vector; //!< its response, of length 1
};

/*!
 * \brief Whether a signal is only the receiver's image or distortion of stronger ones.
 *
 * Signals with the frequencies f and the phases p on the channels give products at
 * sum(m f), with the phases sum(m p), for whole numbers m. An IQ image has m = -1, and
 * clipping gives every odd order. So a product is known by its phases as well as by its
 * frequency, and a transmitter that happens to be there is kept.
 *
 * \param genuine the stronger signals that are no artefacts, the strongest first
 * \param clipped the samples are known to be clipped
 */
bool is_artefact(const suspect& weak,
                 const std::vector<suspect>& genuine,
                 double bins,
                 bool clipped);

} // namespace gr::svrdoa::kernel
