"""Random loops over rows, whose pointers may be one array or lie a few elements apart in it.

Only the outer loop is promised to be independent, or an inner one too where each of its iterations
keeps to its own group of elements. ACC_TEST_SEEDS asks for a longer run.
"""

import os
import random

import pytest

import acc_kernel

SEEDS = range(int(os.environ.get("ACC_TEST_SEEDS", 2)))
FUNCTIONS = 8
HEAD = """
#include <stdio.h>
#include <stdlib.h>
#define RUN(kernel, rows, n, width, A, B, C) { \\
  int size = rows * width; \\
  unsigned *p = malloc(4 * size), *q = malloc(4 * size), *r = malloc(4 * size), hash = 0; \\
  for (int k = 0; k < size; k++) p[k] = k * 2654435761u >> 20, q[k] = k % 19, r[k] = k % 7; \\
  _Pragma("acc data copy(p[0:size], q[0:size], r[0:size])") \\
  kernel(rows, n, A, B, C); \\
  for (int k = 0; k < size; k++) hash = hash * 31 + p[k] + 3 * q[k] + 5 * r[k]; \\
  printf("%u\\n", hash); \\
  free(p), free(q), free(r); }
"""


def inner_loop(rng, group, is_marked):
    def element(arrays):
        return f"{rng.choice(arrays)}[{group} * j + {rng.randrange(group)}]"

    def value():
        return " + ".join([*(element("BC" + "A" * is_marked) for _ in range(2)), "j", "carried"])

    if rng.random() < 0.25:
        return f"for (int j = 0; j < n; j++) carried += {element('ABC')};"
    stores = (f"{element('AAB' if is_marked else 'A')} = {value()};" for _ in range(3))
    body = " ".join(list(stores)[: rng.randint(1, 3)])
    return "#pragma acc loop\n" * is_marked + f"for (int j = 0; j < n; j++) {{ {body} }}"


def function(rng, name):
    """Its text and its call."""
    group, is_marked = rng.choice([1, 1, 2, 4]), rng.random() < 0.4
    rows, n = rng.choice([(3, 20011), (700, 301), (9001, 37)])
    width = group * n + 2
    loops = [inner_loop(rng, group, is_marked) for _ in range(rng.randint(1, 3))]
    lines = [
        f"static void {name}(int rows, int n, unsigned *a, unsigned *b, unsigned *c) {{",
        "#pragma acc parallel loop present(a, b, c)",
        "for (int i = 0; i < rows; i++) {",
        f"unsigned *A = a + i * {width}, *B = b + i * {width}, *C = c + i * {width}, carried = i;",
        *loops,
        "A[0] += carried; } }",
    ]
    shifts = [""] if is_marked else ["", " + 1", " + 2"]
    arrays = rng.choice(["pqr", "pqr", "ppq", "pqp", "ppp"])
    pointers = ", ".join(array + rng.choice(shifts) for array in arrays)
    return "\n".join(lines), f"RUN({name}, {rows}, {n}, {width}, {pointers})"


@pytest.mark.parametrize("seed", SEEDS)
def test_overlapping_arrays_change_no_result(seed, device):
    rng = random.Random(seed)
    functions, calls = zip(*(function(rng, f"rows{k}") for k in range(FUNCTIONS)), strict=True)
    source = "\n".join([HEAD, *functions, "int main(void) {", *calls, "}"])
    expected = acc_kernel.run(source, device="serial")
    report = acc_kernel.run(source, device=device)
    assert expected.stdout.count("\n") == FUNCTIONS
    assert (report.stdout, report.warnings) == (expected.stdout, [])
