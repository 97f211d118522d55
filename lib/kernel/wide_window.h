// SPDX-License-Identifier: GPL-3.0-or-later
// What each bin of a wide window holds, and how much of it comes from one direction.
#pragma once

#include "wide_search.h"

namespace gr::svrdoa::kernel
{

struct wide_window {
    std::vector<wide_bin> bins;
    float power = 0;    //!< per element, of all bins
    float left_out = 0; //!< the same for the bins that hold only noise
};

/*!
 * \brief The bins that hold a signal of their own, or all where none stands out.
 *
 * An ideal array's channels are each scaled to the same power.
 * \param spacing of the bins, as a wave number: cycles per metre
 */
wide_window read_bins(const std::vector<std::pair<size_t, manifold>>& arrays,
                      double spacing,
                      float snapshots,
                      const cfloat* matrices);

//! Projects the source at a peak out of a bin.
void remove_source(const wide_peak& source, wide_bin& bin);

//! The share of a bin's power that one direction takes.
float share_at(const wide_peak& source, const wide_bin& bin);

//! The most that any direction could take (Wolkowicz and Styan, 1980).
float largest_share(const wide_bin& bin);

} // namespace gr::svrdoa::kernel
