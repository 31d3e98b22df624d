"""Which variables a scheduled statement touches, once private copies have stood in for some."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import ir
from ..ir.loops import statements
from .linking import Linked
from .plan import Copy, Nest, Nests


@dataclass
class Traffic:
    reads: set[ir.Var] = field(default_factory=set)
    writes: set[ir.Var] = field(default_factory=set)
    reads_through: set[ir.Var] = field(default_factory=set)
    writes_through: set[ir.Var] = field(default_factory=set)
    scattered: set[ir.Var] = field(default_factory=set)  # written by threads other than the first
    results: set[ir.Var] = field(default_factory=set)  # touched once, by one thread of a kernel
    shares_work: bool = False

    def _sets(self) -> list[set[ir.Var]]:
        return [value for value in vars(self).values() if isinstance(value, set)]

    def include(self, other: Traffic, but: set[ir.Var] | None = None) -> None:
        for mine, theirs in zip(self._sets(), other._sets(), strict=True):
            mine |= theirs - but if but else theirs
        self.shares_work |= other.shares_work

    @property
    def touched(self) -> set[ir.Var]:
        return self.reads | self.writes | self.results


class TrafficTable:
    def __init__(self, linked: Linked, nests: Nests) -> None:
        self.linked, self.nests = linked, nests
        self._known: dict[ir.Stmt, Traffic] = {}

    def __call__(self, node: ir.Node) -> Traffic:
        if not isinstance(node, ir.Stmt):
            return self._plain(node)
        if node not in self._known:
            self._known[node] = self._statement(node)
        return self._known[node]

    def _plain(self, node: ir.Node) -> Traffic:
        done = self.linked.effects(node)
        found = Traffic(
            set(done.reads), set(done.writes), set(done.reads_through), set(done.writes_through)
        )
        for call in ir.find(node, ir.Call):
            routine = self.linked.routines[call.name]
            found.reads.update(self.linked.outer_variables(routine))
            if self.linked.level(routine):
                found.shares_work = True
                found.scattered |= self.linked.effects(call).writes
        # Effects leave out what is only measured or passed on, and the bounds in types.
        found.reads.update(set(ir.free_variables(node)) - found.writes)
        return found

    def _statement(self, node: ir.Stmt) -> Traffic:
        if isinstance(node, ir.Loop) and node in self.nests:
            return self._nest(self.nests[node])
        if not any(statements(node)):
            return self._plain(node)
        found = Traffic(writes={node.var} if isinstance(node, ir.Loop) else set())
        for child in ir.children(node):
            found.include(self(child))
        return found

    def _nest(self, nest: Nest) -> Traffic:
        found, inside = Traffic(shares_work=bool(nest.levels)), self(nest.body)
        for loop in nest.loops:
            for part in (*nest.setup, loop.start, loop.stop, loop.step):
                found.include(self(part))
        if nest.chunk:
            found.include(self(nest.chunk))
        own = {loop.var for loop in nest.loops}
        own |= {copy.var for copy in nest.copies if copy.is_whole}
        found.include(inside, but=own)
        if nest.run_by in ("worker", "lane"):
            found.scattered |= inside.writes - own
        found.writes |= {loop.var for loop in nest.finals}
        for copy in nest.copies:
            self.add_copy(copy, found, by_gangs="gang" in nest.levels)
        return found

    def add_copy(self, copy: Copy, found: Traffic, by_gangs: bool) -> None:
        """What making a copy, and giving its value back, does to the original."""
        bounds = [bound for section in copy.sections for bound in section.bounds]
        for bound in (*bounds, *ir.bounds_in(copy.target.type)):
            found.include(self(bound))
        if copy.last:
            found.scattered.add(copy.var)
        if copy.last or (copy.op and by_gangs and copy.is_whole and not copy.is_array):
            found.results.add(copy.var)
        elif copy.op or copy.initialized:
            through = copy.is_array and not isinstance(copy.target.type, ir.Array)
            found.reads.add(copy.var)
            if through:
                found.reads_through.add(copy.var)
            if copy.op:
                (found.writes_through if through else found.writes).add(copy.var)
