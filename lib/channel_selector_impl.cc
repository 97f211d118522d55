// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/svrdoa/channel_selector.h>
#include "stages/selecting_block.h"

namespace gr::svrdoa
{
namespace
{

class channel_selector_impl : public channel_selector,
                              public selection,
                              public selecting_block
{
public:
    explicit channel_selector_impl(int channels)
        : gr::block("channel_selector",
                    gr::io_signature::make(channels, channels, sizeof(gr_complex)),
                    gr::io_signature::make(channels, channels, sizeof(gr_complex))),
          selection(channels),
          // It runs itself, and must not own itself.
          selecting_block(channels,
                          {std::shared_ptr<void>(), static_cast<selection*>(this)})
    {
    }

private:
    void begin(const stream_facts& facts) override { announce(facts); }
    size_t room() const override { return free_items(); }

    void take(const gr_complex* const* samples, size_t count) override
    {
        for (int n = 0; n < channels(); ++n)
            std::copy_n(samples[n], count, next_item(n, 1));
        wrote(count);
    }
};

} // namespace

channel_selector::sptr channel_selector::make(int channels)
{
    selection{channels}; // throws before the block's signature can
    return gnuradio::make_block_sptr<channel_selector_impl>(channels);
}

} // namespace gr::svrdoa
