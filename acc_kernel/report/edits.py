"""A cure's edits: applied to a text, or laid out as the lines that change."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from ..diagnostics import Cure


class Row(NamedTuple):
    mark: Literal["+", "-", " ", "gap"]
    line: int  # in the text as it is now; 0 for a new line
    text: str
    file: str


def apply(cure: Cure, text: str, file: str | None = None) -> str:
    """`text` with the cure's edits, or only with those that are in `file`."""
    lines = text.split("\n")
    edits = sorted((e for e in cure.edits if file in (None, e.file)), key=lambda e: e.line)
    for edit in reversed(edits):
        lines[edit.line - 1 : edit.line - 1 + edit.remove] = edit.lines
    return "\n".join(lines)


def rows(cure: Cure, sources: Mapping[str, str]) -> Iterator[Row]:
    """The changes in order. An insertion comes with the lines around it, to show where it goes."""
    for file in dict.fromkeys(edit.file for edit in cure.edits):
        old = dict(enumerate(sources.get(file, "").split("\n"), 1))
        edits = sorted((e for e in cure.edits if e.file == file), key=lambda e: e.line)
        removed = {n for e in edits for n in range(e.line, e.line + e.remove)}
        around = {n for e in edits if not e.remove for n in (e.line - 1, e.line)}
        shown = removed | {n for n in around if old.get(n, "").strip()}
        due = 0  # the line that would follow without a gap
        for line in sorted(shown | {e.line + e.remove for e in edits}):
            if due and any(old.get(n, "").strip() for n in range(due, line)):
                yield Row("gap", 0, "", file)
            for edit in edits:
                if edit.line + edit.remove == line:
                    yield from (Row("+", 0, text, file) for text in edit.lines)
            if line in shown:
                yield Row("-" if line in removed else " ", line, old.get(line, ""), file)
            due = line + (line in shown)


def cured_cell(cure: Cure, sources: Mapping[str, str], header: str = "") -> str:
    """The main source with the cure, under the `header` lines that were blanked in it."""
    name, text = next(iter(sources.items()))
    return (header + apply(cure, text, name)[header.count("\n") :]).rstrip("\n")
