// The present table: which bytes of the host have a copy on a device.
#pragma once

#include "base.h"
#include "section.h"
#include "trace.h"

namespace acc {

struct Queue;

// A read or a write of a block by a kernel or a copy. `flags` are those of an acc_use.
struct Access {
  Range range;    // covers all that it touches
  Range certain;  // empty, or both its ends are touched
  int flags;
  const acc_place *place;
  int line;
  Queue *queue;
  uint64_t step;
};

struct Block {
  Range host;
  char *device = nullptr;
  uintptr_t base = 0;  // the array or pointer that it is a section of
  long structured = 0, dynamic = 0;
  bool permanent = false;  // no count brings it to an end: `declare`, acc_map_data
  bool borrowed = false;   // its device memory is the program's
  bool is_row = false;     // reached through a table of pointers: `a[0:n][0:m]` of a `T **a`
  bool inferred = false;   // its size comes from subscripts, and not from the program's own words
  bool estimated = false;  // it may have bytes of the host's other variables
  std::shared_ptr<char[]> sent;  // what the device was given, where that is so
  std::vector<Section> parts;    // if it has gaps that no clause has named: the sections that have
  uint64_t rows_hash = 0;        // of such a table, when all its rows were last seen to be present

  // For messages and the timeline.
  const char *name = nullptr;
  std::string section;
  const acc_place *place = nullptr;
  Time born = 0;
  uint64_t born_in = 0;               // the serial number of the region
  long long lower = 0;                // the index of its first element, if it has one dimension
  size_t element = 0;                 // the size of that element; else 0
  std::vector<Dimension> dimensions;  // only under `--check` and `--verify`

  // For checks.cpp.
  Range arrived;                        // copied in, with no gaps, by the directive that made it
  Range defined;                        // what lies outside has never been given a value
  bool escaped = false;                 // its device address is known to code that we cannot follow
  bool changed = true;                  // the device's bytes may differ from the last copied
  trace::Row *unread = nullptr;         // the last copy to the device, until something reads it
  const acc_place *freed_by = nullptr;  // the host's memory is gone
  const acc_place *uncopied = nullptr;  // the last `copyout` that a count kept from copying
  std::vector<Access> unfinished;       // queued, and not waited for

  // For handovers.cpp: the last write on each side, until anything is copied.
  struct Change {
    Range range;
    const acc_place *place = nullptr;
    const char *name = "";
    bool is_certain = false;  // both ends of the range are written
  };
  Change unreturned, received;  // by a kernel, and by MPI

  char *translate(uintptr_t at) const { return pointer_to(address(device) + (at - host.first)); }
};

// A pointer inside a block, whose device copy holds a device address.
struct Attachment {
  long count;
  uintptr_t value;
  int size;
};

class PresentTable {
 public:
  void insert(Block *);
  void erase(Block *);

  // The lowest block that overlaps the range.
  Block *overlapping(Range) const;
  Block *holding(uintptr_t at) const { return overlapping({at, at + 1}); }
  // The block around `base`, or else the newest that is a section of it.
  Block *reached_from(uintptr_t base) const;
  Block *around_device(const void *) const;
  std::vector<Block *> within(Range) const;

  std::map<uintptr_t, Attachment> attachments;  // by the pointer's host address
  uint64_t rows_erased = 0;

 private:
  std::map<uintptr_t, Block *> by_host_;
  std::multimap<uintptr_t, Block *> by_device_, by_base_;
};

constexpr Range EVERYWHERE = {0, UINTPTR_MAX};

}  // namespace acc
