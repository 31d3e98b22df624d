"""Each kernel's estimated work against counts worked out by hand, and what is said to limit it."""

from dataclasses import replace
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.diagnostics import Diagnostic, Pos
from acc_kernel.report import text
from acc_kernel.report.model import DeviceInfo, Kernel, Report

C = """
#include <math.h>
#include <stdlib.h>
typedef struct { float x, y, unused[6]; } Body;
typedef struct { double *values; } Field;
static double dot(const double *row, const double *x, int m) {
  double sum = 0;
  for (int k = 0; k < m; k++) sum += row[k] * x[k];
  return sum;
}
int main(int argc, char **argv) {
  int n = 99 + argc, m = 50;
  static double a[100 * 50], x[50], y[100], u[100][100], v[100][100];
  static Body bodies[100];
  Field field = {calloc(n, sizeof(double))};
  for (int round = 0; round < 3; round++)
#pragma acc parallel loop
    for (int i = 0; i < n; i++) y[i] = dot(&a[i * m], x, m);
#pragma acc parallel loop collapse(2) copy(u, v)
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) v[i][j] = (u[i-1][j] + u[i+1][j] + u[i][j-1] + u[i][j+1]) / 4;
#pragma acc parallel loop copy(u)
  for (int i = 0; i < n; i++) {
    int first = i;
    for (int j = first; j < n; j++) u[i][j] += 1;
  }
#pragma acc parallel loop copy(bodies)
  for (int i = 0; i < n; i++) if (i % 2) bodies[i].x = sqrtf(bodies[i].y);
#pragma acc parallel loop copy(y)
  for (int i = 0; i < n; i++) while (y[i] < i) y[i] += 1;
#pragma acc parallel loop copyin(field) copy(field.values[0:n])
  for (int i = 0; i < n; i++) field.values[i] *= 2;
}
"""
FORTRAN = """
program steps
  real :: u(40, 30), v(40, 30)
  integer :: i, j, step
  u = 1
  !$acc kernels
  do step = 1, 5
    do j = 1, 30
      do i = 1, 40
        v(i, j) = 2 * u(i, j)
        v(i, j) = v(i, j) + 1
      end do
    end do
    u(:, 1) = v(:, 30)
  end do
  !$acc end kernels
end program
"""


def work(kernel):
    return kernel.counted, kernel.single_operations, kernel.double_operations, kernel.bytes_touched


def test_operations_and_bytes_are_counted_from_the_loops(device):
    report = acc_kernel.run(C, device=device)
    product, stencil, triangle, some, endless, member = map(work, report.kernels)
    assert product == ("about", 0, 3 * 2 * 100 * 50, 3 * 8 * (100 * 50 + 50 + 100))
    assert stencil == ("about", 0, 4 * 98 * 98, pytest.approx(2 * 8 * 99 * 99, rel=0.01))
    assert triangle == ("about", 0, pytest.approx(5050, rel=0.02), pytest.approx(80800, rel=0.02))
    assert some == ("at most", 8 * 100, 0, 8 * 100)
    assert endless == ("at least", 0, 100, 2 * 8 * 100)
    assert member == ("about", 0, 100, 2 * 8 * 100 + 8)


def test_each_kernel_of_a_region_has_its_own_bytes(device):
    whole, column = acc_kernel.run(FORTRAN, device=device).kernels
    assert work(whole) == ("about", 5 * 2 * 1200, 0, 5 * 2 * 4 * 1200)
    assert work(column) == ("about", 0, 0, 5 * 2 * 4 * 40)


CARD = DeviceInfo("gpu", "A card", 2e12, 100, single_peak=40e12, double_peak=1e12)
KERNEL = Kernel(
    "k", "a.c", 1, 5, launches=10, seconds=1.0, grid=(9999, 1, 1), block=(128, 1, 1),
    bytes_touched=10**10, counted="about",
)  # fmt: skip


@pytest.mark.parametrize(
    ("facts", "limit", "words"),
    [
        ({"bytes_touched": 16e11}, "memory", "about 1.60 TB/s, 80% of the memory's peak"),
        ({"double_operations": 5e11}, "arithmetic", "about 500 GFLOP/s, 50% of the peak in double"),
        ({"double_operations": 5e11, "single_operations": 2e12}, "arithmetic", "in double"),
        ({"single_operations": 5e11}, "unknown", "Below both roofs"),
        ({"double_operations": 5e11, "counted": "at most"}, "arithmetic", "Probably"),
        ({"double_operations": 5e11, "counted": "unknown"}, "unknown", "depends on the data"),
        ({"bytes_touched": None}, "unknown", "not known"),
        ({"grid": (4, 1, 1)}, "threads", "4 gangs of 128 threads"),
        ({"grid": (200, 1, 1)}, "threads", "Probably"),
        ({"launches": 10**6}, "launch", "a launch takes 1.00 µs"),
        ({"atomics": 10**9}, "atomics", "up to 1.00 billion a second"),
        ({"bytes_requested": 9e12}, "caches", "about 9.00 TB/s"),
        ({"line": 7, "last_line": 9}, "scattered", "only about 10.0 GB/s"),
        ({"assurance": "checked on every launch"}, "checks", "--no-check"),
    ],
)
def test_one_sentence_says_what_limits_a_kernel(facts, limit, words):
    scattered = Diagnostic("uncoalesced", "advice", Pos("a.c", 8), "")
    report = Report(CARD, 0, [scattered], [replace(KERNEL, **facts)], seconds=1.0)
    (point,) = report.roofline
    assert point.limit == limit and words in point.sentence
    assert point.sentence in text.render_profile(report)


def test_a_stored_report_without_estimates_claims_no_arithmetic():
    (point,) = Report.load(Path(__file__).with_name("format1.json")).roofline
    assert point.flops is None and point.arithmetic_share is None


@pytest.mark.gpu
@pytest.mark.parametrize(("name", "limit"), [("triad.c", "memory"), ("pi.c", "arithmetic")])
def test_the_benchmarks_are_under_their_own_roofs(name, limit):
    folder = Path(__file__).parents[2] / "benchmarks/programs"
    report = acc_kernel.run((folder / name).read_text(), device="gpu", flags=f"-I{folder}")
    point = report.roofline[0]
    assert point.limit == limit or report.device.shared
    assert max(point.memory_share, point.arithmetic_share) < 1
