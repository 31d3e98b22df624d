"""Where an `update` cures what the runtime found, and how the array is named there.

The runtime knows an array by the name in the clause that mapped it, and its size as a number. The
read that went wrong may be in a procedure that has neither. So the `update` goes before the read
only if that procedure can name the array, and otherwise straight after the write.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from ... import ir
from ...diagnostics import Cure, Pos
from ...ir.directives import DATA_CLAUSES, Operand
from ...ir.host import At, Invoke, Outline, Repeat, Use, flattened, sites_in
from ...ir.program import Site, Unit
from ...wording import Facts, place
from ..edits import Editor

# A clause evaluates the subscript again, so it may hold no call, assignment or `++`.
_INDEX = r"(?P<index>(?:[\w\s*/,:]|[-+](?![-+]))+)"
_C_ASSIGNMENT = re.compile(rf"(?P<name>\w+)\s*\[{_INDEX}\]\s*=[^=;][^;]*;\s*(?://.*|/\*.*\*/)?")
_FORTRAN_ASSIGNMENT = re.compile(rf"(?P<name>\w+)\s*\({_INDEX}\)\s*=[^=>;][^;]*")


def names(operand: Operand, name: str | None) -> bool:
    """The runtime's name for a vector's elements is `v.data()`."""
    return (name or "").removesuffix(".data()").lower() in (
        operand.root.lower(),
        operand.base.lower(),
    )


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
        for operand in (o for d in reversed(above) for o in d.operands(*DATA_CLAUSES)):
            is_pointer = operand.expr and isinstance(operand.expr.type, ir.Pointer)
            if names(operand, name) and (operand.text != operand.base or not is_pointer):
                return operand.text
        used = [step.var for step in flattened(self.outline.steps) if isinstance(step, Use)]
        used += [capture.var for site in self.sites for capture in site.captures]
        is_whole = any(v.name == name and not isinstance(v.type, ir.Pointer) for v in used)
        return name if is_whole else None

    def only_operand(self, pos: Pos) -> str | None:
        """Of the `update` at `pos`, if there is one and it names nothing else."""
        updates = (s.directive for s in self.sites if s.directive.name == "update")
        found = [
            o for d in updates if d.pos.line == pos.line for c in d.clauses for o in c.operands
        ]
        return found[0].text if len(found) == 1 else None

    def extent(self, pos: Pos) -> tuple[int, int]:
        """The lines of the statement or region at `pos`, with the plain host loops around it."""
        if region := self.region_at(pos):
            return region.directive.pos.line, region.last_line
        for loop in self._loops_around(pos):
            if not any(
                isinstance(step, At) or self._leads_on(step) for step in flattened(loop.body)
            ):
                return loop.pos.line, loop.last_line
        around = [
            s for s in self.outline.statements if s.first <= pos.line <= s.last and s.in_block
        ]
        return (around[-1].first, around[-1].last) if around else (pos.line, pos.line)

    def loop_tested_at(self, pos: Pos, writer: Pos) -> Repeat | None:
        """The loop whose condition is at `pos`, if the writer is in it."""
        return next(
            (loop for loop in self._loops_around(writer) if loop.pos.line == pos.line), None
        )

    def _loops_around(self, pos: Pos) -> Iterator[Repeat]:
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
    spots += [(place(facts, "copy"), False)] if "update" in facts.get("copy.directive", "") else []
    mapper, writing = procedure_at(mapped, units), procedure_at(writer, units)
    for pos, after in spots:
        if not (own := procedure_at(pos, units)) or not (
            like := own.sites or mapper and mapper.sites
        ):
            continue
        known = [facts.get("mapped_name")] if own == mapper or _is_global(facts, units) else []
        known += [facts.get("writer_name")] if own == writing else []
        known += [facts.get("variable")] if pos is here and own.region_at(pos) else []
        text = next(filter(None, (own.operand(name, pos) for name in known if name)), None)
        text = text or own.only_operand(pos)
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


def element_cure(facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]) -> Cure | None:
    """Sends only what the host has assigned, where that is a few lines such as `a[0] = t;`.

    Boundary values are set so between kernels, while the rest of the array is newer on the device.
    """
    if facts["kind"] not in ("stale-device", "host-write-lost") or "unmapped.file" in facts:
        return None
    writer = place(facts, "writer")
    own = procedure_at(writer, units)
    if not own or not own.sites or own.sites[0].directive.openmp:
        return None
    editor = Editor(sources, own.unit.language, own.sites[0].directive)
    pattern = _FORTRAN_ASSIGNMENT if editor.fortran else _C_ASSIGNMENT

    def assignment(line: int) -> re.Match[str] | None:
        pos = Pos(writer.file, line)
        stands_alone = any(s.in_block and s.first == s.last == line for s in own.outline.statements)
        if not stands_alone or own.extent(pos) != (line, line):
            return None
        return pattern.fullmatch(editor.line(pos).strip())

    if not (written := assignment(writer.line)):
        return None
    run = {writer.line: written}
    for step in (-1, 1):
        line = writer.line + step
        while (neighbour := assignment(line)) and neighbour["name"] == written["name"]:
            run[line], line = neighbour, line + step
    form = "{name}({index})" if editor.fortran else "{name}[{index}:1]"
    sections = dict.fromkeys(form.format_map(run[line].groupdict()) for line in sorted(run))
    directive, last = f"update device({', '.join(sections)})", max(run)
    edit = editor.before(Pos(writer.file, last + 1), directive)
    return Cure(f"Add `{directive}` after line {last}", (edit,))


def _is_global(facts: Facts, units: Sequence[Unit]) -> bool:
    sites = (s for u in units for s in u.sites if s.directive.pos[:2] == place(facts, "mapped")[:2])
    operands = (operand for site in sites for operand in site.directive.operands(*DATA_CLAUSES))
    return any(o.var and o.var.link_name for o in operands if names(o, facts.get("mapped_name")))
