// SPDX-License-Identifier: GPL-3.0-or-later
// Shapes and checks of the NumPy arrays that the kernels read and write.
#pragma once

#include "kernel/require.h"
#include <gnuradio/svrdoa/kernel/tuned_array.h>
#include <pybind11/complex.h>
#include <pybind11/numpy.h>
#include <pybind11/stl.h>

namespace py = pybind11;
using namespace pybind11::literals;

namespace gr::svrdoa::kernel
{

//! Converted and made contiguous where it is not so already.
template <class T>
using dense = py::array_t<T, py::array::c_style | py::array::forcecast>;

using shape = std::vector<py::ssize_t>;

//! The shape of \p array with its last \p dropped axes replaced by \p added.
inline shape reshaped(const py::array& array, int dropped, const shape& added = {})
{
    shape result(array.shape(), array.shape() + array.ndim() - dropped);
    result.insert(result.end(), added.begin(), added.end());
    return result;
}

//! Prints an array's shape, at no cost until it is printed.
struct shape_of {
    const py::array& array;
};

inline std::ostream& operator<<(std::ostream& out, const shape_of& named)
{
    return out << std::string(py::str(named.array.attr("shape")));
}

//! The number of vectors of \p width in (..., width).
inline size_t count_rows(const py::array& rows, py::ssize_t width, const char* name)
{
    require(rows.ndim() >= 1 && rows.shape(rows.ndim() - 1) == width,
            name,
            " must have the shape (..., ",
            width,
            "), not ",
            shape_of{rows});
    return rows.size() / width;
}

//! Of unit vectors (3, ...).
inline direction_list directions_of(const dense<float>& vectors)
{
    require(vectors.ndim() >= 1 && vectors.shape(0) == 3,
            "directions must have the shape (3, ...), not ",
            shape_of{vectors});
    const size_t count = vectors.size() / 3;
    return {vectors.data(), vectors.data() + count, vectors.data() + 2 * count, count};
}

inline shape shape_of_directions(const py::array& vectors)
{
    return {vectors.shape() + 1, vectors.shape() + vectors.ndim()};
}

//! A tuned array that remembers the thresholds of the last window length.
struct caching_array {
    window window_of(double snapshots)
    {
        if (!last || asked != snapshots)
            last.emplace(array, snapshots);
        asked = snapshots;
        return *last;
    }

    tuned_array array;
    std::optional<window> last;
    double asked = 0;
};

//! Calls \p work without the GIL, unless it is too short to be worth the switch.
template <class Work>
void run_released(size_t size, Work work)
{
    if (size < 2048)
        return work();
    const py::gil_scoped_release released;
    work();
}

} // namespace gr::svrdoa::kernel
