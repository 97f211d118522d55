// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/estimate.h>
#include <gnuradio/svrdoa/kernel/tuned_array.h>
#include <algorithm>

namespace gr::svrdoa::kernel
{

/*!
 * \brief MUSIC for several sources that are not coherent with each other.
 *
 * Two angles per source need two dimensions of noise, so N elements find up to N - 2.
 * With one angle, as on a line, they find N - 1.
 */
class SVRDOA_API multiple_music
{
public:
    explicit multiple_music(const tuned_array& array);

    int most_sources() const
    {
        return std::max(d_array.elements() - d_array.response().frame.unknowns(), 1);
    }

    /*!
     * \brief Writes \p room estimates for one matrix, the strongest first, then
     * no_estimate.
     * \param sources how many there are, or 0 to count them
     */
    void estimate_all(const window& window,
                      const cfloat* matrix,
                      int sources,
                      int room,
                      estimate* found) const;

private:
    tuned_array d_array;
    std::shared_ptr<const beam_grid> d_fine;
};

} // namespace gr::svrdoa::kernel
