// The CUDA back end.
//
// The synchronous queue is CUDA's default stream, so that libraries which know nothing of us are in
// order with it. The other queues are streams that do not wait for it. All use the primary context.
#pragma once

#include "cuda_driver.h"
#include "device.h"
#include "team.h"

namespace acc {

class Gpu final : public Device {
 public:
  using Device::Device;

  // ---- gpu.cpp ----
  std::string open() override;
  void warm() override;
  void load_program() override;
  bool vacate() override;
  void bind() override;
  char *reserve(Memory, size_t bytes) override;
  void release(Memory, char *start, size_t bytes) override;
  size_t unreserved_memory() override;
  bool is_foreign_device_address(const void *) override;
  void fill(Queue &, char *start, size_t bytes, uint32_t word) override;
  void prepare(KernelState &, acc_shape &) override;
  void launch(Queue &, KernelState &, const acc_shape &, void *arguments, size_t bytes) override;

  cuda::Stream stream(Queue &);
  // Stops the program unless the call succeeded.
  void check(cuda::Result result, const char *call) {
    if (result != cuda::SUCCESS) fail(result, call);
  }
  int handle = 0;
  cuda::Context context = nullptr;

  // ---- gpu_copy.cpp ----
  void copy(Queue &, Direction, const Copy &) override;
  bool copy_directly(Queue &, Direction, const Copy &) override;

  // ---- gpu_timing.cpp ----
  void harvest() override;

 private:
  // ---- gpu.cpp ----
  void fail(cuda::Result, const char *call);
  void load_image(const char *);
  void load_kernel(KernelState &);
  int memory_type(const void *);
  cuda::Stream new_stream();
  void wait_natively(Queue &) override;
  bool test_natively(Queue &) override;
  void order_natively(Queue &waiter, Queue &first) override;

  static constexpr size_t MOST_STREAMS = 64;  // further queues share them
  std::vector<cuda::Module> modules_;
  std::vector<const acc_program *> owners_;  // of each module
  cuda::Event ordering_ = nullptr;
  std::vector<cuda::Stream> streams_;
  size_t streams_given_ = 0;
  std::vector<cuda::Stream> made_streams_;  // for any purpose
  std::vector<cuda::Event> made_events_;
  size_t first_stack_size_ = 0;  // the driver raises it for a kernel with large local arrays
  bool limits_set_ = false;      // some cannot be set again once a kernel has run
  char *failure_ = nullptr;
  bool heap_enlarged_ = false, faulted_ = false;
  // Without it, as under WSL2, the host faults on all managed memory while any kernel runs.
  bool shares_managed_memory_ = true;
  std::vector<const KernelState *> suspects_;  // launched since the GPU was last idle

  // ---- gpu_copy.cpp ----
  struct Pin {
    uintptr_t last;
    size_t moved;  // bytes, while it was not pinned
    enum { CANDIDATE, PINNED, REFUSED } state;
  };
  struct Slot {
    char *memory;
    cuda::Stream stream;
  };
  bool is_pinned(Queue &, Range);
  void unpin(Range) override;
  void start_copiers();
  void copy_with_team(Direction, const Copy &);

  std::map<uintptr_t, Pin> pins_;
  size_t pinned_bytes_ = 0;
  Team *copiers_ = nullptr;
  std::vector<Slot> slots_;  // two for each copier

  // ---- gpu_timing.cpp ----
  // A kernel or a copy whose bar is not yet in the trace.
  struct Timed {
    trace::Row *row;
    Mark mark;
    Time queued, accepted, seen;  // on the host: before and after the call, and when it had ended
    cuda::Event start, end;
    size_t bytes;
    bool alone;  // the GPU had nothing else of ours to do
  };
  static constexpr size_t MOST_TIMED = 4096;
  void start_timing();
  unsigned long long *time_kernel(Queue &, trace::Row *);
  void kernel_queued(Queue &);
  void await_kernels();
  void open_bar(Queue &) override;
  void copy_starts(Queue &);
  void close_bar(Queue &, trace::Row *, size_t bytes) override;
  void after_finish(Queue &) override;
  cuda::Event record(cuda::Stream);
  void make_room_for_timing();
  void judge_sharing(const Timed &, Time start, Time end);

  std::vector<Timed> timed_;
  std::vector<cuda::Event> spare_events_;
  char *stamps_ = nullptr, *stamps_on_host_ = nullptr;  // two for each of `timed_`
  cuda::Stream service_ = nullptr;
  cuda::Event bar_event_ = nullptr, reference_ = nullptr;
  bool bar_open_ = false, calibrated_ = false;
  Time bar_start_ = 0, last_harvest_ = 0, sync_end_ = 0, kernel_time_ = 0, delay_time_ = 0;
  Time clock_tick_ = 0;  // of %globaltimer: a kernel within one tick is counted as one, not as none
  int delays_ = 0;
};

#define ACC_CHECK(function, ...) check(cuda::function(__VA_ARGS__), "cu" #function)

}  // namespace acc
