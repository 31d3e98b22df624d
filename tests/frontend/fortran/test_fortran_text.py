"""Fortran as people paste it, save it, and write it for NVIDIA's compiler."""

import re

import pytest

import acc_kernel

CLEAN = """program squares
  implicit none
  integer :: i, total, a(10)
  total = 0
  !$acc parallel loop copyout(a) &
  !$acc& reduction(+:total)
  do i = 1, 10
    a(i) = i * &
      i
    total = total + a(i)
  end do
  print '(i0,1x,i0)', total, a(10)
end program
"""
VARIANTS = {
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
    "capitals, tabs and blanks": "\n\n" + CLEAN.upper().replace("  ", "\t").replace("\n", " \t\n"),
    "a web page": CLEAN.replace(" ", "\u00a0"),
    "comments": CLEAN.replace("\n", " ! l'\u00e9t\u00e9 \u201c\u6570\u201d &\n! /* C:\\\n"),
    "comments and a macro": "#define TEN 10\n"
    + CLEAN.replace("10", "TEN").replace("\n", " ! /*\n"),
    "split words": CLEAN.replace("al + ", "&\n&al + ").replace("reduct", "re&\n!$acc&duct"),
    "fixed form": """C     SQUARES /* OF THE FIRST TEN
      INTEGER A(10), TOTAL
      TOTAL = 0
C$ACC PARALLEL LOOP REDUCTION(+:TOTAL)
      DO 10 I = 1, 10
         A(I) = I *
     &      I
   10    TOTAL = TOTAL + A(I)
      PRINT '(I0,1X,I0)', TOTAL, A(10)
      END
""",
    "bare statements": "".join(CLEAN.splitlines(keepends=True)[1:-1]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_pasted_text_runs_as_the_clean_one(variant):
    report = acc_kernel.run(VARIANTS[variant], device="cpu")
    assert report.errors + report.warnings == []
    assert report.stdout == "385 100\n"
    (kernel,) = report.kernels
    assert "parallel" in VARIANTS[variant].splitlines()[kernel.line - 1].lower()


@pytest.mark.parametrize("sentinel", ["! $acc", "!$ac", "!$ acc", "!$openacc", "#pragma acc"])
def test_a_near_miss_gets_a_hint(sentinel, translate_fortran):
    unit = translate_fortran(f"real a(4)\n{sentinel} parallel loop\ndo i = 1, 4\nend do\nend\n")
    assert [(d.code, d.pos.line) for d in unit.diagnostics] == [("ignored-directive", 2)]


NVIDIA = f"""module field
  integer :: colours(2) = [z'ff', z'10'] ! advice
contains
  subroutine release(a, n)
    real, allocatable, intent(in) :: a(:) ! advice
    integer, intent(in) :: n
    if (n > 0) deallocate (a)
  end subroutine
end module
program loose
  use field
  real, allocatable :: a(:)
  common /old/ unused(4)
  real unused(4) ! advice
  #define UNUSED ! advice
  allocate (a(4))
  !$acc parallel
  !$acc loop
  do i = 1, 4
    a(i) = {" " * 130} i ! advice
  end do
  !$acc end loop ! advice, if translated
  !$acc end parallel loop ! advice, if translated
  if (size(a) > 0) write (*, '(f4.1,i4)'), sum(a), sum(colours) ! advice
  call release(a, 1)
end program
"""


@pytest.mark.parametrize("where", ["cpu", "serial"])
def test_nvidias_dialect_runs_with_advice(where):
    report = acc_kernel.run(NVIDIA, device=where)
    assert (report.stdout, report.errors + report.warnings) == ("10.0 271\n", [])
    mark = "! advice$" if where == "serial" else "! advice"
    marked = [n for n, line in enumerate(NVIDIA.splitlines(), 1) if re.search(mark, line)]
    assert sorted(d.pos.line for d in report.diagnostics if d.code == "portability") == marked


def test_a_mistake_is_not_blamed_on_the_dialect():
    (error,) = acc_kernel.run(NVIDIA.replace("acc loop", "acc loop vectr"), device="cpu").errors
    assert "vectr" in error.message


def test_sizes_in_a_clause_mean_the_whole_array_and_an_element_means_itself():
    text = """integer, parameter :: n = 3, m = 2
integer :: a(n, m), edge(n) = 7
integer, allocatable :: b(:,:)
allocate (b(0:n - 1, m), source=2)
!$acc data copyout(a(n,m), edge(n)) copyin(b(n,m))
!$acc kernels
a = b
!$acc end kernels
!$acc serial present(edge(n))
edge(n) = 1
!$acc end serial
!$acc end data
print '(4i3)', sum(a), edge
"""
    report = acc_kernel.run(text, device="cpu")
    assert (report.stdout, report.errors + report.warnings) == (" 12  7  7  1\n", [])
    assert [d.variable for d in report.diagnostics if d.code == "loose-directive"] == ["a", "b"]
