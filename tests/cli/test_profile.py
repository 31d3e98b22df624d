"""`acc profile`, on programs that are built as a Makefile builds them."""

import pickle
import shutil
import subprocess
import sys

import pytest

from acc_kernel.report.model import Report
from acc_kernel.toolchain import objects
from acc_kernel.toolchain.built import SECTION

MAIN = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void scale(double *u, int n), churn_(void);
int main(int argc, char **argv) {
  static double u[200000] = {1};
  char word[9] = "";
  for (int step = 0; step < 10; step++) scale(u, 200000); /* a secret comment */
  churn_();
  scanf("%8s", word);
  printf("%g %s %s\\n", u[0], argv[argc - 1], word);
  if (!strcmp(argv[argc - 1], "abort")) abort();
  if (!strcmp(argv[argc - 1], "hang")) pause();
  return argc - 1;
}
"""
SCALE = """void scale(double *u, int n) {
#pragma acc parallel loop copy(u[0:n])
  for (int i = 0; i < n; i++) u[i] *= 2;
}
"""
CHURN = """subroutine churn
  real, volatile :: x = 1
  call cpu_time(start)
  do
    do i = 1, 100000; x = sin(x) + 1; end do
    call cpu_time(time)
    if (time > start + 0.1) exit
  end do
end subroutine
"""
ACC = (sys.executable, "-m", "acc_kernel")
needs_mpi = pytest.mark.skipif(not shutil.which("mpirun"), reason="Open MPI is not installed")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """An executable and a library, each compiled in a folder of its own."""
    root = tmp_path_factory.mktemp("built")
    (root / "lib").mkdir()
    for name, text in {"main.c": MAIN, "scale.c": SCALE, "lib/churn.f90": CHURN}.items():
        (root / name).write_text(text)
    steps = [
        ("lib", "-shared churn.f90 -o libchurn.so"),
        (".", "-c scale.c main.c"),
        (".", f"scale.o main.o -Llib -lchurn -Wl,-rpath,{root}/lib -o app"),
    ]
    for folder, words in steps:
        subprocess.run(
            [*ACC, "cc", "--device", "cpu", *words.split()], cwd=root / folder, check=True
        )
    return root


@pytest.fixture
def profile(acc, tmp_path):
    """Runs from another folder, and gives the process and its report."""

    def run(*words, **settings):
        done = acc("profile", "--json", "report.json", *words, cwd=tmp_path, **settings)
        return done, Report.load(tmp_path / "report.json")

    return run


def test_the_whole_report_has_each_file_and_line(built, profile, tmp_path):
    done, report = profile("--html", "page.html", built / "app", "--json", input="typed\n")
    assert (done.stdout, done.returncode) == ("1024 --json typed\n", 1)
    assert (report.stdout, report.exit_code) == (done.stdout, 1)
    assert list(report.sources.items())[0] == ("main.c", MAIN)
    (kernel,) = report.kernels
    assert (kernel.file, kernel.line, kernel.launches) == ("scale.c", 2, 10)
    assert kernel.schedule == "gang, vector" and kernel.double_operations == 10 * 200000
    hottest = next(row for row in report.host if row.line)
    assert (hottest.file, hottest.line, hottest.procedure) == ("churn.f90", 5, "churn")
    assert [(d.code, d.pos[:2]) for d in report.advice] == [("repeated-transfer", ("main.c", 9))]
    assert "scale.c:2" in done.stderr and "churn.f90:5" in (tmp_path / "page.html").read_text()


def test_an_executable_has_no_text_of_its_sources_so_a_changed_one_is_left_out(built, profile):
    carried = pickle.dumps(objects.records_in(built / "app", SECTION))
    assert b"main.c" in carried and b"a secret comment" not in carried
    (built / "main.c").write_text("\n" + MAIN)
    try:
        done, report = profile(built / "app")
    finally:
        (built / "main.c").write_text(MAIN)
    assert "main.c" not in report.sources and "`main.c` changed" in done.stderr
    assert report.kernels[0].launches == 10 and report.exit_code == 0


def test_a_stripped_executable_still_has_its_kernels(built, profile, tmp_path):
    subprocess.run(["strip", built / "app", "-o", tmp_path / "bare"], check=True)
    done, report = profile("./bare")
    assert "stripped" in done.stderr and report.exit_code == 0
    assert [(k.file, k.line, k.launches) for k in report.kernels] == [("scale.c", 2, 10)]


@pytest.mark.parametrize(
    ("options", "how", "status", "code"),
    [((), "abort", 134, "crash"), (("--timeout", 2), "hang", 1, "limit")],
)
def test_a_program_that_ends_badly_keeps_its_profile(built, profile, options, how, status, code):
    done, report = profile(*options, built / "app", how)
    assert (done.returncode, [d.code for d in report.errors]) == (status, [code])
    assert report.kernels[0].launches == 10 and report.stdout.startswith("1024")


@needs_mpi
def test_each_rank_has_a_report(built, profile, acc, tmp_path):
    mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2")
    for words in ((*mpirun, built / "app"), ("--mpi", 2, built / "app")):
        _, report = profile(*words)
        assert [(r.label, r.kernels[0].launches) for r in report.ranks] == [
            ("rank 0", 10),
            ("rank 1", 10),
        ]
        assert len(report.advice) == 1 and report.stdout.count("1024") == 2
    inside = [*mpirun, *ACC, "profile", "--json", "each.json", built / "app"]
    subprocess.run(inside, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    assert Report.load(tmp_path / "each-rank=1.json").kernels[0].launches == 10


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["true"], 1, "started no program that this version of `acc cc` has linked"),
        (["main.c"], 1, "`acc run main.c`"),
        (["app"], 1, "Write `./app`"),
        (["./absent"], 1, "There is no program `./absent`"),
        (["--device", "cpu", "./app"], 2, "given to `acc cc`"),
        (["--json", "a.json"], 2, "Name the program"),
    ],
)
def test_a_wrong_command_is_explained(built, acc, words, status, message):
    done = acc("profile", *words, cwd=built)
    assert done.returncode == status and message in done.stderr
