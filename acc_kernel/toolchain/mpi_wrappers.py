"""The C that stands between a program and MPI, written from one table of MPI's routines.

It uses MPI's profiling interface: it defines `MPI_Send`, which calls `PMPI_Send`. Each definition
is weak, so a program's own wins. runtime/include/acc_mpi.h says what is done with the buffers.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple


class _Buffer(NamedTuple):
    """Of one call. The numbers are places among its arguments, and the strings are C."""

    start: int
    length: int
    type: int
    flags: str
    condition: str = "1"  # whether this rank uses it; `a0` is the first argument
    parts: str = "ACC_MPI_ONE"  # or a part for each rank: ACC_MPI_EACH, or the displacements


class _Routine(NamedTuple):
    """In C. Fortran has one more argument, for the error code."""

    arguments: int
    communicator: int
    buffers: tuple[_Buffer, ...]
    has_request: bool = False  # as its last argument


_READS, _WRITES = "ACC_SITE_READS", "ACC_SITE_WRITES"
_EACH = "ACC_MPI_EACH"


def _is_rank(place: int) -> str:
    return f"acc_mpi_is_rank(&call, a{place})"


def _is_root(place: int) -> str:
    return f"acc_mpi_is_root(&call, a{place})"


_SENT = _Buffer(0, 1, 2, _READS, _is_rank(3))
_RECEIVED = _SENT._replace(flags=_WRITES)
_OWN_PART = _Buffer(0, 1, 2, _READS)
_OPERAND = _Buffer(0, 2, 3, _READS)
_RESULT = _Buffer(1, 2, 3, f"{_WRITES} | (acc_mpi_in_place(&call, a0) ? {_READS} : 0)")
_GATHERED = _Buffer(3, 4, 5, _WRITES, parts=_EACH)
_GATHERED_UNEVENLY = _Buffer(3, 4, 6, _WRITES, parts="a5")

# Each of these has a nonblocking twin, such as `Isend`, which takes a request too.
_WITH_TWINS = {
    **dict.fromkeys(("Send", "Ssend", "Bsend", "Rsend"), _Routine(6, 5, (_SENT,))),
    "Bcast": _Routine(5, 4, (_Buffer(0, 1, 2, f"{_is_root(3)} ? {_READS} : {_WRITES}"),)),
    **dict.fromkeys(("Allreduce", "Scan", "Exscan"), _Routine(6, 5, (_OPERAND, _RESULT))),
    "Reduce": _Routine(7, 6, (_OPERAND, _RESULT._replace(condition=_is_root(5)))),
    "Gather": _Routine(8, 7, (_OWN_PART, _GATHERED._replace(condition=_is_root(6)))),
    "Gatherv": _Routine(9, 8, (_OWN_PART, _GATHERED_UNEVENLY._replace(condition=_is_root(7)))),
    "Allgather": _Routine(7, 6, (_OWN_PART, _GATHERED)),
    "Allgatherv": _Routine(8, 7, (_OWN_PART, _GATHERED_UNEVENLY)),
    "Scatter": _Routine(
        8, 7, (_Buffer(0, 1, 2, _READS, _is_root(6), _EACH), _Buffer(3, 4, 5, _WRITES))
    ),
    "Scatterv": _Routine(
        9, 8, (_Buffer(0, 1, 3, _READS, _is_root(7), "a2"), _Buffer(4, 5, 6, _WRITES))
    ),
    "Alltoall": _Routine(7, 6, (_OWN_PART._replace(parts=_EACH), _GATHERED)),
    "Alltoallv": _Routine(
        9, 8, (_Buffer(0, 1, 3, _READS, parts="a2"), _Buffer(4, 5, 7, _WRITES, parts="a6"))
    ),
}
_ROUTINES = {
    **_WITH_TWINS,
    **{
        f"I{name.lower()}": each._replace(arguments=each.arguments + 1, has_request=True)
        for name, each in _WITH_TWINS.items()
    },
    "Recv": _Routine(7, 5, (_RECEIVED,)),
    "Irecv": _Routine(7, 5, (_RECEIVED,), has_request=True),
    "Sendrecv": _Routine(12, 10, (_SENT, _Buffer(5, 6, 7, _WRITES, _is_rank(8)))),
    "Sendrecv_replace": _Routine(9, 7, (_Buffer(0, 1, 2, f"{_READS} | {_WRITES}"),)),
}
# The routines that may end one request or an array of them, with their numbers of arguments.
_ENDING_ONE = {"Wait": 2, "Test": 3}
_ENDING_MANY = {"Waitall": 3, "Waitany": 4, "Waitsome": 5}
_ENDING_MANY |= {"Testall": 4, "Testany": 5, "Testsome": 5}
# Those whose buffers no copy can stand for: their numbers of arguments, and the buffers' places.
_UNSTAGED = {
    **dict.fromkeys(("Send_init", "Ssend_init", "Rsend_init", "Recv_init"), (7, (0,))),
    **dict.fromkeys(("Put", "Get"), (8, (0,))),
    "Accumulate": (9, (0,)),
    "Win_create": (6, (0,)),
    **dict.fromkeys(("Reduce_scatter", "Reduce_scatter_block"), (6, (0, 1))),
    **dict.fromkeys(("Alltoallw", "Neighbor_alltoallv", "Neighbor_alltoallw"), (9, (0, 4))),
    **dict.fromkeys(("Neighbor_alltoall", "Neighbor_allgather", "Pack", "Unpack"), (7, (0, 3))),
}


def text() -> str:
    """The whole file."""
    lines = ['#include "acc_mpi.h"']
    for name, routine in _ROUTINES.items():
        before = [f"acc_mpi_use_communicator(&call, a{routine.communicator});"]
        before += [
            f"if ({each.condition}) b{each.start} = acc_mpi_buffer(&call, a{each.start}, "
            f"{each.flags}, a{each.length}, a{each.type}, {each.parts}, {routine.has_request:d});"
            for each in routine.buffers
        ]
        request = f"a{routine.arguments - 1}" if routine.has_request else "0"
        lines += _wrappers(name, routine.arguments, before, f"acc_mpi_done(&call, {request});")
    for name, arguments in (_ENDING_ONE | _ENDING_MANY).items():
        requests = "1, a0" if name in _ENDING_ONE else "acc_mpi_integer(&call, a0), a1"
        before = [f"acc_mpi_awaited *awaited = acc_mpi_await(&call, {requests});"]
        lines += _wrappers(name, arguments, before, f"acc_mpi_end(&call, {requests}, awaited);")
    lines += _wrappers("Request_free", 1, ["acc_mpi_forget(&call, a0);"])
    for name, (arguments, places) in _UNSTAGED.items():
        before = [f"acc_mpi_need_host_memory(&call, a{place});" for place in places]
        lines += _wrappers(name, arguments, before)
    return "\n".join(lines) + "\n"


def _wrappers(name: str, count: int, before: list[str], after: str = "") -> Iterator[str]:
    """One for C, and two for Fortran. The real routine gets `b0` for `a0`, and so on."""
    lower = f"mpi_{name.lower()}_"
    for symbol, real, fortran in (
        (f"MPI_{name}", f"PMPI_{name}", 0),
        (lower, f"p{lower}", 1),
        (f"{lower}f08_", f"p{lower}f08_", 1),
    ):
        places = range(count + fortran)
        parameters = ", ".join(f"long a{place}" for place in places)
        yield f"ACC_WEAK int {real}();"
        yield f"ACC_WEAK int {symbol}({parameters}) {{"
        yield f'  acc_mpi_call call = {{{fortran}, "MPI_{name}", __builtin_return_address(0)}};'
        yield f"  long {', '.join(f'b{place} = a{place}' for place in places)};"
        yield from (f"  {line}" for line in before)
        yield f"  int result = {real}({', '.join(f'b{place}' for place in places)});"
        yield f"  {after}\n  return result;\n}}"
