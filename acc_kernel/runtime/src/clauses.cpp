// What each data clause does to the present table and its two reference counts.
#include "checks.h"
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
bool unreferenced(const Block &block) {
  return block.structured == 0 && block.dynamic == 0 && !block.permanent;
}
int pointer_size(const Operand &operand) {
  return operand.is_row ? sizeof(void *)
                        : std::max<int>(operand.item->pointer_size, sizeof(void *));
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
    if (!indirect) return apply_flat(operand);
    int split = __builtin_ctz(indirect);
    Operand table = operand, row = operand;
    table.rank = split, table.element = sizeof(void *), table.is_table = true;
    row.first_dimension += split, row.rank -= split, row.is_row = true;
    Section pointers = section_of(region_, table);
    if (!pointers.possible()) checks::impossible(region_, operand);
    Block *block = is_exit(item_) || is_update(item_.action) ? nullptr : apply_flat(table);
    // Kernel after kernel names the same matrix, and need not look up each row each time.
    bool cacheable =
        block && !(indirect >> split >> 1) && pointers.dense() && !(item_.flags & ACC_ALWAYS);
    uint64_t hash = cacheable ? hash_rows(pointers.span, row) : 0;
    if (hash && block->rows_hash == hash && is_compute()) return block;
    each_element(table, 0, table.base, [&](uintptr_t pointer) {
      row.pointer = pointer, row.base = *reinterpret_cast<uintptr_t *>(pointer);
      apply(row, indirect >> split);
    });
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

  template <class Visit>
  void each_element(const Operand &table, int depth, uintptr_t start, const Visit &visit) {
    if (depth == table.rank) return visit(start);
    Dimension d = region_.dimensions[table.first_dimension + depth];
    for (acc_slot at = 0; at < d.count; at++)
      each_element(table, depth + 1, start + (d.lower - d.array_lower + at) * d.stride, visit);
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
    if (!block || block->host.holds(section.span)) return block;
    bool lenient =
        ((item_.flags & ACC_IMPLICIT) && !operand.is_row) || item_.action == ACC_NO_CREATE;
    if (!lenient) checks::partly_present(region_, operand, section, *block);
    return block;
  }

  Block *enter(Operand &operand, const Section &section, Block *block) {
    bool as_it_is =
        !block && !section.span.empty() && device_.reaches(pointer_to(section.span.first));
    bool wanted = !block && !as_it_is && !section.span.empty() && item_.action != ACC_NO_CREATE;
    if (wanted && item_.action == ACC_PRESENT)
      checks::not_present(region_, item_.name, describe(region_, operand), section.span);
    if (wanted) block = create(operand, section);
    if (block && block->freed_by) checks::freed(*block, region_.place);
    // `copyout(a) copyin(b)`, where the two are one array, must still copy it in.
    bool alias = block && block->born_in == region_.serial && !block->arrived.holds(section.span);
    if (block && copies_in(item_.action) && !operand.is_table &&
        (alias || (item_.flags & ACC_ALWAYS)) && block->host.holds(section.span) &&
        !section.span.empty()) {
      transfer_.add(operand, *block, section, TO_DEVICE);
      if (section.dense() && section.span.size() > block->arrived.size())
        block->arrived = section.span;
    }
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
    checks::fits_allocation(region_, operand, section);
    Block *block = map_block(region_, operand, section.span);
    Queue &queue = *region_.queue;
    auto fill = [&](uint32_t word) {
      device_.fill(queue, block->device, block->host.size(), word), device_.issue(queue);
    };
    if (operand
            .is_table) {  // pointers that are never attached keep the host's value: null, for one
      device_.send_now(queue, block->device, pointer_to(block->host.first), block->host.size());
      block->arrived = block->defined = block->host;
    } else if (item_.flags & ACC_ZERO) {
      fill(0), block->defined = block->host;
    } else if (!(copies_in(item_.action) && section.dense()) &&
               (program.device == ACC_CPU || program.check == ACC_CHECK_ALL)) {
      fill(POISON);
    }
    return block;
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
    if (copies_out(item_) && !operand.is_table && (last || (item_.flags & ACC_ALWAYS)) &&
        !section.span.empty() && block->host.holds(section.span))
      transfer_.add(operand, *block, section, TO_HOST);
    if (!last) return block;
    if (!operand.is_row || operand.is_table) transfer_.close(), patches_.flush();
    unmap_block(device_, block, &region_);
    return nullptr;
  }

  void update(const Operand &operand, const Section &section, Block *block) {
    if (section.span.empty()) return;
    if (block && block->freed_by) checks::freed(*block, region_.place);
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
                    size_t element) {
  acc_slot offset = range.first - base, size = element;
  bool elements = size > 0 && offset % size == 0 && range.size() % size == 0 &&
                  (offset || range.size() > element);
  if (offset && !elements) size = 1, elements = true;
  Dimension only = {0, elements ? offset / size : 0, elements ? acc_slot(range.size()) / size : 0,
                    size};
  return apply_whole(
      region, add_whole(region, item, base, 0, elements ? size : range.size(), &only, elements));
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
    if (!unreferenced(*hold.block) && !(hold.item->flags & ACC_ALWAYS)) continue;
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
  Dimension dimensions[Section::MOST_DIMENSIONS];
  int rank = std::min(item->rank, Section::MOST_DIMENSIONS);
  memcpy(dimensions, slots + 3, rank * sizeof(Dimension));
  Operand whole = add_whole(*region, *item, slots[0], slots[1], slots[2], dimensions, rank);
  for (int at = 0; at < rank && !region->place->fortran; at++)
    if (dimensions[at].count < 0) checks::impossible(*region, whole);
  if (item->action == ACC_USE_DEVICE) slots[0] = use_device(*region, whole);
  else apply_whole(*region, whole);
}
