// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief A covariance in which each frequency counts less, the more of a beam is there.
 *
 * V = sum_f u(f) X(f) X(f)^H / sum_f u(f), with u = 1 / (|w^H X|^2 + floor). Two stations
 * whose carriers coincide are correlated, and a null that is fitted to their plain
 * covariance is shallow. V has the interferer where the wanted signal is not.
 *
 * It takes the first samples, a power of two up to 4,096. They must be finite.
 */
std::vector<cfloat> levelled_covariance(const cfloat* const* channels,
                                        size_t count,
                                        const std::vector<cfloat>& weights);

} // namespace gr::svrdoa::kernel
