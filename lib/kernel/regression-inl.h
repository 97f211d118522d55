// SPDX-License-Identifier: GPL-3.0-or-later
// The two halves of SVR-CFA: phases to features, and features to a direction.
#if defined(SVRDOA_REGRESSION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SVRDOA_REGRESSION_INL_H
#undef SVRDOA_REGRESSION_INL_H
#else
#define SVRDOA_REGRESSION_INL_H
#endif

#include "analysis-inl.h"
#include "report-inl.h"
#include <gnuradio/svrdoa/kernel/svr_cfa.h>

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
HWY_INLINE void write_features(const manifold& array,
                               const real* phases,
                               const cosines& direction,
                               const doubt& known,
                               real* HWY_RESTRICT features)
{
    const int elements = array.elements;
    real mean = zero(), length_squared = zero();
    for (int n = 0; n < elements; ++n)
        mean = hn::MulAdd(splat(1.0f / elements), phases[n], mean);
    for (int n = 0; n < elements; ++n)
        length_squared = hn::MulAdd(phases[n] - mean, phases[n] - mean, length_squared);
    length_squared = float(elements) * length_squared;
    const real scale = inverse_root(length_squared);
    for (int i = 0; i < elements; ++i)
        for (int j = i + 1; j < elements; ++j)
            *features++ = scale * (phases[i] - phases[j]);

    features[path_norm] = (array.wavelength / two_pi) * (scale * length_squared);
    features[height] = direction.w;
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

//! Of the loaded matrices' strongest sources. Returns the lanes that have an echo.
HWY_INLINE mask features_of(analysis& batch, real* HWY_RESTRICT features)
{
    batch.locate_likeliest();
    batch.assess();
    const mask echoes = batch.see_through_echo();
    real phases[max_elements];
    element_phases(batch, phases);
    write_features(batch.array.response(),
                   phases,
                   batch.found.best.direction,
                   batch.known,
                   features);
    return echoes;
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

} // namespace gr::svrdoa::kernel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
