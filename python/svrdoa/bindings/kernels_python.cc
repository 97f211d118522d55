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

//! Calls fill(u, v, count, out) for an output of \p width values per direction.
template <class T, class Fill>
py::array
per_direction(const dense<float>& u, const dense<float>& v, int width, Fill fill)
{
    require(u.size() == v.size(), "u and v must have one shape");
    dense<T> values(reshaped(u, 0, {width}));
    T* out = values.mutable_data();
    run_released(values.size(), [&] { fill(u.data(), v.data(), u.size(), out); });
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
                      std::vector<cfloat>>());

    py::class_<array_model>(m, "array_model")
        .def(py::init<const std::vector<array_model::point>&, double>())
        .def("set_responses", &array_model::set_responses)
        .def("set_error_floor", &array_model::set_error_floor)
        .def("aperture", &array_model::aperture)
        .def("respond",
             [](const array_model& array,
                double frequency,
                const dense<float>& u,
                const dense<float>& v) {
                 const manifold response(array, frequency);
                 return per_direction<cfloat>(
                     u, v, array.elements(), [&](auto... arguments) {
                         response.respond(arguments...);
                     });
             });

    m.attr("max_harmonics") = max_harmonics;
    m.attr("max_degrees") = max_degrees;
    m.def("pattern_basis",
          [](const dense<float>& u, const dense<float>& v, int harmonics, int degrees) {
              const int width = (2 * harmonics + 1) * degrees;
              return per_direction<float>(
                  u, v, width, [&](auto* us, auto* vs, size_t count, float* out) {
                      pattern_basis(us, vs, count, harmonics, degrees, out);
                  });
          });

    bind_simulator(m);
}
