"""What a check, and a lesson's cell, do in a notebook."""

import pytest
from acc_magics.exercises import on_gpu
from nbformat.v4 import new_code_cell, new_notebook

from acc_kernel.course import ORIGINALS, lessons, recordings, running

RIGHT = """%%acc --label total --device cpu
int sum = 0;
#pragma acc parallel loop reduction(+:sum)
for (int i = 1; i <= 100; i++) sum += i;
printf("%d\\n", sum);"""
CHECK = 'check("total", prints="5050")'


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    notebook = new_notebook()
    with running.started(notebook, tmp_path_factory.mktemp("cells"), allow_errors=True) as started:
        yield started


def shown(client, text):
    client.nb.cells.append(cell := new_code_cell(text))
    outputs = client.execute_cell(cell, len(client.nb.cells) - 1).outputs
    return "\n".join(out.get("data", {}).get("text/plain", "") for out in outputs)


def test_check_needs_no_import(client):
    assert "Run the cell with `--label never` first" in shown(client, 'check("never")')


@pytest.mark.parametrize(
    "header",
    ["%%acc --label total --devise cpu", "%%acc --device cpu", "%%acc --lable total", "// %%acc"],
)
def test_an_older_run_does_not_stand_for_the_latest(client, header):
    shown(client, RIGHT)
    shown(client, '%%acc --device serial\nputs("another cell");')
    assert shown(client, CHECK).startswith("Solved.")
    shown(client, header + "\n" + RIGHT.partition("\n")[2].replace("+= i", "+= 1"))
    assert "has been run again" in shown(client, CHECK)


def programs(lesson):
    cells = lessons.read(ORIGINALS / lesson).cells
    return [c for c in cells if c.cell_type == "code" and c.source.startswith("%%acc")]


def test_with_no_gpu_an_unedited_cell_shows_its_recording(client):
    serial, parallel, *others = (cell.source for cell in programs("c/01-pi.ipynb"))
    assert "Recorded" not in shown(client, next(text for text in others if "#pragma" not in text))
    [recording] = recordings.load(parallel)
    assert "Recorded" not in shown(client, serial)
    for cell in (parallel, "%acc compare serial parallel"):
        _, mark, recorded = shown(client, cell).partition("Recorded, not your run")
        assert (bool(mark) and recording.device.name in recorded) != on_gpu()
    for cell in (parallel.replace("100000000", "1000"), "%acc compare serial parallel"):
        assert "Recorded" not in shown(client, cell)
