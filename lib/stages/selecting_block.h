// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "selection.h"
#include "stream/output_batch.h"
#include "stream/scheduler.h"

namespace gr::svrdoa
{

//! A block that takes its samples through a selection. It adds begin(), room() and
//! take().
class selecting_block : virtual public gr::block, protected sample_consumer
{
public:
    bool start() override;
    void forecast(int noutput_items, gr_vector_int& required) override;
    int general_work(int noutput_items,
                     gr_vector_int& ninput_items,
                     gr_vector_const_void_star& input_items,
                     gr_vector_void_star& output_items) override;

protected:
    //! \param selector to run in this block, which gets its port retune; null selects all
    selecting_block(int channels, const std::shared_ptr<channel_controls>& selector);

    void pass(const gr::tag_t& tag) override { d_waiting.push_back(tag); }

    //! The next item that is written gets these facts as its tags.
    void announce(const stream_facts& facts) { d_announcement = facts.tags(); }

    size_t free_items() const { return d_room - std::min(d_written, d_room); }

    //! Where the next item goes, if each is \p width samples.
    gr_complex* next_item(int port, size_t width) const
    {
        return static_cast<gr_complex*>((*d_outputs)[port]) + d_written * width;
    }

    //! \param tags with offsets from the first of these items
    void wrote(size_t items, const std::vector<gr::tag_t>& tags = {});

    // For a block that holds samples or items back.
    //! \param ended no more samples will come
    virtual bool has_backlog(bool ended) const { return false; }
    //! Writes what it can. \param ends no more samples will come
    virtual void catch_up(bool ends) {}
    virtual void drop_backlog() {}

    mutable std::mutex d_mutex; //!< held during work, and taken before the selection's
    const std::shared_ptr<selection> d_selection;

private:
    run_watch d_runs;
    output_batch d_batch{*this};
    gr_vector_void_star* d_outputs = nullptr;
    size_t d_room = 0, d_written = 0, d_needed = 1;
    int d_last_asked = 0;
    std::vector<gr::tag_t> d_announcement, d_waiting;
};

} // namespace gr::svrdoa
