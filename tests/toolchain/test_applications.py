"""What real applications ask of the compiler, beyond the programs in programs/applications."""

from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.options import parse

RACING = """
program p
  integer :: a(100), i
  a = 1
  do concurrent (i = 2:100)
    a(i) = a(i - 1) + 1
  end do
  print '(i0)', a(1)
end program
"""
CAPTURE = """
int main(void) {
  int a[2] = {0};
#pragma acc %s
  a[0] = 1;
}
"""
ALGORITHM = """#include <algorithm>
namespace std::execution { int par; }
int main() { return std::execution::par; }
"""
DOMAINS = """
#include <nvtx3/nvToolsExt.h>
int main(void) {
  nvtxDomainHandle_t solver = nvtxDomainCreateA("solver");
  nvtxEventAttributes_t event = {0};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(solver, "sweep");
  nvtxRangePushA("all");
  int depth = nvtxDomainRangePushEx(solver, &event);
  nvtxRangePop();
  return depth != 0 || nvtxDomainRangePop(solver) != 0 || nvtxRangePop() != -1;
}
"""
SHARED_BY_TEAMS = """
int main(void) {
  int a[64], t = 0;
#pragma omp target teams distribute map(from: a)
  for (int i = 0; i < 64; i++) {
    %s
    a[i] = t;
  }
  return a[0];
}
"""


def codes_of(report):
    return {diagnostic.code for diagnostic in report.diagnostics}


def first_error(report):
    return next(each for each in report.diagnostics if each.severity == "error")


@pytest.mark.parametrize(
    "flags, device, managed",
    [
        ("-stdpar", None, True),
        ("-gpu=mem:separate -stdpar=gpu", None, False),
        ("-stdpar=multicore", "multicore", False),
    ],
)
def test_stdpar_chooses_the_device_and_its_memory(flags, device, managed):
    options = parse(flags.split())
    assert (options.stdpar, options.device, options.managed) == (True, device, managed)


def test_do_concurrent_is_checked_and_its_cures_keep_the_loop():
    report = acc_kernel.run(RACING, flags="-stdpar=multicore")
    race = next(each for each in report.diagnostics if each.code == "race")
    assert report.kernels[0].launches == 1
    edits = [edit for cure in race.cures for edit in cure.edits]
    assert edits and all(edit.remove == 0 for edit in edits)


@pytest.mark.parametrize("name", ["do_concurrent_locality", "bounds_read_once"])
def test_do_concurrent_holds_where_directives_are_ignored(name):
    program = Path(__file__).parents[1] / f"programs/applications/{name}.f90"
    report = acc_kernel.run(program.read_text(), device="serial")
    assert report.stdout == program.with_suffix(".out").read_text()


def test_parallel_algorithms_are_refused_under_stdpar():
    error = first_error(acc_kernel.run(ALGORITHM, lang="c++", device="cpu", flags="-stdpar"))
    assert error.pos.line == 2 and "parallel algorithms" in error.message


@pytest.mark.parametrize(
    "directive, device",
    [("serial copy(capture: a)", "multicore"), ("enter data copyin(capture: a)", "cpu")],
)
def test_capture_is_refused_where_it_cannot_hold(directive, device):
    error = first_error(acc_kernel.run(CAPTURE % directive, device=device))
    assert error.pos.line == 4 and "`capture`" in error.message


def test_each_nvtx_domain_has_its_own_stack_and_name(tmp_path):
    report = acc_kernel.run(DOMAINS, device="cpu", json=tmp_path / "report.json")
    assert report.exit_code == 0
    assert "solver: sweep" in (tmp_path / "report.json").read_text()


@pytest.mark.parametrize(
    "statement, code, other",
    [
        ("if (i) t = i; else t = 0;", "portability", "race"),
        ("if (i) t = i;", "race", "portability"),
    ],
)
def test_a_team_has_its_own_scalar_only_if_it_always_writes_it(statement, code, other):
    found = codes_of(acc_kernel.run(SHARED_BY_TEAMS % statement, device="cpu"))
    assert code in found and other not in found


def test_long_flags_of_nvidia():
    options = parse("--c++11 --restrict --diag_suppress 177 --diag_suppress=1,2 a.cpp".split())
    assert (options.read_flags, options.sources) == (("-std=gnu++11",), ("a.cpp",))


def test_a_bundled_library_that_is_never_called_may_be_missing():
    flags = "-cudalib=cublas,cutensor"
    assert acc_kernel.run("int main(void) { return 3; }", device="cpu", flags=flags).exit_code == 3


def test_a_warning_has_no_column_where_a_macro_has_moved_it():
    text = """#define WIDE (1 + 1 + 1 + 1 + 1 + 1)
int main(void) {
  int a = 1, first;
  int b = WIDE, second;
  return a + b - 7;
}"""
    report = acc_kernel.run(text, device="cpu", flags="-Wall")
    places = {(d.pos.line, d.pos.column) for d in report.diagnostics if d.code == "compiler"}
    assert places == {(3, 14), (4, 0)}


def test_wall_says_nothing_of_the_glue():
    text = RACING.replace("a(i - 1)", "a(i)")
    report = acc_kernel.run(text, device="cpu", flags="-stdpar -Wall")
    assert report.stdout == "1\n" and "compiler" not in codes_of(report)


def test_cudafor_is_not_blamed_for_another_module():
    text = "program p\nuse cudafor\nuse openacc_curand\nend"
    error = first_error(acc_kernel.run(text, device="cpu", flags="-cuda"))
    assert error.pos.line == 3 and "curandGenerate" in error.message


def test_a_system_header_may_include_one_that_the_program_has_included(tmp_path):
    headers = {
        "include/base.h": '#pragma once\n#include "kinds.h"\nstruct group { int size; };',
        "include/kinds.h": "#pragma once\nenum { step = 2 };",
        "system/files.h": "#include <base.h>\ninline group world() { return {4}; }",
    }
    for name, text in headers.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    text = """#include <base.h>
    #include <files.h>
    int main() {
      group all = world();
      int total = 0;
    #pragma acc parallel loop reduction(+:total)
      for (int i = 0; i < all.size; i++) total += step;
      return total;
    }"""
    flags = f"-I{tmp_path}/include -isystem {tmp_path}/system"
    assert acc_kernel.run(text, device="cpu", lang="c++", flags=flags).exit_code == 8


DEVICE_VARIABLE = """module buffers
  real, allocatable :: work(:)
  %s
end module
program p
  use buffers, only: renamed => work
  %s
end program
"""


@pytest.mark.parametrize(
    "use", ["allocate(renamed(3))", "if (.true.) print *, renamed", "!$acc update self(renamed)"]
)
def test_a_use_of_a_device_variable_is_refused_at_its_line(use):
    text = DEVICE_VARIABLE % ("!@cuf attributes(device) :: work", use)
    error = first_error(acc_kernel.run(text, device="cpu", flags="-cuda -gpu=ccall-major"))
    assert error.pos.line == 7 and "`renamed` is a `device` variable" in error.message
