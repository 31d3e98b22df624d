"""Every tutorial runs, and each exercise's check fails as given and passes with its solution."""

import re
import runpy
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook

ROOT = Path(__file__).resolve().parents[2]
BUILT = runpy.run_path(str(ROOT / "scripts/build_tutorials.py"))["notebooks"]()


def case(path):
    """CI has time to run each lesson in one language, and they take turns."""
    is_sampled = (path.parent.name == "c") == (int(path.name[:2]) % 2 == 1)
    marks = () if is_sampled else pytest.mark.exhaustive
    return pytest.param(path, id=f"{path.parent.name}/{path.stem}", marks=marks)


each_notebook = pytest.mark.parametrize("path", list(map(case, BUILT)))


def text_of(cell):
    return "".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in cell.outputs)


def tagged(cell, tag):
    return tag in cell.metadata.get("tags", ())


def lacks_what_it_needs(cell):
    if "--mpi" in cell.source:
        return not shutil.which("mpirun")
    return "cupy" in cell.source or "GPU" in text_of(cell)


def with_solutions(cells):
    """After each check come the solution and the same check again."""
    for before, cell in zip([None, *cells], cells, strict=False):
        yield cell
        if tagged(cell, "check"):
            yield new_code_cell(before.metadata.solution)
            yield new_code_cell(cell.source, metadata={"tags": ["solved"]})


@each_notebook
def test_the_notebook_is_what_its_source_builds(path):
    saved = nbformat.read(path, 4)
    nbformat.validate(saved)
    assert [(c.source, c.metadata) for c in saved.cells] == [
        (c.source, c.metadata) for c in BUILT[path].cells
    ], "run scripts/build_tutorials.py"


@pytest.mark.slow
@each_notebook
def test_it_runs_and_only_the_solutions_pass_the_checks(path, tmp_path):
    notebook = new_notebook(cells=list(with_solutions(nbformat.read(path, 4).cells)))
    NotebookClient(notebook, kernel_name="acc", timeout=300).execute(cwd=str(tmp_path))
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert sum(tagged(cell, "check") for cell in cells) >= 2
    for cell in cells:
        failed = any(output.output_type == "error" for output in cell.outputs)
        if tagged(cell, "optional"):
            assert not failed or lacks_what_it_needs(cell), text_of(cell)
        elif tagged(cell, "raises-exception"):
            assert re.search(r"error: .*\[(not-present|out-of-bounds)\]", text_of(cell)), (
                cell.source
            )
        if tagged(cell, "check"):
            assert text_of(cell).startswith("Not yet."), cell.source
        if tagged(cell, "solved"):
            assert text_of(cell).startswith("Solved."), text_of(cell)
