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

double distance(const point& a, const point& b)
{
    return std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
}

std::vector<point> checked_and_centred(std::vector<point> positions)
{
    const int count = positions.size();
    require(count >= min_elements && count <= max_elements,
            "an array needs ",
            min_elements,
            " to ",
            max_elements,
            " elements, not ",
            count);
    for (int n = 0; n < count; ++n)
        require(distance(positions[n], {}) < 1e100 &&
                    !std::isnan(positions[n][0] + positions[n][1] + positions[n][2]),
                "the position of element ",
                n,
                " is not finite");
    for (int i = 0; i < count; ++i)
        for (int j = i + 1; j < count; ++j)
            require(distance(positions[i], positions[j]) > 1e-100,
                    "elements ",
                    i,
                    " and ",
                    j,
                    " are at the same position");
    for (int axis : {0, 1, 2}) {
        double mean = 0;
        for (const point& position : positions)
            mean += position[axis] / count;
        for (point& position : positions)
            position[axis] -= mean;
    }
    return positions;
}

template <class T, class Share>
std::vector<T> blend(std::vector<T> low, const std::vector<T>& high, Share share)
{
    for (size_t k = 0; k < low.size(); ++k)
        low[k] += share * (high[k] - low[k]);
    return low;
}

} // namespace

array_model::array_model(const std::vector<point>& positions,
                         double wave_speed,
                         const field_of_view& view)
    : d_positions(checked_and_centred(positions)), d_frame(d_positions, view),
      d_wave_speed(wave_speed)
{
    require(wave_speed > 0 && std::isfinite(wave_speed),
            "the wave speed must be a positive number of metres per second, not ",
            wave_speed);
    for (const point& first : positions)
        for (const point& second : positions)
            d_aperture = std::max(d_aperture, distance(first, second));
    for (point& position : d_positions) {
        position = d_frame.to_own(position);
        position[1] *= d_frame.shape != array_shape::line;
        position[2] *= d_frame.solid();
    }
}

array_model array_model::ideal() const
{
    array_model plain = *this;
    plain.set_responses({}, 0, 0, 0, 0);
    plain.set_background({});
    return plain;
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
        require(response.error >= 0 && std::isfinite(response.error),
                "a learned response's error cannot be ",
                response.error);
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
            blend(below.pattern, above->pattern, float(share)),
            below.error + share * (above->error - below.error)};
}

} // namespace gr::svrdoa::kernel
