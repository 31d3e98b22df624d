"""Runs a program with its directives ignored, to learn its shapes and dependences."""

import operator
from collections import defaultdict
from dataclasses import dataclass, field

from .memory import Invalid, Touches, require
from .model import Array, Element, Name, Op

# Whole numbers up to here are exact in a `float`, with room for a sum that is taken in any order.
LARGEST = 1 << 18
# Generating a program must cost much less than compiling it.
MOST_ITERATIONS = 2500

OPERATORS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul},
    **{"/": operator.floordiv, "%": operator.mod, "max": max, "min": min},
    **{"<": operator.lt, ">": operator.gt, "==": operator.eq, "!=": operator.ne},
    "&&": lambda left, right: int(bool(left and right)),
    "||": lambda left, right: int(bool(left or right)),
}


@dataclass
class Facts:
    shapes: dict = field(default_factory=dict)  # of each array and view: the least that will do
    # By the `id` of a loop: the arrays in which one of its iterations depends on another.
    carried: dict = field(default_factory=lambda: defaultdict(set))


@dataclass(frozen=True)
class Place:
    """What the name of an array or a view stands for."""

    array: Array
    offset: int = 0
    stride: int = 1
    chain: tuple = ()  # the views that lead to it, outermost first

    def cell(self, first, *others):
        return (self.array.name, self.offset + self.stride * first, *others)


class Sequential:
    """Each kind of statement has a method of its name. `shapes` is from an earlier run, if any."""

    def __init__(self, program, shapes=None):
        self.program = program
        self.facts = Facts(shapes or {})
        self.measuring = not shapes
        self.places = {array.name: Place(array) for array in program.arrays}
        for array in program.arrays:
            least = [1, 2] if array.has_members else [1] * array.rank
            self.facts.shapes.setdefault(array.name, least)
        self.values, self.touches, self.iterations = {}, Touches(), 0
        self.by_argument = defaultdict(Touches)
        self.scalars = self.new_scalars()  # one that has no defined value is missing

    def new_scalars(self):
        initial = {scalar.name: scalar.initial for scalar in self.program.scalars}
        return dict(self.program.parameters) | initial

    def forget(self, scalars):
        for name in scalars:
            self.scalars.pop(name, None)

    def run(self, body):
        for statement in body:
            getattr(self, type(statement).__name__.lower() + "_")(statement)

    def value(self, node):
        kind = type(node)
        if kind is int:
            return node
        if kind is Name:
            if node.name not in self.scalars:
                raise Invalid("a scalar has no defined value")
            return self.scalars[node.name]
        if kind is Element:
            return self.load(node.name, self.touch(node, "reads"))
        assert kind is Op
        left = self.value(node.left)
        if node.operator == "&&" and not left and self.program.language != "fortran":
            return 0
        return self.combine(node.operator, left, self.value(node.right))

    def combine(self, operation, left, right):
        if operation in "/%":
            require(left >= 0 and right > 0, "languages differ on this division")
        result = OPERATORS[operation](left, right)
        if not 0 <= result < LARGEST:
            require(abs(result) < LARGEST and not self.program.is_unsigned, "inexact")
        return result

    def load(self, name, cell):
        known = self.values.get(cell)
        return self.places[name].array.initial(*cell[1:]) if known is None else known

    def touch(self, element, how):
        """Gives an element's cell, and notes it among the `reads`, `writes` or `atomics`."""
        require(element.name in self.places, "an array is not declared")
        place = self.places[element.name]
        subscripts = [self.value(each) for each in element.subscripts]
        require(min(subscripts) >= 0, "out-of-bounds")
        cell = self.locate(element.name, subscripts, how)
        getattr(self.touches, how).add(cell)
        if self.measuring:
            self.grow(element.name, subscripts)
            if place.chain:
                getattr(self.by_argument[place.chain[0].name], how).add(cell)
        return cell

    def locate(self, name, subscripts, how):
        return self.places[name].cell(*subscripts)

    def grow(self, name, subscripts):
        shape, place = self.facts.shapes[name], self.places[name]
        shape[:] = [max(size, each + 1) for size, each in zip(shape, subscripts, strict=True)]
        if place.chain:
            view = place.chain[-1]
            self.grow(view.base, [self.value(view.offset) + view.stride * subscripts[0]])

    def assign_(self, node):
        value, target = self.value(node.value), node.target
        if isinstance(target, Name):
            if node.operator:
                value = self.combine(node.operator, self.value(target), value)
            self.scalars[target.name] = value
            return
        if node.operator:
            old = self.load(target.name, self.touch(target, "atomics" if node.atomic else "reads"))
            value = self.combine(node.operator, old, value)
        self.values[self.touch(target, "atomics" if node.atomic else "writes")] = value

    def if_(self, node):
        if self.value(node.condition):
            self.run(node.body)

    def loop_(self, node):
        first, last, step = map(self.value, (node.first, node.last, node.step))
        require(step and (step < 0) == node.descends, "the step goes the wrong way")
        trips = range(first, last + (1 if step > 0 else -1), step)
        self.iterations += len(trips)
        require(self.iterations < MOST_ITERATIONS, "too long")
        outer, earlier = self.touches, Touches()
        for self.scalars[node.counter] in trips:
            self.touches = Touches()
            self.iteration(node)
            self.facts.carried[id(node)] |= {cell[0] for cell in self.touches.conflicts(earlier)}
            earlier.add(self.touches)
        outer.add(earlier)
        self.touches = outer
        self.scalars[node.counter] = end = first + step * len(trips)
        if self.program.is_unsigned and end < 0:
            require(self.program.wraps(node), "an unsigned counter never gets below its bound")
        if self.program.local_counters or (self.program.is_unsigned and end < 0):
            self.forget([node.counter])

    def iteration(self, loop):
        self.run(loop.body)

    def region_(self, node):
        self.run(node.body)

    def data_(self, node):
        self.run(node.body)

    def directive_(self, node):
        pass

    def bind(self, views):
        for view in views:
            require(view.base in self.places, "an array is not declared")
            base = self.places[view.base]
            offset = base.offset + base.stride * self.value(view.offset)
            stride = base.stride * view.stride
            self.places[view.name] = Place(base.array, offset, stride, (*base.chain, view))
            is_whole = view.form == "reference"
            self.facts.shapes.setdefault(
                view.name, self.facts.shapes[view.base] if is_whole else [1]
            )
            self.grow(view.name, [0])

    def alias_(self, node):
        self.bind(node.views)
        self.run(node.body)
        for view in node.views:
            del self.places[view.name]

    def call_(self, node):
        callers, self.scalars = self.scalars, self.new_scalars()
        self.bind(node.views)
        self.run(node.body)
        self.scalars = callers
        for view in node.views:
            if self.program.language == "fortran":  # its rule holds for elements that go unused too
                self.by_argument[view.name].reads.update(self.cells(view.name)[:: view.stride])
            del self.places[view.name]
        for view in node.views:
            for other in node.views:
                if view.is_exclusive and other is not view:
                    mine, theirs = self.by_argument[view.name], self.by_argument[other.name]
                    shared = mine.conflicts(theirs) | mine.atomics & theirs.atomics
                    require(not shared, "arguments alias")

    def cells(self, name):
        """Those of an array, or of a view together with its gaps."""
        require(name in self.places, "an array is not declared")
        place, (rows, *columns) = self.places[name], self.facts.shapes[name]
        if columns:
            return [(name, row, column) for row in range(rows) for column in range(*columns)]
        span = range(place.offset, place.offset + place.stride * (rows - 1) + 1)
        return [(place.array.name, each) for each in span]

    def print_(self, node):
        pass


def measure(program):
    run = Sequential(program)
    run.run(program.body)
    return run.facts
