// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/health.h>

#include <algorithm>
#include <utility>

namespace gr::svrdoa::kernel
{

std::vector<std::string> describe_faults(uint32_t notices, uint64_t deaf)
{
    std::vector<std::string> all;
    if (notices & (clipped | overloaded))
        all.push_back(
            "the receiver is overloaded, and its samples are clipped: lower the gain");
    for (int n = 0; deaf; ++n, deaf >>= 1)
        if (deaf & 1)
            all.push_back("channel " + std::to_string(n) +
                          " hears nothing, so the others carry on without it: check its "
                          "antenna and cable");
    if (notices & never_fits)
        all.push_back("a strong signal never fits the array: calibrate, check the wiring "
                      "and the array's size, or train; strong echoes can do the same, "
                      "and so can a source outside the field of view");
    return all;
}

void health_watch::weigh(const estimate& found, double samples)
{
    if (!found.certain && !found.misfit)
        return;
    const double weight = std::clamp(samples / 1024, 1.0 / 64, enough);
    if (found.misfit) {
        // The array's faults stay as they are, and two signals on one frequency do not.
        const bool moved =
            std::abs(found.fit - std::exchange(d_last_fit, found.fit)) > 0.03f;
        d_misfitting =
            std::clamp(d_misfitting + (moved ? -weight : weight), 0.0, 2 * enough);
        d_fitting = std::max(d_fitting - weight, 0.0);
    } else if (found.fit > good_fit) {
        d_misfitting = 0;
        d_fitting = memory;
    }
    // A weak signal cannot show that a channel hears.
    const bool telling = found.snr_db > 0 && found.fit > 0.8f;
    // Echoes can cancel on one element too, and then the others do not fit one wave.
    const uint64_t deaf = found.fit > 0.97f && !found.misfit ? found.deaf : 0;
    d_suspects |= deaf;
    for (int n = 0; n < max_elements && d_suspects >> n; ++n) {
        const uint64_t bit = uint64_t{1} << n;
        float& score = d_deafness[n];
        score = std::clamp(score + (deaf & bit         ? weight
                                    : found.deaf & bit ? 0
                                                       : -telling * weight),
                           0.0,
                           2 * enough);
        if (score >= enough)
            d_deaf |= bit;
        if (score == 0) {
            d_deaf &= ~bit;
            d_suspects &= ~bit;
        }
    }
    d_suspicious = d_suspects || d_misfitting > 0;
}

} // namespace gr::svrdoa::kernel
