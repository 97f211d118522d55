// SPDX-License-Identifier: GPL-3.0-or-later
#include "scheduler.h"
#include "stream_facts.h"
#include <gnuradio/block_detail.h>
#include <gnuradio/buffer_reader.h>
#include <algorithm>
#include <numeric>
#include <unistd.h>

namespace gr::svrdoa
{

std::vector<gr::tag_t> tags_between(const gr::block& block, uint64_t first, uint64_t end)
{
    // Each of these is understood in the light of those before it, and the time last.
    const auto place = [](const gr::tag_t& tag) {
        const int rank = tag.key == keys::sample       ? 0
                         : tag.key == keys::decimation ? 1
                         : tag.key == keys::rate       ? 2
                         : tag.key == keys::time       ? 4
                                                       : 3;
        return std::pair(tag.offset, rank);
    };
    std::vector<gr::tag_t> tags;
    block.detail()->get_tags_in_range(tags, 0, first, end, block.unique_id());
    std::stable_sort(tags.begin(), tags.end(), [&](const auto& a, const auto& b) {
        return place(a) < place(b);
    });
    return tags;
}

size_t items_left(const gr::block& block)
{
    size_t left = SIZE_MAX;
    const auto detail = block.detail();
    for (int n = 0; n < detail->ninputs(); ++n) {
        const auto& input = detail->input(n);
        if (!input->done())
            continue;
        const gr::thread::scoped_lock lock(*input->mutex());
        left = std::min<size_t>(left, input->items_available());
    }
    return left;
}

void size_output_buffers(gr::block& block)
{
    constexpr long wanted_bytes = 1 << 18;
    const long page = sysconf(_SC_PAGESIZE);
    const auto sizes = block.output_signature()->sizeof_stream_items();
    for (int port = 0; port < block.output_signature()->max_streams(); ++port) {
        const long size = sizes[std::min<size_t>(port, sizes.size() - 1)];
        const long unit = page / std::gcd(page, size);
        const long least_items = std::clamp(4 * wanted_bytes / size, 4L, 32L);
        const long items = std::max(wanted_bytes / size, least_items);
        block.set_min_output_buffer(port, (items + unit - 1) / unit * unit);
    }
}

} // namespace gr::svrdoa
