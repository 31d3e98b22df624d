"""`-stdpar`: the host's `do concurrent` loops become compute regions.

Each gets the directive `kernels loop independent`. Under `kernels`, as in Fortran, a scalar that
one iteration sets is there for the host afterwards; under `parallel` it would be lost.
"""

from __future__ import annotations

from dataclasses import replace

from ...diagnostics import Diagnostic
from ...directives import grammar
from ...ir.directives import Directive
from .routines import Program
from .scopes import ScopingUnit
from .syntax import Item, child

_TEXT = "kernels loop independent"


def implied_directive(program: Program, scope: ScopingUnit, item: Item) -> Directive | None:
    """The construct for a statement of the host, if it is a loop that the flag offloads."""
    head = child(item.tree, "do_statement") if item.kind == "do_loop" else None
    if not (program.request.stdpar and head and child(head, "concurrent_statement")):
        return None
    if scope.unit.is_pure or program.link_name(scope.unit) in program.directives:
        message = (
            f"`{scope.unit.name}` is pure or a `routine`, so this loop runs where it is called."
        )
        program.unit.diagnostics.append(Diagnostic("schedule", "note", item.pos, message))
        return None
    directive = grammar.parse(_TEXT, item.pos._replace(column=0), "fortran", [])
    assert directive
    note = Diagnostic("openacc-equivalent", "note", item.pos, f"In OpenACC: `!$acc {_TEXT}`")
    program.unit.diagnostics.append(note)
    return replace(directive, implied=True)
