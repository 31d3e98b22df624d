"""How each variable of the host reaches a compute region."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from .. import ir
from ..diagnostics import Pos, refuse
from ..ir.directives import DATA_CLAUSES, Directive
from ..ir.program import Capture, Global, Site
from .linking import Linked, identity

Mode = Literal[
    "value",  # passed as an argument; an address in it is translated
    "either",  # a scalar that is only read: its device copy if it has one, else the host's value
    "memory",  # in device memory
    "result",  # a scalar that one thread updates: in device memory if it is present, else borrowed
    "snapshot",  # a `firstprivate` array or struct
    "scratch",  # device memory with no counterpart on the host
    "answer",  # a condition that a kernel evaluates for the launcher
    "unused",  # only private copies of it are touched
]


@dataclass(eq=False)
class Variable:
    var: ir.Var
    source: Capture | Global | None = None
    clause: str | None = None  # the visible data clause that names it
    mode: Mode = "unused"
    reads: bool = False  # its own storage or, for a pointer or a view, what that leads to
    writes: bool = False
    implicit: str | None = None  # the data clause that it is given: "copy", "copyin", "present"
    first_use: Pos | None = None

    @property
    def is_member(self) -> bool:
        """It lies in a C++ object, which may be present, and so is never firstprivate."""
        return isinstance(self.source, Capture) and self.source.owner is not None

    @property
    def length(self) -> ir.Var | None:
        """The number of elements, for a pointer into a container."""
        return self.source.length if isinstance(self.source, Capture) else None

    @property
    def is_number(self) -> bool:
        return isinstance(self.var.type, ir.Scalar)

    @property
    def is_address(self) -> bool:
        return isinstance(self.var.type, ir.Pointer | ir.View)


def visible_clauses(site: Site) -> dict[object, str]:
    """The innermost data clause of each variable that one names itself, or by a section."""
    found: dict[object, str] = {}
    for directive in (*site.enclosing, site.directive):
        for clause in directive.all(*DATA_CLAUSES):
            for operand in clause.operands:
                if isinstance(operand.expr, ir.Ref) and not clause.has("names pointer"):
                    found[identity(operand.expr.var)] = clause.name
    return found


def default_of(site: Site) -> str | None:
    directives: tuple[Directive, ...] = (site.directive, *reversed(site.enclosing))
    return next((c.words[0] for d in directives for c in d.all("default")), None)


def host_variables(site: Site, linked: Linked) -> Iterator[Variable]:
    """The site's captures, then the globals that only its routines use."""
    assert site.body is not None
    clauses = visible_clauses(site)
    sources: dict[object, Capture | Global] = {identity(c.var): c for c in site.captures}
    for call in ir.find(site.body, ir.Call):
        routine = linked.routines[call.name]
        for var in linked.outer_variables(routine):
            if identity(var) not in sources:
                if var.link_name not in linked.globals:
                    message = f"`{routine.name}` uses `{var.name}`, which the device cannot reach."
                    raise refuse(call.pos, message, var.name)
                sources[identity(var)] = linked.globals[var.link_name]
    for key, source in sources.items():
        var = source.capture.var if isinstance(source, Global) else source.var
        provider = linked.globals.get(var.link_name or "")
        declared = "declare" if provider and provider.declared else None
        yield Variable(var, source, clauses.get(key, declared))
