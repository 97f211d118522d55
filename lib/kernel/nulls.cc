// SPDX-License-Identifier: GPL-3.0-or-later
#include "nulls.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/nulls.cc"
#include <hwy/foreach_target.h>

#include "search-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

//! Sets here.match to the leakage, and the curvature. The slope is downhill.
HWY_INLINE gradient leakage_slope(const manifold& array,
                                  const cfloat* signal,
                                  int sources,
                                  peak& here)
{
    const int elements = array.elements;
    tangent_plane plane;
    find_tangents(array, here.direction, plane);
    for (complex* vector : {plane.response, plane.by_u, plane.by_v}) {
        for (const cfloat* axis = signal; axis < signal + sources * elements;
             axis += elements) {
            complex along = complex_zero();
            for (int n = 0; n < elements; ++n)
                add_times_conj(along, vector[n], splat(axis[n]));
            for (int n = 0; n < elements; ++n)
                vector[n] = vector[n] - along * splat(axis[n]);
        }
    }
    const real scale = 1.0f / plane.length_squared;
    here.match = scale * squared_length(plane.response, elements);
    here.curvature = scale * gram(plane, elements);
    return {hn::Neg(scale) *
                complex{inner_product(plane.by_u, plane.response, elements).re,
                        inner_product(plane.by_v, plane.response, elements).re},
            zero()};
}

void run_descend(const manifold& array,
                 const beam_grid& grid,
                 const cfloat* signal,
                 int sources,
                 const std::vector<float>& beams,
                 null* found)
{
    constexpr int most_steps = 25;
    for (size_t first = 0; first < beams.size(); first += lanes) {
        const size_t some = std::min(lanes, beams.size() - first);
        peak here = {beam_direction(grid, load_some(&beams[first], some)),
                     zero(),
                     {zero(), zero(), zero()}};
        mask moving = hn::FirstN(d, lanes);
        for (int count = 1;; ++count) {
            const gradient slope = leakage_slope(array, signal, sources, here);
            const cosines to =
                newton_step(array.frame, here.direction, slope, here.curvature);
            const real distance = phase_distance(grid, to, here.direction);
            moving = hn::And(moving, distance > 1e-7f);
            if (count == most_steps || !any(moving))
                break;
            // Between two sources the leakage is nearly level, and a whole step would
            // skip one.
            const complex step =
                as_step(array.frame, here.direction, to - here.direction);
            const cosines near = after_step(
                array.frame, here.direction, (0.3f * inverse_root(distance)) * step);
            here.direction =
                choose(moving, choose(distance > 0.09f, near, to), here.direction);
        }
        const real row[] = {here.direction.uv.re,
                            here.direction.uv.im,
                            here.direction.w,
                            here.match,
                            here.curvature.uu,
                            here.curvature.uv,
                            here.curvature.vv};
        store_rows(row, some, std::size(row), &found[first].u);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_descend);

std::vector<null> descend(const manifold& array,
                          const beam_grid& grid,
                          const cfloat* signal,
                          int sources,
                          const std::vector<float>& beams)
{
    std::vector<null> found(beams.size());
    HWY_DYNAMIC_DISPATCH(run_descend)(array, grid, signal, sources, beams, found.data());
    return found;
}

} // namespace gr::svrdoa::kernel
#endif
