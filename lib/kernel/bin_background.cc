// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/bin_background.h>

#include "subspace.h"
#include <algorithm>

namespace gr::svrdoa::kernel
{

namespace
{
//! The edge of the Marchenko-Pastur law, with a margin.
float noise_edge(int elements, double snapshots)
{
    return std::pow(1 + 1.3 * std::sqrt(elements / snapshots), 2);
}
} // namespace

bin_background::bin_background(const background& quiet, int elements, double snapshots)
    : d_elements(elements),
      d_noise_edge(1.3f *
                   noise_edge(elements, 1 / (1 / snapshots + 1 / quiet.snapshots))),
      d_cleaned(quiet.covariance.size())
{
    const size_t size = elements * elements;
    subspace parts(elements);
    for (size_t bin = 0; bin < d_cleaned.size() / size; ++bin) {
        const cfloat* own = &quiet.covariance[bin * size];
        if (parts.decompose(own) &&
            parts.value(0) > noise_edge(elements, quiet.snapshots)) {
            const std::vector<cfloat> covariance(own, own + size);
            d_spurs.emplace(bin, spur{covariance, whitener(covariance, elements)});
        }
    }
}

const cfloat* bin_background::clean(const cfloat* matrices)
{
    const size_t size = d_elements * d_elements;
    std::copy_n(matrices, d_cleaned.size(), d_cleaned.data());
    subspace parts(d_elements);
    std::vector<cfloat> white(size);
    for (const auto& [bin, own] : d_spurs) {
        cfloat* matrix = &d_cleaned[bin * size];
        own.whitening.apply(matrix, 1, white.data());
        const float noise = own.whitening.noise;
        const bool more = parts.decompose(white.data()) &&
                          parts.value(0) * parts.power() > d_noise_edge * noise;
        for (size_t k = 0; k < size; ++k)
            matrix[k] = (more ? matrix[k] - own.covariance[k] : 0) +
                        (k % (d_elements + 1) ? 0 : noise);
    }
    return d_cleaned.data();
}

} // namespace gr::svrdoa::kernel
