// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_frame.h>
#include <cmath>
#include <complex>
#include <vector>

namespace gr::svrdoa::kernel
{

using cfloat = std::complex<float>;

constexpr int min_elements = 2;
constexpr int max_elements = 64;
constexpr int max_harmonics = 24;
constexpr int max_degrees = 4;

/*!
 * \brief How a real array departs from the ideal one, at one frequency.
 *
 * With e the ideal response about the array's centre, element n responds with
 *
 *     exp(j phase[n]) (sum_m coupling[n][m] e[m] + e[n] sum_b pattern[n][b] psi[b])
 *
 * where psi is pattern_basis(). Matrices are row-major.
 */
struct learned_response {
    double frequency = 0;         //!< Hz
    std::vector<double> phase;    //!< N, radians, continuous from frequency to frequency
    std::vector<cfloat> coupling; //!< N x N
    std::vector<cfloat> pattern;  //!< N x (2 harmonics + 1) degrees
    double error = 0; //!< RMS, of each element's modelled response, in radians
};

//! Two angles for each source need two dimensions of noise, and one angle needs one.
inline int most_sources(int elements, const array_frame& frame)
{
    return std::max(elements - frame.unknowns(), 1);
}

//! What an array receives without the signal: its noise and its steady spurs.
struct background {
    std::vector<cfloat> covariance; //!< N x N, or empty for white noise
    double snapshots = INFINITY;    //!< the independent samples that it was measured on
};

//! An array: where its elements are, and what was learned about them.
class SVRDOA_API array_model
{
public:
    /*!
     * \param positions  x, y and z of 2 to 64 elements, in metres
     * \param wave_speed metres per second
     */
    explicit array_model(const std::vector<point>& positions,
                         double wave_speed = 299792458.0,
                         const field_of_view& view = {});

    //! Run it even at frequencies where two directions in view look the same.
    void set_allow_ambiguous(bool allow) { d_allows_ambiguous = allow; }
    bool allows_ambiguous() const { return d_allows_ambiguous; }

    //! The same elements and view, with nothing learned.
    array_model ideal() const;

    /*!
     * \brief Give the array its measured responses, in order of rising frequency.
     *
     * They are interpolated linearly, and hold from \p lowest to \p highest Hz.
     */
    void set_responses(const std::vector<learned_response>& responses,
                       int harmonics,
                       int degrees,
                       double lowest,
                       double highest);

    //! Degrees of azimuth error that no amount of signal removes.
    void set_error_floor(double degrees);

    //! The estimators then whiten each matrix by it, and the response too.
    void set_background(const background& quiet);
    const background& quiet() const { return d_background; }

    int elements() const { return static_cast<int>(d_positions.size()); }
    const array_frame& frame() const { return d_frame; }
    //! From the centre along the frame's axes, with 0 where the shape has no extent.
    const std::vector<point>& centred_positions() const { return d_positions; }
    double wave_speed() const { return d_wave_speed; }
    double aperture() const { return d_aperture; } //!< the longest baseline, metres
    double error_floor() const { return d_error_floor; }
    bool learned() const { return !d_responses.empty(); }
    int most_sources() const { return kernel::most_sources(elements(), d_frame); }
    int harmonics() const { return d_harmonics; }
    int degrees() const { return d_degrees; }

    //! Throws if \p frequency lies outside the learned range. Only for learned().
    learned_response response_at(double frequency) const;

private:
    std::vector<point> d_positions;
    array_frame d_frame;
    bool d_allows_ambiguous = false;
    double d_wave_speed;
    double d_aperture = 0;
    double d_error_floor = 0;
    std::vector<learned_response> d_responses;
    int d_harmonics = 0;
    int d_degrees = 0;
    double d_lowest = 0;
    double d_highest = 0;
    background d_background;
};

} // namespace gr::svrdoa::kernel
