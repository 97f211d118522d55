// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/background.h>
#include <gnuradio/svrdoa/channel_selector.h>
#include <optional>

namespace gr::svrdoa
{

/*!
 * \brief One covariance matrix per window: item i N + j is the mean of x_i conj(x_j).
 *
 * A window may be longer than the stream's buffer. It starts afresh when the first
 * input's tags show a retune, a new rate or a gap. The first matrix after that carries
 * the tags snapshots, length, hop and sample, and whatever else is known of the stream.
 * The tags snapshots and signal_offset are measured, and come again when they change.
 */
class SVRDOA_API covariance_estimator : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<covariance_estimator>;

    /*!
     * \param snapshots samples per window; none is 1,024, or 10 ms of a narrow channel
     * \param overlap   samples that each window shares with the one before
     * \param selector  one to run within this block, instead of before it
     */
    static sptr make(int channels,
                     std::optional<int64_t> snapshots,
                     int64_t overlap = 0,
                     const channel_selector::sptr& selector = nullptr);

    //! A change drops the window under way.
    virtual void set_window(std::optional<int64_t> snapshots, int64_t overlap) = 0;
    virtual void set_snapshots(std::optional<int64_t> snapshots) = 0;
    virtual void set_overlap(int64_t overlap) = 0;
    //! On a whole band, filter out the signals that are beside the strongest.
    virtual void set_isolate(bool isolate) = 0;
    virtual bool isolate() const = 0;

    //! The estimators after this block then whiten by it. Null is none.
    virtual void set_background(background_samples::sptr samples) = 0;

    virtual int64_t snapshots() const = 0;
    virtual int64_t overlap() const = 0;
};

} // namespace gr::svrdoa
