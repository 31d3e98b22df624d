// Samples the call stack of the program's first thread, without the program being able to tell.
//
// - The timer follows the thread's own processor time. So it stands still while the thread sleeps
// or
//   waits, and never makes a system call fail with EINTR: see `timer_clock`.
// - Its signal is the one that the C library keeps for itself. No program can catch, block, ignore
// or
//   wait for that, and every other signal and timer stays the program's.
// - A stack that the program has damaged costs a sample, and is no crash: see `unwind`.
//
// Each distinct stack is one trace::Stack, whose times grow in place.
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <exception>
#include <string_view>

#include "host_time.h"
#include "trace.h"

namespace acc::host {
namespace {

constexpr Time PERIOD = 4 * MILLISECOND;  // Linux looks at such timers on its tick, commonly this
constexpr int MOST_FRAMES = 128;  // each takes time to unwind, which recursion must not multiply
constexpr int MOST_OBJECTS = 64;
constexpr size_t UNWINDER_BYTES = 32 * KIB;  // of stack; a program's own for signals may have less
// glibc uses it to cancel threads. Should its handler replace ours, that passes over a timer's.
constexpr int SAMPLE_SIGNAL = __SIGRTMIN;
// The calling thread's time as Linux's ticks count it: in all, and outside the kernel.
constexpr clockid_t ALL_TICKS = -4, USER_TICKS = -3;

using Handler = void (*)(int, siginfo_t *, void *);

// As the kernel has it. The C library's `sigaction` refuses our signal.
struct KernelAction {
  Handler handler;
  unsigned long flags, restorer, mask;
};

struct Usage {
  Time processor, ticks, user_ticks;
  long page_faults;
};

// The program's executable, then its shared libraries from `acc cc`.
struct Object {
  Range code;
  uintptr_t bias;
} objects[MOST_OBJECTS];
int object_count;

Stopwatch *sampled_watch;  // null unless the thread is being sampled
int sample_timer;
KernelAction earlier_action;
Usage last_usage;
Time queued_before;
trace::Stack *stacks_by_hash[1 << 14];  // if two collide, the trace has one of them twice
sigjmp_buf unwinding;

Time read_clock(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

Usage usage() {
  rusage used = {};
  getrusage(RUSAGE_THREAD, &used);
  return {read_clock(CLOCK_THREAD_CPUTIME_ID), read_clock(ALL_TICKS), read_clock(USER_TICKS),
          used.ru_minflt + used.ru_majflt};
}

// For how long this thread has waited for a processor; 0 if Linux does not tell.
Time time_queued() {
  char text[64] = "";
  int file = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  Time queued = 0;
  if (read(file, text, sizeof text - 1) > 0) sscanf(text, "%*d %ld", &queued);
  close(file);
  return queued;
}

// Since 5.16, Linux on both x86 and Arm sends a processor timer's signal only as the thread returns
// from the kernel. Before that it could interrupt a call, unless the timer counts user time alone.
// That is the second choice, since time in the kernel then goes to whichever line comes next.
clockid_t timer_clock() {
  utsname system = {};
  uname(&system);
  return strverscmp(system.release, "5.16") >= 0 ? CLOCK_THREAD_CPUTIME_ID : USER_TICKS;
}

#if defined(__x86_64__)
uintptr_t instruction_of(const ucontext_t &context) { return context.uc_mcontext.gregs[REG_RIP]; }
// The `syscall` instruction leaves its return address in RCX.
bool follows_system_call(const ucontext_t &context) {
  return uintptr_t(context.uc_mcontext.gregs[REG_RCX]) == instruction_of(context);
}
#else
uintptr_t instruction_of(const ucontext_t &context) { return context.uc_mcontext.pc; }
bool follows_system_call(const ucontext_t &context) {
  constexpr uint32_t SVC = 0xd4000001;
  uintptr_t at = instruction_of(context);
  return at % (4 * KIB) && reinterpret_cast<const uint32_t *>(at)[-1] == SVC;
}
#endif

// As `backtrace`, but it gives nothing where that would fault. Another thread's fault in the
// meantime happens again, until the program's own handler is back.
int unwind(void **frames) {
  struct sigaction escape = {}, programs;
  escape.sa_flags = SA_ONSTACK;
  escape.sa_handler = [](int) {
    if (is_followed) siglongjmp(unwinding, 1);
  };
  sigaction(SIGSEGV, &escape, &programs);
  volatile int depth = 0;
  if (!sigsetjmp(unwinding, 1)) depth = backtrace(frames, MOST_FRAMES);
  sigaction(SIGSEGV, &programs, nullptr);
  return depth;
}

// Adds an address if it is the program's. Those that recursion repeats are kept once.
void add_frame(uintptr_t at, int64_t *frames, int &count) {
  for (int64_t number = 0; number < object_count; number++) {
    if (!objects[number].code.holds(at)) continue;
    int64_t frame = number << trace::Stack::OFFSET_BITS | (at - objects[number].bias);
    if (std::find(frames, frames + count, frame) == frames + count) frames[count++] = frame;
  }
}

trace::Stack *current_stack(const ucontext_t &context) {
  int64_t frames[MOST_FRAMES + 1];
  int count = 0;
  uintptr_t instruction = instruction_of(context);
  add_frame(instruction, frames, count);
  // While an exception is thrown, the unwinder is at work already, and may hold a lock.
  bool has_room = !context.uc_stack.ss_size || context.uc_stack.ss_size >= UNWINDER_BYTES;
  if (has_room && !std::uncaught_exceptions()) {
    void *returns[MOST_FRAMES], **end = returns + unwind(returns);
    void **interrupted = std::find(returns, end, pointer_to(instruction));
    for (void **caller = interrupted; caller < end && ++caller < end;)
      add_frame(address(*caller) - 1, frames, count);  // it returns to just past its call
  }
  size_t hash =
      std::hash<std::string_view>()({pointer_to(address(frames)), count * sizeof *frames});
  trace::Stack *&known = stacks_by_hash[hash % std::size(stacks_by_hash)];
  if (!known || !std::equal(frames, frames + count, known->begin(), known->end()))
    known = trace::stack(frames, count);
  return known;
}

void take_sample(const ucontext_t &context) {
  Usage before = last_usage, after = last_usage = usage();
  Time spent = after.processor - before.processor;
  sampled_watch->processor += spent;
  if (sampled_watch->activity != OWN_CODE || depth_inside) return;
  trace::Stack *stack = current_stack(context);
  if (!stack) return;
  stack->samples++, stack->nanoseconds += spent;
  // Time in the kernel that no system call asked for is that of page faults.
  Time ticks = after.ticks - before.ticks, user = after.user_ticks - before.user_ticks;
  if (after.page_faults > before.page_faults && user < ticks && !follows_system_call(context))
    stack->in_page_faults += spent * (1 - double(user) / ticks);
}

void on_sample_signal(int number, siginfo_t *info, void *context) {
  if (info->si_code != SI_TIMER) {
    if (earlier_action.flags & SA_SIGINFO) earlier_action.handler(number, info, context);
    return;
  }
  int saved = errno;
  if (is_followed && sampled_watch) take_sample(*static_cast<ucontext_t *>(context));
  errno = saved;
}

void exchange_action(int number, const KernelAction *wanted, KernelAction *before) {
  syscall(SYS_rt_sigaction, number, wanted, before, sizeof wanted->mask);
}

// Only the C library knows how a handler returns. So it makes the action, for a signal that it
// allows.
void install_handler() {
  struct sigaction action = {}, programs;
  action.sa_sigaction = on_sample_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);  // an interrupt is to name the program's line, and not ours
  sigdelset(&action.sa_mask, SIGSEGV);
  KernelAction made;
  sigaction(SIGURG, &action, &programs);
  exchange_action(SIGURG, nullptr, &made);
  sigaction(SIGURG, &programs, nullptr);
  exchange_action(SAMPLE_SIGNAL, &made, &earlier_action);
}

void add_object(const void *inside) {
  auto visit = [](dl_phdr_info *loaded, size_t, void *wanted) {
    Range image;
    for (const auto *part = loaded->dlpi_phdr; part < loaded->dlpi_phdr + loaded->dlpi_phnum;
         part++)
      if (part->p_type == PT_LOAD)
        image = image.hull(Range::of(pointer_to(loaded->dlpi_addr + part->p_vaddr), part->p_memsz));
    if (!image.holds(address(wanted))) return 0;
    char path[PATH_MAX];
    if (!realpath(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", path)) *path = 0;
    trace::object(path);
    objects[object_count++] = {image, loaded->dlpi_addr};
    return 1;
  };
  auto has_it = [&](const Object &object) { return object.code.holds(address(inside)); };
  if (object_count < MOST_OBJECTS && std::none_of(objects, objects + object_count, has_it))
    dl_iterate_phdr(visit, const_cast<void *>(inside));
}

}  // namespace

void start_sampling(const void *main, Stopwatch &watch) {
  add_object(main);
  for (const acc_program *built : linked_programs()) add_object(built);
  // The first call of each loads or allocates something, which a handler must not do.
  void *frames[MOST_FRAMES];
  volatile int warmed = unwind(frames) + std::uncaught_exceptions();
  (void)warmed;

  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID, event.sigev_signo = SAMPLE_SIGNAL;
  event._sigev_un._tid = syscall(SYS_gettid);
  queued_before = time_queued();
  sampled_watch = &watch, last_usage = usage(), sample_timer = -1;
  watch.processor = now() - trace::began();  // how it spent its start is not known
  if (syscall(SYS_timer_create, timer_clock(), &event, &sample_timer)) return;
  install_handler();
  itimerspec period = {{0, PERIOD}, {0, PERIOD}};
  syscall(SYS_timer_settime, sample_timer, 0, &period, nullptr);
}

void stop_sampling() {
  if (!sampled_watch || !is_followed) return;  // another thread's `exit` ends the process anyway
  syscall(SYS_timer_delete, sample_timer);
  sampled_watch->processor += usage().processor - last_usage.processor;
  sampled_watch->queued = std::max<Time>(time_queued() - queued_before, 0);
  sampled_watch = nullptr;
  KernelAction current;
  exchange_action(SAMPLE_SIGNAL, nullptr, &current);
  if (current.handler == on_sample_signal) exchange_action(SAMPLE_SIGNAL, &earlier_action, nullptr);
}

}  // namespace acc::host
