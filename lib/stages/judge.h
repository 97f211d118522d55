// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/svrdoa/estimator.h>
#include <gnuradio/svrdoa/kernel/health.h>
#include <atomic>
#include <set>

namespace gr::svrdoa
{

//! Keeps a block's squelch, and follows its estimates for the receiver's faults.
class judge : virtual public judging
{
public:
    void set_squelch(double snr_db) override;
    double squelch() const override { return d_squelch; }
    void set_logs_faults(bool logs) override { d_logs = logs; }
    bool logs_faults() const override { return d_logs; }
    std::pair<uint32_t, uint64_t> notices() const override { return {d_notices, d_deaf}; }

protected:
    //! \param samples in each window. \param tagged the notices from the stream's tags
    void watch_health(const kernel::estimate* found,
                      size_t count,
                      double samples,
                      uint32_t tagged,
                      gr::logger& log);

    void mark(kernel::record& each) const
    {
        each.notices |= d_watch.notices();
        each.deaf = d_watch.deaf();
    }

    void forget_faults();

private:
    std::atomic<double> d_squelch = -INFINITY;
    std::atomic<bool> d_logs = true;
    std::atomic<uint32_t> d_notices = 0;
    std::atomic<uint64_t> d_deaf = 0;
    kernel::health_watch d_watch;
    std::set<std::string> d_said;
};

} // namespace gr::svrdoa
