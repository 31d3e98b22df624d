"""Each exercise's check takes every right answer in answers.py, and no wrong one."""

import itertools
import re

import pytest
from answers import ANSWERS, IN_CI
from nbformat.v4 import new_code_cell, new_notebook

from acc_kernel.course import ORIGINALS, lessons, running

SENTINELS = {"c": "#pragma acc", "fortran": "!$acc"}


def exercises():
    """By language and label: the Python cells above each, its solution, and its check."""
    found = {}
    for path in lessons.paths():
        cells = [c for c in lessons.read(ORIGINALS / path).cells if c.cell_type == "code"]
        for at, cell in enumerate(cells):
            if solution := cell.metadata.get("solution"):
                label = re.search(r"--label (\w+)", solution)[1]
                above = [c.source for c in cells[:at]] if "--share" in solution else []
                found[path.parent.name, label] = above, solution, cells[at + 1].source
    return found


EXERCISES = exercises()


def written(answer, language, solution):
    def spelled(text):
        text = re.sub(r"(?s)<<(.*?)\|\|(.*?)>>", r"\1" if language == "c" else r"\2", text)
        return text.replace("@", SENTINELS[language])

    for old, new in answer.edits.items():
        if old := spelled(old):
            assert old in solution
            solution = solution.replace(old, spelled(new))
    return solution


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a cell in the one kernel that all answers share, and gives its last output's text."""
    notebook = new_notebook()
    with running.started(notebook, tmp_path_factory.mktemp("answers"), allow_errors=True) as client:

        def run(text):
            notebook.cells.append(cell := new_code_cell(text))
            outputs = client.execute_cell(cell, len(notebook.cells) - 1).outputs
            return "".join(out.get("data", {}).get("text/plain", "") for out in outputs)

        yield run


def cases():
    """All take about three minutes of processor time, so CI has some, each in one language."""
    for (label, answers), sampled_language in zip(ANSWERS.items(), itertools.cycle(SENTINELS)):
        for answer in answers:
            for language in SENTINELS:
                is_sampled = answer.name in IN_CI.get(label, ()) and language == sampled_language
                yield pytest.param(
                    *(language, label, answer),
                    id=f"{label}-{answer.name}-{language}",
                    marks=() if is_sampled else pytest.mark.exhaustive,
                )


def test_every_exercise_has_answers_of_both_kinds():
    assert {label for _, label in EXERCISES} == set(ANSWERS)
    for (language, label), (_, solution, _) in EXERCISES.items():
        refusals = [bool(answer.refusal) for answer in ANSWERS[label]]
        assert refusals.count(False) >= 2 and refusals.count(True) >= 2
        assert all(written(each, language, solution) != solution for each in ANSWERS[label])


@pytest.mark.slow
@pytest.mark.parametrize(("language", "label", "answer"), list(cases()))
def test_an_answer(run, device, language, label, answer):
    above, solution, check = EXERCISES[language, label]
    for text in (f"%acc defaults --device {device}", *above):
        run(text)
    run(written(answer, language, solution))
    verdict = run(check)
    assert verdict.startswith("Not yet." if answer.refusal else "Solved."), verdict
    assert answer.refusal in verdict
