// The routines of openacc.h that map and copy data.
#include "api.h"
#include "../checks/checks.h"
#include "heap.h"

namespace acc {
namespace {

constexpr char UNNAMED[] = "";

template <int ACTION, int FLAGS = 0> void *apply(Region &region, const void *host, size_t bytes) {
  static const acc_item item = {UNNAMED, ACTION, ACC_DYNAMIC | FLAGS, 0, 0, sizeof(void *)};
  if (!region.maps()) return const_cast<void *>(host);
  Locked locked(region.device->mutex);
  if (bytes == 0) return nullptr;
  Block *block = apply_clause(region, item, address(host), Range::of(host, bytes), 0);
  if (!block) return heap::is_managed(host) ? const_cast<void *>(host) : nullptr;
  if (ACTION == ACC_COPYIN || ACTION == ACC_CREATE) block->escaped = true;
  return block->translate(address(host));
}

[[noreturn]] void refuse(const Region &region, const std::string &problem) {
  said("invalid-argument", region.place,
       format("`%s` %s.", region.place->directive, problem.c_str()))
      .stop();
}

void *host_address(Region &region, const void *device) {
  if (!region.maps() || heap::is_managed(device)) return const_cast<void *>(device);
  Locked locked(region.device->mutex);
  Block *block = region.device->table.around_device(device);
  return block ? pointer_to(block->host.first + (address(device) - address(block->device)))
               : nullptr;
}

// Through the host, which every pair of devices can reach.
void copy_between(const acc_place *place, void *to, const void *from, size_t bytes, int to_number,
                  int from_number, int queue) {
  if (bytes == 0 || program.device == ACC_SERIAL) return void(memmove(to, from, bytes));
  depth_inside++;
  std::vector<char> buffer(bytes);
  for (Direction direction : {TO_HOST, TO_DEVICE}) {
    Selecting selected(*device_numbered(direction == TO_HOST ? from_number : to_number, place));
    Region &region = *acc_rt_begin(place, 1, ACC_SYNC);
    if (direction == TO_HOST) acc_rt_wait(&region, ACC_THIS_DEVICE, queue);
    const void *host = direction == TO_HOST ? from : to;
    void *device = device_address(region, host, bytes);
    if (!device)
      checks::not_present(region, UNNAMED, format("%zu bytes at %p", bytes, host),
                          Range::of(host, bytes));
    if (direction == TO_HOST) copy_bytes(region, direction, buffer.data(), device, bytes);
    else copy_bytes(region, direction, device, buffer.data(), bytes);
    acc_rt_end();
  }
  depth_inside--;  // so the allocator hook sees the buffer go, in case it was pinned
  rebind_current_device();
}

}  // namespace

void *allocate_for_program(Region &region, size_t bytes) {
  if (bytes == 0) return nullptr;
  if (!region.maps()) return malloc(bytes);
  Device &device = *region.device;
  Locked locked(device.mutex);
  char *start = device.try_allocate(*region.queue, bytes);
  if (!start) return nullptr;
  Block &block = device.program_allocations[address(start)];
  block.host = Range::of(start, bytes), block.name = "", block.place = region.place;
  block.section = format("acc_malloc(%zu)", bytes);
  device.addresses_exported = true;
  if (program.device == ACC_CPU) device.fill(*region.queue, start, bytes, POISON);
  return start;
}

void free_for_program(Region &region, void *start) {
  if (!region.maps() || !start) return free(start);
  for (Device *owner : started_devices()) {
    Using held(*owner);
    auto found = owner->program_allocations.find(address(start));
    if (found == owner->program_allocations.end()) continue;
    owner->deallocate(static_cast<char *>(start), found->second.host.size(), nullptr);
    owner->program_allocations.erase(found);
    return;
  }
  refuse(region,
         "was given an address that `acc_malloc` did not return, or that has been freed already");
}

void *device_address(Region &region, const void *host, size_t bytes) {
  if (!region.maps() || heap::is_managed(host)) return const_cast<void *>(host);
  Locked locked(region.device->mutex);
  Block *block = region.device->table.holding(address(host));
  if (!block || bytes > block->host.last - address(host)) return nullptr;
  return block->translate(address(host));
}

void copy_bytes(Region &region, Direction direction, void *to, const void *from, size_t bytes) {
  if (bytes == 0) return;
  if (!to || !from) refuse(region, "was given a null address");
  if (!region.maps()) return void(memmove(to, from, bytes));
  Device &device = *region.device;
  Queue &queue = *region.queue;
  Locked locked(device.mutex);
  for (const void *side : {direction == TO_HOST ? from : to, direction == TO_DEVICE ? to : from}) {
    if (!device.reaches(side))
      refuse(region,
             "needs a device address, as `acc_malloc` and `acc_deviceptr` return, and was given "
             "the host's");
    if (Block *block = device.table.around_device(side))
      block->escaped = device.addresses_exported = true;
  }
  auto check_order = [&] {
    if (direction != TO_DEVICE) checks::copied_bytes(region, Range::of(from, bytes), ACC_READS);
    if (direction != TO_HOST) checks::copied_bytes(region, Range::of(to, bytes), ACC_WRITES);
  };
  if (direction == ON_DEVICE) {
    device.copy(queue, direction,
                {static_cast<char *>(to), static_cast<const char *>(from), bytes});
    device.issue(queue);
    return check_order();
  }
  const void *host = direction == TO_HOST ? to : from, *there = direction == TO_HOST ? from : to;
  if (device.owns(host)) refuse(region, "needs a host address, and was given a device's");
  const Block *block = device.table.around_device(there);
  trace::Row *row = trace::row(trace::Kind(direction), region.place, block ? block->name : UNNAMED);
  device.begin_transfer(queue);
  device.move(queue, direction, Section(address(host), Range::of(host, bytes)),
              pointer_to(address(there)), {region.place, "data"});
  check_order();
  trace::count_transfer(row, bytes, "", false, queue.id);
  device.end_transfer(queue, row, bytes);
}

void map_data(Region &region, const void *host, const void *device, size_t bytes) {
  static const acc_item item = {UNNAMED, ACC_CREATE, ACC_DYNAMIC, 0, 0, 0};
  if (!region.maps() || bytes == 0 || heap::is_managed(host)) return;
  Locked locked(region.device->mutex);
  if (!host || !device) refuse(region, "was given a null address");
  PresentTable &table = region.device->table;
  Range range = Range::of(host, bytes);
  for (Block *block : table.within(range))
    if (checks::is_stale(*block, region.place)) unmap_block(*region.device, block, nullptr);
    else
      refuse(region, format("was given data that is on the device already, as `%s`",
                            block->section.c_str()));
  region.wholes.push_back({&item, range.first, 0, bytes, 0, 0, int(region.wholes.size())});
  Block *block = map_block(region, region.wholes.back(), range, pointer_to(address(device)));
  block->permanent = block->escaped = true;
}

void unmap_data(Region &region, const void *host) {
  if (!region.maps() || heap::is_managed(host)) return;
  Locked locked(region.device->mutex);
  Block *block = region.device->table.holding(address(host));
  if (!block || !block->borrowed || block->host.first != address(host))
    refuse(region, "needs an address that `acc_map_data` has mapped");
  if (block->structured > 0) refuse(region, "was called inside a region that names the same data");
  unmap_block(*region.device, block, &region);
}

}  // namespace acc

using namespace acc;

void *acc_malloc(size_t bytes) { return allocate_for_program(ACC_CALL, bytes); }
void acc_free(void *device) { free_for_program(ACC_CALL, device); }

// Most routines have a twin, whose name ends in `_async` and whose last argument is its queue.
#define ASYNC(name, Host, ...)                             \
  void name##_async(Host *host, size_t bytes, int queue) { \
    apply<__VA_ARGS__>(ACC_CALL_ON(queue), host, bytes);   \
  }
#define ENTERING(name, action) \
  void *name(const void *host, size_t bytes) { return apply<action>(ACC_CALL, host, bytes); }
#define ON_BYTES(name, Host, ...)                                                    \
  void name(Host *host, size_t bytes) { apply<__VA_ARGS__>(ACC_CALL, host, bytes); } \
  ASYNC(name, Host, __VA_ARGS__)
#define ON_POINTER(name, ...)                                                         \
  void name(void *pointer) { apply<__VA_ARGS__>(ACC_CALL, pointer, sizeof pointer); } \
  void name##_async(void *pointer, int queue) {                                       \
    apply<__VA_ARGS__>(ACC_CALL_ON(queue), pointer, sizeof pointer);                  \
  }
#define COPYING(name, direction)                                           \
  void name(void *to, const void *from, size_t bytes) {                    \
    copy_bytes(ACC_CALL, direction, to, from, bytes);                      \
  }                                                                        \
  void name##_async(void *to, const void *from, size_t bytes, int queue) { \
    copy_bytes(ACC_CALL_ON(queue), direction, to, from, bytes);            \
  }

ENTERING(acc_copyin, ACC_COPYIN)
ENTERING(acc_pcopyin, ACC_COPYIN)
ENTERING(acc_present_or_copyin, ACC_COPYIN)
ASYNC(acc_copyin, const void, ACC_COPYIN)
ENTERING(acc_create, ACC_CREATE)
ENTERING(acc_pcreate, ACC_CREATE)
ENTERING(acc_present_or_create, ACC_CREATE)
ASYNC(acc_create, const void, ACC_CREATE)
ON_BYTES(acc_copyout, void, ACC_COPYOUT)
ON_BYTES(acc_copyout_finalize, void, ACC_COPYOUT, ACC_FINALIZE)
ON_BYTES(acc_delete, const void, ACC_DELETE)
ON_BYTES(acc_delete_finalize, const void, ACC_DELETE, ACC_FINALIZE)
ON_BYTES(acc_update_device, const void, ACC_UPDATE_DEVICE)
ON_BYTES(acc_update_self, void, ACC_UPDATE_HOST)
ON_POINTER(acc_attach, ACC_ATTACH)
ON_POINTER(acc_detach, ACC_DETACH)
ON_POINTER(acc_detach_finalize, ACC_DETACH, ACC_FINALIZE)
COPYING(acc_memcpy_to_device, TO_DEVICE)
COPYING(acc_memcpy_from_device, TO_HOST)
COPYING(acc_memcpy_device, ON_DEVICE)

void acc_map_data(void *host, void *device, size_t bytes) {
  map_data(ACC_CALL, host, device, bytes);
}
void acc_unmap_data(void *host) { unmap_data(ACC_CALL, host); }
void *acc_hostptr(const void *device) { return host_address(ACC_CALL, device); }
int acc_is_present(const void *host, size_t bytes) {
  return device_address(ACC_CALL, host, bytes) != nullptr;
}

void *acc_deviceptr(const void *host) {
  Call call(__func__, __builtin_return_address(0));
  if (call.region.device) call.region.device->addresses_exported = true;
  return acc_rt_find(&call.region, host, 1);
}

void acc_memcpy_d2d(void *to, const void *from, size_t bytes, int to_number, int from_number) {
  copy_between(ACC_PLACE, to, from, bytes, to_number, from_number, ACC_SYNC);
}

void acc_memcpy_d2d_async(void *to, const void *from, size_t bytes, int to_number, int from_number,
                          int queue) {
  copy_between(ACC_PLACE, to, from, bytes, to_number, from_number, queue);
}
