"""Each goal of a check, met and missed."""

import pytest
from acc_magics.exercises import check, on_gpu

import acc_kernel

PROGRAM = """
static int a[100];
#pragma acc data copy(a)
{
  for (int q = 0; q < 2; q++) {
#pragma acc parallel loop async(q)
    for (int i = 50 * q; i < 50 * q + 50; i++) a[i] = i;
  }
#pragma acc wait
}
printf("<b>first</b>  %d\\ntook 1.5 s\\nlast %.8f\\n", a[1], a[99] / 7.0);
"""


@pytest.fixture(scope="module")
def report():
    return acc_kernel.run(PROGRAM, device="cpu")


@pytest.mark.parametrize(
    ("goal", "met", "missed"),
    [
        ("prints", "<b>first</b> 1\n  last 14.142857", "last 14.142857\n<b>first</b> 1"),
        ("prints", "took 9 s\nlast 14.142857", "last 14.1429"),
        ("kernels", 1, 2),
        ("bytes_at_most", 800, 799),
        ("copies_at_most", 2, 1),
        ("queues", 2, 3),
        ("without", ["race", "uncoalesced"], "kernel"),
        ("goals", {"Twice.": lambda run: run.kernels[0].launches == 2}, {"No.": lambda run: 0}),
    ],
)
def test_a_goal(report, goal, met, missed):
    assert check(report, **{goal: met})
    assert [each.met for each in check(report, **{goal: missed}).goals].count(False) == 1


def test_a_serial_run_is_a_reference_but_no_solution(report):
    serial = acc_kernel.run(PROGRAM, device="serial")
    assert check(report, same_as=serial) and check(serial, kernels=0)
    assert not check(serial)
    assert not check(report, same_as=acc_kernel.run('puts("other");', device="serial"))


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("return nope;", "nope"),
        ("return 3;", "status is 3"),
        ("int n = 0;\n#pragma acc parallel loop copy(n)\nfor (int i = 0; i < 9; i++) n++;", "`n`"),
    ],
)
def test_a_failure_or_a_warning_is_never_a_solution(text, why):
    verdict = check(acc_kernel.run(text, device="cpu"))
    assert not verdict and why in repr(verdict)


def test_a_cell_that_has_not_run_is_asked_for(report):
    assert "--label later" in repr(check("later"))
    assert not check(report, same_as="later")


def test_on_gpu_names_the_default_device():
    assert on_gpu() == (acc_kernel.run("return 0;").device.kind == "gpu")


def test_output_stays_text(report):
    assert "&lt;b&gt;first" in check(report, prints="<b>first</b> 1")._repr_html_()


SUM = """
long sum = 0, other[64];
#pragma acc parallel loop %s
for (int i = 1; i <= 1000; i++) %s;
printf("%%ld\\n", %s);
"""


@pytest.mark.parametrize(
    ("clauses", "body", "printed", "why"),
    [
        ("seq reduction(+:sum)", "sum += i", "sum", "run by one thread"),
        ("", "if (i < 64) other[i] = i", "500500L", "the same without them"),
        ("reduction(+:sum)", "sum += 1", "sum", "but it printed `1000`"),
    ],
)
def test_by_default_parallel_loops_must_give_the_answer(clauses, body, printed, why):
    run = acc_kernel.run(SUM % (clauses, body, printed), device="cpu")
    verdict = check(run, prints="500500")
    assert not verdict and why in repr(verdict)
    assert bool(check(run, prints="500500", parallel=False)) == ("printed" not in why)


def test_another_input_may_be_judged_by_the_reference():
    serial = acc_kernel.run(SUM % ("", "sum += i", "sum"), device="serial")
    honest = acc_kernel.run(SUM % ("reduction(+:sum)", "sum += i", "sum"), device="cpu")
    padded = acc_kernel.run(SUM % ("reduction(+:sum)", "sum += 1", "sum * 500 + 500"), device="cpu")
    assert check(honest, same_as=serial, again_with={1000: 10})
    assert "`5500` in place of `55`" in repr(check(padded, same_as=serial, again_with={1000: 10}))
    assert "must have `100`" in repr(check(honest, same_as=serial, again_with={100: 10}))


def test_a_check_leaves_the_programs_files_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = SUM % ("reduction(+:sum)", "sum += i", "sum") + 'fputs("ran", fopen("log", "a"));'
    run = acc_kernel.run(text, device="cpu")
    assert check(run, prints="500500", again_with={1000: 10}, then_prints="55")
    assert (tmp_path / "log").read_text() == "ran"


def test_a_program_that_starts_another_is_not_run_again():
    text = SUM % ("reduction(+:sum)", "sum += i", "sum") + 'return system("true");'
    run = acc_kernel.run(text, device="cpu")
    verdict = check(run, prints="500500")
    assert verdict and "○ Only this one run was judged, since it calls `system`." in repr(verdict)
    assert not check(run, prints="500500", again_with={1000: 10}, then_prints="55")
    assert not check(acc_kernel.run(text, device="cpu", check=False), prints="500500")


def test_a_verdict_marks_code_as_code(report):
    page = check(report, prints="first 2")._repr_html_()
    assert "`" not in page and "must print <code>first 2</code>" in page
