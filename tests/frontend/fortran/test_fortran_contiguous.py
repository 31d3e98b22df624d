"""tests/programs has the calls that pass an array to a `contiguous` dummy as itself."""

from acc_kernel.execution.session import Session
from acc_kernel.options import parse

SELECTOR = """\
program main
  real, pointer :: a(:)
  allocate (a(4), source=1.0)
  select case (counted(a))
  case (4)
    print '(a)', 'four'
  end select
contains
  integer function counted(x)
    real, contiguous :: x(:)
    counted = size(x)
  end function
end program
"""


def test_a_call_that_still_gets_a_copy_is_warned_of():
    report = Session().run(SELECTOR, parse(["--device", "cpu"]))
    warnings = [(d.code, d.pos.line) for d in report.diagnostics if d.severity == "warning"]
    assert (report.stdout, warnings) == ("four\n", [("stale-device", 4)])
