"""What Fortran cannot do on a device is refused by name, on the line marked `! here`."""

import pytest

from acc_kernel.diagnostics import BuildError

PROGRAM = """program p
{declarations}
integer :: a(8), n = 8, i
{statements}
contains
{procedures}
end program
"""


def host(statements, declarations="", procedures=""):
    return PROGRAM.format(statements=statements, declarations=declarations, procedures=procedures)


def region(body, declarations="", procedures=""):
    return host(f"!$acc parallel loop\ndo i = 1, n\n{body}\nend do", declarations, procedures)


def function(body):
    return region("a(i) = f()", procedures=f"integer function f()\n{body}\nend function")


OWNER = "type t\nreal, allocatable :: v(:)\nend type\ntype(t) :: x, y"
PLAIN = "type t\ninteger :: k\nend type\ntype(t), target :: x\n"
BOUND = """module m
type t
contains
procedure :: set
generic :: assignment(=) => set
end type
type outer
class(t), allocatable :: item
type(t) :: plain
end type
contains
subroutine set(to, from)
class(t), intent(inout) :: to
type(t), intent(in) :: from
end subroutine
end module
""" + region("{}", "use m\ntype(outer) :: x, y")
FINAL = """module m
type t
integer :: k
contains
final :: done
end type
contains
subroutine done(x)
type(t) :: x
end subroutine
end module
"""
CASES = {
    "`random_number` has no device version": region("call random_number(x) ! here"),
    "`read` cannot run on the device": region("read (*, *) a(i) ! here"),
    "may change what its mask or bounds read": region(
        "forall (j = 1:4, q(j) > 0) ! here\nw(j) = 0\nb(j, :) = 1\nend forall",
        "integer, target :: w(4)\ninteger, pointer :: q(:)\ninteger :: b(4, 2)",
    ),
    "cannot tell an absent `q`": region(
        "a(i) = g()",
        procedures="integer function g(q)\nreal, pointer, optional :: q\n"
        "g = merge(1, 0, present(q)) ! here\nend function",
    ),
    "Call `owned` or `aimed`": """module m
interface which
module procedure owned, aimed
end interface
contains
integer function owned(x)
real, allocatable :: x(:)
owned = 1
end function
integer function aimed(x)
real, pointer :: x(:)
aimed = 2
end function
end module
"""
    + region("a(i) = which(x) ! here", "use m\nreal, pointer :: x(:)"),
    "`final` procedure of `t`": FINAL
    + region("block\ntype(t) :: x\nx%k = i ! here\nend block", "use m"),
    "cannot call the `final`": FINAL + region("x(i) = y ! here", "use m\ntype(t) :: x(8), y"),
    "only to the screen": region("write (10, *) i ! here"),
    "only an array that its routine": region("allocate (w(3)) ! here", "real, allocatable :: w(:)"),
    "`acc_wait` runs only on the host": region("call acc_wait(1) ! here", "use openacc"),
    "cannot leave a compute region": region("if (i > 2) return ! here"),
    "within the same block": function(
        "real, allocatable :: w(:)\nif (n > 1) allocate (w(n))\nf = w(1) ! here"
    ),
    "allocate `w` again": function(
        "real, allocatable :: w(:)\nallocate (w(1))\nif (n > 1) allocate (w(n)) ! here"
    ),
    "allocatable components": region("x = y ! here", OWNER),
    "only one of them": host(
        "!$acc kernels ! here\nk = x\n!$acc end kernels", "equivalence (k, x)"
    ),
    "in an `equivalence`": function("equivalence (k, x)\nf = k ! here"),
    "constant length for the string `s`": region(
        "a(i) = len(s) ! here", "character(len=:), allocatable :: s"
    ),
    "a string of kind 4": region("a(i) = len(s) ! here", "character(2, kind=4) :: s"),
    "must be constants": region("a(i) = selected_int_kind(i) ! here"),
    "`irand` has no device version": region("a(i) = irand(n) ! here", "implicit none"),
    "`intent(out)` deallocates `z`": region(
        "call s(x)", OWNER, "subroutine s(z)\ntype(t), intent(out) :: z ! here\nend subroutine"
    ),
    "`item` is polymorphic": BOUND.format("call x%item%set(x%plain) ! here"),
    "`plain` has its own `assignment(=)`": BOUND.replace("allocatable", "pointer").format(
        "x = y ! here"
    ),
    "a `class` pointer": region("c => x ! here", f"{PLAIN}class(t), pointer :: c"),
    "a `class` variable": region("c = x ! here", f"{PLAIN}class(t), allocatable :: c"),
    "of a bit pattern": region("a(i) = real(z'3f800000') ! here"),
    "Print its elements in a loop": region("print *, a(:i) ! here"),
    "Cannot read": region("if (%loc(n) > 0) then ! here\nend if"),
    "no `real(16)`": region("a(i) = q ! here", "real(16) :: q"),
    "substring needs a constant length": region("s(1:i) = 'x' ! here", "character(9) :: s"),
    "only the run can tell": region("a(i) = g() ! here", "procedure(real), pointer :: g"),
    "which is an `entry`": "module m\ncontains\nfunction f(x)\nentry abs(x)\nf = 2\nend function\n"
    "end module\n" + region("a(i) = abs(1.0) ! here", "use m"),
    "module `foreign`": region("a(i) = limit ! here", "use foreign"),
    "`calls` gets a value where it is declared": function("integer :: calls = 0\ncalls = 1 ! here"),
    "`kept` is saved": function("integer, save :: kept\nf = kept ! here"),
    "needs a counted loop": host("!$acc parallel loop ! here\ndo while (n > 0)\nend do"),
    "followed by a `do` loop": host("!$acc parallel loop ! here\na = 1"),
    "needs its `!$acc end kernels`": host("!$acc kernels ! here\na = 1"),
    "needs its `!$acc end data`": host("if (n > 0) then\n!$acc data copy(a) ! here\nend if"),
    "closes nothing": host("a = 1\n!$acc end parallel ! here"),
    "must start with `!$acc`": host("!$acc kernels & ! here\ncopy(a)\na = 1\n!$acc end kernels"),
    "end that with `&`": host("!$acc kernels loop\n!$acc copy(a) ! here\ndo i = 1, 2\nend do"),
    "`b` is not declared": host("!$acc enter data copyin(b) ! here", "implicit none"),
    "CUDA Fortran": host("call k<<<1, 8>>>(a) ! here"),
    "U+2013": region("a(i) = n \u2013 1 ! here"),
    "`s` is pure": host("", "", "pure subroutine s()\n!$acc wait ! here\nend subroutine"),
    "size of `x` is assumed": "subroutine s(x)\nreal x(*)\n!$acc update self(x) ! here\nend\n",
    "goes inside the procedure": "!$acc routine seq ! here\nsubroutine s()\nend\n",
}


@pytest.mark.parametrize("words", CASES)
def test_refusal(words, translate_fortran):
    text = CASES[words]
    with pytest.raises(BuildError) as caught:
        translate_fortran(text)
    (error,) = caught.value.diagnostics
    assert words in error.message
    assert "! here" in text.splitlines()[error.pos.line - 1]
