// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/manifold.h>

namespace gr::svrdoa::kernel
{

//! Reaches for any array, and for one with many elements and low side lobes.
constexpr float fine_reach = 0.4f, coarse_reach = 0.68f;

/*!
 * \brief Coarse beams that cover the field of view.
 *
 * Distances are in radians of RMS phase over the elements, so that the main lobe is
 * round and of one size for every array: it falls as exp(-distance^2).
 */
struct beam_grid {
    //! \param reach the RMS phase from any direction to its nearest beam, at most
    beam_grid(const manifold& array, float reach);

    size_t size() const { return u.size(); }

    //! Beam 2 k + 1 is the opposite of beam 2 k, and an ideal array's pair shares
    //! weights.
    bool mirrored;
    std::vector<cfloat> weights; //!< unit-length responses, N per beam or pair of beams
    std::vector<float> u, v, w;
    std::vector<float> phase_u, phase_v, phase_w; //!< whitening (u, v, w)
    float whitening[3][3];                        //!< upper triangular
    bool solid;                                   //!< whether w counts
    float least_share; //!< of a peak's power, seen by its nearest beam
    float lobe_radius; //!< no second peak is this near to another
    double area;       //!< of the field of view
    double perimeter;
};

} // namespace gr::svrdoa::kernel
