// A device: its memory, its queues and its present table. cpu.cpp and gpu.cpp complete it.
#pragma once

#include "../core/base.h"
#include "../core/diagnostic.h"
#include "pool.h"
#include "../core/present.h"
#include "../core/section.h"
#include "../core/trace.h"

namespace acc {

// The first `step` pieces of work on a queue.
struct Mark {
  Queue *queue;
  uint64_t step;
};

// Two things are counted apart: what has ended, and what the program knows to have ended, because
// it waited. The runtime may wait for its own reasons, and that must not hide a missing `wait`.
struct Queue {
  int id;
  uint64_t issued = 0, done = 0, known = 0;
  std::vector<Mark> after;  // work of other queues that comes before whatever is issued next
  bool listed = false;      // in Device::busy_
  char *ticket = nullptr, *partials = nullptr;
  size_t partial_bytes = 0;
  void *native = nullptr;  // the back end's

  bool synchronous() const { return id == ACC_SYNC; }
  bool follows(Mark) const;
};

// `rows` runs of `width` bytes. A pitch is the distance from one run to the next.
struct Copy {
  char *to;
  const char *from;
  size_t width, rows = 1, to_pitch = 0, from_pitch = 0;

  void on_host() const {
    for (size_t row = 0; row < rows; row++)
      memmove(to + row * to_pitch, from + row * from_pitch, width);
  }
};

// Fills new memory on `cpu`. A NaN as a float and as a double, a huge int, and no valid pointer.
constexpr uint32_t POISON = 0x7FFADEAD;

enum Direction { TO_DEVICE = trace::TO_DEVICE, TO_HOST = trace::TO_HOST, ON_DEVICE };

// What the runtime keeps for an acc_kernel.
struct KernelState {
  const acc_kernel *kernel;
  trace::Row *row;
  struct Loaded {
    void *function;
    int most_threads, threads;  // in a block: its limit, and that of the last launch
    int shared_bytes;           // that the last launch added to the kernel's own
  } loaded[MOST_DEVICES];
};

// Who asks for something, in case it fails or is left unfinished.
struct Purpose {
  const acc_place *place;
  const char *name;
};

class Device : public Supplier {
 public:
  explicit Device(int number) : number(number) {}

  const int number;
  Mutex mutex;
  bool opened = false, started = false;
  bool shares_memory = false;
  bool streams_exported = false;    // the program may wait and order work behind our back
  bool addresses_exported = false;  // and run kernels of its own
  bool kernels_allocate = false;    // pointers may lead to memory that we have no record of
  std::string name, driver;
  acc_limits limits = {1, 1};
  size_t memory_size = 0, memory_limit = 0, in_use = 0;
  trace::Peaks peaks = {};
  PresentTable table;
  Queue sync_queue{ACC_SYNC};

  // ---- device.cpp ----
  void start(const acc_place *);
  void shut_down();
  // Work that is queued on `queue` later may use it.
  char *allocate(Queue &, size_t bytes, Purpose);
  char *try_allocate(Queue &, size_t bytes);
  // Once the work now queued has ended: that of `only`, or with null, of every queue.
  void deallocate(char *start, size_t bytes, Queue *only);
  // The same for the runtime's own needs, which are not counted as the program's.
  char *allocate_own(Queue &, size_t bytes, const acc_place *);
  void deallocate_own(char *start, size_t bytes, Queue *only);
  size_t free_memory();
  [[noreturn]] void out_of_memory(size_t bytes, Purpose);
  bool owns(const void *at) const { return pool_.owns(at); }
  // Whether a kernel can use this address as it is.
  bool reaches(const void *);
  // From acc_malloc. The `host` of such a block is its range on the device.
  std::map<uintptr_t, Block> program_allocations;
  Pool managed_pool{*this, Memory::MANAGED, 16};

  // ---- queues.cpp ----
  Queue &queue(int id);
  Queue *existing_queue(int id);
  // Counts one more piece of work.
  void issue(Queue &);
  // `finish` is the runtime's own wait; `wait` and `test` are the program's.
  void finish(Queue &);
  void finish_all();
  void wait(Queue &);
  bool test(Queue &);
  void order(Queue &waiter, Queue &first);
  std::vector<Queue *> busy_queues();
  bool idle() const;
  void settle(Range host, bool writes, bool in_queue_order);
  // The program has ended, so queued work must leave the host's memory alone.
  void abandon_host();
  void host_memory_freed(Range, const acc_place *);

  // ---- transfer.cpp ----
  // One transfer, and one bar of the timeline, is any number of `move`s between these two.
  void begin_transfer(Queue &);
  void end_transfer(Queue &, trace::Row *, size_t bytes);
  void move(Queue &, Direction, const Section &host, char *device, Purpose);
  // The device gets the bytes as they are now, so they need not last.
  void send_now(Queue &, char *device, const void *bytes, size_t count);
  // Copies back only the elements that differ from `sent`, which has a byte for each of `host`.
  void fetch_changes(Queue &, Range host, const char *device, std::shared_ptr<char> sent,
                     size_t element, Purpose);
  // A cell that kernels can reach, with the value of `host`; `collect` queues its way back.
  char *lend(Queue &, Range host);
  void collect(Queue &, Range host, char *cell, Purpose);

  // ---- The back end ----
  // Slow, and may come before there is a program. Returns why it failed, or nothing.
  virtual std::string open() = 0;
  // Does ahead of time what a program would otherwise wait for.
  virtual void warm() {}
  virtual void load_program() {}
  // Gives back all that it has from the system but a GPU's context, and is not used again. False if
  // the next program would not find that context as a new one is.
  virtual bool vacate() = 0;
  // Makes it the calling thread's device.
  virtual void bind() {}
  virtual size_t unreserved_memory() = 0;
  virtual bool is_foreign_device_address(const void *) { return false; }
  // Between the device and staging memory, or within the device.
  virtual void copy(Queue &, Direction, const Copy &) = 0;
  // With the program's memory, which it may use until the queue is finished. False to have it
  // staged.
  virtual bool copy_directly(Queue &, Direction, const Copy &) = 0;
  virtual void fill(Queue &, char *start, size_t bytes, uint32_t word) = 0;
  // Loads the kernel, and cuts the shape to what it allows.
  virtual void prepare(KernelState &, acc_shape &) {}
  virtual void launch(Queue &, KernelState &, const acc_shape &, void *arguments, size_t bytes) = 0;
  // Brings the trace up to date with the work that has ended.
  virtual void harvest() {}
  bool abandoned = false;

 protected:
  virtual void wait_natively(Queue &) = 0;
  virtual bool test_natively(Queue &) = 0;
  virtual void order_natively(Queue &waiter, Queue &first) = 0;
  virtual void after_finish(Queue &) {}
  virtual void open_bar(Queue &) = 0;
  virtual void close_bar(Queue &, trace::Row *, size_t bytes) = 0;
  virtual void unpin(Range) {}

  void release_pools();

  Pool pool_{*this, Memory::DEVICE, 256}, staging_{*this, Memory::STAGING, 256};

 private:
  // What is left to do on the host when a piece of queued work has ended.
  struct Completion {
    Mark mark;
    Range host;  // the program's memory that it reads or writes until then
    bool writes_host;
    Copy unpack;  // from staging memory, if `unpack.to`
    char *staged;
    size_t staged_bytes;
    Purpose purpose;
    std::shared_ptr<char> sent = {};  // with this, only the elements that differ are unpacked
    size_t element = 0;

    void write_host() const;
  };
  struct Retired {
    char *start;
    size_t bytes;
    Queue *only;
  };

  char *take(Queue &, size_t bytes);
  void ended(Queue &);
  void acknowledge(Queue &);
  void complete_later(Queue &, Completion);
  char *take_staging(size_t bytes);
  void move_rows(Queue &, Direction, char *host, char *device, size_t width, size_t rows,
                 size_t pitch, Purpose);

  std::map<int, Queue *> queues_;
  std::vector<Queue *> busy_;  // with work that the program has not waited for
  std::vector<Completion> completions_;
  std::vector<Retired> retired_;  // device memory that queued work may still use
  size_t retired_bytes_ = 0, staged_bytes_ = 0;
};

Device *new_cpu(int number, bool shares_memory);
Device *new_gpu(int number);
// Sets `why_none` if there are none.
int count_gpus(std::string &why_none);
int least_busy_gpu(int count);

// Holds a device, for this thread.
class Using : Locked {
 public:
  explicit Using(Device &device) : Locked(device.mutex) { device.bind(); }
};

}  // namespace acc
