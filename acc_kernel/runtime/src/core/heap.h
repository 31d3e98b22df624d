// The one allocator hook. It replaces malloc and free for the whole process, so that the runtime
// can pin host memory safely, see mapped memory being freed, and give out managed memory.
#pragma once

#include "base.h"

namespace acc::heap {

// Notes where the program's code and static data lie: around this address.
void find_program(const void *inside);
// The address as the program's file counts it, or 0 if it is elsewhere.
size_t offset_in_program(const void *);
bool is_static(Range);
// The large allocation around an address, or an empty range. Its release will be seen.
Range allocation_around(uintptr_t);
Range managed_around(uintptr_t);
bool is_managed(const void *);
std::vector<Range> managed_allocations();

// While an address is watched, freeing the memory around it calls `host_memory_freed` first.
void watch(uintptr_t);
void unwatch(uintptr_t);

// Whether all code but that which `acc_rt_outlasts` allocates from the run's heap from now on.
// Gives whether it does.
bool use_run_heap(bool wanted);
// Drops that heap's blocks, and all that is known here of the program.
bool forget_run();

}  // namespace acc::heap

namespace acc {

// The hook's calls into the rest of the runtime.
void host_memory_freed(Range, const void *caller);
char *take_managed(size_t bytes, const void *caller);
void give_managed(char *start, size_t bytes);

}  // namespace acc
