"""Which clauses OpenACC 3.3 allows on which directive, and in which company."""

from __future__ import annotations

from collections.abc import Sequence

from ..diagnostics import BuildError, Pos, refuse
from ..ir.directives import COMPUTE, Clause, Directive

_MAPS = "copy copyin copyout create no_create present deviceptr attach"
_COMPUTE = f"async wait device_type if self default {_MAPS}"
_SIZES = "num_gangs num_workers vector_length"
LEVELS = ("gang", "worker", "vector")

ALLOWED = {
    name: frozenset(clauses.split())
    for name, clauses in {
        "parallel": f"{_COMPUTE} {_SIZES} reduction private firstprivate",
        "serial": f"{_COMPUTE} reduction private firstprivate",
        "kernels": f"{_COMPUTE} {_SIZES}",
        "loop": "collapse gang worker vector seq independent auto tile device_type private "
        "reduction",
        "data": f"if async wait device_type default {_MAPS}",
        "enter data": "if async wait copyin create attach",
        "exit data": "if async wait copyout delete detach finalize",
        "host_data": "use_device if if_present",
        "update": "async wait device_type if if_present self host device",
        "wait": "async if",
        "cache": "",
        "atomic": "read write update capture if",
        "declare": "copy copyin copyout create present deviceptr device_resident link",
        "routine": "gang worker vector seq bind device_type nohost",
        "init": "device_type device_num if",
        "shutdown": "device_type device_num if",
        "set": "default_async device_num device_type if",
    }.items()
}
ALLOWED |= {f"{name} loop": ALLOWED[name] | ALLOWED["loop"] for name in COMPUTE}

# The constructs that Fortran closes with `end`.
ENDED = (*COMPUTE, *(f"{name} loop" for name in COMPUTE), "data", "host_data", "atomic", "loop")
# On these, `device_type` selects a device. Elsewhere it qualifies the clauses that follow it.
SELECT_DEVICE = ("init", "shutdown", "set")

_NEEDS_ONE_OF = {
    "enter data": ("copyin", "create", "attach"),
    "exit data": ("copyout", "delete", "detach"),
    "host_data": ("use_device",),
    "update": ("self", "host", "device"),
    "declare": tuple(sorted(ALLOWED["declare"])),
    "set": ("default_async", "device_num", "device_type"),
}
_AT_MOST_ONCE = frozenset(
    f"if self default async collapse tile gang worker vector bind {_SIZES} "
    "device_num default_async".split()
)
_PER_DEVICE = frozenset(
    f"async wait {_SIZES} collapse gang worker vector seq independent auto tile bind".split()
)
_OUR_DEVICE = frozenset(("nvidia", "acc_device_nvidia"))


def _syntax(pos: Pos, message: str) -> BuildError:
    return refuse(pos, message, code="syntax")


def _exclude(directive: str, a: str, b: str) -> bool:
    groups = [("seq", "independent", "auto"), ("read", "write", "update", "capture")]
    groups += [("seq", *LEVELS)] if directive == "routine" else [("seq", x) for x in LEVELS]
    return a != b and any(a in group and b in group for group in groups)


def _check_company(directive: str, clauses: Sequence[Clause]) -> None:
    seen: set[str] = set()
    for clause in clauses:
        if clause.name in seen and clause.name in _AT_MOST_ONCE:
            raise _syntax(clause.pos, f"`{clause.name}` may appear only once on a directive.")
        for other in sorted(seen):
            if _exclude(directive, clause.name, other):
                raise _syntax(
                    clause.pos, f"`{clause.name}` contradicts `{other}`. Keep one of the two."
                )
        seen.add(clause.name)


def for_our_device(directive: str, clauses: Sequence[Clause]) -> list[Clause]:
    """The default clauses, overridden by those for `device_type(nvidia)`, or else for `*`."""
    if directive in SELECT_DEVICE:
        _check_company(directive, clauses)
        return list(clauses)
    groups: dict[tuple[str, ...], list[Clause]] = {(): []}
    types: tuple[str, ...] = ()
    for clause in clauses:
        if clause.name == "device_type":
            types = clause.words
            groups.setdefault(types, [])
        elif types and clause.name not in _PER_DEVICE:
            raise _syntax(
                clause.pos,
                f"`{clause.name}` cannot differ between devices. Move it before `device_type`.",
            )
        else:
            groups[types].append(clause)
    for group in groups.values():
        _check_company(directive, group)
    chosen = [t for t in groups if _OUR_DEVICE & set(t)] or [t for t in groups if "*" in t]
    ours = [clause for types in chosen for clause in groups[types]]
    _check_company(directive, ours)
    return [
        default
        for default in groups[()]
        if not any(
            c.name == default.name or _exclude(directive, c.name, default.name) for c in ours
        )
    ] + ours


def check_complete(directive: Directive) -> None:
    needed = _NEEDS_ONE_OF.get(directive.name, ())
    if needed and not directive.all(*needed):
        choices = ", ".join(f"`{name}`" for name in needed)
        raise _syntax(
            directive.pos, f"`{directive.name}` needs at least one of these clauses: {choices}."
        )
