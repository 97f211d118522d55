// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/tuned_array.h>

namespace gr::svrdoa::kernel
{

// A beam is y = sum_n conj(w[n]) x[n]. Its weights pass a wave from the wanted direction
// as it is at the array's centre: with a gain of 1, and no change of phase.

//! Where a beam is asked to point.
struct beam_aim {
    point direction;            //!< a unit vector
    bool any_elevation = false; //!< only its azimuth is known
};

//! Degrees. An elevation of NaN is not known, and stands for 0 until a source shows it.
inline beam_aim aim_at(double azimuth, double elevation)
{
    const bool any = std::isnan(elevation);
    return {towards(azimuth, any ? 0 : elevation), any};
}

//! The N responses to a unit vector.
SVRDOA_API std::vector<cfloat> response_to(const manifold& array, const point& direction);

//! w = a / |a|^2, where a is the response.
SVRDOA_API std::vector<cfloat> delay_and_sum(const manifold& array,
                                             const point& direction);

//! The sources in one N x N covariance, the strongest first.
SVRDOA_API std::vector<estimate>
sources_in(const tuned_array& array, const window& window, const cfloat* matrix);

/*!
 * \brief The aim, or the source within 6 degrees of it where the beam would miss that.
 *
 * A large array's beam is narrower than the error of a direction that a user knows.
 */
SVRDOA_API point corrected(const manifold& array,
                           const beam_aim& aim,
                           const std::vector<estimate>& sources);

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
 * \param levelled another covariance of the same sources, with less of the wanted signal
 * in it, on which to lower the power
 */
SVRDOA_API std::vector<cfloat> robust_mvdr(const tuned_array& array,
                                           const window& window,
                                           const cfloat* matrix,
                                           std::vector<estimate> sources,
                                           const point& direction,
                                           const cfloat* levelled = nullptr);

inline point direction_of(const estimate& source)
{
    return {source.direction[0], source.direction[1], source.direction[2]};
}

//! |a^H b|^2 / (|a|^2 |b|^2): 1 for responses that no beam can tell apart.
SVRDOA_API double overlap(const manifold& array, const point& first, const point& second);

} // namespace gr::svrdoa::kernel
