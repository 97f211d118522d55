// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/estimator.h>
#include <gnuradio/sync_block.h>

namespace gr::svrdoa
{

/*!
 * \brief Covariance matrices to feature vectors; see kernel::feature_field.
 *
 * Follows the rx_freq tag. Where the array cannot work at that frequency it says why, and
 * its features hold no signal.
 */
class SVRDOA_API phase_features : virtual public gr::sync_block, virtual public tunable
{
public:
    using sptr = std::shared_ptr<phase_features>;

    //! \param snapshots per matrix, for a stream that has no snapshots tag
    static sptr
    make(const kernel::array_model& array, double frequency, double snapshots = 8);
};

} // namespace gr::svrdoa
