"""Each fault ends in one message on the user's line, with the output so far, and leaves nothing."""

import contextlib
import os
import queue
import signal
import statistics
import subprocess
import sys
import time

import psutil
import pytest

from acc_kernel.execution.listener import Listener
from acc_kernel.execution.runner import Runner
from acc_kernel.execution.session import Session, exit_status
from acc_kernel.options import parse

# One program holds every fault, so that it is built once. The comments mark the lines.
FAULTS = r"""
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define CASE(name) if (!strcmp(argv[1], name))
int *volatile nowhere;
volatile int zero;
int deep(int n) { volatile char a[1 << 20]; a[0] = n; return deep(n + 1) + a[0]; } // recursion
int main(int argc, char **argv) {
  printf("so far");
  CASE("null") *nowhere = 1; // null
  CASE("library") return strlen((char *)nowhere + 100000); // library
  CASE("recursion") return deep(0);
  CASE("divide") return argc / zero; // divide
  CASE("abort") abort(); // abort
  CASE("assert") assert(zero == 1); // assert
  CASE("free") { nowhere = malloc(8); free(nowhere); free(nowhere); } // free
  CASE("exit") exit(3);
  CASE("_exit") { fflush(stdout); _exit(4); }
  CASE("loop") { puts(""); while (!zero) {} } // loop
  CASE("pid") { printf(" %d\n", getpid()); fork(); pause(); }
  CASE("flood") for (;;) puts("0123456789012345678901234567890123456789"); // flood
  CASE("hog") { memset(nowhere = malloc(200 << 20), 1, 200 << 20); pause(); }
  CASE("binary") fwrite("\xff\0\xc3", 1, 3, stdout);
  CASE("read") { int n = 0; if (scanf("%d", &n) == 1) printf(" %d", n); }
  CASE("fork") { fflush(stdout); int child = fork(); if (!child) pause(); printf(" %d", child); }
  CASE("daemon") {
    fflush(stdout);
    int child = fork();
    if (!child) setsid(), execlp("sleep", "sleep", "60", NULL);
    while (getsid(child) != child) {}
    printf(" %d", child);
  }
  CASE("child") { fflush(stdout); if (!fork()) exit(9); usleep(20000); printf(", done"); }
  CASE("close") { fflush(stdout); close(1); close(2); }
  CASE("stack") { volatile double grid[5000][5000]; grid[0][0] = 2; printf(" %g", grid[0][0]); }
  return 0;
}
"""


def run(case, *words, listener=None):
    return Session().run(FAULTS, parse(["--device=serial", *words, "--", case]), listener)


def line_of(case):
    return next(n for n, line in enumerate(FAULTS.split("\n"), 1) if line.endswith(f"// {case}"))


def is_gone(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize(
    ("case", "number", "words"),
    [
        ("null", signal.SIGSEGV, "null or invalid pointer"),
        ("library", signal.SIGSEGV, "not its own"),
        ("recursion", signal.SIGSEGV, "Stack overflow"),
        ("divide", signal.SIGFPE, "divided by zero"),
        ("abort", signal.SIGABRT, "aborted"),
        ("assert", signal.SIGABRT, "`zero == 1` failed"),
        ("free", signal.SIGABRT, "freed twice"),
    ],
)
def test_a_crash_names_its_line(case, number, words):
    report = run(case)
    [error] = report.errors
    assert (error.code, error.pos.file, error.pos.line) == ("crash", "cell.c", line_of(case))
    assert words in error.message
    assert (report.stdout, exit_status(report)) == ("so far", 128 + number)


@pytest.mark.parametrize(
    ("case", "status", "printed"),
    [
        ("exit", 3, "so far"),
        ("_exit", 4, "so far"),
        ("binary", 0, "so far\ufffd\0\ufffd"),
        ("child", 0, "so far, done"),
        ("close", 0, "so far"),
        ("stack", 0, "so far 2"),
    ],
)
def test_an_ordinary_end_needs_no_message(case, status, printed):
    report = run(case)
    assert (report.errors, report.exit_code, report.stdout) == ([], status, printed)


def test_a_time_limit_names_the_loop():
    report = run("loop", "--timeout", "0.1")
    [error] = report.errors
    assert (error.code, error.pos.line, exit_status(report)) == ("limit", line_of("loop"), 1)


class Interrupter(Listener):
    def progress(self, seconds, progress):
        if seconds > 0.1 and not vars(self):
            self.done = True
            os.kill(os.getpid(), signal.SIGINT)


def test_an_interrupt_names_the_loop():
    report = run("loop", "--timeout=60", listener=Interrupter())
    [error] = report.errors
    assert (error.code, error.pos.line, report.stdout) == (
        "interrupted",
        line_of("loop"),
        "so far\n",
    )


def test_an_endless_kernel_is_interrupted(device):
    text = """int main() { volatile int go = 1; int n[1] = {0};
    #pragma acc serial copy(n)
    while (n[0] >= 0) n[0] = (n[0] * 3 + go) % 1000;
    return n[0]; }"""
    [error] = Session().run(text, parse(["--device", device, "--timeout=60"]), Interrupter()).errors
    assert (error.code, error.pos.line in (2, 3)) == ("interrupted", True)


def test_a_wild_address_in_a_kernel_ends_only_its_own_run(device):
    text = """int main() { long at[1] = {1L << 44}; int a[1]; puts("so far");
    #pragma acc serial copyin(at) copyout(a)
    { a[0] = 0; a[at[0]] = 1; }
    return a[0]; }"""
    session = Session(spare=True)
    options = parse(["--device", device, "--no-check", "-include", "stdio.h"])
    report = session.run(text, options)
    [error] = report.errors
    assert (error.code, error.pos.line in (2, 3), report.stdout) == ("crash", True, "so far\n")
    assert session.run(text.replace("1L << 44", "0"), options).exit_code == 1
    session.close()


def test_a_fault_leaves_no_process_to_hold_the_devices_memory(device):
    text = """int main() { long at[1] = {1L << 44}; int a[1]; printf("%d", getpid());
    #pragma acc serial copyin(at) copyout(a)
    a[at[0]] = 1; }"""
    headers = ["-include", "stdio.h", "-include", "unistd.h"]
    report = Session().run(text, parse(["--device", device, "--no-check", *headers]))
    assert [error.code for error in report.errors] == ["crash"]
    assert is_gone(int(report.stdout))


def test_endless_output_is_stopped(monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_OUTPUT", "1M")
    report = run("flood")
    [error] = report.errors
    assert (error.code, "1 MiB" in error.message, len(report.stdout)) == ("limit", True, 1 << 20)


@pytest.mark.parametrize(
    ("variable", "value", "case", "words"),
    [("HOST_MEMORY", "100M", "hog", "100 MiB of host"), ("RUN_SECONDS", "0.1", "loop", "0.1 s")],
)
def test_an_option_cannot_lift_a_limit(monkeypatch, variable, value, case, words):
    monkeypatch.setenv(f"ACC_KERNEL_{variable}", value)
    [error] = run(case, "--timeout", "60").errors
    assert (error.code, words in error.message) == ("limit", True)


def test_device_memory_is_limited(device, monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_DEVICE_MEMORY", "1M")
    text = "static double a[1 << 20];\n#pragma acc enter data create(a)\n;"
    report = Session().run(text, parse(["--device", device]))
    assert [(error.code, error.pos.line) for error in report.errors] == [("limit", 2)]
    assert exit_status(report) == 1


def test_standard_input_is_empty_or_a_file(tmp_path):
    assert [warning.code for warning in run("read").warnings] == ["input"]
    (tmp_path / "in").write_text("42")
    report = run("read", "--stdin", str(tmp_path / "in"))
    assert (report.stdout, report.warnings) == ("so far 42", [])


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("read *, n", "--stdin"),
        ("allocate(a(2)); allocate(a(2))", "already allocated"),
        ("allocate(a(2_8**55)); a = 1; print *, a", "Cannot allocate memory"),
    ],
)
def test_fortran_library_faults_name_their_line(statement, words):
    text = f"integer :: n\nreal, allocatable :: a(:)\n{statement}\n"
    [error] = Session().run(text, parse(["--device=serial"])).errors
    assert (error.pos.file, error.pos.line, words in error.message) == ("cell.f90", 3, True)


@pytest.mark.parametrize("case", ["fork", "daemon"])
def test_a_forked_child_ends_with_the_run(case):
    report = run(case)
    assert report.exit_code == 0
    assert is_gone(int(report.stdout.split()[-1]))


def test_a_killed_owner_takes_its_program_along(tmp_path):
    (tmp_path / "faults.c").write_text(FAULTS)
    (tmp_path / "tmp").mkdir()
    command = [
        sys.executable,
        "-m",
        "acc_kernel",
        "run",
        "--device=serial",
        "faults.c",
        "--",
        "pid",
    ]
    environment = {**os.environ, "TMPDIR": str(tmp_path / "tmp")}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE) as owner:
        program = psutil.Process(int(owner.stdout.readline().split()[-1]))
        while not (children := program.children()):
            time.sleep(0.01)
        owner.kill()
    assert is_gone(program.pid) and is_gone(children[0].pid)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_many_runs_leak_nothing():
    session, options = Session(spare=True), parse(["--device=serial", "--", "exit"])
    me = psutil.Process()

    def after(runs):
        assert all(session.run(FAULTS, options).exit_code == 3 for _ in range(runs))
        held = []
        for _ in range(21):  # the next runner is still being started in the background
            time.sleep(0.05)
            held.append((me.num_fds(), me.num_threads(), len(me.children())))
        return *statistics.mode(held), me.memory_info().rss

    *before, memory_before = after(10)
    *later, memory_later = after(500 if os.environ.get("CI") else 50)
    session.close()
    assert all(now <= then for now, then in zip(later, before, strict=True))
    assert memory_later - memory_before < 4 << 20


@pytest.fixture
def next_runner(monkeypatch):
    """Waits for the next runner that a session starts, in the background, and gives its pid."""
    started = queue.SimpleQueue()

    def start(setup):
        runner = Runner(setup)
        started.put(runner.pid)
        return runner

    monkeypatch.setattr("acc_kernel.execution.spare.Runner", start)
    return lambda: started.get(timeout=60)


def pid_and_colour(session):
    text = '#include <unistd.h>\nprintf("%d %s", getpid(), getenv("COLOUR"));'
    pid, colour = session.run(text, parse(["--device=serial"])).stdout.split()
    return int(pid), colour


def test_a_spare_serves_the_next_run_unless_the_environment_has_changed(monkeypatch, next_runner):
    monkeypatch.setenv("COLOUR", "red")
    with contextlib.closing(Session(spare=True)) as session:
        assert pid_and_colour(session) == (next_runner(), "red")
        spare = next_runner()
        assert pid_and_colour(session) == (spare, "red")
        outdated = next_runner()
        monkeypatch.setenv("COLOUR", "blue")
        assert pid_and_colour(session) == (next_runner(), "blue")
        assert is_gone(outdated)


def test_an_idle_spare_is_given_back(monkeypatch, next_runner):
    monkeypatch.setenv("ACC_KERNEL_IDLE_SECONDS", "0.1")
    monkeypatch.setenv("COLOUR", "red")
    with contextlib.closing(Session(spare=True)) as session:
        assert pid_and_colour(session) == (next_runner(), "red")
        assert is_gone(next_runner())


def test_a_local_array_that_only_the_device_uses_takes_no_host_memory():
    text = """#include <sys/resource.h>
    #include <stdio.h>
    int main(void) {
      double work[50000000];
    #pragma acc serial create(work[0:9])
      work[1] = 1;
      struct rusage used;
      getrusage(RUSAGE_SELF, &used);
      printf("%ld", used.ru_minflt);
    }"""
    assert int(Session().run(text, parse(["--device=cpu"])).stdout) < 20_000
