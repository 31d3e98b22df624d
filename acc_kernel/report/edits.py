"""A cure's edits: applied to a text, moved to a changed text, or laid out line by line."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from ..diagnostics import Cure, Edit
from ..source.brackets import words

_DIRECTIVE = re.compile(r"(?i)(\s*(?:#\s*pragma\s+|[!c*]\$)(?:acc|omp)\s+)(.*)")
# Directives ahead of one statement must stand in this order. All else, such as `update`, is rank 0.
_RANKS = {"end": -1, "data": 1, "host_data": 1, "parallel": 2, "kernels": 2, "serial": 2}
_RANKS |= {"loop": 3, "atomic": 3}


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


def rebased(cure: Cure, ran: str, now: str) -> Cure | None:
    """A cure that was made for the text `ran`, with its edits moved to the text `now`.

    The user, or another cure, may have changed other lines, or other clauses of the same directive.
    It is None if a line that it changes has otherwise changed, or if it has been applied already.
    """
    old, new = ran.split("\n"), now.split("\n")
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    homes: dict[int, int] = {-1: -1, len(old): len(new)}  # the index in `new` of each line of `old`
    for kind, first, end, new_first, new_end in changes:
        if kind == "equal":
            homes.update(zip(range(first, end), range(new_first, new_end), strict=True))
        elif kind == "replace":
            free = list(range(new_first, new_end))
            for at in range(first, end):
                if alike := [n for n in free if _is_same_directive(old[at], new[n])]:
                    homes[at], free = alike[0], free[free.index(alike[0]) + 1 :]
    moved = [
        _replacement(edit, old, new, homes) if edit.remove else _insertion(edit, new, homes)
        for edit in cure.edits
    ]
    edits = tuple(filter(None, moved))
    return replace(cure, edits=edits) if len(edits) == len(moved) else None


def _clauses(line: str) -> list[str]:
    """The words of a directive that stands on one line with no comment; otherwise none."""
    found = _DIRECTIVE.fullmatch(line)
    if not found or re.search(r"[!&\\]\s*$|/[/*]|\s!", found[2]):
        return []
    return [text for _, text in words(found[2])]


def _is_same_directive(one: str, other: str) -> bool:
    return bool(_clauses(one)) and _clauses(one)[:1] == _clauses(other)[:1]


def _rank(line: str) -> int:
    return _RANKS.get("".join(_clauses(line)[:1]).lower(), 0)


def _insertion(edit: Edit, new: Sequence[str], homes: Mapping[int, int]) -> Edit | None:
    """It needs one of its two neighbours. Among lines that came between them, it goes by rank."""
    above, below = homes.get(edit.line - 2), homes.get(edit.line - 1)
    if above is None or below is None:
        at = below if above is None else above + 1
        return None if at is None else replace(edit, line=at + 1)
    between = new[above + 1 : below]
    if set(edit.lines) <= set(between):
        return None
    later = (n for n, line in enumerate(between) if _rank(line) > _rank(edit.lines[-1]))
    return replace(edit, line=above + 2 + next(later, len(between)))


def _replacement(
    edit: Edit, old: Sequence[str], new: Sequence[str], homes: Mapping[int, int]
) -> Edit | None:
    first = edit.line - 1
    if (at := homes.get(first)) is None:
        return None
    if new[at : at + edit.remove] == old[first : first + edit.remove]:
        return replace(edit, line=at + 1)
    if (
        edit.remove != 1
        or len(edit.lines) != 1
        or not _is_same_directive(old[first], edit.lines[0])
    ):
        return None
    base, wanted, present = map(_clauses, (old[first], edit.lines[0], new[at]))
    dropped = [clause for clause in base if clause not in wanted]
    added = [clause for clause in wanted if clause not in base and clause not in present]
    opening = _DIRECTIVE.fullmatch(new[at])
    if not opening or not set(dropped) <= set(present) or not (added or dropped):
        return None
    kept = [clause for clause in present if clause not in dropped]
    return replace(edit, line=at + 1, lines=(opening[1] + " ".join(kept + added),))


def caption(cure: Cure) -> str:
    """Its title; with the place, where it has no lines to show until it is tried."""
    if len(cure.untried) != 1:
        return cure.title
    (edit,) = cure.untried
    return f"{cure.title} ({'on' if edit.remove else 'before'} line {edit.line})"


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
