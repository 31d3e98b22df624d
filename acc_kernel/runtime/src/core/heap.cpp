// The tables here have a lock of their own, under which nothing else is called: the driver's
// threads allocate and free while one of ours holds a device and waits for them.
#include "heap.h"

#include <errno.h>
#include <link.h>
#include <malloc.h>

#include <atomic>
#include <new>

#include "allocations.h"
#include "run_heap.h"

extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);
}

namespace acc::heap {
namespace {

constexpr size_t LARGE = 64 * KIB;  // less is not worth pinning

template <class T> struct Unhooked {
  using value_type = T;
  Unhooked() = default;
  template <class U> Unhooked(const Unhooked<U> &) {}
  T *allocate(size_t count) {
    void *memory = __libc_malloc(count * sizeof(T));
    if (!memory) abort();
    return static_cast<T *>(memory);
  }
  void deallocate(T *memory, size_t) { __libc_free(memory); }
};

ACC_LASTING pthread_mutex_t heap_mutex = PTHREAD_MUTEX_INITIALIZER;

// It is not a `Mutex`, whose holder counts as being inside the runtime.
struct HeapLock {
  HeapLock() { pthread_mutex_lock(&heap_mutex); }
  ~HeapLock() { pthread_mutex_unlock(&heap_mutex); }
};

// A number for each of some addresses. It works before any constructor has run.
class Table {
 public:
  using Map = std::map<uintptr_t, size_t, std::less<uintptr_t>,
                       Unhooked<std::pair<const uintptr_t, size_t>>>;

  // False, without the lock, for most ranges that hold no key.
  bool may_hold(Range range) const { return range.first <= highest_ && range.last > lowest_; }

  template <class Work> auto with(const Work &work) {
    HeapLock locked;
    struct Guard {
      Table &table;
      ~Guard() {
        Map &map = *table.map_;
        table.lowest_.store(map.empty() ? UINTPTR_MAX : map.begin()->first,
                            std::memory_order_relaxed);
        table.highest_.store(map.empty() ? 0 : map.rbegin()->first, std::memory_order_relaxed);
      }
    } guard{*this};
    if (!map_) map_ = new (Unhooked<Map>().allocate(1)) Map;
    return work(*map_);
  }

  // Where the numbers are sizes:
  Range around(uintptr_t at) {
    if (at < lowest_) return {};
    return with([&](Map &map) {
      auto after = map.upper_bound(at);
      if (after == map.begin()) return Range{};
      --after;
      Range range = {after->first, after->first + after->second};
      return range.holds(at) ? range : Range{};
    });
  }
  void add(const void *start, size_t bytes) {
    with([&](Map &map) { map[address(start)] = bytes; });
  }
  void remove(const void *start) {
    with([&](Map &map) { map.erase(address(start)); });
  }
  void remove_within(Range range) {
    with([&](Map &map) { map.erase(map.lower_bound(range.first), map.lower_bound(range.last)); });
  }

 private:
  Map *map_ = nullptr;
  std::atomic<uintptr_t> lowest_{UINTPTR_MAX}, highest_{0};
};

// The driver's threads use the tables at any time, even while the runtime is being renewed.
ACC_LASTING Table watched, large, managed;
ACC_LASTING Table static_data;  // of the executable, and of each shared library from `acc cc`
ACC_LASTING std::atomic<bool> uses_run_heap;
Range program_image;
uintptr_t program_bias;
bool forked;

__attribute__((constructor)) void survive_forks() {
  pthread_atfork([] { pthread_mutex_lock(&heap_mutex); }, [] { pthread_mutex_unlock(&heap_mutex); },
                 [] { forked = true, pthread_mutex_unlock(&heap_mutex); });
}

}  // namespace

void find_program(const void *inside) {
  auto visit = [](dl_phdr_info *object, size_t, void *wanted) {
    Range image, data;
    for (int at = 0; at < object->dlpi_phnum; at++) {
      const auto &segment = object->dlpi_phdr[at];
      if (segment.p_type != PT_LOAD) continue;
      Range range = Range::of(pointer_to(object->dlpi_addr + segment.p_vaddr), segment.p_memsz);
      image = image.hull(range);
      if (segment.p_flags & PF_W) data = data.hull(range);
    }
    if (!image.holds(address(wanted))) return 0;
    if (!program.managed) program_image = image, program_bias = object->dlpi_addr;
    static_data.add(pointer_to(data.first), data.size());
    return 1;
  };
  dl_iterate_phdr(visit, const_cast<void *>(inside));
}

size_t offset_in_program(const void *at) {
  return program_image.holds(address(at)) ? address(at) - program_bias : 0;
}
bool is_static(Range range) { return static_data.around(range.first).holds(range); }
Range allocation_around(uintptr_t at) { return large.around(at); }
Range managed_around(uintptr_t at) { return program.managed ? managed.around(at) : Range{}; }
bool is_managed(const void *at) { return !managed_around(address(at)).empty(); }

std::vector<Range> managed_allocations() {
  auto all = managed.with([](Table::Map &map) { return map; });
  std::vector<Range> ranges;
  for (auto [start, bytes] : all) ranges.push_back({start, start + bytes});
  return ranges;
}

void watch(uintptr_t at) {
  watched.with([&](Table::Map &map) { map[at]++; });
}

void unwatch(uintptr_t at) {
  watched.with([&](Table::Map &map) {
    if (--map[at] == 0) map.erase(at);
  });
}

bool use_run_heap(bool wanted) {
  return uses_run_heap = wanted && (!run_heap::addresses().empty() || run_heap::empty());
}

bool forget_run() {
  for (Table *table : {&watched, &managed, &static_data}) table->remove_within({0, UINTPTR_MAX});
  large.remove_within(run_heap::addresses());
  HeapLock locked;
  return run_heap::empty();
}

}  // namespace acc::heap

// A sanitizer has an allocator of its own. A shared library may be loaded after the C library, and
// would then see some allocations but not their release.
#if !defined(ACC_FOR_SHARED_LIBRARY) && !defined(__SANITIZE_ADDRESS__) && \
    !defined(__SANITIZE_THREAD__)

namespace acc::heap {
namespace {

// Only what the program's own code allocates is managed: not the C library's, nor the driver's.
bool wants_managed(const void *caller) {
  return program.managed && !depth_inside && !forked && program_image.holds(address(caller));
}

void *noted(void *start, size_t bytes, const void *caller) {
  if (start && bytes >= LARGE) large.add(start, bytes), note_allocation(start, bytes, caller);
  return start;
}

bool wants_run_heap(const void *caller) { return uses_run_heap && !acc_rt_outlasts(caller); }
bool is_in_run_heap(const void *start) { return run_heap::addresses().holds(address(start)); }

void *take_from_run_heap(size_t bytes, size_t alignment, bool zeroed) {
  HeapLock locked;
  void *start = run_heap::take(bytes, alignment, zeroed);
  if (!start) errno = ENOMEM;
  return start;
}

// Of a block that is not managed. Like the C library, it aborts if there is no such block.
size_t usable_size(void *start) {
  if (!is_in_run_heap(start)) return malloc_usable_size(start);
  if (size_t bytes = (HeapLock(), run_heap::usable_size(start))) return bytes;
  dprintf(fileno(stderr), "free(): double free, or a corrupted or invalid pointer\n");
  abort();
}

// An `alignment` of 0 is malloc's.
void *allocate(size_t bytes, size_t alignment, const void *caller) {
  if (!wants_managed(caller)) {
    if (wants_run_heap(caller))
      return noted(take_from_run_heap(bytes, alignment, false), bytes, caller);
    return noted(alignment ? __libc_memalign(alignment, bytes) : __libc_malloc(bytes), bytes,
                 caller);
  }
  size_t padded = std::max<size_t>(bytes, 1) + (alignment > 16 ? alignment : 0);
  char *start = take_managed(std::max(padded, bytes), caller);
  managed.add(start, padded);
  return pointer_to(round_up(address(start), std::max<size_t>(alignment, 1)));
}

void *allocate_zeroed(size_t count, size_t size, const void *caller) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) return errno = ENOMEM, nullptr;
  if (wants_managed(caller)) return memset(allocate(bytes, 0, caller), 0, bytes);
  if (wants_run_heap(caller)) return noted(take_from_run_heap(bytes, 0, true), bytes, caller);
  return noted(__libc_calloc(count, size), bytes, caller);
}

// Before a heap takes an allocation back.
void forget(void *start, const void *caller) {
  Range range = Range::of(start, usable_size(start));
  auto holds_watched = [&](Table::Map &map) {
    auto next = map.lower_bound(range.first);
    return next != map.end() && next->first < range.last;
  };
  if (watched.may_hold(range) && !depth_inside && !forked && watched.with(holds_watched))
    host_memory_freed(range, caller);
  if (range.size() >= LARGE) large.remove(start), note_release(start);
}

void deallocate(void *start, const void *caller) {
  if (!start) return;
  Range range = program.managed ? managed.around(address(start)) : Range{};
  if (!range.empty()) {
    managed.remove(pointer_to(range.first));
    if (!forked) give_managed(pointer_to(range.first), range.size());
    return;
  }
  forget(start, caller);
  if (!is_in_run_heap(start)) return __libc_free(start);
  HeapLock locked;
  run_heap::give(start);
}

void *reallocate(void *start, size_t bytes, const void *caller) {
  if (!start) return allocate(bytes, 0, caller);
  Range range = program.managed ? managed.around(address(start)) : Range{};
  if (range.empty() && !wants_managed(caller)) {
    if (!is_in_run_heap(start))
      return forget(start, caller), noted(__libc_realloc(start, bytes), bytes, caller);
    if (!bytes) return deallocate(start, caller), nullptr;  // as the C library does
    // A block that would be left more than half empty moves to a smaller one.
    if (size_t room = usable_size(start); bytes <= room && bytes >= room / 2)
      return forget(start, caller), noted(start, bytes, caller);
  }
  void *moved = allocate(bytes, 0, caller);
  if (!moved) return nullptr;
  memcpy(moved, start,
         std::min(bytes, range.empty() ? usable_size(start) : range.last - address(start)));
  deallocate(start, caller);
  return moved;
}

char *duplicate(const char *text, size_t length, const void *caller) {
  auto *copy = static_cast<char *>(allocate(length + 1, 0, caller));
  if (copy) memcpy(copy, text, length), copy[length] = 0;
  return copy;
}

void *allocate_or_throw(size_t bytes, size_t alignment, const void *caller) {
  for (;;) {
    if (void *start = allocate(bytes, alignment, caller)) return start;
    std::new_handler handler = std::get_new_handler();
    if (!handler) std::__throw_bad_alloc();
    handler();
  }
}

}  // namespace
}  // namespace acc::heap

// They are weak, so that a program may bring an allocator of its own.
#define ACC_HOOK __attribute__((visibility("default"), weak))
#define ACC_CALLER __builtin_return_address(0)

extern "C" {

ACC_HOOK void *malloc(size_t bytes) noexcept { return acc::heap::allocate(bytes, 0, ACC_CALLER); }
ACC_HOOK void free(void *start) noexcept { acc::heap::deallocate(start, ACC_CALLER); }
ACC_HOOK void *realloc(void *start, size_t bytes) noexcept {
  return acc::heap::reallocate(start, bytes, ACC_CALLER);
}

ACC_HOOK void *calloc(size_t count, size_t size) noexcept {
  return acc::heap::allocate_zeroed(count, size, ACC_CALLER);
}

ACC_HOOK void *memalign(size_t alignment, size_t bytes) noexcept {
  return acc::heap::allocate(bytes, alignment, ACC_CALLER);
}
ACC_HOOK void *aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return acc::heap::allocate(bytes, alignment, ACC_CALLER);
}

ACC_HOOK int posix_memalign(void **result, size_t alignment, size_t bytes) noexcept {
  if (alignment < sizeof(void *) || (alignment & (alignment - 1))) return EINVAL;
  void *start = acc::heap::allocate(bytes, alignment, ACC_CALLER);
  if (start) *result = start;
  return start ? 0 : ENOMEM;
}

// The C library's own would call malloc, and so put the program's text in the driver's heap.
ACC_HOOK char *strdup(const char *text) noexcept {
  return acc::heap::duplicate(text, strlen(text), ACC_CALLER);
}
ACC_HOOK char *strndup(const char *text, size_t most) noexcept {
  return acc::heap::duplicate(text, strnlen(text, most), ACC_CALLER);
}

}  // extern "C"

// The C++ library's own would call malloc, and so hide who the caller is. Its `delete` calls free.
ACC_HOOK void *operator new(size_t bytes) {
  return acc::heap::allocate_or_throw(bytes, 0, ACC_CALLER);
}
ACC_HOOK void *operator new[](size_t bytes) {
  return acc::heap::allocate_or_throw(bytes, 0, ACC_CALLER);
}

ACC_HOOK void *operator new(size_t bytes, std::align_val_t alignment) {
  return acc::heap::allocate_or_throw(bytes, size_t(alignment), ACC_CALLER);
}

ACC_HOOK void *operator new[](size_t bytes, std::align_val_t alignment) {
  return acc::heap::allocate_or_throw(bytes, size_t(alignment), ACC_CALLER);
}

#endif
