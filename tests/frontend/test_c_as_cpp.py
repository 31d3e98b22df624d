"""A C program that is also valid C++ gets the same diagnostics in both languages."""

import re
import subprocess
from pathlib import Path

import pytest

from acc_kernel.diagnostics import BuildError
from acc_kernel.frontend import c, cpp
from acc_kernel.frontend.request import OPENACC_VERSION, Request
from acc_kernel.settings import Settings
from acc_kernel.toolchain import compilers, package
from acc_kernel.toolchain.cache import Cache
from acc_kernel.translate import translate

TESTS = Path(__file__).parent.parent
PROGRAMS = sorted([*TESTS.glob("cases/*.c"), *TESTS.glob("programs/c/*.c")])
FLAGS = (f"-I{package.INCLUDE}", f"-D_OPENACC={OPENACC_VERSION}", "-Drestrict=__restrict")
# Two codes differ on purpose. In C++ a function needs no `routine` directive, and a region follows
# a struct's pointers into the functions that it calls, with a note on each copy that it may make.
UNLIKE = ("implicit-routine", "implicit-data")
ALLOCATION = re.compile(r"([\w.>\[\]-]+) = (?=[mc]alloc\()")


def diagnostics(text, language, folder):
    """What translation alone says, up to the column, which the two parsers place differently."""
    front_end = c if language == "c" else cpp
    compiler = compilers.find(language).command
    kept = Cache().front_end_folder(package.translator_identity())
    try:
        request = Request("a", text, folder, compiler, FLAGS, "acc_u", folder, kept)
        unit = front_end.translate(request)
        found = [*unit.diagnostics, *translate([unit], Settings("gpu")).diagnostics]
    except BuildError as error:
        found = error.diagnostics
    return sorted(
        {(d.pos.line, d.code, d.severity, d.message) for d in found if d.code not in UNLIKE}
    )


def is_valid_cpp(text, folder):
    command = [*compilers.find("c++").command, *FLAGS, "-xc++", "-fsyntax-only", "-"]
    done = subprocess.run(command, input=text, text=True, cwd=folder, capture_output=True)
    return done.returncode == 0


def compare(text, folder):
    if not is_valid_cpp(text, folder):
        pytest.skip("it uses C that is not C++")
    found = diagnostics(text, "c", folder)
    assert diagnostics(text, "c++", folder) == found
    return found


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.name)
def test_a_program_gets_the_same_diagnostics(path):
    with_casts = ALLOCATION.sub(r"\1 = (__typeof__(\1))", path.read_text())
    compare(with_casts, path.parent)


MAIN = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {{
  int a[64] = {{0}};
#pragma acc data copy(a)
  {{
#pragma acc parallel loop
    for (int i = 0; i < 64; i++) {{ {device} }}
    {host}
  }}
}}
"""
STALE = 'if (argc > 5) {{\n#pragma acc update self(a)\n{};\n}}\nprintf("%d", a[5]);'


@pytest.mark.parametrize(
    "device, host, code",
    [
        ("a[i] = i;", STALE.format("exit(1)"), "stale-host"),
        ("a[i] = i;", STALE.format("abort()"), "stale-host"),
        ("switch (i) { case 1 ... 300000: a[i] = 1; }", "", "unsupported"),
        ("switch (i) { case 1: if (argc) { default: a[i] = 1; } }", "", "unsupported"),
        ("a[i] = rand();", "", "unsupported"),
        ("exit(1);", "", "unsupported"),
        ('fprintf(stderr, "x");', "", "unsupported"),
        ("\n#pragma acc update self(a)\n", "", "unsupported"),
    ],
)
def test_a_mistake_gets_the_same_diagnostic(device, host, code, tmp_path):
    found = compare(MAIN.format(device=device, host=host), tmp_path)
    assert [each for _, each, severity, _ in found if severity != "note"] == [code]
