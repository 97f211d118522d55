// SPDX-License-Identifier: GPL-3.0-or-later
#include "channel_filter.h"
#include "kernel/require.h"
#include <gnuradio/filter/firdes.h>
#include <algorithm>
#include <cmath>
#include <iomanip>

namespace gr::svrdoa
{
namespace
{

constexpr double most_decimation = 50000;

// The filter reads from the aligned address below its input, with taps of zero.
constexpr size_t padding = 8;

constexpr double oversampling = 1.25;

//! 6 dB down at \p edge from \p centre, and 80 dB down from \p stop on. In cycles per
//! sample.
std::vector<gr_complex> band_pass(double centre, double edge, double stop)
{
    constexpr double kaiser_82_db = 8.08;
    // firdes makes a Kaiser filter too short for its attenuation, by about this factor.
    constexpr double shortfall = 1.52;
    const std::vector<float> low_pass =
        gr::filter::firdes::low_pass(1,
                                     1,
                                     edge,
                                     2 * (stop - edge) / shortfall,
                                     gr::fft::window::WIN_KAISER,
                                     kaiser_82_db);
    std::vector<gr_complex> taps;
    for (size_t k = 0; k < low_pass.size(); ++k) {
        const double from_middle = k - (low_pass.size() - 1) / 2.0;
        taps.push_back(low_pass[k] *
                       gr_complex(std::polar(1.0, 2 * M_PI * centre * from_middle)));
    }
    return taps;
}

//! The sharp stage is costly for each sample that it is given, so it comes last, and
//! decimates little.
size_t last_decimation(size_t whole)
{
    for (size_t factor : {4, 5, 3, 6, 2})
        if (whole % factor == 0 && whole >= 2 * factor)
            return factor;
    return whole;
}

} // namespace

void channel_filter::check(double rate, double offset, double bandwidth)
{
    kernel::require(bandwidth * most_decimation >= rate,
                    "the bandwidth must be at least ",
                    rate / most_decimation,
                    " Hz at this sample rate, not ",
                    bandwidth,
                    "; is it in hertz?");
    kernel::require(std::abs(offset) + bandwidth / 2 <= rate / 2,
                    std::setprecision(9),
                    "a channel ",
                    bandwidth,
                    " Hz wide at an offset of ",
                    offset,
                    " Hz is outside the band, which reaches ",
                    rate / 2,
                    " Hz either way");
}

size_t channel_filter::decimation_for(double rate, double bandwidth)
{
    const size_t most =
        std::clamp(rate / (oversampling * bandwidth), 1.0, most_decimation);
    const auto splits = [](size_t whole) {
        return whole < 12 || last_decimation(whole) < whole;
    };
    // A rate in whole hertz suits the resampler that a demodulator is followed by.
    for (size_t whole = most; whole >= 0.8 * most; --whole)
        if (std::fmod(rate, whole) == 0 && splits(whole))
            return whole;
    return splits(most) ? most : most - 1;
}

channel_filter::channel_filter(int channels, double rate, double offset, double bandwidth)
    : d_decimation(decimation_for(rate, bandwidth))
{
    check(rate, offset, bandwidth);
    const size_t last = last_decimation(d_decimation), first = d_decimation / last;
    const double centre = offset / rate, width = bandwidth / rate;
    if (first > 1) { // it need stop only what would fold onto the channel
        d_stages.emplace_back(band_pass(centre, 0.5 / first, 1.0 / first - reach * width),
                              first);
        d_delay = d_stages.back().filter.ntaps() / 2;
    }
    const auto sharp =
        band_pass(centre * first, width * first / 2, reach * width * first);
    d_stages.emplace_back(sharp, last);
    d_delay += sharp.size() / 2 * first;
    d_queues.assign(d_stages.size() + 1, queue(channels));
}

template <class Fill>
void channel_filter::queue::append(size_t count, Fill fill)
{
    const size_t kept = size();
    for (size_t n = 0; n < d_rows.size(); ++n) {
        std::vector<gr_complex>& row = d_rows[n];
        row.resize(std::max(row.size(), padding + kept + count));
        if (d_first > padding)
            std::copy_n(row.data() + d_first, kept, row.data() + padding);
        fill(n, row.data() + padding + kept);
    }
    d_first = padding;
    d_end = padding + kept + count;
}

void channel_filter::process(const gr_complex* const* inputs, size_t count)
{
    d_queues.front().append(
        count, [&](size_t n, gr_complex* out) { std::copy_n(inputs[n], count, out); });
    for (size_t k = 0; k < d_stages.size(); ++k) {
        stage& each = d_stages[k];
        queue& before = d_queues[k];
        const size_t length = each.filter.ntaps();
        const size_t made =
            before.size() < length ? 0 : (before.size() - length) / each.decimation + 1;
        d_queues[k + 1].append(made, [&](size_t n, gr_complex* out) {
            each.filter.filterNdec(out, before.front(n), made, each.decimation);
        });
        before.drop(made * each.decimation);
    }
}

} // namespace gr::svrdoa
