// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/estimator.h>
#include <gnuradio/svrdoa/kernel/svr_cfa.h>

namespace gr::svrdoa
{

//! Covariance matrices to directions by SVR-CFA: phase_features and svr_cfa_sink in one.
class SVRDOA_API svr_cfa_doa : virtual public estimator, virtual public tunable
{
public:
    using sptr = std::shared_ptr<svr_cfa_doa>;

    //! \param snapshots per matrix, for a stream that has no snapshots tag
    static sptr make(const kernel::array_model& array,
                     const kernel::svr& regression,
                     double frequency,
                     double message_rate = 10,
                     double snapshots = 8,
                     bool records = false);

    //! As set_array(), with the regression that belongs to the array.
    virtual void set_model(const kernel::array_model& array,
                           const kernel::svr& regression,
                           double frequency,
                           bool strict = true) = 0;
};

} // namespace gr::svrdoa
