// SPDX-License-Identifier: GPL-3.0-or-later
// What each bin of a wide window holds, and how much of it comes from one direction.
#pragma once

#include "wide_search.h"

namespace gr::svrdoa::kernel
{

//! The usable ones. An ideal array's channels are each scaled to the same power.
std::vector<wide_bin> read_bins(const std::vector<std::pair<size_t, manifold>>& arrays,
                                const cfloat* matrices);

//! Projects the source at a peak out of a bin.
void remove_source(const wide_peak& source, wide_bin& bin);

//! The share of a bin's power that one direction takes.
float share_at(const wide_peak& source, const wide_bin& bin);

//! The most that any direction could take (Wolkowicz and Styan, 1980).
float largest_share(const wide_bin& bin);

} // namespace gr::svrdoa::kernel
