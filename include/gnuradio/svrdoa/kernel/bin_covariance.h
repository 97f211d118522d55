// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <memory>

namespace gr::svrdoa::kernel
{

//! Throws unless a band of \p channels can be split into this many bins.
SVRDOA_API void check_bins(int channels, int bins);

//! A covariance for each bin of the channels' spectra, with one bin per lane.
class SVRDOA_API bin_covariance
{
public:
    //! \param bins a multiple of 16
    bin_covariance(int channels, size_t bins);
    ~bin_covariance();

    //! Give each channel's spectrum in turn, from channel 0 on.
    void add(int channel, const cfloat* spectrum);

    //! The frames so far in which every channel has been given.
    size_t frames() const { return d_frames; }

    //! Writes bins x N x N means over the frames, and starts afresh.
    void take(cfloat* matrices);

    //! Forgets the frames so far.
    void clear();

private:
    struct memory;
    void accumulate();

    int d_channels;
    size_t d_bins, d_frames = 0, d_waiting = 0;
    std::unique_ptr<memory> d_memory;
};

} // namespace gr::svrdoa::kernel
