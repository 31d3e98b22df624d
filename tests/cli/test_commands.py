"""The `acc` command, as a shell and `make` use it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel import cli
from acc_kernel.execution import limits
from acc_kernel.execution.session import Session
from acc_kernel.options import Options
from acc_kernel.toolchain import compilers, gpus

PROJECT = {
    "Makefile": """\
FLAGS = -acc -fast -Minfo=accel -gpu=cc80 --device $(DEVICE)
demo: main.o scale.o libtable.a
\t$(FC) -o $@ main.o scale.o -L. -ltable -lm
libtable.a: table.o
\tar rc $@ $^
%.o: %.c
\t$(CC) $(FLAGS) -Iinclude -MMD -c $<
%.o: %.f90
\t$(FC) $(FLAGS) -c $< -o $@
-include main.d
""",
    "include/table.h": """\
#define N 100
extern double offset;
#pragma acc declare create(offset)
#pragma acc routine seq
double shifted(double x);
""",
    "table.c": """\
#include "table.h"
double offset;
double shifted(double x) { return x + offset; }
""",
    "scale.f90": """\
subroutine scale(a, n) bind(c)
  use iso_c_binding
  integer(c_int), value :: n
  real(c_double) :: a(n)
  integer :: i
  !$acc parallel loop present(a)
  do i = 1, n
    a(i) = 2 * a(i)
  end do
end subroutine
""",
    "main.c": """\
#include <stdio.h>
#include <stdlib.h>
#include "table.h"
void scale(double *, int);
int main(int argc, char **argv) {
  double a[N], sum = 0;
  offset = atof(argv[1]);
#pragma acc update device(offset)
#pragma acc data copyout(a)
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) a[i] = shifted(i);
    scale(a, N);
  }
  for (int i = 0; i < N; i++) sum += a[i];
  printf("%g\\n", sum);
}
""",
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def project():
    Path("include").mkdir()
    for name, text in PROJECT.items():
        Path(name).write_text(text)


def test_run_keeps_the_programs_streams_and_status(acc):
    Path("cat.c").write_text(
        'for (int c; (c = getchar()) != EOF;) putchar(c);\nfputs("done", stderr);\nreturn 7;'
    )
    data = bytes(range(256)) * 1000
    done = acc("run", "--json", "report.json", "cat.c", input=data, text=False)
    assert (done.returncode, done.stdout, done.stderr[:4]) == (7, data, b"done")
    assert json.loads(Path("report.json").read_text())["exit_code"] == 7


def test_run_fails_without_a_traceback(acc):
    Path("bad.c").write_text("int main() {\n  return x;\n}\n")
    done = acc("run", "bad.c")
    assert (done.returncode, done.stdout) == (1, "")
    assert "bad.c:2" in done.stderr and "Traceback" not in done.stderr


def test_a_report_that_cannot_be_written_is_named():
    (error,) = acc_kernel.run('puts("a");', device="serial", html="absent/a.html").errors
    assert (error.code, "`absent/a.html` cannot be written" in error.message) == ("file", True)


def test_run_joins_files_and_languages(acc, project, device):
    done = acc("run", "--device", device, "-Iinclude", "main.c", "table.c", "scale.f90", "--", "1")
    assert done.stdout == "10100\n", done.stderr


def test_make_builds_an_executable_that_runs_alone(project, device):
    driver = f"{sys.executable} -m acc_kernel cc"
    make = ["make", "-j2", f"CC={driver}", f"FC={driver}", f"DEVICE={device}"]
    made = subprocess.run(make, capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    assert "scale.f90:6" in made.stderr  # -Minfo
    bare = {name: value for name, value in os.environ.items() if name.startswith(("LD_", "CUDA"))}
    done = subprocess.run(["./demo", "1"], capture_output=True, text=True, env=bare)
    assert (done.stdout, done.stderr) == ("10100\n", "")
    done = subprocess.run(["./demo", "2"], capture_output=True, env={**bare, "NV_ACC_TIME": "1"})
    assert done.stdout == b"10300\n" and b"main.c" in done.stderr
    assert "table.h" in Path("main.d").read_text()


@pytest.mark.parametrize("kind", ["cpu", "serial"])
def test_warnings_are_about_the_users_code_alone(project, kind, capfd):
    words = ["cc", "-c", f"--device={kind}", "-Wall", "-Werror", "-Iinclude", "main.c", "scale.f90"]
    assert (cli.dispatch(words), capfd.readouterr().err) == (0, "")
    Path("main.c").write_text(PROJECT["main.c"].replace("sum = 0;", "sum = 0, spare;"))
    assert cli.dispatch(words) == 1
    assert ": error: Unused variable `spare`" in capfd.readouterr().err


def test_minfo_says_each_thing_once(capfd):
    Path("a.c").write_text("int a[1];\nint main(void) {\n#pragma acc serial\na[0] = 4;\n}")
    for compile_flags in (["-Minfo"], []):
        assert cli.dispatch(["cc", "--device=cpu", *compile_flags, "-c", "a.c"]) == 0
        assert cli.dispatch(["cc", "-Minfo", "a.o"]) == 0
        assert capfd.readouterr().err.count("[implicit-data]") == 1


def test_nvidias_names_obey_directives_only_if_asked(monkeypatch):
    Path("my bin").mkdir()
    Path("my bin/pgcc").write_text("the real one")
    assert cli.dispatch(["install-compilers", "my bin"]) == 0
    assert Path("my bin/pgcc").read_text() == "the real one"
    Path("stale.c").write_text(
        "int main(void) { int a[1] = {3};\n#pragma acc serial copyin(a)\na[0] = 4;\nreturn a[0]; }"
    )
    script = "nvc -fast stale.c -o plain && nvc -ta=tesla -c stale.c && nvc stale.o -o offloaded"
    monkeypatch.setenv("PATH", f"{Path('my bin').absolute()}:{os.environ['PATH']}")
    subprocess.run(["sh", "-c", script], check=True)
    assert [subprocess.run([name]).returncode for name in ("./plain", "./offloaded")] == [4, 3]


def test_a_program_is_built_for_a_gpu_that_is_elsewhere(project, acc):
    words = ["cc", "--device=gpu", "-Iinclude", "main.c", "table.c", "scale.f90"]
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    assert acc(*words, "-gpu=cc90", env=hidden).returncode == 0
    done = subprocess.run(["./a.out", "1"], capture_output=True, text=True, env=hidden)
    assert done.returncode == 1 and "built for a GPU" in done.stderr
    refused = acc(*words, "-gpu=cc12", env=hidden)
    assert refused.returncode == 1 and "the GPU `cc12` is too old" in refused.stderr


def test_feedback_names_no_counter_that_the_user_did_not_write(acc):
    Path("rows.f90").write_text(
        "integer :: row, h(9), a(100, 9)\na = 1\nh = 0\n!$acc parallel loop reduction(+:h)\n"
        "do row = 1, 100\n  h = h + a(row, :)\nend do\nprint *, h\nend\n"
    )
    told = acc("cc", "--device=gpu", "-gpu=cc90", "-Minfo", "rows.f90").stderr
    assert "Loop `row` and the array assignment: gang" in told and "`i`" not in told


def test_modules_are_compiled_separately(capfd):
    Path("mods").mkdir()
    Path("m.f90").write_text(
        "module m\ncontains\ninteger function twice(n)\n!$acc routine seq\n"
        "integer, value :: n\ntwice = 2 * n\nend function\nend module\n"
    )
    Path("p.f90").write_text(
        "program p\nuse m\ninteger :: i, s\ns = 0\n!$acc parallel loop reduction(+:s)\n"
        "do i = 1, 4\ns = s + twice(i)\nend do\nprint *, s\nend program\n"
    )
    for words in ("-c -module mods m.f90", "-c -Imods p.f90", "p.o m.o --device cpu"):
        assert cli.dispatch(["cc", *words.split()]) == 0, capfd.readouterr().err
    assert subprocess.check_output("./a.out").split() == [b"20"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "usage"),
        ("run", "Name a source"),
        ("run --devise cpu a.c", "`--device`"),
        ("cc a.c -o a.c", "overwrite"),
        ("cc -o main.c util.c", "overwrite"),
        ("run --json main.F90 util.c", "overwrite"),
        ("cc --mpi 2 a.c", "acc run"),
        ("explain no-such-code", "no-such-code"),
    ],
)
def test_misuse_is_explained(words, message, capsys):
    assert cli.dispatch(words.split()) == 2
    assert message in capsys.readouterr().err


def test_explain(capsys):
    assert cli.dispatch(["explain", "race"]) == 0
    assert "atomic" in capsys.readouterr().out


def test_doctor_passes_here_and_cures_a_fault(capsys, monkeypatch):
    assert cli.dispatch(["doctor"]) == 0
    assert "a reduction is right" in capsys.readouterr().out
    monkeypatch.setenv("PATH", ".")
    monkeypatch.delenv("CC", raising=False)
    assert cli.dispatch(["doctor"]) == 1
    assert "apt-get install gcc" in capsys.readouterr().out


def test_install_kernel_names_this_python():
    assert cli.dispatch(["install-kernel", "--prefix", "hub"]) == 0
    folder = Path("hub/share/jupyter/kernels/acc")
    shipped = Path(__file__).parents[2] / "share/jupyter/kernels/acc/kernel.json"
    expected = json.loads(shipped.read_text())
    expected["argv"][0] = sys.executable
    assert json.loads((folder / "kernel.json").read_text()) == expected
    assert folder.stat().st_mode & 0o005 == 0o005


def test_lab_never_overwrites_a_notebook():
    assert cli.dispatch(["lab", "--copy-only", "mine"]) == 0
    first, second, *_ = sorted(Path("mine").rglob("*.ipynb"))
    first.write_text("my work")
    second.unlink()
    assert cli.dispatch(["lab", "--copy-only", "mine"]) == 0
    assert first.read_text() == "my work" and second.exists()


def test_the_smallest_limit_holds(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "files", lambda: [tmp_path / "limits.toml"])
    Path("limits.toml").write_text('run_seconds = 60\ndevice_memory = "4 GB"\n')
    monkeypatch.setenv("ACC_KERNEL_RUN_SECONDS", "600")
    monkeypatch.setenv("ACC_KERNEL_DEVICE_MEMORY", "512M")
    assert (limits.current().run_seconds, limits.current().device_memory) == (60, 512 << 20)
    Path("limits.toml").write_text("run_secs = 60\n")
    assert "`run_secs`" in acc_kernel.run("puts(0);").errors[0].message


def test_without_a_gpu_the_default_is_announced_and_gpu_is_refused(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    report = acc_kernel.run('puts("ran");')
    assert (report.device.kind, report.stdout) == ("cpu", "ran\n")
    assert [d.severity for d in report.diagnostics if d.code == "device"] == ["note"]
    [error] = acc_kernel.run('puts("ran");', device="gpu").errors
    assert "driver" in error.message


def test_a_notebook_keeps_to_the_gpu_that_it_holds(monkeypatch):
    """Its own spare context makes that GPU look the busier one."""
    two, loads = [gpus.Gpu(name, 90, name, 13000) for name in "ab"], iter([1, 0])
    monkeypatch.setattr(gpus, "visible", lambda cache: two)
    monkeypatch.setattr(gpus, "least_busy", lambda visible: next(loads))
    monkeypatch.delenv("ACC_DEVICE_NUM", raising=False)
    session = Session(spare=True)
    assert [session.run("void f(void) {}", Options()).device.name for _ in "12"] == ["b", "b"]
    session.close()
    assert session.run("void f(void) {}", Options()).device.name == "a"


@pytest.mark.parametrize("setting", ["acc cc", "env acc cc", "nice /opt/bin/nvc -fast"])
def test_we_never_take_ourselves_for_the_hosts_compiler(monkeypatch, setting):
    monkeypatch.delenv("CC", raising=False)
    gcc = compilers.find("c").command
    monkeypatch.setenv("CC", setting)
    assert compilers.find("c").command == gcc
