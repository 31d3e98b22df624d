"""`unused-transfer` for `update`s of a whole array, of which the host uses only a few planes.

    !$acc update host(q)
    q(:,:,1) = q(:,:,n-1)
    !$acc update device(q)

A plane is one value of the slowest subscript. The `update`s of one array in one loop are cured
together: to send all of an array back after fetching a part would overwrite the device's values.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..analysis.memory.footprints import HostScalars
from ..analysis.symbolic.poly import to_expr
from ..diagnose.spelling import as_written
from ..diagnostics import Cure, Diagnostic, Edit, Pos, Related
from ..ir.directives import Operand
from ..ir.host import Repeat, Step, Use, flattened
from ..ir.program import Site
from ..ir.show import show
from ..report.model import Transfer
from ..report.units import counted, size
from ..schedule.linking import identity
from ..schedule.wording import listed
from ..source.brackets import listed_in, with_depths
from .host_use import HostUse, changed_names
from .run import Loop, Run

_MOST_PARTS = 4  # the halos of two sides, read and written
_LARGEST_SHARE = 0.5  # of the array, for the parts together
_TYPICAL = 1000  # stands for every size, to tell a plane's `n*n` from the whole's `n*n*n`
_BRACKET = re.compile(r"[][()]")
_ASSIGNED = re.compile(r"(?:\[[^\]]*\])*\s*[-+*/]?=(?!=)")


class _Update(NamedTuple):
    site: Site
    operand: Operand
    moved: Transfer


class _Part(NamedTuple):
    section: str  # as a clause writes it
    is_written: bool
    length: float  # in values of the slowest subscript
    is_users: bool = True  # its bounds are in the user's words: no macro has become a number


def whole_updates(run: Run) -> Iterator[Diagnostic]:
    groups: dict[tuple[ir.Var, Pos], list[_Update]] = defaultdict(list)
    for moved in run.report.transfers:
        site = run.sites.get((moved.file, moved.line))
        if not site or site.directive.name != "update" or site.directive.openmp:
            continue
        clause = "host" if moved.direction == "to-host" else "device"
        for operand in site.directive.operands(clause):
            if (
                operand.var
                and operand.base.lower() == operand.root.lower() == moved.variable.lower()
            ):
                loops = run.loops_around(site)
                scope = (loops[-1].repeat if loops else site.directive).pos
                groups[operand.var, scope].append(_Update(site, operand, moved))
    for (var, _), updates in groups.items():
        copies = [update.moved for update in updates]
        if all(t.unused < t.count and not t.sections_vary for t in copies):
            if run.is_worthwhile(sum(t.seconds for t in copies), copies):
                yield from _Array(run, var, updates).advice()


class _Array:
    """One array's `update`s, with the steps that they serve: their loop's, or all that follow."""

    def __init__(self, run: Run, var: ir.Var, updates: list[_Update]) -> None:
        self.run, self.var, self.updates = run, var, updates
        self.site = site = updates[0].site
        self.is_fortran = run.unit_of[site].language == "fortran"
        self.loop = next(reversed(run.loops_around(site)), None)
        self.editor, self.whole = run.editor(site), as_written(site.directive, updates[0].operand)

    def advice(self) -> Iterator[Diagnostic]:
        if (place := self.run.place(self.site)) is None:
            return
        outline, line = place[0], self.site.directive.pos.line
        is_local = not self.var.link_name and self.var not in outline.parameters
        later = [s for s in flattened(outline.steps) if isinstance(s, Use) and s.pos.line > line]
        steps = self.loop.repeat.body if self.loop else later
        uses = [s for s in flattened(steps) if isinstance(s, Use) and self.is_array(s)]
        is_known = self.sees_all(self.loop, uses) if self.loop else is_local and not self.is_sent
        if not (uses and is_known):
            return
        changed = changed_names(self.run, outline, steps)
        counter = self.loop and self.loop.repeat.var
        parts = self.parts(uses, steps, changed - {counter and counter.name})
        if parts and (any(part.is_written for part in parts) == self.is_sent):
            yield from self.priced(parts, uses[0].pos, is_local)

    def is_array(self, use: Use) -> bool:
        """Whether it is of the array's elements, and not just of a pointer's own value."""
        is_value = (
            isinstance(use.var.type, ir.Pointer) and use.mode == "read" and not use.subscripts
        )
        return identity(use.var) == identity(self.var) and not is_value

    @property
    def is_sent(self) -> bool:
        return any(update.moved.direction == "to-device" for update in self.updates)

    @property
    def is_fetched(self) -> bool:
        return any(update.moved.direction == "to-host" for update in self.updates)

    def sees_all(self, loop: Loop, uses: list[Use]) -> bool:
        """Whether the loop reaches the array by no other name, and through no procedure."""
        host = HostUse(self.run, loop, self.var)
        return not (host.unknown or host.exchanged) and len(host.touches) == len(uses)

    def parts(self, uses: list[Use], steps: Sequence[Step], changed: set[str]) -> list[_Part]:
        """Empty unless every use is of a known part."""
        if any(use.mode == "lend" or use.members or not use.subscripts for use in uses):
            return []
        parts: list[_Part] = []
        for line in dict.fromkeys(use.pos.line for use in uses):
            here = [use for use in uses if use.pos.line == line]
            slowest = {use.subscripts[-1 if self.is_fortran else 0] for use in here}
            if all(each and _is_fixed(each, changed) for each in slowest):
                found = self.planes(here[0].pos)
                found = found if len({part.section for part in found}) >= len(slowest) else []
            else:
                ranges = [self.range_of(use, steps, changed) for use in here]
                found = list(filter(None, ranges)) if all(ranges) else []
            if not found:
                return []
            parts += found
        return list(dict.fromkeys(parts))

    def planes(self, pos: Pos) -> list[_Part]:
        """They are spelt as on the user's line, so that a named constant keeps its name."""
        name, line, found = self.var.name, self.editor.line(pos), []
        line = line.partition("!" if self.is_fortran else "//")[0]
        for opening in re.finditer(rf"(?i)\b{re.escape(name)}\s*[\[(]", line):
            brackets = with_depths(_BRACKET.finditer(line, opening.end() - 1))
            end = next((b.end() for b, depth in brackets if not depth and b[0] in ")]"), None)
            if end is None:
                return []
            *others, last = listed_in(line[opening.end() : end - 1])
            section = self.section(last.strip(), "", len(others))
            found.append(_Part(section, bool(_ASSIGNED.match(line, end)), 1))
        return found

    def section(self, first: str, extent: str, faster: int) -> str:
        """`extent` is a length in C and the last value in Fortran, or empty for a plane."""
        if self.is_fortran:
            return f"{self.var.name}({':,' * faster}{first}{extent and ':' + extent})"
        rest = self.whole.partition("]")[2]
        return f"{self.var.name}[{first}:{extent or 1}]{rest}"

    def range_of(self, use: Use, steps: Sequence[Step], changed: set[str]) -> _Part | None:
        """What the slowest subscript goes through in the loops around it, as in `q[j*n + i]`."""
        first = last = use.subscripts[-1 if self.is_fortran else 0]
        loops = (step for step in flattened(steps) if isinstance(step, Repeat))
        for loop in reversed([s for s in loops if any(u is use for u in flattened(s.body))]):
            if first and last and loop.var and loop.first and loop.last:
                first = ir.substitute(first, {loop.var: loop.first})
                last = ir.substitute(last, {loop.var: loop.last})
        if not (first and last and _is_fixed(first, changed) and _is_fixed(last, changed)):
            return None
        first, last = _simplified(first), _simplified(last)
        count = _simplified(ir.binary("+", ir.binary("-", last, first), 1))
        whole = self.whole_length()
        sizes = set(ir.free_variables(count))
        if (
            not (whole and sizes <= set(ir.free_variables(whole)))
            or (length := _typical(count)) < 1
        ):
            return None
        language: ir.Language = "fortran" if self.is_fortran else "c"
        texts = show(first, language), show(last if self.is_fortran else count, language)
        section = self.section(*texts, len(use.subscripts) - 1)
        numbers = re.findall(r"\b\d+", " ".join(texts))
        return _Part(section, use.mode == "write", length, all(int(n) <= 2 for n in numbers))

    def whole_length(self) -> ir.Expr | None:
        sections = self.updates[0].operand.sections
        return sections[-1 if self.is_fortran else 0].count_expr if sections else None

    def priced(self, parts: list[_Part], first_use: Pos, is_local: bool) -> Iterator[Diagnostic]:
        lengths = {part.section: part.length for part in parts}
        share = sum(lengths.values()) / (_typical(self.whole_length()) or _TYPICAL)
        if len(lengths) > _MOST_PARTS or share > _LARGEST_SHARE:
            return
        copies = [update.moved for update in self.updates]
        named = listed(list(lengths))
        verb = "uses" if self.is_sent else "reads"
        moves = "these `update`s move" if copies[1:] else "this `update` moves"
        count, amount = sum(t.count for t in copies), sum(t.bytes for t in copies)
        message = (
            f"{'In this loop the' if self.loop else 'The'} host {verb} only {named}, but {moves} "
            f"`{self.whole}`: {counted(count, 'copy', 'copies')}, {size(amount)}."
        )
        edits = self.edits(parts, is_local) if all(part.is_users for part in parts) else ()
        condition = f"the host needs no other part of `{self.var.name}`" if edits else ""
        yield Diagnostic(
            "unused-transfer",
            "advice",
            Pos(*self.site.directive.pos[:2]),
            message,
            copies[0].variable,
            (Related(first_use, f"The host {verb} it here."),),
            (Cure(f"Update only {named}", edits, condition),),
            saves=sum(t.seconds for t in copies) * (1 - share),
        )

    def edits(self, parts: list[_Part], is_local: bool) -> tuple[Edit, ...]:
        """A part that the host writes is fetched too, since it may write only some of it."""
        edits = []
        for site, _, moved in self.updates:
            is_back = moved.direction == "to-host"
            sections = dict.fromkeys(p.section for p in parts if is_back or p.is_written)
            clause = f"{'self' if is_back else 'device'}({', '.join(sections)})"
            edits.append(self.editor.without(site.directive, moved.variable, clause))
        if len({edit.line for edit in edits}) < len(edits):
            return ()
        if self.loop and self.is_fetched and self.is_needed_afterwards(self.loop, is_local):
            if not ((lines := self.loop.lines) and lines.in_block):
                return ()
            file, whole = self.loop.outline.file, f"update self({self.whole})"
            line = self.editor.directive(whole, Pos(file, lines.first))
            edits.append(Edit(file, lines.last + 1, 0, (line,)))
        return tuple(edits)

    def is_needed_afterwards(self, loop: Loop, is_local: bool) -> bool:
        """Whether the host may use the rest after the loop, before a data region brings it back."""
        end = float("inf")
        for directive in self.site.enclosing:
            region = self.run.sites.get(directive.pos[:2])
            if region and self.var in directive.variables("copy", "copyout"):
                end = region.last_line
        uses = (step for step in flattened(loop.outline.steps) if isinstance(step, Use))
        is_used = any(self.is_array(u) and loop.repeat.last_line < u.pos.line <= end for u in uses)
        return is_used or (not is_local and end == float("inf"))


def _is_fixed(expr: ir.Expr, changed: set[str]) -> bool:
    return not any(each.synthetic or each.name in changed for each in ir.free_variables(expr))


def _simplified(expr: ir.Expr) -> ir.Expr:
    value = HostScalars(False).of(expr)
    return (value is not None and to_expr(value, for_launch=False)) or expr


def _typical(expr: ir.Expr | None) -> int:
    """Its value if all its variables were of one size; 0 if it has none."""

    def typical(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Ref) and ir.is_integer(node.type) or isinstance(node, ir.Bound):
            return ir.Const(_TYPICAL, type=ir.LONG)
        return replace(node, type=ir.LONG) if isinstance(node, ir.Binary) else node  # no overflow

    return (expr and ir.constant_of(ir.rewrite(expr, typical))) or 0
