// What clauses are made of: making and ending a block, copying a section, attaching a pointer.
#include <functional>

#include "../checks/checks.h"
#include "../checks/watch.h"

namespace acc {

Section section_of(const Region &region, const Operand &operand) {
  if (!operand.narrowed.empty()) return Section(operand.base, operand.narrowed);
  return Section(operand.base, operand.element, region.dimensions.data() + operand.first_dimension,
                 operand.rank);
}

std::string describe(const Region &region, const Operand &part) {
  const Operand &whole = region.wholes[part.whole];
  if (!*whole.item->name) return format("%zu bytes at %p", whole.element, pointer_to(whole.base));
  // An operand that the user did not write has no sections here, and in Fortran no known bounds.
  int rank = whole.item->rank == 0 && region.place->fortran ? 0 : whole.rank;
  return describe_section(whole.item->name, region.dimensions.data() + whole.first_dimension, rank,
                          region.place->fortran);
}

// Device memory is aligned as the host's is, up to this.
constexpr size_t HOST_ALIGNMENT = 16;

static void notify_memory(const char *what, const Block &block, const acc_place *place) {
  if (trace::notices & trace::NOTIFY_MEMORY)
    trace::notify(what, place->file, place->line, ACC_SYNC,
                  format(" variable=%s bytes=%zu", block.section.c_str(), block.host.size()));
}

static bool has_estimates(const Region &region) {
  auto estimated = [](const Operand &whole) { return whole.item->flags & ACC_ESTIMATED; };
  return std::any_of(region.wholes.begin(), region.wholes.end(), estimated) ||
         std::any_of(region.uses.begin(), region.uses.end(), std::mem_fn(&Use::is_estimate));
}

Block *map_block(Region &region, const Operand &operand, Range host, char *device) {
  auto *block = new Block;
  block->host = host, block->base = operand.base, block->is_row = operand.is_row;
  block->name = operand.item->name, block->section = describe(region, operand),
  block->place = region.place;
  block->born_in = region.serial;
  if (trace::recorded && !operand.is_row) block->born = now();
  block->inferred = operand.item->flags & ACC_INFERRED;
  // A block that others share is not shaped as this operand is, and may have their margins.
  bool is_own = device || host == section_of(region, operand).span;
  block->estimated = (operand.item->flags & ACC_ESTIMATED) || (!is_own && has_estimates(region));
  bool is_shaped = is_own && !block->estimated && (operand.item->rank || !region.place->fortran);
  if (operand.rank == 1 && !operand.is_table && is_shaped) {
    const Dimension &only = region.dimensions[operand.first_dimension];
    if (size_t(only.stride) == operand.element)
      block->lower = only.lower, block->element = operand.element;
  }
  size_t skew = host.first % HOST_ALIGNMENT;
  block->borrowed = device;
  block->device = device ? device
                         : region.device->allocate(*region.queue, host.size() + skew,
                                                   {region.place, block->section.c_str()}) +
                               skew;
  region.device->table.insert(block);
  if ((program.check == ACC_CHECK_ALL || program.verify) && is_shaped)
    block->dimensions.assign(region.dimensions.begin() + operand.first_dimension,
                             region.dimensions.begin() + operand.first_dimension + operand.rank);
  watch::mapped(*region.device, *block);
  notify_memory("allocate device data", *block, region.place);
  return block;
}

void end_lifetime(Block &block) {
  if (block.born)
    trace::bar(trace::row(trace::LIFETIME, block.place, block.name), block.born, now(), ACC_SYNC,
               block.host.size());
  block.born = 0;
}

void unmap_block(Device &device, Block *block, Region *region) {
  checks::unmapping(*block, region);
  watch::unmapping(device, *block, region ? region->place : nullptr);
  end_lifetime(*block);
  notify_memory("delete device data", *block, region ? region->place : block->place);
  device.table.erase(block);
  size_t skew = block->host.first % HOST_ALIGNMENT;
  if (!block->borrowed) device.deallocate(block->device - skew, block->host.size() + skew, nullptr);
  delete block;
}

void Transfer::add(const Operand &operand, Block &block, const Section &section,
                   Direction direction) {
  Device &device = *region_.device;
  if (direction == TO_HOST && block.freed_by) return checks::freed(block, region_.place);
  const char *name = *operand.item->name ? operand.item->name : block.name;
  if (row_ && (whole_ != operand.whole || row_->kind != trace::Kind(direction))) close();
  if (!row_) {
    row_ = trace::row(trace::Kind(direction), region_.place, name), whole_ = operand.whole,
    bytes_ = 0;
    device.begin_transfer(*region_.queue);
  }
  Purpose purpose = {region_.place, *name ? name : "data"};
  auto move_plainly = [&](const Section &part) {
    if (!part.span.empty())
      device.move(*region_.queue, direction, part, block.translate(part.span.first), purpose);
  };
  auto move = [&](const Section &part) {
    if (!(operand.item->flags & ACC_ESTIMATED)) return move_plainly(part);
    Range middle = part.span.clip(operand.certain);
    if (middle.empty()) middle = {part.span.last, part.span.last};
    move_plainly(Section(part.base, middle));
    for (Range margin : {Range{part.span.first, middle.first}, Range{middle.last, part.span.last}})
      if (!margin.empty()) move_margin(region_, block, margin, operand.element, direction, purpose);
  };
  watch::copying(region_, block, section, direction);
  // An attached pointer has one value on the host and another on the device, and keeps both.
  auto &attachments = device.table.attachments;
  auto next = section.dense() ? attachments.lower_bound(section.span.first) : attachments.end();
  if (next == attachments.end() || next->first >= section.span.last) {
    move(section);
  } else {
    uintptr_t from = section.span.first;
    for (; next != attachments.end() && next->first < section.span.last; ++next) {
      move(Section(section.base, {from, next->first}));
      from = next->first + next->second.size;
    }
    move(Section(section.base, {from, section.span.last}));
  }
  bytes_ += section.bytes();
  checks::copied(region_, block, section, direction, *row_);
  watch::copied(region_, block, section, direction);
}

void Transfer::close() {
  if (!row_) return;
  const Operand &whole = region_.wholes[whole_];
  trace::count_transfer(row_, bytes_, *whole.item->name ? describe(region_, whole) : "",
                        whole.item->flags & ACC_IMPLICIT, region_.queue->id);
  region_.device->end_transfer(*region_.queue, row_, bytes_);
  row_ = nullptr;
}

bool Patches::attach(uintptr_t pointer, int size, Block *target) {
  PresentTable &table = region_.device->table;
  Block *parent = pointer ? table.holding(pointer) : nullptr;
  if (!parent || !parent->host.holds(Range{pointer, pointer + size})) return false;
  uintptr_t value;
  memcpy(&value, pointer_to(pointer), sizeof value);
  if (target) value = address(target->translate(value)), target->escaped = true;
  Attachment &attachment = table.attachments[pointer];
  bool same = attachment.count > 0 && attachment.value == value;
  attachment = {same ? attachment.count + 1 : 1, value, size};
  if (!same || size > int(sizeof value))
    write(*parent, pointer, size, value);  // a descriptor's bounds may be new
  return true;
}

void Patches::detach(uintptr_t pointer, bool finalize) {
  PresentTable &table = region_.device->table;
  auto found = table.attachments.find(pointer);
  if (found == table.attachments.end() || (--found->second.count > 0 && !finalize)) return;
  int size = found->second.size;
  table.attachments.erase(found);
  Block &parent = *table.holding(pointer);
  if (parent.freed_by) return;
  uintptr_t value;
  memcpy(&value, pointer_to(pointer), sizeof value);
  write(parent, pointer, size, value);
}

void Patches::write(Block &parent, uintptr_t pointer, int size, uintptr_t value) {
  if (&parent != parent_ || pointer != first_ + bytes_.size())
    flush(), parent_ = &parent, first_ = pointer;
  bytes_.append(reinterpret_cast<char *>(&value), sizeof value)
      .append(pointer_to(pointer) + sizeof value, size - sizeof value);
  parent.defined = parent.defined.hull({pointer, pointer + size});
}

void Patches::flush() {
  if (parent_)
    region_.device->send_now(*region_.queue, parent_->translate(first_), bytes_.data(),
                             bytes_.size());
  parent_ = nullptr;
  bytes_.clear();
}

}  // namespace acc
