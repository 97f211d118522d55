// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/estimate.h>
#include <gnuradio/svrdoa/kernel/tuned_array.h>
#include "ambiguity.h"
#include "beam_grid.h"
#include "horizon.h"
#include "require.h"
#include <boost/math/special_functions/beta.hpp>
#include <iomanip>
#include <mutex>

namespace gr::svrdoa::kernel
{
namespace
{

constexpr double least_wavelengths = 0.005;

std::shared_ptr<beam_grid>
checked_beams(const array_model& array, const manifold& response, double frequency)
{
    const double wavelengths = array.aperture() * frequency / array.wave_speed();
    std::ostringstream size;
    size << std::setprecision(4) << "at " << frequency / 1e6 << " MHz the array ("
         << array.aperture() << " m) is " << wavelengths << " wavelengths wide";
    constexpr auto units =
        "; check that positions are in metres and the frequency in hertz";
    require(wavelengths >= least_wavelengths,
            size.str(),
            ", too small to find a direction",
            units);
    require(wavelengths <= most_wavelengths,
            size.str(),
            ", past the limit of ",
            most_wavelengths,
            ", so directions are ambiguous",
            units);
    const float side_lobe = highest_side_lobe(array, frequency);
    // A sparse array lives with a few high side lobes, short of true grating lobes: they
    // widen the error bars where they matter. A very wide array has hundreds.
    require(array.allows_ambiguous() || side_lobe < (wavelengths > 5 ? 0.95f : 0.9995f),
            size.str(),
            ", so directions are ambiguous and cannot be told apart; move the "
            "elements closer, give a narrower field of view (azimuth and elevation "
            "range), or allow ambiguous directions",
            units);
    // With many elements and low side lobes, a third of the beams find the main lobe as
    // surely.
    const bool plain = array.elements() >= 12 && side_lobe == 0 && !response.learned();
    return std::make_shared<beam_grid>(response, plain ? coarse_reach : fine_reach);
}

} // namespace

struct tuned_array::deferred_horizon {
    deferred_horizon(const array_model& array, double frequency)
        : array(array), frequency(frequency)
    {
    }

    array_model array;
    double frequency;
    std::once_flag once;
    std::optional<horizon> made;
};

const horizon& tuned_array::ground() const
{
    deferred_horizon& own = *d_ground;
    std::call_once(own.once, [&] { own.made.emplace(own.array, own.frequency); });
    return *own.made;
}

tuned_array::tuned_array(const array_model& array, double frequency)
    : d_response(array, frequency), d_beams(checked_beams(array, d_response, frequency)),
      d_ground(std::make_shared<deferred_horizon>(array, frequency)), d_reports(array),
      d_background_snapshots(array.quiet().snapshots)
{
}

float tuned_array::detection_threshold(double snapshots, double rate) const
{
    // One beam's share is Beta(m, (N - 1) m), where equalising the channels has used up
    // half a snapshot. The best of all beams exceeds a level as many times more often as
    // peaks of that height fit into the sky (the expected Euler characteristic).
    const double n = elements(), m = std::min(snapshots, 1e9) - 0.5, rest = (n - 1) * m;
    const auto exceeded = [&](double share) {
        const double height = (share - 1 / n) * n / (n - 1);
        const double sharpness = rest * height * height / (share * (1 - share));
        const double looks = 1 + d_beams->perimeter / 2 * std::sqrt(sharpness / M_PI) +
                             d_beams->area * sharpness / M_PI;
        using fast =
            boost::math::policies::policy<boost::math::policies::promote_double<false>>;
        return looks * boost::math::ibetac(m, rest, share, fast());
    };
    double low = 1 / n, high = 1 - 1e-6;
    if (exceeded(high) > rate)
        return 2;
    for (int step = 0; step < 26; ++step) {
        const double middle = (low + high) / 2;
        (exceeded(middle) > rate ? low : high) = middle;
    }
    return high;
}

void require_sources(int sources, int room, const tuned_array& array)
{
    require(sources >= 0 && sources <= room && room >= 1 && room <= array.most_sources(),
            "this array finds 1 to ",
            array.most_sources(),
            " sources, not ",
            sources ? sources : room);
}

window::window(const tuned_array& array, double count)
{
    require(
        count >= 1 && std::isfinite(count), "snapshots must be 1 or more, not ", count);
    snapshots = count = std::max(count / (1 + count / array.background_snapshots()), 1.0);
    valid_share = array.detection_threshold(count, false_alarm_rate);
    certain_share = array.detection_threshold(count, certain_false_alarm_rate);
}

} // namespace gr::svrdoa::kernel
