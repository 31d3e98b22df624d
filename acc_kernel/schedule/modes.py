"""Settles the `Mode` and the implicit data clause of each variable, once its kernels are planned.

In `parallel loop reduction(+:s)` over `s += x * a[i]`, the scalar `x` and the pointer `a` are
passed by "value", `a` with an implicit `copyin`. `s` is a "result" and `i` is "unused".
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from .. import ir
from ..analysis.concurrency import has_one_gang
from ..analysis.symbolic.accesses import Access
from ..diagnostics import refuse
from ..ir.loops import counters_in
from ..ir.program import Capture
from .copies import written_copies
from .linking import identity
from .traffic import Traffic
from .variables import Variable, default_of

if TYPE_CHECKING:
    from .regions import Region


def settle_variables(region: Region) -> None:
    """Fills in `region.variables`: how each is used, and so how it reaches the device."""
    traffic = Traffic()
    for kernel in region.kernels:
        traffic.include(region.schedules.kernel_traffic(kernel))
    reads, writes, results = (
        set(map(identity, each)) for each in (traffic.reads, traffic.writes, traffic.results)
    )
    first = {identity(c.var): c for k in region.kernels for c in k.copies if c.initialized}
    reduced = reduced_variables(region)
    uses = {identity(r.var): r.pos for r in reversed(ir.find(region.body, ir.Ref)) if r.pos.line}
    reads_through = set(map(identity, traffic.reads_through))
    writes_through = set(map(identity, traffic.writes_through))
    for key, variable in region.variables.items():
        var = variable.var
        variable.first_use = uses.get(key)
        variable.reads, variable.writes = key in reads | results, key in writes | results
        only_counts = var in region.counters or var in region.results.counters
        if variable.source is None or only_counts:
            if only_counts or not (variable.reads or variable.writes):
                variable.mode = "unused"
            continue
        if key in first and (first[key].is_array or isinstance(var.type, ir.Struct)):
            variable.mode = "snapshot" if first[key].is_whole else "memory"
        elif variable.is_address:
            lasts = region.steps != region.kernels[:1] or var in region.results.by_kernels
            variable.mode = "scratch" if variable.writes and lasts else "value"
            # An address that is read may be kept, and followed later.
            variable.reads, variable.writes = key in reads_through, key in writes_through
        elif not (variable.reads or variable.writes):
            variable.mode = "unused"
        elif not variable.is_number or var in region.facts.run.aliased:
            variable.mode = "memory"
        elif key in first or _is_firstprivate(region, variable, key in reduced):
            variable.mode = "value"
        elif variable.writes:
            variable.mode = "memory" if key in reads | writes else "result"
        elif variable.clause:
            variable.mode = "memory"
        else:
            variable.mode = "value" if var.constant else "either"
        _imply(region, variable, key in reduced)


def _is_firstprivate(region: Region, variable: Variable, reduced: bool) -> bool:
    """Whether the kernels may work on their own copy of a number that no clause makes private."""
    if not isinstance(variable.source, Capture):
        return False
    shared = variable.clause or variable.is_member or region.construct == "kernels"
    wanted = reduced or variable.var in region.results.by_kernels
    return variable.source.by_value or not (shared or wanted)


def reduced_variables(region: Region) -> set[object]:
    """The identities of the variables whose results the host gets without a data clause."""
    found = [copy.var for copy in written_copies(region.site.directive, "reduction")]
    nests = region.schedules.nests_in(region.body)
    found += [c.var for n in nests if "gang" in n.levels for c in n.copies if c.op]
    several = region.site.directive.get("num_gangs") or any("gang" in n.levels for n in nests)
    if not several or has_one_gang(region.site.directive):
        loops = ir.find(region.body, ir.Loop)
        found += [c.var for loop in loops for c in written_copies(loop.directive, "reduction")]
        found += _only(region, lambda access: bool(access.reduces))
    found += _only(region, lambda access: access.atomic or not access.writes)
    return set(map(identity, found))


def _only(region: Region, is_kind: Callable[[Access], bool]) -> set[ir.Var]:
    """Scalars that the region changes in one way, which would be in vain on a private copy."""
    if region.schedules.settings.strict or region.site.directive.openmp:
        return set()
    accesses = [access for access in region.facts.run.accesses if access.is_scalar]
    written = {access.place.root for access in accesses if access.writes}
    others = {access.place.root for access in accesses if not is_kind(access)}
    return {var for var in written - others if var}


def _imply(region: Region, variable: Variable, reduced: bool) -> None:
    """Gives a variable that is in no data clause the one that it needs, or refuses it."""
    var, default, directive = variable.var, default_of(region.site), region.site.directive
    follows = (
        variable.is_address and (variable.reads or variable.writes) and variable.mode != "snapshot"
    )
    named = {var for each in (*region.site.enclosing, directive) for var in each.mentioned}
    if variable.clause:
        return
    if (
        default == "none"
        and isinstance(variable.source, Capture)
        and var not in named
        and not reduced
    ):
        counts = var in counters_in(region.body)
        if not (var.synthetic or counts or var.name == "this" or variable.is_member) and (
            follows
            or not variable.is_number
            and not variable.is_address
            or region.schedules.settings.strict
        ):
            raise refuse(
                variable.first_use or directive.pos,
                f"`default(none)` needs `{var.name}` in a data clause.",
                var.name,
                "syntax",
            )
    if follows or variable.mode == "memory":
        copies = variable.writes or region.schedules.settings.strict
        variable.implicit = "copy" if copies and not (var.constant and not follows) else "copyin"
        if default == "present" and not variable.is_number and not reduced and not var.constant:
            variable.implicit = "present"
