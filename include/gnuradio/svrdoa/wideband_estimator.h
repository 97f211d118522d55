// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/estimator.h>

namespace gr::svrdoa
{

/*!
 * \brief The overlapping bins of a bin_covariance_estimator to one direction per window.
 *
 * See kernel::wideband. The optional output 2 is the likelihood round the azimuth, as a
 * spectrum in dB below its peak.
 */
class SVRDOA_API wideband_estimator : virtual public estimator
{
public:
    using sptr = std::shared_ptr<wideband_estimator>;

    //! \param frequency the band's centre, for a stream without tags
    static sptr make(const kernel::array_model& array,
                     double frequency,
                     int bins = 64,
                     int spectrum_points = 360,
                     double message_rate = 10,
                     bool records = false);

    //! The number of elements cannot change. A frequency of NaN changes nothing.
    virtual void set_array(const kernel::array_model& array, double frequency) = 0;
};

} // namespace gr::svrdoa
