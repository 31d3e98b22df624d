// A compute region's launches, and the device memory that they need for themselves.
#include <utility>

#include "../checks/checks.h"
#include "heap.h"
#include "../checks/watch.h"

namespace acc {
namespace {

KernelState &state_of(acc_kernel &kernel) {
  if (void *known = __atomic_load_n(&kernel.state, __ATOMIC_ACQUIRE))
    return *static_cast<KernelState *>(known);
  static Mutex mutex;
  Locked locked(mutex);
  if (!kernel.state)
    __atomic_store_n(
        &kernel.state,
        new KernelState{&kernel, trace::row(trace::KERNEL, kernel.place, kernel.name), {}},
        __ATOMIC_RELEASE);
  return *static_cast<KernelState *>(kernel.state);
}

void limit_gangs(acc_shape &shape, const acc_place *place) {
  const long long most[] = {INT32_MAX, 65535, 65535};
  for (int at = 0; at < 3; at++) {
    if (shape.gangs[at] > most[at])
      acc_rt_say(place, "schedule", "note", nullptr,
                 "%lld gangs were cut to %lld, the most in dimension %d.", shape.gangs[at],
                 most[at], at + 1);
    shape.gangs[at] = std::clamp(shape.gangs[at], 1LL, most[at]);
  }
}

// Each queue has its own, because kernels of different queues run at the same time.
void provide_partials(Region &region, size_t bytes) {
  Device &device = *region.device;
  Queue &queue = *region.queue;
  if (!queue.ticket) {
    queue.ticket = device.allocate_own(queue, sizeof(unsigned), region.place);
    device.fill(queue, queue.ticket, sizeof(unsigned), 0);
  }
  if (bytes <= queue.partial_bytes) return;
  if (queue.partials) device.deallocate_own(queue.partials, queue.partial_bytes, &queue);
  queue.partials = device.allocate_own(queue, queue.partial_bytes = bytes, region.place);
}

// The device's addresses of the block or the managed allocation. Empty if it is neither.
Range memory_of(const Use &use) {
  if (use.block) return Range::of(use.block->device, use.block->host.size());
  return heap::managed_around(use.base);
}

// However often a kernel reaches a variable's section, each byte of it has to move only once.
void count_work(const Region &region, const acc_work &work, trace::Row &row) {
  row.single_operations += work.single_operations, row.double_operations += work.double_operations;
  row.atomics += work.atomics, row.bytes_requested += work.bytes_requested;
  row.doubts |= work.doubts;
  for (const acc_share *share = work.shares; share < work.shares + work.share_count; share++) {
    double bytes = share->bytes;
    for (const Use &use : region.uses) {
      if (!share->device || use.device != share->device) continue;
      Range section = use.range.empty() ? heap::allocation_around(use.base) : use.range;
      if (section.empty()) section = memory_of(use);
      if (!section.empty() && (bytes < 0 || bytes > section.size())) bytes = section.size();
      break;
    }
    if (bytes < 0) row.doubts |= ACC_BYTES_UNKNOWN;
    else row.bytes_touched += bytes;
  }
}

}  // namespace
}  // namespace acc

using namespace acc;

long long acc_rt_block_size(acc_region *region, const void *device) {
  if (!region->device) return 0;
  Locked locked(region->device->mutex);
  Block *block = region->device->table.around_device(device);
  return block ? block->host.size() : heap::allocation_around(address(device)).size();
}

long long acc_rt_unshared_bytes(acc_region *region, const acc_slot *device) {
  if (!region->device) return 0;
  Locked locked(region->device->mutex);
  Range own = {};
  for (const Use &use : region->uses)
    if (use.device == device) own = memory_of(use);
  for (const Use &use : region->uses) {
    if (use.device == device || !(use.flags & (ACC_READS | ACC_WRITES))) continue;
    if (Range other = memory_of(use); other.empty() || other.overlaps(own)) return 0;
  }
  return own.holds(uintptr_t(*device)) ? own.last - *device : 0;
}

long long acc_rt_farthest_byte(acc_region *region, const acc_slot *device) {
  if (!region->device) return -1;
  Locked locked(region->device->mutex);
  for (const Use &use : region->uses)
    if (Range own = use.device == device ? memory_of(use) : Range{}; !own.empty())
      return std::max<long long>(own.last - *device, *device - own.first);
  return -1;
}

void *acc_rt_scratch(acc_region *region, const char *name, const void *host, long long bytes) {
  if (!region->device) return nullptr;
  Device &device = *region->device;
  Queue &queue = *region->queue;
  Locked locked(device.mutex);
  Range range = Range::of(host, std::max(bytes, 1LL));
  char *memory = device.allocate(queue, range.size(), {region->place, name});
  region->scratch.push_back({range, memory, name});
  if (!host || bytes <= 0) return memory;
  if (device.shares_memory) return memcpy(memory, host, bytes);
  trace::Row *row = trace::row(trace::TO_DEVICE, region->place, name);
  device.begin_transfer(queue);
  if (queue.synchronous())
    device.move(queue, TO_DEVICE, Section(range.first, range), memory, {region->place, name});
  else device.send_now(queue, memory, host, bytes);
  trace::count_transfer(row, bytes, name, false, queue.id);
  device.end_transfer(queue, row, bytes);
  return memory;
}

const acc_limits *acc_rt_limits(acc_region *region) {
  static const acc_limits host = {1, 1};
  return region->device ? &region->device->limits : &host;
}

void acc_rt_expect(acc_region *region, const acc_work *work) { region->work = work; }

void acc_rt_launch(acc_region *region, acc_kernel *kernel, const acc_shape *asked, void *arguments,
                   long long bytes) {
  const acc_work *work = std::exchange(region->work, nullptr);
  if (!region->device) return;
  Device &device = *region->device;
  Queue &queue = *region->queue;
  Locked locked(device.mutex);
  if (region->verification) watch::verify_launching(*region);
  device.kernels_allocate |= kernel->allocates != 0;
  KernelState &state = state_of(*kernel);
  acc_shape shape = *asked;
  limit_gangs(shape, kernel->place);
  size_t partial_bytes;
  if (__builtin_mul_overflow(shape.gangs[0] * shape.gangs[1] * shape.gangs[2], shape.partial_bytes,
                             &partial_bytes))
    partial_bytes = SIZE_MAX;
  provide_partials(*region, partial_bytes);
  auto &header = *static_cast<acc_launch *>(arguments);
  header.stamps = nullptr, header.failure = nullptr;
  header.ticket = reinterpret_cast<unsigned *>(queue.ticket), header.partials = queue.partials;
  device.prepare(state, shape);
  checks::launching(*region);
  trace::count_launch(state.row, shape, queue.id);
  if (work && trace::recorded) count_work(*region, *work, *state.row);
  device.launch(queue, state, shape, arguments, bytes);
  device.issue(queue);
  region->launches++;
}
