// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/estimate.h>
#include <gnuradio/svrdoa/kernel/tuned_array.h>

namespace gr::svrdoa::kernel
{

//! MUSIC for one source, refined off the grid. Reads count x N x N, upper triangles only.
SVRDOA_API void music(const tuned_array& array,
                      const window& window,
                      const cfloat* matrices,
                      size_t count,
                      estimate* found);

//! With a the unit-length response and E the noise subspace of R:
enum class spectrum_kind {
    music,    //!< 1 / |E^H a|^2
    bartlett, //!< a^H R a
    capon,    //!< 1 / (a^H R^-1 a)
};

/*!
 * \brief One matrix's spectrum in some directions, in linear units.
 * \param sources the size of the signal subspace, for MUSIC
 *
 * An unusable matrix gives NaN.
 */
SVRDOA_API void spectrum(const manifold& array,
                         const cfloat* matrix,
                         spectrum_kind kind,
                         int sources,
                         const direction_list& directions,
                         float* values);

//! Turns a spectrum into dB, with its highest point at 0.
SVRDOA_API void to_decibels_below_peak(float* values, size_t points);

} // namespace gr::svrdoa::kernel
