"""A host procedure as a cure sees it: where a directive fits, and how it can name an array."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ... import ir
from ...diagnostics import Pos
from ...ir.directives import DATA_CLAUSES, Operand
from ...ir.host import At, Invoke, Outline, Point, Repeat, Use, flattened, sites_in
from ...ir.program import Site, Unit
from ..allocations import allocated_count
from ..edits import Editor
from ..spelling import as_written


def names(operand: Operand, name: str | None) -> bool:
    """The runtime's name for a vector's elements is `v.data()`."""
    known = (operand.root, operand.base, operand.base.removesuffix(".data()"))
    return (name or "").removesuffix(".data()").lower() in map(str.lower, known)


def has_size(type: ir.Type) -> bool:
    """Whether its name alone, in a clause, stands for all its elements."""
    return not (isinstance(type, ir.Pointer) or getattr(type, "assumed_size", False))


def is_sized(operand: Operand) -> bool:
    return operand.text != operand.base or not operand.expr or has_size(operand.expr.type)


@dataclass(frozen=True)
class Procedure:
    """One that the front end has outlined."""

    outline: Outline
    unit: Unit

    @property
    def sites(self) -> list[Site]:
        return sites_in(self.outline.steps)

    def site_at(self, pos: Pos) -> Site | None:
        return next((site for site in self.sites if site.directive.pos[:2] == pos[:2]), None)

    def region_at(self, pos: Pos) -> Site | None:
        inside = (s for s in self.sites if s.directive.pos.line <= pos.line <= s.last_line)
        return next((site for site in inside if site.body), None)

    def operand(self, name: str, pos: Pos, *more_clauses: str) -> str | None:
        """How a clause at `pos` can name the array: as the nearest one above it does."""
        above = [s.directive for s in self.sites if s.directive.pos.line <= pos.line]
        operands = [
            (d, o) for d in reversed(above) for o in d.operands(*DATA_CLAUSES, *more_clauses)
        ]
        # `v` itself comes before its member `v.x`.
        for directive, operand in sorted(
            operands, key=lambda each: each[1].base.lower() != name.lower()
        ):
            if names(operand, name) and is_sized(operand):
                return as_written(directive, operand)
        used = [step.var for step in flattened(self.outline.steps) if isinstance(step, Use)]
        used += [capture.var for site in self.sites for capture in site.captures]
        is_whole = any(v.name == name and has_size(v.type) for v in used)
        return name if is_whole else None

    def any_operand(self, name: str, pos: Pos) -> str | None:
        """As `operand`, or else a guess: as a clause below has it, or an `update`."""
        end = Pos(pos.file, sys.maxsize)
        known = self.operand(name, pos) or self.operand(name, end)
        return known or self.operand(name, end, "host", "device")

    def latest_point(self, name: str, pos: Pos) -> Point | None:
        """The last time above `pos` that the pointer is given its target."""
        steps = [s for s in flattened(self.outline.steps) if isinstance(s, Point | Use)]
        steps = [step for step in steps if step.var.name == name and step.pos[:2] <= pos[:2]]
        # `a[k] = record` gives a target only to the pointers inside that element.
        parts = {s.pos[:2] for s in steps if isinstance(s, Use) and s.subscripts}
        points = [s for s in steps if isinstance(s, Point) and (s.value or s.pos[:2] not in parts)]
        return points[-1] if points else None

    def allocated_count(self, name: str, pos: Pos, editor: Editor) -> str | None:
        point = self.latest_point(name, pos)
        return allocated_count(name, editor.line(point.pos)) if point else None

    def only_operand(self, pos: Pos) -> str | None:
        """Of the `update` at `pos`, if there is one and it names nothing else."""
        updates = (s.directive for s in self.sites if s.directive.name == "update")
        found = [
            as_written(d, o)
            for d in updates
            if d.pos.line == pos.line
            for c in d.clauses
            for o in c.operands
        ]
        return found[0] if len(found) == 1 else None

    def extent(self, pos: Pos) -> tuple[int, int]:
        """The lines of the statement or region at `pos`, with the plain host loops around it."""
        if region := self.region_at(pos):
            return region.directive.pos.line, region.last_line
        if site := next((s for s in self.sites if s.directive.pos.line == pos.line), None):
            return pos.line, max(site.last_line, site.directive.last_line)
        for loop in self.loops_around(pos):
            if not any(
                isinstance(step, At) or self.leads_on(step) for step in flattened(loop.body)
            ):
                return loop.pos.line, loop.last_line
        return self.statement(pos)

    def statement(self, pos: Pos) -> tuple[int, int]:
        """The lines of the innermost statement at `pos` that a directive can stand beside."""
        around = [
            s for s in self.outline.statements if s.first <= pos.line <= s.last and s.in_block
        ]
        return (around[-1].first, around[-1].last) if around else (pos.line, pos.line)

    def loop_tested_at(self, pos: Pos, writer: Pos) -> Repeat | None:
        """The loop whose condition is at `pos`, if the writer is in it."""
        return next((loop for loop in self.loops_around(writer) if loop.pos.line == pos.line), None)

    def loops_around(self, pos: Pos) -> Iterator[Repeat]:
        loops = (step for step in flattened(self.outline.steps) if isinstance(step, Repeat))
        return (loop for loop in loops if 0 < loop.pos.line <= pos.line <= loop.last_line)

    def leads_on(self, step: object) -> bool:
        """Whether it calls a procedure that has directives."""
        others = (o.name for o in self.unit.outlines if sites_in(o.steps))
        return isinstance(step, Invoke) and step.name in others


def procedure_at(pos: Pos, units: Sequence[Unit]) -> Procedure | None:
    for unit in units:
        for outline in unit.outlines:
            for step in flattened(outline.steps):
                if isinstance(step, At):
                    first, last = step.site.directive.pos, step.site.last_line
                elif isinstance(step, Use | Invoke):
                    first, last = step.pos, step.pos.line
                else:
                    continue
                if first.file == pos.file and first.line <= pos.line <= last:
                    return Procedure(outline, unit)
    return None
