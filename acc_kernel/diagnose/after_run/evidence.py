"""From the runtime's evidence back to the analysis, which alone knows the cures.

race SITE LOOP ACCESS ACCESS 1,i=3,j=0 0,i=4,j=0 a[17]      (1: that iteration writes)
alias SITE a b BYTES                                        (`b` is that far after `a`)
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ... import ir
from ...analysis.region import analyse_region
from ...analysis.symbolic.accesses import Access, LoopScope
from ...diagnostics import Cure, Diagnostic, Pos, Touch, Witness
from ...ir.program import Unit
from ...schedule.regions import Region, Schedules
from ...settings import Settings
from ..edits import Editor
from ..races.cures import EditableRegion
from ..races.gangs import gang_cures
from ..races.loops import check_region, race_between


def explained(found: Diagnostic, units: Sequence[Unit], settings: Settings) -> list[Diagnostic]:
    """The program may have scribbled on its trace, so evidence that makes no sense is left out."""
    kind, symbol, rest = [*found.evidence.split(" ", 2), "", ""][:3]
    schedules = Schedules.link(units, settings)
    for unit in schedules.linked.units:
        for site in (s for s in unit.sites if s.symbol == symbol and s.body):
            region = Region(site, unit.language, schedules)
            try:
                return _race(found, region, rest) if kind == "race" else _alias(found, region, rest)
            except (ValueError, LookupError):
                break
    return [found]


def _editable(region: Region) -> EditableRegion:
    editor = Editor(region.schedules.linked.sources, region.language, region.site.directive)
    return EditableRegion(region.site, region.facts, region.concurrency().parallel, editor)


def _race(found: Diagnostic, region: Region, evidence: str) -> list[Diagnostic]:
    loop, one, two, *touches, element = evidence.split(" ", 5)
    run, view = region.facts.run, _editable(region)
    places = found.pos, found.related[0].pos
    witness = Witness(element, *map(_touch, touches, places))
    if min(int(one), int(two)) < 0:
        return [replace(found, witness=witness)]
    write, other = run.accesses[int(one)], run.accesses[int(two)]
    if int(loop) < 0:
        return [replace(found, witness=witness, cures=gang_cures(view, write, other))]
    scopes = [scope for scope in run.counted if scope.statement is run.counted[int(loop)].statement]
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


def _touch(text: str, pos: Pos) -> Touch:
    writes, *values = text.split(",")
    pairs = (value.partition("=") for value in values if value)
    return Touch(pos, writes == "1", tuple((name, int(value)) for name, _, value in pairs))


def _like(like: Access, scope: LoopScope, accesses: Sequence[Access]) -> list[Access]:
    """A routine's loops and accesses are listed once for each call."""
    inside = accesses[scope.entry : scope.exit]
    return [a for a in inside if a.expr is like.expr and a.writes == like.writes]


def _alias(found: Diagnostic, region: Region, evidence: str) -> list[Diagnostic]:
    """The races of the region with one name written in terms of the other, if they are certain."""
    first, second, distance = evidence.split()
    variables = {variable.var.name: variable.var for variable in region.variables.values()}
    a, b, apart = variables[first], variables[second], int(distance)
    if apart < 0 or (apart == 0 and isinstance(b.type, ir.Array)):
        a, b, apart = b, a, -apart
    types = [v.type for v in (a, b) if isinstance(v.type, ir.Pointer | ir.Array | ir.View)]
    element, other = map(ir.element_of, types)
    size = ir.constant_of(ir.size_of(element))
    if element != other or not size or apart % size or (apart and region.language == "fortran"):
        return [found]
    if region.language == "fortran" and isinstance(a.type, ir.Array) and a.type != b.type:
        return [found]  # their subscripts differ; the runtime has compared those of views
    value: ir.Expr = ir.ref(a)
    if apart:
        moved = ir.Index(value, (ir.integer(apart // size),), type=element)
        value = ir.AddressOf(moved, type=ir.Pointer(element))
    site = replace(region.site, body=ir.substitute(region.body, {b: value}))
    linked, view, rules = region.schedules.linked, _editable(region), region.facts.rules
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
