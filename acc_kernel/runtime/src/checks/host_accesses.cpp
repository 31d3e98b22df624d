// Under `--check`: the host's own reads and writes of mapped memory.
//
// Host code is compiled with -fsanitize=thread, which calls a function for each load and store.
// These are those functions; the sanitizer's own library is not linked.
#include "watch.h"

namespace acc::watch {

void Elements::check_copies_under_way(Range range, bool writes, const void *caller) {
  for (const Access &copy : copies_under_way_) {
    bool back = copy.flags & ACC_WRITES;
    if (copy.step <= copy.queue->known || !copy.range.overlaps(range) || !(writes || back))
      continue;
    if (device_.streams_exported || !first_time(copy.place, "async-hazard", name)) continue;
    const acc_place *here = place_of_call("host", caller);
    Diagnostic hazard("hazard", here, name);
    hazard.about(described).with("element", element_name(described, range.first));
    hazard.place("earlier", copy.place).flag("earlier_writes", back).flag("writes", writes);
    hazard.queues(*copy.queue, nullptr).place("before", here).give();
  }
}

void Elements::report_host_read(uintptr_t at, unsigned char state, const void *caller) {
  const acc_place *here = place_of_call("host", caller);
  if (!is_first_to_read(state, here)) return;
  Diagnostic found = wrong_value(state, true, here, name);
  found.with("element", element_name(described, at)).callers();
  found.place("before", block && kind_of(state) == DEVICE_NEWER ? here : nullptr).give();
}

// Of the array's elements, or of all of it if its shape is not known.
size_t Elements::element_size() const {
  size_t size = host.size();
  for (const Dimension &each : described.dimensions)
    if (each.stride > 0) size = std::min<size_t>(size, each.stride);
  return size;
}

void Elements::host_access(Range range, bool writes, bool number, const void *caller) {
  if (!followed()) return;
  if (!copies_under_way_.empty()) check_copies_under_way(range, writes, caller);
  if (writes) {
    if (block && caller != last_caller_)
      last_caller_ = caller, last_writer_ = number_of({place_of_call("host", caller)});
    return block ? set(range, HOST_NEWER, last_writer_) : set(range, SAME);
  }
  unsigned char *state = states(range, IN_STEP);
  for (size_t at = 0; at < range.size(); at++) {
    int kind = state[at] & STATE_MASK;
    if (kind != DEVICE_NEWER && kind != GARBAGE && !is_lost(state[at])) continue;
    if (caller == reported_caller_[kind == GARBAGE]) return;
    uintptr_t byte = range.first + at;
    Range near = number && range.size() <= 16 ? range : Range{byte, byte + 1};
    if (kind == GARBAGE) {
      // A struct may rightly be copied while some of its members have no value.
      if (!number) near = Range::of(pointer_to(byte), element_size());
      bool is_element = number || (range.holds(near) && (byte - host.first) % near.size() == 0);
      if (!is_element || !is_poison(pointer_to(near.first), near.size())) continue;
    } else {
      if (block && kind == DEVICE_NEWER)
        forget_equal(chunk_range((byte - host.first) / CHUNK), DEVICE_NEWER);
      bool rewritten = memcmp(pointer_to(near.first), &seen_[near.first - host.first], near.size());
      if (rewritten || (state[at] & STATE_MASK) != kind) continue;
    }
    reported_caller_[kind == GARBAGE] = caller;
    return report_host_read(byte, state[at], caller);
  }
}

namespace {

// The runtime's own threads never run the program's host code, and are never made to wait here.
__thread bool runs_host_code;
__thread Range untracked;  // as of `untracked_since`
__thread unsigned untracked_since;

void on_host_access(const void *start, size_t bytes, bool writes, bool number, const void *caller) {
  Range range = Range::of(start, bytes);
  unsigned current = __atomic_load_n(&generation, __ATOMIC_ACQUIRE);
  if (!tracker || (untracked_since == current && untracked.holds(range))) return;
  if (depth_inside || !runs_host_code || range.empty()) return;
  Locked locked(tracker->mutex);
  auto &all = tracked();
  auto next = all.upper_bound(range.first), at = next == all.begin() ? next : std::prev(next);
  Range gap = {at == next ? 0 : at->second->host.last,
               next == all.end() ? UINTPTR_MAX : next->first};
  if (gap.holds(range)) untracked = gap, untracked_since = current;
  for (; at != all.end() && at->first < range.last; ++at)
    if (Range part = range.clip(at->second->host); !part.empty())
      at->second->host_access(part, writes, number, caller);
}

}  // namespace
}  // namespace acc::watch

void acc_rt_host_access(const void *start, long long bytes, int flags, const void *caller) {
  acc::watch::on_host_access(start, bytes, flags & ACC_SITE_WRITES, flags & ACC_SITE_NUMBER,
                             caller);
}

#ifndef __SANITIZE_THREAD__

#define ACC_ON_ACCESS(name, bytes, writes, number, ...)                                    \
  ACC_EXPORT void __tsan_##name(void *start, ##__VA_ARGS__) {                              \
    acc::watch::on_host_access(start, bytes, writes, number, __builtin_return_address(0)); \
  }
#define ACC_ON_ACCESSES(bytes)                              \
  ACC_ON_ACCESS(read##bytes, bytes, false, true);           \
  ACC_ON_ACCESS(write##bytes, bytes, true, true);           \
  ACC_ON_ACCESS(unaligned_read##bytes, bytes, false, true); \
  ACC_ON_ACCESS(unaligned_write##bytes, bytes, true, true)
ACC_ON_ACCESSES(1);
ACC_ON_ACCESSES(2);
ACC_ON_ACCESSES(4);
ACC_ON_ACCESSES(8);
ACC_ON_ACCESSES(16);
ACC_ON_ACCESS(read_range, bytes, false, false, size_t bytes);
ACC_ON_ACCESS(write_range, bytes, true, false, size_t bytes);

ACC_EXPORT void __tsan_init() {}
ACC_EXPORT void __tsan_vptr_update(void *, void *) {}
ACC_EXPORT void __tsan_func_entry(void *) { acc::watch::runs_host_code = true; }

// The procedure's variables end here. It was compiled with a frame pointer.
ACC_EXPORT void __tsan_func_exit() {
  using namespace acc;
  if (!__atomic_load_n(&watch::departed, __ATOMIC_RELAXED) || depth_inside) return;
  auto *own = static_cast<uintptr_t *>(__builtin_frame_address(0));
  Locked locked(watch::tracker->mutex);
  watch::drop_departed({address(own), *own});
}

// The compiler leaves atomic operations to the sanitizer, too.
#define ACC_ATOMIC_UPDATE(bits, name, builtin)                                        \
  ACC_EXPORT uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *place,       \
                                                         uint##bits##_t value, int) { \
    return __atomic_##builtin(place, value, __ATOMIC_SEQ_CST);                        \
  }
#define ACC_ATOMIC_SWAP(bits, strength)                                              \
  ACC_EXPORT bool __tsan_atomic##bits##_compare_exchange_##strength(                 \
      uint##bits##_t *place, uint##bits##_t *seen, uint##bits##_t value, int, int) { \
    return __atomic_compare_exchange_n(place, seen, value, false, __ATOMIC_SEQ_CST,  \
                                       __ATOMIC_SEQ_CST);                            \
  }
#define ACC_ATOMICS(bits)                                                                         \
  ACC_EXPORT uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t *place, int) {              \
    return __atomic_load_n(place, __ATOMIC_SEQ_CST);                                              \
  }                                                                                               \
  ACC_EXPORT void __tsan_atomic##bits##_store(uint##bits##_t *place, uint##bits##_t value, int) { \
    __atomic_store_n(place, value, __ATOMIC_SEQ_CST);                                             \
  }                                                                                               \
  ACC_ATOMIC_SWAP(bits, strong);                                                                  \
  ACC_ATOMIC_SWAP(bits, weak);                                                                    \
  ACC_ATOMIC_UPDATE(bits, exchange, exchange_n);                                                  \
  ACC_ATOMIC_UPDATE(bits, fetch_add, fetch_add);                                                  \
  ACC_ATOMIC_UPDATE(bits, fetch_sub, fetch_sub);                                                  \
  ACC_ATOMIC_UPDATE(bits, fetch_and, fetch_and);                                                  \
  ACC_ATOMIC_UPDATE(bits, fetch_or, fetch_or);                                                    \
  ACC_ATOMIC_UPDATE(bits, fetch_xor, fetch_xor);                                                  \
  ACC_ATOMIC_UPDATE(bits, fetch_nand, fetch_nand)
ACC_ATOMICS(8);
ACC_ATOMICS(16);
ACC_ATOMICS(32);
ACC_ATOMICS(64);

ACC_EXPORT void __tsan_atomic_thread_fence(int) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
ACC_EXPORT void __tsan_atomic_signal_fence(int) {}

#endif
