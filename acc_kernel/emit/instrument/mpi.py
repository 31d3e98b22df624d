"""Wrappers that tell the runtime which buffers a program gives to MPI.

They use MPI's profiling interface: the program defines `MPI_Send`, which calls `PMPI_Send`. Each is
weak, so a program's own definition wins. runtime/src/checks/handovers.cpp does the checking.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...ir.program import Unit


class _Buffer(NamedTuple):
    """Of one call. The strings are C, in which `a0` is the first argument."""

    start: int
    length: int
    type: int
    flags: str
    condition: str = "1"


_READS, _WRITES = "ACC_SITE_READS", "ACC_SITE_WRITES"
_IS_IN_PLACE = "acc_mpi_in_place(fortran, a0)"
_SENT = _Buffer(0, 1, 2, _READS, "acc_mpi_is_rank(fortran, a3)")
_RECEIVED = _SENT._replace(flags=_WRITES)
_OPERAND = _Buffer(0, 2, 3, _READS, f"!{_IS_IN_PLACE}")
_RESULT = _Buffer(1, 2, 3, f"{_WRITES} | ({_IS_IN_PLACE} ? {_READS} : 0)")
_OWN_PART = _Buffer(0, 1, 2, _READS, f"!{_IS_IN_PLACE}")

# Each routine's number of arguments in C, and its buffers. Fortran has one more, for the status.
_ROUTINES: dict[str, tuple[int, tuple[_Buffer, ...]]] = {
    **dict.fromkeys(("Send", "Ssend", "Bsend"), (6, (_SENT,))),
    **dict.fromkeys(("Isend", "Issend"), (7, (_SENT,))),
    **dict.fromkeys(("Recv", "Irecv"), (7, (_RECEIVED,))),
    "Sendrecv": (12, (_SENT, _Buffer(5, 6, 7, _WRITES, "acc_mpi_is_rank(fortran, a8)"))),
    "Bcast": (5, (_Buffer(0, 1, 2, f"acc_mpi_is_root(fortran, a3, a4) ? {_READS} : {_WRITES}"),)),
    "Allreduce": (6, (_OPERAND, _RESULT)),
    "Reduce": (7, (_OPERAND, _RESULT._replace(condition="acc_mpi_is_root(fortran, a5, a6)"))),
    "Gather": (8, (_OWN_PART,)),
    "Gatherv": (9, (_OWN_PART,)),
    "Allgather": (7, (_OWN_PART,)),
    "Allgatherv": (8, (_OWN_PART,)),
    "Alltoall": (7, (_OWN_PART,)),
    "Scatter": (8, (_Buffer(3, 4, 5, _WRITES, "!acc_mpi_in_place(fortran, a3)"),)),
}
_NONBLOCKING = ("Isend", "Issend", "Irecv")
# After any of these, no buffer is taken to be in use any more.
_WAITS = {"Wait": 2, "Waitall": 3, "Waitany": 4, "Waitsome": 5, "Request_free": 1}
_WAITS |= {"Test": 3, "Testall": 4, "Testany": 5, "Testsome": 5}


def wrappers(units: Sequence[Unit]) -> list[str]:
    """The C that defines the routines that the program's own text names."""
    lines: dict[str, None] = {}
    for unit in units:
        named = {
            name.capitalize()
            for text in unit.sources.values()
            for name in re.findall(r"(?i)\bmpi_(\w+)\s*\(", text)
        }
        for name in sorted(named & {*_ROUTINES, *_WAITS}):
            lines |= dict.fromkeys(_definitions(name, unit.language == "fortran"))
    return ['#include "acc_watch_mpi.h"', *lines] if lines else []


def _definitions(name: str, fortran: bool) -> Iterator[str]:
    count, buffers = _ROUTINES.get(name) or (_WAITS[name], ())
    arguments = [f"a{number}" for number in range(count + fortran)]
    parameters = ", ".join(f"long {argument}" for argument in arguments)
    body = [f"const int fortran = {int(fortran)};"] if buffers else ["acc_rt_buffers_awaited();"]
    for each in buffers:
        size = f"acc_mpi_bytes(fortran, a{each.length}, a{each.type})"
        body.append(
            f"if ({each.condition}) acc_rt_lend_buffer((void *)a{each.start}, {size}, {each.flags},"
            f' {int(name in _NONBLOCKING)}, "MPI_{name}", __builtin_return_address(0));'
        )
    lower = f"mpi_{name.lower()}_"
    for symbol in (lower, f"{lower}f08_") if fortran else (f"MPI_{name}",):
        real = f"p{symbol}" if fortran else f"P{symbol}"
        call = f"return {real}({', '.join(arguments)});"
        yield f"ACC_WEAK int {real}({parameters});"
        yield "\n  ".join([f"ACC_WEAK int {symbol}({parameters}) {{", *body, call]) + "\n}"
