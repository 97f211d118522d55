// SPDX-License-Identifier: GPL-3.0-or-later
#include "levelled_covariance.h"
#include <gnuradio/svrdoa/kernel/covariance.h>
#include <Eigen/Core>
#include <unsupported/Eigen/FFT>

namespace gr::svrdoa::kernel
{

std::vector<cfloat> levelled_covariance(const cfloat* const* channels,
                                        size_t count,
                                        const std::vector<cfloat>& weights)
{
    constexpr size_t most_bins = 4096;
    //! Of the beam's mean power. With less, the noise in single bins decides their
    //! weight.
    constexpr float floor = 0.5f;
    const int elements = weights.size();
    size_t bins = most_bins;
    while (bins > count)
        bins /= 2;

    thread_local Eigen::FFT<float> transform;
    thread_local Eigen::MatrixXcf spectra;
    spectra.resize(bins, elements);
    for (int n = 0; n < elements; ++n)
        if (bins == 1)
            spectra(0, n) = channels[n][0];
        else
            transform.fwd(spectra.col(n).data(), channels[n], bins);

    const Eigen::Map<const Eigen::VectorXcf> beam(weights.data(), elements);
    const Eigen::ArrayXf power = (spectra * beam.conjugate()).array().abs2() / bins;
    Eigen::ArrayXf shares = (power / (power.mean() + 1e-37f) + floor).inverse();
    shares = (shares / shares.sum()).sqrt();
    spectra.array().colwise() *= shares.cast<cfloat>();

    std::vector<cfloat> matrix(elements * elements);
    covariance(spectra.data(), 1, elements, bins, matrix.data());
    return matrix;
}

} // namespace gr::svrdoa::kernel
