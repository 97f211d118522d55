// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/svr_cfa.h>
#include "require.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/svr_cfa.cc"
#include <hwy/foreach_target.h>

#include "analysis-inl.h"
#include "report-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

/*!
 * \brief Each element's unwrapped phase, in radians.
 *
 * It is the ideal phase at the best lobe plus the element's error there, which is small
 * and so needs no unwrapping. On a learned array the error is taken from the learned
 * response. The search has weighed those errors by amplitude, which phases alone cannot,
 * so their tilt is taken out again. So it is where the search was held within a view.
 * A solid array's phases are those of its shadow on the plane of x and y.
 */
HWY_INLINE void element_phases(const analysis& batch, real* phases)
{
    const manifold& array = batch.array.response();
    const int elements = array.elements;
    cosines direction = {batch.found.best.direction.uv, zero()};
    for (int n = 0; n < elements; ++n)
        phases[n] = batch.trust[n] * angle(batch.fitted.aligned[n]);
    if (array.learned() || !array.frame.whole_disc) {
        complex tilt = complex_zero();
        float xx = 0, xy = 0, yy = 0;
        for (int n = 0; n < elements; ++n) {
            const float x = array.x[n], y = array.y[n];
            phases[n] = at_most(float(elements) * norm(batch.fitted.response[n]), 1.0f) *
                        phases[n];
            add_product(tilt, phases[n], {splat(x), splat(y)});
            xx += two_pi * x * x;
            xy += two_pi * x * y;
            yy += two_pi * y * y;
        }
        direction.uv = direction.uv - inverse({splat(xx), splat(xy), splat(yy)}) * tilt;
    }
    for (int n = 0; n < elements; ++n)
        phases[n] = hn::MulAdd(splat(two_pi), path_turns(array, n, direction), phases[n]);
}

//! Writes feature_size(N) vectors.
HWY_INLINE void features_of(analysis& batch,
                            const cfloat* matrices,
                            size_t count,
                            real* HWY_RESTRICT features)
{
    const manifold& array = batch.array.response();
    const int elements = array.elements;
    batch.load(array.whitened(matrices, count), count);
    batch.locate_likeliest();
    batch.assess();

    real phases[max_elements], mean = zero(), length_squared = zero();
    element_phases(batch, phases);
    for (int n = 0; n < elements; ++n)
        mean = hn::MulAdd(splat(1.0f / elements), phases[n], mean);
    for (int n = 0; n < elements; ++n)
        length_squared = hn::MulAdd(phases[n] - mean, phases[n] - mean, length_squared);
    length_squared = float(elements) * length_squared;
    const real scale = inverse_root(length_squared);
    for (int i = 0; i < elements; ++i)
        for (int j = i + 1; j < elements; ++j)
            *features++ = scale * (phases[i] - phases[j]);

    const doubt& known = batch.known;
    features[path_norm] = (array.wavelength / two_pi) * (scale * length_squared);
    features[height] = batch.found.best.direction.w;
    features[variance_uu] = known.covariance.uu;
    features[variance_uv] = known.covariance.uv;
    features[variance_vv] = known.covariance.vv;
    features[rival_u] = known.rival_direction.uv.re;
    features[rival_v] = known.rival_direction.uv.im;
    features[rival_w] = known.rival_direction.w;
    features[rival_probability] = known.rival_probability;
    features[feature_snr_db] = known.snr_db;
    features[feature_power_db] = known.power_db;
    features[feature_fit] = known.fit;
    features[detection_level] = known.level;
    features[feature_symptoms] = known.symptoms;
}

//! Both regressions' outputs, as re and im.
HWY_INLINE complex kernel_sum(const svr& regression, const real* inputs)
{
    const int dimensions = regression.dimensions;
    real own = zero();
    for (int k = 0; k < dimensions; ++k)
        own = hn::MulAdd(inputs[k], inputs[k], own);
    own = -regression.width * own;

    // Four support vectors at a time hide the latency of the dot products.
    constexpr int together = 4;
    const int stride = dimensions + 3;
    complex sum = {splat(regression.bias[0]), splat(regression.bias[1])};
    const float* end = regression.table.data() + regression.table.size();
    for (const float* row = regression.table.data(); row < end;
         row += together * stride) {
        real exponent[together];
        for (int s = 0; s < together; ++s)
            exponent[s] = own + row[s * stride];
        for (int k = 0; k < dimensions; ++k)
            for (int s = 0; s < together; ++s)
                exponent[s] =
                    hn::MulAdd(splat(row[s * stride + 3 + k]), inputs[k], exponent[s]);
        for (int s = 0; s < together; ++s)
            add_product(sum,
                        hn::Exp(d, exponent[s]),
                        {splat(row[s * stride + 1]), splat(row[s * stride + 2])});
    }
    return sum;
}

//! The closed form: the cosine of the elevation, not yet clipped.
HWY_INLINE real elevation_cosine(const svr_cfa& model,
                                 const real* features,
                                 complex heading)
{
    const int pairs = pair_count(model.elements);
    complex projection = complex_zero();
    for (int pair = 0; pair < pairs; ++pair)
        add_product(projection,
                    features[pair],
                    {splat(model.baseline_x[pair]), splat(model.baseline_y[pair])});
    const symmetric gram = {
        splat(model.baseline_xx), splat(model.baseline_xy), splat(model.baseline_yy)};
    return features[pairs + path_norm] * dot(projection, heading) /
           quadratic(gram, heading);
}

HWY_INLINE void
estimate_from(const svr_cfa& model, const real* features, size_t count, estimate* found)
{
    const complex heading = heading_of(kernel_sum(model.regression, features));
    const real* field = features + pair_count(model.elements);
    const real cosine = elevation_cosine(model, features, heading);
    // Feature vectors may come from anywhere; NaN in them is no signal.
    const mask broken = hn::Not(hn::IsFinite(cosine));
    const doubt known = {{field[variance_uu], field[variance_uv], field[variance_vv]},
                         {{field[rival_u], field[rival_v]}, field[rival_w]},
                         field[rival_probability],
                         field[feature_snr_db],
                         choose(broken, splat(not_a_number), field[feature_power_db]),
                         hn::IfThenZeroElse(broken, field[feature_fit]),
                         hn::IfThenZeroElse(broken, field[detection_level]),
                         field[feature_symptoms]};
    // Straight overhead it keeps a little length, and so the regression's azimuth.
    report(model.reports,
           {clamp(cosine, 1e-12f, 2.0f) * heading, field[height]},
           known,
           count,
           found);
}

void run_phase_features(const tuned_array& array,
                        const window& window,
                        const cfloat* matrices,
                        size_t count,
                        float* features)
{
    const size_t size = feature_size(array.elements());
    const size_t matrix_size = array.elements() * array.elements();
    analysis batch(array, window, size);
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        features_of(batch, matrices + first * matrix_size, some, batch.extra);
        store_rows(batch.extra, some, size, features + first * size);
    }
}

void run_from_matrices(const svr_cfa& model,
                       const tuned_array& array,
                       const window& window,
                       const cfloat* matrices,
                       size_t count,
                       estimate* found,
                       const float* wavelengths)
{
    const size_t matrix_size = array.elements() * array.elements();
    analysis batch(array, window, feature_size(array.elements()));
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        features_of(batch, matrices + first * matrix_size, some, batch.extra);
        if (wavelengths) { // the same phases at a longer wavelength are a longer path
            const real ratio = load_some(wavelengths + first, some);
            real* field = batch.extra + pair_count(array.elements());
            for (int k : {path_norm, height, rival_u, rival_v, rival_w})
                field[k] = ratio * field[k];
            for (int k : {variance_uu, variance_uv, variance_vv})
                field[k] = ratio * ratio * field[k];
        }
        estimate_from(model, batch.extra, some, found + first);
    }
}

void run_from_features(const svr_cfa& model,
                       const float* features,
                       size_t count,
                       estimate* found)
{
    const size_t size = feature_size(model.elements);
    real* columns = reinterpret_cast<real*>(scratch(size * lanes));
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        load_rows(features + first * size, some, size, columns);
        estimate_from(model, columns, some, found + first);
    }
}

void run_predict(const svr& regression, const float* inputs, size_t count, float* outputs)
{
    const size_t size = regression.dimensions;
    real* columns = reinterpret_cast<real*>(scratch(size * lanes));
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        load_rows(inputs + first * size, some, size, columns);
        const complex sum = kernel_sum(regression, columns);
        store_rows(&sum.re, some, 2, outputs + 2 * first);
    }
}

void run_elevation(const svr_cfa& model,
                   const float* features,
                   const float* azimuth,
                   size_t count,
                   float* elevation)
{
    const size_t size = feature_size(model.elements);
    real* columns = reinterpret_cast<real*>(scratch(size * lanes));
    for (size_t first = 0; first < count; first += lanes) {
        const size_t some = std::min(lanes, count - first);
        load_rows(features + first * size, some, size, columns);
        const complex heading = phasor((1.0f / 360) * load_some(azimuth + first, some));
        const real cosine = elevation_cosine(model, columns, heading);
        const real run = clamp(cosine, 0.0f, 1.0f);
        const real degrees =
            choose(hn::IsNaN(cosine),
                   cosine,
                   elevation_of(run, hn::Sqrt((1.0f - run) * (run + 1.0f))));
        store_rows(&degrees, some, 1, elevation + first);
    }
}

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gr::svrdoa::kernel
{

HWY_EXPORT(run_phase_features);
HWY_EXPORT(run_from_matrices);
HWY_EXPORT(run_from_features);
HWY_EXPORT(run_predict);
HWY_EXPORT(run_elevation);

void phase_features(const tuned_array& array,
                    const window& window,
                    const cfloat* matrices,
                    size_t count,
                    float* features)
{
    HWY_DYNAMIC_DISPATCH(run_phase_features)(array, window, matrices, count, features);
}

svr::svr(int dimensions,
         const std::vector<float>& support,
         const std::vector<float>& weights,
         std::array<float, 2> bias,
         float width)
    : dimensions(dimensions), width(width), bias(bias)
{
    const size_t count = weights.size() / 2, stride = dimensions + 3;
    require(dimensions > 0 && count > 0 && weights.size() == 2 * count &&
                support.size() == count * dimensions,
            "the regression needs support vectors of ",
            dimensions,
            " features, with two weights each");
    require(width > 0 && std::isfinite(width),
            "the kernel width must be positive, not ",
            width);

    table.resize((count + 3) / 4 * 4 * stride); // padded with weights of 0
    for (size_t s = 0; s < count; ++s) {
        float* row = &table[s * stride];
        double length_squared = 0;
        for (int k = 0; k < dimensions; ++k) {
            const double value = support[s * dimensions + k];
            length_squared += value * value;
            row[3 + k] = 2 * width * value;
        }
        row[0] = -width * length_squared;
        row[1] = weights[2 * s];
        row[2] = weights[2 * s + 1];
    }
}

void svr::predict(const float* inputs, size_t count, float* outputs) const
{
    HWY_DYNAMIC_DISPATCH(run_predict)(*this, inputs, count, outputs);
}

svr_cfa::svr_cfa(const array_model& array, const svr& regression)
    : elements(array.elements()), regression(regression), reports(array)
{
    require(regression.dimensions == pair_count(elements),
            "the regression takes ",
            regression.dimensions,
            " features, but ",
            elements,
            " elements give ",
            pair_count(elements));
    const auto& positions = array.centred_positions();
    double xx = 0, xy = 0, yy = 0;
    for (int i = 0; i < elements; ++i) {
        for (int j = i + 1; j < elements; ++j) {
            const double x = positions[i][0] - positions[j][0];
            const double y = positions[i][1] - positions[j][1];
            baseline_x.push_back(x);
            baseline_y.push_back(y);
            xx += x * x;
            xy += x * y;
            yy += y * y;
        }
    }
    baseline_xx = xx;
    baseline_xy = xy;
    baseline_yy = yy;
}

void svr_cfa::from_features(const float* features, size_t count, estimate* found) const
{
    HWY_DYNAMIC_DISPATCH(run_from_features)(*this, features, count, found);
}

void svr_cfa::from_matrices(const tuned_array& array,
                            const window& window,
                            const cfloat* matrices,
                            size_t count,
                            estimate* found,
                            const float* wavelengths) const
{
    require(array.elements() == elements,
            "the model has ",
            elements,
            " elements, but the array has ",
            array.elements());
    HWY_DYNAMIC_DISPATCH(run_from_matrices)(
        *this, array, window, matrices, count, found, wavelengths);
}

void svr_cfa::elevation(const float* features,
                        const float* azimuth,
                        size_t count,
                        float* elevation) const
{
    HWY_DYNAMIC_DISPATCH(run_elevation)(*this, features, azimuth, count, elevation);
}

} // namespace gr::svrdoa::kernel
#endif
