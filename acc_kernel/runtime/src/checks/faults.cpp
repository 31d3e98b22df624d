// Data that is not where the program says: absent, partly present, out of bounds or freed.
#include "checks.h"
#include "../core/heap.h"
#include "../devices/selection.h"

namespace acc::checks {
namespace {

// The last few blocks to leave a device: one of them may be why data is absent.
struct Departure {
  Range host;
  const char *name;
  const acc_place *mapped, *unmapped;
};
Departure departures[32];
unsigned departure_count;
Mutex departure_mutex;

// A finding that `name`, which is used on `line`, is not on the device.
Diagnostic absent(const char *kind, const Region &region, const char *name, Range range, int line) {
  Diagnostic diagnostic(kind, region.place, name);
  diagnostic.callers();
  if (line > 0 && line != region.place->line) diagnostic.place("use", region.place, line);
  Locked locked(departure_mutex);
  for (unsigned age = 1; age <= std::min<size_t>(departure_count, std::size(departures)); age++) {
    const Departure &gone = departures[(departure_count - age) % std::size(departures)];
    if (!gone.host.overlaps(range) || (*name && *gone.name && strcmp(name, gone.name) != 0))
      continue;
    return diagnostic.place("left", gone.unmapped).flag("scoped", gone.mapped == gone.unmapped);
  }
  return diagnostic;
}

Diagnostic of_operand(const char *kind, const Region &region, const Operand &operand) {
  return Diagnostic(kind, region.place, operand.item->name)
      .with("wanted", describe(region, operand));
}

std::string elements(const char *name, long long first, long long count, bool fortran) {
  Dimension only = {0, first, count, 0};
  return count == 1 ? format(fortran ? "%s(%lld)" : "%s[%lld]", name, first)
                    : describe_section(name, &only, 1, fortran);
}

// A range in the indices of the clause that mapped the block, if it has one dimension.
std::string in_terms_of(const Block &block, const char *name, Range range, bool fortran) {
  long long size = block.element, offset = range.first - block.host.first;
  if (!size || offset % size || range.size() % size) return "";
  return elements(name, block.lower + offset / size, range.size() / size, fortran);
}

}  // namespace

void remember_unmapped(const Block &block, const acc_place *place) {
  Locked locked(departure_mutex);
  if (!block.is_row)
    departures[departure_count++ % std::size(departures)] = {block.host, block.name, block.place,
                                                             place};
}

std::string describe_use(const Region &region, const acc_use &use, uintptr_t base, Range range) {
  long long size = use.element_size, offset = range.first - base;
  if (region.place->fortran || size <= 0 || range.size() <= size_t(size)) return use.name;
  return elements(use.name, offset / size, range.size() / size, false);
}

void not_present(const Region &region, const char *name, const std::string &section, Range range,
                 int line) {
  for (Device *other : started_devices()) {
    if (other == region.device || !other->mutex.try_lock()) continue;
    if (const Block *block = other->table.overlapping(range))
      Diagnostic("on-another-device", region.place, name)
          .about(*block)
          .with("there", other->number)
          .with("number", region.device->number)
          .stop();
    other->mutex.unlock();
  }
  absent("not-present", region, name, range, line)
      .with("section", section)
      .flag("unnamed", !*name)
      .place("before", region.place)
      .stop();
}

void partly_present(const Region &region, const Operand &operand, const Section &section,
                    const Block &block) {
  size_t missing = section.span.size() - section.span.clip(block.host).size();
  Diagnostic partly = of_operand("partly-present", region, operand).about(block);
  partly.with("missing", format_bytes(missing)).place("freed", block.freed_by).stop();
}

void in_gaps(const Region &region, const Operand &operand, const Block &block) {
  of_operand("in-gaps", region, operand).about(block).stop();
}

void member_absent(const Region &region, const acc_use &use, const char *member,
                   const Block &block) {
  Diagnostic("member-absent", region.place, use.name).about(block).with("member", member).stop();
}

void still_held(const Region &region, const char *name, const Block &block) {
  Diagnostic("still-held", region.place, name).about(block).stop();
}

void unknown_size(const Region &region, const acc_use &use, uintptr_t base) {
  absent("unknown-size", region, use.name, {base, base + 1}, use.line)
      .flag("writes", use.flags & ACC_WRITES)
      .stop();
}

void impossible(const Region &region, const Operand &operand) {
  of_operand("impossible-section", region, operand).stop();
}

void fits_allocation(const Region &region, const Operand &operand, const Section &section) {
  if (section.span.size() < 64 * KIB || program.check == ACC_CHECK_NONE) return;
  Range allocation = heap::allocation_around(section.span.first);
  if (allocation.empty() || allocation.holds(section.span)) return;
  bool slight = section.span.last <= round_up(allocation.last, 4 * KIB);
  bool written = operand.item->action == ACC_COPY || operand.item->action == ACC_COPYOUT;
  if (!first_time(region.place, "out-of-bounds", operand.item->name)) return;
  Diagnostic diagnostic = of_operand("past-allocation", region, operand);
  diagnostic.with("excess", format_bytes(section.span.last - allocation.last));
  diagnostic.with("size", format_bytes(allocation.size())).flag("c", !region.place->fortran);
  if (operand.item->action == ACC_CREATE || (slight && !written)) return diagnostic.give();
  diagnostic.stop();
}

void out_of_bounds(const Region &region, const acc_use &use, const Block &block, uintptr_t base,
                   Range range, bool writes) {
  // A read just outside a block is harmless, as it mostly is in programs that other compilers run.
  Range readable = {block.host.first - Pool::MARGIN / 2, block.host.last + Pool::MARGIN / 2};
  bool survivable = readable.holds(range) && !writes && !block.borrowed;
  if (program.check == ACC_CHECK_NONE ||
      (survivable && !first_time(region.place, "out-of-bounds", use.name)))
    return;
  bool fortran = region.place->fortran, above = range.last > block.host.last;
  Range outside = above ? Range{std::max(range.first, block.host.last), range.last}
                        : Range{range.first, std::min(range.last, block.host.first)};
  bool own_terms = block.base == base && block.element == size_t(use.element_size);
  std::string what = own_terms ? in_terms_of(block, use.name, outside, fortran) : "";
  size_t distance = above ? range.last - block.host.last : block.host.first - range.first;
  Diagnostic diagnostic("range-outside", region.place, use.name);
  diagnostic.at(use.line).about(block).flag("writes", writes).with("element", what);
  if (what.empty())
    diagnostic.with("distance", distance / std::max(use.element_size, 1))
        .flag("above", above)
        .flag("several", distance != size_t(use.element_size));
  if (own_terms)
    diagnostic.with("whole", in_terms_of(block, use.name, block.host.hull(range), fortran));
  if (survivable) diagnostic.give();
  else diagnostic.stop();
}

// `reuser` is what needs the block's addresses now, or null if the program is ending.
void freed(const Block &block, const acc_place *reuser) {
  if (program.check == ACC_CHECK_NONE || !first_time(block.place, "freed-while-mapped", block.name))
    return;
  Diagnostic found("freed-while-mapped", reuser ? reuser : block.place, block.name);
  found.about(block).place("freed", block.freed_by).flag("structured", block.structured > 0);
  found.flag("reused", reuser).flag("elsewhere", reuser && reuser != block.place);
  found.give(reuser ? "warning" : "advice");
}

bool is_stale(const Block &block, const acc_place *place) {
  if (block.freed_by) freed(block, place);
  return block.freed_by && block.structured == 0;
}

void left_mapped(Block &block) {
  note_unread(block);
  if (block.freed_by) freed(block, nullptr);
}

}  // namespace acc::checks
