// SPDX-License-Identifier: GPL-3.0-or-later
#include "selecting_block.h"
#include "kernel/require.h"
#include <algorithm>

namespace gr::svrdoa
{

// The relative rate is left at 1: the scheduler would otherwise size the input buffers to
// hold two whole windows.
selecting_block::selecting_block(int channels,
                                 const std::shared_ptr<channel_controls>& selector)
    : d_selection(selector ? std::dynamic_pointer_cast<selection>(selector)
                           : std::make_shared<selection>(channels))
{
    kernel::require(d_selection && d_selection->channels() == channels,
                    "the selector must be one for ",
                    channels,
                    " channels");
    set_tag_propagation_policy(TPP_DONT);
    size_output_buffers(*this);
    if (!selector)
        return;
    const pmt::pmt_t port = pmt::intern("retune");
    message_port_register_in(port);
    set_msg_handler(port, [this](const pmt::pmt_t& message) {
        try {
            d_selection->retune(message);
        } catch (const std::exception& reason) {
            d_logger->warn("a retune message was ignored: {}", reason.what());
        }
    });
}

bool selecting_block::start()
{
    const std::lock_guard lock(d_mutex);
    if (const bool new_run = d_runs.is_new_run(*this); new_run || nitems_read(0) == 0) {
        d_selection->rewind(new_run);
        d_batch.clear();
        d_waiting.clear();
        drop_backlog();
    }
    return true;
}

void selecting_block::forecast(int noutput_items, gr_vector_int& required)
{
    // Short of input, the scheduler asks again and again for ever fewer items.
    if (noutput_items >= std::exchange(d_last_asked, noutput_items)) {
        const size_t left = items_left(*this);
        const bool has_work = d_batch.due(left) || has_backlog(left == 0);
        d_needed =
            has_work ? 0 : std::min(d_selection->needs(), std::max<size_t>(left, 1));
    }
    std::fill(required.begin(), required.end(), d_needed);
}

int selecting_block::general_work(int noutput_items,
                                  gr_vector_int& ninput_items,
                                  gr_vector_const_void_star& input_items,
                                  gr_vector_void_star& output_items)
{
    const std::lock_guard lock(d_mutex);
    const size_t available = *std::min_element(ninput_items.begin(), ninput_items.end());
    const uint64_t first = nitems_read(0);
    std::vector<gr::tag_t> tags = tags_between(*this, first, first + available);
    for (gr::tag_t& tag : tags)
        tag.offset -= first;
    d_outputs = &output_items;
    d_room = noutput_items;
    d_written = d_batch.held();
    d_last_asked = 0;
    const size_t left = items_left(*this);
    const bool ends = left == available;
    catch_up(false);
    const size_t consumed = d_selection->process(
        input_items, available, std::move(tags), ends, *this, *d_logger);
    consume_each(consumed);
    catch_up(ends && consumed == available && d_selection->needs() > 0);
    return d_batch.hand_over(d_written, d_room, left);
}

void selecting_block::wrote(size_t items, const std::vector<gr::tag_t>& own)
{
    if (items == 0)
        return;
    for (auto* tags : {&d_announcement, &d_waiting}) {
        for (size_t port = 0; port < d_outputs->size() && !tags->empty(); ++port)
            for (const gr::tag_t& tag : *tags)
                add_item_tag(port,
                             nitems_written(port) + d_written,
                             tag.key,
                             tag.value,
                             tag.srcid);
        tags->clear();
    }
    for (const gr::tag_t& tag : own)
        add_item_tag(
            0, nitems_written(0) + d_written + tag.offset, tag.key, tag.value, tag.srcid);
    d_written += items;
}

} // namespace gr::svrdoa
