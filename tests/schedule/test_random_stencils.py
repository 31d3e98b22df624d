"""Random stencils, large enough for a GPU's tiles, print what they print in serial.

They wrap, clamp and skip their edges in the usual ways, and one call in three passes the same array
twice. ACC_TEST_SEEDS asks for a longer run.
"""

import os
import random

import pytest

import acc_kernel

SEEDS = range(int(os.environ.get("ACC_TEST_SEEDS", 3)))
SIDES = {
    1: [(2400011,), (4194304,)],
    2: [(1203, 1001), (67, 9001), (20011, 33), (40009, 19)],
    3: [(61, 47, 131), (9, 300, 257), (300, 5, 300), (130, 131, 21)],
}
HEAD = """
#include <stdio.h>
#include <stdlib.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define RUN(T, kernel, size, same, ...) { \\
  T *a = malloc(size * sizeof(T)), *b = malloc(size * sizeof(T)), *c = calloc(size, sizeof(T)); \\
  for (int k = 0; k < size; k++) a[k] = k * 2654435761u >> 26, b[k] = k % 11; \\
  unsigned long hash = kernel(a, b, same ? b : c, size, __VA_ARGS__); \\
  for (int k = 0; k < size; k++) hash = hash * 1000003 + b[k] * 3 + c[k]; \\
  printf("%s %lu\\n", #kernel, hash); \\
  free(a), free(b), free(c); }
"""


class Stencil:
    def __init__(self, rng):
        self.rng, self.names = rng, "zyx"[-rng.choice([1, 2, 2, 3, 3]) :]
        self.margins = {name: rng.choice([0, 0, 2, 3]) for name in self.names}
        self.variables = 0

    def fresh(self):
        self.variables += 1
        return f"v{self.variables}"

    def coordinate(self, name, lines, window):
        """One that is up to two from the loop's variable, and inside the array."""
        rng, side = self.rng, f"n{name}"
        moved = f"{name} + {rng.choice([0, 0, -2, -1, 1, 2, *window])}"
        if self.margins[name] or moved.endswith("+ 0"):
            return moved
        own = self.fresh()
        forms = [
            f"int {own} = ({moved} + {side}) % {side};",
            f"int {own} = MIN(MAX({moved}, 0), {side} - 1);",
            f"int {own} = {moved}; if ({own} < 0) {own} = 1; if ({own} >= {side}) {own} -= 2;",
        ]
        lines.append(rng.choice(forms))
        return own

    def flat(self, coordinates):
        text = coordinates[0]
        for name, coordinate in zip(self.names[1:], coordinates[1:], strict=True):
            text = f"({text}) * n{name} + {coordinate}"
        return text

    def load(self, window=()):
        lines = []
        index = self.flat([self.coordinate(name, lines, window) for name in self.names])
        if self.rng.random() < 0.3:
            lines.append(f"int {(own := self.fresh())} = {index};")
            index = own
        return " ".join([*lines, f"sum += {self.rng.choice([1, 2, -1])} * a[{index}];"])

    def window(self):
        """Loops over the neighbours themselves, which are cut at the edges or skip those beyond."""
        rng, heads, skips = self.rng, [], []
        places = {name: name for name in self.names}
        for name in rng.sample(self.names, min(len(self.names), rng.randint(1, 2))):
            own = places[name] = self.fresh()
            first, reach = f"{name} - {rng.randint(0, 2)}", rng.randint(0, 2)
            below, last, edge = rng.choice(
                [
                    ("<=", f"{name} + {reach}", f"n{name} - 1"),
                    ("<", f"{name} + {reach}", f"n{name}"),
                ]
            )
            if rng.random() < 0.5:
                first, last = f"MAX({first}, 0)", f"MIN({edge}, {last})"
            elif not self.margins[name]:
                skips.append(f"if ({own} < 0 || {own} >= n{name}) continue;")
            heads.append(f"for (@{own} = {first}; {own} {below} {last}; {own}++)")
        if rng.random() < 0.3:
            skips.append(f"if ({own} == {name}) continue;")
        body = f"{' '.join(skips)} sum += a[{self.flat(list(places.values()))}] ^ {own} % 2;"
        loops = f"{' '.join(heads)} {{ {body} }}"
        if rng.random() < 0.6:
            return loops.replace("@", "int ")
        counters = [each for each in places.values() if each not in self.names]
        declared = ", ".join(f"{each} = 0" for each in counters)
        return f"int {declared}; {loops.replace('@', '')} sum += {' + '.join(counters)} & 3;"

    def position(self):
        name = self.rng.choice(self.names)
        tests = [f"{name} == 0", f"{name} < n{name} - 3", f"{name} % 7 == 2", f"{name} > 3"]
        return self.rng.choice([*tests, "a[at] > 40", "a[at] < 9 || (sum % 2 && b[at])"])

    def statement(self):
        forms = [
            self.load,
            self.load,
            self.load,
            self.window,
            self.window,
            lambda: f"for (int d = -1; d <= 2; d++) {{ {self.load(['d'] * 4)} }}",
            lambda: f"if ({self.position()}) {{ {self.load()} }}",
            lambda: f"if ({self.position()}) {{ b[at] = 5; continue; }}",
            lambda: f"if ({self.position()}) sum++; else c[at] += 3;",
            lambda: "c[at] += sum; sum += b[at];",
            lambda: "{ int w[3] = {0}; for (int k = 0; k < 3; k++) w[k] = sum + k; sum = w[1]; }",
            lambda: "total += sum % 5;",
        ]
        return self.rng.choice(forms)()

    def loop(self, name):
        first, end = self.margins[name], f"n{name} - {self.margins[name]}"
        usual = f"int {name} = {first}; {name} < {end}; {name}++"
        others = [
            f"int {name} = {end} - 1; {name} >= {first}; {name}--",
            f"int {name} = {first}; {name} < {end}; {name} += 2",
            f"long {name} = {first}; {name} < {end}; {name}++",
        ]
        return f"for ({self.rng.choice([usual] * 9 + others)})"

    def function(self, name, type):
        body = [self.statement() for _ in range(self.rng.randint(1, 6))]
        if len(self.names) == 3 and self.margins["z"]:
            body.append("sum += a[at - ny * nx] - a[at] + a[at + 2 * ny * nx];")
        sides = ", ".join(f"int n{each}" for each in self.names)
        lines = [
            f"static long {name}(const {type} *a, {type} *b, {type} *c, int size, {sides}) {{",
            "long total = 0;",
            "#pragma acc data copyin(a[0:size]) copy(b[0:size])",
            "#pragma acc data copy(c[0:size])",
            f"#pragma acc parallel loop collapse({len(self.names)}) reduction(+:total)",
            *map(self.loop, self.names),
            f"{{ int sum = 0, at = {self.flat(self.names)};",
            *body,
            "b[at] += sum; }",
            "return total; }",
        ]
        return "\n".join(lines)


def program(seed):
    rng, functions, calls = random.Random(seed), [], []
    for number in range(6):
        stencil, type = Stencil(rng), rng.choice(["unsigned char", "short", "int", "long"])
        functions.append(stencil.function(f"stencil{number}", type))
        sides = rng.choice(SIDES[len(stencil.names)])
        size, same = " * ".join(map(str, sides)), int(rng.random() < 1 / 3)
        calls.append(f"RUN({type}, stencil{number}, {size}, {same}, {str(list(sides))[1:-1]})")
    return "\n".join([HEAD, *functions, "int main(void) {", *calls, "}"])


@pytest.mark.gpu
@pytest.mark.parametrize("seed", SEEDS)
def test_tiles_change_no_result(seed):
    source = program(seed)
    expected = acc_kernel.run(source, device="serial")
    report = acc_kernel.run(source, device="gpu", check=False)
    assert expected.stdout.count("\n") == 6
    assert report.stdout == expected.stdout, [d.message for d in report.diagnostics]
