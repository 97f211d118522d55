// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/array_model.h>
#include "require.h"
#include <gnuradio/svrdoa/kernel/whitener.h>
#include <algorithm>
#include <cmath>
#include <iomanip>

namespace gr::svrdoa::kernel
{
namespace
{

//! The array's RMS width across its long axis, as a share of that along it.
double flatness(const std::vector<array_model::point>& centred)
{
    double xx = 0, xy = 0, yy = 0;
    for (const auto& [x, y] : centred) {
        xx += x * x;
        xy += x * y;
        yy += y * y;
    }
    const double mean = (xx + yy) / 2, half_gap = std::hypot((xx - yy) / 2, xy);
    return std::sqrt(std::max(mean - half_gap, 0.0) / (mean + half_gap));
}

template <class T, class Share>
std::vector<T> blend(std::vector<T> low, const std::vector<T>& high, Share share)
{
    for (size_t k = 0; k < low.size(); ++k)
        low[k] += share * (high[k] - low[k]);
    return low;
}

} // namespace

array_model::array_model(const std::vector<point>& positions, double wave_speed)
    : d_positions(positions), d_wave_speed(wave_speed)
{
    const int count = elements();
    require(count >= min_elements && count <= max_elements,
            "an array needs ",
            min_elements,
            " to ",
            max_elements,
            " elements, not ",
            count);
    require(wave_speed > 0 && std::isfinite(wave_speed),
            "the wave speed must be a positive number of metres per second, not ",
            wave_speed);
    for (int n = 0; n < count; ++n)
        require(std::isfinite(positions[n][0]) && std::isfinite(positions[n][1]),
                "the position of element ",
                n,
                " is not finite");
    for (int i = 0; i < count; ++i) {
        for (int j = i + 1; j < count; ++j) {
            const double distance = std::hypot(positions[i][0] - positions[j][0],
                                               positions[i][1] - positions[j][1]);
            require(
                distance > 0, "elements ", i, " and ", j, " are at the same position");
            d_aperture = std::max(d_aperture, distance);
        }
    }
    for (int axis : {0, 1}) {
        double mean = 0;
        for (const point& position : positions)
            mean += position[axis] / count;
        for (point& position : d_positions)
            position[axis] -= mean;
    }
    require(flatness(d_positions) > 0.01,
            "the elements lie in a line (collinear), which cannot tell one side from the "
            "other; use a ring or another flat layout");
}

void array_model::set_responses(const std::vector<learned_response>& responses,
                                int harmonics,
                                int degrees,
                                double lowest,
                                double highest)
{
    require(harmonics >= 0 && harmonics <= max_harmonics && degrees >= 0 &&
                degrees <= max_degrees,
            "a pattern has at most ",
            max_harmonics,
            " harmonics and ",
            max_degrees,
            " degrees");
    const size_t count = elements(), basis_size = (2 * harmonics + 1) * degrees;
    double previous = 0;
    for (const learned_response& response : responses) {
        require(response.phase.size() == count &&
                    response.coupling.size() == count * count &&
                    response.pattern.size() == count * basis_size,
                "a learned response does not fit ",
                count,
                " elements");
        require(response.frequency > previous, "learned frequencies must rise");
        previous = response.frequency;
    }
    d_responses = responses;
    d_harmonics = harmonics;
    d_degrees = degrees;
    d_lowest = lowest;
    d_highest = highest;
}

void array_model::set_background(const background& quiet)
{
    if (!quiet.covariance.empty()) {
        require(quiet.snapshots >= 4 * elements(),
                "a background needs at least ",
                4 * elements(),
                " independent samples, not ",
                quiet.snapshots);
        whitener(quiet.covariance, elements());
    }
    d_background = quiet;
}

void array_model::set_error_floor(double degrees)
{
    require(
        degrees >= 0 && std::isfinite(degrees), "the error floor cannot be ", degrees);
    d_error_floor = degrees;
}

learned_response array_model::response_at(double frequency) const
{
    require(frequency >= d_lowest && frequency <= d_highest,
            std::setprecision(9),
            "the frequency ",
            frequency / 1e6,
            " MHz is outside the range that the model was learned for, ",
            d_lowest / 1e6,
            " to ",
            d_highest / 1e6,
            " MHz");
    const auto above =
        std::find_if(d_responses.begin(), d_responses.end(), [&](auto& each) {
            return each.frequency > frequency;
        });
    if (above == d_responses.begin())
        return *above;
    const learned_response& below = above[-1];
    if (above == d_responses.end())
        return below;
    const double share =
        (frequency - below.frequency) / (above->frequency - below.frequency);
    return {frequency,
            blend(below.phase, above->phase, share),
            blend(below.coupling, above->coupling, float(share)),
            blend(below.pattern, above->pattern, float(share))};
}

} // namespace gr::svrdoa::kernel
