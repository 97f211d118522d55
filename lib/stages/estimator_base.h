// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "judge.h"
#include "stream/stream_facts.h"
#include "track_reporter.h"
#include <gnuradio/svrdoa/estimator.h>
#include <atomic>
#include <mutex>

namespace gr::svrdoa
{

//! Moves estimates to records or streams. A block adds only estimate().
class estimator_base : virtual public estimator, public judge
{
public:
    void set_message_rate(double rate) override;
    double message_rate() const override;
    void set_sources(int sources) override;
    int sources() const override { return d_sources; }

    void forecast(int noutput_items, gr_vector_int& required) override;
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override;
    bool start() override;
    bool stop() override;

protected:
    estimator_base(double message_rate, bool records);

    static gr::io_signature::sptr matrices_of(int elements, int bins = 1);

    //! \param extra_size the item size of a third output, or 0 for none
    static gr::io_signature::sptr outputs(bool records, size_t extra_size = 0);

    virtual int most_sources() const { return 1; }

    //! As sources(), but no more than the array can find.
    int wanted_sources() const { return std::min<int>(d_sources, most_sources()); }

    //! The estimates for each window. Those that are not needed are no_estimate.
    int room() const { return d_sources ? wanted_sources() : most_sources(); }

    //! \param found room() for each item
    //! \param extra the third output, or null where it is not connected
    virtual void
    estimate(const void* items, size_t count, kernel::estimate* found, void* extra) = 0;

    //! The frequency of the stream's centre, as the last estimates took it.
    virtual double working_frequency() const { return d_facts.frequency.value(); }

    mutable std::recursive_mutex d_mutex;
    stream_facts d_facts;

private:
    size_t
    deliver(uint64_t item, size_t index, size_t count, gr_vector_void_star& outputs);
    size_t write_records(uint64_t item, size_t count, kernel::record* records);

    const bool d_gives_records;
    std::atomic<int> d_sources = 1;
    std::vector<kernel::estimate> d_found, d_strongest;
    std::vector<kernel::record> d_records;
    track_reporter d_reporter;
};

} // namespace gr::svrdoa
