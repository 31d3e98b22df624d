"""Whether each kernel gets a checked version, how it is launched, and how far it can be trusted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ... import ir
from ...analysis.effects import root_of
from ...ir.intrinsics import WRITERS
from ...ir.program import Unit
from ...ir.trips import trips_of
from ...schedule.regions import Region
from ...settings import Settings
from ..expressions import Module, quoted
from ..kernels.writers import Compiled, Lines
from .open_races import OpenRaces, find_open_races, is_private
from .sites import AccessSites
from .tables import initializer, names, site_tables


@dataclass
class Checks:
    """How one kernel is checked while it runs. `assurance` is what the report says of that."""

    region: Region
    compiled: Compiled
    races: OpenRaces
    assurance: str
    sites: AccessSites | None = None  # of its checked version, if it has one

    @property
    def checked_name(self) -> str:
        return f"{self.compiled.kernel.name}_checked"

    def checked_kernel(self, module: Module) -> Lines:
        if self.sites is None:
            return []
        from .checked_kernel import write_checked_kernel

        return write_checked_kernel(module, self.sites, self.compiled.kernel, self.checked_name)

    def launch(self, known: Callable[[ir.Expr, bool], str | None]) -> list[str] | None:
        """The C in place of `acc_rt_launch`, or None. The checked version must be written first."""
        races, sites, settings = self.races, self.sites, self.region.schedules.settings
        if sites is None and not races.aliases:
            return None
        everything = races.watched(settings.check == "all").values()
        watched = [a for a in everything if sites and not is_private(sites.analysed, a)]
        variables = [variable.var for variable in self.compiled.variables]
        lines = [
            names("doubtful", {a.name if a.name and a.is_direct else "*": 0 for a in watched}),
            names("aliases", (var.name for pair in races.aliases for var in pair)),
            names("unseen", dict.fromkeys(self._unseen(sites)) if sites else ()),
            names("scalars", (var.name for var in variables if isinstance(var.type, ir.Scalar))),
        ]
        sizes = self._sizes(known) if races.aliases else {}
        lines += [
            names("sizes", sizes),
            f"const long long values[] = {initializer(*sizes.values(), 0)};",
        ]
        checked: tuple[object, ...] = (0,) * 6
        if sites:
            name, entry = self.checked_name, "0" if settings.device == "gpu" else self.checked_name
            lines += [f"extern void {name}(const void *, const acc_gang *);", *site_tables(sites)]
            heap = int(self.compiled.uses_heap), int(self.compiled.allocates)
            fields = initializer("&here", quoted(name), entry, *heap)
            lines.append(f"static acc_kernel checked = {fields};")
            checked = "&checked", "sites", "nests", "loops", len(sites.sites), len(sites.nests)
        fields = initializer(
            *(quoted(self.region.site.symbol), *checked, self._granule()),
            int(self.region.construct == "parallel"),
            *("doubtful", "aliases", "unseen", "scalars", "sizes"),
        )
        guards = [known(guard, True) or "0" for guard in races.guards]
        doubt = "1" if races.likely else f"!({' && '.join(guards) or 1})"
        if any(nest.guards for nest in self.compiled.nests):
            doubt = f"in_order ? ACC_IN_ORDER : {doubt}"
        return [
            *lines,
            f"static acc_watched watched = {fields};",
            "acc_rt_launch_watched(region, &kernel, &shape, &args, sizeof args, "
            f"&watched, {doubt}, values);",
        ]

    def _sizes(self, known: Callable[[ir.Expr, bool], str | None]) -> dict[str, str]:
        """The C for each integer in the bounds of the kernel's loops that the launcher knows."""
        loops = ir.find(self.compiled.kernel.body, ir.Loop)
        used = (var for loop in loops for var in ir.free_variables(trips_of(loop)))
        values = {v.name: known(ir.ref(v), False) for v in used if ir.is_integer(v.type)}
        return {name: value for name, value in values.items() if value}

    def _granule(self) -> int:
        """The bytes that one cell of shadow memory stands for."""
        watched = self.races.watched(self.region.schedules.settings.check == "all")
        accesses = self.region.facts.run.accesses
        types = {access.expr.type for access in accesses if access.place.block() in watched}
        return min(map(ir.align_of, types), default=1)

    def _unseen(self, sites: AccessSites) -> Iterator[str]:
        """The variables that the emitter's own code, or a library's, may write."""
        body, linked = self.compiled.kernel.body, self.region.schedules.linked
        yield from (copy.var.name for copy in sites.copies if copy.op or copy.last)
        blind = False
        for node in (n for code in (body, *linked.reached(body)) for n in ir.walk(code)):
            blind |= isinstance(node, ir.Intrinsic) and node.name in WRITERS
            if isinstance(node, ir.Assign) and root_of(node.target)[0]:
                blind |= isinstance(node.type, ir.Array) or bool(ir.bits_of(node.target))
        for variable in self.compiled.variables:
            if variable.writes and (blind or variable.mode == "result"):
                yield variable.var.name


def plan_checks(region: Region, compiled: Compiled) -> Checks:
    """Decides whether the kernel needs a checked version, and for which memory."""
    kernel, schedules = compiled.kernel, region.schedules
    own, view = schedules.nests_in(kernel.body), region.concurrency()
    guarded = {loop for nest in own if nest.guards for loop in nest.loops}
    races = find_open_races(view, kernel.body, guarded)
    is_open = races.blind or (len(own) < len(compiled.nests) and region.facts.run.summarised)
    checks = Checks(region, compiled, races, "unchecked" if is_open else "proved")
    everything = schedules.settings.check == "all"
    if (watched := races.watched(everything)) or everything:
        checks.sites = AccessSites(region, view, kernel, watched.keys())
    if everything or races.likely:
        checks.assurance = f"checked on {'every' if everything else 'its first'} launch"
    return checks


def includes(units: Sequence[Unit], settings: Settings) -> list[str]:
    """The lines that give a program's calls of libraries their checks."""
    lines = []
    if settings.check == "all":
        macros = {"fortran": "ACC_FORTRAN_HOST", "c++": "ACC_CPP_HOST"}
        languages = {unit.language for unit in units}
        lines += [f"#define {macro}" for each, macro in macros.items() if each in languages]
        lines.append('#include "acc_watch_host.h"')
    return lines
