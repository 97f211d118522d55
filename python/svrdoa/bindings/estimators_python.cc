// SPDX-License-Identifier: GPL-3.0-or-later
// SVR-CFA and MUSIC.
#include "arrays.h"
#include <gnuradio/svrdoa/kernel/music.h>
#include <gnuradio/svrdoa/kernel/sources.h>
#include <gnuradio/svrdoa/kernel/wideband.h>
#include <optional>

using namespace gr::svrdoa::kernel;

namespace
{

size_t count_matrices(const dense<cfloat>& matrices, py::ssize_t elements)
{
    const py::ssize_t* last = matrices.shape() + matrices.ndim();
    require(matrices.ndim() >= 2 && last[-1] == last[-2],
            "expected covariance matrices of the shape (..., ",
            elements,
            ", ",
            elements,
            ") for ",
            elements,
            " elements, not ",
            shape_of{matrices},
            "; covariance() makes them from samples");
    require(last[-1] == elements,
            "the covariance is of ",
            last[-1],
            " channels, but the array has ",
            elements,
            " elements; if that is the number of snapshots, the samples were transposed");
    if (matrices.size()) {
        // The kernels read one triangle, so samples passed by mistake would go unnoticed.
        const cfloat* first = matrices.data();
        const float tolerance =
            1e-2f * std::abs(first[0].real() + first[elements + 1].real());
        const cfloat asymmetry = first[1] - std::conj(first[elements]);
        require(
            !(std::abs(asymmetry.real()) + std::abs(asymmetry.imag()) > tolerance),
            "the matrix is not Hermitian, so it is no covariance; covariance() makes one "
            "from samples");
    }
    return matrices.size() / (elements * elements);
}

//! Calls fill(window, matrices, count, out) for an output of \p tail values per matrix.
template <class T, class Fill>
py::array per_matrix(caching_array& tuned,
                     const dense<cfloat>& matrices,
                     double snapshots,
                     const shape& tail,
                     Fill fill)
{
    const size_t count = count_matrices(matrices, tuned.array.elements());
    const window length = tuned.window_of(snapshots);
    dense<T> results(reshaped(matrices, 2, tail));
    T* out = results.mutable_data();
    run_released(matrices.size(), [&] { fill(length, matrices.data(), count, out); });
    return results;
}

py::array spectrum_of(const caching_array& tuned,
                      const dense<cfloat>& matrices,
                      spectrum_kind kind,
                      int sources,
                      const dense<float>& vectors)
{
    const manifold& response = tuned.array.response();
    const size_t count = count_matrices(matrices, response.elements);
    const direction_list directions = directions_of(vectors);
    const size_t points = directions.count;
    dense<float> values(reshaped(matrices, 2, shape_of_directions(vectors)));
    float* out = values.mutable_data();
    run_released(values.size(), [&] {
        for (size_t k = 0; k < count; ++k)
            spectrum(response,
                     matrices.data() + k * response.elements * response.elements,
                     kind,
                     sources,
                     directions,
                     out + k * points);
    });
    return values;
}

py::array all_sources(const svr_cfa* model,
                      caching_array& tuned,
                      const dense<cfloat>& matrices,
                      double snapshots,
                      int sources,
                      int room)
{
    require_sources(sources, room, tuned.array);
    const auto fill =
        [&](const window& length, const cfloat* in, size_t count, estimate* out) {
            estimate_all(model, tuned.array, length, in, count, sources, room, out);
        };
    return per_matrix<estimate>(tuned, matrices, snapshots, {room}, fill);
}

void bind_svr_cfa(py::module& m)
{
    m.def("feature_size", &feature_size);
    m.def("phase_features",
          [](caching_array& tuned, const dense<cfloat>& matrices, double snapshots) {
              const shape tail = {feature_size(tuned.array.elements())};
              return per_matrix<float>(
                  tuned, matrices, snapshots, tail, [&](auto... arguments) {
                      phase_features(tuned.array, arguments...);
                  });
          });

    py::class_<svr>(m, "svr")
        .def(py::init([](const dense<float>& support,
                         const dense<float>& weights,
                         std::array<float, 2> bias,
                         float width) {
            require(support.ndim() == 2, "support vectors must be the rows of a matrix");
            return svr(support.shape(1),
                       {support.data(), support.data() + support.size()},
                       {weights.data(), weights.data() + weights.size()},
                       bias,
                       width);
        }))
        .def("predict", [](const svr& self, const dense<float>& inputs) {
            const size_t count = count_rows(inputs, self.dimensions, "inputs");
            dense<float> outputs(reshaped(inputs, 1, {2}));
            float* out = outputs.mutable_data();
            run_released(inputs.size(), [&] { self.predict(inputs.data(), count, out); });
            return outputs;
        });

    py::class_<svr_cfa>(m, "svr_cfa")
        .def(py::init<const array_model&, const svr&>())
        .def("from_matrices",
             [](const svr_cfa& self,
                caching_array& tuned,
                const dense<cfloat>& matrices,
                double snapshots) {
                 return per_matrix<estimate>(
                     tuned, matrices, snapshots, {}, [&](auto... arguments) {
                         self.from_matrices(tuned.array, arguments...);
                     });
             })
        .def("from_features",
             [](const svr_cfa& self, const dense<float>& features) {
                 const size_t count =
                     count_rows(features, feature_size(self.elements), "features");
                 dense<estimate> found(reshaped(features, 1));
                 estimate* out = found.mutable_data();
                 run_released(features.size(),
                              [&] { self.from_features(features.data(), count, out); });
                 return found;
             })
        .def("elevation",
             [](const svr_cfa& self,
                const dense<float>& features,
                const dense<float>& azimuth) {
                 const size_t count =
                     count_rows(features, feature_size(self.elements), "features");
                 require(size_t(azimuth.size()) == count,
                         "give one azimuth per feature vector");
                 dense<float> elevation(reshaped(features, 1));
                 float* out = elevation.mutable_data();
                 run_released(features.size(), [&] {
                     self.elevation(features.data(), azimuth.data(), count, out);
                 });
                 return elevation;
             });
}

void bind_wideband(py::module& m)
{
    m.def("wideband_bins", &wideband_bins);
    m.def("bin_frequencies", &bin_frequencies);
    m.def("hann_snapshots", &hann_snapshots);
    py::class_<wideband>(m, "wideband")
        .def(py::init<const array_model&, const std::vector<double>&, double>())
        .def("estimate_all",
             [](const wideband& self,
                const dense<cfloat>& matrices,
                int sources,
                int room) {
                 require(matrices.ndim() >= 3 &&
                             size_t(matrices.size()) % self.window_size() == 0,
                         "expected the matrices of every bin, not ",
                         shape_of{matrices});
                 dense<estimate> found(reshaped(matrices, 3, {room}));
                 estimate* out = found.mutable_data();
                 const size_t count =
                     std::min(matrices.size() / self.window_size(), size_t(found.size()));
                 run_released(matrices.size(), [&] {
                     for (size_t k = 0; k < count; ++k)
                         self.estimate_all(matrices.data() + k * self.window_size(),
                                           sources,
                                           room,
                                           out + k * room);
                 });
                 return found;
             });
}

} // namespace

void bind_estimators(py::module& parent)
{
    py::module m = parent.attr("kernel");

    PYBIND11_NUMPY_DTYPE(estimate,
                         azimuth,
                         elevation,
                         azimuth_std,
                         elevation_std,
                         snr_db,
                         power_db,
                         fit,
                         direction,
                         mirror_azimuth,
                         mirror_elevation,
                         valid,
                         has_azimuth,
                         certain,
                         misfit,
                         deaf);
    m.attr("estimate_dtype") = py::dtype::of<estimate>();

    py::class_<caching_array>(m, "tuned_array")
        .def(py::init([](array_model array,
                         double frequency,
                         const dense<cfloat>& background,
                         double snapshots) {
            require(count_matrices(background, array.elements()) == 1,
                    "the background must be one covariance, not ",
                    shape_of{background});
            array.set_background(
                {{background.data(), background.data() + background.size()}, snapshots});
            return caching_array{tuned_array(array, frequency), {}};
        }))
        .def("most_sources",
             [](const caching_array& self) { return self.array.most_sources(); })
        .def(py::init([](const array_model& array, double frequency) {
            const py::gil_scoped_release released;
            return caching_array{tuned_array(array, frequency), {}};
        }));

    bind_svr_cfa(m);
    bind_wideband(m);

    m.def("music",
          [](caching_array& tuned, const dense<cfloat>& matrices, double snapshots) {
              return per_matrix<estimate>(
                  tuned, matrices, snapshots, {}, [&](auto... arguments) {
                      music(tuned.array, arguments...);
                  });
          });
    m.def("estimate_all", &all_sources);
    py::enum_<spectrum_kind>(m, "spectrum_kind")
        .value("music", spectrum_kind::music)
        .value("bartlett", spectrum_kind::bartlett)
        .value("capon", spectrum_kind::capon);
    m.def("spectrum", &spectrum_of);
}
