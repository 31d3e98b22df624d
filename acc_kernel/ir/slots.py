"""The layout of the slots: the 64-bit integers in which the glue tells a launcher about its site.

The inputs of `Site.inputs` follow one another, and the classes here name each one's slots in order.
For `update self(a[2:5]) async(q)` with `double *a`, the glue writes:

    slots[0..2] = a, &a, 8       the operand's address, pointer and element size
    slots[3..6] = 0, 2, 5, 8     its section's array_lower, lower, length and stride
    slots[7]    = q

Each field holds source text: either a slot's name or the value that belongs in that slot. Native
code reads the same layout as `OperandSlots` (clauses.cpp) and `acc_dimension` (acc_launchers.h).
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, islice
from typing import NamedTuple

from .directives import Operand
from .program import Capture, Input
from .types import View


class SectionSlots(NamedTuple):
    array_lower: str  # the first index of the whole array
    lower: str
    length: str
    stride: str  # in bytes


class OperandSlots(NamedTuple):
    # Of the base's first element, which is a pointer's value, or of the base itself if it has no
    # sections. It is 0 if the base is absent or not allocated.
    address: str
    pointer: str  # the address of the pointer or descriptor to attach, or 0
    element_size: str
    sections: Sequence[SectionSlots]  # in the order in which they are written

    def flat(self) -> list[str]:
        return [self.address, self.pointer, self.element_size, *chain(*self.sections)]


class DimensionSlots(NamedTuple):
    lower: str
    extent: str
    stride: str  # in bytes


class CaptureSlots(NamedTuple):
    address: str  # of a view's first element, and 0 if it is absent or not allocated
    dimensions: Sequence[DimensionSlots]  # only a view has any


def operand_slots(spelling: str, first: int, rank: int) -> OperandSlots:
    """`spelling` gives the name of a slot from its number, as `slots[{}]` does."""
    names = map(spelling.format, count(first))
    address, pointer, size = islice(names, 3)
    sections = [SectionSlots(*islice(names, len(SectionSlots._fields))) for _ in range(rank)]
    return OperandSlots(address, pointer, size, sections)


def capture_slots(spelling: str, first: int, rank: int) -> CaptureSlots:
    names, each = map(spelling.format, count(first)), len(DimensionSlots._fields)
    return CaptureSlots(next(names), [DimensionSlots(*islice(names, each)) for _ in range(rank)])


def slot_count(item: Input) -> int:
    if isinstance(item, Operand):
        return len(operand_slots("", 0, len(item.sections)).flat())
    if isinstance(item, Capture) and isinstance(item.var.type, View):
        return 1 + len(DimensionSlots._fields) * item.var.type.rank
    return 1


def placed(inputs: Iterable[Input], first: int = 0) -> Iterator[tuple[Input, int]]:
    """Each input with the number of its first slot."""
    for item in inputs:
        yield item, first
        first += slot_count(item)
