"""What the host itself does with an array inside a loop, which a data region must allow for."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .layout import Layout, Span
from .run import Run

_SUBSCRIPTS = r"(?:\s*(?:\[(?:[^][]|\[[^][]*\])*\]|\((?:[^()]|\([^()]*\))*\)|(?:\.|->|%)\w+))*"
ASSIGNED = rf"{_SUBSCRIPTS}\s*(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)"
_EXCHANGE = re.compile(
    r"(?:[\w\s*]*\w\s*=>?\s*\w+|(?:std::)?swap\s*\(\s*\w+\s*,\s*\w+\s*\))\s*;?\s*"
)
_NEW_MEMORY = re.compile(r"\b(?:[mc]alloc|realloc|free|new|delete|(?:de)?allocate|move_alloc)\b")


class Use(NamedTuple):
    statement: Span
    writes: bool
    always: bool  # in every round of the loop


class HostUse(NamedTuple):
    uses: list[Use]
    exchanged: bool  # it is a pointer that changes places with another
    unknown: bool  # it is allocated there, or used where no directive can stand


def host_use(run: Run, layout: Layout, loop: Span, name: str, skipped: list[Span]) -> HostUse:
    """`skipped` is what runs on the device: regions, and calls that only lead to regions."""
    uses: dict[Span, Use] = {}
    exchanged = unknown = False
    for offset, writes in _touches(run, layout, loop, name, skipped):
        inner = (each for each in layout.loops_around(offset) if each.start > loop.start)
        on_host = (each for each in inner if not any(each.holds(s.start) for s in skipped))
        statement = next(on_host, None) or layout.statement_at(offset)
        text = layout.code[slice(*statement)]
        if _EXCHANGE.fullmatch(text) and (not layout.fortran or "=>" in text):
            exchanged = True
            continue
        governs = any(statement.holds(s.start) for s in skipped) or statement.start <= loop.start
        unknown |= governs or not layout.is_alone(statement) or bool(_NEW_MEMORY.search(text))
        unknown |= (
            bool(re.match(r"(else|case)\b|if\b.*\bthen\b", text)) or statement.end >= loop.end
        )
        unknown |= writes and bool(re.search(r"\b(break|continue|exit|cycle)\b", text))
        writes |= statement in uses and uses[statement].writes
        uses[statement] = Use(statement, writes, not layout.is_conditional(offset, loop))
    return HostUse(list(uses.values()), exchanged, unknown)


def _touches(
    run: Run, layout: Layout, span: Span, name: str, skipped: list[Span], depth: int = 0
) -> Iterator[tuple[int, bool]]:
    """Each offset, and whether it may write: by name, in a macro, or in a called procedure."""
    code = layout.code
    macros = re.findall(rf"(?m)^[ \t]*#[ \t]*define[ \t]+(\w+)(?:\\\n|.)*\b{name}\b", layout.text)
    calls = list(layout.calls(set(run.procedures), span))
    named = re.compile(rf"(?<![.%\w])(?<!->)(?:{'|'.join([name, *macros])})\b")
    for match in named.finditer(code, *span):
        if any(each.holds(match.start()) for each in skipped):
            continue
        statement = code[layout.statement_at(match.start()).start : match.start()]
        writes = bool(re.compile(ASSIGNED).match(code, match.end()))
        writes |= bool(re.search(r"(\+\+|--|(?<!&)&)\s*$|\bread\b", statement[-200:]))
        is_lent = bool(re.search(r"\bcall\b", statement))
        is_lent |= not layout.fortran and not re.compile(r"\s*[\[(]").match(code, match.end())
        callee = next(
            (c for c in calls if c.span.holds(match.start()) and name in c.arguments), None
        )
        if callee and depth < 3:
            home, procedure = run.procedures[callee.name]
            pairs = zip(callee.arguments, procedure.parameters, strict=False)
            parameter = next((inner for outer, inner in pairs if outer == name), name)
            inside = _touches(run, home, procedure.body, parameter, [], depth + 1)
            is_lent = any(may_write for _, may_write in inside)
        yield match.start(), writes or is_lent
    for call in calls if depth < 3 else ():
        home, procedure = run.procedures[call.name]
        if name not in procedure.parameters and not any(s.holds(call.span.start) for s in skipped):
            if found := list(_touches(run, home, procedure.body, name, [], depth + 1)):
                yield call.span.start, any(may_write for _, may_write in found)
