"""Builds the tutorials, in C and in Fortran, from tutorials/source. Its README has the format."""

from __future__ import annotations

import argparse
import difflib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from acc_kernel.course import recordings
from acc_kernel.course.welcome import KERNEL

TUTORIALS = Path(__file__).resolve().parent.parent / "tutorials"
SOURCE = TUTORIALS / "source"
METADATA = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
_CELL = re.compile(r"(?ms)^```(python|acc|exercise)\b(.*?)\n(.*?)^```\n")
_EITHER = re.compile(r"(?s)<<(.*?)\|\|(.*?)>>")
_TAGS = {"fails": ["raises-exception"], "needs": ["raises-exception", "optional"]}
_FOLDED = re.compile(r"(?ms)^(Hint|Answer): (.*?)\n\n")


class Language(NamedTuple):
    name: str
    suffix: str
    mark: str  # starts the comment that says which versions of a program have a line


LANGUAGES = (Language("c", ".c", "//:"), Language("fortran", ".f90", "!:"))


def program(words: list[str], language: Language) -> str:
    """The program `words[0]`, with the lines that the other words switch on."""
    name, *features = words
    lines, known = [], set()
    for line in (SOURCE / "programs" / (name + language.suffix)).read_text().splitlines():
        code, _, marks = line.partition(language.mark)
        wanted = {mark for mark in marks.split() if mark[0] != "-"}
        unwanted = {mark[1:] for mark in marks.split() if mark[0] == "-"}
        known |= wanted | unwanted
        if unwanted.isdisjoint(features) and (not wanted or wanted.intersection(features)):
            lines.append(code.rstrip())
    if unknown := set(features) - known:
        raise ValueError(f"{name}{language.suffix} has no line marked {', '.join(unknown)}.")
    return "\n".join(lines)


def folded(summary: str, text: str) -> str:
    return f"<details><summary><b>{summary}</b></summary>\n\n{text}\n\n</details>\n\n"


def prose(text: str) -> Iterator[NotebookNode]:
    """A cell for each section."""
    text = _FOLDED.sub(lambda paragraph: folded(*paragraph.groups()), text + "\n")
    for section in re.split(r"(?m)^(?=##+ )", text):
        if section.strip():
            yield new_markdown_cell(section.strip())


def exercise(
    words: list[str], tags: list[str], body: str, language: Language
) -> Iterator[NotebookNode]:
    """The cell to edit, its check, and the folded solution."""
    arrow = words.index("->")
    header, check, explanation = body.strip().split("\n\n", 2)
    given, solved = (
        f"{header}\n{program([words[0], *features], language)}"
        for features in (words[1:arrow], words[arrow + 1 :])
    )
    yield new_code_cell(given, metadata={"tags": ["exercise", *tags], "solution": solved})
    yield new_code_cell(check, metadata={"tags": ["check"]})
    parts = (
        "These lines are new or changed:",
        f"```{language.name}\n{new_lines(given, solved)}\n```",
        explanation,
        "The whole cell, to paste over yours:",
        f"```{language.name}\n{solved}\n```",
    )
    yield new_markdown_cell(folded("Solution", "\n\n".join(parts)).strip())


def new_lines(given: str, solved: str) -> str:
    changes = difflib.ndiff(given.split("\n"), solved.split("\n"))
    return "\n".join(line[2:].strip() for line in changes if line.startswith("+"))


def cells(text: str, language: Language) -> Iterator[NotebookNode]:
    text = _EITHER.sub(lambda either: either[1 + LANGUAGES.index(language)], text)
    end = 0
    for match in _CELL.finditer(text):
        yield from prose(text[end : match.start()])
        kind, words, body, end = match[1], match[2].split(), match[3].rstrip(), match.end()
        tags = [tag for word in words for tag in _TAGS.get(word, ())]
        words = [word for word in words if word not in _TAGS]
        if kind == "exercise":
            yield from exercise(words, tags, body, language)
        else:
            code = f"{body}\n{program(words, language)}" if kind == "acc" else body
            yield new_code_cell(code, metadata={"tags": tags} if tags else {})
    yield from prose(text[end:])


def notebooks() -> dict[Path, NotebookNode]:
    """Each notebook, with no outputs, by its path."""
    built = {}
    for source in sorted(SOURCE.glob("[0-9]*.md")):
        for language in LANGUAGES:
            notebook = new_notebook(cells=list(cells(source.read_text(), language)))
            notebook.metadata.update(METADATA)
            for number, cell in enumerate(notebook.cells):
                cell.id = f"cell-{number}"
            built[TUTORIALS / language.name / f"{source.stem}.ipynb"] = notebook
    return built


def keep_outputs(notebook: NotebookNode, path: Path) -> None:
    """A cell whose code has not changed keeps its output, so editing prose needs no GPU."""
    saved = nbformat.read(path, 4).cells if path.exists() else []
    unused = [cell for cell in saved if cell.cell_type == "code"]
    for cell in notebook.cells:
        if old := next((old for old in unused if old.source == cell.source), None):
            unused.remove(old)
            cell.outputs, cell.execution_count = old.outputs, old.execution_count


def drop_old_recordings(built: Iterable[NotebookNode]) -> None:
    wanted = {recordings.path_of(cell.source) for notebook in built for cell in notebook.cells}
    for path in set(recordings.FOLDER.glob("*.gz")) - wanted:
        path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the notebooks with this in their path")
    parser.add_argument("--execute", action="store_true", help="run them, and save their outputs")
    given = parser.parse_args()
    paths, built = [], notebooks()
    drop_old_recordings(built.values())
    for path, notebook in built.items():
        if any(name in str(path.relative_to(TUTORIALS)) for name in given.names or [""]):
            keep_outputs(notebook, path)
            path.parent.mkdir(exist_ok=True)
            nbformat.write(notebook, path)
            paths.append(path)
    if given.execute:
        from execute_tutorials import execute, rehearse

        rehearse(paths)
        execute(paths)


if __name__ == "__main__":
    main()
