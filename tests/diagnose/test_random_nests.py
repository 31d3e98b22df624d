"""Random parallel loop nests, run: the races that are reported against those that there are.

ACC_KERNEL_SEEDS=50 runs more of them.
"""

import os
import random
import re
from dataclasses import dataclass

import pytest

N, SIZE, NESTS = 9, 200, 16
TABLES = {
    "few": [(7 * x * x + x) % 5 for x in range(SIZE)],
    "all": [x * 37 % SIZE for x in range(SIZE)],
    "one": [3 if x == 7 else x for x in range(SIZE)],
}


@dataclass(eq=False)
class Loop:
    var: str
    start: int
    level: str
    body: list

    def lines(self, array):
        yield f"#pragma acc loop {self.level}"
        yield f"for (int {self.var} = {self.start}; {self.var} < n; {self.var}++) {{"
        yield from (line for part in self.body for line in part.lines(array))
        yield "}"


@dataclass
class Statement:
    condition: str
    target: str
    source: str | None
    names: tuple

    def lines(self, array):
        source = f"{array}[{self.source}] + " if self.source else ""
        yield f"if ({self.condition}) {array}[{self.target}] = {source}{' + '.join(self.names)};"


def subscript(rng, names):
    x, y = rng.choice(names), rng.choice(names)
    own = " + ".join(f"{name} * {N**depth}" for depth, name in enumerate(names[:2]))
    plain = rng.choice([own] * 5 + [x, f"{x} + 1", f"{x} * n + {y}", f"{x} * {y}", f"{own} + 1"])
    return rng.choice(["{}", "all[{}]", "all[{}]", "one[{}]", "few[{}]"]).format(plain)


def statement(rng, names):
    target, x = subscript(rng, names), rng.choice(names)
    source = rng.choice([None, target, target, subscript(rng, names)])
    return Statement(rng.choice(["1", "1", f"few[{x}] == 3", f"{x} == 4"]), target, source, names)


def nest(rng, levels, names=()):
    names = (*names, "ijk"[len(names)])
    body = [statement(rng, names)] if len(levels) == 1 else [nest(rng, levels[1:], names)]
    if rng.random() < 0.3:
        other = nest(rng, levels[1:], names) if levels[1:] else statement(rng, names)
        body.insert(rng.randint(0, 1), rng.choice([other, statement(rng, names)]))
    return Loop(names[-1], rng.randint(0, 1), levels[0], body)


def accesses(node, values, path=()):
    """Each as its element, whether it writes, and its loops with their values."""
    if isinstance(node, Loop):
        for value in range(node.start, N):
            for part in node.body:
                yield from accesses(part, values | {node.var: value}, (*path, (node, value)))
    elif eval(node.condition, values):
        yield from [(eval(node.source, values), False, path)] if node.source else ()
        yield eval(node.target, values), True, path


def are_concurrent(first, second):
    for (loop, value), (other, theirs) in zip(first, second, strict=False):
        if loop is not other or value != theirs:
            return loop is other and loop.level != "seq"
    return False


def races_in(top):
    """Each as its element, and the two iterations with the writer first."""
    by_element = {}
    for element, writes, path in accesses(top, {"n": N, **TABLES}):
        by_element.setdefault(element, set()).add((writes, path))
    return {
        (element, *(tuple(value for _, value in path) for path in (first, second)))
        for element, touches in by_element.items()
        for first in (path for writes, path in touches if writes)
        for _, second in touches
        if are_concurrent(first, second)
    }


def program(nests):
    lines = ["int main(int count, char **words) {", f"int n = {N - 1} + count;"]
    lines += [f"int {name}[] = {{{str(table)[1:-1]}}};" for name, table in TABLES.items()]
    for number, top in enumerate(nests):
        lines += [
            f"static int a{number}[{SIZE}];",
            "#pragma acc parallel",
            *top.lines(f"a{number}"),
        ]
    return "\n".join([*lines, "}"])


@pytest.mark.parametrize("option", ["", "--check"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("ACC_KERNEL_SEEDS", "1"))))
def test_every_race_is_found_and_nothing_else(seed, option, device, run):
    rng = random.Random(seed)
    shapes = [
        *(["gang vector"], ["gang", "vector"], ["gang", "vector"], ["gang vector", "seq"]),
        *(["gang", "seq", "vector"], ["gang", "worker", "vector"]),
    ]
    nests = [nest(rng, rng.choice(shapes)) for _ in range(NESTS)]
    report = run(program(nests), "--device", device, option)
    assert (report.exit_code, report.errors) == (0, [])
    assert {d.code for d in report.diagnostics if d.severity == "warning"} == {"race"}
    outcomes = set()
    for number, top in enumerate(nests):
        truth, text = races_in(top), "\n".join(top.lines("a"))
        found = [d for d in report.diagnostics if (d.code, d.variable) == ("race", f"a{number}")]
        outcomes.add(bool(truth))
        measured = [d for d in found if " (if " not in d.message]
        assert found if truth else not measured, text
        for race in measured:
            touches = race.witness.first, race.witness.second
            iterations = [tuple(value for _, value in touch.iteration) for touch in touches]
            element = eval(re.fullmatch(r"a\d+\[(.*)\]", race.witness.element)[1], dict(TABLES))
            assert {(element, *iterations), (element, *iterations[::-1])} & truth, text
    assert outcomes == {False, True}
