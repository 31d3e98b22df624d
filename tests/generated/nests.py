"""Proposes the sequential code of a region: loops, guards, subscripts and assignments."""

from .model import Array, Assign, Element, If, Loop, Name, Op

n, m, step, back, shift = map(Name, ("n", "m", "step", "back", "shift"))
i, j, k, t, u, last = map(Name, ("i", "j", "k", "t", "u", "last"))
# Each of these scalars is always combined by the same operator.
ACCUMULATORS = {"total": "+", "most": "max", "least": "min", "every": "&&", "some": "||"}


class Nests:
    """`arrays` maps the names that the code may use to the arrays behind them."""

    def __init__(self, rng, arrays: dict[str, Array], outer=()):
        self.rng, self.arrays = rng, arrays
        self.outer = outer  # the counters of the host's loops
        self.ordinary = [name for name in arrays if name not in ("place", "work", "e")]
        self.needs = []  # the conditions that keep the latest subscripts from being negative
        self.target = rng.choice(self.ordinary)

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *choices):
        return self.rng.choice(choices)

    def region(self):
        shapes = [self.flat] * 5 + [self.tight] * 4 + [self.rows] * 3
        shapes += [self.repeated, self.repeated, self.several, self.recurrence, self.tree]
        shapes += [self.scratch] * 4 if "work" in self.arrays else []
        return tuple(self.rng.choice(shapes)())

    def flat(self):
        return [self.loop(i, n, self.statements([i]))]

    def tight(self):
        if self.chance(0.15):
            innermost = self.loop(k, 2, self.statements([i, j]))
            return [self.loop(i, n, [self.loop(j, m, [innermost])])]
        return [self.loop(i, n, [self.loop(j, self.pick(m, m, m, i), self.statements([i, j]))])]

    def rows(self):
        """Code around an inner loop, which often sums a row."""
        if self.chance(0.3):
            inner = self.loop(j, m, self.statements([i, j]))
            return [self.loop(i, n, [self.store([i]), inner, self.store([i])][self.pick(0, 1) :])]
        combine = Assign(
            u, self.value([i, j]), self.pick("+", "+", "max"), spelling=self.spelling()
        )
        inner = self.loop(j, self.pick(m, m, i), [self.guarded(combine, [i, j])])
        return [self.loop(i, n, [Assign(u, self.pick(0, 1, i)), inner, self.store([i], u)])]

    def repeated(self):
        """A short loop, usually sequential, around others."""
        body = self.flat()
        if self.chance(0.5):
            self.target = self.rng.choice(self.ordinary)
            body += [self.store([k])] * self.pick(0, 1) + self.flat()
        return [Loop("k", 0, self.pick(1, 2, step), 1, tuple(body))]

    def several(self):
        first = self.pick(self.flat, self.rows)()
        between = self.pick([], [Assign(t, n + 1)], [self.store([])])
        self.target = self.rng.choice(self.ordinary)
        return first + between + self.flat()

    def recurrence(self):
        """A tight nest in which exactly one of the loops carries a dependence."""
        before = self.pick((i, j - 1), (i, j - 1), (i - 1, j))
        here, there = (self.grid(self.target, *each) for each in ((i, j), before))
        inner = Loop("j", 1, m - 1, 1, (Assign(here, there + self.pick(1, i, j)),))
        return [Loop("i", 1, n - 1, 1, (inner,))]

    def tree(self):
        """One level of a tree reduction: the run-time step decides how far the loop reaches."""
        here, there = (self.grid(self.target, each) for each in (i, i + step))
        return [Loop("i", 0, n - 1, 2 * step, (Assign(here, there, "+"),))]

    def scratch(self):
        """Each iteration fills the array `work`, and reads it backwards."""
        fill = self.guarded(Assign(Element("work", (j,)), self.value([i, j])), [], rate=0)
        use = self.store([i, j], Element("work", (m - 1 - j,)))
        return [self.loop(i, n, [Loop("j", 0, m - 1, 1, (each,)) for each in (fill, use)])]

    def loop(self, counter, size, body):
        bounds = self.pick(
            *[(0, size - 1, 1)] * 8,
            *[(1, size - 1, 1), (1, size - 2, 1), (1, size, 1), (shift, size - 1, 1)],
            *[(0, size - 1, 2), (1, size - 1, 3), (0, size - 1, step)],
            *[(size - 1, 0, -1), (size, 1, -1), (size, 2, -2), (size - 1, 0, back)],
        )
        return Loop(counter.name, *bounds, tuple(body))

    def statements(self, counters):
        kinds = [self.stored] * 6 + [self.accumulate] * 3 + [self.through_temporary] * 2
        kinds += [self.atomic, self.remember]
        return [each for _ in range(self.pick(1, 1, 2)) for each in self.pick(*kinds)(counters)]

    def stored(self, counters):
        return [self.store(counters)]

    def store(self, counters, value=None):
        target = self.element(self.target, counters, plain=0.7)
        value = self.value(counters) if value is None else value
        operator = self.pick("", "", "+")
        return self.guarded(Assign(target, value, operator, spelling=self.spelling()), counters)

    def through_temporary(self, counters):
        first = Assign(t, self.value(counters))
        needs, self.needs = self.needs, []
        body = (first, self.store(counters, t * self.pick(1, 2) + 1))
        for condition in needs:
            body = (If(condition, body),)
        return body

    def accumulate(self, counters):
        name = self.pick("total", "total", *ACCUMULATORS)
        operator, value = ACCUMULATORS[name], self.value(counters)
        if operator in ("&&", "||"):
            value = Op(self.pick("!=", ">"), value, self.pick(0, 0, 9))
        update = Assign(Name(name), value, operator, spelling=self.spelling())
        return [self.guarded(update, counters, rate=0.4)]

    def atomic(self, counters):
        bins = [counters[-1] % 3, counters[0] // 2, 0]
        bins += [Element("place", (counters[-1],))] * 2 if "place" in self.arrays else []
        target = self.grid(self.target, self.pick(*bins)) if self.chance(0.8) else Name("total")
        update = Assign(target, self.pick(1, *counters), "+", True, self.spelling())
        return [self.guarded(update, counters)]

    def remember(self, counters):
        """A scalar whose last value the host reads, or that passes from one trip to the next."""
        if self.chance(0.25):
            return [self.store(counters, last), Assign(last, counters[-1] + 1)]
        value = self.pick(sum(counters), self.value(counters))
        return [self.guarded(Assign(last, value), counters, rate=0.5)]

    def spelling(self):
        return self.rng.randrange(6)

    def guarded(self, statement, counters, rate=0.25):
        needs, self.needs = self.needs, []
        if counters and self.chance(rate):
            statement = If(self.condition(counters), (statement,))
        for condition in dict.fromkeys(needs + self.needs):
            statement = If(condition, (statement,))
        self.needs = []
        return statement

    def condition(self, counters):
        counter = self.pick(*counters)
        by_data = Op(">", self.element(self.source(), counters), self.pick(2, 5, 6))
        return self.pick(
            *[Op("<", counter, self.pick(m, 3, n - 1)), Op(">", counter, shift)],
            *[Op("==", counter % self.pick(2, 3, step), 0), Op("!=", counter % 2, 0)],
            *[Op("<", counter // m, 1), Op("&&", Op("<", counter, m), by_data), by_data, by_data],
        )

    def source(self):
        others = [name for name in self.ordinary if name != self.target]
        return self.pick(*others) if others and self.chance(0.85) else self.target

    def value(self, counters):
        value = self.element(self.source(), counters)
        if "e" in self.arrays and self.chance(0.7):  # a reference to one element
            return value + Element("e", (0,))
        if self.chance(0.3):
            return Op(self.pick("+", "+", "-"), value, self.element(self.source(), counters))
        return value * self.pick(1, 1, 2) + self.pick(0, 1, *counters, *self.outer)

    def grid(self, name, row, column=None):
        """An element by its row and column, whatever the array's rank."""
        array = self.arrays[name]
        if array.rank == 2 and not array.has_members:
            return Element(name, (row, 0 if column is None else column))
        flat = row if column is None else row * m + column
        return Element(name, (flat, self.pick(0, 1)) if array.has_members else (flat,))

    def element(self, name, counters, plain=0.5):
        if not counters:
            return self.grid(name, self.pick(0, 1, 2))
        if len(counters) == 1 or self.chance(0.12):
            return self.grid(name, self.subscript(self.pick(*counters), plain))
        row, column = counters
        if self.arrays[name].rank == 1 and self.chance(0.2):
            return Element(name, (self.pick(column * n + row, (row * m + column) * step),))
        return self.grid(name, *(self.subscript(each, (1 + plain) / 2) for each in counters))

    def subscript(self, counter, plain):
        if self.chance(plain):
            return counter
        if self.chance(0.25):
            distance = self.pick(1, 1, 2, m)
            self.needs.append(Op(">", counter, distance - 1))
            return counter - distance
        choices = [counter + 1, counter + 2, counter + shift, 2 * counter, 2 * counter + 1]
        choices += [counter * step, n - counter, counter + m, (counter + 1) % n, counter % 3]
        choices += [(counter + m) // 2, (2 * counter + m) % 7]
        choices += [counter + each for each in self.outer]
        choices += [Element("place", (counter,))] * 2 if "place" in self.arrays else []
        return self.pick(*choices)
