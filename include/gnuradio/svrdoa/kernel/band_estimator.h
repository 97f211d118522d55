// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/bin_background.h>
#include <gnuradio/svrdoa/kernel/record.h>
#include <gnuradio/svrdoa/kernel/svr_cfa.h>
#include <map>
#include <optional>
#include <string>

namespace gr::svrdoa::kernel
{

//! The bins that a tone spreads over under the Blackman-Harris taper, as (sum of their
//! powers)^2 / sum of the squares.
constexpr double tone_width = 2.76;

struct sighting;

//! SVR-CFA for the bins of one tuning, each at its own wavelength.
class SVRDOA_API band_estimator
{
public:
    //! \param snapshots the transforms in each window
    band_estimator(const array_model& array,
                   const svr& regression,
                   double centre,
                   double sample_rate,
                   size_t bins,
                   double snapshots);

    //! \param quiet bins x N x N, or empty for none
    void set_background(const background& quiet);

    /*!
     * \brief Reads bins x N x N, and appends a record per signal, the strongest first.
     *
     * A signal is a run of bins that point the same way, and its direction comes from the
     * sum of their matrices. Its power is without the noise. Sources that share their
     * bins get a record each, and what the receiver made of stronger ones gets none. A
     * window that has none gives one record that is not valid.
     *
     * \param blank the window's times, samples and notices
     * \param squelch the least SNR of a signal within its own bins, in dB
     */
    void estimate_window(const cfloat* matrices,
                         record blank,
                         float squelch,
                         std::vector<record>& records);

    //! The last window's. A bin without a signal may have only its power.
    const std::vector<estimate>& bins() const { return d_found; }

    //! Why some bins get no estimate, or empty.
    const std::string& obstacle() const { return d_obstacle; }

private:
    //! Bins that share one tuning of the array.
    struct stretch {
        //! Thresholds are slow to find, so they are kept for every half octave.
        const window& window_for(double snapshots, double independent_bins);

        double frequency;
        tuned_array array;
        std::map<int, window> windows;
    };

    //! The bins of a stretch that may hold a signal.
    struct candidates {
        void clear();
        void add(size_t bin, const cfloat* matrix, size_t size, float wavelength);

        std::vector<size_t> bins;
        std::vector<cfloat> matrices;
        std::vector<float> wavelengths;
        std::vector<estimate> found;
    };

    void estimate_bins(const cfloat* matrices);
    estimate estimate_at(double bin, const cfloat* matrix, double independent_bins);
    std::vector<estimate> separate(const sighting& seen,
                                   const estimate& joint,
                                   const std::vector<sighting>& all);
    double frequency_of(double bin) const
    {
        return d_centre + (bin - d_found.size() / 2.0) * d_spacing;
    }

    array_model d_array;
    svr_cfa d_model;
    double d_centre, d_spacing, d_snapshots;
    size_t d_width;
    std::vector<std::optional<stretch>> d_stretches;
    std::vector<float> d_wavelengths; //!< each bin's, over that of its stretch
    std::vector<estimate> d_found;
    candidates d_candidates;
    std::optional<bin_background> d_background;
    std::map<size_t, tuned_array> d_separators; //!< by the first of some bins
    std::string d_obstacle;
};

} // namespace gr::svrdoa::kernel
