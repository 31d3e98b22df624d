"""A value that could not reach the host is refused, and never dropped."""

import acc_kernel

POINTER = """\
program turn
  integer, target :: high(6) = 2
  integer, pointer :: p(:)
  integer :: r
  !$acc serial
  p => high
  !$acc end serial
  !$acc serial copyout(r)
  {again}
  r = sum(p)
  !$acc end serial
  print '(i0)', r
end program
"""


def test_a_fortran_pointer_that_is_used_afterwards(device):
    report = acc_kernel.run(POINTER.format(again=""), device=device)
    (error,) = [d for d in report.diagnostics if d.severity == "error"]
    assert (error.code, error.variable, error.pos.line) == ("unsupported", "p", 6)


def test_a_fortran_pointer_that_each_region_sets(device):
    report = acc_kernel.run(POINTER.format(again="p => high"), device=device)
    assert report.stdout == "12\n"
