// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/whitener.h>
#include <map>

namespace gr::svrdoa::kernel
{

//! The background of each bin of a band. Most are plain noise, and need nothing done.
class SVRDOA_API bin_background
{
public:
    //! \param quiet bins x N x N. \param snapshots of the matrices that it will be given
    bin_background(const background& quiet, int elements, double snapshots);

    //! Returns the matrices with the spurs taken out, until the next call.
    const cfloat* clean(const cfloat* matrices);

private:
    struct spur {
        std::vector<cfloat> covariance;
        whitener whitening;
    };

    int d_elements;
    float d_noise_edge; //!< the largest eigenvalue that whitened noise has
    std::map<size_t, spur> d_spurs;
    std::vector<cfloat> d_cleaned;
};

} // namespace gr::svrdoa::kernel
