"""Seeded fuzzing of the C front end. `ACC_KERNEL_FUZZ=N` runs N rounds instead of one."""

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
PROGRAMS = sorted((Path(__file__).parents[2] / "programs" / "c").glob("*.c"))
TYPES = "_Bool,char,unsigned char,short,unsigned short,int,unsigned,long,unsigned long".split(",")
LITERALS = "0 1 3 -7 255 077 0x7fff 0x80000000 2147483648 5u 9L 11ul 'a' '\\xf0' BLUE".split()
PLACES = [f"v{at}" for at in range(len(TYPES))] + [
    "s.low",
    "s.high",
    "s.wide",
    "t[1]",
    "*p",
    "p[1]",
]


def expression(rng, depth):
    """Without side effects, and with operands kept small enough that nothing overflows."""
    if depth == 0:
        return f"({rng.choice(rng.choice([LITERALS, PLACES, PLACES]))})"
    a, b, c = (expression(rng, rng.randrange(depth)) for _ in range(3))
    return rng.choice(
        [
            f"({a} {rng.choice('& | ^ < <= > >= == != && ||'.split())} {b})",
            f"({a} % 1000 {rng.choice('+-*')} {b} % 1000)",
            f"({a} {rng.choice('/%')} (({b} & 63) + 1))",
            f"({a} >> ({b} & 15))",
            f"(({a} & 255) << ({b} & 15))",
            f"({rng.choice('~!+')}{a})",
            f"(-({a} >> 1))",
            f"(({rng.choice(TYPES)}){a})",
            f"({a} ? {b} : {c})",
            f"({a}, {b})",
            f"(sizeof({a} + {b}))",
            f"((int)(({a} & 1023) * {rng.choice(['0.5', '0.25f'])}))",
            f"(*(t + 2 - ({a} & 1)))",
            f"twice({a})",
        ]
    )


def statement(rng, depth):
    place, value = rng.choice(PLACES), expression(rng, 3)
    simple = [
        f"{place} {rng.choice(['', '^', '|', '&'])}= {value};",
        f"{place} %= ({value} & 511) + 1; {place} {rng.choice('+-*')}= {value} & 31;",
        f"h = h * 31 + {value};",
        f"{place} &= 127; h = h * 31 + ({place}){rng.choice(['++', '--'])};",
    ]
    if depth == 0:
        return rng.choice(simple)
    a, b = statement(rng, depth - 1), statement(rng, depth - 1)
    return rng.choice(
        [
            f"if ({value}) {{ {a} }} else {{ {b} }}",
            f"for (int k = 3; k > 0; k--) {{ {a} if ({value}) continue; {b} }}",
            f"switch ({value} & 3) {{ case 0: {a} case 1: {b} break; default: h++; }}",
            f"{{ {rng.choice(TYPES)} v5 = i - 2; {a} }}",
            *simple,
        ]
    )


def random_program(seed):
    rng = random.Random(seed)
    declarations = " ".join(
        f"{type} v{at} = {rng.choice(LITERALS)} * (i - 1L);" for at, type in enumerate(TYPES)
    )
    body = "\n".join(f"{statement(rng, 2)} out[i][{at}] = h;" for at in range(40))
    return f"""#include <stdio.h>
enum {{ RED, BLUE = 40 }};
struct bits {{ unsigned low : 3; int high : 9; unsigned wide : 32; }};
static long twice(short x) {{ return 2 * x; }}
int main(void) {{
  unsigned long out[4][40];
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) {{
    {declarations}
    struct bits s = {{i, -i, -i}};
    short t[3] = {{i, -5, 9}}, *p = t + 1;
    unsigned long h = 0;
    {body}
  }}
  for (int k = 0; k < 160; k++) printf("%d %lx\\n", k / 4, out[k % 4][k / 4]);
}}
"""


@pytest.mark.parametrize("seed", SEEDS)
def test_random_code_computes_what_the_host_compiler_does(seed, device):
    text = random_program(seed)
    ours, theirs = (acc_kernel.run(text, device=d, flags="-w") for d in (device, "serial"))
    assert [d for d in ours.diagnostics if d.severity in ("warning", "error")] == []
    assert len(theirs.stdout.splitlines()) == 160
    assert ours.stdout == theirs.stdout


CLAUSES = """gang;worker;vector;seq;auto;independent;collapse(2);tile(2,2);async;if(@);vector(@)
    ;num_gangs(@);private(@);firstprivate(@);reduction(+:@);reduction(max:@);reduction(*:@[0:2])
    ;copy(@);create(@[1:2]);present(@);deviceptr(@);no_create(@);attach(@);default(none)
    ;default(present);private(@[0:3])""".split(";")


def with_other_directives(text, rng):
    """Still C, so that the damage reaches the schedule and the kernels."""
    lines = text.split("\n")
    loops = [at for at, line in enumerate(lines) if re.match(r" *for \(|#pragma acc [pkls]", line)]
    for at in rng.sample(loops, min(3, len(loops))):
        words = re.findall(r"\b[a-z]\w*(?= *[\[,;)=+])", " ".join(lines[at : at + 4])) or ["1"]
        clause = rng.choice(CLAUSES).strip().replace("@", rng.choice(words))
        if lines[at].startswith("#"):
            construct = rng.choice(["parallel", "kernels", "serial"])
            line = re.sub("parallel|kernels|serial", construct, lines[at])
            lines[at] = rng.choice([line, re.sub(r"( *\\)?$", rf" {clause}\1", line, count=1)])
        elif not lines[at - 1].startswith("#"):
            directive = rng.choice(["kernels", "parallel loop", "loop", f"kernels loop {clause}"])
            lines[at] = f"#pragma acc {directive}\n{lines[at]}"
    return "\n".join(lines)


def with_other_tokens(text, rng):
    pieces = re.findall(r"\s+|\w+|.", text)
    words = [at for at, piece in enumerate(pieces) if not piece.isspace()]
    for _ in range(rng.choice([1, 1, 3])):
        at, other = rng.choice(words), pieces[rng.choice(words)]
        pieces[at] = rng.choice(["", other, f"{other} {pieces[at]}"])
    return "".join(pieces)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mutated", [with_other_tokens, with_other_directives])
def test_a_damaged_program_gives_kernels_or_a_diagnostic(seed, mutated, translate_c):
    rng = random.Random(seed)
    outcomes = set()
    for program in PROGRAMS * 2:
        try:
            translate([translate_c(mutated(program.read_text(), rng))], Settings("gpu"))
            outcomes.add("built")
        except BuildError as error:
            assert all(d.message and d.pos.file == "a.c" for d in error.diagnostics)
            outcomes.add("refused")
    assert outcomes == {"built", "refused"}
