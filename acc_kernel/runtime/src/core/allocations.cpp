// Finds allocations that a loop repeats at a cost, for advice/allocations.py.
#include "allocations.h"

#include <atomic>

#include "heap.h"
#include "region.h"

namespace acc {
namespace {

// Where the C library gives back the same pages, it goes on doing so, and asking costs a system
// call.
constexpr int MOST_REUSES_SEEN = 8;

// The latest large block of one call of `malloc` in the program.
struct Caller {
  const void *address, *block;
  bool is_freed;
  int reuses;
};
Caller callers[61];  // by their addresses; two that collide are both overlooked

}  // namespace

void note_allocation(const void *start, size_t bytes, const void *caller) {
  if (!host::is_followed || depth_inside || !heap::offset_in_program(caller)) return;
  Caller &known = callers[address(caller) % std::size(callers)];
  if (known.address != caller) known = {caller};
  if (known.is_freed && known.reuses < MOST_REUSES_SEEN) {
    if (is_resident(address(start) + bytes / 2)) known.reuses++;
    else trace::count_allocation(place_of_call("malloc", caller), "host", bytes, 0);
  }
  known.block = start, known.is_freed = false;
}

void note_release(const void *start) {
  if (!host::is_followed) return;
  for (Caller &known : callers) known.is_freed |= known.block == start;
}

void note_device_allocation(size_t bytes, Time time) {
  static std::atomic<uint64_t> last_counted;  // the arrays of one directive count once
  const Region *region = nullptr;
  for (Region *const *open = open_regions(); *open; open++) region = *open;
  if (!region || !trace::recorded || region->serial == last_counted) return;
  last_counted = region->serial;
  trace::count_allocation(region->place, "device", bytes, time);
}

}  // namespace acc
