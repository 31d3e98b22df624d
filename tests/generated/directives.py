"""Proposes a region's construct and clauses, given the dependences that its loops have."""

from dataclasses import replace

from .model import (
    LEVELS,
    TEMPORARIES,
    Assign,
    Clause,
    Element,
    If,
    Loop,
    Name,
    Region,
    accumulated,
    assigned,
    every,
    has,
    tight_inner,
)

SIZES = {"num_gangs": (1, 1, 3, 50), "num_workers": (1, 2, 4), "vector_length": (1, 32, 64, 128)}


class Directives:
    """For one region. `carried` is that of `sequential.Facts`."""

    def __init__(self, rng, program, carried):
        self.rng, self.program, self.carried = rng, program, carried
        self.construct = rng.choice(["parallel"] * 5 + ["kernels"] * 4 + ["serial"])
        self.writes_reductions, self.writes_private = self.chance(0.5), self.chance(0.4)
        self.has_one_gang = self.construct == "parallel" and self.chance(0.1)

    def chance(self, probability):
        return self.rng.random() < probability

    def region(self, body):
        is_bare = self.construct != "parallel" and self.chance(0.4)
        body = body if is_bare else self.block(body, LEVELS, is_whole=len(body) == 1)
        clauses = [Clause("num_gangs", (1,))] if self.has_one_gang else []
        for name, sizes in SIZES.items():
            if self.construct != "serial" and not has(clauses, name) and self.chance(0.08):
                clauses.append(Clause(name, (self.rng.choice(sizes),)))
        if self.construct != "kernels" and "last" in assigned(Name, body):
            clauses.append(Clause("copy", ("last",)))
        if self.construct == "serial" and is_bare and self.has_shared_counters():
            clauses.append(Clause("copy", (every(Loop, body)[0].counter,)))
        combined = self.chance(0.65)
        if self.construct != "kernels" and self.writes_reductions and not combined:
            clauses += self.reductions(body) if self.chance(0.5) else []
        return Region(self.construct, body, tuple(clauses), combined)

    def has_shared_counters(self):
        return self.program.language != "fortran" and not self.program.local_counters

    def block(self, body, levels, is_whole=False):
        """`levels` are those that the enclosing loops have left."""
        return tuple(self.statement(each, levels, is_whole) for each in body)

    def statement(self, node, levels, is_whole):
        if isinstance(node, If):
            return replace(node, body=self.block(node.body, levels))
        if not isinstance(node, Loop):
            return node
        inner = tight_inner(node) if self.chance(0.45) else None
        nest = [node, inner] if inner else [node]
        if all(map(self.is_independent, nest)) and self.chance(0.85 if levels == LEVELS else 0.65):
            clauses, levels = self.parallel_clauses(nest, levels)
        else:
            clauses = self.cautious_clauses(is_whole)
            if self.construct == "parallel" and "gang" in levels and not self.has_one_gang:
                levels = levels[1:]  # gangs would not wait for each other between its trips
        if clauses is None or has(clauses, "seq"):
            inner = None
        if inner:
            is_tiled = self.chance(0.3) and not has(clauses, "worker")
            sizes = (self.rng.choice([2, 4, 32]), self.rng.choice([2, 3, 8]))
            clauses += (Clause("tile", sizes) if is_tiled else Clause("collapse", (2,)),)
            body = (replace(inner, body=self.block(inner.body, () if is_tiled else levels)),)
        else:
            body = self.block(node.body, levels)
        return replace(node, body=body, clauses=clauses)

    def is_independent(self, loop):
        changed = set(assigned(Name, loop.body)) - set(accumulated(loop.body))
        return self.carried[id(loop)] <= {"work"} and changed <= set(TEMPORARIES)

    def cautious_clauses(self, is_whole):
        """For a loop that may have a dependence."""
        choices = [None, None, (Clause("seq"),)]
        if self.construct == "kernels":
            choices += [(), (), (), (Clause("auto"),)]
        elif is_whole or self.construct == "serial":
            choices += [(Clause("auto"),)] * 2
        return self.rng.choice(choices)

    def parallel_clauses(self, nest, levels):
        """The clauses of an independent nest, and the levels that it leaves."""
        body = nest[-1].body
        chosen = [level for level in levels if self.chance(0.4)] if self.chance(0.7) else []
        if not chosen and self.construct == "parallel" and levels == LEVELS[1:]:
            chosen = [self.rng.choice(levels)]
        clauses = [Clause(level) for level in chosen]
        if self.chance(0.6 if self.construct == "kernels" else 0.15):
            clauses.append(Clause("independent"))
        if self.writes_reductions:
            clauses += self.reductions(body)
        private = [name for name in assigned(Name, body) if name not in accumulated(body)]
        private = private if self.writes_private else []
        private += ["work"] if "work" in self.carried[id(nest[0])] else []
        if private:
            clauses.append(Clause("private", tuple(private)))
        left = levels[levels.index(chosen[-1]) + 1 :] if chosen else levels[1:]
        return tuple(clauses), left

    def reductions(self, body):
        sums = accumulated(body).items()
        return [Clause("reduction", (name,), by.operator) for name, by in sums if not by.atomic]


def data_clauses(rng, arrays, body, changed):
    """A clause for each array. One that skips a copy may turn out to be invalid."""
    clauses = []
    for name in arrays:
        choices = ["copyin", "copyin", "copy"]
        if name in changed:
            is_read = name in _read(body)
            choices = ["copy"] if is_read else ["copy", "copy", "copyout"]
        clauses.append(Clause(rng.choice(choices), (name,)))
    return tuple(clauses)


def _read(body):
    stored = {id(each.target) for each in every(Assign, body) if not each.operator}
    return {each.name for each in every(Element, body) if id(each) not in stored}
