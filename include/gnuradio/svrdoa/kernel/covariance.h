// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <cstdint>
#include <memory>

namespace gr::svrdoa::kernel
{

constexpr int64_t max_snapshots = int64_t{1} << 40;

/*!
 * \brief R[i][j] = mean of x_i conj(x_j), for \p count windows.
 *
 * Reads count x channels x snapshots samples and writes count x channels x channels.
 * Runs of up to 512 products are summed in single precision and the runs in double, so
 * the error stays near 1e-7 of the power for any length.
 */
SVRDOA_API void covariance(const cfloat* samples,
                           size_t count,
                           int channels,
                           int64_t snapshots,
                           cfloat* matrices);

/*!
 * \brief The covariance of windows that slide along a stream.
 *
 * The results are the same to the bit however the stream is cut into calls, and the work
 * per sample does not grow with the overlap.
 */
class SVRDOA_API sliding_covariance
{
public:
    //! Consecutive windows of \p snapshots samples share \p overlap of them.
    sliding_covariance(int channels, int64_t snapshots, int64_t overlap = 0);
    sliding_covariance(sliding_covariance&&) noexcept;
    sliding_covariance& operator=(sliding_covariance&&) noexcept;
    ~sliding_covariance();

    struct progress {
        size_t consumed;
        size_t produced;
    };

    //! Reads up to \p available samples of each channel, and stops at \p room matrices.
    progress process(const cfloat* const* channels,
                     size_t available,
                     cfloat* matrices,
                     size_t room);

    int64_t snapshots() const;
    int64_t hop() const; //!< samples from one window's start to the next

private:
    struct state;
    std::unique_ptr<state> d_state;
};

} // namespace gr::svrdoa::kernel
