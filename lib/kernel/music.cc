// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/music.h>
#include "cosine_estimate.h"
#include "require.h"
#include "subspace.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/music.cc"
#include <hwy/foreach_target.h>

#include "analysis-inl.h"
#include "report-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

/*!
 * \brief The principal eigenvector of each matrix as it came, without equalising.
 *
 * Power iteration finds it wherever one source dominates. Eigen does the other lanes.
 */
HWY_INLINE void principal_eigenvectors(const cfloat* matrices,
                                       size_t count,
                                       scaled_matrix& plain,
                                       subspace& parts,
                                       complex* principal)
{
    const int elements = plain.elements;
    load_matrices(matrices, count, plain);
    scale_matrix(plain, false);
    const real shift = noise_shift(plain);
    complex before[max_elements];
    const mask moving = principal_vector(plain, shift, 0.999999f, 12, before, principal);

    // An eigenvalue that holds over half of the energy is the largest.
    const real excess = inner_product(principal, before, elements).re;
    const real energy =
        plain.energy + shift * (float(elements) * shift - 2.0f * plain.trace);
    const mask found = hn::AndNot(
        moving, hn::And(excess * hn::Abs(excess) > 0.51f * energy, excess > 1e-2f));
    normalise(principal, elements);

    const real doubtful =
        hn::IfThenElseZero(hn::AndNot(found, plain.usable), splat(1.0f));
    float* lane_values = reinterpret_cast<float*>(principal);
    for (size_t lane = 0; lane < count; ++lane) {
        if (!reinterpret_cast<const float*>(&doubtful)[lane] ||
            !parts.decompose(matrices + lane * elements * elements))
            continue;
        const float* exact = reinterpret_cast<const float*>(parts.vector(0));
        for (int k = 0; k < 2 * elements; ++k)
            lane_values[k * lanes + lane] = exact[k];
    }
}

void run_music(const tuned_array& array,
               const window& window,
               const cfloat* matrices,
               size_t count,
               estimate* found)
{
    const int elements = array.elements();
    analysis batch(array, window, upper_floats(elements) / lanes);
    scaled_matrix plain;
    plain.elements = elements;
    plain.upper = reinterpret_cast<complex*>(batch.extra);
    subspace parts(elements);
    complex principal[max_elements];
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        const cfloat* own =
            array.response().whitened(matrices + first * elements * elements, some);
        batch.load(own, some);
        principal_eigenvectors(own, some, plain, parts, principal);

        // With one source the noise subspace is all but one vector, so MUSIC's peak is
        // the best match to that vector.
        batch.locate(principal);
        batch.assess();
        report(array.reports(),
               batch.found.best.direction,
               batch.known,
               some,
               found + first);
    }
}

void run_to_angles(const cosine_estimate* rows,
                   size_t count,
                   const reporting& array,
                   estimate* found)
{
    constexpr size_t width = sizeof(cosine_estimate) / sizeof(float);
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        real row[width];
        load_rows(&rows[first].u, some, width, row);
        const auto& [u,
                     v,
                     w,
                     uu,
                     uv,
                     vv,
                     rival_u,
                     rival_v,
                     rival_w,
                     rival_probability,
                     snr_db,
                     power_db,
                     fit,
                     level] = row;
        const doubt known = {{uu, uv, vv},
                             {{rival_u, rival_v}, rival_w},
                             rival_probability,
                             snr_db,
                             power_db,
                             fit,
                             level,
                             zero()};
        report(array, {{u, v}, w}, known, some, found + first);
    }
}

//! sum_k weights[k] |e_k^H a|^2 at each direction, for the eigenvectors e from \p first
//! on.
void run_projected_power(const manifold& array,
                         const subspace& parts,
                         const float* weights,
                         int first,
                         const direction_list& directions,
                         float* values)
{
    const size_t points = directions.count;
    const int elements = array.elements;
    const cfloat* vectors[max_elements];
    for (int rank = first; rank < elements; ++rank)
        vectors[rank] = parts.vector(rank);
    complex response[max_elements];
    for (size_t point = 0; point < points; point += lanes) {
        const size_t some = std::min(lanes, points - point);
        respond(array, load_directions(array.frame, directions, point, some), response);
        real sum = zero();
        for (int rank = first; rank < elements; ++rank) {
            complex product = complex_zero();
            for (int n = 0; n < elements; ++n)
                add_times_conj(product, response[n], splat(vectors[rank][n]));
            sum = hn::MulAdd(splat(weights[rank]), norm(product), sum);
        }
        sum = sum / at_least(squared_length(response, elements), tiny);
        store_rows(&sum, some, 1, values + point);
    }
}

void run_decibels(float* values, size_t points)
{
    const float scale = 1 / *std::max_element(values, values + points);
    for (size_t point = 0; point < points; point += lanes) {
        const size_t some = std::min(lanes, points - point);
        const real level =
            at_most(decibels(scale * load_some(values + point, some)), 0.0f);
        store_rows(&level, some, 1, values + point);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_music);
HWY_EXPORT(run_projected_power);
HWY_EXPORT(run_decibels);
HWY_EXPORT(run_to_angles);

void to_angles(const cosine_estimate* cosines,
               size_t count,
               const reporting& array,
               estimate* found)
{
    HWY_DYNAMIC_DISPATCH(run_to_angles)(cosines, count, array, found);
}

void to_decibels_below_peak(float* values, size_t points)
{
    HWY_DYNAMIC_DISPATCH(run_decibels)(values, points);
}

void music(const tuned_array& array,
           const window& window,
           const cfloat* matrices,
           size_t count,
           estimate* found)
{
    HWY_DYNAMIC_DISPATCH(run_music)(array, window, matrices, count, found);
}

void spectrum(const manifold& array,
              const cfloat* matrix,
              spectrum_kind kind,
              int sources,
              const direction_list& directions,
              float* values)
{
    const size_t points = directions.count;
    const int elements = array.elements;
    require(sources >= 1 && sources < elements,
            elements,
            " elements resolve 1 to ",
            elements - 1,
            " sources, not ",
            sources);
    subspace parts(elements);
    if (!parts.decompose(array.whitened(matrix, 1))) {
        std::fill_n(values, points, std::numeric_limits<float>::quiet_NaN());
        return;
    }
    float weights[max_elements];
    for (int rank = 0; rank < elements; ++rank) {
        // Below this an eigenvalue is rounding error, and may be negative.
        const float value = std::max(parts.value(rank), 1e-6f);
        weights[rank] = kind == spectrum_kind::music      ? 1
                        : kind == spectrum_kind::bartlett ? value
                                                          : 1 / value;
    }
    const int first = kind == spectrum_kind::music ? sources : 0;
    HWY_DYNAMIC_DISPATCH(run_projected_power)(
        array, parts, weights, first, directions, values);
    const float power = kind == spectrum_kind::music ? 1 : parts.power();
    for (float* value = values; value != values + points; ++value)
        *value = kind == spectrum_kind::bartlett ? power * *value
                                                 : power / std::max(*value, 1e-12f);
}

} // namespace gr::svrdoa::kernel
#endif
