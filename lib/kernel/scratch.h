// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <hwy/aligned_allocator.h>

namespace gr::svrdoa::kernel
{

enum class scratch_use { batch, paths };

//! Aligned working memory that lasts until this thread asks again for the same use.
template <scratch_use use = scratch_use::batch>
inline float* scratch(size_t floats)
{
    thread_local hwy::AlignedFreeUniquePtr<float[]> memory;
    thread_local size_t capacity = 0;
    if (floats > capacity) {
        memory = hwy::AllocateAligned<float>(floats);
        capacity = memory ? floats : 0;
        if (!memory)
            throw std::bad_alloc();
    }
    return memory.get();
}

} // namespace gr::svrdoa::kernel
