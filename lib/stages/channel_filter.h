// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/filter/fir_filter.h>
#include <deque>
#include <vector>

namespace gr::svrdoa
{

/*!
 * \brief One band-pass filter for all of an array's channels, so that they change
 * together.
 *
 * It is 6 dB down at the edges, and 80 dB down 0.15 bandwidths further out. It decimates
 * to at least 1.25 bandwidths, so nothing folds into the channel, and does not shift it.
 * It gives nothing until it is full, so it has no transient.
 */
class channel_filter
{
public:
    //! How far the filter reaches to either side of its centre, in bandwidths.
    static constexpr double reach = 0.65;

    //! Hertz. Throws if the channel does not lie within the band.
    static void check(double sample_rate, double offset, double bandwidth);
    static size_t decimation_for(double sample_rate, double bandwidth);

    channel_filter(int channels, double sample_rate, double offset, double bandwidth);

    //! Takes \p count samples of each channel. What they give joins the outputs.
    void process(const gr_complex* const* inputs, size_t count);

    size_t size() const { return d_queues.back().size(); }
    const gr_complex* output(int channel) const { return d_queues.back().front(channel); }
    void drop(size_t count) { d_queues.back().drop(count); }

    size_t decimation() const { return d_decimation; }
    size_t delay() const { return d_delay; } //!< input samples

private:
    //! Samples that wait for the next step, with equally many for each channel.
    class queue
    {
    public:
        explicit queue(int channels) : d_rows(channels) {}
        size_t size() const { return d_end - d_first; }
        const gr_complex* front(int channel) const
        {
            return d_rows[channel].data() + d_first;
        }
        void drop(size_t count) { d_first += count; }

        //! Calls fill(channel, where) to write \p count more samples of each.
        template <class Fill>
        void append(size_t count, Fill fill);

    private:
        std::vector<std::vector<gr_complex>> d_rows;
        size_t d_first = 0, d_end = 0;
    };

    struct stage {
        stage(const std::vector<gr_complex>& taps, size_t decimation)
            : filter(taps), decimation(decimation)
        {
        }

        gr::filter::kernel::fir_filter_ccc filter;
        size_t decimation;
    };

    size_t d_decimation, d_delay = 0;
    std::deque<stage> d_stages;
    std::vector<queue> d_queues; //!< before each stage, and after the last
};

} // namespace gr::svrdoa
