// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/clip_detector.h>

#include <algorithm>
#include <cstring>

namespace gr::svrdoa::kernel
{

namespace
{

//! Positive floats compare as their bits do, and loops over integers vectorise.
int32_t bits_of(float value)
{
    int32_t bits;
    std::memcpy(&bits, &value, sizeof bits);
    return bits;
}

bool piles_up(const float* values, size_t count, float sign)
{
    int32_t top = 0;
    for (size_t k = 0; k < count; ++k)
        top = std::max(top, bits_of(sign * values[k]));
    int at_top = 0;
    for (size_t k = 0; k < count; ++k)
        at_top += bits_of(sign * values[k]) == top;
    if (at_top < 4 || top == 0)
        return false;
    float extreme;
    std::memcpy(&extreme, &top, sizeof top);
    const auto within = [&](float share) {
        return std::count_if(
                   values,
                   values + count,
                   [&](float value) { return sign * value >= (1 - share) * extreme; }) -
               at_top;
    };
    // Without values just short of it, the samples are only coarse, or free of noise.
    const bool full_scale = extreme > 0.99f && extreme < 1.001f;
    return within(0.02f) > 0 && at_top > 1.5 * within(full_scale ? 0.02f : 0.1f) + 3;
}

} // namespace

bool clip_detector::add(const cfloat* const* channels, int size, size_t count)
{
    bool clipped = false;
    for (size_t done = 0; done < count;) {
        const size_t phase = d_position % period;
        const size_t some =
            std::min(count - done, (phase < glance ? glance : period) - phase);
        if (phase < glance)
            std::copy_n(
                channels[d_position / period % size] + done, some, d_samples + phase);
        const float* values = reinterpret_cast<const float*>(d_samples);
        if (phase + some == glance)
            clipped |=
                piles_up(values, 2 * glance, 1) || piles_up(values, 2 * glance, -1);
        done += some;
        d_position += some;
    }
    return clipped;
}

} // namespace gr::svrdoa::kernel
