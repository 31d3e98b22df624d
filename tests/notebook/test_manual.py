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
