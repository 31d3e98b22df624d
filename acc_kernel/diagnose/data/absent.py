"""Cures for data that a directive needs, and that is not on the device.

    call turn(x, y)          ...          !$acc parallel loop present(src)

The runtime misses `src`, and lists the calls that have led there. Followed outwards through them,
`src` is the caller's `x`. That is where its size is known, and where a clause for it belongs.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ... import ir
from ...analysis.effects import target_of
from ...diagnostics import Cure, Diagnostic, Pos, Related
from ...ir.directives import DATA_CLAUSES
from ...ir.host import Invoke, Use, flattened
from ...ir.program import Site, Unit
from ...wording import Facts, place, places
from ..allocations import allocated_count
from ..edits import Editor
from ..spelling import as_written
from .placing import Procedure, is_sized, names, procedure_at

# A section that we have pieced together may be wrong, or name what is out of scope there.
_UNPROVED = "that section has all the elements that are used"


@dataclass(frozen=True)
class _Holder:
    """A procedure that has the array under `name`, and its line that leads to the finding."""

    procedure: Procedure
    name: str
    pos: Pos
    named_at: Pos | None = None  # where it gets the name that it has further in, if not at `pos`


def with_data_cures(
    found: Diagnostic, facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]
) -> Diagnostic | None:
    """For the findings `not-present` and `unknown-size`. None where no directive has the name."""
    own = procedure_at(found.pos, units)
    site = own and own.site_at(found.pos)
    if not (own and site and found.variable) or site.directive.implied:
        return None
    holders = list(_holders(_Holder(own, found.variable, found.pos), facts, units))
    if renamed := [each for each in holders if each.name != found.variable]:
        name, pos = renamed[-1].name, renamed[-1].named_at or renamed[-1].pos
        message = f"{found.message} Line {pos.line} knows it as `{name}`."
        related = Related(pos, f"`{name}` gets another name here.")
        found = replace(found, message=message, related=(*found.related, related))
    if site.directive.openmp:
        return found
    editor = Editor(sources, own.unit.language, site.directive)
    # To put data on the device for an `update` alone would be of no use.
    users = [each for each in holders if each.pos != found.pos or site.directive.name != "update"]
    cures = [
        next(filter(None, (_in_data_region(each, editor) for each in reversed(holders))), None),
        _on_directive(holders[0], site, editor),
        next(filter(None, (_around(each, editor) for each in reversed(users))), None),
    ]
    is_advised = any(cures) and found.code == "not-present"
    sentences = () if is_advised else (Cure(cure.title) for cure in found.cures)
    return replace(found, cures=(*filter(None, cures), *sentences))


def attaching_cure(facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]) -> Cure | None:
    """For `not-attached`: the member's elements go to the device where their struct does."""
    mapped, pointer = place(facts, "mapped"), facts.get("pointer", "")
    own = procedure_at(mapped, units)
    site = own and own.site_at(mapped)
    if not (own and site) or site.directive.openmp or "absent" not in facts:
        return None
    editor = Editor(sources, own.unit.language, site.directive)
    # The struct may have another name there.
    parent, member = facts.get("mapped_name", ""), pointer.removeprefix(facts["variable"])
    text = parent + member
    if not editor.fortran:
        above = (editor.line(Pos(mapped.file, line)) for line in range(mapped.line, 0, -1))
        if not (count := next(filter(None, (allocated_count(text, each) for each in above)), None)):
            return None
        text += f"[0:{count}]"
    clause = f"{'copyin' if site.directive.name == 'enter data' else 'copy'}({text})"
    title = f"Add `{clause}` to the `{site.directive.name}` of line {mapped.line}"
    return Cure(title, (editor.reword(site.directive, clause),), _UNPROVED)


def _holders(holder: _Holder, facts: Facts, units: Sequence[Unit]) -> Iterator[_Holder]:
    """The holder, and then each name that the array had before it came to the one before."""
    yield holder
    yield from _origins(holder)
    for pos in places(facts, "caller"):
        caller = procedure_at(pos, units)
        if caller and (name := _argument(holder, caller, pos)):
            yield (holder := _Holder(caller, name, pos))
            yield from _origins(holder)


def _origins(holder: _Holder) -> Iterator[_Holder]:
    """After `p = a + 1`, that is `a`."""
    point = holder.procedure.latest_point(holder.name, holder.pos)
    arrays = [v for v in point.targets if not isinstance(v.type, ir.Scalar)] if point else []
    if point and len(arrays) == 1 and arrays[0].name != holder.name:
        yield replace(holder, name=arrays[0].name, named_at=point.pos)


def _argument(callee: _Holder, caller: Procedure, pos: Pos) -> str | None:
    """The variable that the call at `pos` passes for the callee's array."""
    outline, (first, last) = callee.procedure.outline, caller.statement(pos)
    steps = list(flattened(caller.outline.steps))
    uses = (s for s in steps if isinstance(s, Use) and s.mode == "lend")
    lent = [use.var for use in uses if first <= use.pos.line <= last]
    calls = [s for s in steps if isinstance(s, Invoke) and first <= s.pos.line <= last]
    # A generic name or a procedure pointer hides the callee's own.
    for call in (c for c in calls if c.name == outline.name or len(calls) == 1):
        for parameter, argument in zip(outline.parameters, call.arguments, strict=False):
            if parameter and parameter.name.lower() == callee.name.lower():
                # A component cannot be lowered here, but its variable is lent.
                var = target_of(argument)[0] if argument else lent[0] if len(lent) == 1 else None
                return var.name if var else None
    return None


def _section(holder: _Holder, editor: Editor) -> str | None:
    """How a clause names all of it there: as it was allocated, or as another clause does."""
    own, name = holder.procedure, holder.name
    if count := own.allocated_count(name, holder.pos, editor):
        return f"{name}[0:{count}]"
    return own.any_operand(name, holder.pos)


def _in_data_region(holder: _Holder, editor: Editor) -> Cure | None:
    regions = [
        site.directive
        for site in holder.procedure.sites
        if site.directive.name == "data"
        if site.directive.pos.line < holder.pos.line <= site.last_line
    ]
    if not regions or not (text := _section(holder, editor)):
        return None
    title = f"Add `copy({text})` to the `data` of line {regions[0].pos.line}"
    return Cure(title, (editor.reword(regions[0], f"copy({text})"),), _UNPROVED)


def _on_directive(holder: _Holder, site: Site, editor: Editor) -> Cure | None:
    """`copy` does what `present` does wherever that succeeds."""
    directive = site.directive
    given = [
        o for o in directive.operands(*DATA_CLAUSES, "host", "device") if names(o, holder.name)
    ]
    if directive.name == "update" and given:
        added = f"enter data copyin({_section(holder, editor) or as_written(directive, given[0])})"
        return Cure(f"Add `{added}`", (editor.before(directive.pos, added),), _UNPROVED)
    if directive.name != "data" and not site.body:
        return None
    if required := [o for o in given if o in directive.operands("present") and is_sized(o)]:
        written = as_written(directive, required[0])
        clause = f"{'copyin' if required[0].read_only else 'copy'}({written})"
        edit = editor.without(directive, written, clause, but="reduction")
        return Cure(f"Write `{clause}` in place of `present`", (edit,))
    if not (text := _section(holder, editor)):
        return None
    edit = editor.without(directive, holder.name, f"copy({text})", but="reduction")
    return Cure(f"Add `copy({text})` to the directive", (edit,), _UNPROVED)


def _around(holder: _Holder, editor: Editor) -> Cure | None:
    if not (text := _section(holder, editor)):
        return None
    first, last = holder.procedure.extent(holder.pos)
    start, end = Pos(holder.pos.file, first), Pos(holder.pos.file, last + 1)
    edits = (
        editor.before(start, f"enter data copyin({text})"),
        replace(editor.before(start, f"exit data copyout({text})"), line=end.line),
    )
    lines = f"line {first}" if first == last else f"lines {first} to {last}"
    return Cure(f"Put `{text}` on the device for {lines}", edits, _UNPROVED)
