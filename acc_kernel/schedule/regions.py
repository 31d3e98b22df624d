"""The entry to scheduling: a compute region as kernels, and a routine as nests."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from .. import ir
from ..analysis.concurrency import Concurrency
from ..analysis.facts import Extent
from ..analysis.origins import find_origins
from ..analysis.region import RegionFacts, analyse_region, analyse_routine
from ..diagnostics import BuildError
from ..directives.rules import LEVELS
from ..ir.directives import Operand
from ..ir.loops import all_statements, clauses_of, declared_in, directives_in, flattened
from ..ir.program import Capture, Site, Unit
from ..settings import Settings
from . import tiling
from .afterwards import Afterwards
from .association import associated
from .batches import find_batches
from .copies import written_copies
from .extremes import with_second_runs
from .gangs import GangChoice
from .launcher_values import LauncherValues
from .levels import FreeLevels, Planner
from .linking import Linked, identity
from .memory import find_apart, find_small
from .modes import reduced_variables, settle_variables
from .plan import WARP, Batch, Copy, Kernel, Nest, Nests, Step, kernels_in
from .registers import launch_bounds
from .results import Results
from .scratchpads import find_scratchpad
from .simd import can_vectorize
from .splitting import Splitter
from .tallies import find_tallies
from .traffic import Traffic, TrafficTable
from .variables import Variable, host_variables


@dataclass
class Schedules:
    """What the regions of one program share."""

    linked: Linked
    settings: Settings
    afterwards: Afterwards
    nests: Nests = field(default_factory=dict)
    batches: dict[ir.Loop, Batch] = field(default_factory=dict)
    planned: set[ir.Routine] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.traffic = TrafficTable(self.linked, self.nests)

    @classmethod
    def link(cls, units: Sequence[Unit], settings: Settings) -> Schedules:
        """Joins the units of a program. `linked.units` has them as scheduling is to see them."""

        def shared_loops(trial: Sequence[Unit], site: Site) -> set[ir.Loop]:
            schedules = cls(Linked(trial), settings, Afterwards(trial))
            with suppress(BuildError):  # the real schedule refuses it, in the user's own terms
                schedules.region(site.symbol)
            return {loop for nest in schedules.nests.values() if nest.levels for loop in nest.loops}

        units = with_second_runs(associated(units), shared_loops)
        return cls(Linked(units), settings, Afterwards(units))

    def region(self, symbol: str) -> Region:
        """Schedules the compute construct with this symbol. Raises LookupError if there is none."""
        units = self.linked.units
        sites = {s.symbol: (s, unit.language) for unit in units for s in unit.sites if s.body}
        return Region(*sites[symbol], self)

    def plan_routine(self, routine: ir.Routine) -> None:
        """Adds its nests, once for all its callers. Most routines share out no work."""
        if routine in self.planned:
            return
        self.planned.add(routine)
        if not any(isinstance(s, ir.Loop) and s.directive for s in all_statements(routine.body)):
            if not any(self.linked.named_levels(call) for call in ir.find(routine, ir.Call)):
                return
        level = self.linked.level(routine)
        facts = analyse_routine(routine, self.linked.effects)
        planner = Planner(
            self.linked,
            facts,
            "routine",
            routine.body,
            lambda _: False,
            conventional=True,
            nests=self.nests,
        )
        planner.gang_private = declared_in(routine)
        planner.plan(routine.body, FreeLevels(LEVELS[LEVELS.index(level) :] if level else ()))

    def nests_in(self, node: ir.Stmt, calls: bool = False) -> list[Nest]:
        """The nests in `node` that share out work; with `calls`, those of its routines too."""
        bodies = [node, *(r.body for r in (self.linked.reached(node) if calls else ()))]
        loops = (loop for body in bodies for loop in ir.find(body, ir.Loop))
        return [
            self.nests[loop] for loop in loops if loop in self.nests and self.nests[loop].levels
        ]

    def kernel_traffic(self, kernel: Kernel) -> Traffic:
        """What the kernel touches of the host's variables, leaving out its gangs' own copies."""
        found = Traffic()
        hidden = {copy.var for copy in kernel.copies if copy.is_whole}
        found.include(self.traffic(kernel.body), but=hidden)
        for copy in kernel.copies:
            self.traffic.add_copy(copy, found, by_gangs=True)
        return found


class Construct:
    """A compute construct, analysed: its `facts`, `variables` and `results`."""

    def __init__(self, site: Site, language: ir.Language, schedules: Schedules) -> None:
        assert site.body is not None
        linked, settings = schedules.linked, schedules.settings
        self.site, self.body, self.language, self.schedules = site, site.body, language, schedules
        self.construct = site.directive.name
        for routine in linked.reached(site.body):
            schedules.plan_routine(routine)
        self.variables = {identity(v.var): v for v in host_variables(site, linked)}
        shared = {v.var for v in self.variables.values() if v.clause and v.is_number}
        origins = find_origins(site, linked.units, linked.effects)
        self.facts: RegionFacts = analyse_region(
            site, linked.effects, shared, language, settings.strict, origins
        )
        self.host = LauncherValues(site.body, linked.effects, self.facts.run.aliased)
        self._find_known_values(shared)
        self.results = Results(site, linked, self.host, self.facts.run.aliased)
        self.results.settle(self.variables.values(), schedules.afterwards, language)
        self.facts.hand_over(self.results.by_kernels)
        self.host.likely |= self.facts.run.aliased - linked.device_written

    def _find_known_values(self, shared: set[ir.Var]) -> None:
        """Notes the variables whose values on the host are, or likely are, the kernels' too."""
        linked = self.schedules.linked
        changed = {identity(var) for var in self.host.assigned}
        for key, variable in self.variables.items():
            if key not in changed and not variable.var.optional:
                same = variable.var not in shared and not isinstance(variable.var.type, ir.Struct)
                # Under `kernels` a number is read from its copy on the device, if it has one.
                stale = key in linked.mapped and key in linked.device_written
                if same and not (stale and self.construct == "kernels" and variable.is_number):
                    self.host.known.add(variable.var)
                elif key not in linked.device_written:
                    self.host.likely.add(variable.var)


class Region(Construct):
    """A compute construct, scheduled too: its `steps` and `kernels`, and each variable's mode."""

    def __init__(self, site: Site, language: ir.Language, schedules: Schedules) -> None:
        super().__init__(site, language, schedules)
        linked, settings = schedules.linked, schedules.settings
        # The bounds of the sections in the construct's own clauses: each one's operand,
        # the number of its section, and whether it is the "first" index or the "count".
        self.section_bounds: dict[ir.Var, tuple[Operand, int, str]] = {}
        self.counters: list[ir.Var] = []
        self.one_gang = ""  # why loops that could have had gangs have none
        self.planner = Planner(
            linked, self.facts, self.construct, self.body, self._can_check, nests=schedules.nests
        )
        self.planner.conventional, self.planner.strict = settings.conventional, settings.strict
        self.steps: list[Step] = self._split() if self.construct == "kernels" else [self._whole()]
        self.kernels = kernels_in(self.steps)
        for kernel in self.kernels:
            tiling.lay_out_kernel(self, kernel)
            for nest in schedules.nests_in(kernel.body, calls=True):
                is_on_cpu_lanes = nest.run_by == "lane" and settings.device != "gpu"
                nest.simd = is_on_cpu_lanes and can_vectorize(self, nest)
        settle_variables(self)
        for kernel in self.kernels:
            kernel.tallies = find_tallies(self, kernel)
            tiling.keep_to_one_row(self, kernel)
            kernel.scratchpad = find_scratchpad(self, kernel)
            kernel.bounds = launch_bounds(self, kernel)
            kernel.apart = find_apart(self, kernel)
            kernel.small = find_small(self, kernel)
            if settings.device == "gpu" and not settings.conventional:
                schedules.batches |= find_batches(self, kernel)

    def extent(self, variable: Variable) -> Extent | None:
        """The part of an array that is reached. Under `--strict` it only checks a clause."""
        inferred = not (
            self.schedules.settings.strict and variable.implicit and variable.is_address
        )
        return (
            self.facts.extent(variable.var)
            if inferred and isinstance(variable.source, Capture)
            else None
        )

    def concurrency(self) -> Concurrency:
        """The loops whose iterations may run at once. "vector" marks those that neighbours share.

        A loop that the user promised to be independent counts, even if it runs in sequence.
        """
        found: dict[ir.Loop, tuple[str, ...]] = dict.fromkeys(self.planner.promised, ("worker",))
        schedules = self.schedules
        for nest in schedules.nests_in(self.body, calls=True):
            # Under a coalesced loop of workers, an open loop gets lanes only to fill the GPU.
            fills = nest.loops[0] in found and not schedules.linked.named_levels(nest.loops[0])
            fastest = nest.loops[nest.grid.order[-1] if nest.grid else -1]
            apart = tuple(dict.fromkeys("worker" if x == "vector" else x for x in nest.levels))
            for loop in nest.loops:
                found[loop] = nest.levels if loop is fastest and not fills else apart
            if nest.run_by == "worker" and nest.coalesced:
                found |= {inner.loops[0]: () for inner in schedules.nests_in(nest.body)}
        # These are shared out only in launches where they are known to be independent.
        tested = (nest for nest in schedules.nests_in(self.body) if nest.overlaps)
        found |= {loop: () for nest in tested for loop in nest.loops}
        return Concurrency(self.site, self.facts, found)

    def has_wide_workers(self, kernel: Kernel) -> bool:
        """Whether workers that meet at barriers may have more than a warp each."""
        nests = self.schedules.nests_in(kernel.body, calls=True)
        clauses = [c for nest in nests for loop in nest.loops for c in clauses_of(loop, "vector")]
        clauses += self.site.directive.all("vector_length")
        lengths = [argument.expr for clause in clauses for argument in clause.arguments]
        wide = any((ir.constant_of(length) or math.inf) > WARP for length in lengths)
        return wide and any(nest.run_by == "worker" for nest in nests)

    @property
    def must_finish(self) -> bool:
        """Whether an `async` region hands the host a value that no clause asked for.

        The host then waits for it: later, the variable may be in other use, or gone.
        """
        wanted = (v for v in self.variables.values() if v.var in self.results.by_kernels)
        reduced = reduced_variables(self)
        return bool(self.site.directive.get("async")) and any(
            v.writes and not (v.clause or v.is_address) and identity(v.var) not in reduced
            for v in wanted
        )

    def _can_check(self, guard: ir.Expr) -> bool:
        """Where a guard fails the launcher falls back on one gang, which `num_gangs` forbids."""
        fixed = self.construct == "parallel" and self.site.directive.get("num_gangs")
        return not fixed and self.host.value(guard) is not None

    def _split(self) -> list[Step]:
        """Plans a `kernels` construct, which may be several kernels."""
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
        """Plans a `parallel` or `serial` construct, which is always one kernel."""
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
        declared = declared_in(self.body)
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
        self.planner.testable = self._testable()
        self.planner.adds_gangs = len(list(flattened(self.body))) == 1
        free = FreeLevels(reduced=tuple(c for c in copies if c.op))
        self.planner.plan(self.body, free)
        nests = self.schedules.nests_in(self.body)
        self.planner.gangless, self.one_gang = GangChoice(self.site, self.planner, nests).withheld()
        if self.planner.gangless:
            for loop in ir.find(self.body, ir.Loop):
                self.schedules.nests.pop(loop, None)
            self.planner.promised.clear()
            self.planner.passed_over.clear()
            self.planner.plan(self.body, free)
        return kernel

    def _testable(self) -> set[ir.Var]:
        """The arrays whose blocks the launcher looks up, and that have no copy in the region."""
        run, directives = self.facts.run, [self.site.directive, *directives_in(self.body)]
        if self.schedules.settings.device == "multicore" or run.summarised or run.aliased:
            return set()
        clauses = ("private", "firstprivate", "reduction", "deviceptr")
        excluded = {var for each in directives for var in each.variables(*clauses)}
        arrays = (v for v in self.variables.values() if v.clause != "deviceptr")
        return {v.var for v in arrays} - excluded - self.host.assigned

    def _with_slots(self, copy: Copy) -> Copy:
        """The host has evaluated these bounds, whose variables the region may not have."""
        operands = self.site.directive.operands("private", "firstprivate", "reduction")
        operand = next(o for o in operands if o.expr is copy.target)
        sections = []
        for number, section in enumerate(copy.sections):
            bounds = []
            for name, expr in (("first", section.lower_expr), ("count", section.count_expr)):
                if ir.constant_of(expr) is None:
                    var = ir.Var(f"{copy.var.name}_{name}", ir.LONG, synthetic=True)
                    self.section_bounds[var] = operand, number, name
                    self.variables[var] = Variable(var, mode="value")
                    self.host.known.add(var)
                    expr = ir.ref(var)
                bounds.append(expr)
            sections.append(replace(section, lower_expr=bounds[0], count_expr=bounds[1]))
        return replace(copy, sections=tuple(sections))
