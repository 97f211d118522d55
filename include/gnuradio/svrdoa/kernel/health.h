// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/kernel/array_model.h>
#include <gnuradio/svrdoa/kernel/record.h>
#include <string>

namespace gr::svrdoa::kernel
{

//! The bits of record::notices.
enum notice : uint32_t {
    clipped = 1,
    overloaded = 2,
    never_fits = 4,
    other_signals = 8, //!< advice, and no fault
};

/*!
 * \brief A sentence for each fault, with its cure.
 * \param deaf bit n: channel n hears nothing
 */
SVRDOA_API std::vector<std::string> describe_faults(uint32_t notices, uint64_t deaf);

//! Tells a receiver's lasting faults from what a passing echo does to a few estimates.
class SVRDOA_API health_watch
{
public:
    //! \param samples those in the estimate's window
    void add(const estimate& found, double samples)
    {
        if (found.misfit || found.deaf || d_suspicious)
            weigh(found, samples);
        else if (found.certain && found.fit > good_fit)
            d_fitting = memory;
    }

    uint32_t notices() const
    {
        return d_misfitting >= enough && d_fitting == 0 ? uint32_t{never_fits} : 0;
    }
    uint64_t deaf() const { return d_deaf; }

private:
    static constexpr float good_fit = 0.99f;
    //! In windows of 1,024 samples.
    static constexpr double enough = 8, memory = 2000;

    void weigh(const estimate& found, double samples);

    bool d_suspicious = false;
    float d_last_fit = NAN;
    double d_misfitting = 0, d_fitting = 0;
    std::array<float, max_elements> d_deafness = {};
    uint64_t d_suspects = 0, d_deaf = 0;
};

} // namespace gr::svrdoa::kernel
