#include "present.h"

#include "heap.h"

namespace acc {

// Entries of one key are in order of age. Programs mostly remove the oldest or the newest.
static void erase_entry(std::multimap<uintptr_t, Block *> &map, uintptr_t key, Block *block) {
  auto oldest = map.lower_bound(key), newest = std::prev(map.upper_bound(key));
  while (oldest->second != block && newest->second != block) ++oldest, --newest;
  map.erase(oldest->second == block ? oldest : newest);
}

void PresentTable::insert(Block *block) {
  by_host_[block->host.first] = block;
  by_device_.insert({address(block->device), block});
  if (!block->host.holds(block->base)) by_base_.insert({block->base, block});
  heap::watch(block->host.first);
}

void PresentTable::erase(Block *block) {
  by_host_.erase(block->host.first);
  erase_entry(by_device_, address(block->device), block);
  if (!block->host.holds(block->base)) erase_entry(by_base_, block->base, block);
  attachments.erase(attachments.lower_bound(block->host.first),
                    attachments.lower_bound(block->host.last));
  rows_erased += block->is_row;
  heap::unwatch(block->host.first);
}

Block *PresentTable::overlapping(Range range) const {
  auto after = by_host_.upper_bound(range.first);
  if (after != by_host_.begin() && std::prev(after)->second->host.overlaps(range))
    return std::prev(after)->second;
  return after != by_host_.end() && after->first < range.last ? after->second : nullptr;
}

Block *PresentTable::reached_from(uintptr_t base) const {
  if (Block *block = holding(base)) return block;
  auto after = by_base_.upper_bound(base);
  return after != by_base_.begin() && (--after)->first == base ? after->second : nullptr;
}

Block *PresentTable::around_device(const void *device) const {
  auto after = by_device_.upper_bound(address(device));
  if (after == by_device_.begin()) return nullptr;
  Block *block = (--after)->second;
  return Range::of(block->device, block->host.size()).holds(address(device)) ? block : nullptr;
}

std::vector<Block *> PresentTable::within(Range range) const {
  std::vector<Block *> blocks;
  for (Block *block; !range.empty() && (block = overlapping(range)); range.first = block->host.last)
    blocks.push_back(block);
  return blocks;
}

}  // namespace acc
