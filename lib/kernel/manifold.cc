// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/manifold.h>
#include "require.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/manifold.cc"
#include <hwy/foreach_target.h>

#include "manifold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

void run_respond(const manifold& array,
                 const direction_list& directions,
                 cfloat* responses)
{
    complex response[max_elements];
    for (size_t first = 0; first < directions.count; first += lanes) {
        const size_t some = std::min(lanes, directions.count - first);
        respond(array, load_directions(array.frame, directions, first, some), response);
        store_rows(&response->re,
                   some,
                   2 * array.elements,
                   reinterpret_cast<float*>(responses + first * array.elements));
    }
}

void run_pattern_basis(const array_frame& frame,
                       const direction_list& directions,
                       int harmonics,
                       int degrees,
                       float* basis)
{
    const size_t size = (2 * harmonics + 1) * degrees;
    real columns[max_basis_size];
    for (size_t first = 0; first < directions.count; first += lanes) {
        const size_t some = std::min(lanes, directions.count - first);
        expand_direction(frame,
                         load_directions(frame, directions, first, some),
                         harmonics,
                         degrees,
                         columns);
        store_rows(columns, some, size, basis + first * size);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_respond);
HWY_EXPORT(run_pattern_basis);

namespace
{

//! Empty unless four or more elements lie evenly round a circle, in any order.
std::vector<cfloat> modes_of_ring(const std::vector<float>& x,
                                  const std::vector<float>& y)
{
    const int elements = x.size();
    const cfloat first(x[0], y[0]);
    uint64_t corners = 0;
    for (int n = 0; n < elements && first != 0.0f; ++n) {
        const cfloat place = cfloat(x[n], y[n]) / first;
        const int corner = std::lround(std::arg(place) * elements / (2 * M_PI));
        if (std::abs(place - std::polar<float>(1, 2 * M_PI * corner / elements)) < 0.02f)
            corners |= uint64_t{1} << (corner + elements) % elements;
    }
    std::vector<cfloat> modes;
    if (elements > 3 && corners == ~uint64_t{0} >> (64 - elements))
        for (int m = 1; 2 * m < elements; ++m)
            for (int n = 0; n < elements; ++n)
                modes.push_back(std::polar(1.0f, m * std::atan2(y[n], x[n])));
    return modes;
}

} // namespace

manifold::manifold(const array_model& array, double frequency)
    : elements(array.elements()), frame(array.frame()),
      wavelength(array.wave_speed() / frequency), harmonics(array.harmonics()),
      degrees(array.degrees())
{
    require(frequency > 0 && std::isfinite(frequency),
            "the frequency must be a positive number of hertz, not ",
            frequency);
    for (const auto& position : array.centred_positions()) {
        x.push_back(position[0] * frequency / array.wave_speed());
        y.push_back(position[1] * frequency / array.wave_speed());
        z.push_back(position[2] * frequency / array.wave_speed());
    }
    if (!array.quiet().covariance.empty()) {
        whitening = whitener(array.quiet().covariance, elements);
        for (int k = 0; k < elements * elements; ++k)
            coupling.push_back(k % (elements + 1) == 0);
    }
    if (!array.learned()) {
        if (whitening.empty() && !frame.solid())
            ring_modes = modes_of_ring(x, y);
        return;
    }
    const learned_response response = array.response_at(frequency);
    model_variance = response.error * response.error / elements;
    coupling = response.coupling;
    pattern = response.pattern;
    for (auto* matrix : {&coupling, &pattern}) {
        const size_t width = matrix->size() / elements;
        for (size_t k = 0; k < matrix->size(); ++k)
            (*matrix)[k] *= cfloat(std::polar(1.0, response.phase[k / width]));
    }
}

void manifold::respond(const direction_list& directions, cfloat* responses) const
{
    HWY_DYNAMIC_DISPATCH(run_respond)(*this, directions, responses);
}

const cfloat* manifold::whitened(const cfloat* matrices, size_t count) const
{
    if (whitening.empty())
        return matrices;
    thread_local std::vector<cfloat> results;
    results.resize(count * elements * elements);
    whitening.apply(matrices, count, results.data());
    return results.data();
}

void pattern_basis(const array_frame& frame,
                   const direction_list& directions,
                   int harmonics,
                   int degrees,
                   float* basis)
{
    require(harmonics >= 0 && harmonics <= max_harmonics && degrees >= 0 &&
                degrees <= max_degrees,
            "a pattern has at most ",
            max_harmonics,
            " harmonics and ",
            max_degrees,
            " degrees");
    HWY_DYNAMIC_DISPATCH(run_pattern_basis)(frame, directions, harmonics, degrees, basis);
}

} // namespace gr::svrdoa::kernel
#endif
