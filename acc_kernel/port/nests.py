"""Whether a loop can run in parallel and, if so, the directives of it and of the loops inside it.

The verdicts are those of `acc assess`. What it leaves to the user is proved here where the whole
program shows it, such as that two pointers come from two allocations. What is still open then is
`unproved`, and only the runs can bear it out.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from .. import ir
from ..analysis.dependence.conflicts import Conflict
from ..analysis.memory.footprints import HostScalars
from ..analysis.symbolic.accesses import Access
from ..analysis.symbolic.poly import Poly, poly
from ..assess.verdicts import Judge, Needs, overlap_conditions
from ..diagnose.edits import Editor
from ..diagnose.races import cures
from ..diagnostics import Edit, Pos
from ..frontend.request import LoopSpan
from ..ir.host import Use
from ..ir.loops import outer_loops
from ..ir.show import show
from ..schedule.plan import WARP
from ..schedule.regions import Region
from ..schedule.wording import listed
from . import leftovers
from .arrays import named
from .pieces import Piece, Schedule
from .sections import Sections
from .survey import Survey
from .touches import Touches, is_deep_copy, shared_accesses

# With fewer gangs than this, most of a GPU's hundred or so processors are idle.
_FEW_GANGS = 64
_FEW_ITERATIONS = 1000  # one core does as many in the time of a launch
_LEAST_SIZE = 2
_SCRATCH = "each iteration sets the elements of `{}` that it reads"


class Unfit(Exception):
    """The statement must stay on the host. Its text is the reason, as a clause."""


@dataclass
class _Level:
    """A parallel loop, with the next parallel ones inside it."""

    loop: ir.Loop
    needs: Needs
    inner: list[_Level] = field(default_factory=list)

    @property
    def tight(self) -> _Level | None:
        """The parallel loop that is its whole body."""
        only = cures.only_loop_in(self.loop)
        return next((each for each in self.inner if each.loop is only), None)


def check_reachable(region: Region) -> None:
    """Raises Unfit if no data clause can give the region what it uses."""
    if deep := next((a for a in region.facts.run.accesses if is_deep_copy(a)), None):
        raise Unfit(f"line {deep.pos.line} follows a pointer that no data clause can name")
    if region.facts.run.output:
        raise Unfit(f"line {region.facts.run.output[0][0].line} prints")


class Nest:
    """`region` is the loop as a `kernels loop`, and the only construct of the survey."""

    def __init__(
        self, survey: Survey, region: Region, span: LoopSpan, spans: Sequence[LoopSpan]
    ) -> None:
        self._survey, self._region, self._span, self._spans = survey, region, span, spans
        self._atomics: dict[Edit, None] = {}
        self._unproved: list[str] = []
        # The loop's own arrays are all that is asked of these, so it stands as a plain piece.
        plain = Piece(span.pos, span.last_line, "parallel loop")
        self._touches = Touches(survey, dict.fromkeys(survey.region_of.values(), plain), set())

    def piece(self) -> Piece:
        """Raises Unfit."""
        region = self._region
        loop = next(loop for loop in ir.find(region.body, ir.Loop) if loop.directive)
        judge = Judge(region, loop)
        needs = judge.needs
        if needs.in_order or not self._are_curable(loop, needs):
            raise Unfit("; ".join(judge.verdict().reasons[:2]))
        check_reachable(region)
        self._name_scratch(needs)
        top = _Level(loop, needs, list(self._levels(loop, needs)))
        chain = _chain(top)
        trips = [_trips(level.loop) for level in chain]
        piece = Piece(
            self._span.pos,
            self._span.last_line,
            "parallel loop",
            tuple(self._schedules(top)),
            frozenset(var.name for var in needs.scratch),
            tuple(self._atomics),
            has_results=bool(needs.reductions),
            is_narrow=len(chain) == 1 and (trips[0] or _FEW_GANGS) < _FEW_GANGS,
        )
        levels = [each for level in chain[-1].inner if _is_long(level) for each in _chain(level)]
        unproved = self._open_conditions(needs, chain + levels)
        return replace(piece, unproved=tuple(dict.fromkeys(unproved)))

    def _are_curable(self, loop: ir.Loop, needs: Needs) -> bool:
        """Notes how each collision is removed: by `atomic`, or by hoping that there is none."""
        site, facts = self._region.site, self._region.facts
        editor = Editor(self._survey.texts, self._region.language, site.directive)
        region = cures.EditableRegion(site, facts, {}, editor)
        for conflict in needs.collisions:
            scope, write = conflict.scope, conflict.write
            uses = cures.uses_around(region, scope, write, conflict.other)
            # A loop that goes over the same elements in each iteration is a loop over time.
            # Bins that a tight nest computes, from real numbers say, may differ in each.
            is_binned = write.reduces and _has_atom(write, "unknown") and cures.only_loop_in(loop)
            if not (_moves(write, scope.depth) or is_binned):
                scratch = cures.can_be_copied(uses) and cures.private_operand(region, scope, uses)
                if not (scratch and (var := write.place.root) and self._is_only_here(var)):
                    return False
                needs.privates[var] = scratch[0]
                needs.scratch.append(var)
                self._unproved.append(_SCRATCH.format(var.name))
                continue
            cure = None if write.call else cures.atomic_update(region, uses)
            if cure and cure.edits:
                self._atomics |= dict.fromkeys(cure.edits)
            elif conflict.sure or (write.conditions and _has_atom(write, "load")):
                # Under a condition, runs that never make the write would seem to bear it out.
                return False
            else:
                self._unproved.append(f"no two iterations meet in `{write.name}`")
        return True

    def _name_scratch(self, needs: Needs) -> None:
        """A private copy of what a pointer leads to gets its section in the user's own words."""
        (file, line, _), last = self._span.pos, self._span.last_line
        procedure = self._survey.procedure_at(file, line)
        for var in (each for each in needs.scratch if isinstance(each.type, ir.Pointer)):
            section = procedure and Sections(self._touches).for_pieces(
                named(var), procedure, line, last
            )
            needs.privates[var] = section.text if section else needs.privates[var]

    def _is_only_here(self, var: ir.Var) -> bool:
        """Whether nothing but this loop uses the array."""
        touches = self._touches
        found = (t for each in self._survey.procedures for t in touches.of(each) if not t.call)
        return not any(
            t.kind != "move" and not t.piece and touches.meets(t, named(var)) for t in found
        )

    def _open_conditions(self, needs: Needs, schedule_levels: Sequence[_Level]) -> Iterator[str]:
        region, span, touches = self._region, self._span, self._touches
        array_of = {id(access): array for array, access in shared_accesses(region)}

        def are_apart(pair: tuple[Access, Access]) -> bool:
            one, other = (array_of.get(id(access)) for access in pair)
            return bool(one and other and touches.aliases.are_apart(one, other))

        yield from self._unproved
        pairs = (pair for level in schedule_levels for pair in level.needs.apart)
        yield from overlap_conditions([p for p in pairs if not are_apart(p)], region.language)
        yield from (each for level in schedule_levels for each in level.needs.assumed)
        yield from _worded(
            [each for level in schedule_levels for each in level.needs.guards], region.language
        )
        procedure = self._survey.procedure_at(span.pos.file, span.pos.line)
        if procedure is None:
            raise Unfit("it is in a lambda, or in a procedure that cannot be followed")
        later = [
            t
            for t in touches.later(procedure, span.pos.line, span.last_line)
            if t.kind != "move" and not t.piece
        ]
        lost = [var for var in needs.scratch if any(touches.meets(t, named(var)) for t in later)]
        for var in (var for var in needs.lost if leftovers.is_used(self._survey, var, procedure)):
            uses = (step for step in procedure.steps if isinstance(step, Use) and step.var is var)
            after = next((use for use in uses if use.pos.line > span.last_line), None)
            if after and after.mode == "read":
                raise Unfit(
                    f"line {after.pos.line} reads what its last iteration leaves in `{var.name}`"
                )
            lost.append(var)
        if lost:
            yield f"nothing needs what it leaves in {listed([var.name for var in lost])}"

    def _levels(self, around: ir.Loop, outer: Needs) -> Iterator[_Level]:
        """The outermost loops in `around` that are parallel, with no more atomics than `outer`."""
        facts = self._region.facts
        is_atomic = self._atomics and not self._unproved
        atomic = {each.write.place.block() for each in outer.collisions if is_atomic}
        for loop in outer_loops(around.body):
            if loop not in facts.loops or self._position(loop) is None:
                continue
            needs, scope = Judge(self._region, loop).needs, facts.run.loops[loop]
            is_tight = loop is cures.only_loop_in(around)
            if is_tight:
                _share_scratch(needs, outer, scope.depth)
            outside = facts.run.accesses[: scope.entry] + facts.run.accesses[scope.exit :]
            lost = {*needs.scratch, *(facts.loops[loop].live_after & facts.loops[loop].privates)}
            leaks = any(not access.writes and access.place.root in lost for access in outside)
            open_ones = [c for c in needs.collisions if c.write.place.block() not in atomic]
            collides = not all(is_tight and _is_hopeful(each, outer) for each in open_ones)
            needs.assumed += [f"no two iterations meet in `{c.write.name}`" for c in open_ones]
            if needs.in_order or collides or leaks:
                yield from self._levels(loop, outer)
            else:
                self._name_scratch(needs)
                yield _Level(loop, needs, list(self._levels(loop, outer)))

    def _position(self, loop: ir.Loop) -> Pos | None:
        """Where the user's text has the loop, if a directive can be put before it."""
        typed = [s.pos for s in self._spans if s.pos[:2] == loop.pos[:2] and s.may_count]
        loops = [
            each for each in ir.find(self._region.body, ir.Loop) if each.pos[:2] == loop.pos[:2]
        ]
        if loop.origin or loop.independent or len(typed) < len(loops):
            return None
        return typed[len(typed) - len(loops) + loops.index(loop)]

    def _schedules(self, top: _Level) -> Iterator[Schedule]:
        """The likeliest comes first: the tight nest, or one loop with the next ones inside it."""
        chain = _chain(top)
        below = [level for level in chain[-1].inner if _is_long(level)]
        shared = [each for level in below for each in _chain(level)]
        names = listed(list(dict.fromkeys(level.loop.var.name for level in below)))
        if chain[1:] or not below:
            yield self._schedule(chain)
            if below:
                yield self._schedule(
                    chain + shared,
                    change=f"{names} is shared out too, as its iterations are independent",
                )
        else:
            yield self._schedule(chain + shared)
            yield self._schedule(
                chain, below, change=f"`seq` keeps the loop over {names} within one thread"
            )
        if (count := _rectangular(chain)) > 1:
            inner = chain[count - 1]
            schedule = self._schedule(
                [inner, *chain[count:]], change=f"`collapse({count})` makes one loop of the nest"
            )
            outer_counters = {level.loop.var for level in chain[:count]}
            if not (set(top.needs.privates) - outer_counters - set(inner.needs.privates)):
                yield schedule._replace(clauses=(f"collapse({count})", *schedule.clauses))

    def _schedule(
        self, marked: Sequence[_Level], in_order: Sequence[_Level] = (), change: str = ""
    ) -> Schedule:
        top, *inner = marked
        texts = [(level, " ".join(["loop", *self._clauses(level, marked)])) for level in inner]
        texts += [(level, "loop seq") for level in in_order]
        placed = ((self._position(level.loop), text) for level, text in texts)
        return Schedule(
            self._clauses(top, marked), tuple((p, text) for p, text in placed if p), change
        )

    def _clauses(self, level: _Level, marked: Sequence[_Level]) -> tuple[str, ...]:
        """A variable that only marked loops inside it use is private to those, and not to it."""
        run = self._region.facts.run
        scope = run.loops[level.loop]
        inner = [
            (run.loops[each.loop], each)
            for each in marked
            if scope in run.loops[each.loop].nest()[:-1]
        ]

        def is_theirs(access: Access) -> bool:
            var = access.place.root
            return any(
                (var in each.needs.privates or var is each.loop.var)
                and (own in access.scopes or access.counts and access.statement is each.loop)
                for own, each in inner
            )

        accesses = run.accesses[scope.entry : scope.exit]
        used = {access.place.root for access in accesses if not is_theirs(access)}
        privates = [text for var, text in level.needs.privates.items() if var in used]
        return (*([f"private({', '.join(privates)})"] if privates else []), *level.needs.reductions)


def _moves(access: Access, depth: int) -> bool:
    return any(_moves_with(each, depth) for each in access.place.polys())


def _moves_with(subscript: Poly, depth: int) -> bool:
    """Whether it depends on the loop at that depth, if only through the bounds of inner loops."""
    return any(
        atom.depth == depth
        or any(_moves_with(bound, depth) for bound in (atom.steps.polys() if atom.steps else ()))
        for atom in subscript.all_atoms()
        if atom.depth >= depth
    )


def _share_scratch(needs: Needs, outer: Needs, depth: int) -> None:
    """What is taken for scratch space of a loop is so too of the loop that is its whole body."""
    for conflict in list(needs.collisions):
        var = conflict.write.place.root
        if var and var in outer.scratch and not _moves(conflict.write, depth):
            needs.collisions.remove(conflict)
            needs.privates[var] = outer.privates[var]
            needs.scratch.append(var)
            needs.assumed.append(_SCRATCH.format(var.name))


def _has_atom(access: Access, op: str) -> bool:
    """Whether a subscript has a value of that kind, which varies in the loops."""
    atoms = (atom for each in access.place.polys() for atom in each.all_atoms())
    return any(atom.op == op and atom.depth for atom in atoms)


def _is_hopeful(conflict: Conflict, outer: Needs) -> bool:
    """Whether it is likely only beyond the solver.

    Both subscripts have the counter, and are plain formulas or taken on trust in the outer loop.
    """
    subscripts = [access.place.polys() for access in (conflict.write, conflict.other)]
    atoms = [{atom for each in polys for atom in each.all_atoms()} for polys in subscripts]
    is_formula = all(atom.op == "counter" or not atom.depth for each in atoms for atom in each)
    is_trusted = any(each.write is conflict.write for each in outer.collisions)
    has_counter = all(conflict.scope.counter in each for each in atoms)
    return (is_formula or is_trusted) and has_counter and not conflict.sure


def _chain(top: _Level) -> list[_Level]:
    """The tight nest that starts here. Short innermost loops are better left to each thread."""
    chain = [top]
    while tight := chain[-1].tight:
        # An inner loop that sums for its outer loop alone is no part of a grid.
        if not set(tight.needs.reductions) <= set(top.needs.reductions):
            break
        chain.append(tight)
    while chain[1:] and not _is_long(chain[-1]):
        chain.pop()
    return chain


def _rectangular(chain: Sequence[_Level]) -> int:
    """How many of the loops have bounds that do not depend on each other."""
    counters = {level.loop.var for level in chain}
    loops = (level.loop for level in chain)
    bounds = ((loop.start, loop.stop, loop.step) for loop in loops)
    fixed = (
        not any(counters.intersection(ir.free_variables(b)) or ir.find(b, ir.Index) for b in each)
        for each in bounds
    )
    return len(list(itertools.takewhile(bool, fixed)))


def _is_long(level: _Level) -> bool:
    """Whether it, or a parallel loop inside it, may have a warp's worth of iterations."""
    return (_trips(level.loop) or WARP) >= WARP or any(map(_is_long, level.inner))


def _trips(loop: ir.Loop) -> int | None:
    start, stop, step = map(ir.constant_of, (loop.start, loop.stop, loop.step))
    if start is None or stop is None or not step:
        return None
    return max(1, abs(stop - start) // abs(step) + (loop.compare in ("<=", ">=", "do")))


def _worded(guards: Sequence[ir.Expr], language: ir.Language) -> Iterator[str]:
    """A proof often needs many bounds, such as `0 <= nx+7`, that all say: no size is tiny."""
    sizes: dict[str, None] = {}
    for guard in guards:
        if _holds_for_sizes(guard):
            sizes |= dict.fromkeys(var.name for var in ir.free_variables(guard))
        else:
            yield f"`{show(guard, language)}`"
    if sizes:
        yield f"{listed(sorted(sizes))} {'is' if len(sizes) == 1 else 'are'} at least {_LEAST_SIZE}"


def _holds_for_sizes(guard: ir.Expr) -> bool:
    if not isinstance(guard, ir.Binary) or guard.op not in ("<=", "<") or ir.find(guard, ir.Member):
        return False
    scalars = HostScalars(False)
    left, right = scalars.of(guard.left), scalars.of(guard.right)
    if left is None or right is None:
        return False
    gap = right - left - int(guard.op == "<")
    terms = gap.map(lambda atom: poly(atom) + _LEAST_SIZE).terms
    return all(atom.op == "unknown" for atom in gap.atoms()) and min(terms.values(), default=0) >= 0


def is_small(region: Region) -> bool:
    """Whether its loops are known to be so short that no launch could pay."""
    trips = [_trips(loop) for loop in region.facts.run.loops]
    return (
        not ir.find(region.body, ir.While)
        and all(trips)
        and math.prod(filter(None, trips)) < _FEW_ITERATIONS
    )
