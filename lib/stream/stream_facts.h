// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "stream_frequency.h"
#include <gnuradio/svrdoa/kernel/health.h>
#include <gnuradio/tags.h>
#include <complex>
#include <string>
#include <vector>

namespace gr::svrdoa
{

//! The tags' names. docs/blocks.md says what each means.
namespace keys
{
inline const pmt::pmt_t frequency = pmt::intern("rx_freq");
inline const pmt::pmt_t rate = pmt::intern("rx_rate");
inline const pmt::pmt_t time = pmt::intern("rx_time");
inline const pmt::pmt_t sample = pmt::intern("sample");
inline const pmt::pmt_t decimation = pmt::intern("decimation");
inline const pmt::pmt_t hop = pmt::intern("hop");
inline const pmt::pmt_t phase_epoch = pmt::intern("phase_epoch");
inline const pmt::pmt_t heading = pmt::intern("heading");
inline const pmt::pmt_t calibrated_for = pmt::intern("calibration_freq");
inline const pmt::pmt_t calibrated_range = pmt::intern("calibration_range");
inline const pmt::pmt_t snapshots = pmt::intern("snapshots");
inline const pmt::pmt_t signal_offset = pmt::intern("signal_offset");
inline const pmt::pmt_t other_signals = pmt::intern("other_signals");
inline const pmt::pmt_t clipping = pmt::intern("clipping");
inline const pmt::pmt_t overload = pmt::intern("overload");
inline const pmt::pmt_t background = pmt::intern("background");
} // namespace keys

//! Hertz. A KrakenSDR reports its frequency no finer.
constexpr double same_frequency = 1e3;

//! NaN for anything that is not a real number.
double number_in(const pmt::pmt_t& value);

//! A calibration's own centre frequency, and the others where it holds. NaN for none.
struct calibrated_band {
    double frequency = NAN, lowest = NAN, highest = NAN;
};

//! Why a calibration does not hold at a receiver's centre frequency, or empty.
std::string wrong_frequency(const calibrated_band& band, double centre);

//! The tags that tell of it, for item 0.
std::vector<gr::tag_t> tags_of(const calibrated_band& band);

//! What is known of a stream, from its tags or from the user. Unknown values are NaN.
class stream_facts
{
public:
    enum class tag_effect {
        foreign, //!< other blocks may want it where it is
        none,    //!< it confirms what was known
        change,  //!< the items before it and after it do not belong together
    };

    //! Tags must come in the order of tags_between().
    tag_effect read(const gr::tag_t& tag);

    //! The tags that tell another block these facts, for item 0.
    std::vector<gr::tag_t> tags() const;

    //! Wins over rx_rate from \p item on, since a stock decimator leaves that tag stale.
    void state_rate(double hertz, uint64_t item);

    //! Forgets the time and the count of samples, for a new run.
    void rewind();

    //! The facts of a stream that holds every \p step th item from \p item on.
    stream_facts decimated(uint64_t item, size_t step) const;

    //! The receiver's number for the first sample in \p item.
    uint64_t sample_at(uint64_t item) const;

    //! Seconds: as rx_time counts them, or else from the first sample.
    double time_at(uint64_t item) const { return d_seconds + fraction_at(item); }

    //! A record without an estimate, for the window whose matrix is \p item.
    kernel::record window_at(uint64_t item) const;

    //! Turns such a record into that of another item, which costs less than making it.
    void move_window(kernel::record& window, uint64_t item) const;

    //! What a covariance block learned of the background, if its matrices have \p size
    //! values.
    kernel::background quiet(size_t size) const;

    //! Samples per second. For matrices, that of the samples that they were made of.
    double rate() const
    {
        return std::isnan(d_stated_rate) ? d_tagged_rate : d_stated_rate;
    }
    double tagged_rate() const { return d_tagged_rate; }

    //! The receiver's samples for each one at rate().
    double decimation() const;

    //! From the receiver's centre to the stream's; 0 if it is unknown.
    double offset() const { return std::isnan(channel_offset) ? 0 : channel_offset; }

    stream_frequency frequency;  //!< of the stream's centre
    double channel_offset = NAN; //!< known once a channel_selector has had the stream
    double channel_bandwidth = NAN;
    double retunes = NAN;           //!< the receiver's, as a channel_selector counts them
    double dc_removed = NAN;        //!< 1 or 0
    calibrated_band calibrated_for; //!< from a calibrator that did not know the frequency
    double hop = NAN;               //!< samples from one matrix's window to the next
    double length = NAN;            //!< samples in that window
    double snapshots = NAN;         //!< independent ones among them
    double heading = NAN;
    double signal_offset = NAN; //!< of a whole band's strongest signal, from its centre
    uint32_t notices = 0;       //!< kernel::notice
    pmt::pmt_t background; //!< its matrices and their snapshots, or false; null if untold

private:
    double fraction_at(uint64_t item) const { return fraction_of(sample_at(item)); }
    double fraction_of(uint64_t sample) const;
    double window_samples() const;
    void anchor_samples(uint64_t item);
    void anchor_time(uint64_t item);
    void read_heading(uint64_t item, double degrees);
    tag_effect read_time(const gr::tag_t& tag);
    tag_effect read_calibration(const gr::tag_t& tag);

    double d_tagged_rate = NAN, d_stated_rate = NAN, d_decimation = 1;
    bool d_numbered = false, d_timed = false;
    uint64_t d_first_item = 0, d_first_sample = 0;
    uint64_t d_seconds = 0, d_timed_sample = 0;
    double d_fraction = 0;
    uint64_t d_heading_item = 0;
    std::complex<double> d_headings; //!< the sum of their unit vectors
};

} // namespace gr::svrdoa
