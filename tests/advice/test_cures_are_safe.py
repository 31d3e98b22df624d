"""The programs in cures/ are right but slow, in ways that tempt advice into a harmful edit."""

from pathlib import Path

import pytest

import acc_kernel
from acc_kernel.report import edits

PROGRAMS = sorted(p for p in (Path(__file__).parent / "cures").iterdir() if p.suffix != ".out")
CURABLE = """boundary_copyout cast_alias cpp_lambda cpp_ref cpp_swap cpp_vectors_passed f_where
generic_and_bound labelled_do macro_write malloc_elsewhere queued_rounds"""


def moved(report):
    return sum(transfer.bytes for transfer in report.transfers)


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.name)
def test_every_cure_keeps_the_output_and_moves_less(program, device):
    source = program.read_text()
    slow = acc_kernel.run(source, device=device)
    assert slow.stdout.split() == program.with_suffix(".out").read_text().split()
    cures = [cure for found in slow.advice for cure in found.cures if cure.edits]
    assert cures or program.stem not in CURABLE.split()
    for cure in cures:
        fast = acc_kernel.run(edits.apply(cure, source), device=device)
        assert (fast.stdout, fast.errors, fast.warnings) == (slow.stdout, [], [])
        assert moved(fast) < moved(slow)
