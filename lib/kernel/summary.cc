// SPDX-License-Identifier: GPL-3.0-or-later
#include "summary.h"
#include "direction_cosines.h"

namespace gr::svrdoa::kernel
{
namespace
{

double information_of(double deviation) { return 1 / (deviation * deviation + 1e-12); }

float degrees_of(std::complex<double> vector)
{
    return on_circle(std::arg(vector) * 180 / M_PI);
}

} // namespace

summary::summary(const record& each, std::complex<float> forward, uint64_t window)
    : d_records(1), d_with_azimuth(each.found.has_azimuth), d_windows(1),
      d_last_window(window), d_certain(each.found.certain),
      d_has_heading(!std::isnan(each.heading)), d_first_time(each.first_time),
      d_last_time(each.last_time), d_first_sample(each.sample),
      d_snapshots(each.snapshots), d_frequency(each.frequency),
      d_bandwidth(each.bandwidth)
{
    constexpr float octaves_per_db = 0.33219281f;
    const estimate& found = each.found;
    d_energy = std::exp2(octaves_per_db * found.power_db) + 1e-300;
    d_weight = information_of(found.azimuth_std);
    d_time = d_weight * (each.first_time + each.last_time) / 2;
    d_sample = d_weight * each.middle_sample;
    d_snr_db = d_weight * found.snr_db;
    d_fit = d_weight * found.fit;
    d_forward = d_weight * std::complex<double>(forward);
    if (found.has_azimuth) {
        // Turning by the heading makes the angle one on the ground: minus the bearing.
        const std::complex<double> towards =
            std::complex<float>(found.direction[0], found.direction[1]) *
            std::conj(forward);
        d_azimuth_weight = d_weight;
        d_towards = d_weight / std::sqrt(std::norm(towards) + 1e-300) * towards;
    }
    if (!std::isnan(found.mirror_azimuth)) {
        d_mirror_weight = d_weight;
        d_mirror = d_weight * std::complex<double>(std::polar(
                                  1.0f, radians_per_degree * found.mirror_azimuth));
        d_mirror_elevation = d_weight * found.mirror_elevation;
    }
    d_elevation_weight = information_of(found.elevation_std);
    d_elevation = d_elevation_weight * found.elevation;
    d_elevation_squares = d_elevation * found.elevation;
}

void summary::merge(const summary& other)
{
    if (d_records == 0)
        *this = other;
    else if (other.d_records) {
        // Pieces of one emitter that were seen side by side share their windows.
        d_windows = d_last_window == other.d_last_window
                        ? std::max(d_windows, other.d_windows)
                        : d_windows + other.d_windows;
        d_last_window = std::max(d_last_window, other.d_last_window);
        d_records += other.d_records;
        d_with_azimuth += other.d_with_azimuth;
        d_certain |= other.d_certain;
        d_has_heading |= other.d_has_heading;
        d_first_time = std::min(d_first_time, other.d_first_time);
        d_last_time = std::max(d_last_time, other.d_last_time);
        d_first_sample = std::min(d_first_sample, other.d_first_sample);
        d_snapshots = other.d_snapshots;

        d_energy += other.d_energy;
        const double share = other.d_energy / d_energy;
        d_frequency += share * (other.d_frequency - d_frequency);
        d_bandwidth += share * (other.d_bandwidth - d_bandwidth);

        d_weight += other.d_weight;
        d_time += other.d_time;
        d_sample += other.d_sample;
        d_snr_db += other.d_snr_db;
        d_fit += other.d_fit;
        d_azimuth_weight += other.d_azimuth_weight;
        d_towards += other.d_towards;
        d_forward += other.d_forward;
        d_mirror_weight += other.d_mirror_weight;
        d_mirror += other.d_mirror;
        d_mirror_elevation += other.d_mirror_elevation;
        d_elevation_weight += other.d_elevation_weight;
        d_elevation += other.d_elevation;
        d_elevation_squares += other.d_elevation_squares;
    }
}

[[gnu::flatten]] void
summary::add(const record& each, std::complex<float> forward, uint64_t window)
{
    merge(summary(each, forward, window));
}

void summary::limit_windows(double seconds)
{
    d_windows = std::fmin(
        d_windows, std::max(std::round((d_last_time - d_first_time) / seconds), 1.0));
}

void summary::turn(float degrees)
{
    const auto forward = std::polar<double>(1, radians_per_degree * degrees);
    d_forward *= forward;
    d_towards *= std::conj(forward);
}

void summary::exchange_sides()
{
    if (d_mirror_weight == 0 || d_azimuth_weight == 0)
        return;
    const auto forward = std::polar(1.0, std::arg(d_forward));
    const std::complex<double> own = d_towards * forward / d_azimuth_weight;
    d_towards = d_mirror * std::conj(forward) * (d_azimuth_weight / d_mirror_weight);
    d_mirror = own * d_mirror_weight;

    const double up = d_elevation / d_elevation_weight,
                 other = d_mirror_elevation / d_mirror_weight;
    d_elevation = other * d_elevation_weight;
    d_elevation_squares += (other * other - up * up) * d_elevation_weight;
    d_mirror_elevation = up * d_mirror_weight;
}

float summary::heading() const { return degrees_of(d_forward); }

record summary::result() const
{
    record sum;
    sum.time = d_time / d_weight;
    sum.first_time = d_first_time;
    sum.last_time = d_last_time;
    sum.frequency = d_frequency;
    sum.bandwidth = d_bandwidth;
    sum.sample = d_first_sample;
    sum.middle_sample = std::fmin(d_sample / d_weight + 0.5, 1e19);
    sum.snapshots = d_snapshots;
    sum.windows = d_windows;
    sum.heading = d_has_heading ? heading() : NAN;

    estimate& found = sum.found;
    found.valid = true;
    found.certain = d_certain;
    found.has_azimuth = 2 * d_with_azimuth >= d_records;
    found.snr_db = d_snr_db / d_weight;
    found.power_db = 10 * std::log10(d_energy / d_windows);
    found.fit = d_fit / d_weight;

    // The circular variance is -2 ln R, for a mean vector of the length R.
    const double scatter = -2 * std::log(std::abs(d_towards) / d_azimuth_weight) /
                           (radians_per_degree * radians_per_degree);
    found.azimuth_std =
        found.has_azimuth
            ? std::fmin(std::sqrt(std::fmax(d_with_azimuth / d_azimuth_weight, scatter)),
                        uniform_azimuth_std)
            : uniform_azimuth_std;

    if (2 * d_mirror_weight > d_weight) {
        found.mirror_azimuth = degrees_of(d_mirror);
        found.mirror_elevation = d_mirror_elevation / d_mirror_weight;
    }

    const double elevation = d_elevation / d_elevation_weight;
    set_direction(found, degrees_of(d_towards * d_forward), elevation);
    found.elevation_std = std::sqrt(
        std::max(d_records / d_elevation_weight,
                 d_elevation_squares / d_elevation_weight - elevation * elevation));
    return sum;
}

} // namespace gr::svrdoa::kernel
