// SPDX-License-Identifier: GPL-3.0-or-later
#include <pybind11/pybind11.h>

namespace py = pybind11;

// gr_modtool inserts new blocks between these markers.
// BINDING_FUNCTION_PROTOTYPES(
void bind_kernels(py::module& m);
void bind_estimators(py::module& m);
void bind_records(py::module& m);
void bind_storage(py::module& m);
void bind_blocks(py::module& m);
void bind_beams(py::module& m);
// ) END BINDING_FUNCTION_PROTOTYPES

PYBIND11_MODULE(svrdoa_python, m)
{
    py::module::import("gnuradio.gr"); // the blocks' base classes

    // BINDING_FUNCTION_CALLS(
    bind_kernels(m);
    bind_estimators(m);
    bind_records(m);
    bind_storage(m);
    bind_blocks(m);
    bind_beams(m);
    // ) END BINDING_FUNCTION_CALLS
}
