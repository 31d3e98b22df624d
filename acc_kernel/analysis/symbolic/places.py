"""Places in memory, as a variable and a path from it.

`s->rows[i].x[j]` is `s`, Follow, [0], "rows", Follow, [i], "x", Follow, [j].
"""

from __future__ import annotations

from typing import NamedTuple

from ... import ir
from .poly import ZERO, Poly


class Axis(NamedTuple):
    lower: Poly
    extent: Poly | None
    stride: Poly


class Follow(NamedTuple):
    """The step from a pointer or a view to its target, `exclusive` if no other leads there."""

    exclusive: bool
    fortran: bool = False


class Element(NamedTuple):
    """A position in one block of elements. None stands for what is not known.

    `offset` counts scalars or structs. `subscripts` has the slowest dimension first, as `axes` has.
    """

    offset: Poly | None
    subscripts: tuple[Poly, ...] | None
    axes: tuple[Axis, ...] = ()

    def polys(self) -> tuple[Poly, ...]:
        return self.subscripts or ((self.offset,) if self.offset else ())

    def within(self, subscript: Poly, axis: Axis) -> Element:
        offset = self.offset and self.offset + (subscript - axis.lower) * axis.stride
        subscripts = None if self.subscripts is None else (*self.subscripts, subscript)
        return Element(offset, subscripts, (*self.axes, axis))

    def moved(self, count: Poly, stride: Poly, extent: Poly | None = None) -> Element:
        """`count` strides further. Subscripts survive if that cannot run into the next row."""
        if count == ZERO or self.offset is None:
            return self
        subscripts = None
        for d, (at, axis) in enumerate(zip(self.subscripts or (), self.axes, strict=False)):
            whole_row = extent is not None and (at, extent) == (axis.lower, axis.extent)
            if self.subscripts and stride == axis.stride and (d == 0 or whole_row):
                subscripts = (*self.subscripts[:d], at + count, *self.subscripts[d + 1 :])
        return Element(self.offset + count * stride, subscripts, self.axes)


START = Element(ZERO, ())
ANYWHERE = Element(None, None)
Step = Follow | Element | str


class Place(NamedTuple):
    """The storage that `path` reaches from `root`, or some part of it if it is `vague`.

    With no `root` it may be anywhere.
    """

    root: ir.Var | None
    path: tuple[Step, ...] = ()
    vague: bool = False

    @property
    def follows(self) -> list[Follow]:
        return [step for step in self.path if isinstance(step, Follow)]

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(step for step in self.path if isinstance(step, str))

    @property
    def last(self) -> Element | None:
        return self.path[-1] if self.path and isinstance(self.path[-1], Element) else None

    def block(self) -> tuple[object, ...]:
        """The same for two places that differ only in subscripts and in the last members."""
        steps = [step for step in self.path if not isinstance(step, Element)]
        while steps and not isinstance(steps[-1], Follow):
            steps.pop()
        return self.root, *steps

    def polys(self) -> list[Poly]:
        return [p for step in self.path if isinstance(step, Element) for p in step.polys()]

    @property
    def exact(self) -> bool:
        return not self.vague and ANYWHERE not in self.path

    def then(self, step: Step) -> Place:
        if self.vague:
            return WILD if isinstance(step, Follow) else self
        return Place(self.root, (*self.path, step))

    def at(self, element: Element) -> Place:
        """The same place, with `element` as its last step."""
        return self if self.vague else Place(self.root, (*self.path[:-1], element))

    def blurred(self) -> Place:
        """Anywhere in the block that it is in."""
        return (self.at(ANYWHERE) if self.last else self)._replace(vague=True)


WILD = Place(None, vague=True)
