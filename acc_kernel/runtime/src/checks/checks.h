// The checks that cost next to nothing, because they look at whole ranges and never at elements.
// A warning is given only for what is certain.
#pragma once

#include "../core/region.h"

namespace acc::checks {

// ---- faults.cpp: data that is not where the program says ----
[[noreturn]] void not_present(const Region &, const char *name, const std::string &section, Range,
                              int line = 0);
[[noreturn]] void partly_present(const Region &, const Operand &, const Section &, const Block &);
[[noreturn]] void in_gaps(const Region &, const Operand &, const Block &);
[[noreturn]] void member_absent(const Region &, const acc_use &, const char *member, const Block &);
[[noreturn]] void still_held(const Region &, const char *name, const Block &);
[[noreturn]] void unknown_size(const Region &, const acc_use &, uintptr_t base);
[[noreturn]] void impossible(const Region &, const Operand &);
void fits_allocation(const Region &, const Operand &, const Section &);
// Returns only if it is safe to go on.
void out_of_bounds(const Region &, const acc_use &, const Block &, uintptr_t base, Range,
                   bool writes);
// The host's memory was freed while the block was mapped, and `place` now needs it.
void freed(const Block &, const acc_place *place);
// The same, where `place` maps data. True if the block is to make way for it.
bool is_stale(const Block &, const acc_place *place);
void left_mapped(Block &);
void remember_unmapped(const Block &, const acc_place *);
std::string describe_use(const Region &, const acc_use &, uintptr_t base, Range);

// ---- accesses.cpp: the order of reads and writes ----
void copied(Region &, Block &, const Section &, Direction, trace::Row &);
// `acc_memcpy_to_device` or its like has read or written these device bytes.
void copied_bytes(Region &, Range, int kind);
// Checks the uses since the last launch.
void launching(Region &);
void unmapping(Block &, Region *);
void note_unread(Block &);
// The kind of finding for a kernel that reads bytes of this block that have never had a value.
const char *unset_kind(const Block &);

// ---- handovers.cpp: memory that goes to MPI, or back to Python ----
void share(Range);
bool is_shared(Range);
void handing_back(Range);
void note_use(const Region &, const Use &);
void note_copy(Block &, Range, Direction);
void note_departure(const Block &, Region &);

}  // namespace acc::checks
