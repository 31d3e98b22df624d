// What a compute region needs: the device addresses of its variables, and its kernels' launches.
#include "checks.h"
#include "heap.h"
#include "watch.h"

namespace acc {
namespace {

// What the clauses of the open regions say about a base address, innermost first.
struct Named {
  const Operand *operand = nullptr;
  Block *block = nullptr;
};

Named named_by_clause(const Region &region, uintptr_t base, Range range) {
  Named found;
  Region *const *open = open_regions(), *const *at = open;
  while (*at) at++;
  while (at-- > open) {
    if ((*at)->device != region.device) continue;
    for (const Operand &whole : (*at)->wholes) {
      if (whole.base != base || whole.item->action > ACC_PRESENT ||
          (whole.item->flags & (ACC_DYNAMIC | ACC_PERMANENT)))
        continue;
      if (whole.block && (range.empty() || whole.block->host.overlaps(range)))
        return {&whole, whole.block};
      if (!found.operand && (whole.block || *at == &region || whole.item->action == ACC_NO_CREATE))
        found = {&whole, whole.block};
    }
  }
  return found;
}

// The clause that the specification implies for a variable that none names.
const acc_item &implied_clause(const acc_use &use) {
  static auto &items = *new std::map<const acc_use *, acc_item>;
  static Mutex mutex;
  Locked locked(mutex);
  bool in = use.flags & ACC_MAP_IN, out = use.flags & ACC_MAP_OUT;
  return items[&use] = {
             use.name, in ? out ? ACC_COPY : ACC_COPYIN : ACC_COPYOUT, ACC_IMPLICIT, 0, 0, 0};
}

// The block that a variable's bytes are in. Null if the address is to stay as it is.
Block *block_for(Region &region, const acc_use &use, uintptr_t base, Range range) {
  Device &device = *region.device;
  Named named = named_by_clause(region, base, range);
  if (named.block && (range.empty() || named.block->host.overlaps(range))) return named.block;
  Block *from_base = device.table.reached_from(base), *block = from_base;
  if (!range.empty() && !(block && block->host.overlaps(range)))
    block = device.table.overlapping(range);
  bool may_map = (use.flags & (ACC_MAP_IN | ACC_MAP_OUT)) &&
                 !(use.flags & (ACC_REQUIRED | ACC_TOLERATED)) && !named.operand;
  bool replaces = block && may_map && !range.empty() && checks::is_stale(*block, region.place);
  if (block && !replaces) return block;
  if (device.reaches(pointer_to(range.empty() ? base : range.first))) return nullptr;
  if (may_map && !range.empty())
    return apply_clause(region, implied_clause(use), base, range, use.element_size);
  if (named.block || from_base) return named.block ? named.block : from_base;
  // The `end` of `for (p = begin; p < end; p++)` lies just past its block.
  if ((use.flags & ACC_TOLERATED) && !named.operand) return device.table.holding(base - 1);
  bool untouched = range.empty() && (use.flags & ACC_RANGE);
  if (untouched || (use.flags & ACC_TOLERATED)) return nullptr;
  // A clause with no elements asks for nothing, unless it is `present(p)`.
  if (named.operand && named.operand->item->action != ACC_PRESENT &&
      (named.operand->item->action == ACC_NO_CREATE || !(use.flags & ACC_EXACT)))
    return nullptr;
  if (!named.operand && !(use.flags & (ACC_REQUIRED | ACC_RANGE)))
    checks::unknown_size(region, use, base);
  checks::not_present(region, use.name, checks::describe_use(region, use, base, range),
                      range.empty() ? Range{base, base + 1} : range, use.line);
}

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

}  // namespace
}  // namespace acc

using namespace acc;

void *acc_rt_use(acc_region *region, const acc_use *use, const void *host, long long first,
                 long long last) {
  if (!region->device || !host) return const_cast<void *>(host);
  Locked locked(region->device->mutex);
  uintptr_t base = address(host);
  Range range =
      (use->flags & ACC_RANGE) && first < last ? Range{base + first, base + last} : Range{};
  Block *block =
      region->maps() && !heap::is_managed(host) ? block_for(*region, *use, base, range) : nullptr;
  int flags = range.empty() && (use->flags & ACC_RANGE) ? 0 : use->flags;
  if (block) {
    if (block->freed_by) checks::freed(*block, region->place);
    if (!range.empty() && !block->host.holds(range)) {
      // The range counts whole rows and whole structs.
      bool is_member = block->host.size() < size_t(use->element_size);
      if ((flags & ACC_EXACT) && !block->part_rows && !is_member)
        checks::out_of_bounds(*region, *use, *block, base, range);
      flags &= ~(ACC_EXACT | ACC_DENSE);
    }
    // A view with gaps gives one byte, only to find its block by.
    if (range.size() < size_t(use->element_size))
      range = {}, flags &= ~(ACC_EXACT | ACC_DENSE | ACC_READS_FIRST);
    range = range.empty() ? block->host : range.clip(block->host);
  }
  region->uses.push_back({use, block, range, flags, base});
  return block ? block->translate(base) : const_cast<void *>(host);
}

void acc_rt_member(acc_region *region, const void *base, const char *name, long long offset,
                   long long bytes) {
  if (!region->device || !base) return;
  const Use &use = region->uses.back();
  if (use.block && !use.block->host.overlaps({use.base + offset, use.base + offset + bytes}))
    checks::member_absent(*region, *use.use, name, *use.block);
}

void *acc_rt_find(acc_region *region, const void *host, long long bytes) {
  if (!region->maps() || heap::is_managed(host)) return const_cast<void *>(host);
  Locked locked(region->device->mutex);
  Block *block = region->device->table.overlapping(Range::of(host, std::max(bytes, 1LL)));
  if (!block) return nullptr;
  block->escaped = true;
  return block->translate(address(host));
}

int acc_rt_whereabouts(acc_region *region, acc_slot host) {
  if (!region->maps() || host < 4096) return 0;  // a member of a null pointer, too
  Locked locked(region->device->mutex);
  if (region->device->table.holding(host)) return ACC_MAPPED;
  return region->device->reaches(pointer_to(host)) ? 0 : ACC_ABSENT;
}

long long acc_rt_block_size(acc_region *region, const void *device) {
  if (!region->device) return 0;
  Locked locked(region->device->mutex);
  Block *block = region->device->table.around_device(device);
  return block ? block->host.size() : heap::allocation_around(address(device)).size();
}

void *acc_rt_result(acc_region *region, const acc_use *use, void *host, long long bytes) {
  if (!region->maps() || heap::is_managed(host)) return host;
  Locked locked(region->device->mutex);
  Range range = Range::of(host, bytes);
  if (Block *block = region->device->table.holding(range.first);
      block && block->host.holds(range)) {
    region->uses.push_back({use, block, range,
                            ACC_READS | ACC_WRITES | ACC_RANGE | ACC_EXACT | ACC_DENSE |
                                (use->flags & ACC_READS_FIRST),
                            range.first});
    return block->translate(range.first);
  }
  for (Region::Loan cell : region->cells)
    if (cell.host == range) return cell.memory;
  region->cells.push_back({range, region->device->lend(*region->queue, range), use->name});
  return region->cells.back().memory;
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

void acc_rt_launch(acc_region *region, acc_kernel *kernel, const acc_shape *asked, void *arguments,
                   long long bytes) {
  if (!region->device) return;
  Device &device = *region->device;
  Queue &queue = *region->queue;
  Locked locked(device.mutex);
  if (region->verification) watch::verify_launching(*region);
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
  trace::count_launch(state.row, shape, checks::launching(*region), queue.id);
  device.launch(queue, state, shape, arguments, bytes);
  device.issue(queue);
  region->launches++;
}
