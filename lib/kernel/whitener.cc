// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/whitener.h>

#include "require.h"
#include "subspace.h"
#include <algorithm>

namespace gr::svrdoa::kernel
{

whitener::whitener(const std::vector<cfloat>& covariance, int elements)
    : elements(elements), matrix(elements * elements), spurs(elements * elements)
{
    subspace parts(elements);
    require(covariance.size() == matrix.size() && parts.decompose(covariance.data()),
            "the background must be the covariance of ",
            elements,
            " channels, finite and not zero");
    const float median = std::max(parts.value(elements / 2), 1e-6f);
    noise = median * parts.power();
    for (int rank = 0; rank < elements; ++rank) {
        // A silent channel must not be raised without limit.
        const float scale =
            std::sqrt(median / std::max(parts.value(rank), 0.01f * median));
        const cfloat* vector = parts.vector(rank);
        for (size_t k = 0; k < matrix.size(); ++k) {
            const cfloat projection =
                vector[k / elements] * std::conj(vector[k % elements]);
            matrix[k] += scale * projection;
            spurs[k] += std::max(1 - 1.05f * scale * scale, 0.0f) * projection;
        }
    }
}

void whitener::apply(const cfloat* matrices, size_t count, cfloat* results) const
{
    const int n = elements;
    for (; count--; matrices += n * n, results += n * n) {
        for (int i = 0; i < n; ++i) {
            cfloat row[max_elements] = {};
            for (int k = 0; k < n; ++k)
                for (int j = 0; j < n; ++j)
                    row[j] +=
                        matrix[i * n + k] *
                        (k <= j ? matrices[k * n + j] : std::conj(matrices[j * n + k]));
            for (int j = i; j < n; ++j) {
                cfloat sum = 0;
                for (int k = 0; k < n; ++k)
                    sum += row[k] * std::conj(matrix[j * n + k]);
                results[j * n + i] = std::conj(sum);
                results[i * n + j] = sum;
            }
        }
    }
}

} // namespace gr::svrdoa::kernel
