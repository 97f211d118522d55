// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/estimate.h>
#include <gnuradio/svrdoa/kernel/tuned_array.h>

namespace gr::svrdoa::kernel
{

constexpr int pair_count(int elements) { return elements * (elements - 1) / 2; }

/*!
 * \brief What follows the unit vector of phases in a feature vector.
 *
 * A feature vector starts with z = g / |g|, where g holds the unwrapped phase of each
 * pair in the order (0,1), (0,2), ..., (1,2), .... Nothing in it depends on the
 * frequency.
 */
enum feature_field {
    path_norm,   //!< |g| wavelength / 2 pi, metres
    height,      //!< w, on a solid array, whose phases are given without it
    variance_uu, //!< the covariance of the direction cosines
    variance_uv,
    variance_vv,
    rival_u, //!< another lobe that might be the source
    rival_v,
    rival_w,
    rival_probability,
    feature_snr_db,
    feature_power_db,
    feature_fit,
    detection_level,  //!< 0 no signal, 1 valid, 2 certain
    feature_symptoms, //!< estimate::misfit and estimate::deaf, packed
    feature_fields
};

constexpr int feature_size(int elements) { return pair_count(elements) + feature_fields; }

//! Reads count x N x N matrices, upper triangles only; writes count x feature_size(N).
SVRDOA_API void phase_features(const tuned_array& array,
                               const window& window,
                               const cfloat* matrices,
                               size_t count,
                               float* features);

//! Two support vector regressions that share their support vectors.
class SVRDOA_API svr
{
public:
    /*!
     * \param support L x dimensions
     * \param weights L x 2
     * \param width   delta in the kernel exp(-delta |z - support|^2)
     */
    svr(int dimensions,
        const std::vector<float>& support,
        const std::vector<float>& weights,
        std::array<float, 2> bias,
        float width);

    //! Reads count x dimensions; writes count x 2: sum_l weights[l] kernel_l + bias.
    void predict(const float* inputs, size_t count, float* outputs) const;

    int dimensions;
    float width;
    std::array<float, 2> bias;
    //! Per support vector s: -width |s|^2, both weights, then 2 width s.
    std::vector<float> table;
};

/*!
 * \brief The azimuth by regression and the elevation in closed form, from feature
 * vectors.
 *
 * Both are found in the array's own frame, and then turned into the world's.
 */
class SVRDOA_API svr_cfa
{
public:
    //! \param regression gives a vector along (cos, sin) of the azimuth
    svr_cfa(const array_model& array, const svr& regression);

    //! Reads count x feature_size(N).
    void from_features(const float* features, size_t count, estimate* found) const;

    //! phase_features() and from_features() in one pass.
    //! \param wavelengths each matrix's own, over the one that \p array is tuned to
    void from_matrices(const tuned_array& array,
                       const window& window,
                       const cfloat* matrices,
                       size_t count,
                       estimate* found,
                       const float* wavelengths = nullptr) const;

    /*!
     * \brief The closed form alone: cos(elevation) = sum(g gamma) / sum(gamma^2).
     *
     * gamma holds the phases of a source on the horizon at \p azimuth. Degrees, in the
     * array's own frame.
     */
    void elevation(const float* features,
                   const float* azimuth,
                   size_t count,
                   float* elevation) const;

    int elements;
    svr regression;
    reporting reports;
    std::vector<float> baseline_x, baseline_y; //!< per pair, metres
    float baseline_xx = 0, baseline_xy = 0, baseline_yy = 0;
};

} // namespace gr::svrdoa::kernel
