// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <cstdint>

namespace gr::svrdoa::kernel
{

/*!
 * \brief Tells whether a receiver's samples are clipped, whatever their full scale.
 *
 * Clipped values pile up on one extreme, more than on all the values just short of it.
 * It looks at a sixteenth of the samples, on one channel at a time.
 */
class SVRDOA_API clip_detector
{
public:
    static constexpr size_t glance = 512, period = 16 * glance; //!< samples

    //! Takes the next samples. True if a glance that ended among them showed clipping.
    bool add(const cfloat* const* channels, int size, size_t count);

private:
    uint64_t d_position = 0;
    cfloat d_samples[glance];
};

} // namespace gr::svrdoa::kernel
