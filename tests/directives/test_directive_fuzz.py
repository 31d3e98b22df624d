"""Mutate valid directives: each result is a directive or an error at a column of the text."""

import random
import re

import pytest

from acc_kernel.diagnostics import BuildError, Pos
from acc_kernel.directives.grammar import parse
from acc_kernel.directives.sentinels import near_miss

SEEDS = """parallel loop gang(num:4, static:*) vector(32) reduction(+:s, t[0:2]) private(a) async(1)
kernels loop tile(*, 8) collapse(force:2) device_type(nvidia) vector_length(n ? 1 : 2)
data copyin(readonly: s->rows[i].x[0:n], (*p).y, *q) create(zero: b[:n][0:m]) default(none)
enter data create(grid%cells(i)%u(:, 2:n), /block/) wait(devnum: 0 : queues: 1, 2)
routine(ns::f) gang(dim:2) bind("g") nohost
wait(1, 2) async(3) if(n > 0)
cache(readonly: a[i-1:3])
region do parallel unroll(2) kernel local(t) pcopy(a)
end parallel loop
atomic capture if(x)
target teams distribute parallel for simd map(always, tofrom: a[0:n]) num_teams(1:4) if(target: n)
target exit data map(delete: a) nowait depend(in: a) device(0)
declare target (a, f) link(b)
teams loop bind(teams) default(shared) thread_limit(64)""".splitlines()
TOKENS = [re.findall(r"\w+|\s+|.", seed) for seed in SEEDS]
STRAYS = [token for tokens in TOKENS for token in tokens] + list("\"'{};\\&–“\xa0\téİ\0")


def mutant(rng):
    tokens = list(rng.choice(TOKENS))
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(tokens) + 1)
        tokens[at : at + rng.choice((0, 1, 1, 2, 9))] = rng.choices(STRAYS, k=rng.randint(0, 2))
    return "".join(tokens)


@pytest.mark.parametrize("language", ["c", "fortran"])
def test_mutated_directives_parse_or_are_refused(language, rounds=1500):
    rng, parsed = random.Random(7), 0
    for _ in range(rounds):
        text, pos = mutant(rng), Pos("a", 1, 1)
        near_miss(f"#pragma ac {text}", pos, language)
        for openmp, on_device in ((False, False), (True, False), (True, True)):
            try:
                parsed += bool(parse(text, pos, language, [], openmp=openmp, on_device=on_device))
            except BuildError as refusal:
                [error] = refusal.diagnostics
                assert 1 <= error.pos.column <= len(text) + 2, text
    assert parsed > rounds / 20


@pytest.mark.parametrize("inside", ["(" * 5000 + "a" + ")" * 5000, "*" * 5000 + "a"])
def test_deep_nesting_is_refused(inside):
    with pytest.raises(BuildError):
        parse(f"data copy({inside})", Pos("a", 1, 1), "c", [])
