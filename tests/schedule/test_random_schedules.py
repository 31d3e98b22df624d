"""Random nests under random schedules print what they print with their directives ignored.

Each level reads what the level below it has just written, so a missing barrier or broadcast shows
on a GPU. ACC_TEST_SEEDS asks for a longer run.
"""

import os
import random

import pytest

import acc_kernel

SEEDS = range(int(os.environ.get("ACC_TEST_SEEDS", 3)))
LEVELS = [
    ("gang", "worker", "vector"),
    ("gang", "vector", "seq"),
    ("gang", "seq", "vector"),
    ("gang", "worker", "seq"),
    ("gang worker", "vector", "seq"),
    ("gang worker", "seq", "vector"),
    ("gang", "worker vector", "seq"),
    ("gang vector", "seq", "seq"),
    ("worker", "seq", "vector"),
    ("gang", "", ""),
    ("", "", "vector"),
    ("", "", ""),
    ("", "seq", ""),
]
UPDATES = {
    "+": "{0} += {1};",
    "^": "{0} ^= {1};",
    "|": "{0} |= 1L << ({1}) % 50;",
    "max": "{0} = {0} > {1} ? {0} : {1};",
    "min": "if ({1} < {0}) {0} = {1};",
}
HEAD = """
#include <stdio.h>
#include <stdlib.h>
#pragma acc routine vector
static long fill(long *row, int n, long seed) {
  long sum = 0;
  row[0] = seed;
#pragma acc loop vector reduction(+:sum)
  for (int k = 1; k < n; k++) sum += row[k] = row[0] + k;
  row[0] += row[n - 1];
  return sum;
}
static unsigned long digest(const long *values, long n) {
  unsigned long hash = 0;
  for (long at = 0; at < n; at++) hash = hash * 1000003 + values[at];
  return hash;
}
"""


def nest(rng):
    outer, middle, inner = rng.choice(LEVELS)

    def maybe(*texts):
        return rng.choice(texts) if rng.random() < 0.5 else ""

    ops = [rng.choice(list(UPDATES)) for _ in range(3)]
    length = rng.choice(["", "", "70", "p"])
    flag, last, bins = (rng.random() < 0.3 for _ in range(3))
    innermost = f"""
      #pragma acc loop {inner} reduction({ops[2]}:u)
      for (int k = 0; k < p; k++) {{
        c[(i*m + j)*p + k] = b[i*m + j] + k;
        {UPDATES[ops[2]].format("u", "c[(i*m + j)*p + k] % 101")}
        {"own[k] = i + 2*k;" * bool(length)}
        {"if (k == p / 2) found = 1;" * flag}
        {"end = k * j;" * last}
      }}"""
    if inner == "vector" and rng.random() < 0.3:
        innermost, length = "u = fill(c + (i*m + j)*p, p, u);", ""
    ticket = "\n#pragma acc atomic capture\nseen = a[i]++;\n b[i*m + j] += seen >= 0;"
    return f"""
  #pragma acc loop {outer} reduction({ops[0]}:total) {"reduction(+:bins)" * bins}
  for (int i = 0; i < n; i++) {{
    long s = i;
    {maybe("a[i] = 3*i;", "s += a[i] = 7;", "while (a[i]++ < 3) s++;")}
    {"bins[i % 5] += i;" * bins}
    #pragma acc loop {middle} reduction({ops[1]}:s)
    for (int j = 0; j < m; j++) {{
      long u = j, seen, found = 0, end = 0;
      {f"long own[{length}];" * bool(length)}
      {maybe("b[i*m + j] = i + j;", "if (j % 3) b[i*m + j] = u++;", "if (j == 2) continue;")}
      {innermost}
      b[i*m + j] += u + c[(i*m + j)*p + p - 1] + found + end{" + own[p - 1]" * bool(length)};
      {maybe(ticket)}
      {UPDATES[ops[1]].format("s", "b[i*m + j]")}
    }}
    a[i] += s + b[i*m + m - 1];
    {UPDATES[ops[0]].format("total", "a[i]")}
  }}"""


def flat_nest(rng):
    """A tight nest, which the scheduler may reorder and tile."""
    loops = ["int i = 0; i < n; i++", "int j = m - 1; j >= 0; j--", "long k = 0; k < p; k += 1"]
    rng.shuffle(loops)
    op = rng.choice(list(UPDATES))
    collapse = rng.choice(["collapse(3)", "tile(8, 4, 2)", "", ""])
    inner = "" if collapse else f"#pragma acc loop independent reduction({op}:total)"
    work = rng.choice(["", "for (int r = 0; r < 5; r++) t += a[(i + r) % n];", "if (t % 3) t = 1;"])
    return f"""
  #pragma acc loop independent {collapse} reduction({op}:total)
  for ({loops[0]})
    {inner}
    for ({loops[1]})
      {inner}
      for ({loops[2]}) {{
        long t = i + 3*j + 7*k + b[i*m + j];
        {work}
        c[(i*m + j)*p + k] += t;
        {UPDATES[op].format("total", "t")}
      }}"""


def region(rng, number, large):
    flat = rng.random() < 0.35
    construct = rng.choice(["parallel", "parallel", "kernels"]) if flat else "parallel"
    sizes = [
        f"{clause}({rng.choice(values)})"
        for clause, values in (
            ("num_gangs", [1, 3, 50]),
            ("num_workers", [1, 2, 3, 8, 32]),
            ("vector_length", [1, 4, 20, 32, 64, 100, 128, 1024]),
        )
        if rng.random() < (0.1 if flat else 0.45)
    ]
    n, m, p = rng.choice([1, 7, 300]), rng.choice([1, 5, 37]), rng.choice([1, 2, 33, 70])
    if flat and large:
        n, m, p = (rng.randrange(130, 200) for _ in range(3))
    text = f"""
static void region{number}(int n, int m, int p) {{
  long *a = calloc(n, 8), *b = calloc(n*m, 8), *c = calloc(n*m*p, 8), total = 5, bins[5] = {{1}};
  #pragma acc {construct} copy(a[:n], b[:n*m], c[:n*m*p]) {" ".join(sizes)}
  {flat_nest(rng) if flat else nest(rng)}
  printf("{number} %ld %lu %lu %lu %lu\\n", total, digest(a, n), digest(b, n*m), digest(c, n*m*p),
         digest(bins, 5));
  free(a), free(b), free(c);
}}"""
    return text, f"region{number}({n}, {m}, {p});"


@pytest.mark.parametrize("seed", SEEDS)
def test_agrees_with_the_sequential_program(seed, device):
    rng = random.Random(seed)
    regions = [region(rng, number, large=device == "gpu") for number in range(12)]
    calls = "\n".join(call for _, call in regions)
    source = f"{HEAD}{''.join(text for text, _ in regions)}\nint main(void) {{ {calls} }}\n"
    expected = acc_kernel.run(source, device="serial")
    report = acc_kernel.run(source, device=device, timeout=20)
    assert [d.message for d in report.diagnostics if d.severity == "error"] == []
    lines = zip(report.stdout.splitlines(), expected.stdout.splitlines(), regions, strict=True)
    for line, wanted, (text, call) in lines:
        assert line == wanted, f"{text}\n{call}"
