// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief W = sqrt(noise) Q^(-1/2), which turns noise of the covariance Q into white
 * noise.
 *
 * The white noise has the power of Q's median eigenvalue, so levels keep their meaning.
 */
struct SVRDOA_API whitener {
    whitener() = default;
    //! Throws unless \p covariance is N x N, finite, and not zero.
    whitener(const std::vector<cfloat>& covariance, int elements);

    bool empty() const { return matrix.empty(); }

    //! Writes W R W^H for \p count matrices, of which it reads the upper triangles.
    void apply(const cfloat* matrices, size_t count, cfloat* results) const;

    int elements = 0;
    float noise = 0;
    std::vector<cfloat> matrix; //!< row-major
    std::vector<cfloat>
        spurs; //!< the share of the white noise that stood above the rest: N x N
};

} // namespace gr::svrdoa::kernel
