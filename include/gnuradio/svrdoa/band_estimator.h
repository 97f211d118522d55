// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/estimator.h>
#include <gnuradio/svrdoa/kernel/svr_cfa.h>

namespace gr::svrdoa
{

/*!
 * \brief The matrices of a bin_covariance_estimator to a kernel::record for each signal.
 *
 * Output 0 has the records; see kernel::band_estimator. The optional outputs give a
 * vector per window, from the lowest frequency on: 1 the power in dB, 2 the azimuth and 3
 * the elevation, NaN where there is none.
 */
class SVRDOA_API band_estimator : virtual public gr::block, virtual public judging
{
public:
    using sptr = std::shared_ptr<band_estimator>;

    //! \param frequency the band's centre, for a stream without tags
    static sptr make(const kernel::array_model& array,
                     const kernel::svr& regression,
                     double frequency,
                     int bins = 1024);

    //! The number of elements cannot change.
    virtual void set_model(const kernel::array_model& array,
                           const kernel::svr& regression,
                           double frequency) = 0;
};

} // namespace gr::svrdoa
