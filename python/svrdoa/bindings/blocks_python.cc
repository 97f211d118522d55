// SPDX-License-Identifier: GPL-3.0-or-later
// The C++ blocks. Those that take an Array or a Model are wrapped in svrdoa.blocks.
#include "arrays.h"
#include "stream/stream_frequency.h"
#include <pybind11/functional.h>
#include <gnuradio/hier_block2.h>
#include <gnuradio/svrdoa/band_estimator.h>
#include <gnuradio/svrdoa/bin_covariance_estimator.h>
#include <gnuradio/svrdoa/channel_corrector.h>
#include <gnuradio/svrdoa/channel_selector.h>
#include <gnuradio/svrdoa/covariance_estimator.h>
#include <gnuradio/svrdoa/music_doa.h>
#include <gnuradio/svrdoa/phase_features.h>
#include <gnuradio/svrdoa/svr_cfa_doa.h>
#include <gnuradio/svrdoa/svr_cfa_sink.h>
#include <gnuradio/svrdoa/tracker.h>
#include <gnuradio/svrdoa/uca_source.h>
#include <gnuradio/svrdoa/wideband_estimator.h>

using namespace gr::svrdoa;

namespace
{

template <class Block, class... Bases>
using block_class =
    py::class_<Block, Bases..., gr::block, gr::basic_block, std::shared_ptr<Block>>;

// A setter waits for work() to finish, and other blocks may need the GIL meanwhile.
using waits = py::call_guard<py::gil_scoped_release>;

void bind_sample_blocks(py::module& m)
{
    block_class<uca_source, gr::sync_block>(m, "uca_source")
        .def(py::init(&uca_source::make))
        .def("_set_emitters", &uca_source::set_emitters, waits())
        .def("_emitters", &uca_source::emitters, waits())
        .def("_set_array", &uca_source::set_array, waits())
        .def("_set_sample_rate", &uca_source::set_sample_rate, waits());

    using controls = channel_controls;
    py::class_<controls, std::shared_ptr<controls>>(m, "channel_controls")
        .def("_set_channel", &controls::set_channel, waits())
        .def("set_offset", &controls::set_offset, "offset"_a, waits())
        .def("_set_bandwidth", &controls::set_bandwidth, waits())
        .def("set_frequency", &controls::set_frequency, "frequency"_a, waits())
        .def("assume_frequency", &controls::assume_frequency, "frequency"_a, waits())
        .def("set_sample_rate", &controls::set_sample_rate, "sample_rate"_a, waits())
        .def("set_settling", &controls::set_settling, "seconds"_a, waits())
        .def("set_remove_dc", &controls::set_remove_dc, "remove"_a, waits())
        .def("offset", &controls::offset, waits())
        .def("_bandwidth", &controls::bandwidth, waits())
        .def("_frequency", &controls::frequency, waits())
        .def("frequency_is_assumed", &controls::frequency_is_assumed, waits())
        .def("_sample_rate", &controls::sample_rate, waits())
        .def("_output_rate", &controls::output_rate, waits())
        .def("has_clipped", &controls::has_clipped, waits())
        .def("settling", &controls::settling, waits())
        .def("remove_dc", &controls::remove_dc, waits());
    block_class<channel_selector, controls>(m, "channel_selector")
        .def(py::init(&channel_selector::make));

    py::class_<background_samples, background_samples::sptr>(m, "background_samples")
        .def(py::init(
            [](const kernel::dense<gr_complex>& samples, double frequency, double rate) {
                background_samples quiet = {{}, frequency, rate};
                for (py::ssize_t n = 0; n < samples.shape(0); ++n)
                    quiet.channels.emplace_back(samples.data(n),
                                                samples.data(n) + samples.shape(1));
                return quiet;
            }));

    block_class<covariance_estimator>(m, "covariance_estimator")
        .def(py::init(&covariance_estimator::make))
        .def("_set_window", &covariance_estimator::set_window, waits())
        .def("_set_snapshots", &covariance_estimator::set_snapshots, waits())
        .def("_set_overlap", &covariance_estimator::set_overlap, waits())
        .def("set_isolate", &covariance_estimator::set_isolate, "isolate"_a, waits())
        .def("isolate", &covariance_estimator::isolate, waits())
        .def("_set_background", &covariance_estimator::set_background, waits())
        .def("snapshots", &covariance_estimator::snapshots, waits())
        .def("overlap", &covariance_estimator::overlap, waits());

    block_class<bin_covariance_estimator>(m, "bin_covariance_estimator")
        .def(py::init(&bin_covariance_estimator::make))
        .def("_set_snapshots", &bin_covariance_estimator::set_snapshots, waits())
        .def("snapshots", &bin_covariance_estimator::snapshots)
        .def("_set_background", &bin_covariance_estimator::set_background, waits());
}

void bind_corrector(py::module& m)
{
    py::class_<correction>(m, "correction")
        .def(py::init<std::vector<gr_complex>,
                      std::vector<double>,
                      double,
                      double,
                      std::string,
                      double,
                      double,
                      bool>());

    py::class_<capture>(m, "capture")
        .def_property_readonly("samples",
                               [](const capture& self) {
                                   return kernel::dense<gr_complex>(self.samples.size(),
                                                                    self.samples.data());
                               })
        .def_readonly("frequency", &capture::frequency)
        .def_readonly("sample_rate", &capture::sample_rate)
        .def_readonly("offset", &capture::offset)
        .def_readonly("decimation", &capture::decimation)
        .def_readonly("phase_epoch", &capture::phase_epoch);

    block_class<channel_corrector, gr::sync_block>(m, "channel_corrector")
        .def(py::init(&channel_corrector::make))
        .def("_set_correction", &channel_corrector::set_correction, waits())
        .def("recalibrate", &channel_corrector::recalibrate, waits())
        .def("status", &channel_corrector::status, waits());
}

void bind_estimator_blocks(py::module& m)
{
    py::class_<tunable, std::shared_ptr<tunable>>(m, "tunable")
        .def("_set_array", &tunable::set_array, waits())
        .def("set_frequency", &tunable::set_frequency, "frequency"_a, waits())
        .def("frequency", &tunable::frequency, waits());

    py::class_<judging, std::shared_ptr<judging>>(m, "judging")
        .def("_set_squelch", &judging::set_squelch)
        .def("_squelch", &judging::squelch)
        .def("set_logs_faults", &judging::set_logs_faults, "logs"_a)
        .def("logs_faults", &judging::logs_faults)
        .def("_notices", &judging::notices);

    block_class<estimator, judging>(m, "estimator")
        .def("set_message_rate", &estimator::set_message_rate, "rate"_a, waits())
        .def("_set_sources", &estimator::set_sources, waits())
        .def("_sources", &estimator::sources)
        .def("message_rate", &estimator::message_rate, waits());

    block_class<phase_features, tunable, gr::sync_block>(m, "phase_features")
        .def(py::init(&phase_features::make));

    block_class<svr_cfa_sink, estimator>(m, "svr_cfa_sink")
        .def(py::init(&svr_cfa_sink::make))
        .def("_set_model", &svr_cfa_sink::set_model, waits());

    block_class<svr_cfa_doa, tunable, estimator>(m, "svr_cfa_doa")
        .def(py::init(&svr_cfa_doa::make))
        .def("_set_model", &svr_cfa_doa::set_model, waits());

    block_class<music_doa, tunable, estimator>(m, "music_doa")
        .def(py::init(&music_doa::make))
        .def("_set_spectrum", &music_doa::set_spectrum, waits());

    block_class<band_estimator, judging>(m, "band_estimator")
        .def(py::init(&band_estimator::make))
        .def("_set_model", &band_estimator::set_model, waits());

    block_class<wideband_estimator, estimator>(m, "wideband_estimator")
        .def(py::init(&wideband_estimator::make))
        .def("_set_array", &wideband_estimator::set_array, waits());

    block_class<tracker>(m, "tracker")
        .def(py::init(&tracker::make))
        .def("set_message_rate", &tracker::set_message_rate, "rate"_a, waits())
        .def("message_rate", &tracker::message_rate, waits())
        .def("set_memory", &tracker::set_memory, "seconds"_a, waits())
        .def("memory", &tracker::memory, waits())
        .def("clear", &tracker::clear, waits())
        .def("emitters", [](const tracker& self) {
            std::vector<kernel::record> all;
            kernel::run_released(SIZE_MAX, [&] { all = self.emitters(); });
            return py::array_t<kernel::record>(all.size(), all.data());
        });
}

void bind_helpers(py::module& m)
{
    py::class_<stream_frequency>(m, "stream_frequency")
        .def(py::init())
        .def("state", &stream_frequency::state)
        .def("follow_tag", &stream_frequency::follow_tag)
        .def("value", &stream_frequency::value);

    // hier_block2::msg_connect() keeps the blocks that it is given, so a block that gave
    // it an owning pointer to itself would never be freed, and nor would its buffers.
    m.def("expose_message_port",
          [](gr::hier_block2& outer,
             const gr::basic_block_sptr& inner,
             const std::string& name,
             bool input) {
              const gr::basic_block_sptr unowned(gr::basic_block_sptr(), &outer);
              const pmt::pmt_t port = pmt::intern(name);
              if (input) {
                  outer.message_port_register_hier_in(port);
                  outer.msg_connect(unowned, port, inner, port);
              } else {
                  outer.message_port_register_hier_out(port);
                  outer.msg_connect(inner, port, unowned, port);
              }
          });

    // Python's own object is one owner.
    m.def("is_in_flowgraph",
          [](gr::basic_block& block) { return block.weak_from_this().use_count() > 1; });
}

} // namespace

void bind_blocks(py::module& parent)
{
    py::module m = parent.def_submodule("block", "The C++ blocks.");
    bind_sample_blocks(m);
    bind_corrector(m);
    bind_estimator_blocks(m);
    bind_helpers(m);
}
