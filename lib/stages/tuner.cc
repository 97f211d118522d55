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
    try {
        const kernel::tuned_array tuned(array, frequency);
        d_window = kernel::window(tuned, d_snapshots);
        d_tuned = tuned;
    } catch (const std::invalid_argument& reason) {
        if (strict)
            throw;
        d_tuned.reset();
        d_log->warn("no bearings: {}", reason.what());
    }
    d_array = array;
    d_frequency = frequency;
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
    if (std::isfinite(facts.snapshots) && facts.snapshots != d_snapshots) {
        d_snapshots = facts.snapshots;
        if (d_tuned)
            d_window.emplace(*d_tuned, d_snapshots);
    }
    const double tagged = facts.frequency.value();
    if (std::isfinite(tagged) && std::exchange(d_tagged_frequency, tagged) != tagged &&
        tagged != d_frequency)
        retune(d_array, tagged, false);

    const std::string stale =
        wrong_frequency(facts.calibrated_for, d_frequency - facts.offset());
    if (std::exchange(d_stale, stale) != stale && !stale.empty())
        d_log->warn("no bearings: {}", stale);
    return d_tuned && stale.empty();
}

} // namespace gr::svrdoa
