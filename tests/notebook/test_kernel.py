"""`%%acc` and `%acc`, through a real kernel."""

import json
import os
import statistics
import subprocess
import sys

import psutil
import pytest
from notebook_kernel import FULL_HTML, WIDGET, started

SERIAL = "%%acc --device serial"
PI = """
#include <stdio.h>
int main(void) {
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < 1000000; i++) {
    double x = (i + 0.5) / 1000000;
    sum += 4 / (1 + x * x);
  }
  printf("pi = %.10f\\n", sum / 1000000);
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("a folder")
    (made / "ipykernel.py").write_text("raise SystemExit('the kernel imported a notebook file')")
    return made


@pytest.fixture(scope="module")
def kernel(folder):
    with started(folder) as running:
        yield running


def test_a_cell_prints_then_shows_its_summary_and_its_widget(kernel, device):
    outcome = kernel.run(f"%%acc --device {device} --result r{PI}")
    assert outcome.ok
    assert outcome.stdout == "pi = 3.1415926536\n"
    summary, widget = [data for data in outcome.displays if "progress" not in str(data)[:200]]
    assert kernel.value("r.device.name") in summary["text/html"]
    assert WIDGET in widget
    assert "reduction(+ : sum)" in outcome.widgets[-1]["explorer"]
    assert kernel.value("[(k.line, k.launches) for k in r.kernels]") == [[5, 1]]


@pytest.mark.parametrize(
    ("above", "ending", "line"), [("", "\n", 3), ("\n \n", "\n", 5), ("\n", "\r\n", 4)]
)
def test_an_error_has_the_editors_line_and_no_traceback(kernel, above, ending, line):
    cell = f"{above}%%acc\u00a0--device serial\nint main(void) {{\n  return oops;\n}}"
    outcome = kernel.run(cell.replace("\n", ending))
    assert not outcome.ok
    (said,) = outcome.traceback
    assert said.startswith(f"cell.c:{line}: `oops`")


@pytest.mark.parametrize(
    ("body", "said"),
    [("return 3;", "status 3"), ("*(volatile int *)0 = 1;", "cell.c:3: ")],
)
def test_a_failed_program_fails_its_cell_and_keeps_the_notebook(kernel, body, said):
    kernel.run("kept = 42")
    outcome = kernel.run(f'{SERIAL}\n#include <stdio.h>\nint main() {{ puts("so far"); {body} }}')
    assert not outcome.ok
    assert outcome.stdout == "so far\n"
    assert said in outcome.traceback[0]
    assert kernel.value("kept") == 42


def test_output_streams_and_an_interrupt_ends_only_the_run(kernel):
    cell = f'{SERIAL}\nputs("begun");\nfor (volatile int on = 1; on;) {{}}'
    outcome = kernel.run(cell, on_output=lambda text: kernel.manager.interrupt_kernel())
    assert (outcome.ok, outcome.stdout) == (False, "begun\n")
    assert "nterrupt" in outcome.traceback[0]
    assert kernel.run(f'{SERIAL}\nputs("next");').stdout == "next\n"


def test_a_killed_kernel_takes_its_program_along(tmp_path):
    class Running(Exception):
        pass

    def stop_listening(text):
        raise Running(int(text))

    cell = f'{SERIAL}\n#include <unistd.h>\nprintf("%d\\n", getpid());\nfor (;;) pause();\n'
    with started(tmp_path) as doomed:
        owner = psutil.Process(doomed.value("__import__('os').getpid()"))
        with pytest.raises(Running) as running:
            doomed.run(cell, on_output=stop_listening)
        program = psutil.Process(running.value.args[0])
        owner.kill()
        _, left = psutil.wait_procs([program], timeout=5)
        assert [process for process in left if process.status() != psutil.STATUS_ZOMBIE] == []


def test_a_long_run_shows_its_progress_and_then_clears_it(kernel):
    outcome = kernel.run(f"{SERIAL}\n#include <unistd.h>\nusleep(1700000);")
    assert outcome.displays[0]["text/plain"].startswith("running for ")
    assert outcome.updates[-1] == {"text/plain": ""}


def test_a_flood_of_output_is_cut_in_the_middle(kernel):
    outcome = kernel.run(
        f'{SERIAL} --result r\nfor (int i = 0; i < 99999; i++) printf("%d\\n", i);'
    )
    assert len(outcome.stdout) < 303_000
    assert outcome.stdout.startswith("0\n1\n") and outcome.stdout.endswith("\n99998\n")
    assert "characters are not shown" in outcome.stdout
    assert kernel.value("r.stdout.count('\\n')") == 99999


def test_a_sweep_and_a_comparison(kernel):
    swept = kernel.run(f'{SERIAL} --sweep N=1,2 --result runs\nprintf("%d\\n", N);')
    assert [data["text/plain"] for data in swept.updates[:1]] == ["run 2 of 2 · N=2"]
    assert kernel.value("[(r.label, r.stdout) for r in runs]") == [["N=1", "1\n"], ["N=2", "2\n"]]
    kernel.run(f'{SERIAL} --label "my own"\nputs("1");')
    rows = kernel.run("%acc compare N=1 'my own' N=2").shown("text/plain").splitlines()
    assert [row.split("  ")[-1] for row in rows[1:]] == ["the reference", "same", "differs"]
    assert "`my own`" in kernel.run("%acc compare other").traceback[0]


def test_the_cure_comes_as_a_new_cell_that_runs_clean(kernel):
    racy = PI.replace("reduction(+ : sum)", "copy(sum)")
    shown = kernel.run(f"\n%%acc --device cpu --result r{racy}").shown(FULL_HTML)
    assert "Fix next: race" in shown and 'alt="A race on sum' in shown
    (payload,) = kernel.run("%acc cure").reply["payload"]
    assert payload["text"].startswith("\n%%acc --device cpu --result r\n#include")
    assert kernel.run(payload["text"]).stdout == "pi = 3.1415926536\n"
    assert kernel.value("len(r.warnings)") == 0
    assert "no cure" in kernel.run("%acc cure").traceback[0]


def test_explain_and_doctor(kernel):
    assert "Wrong:" in kernel.run("%acc explain race").stdout
    assert "Did you mean `race`?" in kernel.run("%acc explain rase").traceback[0]
    assert "gcc" in kernel.run("%acc doctor").stdout


def test_defaults_hold_until_a_cell_overrides_them(kernel):
    kernel.run("%acc defaults --device serial -DN=5")
    assert kernel.run('%%acc --result r\nprintf("%d", N);').stdout == "5"
    assert kernel.value("r.device.kind") == "serial"
    assert kernel.run('%%acc -UN -DN=6\nprintf("%d", N);').stdout == "6"
    kernel.run("%acc defaults --reset")
    assert not kernel.run(f'{SERIAL}\nprintf("%d", N);').ok


def test_files_run_and_reports_are_written(kernel, folder):
    (folder / "my pi.c").write_text(PI)
    outcome = kernel.run("%acc run --device serial 'my pi.c' --json r.json --html r.html")
    assert outcome.stdout == "pi = 3.1415926536\n"
    assert json.loads((folder / "r.json").read_text())["exit_code"] == 0
    assert "pi = 3.1415926536" in (folder / "r.html").read_text()


def test_a_built_program_is_profiled(kernel, folder, acc):
    (folder / "pi.c").write_text(PI)
    assert acc("cc", "--device", "cpu", "pi.c", "-o", "pi", cwd=folder).returncode == 0
    assert kernel.run("%acc profile --result r ./pi").stdout == "pi = 3.1415926536\n"
    assert kernel.value("[(k.file, k.launches) for k in r.kernels]") == [["pi.c", 1]]
    assert not kernel.run("%acc profile ./absent").ok


@pytest.mark.parametrize(
    ("cell", "said"),
    [
        ("%%acc --devise cpu\nint x;", "Did you mean `--device`?"),
        ("%%acc --label 'a\nint x;", "no closing quotation"),
        ("%%acc --label \u201cmy run\u201d\nint x;", "typographic"),
        ("%acc --device cpu", "starts with `%%acc`"),
        ("#include <stdio.h>\nint main() {}", "`%%acc` as its first line"),
        ("// pi\n%%acc\nint main() {}", "`%%acc` as its first line"),
    ],
)
def test_a_mistyped_cell_is_told_why(kernel, cell, said):
    outcome = kernel.run(cell)
    assert not outcome.ok
    assert said in outcome.stderr + "".join(outcome.traceback)


def test_tab_completes_options_values_and_commands(kernel):
    assert kernel.complete("%%acc --de") == ["%%acc --device"]
    assert kernel.complete("%%acc --no-c") == ["%%acc --no-check"]
    assert kernel.complete("%%acc --device m") == ["%%acc --device multicore"]
    assert kernel.complete("%acc co") == ["%acc compare"]
    assert "isinstance" in kernel.complete("isinst")


def test_any_ipython_kernel_can_load_the_magics(tmp_path):
    with started(tmp_path, "ipykernel_launcher") as plain:
        assert plain.run("%load_ext acc_magics").ok
        assert plain.run("%reload_ext acc_magics").ok
        assert plain.run(f"{SERIAL}{PI}").stdout == "pi = 3.1415926536\n"


@pytest.mark.slow
def test_the_magics_work_on_colabs_versions(tmp_path, monkeypatch):
    old = "ipykernel==6.17.1 ipython==7.34.0 ipywidgets==7.7.1 jupyter_client==7.4.9"
    needed = "backcall decorator entrypoints ipython_genutils nest_asyncio pickleshare"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "old"]
    subprocess.run([*install, *old.split(), *needed.split()], check=True, capture_output=True)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "old"), prepend=os.pathsep)
    with started(tmp_path, "ipykernel_launcher") as colab:
        versions = "[__import__(m).__version__ for m in ('ipykernel', 'IPython', 'ipywidgets')]"
        assert colab.value(versions) == ["6.17.1", "7.34.0", "7.7.1"]
        assert colab.run("%load_ext acc_magics").ok
        assert colab.run(f"\n{SERIAL}\nint n = oops;").traceback[0].startswith("cell.c:3: ")
        assert "%%acc --device" in colab.complete("%%acc --de")
        assert colab.complete("%%acc\n!$acc ker") == ["%%acc\n!$acc kernels"]
        assert colab.inspect("%%acc\n!$acc loop se|q").startswith("seq: ")
        outcome = colab.run(f"%%acc --device cpu{PI}")
        assert (outcome.ok, outcome.stdout) == (True, "pi = 3.1415926536\n")
        assert WIDGET in outcome.displays[-1]
        assert colab.run(f'{SERIAL} --sweep N=1,2\nprintf("%d", N);').ok
        assert "N=2" in colab.run("%acc compare").shown("text/html")


@pytest.mark.slow
def test_five_hundred_cells_leak_nothing(tmp_path):
    with started(tmp_path) as own:
        process = psutil.Process(own.value("__import__('os').getpid()"))
        marks = []
        for count in (150, 350):
            held = []
            for _ in range(count):
                assert own.run(f"%%acc --device cpu{PI}").ok
                held.append((process.num_fds(), len(process.children())))
            # Work in the background may hold a few more for a moment.
            marks.append((process.memory_info().rss, *statistics.mode(held[-20:])))
        (memory, files, children), (memory_after, files_after, children_after) = marks
        assert memory_after - memory < 12e6
        assert files_after <= files and children_after <= children
