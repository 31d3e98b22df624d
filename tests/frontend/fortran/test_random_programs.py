"""Random programs agree with themselves built with their directives ignored.

Integers must be equal, and doubles within TOLERANCE, since a device may fuse a multiplication with
an addition and sums in another order. `ACC_KERNEL_FUZZ=N` runs N seeds instead of one.
"""

import os
import random
from typing import NamedTuple

import pytest

import acc_kernel

SEEDS = range(int(os.environ.get("ACC_KERNEL_FUZZ", "1")))
TOLERANCE = {"rel": 1e-10, "abs": 1e-10}
SIDE = 12


class Code(NamedTuple):
    c: str
    fortran: str


def filled(form, **parts):
    """`form` is one text for both languages, or `C @ Fortran`."""
    c, _, fortran = form.partition(" @ ")
    return Code(
        c.format(**{name: getattr(part, "c", part) for name, part in parts.items()}),
        (fortran or c).format(
            **{name: getattr(part, "fortran", part) for name, part in parts.items()}
        ),
    )


def joined(parts):
    return Code(*("\n".join(texts) for texts in zip(*parts, strict=True)))


# `a` and `b` are integers, `x` and `y` reals, `t` and `u` truths. No value leaves a few thousands,
# and no integer depends on a real, so rounding cannot change a branch.
FORMS = {
    "a": [
        "({a} + {b})", "({a} - {b})", "(-{a})", "abs({a})",
        "({a} * {b} % 97) @ mod({a} * {b}, 97)",
        "({a} / (abs({b}) + 1))",
        "(({a} % 7 + 7) % 7) @ modulo({a}, 7)",
        "({t} ? {a} : {b}) @ merge({a}, {b}, {t})",
        "larger({a}, {b}) @ max({a}, {b})",
        "({a} & {b}) @ iand({a}, {b})", "({a} ^ ~{b}) @ ieor({a}, not({b}))",
        "({a} >> 2) @ shifta({a}, 2)",
        "cube({a} % 5) @ mod({a}, 5)**3",
        "table[abs({a}) % 5] @ table(mod(abs({a}), 5))",
    ],
    "x": [
        "({x} + {y})", "({x} - {a})", "({x} * cos({y}))",
        "({x} / (fabs({y}) + 1)) @ ({x} / (abs({y}) + 1))",
        "sqrt(fabs({x}) + 1) @ sqrt(abs({x}) + 1)",
        "fmin({x}, {y}) @ min({x}, {y})",
        "pow(sin({x}), 2) @ sin({x})**2",
        "pow(2, cos({x})) @ 2**cos({x})",
        "({a} / 3 * 0.5) @ ({a} / 3 * 0.5d0)",
        "({x} * 0.1f) @ ({x} * 0.1)",
        "({t} ? {x} : {y}) @ merge({x}, {y}, {t})",
    ],
    "t": [
        "({a} < {b})", "({a} != {b}) @ ({a} /= {b})", "({t} && !{u}) @ ({t} .and. .not. {u})",
        "({t} || {u}) @ ({t} .or. {u})",
    ],
}  # fmt: skip
SORTS = {"a": "a", "b": "a", "x": "x", "y": "x", "t": "t", "u": "t"}


def expression(rng, sort, indices, depth=3):
    if depth == 0:
        leaves = {
            "a": ["{i}", "{i}", "n", "3", "(-11)"],
            "x": ["scale", "({i} * scale)", "0.75 @ 0.75d0"],
            "t": ["({i} > 5)", "({i} % 2 == 0) @ (mod({i}, 2) == 0)"],
        }
        return filled(rng.choice(leaves[sort]), i=rng.choice(indices))
    form = rng.choice(FORMS[sort])
    wanted = [name for name in SORTS if f"{{{name}}}" in form]
    return filled(
        form, **{n: expression(rng, SORTS[n], indices, rng.randrange(depth)) for n in wanted}
    )


def loop(rng, index, body, bounds=("1", "2", "n - 1", "n", "n")):
    low, high, step = rng.choice(bounds[:2]), rng.choice(bounds[2:]), rng.choice([1, 1, 1, 2, 3])
    form = rng.choice(
        [
            "for (int {i} = {low}; {i} <= {high}; {i} += {step}) {{\n{body}\n}}"
            " @ do {i} = {low}, {high}, {step}\n{body}\nend do",
            "for (int {i} = {high}; {i} >= {low}; {i} -= {step}) {{\n{body}\n}}"
            " @ do {i} = {high}, {low}, -{step}\n{body}\nend do",
        ]
    )
    return filled(form, i=index, low=low, high=high, step=step, body=body)


def nest(rng):
    """Only `kernels` and `serial` get a dependence, which they must respect."""
    indices = "kji"[: rng.randint(1, 3)]
    construct = rng.choice(["parallel", "parallel", "kernels", "kernels", "serial"])
    k, j, i = [*indices, "1", "1"][:3]
    near = rng.choice([k, j, i]) if construct != "parallel" and rng.random() < 0.6 else None
    moved = [f"{s} - 1" if s == near else s for s in (k, j, i)]
    here, there = (
        filled("[{k}][{j}][{i}] @ ({i}, {j}, {k})", k=a, j=b, i=c) for a, b, c in ((k, j, i), moved)
    )
    parts = {name: expression(rng, sort, indices) for name, sort in SORTS.items()}
    forms = [
        "whole{here} = (whole{there} + {a}) % 1000; @ whole{here} = mod(whole{there} + {a}, 1000)",
        "if ({t}) reals{here} = reals{there} / 2 + {x}; @ "
        "if ({t}) reals{here} = reals{there} / 2 + {x}",
        "total += {b}; @ total = total + {b}",
        "if ({u}) peak = fmax(peak, {y}); @ if ({u}) peak = max(peak, {y})",
    ]
    code = joined(filled(form, here=here, there=there, **parts) for form in forms)
    directive = "#pragma acc {text}\n{code} @ !$acc {text}\n{code}"
    reductions = "reduction(+:total) reduction(max:peak)"
    levels = {
        1: [[""], ["gang"], ["gang vector"], ["gang worker vector"]],
        2: [["", ""], ["gang", "vector"], ["gang worker", "seq"], ["collapse(2)", None],
            ["tile(4, 8)", None], ["", None]],
        3: [["gang", "worker", "vector"], ["collapse(3)", None, None],
            ["gang", "collapse(2)", None], ["", "seq", "vector"], ["", None, None]],
    }  # fmt: skip
    clauses = rng.choice(levels[len(indices)]) if construct == "parallel" else [None] * len(indices)
    for index, clause in reversed(list(zip(indices, clauses, strict=True))):
        code = loop(rng, index, code)
        if clause is not None and index != "k":
            code = filled(directive, text=f"loop {clause} {reductions}", code=code)
    text = f"{construct} loop {clauses[0] or ''} {reductions}"
    if construct == "serial":
        text = f"serial loop seq {reductions}"
    code = filled(directive, text=text, code=code)
    shown = 'printf("%d %.17e\\n", total, peak); @ print "(i0,es26.17)", total, peak'
    return joined([filled("total = 0; peak = -1; @ total = 0; peak = -1"), code, filled(shown)])


def programs(seed):
    rng = random.Random(seed)
    nests = joined(nest(rng) for _ in range(12))
    c = f"""#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#pragma acc routine seq
static int larger(int a, int b) {{ return a > b ? a : b; }}
#pragma acc routine seq
static int cube(int a) {{ return a * a * a; }}
int main(void) {{
  int n = {SIDE - 1}, total, table[5] = {{3, -1, 4, 1, -5}}, whole[{SIDE}][{SIDE}][{SIDE}] = {{0}};
  double scale = 0.37, peak, reals[{SIDE}][{SIDE}][{SIDE}] = {{0}};
{nests.c}
  for (int k = 0; k <= n; k++) for (int j = 0; j <= n; j++) for (int i = 0; i <= n; i++)
    printf("%d %.17e\\n", whole[k][j][i], reals[k][j][i]);
}}
"""
    fortran = f"""program random
  implicit none
  integer :: n = {SIDE - 1}, i, j, k, total, table(0:4) = [3, -1, 4, 1, -5]
  integer, allocatable :: whole(:,:,:)
  real(8) :: scale = 0.37d0, peak, reals(0:{SIDE - 1}, 0:{SIDE - 1}, 0:{SIDE - 1}) = 0
  allocate (whole(0:n, 0:n, 0:n), source=0)
{nests.fortran}
  print "(i0,es26.17)", (((whole(i, j, k), reals(i, j, k), i = 0, n), j = 0, n), k = 0, n)
end program
"""
    return Code(c, fortran)


def output(text, device):
    report = acc_kernel.run(text, device=device)
    assert report.errors + report.warnings == []
    return report.stdout


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("language", Code._fields)
def test_expressions_and_loop_nests(language, seed, device):
    text = getattr(programs(seed), language)
    ours, theirs = (output(text, where).split() for where in (device, "serial"))
    assert len(set(theirs)) > SIDE
    assert ours[::2] == theirs[::2]
    assert [*map(float, ours[1::2])] == pytest.approx([*map(float, theirs[1::2])], **TOLERANCE)


def section(rng, shape):
    """Of one of the arrays, in any direction and place, so that two of them often overlap."""
    spans = []
    for length in shape:
        step = rng.choice([1, 1, 1, 2, -1, -2])
        low = rng.randint(-1, 8 - abs(step) * (length - 1))
        ends = [low, low + abs(step) * (length - 1)][:: 1 if step > 0 else -1]
        spans.append(f"{ends[0]}:{ends[1]}{rng.choice(['', ' + zero'])}:{step}")
    if len(shape) == 1:
        spans.insert(rng.randrange(2), rng.choice(["1", "2", "1 + zero"]))
    return f"{rng.choice('aabp')}({', '.join(spans)})"


def array_statement(rng):
    shape = [rng.randint(1, 5) for _ in range(rng.randint(1, 2))]
    left, a, b, c = (section(rng, shape) for _ in range(4))
    value = rng.choice(
        [
            f"{a} + 1",
            f"mod({a} * 3 - {b}, 1000)",
            f"merge({a}, {b}, {c} > 40)",
            f"cshift({a}, 1) - a(1, 1) / 2",
            f"mod({a} + sum({b}), 1000)",
            f"maxval({a}) - {left}",
        ]
    )
    return rng.choice(
        [
            f"{left} = {value}",
            f"{left} = {value}",
            f"where (mod({c}, 3) == 0) {left} = {value}",
            f"where ({c} > 50)\n{left} = {value}\nelsewhere\n{a} = {b} + 2\nend where",
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_overlapping_sections(seed, device):
    rng = random.Random(seed)
    regions = "".join(
        f"!$acc {construct} copy(a, b)\n{array_statement(rng)}\n!$acc end {construct}\n"
        "print '(200i6)', a, b\n"
        for construct in ["kernels", "kernels", "serial"] * 6
    )
    text = f"""program overlap
  integer, target :: a(-1:8, -1:8)
  integer, allocatable :: b(:,:)
  integer, pointer :: p(:,:)
  integer :: zero = 0, i
  a = reshape([(mod(37 * i, 101), i = 1, 100)], [10, 10])
  allocate (b(-1:8, -1:8), source=transpose(a))
  p => a
{regions}end program
"""
    assert output(text, device) == output(text, "serial") != ""
