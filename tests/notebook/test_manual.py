"""The cells in the manual's pages run, and print what the page says."""

import re
from pathlib import Path

import pytest
from notebook_kernel import started

DOCS = Path(__file__).parents[2] / "docs"
EXAMPLE = re.compile(r"```(?:c|fortran|python)\n(.*?)```\n(?:```text\n(.*?)```)?", re.DOTALL)


@pytest.mark.parametrize(
    "name", ["magic.md", "report.md", "sharing.md", "instructors.md", "cheat-sheet.md"]
)
def test_examples(name, tmp_path):
    examples = EXAMPLE.findall((DOCS / name).read_text())
    assert examples
    if name == "report.md":
        pytest.importorskip("pandas")
    with started(tmp_path) as kernel:
        for cell, printed in examples:
            outcome = kernel.run(cell)
            assert (outcome.traceback, outcome.stdout) == ([], printed)


def test_the_readmes_cell(tmp_path):
    ((cell, _),) = EXAMPLE.findall((DOCS.parent / "README.md").read_text())
    with started(tmp_path) as kernel:
        outcome = kernel.run(cell)
    harmonic = sum(1 / i for i in range(1, 1_000_001))
    assert (outcome.traceback, outcome.stdout) == ([], f"{harmonic:.6f}\n")


def test_the_architecture_page_lists_the_folders():
    listed = re.findall(r"(?m)^\| `(\w+)/`", (DOCS / "architecture.md").read_text())
    packages = (DOCS.parent / "acc_kernel").glob("*/__init__.py")
    assert sorted(listed) == sorted(path.parent.name for path in packages)
