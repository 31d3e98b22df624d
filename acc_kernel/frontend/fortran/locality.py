"""The variables of which each iteration of a `do concurrent` has its own.

Those are the ones that `local` and `local_init` name, and some arrays besides:

    do concurrent (i = 1:n)
      work(:) = 0                Fortran lets every iteration define `work` and then use it

Such an array is private if each iteration first assigns all of it, and nothing outside the loop
can read it. Any other array is shared, and analysis reports it if iterations conflict.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from .reader import Statement, without_strings
from .scopes import ScopingUnit
from .syntax import Item, children, text_of, word

_WHOLE_ASSIGNMENT = re.compile(r"(\w+)\s*(?:\([\s:,]*\))?\s*=(?!>)(.*)")
_READS = re.compile(r"namelist\b|\w+\s*\([\w\s,]*\)\s*=", re.I)


def declared_local(concurrent: Node) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it starts with the value of the variable outside."""
    for specifier in children(concurrent, "concurrent_locality"):
        if word(specifier).startswith("local"):
            for name in children(specifier, "identifier"):
                yield text_of(name), word(specifier).startswith("local_init")


def scratch_arrays(scope: ScopingUnit, loop: Item) -> Iterator[str]:
    unit, statements = scope.unit.item, loop.source.statements
    if unit is None or any(part.statement.label for part in loop.body):  # a jump could skip it
        return
    specification = unit.body[: scope.unit.first_action]
    start = unit.body[len(specification)].row
    # A statement function or a namelist reads a variable where its name does not appear.
    indirect = [p.statement for p in specification if _READS.match(p.statement.text)]
    for part in loop.body:
        found = _WHOLE_ASSIGNMENT.fullmatch(part.statement.text)
        symbol = scope.find(found[1]) if found and part.kind == "assignment_statement" else None
        if not (found and symbol and symbol.dims and symbol.scope is scope.unit):
            continue
        is_own = symbol.common is None and symbol is not scope.unit.result
        is_own &= all(word.startswith("dimension") for word in symbol.attributes)
        elsewhere = [*statements[start : part.row], *statements[loop.last_row : unit.last_row]]
        words = _words(elsewhere + indirect) | set(re.findall(r"\w+", found[2].lower()))
        if is_own and symbol.name.lower() not in words:
            yield symbol.name


def _words(statements: Sequence[Statement]) -> set[str]:
    code = " ".join(without_strings(s.text) for s in statements if not s.chunk.sentinel)
    return set(re.findall(r"\w+", code.lower()))
