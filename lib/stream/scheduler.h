// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <utility>

namespace gr::svrdoa
{

//! The tags on input 0 in [first, end), by offset, in the order that stream_facts needs.
std::vector<gr::tag_t> tags_between(const gr::block& block, uint64_t first, uint64_t end);

/*!
 * \brief Walks \p count items of input 0 from \p first on, stopping at each tag.
 *
 * Calls on_tag(tag) and on_items(index from \p first, count) in the stream's order.
 */
template <class OnTag, class OnItems>
void walk_stream(
    const gr::block& block, uint64_t first, size_t count, OnTag on_tag, OnItems on_items)
{
    size_t done = 0;
    for (const gr::tag_t& tag : tags_between(block, first, first + count)) {
        if (const size_t before = tag.offset - first - done) {
            on_items(done, before);
            done += before;
        }
        on_tag(tag);
    }
    if (done < count)
        on_items(done, count - done);
}

//! The items that will ever come on every input, once one has ended; until then SIZE_MAX.
size_t items_left(const gr::block& block);

/*!
 * \brief Asks for output buffers of about 256 kB that fill whole pages.
 *
 * Left alone, GNU Radio rounds odd item sizes up itself, and logs a warning each time.
 */
void size_output_buffers(gr::block& block);

/*!
 * \brief Tells a new run from the end of a lock(), which also calls start().
 *
 * The items are counted from 0 after both, but only a new run has new buffers.
 */
class run_watch
{
public:
    bool is_new_run(const gr::block& block)
    {
        return std::exchange(d_detail, block.detail()).lock() != block.detail();
    }

private:
    std::weak_ptr<gr::block_detail> d_detail;
};

} // namespace gr::svrdoa
