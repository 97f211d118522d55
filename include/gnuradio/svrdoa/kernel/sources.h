// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/svr_cfa.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief Several sources in each matrix, by weighted subspace fitting from MUSIC's peaks.
 *
 * Reads count x N x N, and writes count x \p room estimates: the strongest first, and
 * then no_estimate. Where there is one source, it is the estimator's usual estimate. A
 * coherent echo is not counted, but it takes the second place where two are asked for.
 *
 * \param model SVR-CFA, which then turns each source's phases into angles; or null for
 * MUSIC
 * \param sources how many there are, or 0 to count them
 */
SVRDOA_API void estimate_all(const svr_cfa* model,
                             const tuned_array& array,
                             const window& window,
                             const cfloat* matrices,
                             size_t count,
                             int sources,
                             int room,
                             estimate* found);

} // namespace gr::svrdoa::kernel
