// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "channel_pipeline.h"
#include "stream/stream_facts.h"
#include <gnuradio/svrdoa/channel_selector.h>
#include <gnuradio/svrdoa/kernel/clip_detector.h>
#include <deque>
#include <mutex>

namespace gr::svrdoa
{

//! What takes a selection's samples.
class sample_consumer
{
public:
    //! A new series begins, whose item 0 is the next sample.
    virtual void begin(const stream_facts& facts) = 0;

    //! Another block's tag belongs on the next sample.
    virtual void pass(const gr::tag_t& tag) = 0;

    virtual size_t room() const = 0;
    virtual void take(const gr_complex* const* channels, size_t count) = 0;

protected:
    ~sample_consumer() = default;
};

//! The work of a channel_selector, for whichever block runs it.
class selection : virtual public channel_controls
{
public:
    explicit selection(int channels);

    void set_channel(double offset, double bandwidth) override;
    void set_offset(double offset) override;
    void set_bandwidth(double bandwidth) override;
    void set_frequency(double frequency) override;
    void assume_frequency(double frequency) override;
    void set_sample_rate(double sample_rate) override;
    void set_settling(double seconds) override;
    void set_remove_dc(bool remove) override;

    double offset() const override { return locked(d_offset); }
    double bandwidth() const override { return locked(d_bandwidth); }
    double frequency() const override { return locked(d_facts).frequency.value(); }
    bool frequency_is_assumed() const override
    {
        return locked(d_facts).frequency.assumed();
    }
    double sample_rate() const override { return locked(d_facts).rate(); }
    double output_rate() const override;
    double settling() const override { return locked(d_settling); }
    bool remove_dc() const override { return locked(d_remove_dc); }
    bool has_clipped() const override { return locked(d_has_clipped); }

    int channels() const { return d_channels; }

    //! Applies a message of the port retune, or throws.
    void retune(const pmt::pmt_t& message);

    //! The scheduler counts items from 0 again. \param new_run not the end of a lock()
    void rewind(bool new_run);

    //! Makes the consumer begin a new series at the next sample, without any loss.
    void announce_again();

    //! As channel_pipeline::needs().
    size_t needs() const;

    /*!
     * \brief Gives the consumer as much as it has room for. Returns the inputs consumed.
     * \param tags those on the inputs, with offsets counted from the first of them
     * \param ends nothing follows these inputs
     */
    size_t process(const gr_vector_const_void_star& inputs,
                   size_t available,
                   std::vector<gr::tag_t> tags,
                   bool ends,
                   sample_consumer& consumer,
                   gr::logger& log);

private:
    template <class T>
    T locked(const T& member) const
    {
        const std::lock_guard lock(d_mutex);
        return member;
    }

    void check_channel(double offset, double bandwidth) const;
    void change_channel(double offset, double bandwidth);
    void change_frequency(void (stream_frequency::*change)(double), double frequency);
    uint64_t read_tags(const std::vector<gr::tag_t>& tags, uint64_t end, gr::logger& log);
    void restart(gr::logger& log);
    void watch_for_clipping(const gr_complex* const* channels, size_t count);
    void forward(const gr_vector_const_void_star& inputs,
                 uint64_t first,
                 uint64_t end,
                 bool ends,
                 sample_consumer& consumer);

    const int d_channels;
    mutable std::recursive_mutex d_mutex;
    double d_offset = 0, d_bandwidth = 0, d_settling = 0;
    bool d_remove_dc = false;

    stream_facts d_facts;
    uint64_t d_position = 0;    //!< the inputs consumed in this run
    uint64_t d_unread_from = 0; //!< the tags before this input have been read
    bool d_restart = true, d_retuned = false, d_announce = false, d_told_of_tags = false;
    uint64_t d_unsettled_from = 0, d_settled_at = 0;
    double d_centre = NAN, d_retunes = 0;

    kernel::clip_detector d_clips;
    uint64_t d_clipped_until = 0; //!< a second after the last sign of it
    bool d_clipping = false, d_has_clipped = false;

    std::optional<channel_pipeline> d_pipeline; //!< none while the channel cannot be had
    stream_facts d_series;
    uint64_t d_given = 0;            //!< the series' samples so far
    std::deque<gr::tag_t> d_foreign; //!< those that wait for their sample
};

} // namespace gr::svrdoa
