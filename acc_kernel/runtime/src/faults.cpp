#include "checks.h"
#include "heap.h"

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

Diagnostic &add_departure(Diagnostic &diagnostic, const char *name, Range range) {
  Locked locked(departure_mutex);
  for (unsigned age = 1; age <= std::min<size_t>(departure_count, std::size(departures)); age++) {
    const Departure &gone = departures[(departure_count - age) % std::size(departures)];
    if (!gone.host.overlaps(range) || (*name && *gone.name && strcmp(name, gone.name) != 0))
      continue;
    if (gone.mapped == gone.unmapped)
      return diagnostic.related(gone.mapped,
                                "it was on the device only until the end of this construct");
    return diagnostic.related(gone.unmapped, "it left the device here");
  }
  return diagnostic;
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
  const acc_place *place = region.place;
  Diagnostic diagnostic("not-present", place, *name ? name : nullptr,
                        format("`%s` is not on the device, where this `%s` needs it.",
                               section.c_str(), place->directive));
  if (line > 0 && line != place->line)
    diagnostic.related(place, format("`%s` is used here", name), line);
  add_departure(diagnostic, name, range);
  if (*name)
    diagnostic.cure("Put it on the device first", place, "enter data copyin(" + section + ")");
  else diagnostic.cure("Put it on the device first, with `acc_copyin` or a data directive");
  diagnostic.stop();
}

void partly_present(const Region &region, const Operand &operand, const Section &section,
                    const Block &block) {
  const char *name = operand.item->name;
  std::string wanted = describe(region, operand);
  size_t missing = section.span.size() - section.span.clip(block.host).size();
  Diagnostic diagnostic(
      "partly-present", region.place, *name ? name : nullptr,
      format("Only part of `%s` is on the device: `%s` is there, which leaves out %s of it. "
             "Data is present as a whole or not at all.",
             wanted.c_str(), block.section.c_str(), format_bytes(missing).c_str()));
  diagnostic.related(block.place, format("`%s` is put on the device here", block.section.c_str()));
  if (block.freed_by)
    diagnostic.related(block.freed_by,
                       "its memory was freed here, with no `exit data delete` before it");
  diagnostic.cure(
      format("Name all of `%s` in that earlier %s", wanted.c_str(), mention(block.place).c_str()));
  diagnostic.cure(format("Name no more than `%s` here", block.section.c_str())).stop();
}

void in_gaps(const Region &region, const Operand &operand, const Block &block) {
  std::string wanted = describe(region, operand);
  Diagnostic("partly-present", region.place, operand.item->name,
             format("`%s` lies in the gaps between the elements of `%s`, which is on the device "
                    "without it. Interleaved sections must go there together.",
                    wanted.c_str(), block.section.c_str()))
      .related(block.place, format("`%s` is put on the device here", block.section.c_str()))
      .cure(format("Name the whole array in that earlier %s", mention(block.place).c_str()))
      .stop();
}

void member_absent(const Region &region, const acc_use &use, const char *member,
                   const Block &block) {
  Diagnostic("partly-present", region.place, use.name,
             format("This region uses `%s`, but reaches `%s` through its part `%s`, which is on "
                    "the device by itself.",
                    member, use.name, block.section.c_str()))
      .related(block.place, format("`%s` is put on the device here", block.section.c_str()))
      .cure(format("Name the whole of `%s` in that earlier %s", use.name,
                   mention(block.place).c_str()))
      .stop();
}

void still_held(const Region &region, const char *name, const Block &block) {
  Diagnostic("unsupported", region.place, name,
             format("`target exit data` cannot take `%s` from a `target data` region that is "
                    "still open.",
                    name))
      .related(block.place, format("`%s` is put on the device here", block.section.c_str()))
      .cure("Map it with `target enter data`, or let the region's end remove it")
      .stop();
}

void unknown_size(const Region &region, const acc_use &use, uintptr_t base) {
  Diagnostic diagnostic(
      "unknown-size", region.place, use.name,
      format("`%s` is not on the device, and its size is unknown, so it cannot be copied there.",
             use.name));
  if (use.line != region.place->line)
    diagnostic.related(region.place, format("`%s` is used here", use.name), use.line);
  add_departure(diagnostic, use.name, {base, base + 1});
  diagnostic
      .cure(format("Add `%s(%s%s)` to the directive, with its length for `n`",
                   use.flags & ACC_WRITES ? "copy" : "copyin", use.name,
                   region.place->fortran ? "(1:n)" : "[0:n]"))
      .stop();
}

void impossible(const Region &region, const Operand &operand) {
  Diagnostic(
      "out-of-bounds", region.place, operand.item->name,
      format("`%s` cannot be a section of an array: its length is negative or far too large.",
             describe(region, operand).c_str()))
      .cure(
          "Check that the length has been given a value, and that computing it does not overflow "
          "an `int`")
      .stop();
}

void fits_allocation(const Region &region, const Operand &operand, const Section &section) {
  if (section.span.size() < 64 * KIB || program.check == ACC_CHECK_NONE) return;
  Range allocation = heap::allocation_around(section.span.first);
  if (allocation.empty() || allocation.holds(section.span)) return;
  bool slight = section.span.last <= round_up(allocation.last, 4 * KIB);
  bool written = operand.item->action == ACC_COPY || operand.item->action == ACC_COPYOUT;
  if (!first_time(region.place, "out-of-bounds", operand.item->name)) return;
  Diagnostic diagnostic("out-of-bounds", region.place, operand.item->name,
                        format("`%s` ends %s past the end of the host's allocation, which has %s.",
                               describe(region, operand).c_str(),
                               format_bytes(section.span.last - allocation.last).c_str(),
                               format_bytes(allocation.size()).c_str()));
  if (!region.place->fortran)
    diagnostic.cure("Shorten the section: it is `[first:length]`, counted in elements");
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
  what = !what.empty() ? "`" + what + "`"
                       : format("`%s` up to %zu element%s %s", use.name,
                                distance / std::max(use.element_size, 1),
                                distance == size_t(use.element_size) ? "" : "s",
                                above ? "past the end" : "before the start");
  Diagnostic diagnostic(
      "out-of-bounds", region.place, use.name,
      format("This %s %s, but only `%s` is on the device.",
             writes ? "writes" : "reads", what.c_str(), block.section.c_str()));
  diagnostic.at(use.line).related(block.place,
                                  format("`%s` is put on the device here", block.section.c_str()));
  std::string whole =
      own_terms ? in_terms_of(block, use.name, block.host.hull(range), fortran) : "";
  diagnostic.cure(whole.empty()
                      ? "If the array is that large, name all of it in the data clause"
                      : "If the array is that large, name `" + whole + "` in the data clause");
  diagnostic.cure("Otherwise, correct the loop's bounds or the subscript");
  if (survivable) diagnostic.give();
  else diagnostic.stop();
}

static Diagnostic freed_while_mapped(const Block &block, const acc_place *place,
                                     const char *consequence) {
  Diagnostic diagnostic("freed-while-mapped", place, *block.name ? block.name : nullptr,
                        format("`%s` was freed on the host while it was still on the device. %s",
                               block.section.c_str(), consequence));
  if (place != block.place)
    diagnostic.related(block.place,
                       format("`%s` is put on the device here", block.section.c_str()));
  diagnostic.related(block.freed_by, "it is freed here");
  if (block.structured > 0) return diagnostic.cure("Free it after the end of the `data` region");
  if (!*block.name) return diagnostic.cure("Call `acc_delete` before freeing it");
  const acc_place before = {block.freed_by->file, 0, 0, "", block.place->fortran};
  return diagnostic.cure("Remove it from the device before freeing it", &before,
                         "exit data delete(" + block.section + ")");
}

void freed(const Block &block, const acc_place *place) {
  if (program.check != ACC_CHECK_NONE && first_time(block.place, "freed-while-mapped", block.name))
    freed_while_mapped(block, place, "Whatever is at that address now is mistaken for it here.")
        .give();
}

bool is_stale(const Block &block, const acc_place *place) {
  if (block.freed_by) freed(block, place);
  return block.freed_by && block.structured == 0;
}

void left_mapped(Block &block) {
  note_unread(block);
  if (block.freed_by && program.check != ACC_CHECK_NONE &&
      first_time(block.place, "freed-while-mapped", block.name))
    freed_while_mapped(block, block.place,
                       "Its device memory is never released, and a later allocation at the same "
                       "address would be mistaken for it.")
        .give("advice");
}

}  // namespace acc::checks
