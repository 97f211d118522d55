// SPDX-License-Identifier: GPL-3.0-or-later
// The beamformer's kernels and its block.
#include "arrays.h"
#include <gnuradio/svrdoa/beamformer.h>

using namespace gr::svrdoa;

namespace gr::svrdoa::kernel
{
namespace
{

//! (count, 2) azimuths and elevations, and (count, N, N) covariances or none, to (count,
//! N).
dense<cfloat> weights_for(caching_array& tuned,
                          const dense<double>& directions,
                          const std::optional<dense<cfloat>>& matrices,
                          double snapshots)
{
    const tuned_array& array = tuned.array;
    const size_t count = count_rows(directions, 2, "directions"), size = array.elements();
    require(!matrices || size_t(matrices->size()) == count * size * size,
            "there must be a covariance for each direction");
    dense<cfloat> all(reshaped(directions, 1, {py::ssize_t(size)}));
    cfloat* const out = all.mutable_data();
    const window length = tuned.window_of(snapshots);
    run_released(count * 100, [&] {
        for (size_t k = 0; k < count; ++k) {
            const beam_aim aim =
                aim_at(directions.data()[2 * k], directions.data()[2 * k + 1]);
            std::vector<cfloat> weights = delay_and_sum(array.response(), aim.direction);
            if (matrices) {
                const cfloat* matrix = matrices->data() + k * size * size;
                const std::vector<estimate> sources = sources_in(array, length, matrix);
                weights = robust_mvdr(array,
                                      length,
                                      matrix,
                                      sources,
                                      corrected(array.response(), aim, sources));
            }
            std::copy(weights.begin(), weights.end(), out + k * size);
        }
    });
    return all;
}

dense<cfloat> beam_of(const caching_array& tuned,
                      const dense<cfloat>& samples,
                      const std::optional<interval>& angles,
                      beam_method method,
                      long snapshots)
{
    const tuned_array& array = tuned.array;
    require(samples.ndim() == 2 && samples.shape(0) == array.elements(),
            "samples must have the shape (",
            array.elements(),
            ", count), not ",
            shape_of{samples});
    require_beam_window(snapshots);
    const size_t count = samples.shape(1);
    dense<cfloat> result(count);
    cfloat* const out = result.mutable_data();
    beamformer beam;
    if (angles)
        beam.aim = aim_at((*angles)[0], (*angles)[1]);
    beam.method = method;
    run_released(count, [&] {
        const cfloat* channels[max_elements];
        for (size_t first = 0; first < count; first += snapshots) {
            for (int n = 0; n < array.elements(); ++n)
                channels[n] = samples.data() + n * count + first;
            const size_t some = std::min<size_t>(snapshots, count - first);
            beam.process(array, channels, some, 1, out + first);
        }
    });
    return result;
}

} // namespace
} // namespace gr::svrdoa::kernel

void bind_beams(py::module& parent)
{
    py::module kernels = parent.attr("kernel"), blocks = parent.attr("block");
    py::enum_<kernel::beam_method>(kernels, "beam_method")
        .value("delay_and_sum", kernel::beam_method::delay_and_sum)
        .value("mvdr", kernel::beam_method::mvdr);
    kernels.def("beam_weights", &kernel::weights_for)
        .def("beam", &kernel::beam_of)
        .def("usual_beam_window", &kernel::usual_beam_window);

    // A setter waits for work() to finish, and other blocks may need the GIL meanwhile.
    using waits = py::call_guard<py::gil_scoped_release>;
    py::class_<beamformer, tunable, gr::block, gr::basic_block, beamformer::sptr>(
        blocks, "beamformer")
        .def(py::init(&beamformer::make))
        .def(
            "_set_target",
            [](beamformer& self, double azimuth, double elevation, long track) {
                self.set_target({azimuth, elevation, track});
            },
            waits())
        .def(
            "_target",
            [](const beamformer& self) {
                const beam_target target = self.target();
                return std::tuple(target.azimuth, target.elevation, target.track);
            },
            waits())
        .def("_set_method", &beamformer::set_method, waits())
        .def("_method", &beamformer::method, waits())
        .def("_set_snapshots", &beamformer::set_snapshots, waits())
        .def("snapshots", &beamformer::snapshots, waits())
        .def("_weights", &beamformer::weights, waits())
        .def("_direction", &beamformer::direction, waits());
}
