// SPDX-License-Identifier: GPL-3.0-or-later
#include "wide_window.h"
#include <Eigen/Dense>

namespace gr::svrdoa::kernel
{
namespace
{

using matrix = Eigen::Matrix<cfloat, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using vector = Eigen::Matrix<cfloat, Eigen::Dynamic, 1, 0, max_elements>;

template <class Bin>
auto matrix_of(Bin& bin)
{
    return matrix::Map(bin.matrix.data(), bin.array->elements, bin.array->elements);
}

//! Of length 1, without what is known.
vector response_at(const wide_peak& source, const wide_bin& bin)
{
    const int elements = bin.array->elements;
    const point world = bin.array->frame.to_world({source.u, source.v, source.w});
    const float x = world[0], y = world[1], z = world[2];
    vector response(elements);
    bin.array->respond({&x, &y, &z, 1}, response.data());
    for (size_t first = 0; first < bin.known.size(); first += elements) {
        const auto axis = vector::Map(&bin.known[first], elements);
        response -= axis * axis.dot(response);
    }
    return response.normalized();
}

} // namespace

std::vector<wide_bin> read_bins(const std::vector<std::pair<size_t, manifold>>& arrays,
                                const cfloat* matrices)
{
    std::vector<wide_bin> bins;
    bins.reserve(arrays.size());
    for (const auto& [index, array] : arrays) {
        const int elements = array.elements;
        const cfloat* own = matrices + index * elements * elements;
        wide_bin bin = {&array, {own, own + elements * elements}, {}, 0};
        auto covariance = matrix_of(bin);
        bin.power = (covariance.diagonal().real() / elements).sum();
        float scale[max_elements];
        for (int n = 0; n < elements; ++n) {
            const float level = array.learned() ? bin.power : covariance(n, n).real();
            scale[n] =
                level > std::numeric_limits<float>::min() ? 1 / std::sqrt(level) : 0;
        }
        for (int k = 0; k < elements; ++k)
            for (int n = 0; n < elements; ++n)
                covariance(k, n) = covariance(k, n) * scale[k] * scale[n];
        covariance *= 1 / covariance.trace().real();
        // A channel of zeros would leave the others more than noise's share.
        for (int n = 0; n < elements; ++n)
            if (covariance(n, n) == 0.0f)
                covariance(n, n) = 1 / (elements - 1.0f);
        covariance *= 1 / covariance.trace().real();
        if (covariance.squaredNorm() < 1.01f && std::isfinite(bin.power))
            bins.push_back(std::move(bin));
    }
    return bins;
}

void remove_source(const wide_peak& source, wide_bin& bin)
{
    const vector axis = response_at(source, bin);
    auto covariance = matrix_of(bin);
    vector partner = covariance.lazyProduct(axis);
    partner -= 0.5f * axis.dot(partner) * axis;
    covariance -=
        axis.lazyProduct(partner.adjoint()) + partner.lazyProduct(axis.adjoint());
    // What is left below 30 dB is the array's own error, and is drowned here.
    bin.known.insert(bin.known.end(), axis.data(), axis.data() + axis.size());
    covariance.diagonal().array() += 1e-3f;
    const auto known =
        matrix::Map(bin.known.data(), bin.known.size() / axis.size(), axis.size());
    covariance -= 1e-3f * known.transpose().lazyProduct(known.conjugate());
    const float left = covariance.trace().real();
    covariance *= 1 / left;
    bin.power *= left;
}

float share_at(const wide_peak& source, const wide_bin& bin)
{
    const vector response = response_at(source, bin);
    const auto covariance = matrix_of(bin);
    return response.dot(covariance.lazyProduct(response)).real();
}

float largest_share(const wide_bin& bin)
{
    const float n = bin.dimensions();
    return 1 / n +
           std::sqrt((n - 1) / n * std::max(matrix_of(bin).squaredNorm() - 1 / n, 0.0f));
}

} // namespace gr::svrdoa::kernel
