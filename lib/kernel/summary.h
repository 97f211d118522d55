// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/record.h>
#include <complex>

namespace gr::svrdoa::kernel
{

/*!
 * \brief Sums up valid records of one source as one record.
 *
 * Each counts by its information, in the time as in the angles, so the result holds at
 * its own time even if the source moves. Its error bars are those of one record, or the
 * scatter if that is more: echoes do not average away.
 */
class summary
{
public:
    summary() = default;

    /*!
     * \param forward exp(j heading), or 1 without a heading
     * \param window  the number of the record's window
     */
    summary(const record& each, std::complex<float> forward, uint64_t window);

    void merge(const summary& other);
    //! Merges the summary of one record, more quickly than in two steps.
    void add(const record& each, std::complex<float> forward, uint64_t window);
    //! Tracks that were merged may share windows, which last this many seconds.
    void limit_windows(double seconds);

    //! The heading was this many degrees more than the records said.
    void turn(float degrees);
    //! The mirror answer was the source.
    void exchange_sides();

    record result() const;
    //! The mean of the headings that it was given, in degrees.
    float heading() const;

    uint64_t windows() const { return d_windows; }
    bool certain() const { return d_certain; }
    double information() const { return d_weight; }
    double frequency() const { return d_frequency; }
    double bandwidth() const { return d_bandwidth; }

private:
    uint64_t d_records = 0, d_with_azimuth = 0, d_windows = 0, d_last_window = 0;
    bool d_certain = false, d_has_heading = false;
    double d_first_time = NAN, d_last_time = NAN;
    uint64_t d_first_sample = 0, d_snapshots = 0;
    double d_energy = 0, d_frequency = NAN, d_bandwidth = NAN; //!< means, by energy

    //! Sums, each times the information on the azimuth.
    double d_weight = 0, d_time = 0, d_sample = 0, d_snr_db = 0, d_fit = 0;
    double d_azimuth_weight = 0;
    std::complex<double> d_towards, d_forward; //!< unit vectors of azimuth and heading

    double d_mirror_weight = 0, d_mirror_elevation = 0;
    std::complex<double> d_mirror; //!< from the array, since it turns the other way

    double d_elevation_weight = 0, d_elevation = 0, d_elevation_squares = 0;
};

} // namespace gr::svrdoa::kernel
