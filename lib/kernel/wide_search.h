// SPDX-License-Identifier: GPL-3.0-or-later
// The likelihood of a direction over many bins, and its peaks.
#pragma once

#include "beam_grid.h"
#include <memory>

namespace gr::svrdoa::kernel
{

//! One bin's covariance, less the sources that are known already.
struct wide_bin {
    const manifold* array;
    std::shared_ptr<const manifold> retuned; //!< where array is not at the bin's centre
    std::vector<cfloat> matrix;              //!< N x N, with a trace of 1
    std::vector<cfloat>
        known;   //!< orthonormal vectors of N, which have been projected out
    float power; //!< per element, of what is left

    int dimensions() const { return array->elements - known.size() / array->elements; }
};

//! A peak of the likelihood. A step away loses weight step^T curvature step of it.
struct wide_peak {
    float u, v, w;
    float likelihood; //!< its logarithm, per snapshot
    float weight;
    float curvature_uu, curvature_uv, curvature_vv;
    float scatter; //!< the sum over the bins of slope^T curvature^-1 slope
    float misfit;  //!< the squared phase error that the bins share, for a unit vector
};

using wide_bins = std::vector<const wide_bin*>;

//! Writes the likelihood's logarithm in each direction.
void wide_likelihood(const wide_bins& bins,
                     const direction_list& directions,
                     float* values);

//! Moves each peak from its u, v and w to the top, and fills in the rest.
void climb_wide(const wide_bins& bins, std::vector<wide_peak>& peaks);

} // namespace gr::svrdoa::kernel
