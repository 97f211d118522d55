// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <chrono>

namespace gr::svrdoa
{

/*!
 * \brief Lets a block's items gather in its output buffer, while they come very fast.
 *
 * Each hand-over wakes every thread downstream, which costs more than a few estimates do.
 * No item waits much longer than five milliseconds.
 */
class output_batch
{
public:
    explicit output_batch(gr::block& block) : d_block(block) {}

    //! Items that are written, and not yet handed over.
    size_t held() const { return d_held; }

    //! Whether work() must be called for them, even without input. \param left as
    //! items_left()
    bool due(size_t left) const;

    //! How many of the \p written items, held ones included, work() should return.
    size_t hand_over(size_t written, size_t room, size_t left);

    void clear() { d_held = 0; }

private:
    gr::block& d_block;
    size_t d_held = 0;
    std::chrono::steady_clock::time_point d_last;
};

} // namespace gr::svrdoa
