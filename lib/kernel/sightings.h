// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "direction_cosines.h"
#include <gnuradio/svrdoa/kernel/array_model.h>

namespace gr::svrdoa::kernel
{

//! Neighbouring bins of one window that point the same way.
struct sighting {
    direction_cosines direction;
    double centre, width; //!< bins
    double power, peak;   //!< of the signal alone: in all its bins, and in the strongest
    bool certain;

    //! The bins' matrices, each scaled to power 1 and weighted by its information.
    std::vector<cfloat> matrix;
    double weight, weight_squared;
    size_t first, last;        //!< bins
    std::vector<cfloat> plain; //!< the sum of the bins' matrices as they came
    //! Its principal vector, and then a second one if it holds two sources.
    std::vector<std::vector<cfloat>> vectors;
};

/*!
 * \brief Groups one window's valid bins, leaving out what is only a stronger signal's
 * skirt. The strongest comes first.
 * \param snapshots the transforms in the window
 */
std::vector<sighting> find_sightings(const std::vector<estimate>& bins,
                                     const cfloat* matrices,
                                     int channels,
                                     double snapshots);

} // namespace gr::svrdoa::kernel
