"""What the host does to an array by passing a part of it, which an outline does not say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal

from .. import ir
from ..ir.host import Use
from ..source.brackets import group_end, listed_in
from .arrays import Array, addressed, lent_to
from .survey import Call

# Whole dimensions, then at most one range with no stride, and then single subscripts.
_CONTIGUOUS = re.compile(r"(:,)*[^:,]*:?[^:,]*(,[^:,]+)*")


def elements_lent(call: Call) -> Iterator[tuple[Array, Literal["read", "write"]]]:
    """The arrays to whose elements parameters refer, as in `call clear(a(3))`."""
    callee = call.callee
    changed = {step.var for step in callee.steps if isinstance(step, Use) and step.mode != "read"}
    for at, var in enumerate(callee.outline.parameters):
        if var and isinstance(var.type, ir.Scalar) and (callee.is_fortran or var.reference):
            argument = (*call.invoke.arguments[at:], None)[0]
            for array in addressed(argument) if argument else _named(call, _typed(call, at, var)):
                yield array, "write" if var in changed else "read"


def repacked(call: Call) -> Iterator[Array]:
    """The arrays of which Fortran passes a copy, as in `call step(n, a(1:n:2))`."""
    for at, var in enumerate(call.callee.outline.parameters if call.callee.is_fortran else ()):
        if var is None or isinstance(var.type, ir.Scalar):
            continue
        if isinstance(var.type, ir.View) and not var.type.contiguous:
            continue
        typed = _typed(call, at, var)
        section = re.fullmatch(r"[\w%]+\((.*)\)", typed)
        if section and not _CONTIGUOUS.fullmatch(re.sub(r"\([^()]*\)", "", section[1])):
            yield from _named(call, typed)


def _named(call: Call, typed: str) -> list[Array]:
    """The arrays with whose name an argument starts."""
    name = re.split(r"\W", typed)[0]
    return [each for each in lent_to(call.caller, call.invoke) if each.var.name.lower() == name]


def _typed(call: Call, at: int, parameter: ir.Var) -> str:
    """The text of its argument, in lower case and without spaces."""
    code = call.caller.code(*call.caller.lines_at(call.line)).lower().replace("&", " ")
    name = re.escape(call.callee.name.lower())
    if not (opening := re.search(rf"\b{name}\s*\(|\bcall\s[\w%\s]+\(", code)):
        return ""
    inside = code[opening.end() : group_end(code, opening.end() - 1) - 1]
    typed, keyword = ["".join(e.split()) for e in listed_in(inside)], f"{parameter.name.lower()}="
    by_keyword = (each.removeprefix(keyword) for each in typed if each.startswith(keyword))
    return next(by_keyword, "".join(typed[at : at + 1]))
