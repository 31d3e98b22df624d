// The checks that look at single elements: instrumented launches, and under `--check` the state of
// every mapped byte.
#pragma once

#include <functional>

#include "../core/region.h"

#pragma GCC visibility push(default)
#include "acc_watch.h"
#pragma GCC visibility pop

namespace acc::watch {

// A kernel, a copy or a statement of the host that wrote some bytes.
struct Writer {
  const acc_place *place = nullptr;
  Queue *queue = nullptr;  // null if nothing can overtake it
  uint64_t step = 0;
  const char *name = "";               // by which it knows the bytes
  const acc_place *lost_at = nullptr;  // the directive that lost what it wrote
  const char *dropped = nullptr;       // if that ended their block, the block's name
  bool only_zeroes = false;            // for `zero:`, so a copy to the device loses nothing
};

// The State of each byte of a block. It outlives the block while the host's bytes are wrong.
//
// Kernels change the states in device memory and the host changes them in its own, so they move
// between the two in chunks, when they are needed.
class Elements {
 public:
  Elements(Device &, Block &);
  // A part of one whose block has left the device.
  Elements(const Elements &whole, Range part);
  ~Elements();

  const Block described;  // as it was mapped
  const Range host;
  const std::string &section = described.section;
  Block *block;  // null once it has left the device
  const char *const name;
  const acc_place *const mapped, *unmapped = nullptr;
  std::vector<Writer> writers{1};  // by the number in a State; 0 is nobody known
  std::vector<Writer> readers{1};  // the queued launches, by the number in `Area::readers`

  // ---- elements.cpp ----
  bool followed() const;
  // Whether code that we cannot see may use the device's copy.
  bool exported() const;
  // Whether a read of the host's bytes in this range may be a fault, once the block has left.
  bool has_faults(Range) const;
  void copied(Region &, const Section &, Direction);
  void zeroed(Region &, Range);
  // Fills in the area's states, if there is room for them. `writes_as` is the kernel's name for
  // the block, or null if it does not write it.
  void before_launch(Queue &, Area &, const acc_place *kernel, const char *writes_as);
  // Whether the device's bytes may still be new memory's filling.
  bool is_poisoned(Queue &, Range);
  // Gives a finding if a kernel that reads this scalar gets a wrong value.
  void check_scalar(Region &, Range, const char *variable, int line);
  // For a kernel whose writes were not seen, given the device's bytes before and after it.
  void note_changes(Range, const std::string &before, const std::string &after, int writer);
  void set(Range, State, int writer = 0);
  // False if there is nothing left to find.
  bool leave_device(const acc_place *);

  // ---- lost_values.cpp ----
  // To be called before the bytes move, and `copied` afterwards.
  void copying(const Section &, Direction);
  // Takes over what is wrong with the host's bytes from a block that has left the device.
  void inherit(Elements &departed);
  // The finding for a read of a byte that has this state. It lacks the `element`.
  Diagnostic wrong_value(unsigned char state, bool on_host, const acc_place *here,
                         const char *variable) const;
  // Gives a finding if the host's value of this scalar is wrong.
  void check_taken(const Region &, const acc_use &, Range);
  // True once for each fault.
  bool is_first_to_read(unsigned char state, const acc_place *reader) const;

  // ---- host_accesses.cpp ----
  // `number` is false for a struct or a run of bytes, parts of which may rightly have no value.
  void host_access(Range, bool writes, bool number, const void *caller);

 private:
  enum Chunk : unsigned char { ON_DEVICE, IN_STEP, CHANGED, HOST_WROTE };
  static constexpr size_t CHUNK = 64 * KIB;

  Range chunk_range(size_t chunk) const;
  // The states of these bytes, up to date.
  unsigned char *states(Range, Chunk becomes);
  void forget_equal(Range, State);
  void forget_exported(Range);
  void note_library_writes(Range);
  void forget_rewritten(Range);
  void forget_attached(Range);
  unsigned char after_copy(unsigned char state, Direction, const acc_place *copy, int sender);
  size_t element_size() const;
  int number_of(Writer);
  unsigned unordered_before(const Queue &, const std::vector<Writer> &) const;
  void follow_readers(Queue &, Area &, const acc_place *kernel);
  void free_device_tables();
  void check_copies_under_way(Range, bool writes, const void *caller);
  void report_host_read(uintptr_t at, unsigned char state, const void *caller);

  Device &device_;
  std::vector<unsigned char> states_;
  std::vector<Chunk> chunks_;
  char *device_states_ = nullptr, *device_readers_ = nullptr;
  // The host's bytes as kernels last found them. If one differs, a library has written it since.
  std::vector<char> seen_;
  std::vector<Access> copies_under_way_;  // ACC_WRITES is of the host's memory
  bool lost_ = false;                     // a kernel has run without the states
  bool gets_late_copies_ = false;         // a copy to the host has been asynchronous
  size_t launches_ = 0;
  bool sends_news_ = false;  // the copy under way has bytes that the host has changed
  const void *last_caller_ = nullptr, *reported_caller_[2] = {};
  int last_writer_ = 0;
};

// ---- elements.cpp: these do nothing without `--check` ----
void mapped(Device &, Block &);
void copying(Region &, Block &, const Section &, Direction);
void copied(Region &, Block &, const Section &, Direction);
void zeroed(Region &, Block &, Range);
void unmapping(Device &, Block &, const acc_place *);
// The region uses the host's own copy of a scalar.
void taking(Region &, const acc_use &, Range, bool writes);
Elements *elements_of(Device &, const Block &);
// For the runtime's own needs. Null if it would leave too little for the program.
char *spare_memory(Device &, Queue &, size_t bytes);
void read_back(Device &, Queue &, void *host, const char *device, size_t bytes);

// The device whose mutex guards `tracked`, which is in the order of host addresses.
extern Device *tracker;
std::map<uintptr_t, Elements *> &tracked();
// Raised whenever `tracked` gains an entry.
extern unsigned generation;
// Those of its entries whose blocks have left the device.
extern unsigned departed;
void drop_departed(Range, Elements *heir = nullptr);

// ---- findings.cpp ----
// As the user would write it: "u(3,17)".
std::string element_name(const Block &, uintptr_t);
struct Launched {
  Region &region;
  const acc_kernel &kernel;
  const acc_watched &watched;
  const Launch &launch;                // with the host's copy of its tables
  const std::vector<Block *> &blocks;  // for each area; null where there is none
};
// A stray access stops the program, unless it is harmless.
void report(const Launched &, int site, Fault, const Finding &);
void report_unchecked(const acc_place *, const char *variable, const char *what, const char *why);
constexpr char NO_ROOM[] = "there is no room for the shadow memory";
// The hazard of a region that touches `element`, which a queue may still be writing.
Diagnostic unordered_with(const Writer &, const Region &, const char *name,
                          const std::string &element);

// ---- long_launches.cpp ----
// While one exists, another thread may call `tell` now and then.
struct LongLaunch {
  explicit LongLaunch(std::function<void()> tell);
  ~LongLaunch();
  const std::function<void()> tell;
};

// ---- verify.cpp: only for a region that has a `verification` ----
void verify_launching(Region &);
void verify_ending(Region &);

}  // namespace acc::watch
