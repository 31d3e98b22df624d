"""Planes, atomics, sizes, launches and allocations: the advice, its cure, and its look-alikes."""

from dataclasses import replace

import pytest

import acc_kernel
from acc_kernel.advice import advise
from acc_kernel.report import edits
from acc_kernel.report.model import HostTime
from acc_kernel.settings import Settings

FLAT = """
int n = 40;
double *q = calloc(n * n * n, sizeof *q), total = 0;
#pragma acc data copyin(q[0:n*n*n])
{
  for (int step = 0; step < 5; step++) {
#pragma acc parallel loop
    for (int i = 0; i < n * n * n; i++) q[i] += i;
#pragma acc update self(q[0:n*n*n])
    for (int j = 0; j < n; j++)
      for (int i = 0; i < n; i++) total += q[%s];
  }
}
printf("%%g %%g\\n", total, q[n * n * n - 1]);
"""
MIDDLE = """
#define N 40
static double q[N][N][N];
double total = 0;
#pragma acc data copyin(q)
for (int step = 0; step < 5; step++) {
#pragma acc parallel loop collapse(2)
  for (int k = 0; k < N; k++) for (int j = 0; j < N; j++) q[k][j][0] += k;
#pragma acc update self(q[0:N][0:N][0:N])
  for (int j = 0; j < N; j++) total += q[N/2][j][0];
}
printf("%g\\n", total);
"""
HALO = """
program halo
  integer, parameter :: n = 40
  real(8) :: q(n, n, n)
  q = 0
  !$acc data copy(q)
  do it = 1, 5
    !$acc kernels
    q(:, :, 2:n-1) = q(:, :, 2:n-1) + 1
    !$acc end kernels
    !$acc update host(q)
    q(:, :, 1) = q(:, :, n-1)
    !$acc update device(q)
  end do
  !$acc end data
  print *, sum(q)
end program
"""
BINS = """
static double bins[%d];
#pragma acc parallel loop copy(bins)
for (int i = 0; i < 400000; i++) {
#pragma acc atomic update
  bins[i %% %d] += 0.5;
}
printf("%%g\\n", bins[1]);
"""
TOTAL = """
program total
  real(8) :: s
  s = 0
  !$acc parallel loop gang copy(s)
  do j = 1, 200
    !$acc loop vector
    do i = 1, 500
      !$acc atomic
      s = s + i
      !$acc end atomic
    end do
  end do
  print *, s
end program
"""
SIZED = """
static double a[5000];
#pragma acc kernels
#pragma acc loop gang(8) vector(64)
for (int i = 0; i < 5000; i++) a[i] = i;
printf("%g\\n", a[7]);
"""
ROWS = """
static float a[20000][8];
#pragma acc data copy(a)
{
  for (int r = 0; r < 20000; r++) {
#pragma acc parallel loop async
    for (int c = 0; c < 8; c++) a[r][c] = r + c;
  }
#pragma acc wait
}
printf("%g\\n", a[5][5]);
"""
ALLOCATING = """
char *volatile kept[6];
for (int step = 0; step < 6; step++) {
  char *volatile work = malloc(50 << 20);
  kept[step] = malloc(50 << 20);
#pragma acc parallel loop
  for (int i = 0; i < 9; i++) {}
  free(work);
}
"""


@pytest.mark.parametrize(
    ("source", "times", "code", "words"),
    [
        (FLAT % "j * n + i", {"copy": 0.01}, "unused-transfer", "reads only `q[0:n*n]`"),
        (MIDDLE, {"copy": 0.01}, "unused-transfer", "reads only `q[N/2:1][0:N][0:N]`"),
        (HALO, {"copy": 0.01}, "unused-transfer", "uses only `q(:,:,1)` and `q(:,:,n-1)`"),
        (BINS % (2, 2), {"kernel": 4e-4}, "contended-atomic", "the 2 elements of `bins`"),
        (TOTAL, {"kernel": 2e-4}, "contended-atomic", "100,000 atomic updates, all of `s`"),
        (SIZED, {"kernel": 0.1, "grid": (8, 1, 1)}, "low-parallelism", "With `gang(8)` and"),
        (SIZED, {"kernel": 0.1, "grid": (200, 1, 1)}, "low-parallelism", "as 25,600 threads"),
        (ROWS, {"kernel": 1e-6}, "tiny-launches", "20,000 launches"),
    ],
    ids=["flat", "middle", "halo", "bins", "total", "sized", "half", "rows"],
)
def test_the_cure_keeps_the_output(as_on_a_gpu, source, times, code, words):
    report = as_on_a_gpu(source, **{"kernel": 1e-4, **times})
    (found,) = (d for d in report.advice if d.code == code)
    assert words in found.message
    cure = replace(found.cures[0], edits=found.cures[0].edits or found.cures[0].untried)
    after = acc_kernel.run(edits.apply(cure, source), device="cpu")
    assert (after.stdout, after.warnings) == (report.stdout, [])

    def cost(run):
        (kernel,) = run.kernels
        moved = sum(transfer.bytes for transfer in run.transfers)
        by_code = {"unused-transfer": moved, "contended-atomic": kernel.atomics}
        return by_code.get(code, kernel.launches)

    if code == "low-parallelism":
        assert after.kernels[0].grid != (8, 1, 1)
    else:
        assert cost(after) < cost(report) / 2


@pytest.mark.parametrize(
    ("source", "times"),
    [
        (FLAT % "(j * n + i) * n", {"copy": 0.01, "kernel": 1e-4}),  # it goes through every plane
        (BINS % (4096, 4096), {"kernel": 4e-4}),  # the threads seldom meet
        (BINS % (2, 2), {"kernel": 1.0}),  # something else takes the time
    ],
    ids=["strided", "many bins", "slow anyway"],
)
def test_a_look_alike_gets_no_advice(as_on_a_gpu, source, times):
    assert as_on_a_gpu(source, **times).advice == []


def test_a_row_that_all_lanes_update_is_contended(as_on_a_gpu):
    source = TOTAL.replace(":: s", ":: s(300)").replace("s = s + i", "s(j) = s(j) + i")
    (found,) = as_on_a_gpu(source, kernel=2e-5).advice
    assert (found.code, found.pos.line) == ("contended-atomic", 10)
    assert "the `i` loop a `reduction`" in found.cures[0].title


def test_only_memory_that_was_freed_is_allocated_again():
    report = acc_kernel.run(ALLOCATING, device="cpu")
    (again,) = (each for each in report.allocations if each.memory == "host")
    assert (again.line, again.count, again.bytes) == (4, 5, 5 * 50 << 20)
    report.diagnostics, report.seconds = [], 0.2
    report.host = [HostTime("page-faults", 0.1)]
    assert [(d.code, d.pos.line, d.saves) for d in advise(report, [], Settings("cpu"))] == [
        ("repeated-allocation", 4, 0.1)
    ]
    report.host = []
    assert advise(report, [], Settings("cpu")) == []
