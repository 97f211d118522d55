// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "channel_filter.h"
#include <gnuradio/svrdoa/kernel/dc_remover.h>
#include <optional>

namespace gr::svrdoa
{

/*!
 * \brief Brings a channel to baseband: the filter, then DC removal, then the shift.
 *
 * It takes one unbroken series of samples. With nothing to do it hands its input on as it
 * is, without a copy. DC is removed after the filter, where a strong neighbour cannot
 * disturb its measurement.
 */
class channel_pipeline
{
public:
    //! Hertz. A bandwidth of 0 is the whole band, and then the rate may be NaN.
    channel_pipeline(
        int channels, double rate, double offset, double bandwidth, bool remove_dc);

    //! Valid until the next call of next().
    struct piece {
        const gr_complex* const* samples;
        size_t count;
        size_t consumed; //!< of the input
    };

    /*!
     * \brief Takes one step, and gives at most \p room samples. Call it until it neither
     * gives nor consumes.
     * \param ends nothing of this series follows these inputs
     */
    piece next(const gr_complex* const* inputs, size_t count, bool ends, size_t room);

    //! The inputs without which next() can do nothing, unless they end; 0 if it has a
    //! backlog.
    size_t needs() const;

    size_t decimation() const { return d_filter ? d_filter->decimation() : 1; }
    size_t delay() const { return d_filter ? d_filter->delay() : 0; } //!< input samples

private:
    //! The samples that must be at hand before any can be given.
    size_t least_ready() const { return d_dc && !d_dc->left() ? d_dc->block() : 1; }
    size_t remove_dc(size_t ready, size_t wanted, bool ends);
    void shift_to_baseband(size_t count);

    std::optional<channel_filter> d_filter;
    std::optional<kernel::dc_remover> d_dc;
    std::complex<double> d_phasor = 1, d_turn = 1;
    std::vector<gr_complex> d_memory, d_phasors;
    std::vector<const gr_complex*> d_ready;
    std::vector<gr_complex*> d_results;
};

} // namespace gr::svrdoa
