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
        ("prints", "took 9 s", "last 14.1429"),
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
