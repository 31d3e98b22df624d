"""What is built in shards, or taken from the cache in parts, is what a plain build would give."""

import dataclasses
import subprocess
from pathlib import Path

import pytest

from acc_kernel.execution.cells import Cells
from acc_kernel.options import Options
from acc_kernel.toolchain import nvrtc
from acc_kernel.toolchain.build import build
from acc_kernel.toolchain.cache import Cache

REGIONS = 22  # in each of two files, which is enough to be cut into shards
# Each file has a `bump` with its region on this line, so their kernels' names have to differ.
FILE = """#include "all.h"
static void bump(int *a) {{
#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i < N; i++) a[i] += {bump};
}}
void {name}(int *a) {{
  bump(a);
{regions}}}
"""
REGION = """#pragma acc parallel loop present(a[0:N])
  for (int i = 0; i < N; i++) a[i] = step(a[i], {});
"""
HEADER = """enum { N = 100 };
#pragma acc routine seq
int step(int, int);
void first(int *), second(int *);
"""
MAIN = """#include <stdio.h>
#include "all.h"
int factor = 3;
#pragma acc declare copyin(factor)
#pragma acc routine seq
int step(int x, int k) { return (factor * x + k) % 1009; }
int main(void) {
  int a[N] = {1}, b[N] = {0};
#pragma acc data copy(a) copyin(b)
  {
    first(a), second(a);
#pragma acc parallel loop
    for (int i = 0; i < N; i++) b[i] = a[i];
  }
  printf("%d %d %d", a[0], a[N - 1], b[0]);
}
"""


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    regions = "".join(map(REGION.format, range(REGIONS)))
    for name, bump in (("first", 5), ("second", 7)):
        Path(f"{name}.c").write_text(FILE.format(name=name, bump=bump, regions=regions))
    Path("all.h").write_text(HEADER)
    Path("main.c").write_text(MAIN)
    return ["first.c", "second.c", "main.c"]


def expected(value):
    for bump in (5, 7):
        value += bump
        for k in range(REGIONS):
            value = (3 * value + k) % 1009
    return value


def test_a_large_executable_runs_and_is_diagnosed(acc, sources, device):
    built = acc("cc", "--device", device, "-O1", "-Minfo", *sources)
    assert built.returncode == 0, built.stderr
    assert built.stderr.count("[stale-host]") == 1
    ran = subprocess.run(["./a.out"], capture_output=True, text=True)
    assert ran.stdout == f"{expected(1)} {expected(0)} 0"


def test_every_shard_tells_of_its_errors(acc, sources):
    for name in sources[:2]:
        text = Path(name).read_text().replace("step(a[i], 20)", "absent(a[i])")
        Path(name).write_text(text.replace("static void", "int absent(int); static void"))
    built = acc("cc", "--device", "cpu", "-O0", *sources)
    assert built.returncode == 1
    assert "first.c:49" in built.stderr and "second.c:49" in built.stderr


TWO_KERNELS = """int main(void) {
  double a[99], s = %r;
#pragma acc parallel loop
  for (int i = 0; i < 99; i++) a[i] = %r * i;
#pragma acc parallel loop reduction(+:s)
  for (int i = 0; i < 99; i++) s += a[i] * 0.125;
  return s < 0;
}
"""


def test_a_kernel_that_has_only_moved_is_not_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1})
    compiled, prepare = [], nvrtc.prepare
    monkeypatch.setattr(nvrtc, "prepare", lambda *given: compiled.append(1) or prepare(*given))

    def built(text, most):
        compiled.clear()
        cache = Cache()
        recipe = Cells().recipe(text, Options(device="gpu"), cache)
        program = build(dataclasses.replace(recipe, architecture=90), cache)
        assert len(compiled) <= most
        return program

    text = TWO_KERNELS % (0.5, hash(tmp_path) % 10**9 + 0.5)
    built(text, most=2)
    longer = text.replace("a[i] = ", "if (i % 3) a[i] = 0; else a[i] = ")
    built("\n" + text, most=0)
    moved = built("\n\n" + longer, most=1)

    # The second kernel now has another name and other lines, as if it had been compiled there.
    code = moved.device_code
    lines, start = code.kernel_text.split("\n"), code.starts[1]
    alone = "\n".join([*lines[: code.starts[0]], f"#line {start + 1}", *lines[start:]])
    fresh = nvrtc.compile_kernels(alone, "acc_kernels.cpp", 90)
    assert moved.ptx.endswith(fresh.ptx)
    cubin = (moved.library.parent / "acc_image_1").read_bytes()
    assert b"main_7_gpu" in cubin and b"main_5_gpu" not in cubin


def test_one_command_of_fortran_files_sees_every_edit(acc, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "size.inc": "integer, parameter :: n = 4\n",
        "sizes.f90": "module sizes\ninclude 'size.inc'\nend module\n",
        "work.f90": """module work
            use siz&
            &es
            contains
            integer function total()
              total = 0
              !$acc parallel loop reduction(+:total)
              do i = 1, n
                total = total + 1 * i
              end do
            end function
            end module\n""",
        "main.f90": "use work\nprint *, n, total()\nend\n",
    }

    def printed(edited="", old="", new=""):
        if edited:
            Path(edited).write_text(Path(edited).read_text().replace(old, new))
        built = acc("cc", "--device", "cpu", "-O0", "sizes.f90", "work.f90", "main.f90")
        assert built.returncode == 0, built.stderr
        return subprocess.run(["./a.out"], capture_output=True, text=True).stdout.split()

    for name, text in files.items():
        Path(name).write_text(text)
    assert printed() == ["4", "10"]
    assert printed("size.inc", "4", "5") == ["5", "15"]
    for module in Path().glob("*mod"):
        module.unlink()
    assert printed("work.f90", "1 * i", "2 * i") == ["5", "30"]
    assert printed("size.inc", "5", "4") == ["4", "20"]
