import random
import shlex

import pytest

from acc_kernel.options import OptionError, Options, from_keywords, parse


def read(line, cell=True):
    return parse(shlex.split(line), cell)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("", {}),
        ("--device cpu --device=serial", {"device": "serial"}),
        ("--lang CPP", {"lang": "c++"}),
        ("--check --no-check", {"check": "none"}),
        ("--timeout .5 --mpi 2", {"timeout": 0.5, "mpi": 2}),
        ("--sweep N=1,2 --sweep B=8", {"sweep": (("N", ("1", "2")), ("B", ("8",)))}),
        ("--share a,b --share b", {"share": ("a", "b")}),
        ("a.c 'b c.f90' -- -x --y", {"sources": ("a.c", "b c.f90"), "arguments": ("-x", "--y")}),
        ("-DN=3 -D M -I inc", {"read_flags": ("-DN=3", "-DM", "-Iinc")}),
        ("-lm -L lib -cudalib=cublas", {"link_flags": ("-lm", "-Llib", "-lcublas")}),
        ("-fast -Minfo=accel -mp", {"optimization": "-O3", "feedback": True, "openmp": True}),
        ("-ta=multicore", {"device": "multicore"}),
        ("--device cpu -ta=tesla", {"device": "cpu"}),
        ("--device gpu -acc=gpu", {"device": "gpu"}),
        ("-acc=host -acc=gpu", {}),
        ("-gpu=nomanaged -Mnofree", {"fixed_form": True}),
        ("-Mr8", {"read_flags": ("-fdefault-real-8", "-fdefault-double-8")}),
        ("-gpu=maxregcount:64,lineinfo", {"ignored": ("-gpu=maxregcount:64,lineinfo",)}),
        ("-gpu=fastmath", {"fast_math": True}),
        ("-ta=tesla:nofma", {"compile_flags": ("-ffp-contract=off",)}),
        ("-Mneginfo -Minform=warn", {"ignored": ("-Mneginfo", "-Minform=warn")}),
        ("-acc=host", {"device": "serial"}),
        ("-ta=tesla:managed,cc70", {"architecture": 70, "managed": True, "ignored": ("-ta=cc70",)}),
        ("-acc -gpu=mem:managed", {"managed": True}),
        ("-ffast-math", {"ignored": ("-ffast-math",)}),
    ],
)
def test_words_become_options(line, expected):
    assert read(line) == Options(**expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--devise cpu", "Did you mean `--device`"),
        ("-device cpu", "two dashes"),
        ("--device", "needs a value"),
        ("--device tpu", "one of gpu, cpu"),
        ("--timeout 0", "positive number"),
        ("--strict=1", "takes no value"),
        ("--name ../a.h", "without a folder"),
        ("\N{EN DASH}O2", "typographic dash"),
        ("-ta=teslas", "names no target"),
        ("-gpu=cc80,manged", "Did you mean `managed`"),
        ("-Minof=accel", "Did you mean `-Minfo`"),
        ("-stdpar=fpga", "no compiler flag"),
        ("-Msave", "`-Msave` is not supported: write `save`"),
        ("-gpu=cc90,mem:unified", "`-gpu=cc90,mem:unified` is not supported"),
        ("-fshort-enums", "lay data out differently"),
        ("-fsso-struct=big-endian", "lay data out differently"),
        ("-fwrapv", "do not wrap around in kernels"),
        ("-fdec", "no compiler flag `-fdec`"),
        ("-r8 -fno-default-real-8", "no compiler flag `-fno-default-real-8`"),
        ("-mabi=ms", "no compiler flag `-mabi=ms`"),
        ("-Mupcase", "no compiler flag `-Mupcase`"),
        ("-gpu=cc80,tripcount:host", "`tripcount` in `-gpu=cc80,tripcount:host`"),
        ("-Z", "no compiler flag"),
    ],
)
def test_mistakes_are_named(line, message):
    with pytest.raises(OptionError, match=message):
        read(line)


def test_flags_that_keep_the_meaning_reach_the_host_compiler():
    flags = """-g3 -Wall -march=native -mavx2 -msse4.2 -funroll-loops -ftree-vectorize -fcommon
        -fno-strict-aliasing -fno-omit-frame-pointer -fstack-protector-strong -fno-math-errno
        -fcheck=all -fbacktrace -ffpe-trap=invalid,zero -fconvert=big-endian -fno-range-check
        -fmax-errors=3 -fvisibility=hidden -fno-exceptions -fdiagnostics-color=always"""
    assert read(flags).compile_flags == tuple(flags.split())


def test_cell_options_are_refused_elsewhere():
    with pytest.raises(OptionError, match="only for notebook cells"):
        read("--share a", cell=False)


def test_keywords_are_options():
    options = from_keywords(device="cpu", check=False, flags="-DN=2", args=[1, "a b"], mpi=None)
    assert options == read("--device cpu --no-check -DN=2 -- 1 'a b'")


def test_mutated_words_give_options_or_a_message():
    seeds = "--device gpu --sweep N=1,2 --timeout 2.5 --mpi 2 -ta=tesla:managed -DN=1 -I x -- a"
    pieces = [*"-=,: \0\n\N{EM DASH}\N{SUPERSCRIPT TWO}e9", "--", "-J", "--share", "9" * 5000]
    generator = random.Random(1)
    outcomes = set()
    for _ in range(3000):
        text = seeds
        for _ in range(generator.randint(1, 4)):
            at = generator.randrange(len(text))
            text = text[:at] + generator.choice(pieces) + text[at + generator.randint(0, 3) :]
        try:
            outcomes.add(type(parse(text.split(" "), cell=True)))
        except OptionError as error:
            outcomes.add(type(error))
    assert outcomes == {Options, OptionError}
