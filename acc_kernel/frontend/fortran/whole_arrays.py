"""`copy(a(n,m))` names one element, but courses write it for the whole array, as it is declared."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ...diagnostics import Diagnostic
from ...ir.clause_table import clauses_with
from ...ir.directives import Directive, Operand
from . import datatypes
from .context import Context
from .syntax import Item, everything_in
from .terms import Term, parse_term

_MAPPING = clauses_with("maps", "requires", "releases")


def widen(cx: Context, directive: Directive, block: Sequence[Item]) -> Directive:
    """`block` is what the directive governs, if anything."""

    def widened(operand: Operand) -> Operand:
        if not _means_whole(cx, operand, block):
            return operand
        message = (
            f"`{operand.text}` names one element. It is taken as the whole array: "
            f"write `{operand.base}`."
        )
        advice = Diagnostic("loose-directive", "advice", operand.pos, message, operand.root)
        cx.program.unit.diagnostics.append(advice)
        return replace(operand, text=operand.base, sections=())

    return directive.map_operands(widened, *_MAPPING)


def _means_whole(cx: Context, operand: Operand, block: Sequence[Item]) -> bool:
    """Whether the subscripts look like sizes, and no statement of the block names that element."""
    symbol, sections = cx.scope.find(operand.base), operand.sections
    if not (symbol and sections and len(sections) == len(symbol.dims)):
        return False
    if not all(section.single for section in sections):
        return False
    element = _squeezed(operand.text)
    if any(element in _squeezed(item.statement.text) for item in everything_in(block)):
        return False
    given = [parse_term(section.lower or "", operand.pos) for section in sections]
    if symbol.is_deferred or symbol.is_assumed_shape:
        is_size = bool(block) or _is_allocated_as(cx, element)
        return is_size and len(given) > 1 and not _varies(cx, given)
    uppers = (datatypes.bound_terms(dim)[1] for dim in symbol.dims)
    same = all(_spelling(a) == _spelling(b) for a, b in zip(given, uppers, strict=True))
    return same and (bool(block) or len(given) > 1)


def _statements(cx: Context) -> list[str]:
    unit = cx.scope.unit.item
    return [_squeezed(item.statement.text) for item in everything_in(unit.body if unit else ())]


def _is_allocated_as(cx: Context, element: str) -> bool:
    pattern = re.compile(rf"allocate(\(.*,|\(){re.escape(element)}")
    return any(map(pattern.match, _statements(cx)))


def _varies(cx: Context, subscripts: Sequence[Term]) -> bool:
    """Whether any is more than a plain name, or is a loop's variable."""
    texts = _statements(cx)
    return any(
        term.kind != "name" or any(text.startswith(f"do{term.name}=") for text in texts)
        for term in subscripts
    )


def _spelling(term: Term) -> list[str]:
    return [part.name for part in term.walk()]


def _squeezed(text: str) -> str:
    return "".join(text.lower().split())
