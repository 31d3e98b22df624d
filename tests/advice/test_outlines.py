"""What the host's outline must show, for warnings and for last values to be right."""

import pytest

import acc_kernel

AFTER_EXIT = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int a[64] = {0};
#pragma acc data copy(a)
  {
#pragma acc parallel loop
    for (int i = 0; i < 64; i++) a[i] = i;
    if (argc > 5) {
#pragma acc update self(a)
      exit(1);
    }
    printf("%d\\n", a[5]);
  }
}
"""


@pytest.mark.parametrize(
    "head", ["", "#include <vector>\nusing namespace std;\n"], ids=["c", "c++"]
)
def test_an_update_before_exit_does_not_hide_a_stale_read(head):
    report = acc_kernel.run(head + AFTER_EXIT, device="cpu")
    assert [(found.code, found.variable) for found in report.warnings] == [("stale-host", "a")]


@pytest.mark.parametrize(
    ("statement", "word"), [("write (*, nml=state)", "LAST=6"), ("write (last, *) 'seen'", "seen")]
)
def test_a_last_value_reaches_a_namelist_and_a_unit(statement, word):
    source = f"""program p
  integer :: a(100), i, last
  namelist /state/ last
  last = 0
  !$acc kernels
  do i = 1, 100
    last = i - 94
    a(i) = last
  end do
  !$acc end kernels
  {statement}
end program
"""
    assert word in acc_kernel.run(source, device="cpu").stdout.replace(" ", "")
