// The start and end of a program, and what the allocator hook tells the devices.
#include <unistd.h>

#include "../checks/checks.h"
#include "heap.h"
#include "../devices/selection.h"
#include "../checks/watch.h"

namespace acc {

static pid_t own_process;
static Device *managed_owner;

void host_memory_freed(Range range, const void *caller) {
  host::Doing freeing(host::DIRECTIVES);
  const acc_place *place = place_of_call("free", caller);
  for (Device *device : started_devices()) {
    Using held(*device);
    device->host_memory_freed(range, place);
    if (device == watch::tracker) watch::drop_departed(range);
  }
  rebind_current_device();
}

char *take_managed(size_t bytes, const void *caller) {
  static Mutex choosing;
  {
    Locked locked(choosing);
    if (!managed_owner) managed_owner = device_numbered(ACC_THIS_DEVICE, nullptr);
  }
  Device &device = *managed_owner;
  device.start(nullptr);
  Locked locked(device.mutex);
  char *start =
      bytes <= device.memory_limit - device.in_use ? device.managed_pool.take(bytes) : nullptr;
  if (!start) device.out_of_memory(bytes, {place_of_call("malloc", caller), nullptr});
  device.in_use += bytes;
  trace::memory_changed(bytes);
  return start;
}

void give_managed(char *start, size_t bytes) {
  Device &device = *managed_owner;
  Locked locked(device.mutex);
  if (!device.idle()) device.bind(), device.finish_all();
  device.managed_pool.give(start, bytes);
  device.in_use -= bytes;
  trace::memory_changed(-int64_t(bytes));
}

}  // namespace acc

using namespace acc;

void acc_rt_start() {
  trace::open();
  if (own_process) return;
  own_process = getpid();
  atexit(acc_rt_finish);
}

void acc_rt_finish() {
  if (own_process && own_process != getpid()) return;
  host::turn_to(host::DIRECTIVES);
  for (Device *device : started_devices()) {
    // Another thread may be in a region, perhaps the very one whose kernel called `exit`.
    if (depth_inside || !device->mutex.try_lock()) continue;
    device->bind();
    device->abandon_host();
    device->harvest();
    for (Block *block : device->table.within(EVERYWHERE))
      checks::left_mapped(*block), end_lifetime(*block);
    device->mutex.unlock();
  }
  end_open_ranges();
  host::stop();
  trace::finish();
}

void acc_rt_salvage() {
  if (own_process && own_process != getpid()) return;
  for (Device *device : started_devices())
    if (device->mutex.try_lock()) device->harvest(), device->mutex.unlock();
}

// A Fortran procedure is returning, and may have left this variable of its own on a device.
ACC_EXPORT void acc_rt_expire(long long host, long long bytes) {
  acc::Range range = acc::Range::of(acc::pointer_to(host), bytes);
  if (!acc::heap::is_static(range)) acc::host_memory_freed(range, __builtin_return_address(0));
}
