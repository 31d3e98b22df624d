// The `cpu` and `multicore` devices: gangs are tasks for a team of threads.
//
// On `cpu`, asynchronous work does not run until something waits for it, so that a missing `wait`
// gives the wrong answer every time, as it may on a GPU.
#include <fenv.h>
#include <sys/mman.h>

#include <deque>
#include <functional>

#include "device.h"
#include "team.h"

namespace acc {
namespace {

const KernelState *running_kernel;  // for acc_rt_fail

std::string processor_name() {
  char line[256], name[128] = "CPU";
  if (FILE *file = fopen("/proc/cpuinfo", "re")) {
    while (fgets(line, sizeof line, file) && sscanf(line, "model name : %127[^\n]", name) != 1)
      continue;
    fclose(file);
  }
  return name;
}

class Cpu final : public Device {
 public:
  Cpu(int number, bool shared) : Device(number) { shares_memory = shared; }

  std::string open() override {
    int asked = std::min<size_t>(parse_size(getenv("ACC_NUM_CORES")), 1024);
    limits.units = asked ? asked : std::max(usable_cores(), shares_memory ? 1 : 2);
    team_ = new Team(limits.units);
    name = processor_name(), driver = "threads";
    memory_size = usable_memory();
    return "";
  }

  void warm() override { team_->start(); }
  bool vacate() override { return team_->stop(), release_pools(), true; }
  size_t unreserved_memory() override { return memory_size; }

  char *reserve(Memory, size_t bytes) override {
    void *start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    if (bytes >= 4 * MIB) madvise(start, bytes, MADV_HUGEPAGE);
    return static_cast<char *>(start);
  }

  void release(Memory, char *start, size_t bytes) override { munmap(start, bytes); }

  void copy(Queue &queue, Direction, const Copy &copy) override {
    submit(queue, [copy] { copy.on_host(); });
  }

  bool copy_directly(Queue &queue, Direction direction, const Copy &copy) override {
    submit(queue, [this, direction, copy] {
      if (abandoned) return;
      if (trace::recorded && copy.width >= MIB && faults_when_written(copy.to + copy.width / 2)) {
        host::Doing faulting(direction == TO_HOST ? host::PAGE_FAULTS : host::ALLOCATION);
        in_parts(copy.width, [&](size_t at, size_t bytes) { touch_pages(copy.to + at, bytes); });
      }
      in_parts(copy.width,
               [&](size_t at, size_t bytes) { memcpy(copy.to + at, copy.from + at, bytes); });
    });
    return true;
  }

  void fill(Queue &queue, char *start, size_t total, uint32_t word) override {
    submit(queue, [=] {
      host::Doing allocating(host::ALLOCATION);  // it is the first use of the memory's pages
      in_parts(total, [&](size_t at, size_t bytes) {
        char *part = start + at;
        memcpy(part, &word, std::min<size_t>(bytes, 4));
        for (size_t done = 4, run; done < bytes; done += run)
          memcpy(part + done, part, run = std::min({done, bytes - done, 16 * KIB}));
      });
    });
  }

  void launch(Queue &queue, KernelState &state, const acc_shape &shape, void *arguments,
              size_t bytes) override {
    if (idle_gangs_ && shape.gangs[0] * shape.gangs[1] * shape.gangs[2] > 1) return;
    if (!defers(queue)) return run_gangs(state, shape, arguments, queue.id);
    std::vector<std::max_align_t> copy(bytes / sizeof(std::max_align_t) + 1);
    memcpy(copy.data(), arguments, bytes);
    submit(queue, [this, &state, shape, copy = std::move(copy), id = queue.id] {
      run_gangs(state, shape, copy.data(), id);
    });
  }

 private:
  static constexpr size_t MOST_DEFERRED = 16384;

  struct Deferred {
    std::deque<std::function<void()>> work;
    uint64_t ran = 0;
    Time bar_start = 0;  // less the named costs until then, so that later ones move it on
  };

  static Deferred &deferred(Queue &queue) {
    if (!queue.native) queue.native = new Deferred;
    return *static_cast<Deferred *>(queue.native);
  }

  bool defers(const Queue &queue) const { return !queue.synchronous() && !shares_memory; }

  template <class Work> void submit(Queue &queue, Work work) {
    if (!defers(queue)) return work();
    if (deferred(queue).work.size() >= MOST_DEFERRED) wait_natively(queue);
    deferred(queue).work.emplace_back(std::move(work));
  }

  static void run_until(Deferred &queue, uint64_t count) {
    while (queue.ran < count && !queue.work.empty()) {
      std::function<void()> work = std::move(queue.work.front());
      queue.work.pop_front();
      work();
      queue.ran++;
    }
  }

  void wait_natively(Queue &queue) override { run_until(deferred(queue), UINT64_MAX); }

  bool test_natively(Queue &queue) override {
    Deferred &waiting = deferred(queue);
    run_until(waiting, waiting.ran + 1);
    return waiting.work.empty();
  }

  void order_natively(Queue &waiter, Queue &first) override {
    Deferred *other = &deferred(first);
    submit(waiter, [other, count = other->ran + other->work.size()] { run_until(*other, count); });
  }

  void open_bar(Queue &queue) override {
    submit(queue, [timing = &deferred(queue)] { timing->bar_start = now() - host::named_costs(); });
  }

  void close_bar(Queue &queue, trace::Row *row, size_t bytes) override {
    issue(queue);
    submit(queue, [=, timing = &deferred(queue), id = queue.id] {
      trace::bar(row, timing->bar_start + host::named_costs(), now(), id, bytes);
    });
  }

  template <class Work> void in_parts(size_t bytes, const Work &work) {
    int parts = std::clamp<size_t>(bytes / MIB, 1, std::min(team_->size(), 8));
    size_t part = round_up(bytes / parts + 1, 64);
    team_->run(parts, [&](int share) { work(share * part, std::min(part, bytes - share * part)); });
  }

  // Each thread starts with the same gangs every time, which keeps their data in its cache.
  void run_gangs(const KernelState &state, const acc_shape &shape, const void *arguments,
                 int queue) {
    const unsigned x = shape.gangs[0], y = shape.gangs[1], z = shape.gangs[2];
    const uint64_t gangs = uint64_t(x) * y * z, shares = std::min<uint64_t>(gangs, team_->size());
    const uint64_t batch = std::max<uint64_t>(gangs / (shares * 16), 1);
    alignas(64) std::atomic<uint64_t> next{shares * batch};
    running_kernel = &state;
    trace::running(state.row);
    trace::kernel_in_progress(state.row);
    Time start = trace::timed ? now() : 0;
    auto work = [&](int share) {
      fenv_t of_host;  // as on a GPU, its rounding mode and its traps do not reach a kernel
      fegetenv(&of_host), fesetenv(FE_DFL_ENV);
      for (uint64_t first = share * batch; first < gangs;
           first = shares < gangs ? next.fetch_add(batch) : gangs)
        for (uint64_t at = first; at < std::min(first + batch, gangs); at++) {
          acc_gang gang = {{unsigned(at % x), unsigned(at / x % y), unsigned(at / x / y)},
                           {x, y, z}};
          state.kernel->on_cpu(arguments, &gang);
        }
      fesetenv(&of_host);
    };
    // A kernel's first launches are sure to run their gangs at the same time, so that a race races.
    team_->run(shares, work, !shares_memory && state.row->count <= 16);
    trace::kernel_ended();
    if (trace::timed) trace::bar(state.row, start, now(), queue);
    trace::running(nullptr);
  }

  Team *team_ = nullptr;
  // An exercise's check sets this, to see whether the answer needs the parallel kernels at all.
  const bool idle_gangs_ = getenv("ACC_KERNEL_IDLE_GANGS");
};

}  // namespace

Device *new_cpu(int number, bool shares_memory) { return new Cpu(number, shares_memory); }

}  // namespace acc

void acc_rt_fail(const char *message) {
  acc::kernel_failure(acc::running_kernel ? acc::running_kernel->kernel->place : nullptr, message)
      .stop();
}
