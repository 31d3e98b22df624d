"""Whole Fortran programs: several files, the feedback, and the examples of docs/fortran.md."""

import re
from pathlib import Path

import pytest

import acc_kernel

PAGE = (Path(__file__).parents[3] / "docs/fortran.md").read_text()


@pytest.mark.parametrize(
    ("program", "output"), re.findall(r"(?ms)^```fortran\n(.*?)^```\n.*?^```text\n(.*?)^```", PAGE)
)
def test_the_manuals_examples(program, output, device):
    report = acc_kernel.run(program, device=device)
    assert (report.stdout, report.errors + report.warnings) == (output, [])


FILES = {
    "main.f90": """program main
  use physics, only: weight => mass, wp, gravity
  implicit none
  interface
    real(8) function halved(x) bind(c)
      !$acc routine seq
      real(8), value :: x
    end function
  end interface
  real(wp) :: w(3)
  integer :: i, sums(3, 3) = 2
  include 'moon.inc'
  !$acc parallel loop
  do i = 1, 3
    w(i) = halved(weight(i)) + legacy(i)
    call prefix(sums(1, i), 2, sums(3:3, i))
  end do
  print '(3f6.1,3i2)', w, sums(:, 3)
contains
  integer function legacy(k)
    integer :: k
    integer, external :: cubed
    legacy = cubed(k)
  end function
end program
""",
    "moon.inc": "gravity = 1.6_wp\n!$acc update device(gravity)\n",
    "kinds.f90": "module kinds\ninteger, parameter :: wp = selected_real_kind(12)\nend module\n",
    "physics.f90": """module physics
  use kinds
  real(wp) :: gravity
  real(wp), private :: masses(3) = [10, 20, 30]
  !$acc declare create(gravity) copyin(masses)
contains
  real(wp) function mass(k)
    !$acc routine seq
    mass = masses(k) * gravity
  end function
end module
""",
    "cubed.f": """      INTEGER FUNCTION CUBED(K)
      CUBED = K**3
      END
      SUBROUTINE PREFIX(K, N, LAST)
      DIMENSION K(N)
      K(2) = K(1) + K(2)
      LAST = SUM(K)
      END
""",
    "halved.c": "#pragma acc routine seq\ndouble halved(double x) { return x / 2; }\n",
}


def test_modules_includes_fixed_form_and_c_in_one_program(tmp_path, device):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    sources = [str(tmp_path / name) for name in FILES if not name.endswith(".inc")]
    report = acc_kernel.run(None, sources=sources, device=device)
    assert (report.stdout, report.errors + report.warnings) == ("   9.0  24.0  51.0 2 4 6\n", [])


CALLER = """integer function square(k)
  {directive}
  integer, intent(in) :: k
  square = k * k
end function
subroutine fill(a)
  integer, external :: square
  integer, intent(out) :: a(:)
  !$acc kernels
  do i = 1, size(a, 1)
    a(i) = square(i)
  end do
  !$acc end kernels
end subroutine
program main
  interface
    subroutine fill(a)
      integer, intent(out) :: a(:)
    end subroutine
  end interface
  integer :: a(1000)
  call fill(a)
  print '(i0)', sum(a)
end program
"""


@pytest.mark.parametrize("directive", ["", "!$acc routine"])
def test_a_call_in_kernels_is_parallel_with_or_without_routine(directive, device):
    report = acc_kernel.run(CALLER.format(directive=directive), device=device)
    assert report.stdout == "333833500\n"
    assert ["gang" in kernel.schedule for kernel in report.kernels] == [True]
    assert ("implicit-routine" in [d.code for d in report.diagnostics]) == (not directive)


def test_feedback_names_sections_as_fortran_does():
    text = """real :: u(8, 4) = 1
n = 8
!$acc data copyin(u(2:n-1,:))
!$acc kernels
u(2:n-1,:) = 2
!$acc end kernels
print *, sum(u(2:3, 1))
!$acc end data
"""
    report = acc_kernel.run(text, device="cpu")
    assert any("u(2:n-1,:)" in d.message for d in report.diagnostics if d.code == "data")
    assert [(d.code, d.variable, d.pos.line) for d in report.warnings] == [("stale-host", "u", 7)]


@pytest.mark.parametrize("before", ["", "allocate (b(3))"])
def test_an_assignment_that_would_allocate_stops_the_program(before):
    text = f"""real, allocatable :: a(:), b(:)
allocate (a(5), source=1.)
{before}
!$acc kernels
b = a(2:) * 2
!$acc end kernels
print *, b
"""
    report = acc_kernel.run(text, device="cpu")
    assert (report.exit_code, report.stdout) == (1, "")
    assert "line 5: a device cannot allocate `b`" in report.stderr


@pytest.mark.parametrize("construct", ["kernels", "serial"])
def test_a_nested_assignment_that_would_allocate_stops_the_program(construct):
    text = f"""real, allocatable :: a(:), b(:)
allocate (a(500), b(500), source=1.)
!$acc {construct}
do k = 0, 1
  b(1) = k
  if (k >= 0) b = a(:500 - k)
end do
!$acc end {construct}
print *, b
"""
    report = acc_kernel.run(text, device="cpu")
    (error,) = report.errors
    assert (report.stdout, error.pos.line) == ("", 6)
    assert "a device cannot allocate `b`" in error.message


def test_an_assignment_that_would_allocate_a_scalar_stops_the_program():
    text = """real, allocatable :: x
ALLOCATION
!$acc kernels
x = 2
!$acc end kernels
print '(f3.1)', x
"""
    assert acc_kernel.run(text.replace("ALLOCATION", "x = 1"), device="cpu").stdout == "2.0\n"
    (error,) = acc_kernel.run(text.replace("ALLOCATION", ""), device="cpu").errors
    assert (error.pos.line, "a device cannot allocate `x`" in error.message) == (4, True)


def test_an_assignment_that_would_allocate_a_component_stops_the_program():
    text = """type row
  real, allocatable :: v(:)
end type
type(row) :: r
real :: a(9) = 1
allocate (r%v(SIZE_OF_V))
!$acc kernels copy(r, r%v)
r%v = 2 * a
!$acc end kernels
print '(f0.1)', sum(r%v)
"""
    assert acc_kernel.run(text.replace("SIZE_OF_V", "9"), device="cpu").stdout == "18.0\n"
    (error,) = acc_kernel.run(text.replace("SIZE_OF_V", "4"), device="cpu").errors
    assert (error.pos.line, "a device cannot allocate `v`" in error.message) == (8, True)


def test_loops_bounded_by_components_are_joined_and_red_black_rows_get_lanes():
    text = """type grid
  integer :: nx = 40, ny = 30
  real, allocatable :: u(:, :)
end type
type(grid) :: g
real :: v(0:99, 99) = 1
allocate (g%u(40, 30))
!$acc parallel loop collapse(2) copy(g, g%u)
do j = 1, g%ny
  do i = 1, g%nx
    g%u(i, j) = i
  end do
end do
!$acc kernels
do j = 1, 99
  do i = 1 + mod(j, 2), 98, 2
    v(i, j) = v(i - 1, j) + v(i + 1, j)
  end do
end do
!$acc end kernels
print '(2f7.0)', sum(g%u), sum(v)
"""
    report = acc_kernel.run(text, device="cpu")
    notes = {d.pos.line: d.message for d in report.diagnostics if d.code == "schedule"}
    assert report.stdout == " 24600. 14751.\n"
    assert "collapsed" in notes[10]
    assert "vector" in notes[16]


def test_a_local_left_on_the_device_is_not_mistaken_for_the_next(device):
    text = """do k = 1, 2
  call work(k)
end do
contains
subroutine work(k)
  integer :: a(4), total
  a = k
  !$acc enter data copyin(a)
  !$acc kernels
  total = sum(a)
  !$acc end kernels
  print '(i0)', total
  if (k == 1) return
  !$acc exit data delete(a)
end subroutine
end
"""
    report = acc_kernel.run(text, device=device)
    assert report.stdout == "4\n8\n"
    assert [(d.code, d.variable) for d in report.warnings] == [("freed-while-mapped", "a")]


def test_a_section_copied_into_what_the_same_construct_creates_has_values():
    text = """integer :: u(4, 4) = 7, r(4)
!$acc data create(u) copyin(u(:, 1))
!$acc kernels
r = u(:, COLUMN)
!$acc end kernels
!$acc end data
print '(i0)', sum(r)
"""
    report = acc_kernel.run(text.replace("COLUMN", "1"), device="cpu")
    assert (report.stdout, report.warnings) == ("28\n", [])
    report = acc_kernel.run(text.replace("COLUMN", "2"), device="cpu")
    assert {d.code for d in report.warnings} == {"uninitialized-device"}


@pytest.mark.parametrize("flags", ["", "-fopenmp"])
def test_a_loop_with_directives_for_the_hosts_threads_too(flags):
    text = """integer :: a(4), total = 0
!$acc parallel loop copy(total)
!$omp parallel do
do i = 1, 4
  !$acc atomic
  !$omp atomic
  total = total + i
end do
!$omp end parallel do
!$acc end parallel loop
!$omp parallel do
!$acc parallel loop
do i = 1, 4
  a(i) = i * total
end do
!$omp end parallel do
print '(4i3)', a
"""
    report = acc_kernel.run(text, device="cpu", flags=flags)
    assert (report.stdout, len(report.kernels), report.warnings) == (" 10 20 30 40\n", 2, [])


def test_loose_spellings_of_courses_run_with_advice():
    text = """integer, allocatable :: a(:, :)
n = 3
allocate (a(n, n))
!$acc enter data create(a(n, n))
!$acc serial present(a)
do i = 1, n
  a(:, i) = i
end do
!$acc end loop
!$acc end serial
!$acc exit data copyout(a)
print '(i0)', sum(a)
"""
    report = acc_kernel.run(text, device="cpu")
    advice = {(d.code, d.pos.line) for d in report.diagnostics}
    assert report.stdout == "18\n"
    assert advice >= {("loose-directive", 4), ("portability", 9)}


def test_modules_that_reach_each_other_by_many_paths(translate_fortran):
    """Each uses the two before it, so the first is reached in over 10**12 ways."""
    text = "module m0\nreal :: g\nend module\nmodule m1\nuse m0\nend module\n"
    text += "".join(f"module m{k}\nuse m{k - 1}\nuse m{k - 2}\nend module\n" for k in range(2, 61))
    unit = translate_fortran(f"{text}use m60\n!$acc serial\nx = sqrt(g)\n!$acc end serial\nend\n")
    assert {capture.text for capture in unit.sites[0].captures} == {"x", "g"}


def test_a_directive_may_open_a_construct_of_the_hosts_threads():
    text = """integer :: a(4), twice
!$omp declare target (twice)
!$omp parallel num_threads(2)
!$omp single
!$omp target map(from: a)
a = twice(3)
!$omp end target
!$omp end single
!$omp end parallel
print '(i0)', sum(a)
end
integer function twice(k)
  !$omp declare target
  twice = 2 * k
end
"""
    assert acc_kernel.run(text, device="cpu", flags="-fopenmp").stdout == "24\n"


def test_a_warning_leaves_out_an_allocatables_own_bounds():
    text = """real, allocatable :: u(:, :)
allocate (u(4, 4))
!$acc kernels create(u)
u(:, 2:) = 2
!$acc end kernels
print *, sum(u)
"""
    (warning,) = acc_kernel.run(text, device="cpu").warnings
    assert "`u(:,2:)`" in warning.message
