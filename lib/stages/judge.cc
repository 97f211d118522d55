// SPDX-License-Identifier: GPL-3.0-or-later
#include "judge.h"

#include "kernel/require.h"

namespace gr::svrdoa
{

void judge::set_squelch(double snr_db)
{
    kernel::require(
        snr_db < INFINITY, "the squelch must be a number of dB, not ", snr_db);
    d_squelch = snr_db;
}

void judge::watch_health(const kernel::estimate* found,
                         size_t count,
                         double samples,
                         uint32_t tagged,
                         gr::logger& log)
{
    for (size_t k = 0; k < count; ++k)
        d_watch.add(found[k], samples);
    const uint32_t notices = tagged | d_watch.notices();
    if (!(notices & ~d_notices) && !(d_watch.deaf() & ~d_deaf))
        return;
    d_notices |= notices;
    d_deaf |= d_watch.deaf();
    for (const std::string& fault : kernel::describe_faults(d_notices, d_deaf))
        if (d_said.insert(fault).second && d_logs)
            log.warn(fault);
}

void judge::forget_faults()
{
    d_watch = {};
    d_said.clear();
    d_notices = 0;
    d_deaf = 0;
}

} // namespace gr::svrdoa
