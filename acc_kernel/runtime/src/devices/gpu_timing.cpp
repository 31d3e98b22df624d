// When a GPU's kernels and copies ran.
//
// A kernel writes the GPU's clock into device memory as it starts and ends, which costs a tenth of
// what two CUDA events do. The stamps of many launches are fetched together, when the GPU is idle.
// An asynchronous copy lies between two events, and a synchronous one is timed by the host.
// One event after the first kernel of each batch ties the GPU's clock to the host's.
#include "gpu.h"

namespace acc {

constexpr Time HARVEST_PERIOD = 20 * MILLISECOND;
constexpr Time EVENT_LATENCY =
    2 * MICROSECOND;  // from the end of work to an event, and from that to the host
constexpr size_t STAMP_BYTES = 2 * sizeof(uint64_t);

void Gpu::start_timing() {
  if (service_) return;
  host::Doing starting(host::START_UP);
  service_ = new_stream();
  stamps_ = pool_.take(MOST_TIMED * STAMP_BYTES),
  stamps_on_host_ = staging_.take(MOST_TIMED * STAMP_BYTES);
  if (!stamps_ || !stamps_on_host_) fail(cuda::OUT_OF_MEMORY, "cuMemAlloc");
  ACC_CHECK(MemsetD8Async, stamps_, 0, MOST_TIMED * STAMP_BYTES, service_);
  ACC_CHECK(MemcpyDtoHAsync, stamps_on_host_, stamps_, STAMP_BYTES,
            service_);  // the first copy is a slow one
  reference_ = record(service_);
  spare_events_.push_back(record(service_));
  ACC_CHECK(StreamSynchronize, service_);
  timed_.reserve(MOST_TIMED);
}

cuda::Event Gpu::record(cuda::Stream on) {
  cuda::Event event = nullptr;
  if (spare_events_.empty()) ACC_CHECK(EventCreate, &event, 0), made_events_.push_back(event);
  else event = spare_events_.back(), spare_events_.pop_back();
  ACC_CHECK(EventRecord, event, on);
  return event;
}

void Gpu::make_room_for_timing() {
  start_timing();
  if (timed_.size() == MOST_TIMED) finish_all(), harvest();
}

unsigned long long *Gpu::time_kernel(Queue &queue, trace::Row *row) {
  make_room_for_timing();
  timed_.push_back({row,
                    {&queue, queue.issued + 1},
                    now(),
                    0,
                    0,
                    nullptr,
                    nullptr,
                    0,
                    row->count > 1 && idle()});
  return reinterpret_cast<unsigned long long *>(stamps_ + (timed_.size() - 1) * STAMP_BYTES);
}

void Gpu::kernel_queued(Queue &queue) {
  if (timed_.back().alone) timed_.back().accepted = now();
  if (!calibrated_) timed_.back().end = record(stream(queue));
  calibrated_ = true;
}

void Gpu::open_bar(Queue &) {
  make_room_for_timing();
  bar_open_ = true, bar_event_ = nullptr, bar_start_ = now() - host::named_costs();
}

// Not before now, because the host may first have had to pin the memory.
void Gpu::copy_starts(Queue &queue) {
  if (bar_open_ && !bar_event_ && !queue.synchronous()) bar_event_ = record(stream(queue));
}

void Gpu::close_bar(Queue &queue, trace::Row *row, size_t bytes) {
  cuda::Event end = bar_event_ ? record(stream(queue)) : nullptr;
  if (end) issue(queue);
  bar_start_ += host::named_costs();  // what was spent on pinning and the like is no part of it
  timed_.push_back(
      {row, {&queue, queue.issued}, bar_start_, 0, now(), bar_event_, end, bytes, false});
  bar_open_ = false, bar_event_ = nullptr;
  if (queue.done == queue.issued) after_finish(queue);
}

void Gpu::after_finish(Queue &) {
  if (!idle()) return;
  suspects_.clear();
  trace::running(nullptr);
  trace::kernel_ended();
  if (timed_.empty()) return;
  Time time = now();
  if (!timed_.back().seen) timed_.back().seen = time;
  if (time - last_harvest_ > HARVEST_PERIOD && !bar_open_) harvest();
}

// A kernel that starts long after an idle GPU was given it has waited for another process's turn to
// end.
void Gpu::judge_sharing(const Timed &kernel, Time start, Time end) {
  kernel_time_ += end - start;
  if (!kernel.alone || addresses_exported || streams_exported || program.managed) return;
  bool is_late = start - kernel.accepted > 500 * MICROSECOND;
  if (is_late) delays_++, delay_time_ += start - kernel.accepted;
  if (delays_ < 3 || delay_time_ <= kernel_time_ / 10) return;
  trace::mark_shared();
  if (is_late && kernel.mark.queue->synchronous())
    trace::bar(trace::row(trace::WAIT, nullptr, "shared GPU"), kernel.accepted, start, ACC_SYNC);
}

// It also runs as the program dies, so a failed call costs precision and nothing else.
void Gpu::harvest() {
  if (timed_.empty()) return;
  auto has_ended = [](const Timed &work) { return work.mark.step <= work.mark.queue->done; };
  auto is_kernel = [](const Timed &work) { return work.row->kind == trace::KERNEL; };
  bool readable =
      !faulted_ &&
      std::any_of(timed_.begin(), timed_.end(),
                  [&](const Timed &work) { return work.end && has_ended(work); }) &&
      !cuda::CtxSetCurrent(context) &&
      !cuda::MemcpyDtoHAsync(stamps_on_host_, stamps_, timed_.size() * STAMP_BYTES, service_) &&
      !cuda::EventRecord(reference_, service_) && !cuda::EventSynchronize(reference_);
  const Time reference_time = now() - EVENT_LATENCY;
  auto between = [&](cuda::Event first, cuda::Event second) {
    float milliseconds = 0;
    return cuda::EventElapsedTime(&milliseconds, first, second)
               ? 0
               : Time(double(milliseconds) * MILLISECOND);
  };
  const auto *stamps = reinterpret_cast<const int64_t (*)[2]>(stamps_on_host_);
  Time offset =
      INT64_MIN;  // from the GPU's clock to the host's; no kernel starts before it is queued
  for (size_t at = 0; readable && at < timed_.size(); at++) {
    const Timed &work = timed_[at];
    if (!is_kernel(work) || !has_ended(work)) continue;
    offset = std::max(offset, work.queued - stamps[at][0]);
    if (work.end)
      offset = std::max(
          offset, reference_time - between(work.end, reference_) - EVENT_LATENCY - stamps[at][1]);
  }
  for (size_t at = 0; at < timed_.size(); at++) {
    const Timed &work = timed_[at];
    Time start = work.queued, end = std::max(work.seen, start);
    bool synchronous = work.mark.queue->synchronous();
    if (!has_ended(work) && (is_kernel(work) || !synchronous)) continue;
    if (readable && is_kernel(work)) {
      start = stamps[at][0] + offset, end = std::max(stamps[at][1] + offset, start + clock_tick_);
      judge_sharing(work, start, end);
    } else if (readable && work.start) {
      start = reference_time - between(work.start, reference_),
      end = start + between(work.start, work.end);
    } else if (synchronous) {
      start = std::min(std::max(start, sync_end_), end);  // it was queued behind a kernel
    }
    if (synchronous) sync_end_ = end;
    trace::bar(work.row, start, end, work.mark.queue->id, work.bytes);
  }
  for (const Timed &work : timed_)
    for (cuda::Event event : {work.start, work.end})
      if (event) spare_events_.push_back(event);
  timed_.clear();
  calibrated_ = false, last_harvest_ = now();
}

}  // namespace acc
