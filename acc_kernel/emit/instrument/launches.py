"""The emitter's way in: for each kernel, its twin, its launch and how far it can be trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ... import ir
from ...analysis.effects import root_of
from ...ir.intrinsics import WRITERS
from ...ir.program import Unit
from ...schedule.regions import Region
from ...settings import Settings
from ..expressions import Module, bits_of, quoted
from ..kernels.writers import Compiled, Lines
from .doubts import Doubts, find_doubts, is_private
from .sites import Sites
from .tables import initializer, names, site_tables


@dataclass
class Checks:
    """Of one kernel."""

    region: Region
    compiled: Compiled
    doubts: Doubts
    assurance: str
    sites: Sites | None = None  # of its twin, if it has one

    @property
    def twin_name(self) -> str:
        return f"{self.compiled.kernel.name}_checked"

    def twin(self, module: Module) -> Lines:
        if self.sites is None:
            return []
        from .twins import write_twin

        return write_twin(module, self.sites, self.compiled.kernel, self.twin_name)

    def launch(self, known: Callable[[ir.Expr, bool], str | None]) -> list[str] | None:
        """In place of `acc_rt_launch`, once the twin is written. None if nothing is checked."""
        doubts, sites, settings = self.doubts, self.sites, self.region.schedules.settings
        if sites is None and not doubts.aliases:
            return None
        everything = doubts.watched(settings.check == "all").values()
        watched = [a for a in everything if sites and not is_private(sites.analysed, a)]
        lines = [
            names("doubtful", {a.name if a.name and a.is_direct else "*": 0 for a in watched}),
            names("aliases", (var.name for pair in doubts.aliases for var in pair)),
            names("unseen", dict.fromkeys(self._unseen(sites)) if sites else ()),
        ]
        twin: tuple[object, ...] = (0,) * 6
        if sites:
            name, entry = self.twin_name, "0" if settings.device == "gpu" else self.twin_name
            lines += [f"extern void {name}(const void *, const acc_gang *);", *site_tables(sites)]
            fields = initializer("&here", quoted(name), entry, int(self.compiled.uses_heap))
            lines.append(f"static acc_kernel twin = {fields};")
            twin = "&twin", "sites", "nests", "loops", len(sites.sites), len(sites.nests)
        fields = initializer(
            *(quoted(self.region.site.symbol), *twin, self._granule()),
            *(int(self.region.construct == "parallel"), "doubtful", "aliases", "unseen"),
        )
        guards = [known(guard, True) or "0" for guard in doubts.guards]
        doubt = "1" if doubts.likely else f"!({' && '.join(guards) or 1})"
        return [
            *lines,
            f"static acc_watched watched = {fields};",
            "acc_rt_launch_watched(region, &kernel, &shape, &args, sizeof args, "
            f"&watched, {doubt});",
        ]

    def _granule(self) -> int:
        watched = self.doubts.watched(self.region.schedules.settings.check == "all")
        accesses = self.region.facts.run.accesses
        types = {access.expr.type for access in accesses if access.place.block() in watched}
        return min(map(ir.align_of, types), default=1)

    def _unseen(self, sites: Sites) -> Iterator[str]:
        """The variables that the emitter's own code, or a library's, may write."""
        body, linked = self.compiled.kernel.body, self.region.schedules.linked
        yield from (copy.var.name for copy in sites.copies if copy.op or copy.last)
        blind = False
        for node in (n for code in (body, *linked.reached(body)) for n in ir.walk(code)):
            blind |= isinstance(node, ir.Intrinsic) and node.name in WRITERS
            if isinstance(node, ir.Assign) and root_of(node.target)[0]:
                blind |= isinstance(node.type, ir.Array) or bool(bits_of(node.target))
        for variable in self.compiled.variables:
            if isinstance(variable.var.type, ir.Scalar) or (blind and variable.writes):
                yield variable.var.name


def plan_checks(region: Region, compiled: Compiled) -> Checks:
    kernel, schedules = compiled.kernel, region.schedules
    own, view = schedules.nests_in(kernel.body), region.concurrency()
    guarded = {loop for nest in own if nest.guards for loop in nest.loops}
    doubts = find_doubts(view, kernel.body, guarded)
    is_open = doubts.blind or (len(own) < len(compiled.nests) and region.facts.run.summarised)
    checks = Checks(region, compiled, doubts, "unchecked" if is_open else "proved")
    everything = schedules.settings.check == "all"
    if (watched := doubts.watched(everything)) or everything:
        checks.sites = Sites(region, view, kernel, watched.keys())
    if everything or doubts.likely:
        checks.assurance = f"checked on {'every' if everything else 'its first'} launch"
    return checks


def includes(units: Sequence[Unit], settings: Settings) -> list[str]:
    """The lines that the launcher file needs for the checks."""
    lines = ['#include "acc_watch.h"', '#include "acc_verify.h"']
    if settings.check == "all":
        lines += ["#define ACC_FORTRAN_HOST"] * any(unit.language == "fortran" for unit in units)
        lines.append('#include "acc_watch_host.h"')
    return lines
