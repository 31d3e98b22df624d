"""`acc cc` as build systems use it: shared libraries, and modules that are built apart."""

import os
import shutil
import subprocess
import sys

import pytest

# Both files have a kernel of the same name, in the `step` of line 3.
LIBRARY = """int offset = 5;
#pragma acc declare copyin(offset)
static void step(int *a, int n) {
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] += 100;
}
#pragma acc routine seq
int shifted(int x) { return x + offset; }
void advance(int *a, int n) {
#pragma acc data copy(a[0:n])
  step(a, n);
}
"""
PROGRAM = """#pragma acc routine seq
int shifted(int);
static void step(int *a, int n) {
#pragma acc parallel loop present(a[0:n])
  for (int i = 0; i < n; i++) a[i] = shifted(i);
}
#include <stdio.h>
void advance(int *, int);
int main(void) {
  int a[4] = {0};
#pragma acc data copyout(a)
  {
    step(a, 4);
    advance(a, 4);
  }
  printf("%d\\n", a[3]);
}
"""
FROM_PYTHON = """import ctypes
a = (ctypes.c_int * 3)(1, 2, 3)
ctypes.CDLL("./libwork.so").advance(a, 3)
print(*a)
"""
MODULE = """module phys
  implicit none
  integer, parameter :: wp = kind(1d0)
  real(wp), parameter :: grav = 9.81_wp
end module
"""
USER = """program fall
  use phys
  implicit none
  real(wp) :: v(3)
  integer :: i
  !$acc parallel loop copyout(v)
  do i = 1, 3
    v(i) = grav*i
  end do
  print '(f6.2)', v(3)
end program
"""


@pytest.fixture
def cc(acc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"work.c": LIBRARY, "main.c": PROGRAM, "phys.f90": MODULE, "fall.f90": USER}
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    def run(line):
        done = acc("cc", *line.split())
        assert done.returncode == 0, done.stderr

    return run


def output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_a_shared_library_serves_programs_and_python(cc, device):
    cc(f"--device {device} -fPIC -shared work.c -o libwork.so")
    cc("main.c -L. -lwork")
    assert output_of("./a.out") == "108\n"
    assert output_of(sys.executable, "-c", FROM_PYTHON) == "101 102 103\n"
    cc("--device multicore main.c -L. -lwork")
    assert "not all built for the same device" in output_of("./a.out")


@pytest.mark.parametrize(
    ("old", "new", "is_stale"),
    [
        ("x + offset", "x - offset", True),
        ("int offset", "long offset", True),
        ("int offset", "\n\nint offset", False),
        ("+= 100", "+= 200", False),
    ],
)
def test_a_region_never_runs_an_older_routine_than_its_library_has(
    cc, device, tmp_path, old, new, is_stale
):
    library = f"--device {device} -fPIC -shared work.c -o libwork.so"
    cc(library)
    cc("main.c -L. -lwork")
    (tmp_path / "work.c").write_text(LIBRARY.replace(old, new))
    cc(library)
    before = output_of("./a.out")
    cc("main.c -L. -lwork")
    after = output_of("./a.out")
    assert after.strip().isdigit()
    assert "main.c:4: error: `shifted` has changed" in before if is_stale else before == after


KEEPER = """void keep(int *a) {
#pragma acc enter data copyin(a[0:3])
}
void fetch(int *a) {
#pragma acc exit data copyout(a[0:3])
}
"""
DOUBLER = """subroutine twice(a) bind(c)
  integer :: a(3)
  do concurrent (i = 1:3)
    a(i) = 2 * a(i)
  end do
end
"""
TWO_FROM_PYTHON = """import ctypes
a = (ctypes.c_int * 3)(1, 2, 3)
keeper, doubler = ctypes.CDLL("./libkeeper.so"), ctypes.CDLL("./libdoubler.so")
for call in (doubler.twice, keeper.keep, doubler.twice, keeper.fetch):
    call(a)
    print(a[2])
"""


def test_libraries_that_python_loads_share_their_device_data(cc, device, tmp_path):
    (tmp_path / "keeper.c").write_text(KEEPER)
    (tmp_path / "doubler.f90").write_text(DOUBLER)
    cc(f"--device {device} -shared keeper.c -o libkeeper.so")
    cc(f"-stdpar --device {device} -shared doubler.f90 -o libdoubler.so")
    assert output_of(sys.executable, "-c", TWO_FROM_PYTHON).split() == ["6", "6", "6", "12"]


def test_fortran_is_preprocessed_apart_as_for_ninja(cc):
    cc("-cpp -E phys.f90 -o phys.f90-pp.f90")
    cc("-fpreprocessed -c phys.f90-pp.f90 -o phys.o")
    cc("--device cpu fall.f90 phys.o")
    assert output_of("./a.out") == " 29.43\n"


def test_a_shared_library_cannot_be_managed(cc, acc):
    done = acc("cc", "-gpu=managed", "-shared", "work.c")
    assert done.returncode == 1 and "cannot have managed memory" in done.stderr
    assert not os.path.exists("a.out")


@pytest.mark.parametrize("flag", ["-acc", "-noacc"])
def test_a_module_is_whole_in_its_mod_file(cc, flag):
    for folder in ("build", "include"):
        os.mkdir(folder)
    cc(f"{flag} -c phys.f90 -module build")
    written = os.stat("build/phys.mod").st_mtime_ns
    cc(f"{flag} -c phys.f90 -module build")
    assert os.stat("build/phys.mod").st_mtime_ns == written
    shutil.copy("build/phys.mod", "include")
    cc("--device cpu -Iinclude fall.f90 phys.o")
    assert output_of("./a.out") == " 29.43\n"


OLD_FORTRAN = """      real one, two(2)
      data one, two / 1, 2, 3 /
      call show(one, 1)
      call show(two, 2)
      end
      subroutine show(x, n)
      real x(n)
      print '(2f4.1)', x
      end
"""


def test_an_external_procedure_takes_a_scalar_and_an_array(cc, tmp_path):
    (tmp_path / "old.f").write_text(OLD_FORTRAN)
    cc("-noacc old.f")
    assert output_of("./a.out") == " 1.0\n 2.0 3.0\n"


def test_a_c_file_is_cpp_for_the_cpp_compiler(cc, acc, tmp_path):
    (tmp_path / "a.c").write_text("#include <stdio.h>\nint f(int);\nint main() { putchar(f(64)); }")
    (tmp_path / "b.cpp").write_text("int f(int x) { return x + 1; }")
    acc("install-compilers", "bin")
    subprocess.run(["bin/nvc++", "a.c", "b.cpp"], check=True)
    assert output_of("./a.out") == "A"
