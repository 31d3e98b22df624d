"""Seeded fuzzing of the Fortran front end. `ACC_KERNEL_FUZZ=N` runs N rounds instead of one."""

import os
import random
import re
from pathlib import Path

import pytest

from acc_kernel.diagnostics import BuildError
from acc_kernel.settings import Settings
from acc_kernel.translate import translate

PROGRAMS = sorted((Path(__file__).parents[2] / "programs" / "fortran").glob("*.[fF]*"))


def damaged(text, rng):
    """One word or one line is lost, replaced or doubled."""
    pieces = re.findall(r"\s+|\w+|." if rng.random() < 0.7 else r".*\n", text)
    words = [at for at, piece in enumerate(pieces) if not piece.isspace()]
    at, other = rng.choice(words), pieces[rng.choice(words)]
    pieces[at] = rng.choice(["", other, f"{other} {pieces[at]}"])
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(int(os.environ.get("ACC_KERNEL_FUZZ", "1"))))
def test_a_damaged_program_gives_kernels_or_a_diagnostic(seed, translate_fortran):
    rng = random.Random(seed)
    outcomes = set()
    for program in PROGRAMS * 6:
        try:
            text = damaged(program.read_text(), rng)
            translate([translate_fortran(text, program.suffix == ".f")], Settings("gpu"))
            outcomes.add("built")
        except BuildError as error:
            assert all(d.message and d.pos.file == "a.f90" for d in error.diagnostics)
            outcomes.add("refused")
    assert outcomes == {"built", "refused"}
