// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/svr_cfa_sink.h>
#include "kernel/require.h"
#include "stages/estimator_base.h"

namespace gr::svrdoa
{
namespace
{

class svr_cfa_sink_impl : public svr_cfa_sink, public estimator_base
{
public:
    svr_cfa_sink_impl(const kernel::svr_cfa& model, double message_rate, bool records)
        : gr::block("svr_cfa_sink",
                    gr::io_signature::make(
                        1, 1, sizeof(float) * kernel::feature_size(model.elements)),
                    outputs(records)),
          estimator_base(message_rate, records), d_model(model)
    {
    }

    void set_model(const kernel::svr_cfa& model) override
    {
        const std::lock_guard lock(d_mutex);
        kernel::require_same_elements(d_model.elements, model.elements);
        d_model = model;
    }

private:
    void
    estimate(const void* items, size_t count, kernel::estimate* found, void*) override
    {
        d_model.from_features(static_cast<const float*>(items), count, found);
    }

    kernel::svr_cfa d_model;
};

} // namespace

svr_cfa_sink::sptr
svr_cfa_sink::make(const kernel::svr_cfa& model, double message_rate, bool records)
{
    return gnuradio::make_block_sptr<svr_cfa_sink_impl>(model, message_rate, records);
}

} // namespace gr::svrdoa
