"""`acc lab`: the learner's copies, the welcome page, and starting afresh."""

from pathlib import Path

import nbformat
import pytest
from acc_magics.exercises import check

import acc_kernel
from acc_kernel import cli
from acc_kernel.course import lessons, progress
from acc_kernel.course import welcome as welcome_page

RACES = Path("acc-tutorials/c/03-races.ipynb")


@pytest.fixture(autouse=True)
def copied(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli.dispatch(["lab", "--copy-only"]) == 0


def welcome():
    page = nbformat.read("acc-tutorials/Welcome.ipynb", 4)
    return page.cells[1].outputs[0].data["text/markdown"]


def test_copies_are_unrun_and_linked_from_the_welcome_page():
    page = welcome()
    assert "Your device is" in page
    for lesson in lessons.paths():
        cells = lessons.read("acc-tutorials" / lesson).cells
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
        assert f"({lesson}) | 0 of 2 solved" in page


def test_an_exercise_stays_solved_until_its_lesson_is_reset(monkeypatch, tmp_path):
    run = acc_kernel.run('puts("done");', device="serial", label="gaps")
    assert check(run, kernels=0) and not list(tmp_path.rglob(".solved"))
    monkeypatch.chdir(RACES.parent)
    assert check(run, kernels=0) and not check("gaps") and not check("primes")
    for words, count in (([], 1), (["--reset", "fortran/3"], 1), (["--reset", "c/3"], 0)):
        assert cli.dispatch(["lab", "--copy-only", *words]) == 0
        overview = welcome_page.overview(tmp_path / "acc-tutorials")
        assert f"(c/03-races.ipynb) | {count} of 2 solved" in overview
        assert "(fortran/03-races.ipynb) | 0 of 2 solved" in overview


def test_the_welcome_page_is_renewed_and_keeps_the_learners_notes():
    progress.note(RACES.parent, "gaps")
    page = nbformat.read("acc-tutorials/Welcome.ipynb", 4)
    page.cells.append(nbformat.v4.new_markdown_cell("my note"))
    nbformat.write(page, "acc-tutorials/Welcome.ipynb")

    assert cli.dispatch(["lab", "--copy-only"]) == 0
    assert "(c/03-races.ipynb) | 1 of 2 solved" in welcome()
    assert "my note" in Path("acc-tutorials/Welcome.ipynb").read_text()


def test_reset_keeps_every_old_copy(monkeypatch):
    fresh, races = RACES.read_text(), RACES.absolute()
    for name, place in (("3", "."), ("c/races", "acc-tutorials"), ("03-races.ipynb", "c")):
        monkeypatch.chdir(place)
        races.write_text(name)
        assert cli.dispatch(["lab", "--reset", name]) == 0
        assert races.read_text() == fresh
    kept = sorted(races.parents[1].rglob("*-old*"))
    assert [path.read_text() for path in kept] == ["3", "c/races", "03-races.ipynb"]


def test_reset_from_a_notebook(capsys):
    fresh = RACES.read_text()
    RACES.write_text("my work")
    welcome_page.show(RACES.parent, "3")
    assert "Your old copy is 03-races-old1.ipynb" in capsys.readouterr().out
    assert RACES.read_text() == fresh and RACES.with_stem("03-races-old1").read_text() == "my work"


@pytest.mark.parametrize("words", [["--reset", "30"], ["--reset", ""], ["nowhere", "--reset", "3"]])
def test_reset_of_what_is_not_there(words, capsys):
    RACES.write_text("my work")
    assert cli.dispatch(["lab", *words]) == 2
    assert "acc lab: " in capsys.readouterr().err and RACES.read_text() == "my work"
