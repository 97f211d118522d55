// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/whitener.h>

namespace gr::svrdoa::kernel
{

//! Unit vectors in the world's axes, one component after another.
struct direction_list {
    const float *x, *y, *z;
    size_t count;
};

/*!
 * \brief An array's response to every direction, at one frequency.
 *
 * With (u, v, w) a direction's cosines in the array's frame, the ideal response of
 * element n is exp(+j 2 pi (x[n] u + y[n] v + z[n] w)).
 */
struct SVRDOA_API manifold {
    manifold(const array_model& array, double frequency);

    //! Writes count x N responses, with the phase reference at the array's centre.
    void respond(const direction_list& directions, cfloat* responses) const;

    //! Matrices as the response expects them. A copy lasts until this thread asks again.
    const cfloat* whitened(const cfloat* matrices, size_t count) const;

    //! Whether the response is anything but the ideal one.
    bool learned() const { return !coupling.empty(); }
    int basis_size() const { return (2 * harmonics + 1) * degrees; }

    int elements;
    array_frame frame;
    float wavelength;           //!< metres
    std::vector<float> x, y, z; //!< wavelengths from the centre
    int harmonics;
    int degrees;
    std::vector<cfloat> coupling,
        pattern; //!< as learned_response, with its phase applied
    float model_variance =
        0;              //!< learned_response::error, per real dimension of a unit vector
    whitener whitening; //!< of a background; it is part of the response
    //! Of an ideal, evenly spaced ring: exp(j m angle[n]), for m from 1 to (N - 1) / 2.
    std::vector<cfloat> ring_modes;
};

/*!
 * \brief The functions of direction in which element patterns are expanded.
 *
 * They are t^l (1, Re s, Im s, Re s^2, ..., Im s^harmonics) for l = 0 to degrees - 1.
 *
 * On a level or a solid array s = (u + j v) / sqrt(u^2 + v^2 + 0.15^2), which is
 * exp(j azimuth) rounded off at the zenith. There t is sin^2(elevation) if it is level,
 * and sin(elevation) if it is solid. A line or a panel has its sources near w = 1, and
 * takes s = exp(j pi u / 2), with t = v on a panel and 0 on a line.
 *
 * Writes count x (2 harmonics + 1) degrees values.
 */
SVRDOA_API void pattern_basis(const array_frame& frame,
                              const direction_list& directions,
                              int harmonics,
                              int degrees,
                              float* basis);

} // namespace gr::svrdoa::kernel
