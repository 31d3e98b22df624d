#pragma once

#include "base.h"

namespace acc {

// Large blocks of the host's memory, from the allocator hook.
void note_allocation(const void *start, size_t bytes, const void *caller);
void note_release(const void *start);
// Memory that the driver has taken `time` to give, for the innermost open region.
void note_device_allocation(size_t bytes, Time time);

}  // namespace acc
