"""What analysis knows of a region's one loop, as a verdict and the directive to write.

"parallel" is proved. "parallel if" is proved from conditions that only the user can vouch for.
"not parallel" has a dependence or a jump that is certain, and "not proved" one that is possible.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from .. import ir
from ..analysis.dependence.causes import conflict_causes
from ..analysis.dependence.conflicts import Conflict, Dependences, find_dependences
from ..analysis.symbolic.accesses import Access
from ..analysis.symbolic.reductions import SECOND_RUN
from ..diagnose.edits import Editor
from ..diagnose.races import cures
from ..diagnose.races.witness import Example, describe
from ..ir.reductions import spell_operator
from ..ir.show import show
from ..schedule.regions import Region
from ..schedule.wording import listed

Kind = Literal["parallel", "parallel if", "not proved", "not analysed", "not parallel"]


@dataclass
class Needs:
    """What a loop needs in order to be parallel. A verdict says it in words."""

    privates: dict[ir.Var, str] = field(default_factory=dict)  # each with its operand
    reductions: list[str] = field(default_factory=list)  # clauses
    scratch: list[ir.Var] = field(default_factory=list)  # the arrays among the privates
    lost: list[ir.Var] = field(default_factory=list)  # private, though they may be read afterwards
    apart: list[tuple[Access, Access]] = field(default_factory=list)  # these must not overlap
    guards: list[ir.Expr] = field(default_factory=list)  # that the proof rests on
    assumed: list[str] = field(default_factory=list)  # the other conditions
    collisions: list[Conflict] = field(default_factory=list)  # that no clause removes
    in_order: bool = False  # something besides collisions orders the iterations


@dataclass(frozen=True)
class Verdict:
    kind: Kind
    reasons: tuple[str, ...] = ()  # clauses: the conditions, or what stands in the way
    directive: str = ""  # empty unless it is parallel
    routines: tuple[str, ...] = ()  # that it calls, and that have no `routine` directive

    @property
    def doubt(self) -> int:
        return get_args(Kind).index(self.kind)


def verdict_on(region: Region) -> Verdict:
    """The region is a `kernels loop`."""
    loop = next(loop for loop in ir.find(region.body, ir.Loop) if loop.directive)
    return Judge(region, loop).verdict()


def overlap_conditions(pairs: Sequence[tuple[Access, Access]], language: ir.Language) -> list[str]:
    apart: dict[str, dict[str, None]] = {}
    shifted = set()  # the names of the pairs whose subscripts differ
    for pair in pairs:
        written, other = (access.name or "" for access in pair)
        if written == other or not (written and other):
            written, other = (show(access.expr, language) for access in pair)
        if written not in apart.get(other, ()):
            apart.setdefault(written, {})[other] = None
        if not _is_in_step(*pair):
            shifted |= {(written, other), (other, written)}
    conditions = []
    for written, others in apart.items():
        if names := [other for other in others if (written, other) in shifted]:
            conditions.append(f"`{written}` does not overlap {_either(names)}")
        if names := [other for other in others if (written, other) not in shifted]:
            conditions.append(f"`{written}` overlaps {_either(names)} exactly or not at all")
    return conditions


def _is_in_step(one: Access, other: Access) -> bool:
    """Whether they are of one element if their pointers are equal, as in `x[i] = y[i]`."""
    places = one.place, other.place
    is_plain = not any(place.vague for place in places)
    return is_plain and one.place.path == other.place.path and one.expr.type == other.expr.type


def _either(names: Sequence[str]) -> str:
    return listed(names).replace("` and `", "` or `")


class Judge:
    """Of one loop in a `kernels` region, the loops around it being fixed."""

    def __init__(self, region: Region, loop: ir.Loop) -> None:
        self.region, self.language, self.loop = region, region.language, loop
        self.is_fortran = region.language == "fortran"
        self.facts = region.facts.loops[loop]
        self.found = region.facts.findings(region.facts.run.loops[loop])
        conflicts = self.found.dependences.conflicts
        of_memory = {cause for each in conflicts for cause in conflict_causes(each, self.language)}
        self._orders = [cause.message for cause in self.facts.causes if cause not in of_memory]
        # A front end wraps a `for` that it cannot count in a `seq` loop of one trip.
        self._is_counted = not (loop.directive and loop.directive.get("seq"))
        needs = self.needs = Needs(in_order=bool(self._orders) or not self._is_counted)
        dependences = self._with_rows_apart()
        of_one_block = (each for each in dependences.conflicts if each.kind != "alias")
        needs.collisions = [each for each in of_one_block if not self._is_cured(each)]
        needs.apart = dependences.aliases
        needs.guards = list(dependences.guards)
        self._copy_scalars()

    def verdict(self) -> Verdict:
        needs = self.needs
        if not self._is_counted:
            return Verdict("not analysed", ("its iterations cannot be counted beforehand",))
        if needs.in_order or needs.collisions:
            scope, scalars = self.found.scope, self.found.scalars
            orders = (scope.jump, scope.moving_bound, scalars.carried, scalars.last_wanted)
            is_certain = any(orders) or any(conflict.sure for conflict in needs.collisions)
            reasons = dict.fromkeys([*self._orders, *map(self._collision, needs.collisions)])
            return Verdict("not parallel" if is_certain else "not proved", tuple(reasons))
        conditions = []
        if scratch := [var.name for var in needs.scratch]:
            conditions.append(
                f"each iteration sets the elements of {listed(scratch)} that it reads, "
                "and none is read afterwards"
            )
        conditions += [*overlap_conditions(needs.apart, self.language), *needs.assumed]
        conditions += [f"`{show(guard, self.language)}`" for guard in needs.guards]
        if lost := [var.name for var in needs.lost]:
            conditions.append(f"nothing needs what the loop leaves in {listed(lost)}")
        private = [f"private({', '.join(needs.privates.values())})"] if needs.privates else []
        sentinel = "!$acc" if self.is_fortran else "#pragma acc"
        directive = " ".join([sentinel, "parallel loop", *private, *needs.reductions])
        kind: Kind = "parallel if" if conditions else "parallel"
        return Verdict(kind, tuple(dict.fromkeys(conditions)), directive, self._routines())

    def _with_rows_apart(self) -> Dependences:
        """The dependences that are left if no two pointers of a table lead to the same memory."""
        found = self.found
        tables = [c.write.name for c in found.dependences.conflicts if c.kind == "rows"]
        self.needs.assumed += [f"the pointers in `{n}` lead to separate memory" for n in tables]
        if not tables:
            return found.dependences
        accesses = found.memory + found.scalars.in_memory
        return find_dependences(found.scope, accesses, self.is_fortran, rows_apart=True)

    def _is_cured(self, conflict: Conflict) -> bool:
        """Adds the clause that gives each iteration its own copy, if one removes the conflict."""
        site, scope = self.region.site, conflict.scope
        editor = Editor({}, self.language, site.directive)
        region = cures.EditableRegion(site, self.region.facts, {}, editor)
        uses = cures.uses_around(region, scope, conflict.write, conflict.other)
        block = [a for a in self.found.memory if a.place.block() == conflict.write.place.block()]
        # A clause copies the whole variable, and the loop must reach it by no other name.
        if conflict.kind != "element" or len(uses) < len(block) or not cures.can_be_copied(uses):
            return False
        if clause := cures.reduction_clause(region, scope, uses):
            self.needs.reductions.append(clause)
            return True
        operand, is_written_first = cures.private_operand(region, scope, uses) or ("", False)
        if is_written_first and (var := uses[0].place.root):
            self.needs.privates[var] = operand
            self.needs.scratch.append(var)
        return is_written_first

    def _collision(self, conflict: Conflict) -> str:
        if conflict.example is None:
            return "; ".join(cause.message for cause in conflict_causes(conflict, self.language))
        example = Example(conflict.pair, conflict.example, self.language)
        return describe(example.witness()) + example.assumption()

    def _copy_scalars(self) -> None:
        facts, needs = self.facts, self.needs
        loops = ir.find(self.region.body, ir.Loop)
        # The specification makes these private with no clause.
        counters = {loop.var for loop in loops} if self.is_fortran else {self.loop.var}
        privates = {var for var in facts.privates if not var.synthetic}
        needs.privates |= {var: var.name for var in ir.in_order(privates - counters)}
        wanted = facts.live_after | {final.var for final in self.region.results.by_launcher}
        needs.lost = ir.in_order(privates & wanted)
        needs.reductions += [
            f"reduction({spell_operator(op, self.is_fortran)}:{var.name})"
            for var, op in facts.reductions.items()
            if not var.synthetic
        ]
        # A clause would give up the second run with which `kernels` keeps the order after a NaN.
        if any(loop.origin == SECOND_RUN and loop.pos == self.loop.pos for loop in loops):
            extremes = [var.name for var, op in facts.reductions.items() if op in ("max", "min")]
            needs.assumed += [f"no NaN is compared with {_either(extremes)}"] if extremes else []

    def _routines(self) -> tuple[str, ...]:
        linked = self.region.schedules.linked
        called = (r for r in linked.reached(self.region.body) if r.pos.file in linked.sources)
        return tuple(dict.fromkeys(r.name for r in called if not r.directive))
