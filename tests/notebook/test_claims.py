"""What a notebook says of its runs is what happened: comparisons, sweeps, interrupts, input."""

import os
import re
import time
from pathlib import Path

import pytest
from notebook_kernel import FULL_HTML, started

SERIAL = "%%acc --device serial"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("claims")


@pytest.fixture(scope="module")
def kernel(folder):
    with started(folder) as running:
        yield running


def verdicts(outcome):
    """The last column of the comparison that a cell shows."""
    (table,) = (d["text/plain"] for d in outcome.displays if "speed-up" in d["text/plain"])
    return [row.split("  ")[-1] for row in table.splitlines()[1:]]


def test_a_comparison_lists_each_number_that_it_lets_through(kernel):
    for label, (checksum, seconds) in {"a": (12.5, 0.31), "b": (12.5, 0.11), "c": (9, 0.1)}.items():
        kernel.run(f'{SERIAL} --label {label}\nputs("checksum {checksum} seconds {seconds}");')
    outcome = kernel.run("%acc compare a b c")
    assert verdicts(outcome) == ["the reference", "same but for timings", "differs"]
    assert "taken for timing: 0.31 \u2192 0.11" in outcome.shown(FULL_HTML)


def test_runs_are_compared_by_the_numbers_that_their_reports_show(kernel):
    numbers = []
    for text in "12":
        shown = kernel.run(f'{SERIAL} --label twice --result r\nputs("{text}");').shown(FULL_HTML)
        numbers.append(kernel.value("r.number"))
        assert f"Run {numbers[-1]} " in shown
    outcome = kernel.run("%acc compare {} {}".format(*numbers))
    assert verdicts(outcome) == ["the reference", "differs"]


@pytest.mark.parametrize("broken", ["\nputs(oops);", ' --share missing\nputs("1");'])
def test_a_label_names_its_latest_run_even_if_that_was_not_built(kernel, broken):
    kernel.run(f'{SERIAL} --label good\nputs("1");')
    kernel.run(f'{SERIAL} --label edited\nputs("1");')
    kernel.run(f"{SERIAL} --label edited{broken}")
    assert verdicts(kernel.run("%acc compare edited good")) == ["not built", "the reference"]


def test_a_cell_that_is_only_kept_is_not_called_built(kernel):
    shown = kernel.run(f"{SERIAL} --name kept.h\nthis is not C").shown(FULL_HTML)
    assert ">Kept<" in shown and "Built" not in shown and "CPU thread" not in shown


def test_a_failed_build_shows_the_number_that_comparisons_know_it_by(kernel):
    shown = kernel.run(f"{SERIAL}\nputs(oops);").shown(FULL_HTML)
    (number,) = re.findall(r"Run (\d+)", shown)
    kernel.run(f'{SERIAL} --label sound\nputs("1");')
    assert verdicts(kernel.run(f"%acc compare sound {number}")) == ["the reference", "not built"]


def test_use_gets_the_module_that_was_run_last(kernel):
    def define(name, value, more=""):
        module = f"module m\ninteger, parameter :: k = {value}\nend module\n"
        assert kernel.run(f"{SERIAL} --name {name}\n{module}{more}").ok

    user = f"{SERIAL}\nuse m\nprint '(i0)', k"
    for name, value in [("one.f90", 1), ("two.f90", 2)] * 2:
        define(name, value)
        assert kernel.run(user).stdout == f"{value}\n"
    define("one.f90", 1, "module extra\nend module")
    define("two.f90", 2)
    (said,) = kernel.run(user.replace("use m", "use m\nuse extra")).traceback
    assert "`one.f90`" in said and "`two.f90`" in said


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ('#define N 500\nprintf("%d", N);', "cell.c:2: Every value of `--sweep N`"),
        ('puts("N"); // N', "does not use"),
        ('#include "sizes.h"\nprintf("%d", N);', "a header defines it anew"),
        ("! N is the size\nprint *, 1", "does not use"),
    ],
)
def test_a_sweep_that_changes_nothing_is_refused(kernel, folder, body, said):
    (folder / "sizes.h").write_text("#define N 500\n")
    outcome = kernel.run(f"{SERIAL} --sweep N=1,2\n{body}")
    assert said in outcome.traceback[0]
    assert "speed-up" not in outcome.shown("text/plain")


@pytest.mark.parametrize(
    "body",
    [
        '#ifndef N\n#define N 500\n#endif\nprintf("%d", N);',
        '#pragma acc parallel num_gangs(N)\n{}\nputs("");',
        "!$acc parallel num_gangs(N)\n!$acc end parallel\nprint *",
    ],
)
def test_a_sweep_of_a_macro_that_is_used_runs(kernel, body):
    assert len(verdicts(kernel.run(f"{SERIAL} --sweep N=1, 2\n{body}"))) == 2


def test_a_sweep_shows_what_failed_and_stars_no_wrong_run(kernel, device):
    outcome = kernel.run(f"""%%acc --device {device} --sweep WAY=0,1,2,3
#include <unistd.h>
#if WAY == 0
#error no such way
#endif
int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
for (int i = 0; i < (WAY == 3 ? 10 : 100); i++) sum += i;
if (WAY != 3) usleep(200000);
printf("%d\\n", sum);""")
    assert verdicts(outcome) == ["not built", "the reference", "same", "differs"]
    (starred,) = (r for r in outcome.shown(FULL_HTML).split("<tr") if "\u2605</b>" in r)
    assert "WAY=1" in starred or "WAY=2" in starred


@pytest.mark.parametrize("declaration", ["double b, a[3];", "static double (*a)[3] = 0;"])
def test_sharing_does_not_hide_a_global(kernel, declaration):
    kernel.run("a, n = 1.5, 2")
    cell = f"{SERIAL} --share a\n#include <math.h>\n{declaration}\nint main(void) {{}}"
    assert kernel.run(cell).traceback[0].startswith("cell.c:3: `--share a`")


def test_sharing_does_not_hide_a_global_that_follows_main(kernel):
    kernel.run("import numpy; a = numpy.zeros(2)")
    cell = f"{SERIAL} --share a -w\nint main(void) {{}}\ndouble a[2];"
    assert kernel.run(cell).traceback[0].startswith("cell.c:3: `--share a`")


@pytest.mark.parametrize(
    ("options", "loop"),
    [
        ("serial --lang c", ""),
        ("cpu --lang c", "#pragma acc parallel loop"),
        ("cpu --lang c++", "#pragma acc parallel loop"),
    ],
)
def test_sharing_does_not_hide_a_global_of_a_header(kernel, options, loop):
    kernel.run("import numpy; a, y1 = numpy.zeros(2), numpy.zeros(2)")
    kernel.run(f"{SERIAL} --name globals.h\n#include <math.h>\nstatic double a[2];")

    def share(name):
        return kernel.run(f"""%%acc --device {options} --share {name}
#include "globals.h"
int main(void) {{
{loop}
  for (int i = 0; i < 2; i++) {name}[i] = 7;
}}""")

    assert share("a").traceback[0].startswith("globals.h:3: `--share a`")
    assert share("y1").ok and kernel.value("y1.tolist()") == [7, 7]  # a function of math.h


def test_the_first_line_takes_what_people_type(kernel, folder):
    kernel.run("a, n = 1.5, 2")
    page = os.path.relpath(folder / "x.html", Path.home())
    body = "struct s { int a; };\nint f(int a) { return a; }\na *= f(n);"
    assert kernel.run(f"{SERIAL} --share a, n --html ~/{page}\n{body}").ok
    assert kernel.value("a") == 3.0 and (folder / "x.html").exists()
    assert "`--share a,n`" in kernel.run(f"{SERIAL} --share a n\n{body}").traceback[0]
    assert "'sise' is not defined" in kernel.run(f"{SERIAL} -DN={{sise}}\nint x;").traceback[0]
    cell = SERIAL + ' -DN={n} -DV={{7}}\nint v[] = V;\nprintf("%d", N * *v);'
    assert kernel.run(cell).stdout == "14"


@pytest.mark.parametrize(
    "line", ["program p; print '(i0)', 7; end program", "integer :: i; i = 7; print '(i0)', i"]
)
def test_fortran_on_one_line(kernel, line):
    assert kernel.run(f"{SERIAL}\n{line}").stdout == "7\n"


def test_a_long_synchronous_run_has_one_row_a_lane_and_real_ends(kernel):
    kernel.run("""%%acc --device cpu --result r
static double a[64], b[64];
for (int step = 0; step < 1500; step++) {
#pragma acc parallel loop copyin(a) copyout(b)
  for (int i = 0; i < 64; i++) b[i] = a[i] + 1;
#pragma acc parallel loop copyin(b) copyout(a)
  for (int i = 0; i < 64; i++) a[i] = b[i];
}""")
    kernel.run("from acc_kernel.report.lanes import lanes")
    rows = kernel.value("{lane.title: len(lane.rows) for lane in lanes(r)}")
    assert [rows[title] for title in ("to device", "kernels", "to host")] == [1, 1, 1]
    turn = ["to-device", "kernel", "to-host"]
    events = kernel.value(f"[(e.kind, e.count) for e in r.events if e.kind in {turn}]")
    assert events[:12] == events[-12:] == [[kind, 1] for kind in turn] * 4
    assert len(events) < sum(count for _, count in events) == 9000


def test_copies_of_different_blocks_are_not_listed_as_the_last(kernel):
    kernel.run("""%%acc --device cpu --result r
static double a[40];
#pragma acc data create(a)
for (int b = 0; b < 4; b++) {
#pragma acc update device(a[10 * b:10])
#pragma acc update self(a[0:10])
}""")
    assert kernel.value("[t.operand for t in r.transfers]") == ["a", "a[0:10]"]


def interrupted(kernel, cell, after):
    def interrupt(text):
        time.sleep(after)
        kernel.manager.interrupt_kernel()

    assert "interrupted" in kernel.run(cell, on_output=interrupt).traceback[0]


@pytest.mark.parametrize(
    "body",
    [
        'long n = 0;\nputs("go");\nwhile (1) n++;',
        "integer :: n = 0\nprint *, 'go'\ndo; n = n + 1; end do",
    ],
)
def test_an_interrupt_marks_no_innocent_line(kernel, body):
    interrupted(kernel, f"{SERIAL} --result r\n{body}", 0.2)
    assert kernel.value("r.errors[0].pos.line") in (0, 4)


def test_an_interrupted_kernels_time_is_its_own(kernel, device):
    """The first round loads the kernel, and the second would take years."""
    cell = f"""%%acc --device {device} --result r
double x[1] = {{0.3}};
for (long rounds = 1;; rounds = 1L << 60) {{
#pragma acc serial copy(x)
  for (long i = 0; i < rounds; i++) x[0] = 3.9 * x[0] * (1 - x[0]);
  printf("%g\\n", x[0]);
}}"""
    interrupted(kernel, cell, 1.0)
    kernel.run("from acc_kernel.report.profile import breakdown")
    assert kernel.value("breakdown(r)['kernel']") > 0.5
    assert kernel.value("max(e.end - e.start for e in r.events if e.kind == 'kernel')") > 0.5
    assert kernel.value("r.errors[0].pos.line") in (4, 5)


@pytest.mark.parametrize(
    "body",
    [
        'int n, sum = 0;\nprintf("n? ");\nwhile (scanf("%d", &n) == 1) sum += n;\n'
        'printf("%d\\n", sum);',
        "integer :: a, b\nwrite(*, '(a)', advance='no') 'n? '\nread *, a\nread *, b\n"
        "print '(i0)', a + b",
        'int a, b;\nstd::cout << "n? ";\nstd::cin >> a >> b;\nstd::cout << a + b << "\\n";',
        "return system(\"printf 'n? '; read a; read b; echo $((a + b))\");",
    ],
    ids=["c", "fortran", "c++", "child"],
)
def test_a_program_asks_for_its_input(kernel, body):
    answers = iter(["3", "4", "^D"])
    outcome = kernel.run(
        f"{SERIAL} --result r\n{body}", on_input=lambda: kernel.client.input(next(answers))
    )
    assert outcome.stdout == "n? 7\n"
    assert kernel.value("len(r.warnings)") == 0


def test_the_time_to_answer_does_not_count(kernel):
    def answer_late():
        time.sleep(2.5)
        kernel.client.input("x")

    cell = f"{SERIAL} --timeout 2 --result r\nputchar(getchar());"
    assert kernel.run(cell, on_input=answer_late).ok
    assert kernel.value("r.stdout") == "x" and kernel.value("r.seconds") < 2.5


def test_a_prompt_can_be_interrupted_and_is_empty_where_nobody_can_answer(kernel):
    cell = f'{SERIAL} --result r\nprintf("%d", getchar());'
    assert kernel.run(cell).stdout == "-1"
    assert kernel.value("[d.code for d in r.warnings]") == ["input"]
    assert "interrupted" in kernel.run(cell, on_input=kernel.manager.interrupt_kernel).traceback[0]
