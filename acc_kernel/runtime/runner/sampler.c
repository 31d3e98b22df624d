/* Samples the call stack of the program's first thread, for assess/sampling.py.
 *
 * The file is an array of 32-bit words, mapped so that it outlives a crash and needs no descriptor
 * that the program could close. The first word counts those in use after it. Each sample is the
 * microseconds that it stands for, a count, and that many offsets into the program, innermost
 * first.
 *
 * The timer follows the thread's own processor time, and signals that thread alone. So it stands
 * still while the thread sleeps or waits, and no other thread is disturbed.
 */
#define _GNU_SOURCE
#include "sampler.h"

#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
  /* Linux looks at such timers on its tick, which is commonly this long. */
  PERIOD_MICROSECONDS = 4000,
  /* Unwinding takes time for each frame, which deep recursion must not multiply. */
  MOST_FRAMES = 128,
  /* The handler and the kernel's trampoline. */
  OWN_FRAMES = 2,
  /* Programs leave this signal alone, and one that resets its handler then ignores it. */
  SAMPLE_SIGNAL = SIGURG,
};

static struct {
  uint32_t *words;
  size_t capacity;
  uintptr_t base, end;
} sampler;

static void take_sample(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  uint32_t *used = sampler.words, *sample = used + 1 + *used, count = 0;
  if (info->si_code != SI_TIMER || *used + MOST_FRAMES + 3 > sampler.capacity) return;
  int saved = errno;
  void *frames[MOST_FRAMES];
  int depth = backtrace(frames, MOST_FRAMES);
  for (int i = OWN_FRAMES; i < depth; i++) {
    uintptr_t at = (uintptr_t)frames[i] - (i > OWN_FRAMES); /* a caller's is past its call */
    if (at >= sampler.base && at < sampler.end) sample[2 + count++] = at - sampler.base;
  }
  sample[0] = (1u + info->si_overrun) * PERIOD_MICROSECONDS;
  sample[1] = count;
  *used += 2 + count;
  errno = saved;
}

int acc_open_samples(const char *path) {
  int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return -1;
  off_t bytes = lseek(file, 0, SEEK_END);
  sampler.words = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  if (sampler.words == MAP_FAILED) return -1;
  sampler.capacity = bytes / sizeof *sampler.words;
  return 0;
}

int acc_start_sampling(uintptr_t base, uintptr_t end) {
  sampler.base = base;
  sampler.end = end;

  /* start.c has loaded the unwinder, which a handler must not do, and set up the spare stack. */
  struct sigaction action = {.sa_sigaction = take_sample,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigaddset(&action.sa_mask, SIGINT); /* an interrupt is to name the program's line */
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SAMPLE_SIGNAL};
  event._sigev_un._tid = syscall(SYS_gettid);
  struct timespec period = {.tv_nsec = PERIOD_MICROSECONDS * 1000L};
  timer_t timer;
  if (sigaction(SAMPLE_SIGNAL, &action, NULL)) return -1;
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer)) return -1;
  return timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}
