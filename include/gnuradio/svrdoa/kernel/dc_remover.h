// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <cstdint>

namespace gr::svrdoa::kernel
{

/*!
 * \brief Takes a receiver's DC offsets out of its channels, and leaves a carrier in.
 *
 * It looks at each block of samples before it subtracts from it. The offsets are the mean
 * since they last changed, so a step, as from a change of gain, is gone at once. A signal
 * near the centre changes that mean again and again. While it does, the mean over about
 * a second is subtracted instead, in which the signal averages out.
 *
 * Every channel is filtered alike, so no direction changes.
 */
class SVRDOA_API dc_remover
{
public:
    static constexpr size_t usual_block = 256;

    //! \param sample_rate hertz, or NaN. \param block the samples that measure() wants
    dc_remover(int channels, double sample_rate, size_t block = usual_block);

    size_t block() const { return d_block; }

    //! The measured samples that subtract() has yet to be given.
    size_t left() const { return d_left; }

    //! Looks at the next block. Only the last one of a stream may be short.
    void measure(const cfloat* const* channels, size_t count);

    //! \param count at most left()
    void subtract(const cfloat* const* channels, size_t count, cfloat* const* outputs);

private:
    using vector = std::vector<std::complex<double>>;

    //! A mean of blocks, each weighted by the inverse of its variance.
    struct running_mean {
        void add(const vector& block, double variance, double most_blocks);

        vector mean;
        double weight = 0;
    };

    //! The blocks' departures from the offsets, smoothed so that a small one shows too.
    struct departure {
        double smoothing;
        vector mean;
        double variance = 0;
    };

    bool offsets_changed(double variance);
    bool signal_near_centre() const;

    size_t d_block, d_left = 0;
    double d_tenth_second; //!< in blocks
    double d_blocks = 0;
    std::array<double, 5> d_changes; //!< the blocks of the latest ones, oldest first
    vector d_block_mean;
    running_mean d_since_change, d_long_term;
    std::array<departure, 3> d_departures;
    std::vector<cfloat> d_offsets;
};

} // namespace gr::svrdoa::kernel
