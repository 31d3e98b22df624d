// The record of a run, in a mapped file that outlives a crash. execution/trace.py reads it.
//
// The file is a Header, which holds the timeline, and then records, which are only appended. Totals
// are exact, and are kept in place in their Row. The timeline has a fixed size: when it is full,
// neighbouring bars are merged, but never the first or the latest ones.
#pragma once

#include "base.h"
#include "host_time.h"

namespace acc::trace {

enum Kind : int64_t {
  KERNEL,
  TO_DEVICE,
  TO_HOST,
  WAIT,
  RANGE,
  LIFETIME,
  START_UP,
  ALLOCATION,
  DIAGNOSTIC,
  OBJECT,
  STACK
};

// Totals for one thing at one place. Its name, file and directive follow, each ending in a null.
struct Row {
  int64_t kind, size;  // as every record starts
  int64_t line, implicit;
  int64_t count, bytes, nanoseconds, unused;
  int64_t grid[3], block[3];
  int64_t registers, shared_bytes, local_bytes, occupancy;  // -1 if unknown; the last in millionths
  double single_operations, double_operations, atomics, bytes_requested, bytes_touched;
  int64_t doubts;  // these six are the totals of a kernel's acc_work
  int64_t sections_vary;
  char section[112];  // the last one moved

  const char *name() const { return reinterpret_cast<const char *>(this + 1); }
  const char *file() const { return name() + strlen(name()) + 1; }
};

// Totals for the samples with one call stack. Its frames follow, innermost first: each is the
// number of an OBJECT, which has a file's path, above an offset into that.
struct Stack {
  static constexpr int OFFSET_BITS = 48;
  int64_t kind, size;
  int64_t samples, nanoseconds, in_page_faults;

  const int64_t *begin() const { return reinterpret_cast<const int64_t *>(this + 1); }
  const int64_t *end() const { return begin() + (size - sizeof *this) / sizeof(int64_t); }
};

// What a device can do in a second: bytes of its memory, and floating-point operations. 0 if
// unknown.
struct Peaks {
  int64_t bandwidth, single_operations, double_operations;
};

// Whether anyone will read times. If not, back ends do not take them.
extern bool timed;
// Whether there is a file. If not, diagnostics are printed.
extern bool recorded;

void open();
void finish();
Time began();
host::Stopwatch &stopwatch();
// Lets go of the file. Only a renewal of the runtime may follow.
void close();
void mark_stopped();
void mark_shared();
void describe_device(int kind, const char *name, int units, Peaks);

// The row for these; `name` is told apart by its address. `place` may be null.
Row *row(Kind, const acc_place *place, const char *name);
void count_launch(Row *, const acc_shape &, int queue);
void count_transfer(Row *, size_t bytes, const std::string &section, bool implicit, int queue);
// `memory` is "host" or "device".
void count_allocation(const acc_place *, const char *memory, size_t bytes, Time);
void count_unused(Row *);
// Adds to the timeline, and to the row's time.
void bar(Row *, Time start, Time end, int queue, size_t bytes = 0);
void memory_changed(int64_t bytes);
// The kernel that is running, or null: a crash is blamed on it.
void running(const Row *);
// If the program ends before `kernel_ended`, the time from now on is this kernel's. Null stands for
// one of several that were queued. A second call changes the kernel, and keeps the time.
void kernel_in_progress(const Row *);
void kernel_ended();
void object(const char *path);
// A new one, or null. A signal handler may call it, if its thread is not inside the runtime.
Stack *stack(const int64_t *frames, int count);
// Fields that each end in a null.
void diagnostic(const std::string &fields);

// NV_ACC_NOTIFY and NV_ACC_TIME, in trace_print.cpp.
enum Notice {
  NOTIFY_LAUNCH = 1,
  NOTIFY_TRANSFER = 2,
  NOTIFY_REGION = 4,
  NOTIFY_WAIT = 8,
  NOTIFY_MEMORY = 16
};
extern unsigned notices;
void notify(const char *what, const char *file, int line, int queue, const std::string &details);
void print_totals(std::vector<const Row *> rows);

}  // namespace acc::trace
