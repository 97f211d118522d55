// SPDX-License-Identifier: GPL-3.0-or-later
#include "ambiguity.h"
#include "beam_grid.h"
#include "scratch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/ambiguity.cc"
#include <hwy/foreach_target.h>

#include "search-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! \param sources the numbers of the beams to start from
float run_highest_side_lobe(const manifold& array,
                            const beam_grid& grid,
                            const std::vector<float>& sources)
{
    const int elements = array.elements;
    real* scores = reinterpret_cast<real*>(scratch(grid.size() * lanes));
    const search_limits limits = {splat(1.0f), zero(), 200};
    real highest = zero();
    for (size_t first = 0; first < sources.size(); first += lanes) {
        cosines source = beam_direction(
            grid, load_some(&sources[first], std::min(lanes, sources.size() - first)));
        // The edge of the view may cut a lobe short. Taking it as the next source leads
        // to the pair that is most alike.
        mask promising = hn::FirstN(d, lanes);
        for (int round = 0; round < (grid.solid ? 8 : 3) && any(promising); ++round) {
            complex vector[max_elements];
            respond(array, source, vector);
            normalise(vector, elements);
            const lobes found = search(array, grid, vector, limits, scores);
            const cosines apart = found.rival.direction - found.best.direction;
            real phase = zero();
            for (int n = 0; n < elements; ++n)
                phase = hn::MulAdd(
                    path_turns(array, n, apart), path_turns(array, n, apart), phase);
            // The two sides of a thin array are one lobe, and no fault of its spacing.
            const mask separate =
                hn::And(promising, (two_pi * two_pi / elements) * phase > 0.25f);
            const real match = hn::IfThenElseZero(separate, found.rival.match);
            highest = hn::Max(highest, match);
            promising = match > 0.8f;
            const mask swapped = phase_distance(grid, found.rival.direction, source) <
                                 phase_distance(grid, found.best.direction, source);
            source = choose(swapped, found.best.direction, found.rival.direction);
        }
    }
    return hn::GetLane(hn::MaxOfLanes(d, highest));
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_highest_side_lobe);

namespace
{

//! The outermost beams. Two directions that look alike can be slid until one is at the
//! edge.
std::vector<float> outermost(const beam_grid& grid)
{
    constexpr double golden_angle = 137.508;
    const int count = grid.solid ? 48 : 16;
    std::vector<float> numbers;
    for (int k = 0; k < count; ++k) {
        const point axis =
            grid.solid ? towards(golden_angle * k,
                                 std::asin((2 * k + 1.0) / count - 1) * 180 / M_PI)
                       : towards(360.0 * k / count, 0);
        std::pair<double, size_t> furthest = {-2, 0};
        for (size_t beam = 0; beam < grid.size(); ++beam)
            furthest = std::max(
                furthest,
                {axis[0] * grid.u[beam] + axis[1] * grid.v[beam] + axis[2] * grid.w[beam],
                 beam});
        numbers.push_back(furthest.second);
    }
    return numbers;
}

} // namespace

float highest_side_lobe(const array_model& array, double frequency)
{
    const manifold smaller(array.ideal(), 0.925 * frequency);
    const beam_grid grid(smaller, fine_reach);
    return HWY_DYNAMIC_DISPATCH(run_highest_side_lobe)(smaller, grid, outermost(grid));
}

} // namespace gr::svrdoa::kernel
#endif
