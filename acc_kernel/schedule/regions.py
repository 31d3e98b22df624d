"""The entry to scheduling: a compute region as kernels, and a routine as nests."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from .. import ir
from ..analysis.concurrency import Concurrency, has_one_gang
from ..analysis.facts import Extent
from ..analysis.origins import find_origins
from ..analysis.region import RegionFacts, analyse_region, analyse_routine
from ..analysis.symbolic.accesses import Access
from ..diagnostics import refuse
from ..directives.rules import LEVELS
from ..ir.directives import Operand
from ..ir.loops import all_statements, flattened
from ..ir.program import Capture, Site, Unit
from ..settings import Settings
from . import tiling
from .afterwards import Afterwards
from .association import associated
from .copies import Around, written_copies
from .extremes import with_second_runs
from .gangs import GangChoice
from .launcher_values import LauncherValues
from .levels import FreeLevels, Planner
from .linking import Linked, identity
from .plan import Copy, Kernel, Nest, Nests, Step, kernels_in
from .results import Results
from .splitting import Splitter
from .traffic import Traffic, TrafficTable
from .variables import Variable, default_of, host_variables


@dataclass
class Schedules:
    """What the regions of one program share."""

    linked: Linked
    settings: Settings
    afterwards: Afterwards
    nests: Nests = field(default_factory=dict)
    planned: set[ir.Routine] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.traffic = TrafficTable(self.linked, self.nests)

    @classmethod
    def link(cls, units: Sequence[Unit], settings: Settings) -> Schedules:
        """Joins the units of a program. `linked.units` has them as scheduling is to see them."""
        units = with_second_runs(associated(units))
        return cls(Linked(units), settings, Afterwards(units))

    def plan_routine(self, routine: ir.Routine) -> None:
        if routine in self.planned:
            return
        self.planned.add(routine)
        if not any(isinstance(s, ir.Loop) and s.directive for s in all_statements(routine.body)):
            if not any(self.linked.named_levels(call) for call in ir.find(routine, ir.Call)):
                return
        level = self.linked.level(routine)
        facts = analyse_routine(routine, self.linked.effects)
        planner = Planner(self.linked, facts, "routine", routine.body, self.nests, lambda _: False)
        planner.conventional = True
        planner.gang_private = {d.var for d in ir.find(routine, ir.Declare)}
        planner.plan(routine.body, FreeLevels(LEVELS[LEVELS.index(level) :] if level else ()))

    def nests_in(self, node: ir.Stmt, calls: bool = False) -> list[Nest]:
        """Those that share out work."""
        bodies = [node, *(r.body for r in (self.linked.reached(node) if calls else ()))]
        loops = (loop for body in bodies for loop in ir.find(body, ir.Loop))
        return [
            self.nests[loop] for loop in loops if loop in self.nests and self.nests[loop].levels
        ]

    def kernel_traffic(self, kernel: Kernel) -> Traffic:
        found = Traffic()
        hidden = {copy.var for copy in kernel.copies if copy.is_whole}
        found.include(self.traffic(kernel.body), but=hidden)
        for copy in kernel.copies:
            self.traffic.add_copy(copy, found, by_gangs=True)
        return found


class Region:
    def __init__(self, site: Site, language: ir.Language, schedules: Schedules) -> None:
        assert site.body is not None
        linked, settings = schedules.linked, schedules.settings
        self.site, self.body, self.language, self.schedules = site, site.body, language, schedules
        self.construct = site.directive.name
        for routine in linked.reached(site.body):
            schedules.plan_routine(routine)
        self.variables = {identity(v.var): v for v in host_variables(site, linked)}
        shared = {v.var for v in self.variables.values() if v.clause and _is_number(v.var)}
        origins = find_origins(site, linked.units, linked.effects)
        self.facts: RegionFacts = analyse_region(
            site, linked.effects, shared, language, settings.strict, origins
        )
        self.host = LauncherValues(site.body, linked.effects, self.facts.run.aliased)
        changed = {identity(var) for var in self.host.assigned}
        for key, variable in self.variables.items():
            if key not in changed and not variable.var.optional:
                same = variable.var not in shared and not isinstance(variable.var.type, ir.Struct)
                # Under `kernels` a number is read from its copy on the device, if it has one.
                stale = key in linked.mapped and key in linked.device_written
                if same and not (
                    stale and self.construct == "kernels" and _is_number(variable.var)
                ):
                    self.host.known.add(variable.var)
                elif key not in linked.device_written:
                    self.host.likely.add(variable.var)
        self.results = Results(site, linked, self.host, self.facts.run.aliased)
        self.results.settle(self.variables.values(), schedules.afterwards, language)
        self.facts.hand_over(self.results.by_kernels)
        self.host.likely |= self.facts.run.aliased - linked.device_written
        # The bounds of the sections in the construct's own clauses: the slot that each is in.
        self.section_bounds: dict[ir.Var, tuple[Operand, int]] = {}
        self.counters: list[ir.Var] = []
        self.one_gang = ""  # why loops that could have had gangs have none
        self.planner = Planner(
            linked, self.facts, self.construct, site.body, schedules.nests, self._can_check
        )
        self.planner.conventional, self.planner.strict = settings.conventional, settings.strict
        self.steps: list[Step] = self._split() if self.construct == "kernels" else [self._whole()]
        self.kernels = kernels_in(self.steps)
        for kernel in self.kernels:
            self._lay_out(kernel)
            kernel.bounds = tiling.launch_bounds(kernel, schedules.nests_in(kernel.body))
        self._settle_variables()

    def extent(self, variable: Variable) -> Extent | None:
        """Under `--strict` it only serves to check a clause."""
        inferred = not (
            self.schedules.settings.strict and variable.implicit and variable.is_address
        )
        return (
            self.facts.extent(variable.var)
            if inferred and isinstance(variable.source, Capture)
            else None
        )

    def concurrency(self) -> Concurrency:
        """A loop that the user promised to be independent counts, even if it runs in sequence."""
        nests = self.schedules.nests_in(self.body, calls=True)
        levels: dict[ir.Loop, tuple[str, ...]] = dict.fromkeys(self.planner.promised, ("vector",))
        levels |= {loop: nest.levels for nest in nests for loop in nest.loops}
        return Concurrency(self.site, self.facts, levels)

    def has_wide_workers(self, kernel: Kernel) -> bool:
        """Whether workers that meet at barriers may have more than a warp each."""
        nests = self.schedules.nests_in(kernel.body, calls=True)
        clauses = [
            c for n in nests for x in n.loops if x.directive for c in x.directive.all("vector")
        ]
        lengths = [
            a.expr
            for c in (*clauses, *self.site.directive.all("vector_length"))
            for a in c.arguments
        ]
        wide = any((ir.constant_of(length) or 64) > 32 for length in lengths)
        return wide and any(nest.run_by == "worker" for nest in nests)

    @property
    def must_finish(self) -> bool:
        """Whether an `async` region hands the host a value that no clause asked for.

        The host then waits for it: later, the variable may be in other use, or gone.
        """
        wanted = (v for v in self.variables.values() if v.var in self.results.by_kernels)
        reduced = self._reduced_variables()
        return bool(self.site.directive.get("async")) and any(
            v.writes and not (v.clause or v.is_address) and identity(v.var) not in reduced
            for v in wanted
        )

    def _can_check(self, guard: ir.Expr) -> bool:
        """Where a guard fails the launcher falls back on one gang, which `num_gangs` forbids."""
        fixed = self.construct == "parallel" and self.site.directive.get("num_gangs")
        return not fixed and self.host.value(guard) is not None

    def _split(self) -> list[Step]:
        self.planner.adds_gangs = True
        splitter = Splitter(self.planner, self.host, FreeLevels(), self.results.by_kernels)
        steps = splitter.steps(self.body)
        self.counters = splitter.counters
        self.results.counters -= splitter.stepped
        self.variables |= {var: Variable(var, mode="scratch") for var in splitter.lasting}
        for kernel in kernels_in(steps):
            if kernel.answer:
                self.variables[kernel.answer].mode = "answer"
        return steps

    def _whole(self) -> Kernel:
        directive = self.site.directive
        clauses = (
            ("firstprivate",) if directive.combined else ("private", "firstprivate", "reduction")
        )
        copies = [
            self._with_slots(copy)
            for copy in written_copies(directive, *clauses)
            if identity(copy.var) in self.variables
        ]
        kernel = Kernel(directive.pos, self.site.last_line, self.body, tuple(copies))
        declared = {s.var for s in all_statements(self.body) if isinstance(s, ir.Declare)}
        storage = {
            v
            for v in declared
            if not isinstance(v.type, ir.Pointer | ir.View) and not v.by_reference
        }
        self.planner.gang_private = storage | {
            c.var
            for c in copies
            if not c.op and not (isinstance(c.target.type, ir.Pointer) and not c.sections)
        }
        self.planner.adds_gangs = len(list(flattened(self.body))) == 1
        free = FreeLevels(around=Around(tuple(c for c in copies if c.op)))
        self.planner.plan(self.body, free)
        nests = self.schedules.nests_in(self.body)
        self.planner.gangless, self.one_gang = GangChoice(self.site, self.planner, nests).withheld()
        if self.planner.gangless:
            for loop in ir.find(self.body, ir.Loop):
                self.schedules.nests.pop(loop, None)
            self.planner.promised.clear()
            self.planner.plan(self.body, free)
        return kernel

    def _with_slots(self, copy: Copy) -> Copy:
        """The host has evaluated these bounds, whose variables the region may not have."""
        operands = self.site.directive.operands("private", "firstprivate", "reduction")
        operand = next(o for o in operands if o.expr is copy.target)
        sections = []
        for number, section in enumerate(copy.sections):
            bounds = []
            for offset, name, expr in (
                (4, "first", section.lower_expr),
                (5, "count", section.count_expr),
            ):
                if ir.constant_of(expr) is None:
                    var = ir.Var(f"{copy.var.name}_{name}", ir.LONG, synthetic=True)
                    self.section_bounds[var] = operand, offset + 4 * number
                    self.variables[var] = Variable(var, mode="value")
                    self.host.known.add(var)
                    expr = ir.ref(var)
                bounds.append(expr)
            sections.append(replace(section, lower_expr=bounds[0], count_expr=bounds[1]))
        return replace(copy, sections=tuple(sections))

    def _lay_out(self, kernel: Kernel) -> None:
        effects, settings = self.schedules.linked.effects, self.schedules.settings
        nests = self.schedules.nests_in(kernel.body, calls=True)
        for nest in nests:
            if nest.run_by == "lane":
                nest.simd = tiling.can_vectorize(nest, effects)
                if "gang" not in nest.levels and not settings.conventional:
                    nest.unroll = tiling.unrolling(nest, self.schedules.nests, effects)
        if len(nests) != 1 or nests[0].loops[0] not in self.facts.loops:
            return
        (nest,), directive = nests, self.site.directive
        if nest.run_by != "lane" or "gang" not in nest.levels or nest.dimension > 1:
            return
        sizes = [
            c
            for loop in nest.loops
            if loop.directive
            for c in loop.directive.all(*LEVELS)
            if c.arguments
        ]
        names = {
            c.name for c in (*sizes, *directive.all("num_gangs", "num_workers", "vector_length"))
        }
        if names & {"num_gangs", "num_workers", "worker"} or ("gang" in names and len(sizes) < 3):
            return
        if (
            not settings.conventional
            or len(sizes) > 1
            or (nest.loops[0].directive and nest.loops[0].directive.get("tile"))
        ):
            tiles = not names and not settings.conventional and settings.device == "gpu"
            nest.grid = tiling.lay_out(nest, self.schedules.nests, self.facts, effects, tiles)

    def _settle_variables(self) -> None:
        traffic = Traffic()
        for kernel in self.kernels:
            traffic.include(self.schedules.kernel_traffic(kernel))
        reads, writes, results, reads_through, writes_through = (
            set(map(identity, each))
            for each in (
                traffic.reads,
                traffic.writes,
                traffic.results,
                traffic.reads_through,
                traffic.writes_through,
            )
        )
        first = {identity(c.var): c for k in self.kernels for c in k.copies if c.initialized}
        reduced = self._reduced_variables()
        uses = {identity(r.var): r.pos for r in reversed(ir.find(self.body, ir.Ref)) if r.pos.line}
        for key, variable in self.variables.items():
            var = variable.var
            variable.first_use = uses.get(key)
            variable.reads, variable.writes = key in reads | results, key in writes | results
            only_counts = var in self.counters or var in self.results.counters
            if variable.source is None or only_counts:
                if only_counts or not (variable.reads or variable.writes):
                    variable.mode = "unused"
                continue
            if key in first and (first[key].is_array or isinstance(var.type, ir.Struct)):
                variable.mode = "snapshot" if first[key].is_whole else "memory"
            elif variable.is_address:
                lasts = self.steps != self.kernels[:1] or var in self.results.by_kernels
                moves = variable.writes and lasts
                variable.mode = "scratch" if moves else "value"
                # An address that is read may be kept, and followed later.
                variable.reads = key in reads_through
                variable.writes = key in writes_through
            elif not (variable.reads or variable.writes):
                variable.mode = "unused"
            elif not _is_number(var) or var in self.facts.run.aliased:
                variable.mode = "memory"
            elif key in first or (
                isinstance(variable.source, Capture) and variable.source.by_value
            ):
                variable.mode = "value"
            elif not (
                variable.clause
                or key in reduced
                or var in self.results.by_kernels
                or variable.is_member
                or self.construct == "kernels"
                or not isinstance(variable.source, Capture)
            ):
                variable.mode = "value"
            elif not variable.writes:
                variable.mode = (
                    "memory" if variable.clause else "value" if var.constant else "either"
                )
            else:
                variable.mode = "memory" if key in reads | writes else "result"
            self._imply(variable, key in reduced)

    def _reduced_variables(self) -> set[object]:
        """Those whose results the host gets without a data clause."""
        found = [copy.var for copy in written_copies(self.site.directive, "reduction")]
        nests = self.schedules.nests_in(self.body)
        found += [c.var for n in nests if "gang" in n.levels for c in n.copies if c.op]
        several = self.site.directive.get("num_gangs") or any("gang" in n.levels for n in nests)
        if not several or has_one_gang(self.site.directive):
            loops = ir.find(self.body, ir.Loop)
            found += [c.var for loop in loops for c in written_copies(loop.directive, "reduction")]
            found += self._only(lambda access: bool(access.reduces))
        found += self._only(lambda access: access.atomic or not access.writes)
        return set(map(identity, found))

    def _only(self, is_kind: Callable[[Access], bool]) -> set[ir.Var]:
        """Scalars that the region changes in one way, which would be in vain on a private copy."""
        if self.schedules.settings.strict or self.site.directive.openmp:
            return set()
        accesses = [access for access in self.facts.run.accesses if access.is_scalar]
        written = {access.place.root for access in accesses if access.writes}
        others = {access.place.root for access in accesses if not is_kind(access)}
        return {var for var in written - others if var}

    def _imply(self, variable: Variable, reduced: bool) -> None:
        var, default, directive = variable.var, default_of(self.site), self.site.directive
        follows = (
            variable.is_address
            and (variable.reads or variable.writes)
            and variable.mode != "snapshot"
        )
        named = {
            o.var for d in (*self.site.enclosing, directive) for c in d.clauses for o in c.operands
        }
        if variable.clause:
            return
        if (
            default == "none"
            and isinstance(variable.source, Capture)
            and var not in named
            and not reduced
        ):
            counts = any(loop.var is var for loop in ir.find(self.body, ir.Loop))
            if not (var.synthetic or counts or var.name == "this" or variable.is_member) and (
                follows
                or not _is_number(var)
                and not variable.is_address
                or self.schedules.settings.strict
            ):
                raise refuse(
                    variable.first_use or directive.pos,
                    f"`default(none)` needs `{var.name}` in a data clause.",
                    var.name,
                    "syntax",
                )
        if follows or variable.mode == "memory":
            copies = variable.writes or self.schedules.settings.strict
            variable.implicit = (
                "copy" if copies and not (var.constant and not follows) else "copyin"
            )
            if default == "present" and not _is_number(var) and not reduced and not var.constant:
                variable.implicit = "present"


def _is_number(var: ir.Var) -> bool:
    return isinstance(var.type, ir.Scalar)
