"""What only a GPU shows, through a real kernel. Other tests may use the GPU at the same time, so
nothing here depends on how long anything takes to start."""

import json
import re

import pytest
from notebook_kernel import started

TINY = """
int a[64] = {0};
#pragma acc data copy(a)
{
  for (int step = 0; step < 3000; step++) {
#pragma acc parallel loop
    for (int i = 0; i < 64; i++) a[i] += i;
  }
}
printf("%d\\n", a[63]);
"""
BLOCKS = """
#define BLOCK (1 << 22)
static float a[8 * BLOCK];
#pragma acc data create(a)
{
  for (int b = 0; b < 8; b++) {
#pragma acc parallel loop
    for (int i = BLOCK * b; i < BLOCK * b + BLOCK; i++) {
      float x = i % 7;
      for (int k = 0; k < WORK; k++) x = 0.5f * x + 1;
      a[i] = x;
    }
#pragma acc update self(a[BLOCK * b:BLOCK])
  }
}
printf("%.3f %.3f\\n", a[0], a[8 * BLOCK - 1]);
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("gpu")


@pytest.fixture(scope="module")
def kernel(folder):
    with started(folder) as running:
        yield running


def run(kernel, cell):
    outcome = kernel.run(cell)
    assert outcome.ok, outcome.traceback
    return outcome


def cured(kernel, code):
    """Runs the cell that `%acc cure` makes of the advice `code` in the report `r`."""
    kernel.run("from acc_kernel.report.profile import cures")
    advice = f"next(d for d in r.advice if d.code == {code!r})"
    number = kernel.value(f"cures(r).index({advice}.cures[0]) + 1")
    (payload,) = run(kernel, f"%acc cure {number}").reply["payload"]
    return run(kernel, payload["text"])


def cured_on_trust(kernel, code, options):
    """Runs the cell with the untried edits of the advice `code`: it is too large for a trial."""
    kernel.run(f"""
import dataclasses
from acc_kernel.report import edits
cure = next(d for d in r.advice if d.code == {code!r}).cures[0]
cure = dataclasses.replace(cure, edits=cure.edits or cure.untried)""")
    text = kernel.value("edits.apply(cure, r.sources['cell.c'], 'cell.c')")
    return run(kernel, f"%%acc {options}\n{text}")


def test_an_untried_cure_has_edits_for_a_script(kernel, device):
    options = f"--device {device} --result r"
    cell = """
int seat[64], guest[64];
for (int i = 0; i < 64; i++) seat[i] = 63 - i;
#pragma acc kernels
for (int i = 0; i < 64; i++) guest[seat[i]] = i;
printf("%d\\n", guest[1]);"""
    run(kernel, f"%%acc {options}{cell}")
    assert cured_on_trust(kernel, "dependence", options).stdout == "62\n"
    assert "dependence" not in kernel.value("[d.code for d in r.advice]")


def test_the_generated_code_is_linked_to_the_cells_lines(kernel, folder, device):
    run(kernel, f"%%acc --device {device} --html views.html{TINY.replace('3000', '1')}")
    page = (folder / "views.html").read_text()
    data = json.loads(re.search(r'id="data">(.*?)</script>', page, re.S)[1])
    for view in ("cuda", "ptx") if device == "gpu" else ("cuda",):
        assert f'data-generated="{view}"' in page
        assert {re.split(r"\D", key)[-1] for key in data[view]["lines"]} & {"6", "7"}
    assert (".entry" in data["ptx"]["text"]) == (device == "gpu")


def test_queues_have_lanes_of_their_own_and_overlap_on_a_gpu(kernel, device):
    """Each kernel is one thread's long chain, far longer than another process's turn."""
    run(
        kernel,
        f"""%%acc --device {device} --result r
static double x[2][1] = {{{{0.3}}, {{0.4}}}};
#pragma acc data copy(x)
for (long rounds = 1; rounds < 1e8; rounds *= 10000000) {{
  for (int q = 0; q < 2; q++) {{
    double *p = x[q];
#pragma acc serial present(p[0:1]) async(q)
    for (long i = 0; i < rounds; i++) p[0] = 3.9 * p[0] * (1 - p[0]);
  }}
#pragma acc wait
}}""",
    )
    kernel.run("from acc_kernel.report.lanes import lanes")
    last = "{n.title: (n.rows[0][-1].start, n.rows[0][-1].end) for n in lanes(r)}"
    spans = kernel.value(last)
    starts, ends = zip(spans["queue 0"], spans["queue 1"], strict=True)
    assert device != "gpu" or max(starts) < min(ends)


@pytest.mark.gpu
def test_tiny_launches_are_found_and_cured(kernel):
    printed = run(kernel, f"%%acc --device gpu --result r{TINY}").stdout
    facts = kernel.value("[r.seconds, r.kernels[0].seconds, r.device.shared]")
    advice = kernel.value("[d.code for d in r.advice]")
    if "tiny-launches" not in advice and facts[2]:
        pytest.skip(f"Other processes' turns on the GPU took most of the time: {facts}")
    assert "tiny-launches" in advice, facts
    assert cured(kernel, "tiny-launches").stdout == printed == "189000\n"
    assert "tiny-launches" not in kernel.value("[d.code for d in r.advice]")


@pytest.mark.gpu
def test_blocks_that_take_turns_are_found_and_cured(kernel):
    """The advice needs copies and kernels of like length, which depends on the GPU and its load."""
    was_shared = False
    for work in (8000, 32000, 2000, 128000):
        options = f"--device gpu --result r -DWORK={work}"
        printed = run(kernel, f"%%acc {options}{BLOCKS}").stdout
        if "no-overlap" in kernel.value("[d.code for d in r.advice]"):
            break
        was_shared |= kernel.value("r.device.shared")
    else:
        if was_shared:
            pytest.skip("Other processes' turns on the GPU made the kernels and the copies unlike.")
        pytest.fail(kernel.run("print(r, r.kernels, r.transfers)").stdout)
    assert cured_on_trust(kernel, "no-overlap", options).stdout == printed == "2.000 2.000\n"
    assert kernel.value("sorted({e.queue for e in r.events if e.kind == 'kernel'})") == [0, 1, 2]
    assert "no-overlap" not in kernel.value("[d.code for d in r.advice]")


def test_a_parallel_sum_agrees_with_the_serial_one_and_a_short_one_does_not(kernel, device):
    cell = """
double sum = 0;
#pragma acc parallel loop reduction(+ : sum)
for (int i = FIRST; i < 1000000; i++) sum += 4 / (1 + (i + 0.5) * (i + 0.5) * 1e-12);
printf("pi = %.15f\\n", sum * 1e-6);"""
    run(kernel, f"%%acc --device serial --label serial -DFIRST=0{cell}")
    run(kernel, f"%%acc --device {device} --sweep FIRST=0,1{cell}")
    rows = run(kernel, "%acc compare serial FIRST=0 FIRST=1").shown("text/plain").splitlines()
    assert rows[2].endswith(("same", "same within rounding")) and rows[3].endswith("differs")


def test_a_shared_array_is_changed_in_place(kernel, device):
    """On a GPU it is CuPy's, and is not copied."""
    library = "cupy" if device == "gpu" else "numpy"
    pytest.importorskip(library)
    run(kernel, f"import {library}\na, n = {library}.arange(4.0), 3")
    cell = "\n#pragma acc parallel loop\nfor (int i = 0; i < 4; i++) a[i] *= n;"
    run(kernel, f"%%acc --device {device} --share a,n --result r{cell}")
    assert kernel.value("a.tolist()") == [0, 3, 6, 9]
    assert kernel.value("any(t.variable == 'a' for t in r.transfers)") == (device != "gpu")
