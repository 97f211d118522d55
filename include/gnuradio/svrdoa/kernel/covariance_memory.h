// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <deque>

namespace gr::svrdoa::kernel
{

/*!
 * \brief The mean of the last 4 to 32 covariances: as many as show the same scene.
 *
 * Two signals are correlated by chance over a short time, which limits the depth of a
 * null. Over a long time a source that moves is smeared into several.
 */
class SVRDOA_API covariance_memory
{
public:
    //! \param matrix N x N and finite
    void add(std::vector<cfloat> matrix, double snapshots);

    //! The windows that mean() is of.
    size_t size() const { return d_recent.size(); }
    //! Empty before the first.
    const std::vector<cfloat>& mean() const { return d_mean.matrix; }
    double snapshots() const { return d_mean.snapshots; }

private:
    struct measurement {
        std::vector<cfloat> matrix;
        double snapshots = 0;
    };

    measurement mean_of_last(size_t count) const;

    std::deque<measurement> d_recent;
    measurement d_mean;
};

} // namespace gr::svrdoa::kernel
