// What every file of the runtime uses.
//
//   core/     what launchers call (region, clauses, uses, launch) and what programs call (api*);
//             which host bytes are on a device (present, section), and how large a new block is
//             (overlaps, estimates); the allocator hook (heap); what is told (trace, diagnostic);
//             where the host's time goes (host_time, sampler);
//             serving one program after another (renewal, run_heap)
//   devices/  what all devices share (device, queues, transfer), and the back ends (cpu, gpu)
//   checks/   checks of whole ranges (checks.h), and of single elements (watch.h)
//
// Nothing here has a static destructor: a program's own destructors may still call us.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#pragma GCC visibility push(default)
#include "acc_abi.h"
#include "acc_runner.h"
#include "openacc.h"
#pragma GCC visibility pop

#define ACC_EXPORT extern "C" __attribute__((visibility("default")))
// Marks a variable that keeps its value from one program to the next: see renewal.cpp.
#define ACC_LASTING __attribute__((section("acc_lasting"), aligned(sizeof(void *))))

namespace acc {

using Time = int64_t;  // nanoseconds on the monotonic clock
constexpr Time MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND;
constexpr size_t KIB = 1024, MIB = KIB * KIB;
constexpr int MOST_DEVICES = 16;

// The executable and each shared library from `acc cc` bring one. They agree on the settings.
std::vector<const acc_program *> &linked_programs();
extern acc_program program;

inline uintptr_t address(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }
inline char *pointer_to(uintptr_t address) { return reinterpret_cast<char *>(address); }
inline size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

// The addresses from `first` up to, but without, `last`.
struct Range {
  uintptr_t first = 0, last = 0;

  static Range of(const void *start, size_t bytes) {
    return {address(start), address(start) + bytes};
  }
  size_t size() const { return last - first; }
  bool empty() const { return last <= first; }
  bool holds(uintptr_t at) const { return first <= at && at < last; }
  bool holds(Range other) const { return first <= other.first && other.last <= last; }
  bool overlaps(Range other) const { return !clip(other).empty(); }
  bool operator==(Range other) const { return first == other.first && last == other.last; }
  Range clip(Range other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
  Range hull(Range other) const {
    if (other.empty()) return *this;
    return empty() ? other : Range{std::min(first, other.first), std::max(last, other.last)};
  }
};

// How deep this thread is in the runtime. The allocator hook leaves our own allocations alone.
extern __thread int depth_inside __attribute__((tls_model("initial-exec")));

class Mutex {
 public:
  void lock() { ++depth_inside, pthread_mutex_lock(&mutex_); }
  bool try_lock() { return pthread_mutex_trylock(&mutex_) == 0 && ++depth_inside; }
  void unlock() { pthread_mutex_unlock(&mutex_), --depth_inside; }

 private:
  pthread_mutex_t mutex_ = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
};

class Locked {
 public:
  explicit Locked(Mutex &mutex) : mutex_(mutex) { mutex_.lock(); }
  Locked(const Locked &) = delete;
  ~Locked() { mutex_.unlock(); }

 private:
  Mutex &mutex_;
};

Time now();
std::string vformat(const char *pattern, va_list arguments);
std::string format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
std::string format_bytes(size_t bytes);

// The variable ACC_`name`, under one of the prefixes that NVIDIA's compilers have used; or null.
const char *vendor_setting(const char *name);
// A number such as "4096", "512M" or "4GB"; 0 for null, or if it is no number.
size_t parse_size(const char *text);
// What this process may use: a container's quota counts.
int usable_cores();
size_t usable_memory();
// Whether the page with this address can be used without a page fault.
bool is_resident(uintptr_t);
// Whether writing there takes a page fault, as it does in resident memory that has only been read.
bool faults_when_written(volatile char *);
// Has the page faults of memory that is about to be written now, and gives their time.
Time touch_pages(volatile char *start, size_t bytes);

}  // namespace acc
