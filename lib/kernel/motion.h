// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace gr::svrdoa::kernel
{

template <typename Number>
constexpr Number squared(Number value)
{
    return value * value;
}

//! A value with its variance.
struct uncertain {
    double value, variance;
};

//! A straight line through weighted points, by least squares with a fading memory.
struct fading_line {
    //! \param count the measurements of which this point is the mean
    //! \param kept the share of their weight that the earlier points keep
    void add(double time, double angle, double weight, double count, double kept);

    //! The variances are those of points whose weights are their information.
    uncertain at(double when) const;
    uncertain slope() const { return {time_angle / time_time, 1 / time_time}; }

    double weights = 0, points = 0, measurements = 0, mean_time = 0, mean_angle = 0;
    double time_time = 1e-12, time_angle = 0, angle_angle = 0; //!< about the means
};

/*!
 * \brief Follows one angle of a track, in degrees and seconds. The angle is never
 * wrapped.
 *
 * Lines with memories from short to long are fitted to the measurements. An answer comes
 * from the longest that agrees with all the shorter ones, which is the rule of
 * intersecting confidence intervals. So a steady source is smoothed for long, and one
 * that turns is not left behind.
 *
 * add() only pools a measurement. step() hands the pool to the lines.
 */
class motion
{
public:
    //! Seconds between steps, so that short windows cost little.
    static constexpr double longest_pool = 0.01;

    //! \param drifting the share of a lasting error's variance that may pass for a move
    motion(double time, double angle, double variance, float drifting = 0.05f);

    //! \param follows whether the window before had the last measurement
    void add(double time, double angle, float variance, bool follows)
    {
        const double weight = 1 / variance;
        d_pool.add(time, angle, weight);
        if (follows && d_steps > 1) {
            const float change = angle - d_last_angle - d_rate * (time - d_last_time);
            d_changes += std::min(change * change / (variance + d_last_variance),
                                  16 * std::max(d_noise_share, 1.0f));
            ++d_change_count;
        }
        d_last_time = time;
        d_last_angle = angle;
        d_last_variance = variance;
    }

    void step();

    //! The latest rate soon gives way to the trend, since it may be an echo's doing.
    double predicted(double time) const
    {
        const float gap = std::min(time - d_time, longest_coast);
        return d_angle +
               gap * (d_trend + (d_rate - d_trend) * settling / (settling + gap));
    }

    //! Where the slow line leads, whatever the last few measurements said.
    double along_trend(double time) const
    {
        return d_trend_angle + d_trend * std::min(time - d_time, 3 * longest_coast);
    }

    //! Of a measurement that states this variance, about the prediction.
    float innovation_variance(float stated) const
    {
        return stated * std::max(d_noise_share, 1.0f) + d_variance;
    }

    //! The deviation of the prediction's error from this many seconds without
    //! measurements.
    float drift(float seconds) const;

    //! Adds a constant to the angle, past and present.
    void shift(double degrees);

    double latest() const { return d_angle; }
    double variance() const { return d_variance; }
    //! The slow rate, or 0 where it may be chance.
    uncertain trend() const { return {d_trend, d_trend_variance}; }
    //! The variance that one measurement states.
    double stated() const { return d_stated; }
    //! The same over the last half second or so. A few wide error bars hardly raise it.
    double usually_stated() const { return d_lines[2].measurements / d_lines[2].weights; }
    unsigned steps() const { return d_steps; }

    //! The mean time of the measurements since end_interval(), of which there must be
    //! one.
    double interval_time() const { return d_interval.time / d_interval.weight; }
    //! The smoothed angle near interval_time(), with the error that no smoothing removes.
    uncertain smoothed(double time) const;
    uncertain rate() const;
    void end_interval() { d_interval = {}; }

private:
    //! Seconds, for predicted().
    static constexpr double longest_coast = 10;
    static constexpr float settling = 0.2f;

    struct sums {
        void add(double when, double value, double information)
        {
            weight += information;
            time += information * when;
            angle += information * value;
            ++count;
        }

        double weight = 0, time = 0, angle = 0, count = 0;
    };

    uncertain refine(uncertain mean, double time) const;
    size_t steadiest_line(size_t first, double deviations) const;
    uncertain doubted_slope(const fading_line& line) const;
    double lasting_share() const;

    sums d_pool, d_interval;
    std::array<fading_line, 5> d_lines;
    unsigned d_steps = 0;
    float d_drifting;

    double d_trend_angle = 0;
    double d_time, d_angle; //!< from which it predicts
    float d_variance = 0, d_rate = 0, d_trend = 0, d_trend_variance = 0, d_stated = 0;

    double d_last_time, d_last_angle;
    float d_last_variance;
    //! The variance from one measurement to the next, over that which they state.
    float d_noise_share = 1;
    float d_changes = 0, d_change_count = 0;
};

} // namespace gr::svrdoa::kernel
