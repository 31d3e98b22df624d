"""`acc port` on serial programs, whose ports are then built and run as a user would."""

import shutil
import subprocess
from pathlib import Path

import pytest
from acc_magics.porting import Walk, for_steps

import acc_kernel
from acc_kernel.cli import port as command
from acc_kernel.options import OptionError
from acc_kernel.port import text
from acc_kernel.toolchain import compilers

PROGRAMS = Path(__file__).parent / "programs"
LANGUAGES = {".c": "c", ".cpp": "c++", ".f90": "fortran"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lines_with(word, source):
    return {number for number, line in enumerate(source.split("\n"), 1) if word in line}


@pytest.mark.parametrize(
    ("name", "least_launches", "most_bytes"),
    [  # With a copy at each launch, each would move over a megabyte.
        ("swapped.c", 40, 100_000),
        ("particles.c", 33, 120_000),
        ("sparse.c", 40, 400_000),
        ("rod.f90", 120, 150_000),
        ("grid.cpp", 42, 120_000),
    ],
)
def test_a_port_keeps_its_data_on_the_device_and_its_output(name, least_launches, most_bytes):
    source = Path(shutil.copy(PROGRAMS / name, ".")).read_text()
    words = ["--device", "cpu", "--keep-slow", "--scratch", name, "-o", "out/"]
    result = command.show(command.read(words))
    if any("needs Landlock" in error.message for error in result.report.errors):
        pytest.skip("This Linux has no Landlock, so the program was not run.")
    assert Path(name).read_text() == source and not Path("history.txt").exists()
    assert {left.pos.line for left in result.left} >= lines_with("/* stays */", source)

    ported = Path("out", name)
    report = acc_kernel.run(ported.read_text(), device="cpu", strict=True, check=True)
    assert (report.stdout, report.warnings, report.errors) == (result.report.stdout, [], [])
    assert sum(kernel.launches for kernel in report.kernels) >= least_launches
    assert sum(transfer.bytes for transfer in report.transfers) <= most_bytes
    for line in lines_with("/* unproved */", source):
        assert any(f":{line}: " in why and "not proved" in why for why in result.steps[0].reasons)
    gcc = compilers.find(LANGUAGES[ported.suffix]).command
    subprocess.run([*gcc, "-fopenacc", "-foffload=disable", "-c", ported], check=True)


@pytest.mark.parametrize("name", ["unnamed.c", "unnamed.cpp", "unnamed.f90"])
def test_a_port_is_right_on_a_path_that_its_runs_did_not_take(name):
    shutil.copy(PROGRAMS / name, ".")
    command.main(["--device", "cpu", "--keep-slow", "--scratch", name, "-o", "out/"])
    ported, asked = Path("out", name).read_text(), {"args": ["every path"], "flags": "-DN=1500"}
    report = acc_kernel.run(ported, device="cpu", strict=True, check=True, **asked)
    assert not report.warnings
    gcc = compilers.find(LANGUAGES[Path(name).suffix]).command
    subprocess.run([*gcc, "-cpp", "-DN=1500", name, "-o", "serial"], check=True)
    assert report.stdout == subprocess.check_output(["./serial", "every path"], text=True)
    assert sum(kernel.launches for kernel in report.kernels) >= 5 and "default(present)" in ported
    subprocess.run(
        [*gcc, "-cpp", "-fopenacc", "-foffload=disable", "-c", f"out/{name}"], check=True
    )


@pytest.mark.parametrize(("options", "is_ported"), [([], True), (["--tolerance", "1e-7"], False)])
def test_a_sum_in_single_precision_may_be_rounded_differently(options, is_ported, monkeypatch):
    monkeypatch.setenv("ACC_NUM_CORES", "2")
    Path("sum.c").write_text("""
#include <stdio.h>
int main(void) {
  float sum = 0;
  for (int i = 0; i < 4000; i++) sum += 0.1f;
  printf("%.9g\\n", sum);
}
""")
    words = ["--device", "cpu", "--keep-slow", *options, "sum.c", "-o", "out.c"]
    assert bool(command.show(command.read(words)).steps) == is_ported


def test_a_loop_is_ported_in_the_file_that_another_calls():
    Path("main.c").write_text(
        "#include <stdio.h>\nvoid add(double *a);\ndouble a[1000];\nint main(void) {\n"
        '  for (int t = 0; t < 3; t++) add(a);\n  printf("%g", a[5]);\n}\n'
    )
    Path("add.c").write_text("void add(double *a) {\n for (int i = 0; i < 1000; i++) a[i] += i;\n}")
    result = command.show(command.read(["--device", "cpu", "main.c", "add.c"]))
    report = result.steps[-1].outcome.report
    assert (report.stdout, [kernel.launches for kernel in report.kernels]) == ("15", [3])


CELL = """
double x[N], sum = 0;
for (int i = 0; i < N; i++) x[i] = i % 9;
for (int t = 0; t < 3; t++) for (int i = 0; i < N; i++) x[i] = x[i] / 2 + t;
printf("%g\\n", x[8]);
"""


def test_a_learner_steps_through_the_port_of_a_serial_cell():
    own = for_steps(["--device", "serial", "--label", "serial", "-DN=5000"])
    asked = command.read(["--keep-slow", "--device", "cpu"], own)
    walk = Walk.of(command.show(asked, CELL), own, command.read([]).options)
    first, last = walk.cell([])[1], walk.cell(["last"])[1]
    assert first.startswith("%%acc --label step-1 -DN=5000\n") and first != last
    report = acc_kernel.run(last.partition("\n")[2], device="cpu", flags="-DN=5000")
    assert (report.stdout, sum(kernel.launches for kernel in report.kernels)) == ("3.5\n", 4)
    with pytest.raises(OptionError, match="from 1 to"):
        walk.cell(["9"])


def test_what_does_not_pay_is_not_kept():
    cell = """
    static double x[20000];
    double y = 0;
    for (int t = 0; t < 2000; t++) {
      for (int i = 0; i < 20000; i++) x[i] = x[i] / 3 + y;
      for (int i = 0; i < 20000; i++) x[i] += y = y / 7 + x[i] / 9;
    }
    printf("%g", y);
    """
    result = command.show(command.read(["--device", "cpu"]), cell)
    assert result.is_judged and not result.steps and result.texts_after(0) == {"cell.c": cell}
    assert "it is parallel, but on a GPU" in text.render(result)


def test_no_input_is_overwritten_and_nothing_is_run_unasked(capsys):
    source = '#include <stdio.h>\n#include "size.h"\nint main(void) { fopen("made", "w"); }\n'
    Path("a.c").write_text(source)
    Path("size.h").write_text("#define N 9\n")
    Path("link.c").symlink_to("a.c")
    for path in ("a.c", "link.c", "."):
        with pytest.raises(OptionError, match="would write over `a.c`"):
            command.main(["a.c", "-o", path])
    assert command.main(["a.c", "-o", "b.c"]) == 1
    assert "it uses files" in capsys.readouterr().err
    assert not Path("made").exists() and not Path("b.c").exists()
    Path("a.c").write_text(source.replace('fopen("made", "w");', ""))
    with pytest.raises(OptionError, match="would write over `.*size.h`"):
        command.main(["a.c", "-o", "size.h"])
    Path("a.c").write_text("int main(void) {\n#pragma acc serial\n  ;\n}\n")
    assert command.main(["a.c", "-o", "b.c"]) == 1
    assert "a.c:2" in capsys.readouterr().err
