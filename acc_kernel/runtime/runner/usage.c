/* What the process has used, counted from the start of its program.
 *
 * Linux counts from the start of the process, which has also made the device ready, and may have
 * run other programs. These functions take the place of the C library's, for libgfortran too.
 */
#define _GNU_SOURCE
#include "usage.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

enum { SECOND = 1000000000 };

static struct rusage usage_before;
static struct tms ticks_before;
static struct timespec process_time_before;
static __thread struct timespec thread_time_before;

void acc_restart_usage(void) {
  syscall(SYS_getrusage, RUSAGE_SELF, &usage_before);
  syscall(SYS_times, &ticks_before);
  syscall(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &process_time_before);
  syscall(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &thread_time_before);
  int orders = open("/proc/self/clear_refs", O_WRONLY | O_CLOEXEC);
  if (orders >= 0) dprintf(orders, "5"), close(orders); /* forget the peak of resident memory */
}

int clock_gettime(clockid_t clock, struct timespec *time) {
  static __typeof__(clock_gettime) *usual; /* which needs no system call */
  if (!usual) usual = dlsym(RTLD_NEXT, "clock_gettime");
  if (clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID)
    return usual(clock, time);
  if (usual(clock, time)) return -1;
  struct timespec before =
      clock == CLOCK_PROCESS_CPUTIME_ID ? process_time_before : thread_time_before;
  time->tv_sec -= before.tv_sec, time->tv_nsec -= before.tv_nsec;
  if (time->tv_nsec < 0) time->tv_sec--, time->tv_nsec += SECOND;
  return 0;
}

clock_t clock(void) {
  struct timespec time;
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)) return -1;
  return time.tv_sec * CLOCKS_PER_SEC + time.tv_nsec / (SECOND / CLOCKS_PER_SEC);
}

clock_t times(struct tms *ticks) {
  clock_t now = syscall(SYS_times, ticks);
  if (ticks) ticks->tms_utime -= ticks_before.tms_utime, ticks->tms_stime -= ticks_before.tms_stime;
  return now;
}

int getrusage(__rusage_who_t who, struct rusage *usage) {
  if (syscall(SYS_getrusage, who, usage)) return -1;
  if (who != RUSAGE_SELF) return 0;
  timersub(&usage->ru_utime, &usage_before.ru_utime, &usage->ru_utime);
  timersub(&usage->ru_stime, &usage_before.ru_stime, &usage->ru_stime);
  usage->ru_minflt -= usage_before.ru_minflt, usage->ru_majflt -= usage_before.ru_majflt;
  usage->ru_inblock -= usage_before.ru_inblock, usage->ru_oublock -= usage_before.ru_oublock;
  usage->ru_nvcsw -= usage_before.ru_nvcsw, usage->ru_nivcsw -= usage_before.ru_nivcsw;
  return 0;
}

/* A forked child's totals start at zero. */
static void forget_parent(void) {
  usage_before = (struct rusage){0}, ticks_before = (struct tms){0};
  process_time_before = thread_time_before = (struct timespec){0};
}
__attribute__((constructor)) static void follow_forks(void) {
  pthread_atfork(NULL, NULL, forget_parent);
}
