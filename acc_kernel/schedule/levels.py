"""Gang, worker and vector for each loop: those that the user named, or else the fastest.

    #pragma acc parallel loop
    for (i = 0; i < n; i++) {
      double sum = 0;
      for (j = 0; j < m; j++) sum += a[i][j];
      b[i] = sum;
    }

Every level is free at `i`, which takes the first, `gang` (`_levels`). The `j` loop is proved
independent and walks along a row, so it will make better use of the lanes (`lanes.py`), and `i`
adds only `worker` (`_settled`). That leaves `vector` free for `j`. Had the loops been tightly
nested and free of the reduction, `joining.py` would have made them one nest with `gang, vector`.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, field, replace

from .. import ir
from ..diagnostics import refuse
from ..directives.rules import LEVELS
from ..ir.directives import Argument
from ..ir.loops import (
    all_statements,
    clauses_of,
    declared_in,
    exits_from,
    flattened,
    statements,
)
from .copies import (
    give_copies,
    sequential_copies,
    unproved_temporaries,
)
from .independence import Independence, is_marked
from .joining import collapsed, merged
from .lanes import loops_for_lanes
from .plan import Copy, Nest, Nests

_CHUNK = 128  # for `gang(static:*)`: one iteration for each lane of the usual gang


def _gang_arguments(loop: ir.Loop, key: str) -> list[Argument]:
    return [a for clause in clauses_of(loop, "gang") for a in clause.arguments if a.key == key]


@dataclass(frozen=True)
class FreeLevels:
    """The parallelism that is still free at a place."""

    levels: tuple[str, ...] = LEVELS
    dimensions: int = 3
    reduced: tuple[Copy, ...] = ()  # by the loops and the construct around it
    taken_by: ir.Loop | None = None

    def without_gangs(self) -> FreeLevels:
        return replace(self, levels=tuple(level for level in self.levels if level != "gang"))


@dataclass
class Planner(Independence):
    """Plans the loops of one region or routine, from the outside in, and adds them to `nests`."""

    nests: Nests = field(kw_only=True)
    gang_private: Set[ir.Var] = frozenset()
    adds_gangs: bool = False  # to the outermost loop, whatever levels it names
    gangless: Set[ir.Loop] = frozenset()  # loops that get `gang` only if they name it
    promised: list[ir.Loop] = field(default_factory=list)  # said to be independent, run in sequence
    passed_over: set[ir.Loop] = field(default_factory=set)  # others make better use of the lanes

    def named_inside(self, node: ir.Node) -> int:
        """The position in LEVELS of the outermost level that anything inside names."""
        named = (level for n in ir.walk(node) for level in self.linked.named_levels(n))
        return min(map(LEVELS.index, named), default=len(LEVELS))

    def takes_gangs(self, loop: ir.Loop) -> bool:
        named = self.linked.named_levels(loop)
        return self.is_parallel(loop) and ("gang" in named or self.named_inside(loop.body) > 0)

    def plan(self, node: ir.Stmt, free: FreeLevels) -> bool:
        """Plans the loops in `node`, and returns whether any of it shares out work."""
        if isinstance(node, ir.Loop):
            self._check_calls((node.start, node.stop, node.step), free)
            return self._loop(node, free)
        shares = self._check_calls(
            tuple(c for c in ir.children(node) if isinstance(c, ir.Expr)), free
        )
        return any([shares, *(self.plan(child, free) for child in statements(node))])

    def _check_calls(self, parts: tuple[ir.Expr, ...], free: FreeLevels) -> bool:
        shares = False
        for call in (call for part in parts for call in ir.find(part, ir.Call)):
            routine = self.linked.routines[call.name]
            level = self.linked.level(routine)
            if level and level not in free.levels and self.construct != "serial":
                where = (
                    f"the loop of line {free.taken_by.pos.line}" if free.taken_by else "its caller"
                )
                raise refuse(
                    call.pos,
                    f"`{routine.name}` is a `{level}` routine, but {where} leaves it no `{level}` "
                    "parallelism. Call it from an outer level, or make it `routine seq`.",
                    routine.name,
                    "syntax",
                )
            shares |= bool(level)
        return shares

    def _sequential(self, loop: ir.Loop, free: FreeLevels) -> bool:
        if loop.directive:
            live = loop in self.facts.loops and loop.var in self.facts.loops[loop].live_after
            finals = (loop,) if live and not loop.declares else ()
            self.nests[loop] = Nest(
                (loop,), loop.body, copies=sequential_copies(loop), finals=finals
            )
        if self.is_asserted(loop) and self.construct != "serial":
            self.promised.append(loop)
        return self.plan(loop.body, free)

    def _loop(self, loop: ir.Loop, free: FreeLevels) -> bool:
        named = self._named(loop, free)
        if not free.levels or loop in self.passed_over or not self.is_parallel(loop):
            return self._sequential(loop, free)
        unmarked = loop.directive is None and self.construct != "kernels"
        if unmarked or (loop in self.gangless and "gang" not in named):
            free = free.without_gangs()
        if not named and "gang" not in free.levels and self.is_short(loop) and free.taken_by:
            return self._sequential(loop, free)
        nest = collapsed(self, Nest((loop,), loop.body))
        levels = self._levels(nest, named, free)
        if not levels:
            return self._sequential(loop, free)
        self._check_jumps(loop)
        if not named or self._repeats_levels(nest, named):
            nest = merged(self, nest, anything=bool(named))
        nest.dimension, nest.chunk = self._dimension(loop), self._chunk(loop)
        nest.coalesced = any(self.is_coalesced(each) for each in nest.loops)
        reduced = give_copies(nest, self.facts, self.linked.effects, free.reduced)
        if self.tests_arrays:
            nest.overlaps = tuple(p for each in nest.loops for p in self.facts.loops[each].overlaps)
        tested_before = self.tests_arrays
        self.tests_arrays |= self._may_test_arrays(nest, levels, named)
        levels = self._settled(nest, levels, named, free)
        below = LEVELS[LEVELS.index(levels[-1]) + 1 :]
        if levels == ("gang",) and nest.dimension > 1:
            below = LEVELS
        inside = FreeLevels(
            tuple(x for x in below if x in free.levels), nest.dimension - 1, reduced, loop
        )
        nest.nested = self.plan(nest.body, inside)
        self.tests_arrays = tested_before
        temporaries = unproved_temporaries(nest, self.facts)
        if not nest.nested and "vector" in free.levels and "vector" not in levels:
            keeps_state = self._writes_gang_private(nest) or (named and temporaries)
            if "worker" in levels or (nest.dimension == 1 and not keeps_state):
                levels = (*levels, "vector")
        nest.levels = levels
        if nest.run_by != "gang":
            nest.copies += temporaries
        for each in nest.loops:
            if each not in self.asserted_in(nest):
                nest.guards += self.facts.loops[each].guards
        self.nests[loop] = nest
        return True

    def _named(self, loop: ir.Loop, free: FreeLevels) -> tuple[str, ...]:
        named = tuple(self.linked.named_levels(loop))
        usable = [x for x in named if x in free.levels]
        if "gang" in usable and self._dimension(loop) > free.dimensions:
            usable.remove("gang")
        if len(usable) == len(named) or self.construct in ("kernels", "serial"):
            return tuple(usable)
        assert loop.directive is not None
        level = next(x for x in named if x not in usable)
        start, pos = f"This loop cannot be `{level}`:", loop.directive.pos
        if not free.taken_by:
            raise refuse(pos, f"{start} its procedure is not a `routine {level}`.", code="syntax")
        outer = free.taken_by.pos
        message = (
            f"{start} the loop of line {outer.line} around it has used that level or a lower one. "
            "From the outside in, the order is `gang`, `worker`, `vector`."
        )
        raise refuse(pos, message, code="syntax").with_note(outer, "The outer loop is here.")

    @staticmethod
    def _dimension(loop: ir.Loop) -> int:
        return next((ir.constant_of(a.expr) for a in _gang_arguments(loop, "dim")), 1) or 1

    @staticmethod
    def _chunk(loop: ir.Loop) -> ir.Expr | None:
        return next((a.expr or ir.integer(_CHUNK) for a in _gang_arguments(loop, "static")), None)

    def _levels(self, nest: Nest, named: tuple[str, ...], free: FreeLevels) -> tuple[str, ...]:
        """The levels that it has for certain."""
        above = [x for x in LEVELS[: self.named_inside(nest.body)] if x in free.levels]
        if not named:
            return tuple(above[:1])
        adds = self.adds_gangs and "gang" in above and "gang" not in named
        return ("gang", *named) if adds and free.taken_by is None else named

    def _repeats_levels(self, nest: Nest, named: tuple[str, ...]) -> bool:
        """Courses write `gang vector` on both loops of a `kernels` nest, for a 2-D launch."""
        return self.construct == "kernels" and self.named_inside(nest.body) <= LEVELS.index(
            named[-1]
        )

    def _settled(
        self, nest: Nest, levels: tuple[str, ...], named: tuple[str, ...], free: FreeLevels
    ) -> tuple[str, ...]:
        """Adds the levels that are better used here than further in."""
        inside = self.named_inside(nest.body)
        if named:
            if self._repeats_levels(nest, named):
                return tuple(x for x in levels if LEVELS.index(x) < inside) or levels[:1]
            if inside == len(LEVELS) and levels[-1] != "vector" and "vector" in free.levels:
                marked = any(map(is_marked, all_statements(nest.body)))
                if levels[-1] == "worker" and not marked and not self._leaves_lanes(nest):
                    return (*levels, "vector")
            return levels
        if levels == ("gang",) and self._writes_gang_private(nest):
            return levels
        if inside == len(LEVELS) and not self._leaves_lanes(nest):
            return tuple(dict.fromkeys((*levels, "vector")))
        if "worker" in free.levels and inside > 1 and not self.conventional:
            if not self._has_arrays(nest) and inside == len(LEVELS):
                return tuple(dict.fromkeys((*levels, "worker")))
        return levels

    def _leaves_lanes(self, nest: Nest) -> bool:
        """Whether loops inside make better use of the lanes. It notes those that do not."""
        chosen = loops_for_lanes(self, nest)
        if chosen:
            inner = set(ir.find(nest.body, ir.Loop)) - set(chosen)
            self.passed_over |= {loop for loop in inner if not loop.directive}
        return chosen is None or bool(chosen)

    def _may_test_arrays(self, nest: Nest, levels: tuple[str, ...], named: tuple[str, ...]) -> bool:
        """Whether it is the whole region, and takes the workers if it leaves the lanes.

        Where the test fails the kernel has one lane, and the workers then do what lanes would.
        """
        is_whole = levels == ("gang",) and list(flattened(self.body)) == [nest.loops[0]]
        is_open = not (named or self.conventional or any(map(is_marked, all_statements(nest.body))))
        is_plain = not (self._has_arrays(nest) or self._writes_gang_private(nest))
        return is_whole and is_open and is_plain and self.named_inside(nest.body) == len(LEVELS)

    def _has_arrays(self, nest: Nest) -> bool:
        """Private arrays that a whole gang can keep in shared memory."""
        types = (var.type for var in declared_in(nest.body))
        return any(c.is_array for c in nest.copies) or any(isinstance(t, ir.Array) for t in types)

    def _writes_gang_private(self, nest: Nest) -> bool:
        done = self.linked.effects(nest.body)
        own = declared_in(nest.body) | {copy.var for copy in nest.copies}
        own |= {loop.var for loop in nest.loops}
        written = ((done.writes | done.writes_through) & self.gang_private) - own
        return bool(written) and self.facts.loops[nest.loops[0]].verdict != "independent"

    def _check_jumps(self, loop: ir.Loop) -> None:
        for jump in exits_from(loop, self.body):
            raise refuse(
                jump.pos,
                "This jump crosses the edge of the parallel loop of line "
                f"{loop.pos.line}, whose iterations run at the same time. Test a condition "
                "instead, or mark the loop `seq`.",
                code="syntax",
            )
