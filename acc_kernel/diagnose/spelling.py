"""An operand in the user's own words. A parsed one has had its macros replaced.

A cure that wrote `a[0:100]` for `a[0:N]` would be wrong as soon as `N` changed.
"""

from __future__ import annotations

import re

from ..ir.clause_table import KINDS
from ..ir.directives import Directive, Operand
from ..source.brackets import listed_in, words


def items_of(clause: str) -> tuple[str, list[str]]:
    """`reduction(max: a, b)` has the prefix `max:`, and the items `a` and `b`."""
    inside = clause.partition("(")[2][:-1]
    prefix = re.match(r"(?:[^:([]*:)?", inside)[0]  # type: ignore[index]
    return prefix, [item.strip() for item in listed_in(inside[len(prefix) :])]


def as_written(directive: Directive, operand: Operand) -> str:
    """The item that starts with its variable, or else the one that stands in its place."""
    clause = next((c for c in directive.clauses if any(o is operand for o in c.operands)), None)
    if clause is None or directive.openmp:
        return operand.text
    spellings = {clause.shown, *KINDS[clause.name].old_names.split(), clause.name}
    written = (text for word, text in words(directive.text) if word in spellings)
    items = [item for text in written for item in items_of(text)[1]]
    operands = directive.operands(clause.name)
    namesakes = [each for each in operands if each.root == operand.root]
    named = [item for item in items if _first_name(item) == operand.root.lower()]
    for parsed, texts in ((namesakes, named), (operands, items)):
        if len(parsed) == len(texts):
            return next(text for each, text in zip(parsed, texts, strict=True) if each is operand)
    return operand.text


def _first_name(item: str) -> str:
    return next(iter(re.findall(r"\w+", item.lower())), "")
