// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/estimator.h>
#include <gnuradio/svrdoa/kernel/beamformer.h>

namespace gr::svrdoa
{

//! What a beam points at: a set direction, or else a track, or else the strongest source.
struct beam_target {
    double azimuth = NAN, elevation = NAN; //!< degrees; as for kernel::aim_at()
    long track = 0;
};

/*!
 * \brief N complex streams to the one signal that comes from a direction.
 *
 * Tracks come from the messages on the port doa. Until there are any, it finds the
 * strongest source itself, in step with the samples. It gives a sample for each one that
 * it takes, a window later, with the tags of channel 0. They are zeros while a chosen
 * track has not been heard, and at a frequency where the array cannot work.
 */
class SVRDOA_API beamformer : virtual public gr::block, virtual public tunable
{
public:
    using sptr = std::shared_ptr<beamformer>;

    //! \param stated the frequency wins over the stream's first tag
    static sptr make(const kernel::array_model& array, double frequency, bool stated);

    virtual void set_target(const beam_target& target) = 0;
    virtual beam_target target() const = 0;

    virtual void set_method(kernel::beam_method method) = 0;
    virtual kernel::beam_method method() const = 0;

    //! The samples from one set of weights to the next; 0 for usual_beam_window().
    virtual void set_snapshots(long snapshots) = 0;
    virtual long snapshots() const = 0;

    //! Those of the latest window, or none.
    virtual std::vector<gr_complex> weights() const = 0;
    virtual std::optional<kernel::point> direction() const = 0;
};

} // namespace gr::svrdoa
