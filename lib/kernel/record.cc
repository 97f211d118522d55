// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/kernel/record.h>

namespace gr::svrdoa::kernel
{
namespace
{

template <auto member>
double of_record(const record& each)
{
    return each.*member;
}

//! NaN unless the flag \p known is set, so that no angle is shown without a signal.
template <auto member, bool estimate::* known = nullptr>
double of_estimate(const record& each)
{
    if constexpr (known != nullptr)
        if (!(each.found.*known))
            return NAN;
    return each.found.*member;
}

double azimuth(const record& each) { return shown_azimuth(each.found); }
double elevation(const record& each) { return shown_elevation(each.found); }

double mirror_azimuth(const record& each)
{
    return of_estimate<&estimate::mirror_azimuth, &estimate::has_azimuth>(each);
}

template <double (*angle)(const record&)>
double bearing(const record& each)
{
    const double degrees = each.heading - angle(each);
    return degrees - 360 * std::floor(degrees / 360);
}

double bearing_rate(const record& each)
{
    return std::isnan(each.heading) ? NAN : 0 - each.azimuth_rate;
}

} // namespace

const std::vector<record_field>& record_fields()
{
    using f = record_field;
    using e = estimate;
    // clang-format off
    static const std::vector<record_field> fields = {
        {"time_s",            f::real,          6, true,  of_record<&record::time>},
        {"sample",            f::sample_number, 0, true,  of_record<&record::sample>},
        {"frequency_hz",      f::real,          0, true,  of_record<&record::frequency>},
        {"azimuth_deg",       f::real,          3, true,  azimuth},
        {"elevation_deg",     f::real,          3, true,  elevation},
        {"azimuth_std_deg",   f::real,          4, true,  of_estimate<&e::azimuth_std, &e::has_azimuth>},
        {"elevation_std_deg", f::real,          4, true,  of_estimate<&e::elevation_std, &e::valid>},
        {"snr_db",            f::real,          2, true,  of_estimate<&e::snr_db>},
        {"power_db",          f::real,          2, true,  of_estimate<&e::power_db>},
        {"fit",               f::real,          4, true,  of_estimate<&e::fit>},
        {"valid",             f::flag,          0, true,  of_estimate<&e::valid>},
        {"bearing_deg",       f::real,          3, false, bearing<azimuth>},
        {"heading_deg",       f::real,          2, false, of_record<&record::heading>},
        {"bandwidth_hz",      f::real,          0, false, of_record<&record::bandwidth>},
        {"first_time_s",      f::real,          6, false, of_record<&record::first_time>},
        {"last_time_s",       f::real,          6, false, of_record<&record::last_time>},
        {"middle_sample",     f::sample_number, 0, false, of_record<&record::middle_sample>},
        {"count",             f::count,         0, false, of_record<&record::windows>},
        {"hops",              f::count,         0, false, of_record<&record::hops>},
        {"source",            f::count,         0, false, of_record<&record::source>},
        {"track",             f::count,         0, false, of_record<&record::track>},
        {"mirror_azimuth_deg",   f::real,       3, false, mirror_azimuth},
        {"mirror_elevation_deg", f::real,       3, false, of_estimate<&e::mirror_elevation, &e::valid>},
        {"mirror_bearing_deg",   f::real,       3, false, bearing<mirror_azimuth>},
        {"azimuth_rate_deg_s",       f::real,   3, false, of_record<&record::azimuth_rate>},
        {"azimuth_rate_std_deg_s",   f::real,   3, false, of_record<&record::azimuth_rate_std>},
        {"elevation_rate_deg_s",     f::real,   3, false, of_record<&record::elevation_rate>},
        {"elevation_rate_std_deg_s", f::real,   3, false, of_record<&record::elevation_rate_std>},
        {"bearing_rate_deg_s",       f::real,   3, false, bearing_rate},
    };
    // clang-format on
    return fields;
}

} // namespace gr::svrdoa::kernel
