"""Builds the tutorials, in C and in Fortran, from tutorials/source. Its README has the format."""

from __future__ import annotations

import argparse
import difflib
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

TUTORIALS = Path(__file__).resolve().parent.parent / "tutorials"
SOURCE = TUTORIALS / "source"
METADATA = {
    "kernelspec": {"name": "acc", "display_name": "OpenACC", "language": "python"},
    "language_info": {"name": "python"},
}
_CELL = re.compile(r"(?ms)^```(python|acc|exercise)\b(.*?)\n(.*?)^```\n")
_EITHER = re.compile(r"(?s)<<(.*?)\|\|(.*?)>>")
_TAGS = {"fails": ["raises-exception"], "needs": ["raises-exception", "optional"]}
_HINT = re.compile(r"(?ms)^Hint: (.*?)\n\n")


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
    text = _HINT.sub(lambda hint: folded("Hint", hint[1]), text + "\n")
    for section in re.split(r"(?m)^(?=##+ )", text):
        if section.strip():
            yield new_markdown_cell(section.strip())


def exercise(
    words: list[str], tags: list[str], body: str, language: Language
) -> Iterator[NotebookNode]:
    """The cell to edit, its check, and the folded solution."""
    arrow = words.index("->")
    header, check, explanation = re.split(r"\n\n", body.strip(), maxsplit=2)
    given, solved = (
        f"{header}\n{program([words[0], *features], language)}"
        for features in (words[1:arrow], words[arrow + 1 :])
    )
    yield new_code_cell(given, metadata={"tags": ["exercise", *tags], "solution": solved})
    yield new_code_cell(check, metadata={"tags": ["check"]})
    changes = list(difflib.unified_diff(given.split("\n"), solved.split("\n"), n=2, lineterm=""))
    listing = "\n".join(" ..." if line[:2] == "@@" else line for line in changes[3:])
    yield new_markdown_cell(folded("Solution", f"```diff\n{listing}\n```\n\n{explanation}").strip())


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


def execute(path: Path) -> None:
    """Saves the outputs that show without a kernel. A cell that needs what this machine lacks keeps
    those that it had."""
    notebook, before = nbformat.read(path, 4), nbformat.read(path, 4)
    client = NotebookClient(notebook, store_widget_state=False, record_timing=False)
    client.coalesce_streams = True
    client.execute(cwd=str(path.parent))
    for cell, old in zip(notebook.cells, before.cells, strict=True):
        if cell.cell_type == "code":
            failed = any(output.output_type == "error" for output in cell.outputs)
            kept = old if failed and "optional" in cell.metadata.get("tags", ()) else cell
            cell.outputs = [output for output in kept.outputs if _is_static(output)]
    notebook.metadata = METADATA
    nbformat.write(notebook, path)


def _is_static(output: NotebookNode) -> bool:
    data = output.get("data", {})
    return "application/vnd.jupyter.widget-view+json" not in data and data != {"text/plain": ""}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the notebooks with this in their path")
    parser.add_argument("--execute", action="store_true", help="run them, and save their outputs")
    parser.add_argument("--jobs", type=int, default=1, help="how many to run at once")
    given = parser.parse_args()
    paths = []
    for path, notebook in notebooks().items():
        if any(name in str(path.relative_to(TUTORIALS)) for name in given.names or [""]):
            keep_outputs(notebook, path)
            path.parent.mkdir(exist_ok=True)
            nbformat.write(notebook, path)
            paths.append(path)
    if given.execute:
        with ProcessPoolExecutor(given.jobs) as pool:
            list(pool.map(execute, paths))


if __name__ == "__main__":
    main()
