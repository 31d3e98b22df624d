"""From the runtime's evidence back to the analysis, which alone knows the cures.

Both kinds of finding name their region's `symbol`. A `race` has the analysis's own numbers for its
loop and its two accesses. An `alias` says how many `bytes` after the variable the other name lies.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ... import ir
from ...analysis.region import analyse_region
from ...analysis.symbolic.accesses import Access, LoopScope
from ...diagnostics import Cure, Diagnostic, Touch, Witness
from ...ir.program import Unit
from ...schedule.regions import Region, Schedules
from ...settings import Settings
from ...wording import Facts, place
from ..races.cures import EditableRegion
from ..races.gangs import gang_cures
from ..races.loops import check_region, race_between


def explained(
    found: Diagnostic, facts: Facts, units: Sequence[Unit], settings: Settings
) -> list[Diagnostic]:
    """The program may have scribbled on its trace, so evidence that makes no sense is left out."""
    explain = _race if facts["kind"] == "race" else _alias
    try:
        return explain(found, Schedules.link(units, settings).region(facts["symbol"]), facts)
    except (ValueError, LookupError):
        return [found]


def _race(found: Diagnostic, region: Region, facts: Facts) -> list[Diagnostic]:
    loop, one, two = (
        int(facts.get(n, -1)) for n in ("loop_number", "first_access", "second_access")
    )
    run, view = region.facts.run, EditableRegion.of(region)
    first_touch = Touch(found.pos, True, _iteration(facts.get("first", "")))
    second_touch = Touch(
        place(facts, "other"), "writes" in facts, _iteration(facts.get("second", ""))
    )
    witness = Witness(facts["element"], first_touch, second_touch)
    if min(one, two) < 0:
        return [replace(found, witness=witness)]
    write, other = run.accesses[one], run.accesses[two]
    if loop < 0:
        return [replace(found, witness=witness, cures=gang_cures(view, write, other))]
    scopes = [scope for scope in run.counted if scope.statement is run.counted[loop].statement]
    write, other, scope = [
        (first, second, scope)
        for scope in scopes
        for first in _like(write, scope, run.accesses)[:1]
        for second in _like(other, scope, run.accesses)[:1]
    ][0]
    race = race_between(view, scope, write, other, witness)
    if write.name != other.name:
        shared = f"Here `{write.name}` and `{other.name}` share memory. "
        race = _of_aliases(race, shared, write.name, other.name)
    return [race]


def _of_aliases(race: Diagnostic, opening: str, a: str | None, b: str | None) -> Diagnostic:
    apart = Cure(f"Give `{a}` and `{b}` memory of their own")
    return replace(race, message=opening + race.message, cures=(apart, *race.cures[-1:]))


def _iteration(values: str) -> tuple[tuple[str, int], ...]:
    """The runtime lists an iteration as "i=3, j=0"."""
    pairs = (value.partition("=") for value in values.split(", ") if value)
    return tuple((name, int(value)) for name, _, value in pairs)


def _like(like: Access, scope: LoopScope, accesses: Sequence[Access]) -> list[Access]:
    """A routine's loops and accesses are listed once for each call."""
    inside = accesses[scope.entry : scope.exit]
    return [a for a in inside if a.expr is like.expr and a.writes == like.writes]


def _alias(found: Diagnostic, region: Region, given: Facts) -> list[Diagnostic]:
    """The races of the region with one name written in terms of the other, if they are certain."""
    first, second, distance = given["variable"], given["alias"], given["bytes"]
    variables = {variable.var.name: variable.var for variable in region.variables.values()}
    a, b, apart = variables[first], variables[second], int(distance)
    if apart < 0 or (apart == 0 and isinstance(b.type, ir.Array)):
        a, b, apart = b, a, -apart
    types = [v.type for v in (a, b) if isinstance(v.type, ir.Pointer | ir.Array | ir.View)]
    element, other = map(ir.element_of, types)
    size = ir.bytes_in(element)
    if element != other or not size or apart % size or (apart and region.language == "fortran"):
        return [found]
    if region.language == "fortran" and isinstance(a.type, ir.Array) and a.type != b.type:
        return [found]  # their subscripts differ; the runtime has compared those of views
    value: ir.Expr = ir.ref(a)
    if apart:
        moved = ir.Index(value, (ir.integer(apart // size),), type=element)
        value = ir.AddressOf(moved, type=ir.Pointer(element))
    # Only the iterations that this launch has can race.
    sizes: dict[ir.Var, ir.Expr] = {
        var: ir.Const(int(given[f"size.{name}"]), type=var.type)
        for name, var in variables.items()
        if f"size.{name}" in given
    }
    site = replace(region.site, body=ir.substitute(region.body, {**sizes, b: value}))
    linked, view, rules = region.schedules.linked, EditableRegion.of(region), region.facts.rules
    facts = analyse_region(site, linked.effects, rules.shared, region.language, rules.strict)
    pairs = zip(region.facts.loops, facts.loops, strict=True)
    levels = {new: view.parallel[old] for old, new in pairs if old in view.parallel}
    where = "the same memory as" if not apart else f"{apart // size} element(s) further on than"
    races = [
        _of_aliases(race, f"Here `{b.name}` is {where} `{a.name}`. ", a.name, b.name)
        for race in check_region(site, facts, levels, linked.sources)
        if race.code == "race" and race.variable == a.name
    ]
    conflicts = (
        conflict
        for loop in levels
        for conflict in facts.findings(facts.run.loops[loop]).dependences.conflicts
    )
    is_open = any(c.kind != "alias" and not c.benign and c.write.name == a.name for c in conflicts)
    return races or [found] * is_open
