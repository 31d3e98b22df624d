"""`acc profile`, and what `%acc profile` shares with it."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence

from ..execution.executables import profile
from ..execution.outcome import exit_status
from ..options import OptionError, Options, parse
from ..report import text
from .run import Terminal, wants_colour

_USAGE = """\
usage: acc profile [options] PROGRAM [ARGUMENT...]

Runs a program that `acc cc` has linked, and reports on it as `acc run` does. PROGRAM may also be
a command that starts it, as in: acc profile mpirun -n 4 ./app

  --json FILE        write the report
  --html FILE        write the report as a page that stands alone
  --trace FILE       write a trace for Perfetto
  --mpi N            run N ranks
  --stdin FILE       the program's standard input
  --timeout SECONDS  stop the program after this long, and report on that part
  -Minfo             print every row of the profile, and what the compiler did"""
_WITH_VALUE = (
    "--json",
    "--html",
    "--trace",
    "--mpi",
    "--stdin",
    "--timeout",
    "--label",
    "--result",
)
# The variables in which Open MPI, MPICH and Slurm tell a process its rank, and the number of ranks.
_LAUNCHERS = (
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
    ("PMI_RANK", "PMI_SIZE"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
)


def read(words: Sequence[str], cell: bool = False) -> tuple[Options, list[str]]:
    """Our options, and the command that follows them."""
    own, rest = list[str](), list(words)
    while rest and rest[0].startswith("-") and (word := rest.pop(0)) != "--":
        if word.partition("=")[0] not in _WITH_VALUE and not word.startswith("-Minfo"):
            raise OptionError(
                f"`{word}` is not an option of `profile`. The device, the checks and compiler "
                "flags are given to `acc cc`, and the program's own options follow its name."
            )
        own += [word, rest.pop(0)] if word in _WITH_VALUE and rest else [word]
    options = parse(own, cell)
    if not rest:
        raise OptionError("Name the program to run, as in `profile ./app`.")
    return options, rest


def main(words: Sequence[str]) -> int:
    if words and words[0] in ("-h", "--help"):
        print(_USAGE)
        return 0
    options, command = read(words)
    ranks = (os.environ.get(rank) for rank, size in _LAUNCHERS if os.environ.get(size, "1") != "1")
    if rank := next(ranks, None):
        options = options.for_sweep([f"rank={rank}"])  # so that each writes files of its own
    report = profile(command, options, Terminal(), terminal=True)
    shown = text.render(report, feedback=options.feedback, colour=wants_colour())
    sys.stderr.write(f"{options.label}:\n{shown}" if options.label else shown)
    return exit_status(report)
