// A heap that is thrown away whole, for a process that runs one program after another.
//
// The C library's heap holds the driver's tables, which outlast a program. With a heap of its own,
// a program that writes past a block cannot reach them, its leaks end with it, and the next program
// finds none of its data. Only the allocator hook (heap.cpp) calls this, under its lock.
#pragma once

#include "base.h"

namespace acc::run_heap {

// Forgets every block, and gives the memory back. The first call reserves the addresses, and is
// false if they cannot be had.
bool empty();
// Where all its blocks lie. This needs no lock.
Range addresses();
// Null if there is not that much. An `alignment` of 0 is malloc's.
void *take(size_t bytes, size_t alignment, bool zeroed);
// What can be used from `start`. It is 0 unless `take` gave that, and it has not been given back.
size_t usable_size(const void *start);
void give(void *start);

}  // namespace acc::run_heap
