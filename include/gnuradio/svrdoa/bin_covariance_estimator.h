// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/background.h>
#include <gnuradio/svrdoa/channel_selector.h>

namespace gr::svrdoa
{

/*!
 * \brief One covariance matrix for each frequency bin, per window.
 *
 * An item holds bins x N x N values, from the band's lowest frequency on. Windows restart
 * and are tagged as those of covariance_estimator are.
 */
class SVRDOA_API bin_covariance_estimator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<bin_covariance_estimator>;

    /*!
     * \param bins      a power of two from 64 to 65536
     * \param snapshots transforms per window
     * \param selector  one to run within this block, instead of before it
     * \param overlap   Hann frames that overlap by half, for a wideband_estimator. A
     * window is as long as without.
     */
    static sptr make(int channels,
                     int bins = 1024,
                     int snapshots = 64,
                     const channel_selector::sptr& selector = nullptr,
                     bool overlap = false);

    //! A change drops the window under way.
    virtual void set_snapshots(int snapshots) = 0;
    virtual int snapshots() const = 0;

    //! The band_estimator after this block then leaves its spurs out. Null is none.
    virtual void set_background(background_samples::sptr samples) = 0;
};

} // namespace gr::svrdoa
