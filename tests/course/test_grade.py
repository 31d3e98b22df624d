"""`acc grade` believes only what it runs."""

import csv
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from acc_kernel import cli
from acc_kernel.course import ORIGINALS, grading, lessons

GIVEN = """%%acc --label total --device cpu
int sum = 0;
for (int i = 1; i <= 100; i++) sum += i;
printf("%d\\n", sum);"""
SOLVED = GIVEN.replace("for", "#pragma acc parallel loop reduction(+:sum)\nfor")
CHECK = 'check("total", prints="5050")'


def write(path, *cells):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    made = [new_markdown_cell("# Sums"), *map(new_code_cell, cells)]
    nbformat.write(new_notebook(cells=made), path)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_a_class():
    write("sums.ipynb", GIVEN, CHECK)
    write("class/zoë/sums.ipynb", "1 / 0", SOLVED)
    write("class/=weakened.ipynb", GIVEN, 'check("total", kernels=0)')
    write("class/dies.ipynb", "import os; os._exit(1)", SOLVED, CHECK)
    write("class/.ipynb_checkpoints/sums-checkpoint.ipynb", SOLVED, CHECK)
    Path("class/cut.ipynb").write_text('{"cells": [')
    words = ["grade", "class", "--checks", "sums.ipynb", "--timeout", "30", "--jobs", "2"]
    assert cli.dispatch(words) == 0
    with open("grades.csv", encoding="utf-8-sig") as file:
        rows = {row["notebook"]: row for row in csv.DictReader(file)}
    marks = {name: (row["solved"], row["total"]) for name, row in rows.items()}
    assert marks == {
        "zoë/sums.ipynb": ("1", "1"),
        "'=weakened.ipynb": ("0", "0"),
        "dies.ipynb": ("0", "0"),
        "cut.ipynb": ("0", ""),
    }
    assert "must run a kernel" in rows["'=weakened.ipynb"]["remarks"]
    assert "died" in rows["dies.ipynb"]["remarks"]
    assert "cannot be read" in rows["cut.ipynb"]["remarks"]


def test_a_renamed_lesson_is_known_with_its_language():
    originals = {path: lessons.read(ORIGINALS / path) for path in lessons.paths()}
    for original in originals.values():
        handed_in = new_notebook(
            cells=[c for c in original.cells if not c.source.startswith("check(")]
        )
        assert grading.original_of(Path("ada.ipynb"), handed_in, originals) is original
        assert len(lessons.checks(original)) == 2
    assert grading.original_of(Path("ada.ipynb"), new_notebook(), originals) is None


@pytest.mark.parametrize("words", [["nowhere"], [".", "-o", "sums.ipynb"], [".", "--checks", "no"]])
def test_bad_arguments(words, capsys):
    write("sums.ipynb", GIVEN, CHECK)
    assert cli.dispatch(["grade", *words]) == 2
    assert capsys.readouterr().err.startswith("acc grade: ")
