#include "pool.h"

#include "../core/allocations.h"
#include "../core/host_time.h"

namespace acc {

int Pool::size_class(size_t bytes) const {
  return 64 - __builtin_clzll(std::max(bytes, grain_) - 1);
}

char *Pool::new_chunk(size_t bytes) {
  host::Doing allocating(host::ALLOCATION);
  Time begun = now();
  bool follows_release = !waiting_.empty();  // of memory that does not fit
  // Chunks that nobody asks for again must not pile up on a GPU that others use too.
  if (waiting_bytes_ > std::max(256 * MIB, reserved_ / 2)) trim();
  char *start = supplier_.reserve(kind_, bytes);
  if (!start && !waiting_.empty()) trim(), start = supplier_.reserve(kind_, bytes);
  if (!start) return nullptr;
  if (follows_release && kind_ != Memory::STAGING) note_device_allocation(bytes, now() - begun);
  chunks_[address(start)] = bytes;
  reserved_ += bytes;
  return start + MARGIN;
}

char *Pool::take(size_t bytes) {
  if (bytes > SIZE_MAX / 2) return nullptr;
  if (bytes > LARGEST_SMALL) {
    size_t size = round_up(bytes + 2 * MARGIN, 64 * KIB);
    auto fit = waiting_.lower_bound(size);
    if (fit == waiting_.end() || fit->first > size + size / 4) return new_chunk(size);
    char *start = fit->second;
    waiting_bytes_ -= fit->first;
    waiting_.erase(fit);
    return start + MARGIN;
  }
  int power = size_class(bytes);
  if (!free_[power].empty()) {
    char *start = free_[power].back();
    free_[power].pop_back();
    return start;
  }
  size_t size = size_t(1) << power;
  if (slab_.size() < size) {
    char *start = new_chunk(SLAB);
    if (!start) return nullptr;
    slab_ = Range::of(start, SLAB - 2 * MARGIN);
  }
  slab_.first += size;
  return pointer_to(slab_.first - size);
}

void Pool::give(char *start, size_t bytes) {
  if (bytes <= LARGEST_SMALL) return free_[size_class(bytes)].push_back(start);
  size_t size = chunks_[address(start - MARGIN)];
  waiting_.insert({size, start - MARGIN});
  waiting_bytes_ += size;
}

void Pool::trim() {
  host::Doing freeing(host::ALLOCATION);
  for (auto [size, start] : waiting_) {
    supplier_.release(kind_, start, size);
    chunks_.erase(address(start));
  }
  reserved_ -= waiting_bytes_;
  waiting_bytes_ = 0;
  waiting_.clear();
}

void Pool::release_all() {
  for (auto [start, size] : chunks_) supplier_.release(kind_, pointer_to(start), size);
}

bool Pool::owns(const void *pointer) const {
  auto after = chunks_.upper_bound(address(pointer));
  if (after == chunks_.begin()) return false;
  --after;
  return address(pointer) < after->first + after->second;
}

}  // namespace acc
