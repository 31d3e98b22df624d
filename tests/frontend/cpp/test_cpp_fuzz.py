"""Seeded fuzzing of the C++ front end. `ACC_KERNEL_FUZZ=N` runs N rounds instead of one."""

import os
import random
import re
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.diagnostics import BuildError
from acc_kernel.settings import Settings
from acc_kernel.translate import translate

SEEDS = range(int(os.environ.get("ACC_KERNEL_FUZZ", "1")))
FOLDER = Path(__file__).parents[2] / "programs"
PROGRAMS = [*sorted(FOLDER.glob("cpp/*.cpp")), *sorted(FOLDER.glob("openmp/*.c*"))]
PLACES = "x y narrow same pair.first cell.low cell[1] own[1] *at pick(x,y) cell.bump().low".split()
VALUES = "3 true 'a' 7u 9L Side::right i n v[i] host.get(i) host.low v.size() twice<short>".split()


def expression(rng, depth):
    """Without side effects, and small enough that nothing overflows."""
    if depth == 0:
        return f"long({rng.choice(rng.choice([PLACES[:-1], VALUES]))})"
    a, b, c = (expression(rng, rng.randrange(depth)) for _ in range(3))
    return rng.choice(
        [
            f"({a} {rng.choice('& | ^ < == && ||'.split())} {b})",
            f"({a} % 100 {rng.choice('+-*')} {b} % 100)",
            f"({a} ? {b} : {c})",
            f"static_cast<{rng.choice(['bool', 'char', 'unsigned short', 'int'])}>({a})",
            f"std::{rng.choice(['min', 'max'])}<long>({a}, {b})",
            f"kind({rng.choice(PLACES[:-1])})",
            f"Cell({a}).get({b})",
            f"(Cell({a}) + cell).low",
            f"[{rng.choice(['&', '&, x', '&, i, y'])}](long by) {{ return {a} - by; }}({b})",
            f"defaulted({a})",
        ]
    )


def statement(rng, depth):
    place, value = rng.choice(PLACES), expression(rng, 2)
    simple = [
        f"{place} {rng.choice(['', '^', '|'])}= {value.replace('cell', 'host')} % 100;",
        f"h = h * 31 + {value};",
        "std::swap(x, y);",
        f"{{ auto &[first, second] = pair; second += first; first = {value} % 100; }}",
        f"{{ long add = {value} % 9; for (auto &each : own) each += add; }}",
        "cell = cell + Cell(2);",
    ]
    if depth == 0:
        return rng.choice(simple)
    a, b = statement(rng, depth - 1), statement(rng, depth - 1)
    return rng.choice(
        [
            f"if (long test = {value}; test & 1) {{ {a} }} else {{ {b} }}",
            f"[&] {{ {a} {b} }}();",
            f"{{ long &y = x; {a} }}",
            *simple,
        ]
    )


def random_program(seed):
    rng = random.Random(seed)
    body = "\n".join(f"{statement(rng, 1)} out[i][{at}] = h += x + cell.low;" for at in range(30))
    return f"""#include <algorithm>
#include <array>
#include <cstdio>
#include <vector>
enum class Side : char {{ left, right }};
template <class T> constexpr long twice = 2 * sizeof(T);
struct Cell {{
  long low, parts[2] = {{1, 2}};
  Cell(long low) : low(low % 100) {{}}
  long &operator[](int i) {{ return parts[i]; }}
  long get(long by) const {{ long s = low; for (long part : parts) s += part; return s ^ by; }}
  Cell &bump() {{ parts[0]++; return *this; }}
  Cell operator+(const Cell &other) const {{ return low + other.parts[0]; }}
}};
template <class T, class U> T &pick(T &a, U &b) {{ return a < b ? a : const_cast<T &>(b); }}
int kind(long) {{ return 1; }}
int kind(char) {{ return 2; }}
long defaulted(long a, long b = 5) {{ return a / b; }}
int main() {{
  unsigned long out[4][30];
  std::vector<int> v{{5, 6, 7, 8}};
  Cell host(42);
  int n = 4;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {{
    long x = i, y = 2, &same = y, *at = &x;
    char narrow = 1;
    std::pair<long, long> pair{{i, 3}};
    std::array<long, 2> own{{4, 5}};
    Cell cell(i);
    unsigned long h = 0;
    {body}
  }}
  for (int k = 0; k < 120; k++) printf("%d %lx\\n", k / 4, out[k % 4][k / 4]);
}}
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_random_code_computes_what_the_host_compiler_does(seed, device):
    text = random_program(seed)
    ours, theirs = (acc_kernel.run(text, device=d, flags="-w") for d in (device, "serial"))
    assert len(theirs.stdout.splitlines()) == 120, theirs.diagnostics
    assert [d for d in ours.diagnostics if d.severity in ("warning", "error")] == []
    assert ours.stdout == theirs.stdout


def mutated(text, rng):
    """Most changes put one name or number for another, since those often leave valid C++."""
    includes = text.rindex("#include")
    start = text.index("\n", includes)
    pieces = re.findall(r"\s+|\w+|.", text[start:])
    swaps = rng.random() < 0.7
    chosen = [at for at, p in enumerate(pieces) if (p[0].isalnum() if swaps else p.strip())]
    index = rng.randrange(len(chosen))
    at, other = chosen[index], pieces[rng.choice(chosen[max(0, index - 12) : index + 12])]
    pieces[at] = other if swaps else rng.choice(["", other, f"{other} {pieces[at]}"])
    return text[:start] + "".join(pieces)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_program_gives_kernels_or_a_diagnostic(seed, front_end):
    rng = random.Random(seed)
    for program in PROGRAMS * 2:
        text = mutated(program.read_text(), rng)
        try:
            unit = front_end(text, "c++", *re.findall(r"-std=\S+", text))
            assert translate([unit], Settings("cpu")).launcher_text or not unit.sites
        except BuildError as error:
            assert all("crashed" not in d.message for d in error.diagnostics), text
