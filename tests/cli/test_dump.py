"""`acc run --dump` prints a stage of any program, and runs nothing."""

from pathlib import Path

import pytest

from acc_kernel.options import OptionError, parse

ROWS = """\
program rows
  real :: a(100, 100), b(100), s
  a = 1
  !$acc kernels copyout(b)
  do k = 1, 3
    do j = 1, 100
      s = 0
      do i = 1, 100
        if (a(i, j) > 0) s = s + a(i, j)
      end do
      b(j) = s + k
    end do
  end do
  !$acc end kernels
  print *, "it ran"
end program
"""


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.f90").write_text(ROWS)


@pytest.mark.parametrize(
    "stage, lines",
    [
        ("ir", ["rows.f90:4: acc kernels copyout(b)", "  for k from 1 to 3 step 1"]),
        (
            "schedule",
            ["  host loop over k", "    kernel of line 6", "  variable b: memory, copyout"],
        ),
    ],
)
def test_a_stage_is_printed_in_place_of_the_run(stage, lines, acc):
    done = acc("run", "--device", "gpu", "--dump", stage, "rows.f90")
    assert (done.returncode, done.stderr) == (0, "")
    assert set(lines) <= set(done.stdout.splitlines()) and "it ran" not in done.stdout


def test_a_refusal_is_reported_with_its_line(acc):
    Path("rows.f90").write_text(ROWS.replace("copyout", "copyover"))
    done = acc("run", "--dump", "ir", "rows.f90")
    assert (done.returncode, done.stdout) == (1, "") and "rows.f90:4" in done.stderr


def test_a_cell_cannot_dump():
    with pytest.raises(OptionError, match="only for `acc run`"):
        parse(["--dump", "ir"], cell=True)
