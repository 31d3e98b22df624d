"""What each data clause does, written or implied, in the user's terms."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir
from ..diagnostics import Diagnostic
from ..ir.directives import DATA_CLAUSES
from ..ir.program import Site
from ..ir.show import show
from ..schedule.regions import Region
from ..schedule.targets import targets_of
from ..schedule.variables import Variable
from .feedback import note
from .sections import plain_section

_INFERRED = ", with the extent inferred from its subscripts"
_MEANINGS = {
    "copy": "to the device at the start and back at the end, unless already present",
    "copyin": "to the device at the start, unless already present",
    "copyout": "allocated at the start and copied back at the end, unless already present",
    "create": "allocated on the device, and never copied",
    "present": "must be on the device already",
    "delete": "released without being copied back",
    "host": "from the device to the host",
    "device": "from the host to the device",
}


def data_notes(site: Site) -> Iterator[Diagnostic]:
    """A note for each variable in the directive's data clauses."""
    directive = site.directive
    for clause in directive.all(*DATA_CLAUSES, "host", "device"):
        meaning = _MEANINGS.get(clause.name)
        if directive.name == "exit data" and clause.name == "copyout":
            meaning = "copied back and released, when its last reference goes"
        elif directive.name == "enter data" and clause.name == "copyin":
            meaning = "to the device, unless already present"
        for operand in clause.operands:
            text = f"`{'self' if clause.name == 'host' else clause.name}({operand.text})`"
            yield note(
                "data",
                directive.pos,
                f"{text}: {meaning}." if meaning else f"{text}.",
                operand.root,
            )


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
        message = f"Implicit `{clause}({text})`{_INFERRED}: {_MEANINGS[clause]}."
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
        yield note(
            "implicit-data",
            pos,
            f"Implicit `{variable.implicit}({text})`{how}: {_MEANINGS[variable.implicit]}.",
            var.name,
        )
    elif variable.mode == "result":
        yield note(
            "implicit-data",
            pos,
            f"Implicit `copy({var.name})`: the host gets its result.",
            var.name,
        )
    elif variable.mode == "snapshot":
        yield note(
            "data",
            pos,
            f"`firstprivate({var.name})`: copied to the device for each launch.",
            var.name,
        )


def _section(region: Region, first: ir.Expr, last: ir.Expr) -> str:
    first, count = plain_section(first, last)
    return f"[{show(first, region.language)}:{show(count, region.language)}]"
