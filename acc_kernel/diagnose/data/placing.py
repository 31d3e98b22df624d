"""Where an `update` cures what the runtime found, and how the array is named there.

The runtime knows an array by the name in the clause that mapped it, and its size as a number. The
read that went wrong may be in a procedure that has neither. So the `update` goes before the read
only if that procedure can name the array, and otherwise straight after the write.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ... import ir
from ...diagnostics import Cure, Pos
from ...ir.directives import DATA_CLAUSES, Directive, Operand
from ...ir.host import At, Invoke, Outline, Repeat, Use, flattened, sites_in
from ...ir.program import Site, Unit
from ...wording import Facts, place
from ..edits import Editor
from ..spelling import as_written


def names(operand: Operand, name: str | None) -> bool:
    """The runtime's name for a vector's elements is `v.data()`."""
    return (name or "").removesuffix(".data()").lower() in (
        operand.root.lower(),
        operand.base.lower(),
    )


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

    def region_at(self, pos: Pos) -> Site | None:
        inside = (s for s in self.sites if s.directive.pos.line <= pos.line <= s.last_line)
        return next((site for site in inside if site.body), None)

    def operand(self, name: str, pos: Pos) -> str | None:
        """How a clause at `pos` can name the array: as the nearest one above it does."""
        above = [s.directive for s in self.sites if s.directive.pos.line <= pos.line]
        operands = [(d, o) for d in reversed(above) for o in d.operands(*DATA_CLAUSES)]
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
                isinstance(step, At) or self._leads_on(step) for step in flattened(loop.body)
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

    def _leads_on(self, step: object) -> bool:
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


def update_cure(facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]) -> Cure | None:
    """For a finding of stale or lost values. None if it is of another kind, or has no such cure."""
    kind = facts["kind"]
    to_host = kind in ("stale-host", "device-write-lost")
    if (
        not (to_host or kind in ("stale-device", "never-sent", "host-write-lost"))
        or "unmapped.file" in facts
    ):
        return None
    here, writer, mapped = (place(facts, name) for name in ("here", "writer", "mapped"))
    # Once a copy has overwritten the values, it is too late to fetch them at the read.
    spots = [(writer, True)] if kind.endswith("lost") else [(here, False), (writer, True)]
    # A routine is not outlined, so for a read in one it is the region that counts.
    spots += [] if kind.endswith("lost") else [(place(facts, "launch"), False)]
    spots += [(place(facts, "copy"), False)] if "update" in facts.get("copy.directive", "") else []
    mapper, writing = procedure_at(mapped, units), procedure_at(writer, units)
    for pos, after in spots:
        if not (own := procedure_at(pos, units)) or not (
            like := own.sites or mapper and mapper.sites
        ):
            continue
        if not after and _is_called_back(own, units):
            continue
        known = [facts.get("mapped_name")] if own == mapper or _is_global(facts, units) else []
        known += [facts.get("writer_name")] if own == writing else []
        known += [facts.get("variable")] if pos is here and own.region_at(pos) else []
        text = next(filter(None, (own.operand(name, pos) for name in known if name)), None)
        text = text or own.only_operand(pos) or _declared(facts, units)
        if text is None:
            continue
        first, last = own.extent(pos)
        editor = Editor(sources, own.unit.language, like[0].directive)
        if not after and own == writing and (loop := own.loop_tested_at(pos, writer)):
            first = loop.last_line
        start = Pos(pos.file, last + 1 if after else first)
        start = start if after or own.region_at(pos) else editor.statement_start(start)
        directive = f"update {'self' if to_host else 'device'}({text})"
        if like[0].directive.openmp:
            directive = f"target update {'from' if to_host else 'to'}({text})"
        where = f" after line {last}" if after else ""
        return Cure(f"Add `{directive}`{where}", (editor.before(start, directive),))
    return None


def _is_called_back(own: Procedure, units: Sequence[Unit]) -> bool:
    """Whether only a library calls it, as `qsort` does its comparator for each pair of elements."""
    steps = (step for unit in units for each in unit.outlines for step in flattened(each.steps))
    is_called = any(isinstance(step, Invoke) and step.name == own.outline.name for step in steps)
    return (
        not (is_called or own.sites)
        and own.outline.name != "main"
        and own.unit.language != "fortran"
    )


def _mapped_global(facts: Facts, units: Sequence[Unit]) -> Iterator[tuple[Directive, Operand]]:
    for site in (s for unit in units for s in unit.sites):
        if site.directive.pos[:2] == place(facts, "mapped")[:2]:
            for operand in site.directive.operands(*DATA_CLAUSES):
                if (
                    operand.var
                    and operand.var.link_name
                    and names(operand, facts.get("mapped_name"))
                ):
                    yield site.directive, operand


def _is_global(facts: Facts, units: Sequence[Unit]) -> bool:
    return any(_mapped_global(facts, units))


def _declared(facts: Facts, units: Sequence[Unit]) -> str | None:
    """A `declare` names a global in words that hold in every procedure."""
    return next(
        (as_written(d, o) for d, o in _mapped_global(facts, units) if d.name == "declare"), None
    )
