// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <hwy/aligned_allocator.h>

namespace gr::svrdoa::kernel
{

/*!
 * \brief Sums x_i conj(x_j) over a short run of samples, in single precision.
 *
 * The sums are packed into N x N floats: the real parts on and above the diagonal, and
 * the imaginary part of (i, j) at (j, i).
 */
class product_sums
{
public:
    static constexpr size_t capacity = 512;

    explicit product_sums(int channels);

    //! The floats that take() gives.
    size_t width() const { return d_channels * d_channels; }

    //! Adds \p count samples of each channel from \p offset on; size() stays within
    //! capacity.
    void append(const cfloat* const* channels, size_t offset, size_t count);

    //! The sums of what was appended, which is then forgotten. Valid until the next call.
    const float* take();

    //! append() and take() in one, which can spare the copy. The sums are the same to the
    //! bit.
    const float* take(const cfloat* const* channels, size_t offset, size_t count);

    size_t size() const { return d_size; }

private:
    int d_channels;
    size_t d_size = 0;
    hwy::AlignedFreeUniquePtr<float[]> d_memory;
};

} // namespace gr::svrdoa::kernel
