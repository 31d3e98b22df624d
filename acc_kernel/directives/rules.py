"""Which clauses OpenACC 3.4 allows on which directive, and in which company."""

from __future__ import annotations

from collections.abc import Sequence

from ..diagnostics import BuildError, refuse
from ..ir.clause_table import KINDS, SELECT_DEVICE
from ..ir.directives import COMPUTE, Clause, Directive

LEVELS = ("gang", "worker", "vector")
_DIRECTIVES = (
    *COMPUTE, "loop", "data", "enter data", "exit data", "host_data", "update", "wait", "cache",
    "atomic", "declare", "routine", *SELECT_DEVICE,
)  # fmt: skip

ALLOWED = {
    directive: frozenset(name for name, kind in KINDS.items() if directive in kind.directives)
    for directive in _DIRECTIVES
}
ALLOWED |= {f"{name} loop": ALLOWED[name] | ALLOWED["loop"] for name in COMPUTE}

# The constructs that Fortran closes with `end`.
ENDED = (*COMPUTE, *(f"{name} loop" for name in COMPUTE), "data", "host_data", "atomic", "loop")

_NEEDS_ONE_OF = {
    directive: [n for n in KINDS if n in ALLOWED[directive] and KINDS[n].form == "variables"]
    for directive in ("enter data", "exit data", "host_data", "declare")
} | {"update": ["self", "host", "device"], "set": ["default_async", "device_num", "device_type"]}
_OUR_DEVICE = frozenset(("nvidia", "acc_device_nvidia"))


def _misplaced(clause: Clause, problem: str) -> BuildError:
    return refuse(clause.pos, f"`{clause.name}` {problem}", code="syntax")


def _exclude(directive: str, a: str, b: str) -> bool:
    groups = [("seq", "independent", "auto"), ("read", "write", "update", "capture")]
    groups += [("seq", *LEVELS)] if directive == "routine" else [("seq", x) for x in LEVELS]
    return a != b and any(a in group and b in group for group in groups)


def _check_company(directive: str, clauses: Sequence[Clause]) -> None:
    seen: set[str] = set()
    for clause in clauses:
        if clause.name in seen and clause.has("once"):
            raise _misplaced(clause, "may appear only once on a directive.")
        for other in sorted(seen):
            if _exclude(directive, clause.name, other):
                raise _misplaced(clause, f"contradicts `{other}`. Keep one of the two.")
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
        elif types and not clause.has("per device"):
            raise _misplaced(clause, "cannot differ between devices. Move it before `device_type`.")
        else:
            groups[types].append(clause)
    for group in groups.values():
        _check_company(directive, group)
    chosen = [t for t in groups if _OUR_DEVICE & set(t)] or [t for t in groups if "*" in t]
    ours = [clause for types in chosen for clause in groups[types]]
    _check_company(directive, ours)

    def is_overridden(name: str) -> bool:
        return any(c.name == name or _exclude(directive, c.name, name) for c in ours)

    return [default for default in groups[()] if not is_overridden(default.name)] + ours


def refuse_capture(directive: Directive) -> None:
    """For a device that shares the host's memory, and so keeps no second copy of anything."""
    for clause in directive.clauses:
        if clause.has("maps") and "capture" in clause.words:
            raise refuse(
                clause.pos,
                "`capture` asks for a separate copy on the device, which `multicore` and managed "
                "memory do not make. Use the `gpu` or `cpu` device, without `--managed`.",
            )


def check_complete(directive: Directive) -> None:
    for clause in directive.clauses:
        # `copy` may have it wherever it stands, which adds `declare`.
        may_capture = directive.name in (*COMPUTE, "data") or clause.name == "copy"
        if clause.has("maps") and "capture" in clause.words and not may_capture:
            raise _misplaced(clause, "can have `capture` only on `data` or a compute construct.")
    needed = _NEEDS_ONE_OF.get(directive.name)
    if needed and not directive.all(*needed):
        choices = ", ".join(f"`{name}`" for name in needed)
        message = f"`{directive.name}` needs at least one of these clauses: {choices}."
        raise refuse(directive.pos, message, code="syntax")
