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

//! The largest of measure(value), as its bits, and how many values have it.
template <class Measure>
std::pair<int32_t, int> top_of(const float* values, size_t count, Measure measure)
{
    int32_t top = 0;
    for (size_t k = 0; k < count; ++k)
        top = std::max(top, bits_of(measure(values[k])));
    int at_top = 0;
    for (size_t k = 0; k < count; ++k)
        at_top += bits_of(measure(values[k])) == top;
    return {top, top ? at_top : 0};
}

bool piles_up(const float* values, size_t count, float sign)
{
    const auto [top, at_top] =
        top_of(values, count, [&](float value) { return sign * value; });
    float extreme;
    std::memcpy(&extreme, &top, sizeof top);
    const auto within = [&, at_top = at_top](float share) {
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
        if (phase + some == glance && top_of(values, 2 * glance, [](float value) {
                                          return std::abs(value);
                                      }).second >= 4)
            clipped |=
                piles_up(values, 2 * glance, 1) || piles_up(values, 2 * glance, -1);
        done += some;
        d_position += some;
    }
    return clipped;
}

} // namespace gr::svrdoa::kernel
