// SPDX-License-Identifier: GPL-3.0-or-later
#include "track_reporter.h"
#include "kernel/require.h"
#include "stream/stream_facts.h"
#include <algorithm>

namespace gr::svrdoa
{
namespace
{

const pmt::pmt_t doa_port = pmt::intern("doa"), emitters_port = pmt::intern("emitters");

pmt::pmt_t message_for(const kernel::record& each)
{
    using field = kernel::record_field;
    pmt::pmt_t message = pmt::make_dict();
    for (const field& own : kernel::record_fields()) {
        const double value = own.value(each);
        message = pmt::dict_add(message,
                                pmt::intern(own.name),
                                own.type == field::real   ? pmt::from_double(value)
                                : own.type == field::flag ? pmt::from_bool(value)
                                : own.type == field::count
                                    ? pmt::from_long(value)
                                    : pmt::from_uint64(std::min(value, 1e19)));
    }
    std::string warning;
    for (const std::string& fault : kernel::describe_faults(each.notices, each.deaf))
        warning += (warning.empty() ? "" : "; ") + fault;
    return pmt::dict_add(message, pmt::intern("warning"), pmt::intern(warning));
}

pmt::pmt_t message_for(const std::vector<kernel::record>& emitters,
                       const std::vector<kernel::record>& reports)
{
    const pmt::pmt_t list = pmt::make_vector(emitters.size(), pmt::PMT_NIL);
    for (size_t k = 0; k < emitters.size(); ++k) {
        const auto latest =
            std::find_if(reports.rbegin(), reports.rend(), [&](auto& report) {
                return report.track == emitters[k].track;
            });
        pmt::vector_set(list,
                        k,
                        pmt::dict_add(message_for(emitters[k]),
                                      pmt::intern("latest"),
                                      latest == reports.rend() ? pmt::PMT_NIL
                                                               : message_for(*latest)));
    }
    return list;
}

} // namespace

track_reporter::track_reporter(gr::block& host,
                               double message_rate,
                               double memory,
                               bool lists_emitters)
    : tracks(INFINITY, memory), d_host(host), d_lists_emitters(lists_emitters),
      d_every_track(lists_emitters)
{
    set_message_rate(message_rate);
    host.message_port_register_out(doa_port);
    if (lists_emitters)
        host.message_port_register_out(emitters_port);
}

void track_reporter::set_message_rate(double rate)
{
    kernel::require(rate >= 0, "the message rate must be 0 or more, not ", rate);
    d_rate = rate;
    tracks.set_interval(rate > 0 ? 1 / rate : INFINITY);
}

bool track_reporter::has_listeners() const
{
    return d_rate > 0 && !pmt::is_null(d_host.message_subscribers(doa_port));
}

void track_reporter::read(const gr::tag_t& tag)
{
    const double value = number_in(tag.value);
    if (tag.key == keys::frequency && std::exchange(d_frequency, value) != value)
        flush();
}

void track_reporter::add(const kernel::record* records, size_t count)
{
    for (size_t k = 0; k < count; ++k) {
        tracks.add(records[k], d_reports);
        d_timed = !std::isnan(records[k].last_time);
        if (!d_reports.empty())
            publish();
    }
}

void track_reporter::flush()
{
    tracks.flush(d_reports);
    if (!d_reports.empty())
        publish();
}

void track_reporter::publish()
{
    if (has_listeners())
        for (const kernel::record& report : d_reports)
            if (d_every_track || report.source == 0)
                d_host.message_port_pub(doa_port, message_for(report));
    if (d_lists_emitters && d_rate > 0 &&
        !pmt::is_null(d_host.message_subscribers(emitters_port)))
        d_host.message_port_pub(emitters_port, message_for(tracks.emitters(), d_reports));
    d_reports.clear();
    d_last_message = std::chrono::steady_clock::now();
}

bool track_reporter::start()
{
    d_last_message = std::chrono::steady_clock::now();
    const bool new_run = d_runs.is_new_run(d_host);
    if (new_run)
        tracks.clear();
    if (d_host.nitems_read(0) == 0)
        d_held = 0;
    return new_run;
}

void track_reporter::consume(int count)
{
    const std::chrono::duration<double> waited =
        std::chrono::steady_clock::now() - d_last_message;
    const size_t processed = d_held + count;
    if (tracks.pending() &&
        (items_left(d_host) == processed || (!d_timed && waited.count() * d_rate >= 1)))
        flush();
    d_held = tracks.pending() && processed > 0;
    d_host.consume_each(processed - d_held);
}

} // namespace gr::svrdoa
