// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief How alike two directions in view can look to the ideal array, from 0 to 1.
 *
 * It may be 0 if below 0.7. The array is taken as 7.5% smaller, so that half-wave spacing
 * passes: only opposite ends of its view look alike, and those get wide error bars.
 */
float highest_side_lobe(const array_model& array, double frequency);

} // namespace gr::svrdoa::kernel
