"""What sampling costs, and how closely the rows of a report add up to its run.

    python benchmarks/accounting.py [DEVICE [PROGRAM...]]

With a device, the programs are run on it; by default all of benchmarks/programs.
"""

import sys
from pathlib import Path

from acc_kernel.execution.session import Session
from acc_kernel.options import parse
from acc_kernel.report import costs

PROGRAMS = Path(__file__).resolve().parent / "programs"
# It times one loop, under twelve calls, with the sampler's signal blocked and unblocked in turn.
# Only the system call can block that signal.
SAMPLED = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
enum { PAIRS = 61 };

__attribute__((noinline)) double work(int depth) {
  volatile double sum = depth ? work(depth - 1) : 0;
  for (long i = 0; i < 8000000 && !depth; i++) sum += i;
  return sum;
}

double timed(int how) {
  unsigned long mask = 1ul << (__SIGRTMIN - 1);
  struct timespec start, stop;
  syscall(SYS_rt_sigprocmask, how, &mask, NULL, sizeof mask);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
  work(12);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &stop);
  return stop.tv_sec - start.tv_sec + 1e-9 * (stop.tv_nsec - start.tv_nsec);
}

int ascending(const void *a, const void *b) { return *(double *)a > *(double *)b ? 1 : -1; }

int main(void) {
  double ratios[PAIRS];
  for (int pair = 0; pair < PAIRS; pair++) {
    double without = timed(SIG_BLOCK);
    ratios[pair] = timed(SIG_UNBLOCK) / without;
  }
  qsort(ratios, PAIRS, sizeof *ratios, ascending);
  printf("Sampling costs %.2f%%: the median of %d pairs.", 100 * ratios[PAIRS / 2] - 100, PAIRS);
}
"""


def main() -> None:
    session = Session(spare=True)
    report = session.run(SAMPLED, parse(["--device", "serial", "--no-check"]))
    print(report.stdout, f"There were {sum(row.samples for row in report.host)} samples.")
    if not sys.argv[1:]:
        return
    device, *names = sys.argv[1:]
    known = (path for path in sorted(PROGRAMS.iterdir()) if path.suffix in (".c", ".cpp", ".f90"))
    for path in map(Path, names) if names else known:
        report = session.run(None, parse(["--device", device, "--no-check", str(path)]))
        share = sum(cost.seconds for cost in costs.ranked(report)) / report.seconds
        print(f"{path.name:20} {report.seconds:8.3f} s; the rows add up to {share:.1%} of that")


if __name__ == "__main__":
    main()
