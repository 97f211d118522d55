// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream/stream_facts.h"
#include <gnuradio/svrdoa/estimator.h>
#include <gnuradio/svrdoa/kernel/tuned_array.h>
#include <map>
#include <mutex>
#include <optional>

namespace gr::svrdoa
{

//! Keeps a block's array tuned to its stream's signal, window length and background.
class tuner : virtual public tunable
{
public:
    void
    set_array(const kernel::array_model& array, double frequency, bool strict) override;
    void set_frequency(double frequency) override;
    double frequency() const override;

protected:
    //! \param mutex the one that the block holds while it works
    tuner(const kernel::array_model& array,
          double frequency,
          double snapshots,
          std::recursive_mutex& mutex,
          gr::logger_ptr log);

    //! Catches up with the tags. False, and logged, while there can be no bearings.
    bool follow(const stream_facts& facts);

    int elements() const { return d_array.elements(); }
    int most_sources() const { return d_array.most_sources(); }
    const kernel::tuned_array& tuned() const { return *d_current->array; }
    const kernel::window& window() const { return *d_window; }

private:
    //! Signals come and go, and a tuning takes as long as a thousand estimates.
    struct tuning {
        std::optional<kernel::tuned_array> array; //!< none where it cannot work
        std::string obstacle;
        std::map<double, kernel::window> windows;
    };

    void tune_to(double frequency);
    void retune(const kernel::array_model& array, double frequency, bool strict);

    std::recursive_mutex& d_guard;
    const gr::logger_ptr d_log;
    kernel::array_model d_array;
    double d_frequency = NAN;
    double d_nominal_frequency; //!< the one that came with the array
    double d_tagged_frequency = NAN;
    double d_snapshots;
    double d_signal_frequency = NAN;
    pmt::pmt_t d_background;
    std::map<double, tuning> d_tunings;
    tuning* d_current = nullptr;
    const kernel::window* d_window = nullptr;
    bool d_complained = false; //!< since the last retune
    std::string d_stale;       //!< why the calibration before this block does not hold
};

} // namespace gr::svrdoa
