"""What is certain, at one point of a host procedure, about the two copies of each array."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ...analysis.memory.footprints import Key
from ...analysis.memory.spans import Span, without
from ...analysis.symbolic.poly import Poly
from ...diagnostics import Pos
from ...ir.directives import Clause, Directive, Operand
from ..spelling import as_written

# "device" and "host": that copy is the newer one. "unset": the device's was never given a value.
# "garbage": the host's was overwritten with such values.
Kind = Literal["device", "host", "unset", "garbage"]
Queue = Poly | Literal["default", "unknown"] | None  # None is the host's own, synchronous, work
_MOST_PIECES = 8  # for one array


@dataclass(frozen=True)
class Mention:
    directive: Directive
    clause: Clause
    operand: Operand

    @property
    def text(self) -> str:
        return as_written(self.directive, self.operand)


@dataclass(frozen=True)
class Presence:
    span: Span
    structured: int
    dynamic: int
    mention: Mention
    ours: bool  # it was surely absent before, so the counts are complete


@dataclass(frozen=True)
class Difference:
    kind: Kind
    span: Span
    pos: Pos
    used: bool = False  # the device has read what it wrote
    ended: Mention | None = None  # what removed the device's copy, or copied it back
    private: Directive | None = None  # the construct in which this scalar is firstprivate


@dataclass(frozen=True)
class Pending:
    """Queued work that the host has not waited for. Work on `before` comes after it."""

    key: Key
    side: Literal["host", "device"]
    span: Span
    writes: bool
    pos: Pos
    queue: Queue
    queue_text: str
    before: frozenset[Queue]


def may_be_same(a: Queue, b: Queue) -> bool:
    if a is None or b is None:
        return a is b
    return not (isinstance(a, Poly) and isinstance(b, Poly) and (a - b).constant)


@dataclass
class Copies:
    present: dict[Key, Presence] = field(default_factory=dict)
    doubtful: set[Key] = field(default_factory=set)  # it may or may not be present
    differences: dict[Key, tuple[Difference, ...]] = field(default_factory=dict)
    pending: list[Pending] = field(default_factory=list)
    reachable: bool = True

    def fork(self) -> Copies:
        return Copies(
            dict(self.present),
            set(self.doubtful),
            dict(self.differences),
            list(self.pending),
            self.reachable,
        )

    def of(self, key: Key, *kinds: Kind) -> list[Difference]:
        return [d for d in self.differences.get(key, ()) if d.kind in kinds]

    def add(self, key: Key, difference: Difference) -> None:
        others = (d for d in self.differences.get(key, ()) if d != difference)
        self.differences[key] = (*others, difference)[-_MOST_PIECES:]

    def change(self, key: Key, new: Callable[[Difference], Iterable[Difference]]) -> None:
        if key in self.differences:
            self.differences[key] = tuple(n for d in self.differences[key] for n in new(d))

    def settle(self, key: Key, span: Span, *kinds: Kind) -> None:
        """These differences may be gone from `span`, and from all that is inside its elements."""

        def rest(difference: Difference) -> list[Difference]:
            if difference.kind not in kinds:
                return [difference]
            return [replace(difference, span=part) for part in without(difference.span, span)]

        self.change(key, rest)
        for other in [k for k in self.differences if k != key and overlap(k, key)]:
            self.change(other, lambda d: [] if d.kind in kinds else [d])

    def forget(self, which: Callable[[Key], bool], *, presence: bool = False) -> None:
        self.differences = {k: d for k, d in self.differences.items() if not which(k)}
        self.pending = [work for work in self.pending if not which(work.key)]
        if presence:
            self.doubtful.update(filter(which, self.present))
            self.present = {key: p for key, p in self.present.items() if not which(key)}

    def wait(self, queues: Sequence[Queue] | None, by: Queue) -> None:
        """Make `by` wait for these queues, or for all."""
        kept = []
        for work in self.pending:
            waited = queues is None or any(may_be_same(q, b) for q in queues for b in work.before)
            if not waited:
                kept.append(work)
            elif by is not None:
                kept.append(replace(work, before=work.before | {by}))
        self.pending = kept


def overlap(a: Key, b: Key) -> bool:
    return a[0] is b[0] and all(x == y for x, y in zip(a[1], b[1], strict=False))


def joined(states: Sequence[Copies]) -> Copies:
    """What holds on all of these paths."""
    first, *others = [state for state in states if state.reachable] or states[:1]
    for other in others:
        same = {key: p for key, p in first.present.items() if other.present.get(key) == p}
        first.doubtful |= other.doubtful | (first.present.keys() | other.present.keys()) - set(same)
        first.present = same
        first.differences = {
            key: tuple(d for d in mine if d in other.differences.get(key, ()))
            for key, mine in first.differences.items()
        }
        first.pending = [work for work in first.pending if work in other.pending]
    return first
