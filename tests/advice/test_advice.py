"""Each cure is applied and run: it must keep the answer, and remove what the advice is about."""

import pytest

import acc_kernel
from acc_kernel.report import edits

HEAD = "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n"

IMPLICIT = """
int main(void) {
  int n = 300, step = 0;
  double *restrict u = malloc(sizeof(double) * n * n), *restrict v = calloc(n * n, sizeof *v);
  for (int k = 0; k < n * n; k++) u[k] = k % 97;
  double change = 1;
  while (change > 1e-9 && step < 60) {
    change = 0;
#pragma acc parallel loop reduction(max:change)
    for (int r = 1; r < n - 1; r++)
      for (int c = 1; c < n - 1; c++) {
        v[r*n+c] = 0.25 * (u[r*n+c-1] + u[r*n+c+1] + u[(r-1)*n+c] + u[(r+1)*n+c]);
        change = fmax(change, fabs(v[r*n+c] - u[r*n+c]));
      }
#pragma acc parallel loop
    for (int r = 1; r < n - 1; r++)
      for (int c = 1; c < n - 1; c++) u[r*n+c] = v[r*n+c];
    if (step % 30 == 0) printf("%d %.6f\\n", step, u[n + 7]);
    step++;
  }
  printf("%.6f %.6f\\n", change, u[5 * n + 5]);
}
"""

CALLED = """
double relax(double *restrict from, double *restrict to, int size) {
  double change = 0;
#pragma acc parallel loop reduction(max:change) copyin(from[:size]) copy(to[:size])
  for (int i = 1; i < size - 1; i++) {
    to[i] = (from[i - 1] + from[i + 1]) / 2;
    change = fmax(change, fabs(to[i] - from[i]));
  }
  return change;
}
void take(double *restrict to, double *restrict from, int size) {
#pragma acc parallel loop
  for (int i = 1; i < size - 1; i++) to[i] = from[i];
}
int main(void) {
  int n = 99999;
  double *a = (double *)calloc(n + 1, sizeof(double)), *b = calloc(n + 1, sizeof(double)), change;
  a[0] = 1;
  for (int step = 0; step < 60; step++) {
    change = relax(a, b, n + 1);
    take(a, b, n + 1);
  }
  printf("%.6f %.6f\\n", change, a[3]);
}
"""

SWAPPED = """
void solve(double *now, double *next, int n) {
  for (int step = 0; step < 61; step++) {
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) next[i] = (now[i - 1] + now[i + 1]) / 2 + 1;
    double *old = now;
    now = next;
    next = old;
  }
  printf("%.6f %.6f\\n", now[1], next[n - 2]);
}
int main(void) { solve(calloc(100000, 8), calloc(100000, 8), 100000); }
"""

GLOBALS = """
#define N 300
#define CORNER t[1][1]
double t[N][N], last[N][N];
void show(int step) { printf("%d %.6f\\n", step, t[2][2]); }
int main(void) {
  int step = 0;
  do {
#pragma acc kernels
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) t[i][j] = (last[i - 1][j] + last[i][j + 1]) / 2 + 1;
    if (step == 20) {
      CORNER += 100;
    }
#pragma acc kernels
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) last[i][j] = t[i][j];
    if (step % 21 == 0)
      show(step);
  } while (++step < 60);
  show(step);
}
"""

FORTRAN = """
module steps
contains
  subroutine take(to, from)
    real(8) :: to(:,:), from(:,:)
    !$acc kernels
    to = from
    !$acc end kernels
  end subroutine
end module
program plate
  use steps
  integer, parameter :: n = 300
  real(8), allocatable :: U(:,:), v(:,:)
  integer :: s, r, c
  allocate (u(n,n), v(n,n))
  u = 1; v = 0
  sweeps: do s = 1, 60
    !$acc parallel loop
    do c = 2, n-1
      do r = 2, n-1
        v(r,c) = (u(r-1,c) + u(r+1,c) + u(r,c-1) + U(r,c+1)) / 4
      end do
    end do
    call take(U, v)
    if (mod(s, 30) == 0) print '(f9.6)', u(3,3)
  end do sweeps
  print '(f9.6)', u(4,4)
end program
"""


def copies(report):
    return sum(t.count for t in report.transfers if t.bytes > 1000 * t.count)


def cured(source, found, device):
    text = edits.apply(found.cures[0], source)
    assert text != source
    return text, acc_kernel.run(text, device=device)


@pytest.mark.parametrize(
    ("source", "directive", "left"),
    [
        (HEAD + IMPLICIT, "data copy(u[0:n*n], v[0:n*n])", 6),
        (HEAD + CALLED, "data copy(a[0:(n + 1)], b[0:(n + 1)])", 4),
        (HEAD + SWAPPED, "data copy(next[0:n], now[0:n])", 4),
        (HEAD + GLOBALS, "data copy(last, t)", 9),
        (FORTRAN.replace("  end do", "\u00a0\tend\u00a0do"), "data copy(U, v)", 6),
    ],
    ids=["implicit", "called", "swapped", "globals", "fortran"],
)
def test_the_first_advice_is_the_data_region_and_it_works(source, directive, left, device):
    slow = acc_kernel.run(source, device=device)
    first = slow.advice[0]
    assert (first.code, copies(slow) >= 120) == ("repeated-transfer", True)
    text, fast = cured(source, first, device)
    assert directive in text
    assert (fast.stdout, fast.errors, fast.warnings) == (slow.stdout, [], [])
    assert copies(fast) == left
    assert "repeated-transfer" not in [found.code for found in fast.advice]


def test_an_array_that_the_host_refills_in_every_round_is_left_to_move():
    source = """
static double table[200000], batch[200000];
double total = 0;
table[5] = 2;
for (int round = 0; round < 40; round++) {
  batch[5] = round;
#pragma acc parallel loop reduction(+:total) copyin(table, batch)
  for (int i = 0; i < 200000; i++) total += table[i] * batch[i];
}
printf("%g\\n", total);
"""
    text, fast = cured(source, acc_kernel.run(source, device="cpu").advice[0], "cpu")
    assert "data copyin(table)\n" in text
    assert fast.stdout == "1560\n"


def test_a_scratch_copy_that_each_round_starts_afresh_is_left_to_move():
    source = """
static double work[200000];
double total = 0;
for (int round = 0; round < 40; round++) {
#pragma acc parallel loop reduction(+:total) copyin(work)
  for (int i = 0; i < 200000; i++) total += ++work[i];
}
"""
    report = acc_kernel.run(source, device="cpu")
    assert (copies(report), report.advice) == (40, [])


def test_a_deep_copy_is_not_a_repeated_transfer():
    source = """struct { double *x; } rows[40];
#pragma acc enter data copyin(rows)
for (int i = 0; i < 40; i++) {
  rows[i].x = calloc(50000, sizeof(double));
#pragma acc enter data copyin(rows[i].x[0:50000])
}
"""
    report = acc_kernel.run(source, device="cpu")
    assert max(transfer.count for transfer in report.transfers) == 40
    assert "repeated-transfer" not in [advice.code for advice in report.advice]


def test_a_loop_that_can_take_no_directive_still_gets_the_advice():
    source = """
static double a[200000];
for (int round = 0; round < 40; round++) {
#pragma acc parallel loop
  for (int i = 0; i < 200000; i++) a[i]++;
  if (round > 99) return 1;
}
"""
    (found,) = acc_kernel.run(source, device="cpu").advice
    assert found.code == "repeated-transfer"
    assert (found.cures[0].edits, "data copy(a[0:200000])" in found.cures[0].title) == ((), True)


def test_a_copy_back_of_an_input_is_unused(device):
    source = """
int n = 4000000;
float *x = calloc(n, 4), sum = 0;
x[3] = 7;
#pragma acc parallel loop copy(x[0:n]) reduction(+:sum)
for (int i = 0; i < n; i++) sum += x[i];
printf("%g\\n", sum);
"""
    (found,) = acc_kernel.run(source, device=device).advice
    assert (found.code, found.variable, found.pos.line) == ("unused-transfer", "x", 5)
    _, after = cured(source, found, device)
    assert after.stdout == "7\n"
    assert [t.direction for t in after.transfers if t.variable == "x"] == ["to-device"]


def test_two_gangs_are_too_few(as_on_a_gpu):
    source = """
double sum = 0;
#pragma acc parallel loop num_gangs(2) reduction(+:sum)
for (int i = 0; i < 100000; i++) sum += i;
printf("%.0f\\n", sum);
"""
    (found,) = as_on_a_gpu(source, kernel=0.1, grid=(2, 1, 1)).advice
    assert (found.code, found.saves) == ("low-parallelism", pytest.approx(0.098))
    text, after = cured(source, found, "cpu")
    assert ("num_gangs" in text, after.stdout) == (False, "4999950000\n")


def test_tiny_launches_are_queued(as_on_a_gpu):
    source = """
int a[64] = {0};
#pragma acc data copy(a)
{
  for (int step = 0; step < 600; step++) {
#pragma acc parallel loop
    for (int i = 0; i < 64; i++) a[i] += i;
  }
}
printf("%d\\n", a[63]);
"""
    (found,) = as_on_a_gpu(source, kernel=2e-6).advice
    assert found.code == "tiny-launches"
    _, after = cured(source, found, "cpu")
    assert (after.stdout, after.warnings) == ("37800\n", [])
    assert all(event.queue is not None for event in after.events if event.kind == "kernel")


def test_blocks_go_to_queues_of_their_own(as_on_a_gpu, second_look):
    source = """
static double a[8000];
#pragma acc data create(a)
{
  for (int b = 0; b < 8; b++) {
#pragma acc parallel loop
    for (int i = 1000 * b; i < 1000 * b + 1000; i++) a[i] = i;
#pragma acc update self(a[1000 * b:1000])
  }
}
printf("%g\\n", a[7999]);
"""
    (found,) = as_on_a_gpu(source, kernel=1e-3, copy=1e-3).advice
    assert (found.code, found.saves) == ("no-overlap", pytest.approx(8e-3))
    _, after = cured(source, found, "cpu")
    assert (after.stdout, after.warnings) == ("7999\n", [])
    assert {event.queue for event in after.events if event.kind == "kernel"} == {0, 1, 2}
