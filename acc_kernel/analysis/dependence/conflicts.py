"""The pairs of accesses that may make one iteration of a loop depend on another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal

from ... import ir
from ..symbolic.accesses import Access, LoopScope, depth_of
from ..symbolic.aliasing import coincide_or_are_apart, is_run
from ..symbolic.places import Element, Follow
from ..symbolic.poly import Monomial
from ..symbolic.state import may_touch
from .equations import Pair
from .solver import different_iterations, example, may_meet, pin_opaque

# For one block of memory in one loop. Past these, the answer is "unknown".
_MOST_PAIRS = 2000
_MOST_PROOFS = 16


@dataclass
class Conflict:
    """`kind` is "alias" between different variables, and "rows" within a table of pointers."""

    scope: LoopScope
    write: Access
    other: Access
    kind: Literal["element", "scalar", "alias", "rows"]
    lowest: int  # the language's first subscript

    @property
    def benign(self) -> bool:
        """The order of the two does not matter, or was left open on purpose."""
        write, other = self.write, self.other
        if write.atomic and other.atomic:
            return True
        uniform = write.value_depth < self.scope.depth and self.kind != "alias"
        return uniform and write.place == other.place and write is other

    @cached_property
    def pair(self) -> Pair:
        return Pair(self.write, self.other, self.scope.depth)

    @cached_property
    def example(self) -> dict[Monomial, int] | None:
        """Two iterations that meet, if some do at every size but the trivial ones."""
        write, other = self.write, self.other
        if self.kind == "alias" or not (write.place.exact and other.place.exact):
            return None
        if not pin_opaque(self.pair) or self.scope.counter in self.pair.pinned:
            return None
        relation = different_iterations(self.pair, self.scope)
        return example(self.pair, relation, self.lowest, hopeful=self.kind == "scalar")

    @property
    def sure(self) -> bool:
        return self._plain() or self.example is not None

    def _plain(self) -> bool:
        """Every iteration makes both accesses, to one and the same place."""
        depth, place = self.scope.depth, self.write.place
        if self.kind == "alias" or place != self.other.place or not place.exact:
            return False
        return all(p.depth < depth for p in place.polys()) and all(
            access.scopes[-1] is self.scope and all(depth_of(c) < depth for c in access.conditions)
            for access in (self.write, self.other)
        )


@dataclass
class Dependences:
    conflicts: list[Conflict] = field(default_factory=list)  # the most telling, for each block
    guards: dict[ir.Expr, None] = field(default_factory=dict)
    unproved: list[Access] = field(default_factory=list)
    guarded: list[Access] = field(default_factory=list)  # proved only where the guards hold
    aliases: list[tuple[Access, Access]] = field(default_factory=list)  # a write, and another block


def find_dependences(
    scope: LoopScope, accesses: Sequence[Access], fortran: bool, rows_apart: bool = False
) -> Dependences:
    """`accesses` are those of the loop to memory that its iterations share.

    `rows_apart` supposes that the pointers of one table all lead to separate memory.
    """
    found = Dependences()
    blocks: dict[object, list[Access]] = {}
    for access in accesses:
        blocks.setdefault(access.place.block(), []).append(access)
    kinds = {key: _kinds(block) for key, block in blocks.items()}
    doubtful: dict[object, None] = {}
    for key, block in blocks.items():
        if not any(access.writes for access in block):
            continue
        guards: dict[ir.Expr, None] = {}
        if conflict := _most_telling(_conflicts(scope, block, guards, int(fortran), rows_apart)):
            found.conflicts.append(conflict)
            doubtful[key] = None
        elif guards:
            found.guards |= guards
            found.guarded += block
        aliases = [
            (other_key, write, other)
            for other_key, others in kinds.items()
            if other_key != key and not _harmless_if_same(scope, block, blocks[other_key])
            for write in kinds[key]
            if write.writes
            for other in others
            if may_touch(write, other, fortran) and not _commute(write, other)
        ]
        if aliases and not _runs_once(scope):
            found.aliases += [(write, other) for _, write, other in aliases]
            news = (both for k, *both in aliases if key not in doubtful or k not in doubtful)
            if both := next(news, None):
                found.conflicts.append(Conflict(scope, both[0], both[1], "alias", int(fortran)))
            doubtful |= dict.fromkeys([key, *(other_key for other_key, _, _ in aliases)])
    found.unproved = [access for key in doubtful for access in blocks[key]]
    return found


def _harmless_if_same(scope: LoopScope, block: list[Access], other: list[Access]) -> bool:
    """`a[i] = b[i]` is independent whether or not two references name one array."""
    a, b = block[0].place, other[0].place
    return coincide_or_are_apart(a, b) and _one_subscript_separates(scope, block + other)


def _kinds(block: list[Access]) -> list[Access]:
    """One access of each kind that the rules on aliasing tell apart."""
    kinds: dict[object, Access] = {}
    for a in block:
        constants = tuple(p.constant for p in a.place.polys())
        key = a.writes, a.place.members, a.expr.type, a.place.vague, a.atomic and a.reduces
        kinds.setdefault((key, None in constants, any(constants), is_run(a)), a)
    return list(kinds.values())


def _most_telling(conflicts: Iterator[Conflict]) -> Conflict | None:
    best = None
    for conflict in islice(conflicts, _MOST_PROOFS):
        if not conflict.benign and conflict.sure:
            return conflict
        if best is None or (best.benign and not conflict.benign):
            best = conflict
    return best


def _commute(a: Access, b: Access) -> bool:
    return a.atomic and b.atomic and a.reduces is not None and a.reduces == b.reduces


def _runs_once(scope: LoopScope) -> bool:
    steps = scope.counter and scope.counter.steps
    span = steps.span.constant if steps and steps.span else None
    return bool(steps) and span is not None and span < abs(steps and steps.stride or 1)


def _conflicts(
    scope: LoopScope,
    block: list[Access],
    guards: dict[ir.Expr, None],
    lowest: int,
    rows_apart: bool,
) -> Iterator[Conflict]:
    if _runs_once(scope) or _one_subscript_separates(scope, block):
        return
    distinct: dict[object, Access] = {}
    for a in block:
        distinct.setdefault((a.place, a.writes, a.scopes, a.conditions, a.atomic, a.reduces), a)
    writes = [a for a in distinct.values() if a.writes]
    reads = [a for a in distinct.values() if not a.writes]
    pairs = [(w, w) for w in writes]
    if len(writes) * len(distinct) > _MOST_PAIRS:
        yield Conflict(scope, writes[0], [*writes, *reads][-1], "element", lowest)
    else:
        pairs += [(w, other) for k, w in enumerate(writes) for other in (*reads, *writes[:k])]
    answers: dict[object, bool] = {}
    for write, other in pairs:
        if _commute(write, other) or not may_touch(write, other, bool(lowest)):
            continue
        pair = Pair(write, other, scope.depth)
        if pair.rows_may_alias() and not rows_apart:
            yield Conflict(scope, write, other, "rows", lowest)
            continue
        key = tuple((a.place, a.scopes, a.conditions) for a in (write, other))
        if key not in answers:
            answers[key] = _may_depend(pair, scope)
            guards |= {} if answers[key] else dict.fromkeys(pair.guards)
        if answers[key]:
            yield Conflict(scope, write, other, "element", lowest)


def _one_subscript_separates(scope: LoopScope, block: list[Access]) -> bool:
    """Whether every access has the same `c*i + d` in the same place: the usual case."""
    counter = scope.counter
    assert counter is not None
    for k, step in enumerate(block[0].place.path):
        later = block[0].place.path[k + 1 :]
        if not isinstance(step, Element) or any(
            isinstance(s, Follow) and not s.exclusive for s in later
        ):
            continue
        if Pair(block[0], block[0], scope.depth).rows_may_alias():
            return False
        steps = [a.place.path[k] if len(a.place.path) > k else None for a in block]
        for d, subscript in enumerate(mine := step.polys()):
            factor, rest = subscript.split(counter)
            if not factor.constant or rest.depth >= scope.depth:
                continue
            if all(
                access.place.path[:k] == block[0].place.path[:k]
                and isinstance(other, Element)
                and (other.subscripts is None) == (step.subscripts is None)
                and len(theirs := other.polys()) == len(mine)
                and theirs[d] == subscript
                for access, other in zip(block, steps, strict=True)
            ):
                return True
    return False


def _may_depend(pair: Pair, scope: LoopScope) -> bool:
    plain = all(p.depth < scope.depth for both in pair.subscripts() for p in both)
    for guess in (False, True):
        known = len(pair.guards)
        equations = pair.equations(guess=guess)
        if scope.counter in pair.pinned or any(gap.constant for gap in equations):
            return False
        conditions = (*pair.first.conditions, *pair.second.conditions)
        if plain and not equations and all(depth_of(c) < scope.depth for c in conditions):
            if pair.first.scopes[-1] is scope is pair.second.scopes[-1]:
                return True
        if guess and len(pair.guards) == known:
            break
        if not may_meet(pair, equations, different_iterations(pair, scope)):
            return False
    return True
