// Memory that is slow to get, kept for reuse.
//
// Small requests come from slabs, in sizes that are powers of two. A large one has a chunk to
// itself, which waits for a request of about its size once it is given back.
#pragma once

#include "../core/base.h"

namespace acc {

enum class Memory { DEVICE, STAGING, MANAGED };

class Supplier {
 public:
  // Null if there is not that much.
  virtual char *reserve(Memory, size_t bytes) = 0;
  virtual void release(Memory, char *start, size_t bytes) = 0;
};

class Pool {
 public:
  // This many bytes on each side of whatever is taken can be read without a fault.
  static constexpr size_t MARGIN = 256;

  // What is taken is aligned to `grain`, a power of two up to MARGIN.
  Pool(Supplier &supplier, Memory kind, size_t grain)
      : supplier_(supplier), kind_(kind), grain_(grain) {}

  char *take(size_t bytes);  // or null
  void give(char *start, size_t bytes);
  // Releases the large chunks that are waiting.
  void trim();
  // Releases every chunk, in use or not. The pool cannot be used again.
  void release_all();
  bool owns(const void *) const;
  size_t reserved() const { return reserved_; }

 private:
  static constexpr size_t SLAB = 2 * MIB, LARGEST_SMALL = 256 * KIB;

  int size_class(size_t bytes) const;
  char *new_chunk(size_t bytes);

  Supplier &supplier_;
  Memory kind_;
  size_t grain_, reserved_ = 0, waiting_bytes_ = 0;
  Range slab_;  // what is left of the newest
  std::vector<char *> free_[20];
  std::map<uintptr_t, size_t> chunks_;
  std::multimap<size_t, char *> waiting_;
};

}  // namespace acc
