"""Where the host's time goes. Programs spin by their processor time, so load does not matter."""

import os

import pytest

import acc_kernel
from acc_kernel.report import costs, text

SPIN = """
#include <time.h>
static volatile double sink;
static double used(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}
#define SPIN(seconds) \\
  for (double end = used() + seconds; used() < end;) for (int i = 0; i < 99999; i++) sink += i
"""
PHASES = f"""{SPIN}
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>
static void prepare(void) {{ SPIN(0.1); }}
static void in_library(void) {{
  for (double end = used() + 0.2; used() < end;)
    for (int i = 0; i < 9999; i++) sink = lgamma(sink + i) / 1e6; /* library */
}}
int main(void) {{
  static double u[100000];
  prepare();
  usleep(300000);
#pragma acc data copy(u)
  {{
    in_library();
    for (int step = 0; step < 200; step++)
#pragma acc parallel loop
      for (int i = 0; i < 100000; i++) u[i] += sqrt(i);
  }}
  for (double end = used() + 0.15; used() < end;) {{
    char *fresh = mmap(0, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 1 << 20; i += 4096) fresh[i] = 1; /* faults */
    munmap(fresh, 1 << 20);
  }}
}}
"""
MODULE = """
module work
  private churn
contains
  subroutine start(x)
    call churn(x)
  end subroutine
  subroutine churn(x)
    real :: x, now
    do
      do i = 1, 100000; x = sin(x) + 1; end do
      call cpu_time(now)
      if (now > 0.15) exit
    end do
  end subroutine
end module
"""
# It prints what it would notice of a sampler: calls cut short, and signals that are not its own.
WATCHFUL = f"""{SPIN}
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>
static volatile int caught[NSIG];
static void count(int number) {{ caught[number]++; }}
static void *forever(void *unused) {{ for (;;) pause(); }}
int main(void) {{
  int interrupted = 0, strange = 0;
  for (int number = 1; number < NSIG; number++) signal(number, count);
  for (double end = used() + 0.1; used() < end;)
    interrupted += (usleep(1) != 0) + (poll(0, 0, 0) != 0);
  setitimer(ITIMER_PROF, &(struct itimerval){{.it_value = {{0, 10000}}}}, 0);
  SPIN(0.1);
  for (int number = 1; number < NSIG; number++) strange += number != SIGPROF && caught[number];
  sigset_t all;
  sigfillset(&all), sigprocmask(SIG_BLOCK, &all, 0);
  SPIN(0.1); /* blocked */
  int pending = sigtimedwait(&all, 0, &(struct timespec){{0}});
  pthread_t thread;
  pthread_create(&thread, 0, forever, 0), pthread_cancel(thread), pthread_join(thread, 0);
  SPIN(0.02);
  printf("%d %d %d %d\\n", interrupted, strange, caught[SIGPROF], pending);
}}
"""
DAMAGED = f"""{SPIN}
#include <stdio.h>
__attribute__((noinline)) static void overrun(void) {{
  void *volatile *frame = __builtin_frame_address(0), *back = frame[1];
  frame[1] = (void *)0x1230;
  SPIN(0.1);
  frame[1] = back;
}}
int main(void) {{ overrun(), puts("whole"); }}
"""
# Before Linux 5.16, and under gVisor, time in the kernel is not sampled where it is spent.
SAMPLES_THE_KERNEL = [int(part) for part in os.uname().release.split(".")[:2]] >= [5, 16]


def seconds(report, **fields):
    rows = report.records("host")
    return sum(row["seconds"] for row in rows if fields.items() <= row.items())


def line_of(source, mark):
    return source[: source.index(f"/* {mark} */")].count("\n") + 1


def test_each_second_has_its_line_or_its_name(device):
    report = acc_kernel.run(PHASES, device=device)
    assert seconds(report, procedure="prepare") == pytest.approx(0.1, rel=0.4)
    assert seconds(report, line=line_of(PHASES, "library")) == pytest.approx(0.2, rel=0.4)
    assert seconds(report, activity="waiting") + seconds(report, activity="busy-machine") > 0.25
    if SAMPLES_THE_KERNEL:
        assert seconds(report, activity="page-faults", line=line_of(PHASES, "faults")) > 0.03
    assert sum(cost.seconds for cost in costs.ranked(report)) == pytest.approx(report.seconds, 0.01)
    assert "Host code by procedure: " in text.render(report)


def test_a_line_of_another_file_has_its_file_and_its_procedure(tmp_path):
    (module := tmp_path / "work.f90").write_text(MODULE)
    main = "program main\nuse work\nx = 1\ncall start(x)\nend program\n"
    report = acc_kernel.run(main, device="serial", sources=[str(module)])
    first = next(row for row in report.host if row.line)
    assert (first.file, first.line, first.procedure) == (str(module), 11, "churn")
    assert {row.procedure for row in report.host if row.line} == {"churn"}


def test_a_program_cannot_tell_that_it_is_sampled():
    report = acc_kernel.run(WATCHFUL, device="serial")
    assert (report.stdout, report.exit_code) == ("0 0 1 -1\n", 0)
    assert seconds(report, line=line_of(WATCHFUL, "blocked")) > 0.05


def test_a_damaged_stack_is_no_crash():
    report = acc_kernel.run(DAMAGED, device="serial")
    assert (report.stdout, report.exit_code) == ("whole\n", 0)
    assert seconds(report, procedure="overrun") > 0.05


def test_a_run_that_is_stopped_keeps_its_lines():
    source = f"{SPIN}int main(void) {{ SPIN(99); /* here */ }}"
    report = acc_kernel.run(source, device="serial", timeout=0.5)
    assert seconds(report, line=line_of(source, "here")) > 0
    assert seconds(report) == pytest.approx(report.seconds, rel=0.05)


def test_a_program_that_only_says_hello_has_no_profile():
    report = acc_kernel.run('puts("hello");', device="serial")
    assert len(text.render(report).splitlines()) == 1 or report.seconds >= 0.1


def test_no_row_of_a_run_that_an_error_ends_is_longer_than_the_run(device):
    text = "static double a[4000000], b[9];\n#pragma acc enter data create(a)\n"
    report = acc_kernel.run(text + "#pragma acc update self(b)\n", device=device)
    assert report.errors[0].code == "not-present"
    assert sum(cost.seconds for cost in costs.ranked(report)) <= report.seconds * 1.001
