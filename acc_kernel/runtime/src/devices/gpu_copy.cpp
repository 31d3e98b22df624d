// Large copies to and from a GPU.
//
// From pinned memory they are fastest, and only from there do they overlap kernels. But pinning
// costs as much as two copies, so memory is pinned once it has been copied often enough, or for an
// asynchronous copy; and only if we will see it freed, or it never is. Until then, a team of
// threads passes the bytes through small pinned buffers.
#include "gpu.h"
#include "../core/heap.h"

namespace acc {

constexpr size_t SLOT_BYTES = MIB, LEAST_FOR_TEAM = MIB, MOST_ASYNC_STAGED = 16 * MIB;
constexpr int MOST_COPIERS = 8;

static cuda::Result copy_run(Direction direction, char *to, const char *from, size_t bytes,
                             cuda::Stream stream) {
  auto call = direction == TO_DEVICE ? cuda::MemcpyHtoDAsync
              : direction == TO_HOST ? cuda::MemcpyDtoHAsync
                                     : cuda::MemcpyDtoDAsync;
  return call(to, from, bytes, stream);
}

void Gpu::copy(Queue &queue, Direction direction, const Copy &copy) {
  copy_starts(queue);
  if (copy.rows == 1 || std::max(copy.to_pitch, copy.from_pitch) > INT32_MAX) {
    for (size_t row = 0; row < copy.rows; row++)
      check(copy_run(direction, copy.to + row * copy.to_pitch, copy.from + row * copy.from_pitch,
                     copy.width, stream(queue)),
            "cuMemcpyAsync");
    return;
  }
  auto side = [](const char *at, size_t pitch, bool on_host) {
    return cuda::Copy2D::Side{0,
                              0,
                              on_host ? cuda::MEMORYTYPE_HOST : cuda::MEMORYTYPE_DEVICE,
                              on_host ? at : nullptr,
                              on_host ? nullptr : at,
                              nullptr,
                              pitch};
  };
  cuda::Copy2D rows = {side(copy.from, copy.from_pitch, direction == TO_DEVICE),
                       side(copy.to, copy.to_pitch, direction == TO_HOST), copy.width, copy.rows};
  ACC_CHECK(Memcpy2DAsync, &rows, stream(queue));
}

bool Gpu::copy_directly(Queue &queue, Direction direction, const Copy &whole) {
  if (is_pinned(queue, Range::of(direction == TO_HOST ? whole.to : whole.from, whole.width))) {
    copy(queue, direction, whole);
    return true;
  }
  if (whole.width < (queue.synchronous() ? LEAST_FOR_TEAM : MOST_ASYNC_STAGED)) return false;
  start_copiers();
  if (slots_.empty()) return false;
  wait_natively(queue);
  copy_starts(queue);
  copy_with_team(direction, whole);
  return true;
}

bool Gpu::is_pinned(Queue &queue, Range host) {
  auto found = pins_.upper_bound(host.first);
  if (found == pins_.begin() || (--found)->second.last < host.last) {
    Range whole = heap::allocation_around(host.first);
    if (heap::is_static(host)) {
      const Block *block = table.holding(host.first);
      whole = block && block->host.holds(host) && heap::is_static(block->host) ? block->host : host;
    }
    if (!whole.holds(host)) {  // the program may have pinned it itself
      auto after = pins_.lower_bound(host.last);
      if (after != pins_.begin() && std::prev(after)->second.last > host.first) return false;
      return memory_type(pointer_to(host.first)) == cuda::MEMORYTYPE_HOST &&
             memory_type(pointer_to(host.last - 1)) == cuda::MEMORYTYPE_HOST;
    }
    unpin(whole);
    found = pins_.insert({whole.first, {whole.last, 0, Pin::CANDIDATE}}).first;
    heap::watch(whole.first);
  }
  Pin &pin = found->second;
  if (pin.state != Pin::CANDIDATE) return pin.state == Pin::PINNED;
  size_t size = pin.last - found->first, earlier = pin.moved;
  pin.moved += host.size() * (queue.synchronous() ? 1 : 128);
  if ((queue.synchronous() ? earlier : pin.moved) < 2 * size) return false;
  host::Doing pinning(host::PINNING);
  static const size_t most_pinned = usable_memory() / 4;
  cuda::Result result = pinned_bytes_ + size > most_pinned
                            ? cuda::OUT_OF_MEMORY
                            : cuda::MemHostRegister(pointer_to(found->first), size, cuda::PORTABLE);
  // Whatever the reason for a refusal, staging works; and a fault of the GPU shows at the next
  // call.
  pin.state = result == cuda::SUCCESS ? Pin::PINNED : Pin::REFUSED;
  if (result == cuda::SUCCESS) pinned_bytes_ += size;
  return result == cuda::SUCCESS;
}

void Gpu::unpin(Range host) {
  for (auto after = pins_.lower_bound(host.last);
       after != pins_.begin() && std::prev(after)->second.last > host.first;) {
    auto [first, pin] = *std::prev(after);
    if (pin.state == Pin::PINNED) {
      finish_all();
      host::Doing unpinning(host::PINNING);
      ACC_CHECK(MemHostUnregister, pointer_to(first));
      pinned_bytes_ -= pin.last - first;
    }
    heap::unwatch(first);
    pins_.erase(first);
  }
}

void Gpu::start_copiers() {
  if (copiers_) return;
  host::Doing starting(host::START_UP);
  copiers_ = new Team(std::min(usable_cores(), MOST_COPIERS));
  char *memory = reserve(Memory::STAGING, 2 * copiers_->size() * SLOT_BYTES);
  for (int at = 0; memory && at < 2 * copiers_->size(); at++)
    slots_.push_back({memory + at * SLOT_BYTES, new_stream()});
  copiers_->start();
}

// Each thread takes pieces in turn, and fills or empties one of its slots while the other is on the
// bus.
void Gpu::copy_with_team(Direction direction, const Copy &whole) {
  const int shares = std::clamp<size_t>(whole.width / (256 * KIB), 1, copiers_->size());
  const size_t piece =
      std::clamp(round_up(whole.width / (2 * shares), 4 * KIB), 256 * KIB, SLOT_BYTES);
  std::atomic<size_t> next{0};
  std::atomic<cuda::Result> failure{cuda::SUCCESS};
  auto note = [&](cuda::Result result) {
    if (result != cuda::SUCCESS) failure = result;
  };
  const bool faults =
      direction == TO_HOST && trace::recorded && faults_when_written(whole.to + whole.width / 2);
  std::atomic<Time> in_faults{0};
  copiers_->run(shares, [&](int share) {
    note(cuda::CtxSetCurrent(context));
    size_t offsets[2] = {}, sizes[2] = {};  // of what is on its way through each slot
    for (int turn = 0;; turn ^= 1) {
      const Slot &slot = slots_[2 * share + turn];
      if (sizes[turn]) {
        if (faults) in_faults += touch_pages(whole.to + offsets[turn], sizes[turn]);
        note(cuda::StreamSynchronize(slot.stream));
        if (direction == TO_HOST && !failure)
          memcpy(whole.to + offsets[turn], slot.memory, sizes[turn]);
      }
      size_t offset = offsets[turn] = next.fetch_add(piece);
      size_t size = sizes[turn] =
          offset < whole.width && !failure ? std::min(piece, whole.width - offset) : 0;
      if (!size && !sizes[turn ^ 1]) return;
      if (!size) continue;
      if (direction == TO_HOST)
        note(copy_run(direction, slot.memory, whole.from + offset, size, slot.stream));
      else
        note(copy_run(direction, whole.to + offset,
                      static_cast<char *>(memcpy(slot.memory, whole.from + offset, size)), size,
                      slot.stream));
    }
  });
  host::reassign(in_faults / shares, host::PAGE_FAULTS);
  check(failure, "cuMemcpyAsync");
}

}  // namespace acc
