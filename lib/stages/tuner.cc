// SPDX-License-Identifier: GPL-3.0-or-later
#include "tuner.h"
#include "kernel/require.h"

namespace gr::svrdoa
{

tuner::tuner(const kernel::array_model& array,
             double frequency,
             double snapshots,
             std::recursive_mutex& mutex,
             gr::logger_ptr log)
    : d_guard(mutex), d_log(std::move(log)), d_array(array),
      d_nominal_frequency(frequency), d_snapshots(snapshots)
{
    retune(array, frequency, true);
}

void tuner::retune(const kernel::array_model& array, double frequency, bool strict)
{
    tuning fresh;
    if (strict)
        fresh.array.emplace(array, frequency);
    kernel::require(d_snapshots >= 1 && std::isfinite(d_snapshots),
                    "snapshots must be 1 or more, not ",
                    d_snapshots);
    d_array = array;
    d_frequency = frequency;
    d_tunings.clear();
    d_background = nullptr;
    d_complained = false;
    if (strict)
        d_tunings.emplace(frequency, std::move(fresh));
    tune_to(frequency);
}

void tuner::tune_to(double frequency)
{
    constexpr size_t most_tunings = 256;
    if (d_tunings.size() > most_tunings)
        d_tunings.clear();
    const auto [place, is_new] = d_tunings.try_emplace(frequency);
    d_current = &place->second;
    d_signal_frequency = frequency;
    d_window = nullptr;
    try {
        if (is_new)
            d_current->array.emplace(d_array, frequency);
    } catch (const std::invalid_argument& reason) {
        d_current->obstacle = reason.what();
    }
}

void tuner::set_array(const kernel::array_model& array, double frequency, bool strict)
{
    const std::lock_guard lock(d_guard);
    kernel::require_same_elements(elements(), array.elements());
    // A new model for the same frequency does not undo a retune.
    const bool moves = !std::isnan(frequency) && frequency != d_nominal_frequency;
    retune(array, moves ? frequency : d_frequency, strict);
    if (moves)
        d_nominal_frequency = frequency;
}

void tuner::set_frequency(double frequency)
{
    const std::lock_guard lock(d_guard);
    retune(d_array, frequency, true);
}

double tuner::frequency() const
{
    const std::lock_guard lock(d_guard);
    return d_frequency;
}

bool tuner::follow(const stream_facts& facts)
{
    const double tagged = facts.frequency.value();
    if (std::isfinite(tagged) && std::exchange(d_tagged_frequency, tagged) != tagged &&
        tagged != d_frequency)
        retune(d_array, tagged, false);

    if (facts.background != d_background) {
        const kernel::background quiet = facts.quiet(elements() * elements());
        if (!quiet.covariance.empty() || !d_array.quiet().covariance.empty()) {
            kernel::array_model whitened = d_array;
            try {
                whitened.set_background(quiet);
            } catch (const std::invalid_argument& reason) {
                d_log->warn("the background is not used: {}", reason.what());
            }
            retune(whitened, d_frequency, false);
        }
        d_background = facts.background;
    }
    // Sound in a real signal has a mirror image below 0 Hz.
    const double own = d_frequency + facts.signal_offset,
                 frequency = own > 0 ? own : d_frequency;
    if (frequency != d_signal_frequency)
        tune_to(frequency);
    if (std::isfinite(facts.snapshots) &&
        std::exchange(d_snapshots, facts.snapshots) != facts.snapshots)
        d_window = nullptr;
    if (!d_window && d_current->array)
        d_window = &d_current->windows.try_emplace(d_snapshots, tuned(), d_snapshots)
                        .first->second;

    if (!d_window && !std::exchange(d_complained, true))
        d_log->warn("no bearings: {}", d_current->obstacle);

    const std::string stale =
        wrong_frequency(facts.calibrated_for, d_frequency - facts.offset());
    if (std::exchange(d_stale, stale) != stale && !stale.empty())
        d_log->warn("no bearings: {}", stale);
    return d_window && stale.empty();
}

} // namespace gr::svrdoa
