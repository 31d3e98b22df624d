#define _GNU_SOURCE
#include "start.h"

#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

/* Courses keep whole grids in local arrays. A frame that is too large still lands in the guard. */
#define STACK_BYTES ((size_t)1 << 30)
#define GUARD_BYTES (64 * STACK_BYTES)

static struct {
  acc_main *main;
  int argc;
  char **argv;
  acc_crash_reporter *report;
  char *guard, *stack, *stack_end;
} program;

/* A wild subscript may land in the guard too, while the stack is far from it. */
static int is_stack_spent(const ucontext_t *context) {
#if defined(__x86_64__)
  char *top = (char *)context->uc_mcontext.gregs[REG_RSP];
#else
  char *top = (char *)context->uc_mcontext.sp;
#endif
  return top >= program.guard && top < program.stack + (1 << 20);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  void *frames[64];
  int count = backtrace(frames, 64), own = count > 2 ? 2 : count; /* this and the trampoline */
  char *address = info->si_code > 0 ? info->si_addr : NULL;
  int overflow = number == SIGSEGV && address >= program.guard && address < program.stack;
  program.report(number, address, overflow && is_stack_spent(context), frames + own, count - own);
  /* If the program broke the streams or the device, these may hang; the alarm then ends it. */
  alarm(1);
  fflush_unlocked(stdout);
  acc_rt_salvage();
  raise(number); /* the handler was reset, and the signal is not blocked */
}

static void catch_fatal_signals(void) {
  static char spare_stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, NULL);
  void *frame;
  backtrace(&frame, 1); /* the first call loads the unwinder, which a handler must not do */
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER};
  const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGINT};
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) sigaction(fatal[i], &action, NULL);
}

static _Noreturn void run(void) { exit(program.main(program.argc, program.argv, environ)); }

void acc_start(acc_main *main, int argc, char **argv, acc_crash_reporter *report) {
  program.main = main;
  program.argc = argc;
  program.argv = argv;
  program.report = report;
  catch_fatal_signals();

  /* Under a limit on address space, both shrink until they fit. */
  for (size_t guard = GUARD_BYTES, bytes = STACK_BYTES; bytes >= 8 << 20; guard /= 64, bytes /= 2) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    guard = guard < 1 << 20 ? 1 << 20 : guard;
    char *base = mmap(NULL, guard + bytes, PROT_NONE, flags, -1, 0);
    if (base == MAP_FAILED) continue;
    static ucontext_t context;
    if (mprotect(base + guard, bytes, PROT_READ | PROT_WRITE) == 0 && getcontext(&context) == 0) {
      program.guard = base;
      program.stack = base + guard;
      program.stack_end = program.stack + bytes;
      context.uc_stack = (stack_t){.ss_sp = program.stack, .ss_size = bytes};
      makecontext(&context, run, 0);
      setcontext(&context);
    }
    munmap(base, guard + bytes);
  }
  run();
}

void acc_release_stack(void) {
  if (program.guard) munmap(program.guard, program.stack_end - program.guard);
  program.guard = program.stack = program.stack_end = NULL;
}
