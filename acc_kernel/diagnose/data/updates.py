"""Where an `update` cures what the runtime found, and how the array is named there.

The runtime knows an array by the name in the clause that mapped it, and its size as a number. The
read that went wrong may be in a procedure that has neither. So the `update` goes to the first of
these places that can name the array: before a call that leads to the read, the outermost first;
before the read; or straight after the write.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ... import ir
from ...diagnostics import Cure, Pos
from ...ir.directives import DATA_CLAUSES, Directive, Operand
from ...ir.host import Use, flattened
from ...ir.program import Unit
from ...ir.show import show
from ...wording import Facts, place, places
from ..edits import Editor
from ..spelling import as_written
from .placing import Procedure, has_size, is_sized, names, procedure_at

_TO_HOST = ("stale-host", "device-write-lost")
_TO_DEVICE = ("stale-device", "never-sent", "host-write-lost")


class _Spot(NamedTuple):
    own: Procedure
    pos: Pos
    is_after: bool = False
    is_call: bool = False


def update_cures(facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]) -> list[Cure]:
    """For a finding of stale or lost values. A name that is only likely gets a second cure too."""
    if facts["kind"] not in (*_TO_HOST, *_TO_DEVICE) or "unmapped.file" in facts:
        return []
    if not (like := next((site.directive for unit in units for site in unit.sites), None)):
        return []
    likely: list[Cure] = []
    for spot in _spots(facts, units):
        own = spot.own
        editor = Editor(sources, own.unit.language, own.sites[0].directive if own.sites else like)
        if text := _known_section(spot, facts, units):
            return [*likely[:1], _cure(spot, text, facts, editor)]
        if not spot.is_call and (text := _likely_section(spot, facts, editor)):
            likely.append(_cure(spot, text, facts, editor))
    return likely[:2]


def _spots(facts: Facts, units: Sequence[Unit]) -> Iterator[_Spot]:
    def at(pos: Pos, is_after: bool = False, is_call: bool = False) -> list[_Spot]:
        own = procedure_at(pos, units)
        return [_Spot(own, pos, is_after, is_call)] if own else []

    # Once a copy has overwritten the values, it is too late to fetch them at the read.
    is_lost = facts["kind"].endswith("lost")
    if not is_lost:
        outwards = at(place(facts, "here"))
        for inner, outer in itertools.pairwise(places(facts, "caller")):
            if (callee := procedure_at(inner, units)) and _reaches_directives(callee):
                break  # the write may come after this call has begun
            outwards += at(outer, is_call=True)
        yield from reversed(outwards)
    yield from at(place(facts, "writer"), is_after=True)
    if not is_lost:  # a routine is not outlined, so for a read in one it is the region that counts
        yield from at(place(facts, "launch"))
    if "update" in facts.get("copy.directive", ""):
        yield from at(place(facts, "copy"))


def _reaches_directives(own: Procedure) -> bool:
    return bool(own.sites) or any(map(own.leads_on, flattened(own.outline.steps)))


def _members(name: str) -> list[str]:
    """Of `s->rows[i].x`, `rows` and `x`."""
    return re.findall(r"(?:->|[.%])\s*(\w+)", name.lower().removesuffix(".data()"))


def _known_section(spot: _Spot, facts: Facts, units: Sequence[Unit]) -> str | None:
    """As a clause of that procedure has it, under a name that the runtime has given."""
    own, pos, mapped = spot.own, spot.pos, facts.get("mapped_name", "")
    is_mapper = own == procedure_at(place(facts, "mapped"), units)
    known = [mapped] if is_mapper or _is_global(facts, units) else []
    if own == procedure_at(place(facts, "writer"), units):
        known.append(facts.get("writer_name", ""))
    if pos == place(facts, "here") and own.region_at(pos):
        known.append(facts.get("variable", ""))
    # A kernel knows `v->x` as `v`, whose own clause does not move it.
    known = [name for name in known if name and not _is_member(own, name, mapped)]
    text = next(filter(None, (own.operand(name, pos) for name in known)), None)
    return text or own.only_operand(pos) or _declared(facts, units)


def _is_member(own: Procedure, name: str, mapped: str) -> bool:
    """Whether the block that is `mapped` is a member of this variable, and not all of it."""
    variables = (capture.var for site in own.sites for capture in site.captures)
    types = (ir.innermost(getattr(v.type, "to", v.type)) for v in variables if v.name == name)
    return bool(_members(mapped)) and any(isinstance(type, ir.Struct) for type in types)


def _likely_section(spot: _Spot, facts: Facts, editor: Editor) -> str | None:
    """By what the spot's own statement uses: the same member, or else its only array."""
    own, pos, members = spot.own, spot.pos, _members(facts.get("mapped_name", ""))
    if region := own.region_at(pos):
        directive = region.directive
        operands = (o for o in directive.operands(*DATA_CLAUSES) if _members(o.base) == members)
        return next((as_written(directive, o) for o in operands if members and is_sized(o)), None)
    steps = flattened(own.outline.steps)
    uses = [s for s in steps if isinstance(s, Use) and s.pos.line == pos.line and s.mode != "lend"]
    uses = [use for use in uses if (use.mode == "write") == spot.is_after]
    if same := [use for use in uses if members and [m.lower() for m in use.members] == members]:
        uses = same
    else:
        uses = [u for u in uses if not u.members and not isinstance(u.var.type, ir.Scalar)]
    if len({use.var for use in uses}) != 1:
        return None
    use = max(uses, key=lambda each: len(each.subscripts))
    mark = "%" if editor.fortran else "->" if isinstance(use.var.type, ir.Pointer) else "."
    name = mark.join((use.var.name, *use.members))
    if editor.fortran or not use.members:
        if has_size(use.var.type):
            return name
    for loop in own.loops_around(pos):
        if loop.var and use.subscripts == (ir.ref(loop.var),) and not editor.fortran:
            if bounds := editor.bounds(loop.pos):
                return f"{name}[{':'.join(bounds)}]"
    return own.any_operand(name, pos) or _element(spot, name, use)


def _element(spot: _Spot, name: str, use: Use) -> str | None:
    """What a statement uses through a pointer, where nothing gives the size of the whole."""
    own, pos, index = spot.own, spot.pos, next(iter(use.subscripts), None)
    if own.unit.language == "fortran" or use.members or len(use.subscripts) != 1 or not index:
        return None
    is_in_loop = own.extent(pos) != own.statement(pos)  # the `update` would stand outside it
    if ir.assigns_or_calls(index) or (is_in_loop and ir.free_variables(index)):
        return None
    return f"{name}[{show(index, own.unit.language)}:1]"


def _cure(spot: _Spot, text: str, facts: Facts, editor: Editor) -> Cure:
    own, pos, to_host = spot.own, spot.pos, facts["kind"] in _TO_HOST
    (first, last), writer = own.extent(pos), place(facts, "writer")
    if writer.file == pos.file and (loop := own.loop_tested_at(pos, writer)):
        first = loop.last_line
    start = Pos(pos.file, last + 1 if spot.is_after else first)
    start = start if spot.is_after or own.region_at(pos) else editor.statement_start(start)
    directive = f"update {'self' if to_host else 'device'}({text})"
    if editor.like.openmp:
        directive = f"target update {'from' if to_host else 'to'}({text})"
    where = "" if pos == place(facts, "here") else f" before line {start.line}"
    where = f" after line {last}" if spot.is_after else where
    return Cure(f"Add `{directive}`{where}", (editor.before(start, directive),))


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
