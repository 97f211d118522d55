// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/whitener.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief An array's response to every direction, at one frequency.
 *
 * Directions are given by their cosines (u, v) = cos(elevation) (cos, sin)(azimuth).
 * The ideal response of element n is exp(+j 2 pi (x[n] u + y[n] v)).
 */
struct SVRDOA_API manifold {
    manifold(const array_model& array, double frequency);

    //! Writes count x N responses, with the phase reference at the array's centre.
    void respond(const float* u, const float* v, size_t count, cfloat* responses) const;

    //! Matrices as the response expects them. A copy lasts until this thread asks again.
    const cfloat* whitened(const cfloat* matrices, size_t count) const;

    //! Whether the response is anything but the ideal one.
    bool learned() const { return !coupling.empty(); }
    int basis_size() const { return (2 * harmonics + 1) * degrees; }

    int elements;
    float wavelength;        //!< metres
    std::vector<float> x, y; //!< wavelengths from the centre
    int harmonics;
    int degrees;
    std::vector<cfloat> coupling,
        pattern;        //!< as learned_response, with its phase applied
    whitener whitening; //!< of a background; it is part of the response
    //! Of an ideal, evenly spaced ring: exp(j m angle[n]), for m from 1 to (N - 1) / 2.
    std::vector<cfloat> ring_modes;
};

/*!
 * \brief The functions of direction in which element patterns are expanded.
 *
 * With w = (u + j v) / sqrt(u^2 + v^2 + 0.15^2), which is exp(j azimuth) rounded off at
 * the zenith, and t = 1 - u^2 - v^2 = sin^2(elevation), they are
 * t^l (1, Re w, Im w, Re w^2, ..., Im w^harmonics) for l = 0 to degrees - 1.
 * Writes count x (2 harmonics + 1) degrees values.
 */
SVRDOA_API void pattern_basis(const float* u,
                              const float* v,
                              size_t count,
                              int harmonics,
                              int degrees,
                              float* basis);

} // namespace gr::svrdoa::kernel
