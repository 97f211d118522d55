// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "background_channel.h"
#include "frame_history.h"
#include <gnuradio/svrdoa/kernel/covariance.h>

namespace gr::svrdoa
{

/*!
 * \brief Makes a series' covariances a frame at a time, with the tags that describe them.
 *
 * A matrix waits until the frame in which it ends has been looked at.
 */
class matrix_maker
{
public:
    explicit matrix_maker(int channels);

    //! Finishes the last series. \param isolate keep only the strongest signal of a whole
    //! band
    void begin(stream_facts facts,
               int64_t length,
               int64_t overlap,
               bool isolate,
               gr::logger& log);

    //! The samples that the frame under way still takes.
    size_t room() const { return d_watch ? d_watch->frame() - d_filled : 1; }
    void take(const gr_complex* const* channels, size_t count);

    //! The tag goes on the next matrix to end.
    void pass(gr::tag_t tag);

    bool unfinished() const { return d_filled > 0; }
    void finish();
    void clear();

    size_t ready() const { return d_made - d_given; }

    //! Moves \p count matrices out. Returns their tags, with offsets from the first of
    //! them.
    std::vector<gr::tag_t> give(size_t count, gr_complex* matrices);

    background_channel background;

private:
    pmt::pmt_t learn_background(const gr_complex* const* channels,
                                size_t count,
                                double most_independent);
    void make(const gr_complex* const* channels, size_t count);
    void remember(const gr_complex* samples, size_t count, uint64_t first, uint64_t end);
    void describe(uint64_t window);
    void add_tag(uint64_t item, const pmt::pmt_t& key, const pmt::pmt_t& value);
    uint64_t windows_within(uint64_t samples) const;

    const int d_channels;
    kernel::sliding_covariance d_windows;
    std::optional<signal_watch> d_watch;
    frame_history d_history;
    stream_facts d_series;
    bool d_finds_signal = false;
    std::optional<signal_watch::findings> d_told; //!< by the tags so far

    std::vector<gr_complex> d_frame, d_matrices;
    size_t d_filled = 0;
    uint64_t d_position = 0; //!< the series' samples in whole frames
    //! Matrices, counted over all series: before this one, in all, and before d_matrices.
    uint64_t d_before_series = 0, d_made = 0, d_given = 0, d_first_stored = 0;
    std::deque<gr::tag_t> d_own_tags, d_passed_tags;
};

} // namespace gr::svrdoa
