// SPDX-License-Identifier: GPL-3.0-or-later
// Records, their fields and the tracker.
#include "arrays.h"
#include <gnuradio/svrdoa/kernel/health.h>
#include <gnuradio/svrdoa/kernel/tracker.h>
#include <algorithm>

using namespace gr::svrdoa::kernel;

namespace
{

py::array array_of(const std::vector<record>& records)
{
    return py::array_t<record>(records.size(), records.data());
}

py::array columns_of(const dense<record>& records, const std::vector<std::string>& names)
{
    dense<double> columns(shape{py::ssize_t(names.size()), records.size()});
    double* out = columns.mutable_data();
    const auto& fields = record_fields();
    for (const std::string& name : names) {
        const auto field = std::find_if(
            fields.begin(), fields.end(), [&](auto& each) { return each.name == name; });
        require(field != fields.end(), "a record has no field ", name);
        out = std::transform(
            records.data(), records.data() + records.size(), out, field->value);
    }
    return columns;
}

} // namespace

void bind_records(py::module& parent)
{
    py::module m = parent.attr("kernel");

    PYBIND11_NUMPY_DTYPE(record,
                         time,
                         first_time,
                         last_time,
                         frequency,
                         bandwidth,
                         centre,
                         sample,
                         middle_sample,
                         snapshots,
                         windows,
                         deaf,
                         notices,
                         hops,
                         track,
                         source,
                         sources,
                         bins,
                         resolution,
                         heading,
                         azimuth_rate,
                         elevation_rate,
                         azimuth_rate_std,
                         elevation_rate_std,
                         found);
    m.def("blank_records",
          [](size_t count) { return array_of(std::vector<record>(count)); });

    py::class_<record_field>(m, "record_field")
        .def_readonly("name", &record_field::name)
        .def_readonly("decimals", &record_field::decimals)
        .def_readonly("common", &record_field::common);
    m.def("record_fields", [] { return record_fields(); });
    m.def("describe_faults", &describe_faults);
    m.attr("clipped") = uint32_t{clipped};
    m.attr("never_fits") = uint32_t{never_fits};
    m.attr("other_signals") = uint32_t{other_signals};
    m.def("record_columns", &columns_of);

    // The GIL stays held, and is what lets threads share a tracker.
    py::class_<tracker>(m, "tracker")
        .def(py::init<double, double>())
        .def("add",
             [](tracker& self, const dense<record>& records) {
                 std::vector<record> reports;
                 for (py::ssize_t k = 0; k < records.size(); ++k)
                     self.add(records.data()[k], reports);
                 return array_of(reports);
             })
        .def("flush",
             [](tracker& self) {
                 std::vector<record> reports;
                 self.flush(reports);
                 return array_of(reports);
             })
        .def("emitters", [](const tracker& self) { return array_of(self.emitters()); })
        .def("clear", &tracker::clear);
}
