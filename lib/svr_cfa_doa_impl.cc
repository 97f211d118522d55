// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/svr_cfa_doa.h>
#include "stages/estimator_base.h"
#include "stages/tuner.h"
#include <gnuradio/svrdoa/kernel/sources.h>

namespace gr::svrdoa
{
namespace
{

class svr_cfa_doa_impl : public svr_cfa_doa, public estimator_base, public tuner
{
public:
    svr_cfa_doa_impl(const kernel::array_model& array,
                     const kernel::svr& regression,
                     double frequency,
                     double message_rate,
                     double snapshots,
                     bool records)
        : gr::block("svr_cfa_doa", matrices_of(array.elements()), outputs(records)),
          estimator_base(message_rate, records),
          tuner(array, frequency, snapshots, d_mutex, d_logger),
          d_model(array, regression)
    {
    }

    void set_model(const kernel::array_model& array,
                   const kernel::svr& regression,
                   double frequency,
                   bool strict) override
    {
        const std::lock_guard lock(d_mutex);
        const kernel::svr_cfa model(array, regression);
        tuner::set_array(array, frequency, strict);
        d_model = model;
    }

    void
    set_array(const kernel::array_model& array, double frequency, bool strict) override
    {
        const std::lock_guard lock(d_mutex);
        set_model(array, d_model.regression, frequency, strict);
    }

private:
    int most_sources() const override { return tuner::most_sources(); }
    double working_frequency() const override { return frequency(); }

    void
    estimate(const void* items, size_t count, kernel::estimate* found, void*) override
    {
        if (follow(d_facts))
            kernel::estimate_all(&d_model,
                                 tuned(),
                                 window(),
                                 static_cast<const gr_complex*>(items),
                                 count,
                                 wanted_sources(),
                                 room(),
                                 found);
        else
            std::fill_n(found, count * room(), kernel::no_estimate);
    }

    kernel::svr_cfa d_model;
};

} // namespace

svr_cfa_doa::sptr svr_cfa_doa::make(const kernel::array_model& array,
                                    const kernel::svr& regression,
                                    double frequency,
                                    double message_rate,
                                    double snapshots,
                                    bool records)
{
    return gnuradio::make_block_sptr<svr_cfa_doa_impl>(
        array, regression, frequency, message_rate, snapshots, records);
}

} // namespace gr::svrdoa
