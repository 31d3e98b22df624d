// Follows each block's reads and writes, by kernels and by copies, to find three things: work on
// two queues that clashes, reads of device memory that was never written, and copies of no use.
#include "checks.h"

namespace acc::checks {
namespace {

constexpr size_t MOST_UNFINISHED = 64;  // accesses kept for one block
constexpr int WHOLE_RANGE = ACC_RANGE | ACC_DENSE;

bool writes(const Access &access) { return access.flags & ACC_WRITES; }

// Whether `other` is certain to touch something that `access` touches.
bool surely_meets(const Access &access, const Access &other) {
  Range ends = other.certain;
  if (!(access.flags & ACC_DENSE))
    return !ends.empty() &&
           (ends.first == access.certain.first || ends.last == access.certain.last);
  if (access.range.holds(other.range) || (other.flags & ACC_DENSE)) return true;
  return !ends.empty() && (access.range.holds(ends.first) || access.range.holds(ends.last - 1));
}

bool clash(const Access &a, const Access &b) {
  if (!a.range.overlaps(b.range) || !(writes(a) || writes(b)) || (a.flags & b.flags & ACC_ATOMIC))
    return false;
  return surely_meets(a, b) || surely_meets(b, a);
}

void report_hazard(const Block &block, const char *name, bool removes, const Access &later,
                   const Access &earlier, bool at_end) {
  // One missing `wait` before data leaves the device is one fault, however many arrays it spoils.
  const void *subject = at_end || removes ? static_cast<const void *>(earlier.queue) : name;
  if (!first_time(later.place, "async-hazard", subject)) return;
  Diagnostic hazard("hazard", later.place, name);
  hazard.at(later.line).about(block).with("element", *name ? name : block.section);
  hazard.flag("writes", writes(later)).flag("removes", removes).flag("at_end", at_end);
  hazard.place("earlier", earlier.place, earlier.line).flag("earlier_writes", writes(earlier));
  if (later.line > 0 && later.line != later.place->line) hazard.place("region", later.place);
  hazard.place("before", later.place, at_end ? later.place->last_line : 0);
  hazard.queues(*earlier.queue, later.queue).give();
}

// Compares an access with the queued work that nobody has waited for, then adds it to that work.
void check_order(const Region &region, Block &block, const char *name, Access access,
                 bool removes = false) {
  if (program.check == ACC_CHECK_NONE || region.device->streams_exported) return;
  auto &unfinished = block.unfinished;
  size_t kept = 0;
  for (const Access &earlier : unfinished) {
    if (earlier.step <= earlier.queue->known) continue;
    if (!access.queue->follows({earlier.queue, earlier.step}) && clash(access, earlier))
      report_hazard(block, name, removes, access, earlier, region.ending && region.launches == 0);
    bool repeated = earlier.queue == access.queue && earlier.range == access.range &&
                    earlier.certain == access.certain && earlier.flags == access.flags;
    if (!repeated) unfinished[kept++] = earlier;
  }
  unfinished.resize(kept);
  if (access.queue->synchronous()) return;
  if (kept == MOST_UNFINISHED) unfinished.erase(unfinished.begin());
  unfinished.push_back(access);
}

Block *allocation_around(Device &device, Range range) {
  auto next = device.program_allocations.upper_bound(range.first);
  if (next == device.program_allocations.begin()) return nullptr;
  Block &block = std::prev(next)->second;
  return block.host.holds(range) ? &block : nullptr;
}

bool first_unset(const Block &block) {
  return program.check != ACC_CHECK_NONE &&
         first_time(block.place, "uninitialized-device", block.name);
}

void check_defined(const Region &region, const Use &use) {
  const Block &block = *use.block;
  if (!(use.flags & ACC_READS_FIRST) || block.escaped || block.defined.holds(use.range)) return;
  bool partly = block.defined.overlaps(use.range);
  if (partly && (use.read.empty() || block.defined.holds(use.read) || (use.flags & ACC_WRITES)))
    return;
  for (const Use &alias : region.uses)
    if (alias.use != use.use && alias.block == &block && (alias.flags & ACC_WRITES)) return;
  if (!first_unset(block)) return;
  Diagnostic unset(unset_kind(block), region.place, use.use->name);
  unset.at(use.use->line).about(block).with("element", use.use->name).flag("partly", partly);
  unset.place("before", block.place == region.place ? nullptr : region.place).give();
}

}  // namespace

// A global of a `declare create` is on the device from the start. If the host's is not all zeros,
// it has been given values that were never sent.
const char *unset_kind(const Block &block) {
  const char *first = pointer_to(block.host.first), *last = pointer_to(block.host.last);
  bool is_global = block.permanent && !block.borrowed && !block.freed_by;
  bool is_set = is_global && std::any_of(first, last, [](char byte) { return byte != 0; });
  return is_set ? "never-sent" : "unset-on-device";
}

void note_unread(Block &block) {
  if (block.unread && !block.escaped) trace::count_unused(block.unread);
  block.unread = nullptr;
}

void copied(Region &region, Block &block, const Section &section, Direction direction,
            trace::Row &row) {
  bool back = direction == TO_HOST, whole = section.dense() && section.span == block.host;
  int flags = (back ? ACC_READS : ACC_WRITES) | (section.dense() ? WHOLE_RANGE : ACC_RANGE);
  check_order(
      region, block, block.name,
      {section.span, section.span, flags, region.place, 0, region.queue, region.queue->issued});
  bool is_unset = back && !block.escaped && !block.defined.overlaps(section.span);
  if (is_unset && *block.name && first_unset(block))
    Diagnostic("unset-copied", region.place, block.name).about(block).give();
  if (back && !block.changed && !block.escaped) trace::count_unused(&row);
  if (back) block.unread = nullptr;
  if (!back) {
    if (whole) note_unread(block);
    block.unread = &row, block.defined = block.defined.hull(section.span);
  }
  if (whole) block.changed = false;
  note_copy(block, section.span, direction);
}

void copied_bytes(Region &region, Range range, int kind) {
  if (Block *block = allocation_around(*region.device, range))
    check_order(
        region, *block, "",
        {range, range, kind | WHOLE_RANGE, region.place, 0, region.queue, region.queue->issued});
}

void launching(Region &region) {
  Use *first = region.uses.data() + region.uses_launched,
      *last = region.uses.data() + region.uses.size();
  for (Use *use = first; use < last; use++) {
    if (!use->block) continue;
    check_defined(region, *use);
    note_use(region, *use);
    if (use->flags & ACC_READS) use->block->unread = nullptr;
  }
  for (Use *use = first; use < last; use++) {
    if (!(use->flags & (ACC_READS | ACC_WRITES)) || use->range.empty()) continue;
    Block *used = use->block ? use->block : allocation_around(*region.device, use->range);
    if (!used) continue;
    Block &block = *used;
    auto order = [&](int kind, Range certain) {
      if (use->flags & kind)
        check_order(region, block, use->use->name,
                    {use->range, certain, kind | (use->flags & (ACC_DENSE | ACC_ATOMIC)),
                     region.place, use->use->line, region.queue, region.queue->issued + 1});
    };
    order(ACC_WRITES, use->written);
    if (!(use->flags & ACC_WRITES) || !(use->flags & ACC_DENSE)) order(ACC_READS, use->read);
    if (!(use->flags & ACC_WRITES)) continue;
    if ((use->flags & ACC_DENSE) && use->range == block.host) note_unread(block);
    block.defined = block.defined.hull(use->range), block.changed = true;
  }
  region.uses_launched = region.uses.size();
}

void unmapping(Block &block, Region *region) {
  note_unread(block);
  if (!region) return;
  remember_unmapped(block, region->place);
  note_departure(block, *region);
  if (!block.unfinished.empty() && !block.borrowed)
    check_order(*region, block, block.name,
                {block.host, block.host, ACC_WRITES | WHOLE_RANGE, region->place, 0, region->queue,
                 region->queue->issued},
                true);
}

}  // namespace acc::checks
