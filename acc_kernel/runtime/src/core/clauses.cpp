// What each data clause does to the present table and its two reference counts.
#include "../checks/checks.h"
#include "../checks/watch.h"
#include "heap.h"
#include "region.h"

namespace acc {
namespace {

bool copies_in(int action) { return action == ACC_COPY || action == ACC_COPYIN; }
bool copies_out(const acc_item &item) {
  return (item.action == ACC_COPY || item.action == ACC_COPYOUT) && !(item.flags & ACC_READ_ONLY);
}
bool has_exit_half(const acc_item &item) { return !(item.flags & (ACC_DYNAMIC | ACC_PERMANENT)); }
bool is_update(int action) { return action == ACC_UPDATE_HOST || action == ACC_UPDATE_DEVICE; }
bool is_exit(const acc_item &item) {
  return item.action == ACC_DELETE || (item.action == ACC_COPYOUT && (item.flags & ACC_DYNAMIC));
}
bool is_estimated(const Operand &operand) { return operand.item->flags & ACC_ESTIMATED; }
bool unreferenced(const Block &block) {
  return block.structured == 0 && block.dynamic == 0 && !block.permanent;
}
int pointer_size(const Operand &operand) {
  return operand.is_row ? sizeof(void *)
                        : std::max<int>(operand.item->pointer_size, sizeof(void *));
}

// An operand that is reached through pointers, as the table of those and any one of its rows.
struct Rows {
  Rows(const Operand &operand, unsigned indirect) : table(operand), row(operand) {
    int split = __builtin_ctz(indirect);
    table.rank = split, table.element = sizeof(void *), table.is_table = true;
    row.first_dimension += split, row.rank -= split, row.is_row = true;
    further = indirect >> split & ~1u;
  }

  template <class Visit>
  void for_each(const Region &region, const Visit &visit, int depth = 0, acc_slot offset = 0) {
    if (depth < table.rank) {
      Dimension d = region.dimensions[table.first_dimension + depth];
      for (acc_slot at = 0; at < d.count; at++)
        for_each(region, visit, depth + 1, offset + (d.lower - d.array_lower + at) * d.stride);
    } else if (!is_estimated(table) || table.narrowed.holds(table.base + offset)) {
      row.pointer = table.base + offset, row.base = *reinterpret_cast<uintptr_t *>(row.pointer);
      visit(row);
    }
  }

  Operand table, row;
  unsigned further;  // `indirect`, for a row
};

// False if the operand is an estimate, of which nothing can be the array's.
bool narrow(const Region &region, Operand &operand) {
  if (!is_estimated(operand)) return true;
  operand.narrowed = {};
  Section section = section_of(region, operand);
  if (!section.possible()) return false;
  operand.narrowed = narrowed(region, operand.base, section.span, operand.certain, operand.element);
  // Reading within the array's own allocation can harm nothing, and the plain way is faster.
  if (!copies_out(*operand.item) &&
      heap::allocation_around(operand.narrowed.first).holds(operand.narrowed))
    operand.certain = operand.narrowed;
  return !operand.narrowed.empty();
}

bool has_part_of(const Block &block, const Section &section) {
  auto meets = [&](const Section &part) { return part.meets(section); };
  return block.parts.empty() || std::any_of(block.parts.begin(), block.parts.end(), meets);
}

class Clause {
 public:
  Clause(Region &region, const acc_item &item)
      : region_(region),
        device_(*region.device),
        table_(device_.table),
        item_(item),
        transfer_(region),
        patches_(region) {}

  // `indirect` has bit d set if the operand's dimension d is reached through a pointer.
  Block *apply(Operand operand, unsigned indirect) {
    indirect &= ~1u;
    if (!operand.base) return nullptr;
    if (!indirect) return narrow(region_, operand) ? apply_flat(operand) : nullptr;
    Rows rows(operand, indirect);
    Operand &table = rows.table;
    if (!narrow(region_, table)) return nullptr;
    Section pointers = section_of(region_, table);
    if (!pointers.possible()) checks::impossible(region_, operand);
    Block *block = is_exit(item_) || is_update(item_.action) ? nullptr : apply_flat(table);
    // Kernel after kernel names the same matrix, and need not look up each row each time.
    bool cacheable = block && !rows.further && pointers.dense() &&
                     !(item_.flags & (ACC_ALWAYS_IN | ACC_ALWAYS_OUT));
    uint64_t hash = cacheable ? hash_rows(pointers.span, rows.row) : 0;
    // A second name for rows that this directive has mapped still has its own copies to make.
    if (hash && block->rows_hash == hash && is_compute() && block->born_in != region_.serial)
      return block;
    rows.for_each(region_, [&](const Operand &row) { apply(row, rows.further); });
    if (hash && item_.action != ACC_NO_CREATE) block->rows_hash = hash;
    if (is_exit(item_)) apply_flat(table);
    return block;
  }

 private:
  bool is_compute() const {
    const char *name = region_.place->directive;
    return has_exit_half(item_) && !strstr(name, "data") && !strstr(name, "declare");
  }

  uint64_t hash_rows(Range pointers, const Operand &row) const {
    Section shape(1 << 30, row.element, &region_.dimensions[row.first_dimension], row.rank);
    uint64_t hash = table_.rows_erased + 1;
    auto mix = [&](uint64_t word) {
      hash = (hash ^ word) * 0x9E3779B97F4A7C15u, hash ^= hash >> 32;
    };
    mix(pointers.first), mix(shape.span.first), mix(shape.span.last);
    for (uintptr_t at = pointers.first; at < pointers.last; at += sizeof at)
      mix(*reinterpret_cast<uintptr_t *>(at));
    return hash | 1;
  }

  Block *apply_flat(Operand &operand) {
    Section section = section_of(region_, operand);
    if (!section.possible()) checks::impossible(region_, operand);
    Block *block = find(operand, section);
    if (is_update(item_.action)) update(operand, section, block);
    else if (is_exit(item_)) return leave(operand, section, block);
    else return enter(operand, section, block);
    return block;
  }

  // The block that holds the section, or null if none of it is present.
  Block *find(const Operand &operand, const Section &section) {
    if (section.span.empty())
      return section.span.first == operand.base ? table_.reached_from(operand.base)
                                                : table_.holding(section.span.first);
    Block *block = table_.overlapping(section.span);
    if (item_.action <= ACC_CREATE && !is_exit(item_))
      for (; block && checks::is_stale(*block, region_.place);
           block = table_.overlapping(section.span))
        patches_.flush(), unmap_block(device_, block, nullptr);
    if (block && item_.action <= ACC_COPYOUT && !is_exit(item_) &&
        block->born_in != region_.serial && !has_part_of(*block, section))
      checks::in_gaps(region_, operand, *block);
    if (!block || block->host.holds(section.span)) return block;
    // An over-estimated table runs into other memory, whose words give rows that are nobody's.
    bool may_be_no_row = is_estimated(operand) && block->born_in == region_.serial;
    bool lenient = ((item_.flags & ACC_IMPLICIT) && (!operand.is_row || may_be_no_row)) ||
                   item_.action == ACC_NO_CREATE;
    if (!lenient) checks::partly_present(region_, operand, section, *block);
    return block;
  }

  Block *enter(Operand &operand, const Section &section, Block *block) {
    bool as_it_is =
        !block && !section.span.empty() && device_.reaches(pointer_to(section.span.first));
    bool wanted = !block && !as_it_is && !section.span.empty() && item_.action != ACC_NO_CREATE;
    if (wanted && item_.action == ACC_PRESENT)
      checks::not_present(region_, item_.name, describe(region_, operand), section.span);
    if (wanted && (item_.flags & ACC_INFERRED) && !assumptions_hold(region_)) return nullptr;
    if (wanted) block = create(operand, section);
    if (block && block->freed_by) checks::freed(*block, region_.place);
    if (block && !section.span.empty() && block->host.holds(section.span))
      give_values(operand, section, *block);
    operand.block = block;
    if (block && (item_.flags & ACC_PERMANENT)) block->permanent = true;
    else if (block) (has_exit_half(item_) ? block->structured : block->dynamic)++;
    if (!block && !as_it_is) return nullptr;
    if (has_exit_half(item_)) region_.holds.push_back(operand);
    attach(operand, has_exit_half(item_) ? region_.holds.size() - 1 : -1);
    if (wanted) attach_earlier_members(*block);
    return block;
  }

  Block *create(const Operand &operand, const Section &section) {
    if (!is_estimated(operand)) checks::fits_allocation(region_, operand, section);
    // Operands of `enter data` leave one by one, so each needs reference counts of its own.
    Range room = item_.flags & ACC_DYNAMIC ? section.span : room_for(region_, section.span);
    Block *block = map_block(region_, operand, room);
    if (!section.dense()) block->parts = {section};
    bool arrives = copies_in(item_.action) && section.dense() && room == section.span;
    if (!arrives &&
        (program.device == ACC_CPU || program.check == ACC_CHECK_ALL || checks::is_shared(room)))
      fill(*block, room, POISON);
    return block;
  }

  void fill(Block &block, Range range, uint32_t word) {
    device_.fill(*region_.queue, block.translate(range.first), range.size(), word);
    device_.issue(*region_.queue);
  }

  // In `copyout(a) copyin(b)`, where the two are one array, `b` finds a block and must still copy.
  void give_values(const Operand &operand, const Section &section, Block &block) {
    bool is_new = block.born_in == region_.serial;
    if (is_new && !has_part_of(block, section)) block.parts.push_back(section);
    bool lacking = is_new && (!block.arrived.holds(section.span) || is_estimated(operand));
    if (operand
            .is_table) {  // pointers that are never attached keep the host's value: null, for one
      if (!lacking || block.rows_hash) return;
      device_.send_now(*region_.queue, block.translate(section.span.first),
                       pointer_to(section.span.first), section.span.size());
      block.defined = block.defined.hull(section.span);
    } else if (copies_in(item_.action) && (lacking || (item_.flags & ACC_ALWAYS_IN))) {
      transfer_.add(operand, block, section, TO_DEVICE);
    } else if (lacking && (item_.flags & ACC_ZERO)) {
      fill(block, section.span, 0), block.defined = block.defined.hull(section.span);
      return watch::zeroed(region_, block, section.span);
    } else {
      return;
    }
    if (section.dense() && section.span.size() > block.arrived.size()) block.arrived = section.span;
  }

  // `hold` is the operand's index in the region's holds, or -1.
  void attach(Operand operand, int hold) {
    if (!operand.pointer) return;
    if (patches_.attach(operand.pointer, pointer_size(operand), operand.block)) {
      if (hold >= 0) region_.holds[hold].attached = true;
    } else if (!operand.is_row) {
      operand.whole = hold;
      region_.unattached.push_back(operand);
    }
  }

  // In `copy(s.a[0:n], s)` the member comes before its parent.
  void attach_earlier_members(const Block &parent) {
    for (Operand &member : region_.unattached)
      if (parent.host.holds(member.pointer)) attach(member, member.whole), member.pointer = 0;
  }

  Block *leave(const Operand &operand, const Section &section, Block *block) {
    if (block && block->structured && (item_.flags & ACC_ONE_COUNT) &&
        (block->dynamic == 0 || (item_.flags & ACC_FINALIZE)))
      checks::still_held(region_, item_.name, *block);
    if (block && block->dynamic == 0) return block;
    if (operand.pointer) patches_.detach(operand.pointer, item_.flags & ACC_FINALIZE);
    if (!block) return nullptr;
    block->dynamic = item_.flags & ACC_FINALIZE ? 0 : block->dynamic - 1;
    bool last = unreferenced(*block);
    if (copies_out(item_) && !operand.is_table && !section.span.empty() &&
        block->host.holds(section.span)) {
      if (last || (item_.flags & ACC_ALWAYS_OUT)) transfer_.add(operand, *block, section, TO_HOST);
      else region_.uncopied.push_back(operand), region_.uncopied.back().block = block;
      block->uncopied = last ? nullptr : region_.place;
    }
    if (!last) return block;
    // In `copyout(a) delete(b)`, where the two are one array, it is `b` that ends the block.
    for (Operand &earlier : region_.uncopied)
      if (earlier.block == block)
        transfer_.add(earlier, *block, section_of(region_, earlier), TO_HOST),
            earlier.block = nullptr;
    if (!operand.is_row || operand.is_table) transfer_.close(), patches_.flush();
    unmap_block(device_, block, &region_);
    return nullptr;
  }

  void update(const Operand &operand, const Section &section, Block *block) {
    if (section.span.empty()) return;
    if (block && block->freed_by) checks::freed(*block, region_.place);
    if (block && !has_part_of(*block, section)) block->parts.push_back(section);
    if (block && block->host.holds(section.span))
      transfer_.add(operand, *block, section,
                    item_.action == ACC_UPDATE_HOST ? TO_HOST : TO_DEVICE);
    else if (!(item_.flags & ACC_IF_PRESENT) && !device_.reaches(pointer_to(section.span.first)))
      checks::not_present(region_, item_.name, describe(region_, operand), section.span);
  }

  Region &region_;
  Device &device_;
  PresentTable &table_;
  const acc_item &item_;
  Transfer transfer_;
  Patches patches_;
};

void attach_or_detach(Region &region, Operand operand) {
  const acc_item &item = *operand.item;
  if (!operand.pointer) operand.pointer = operand.base;  // a bare pointer is its own storage
  if (!operand.pointer) return;
  Patches patches(region);
  if (item.action == ACC_DETACH) return patches.detach(operand.pointer, item.flags & ACC_FINALIZE);
  uintptr_t value = *reinterpret_cast<uintptr_t *>(operand.pointer);
  Block *target = region.device->table.reached_from(value);
  if (!target && !(value && region.device->reaches(pointer_to(value)))) return;
  operand.attached = patches.attach(operand.pointer, pointer_size(operand), target);
  if (operand.attached && has_exit_half(item)) region.holds.push_back(operand);
}

uintptr_t use_device(Region &region, const Operand &operand) {
  Device &device = *region.device;
  device.finish(device.sync_queue);
  device.addresses_exported = true;
  Range span = section_of(region, operand).span;
  Block *block = span.empty() ? nullptr : device.table.overlapping(span);
  if (!block) block = device.table.reached_from(operand.base);
  if (block) return block->escaped = true, address(block->translate(operand.base));
  if (operand.base && !(operand.item->flags & ACC_IF_PRESENT) &&
      !device.reaches(pointer_to(operand.base)))
    checks::not_present(region, operand.item->name,
                        span.empty() ? operand.item->name : describe(region, operand), span);
  return operand.base;
}

Operand add_whole(Region &region, const acc_item &item, uintptr_t base, uintptr_t pointer,
                  size_t element, const Dimension *dimensions, int rank) {
  Operand whole = {&item,
                   base,
                   pointer,
                   element,
                   int(region.dimensions.size()),
                   rank,
                   int(region.wholes.size())};
  region.dimensions.insert(region.dimensions.end(), dimensions, dimensions + rank);
  region.wholes.push_back(whole);
  return whole;
}

// A pointer with no section names its own eight bytes. But courses write `exit data delete(p)` for
// what `enter data copyin(p[0:n])` made, so there it stands for its target, unless it is a block
// itself.
Operand bare_pointer(Region &region, Operand operand) {
  const PresentTable &table = region.device->table;
  const Block *own = table.holding(operand.base);
  if (!is_exit(*operand.item) ||
      (own && own->host.size() == sizeof(void *) && !table.attachments.count(operand.base)))
    return operand.pointer = 0, operand;
  const Block *target = table.reached_from(*reinterpret_cast<uintptr_t *>(operand.pointer));
  if (target) operand.base = target->host.first, operand.element = target->host.size();
  else operand.base = own && own->host.size() == sizeof(void *) ? operand.base : 0;
  return operand;
}

Block *apply_whole(Region &region, Operand whole) {
  if (whole.item->action == ACC_ATTACH || whole.item->action == ACC_DETACH)
    return attach_or_detach(region, whole), nullptr;
  if (whole.rank == 0 && whole.base && whole.pointer == whole.base)
    whole = bare_pointer(region, whole);
  return region.wholes[whole.whole].block =
             Clause(region, *whole.item).apply(whole, whole.item->indirect);
}

}  // namespace

Block *apply_clause(Region &region, const acc_item &item, uintptr_t base, Range range,
                    size_t element, Range certain) {
  acc_slot offset = range.first - base, size = element;
  bool elements = size > 0 && offset % size == 0 && range.size() % size == 0 &&
                  (offset || range.size() > element);
  if (offset && !elements) size = 1, elements = true;
  Dimension only = {0, elements ? offset / size : 0, elements ? acc_slot(range.size()) / size : 0,
                    size};
  Operand whole = add_whole(region, item, base, 0, elements ? size : range.size(), &only, elements);
  whole.certain = certain;
  return apply_whole(region, whole);
}

void apply_listed_clauses(Region &region) {
  for (size_t at = 0; at < region.wholes.size(); at++)
    if (region.wholes[at].item->action != ACC_USE_DEVICE) apply_whole(region, region.wholes[at]);
}

void add_spans(const Region &region, Operand operand, unsigned indirect,
               std::vector<Range> &spans) {
  indirect &= ~1u;
  if (!operand.base) return;
  if (!indirect) {
    if (!narrow(region, operand)) return;
    if (Section section = section_of(region, operand); section.possible())
      spans.push_back(section.span);
    return;
  }
  Rows rows(operand, indirect);
  if (!narrow(region, rows.table) || !section_of(region, rows.table).possible()) return;
  add_spans(region, rows.table, 0, spans);
  rows.for_each(region, [&](const Operand &row) { add_spans(region, row, rows.further, spans); });
}

// Every count falls before anything is copied, so that the order of the clauses makes no
// difference.
void leave_clauses(Region &region) {
  if (region.holds.empty()) return;
  for (Operand &hold : region.holds)
    if (hold.block) hold.block->structured--;
  Transfer transfer(region);
  for (Operand &hold : region.holds) {
    if (!hold.block || hold.is_table || !copies_out(*hold.item)) continue;
    bool is_held = !unreferenced(*hold.block) && !(hold.item->flags & ACC_ALWAYS_OUT);
    if (is_held && !(hold.item->flags & ACC_IMPLICIT)) hold.block->uncopied = region.place;
    if (is_held) continue;
    Section section = section_of(region, hold);
    if (!hold.block->host.holds(section.span))
      section = Section(hold.base, hold.block->host.clip(section.span));
    if (!section.span.empty()) transfer.add(hold, *hold.block, section, TO_HOST);
  }
  transfer.close();
  for (Operand &hold : region.holds)
    if (hold.block) hold.block->structured++;
  for (Operand &hold : region.holds)
    if (hold.block && (hold.block->structured--, unreferenced(*hold.block)))
      unmap_block(*region.device, hold.block, &region);
  Patches patches(region);
  for (Operand &hold : region.holds)
    if (hold.attached) patches.detach(hold.pointer, false);
}

}  // namespace acc

void acc_rt_data(acc_region *region, const acc_item *item, acc_slot *slots) {
  using namespace acc;
  if (!region->maps()) return;
  Locked locked(region->device->mutex);
  struct OperandSlots {  // see ir/slots.py
    acc_slot address, pointer, element_size;
    Dimension dimensions[Section::MOST_DIMENSIONS];
  } given;
  int rank = std::min(item->rank, Section::MOST_DIMENSIONS);
  memcpy(&given, slots, offsetof(OperandSlots, dimensions) + rank * sizeof(Dimension));
  auto &[address, pointer, element_size, dimensions] = given;
  Operand whole = add_whole(*region, *item, address, pointer, element_size, dimensions, rank);
  for (int at = 0; at < rank && !region->place->fortran; at++)
    if (dimensions[at].count < 0) checks::impossible(*region, whole);
  if (item->action == ACC_USE_DEVICE) slots[0] = use_device(*region, whole);
}
