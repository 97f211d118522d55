// SPDX-License-Identifier: GPL-3.0-or-later
#include "wide_search.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/wide_search.cc"
#include <hwy/foreach_target.h>

#include "climb-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

HWY_INLINE void remove_known(const wide_bin& bin, complex* vector)
{
    const int elements = bin.array->elements;
    for (size_t first = 0; first < bin.known.size(); first += elements) {
        const cfloat* axis = &bin.known[first];
        complex along = complex_zero();
        for (int n = 0; n < elements; ++n)
            add_times_conj(along, vector[n], splat(axis[n]));
        for (int n = 0; n < elements; ++n)
            vector[n] = vector[n] - along * splat(axis[n]);
    }
}

//! One bin's part of the likelihood, with a direction in each lane.
struct bin_likelihood {
    //! \param response loses what is known, and gets the length 1
    HWY_INLINE bin_likelihood(const wide_bin& bin, complex* response)
    {
        // No array is modelled better than 40 dB, and no bin may outweigh the others
        // more.
        constexpr float least_rest = 1e-4f;
        const int elements = bin.array->elements;
        const real whole = squared_length(response, elements);
        remove_known(bin, response);
        // Beside a known source, so little is left that the array's errors would count.
        scale = inverse_root(hn::Max(squared_length(response, elements), 0.05f * whole));
        for (int n = 0; n < elements; ++n)
            response[n] = scale * response[n];
        for (int i = 0; i < elements; ++i) {
            complex sum = complex_zero();
            for (int j = 0; j < elements; ++j)
                add_product(sum, splat(bin.matrix[i * elements + j]), response[j]);
            image[i] = sum;
        }
        const float n = bin.dimensions();
        share = clamp((1 - least_rest) * inner_product(image, response, elements).re,
                      1 / n,
                      1 - least_rest);
        noise = (1 / (n - 1)) * (1.0f - share);
        value = hn::Neg(hn::Log(d, n * share) + (n - 1) * hn::Log(d, n * noise));
        slope = at_least(1.0f / noise - 1.0f / share, 0.0f);
    }

    complex image[max_elements]; //!< the matrix times the response
    real scale, share, noise;
    real value, slope; //!< and its derivative by the share
};

void run_wide_likelihood(const wide_bins& bins,
                         const direction_list& directions,
                         float* values)
{
    complex response[max_elements];
    for (size_t first = 0; first < directions.count; first += lanes) {
        const size_t some = std::min(lanes, directions.count - first);
        const cosines direction =
            load_directions(bins[0]->array->frame, directions, first, some);
        real sum = zero();
        for (const wide_bin* bin : bins) {
            respond(*bin->array, direction, response);
            sum = sum + bin_likelihood(*bin, response).value;
        }
        store_rows(&sum, some, 1, values + first);
    }
}

//! The sums over the bins that a Gauss-Newton step and an error bar need.
struct wide_sums {
    real value, weight, misfit;
    complex slope;
    symmetric curvature, scatter;
};

inline wide_sums sum_bins(const wide_bins& bins, const cosines& direction)
{
    const int elements = bins[0]->array->elements;
    const symmetric none = {zero(), zero(), zero()};
    wide_sums sums = {zero(), splat(1e-12f), zero(), complex_zero(), none, none};
    real phase_errors[max_elements];
    std::fill_n(phase_errors, elements, zero());
    tangent_plane plane;
    for (const wide_bin* bin : bins) {
        find_tangents(*bin->array, direction, plane);
        const bin_likelihood own(*bin, plane.response);
        if (!bin->known.empty()) {
            for (complex* tangent : {plane.by_u, plane.by_v}) {
                remove_known(*bin, tangent);
                remove_along(plane.response, tangent, elements);
            }
        }
        const real weight = own.slope * (own.share - own.noise);
        const complex slope = (own.slope * own.scale) *
                              complex{inner_product(own.image, plane.by_u, elements).re,
                                      inner_product(own.image, plane.by_v, elements).re};
        sums.value = sums.value + own.value;
        sums.weight = sums.weight + weight;
        sums.slope = sums.slope + slope;
        sums.curvature =
            sums.curvature + (weight * own.scale * own.scale) * gram(plane, elements);
        sums.scatter = sums.scatter + outer(slope);
        for (int n = 0; n < elements; ++n)
            phase_errors[n] = hn::MulAdd(
                own.slope, cross(own.image[n], plane.response[n]), phase_errors[n]);
    }
    const real mean = 1.0f / sums.weight;
    sums.slope = mean * sums.slope;
    sums.curvature = mean * sums.curvature;
    for (int n = 0; n < elements; ++n)
        sums.misfit = hn::MulAdd(mean * phase_errors[n],
                                 float(elements) * mean * phase_errors[n],
                                 sums.misfit);
    return sums;
}

void run_climb_wide(const wide_bins& bins, std::vector<wide_peak>& peaks)
{
    constexpr int most_steps = 15;
    constexpr size_t width = sizeof(wide_peak) / sizeof(float);
    const array_frame& frame = bins[0]->array->frame;
    for (size_t first = 0; first < peaks.size(); first += lanes) {
        const size_t some = std::min(lanes, peaks.size() - first);
        real row[width];
        load_rows(&peaks[first].u, some, width, row);
        cosines top = {{row[0], row[1]}, row[2]};
        wide_sums here = sum_bins(bins, top);
        mask climbing = hn::FirstN(d, lanes);
        real damping = splat(1.0f);
        for (int count = 0; count < most_steps; ++count) {
            const cosines trial =
                newton_step(frame, top, {damping * here.slope, zero()}, here.curvature);
            const real size = quadratic(here.curvature, as_step(frame, top, trial - top));
            climbing = hn::And(climbing, size * here.weight > 1e-5f);
            if (!any(climbing))
                break;
            const wide_sums there = sum_bins(bins, trial);
            const mask better = hn::And(climbing, there.value > 0.999999f * here.value);
            top = choose(better, trial, top);
            here = choose_all(better, there, here);
            damping = choose(better, damping, 0.3f * damping);
        }
        const symmetric spread = inverse(here.curvature);
        const real result[width] = {top.uv.re,
                                    top.uv.im,
                                    top.w,
                                    here.value,
                                    here.weight,
                                    here.curvature.uu,
                                    here.curvature.uv,
                                    here.curvature.vv,
                                    spread.uu * here.scatter.uu +
                                        2.0f * spread.uv * here.scatter.uv +
                                        spread.vv * here.scatter.vv,
                                    here.misfit};
        store_rows(result, some, width, &peaks[first].u);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_wide_likelihood);
HWY_EXPORT(run_climb_wide);

void wide_likelihood(const wide_bins& bins,
                     const direction_list& directions,
                     float* values)
{
    HWY_DYNAMIC_DISPATCH(run_wide_likelihood)(bins, directions, values);
}

void climb_wide(const wide_bins& bins, std::vector<wide_peak>& peaks)
{
    HWY_DYNAMIC_DISPATCH(run_climb_wide)(bins, peaks);
}

} // namespace gr::svrdoa::kernel
#endif
