"""Long loops that each thread runs alone: the advice says why, and its cure shares them out."""

from dataclasses import replace

import pytest

import acc_kernel
from acc_kernel.report import edits

C = """
int n = 30, m = 900;
double *a = malloc(n * m * sizeof *a), *y = calloc(2 * n, sizeof *y), *z = calloc(n, sizeof *z);
for (int k = 0; k < n * m; k++) a[k] = k * 7 %% 23;
#pragma acc %s copyin(a[0:n*m]) copy(y[0:2*n], z[0:n])
for (int i = 0; i < n; i++) {
  double t = 0;
  for (int j = 0; j < m; j++) {
    %s
  }
  z[i] += t;
}
printf("%%g %%g %%g\\n", y[3], y[n - 1], z[4]);
"""
PROFILE = """
program profile
  integer :: n = 6, m = 500, i, j, k
  real(8), allocatable :: u(:,:,:), p(:,:)
  allocate(u(n, 3, m), p(n, 3))
  u = 2; p = 1
  !$acc parallel loop gang vector collapse(2)
  do j = 1, 3
    do i = 1, n
      do k = 1, m
        p(i,j) = p(i,j) + u(i,j,k) * k
      end do
    end do
  end do
  print *, p(2,3)
end program
"""
SUM = "y[i] += a[i*m+j];"
FEW_THREADS = {"kernel": 0.1, "grid": (1, 1, 1)}


def advice_of(report, code):
    return [found for found in report.advice if found.code == code]


def check_cure(source, report, found):
    (cure,) = found.cures
    after = acc_kernel.run(edits.apply(replace(cure, edits=cure.untried), source), device="cpu")
    assert (after.stdout, after.warnings) == (report.stdout, [])
    assert not any(each.cures for each in advice_of(after, "uncoalesced"))
    assert not any("seq in each thread" in note.message for note in after.diagnostics)


@pytest.mark.parametrize("directive", ["parallel loop", "parallel loop gang vector"])
@pytest.mark.parametrize("body", [SUM, "y[i] = fmax(y[i], a[i*m+j]); z[i]++; t += j;"])
def test_a_row_that_is_summed_into_an_element_gets_a_reduction(directive, body):
    source = C % (directive, body)
    report = acc_kernel.run(source, device="cpu")
    (found,) = advice_of(report, "uncoalesced")
    check_cure(source, report, found)


@pytest.mark.parametrize(
    "body",
    [
        "y[i] = y[i] / 2 + a[i*m+j];",
        "y[i] = y[i] > a[i*m+j] ? y[i] : a[i*m+j];",
        SUM + " t += y[i];",
        SUM + " if (j == 500) break;",
        "y[2*i + j%2] += a[i*m+j];",
        "int at = i; y[at] += a[i*m+j];",
        SUM + " t = t / 2 + j;",
    ],
)
def test_a_loop_that_no_reduction_frees_is_only_explained(as_on_a_gpu, body):
    report = as_on_a_gpu(C % ("parallel loop", body), **FEW_THREADS)
    (found,) = advice_of(report, "low-parallelism")
    assert not found.cures and not advice_of(report, "uncoalesced")
    (related,) = found.related
    assert related.message.startswith("Each thread runs all of this loop: ")


@pytest.mark.parametrize(
    "source",
    [PROFILE, C % ("parallel loop", "t += a[j*n+i];"), C % ("parallel loop", "y[i] += a[j*n+i];")],
    ids=["nest", "scalar", "element"],
)
def test_a_few_threads_are_told_to_share_their_long_loop(as_on_a_gpu, source):
    report = as_on_a_gpu(source, **FEW_THREADS)
    (found,) = advice_of(report, "low-parallelism")
    check_cure(source, report, found)


def test_a_race_for_an_element_is_cured_by_its_reduction():
    source = (C % ("parallel loop", SUM)).replace("  for (int j", "#pragma acc loop\n  for (int j")
    (race,) = acc_kernel.run(source, device="cpu").warnings
    after = acc_kernel.run(edits.apply(race.cures[0], source), device="cpu")
    assert race.cures[0].title == "Add `reduction(+:y[i])`" and not after.warnings
    assert after.stdout == acc_kernel.run(source, device="serial").stdout


def test_the_tiles_of_a_matrix_product_are_left_alone():
    report = acc_kernel.run(
        """
        static double a[40][40], b[40][40], c[40][40];
        #pragma acc parallel loop collapse(2)
        for (int i = 0; i < 40; i++)
          for (int j = 0; j < 40; j++)
            for (int k = 0; k < 40; k++) c[i][j] += a[i][k] * b[j][k];
        printf("%g\\n", c[1][2]);
        """,
        device="cpu",
    )
    assert (report.stdout, advice_of(report, "uncoalesced")) == ("0\n", [])
