"""The lines of every loop in the user's C or C++, also of those that no region could hold."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from ...diagnostics import BuildError
from ...ir import Language
from ..request import LoopSpan, Request
from .preprocess import Source, preprocess
from .skeleton import Statement, read_statement
from .tokens import Token

_KEYWORD = re.compile(r"\b(for|while|do)\b")


def loop_spans(request: Request, language: Language) -> list[LoopSpan]:
    """Where macros make a line's loops, only the first is listed, at the start of the line."""
    source = preprocess(request, language)
    spans, numbered = [], {name: _numbered(lines) for name, lines in source.lines.items()}
    for (file, line), group in groupby(_loops(source), lambda loop: loop.first.pos[:2]):
        loops, typed = list(group), numbered[file].get(line, "") if file in numbered else ""
        keywords = list(_KEYWORD.finditer(typed))
        is_typed = [found[0] for found in keywords[: len(loops)]] == [each.kind for each in loops]
        columns = [found.start() + 1 for found in keywords] if is_typed else [1]
        spans += [
            LoopSpan(loop.first.pos._replace(column=column), loop.last.pos.line, loop.kind == "for")
            for loop, column in zip(loops, columns, strict=False)
            if loop.last.pos.file == file
        ]
    return spans


def _numbered(lines: list[str]) -> dict[int, str]:
    """The lines that have loops, by their numbers: a cell's `main` is added under `#line`."""
    found, number = {}, 1
    for line in lines:
        if _KEYWORD.search(line):
            found[number] = line
        mark = re.fullmatch(r"#line (\d+)", line)
        number = int(mark[1]) if mark else number + 1
    return found


def _loops(source: Source) -> Iterator[Statement]:
    tokens = [token for run in source.runs if not run.library for token in source.tokens(run)]
    bodies_of_do: set[Token] = set()  # the last token of each, which its `while` follows
    for at, token in enumerate(tokens):
        if _KEYWORD.fullmatch(token.text) and tokens[at - 1] not in bodies_of_do:
            with suppress(BuildError):  # host code is for the host's compiler to judge
                loop = read_statement(source, tokens, at)
                if loop.kind == "do":
                    bodies_of_do.add(loop.children[0].last)
                # `do ... while (0)` is a macro's way to be one statement.
                if [part.text for part in loop.heads[0]] not in (["0"], ["false"]):
                    yield loop
