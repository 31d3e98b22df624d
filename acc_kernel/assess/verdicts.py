"""What analysis knows of a region's one loop, as a verdict and the directive to write.

"parallel" is proved. "parallel if" is proved from conditions that only the user can vouch for.
"not parallel" has a dependence or a jump that is certain, and "not proved" one that is possible.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, get_args

from .. import ir
from ..analysis.dependence.causes import conflict_causes
from ..analysis.dependence.conflicts import Conflict, Dependences, find_dependences
from ..analysis.symbolic.accesses import Access
from ..diagnose.edits import Editor
from ..diagnose.races import cures
from ..diagnose.races.witness import Example, describe
from ..ir.reductions import spell_operator
from ..ir.show import show
from ..schedule.regions import Region
from ..schedule.wording import listed

Kind = Literal["parallel", "parallel if", "not proved", "not analysed", "not parallel"]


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
    return _Judge(region).verdict()


class _Judge:
    def __init__(self, region: Region) -> None:
        self.region, self.language = region, region.language
        self.is_fortran = region.language == "fortran"
        self.loop = next(loop for loop in ir.find(region.body, ir.Loop) if loop.directive)
        self.facts = region.facts.loops[self.loop]
        self.found = region.facts.findings(region.facts.run.loops[self.loop])
        self.clauses: list[str] = []
        self.privates: list[str] = []
        self.conditions: list[str] = []
        self.scratch: list[str] = []  # the arrays among the privates

    def verdict(self) -> Verdict:
        conflicts = self.found.dependences.conflicts
        of_memory = {cause for each in conflicts for cause in conflict_causes(each, self.language)}
        others = [cause.message for cause in self.facts.causes if cause not in of_memory]
        dependences = self._with_rows_apart()
        left = [c for c in dependences.conflicts if c.kind != "alias" and not self._is_cured(c)]
        if others or left:
            scope, scalars = self.found.scope, self.found.scalars
            orders = (scope.jump, scope.moving_bound, scalars.carried, scalars.last_wanted)
            is_certain = any(orders) or any(conflict.sure for conflict in left)
            reasons = dict.fromkeys([*others, *map(self._collision, left)])
            return Verdict("not parallel" if is_certain else "not proved", tuple(reasons))
        if self.scratch:
            self.conditions.append(
                f"each iteration sets the elements of {listed(self.scratch)} that it reads, "
                "and none is read afterwards"
            )
        self._assume_apart(dependences.aliases)
        self.conditions += [f"`{show(guard, self.language)}`" for guard in dependences.guards]
        self._copy_scalars()
        private = [f"private({', '.join(self.privates)})"] if self.privates else []
        sentinel = "!$acc" if self.is_fortran else "#pragma acc"
        directive = " ".join([sentinel, "parallel loop", *private, *self.clauses])
        kind: Kind = "parallel if" if self.conditions else "parallel"
        return Verdict(kind, tuple(dict.fromkeys(self.conditions)), directive, self._routines())

    def _with_rows_apart(self) -> Dependences:
        """The dependences that are left if no two pointers of a table lead to the same memory."""
        found = self.found
        tables = [c.write.name for c in found.dependences.conflicts if c.kind == "rows"]
        self.conditions += [f"the pointers in `{name}` lead to separate memory" for name in tables]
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
            self.clauses.append(clause)
            return True
        operand, is_written_first = cures.private_operand(region, scope, uses) or ("", False)
        if is_written_first:
            self.privates.append(operand)
            self.scratch.append(uses[0].name or operand)
        return is_written_first

    def _collision(self, conflict: Conflict) -> str:
        if conflict.example is None:
            return "; ".join(cause.message for cause in conflict_causes(conflict, self.language))
        example = Example(conflict.pair, conflict.example, self.language)
        return describe(example.witness()) + example.assumption()

    def _assume_apart(self, aliases: list[tuple[Access, Access]]) -> None:
        apart: dict[str, dict[str, None]] = {}
        for pair in aliases:
            written, other = (access.name or "" for access in pair)
            if written == other or not (written and other):
                written, other = (show(access.expr, self.language) for access in pair)
            if written not in apart.get(other, ()):
                apart.setdefault(written, {})[other] = None
        self.conditions += [
            f"`{written}` does not overlap {listed(list(others)).replace('` and `', '` or `')}"
            for written, others in apart.items()
        ]

    def _copy_scalars(self) -> None:
        facts = self.facts
        loops = ir.find(self.region.body, ir.Loop)
        # The specification makes these private with no clause.
        counters = {loop.var for loop in loops} if self.is_fortran else {self.loop.var}
        privates = {var for var in facts.privates if not var.synthetic}
        self.privates += sorted(var.name for var in privates - counters)
        wanted = facts.live_after | {final.var for final in self.region.results.by_launcher}
        if lost := sorted(var.name for var in privates & wanted):
            self.conditions.append(f"nothing needs what the loop leaves in {listed(lost)}")
        self.clauses += [
            f"reduction({spell_operator(op, self.is_fortran)}:{var.name})"
            for var, op in facts.reductions.items()
            if not var.synthetic
        ]

    def _routines(self) -> tuple[str, ...]:
        linked = self.region.schedules.linked
        called = (r for r in linked.reached(self.region.body) if r.pos.file in linked.sources)
        return tuple(dict.fromkeys(r.name for r in called if not r.directive))
