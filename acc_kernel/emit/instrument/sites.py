"""The accesses of one kernel's checked version, and the loops that tell their iterations apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from ... import ir
from ...analysis.concurrency import Concurrency, is_gang_private
from ...analysis.effects import holds_address, root_of
from ...analysis.symbolic.accesses import Access
from ...diagnostics import Pos
from ...ir.loops import all_statements
from ...ir.show import show
from ...schedule.linking import identity
from ...schedule.plan import Kernel, Nest
from ...schedule.regions import Region
from .open_races import Block, is_private

# As in acc_watch.h.
READS, WRITES, ATOMIC, NUMBER, MAPPED, PRIVATE, DOUBTED, RECORD, CARRIED, DESCRIPTOR = (
    1 << n for n in range(10)
)
MOST_LOOPS, _MOST_SUBSCRIPTS = 8, 7


@dataclass(frozen=True)
class EnclosingLoop:
    """A loop around an access. With no `var`, nothing tells its iterations apart."""

    statement: ir.Stmt
    var: ir.Var | None = None
    parallel: bool = False
    gang: bool = False
    call: int = 0  # a routine's loop is another one at each call


LoopStack = tuple[EnclosingLoop, ...]


@dataclass(frozen=True)
class AccessSite:
    """A read or write in the source. acc_watch.h explains its fields, as those of `acc_site`."""

    pos: Pos
    flags: int
    variable: str
    element: str
    use: str | None
    value: int
    varies: int
    access: int
    floor: int


def has_own_pointers(region: Region) -> bool:
    """Whether a pointer in memory may lead to private memory, or to the device's heap."""
    code = (*region.schedules.linked.routines.values(), region.body)
    return any(
        access.writes
        and isinstance(access.expr.type, ir.Pointer | ir.View)
        and not access.is_scalar
        for access in region.facts.run.accesses
    ) or any(call.name == "malloc" for each in code for call in ir.find(each, ir.Intrinsic))


class AccessSites:
    """Sites and nests are numbered as the checked version is written."""

    def __init__(
        self, region: Region, analysed: Concurrency, kernel: Kernel, watched: Set[Block]
    ) -> None:
        self.region, self.analysed, self.watched = region, analysed, watched
        self._everything = region.schedules.settings.check == "all"
        self.sites: dict[AccessSite, int] = {}
        self.nests: dict[LoopStack, int] = {(): 0}
        self.bodies: dict[ir.Stmt, LoopStack] = {}
        self._values: dict[ir.Expr, int] = {}
        self._accesses: dict[tuple[ir.Expr, Pos], list[Access]] = {}
        for access in region.facts.run.accesses:
            self._accesses.setdefault((access.expr, access.expr.pos), []).append(access)
        linked = region.schedules.linked
        routines = linked.reached(kernel.body)
        bodies = [kernel.body, *(routine.body for routine in routines)]
        self.passes: dict[ir.Stmt, ir.Var] = {}  # counters for the `while` loops that need one
        for body in (kernel.body, *(routine.body for routine in routines if linked.level(routine))):
            self._find_bodies(body, ())
        self._loops = {level.statement for nest in self.bodies.values() for level in nest}
        loops = (loop for body in bodies for loop in ir.find(body, ir.Loop))
        nests = list(filter(None, map(region.schedules.nests.get, loops)))
        # By the body of their nest.
        self.carried = {n.body: self._carried_in(n) for n in nests} if self._everything else {}
        self.copies = [*kernel.copies, *(copy for nest in nests for copy in nest.copies)]
        names = Counter(variable.var.name for variable in region.variables.values())
        self._unique = {name for name, count in names.items() if count == 1}
        self._copied = {identity(copy.var) for copy in self.copies}
        self._stores_pointers = has_own_pointers(region)

    def _find_bodies(self, node: ir.Stmt, around: LoopStack) -> None:
        """Notes the loops around each block, within its own kernel or routine."""
        inside = [child for child in ir.children(node) if isinstance(child, ir.Stmt)]
        if isinstance(node, ir.Loop):
            nest = self.region.schedules.nests.get(node)
            loops, body = (nest.loops, nest.body) if nest and nest.levels else ((node,), node.body)
            for loop in loops:
                levels = self.analysed.parallel.get(loop, ())
                var = loop.var if ir.is_integer(loop.var.type) else None
                around += (EnclosingLoop(loop, var, bool(levels), "gang" in levels),)
            inside = [body]
        elif isinstance(node, ir.While) and self._shares_work(node):
            self.passes[node] = ir.Var("pass", ir.LONG, synthetic=True)
            around += (EnclosingLoop(node, self.passes[node]),)
        elif isinstance(node, ir.Block):
            if self.region.facts.run.loops_back and any(isinstance(s, ir.Label) for s in inside):
                around += (EnclosingLoop(node),)
            self.bodies[node] = around
        for child in inside:
            self._find_bodies(child, around)

    def _shares_work(self, statement: ir.Stmt) -> bool:
        promised = any(inner in self.analysed.parallel for inner in all_statements(statement))
        return promised or self.region.schedules.traffic(statement).shares_work

    def nest_number(self, nest: LoopStack) -> int:
        return self.nests.setdefault(nest, len(self.nests))

    def number(
        self, place: ir.Expr, pos: Pos, flags: int, value: ir.Expr | None, pure: bool, called: bool
    ) -> tuple[int, list[ir.Expr]] | None:
        """The number of this access's site and its subscripts, or None if it is not checked."""
        run = self.region.facts.run
        accesses = self._accesses.get((place, place.pos), [])
        complete = bool(accesses) and not (called and run.summarised)
        watched = any(a.place.block() in self.watched or a.place.root is None for a in accesses)
        own = complete and all(a.place.root in run.homes and not a.place.follows for a in accesses)
        if not watched and (own or not (self._everything or (called and not complete))):
            return None
        floors = {self._floor(access) for access in accesses}
        private = watched and complete and len(floors) == 1 and None not in floors
        subscripts: list[ir.Expr] = []
        element = _pattern(place, subscripts) if pure else place
        mapped = complete and all(map(self._is_mapped, accesses))
        roots = {a.place.root.name if a.place.root and a.is_direct else None for a in accesses}
        writes = [access for access in accesses if access.writes]
        uniform = complete and value is not None and writes
        names = [access.name for access in accesses] + [v.name for v in ir.free_variables(place)]
        is_record = isinstance(place.type, ir.Struct) and not holds_address(place.type)
        is_number = isinstance(place.type, ir.Scalar) or (
            is_record and self._is_input(place, accesses)
        )
        kinds = {DOUBTED: watched, NUMBER: is_number, MAPPED: mapped, PRIVATE: private}
        kinds |= {RECORD: is_record, DESCRIPTOR: isinstance(place.type, ir.View)}
        site = AccessSite(
            place.pos if place.pos.line else pos,
            flags | sum(flag for flag, holds in kinds.items() if holds),
            next(filter(None, names), ""),
            show(element, self.region.language),
            roots.pop() if mapped and len(roots) == 1 and roots <= self._unique else None,
            self._values.setdefault(value, len(self._values) + 1) if value and uniform else 0,
            max(map(self._varies, writes)) if uniform else 0,
            next((a.time for a in accesses if a.writes == bool(flags & WRITES)), -1),
            floors.pop() or 0 if private else 0,
        )
        return self.sites.setdefault(site, len(self.sites)), subscripts

    def carried_number(self, ref: ir.Ref, pos: Pos, flags: int) -> int:
        """The number of the site of an access to a scalar that is in `carried`."""
        accesses = self._accesses.get((ref, ref.pos), [])
        access = next((a.time for a in accesses if a.writes == bool(flags & WRITES)), -1)
        # Writes to the iterations' own copies never clash, so they count as writing one value.
        value = 0 if flags & READS else self._values.setdefault(ref, len(self._values) + 1)
        at, name = ref.pos if ref.pos.line else pos, ref.var.name
        site = AccessSite(at, flags | CARRIED, name, name, None, value, 0, access, 0)
        return self.sites.setdefault(site, len(self.sites))

    def _carried_in(self, nest: Nest) -> list[ir.Var]:
        """The scalars that were made private only on the user's promise of independence."""
        run, schedules = self.region.facts.run, self.region.schedules
        scope = run.loops.get(nest.loops[0])
        # Where lanes share an iteration, one of them may write for all.
        has_lanes = schedules.settings.device == "gpu" and schedules.nests_in(nest.body, calls=True)
        if scope is None or not nest.levels or has_lanes:
            return []
        carried = self.region.facts.findings(scope).scalars.carried
        inner = {c.var for each in schedules.nests_in(nest.body) for c in each.copies}
        return [
            copy.var
            for copy in nest.copies
            if copy.inferred and copy.initialized and copy.var in carried and copy.var not in inner
            if not any(a.counts or a.call or a.atomic for a in carried[copy.var])
        ]

    def _is_input(self, record: ir.Expr, accesses: Sequence[Access]) -> bool:
        """An element of the results may be fetched only to be filled in and stored again."""
        # In a routine, only the accesses know which of the region's variables it is.
        roots = [access.place.root for access in accesses] or [root_of(record)[0]]
        variables = (root and self.region.variables.get(identity(root)) for root in roots)
        return isinstance(record, ir.Ref) or all(each and not each.writes for each in variables)

    def _varies(self, write: Access) -> int:
        """How many of the kernel's loops, from the outermost, its value may vary in."""
        return sum(scope.statement in self._loops for scope in write.scopes[: write.value_depth])

    def _floor(self, access: Access) -> int | None:
        """How many of the kernel's loops give each iteration its own copy; None if it is shared."""
        if not is_private(self.analysed, access) or access.is_scalar:
            return None
        gangs = (scope.depth for scope in access.scopes if "gang" in self.analysed.levels(scope))
        outer = access.scopes[: max([access.home, *gangs])]
        return sum(scope.statement in self._loops for scope in outer)

    def _is_mapped(self, access: Access) -> bool:
        root = access.place.root
        variable = self.region.variables.get(identity(root)) if root else None
        if root is None or variable is None or variable.mode not in ("value", "memory"):
            return False
        if identity(root) in self._copied or is_gang_private(self.analysed, access):
            return False
        if variable.mode == "value" and not access.place.follows:
            return False
        return not access.is_scalar and (access.is_direct or not self._stores_pointers)


def _pattern(place: ir.Expr, subscripts: list[ir.Expr]) -> ir.Expr:
    """`place` with `#` for each subscript that is not a constant; those go into `subscripts`."""
    if not isinstance(place, ir.Index | ir.Member):
        return place
    place = replace(place, base=_pattern(place.base, subscripts))
    if isinstance(place, ir.Member):
        return place
    return replace(place, subscripts=tuple(_marks(place.subscripts, subscripts)))


def _marks(written: Sequence[ir.Expr], subscripts: list[ir.Expr]) -> list[ir.Expr]:
    marks = list(written)
    for at, subscript in enumerate(written):
        if ir.constant_of(subscript) is None and len(subscripts) < _MOST_SUBSCRIPTS:
            subscripts.append(subscript)
            marks[at] = ir.ref(ir.Var("#", ir.LONG))
    return marks
