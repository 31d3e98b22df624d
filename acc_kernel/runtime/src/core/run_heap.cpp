// Blocks lie one after another, each behind a header. Their sizes are rounded up to one of four in
// each doubling, and a block that is given back waits in a list for the next request of its size.
#include "run_heap.h"

#include <sys/mman.h>

namespace acc::run_heap {
namespace {

constexpr size_t ADDRESSES = MIB * MIB, LEAST_GROWTH = MIB;
// A multiple of the page size of every Linux.
constexpr size_t WHOLE_PAGES = 64 * KIB;
// Given-back blocks keep their pages up to this size and total, since fresh pages are slow to
// touch. These are the C library's limits, so that a program takes as long with either heap.
constexpr size_t LARGEST_WAITING = 32 * MIB, MOST_WAITING = 64 * MIB;
constexpr int SIZES = 4 * 40;

struct Header {
  uint32_t seal;  // `seal_of` it while the block is in use
  uint32_t size_index;
  size_t padding;  // bytes between the block's start and this, for alignment
};

// The start of a block that has been given back. It lies where an unpadded header did.
struct Waiting {
  uint32_t no_seal;
  bool has_pages;  // if not, its `inner_pages` are zero
  Waiting *next;
};
static_assert(sizeof(Header) == 16 && sizeof(Waiting) == 16, "malloc's alignment");

ACC_LASTING Range reserved;
uintptr_t next_block, writable_end;
Waiting *waiting[SIZES];
size_t waiting_bytes;

uint32_t seal_of(const Header *header) { return uint32_t(address(header) * 2654435761u) | 1; }

// 64, 80, 96, 112, 128, 160 and so on.
size_t size_at(int index) { return size_t(4 + index % 4) << (4 + index / 4); }

int index_for(size_t bytes) {
  if (bytes <= size_at(0)) return 0;
  int doublings = 63 - __builtin_clzll(bytes - 1) - 6;
  return 4 * doublings + ((bytes - 1) >> (4 + doublings)) - 3;
}

Range inner_pages(uintptr_t block, size_t size) {
  return {round_up(block + sizeof(Waiting), WHOLE_PAGES),
          (block + size) / WHOLE_PAGES * WHOLE_PAGES};
}

// Making pages writable is what Linux refuses when a request is beyond the machine's memory.
uintptr_t new_block(size_t size) {
  uintptr_t end = next_block + size;
  if (end > writable_end) {
    size_t growth = round_up(end - writable_end, LEAST_GROWTH);
    if (growth > reserved.last - writable_end ||
        mprotect(pointer_to(writable_end), growth, PROT_READ | PROT_WRITE))
      return 0;
    writable_end += growth;
  }
  return std::exchange(next_block, end);
}

uintptr_t waiting_block(int index, bool zeroed) {
  Waiting *block = waiting[index];
  waiting[index] = block->next;
  Range whole = Range::of(block, size_at(index));
  Range clean = {whole.last, whole.last};
  if (block->has_pages) waiting_bytes -= whole.size();
  else clean = inner_pages(whole.first, whole.size());
  if (zeroed) {
    memset(pointer_to(whole.first), 0, clean.first - whole.first);
    memset(pointer_to(clean.last), 0, whole.last - clean.last);
  }
  return whole.first;
}

}  // namespace

bool empty() {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | (reserved.empty() ? 0 : MAP_FIXED);
  void *start = mmap(pointer_to(reserved.first), ADDRESSES, PROT_NONE, flags, -1, 0);
  if (start == MAP_FAILED) return false;
  reserved = Range::of(start, ADDRESSES);
  // What is written just before the first block then does no more harm than in any other heap.
  writable_end = reserved.first, next_block = reserved.first + WHOLE_PAGES;
  std::fill_n(waiting, SIZES, nullptr);
  waiting_bytes = 0;
  return true;
}

Range addresses() { return reserved; }

void *take(size_t bytes, size_t alignment, bool zeroed) {
  if (bytes > ADDRESSES || alignment > ADDRESSES) return nullptr;
  alignment = std::max(round_up(alignment, sizeof(Header)), sizeof(Header));
  int index = index_for(std::max<size_t>(bytes, 1) + alignment);
  uintptr_t block = waiting[index] ? waiting_block(index, zeroed) : new_block(size_at(index));
  if (!block) return nullptr;
  auto *header = reinterpret_cast<Header *>(round_up(block + sizeof(Header), alignment)) - 1;
  *header = {seal_of(header), uint32_t(index), address(header) - block};
  return header + 1;
}

size_t usable_size(const void *start) {
  const Header *header = static_cast<const Header *>(start) - 1;
  if (!Range{reserved.first, next_block}.holds(address(header))) return 0;
  if (header->seal != seal_of(header) || header->size_index >= SIZES) return 0;
  size_t size = size_at(header->size_index) - sizeof(Header);
  return header->padding < size ? size - header->padding : 0;
}

void give(void *start) {
  Header *header = static_cast<Header *>(start) - 1;
  const int index = header->size_index;
  const uintptr_t block = address(header) - header->padding;
  const size_t size = size_at(index);
  const Range pages = inner_pages(block, size);
  header->seal = 0;
  bool keeps_pages = pages.empty() ||
                     (size <= LARGEST_WAITING && waiting_bytes + size <= MOST_WAITING) ||
                     madvise(pointer_to(pages.first), pages.size(), MADV_DONTNEED);
  if (keeps_pages) waiting_bytes += size;
  waiting[index] = new (pointer_to(block)) Waiting{0, keeps_pages, waiting[index]};
}

}  // namespace acc::run_heap
