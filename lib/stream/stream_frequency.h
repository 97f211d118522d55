// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cmath>
#include <utility>

namespace gr::svrdoa
{

/*!
 * \brief Settles a stream's frequency between what the user says and what its tags say.
 *
 * A stock filter that shifts the band passes rx_freq on unchanged. So a stated frequency
 * wins over the first tag, and later tags count as retunes by their difference from it.
 */
class stream_frequency
{
public:
    //! Hertz, or NaN.
    double value() const { return d_value; }

    //! What the stream has been shifted by since it was tagged.
    double shift() const { return d_shift; }

    //! Whether the value is only an assumed one, or none.
    bool assumed() const { return !d_stated && std::isnan(d_tagged); }

    void state(double hertz)
    {
        d_value = hertz;
        d_stated = true;
    }

    //! For want of anything better.
    void assume(double hertz) { d_value = assumed() ? hertz : d_value; }

    //! \param at_start the tag is on the first sample. \param tagged_rate may be NaN
    void follow_tag(double hertz, bool at_start, double tagged_rate)
    {
        const double last = std::exchange(d_tagged, hertz);
        if (hertz == last)
            return;
        const bool stale = d_stated && std::isnan(last) &&
                           (at_start || std::abs(d_value - hertz) <= tagged_rate / 2);
        if (stale || hertz == d_value)
            d_shift = d_value - hertz;
        else
            d_value = hertz + d_shift;
    }

private:
    double d_value = NAN, d_tagged = NAN, d_shift = 0;
    bool d_stated = false;
};

} // namespace gr::svrdoa
