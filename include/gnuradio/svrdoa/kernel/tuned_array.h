// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/estimate.h>
#include <gnuradio/svrdoa/kernel/manifold.h>
#include <memory>

namespace gr::svrdoa::kernel
{

struct beam_grid;
struct horizon;

//! No array may be wider.
constexpr double most_wavelengths = 40;

/*!
 * \brief What the estimators need of an array at one frequency. Cheap to copy.
 *
 * Throws std::invalid_argument if the array is too wide or too small to tell directions
 * apart at that frequency, or was not learned there.
 */
class SVRDOA_API tuned_array
{
public:
    tuned_array(const array_model& array, double frequency);

    int elements() const { return d_response.elements; }
    const manifold& response() const { return d_response; }
    const beam_grid& beams() const { return *d_beams; }
    //! Made when it is first needed.
    const horizon& ground() const;
    const reporting& reports() const { return d_reports; }
    double background_snapshots() const { return d_background_snapshots; }

    int most_sources() const
    {
        return kernel::most_sources(elements(), d_response.frame);
    }

    /*!
     * \brief The share of the power that noise alone puts in the best beam.
     * \param rate how often it may be exceeded
     * \return above 1 where no share is enough, as for one snapshot of three elements
     */
    float detection_threshold(double snapshots, double rate) const;

private:
    struct deferred_horizon;

    manifold d_response;
    std::shared_ptr<const beam_grid> d_beams;
    std::shared_ptr<deferred_horizon> d_ground;
    reporting d_reports;
    double d_background_snapshots;
};

//! Throws unless the array can fill \p room places with \p sources, where 0 counts them.
SVRDOA_API void require_sources(int sources, int room, const tuned_array& array);

//! A window's length, with the detection thresholds that follow from it.
struct SVRDOA_API window {
    //! \param snapshots the number of independent samples in each matrix, 1 or more
    window(const tuned_array& array, double snapshots);

    float snapshots; //!< fewer, where a background's own error adds to theirs
    float valid_share;
    float certain_share;
    //! Search the whole matrix where the signal is weak. On noise that takes N times as
    //! long.
    bool thorough = true;
};

} // namespace gr::svrdoa::kernel
