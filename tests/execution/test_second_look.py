"""The run with every check on that follows the timed one."""

import threading

import pytest

import acc_kernel
from acc_kernel.execution.session import Session
from acc_kernel.options import Options
from acc_kernel.report import storage

pytestmark = pytest.mark.usefixtures("second_look")

# The host changes one element between two kernels, in a way that only the checks can follow.
STALE = """
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 4000;
  double *a = calloc(n, 8), *b = calloc(n, 8), *names[2] = {a, b};
#pragma acc data copyin(a[0:n]) copyout(b[0:n])
  for (int step = 0; step < STEPS; step++) {
    names[argc - 1][1234] += CHANGE;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) b[i] = a[i] + 1;
  }
  printf("%g\\n", b[1234]);
  EXTRA;
}
"""


def stale(steps=2, change=1, extra="0"):
    return STALE.replace("STEPS", str(steps)).replace("CHANGE", str(change)).replace("EXTRA", extra)


def faults(report):
    return [(d.code, d.variable) for d in report.warnings]


def test_it_finds_what_the_timed_run_does_not(device, monkeypatch):
    report = acc_kernel.run(stale(), device=device)
    assert (faults(report), report.look.extent) == ([("stale-device", "a")], "whole")
    assert (report.stdout, report.exit_code) == ("1\n", 0)
    assert storage.loads(storage.dumps(report)).look == report.look
    monkeypatch.setenv("ACC_KERNEL_LOOK_SECONDS", "0")
    report = acc_kernel.run(stale(), device=device)
    assert (faults(report), report.look.extent) == ([], "none")


def test_a_look_that_is_cut_short_keeps_its_findings(monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_LOOK_SECONDS", "1")
    text = "#include <unistd.h>" + stale(extra="usleep(1200000)")
    report = acc_kernel.run(text, device="cpu")
    assert (faults(report), report.look.extent) == ([("stale-device", "a")], "part")
    assert "2 of 2 launches" in report.look.account
    assert not report.errors


def test_a_program_with_an_effect_runs_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    report = acc_kernel.run(stale(extra='system("printf once >> log")'), device="cpu")
    assert (tmp_path / "log").read_text() == "once"
    assert report.look.extent == "none"
    assert "`system`" in report.look.account and "--check" in report.look.account


@pytest.mark.parametrize(
    ("assembly", "extent"),
    [('"" ::: "memory"', "whole"), ('"nop"', "whole"), ('"nop; nop"', "none")],
)
def test_only_assembly_that_is_known_to_be_inert_runs_again(assembly, extent):
    report = acc_kernel.run(stale(extra=f"__asm__ volatile({assembly})"), device="cpu")
    assert report.look.extent == extent


def test_a_crash_is_given_its_cause():
    text = """
    type grid
      integer :: n
      real, allocatable :: cells(:)
    end type
    type(grid) :: g
    g%n = 8
    allocate(g%cells(g%n))
    !$acc enter data create(g)
    !$acc enter data create(g%cells)
    call fill(g)
    contains
      subroutine fill(g)
        type(grid) :: g
        !$acc parallel loop present(g)
        do i = 1, g%n
          g%cells(i) = i
        end do
      end subroutine
    end"""
    report = acc_kernel.run(text, device="cpu", lang="fortran")
    assert faults(report) == [("uninitialized-device", "g")]
    assert report.errors[0].related[0].pos == report.warnings[0].pos


def test_a_kernel_that_never_ends_is_given_its_cause(monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_LOOK_SECONDS", "1.5")
    text = """
    long trips[2] = {3, 3}, state[2] = {1, 2}, *limit = trips;
    #pragma acc data create(trips)
    #pragma acc serial loop
    for (int i = 0; i < 2; i++)
      for (long k = 0; k < limit[state[i] % 2]; k++) state[i] = state[i] * state[i] % 1000 + 3;
    """
    report = acc_kernel.run(text, device="cpu", timeout=1.5)
    assert ([d.code for d in report.errors], report.look.extent) == (["limit"], "part")
    assert faults(report) == [("uninitialized-device", "limit")]


def test_the_command_waits_and_prints_the_output_once(acc, tmp_path):
    (tmp_path / "a.c").write_text(stale())
    (tmp_path / "b.c").write_text(stale(extra="getchar()"))
    done = acc("run", "--device", "cpu", tmp_path / "a.c")
    assert (done.stdout, done.returncode, "[stale-device]" in done.stderr) == ("1\n", 0, True)
    assert "reads its input" in acc("run", "--device", "cpu", tmp_path / "b.c", input="x").stderr


@pytest.mark.parametrize("options", [{"device": "serial"}, {"device": "cpu", "check": False}])
def test_there_is_none_where_nothing_is_to_be_checked(options):
    assert acc_kernel.run(stale(), **options).look is None


def test_in_the_background_it_can_be_stopped_and_finished_later():
    session, changed = Session(waits=False), threading.Event()
    first = session.run(stale(), Options(device="cpu"))
    assert (faults(first), first.look.extent) == ([], "pending")
    session.looks.start(first, lambda: None)
    second = session.run(stale(), Options(device="cpu"))
    session.looks.start(second, changed.set)
    assert changed.wait(120)
    assert (faults(second), second.look.extent) == ([("stale-device", "a")], "whole")
    session.looks.finish(first)
    assert faults(first) == faults(second)


PLAIN = {
    "c++": """
    #include <chrono>
    #include <iostream>
    #include <vector>
    int main() {
      auto began = std::chrono::steady_clock::now();
      std::vector<double> v(9);
      double *a = v.data();
    #pragma acc parallel loop copyout(a[0:9])
      for (int i = 0; i < 9; i++) a[i] = i;
      std::cout << v.at(8) << std::string(2, ' ') << (began == began) << std::endl;
    }""",
    "fortran": """
    real :: a(9), began
    call cpu_time(began)
    call random_number(a)
    !$acc kernels
    a = 2 * a
    !$acc end kernels
    print '(a, f8.3)', trim('most '), maxval(a)
    end""",
}


@pytest.mark.parametrize("language", PLAIN)
def test_timing_and_printing_are_no_effects(language):
    report = acc_kernel.run(PLAIN[language], device="cpu", lang=language)
    assert (faults(report), report.look.extent) == ([], "whole"), report.look
