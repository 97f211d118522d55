// SPDX-License-Identifier: GPL-3.0-or-later
#include "output_batch.h"
#include "scheduler.h"
#include <utility>

namespace gr::svrdoa
{
namespace
{

constexpr std::chrono::milliseconds patience(5);
constexpr unsigned idle_milliseconds = 250; // the scheduler's own

} // namespace

bool output_batch::due() const
{
    if (d_held == 0)
        return false;
    // The scheduler ends a block whose input has ended, whatever the block still holds.
    return items_left(d_block) != SIZE_MAX ||
           std::chrono::steady_clock::now() - d_last >= patience;
}

bool output_batch::wants_work(int noutput_items)
{
    // Short of input, the scheduler asks again and again for ever fewer items.
    if (noutput_items >= std::exchange(d_last_asked, noutput_items))
        d_was_due = due();
    return d_was_due;
}

size_t output_batch::hand_over(size_t written, size_t room)
{
    d_held = written;
    d_last_asked = 0;
    const size_t given = 2 * written >= room || due() ? std::min(written, room) : 0;
    if (given)
        d_last = std::chrono::steady_clock::now();
    d_held -= given;
    d_block.set_blkd_input_timer_value(d_held ? patience.count() : idle_milliseconds);
    return given;
}

} // namespace gr::svrdoa
