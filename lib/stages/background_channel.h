// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/stream_facts.h"
#include <gnuradio/logger.h>
#include <gnuradio/svrdoa/background.h>
#include <functional>
#include <optional>

namespace gr::svrdoa
{

//! Takes a background through the same selection as the stream, whenever that changes.
class background_channel
{
public:
    //! Makes the value of the tag from the background's samples in the stream's channel.
    using learner =
        std::function<pmt::pmt_t(const gr_complex* const* channels, size_t count)>;

    //! Throws unless it is null, or has \p channels channels of one length.
    void set(background_samples::sptr samples, int channels);

    //! Tells a stream's facts what was learned, or logs why nothing could be.
    void describe(stream_facts& facts, const learner& learn, gr::logger& log);

private:
    pmt::pmt_t learn_for(const stream_facts& facts, const learner& learn) const;

    background_samples::sptr d_samples;
    std::optional<std::array<double, 5>> d_selected;
    pmt::pmt_t d_learned = pmt::PMT_F;
};

//! The tag's value for matrices that were made of this many independent samples.
pmt::pmt_t background_tag(const std::vector<gr_complex>& matrices, double snapshots);

} // namespace gr::svrdoa
