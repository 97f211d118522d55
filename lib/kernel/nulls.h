// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "beam_grid.h"

namespace gr::svrdoa::kernel
{

//! A minimum of the leakage |E^H a|^2 into the noise subspace E, with a of unit length.
struct null {
    float u, v, w;
    float leakage;
    float curvature_uu, curvature_uv, curvature_vv;
};

/*!
 * \brief Gauss-Newton from some beams of \p grid, each to its nearest null in view.
 * \param signal the \p sources orthonormal vectors that span all but E, one after another
 */
std::vector<null> descend(const manifold& array,
                          const beam_grid& grid,
                          const cfloat* signal,
                          int sources,
                          const std::vector<float>& beams);

} // namespace gr::svrdoa::kernel
