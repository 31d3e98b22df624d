// The device addresses of a compute region's variables.
#include "../checks/checks.h"
#include "heap.h"
#include "../checks/watch.h"

namespace acc {
namespace {

// What the clauses of the open regions say about a base address, innermost first.
struct Named {
  const Operand *operand = nullptr;
  Block *block = nullptr;
  bool is_own = false;  // the clause is the construct's own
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
        return {&whole, whole.block, *at == &region};
      if (!found.operand && (whole.block || *at == &region || whole.item->action == ACC_NO_CREATE))
        found = {&whole, whole.block, *at == &region};
    }
  }
  return found;
}

// The clause that is implied for a variable that none names.
const acc_item &implied_clause(const acc_use &use, int action, int flags) {
  static auto &items = *new std::map<std::pair<const acc_use *, int>, acc_item>;
  static Mutex mutex;
  Locked locked(mutex);
  return items[{&use, flags}] = {use.name, action, ACC_IMPLICIT | flags, 0, 0, 0};
}

Range whole_rows(const Use &use, Range range) {
  if (range.empty() || use.row == 1) return range;
  acc_slot row = use.row, into_row = (acc_slot(range.first - use.base) % row + row) % row;
  uintptr_t first = range.first - into_row;
  return {first, first + round_up(range.last - first, row)};
}

Block *apply_implied(Region &region, const Use &use, Range range, bool is_estimate) {
  int flags = (use.flags & ACC_UNBOUNDED ? ACC_INFERRED : 0) | (is_estimate ? ACC_ESTIMATED : 0);
  int action = use.flags & ACC_MAP_OUT ? ACC_COPY : ACC_COPYIN;
  return apply_clause(region, implied_clause(*use.use, action, flags), use.base, range,
                      use.use->element_size, use.certain_rows());
}

bool may_map(const Use &use) {
  return (use.flags & ACC_MAP_IN) && !(use.flags & (ACC_REQUIRED | ACC_TOLERATED));
}

// The part of its range that can be the variable's own.
Range own_range(const Region &region, const Use &use) {
  if (!use.is_estimate()) return use.range;
  return narrowed(region, use.base, use.range, use.certain_rows(), use.use->element_size);
}

// The block that a variable's bytes are in. Null if the address is to stay as it is.
Block *block_for(Region &region, const Use &use) {
  Device &device = *region.device;
  uintptr_t base = use.base;
  Range range = use.range;
  Named named = named_by_clause(region, base, range);
  if (named.block && (range.empty() || named.block->host.overlaps(range))) return named.block;
  Block *from_base = device.table.reached_from(base), *block = from_base;
  if (!range.empty() && !(block && block->host.overlaps(range))) {
    if (!block && device.reaches(pointer_to(base))) return nullptr;
    if (Range own = own_range(region, use); !own.empty()) range = own;
    block = device.table.overlapping(range);
  }
  bool maps = may_map(use) && !range.empty() &&
              (!named.operand || ((use.flags & ACC_UNNAMED) && named.is_own));
  if (block && !(maps && checks::is_stale(*block, region.place))) return block;
  if (device.reaches(pointer_to(range.empty() ? base : range.first))) return nullptr;
  if (maps && (use.flags & ACC_UNBOUNDED) && !assumptions_hold(region))
    checks::unknown_size(region, *use.use, base);
  if (maps) return apply_implied(region, use, range, use.is_estimate());
  if (named.block || from_base) return named.block ? named.block : from_base;
  // The `end` of `for (p = begin; p < end; p++)` lies just past its block.
  if ((use.flags & ACC_TOLERATED) && !named.operand) return device.table.holding(base - 1);
  bool untouched = range.empty() && (use.flags & ACC_RANGE);
  if (untouched || (use.flags & ACC_TOLERATED)) return nullptr;
  // A clause with no elements asks for nothing, unless it is `present(p)`.
  if (named.operand && named.operand->item->action != ACC_PRESENT &&
      (named.operand->item->action == ACC_NO_CREATE || use.certain().empty()))
    return nullptr;
  if (!named.operand && !(use.flags & (ACC_REQUIRED | ACC_RANGE)))
    checks::unknown_size(region, *use.use, base);
  checks::not_present(region, use.use->name, checks::describe_use(region, *use.use, base, range),
                      range.empty() ? Range{base, base + 1} : range, use.use->line);
}

// The variable is another name for memory that this construct maps, so it was not present before,
// and makes its own copies. Where its size is unknown, that of an inferred block says nothing of
// it.
void share_block(Region &region, const Use &use, const Block &block) {
  if (!(use.flags & ACC_RANGE)) {
    if (block.inferred || block.estimated) checks::unknown_size(region, *use.use, use.base);
    if (use.flags & ACC_MAP_OUT) apply_implied(region, use, block.host, true);
  } else if (Range range = own_range(region, use).clip(block.host); !range.empty()) {
    apply_implied(region, use, range, use.is_estimate());
  }
}

void check_bounds(Region &region, const Use &use) {
  // Of a struct, the device may have one member alone; acc_rt_member sees to that.
  if (use.block->host.holds(use.certain()) || use.certain().empty() ||
      use.block->host.size() < size_t(use.use->element_size) || !assumptions_hold(region))
    return;
  bool writes = !use.written.empty() && !use.block->host.holds(use.written);
  checks::out_of_bounds(region, *use.use, *use.block, use.base, writes ? use.written : use.read,
                        writes);
}

void resolve(Region &region, Use &use) {
  size_t clauses = region.wholes.size();
  Block *block = use.block = block_for(region, use);
  if (!block) return;
  *use.device = address(block->translate(use.base));
  if (block->freed_by) checks::freed(*block, region.place);
  if (block->born_in == region.serial && region.wholes.size() == clauses &&
      (use.flags & ACC_UNNAMED) && may_map(use))
    share_block(region, use, *block);
  check_bounds(region, use);
  if (!block->host.holds(use.range)) use.flags &= ~ACC_DENSE;
  for (Range *ends : {&use.read, &use.written})
    if (!block->host.holds(*ends)) *ends = {};
  use.range = use.range.empty() ? block->host : use.range.clip(block->host);
}

// The host's address for one that a kernel has made from its variables. A section's base, and the
// end of its elements, lie outside its block.
uintptr_t host_address(const Region &region, uintptr_t value) {
  for (const Use &use : region.uses)
    if (use.block && value == address(use.block->translate(use.base))) return use.base;
  const PresentTable &table = region.device->table;
  const Block *block = table.around_device(pointer_to(value));
  if (!block) block = table.around_device(pointer_to(value - 1));
  auto uses_it = [&](const Use &use) { return use.block == block; };
  bool was_given = region.device->addresses_exported &&
                   std::none_of(region.uses.begin(), region.uses.end(), uses_it);
  return block && !was_given ? block->host.first + (value - address(block->device)) : value;
}

}  // namespace

Range Use::certain_rows() const { return whole_rows(*this, certain()); }

Range range_to_map(const Region &region, const Use &use) {
  if (!may_map(use) || region.device->reaches(pointer_to(use.base))) return {};
  bool is_free = (use.flags & ACC_UNNAMED) || !named_by_clause(region, use.base, {}).operand;
  return is_free ? own_range(region, use) : Range{};
}

bool assumptions_hold(Region &region) {
  for (Range host : region.assumed) {
    const Block *block = region.device->table.holding(host.first);
    if (!block || block->born_in == region.serial || !block->host.holds(host)) continue;
    std::string there(host.size(), 0);
    watch::read_back(*region.device, *region.queue, there.data(), block->translate(host.first),
                     host.size());
    if (memcmp(there.data(), pointer_to(host.first), host.size()) != 0) return false;
  }
  region.assumed.clear();
  return true;
}

}  // namespace acc

using namespace acc;

void acc_rt_use(acc_region *region, const acc_use *use, acc_slot base, const acc_reach *reach,
                acc_slot *device) {
  *device = base;
  if (!region->device || !base) return;
  auto range_of = [&](acc_bytes bytes) {
    // An estimate may be so wide that it leaves the address space.
    uintptr_t first = std::max<acc_slot>(base + bytes.first, 1), last = base + bytes.last;
    return bytes.first < bytes.last && acc_slot(last) > 0 ? Range{first, last} : Range{};
  };
  Use listed = {use, nullptr, range_of(reach->possible), use->flags, uintptr_t(base)};
  listed.read = range_of(reach->read), listed.written = range_of(reach->written);
  listed.row = std::max<acc_slot>(reach->row, 1), listed.device = device;
  listed.layout = reach->layout;
  listed.has_certain =
      reach->read.first || reach->read.last || reach->written.first || reach->written.last;
  if (!(listed.certain() == listed.range)) listed.flags &= ~ACC_DENSE;
  if (listed.range.empty() && (use->flags & ACC_RANGE))
    listed.flags &= ~(ACC_READS | ACC_WRITES | ACC_READS_FIRST);
  depth_inside++;
  region->uses.push_back(listed);
  depth_inside--;
}

void acc_rt_assume(acc_region *region, acc_slot host, acc_slot bytes) {
  depth_inside++;
  if (host) region->assumed.push_back(Range::of(pointer_to(host), bytes));
  depth_inside--;
}

void acc_rt_map(acc_region *region) {
  if (!region->maps()) return;
  Locked locked(region->device->mutex);
  apply_listed_clauses(*region);
  // Variables of unknown size come last, since they can only use a block that another has made.
  for (bool sized : {true, false})
    for (Use &use : region->uses)
      if (bool(use.flags & ACC_RANGE) == sized && !heap::is_managed(pointer_to(use.base)))
        resolve(*region, use);
}

void acc_rt_member(acc_region *region, acc_slot base, const char *name, acc_slot offset,
                   acc_slot bytes) {
  auto is_struct = [&](const Use &use) { return use.base == uintptr_t(base) && use.block; };
  auto use = std::find_if(region->uses.begin(), region->uses.end(), is_struct);
  if (use == region->uses.end()) return;
  Locked locked(region->device->mutex);
  if (!use->block->host.overlaps(Range::of(pointer_to(base + offset), bytes)))
    checks::member_absent(*region, *use->use, name, *use->block);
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
  for (const Operand &whole : region->wholes)
    if (!(whole.item->flags & ACC_IMPLICIT) && whole.item->action <= ACC_CREATE &&
        section_of(*region, whole).span.holds(host))
      return ACC_MAPPED;
  return region->device->reaches(pointer_to(host)) ? 0 : ACC_ABSENT;
}

void *acc_rt_result(acc_region *region, const acc_use *use, void *host, long long bytes) {
  if (!region->maps() || heap::is_managed(host)) return host;
  Locked locked(region->device->mutex);
  Range range = Range::of(host, bytes);
  if (Block *block = region->device->table.holding(range.first);
      block && block->host.holds(range)) {
    // Another name has brought it to the device for this construct alone.
    if (block->born_in == region->serial && (use->flags & ACC_UNNAMED))
      apply_clause(*region, implied_clause(*use, ACC_COPY, 0), range.first, range, bytes);
    int flags = ACC_READS | ACC_WRITES | ACC_RANGE | ACC_DENSE | (use->flags & ACC_READS_FIRST);
    region->uses.push_back({use, block, range, flags, range.first, range, range});
    return block->translate(range.first);
  }
  for (Region::Loan cell : region->cells)
    if (cell.host == range) return cell.memory;
  watch::taking(*region, *use, range, true);
  region->cells.push_back({range, region->device->lend(*region->queue, range), use->name});
  return region->cells.back().memory;
}

void acc_rt_return_pointer(acc_region *region, const acc_use *use, acc_slot host, acc_slot cell) {
  Locked locked(region->device->mutex);
  auto *pointer = reinterpret_cast<uintptr_t *>(host);
  uintptr_t value;
  watch::read_back(*region->device, *region->queue, &value, pointer_to(cell), sizeof value);
  *pointer = host_address(*region, value);
  // Its own copy on the device may yet be copied back.
  if (region->maps())
    apply_clause(*region, implied_clause(*use, ACC_UPDATE_DEVICE, ACC_IF_PRESENT), host,
                 Range::of(pointer, sizeof value), sizeof value);
}
