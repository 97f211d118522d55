// SPDX-License-Identifier: GPL-3.0-or-later
#include "horizon.h"
#include <Eigen/Dense>

namespace gr::svrdoa::kernel
{
namespace
{

manifold on_horizon(const array_model& array, double frequency)
{
    manifold response(array, frequency);
    const array_frame& frame = array.frame();
    if (frame.unknowns() == 2) {
        const double elevation = std::clamp(0.0, frame.elevation[0], frame.elevation[1]);
        response.frame.set_view({frame.azimuth, interval{elevation, elevation}});
    }
    return response;
}

} // namespace

horizon::horizon(const array_model& array, double frequency)
    : response(on_horizon(array, frequency)),
      beams(response, reach * (response.learned() ? 2 : 1)),
      length(std::max(beams.perimeter / 2, 1.0))
{
    const size_t count = beams.size(), elements = response.elements;
    if (count > most_paired_beams)
        return;
    std::vector<cfloat> responses;
    for (size_t beam = 0; beam < count; ++beam) {
        const cfloat* own = &beams.weights[(beams.mirrored ? beam / 2 : beam) * elements];
        for (size_t n = 0; n < elements; ++n)
            responses.push_back(beams.mirrored && beam % 2 ? std::conj(own[n]) : own[n]);
    }
    const auto all = Eigen::MatrixXcf::Map(responses.data(), elements, count);
    for (size_t i = 0; i < count; ++i) {
        for (size_t j = i + 1; j < count; ++j) {
            const cfloat overlap = all.col(j).dot(all.col(i));
            pairs.push_back({overlap,
                             std::abs(overlap) < most_overlap + 0.05f
                                 ? 1 / (1 - std::norm(overlap))
                                 : 0});
        }
    }
}

} // namespace gr::svrdoa::kernel
