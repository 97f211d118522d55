// SPDX-License-Identifier: GPL-3.0-or-later
#include "output_batch.h"

namespace gr::svrdoa
{
namespace
{

constexpr std::chrono::milliseconds patience(5);
constexpr unsigned idle_milliseconds = 250; // the scheduler's own

} // namespace

bool output_batch::due(size_t left) const
{
    if (d_held == 0)
        return false;
    // The scheduler ends a block whose input has ended, whatever the block still holds.
    return left != SIZE_MAX || std::chrono::steady_clock::now() - d_last >= patience;
}

size_t output_batch::hand_over(size_t written, size_t room, size_t left)
{
    d_held = written;
    const size_t given = 2 * written >= room || due(left) ? std::min(written, room) : 0;
    if (given)
        d_last = std::chrono::steady_clock::now();
    d_held -= given;
    d_block.set_blkd_input_timer_value(d_held ? patience.count() : idle_milliseconds);
    return given;
}

} // namespace gr::svrdoa
