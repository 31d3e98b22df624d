"""Directives, put among the user's lines. No other character of the text changes."""

from __future__ import annotations

import enum
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..diagnostics import Edit, Pos
from ..source.brackets import words
from ..source.sources import Source

_WIDTH = 100
_FIXED_WIDTH = 72


class Rank(enum.IntEnum):
    """The order of what goes between the same two lines."""

    END_OF_PIECE = enum.auto()
    WAIT = enum.auto()
    AFTER_STATEMENT = enum.auto()
    END_OF_HOLD = enum.auto()
    DECLARATION = enum.auto()
    START_OF_HOLD = enum.auto()
    BEFORE_STATEMENT = enum.auto()
    PIECE = enum.auto()


@dataclass(frozen=True)
class Insertion:
    """It goes before `pos`, and is indented as the line `beside` is."""

    pos: Pos
    rank: Rank
    beside: int
    text: str  # a directive without its sentinel; or a brace; or, after `//`, a comment


@dataclass(frozen=True)
class Written:
    text: str
    origins: tuple[int, ...]  # for each line, the user's line that it is, or is beside


def write(
    source: Source, text: str, insertions: Sequence[Insertion], edits: Sequence[Edit]
) -> Written:
    """`text` is that of the source. Insertions of one place and rank keep their order."""
    lines = text.split("\n")
    before: dict[int, list[tuple[int, str]]] = defaultdict(list)
    inline: dict[int, list[Insertion]] = defaultdict(list)
    for each in sorted(insertions, key=lambda each: each.rank):
        _, line, column = each.pos
        if (
            source.language != "fortran"
            and "".join(lines[line - 1 : line])[: max(column - 1, 0)].strip()
        ):
            inline[line].append(each)
        else:
            beside = lines[each.beside - 1]
            indent = beside[: len(beside) - len(beside.lstrip())]
            before[line] += ((each.beside, part) for part in _laid_out(each.text, indent, source))
    replaced = {edit.line: edit for edit in edits}
    result: list[tuple[int, str]] = []
    for number, line_text in enumerate([*lines, None], 1):
        result += before[number]
        if line_text is None:
            break
        edit = replaced.get(number)
        parts = [*edit.lines, *([] if edit.remove else [line_text])] if edit else [line_text]
        at = next((n for n, part in enumerate(parts) if "#pragma" not in part), 0)
        for each in sorted(reversed(inline[number]), key=lambda each: -each.pos.column):
            head, rest = parts[at][: each.pos.column - 1], parts[at][each.pos.column - 1 :]
            word = (
                f"/* {each.text[3:]} */"
                if each.text.startswith("//")
                else f'_Pragma("acc {each.text}")'
            )
            parts[at] = f"{head}{word} {rest}"
        result += ((number, part) for part in parts)
    return Written("\n".join(part for _, part in result), tuple(number for number, _ in result))


def _laid_out(text: str, indent: str, source: Source) -> Iterator[str]:
    is_fortran = source.language == "fortran"
    indent = "" if source.fixed_form else indent
    width = (_FIXED_WIDTH if source.fixed_form else _WIDTH) - min(
        len(indent.expandtabs()), _WIDTH // 2
    )
    if text in ("{", "}"):
        yield indent + text
    elif text.startswith("//"):
        for part in textwrap.wrap(
            text[3:].replace("*/", "* /"), width - len("/*  */"), break_long_words=False
        ):
            yield f"{indent}! {part}" if is_fortran else f"{indent}/* {part} */"
    else:
        opening, going_on, mark = ("#pragma acc ", "    ", " \\")
        if is_fortran:
            opening, going_on, mark = "!$acc ", "!$acc& ", "" if source.fixed_form else " &"
        parts = _filled(text, width - len(opening) - 2)
        for number, part in enumerate(parts):
            yield (
                indent
                + (going_on if number else opening)
                + part
                + (mark if number < len(parts) - 1 else "")
            )


def _filled(text: str, width: int) -> list[str]:
    """Breaks a directive between its clauses, and a long clause after its commas."""
    lines = [""]
    for _, clause in words(text):
        for part in [clause] if len(clause) <= width else clause.replace(", ", ",\0").split("\0"):
            if lines[-1] and len(lines[-1]) + 1 + len(part) > width:
                lines.append("")
            lines[-1] = f"{lines[-1]} {part}".lstrip()
    return lines
