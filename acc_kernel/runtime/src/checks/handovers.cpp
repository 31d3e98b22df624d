// Memory that the program hands to MPI, or back to Python. Such a program is never run a second
// time, so these checks are always on. They look at whole ranges, and read the device's bytes only
// once the ranges show a likely fault.
#include <atomic>
#include <string_view>

#include "../devices/selection.h"
#include "checks.h"
#include "watch.h"

namespace acc::checks {
namespace {

// A device address that a nonblocking call was given, until the program next waits for any.
struct Pending {
  uintptr_t device;
  const acc_place *call;
};

// Part of a shared variable that will be wrong when Python gets it, unless it changes before then.
struct Suspect {
  Block block;  // as it was
  Range range;
  const acc_place *unmapped;
  bool unset;     // it was copied back, and may have had no value; otherwise results were dropped
  size_t digest;  // of the host's bytes when they were dropped
};

struct Handovers {
  Mutex mutex;
  std::vector<Pending> pending;
  std::vector<Range> shared;
  std::map<std::pair<uintptr_t, bool>, Suspect> suspects;  // the latest, by start and `unset`
};

Handovers &handovers() {
  static auto &all = *new Handovers;
  return all;
}

std::atomic<bool> has_pending, has_shared;

size_t digest_of(Range range) {
  return std::hash<std::string_view>()({pointer_to(range.first), range.size()});
}

bool copies_differ(Device &device, Queue &queue, const Block &block, Range range) {
  std::string there(range.size(), 0);
  device.bind();
  watch::read_back(device, queue, there.data(), block.translate(range.first), range.size());
  return memcmp(there.data(), pointer_to(range.first), range.size()) != 0;
}

Diagnostic stale(const char *kind, const acc_place *here, const Block &block,
                 const Block::Change &change) {
  Diagnostic found(kind, here, block.name);
  found.about(block).with("element", block.section).place("writer", change.place);
  return found.with("writer_name", change.name);
}

void lend(Device &device, Block &block, Range range, int flags, const acc_place *call) {
  Range written = block.unreturned.range.clip(range);
  if ((flags & ACC_SITE_READS) && block.unreturned.is_certain && !written.empty()) {
    if (copies_differ(device, device.sync_queue, block, written) &&
        first_time(block.unreturned.place, "stale-host", block.name))
      stale("stale-host", call, block, block.unreturned)
          .with("routine", call->directive)
          .place("before", call)
          .give();
    block.unreturned = {};
  }
  if (flags & ACC_SITE_WRITES) block.unreturned = {}, block.received = {range, call, block.name};
}

void note_dropped(Device &device, Queue &queue, const Block &block, const acc_place *unmapped) {
  Range range = block.unreturned.range;
  if (range.empty() || block.borrowed || !is_shared(range)) return;
  if (!copies_differ(device, queue, block, range)) return;
  Locked locked(handovers().mutex);
  handovers().suspects[{range.first, false}] = {block, range, unmapped, false, digest_of(range)};
}

bool has_poison(Range range) {
  for (uintptr_t at = range.first; at + sizeof POISON <= range.last; at += sizeof POISON)
    if (memcmp(pointer_to(at), &POISON, sizeof POISON) == 0) return true;
  return false;
}

}  // namespace

void share(Range range) {
  Locked locked(handovers().mutex);
  handovers().shared.push_back(range), has_shared = program.check != ACC_CHECK_NONE;
}

bool is_shared(Range range) {
  if (!has_shared) return false;
  Locked locked(handovers().mutex);
  auto &all = handovers().shared;
  return std::any_of(all.begin(), all.end(), [&](Range each) { return each.overlaps(range); });
}

void note_use(const Region &region, const Use &use) {
  Block &block = *use.block;
  Range received = block.received.range, read = use.read;
  bool is_first = (use.flags & ACC_READS_FIRST) || !(use.flags & ACC_WRITES);
  if (!received.empty() && !read.empty() && is_first && !block.escaped &&
      (received.holds(read.first) || received.holds(read.last - 1) ||
       ((use.flags & ACC_DENSE) && read.overlaps(received)))) {
    if (copies_differ(*region.device, *region.queue, block, received) &&
        first_time(region.place, "stale-device", block.name))
      stale("stale-device", region.place, block, block.received)
          .with("variable", use.use->name)
          .flag("named", true)
          .place("before", region.place)
          .give();
    block.received = {};
  }
  if (!(use.flags & ACC_WRITES)) return;
  block.uncopied = nullptr;
  bool is_certain = !use.written.empty() && !(block.escaped && region.device->addresses_exported);
  block.unreturned = {is_certain ? use.written : use.range, region.place, use.use->name,
                      is_certain};
}

void note_copy(Block &block, Range range, Direction direction) {
  block.unreturned = block.received = {};
  if (direction != TO_HOST || block.arrived.holds(range) || !is_shared(range)) return;
  Locked locked(handovers().mutex);
  handovers().suspects[{range.first, true}] = {block, range, nullptr, true};
}

void note_departure(const Block &block, Region &region) {
  note_dropped(*region.device, *region.queue, block, region.place);
  if (!has_pending) return;
  Locked locked(handovers().mutex);
  for (Pending buffer : handovers().pending)
    if (Range::of(block.device, block.host.size()).holds(buffer.device) &&
        first_time(region.place, "async-hazard", block.name))
      Diagnostic("buffer-in-use", region.place, block.name)
          .at(region.ending ? region.place->last_line : 0)
          .about(block)
          .place("call", buffer.call)
          .give();
}

void handing_back(Range variable) {
  for (Device *device : started_devices()) {
    Locked locked(device->mutex);
    for (Block *block : device->table.within(variable))
      note_dropped(*device, device->sync_queue, *block, nullptr);
  }
  Locked locked(handovers().mutex);
  for (auto &[key, each] : handovers().suspects) {
    const Block &block = each.block;
    if (!variable.holds(each.range)) continue;
    if (each.unset && has_poison(each.range))
      Diagnostic("unset-shared", block.place, block.name).about(block).give();
    else if (!each.unset && digest_of(each.range) == each.digest)
      stale("stale-shared", block.unreturned.place, block, block.unreturned)
          .place("unmapped", each.unmapped)
          .give();
  }
}

}  // namespace acc::checks

void acc_rt_lend_buffer(const void *start, long long bytes, int flags, int until_awaited,
                        const char *routine, const void *caller) {
  using namespace acc;
  if (program.check == ACC_CHECK_NONE || program.managed) return;
  acc_rt_host_access(start, bytes, flags, caller);
  Range range = Range::of(start, bytes);
  for (Device *device : started_devices()) {
    Locked locked(device->mutex);
    if (Block *block = range.empty() ? nullptr : device->table.overlapping(range)) {
      checks::lend(*device, *block, range.clip(block->host), flags, place_of_call(routine, caller));
    } else if (until_awaited && device->table.around_device(start)) {
      Locked listing(checks::handovers().mutex);
      checks::handovers().pending.push_back({range.first, place_of_call(routine, caller)});
      checks::has_pending = true;
    }
  }
}

void acc_rt_buffers_awaited(void) {
  using namespace acc::checks;
  acc::Locked locked(handovers().mutex);
  handovers().pending.clear(), has_pending = false;
}
