// SPDX-License-Identifier: GPL-3.0-or-later
#include "artefacts.h"

namespace gr::svrdoa::kernel
{

namespace
{
constexpr size_t most_parents = 3;
using orders = std::array<int, most_parents>;

//! Of every product that is looked for, the lowest first.
std::vector<orders> all_orders()
{
    constexpr int highest_mixed = 9, highest_alone = 61;
    std::vector<orders> all;
    for (int order = 1; order <= highest_alone; order += 2)
        for (int a = -order; a <= order; ++a)
            for (int b = std::abs(a) - order; b <= order - std::abs(a); ++b)
                for (int sign : {1, -1}) {
                    const int c = sign * (order - std::abs(a) - std::abs(b));
                    const int parents = (a != 0) + (b != 0) + (c != 0);
                    if ((c || sign > 0) && a + b + c != order * (order == 1) &&
                        (parents == 1 || order <= highest_mixed))
                        all.push_back({a, b, c});
                }
    return all;
}

float match(const suspect& weak, const std::vector<suspect>& parents, const orders& m)
{
    cfloat sum = 0;
    for (size_t n = 0; n < weak.vector.size(); ++n) {
        float phase = 0;
        for (size_t k = 0; k < most_parents; ++k)
            phase += m[k] ? m[k] * std::arg(parents[k].vector[n]) : 0;
        sum += weak.vector[n] * std::polar(1.0f, -phase);
    }
    return std::norm(sum) / weak.vector.size();
}
} // namespace

bool is_artefact(const suspect& weak,
                 const std::vector<suspect>& genuine,
                 double bins,
                 bool clipped)
{
    static const std::vector<orders> products = all_orders();
    const auto is_stronger = [&](size_t k, double ratio) {
        return k < genuine.size() && genuine[k].power > ratio * weak.power;
    };
    if (!is_stronger(0, 4))
        return false;
    // A transmitter would fit the array about as well as the strongest does.
    const auto is_unfit = [&](float degrees) {
        return weak.fit < 0.93f * genuine[0].fit ||
               weak.azimuth_std > std::max(degrees, 3 * genuine[0].azimuth_std);
    };
    // Far enough below a clipped signal, its products are everywhere.
    if (clipped &&
        ((is_unfit(5) && is_stronger(0, 10)) ||
         weak.azimuth_std > 30 + genuine[0].azimuth_std || is_stronger(0, 1e5)))
        return true;
    const auto lies_at = [&](double offset, double spread) {
        return std::abs(std::remainder(weak.offset - offset, bins)) <
               1 + (spread + weak.width) / 2;
    };

    // Every signal has an image, and each channel's has a phase of its own.
    for (size_t k = 0; is_stronger(k, 20); ++k)
        if (std::abs(weak.offset + genuine[k].offset) < 1 + genuine[k].width / 2 &&
            (is_unfit(1) || match(weak, {genuine[k]}, {-1}) > 0.8f))
            return true;

    for (const orders& m : products) {
        const int order = std::abs(m[0]) + std::abs(m[1]) + std::abs(m[2]);
        if (order > 5 && !clipped)
            break;
        double offset = 0, spread = 0;
        bool possible = true;
        for (size_t k = 0; k < most_parents && possible; ++k) {
            if (m[k] && (possible = is_stronger(k, k ? 2 : 4))) {
                offset += m[k] * genuine[k].offset;
                spread += std::abs(m[k]) * std::max(genuine[k].width - 2, 0.5);
            }
        }
        if (possible && lies_at(offset, spread) &&
            match(weak, genuine, m) > (clipped && order < 8 ? 0.7f : 0.9f))
            return true;
    }
    return false;
}

} // namespace gr::svrdoa::kernel
