// SPDX-License-Identifier: GPL-3.0-or-later
#include "motion.h"

namespace gr::svrdoa::kernel
{
namespace
{

// Seconds of signal. A pause counts as no more than longest_step, so that a beacon's line
// spans several of its bursts.
constexpr double memories[] = {0.04, 0.12, 0.36, 1.1, 3.3}, longest_step = 0.1;

// Degrees per second: how fast a source is taken to move until its rate is known.
constexpr double usual_rate = 1.5;

// Degrees. An array whose phases are a degree out errs by this much, and one window
// cannot show that. So smoothing takes no error bar below it.
constexpr double hidden_error = 0.35;

//! The confidence intervals that several estimates of one value have in common.
class intersection
{
public:
    explicit intersection(double deviations) : d_deviations(deviations) {}

    bool admits(uncertain next)
    {
        const double reach = d_deviations * std::sqrt(next.variance);
        d_low = std::max(d_low, next.value - reach);
        d_high = std::min(d_high, next.value + reach);
        return d_low <= d_high;
    }

private:
    double d_deviations, d_low = -INFINITY, d_high = INFINITY;
};

//! Shrinks smoothly to 0 within three deviations of it.
double significant(uncertain rate)
{
    return squared(rate.value) > 9 * rate.variance
               ? rate.value * (1 - squared(9 * rate.variance / squared(rate.value)))
               : 0;
}

} // namespace

void fading_line::add(double time, double angle, double weight, double count, double kept)
{
    const double before = kept * weights, later = time - mean_time,
                 further = angle - mean_angle;
    weights = before + weight;
    points = kept * points + 1;
    measurements = kept * measurements + count;
    const double share = weight / weights, lever = share * before;
    mean_time += share * later;
    mean_angle += share * further;
    time_time = kept * time_time + lever * later * later + 1e-12;
    time_angle = kept * time_angle + lever * later * further;
    angle_angle = kept * angle_angle + lever * further * further;
}

uncertain fading_line::at(double when) const
{
    const double lever = (when - mean_time) / time_time;
    return {mean_angle + lever * time_angle, 1 / weights + lever * (when - mean_time)};
}

motion::motion(double time, double angle, double variance, float drifting)
    : d_drifting(drifting), d_time(time), d_angle(angle)
{
    add(time, angle, variance, false);
    step();
}

void motion::step()
{
    if (d_pool.count == 0)
        return;
    const double time = d_pool.time / d_pool.weight, angle = d_pool.angle / d_pool.weight;
    const double passed = std::clamp(time - d_time, 0.0, longest_step);
    for (size_t k = 0; k < d_lines.size(); ++k)
        d_lines[k].add(time,
                       angle,
                       d_pool.weight,
                       d_pool.count,
                       memories[k] / (memories[k] + passed));
    d_interval.weight += d_pool.weight;
    d_interval.time += d_pool.time;
    d_interval.angle += d_pool.angle;
    d_interval.count += d_pool.count;

    // Two measurements' worth of trust in the stated variance, and a memory of about 50
    // steps.
    d_noise_share = (d_changes + 2) / (d_change_count + 2);
    d_changes *= 0.98f;
    d_change_count *= 0.98f;
    d_stated = d_pool.count / d_pool.weight;

    const uncertain now = refine({angle, d_noise_share / d_pool.weight}, time);
    d_time = time;
    d_angle = now.value;
    d_variance = now.variance;
    const fading_line& steady =
        d_lines[steadiest_line(2, 3 * std::sqrt(std::max(d_noise_share, 1.0f)))];
    const uncertain fast =
                        d_lines[steadiest_line(0, 2 * std::sqrt(d_noise_share))].slope(),
                    slow = doubted_slope(steady);
    d_rate = significant({fast.value, fast.variance * d_noise_share});
    d_trend = significant(slow);
    d_trend_angle = steady.mean_angle + d_trend * (time - steady.mean_time);
    d_trend_variance = slow.variance;
    d_pool = {};
    ++d_steps;
}

//! The last estimate that agrees with \p mean and with all before it. Its variance allows
//! for a bias as large as the last change.
uncertain motion::refine(uncertain mean, double time) const
{
    intersection common(2);
    common.admits(mean);
    double change = 0;
    for (const fading_line& line : d_lines) {
        uncertain longer = line.at(time);
        longer.variance *= d_noise_share;
        if (!(longer.variance < mean.variance))
            continue;
        if (!common.admits(longer))
            break;
        change =
            squared(longer.value - mean.value) - 2 * (mean.variance - longer.variance);
        mean = longer;
    }
    return {mean.value, mean.variance + std::max(change, 0.0)};
}

size_t motion::steadiest_line(size_t first, double deviations) const
{
    intersection common(deviations);
    size_t next = first;
    while (next < d_lines.size() && common.admits(d_lines[next].slope()))
        ++next;
    return std::max(next, first + 1) - 1;
}

//! A drift that is within the scatter about the line, or within the lasting error, may be
//! an echo's and not the source's.
uncertain motion::doubted_slope(const fading_line& line) const
{
    const uncertain slope = line.slope();
    const double wander = line.angle_angle - slope.value * line.time_angle -
                          2 * d_noise_share * line.points;
    const double lasting = d_drifting * lasting_share() * line.measurements;
    return {slope.value,
            slope.variance * (d_noise_share + 0.25 * std::max(wander, 0.0) + lasting)};
}

/*!
 * Measurements that scatter less than they state have a bias that the estimator knows of,
 * such as a faulty array's. Those that scatter more have echoes. Neither averages away.
 */
double motion::lasting_share() const
{
    const double chance = 1 + 5 / std::sqrt(d_change_count + 2);
    const bool differs = d_noise_share > chance || d_noise_share * chance < 1;
    return differs ? std::abs(1 - d_noise_share) : 2 / (d_change_count + 2);
}

float motion::drift(float seconds) const
{
    const double doubt =
        std::min<double>(d_trend_variance, squared(usual_rate) + squared(0.2 * d_trend));
    // A source that moves may change its pace by a twentieth.
    const double pace = doubt + squared(0.05 * d_trend);
    return std::sqrt(pace) * std::min<double>(seconds, longest_coast);
}

void motion::shift(double degrees)
{
    step();
    d_angle += degrees;
    d_trend_angle += degrees;
    d_last_angle += degrees;
    d_interval.angle += degrees * d_interval.weight;
    for (fading_line& line : d_lines)
        line.mean_angle += degrees;
}

uncertain motion::smoothed(double time) const
{
    if (d_interval.count == 0)
        return {predicted(time), d_stated};
    const double mean = d_interval.angle / d_interval.weight;
    const uncertain best = refine(
        {mean + d_rate * (time - interval_time()), d_noise_share / d_interval.weight},
        time);
    const double stated = d_interval.count / d_interval.weight;
    return {best.value,
            std::max(best.variance + stated * lasting_share(),
                     std::min(stated, squared(hidden_error)))};
}

uncertain motion::rate() const
{
    if (d_steps < 2)
        return {NAN, NAN};
    const size_t chosen = steadiest_line(0, 2 * std::sqrt(d_noise_share));
    uncertain slope = doubted_slope(d_lines[chosen]);
    // The next line disagrees, so the rate is changing, and this one lags too.
    if (chosen + 1 < d_lines.size())
        slope.variance += 0.25 * squared(slope.value - d_lines[chosen + 1].slope().value);
    return slope;
}

} // namespace gr::svrdoa::kernel
