"""Random loop nests: every claim of the analysis against a list of all the accesses.

ACC_KERNEL_SEEDS=200 runs more of them.
"""

import os
import random
import re
from dataclasses import dataclass

import pytest
from analysed import regions, translated, value_of

from acc_kernel import ir
from acc_kernel.diagnose.races.loops import check_region

SMALL = [dict(n=3, m=4, k=0), dict(n=4, m=2, k=1), dict(n=5, m=5, k=5), dict(n=2, m=3, k=-2)]
LARGE = dict(n=19, m=18, k=3)
TABLE = [(7 * x * x + x) % 5 for x in range(64)]


class C(int):
    """An integer that divides as C's do."""

    def __truediv__(self, other):
        return C(int(int(self) / other))

    def __mod__(self, other):
        return self - self / other * other


for _name in ("add", "radd", "sub", "rsub", "mul", "rmul"):
    _method = getattr(int, f"__{_name}__")
    setattr(C, f"__{_name}__", lambda a, b, method=_method: C(method(a, b)))


@dataclass
class For:
    var: str
    start: str
    stop: str
    step: int
    body: list

    def text(self):
        test = f"{self.var} {'<' if self.step > 0 else '>'} {self.stop}"
        body = " ".join(part.text() for part in self.body)
        return (
            f"for (int {self.var} = {self.start}; {test}; {self.var} += {self.step})\n{{{body}}}\n"
        )


@dataclass
class Copy:
    condition: str
    temporary: str
    target: tuple
    source: tuple

    def text(self):
        target, source = (f"{p[0]}[{']['.join(p[1:])}]" for p in (self.target, self.source))
        return f"{{ int t = {self.temporary}; if ({self.condition}) {target} = {source} + i; }}\n"


def subscript(rng, names, temporary=True):
    x, y = rng.choice(names), rng.choice(names)
    c = rng.randint(-2, 2)
    forms = [
        x,
        x,
        f"{x} + {c}",
        f"2 * {x} + {c}",
        f"{x} + {y}",
        f"n - 1 - {x}",
        f"{x} + k",
        "k - k",
    ]
    forms += [
        f"{x} * {size} + {y} + {c * rng.randint(0, 1)}" for size in ("m", "n", "k", "(m + 1)", "9")
    ]
    forms += [
        f"({x} + {c}) * m + {y}",
        f"{x} / 2",
        f"({x} + {c}) % 3",
        f"({x} + 1) % n",
        f"{x} + n",
    ]
    forms += [f"idx[{x} + 8]", f"{x} * {y}", f"{x} - {y}"] + ["t", "t + 1"] * temporary
    return rng.choice(forms)


def statement(rng, names):
    def place(array):
        return (array, *(subscript(rng, names) for _ in range(1 + (array == "g"))))

    x, y = rng.choice(names), rng.choice(names)
    condition = rng.choice(
        ["1"] * 6 + [f"{x} > 0", f"{x} == {y}", f"{x} != 1", f"{x} % 2 == 0", f"idx[{x} + 8] > 1"]
    )
    target = place(rng.choice("aag"))
    source = rng.choice([target, place(target[0]), place("b"), place("b")])
    return Copy(condition, subscript(rng, names, False), target, source)


def nest(rng, names=()):
    var = "ijl"[len(names)]
    outer = rng.choice(names or ("0",))
    start, stop, step = rng.choice(
        [("0", "n", 1), ("0", "m", 1), ("0", "m", 1), ("1", "m - 1", 1), ("0", "3", 1)]
        + [(outer, "n", 1), ("0", "n", 2), ("n - 1", "-1", -1), (outer, f"{outer} + 2", 1)]
    )
    names = (*names, var)
    deeper = rng.random() < (0.8, 0.1, 0)[len(names) - 1]
    body = [nest(rng, names) if deeper else statement(rng, names)]
    if rng.random() < 0.25:
        body.insert(rng.randint(0, 1), statement(rng, names))
    return For(var, start, stop, step, body)


def trace(node, values, path=()):
    """Each access, as its element, whether it writes, and its loops with their values."""
    if isinstance(node, For):
        for value in range(eval(node.start, values), eval(node.stop, values), node.step):
            values[node.var] = C(value)
            for part in node.body:
                yield from trace(part, values, (*path, (id(node), value)))
    elif eval(node.condition, values):
        values["t"] = C(eval(node.temporary, values))
        for (array, *subscripts), writes in ((node.source, False), (node.target, True)):
            yield (array, *(int(eval(s, values)) for s in subscripts)), writes, path


def run(top, sizes):
    return list(trace(top, {"idx": TABLE, **{name: C(v) for name, v in sizes.items()}}))


def carried(accesses, loop, depth):
    """The pairs of iterations of this loop that meet, by the iterations around it and element."""
    seen = {}
    for element, writes, path in accesses:
        if len(path) > depth and path[depth][0] == id(loop):
            both = seen.setdefault((path[:depth], element), (set(), set()))
            both[0].add(path[depth][1])
            both[1].update([path[depth][1]] * writes)
    return {key: touch for key, (touch, write) in seen.items() if write and len(touch) > 1}


def loops_in(node, depth=0):
    if isinstance(node, For):
        yield node, depth
        for part in node.body:
            yield from loops_in(part, depth + 1)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ACC_KERNEL_SEEDS", "4"))))
def test_claims_hold(seed):
    rng = random.Random(seed)
    nests = [nest(rng) for _ in range(40)]
    parameters = "int n, int m, int k, int *restrict a, int *restrict b, int *restrict idx"
    text = "int g[500][500];\n" + "".join(
        f"void f{k}({parameters}) {{\n#pragma acc kernels\n{top.text()}}}\n"
        for k, top in enumerate(nests)
    )
    found, verdicts = regions(translated(text)), set()
    for k, top in enumerate(nests):
        site, facts = found[f"f{k}"]
        runs = [(sizes, run(top, sizes)) for sizes in (*SMALL, LARGE)]
        for (model, depth), loop in zip(loops_in(top), ir.find(site.body, ir.Loop), strict=True):
            claim, open_ = facts.loops[loop], facts.findings(facts.run.loops[loop]).dependences
            verdicts.add(claim.verdict)
            for sizes, accesses in runs:
                if clashes := carried(accesses, model, depth):
                    guarded = not all(value_of(guard, **sizes) for guard in open_.guards)
                    assert claim.verdict != "independent" or guarded, (sizes, top.text())
                    watched = {a.name for a in open_.unproved + open_.guarded * guarded}
                    assert {element[0] for _, element in clashes} <= watched, (sizes, top.text())
            warnings = check_region(site, facts, {loop: ("gang",)}, {})
            for race in (w for w in warnings if w.code == "race"):
                check_witness(race, top, model, depth, runs[-1][1])
        check_extent(site, facts, top, runs)
    assert verdicts == {"independent", "dependent", "unknown"}


def check_witness(race, top, loop, depth, large):
    if "conditions around it" in race.message:
        return
    assert carried(large, loop, depth), (race.message, top.text())
    assumed = {name: int(value) for name, value in re.findall(r"\b([nmk])=(-?\d+)", race.message)}
    numbers = re.fullmatch(r"(\w)((?:\[-?\d+\])+)", race.witness.element)
    if numbers and not assumed:
        element = (numbers[1], *map(int, re.findall(r"-?\d+", numbers[2])))
        made = {(e, w, tuple(value for _, value in path)) for e, w, path in large}
        for touch in (race.witness.first, race.witness.second):
            iteration = tuple(value for _, value in touch.iteration)
            assert (element, touch.writes, iteration) in made, (race.message, top.text())


def check_extent(site, facts, top, runs):
    for capture in site.captures:
        if (extent := facts.extent(capture.var)) is None or capture.var.name == "idx":
            continue
        for sizes, accesses in runs:
            touched = {element[1] for element, _, _ in accesses if element[0] == capture.var.name}
            first, last = (value_of(end, **sizes) for end in (extent.first, extent.last))
            assert all(first <= x <= last for x in touched), (sizes, top.text())
            if extent.exact and first <= last:
                assert {first, last} <= touched, (capture.var.name, sizes, top.text())
