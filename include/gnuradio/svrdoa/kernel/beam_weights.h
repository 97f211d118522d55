// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/tuned_array.h>

namespace gr::svrdoa::kernel
{

// A beam is y = sum_n conj(w[n]) x[n]. Its weights pass a wave from the wanted direction
// as it is at the array's centre: with a gain of 1, and no change of phase.

//! The N responses to a unit vector.
SVRDOA_API std::vector<cfloat> response_to(const manifold& array, const point& direction);

//! w = a / |a|^2, where a is the response.
SVRDOA_API std::vector<cfloat> delay_and_sum(const manifold& array,
                                             const point& direction);

//! The sources in one N x N covariance, the strongest first.
SVRDOA_API std::vector<estimate>
sources_in(const tuned_array& array, const window& window, const cfloat* matrix);

/*!
 * \brief Minimum-variance weights that do not cancel the wanted signal.
 *
 * Plain MVDR (Capon, 1969) takes any error in the response, and any echo, as a way to
 * cancel the signal. This starts from a beam with nulls on the other sources' modelled
 * responses, which cannot cancel it, and then lowers the output power only by changes
 * that the array's errors can explain. docs/listening.md has the steps. A matrix that is
 * zero or not finite gives delay_and_sum().
 *
 * \param sources those of sources_in()
 */
SVRDOA_API std::vector<cfloat> robust_mvdr(const tuned_array& array,
                                           const window& window,
                                           const cfloat* matrix,
                                           std::vector<estimate> sources,
                                           const point& direction);

inline point direction_of(const estimate& source)
{
    return {source.direction[0], source.direction[1], source.direction[2]};
}

//! |a^H b|^2 / (|a|^2 |b|^2): 1 for responses that no beam can tell apart.
SVRDOA_API double overlap(const manifold& array, const point& first, const point& second);

} // namespace gr::svrdoa::kernel
