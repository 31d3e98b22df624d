"""The part of a trace that is about the host: its stopwatch, and the samples of its call stack."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

STACK_BYTES = 24  # of a stack's three totals, which its frames follow
_ACTIVITIES = ("code", "directives", "start-up", "allocation", "pinning", "page-faults", "checks")
_OFFSET_BITS = 48  # of a frame, below the number of its object


class Stack(NamedTuple):
    """Totals for the samples with one call stack."""

    frames: tuple[tuple[str, int], ...]  # a file and an offset into it, innermost first
    samples: int
    seconds: float
    in_page_faults: float  # a part of `seconds`


class Sampled(NamedTuple):
    """What the program's first thread did. `runtime/src/core/host_time.h` describes it."""

    spent: dict[str, float]  # seconds by activity
    activity: str  # the last, which took whatever `spent` leaves of the run
    processor: float  # the seconds for which it ran
    queued: float  # and for which it waited for a processor
    stacks: list[Stack]
    objects: list[str]  # the program's executable, then its libraries from `acc cc`


def read(stopwatch: Sequence[int], objects: list[str], records: list[bytes]) -> Sampled | None:
    """None if the stopwatch never started. Like all of a trace, these may be damaged."""
    *times, activity, processor, queued = stopwatch
    if not 0 <= activity < len(_ACTIVITIES) or min(*times, processor, queued) < 0:
        return None
    stacks = []
    for record in records:
        samples, spent, faults, *words = memoryview(record).cast("q")
        pairs = (divmod(word, 1 << _OFFSET_BITS) for word in words)
        frames = tuple((objects[n], offset) for n, offset in pairs if 0 <= n < len(objects))
        if samples > 0 and 0 <= faults <= spent:
            stacks.append(Stack(frames, samples, spent / 1e9, faults / 1e9))
    seconds = {name: each / 1e9 for name, each in zip(_ACTIVITIES, times, strict=True)}
    return Sampled(seconds, _ACTIVITIES[activity], processor / 1e9, queued / 1e9, stacks, objects)
