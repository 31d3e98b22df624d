"""One row in the table of clauses is all that a clause like `copy` needs, in every language."""

import os

import pytest

# It adds the row as the table is loaded, in the command's process and in the C++ parser's.
ADD_ROW = """
from importlib.machinery import SourceFileLoader

ROW = '''Kind("keep", "variables", _REGIONS, _MAPS | {"copies in", "copies out"}, action="COPY",
             meaning="there and back again"),'''
get_code = SourceFileLoader.get_code

def with_row(loader, name):
    if name != "acc_kernel.ir.clause_table":
        return get_code(loader, name)
    return compile(loader.get_source(name).replace("# Data", ROW), loader.path, "exec")

SourceFileLoader.get_code = with_row
"""
C = """#include <stdio.h>
int main(void) {
  int a[8];
  for (int i = 0; i < 8; i++) a[i] = i;
#pragma acc data keep(a[0:8])
  {
#pragma acc parallel loop
    for (int i = 0; i < 8; i++) a[i] *= 3;
  }
  printf("%d\\n", a[7]);
}
"""
FORTRAN = """program main
  integer :: a(8), i
  a = [(i, i = 0, 7)]
  !$acc data keep(a)
  !$acc parallel loop
  do i = 1, 8
    a(i) = 3 * a(i)
  end do
  !$acc end data
  print '(i0)', a(8)
end program
"""


@pytest.mark.parametrize("name", ["keep.c", "keep.cpp", "keep.f90"])
def test_one_row_adds_a_clause(acc, tmp_path, device, name):
    (tmp_path / "sitecustomize.py").write_text(ADD_ROW)
    (tmp_path / name).write_text(FORTRAN if name.endswith("f90") else C)
    env = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}"}
    done = acc("run", "--device", device, "-Minfo", name, cwd=tmp_path, env=env)
    assert (done.returncode, done.stdout) == (0, "21\n"), done.stderr
    assert "there and back again" in done.stderr
    assert "warning" not in done.stderr and "stale-host" not in done.stderr
