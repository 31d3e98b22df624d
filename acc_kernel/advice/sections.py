"""How a new data clause writes an array: as the user did, as it was allocated, or as it is used."""

from __future__ import annotations

import re
from collections.abc import Iterator

from .. import ir
from ..analysis.effects import EffectTable
from ..analysis.memory.footprints import HostScalars
from ..analysis.region import analyse_region
from ..analysis.symbolic.poly import to_expr
from ..ir.directives import DATA_CLAUSES
from ..ir.program import Site
from ..ir.show import show
from .layout import Layout, split
from .run import Run

_TYPICAL = ir.Const(1000, type=ir.LONG)  # stands for every size, to tell which bound is the larger


def variable(site: Site, name: str) -> ir.Var | None:
    named = (operand.var for operand in site.directive.operands(*DATA_CLAUSES))
    known = (*named, *(capture.var for capture in site.captures))
    return next((var for var in known if var and var.name.lower() == name.lower()), None)


def written(site: Site, name: str) -> str | None:
    """The operand for it in the site's own clauses."""
    operands = site.directive.operands(*DATA_CLAUSES)
    return next((each.text for each in operands if each.base.lower() == name.lower()), None)


def allocated(layout: Layout, name: str) -> str | None:
    """`a[0:n*n]`, if the file gives `a` memory just once, as in `a = malloc(n * n * sizeof *a)`."""
    pattern = (
        rf"(?<![.>\w]){name}\s*=\s*(?:\([^()]*\)\s*)?(?:[mc]alloc\s*\(|new\s+[\w: ]+\[)([^;]*)"
    )
    found = re.findall(pattern, layout.code)
    if len(found) != 1:
        return None
    depth, inside = 0, ""
    for character in found[0]:
        if (depth := depth + (character in "([") - (character in ")]")) < 0:
            break
        inside += character
    is_new = found[0][len(inside) :].startswith("]")
    plain = re.sub(r"sizeof\s*\*", "sizeof ", inside)
    factors = [f"({part})" if _is_sum(part) else part for part in split(plain)]
    factors = [factor for part in factors for factor in split(part, "*")]
    sizes = [factor for factor in factors if not factor.startswith("sizeof")]
    if len(factors) - len(sizes) != (not is_new) or "sizeof" in "".join(sizes) or not sizes:
        return None
    return f"{name}[0:{'*'.join(sizes)}]"


def _is_sum(text: str) -> bool:
    return any(len(split(text, operator)) > 1 for operator in "+-<")


def reached(run: Run, sites: list[Site], name: str) -> str | None:
    """From the start of what a C pointer points to, to the last element that these regions use."""
    lasts: list[ir.Expr] = []
    for site in sites:
        unit, var = run.unit_of[site], variable(site, name)
        if not site.body or not var:
            return None
        facts = analyse_region(site, EffectTable(unit.routines), set(), unit.language, False)
        if (extent := facts.extent(var)) is None:
            return None
        lasts += _alternatives(extent.last)

    def size(expr: ir.Expr) -> int:
        sized = ir.substitute(expr, dict.fromkeys(ir.free_variables(expr), _TYPICAL))
        value = HostScalars(False).of(sized)
        return (value and value.constant) or 0

    last = HostScalars(False).of(max(lasts, key=size))
    count = last and to_expr(last + 1, for_launch=False)
    return f"{name}[0:{show(count, 'c')}]" if count else None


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
