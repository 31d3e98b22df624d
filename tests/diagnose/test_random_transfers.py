"""Random histories of one array's two copies, against a model that follows every element.

No warning may be false, and `--check` may miss nothing. ACC_KERNEL_SEEDS=50 runs more of them.
"""

import itertools
import os
import random

import pytest

N, HISTORIES = 24, 14
PARTS = [("0", "n")] * 3 + [("0", "n / 2"), ("n / 2", "n"), ("1", "n - 1"), ("0", "1"), ("2", "5")]
ACTIONS = ["host reads", "host writes", "device reads", "device writes", "self", "device"]


def history(rng, depth=0):
    """Steps: an action with its bounds, or "for" or "if" with a count and more steps."""
    steps = []
    for _ in range(rng.randint(1, 2) if depth else rng.randint(2, 4)):
        action, part = rng.choice(ACTIONS), rng.choice(PARTS)
        if depth < 2 and rng.random() < 0.25:
            kind = rng.choice(["for", "if"])
            steps.append((kind, rng.randint(0, 1) if kind == "if" else 3, history(rng, depth + 1)))
        else:
            steps.append((action, *part))
            if action.endswith("writes") and rng.random() < 0.6:
                steps.append(
                    ("device" if "host" in action else "self", *rng.choice([part, *PARTS]))
                )
    return steps


def lines_of(steps, array):
    for action, first, rest in steps:
        loop = f"for (int i = {first}; i < {rest}; i++)"
        if action in ("for", "if"):
            yield "for (int t = 0; t < 3; t++) {" if action == "for" else f"if (flag == {first}) {{"
            yield from (*lines_of(rest, array), "}")
        elif action in ("self", "device"):
            yield f"#pragma acc update {action}({array}[{first}:{rest} - {first}])"
        elif action.endswith("reads"):
            yield from ["#pragma acc parallel loop reduction(+:sum)"] * ("device" in action)
            yield f"{loop} sum += {array}[i];"
        else:
            yield from ("stamp++;", *["#pragma acc parallel loop"] * ("device" in action))
            yield f"{loop} {array}[i] = stamp;"


class Model:
    """An element holds when it was written, or None if it never was."""

    def __init__(self, clause):
        self.clock = itertools.count(1)
        self.host, self.device = [0] * N, [0 if "in" in clause or clause == "copy" else None] * N
        self.certain, self.possible = set(), set()

    def run(self, steps):
        for action, first, rest in steps:
            if action in ("for", "if"):
                for _ in range(first):
                    self.run(rest)
                continue
            stamp = next(self.clock)
            for i in range(*(eval(bound.replace("/", "//"), {"n": N}) for bound in (first, rest))):
                self.step(action, i, stamp)

    def step(self, action, i, stamp):
        side, _, verb = action.partition(" ")
        own, other = (self.device, self.host) if side == "device" else (self.host, self.device)
        if verb == "writes":
            own[i] = stamp
        elif not verb:
            own[i] = other[i]
            self.possible |= {"uninitialized-device"} if own[i] is None else set()
        elif (other[i] or 0) > (own[i] or 0):
            self.certain.add(f"stale-{side}")
        elif own[i] is None:
            self.certain.add("uninitialized-device")


def arms(steps):
    """The histories that other values of the conditions would give."""
    choices = [
        [
            (kind, count, inner)
            for inner in arms(rest)
            for count in ([0, 1] if kind == "if" else [3])
        ]
        if kind in ("for", "if")
        else [(kind, first, rest)]
        for kind, first, rest in steps
    ]
    return map(list, itertools.product(*choices))


def faults_of(clause, steps):
    model = Model(clause)
    model.run([*steps, *[("self", "0", "n")] * (clause in ("copy", "copyout"))])
    return model


@pytest.mark.parametrize("seed", range(int(os.environ.get("ACC_KERNEL_SEEDS", "1"))))
def test_warnings_against_the_model(seed, device, run):
    rng = random.Random(seed)
    clauses = [
        rng.choice(["copy", "copy", "copyin", "copyout", "create"]) for _ in range(HISTORIES)
    ]
    histories, lines = [history(rng) for _ in clauses], ["volatile double out;"]
    for k, (clause, steps) in enumerate(zip(clauses, histories, strict=True)):
        lines += [f"void f{k}(int n, int flag, double *a{k}) {{", "double sum = 0, stamp = 0;"]
        lines += [f"#pragma acc data {clause}(a{k}[0:n])", "{", *lines_of(steps, f"a{k}"), "}"]
        lines += ["out = sum;", "}"]
    lines += [f"f{k}({N}, 1, calloc({N}, sizeof(double)));" for k in range(HISTORIES)]
    report = run("\n".join(lines), "--device", device, "--check")
    assert (report.exit_code, report.errors) == (0, [])
    assert report.warnings
    for k, (clause, steps) in enumerate(zip(clauses, histories, strict=True)):
        found = {d.code for d in report.warnings if d.variable == f"a{k}"}
        assert faults_of(clause, steps).certain <= found, (clause, steps)
        # Before the run, a fault in one arm of an `if` is reported whether that arm runs or not.
        models = [faults_of(clause, other) for other in arms(steps)]
        assert found <= {code for m in models for code in m.certain | m.possible}, (clause, steps)
