"""How a new data clause writes an array: as the user did, as it was allocated, or as it is used."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import ir
from ..analysis.effects import EffectTable
from ..analysis.memory.footprints import HostScalars
from ..analysis.region import analyse_region
from ..analysis.symbolic.poly import to_expr
from ..diagnose.allocations import allocated_count
from ..diagnose.spelling import as_written
from ..ir.directives import DATA_CLAUSES
from ..ir.host import Point, Use, flattened
from ..ir.program import Site
from ..ir.show import show
from ..schedule.linking import identity
from .host_use import changed_names, uncast
from .run import Loop, Run

_TYPICAL = ir.Const(1000, type=ir.LONG)  # stands for every size, to tell which bound is the larger


def variable(site: Site, name: str) -> ir.Var | None:
    named = (operand.var for operand in site.directive.operands(*DATA_CLAUSES))
    known = (*named, *(capture.var for capture in site.captures))
    return next((var for var in known if var and var.name.lower() == name.lower()), None)


def written(site: Site, name: str) -> str | None:
    """The operand for it in the site's own clauses."""
    operands = (o for o in site.directive.operands(*DATA_CLAUSES) if o.base.lower() == name.lower())
    return next((as_written(site.directive, each) for each in operands), None)


def allocated(run: Run, loop: Loop, var: ir.Var) -> str | None:
    """`a[0:n*n]`, if `a` gets memory just once, before the loop, and `n` has not changed since.

    The outline proves that. The size is spelt as on the user's line, so that macros stay macros.
    """
    points = ((home, step) for home, step in run.steps if isinstance(step, Point))
    own = [(home, step) for home, step in points if identity(step.var) == identity(var)]
    fresh = [(home, step.pos) for home, step in own if not isinstance(uncast(step.value), ir.Ref)]
    if len(fresh) != 1 or fresh[0][0] is not loop.outline:
        return None
    pos = fresh[0][1]
    line = " ".join(run.report.sources.get(pos.file, "").split("\n")[pos.line - 1 : pos.line])
    if not (count := allocated_count(var.name, line)):
        return None
    uses = (step for step in flattened(loop.outline.steps) if isinstance(step, Use))
    later = changed_names(run, loop.outline, [use for use in uses if use.pos.line > pos.line])
    return f"{var.name}[0:{count}]" if later.isdisjoint(re.findall(r"\w+", count)) else None


def reached(run: Run, sites: list[Site], name: str, exact: bool = False) -> str | None:
    """From the start of what a C pointer points to, to the last element that these regions use.

    If `exact`, it starts at the first element that the one region uses.
    """
    first = HostScalars(False).of(ir.integer(0))
    lasts: list[ir.Expr] = []
    for site in sites:
        unit, var = run.unit_of[site], variable(site, name)
        if not site.body or not var:
            return None
        facts = analyse_region(site, EffectTable(unit.routines), set(), unit.language, False)
        if (extent := facts.extent(var)) is None:
            return None
        lasts += _alternatives(extent.last)
        if exact:
            (lowest, *others) = _alternatives(extent.first)
            first = None if others else HostScalars(False).of(lowest)

    def size(expr: ir.Expr) -> int:
        sized = ir.substitute(expr, dict.fromkeys(ir.free_variables(expr), _TYPICAL))
        value = HostScalars(False).of(sized)
        return (value and value.constant) or 0

    last = HostScalars(False).of(max(lasts, key=size))
    if first is None or last is None:
        return None
    bounds = [to_expr(each, for_launch=False) for each in (first, last + 1 - first)]
    return f"{name}[{':'.join(show(b, 'c') for b in bounds if b)}]" if all(bounds) else None


def _alternatives(bound: ir.Expr) -> Iterator[ir.Expr]:
    """The candidates for an upper bound, where no loop is empty."""
    match bound:
        case ir.Conditional(_, running, _):
            yield from _alternatives(running)
        case ir.Intrinsic("max", arguments):
            for argument in arguments:
                yield from _alternatives(argument)
        case _:
            yield bound
