// SPDX-License-Identifier: GPL-3.0-or-later
// Arrays, their responses, the covariance and the simulator.
#include "arrays.h"
#include <gnuradio/svrdoa/kernel/covariance.h>
#include <gnuradio/svrdoa/kernel/dc_remover.h>
#include <gnuradio/svrdoa/kernel/simulator.h>
#include <gnuradio/svrdoa/kernel/targets.h>
#include <mutex>

using namespace gr::svrdoa::kernel;

namespace
{

py::array covariance_of(const dense<cfloat>& samples)
{
    require(samples.ndim() >= 2,
            "samples must have the shape (..., elements, snapshots), not ",
            shape_of{samples});
    const py::ssize_t channels = samples.shape(samples.ndim() - 2);
    const py::ssize_t snapshots = samples.shape(samples.ndim() - 1);
    require(channels <= max_elements,
            "samples must have the shape (..., elements, snapshots) with at most ",
            max_elements,
            " elements, not ",
            shape_of{samples},
            "; is the data transposed?");
    dense<cfloat> matrices(reshaped(samples, 1, {channels}));
    const size_t count = matrices.size() / std::max<py::ssize_t>(channels * channels, 1);
    cfloat* out = matrices.mutable_data();
    run_released(samples.size(),
                 [&] { covariance(samples.data(), count, channels, snapshots, out); });
    return matrices;
}

py::array without_dc(const dense<cfloat>& samples, double sample_rate)
{
    require(samples.ndim() == 2 && samples.shape(0) >= 1 &&
                samples.shape(0) <= max_elements,
            "samples must have the shape (elements, count) with 1 to ",
            max_elements,
            " elements, not ",
            shape_of{samples});
    require(!(sample_rate <= 0), "the sample rate cannot be ", sample_rate);
    const size_t channels = samples.shape(0), count = samples.shape(1);
    dense<cfloat> results(reshaped(samples, 0));
    cfloat* out = results.mutable_data();
    run_released(samples.size(), [&] {
        dc_remover remover(channels, sample_rate);
        const cfloat* inputs[max_elements];
        cfloat* outputs[max_elements];
        for (size_t first = 0; first < count; first += remover.block()) {
            for (size_t n = 0; n < channels; ++n) {
                inputs[n] = samples.data() + n * count + first;
                outputs[n] = out + n * count + first;
            }
            remover.measure(inputs, std::min(remover.block(), count - first));
            remover.subtract(inputs, remover.left(), outputs);
        }
    });
    return results;
}

//! Calls fill(directions, out) for an output of \p width values per direction.
template <class T, class Fill>
py::array per_direction(const dense<float>& vectors, int width, Fill fill)
{
    const direction_list directions = directions_of(vectors);
    shape size = shape_of_directions(vectors);
    size.push_back(width);
    dense<T> values(size);
    T* out = values.mutable_data();
    run_released(values.size(), [&] { fill(directions, out); });
    return values;
}

//! A simulator that Python threads may share while it runs without the GIL.
struct shared_simulator {
    explicit shared_simulator(const simulator& source) : source(source) {}

    template <class Work>
    auto locked(Work work)
    {
        const py::gil_scoped_release released;
        const std::lock_guard lock(mutex);
        return work();
    }

    simulator source;
    std::mutex mutex;
};

void bind_simulator(py::module& m)
{
    py::class_<emitter>(m, "emitter")
        .def(py::init())
        .def_readwrite("azimuth", &emitter::azimuth)
        .def_readwrite("elevation", &emitter::elevation)
        .def_readwrite("snr_db", &emitter::snr_db)
        .def_readwrite("tone", &emitter::tone)
        .def_readwrite("frequency_ratio", &emitter::frequency_ratio)
        .def_readwrite("tone_offset", &emitter::tone_offset)
        .def_readwrite("azimuth_rate", &emitter::azimuth_rate)
        .def_readwrite("echo_of", &emitter::echo_of)
        .def_readwrite("phase", &emitter::phase)
        .def_readwrite("elevation_rate", &emitter::elevation_rate);

    using mixing = std::vector<cfloat>;
    py::class_<shared_simulator>(m, "simulator")
        .def(py::init([](const array_model& array,
                         double frequency,
                         uint64_t seed,
                         const mixing& mix) {
            return new shared_simulator(simulator(manifold(array, frequency), mix, seed));
        }))
        .def("set_array",
             [](shared_simulator& self,
                const array_model& array,
                double frequency,
                const mixing& mix) {
                 self.locked(
                     [&] { self.source.set_response(manifold(array, frequency), mix); });
             })
        .def("set_emitters",
             [](shared_simulator& self, const std::vector<emitter>& emitters) {
                 self.locked([&] { self.source.set_emitters(emitters); });
             })
        .def("emitters",
             [](shared_simulator& self) {
                 return self.locked([&] { return self.source.emitters(); });
             })
        .def("generate", [](shared_simulator& self, py::ssize_t count) {
            const int elements = self.source.elements();
            dense<cfloat> samples(shape{elements, count});
            cfloat* channels[max_elements];
            for (int n = 0; n < elements; ++n)
                channels[n] = samples.mutable_data() + n * count;
            self.locked([&] { self.source.generate(channels, count); });
            return samples;
        });
}

} // namespace

void bind_kernels(py::module& parent)
{
    py::module m = parent.def_submodule("kernel", "The C++ kernels, on NumPy arrays.");

    m.def("vector_targets", &vector_targets);
    m.def("vector_target", &vector_target);
    m.def("set_vector_target", &set_vector_target, "name"_a);
    m.def("covariance", &covariance_of, "samples"_a);
    m.def("remove_dc", &without_dc);

    py::class_<learned_response>(m, "learned_response")
        .def(py::init<double,
                      std::vector<double>,
                      std::vector<cfloat>,
                      std::vector<cfloat>,
                      double>());

    py::enum_<array_shape>(m, "array_shape")
        .value("line", array_shape::line)
        .value("flat", array_shape::flat)
        .value("solid", array_shape::solid);
    py::class_<array_frame>(m, "array_frame")
        .def_readonly("shape", &array_frame::shape)
        .def_readonly("level", &array_frame::level)
        .def_readonly("axes", &array_frame::axes)
        .def_readonly("azimuth", &array_frame::azimuth)
        .def_readonly("elevation", &array_frame::elevation)
        .def_readonly("two_sided", &array_frame::two_sided)
        .def_readonly("mast", &array_frame::mast)
        .def("unknowns", &array_frame::unknowns)
        .def("pattern_basis",
             [](const array_frame& frame,
                const dense<float>& vectors,
                int harmonics,
                int degrees) {
                 return per_direction<float>(
                     vectors,
                     (2 * harmonics + 1) * degrees,
                     [&](auto& directions, float* out) {
                         pattern_basis(frame, directions, harmonics, degrees, out);
                     });
             });

    py::class_<array_model>(m, "array_model")
        .def(py::init([](const std::vector<point>& positions,
                         double wave_speed,
                         std::optional<interval> azimuth,
                         std::optional<interval> elevation,
                         bool allow_ambiguous) {
            array_model array(positions, wave_speed, {azimuth, elevation});
            array.set_allow_ambiguous(allow_ambiguous);
            return array;
        }))
        .def("set_responses", &array_model::set_responses)
        .def("set_error_floor", &array_model::set_error_floor)
        .def("most_sources", &array_model::most_sources)
        .def("aperture", &array_model::aperture)
        .def("frame", &array_model::frame)
        .def("centred_positions", &array_model::centred_positions)
        .def("respond",
             [](const array_model& array, double frequency, const dense<float>& vectors) {
                 const manifold response(array, frequency);
                 return per_direction<cfloat>(
                     vectors, array.elements(), [&](auto... arguments) {
                         response.respond(arguments...);
                     });
             });

    m.attr("min_elements") = min_elements;
    m.attr("max_elements") = max_elements;
    m.attr("max_harmonics") = max_harmonics;
    m.attr("max_degrees") = max_degrees;

    bind_simulator(m);
}
