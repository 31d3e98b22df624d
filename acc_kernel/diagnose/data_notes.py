"""What each data clause does, written or implied, in the user's terms."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..diagnostics import Diagnostic
from ..ir.clause_table import KINDS, clauses_with
from ..ir.program import Site
from ..ir.show import show
from ..schedule.regions import Region
from ..schedule.targets import targets_of
from ..schedule.variables import Variable
from .feedback import note
from .sections import plain_section

_INFERRED = ", with the extent inferred from its subscripts"


def data_notes(site: Site) -> Iterator[Diagnostic]:
    """A note for each variable in the directive's data clauses."""
    directive = site.directive
    for clause in directive.all(*clauses_with("data", "copies in", "copies out")):
        kind, is_dynamic = KINDS[clause.name], directive.name in ("enter data", "exit data")
        meaning = kind.dynamic_meaning if is_dynamic and kind.dynamic_meaning else kind.meaning
        for operand in clause.operands:
            text = f"`{clause.shown}({operand.text})`"
            message = f"{text}: {meaning}." if meaning else f"{text}."
            yield note("data", directive.pos, message, operand.root)


def implicit_data(region: Region, variable: Variable) -> Iterator[Diagnostic]:
    """Notes on how a variable that is in no data clause reaches the device."""
    var, pos = variable.var, region.site.directive.pos
    if var.synthetic or variable.clause:
        return
    targets = [target for target in targets_of(region, variable) if target.sections]
    for target in reversed(targets):
        text = show(target.base, region.language)
        text += "".join(_section(region, *ends) for ends in target.sections)
        clause = "copy" if target.writes else "copyin"
        message = f"Implicit `{clause}({text})`{_INFERRED}: {KINDS[clause].meaning}."
        yield note("implicit-data", pos, message, var.name)
    if any(isinstance(target.base, ir.Ref) for target in targets):
        return
    if variable.implicit:
        text, how = var.name, ""
        is_whole = variable.length and not region.extent(variable)
        if isinstance(var.type, ir.Pointer) and variable.implicit != "present" and not is_whole:
            extent = region.extent(variable)
            if extent is None:
                message = (
                    f"`{var.name}` is in no data clause, and its size cannot be inferred: it must "
                    "be present already."
                )
                yield note("implicit-data", pos, message, var.name)
                return
            if region.language != "fortran":
                text, how = var.name + _section(region, extent.first, extent.last), _INFERRED
        message = (
            f"Implicit `{variable.implicit}({text})`{how}: {KINDS[variable.implicit].meaning}."
        )
        yield note("implicit-data", pos, message, var.name)
    elif variable.mode == "result":
        message = f"Implicit `copy({var.name})`: the host gets its result."
        yield note("implicit-data", pos, message, var.name)
    elif variable.mode == "snapshot":
        message = f"`firstprivate({var.name})`: copied to the device for each launch."
        yield note("data", pos, message, var.name)


def _section(region: Region, first: ir.Expr, last: ir.Expr) -> str:
    first, count = plain_section(first, last)
    return f"[{show(first, region.language)}:{show(count, region.language)}]"
