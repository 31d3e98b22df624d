// A directive while it is being executed. Its vectors keep their capacity for the next region of
// the same depth, so a launch allocates nothing.
#pragma once

#include "../devices/device.h"

namespace acc {

// An operand of a clause, or one row of it if it is reached through pointers.
struct Operand {
  const acc_item *item;
  uintptr_t base, pointer;  // `pointer` is the address of the pointer to attach, or 0
  size_t element;
  int first_dimension, rank;  // in Region::dimensions
  int whole;                  // in Region::wholes: the operand as the user wrote it
  bool is_table = false;      // of pointers to rows
  bool is_row = false;
  Block *block = nullptr;
  bool attached = false;
  Range narrowed = {}, certain = {};  // of an ACC_ESTIMATED one: what is mapped, and what must be
};

// A variable that the region's kernels use. The ranges are those of its acc_reach; once the region
// is mapped, `range` is within the block.
struct Use {
  const acc_use *use;
  Block *block;  // null where the host's memory is used as it is
  Range range;
  int flags;
  uintptr_t base;
  Range read = {}, written = {};
  size_t row = 1;
  uint64_t layout = 0;
  bool has_certain = false;    // if `certain` is empty all the same, its loops do not run
  acc_slot *device = nullptr;  // where the launcher wants the device address

  Range certain() const { return read.hull(written); }
  // `certain`, in whole rows.
  Range certain_rows() const;
  // Whether `range` may have bytes that are not the variable's.
  bool is_estimate() const { return (flags & ACC_UNBOUNDED) && !certain_rows().holds(range); }
};

namespace watch {
struct Verification;
}

}  // namespace acc

struct acc_region {
  const acc_place *place;
  acc::Device *device;  // null on the host
  acc::Queue *queue;
  uint64_t serial;
  bool ending;

  std::vector<acc::Dimension> dimensions;
  std::vector<acc::Operand> wholes;
  std::vector<acc::Operand> holds;  // each has raised a structured count, or attached a pointer
  std::vector<acc::Operand> unattached;  // their parents may come in a later clause
  std::vector<acc::Use> uses;
  size_t uses_launched, launches;
  acc::host::Activity host_activity;   // that which it has interrupted
  const acc_work *work = nullptr;      // of its next launch
  std::vector<acc::Range> assumed;     // by acc_rt_assume
  std::vector<acc::Range> planned;     // the blocks that it is to make, in order; see overlaps.cpp
  std::vector<acc::Operand> uncopied;  // `exit data copyout`, which has not ended its block

  struct Loan {
    acc::Range host;
    char *memory;
    const char *name;
  };
  std::vector<Loan> cells, scratch;
  std::vector<std::pair<void *, std::string>> preserved;

  acc::watch::Verification *verification = nullptr;

  bool maps() const { return device && !device->shares_memory; }
};

namespace acc {

using Region = acc_region;

// ---- region.cpp ----
// The open regions of this thread, outermost first, up to a null.
Region *const *open_regions();
// The queue that an `async` or `wait` argument means.
int resolve_queue(int id, const acc_place *);
void apply_declares(Device &, const acc_program &);

// A region for the length of an API call.
class Call {
 public:
  Call(const char *routine, const void *caller, int queue = ACC_SYNC)
      : region(*acc_rt_begin(place_of_call(routine, caller), 1, queue)) {}
  ~Call() { acc_rt_end(); }

  Region &region;
};

// ---- clauses.cpp ----
// Applies a clause to some contiguous bytes. Returns their block, if they are present afterwards.
// `certain` is for an ACC_ESTIMATED one.
Block *apply_clause(Region &, const acc_item &, uintptr_t base, Range, size_t element,
                    Range certain = {});
void apply_listed_clauses(Region &);
void leave_clauses(Region &);
// What an operand covers: itself, or its table of pointers and each row.
void add_spans(const Region &, Operand, unsigned indirect, std::vector<Range> &);

// ---- uses.cpp ----
// What a variable would have mapped if it were absent; empty if it maps nothing.
Range range_to_map(const Region &, const Use &);
// Whether the device agrees with the host about all that acc_rt_assume has named.
bool assumptions_hold(Region &);

// ---- overlaps.cpp ----
// The block to make for absent bytes: they, and whatever else of the directive's overlaps them.
Range room_for(Region &, Range);

// ---- estimates.cpp ----
// The part of an estimated range that can belong to the array at `base`, in whole elements.
Range narrowed(const Region &, uintptr_t base, Range estimate, Range certain, size_t element);
// Copies an estimated operand's elements that lie outside its `certain` part.
void move_margin(Region &, Block &, Range, size_t element, Direction, Purpose);

// ---- mapping.cpp ----
Section section_of(const Region &, const Operand &);
std::string describe(const Region &, const Operand &);
// With `device`, the block is in the program's own device memory.
Block *map_block(Region &, const Operand &, Range, char *device = nullptr);
// `region` may be null.
void unmap_block(Device &, Block *, Region *region);
void end_lifetime(Block &);

// The copies of one operand in one direction, which the report counts as one.
class Transfer {
 public:
  explicit Transfer(Region &region) : region_(region) {}
  ~Transfer() { close(); }
  void add(const Operand &, Block &, const Section &, Direction);
  void close();

 private:
  Region &region_;
  trace::Row *row_ = nullptr;
  int whole_ = 0;
  size_t bytes_ = 0;
};

// Changes to the device copies of pointers. Those that lie side by side go in one copy.
class Patches {
 public:
  explicit Patches(Region &region) : region_(region) {}
  ~Patches() { flush(); }
  // False if the pointer itself is not present. `target` is null if the address stays as it is.
  bool attach(uintptr_t pointer, int size, Block *target);
  void detach(uintptr_t pointer, bool finalize);
  void flush();

 private:
  void write(Block &parent, uintptr_t pointer, int size, uintptr_t value);

  Region &region_;
  Block *parent_ = nullptr;
  uintptr_t first_ = 0;
  std::string bytes_;
};

// ---- nvtx.cpp ----
void end_open_ranges();

}  // namespace acc
