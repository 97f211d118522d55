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

//! Its power is NaN if it is unusable.
wide_bin scaled_bin(const manifold& array, const cfloat* own)
{
    const int elements = array.elements;
    wide_bin bin = {&array, nullptr, {own, own + elements * elements}, {}, 0};
    auto covariance = matrix_of(bin);
    bin.power = (covariance.diagonal().real() / elements).sum();
    float scale[max_elements];
    for (int n = 0; n < elements; ++n) {
        const float level = array.learned() ? bin.power : covariance(n, n).real();
        scale[n] = level > std::numeric_limits<float>::min() ? 1 / std::sqrt(level) : 0;
    }
    for (int k = 0; k < elements; ++k)
        for (int n = 0; n < elements; ++n)
            covariance(k, n) = covariance(k, n) * scale[k] * scale[n];
    // A channel of zeros would leave the others more than noise's share.
    for (int n = 0; n < elements; ++n)
        if (covariance(n, n) == 0.0f)
            covariance(n, n) = 1;
    covariance *= 1 / covariance.trace().real();
    if (!(covariance.squaredNorm() < 1.01f && bin.power > 0 && bin.power < INFINITY))
        bin.power = NAN;
    return bin;
}

//! How alike the channels are, in deviations of what noise alone gives.
float coherence_of(const wide_bin& bin, float snapshots)
{
    const auto covariance = matrix_of(bin);
    const int elements = bin.array->elements;
    float sum = 0;
    for (int i = 0; i < elements; ++i)
        for (int j = i + 1; j < elements; ++j)
            sum += std::norm(covariance(i, j)) /
                   (covariance(i, i).real() * covariance(j, j).real());
    const float pairs = elements * (elements - 1) / 2;
    return (snapshots * sum - pairs) / std::sqrt(pairs);
}

//! Whether the Hann taper's side lobes explain a bin's signal.
bool is_leakage(const std::vector<float>& signal, size_t own)
{
    float leaked = 0;
    for (size_t k = own - std::min<size_t>(own, 24);
         k < std::min(own + 25, signal.size());
         ++k) {
        const float distance = std::abs(float(k) - own) - 0.5f,
                    lobe = M_PI * distance * (distance * distance - 1);
        leaked += distance > 1 ? signal[k] / (lobe * lobe) : 0;
    }
    return signal[own] < 3 * leaked;
}

//! Of a bin's signal from its centre, in bins. It is exact for a tone under a Hann taper.
float offset_of(const std::vector<float>& signal, size_t own)
{
    if (own == 0 || own + 1 == signal.size())
        return 0;
    const float below = std::sqrt(signal[own - 1]), above = std::sqrt(signal[own + 1]);
    return 2 * (above - below) / (below + 2 * std::sqrt(signal[own]) + above + 1e-30f);
}

void stretch(wide_bin& bin, float factor)
{
    const auto array = std::make_shared<manifold>(*bin.array);
    for (auto* axis : {&array->x, &array->y, &array->z})
        for (float& place : *axis)
            place *= factor;
    bin.array = (bin.retuned = array).get();
}

} // namespace

wide_window read_bins(const std::vector<std::pair<size_t, manifold>>& arrays,
                      double spacing,
                      float snapshots,
                      const cfloat* matrices)
{
    // In deviations: a bin that is sure to hold a signal, and one that adds more than
    // noise.
    constexpr float outstanding = 20, useful = 3;
    const size_t count = arrays.size();
    std::vector<wide_bin> all;
    std::vector<float> coherence(count), signal(count);
    for (size_t k = 0; k < count; ++k) {
        const auto& [index, array] = arrays[k];
        all.push_back(
            scaled_bin(array, matrices + index * array.elements * array.elements));
        if (std::isnan(all[k].power))
            continue;
        coherence[k] = coherence_of(all[k], snapshots);
        const float n = array.elements;
        signal[k] = all[k].power * (n * largest_share(all[k]) - 1) / (n - 1);
    }
    const float most = *std::max_element(coherence.begin(), coherence.end());
    const float perfect = (snapshots - 1) * std::sqrt(all[0].dimensions() *
                                                      (all[0].dimensions() - 1) / 2.0f);
    const bool selects =
        most > std::min(outstanding, 0.9f * perfect) && most > 2 * useful;
    wide_window window;
    for (size_t k = 0; k < count; ++k) {
        if (std::isnan(all[k].power))
            continue;
        window.power += all[k].power;
        if (selects && coherence[k] < useful)
            window.left_out += all[k].power;
        else if (!selects || !is_leakage(signal, k)) {
            if (const float offset = offset_of(signal, k);
                selects && std::abs(offset) > 0.1f)
                stretch(all[k], 1 + offset * spacing * all[k].array->wavelength);
            window.bins.push_back(std::move(all[k]));
        }
    }
    return window;
}

void remove_source(const wide_peak& source, wide_bin& bin)
{
    const vector axis = response_at(source, bin);
    auto covariance = matrix_of(bin);
    vector partner = covariance.lazyProduct(axis);
    partner -= 0.5f * axis.dot(partner) * axis;
    covariance -=
        axis.lazyProduct(partner.adjoint()) + partner.lazyProduct(axis.adjoint());
    // What is left below this is the source's own spread within the bin, and is drowned.
    constexpr float floor = 3e-3f;
    bin.known.insert(bin.known.end(), axis.data(), axis.data() + axis.size());
    covariance.diagonal().array() += floor;
    const auto known =
        matrix::Map(bin.known.data(), bin.known.size() / axis.size(), axis.size());
    covariance -= floor * known.transpose().lazyProduct(known.conjugate());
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
