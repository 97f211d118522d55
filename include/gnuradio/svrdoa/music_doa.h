// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/estimator.h>
#include <gnuradio/svrdoa/kernel/music.h>

namespace gr::svrdoa
{

/*!
 * \brief Covariance matrices to directions, by MUSIC.
 *
 * The optional output 2 is the spectrum round the azimuth, at the estimate's elevation,
 * in dB below its highest point. Point k is at 360 k / spectrum_points degrees.
 */
class SVRDOA_API music_doa : virtual public estimator, virtual public tunable
{
public:
    using sptr = std::shared_ptr<music_doa>;

    //! \param snapshots per matrix, for a stream that has no snapshots tag
    static sptr make(const kernel::array_model& array,
                     double frequency,
                     int spectrum_points = 360,
                     double message_rate = 10,
                     double snapshots = 8,
                     bool records = false);

    //! \param sources the size of the signal subspace, for the MUSIC spectrum
    virtual void set_spectrum(kernel::spectrum_kind kind, int sources) = 0;
};

} // namespace gr::svrdoa
