// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/svr_cfa.h>
#include "require.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernel/svr_cfa.cc"
#include <hwy/foreach_target.h>

#include "regression-inl.h"

HWY_BEFORE_NAMESPACE();
namespace gr::svrdoa::kernel::HWY_NAMESPACE
{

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
        batch.load(array.response().whitened(matrices + first * matrix_size, some), some);
        features_of(batch, batch.extra);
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
        batch.load(array.response().whitened(matrices + first * matrix_size, some), some);
        features_of(batch, batch.extra);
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
