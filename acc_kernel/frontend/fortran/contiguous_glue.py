"""The Fortran around a host statement that gives arrays to `contiguous` dummy arguments.

frontend/fortran/contiguous.py says why it is needed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .glue import guarded

_AS_WRITTEN = "acc__as_written"
_BASES = {"double": "real", "doublecomplex": "complex"}


@dataclass(frozen=True)
class Actual:
    number: int  # among those of its statement
    text: str
    rank: int
    type: str
    use: str  # the statement that makes `type` known, if one is needed
    guards: tuple[str, ...]  # it exists if each holds, in this order
    subscripts: tuple[tuple[str, str], ...]  # each variable that `text` has as one, and its value
    changes: bool  # the callee may write to it
    can_be_copied: bool  # by this glue. If not, and it has gaps, the statement runs as written

    @property
    def pointer(self) -> str:
        """What is passed in its place. It is null, and so absent, if the array does not exist."""
        return f"acc__actual{self.number}"

    @property
    def copy(self) -> str:
        """Allocated only if the array has gaps."""
        return f"acc__copy{self.number}"

    @property
    def section(self) -> str:
        """Assigning to this never reallocates the array."""
        if self.text.endswith(")"):
            return self.text
        return f"{self.text}({', '.join(':' * self.rank)})"


def intrinsic_type(base: str, array: str) -> str:
    """The type of `array`, whose declaration may use names that are not known here."""
    length = f"len=acc__len({array}), " if base == "character" else ""
    return f"{_BASES.get(base, base)}({length}kind=acc__kind({array}))"


def module_type(module: str, name: str, number: int) -> tuple[str, str]:
    """A derived type that the caller has not imported, and the statement that does."""
    return f"type(acc__type{number})", f"use {module}, only: acc__type{number} => {name}"


def statement(written: str, rewritten: str, actuals: Sequence[Actual]) -> list[str]:
    """`rewritten` is the statement `written`, with each actual's `pointer` in its place."""
    lines, action = ["block", "use acc_glue", *(a.use for a in actuals if a.use)], [rewritten]
    for actual in actuals:
        shape = ", ".join([":"] * actual.rank)
        lines.append(f"{actual.type}, pointer, contiguous :: {actual.pointer}({shape})")
        lines.append(f"{actual.type}, allocatable, target :: {actual.copy}({shape})")
        if actual.changes and actual.can_be_copied:
            action.append(f"if (acc__allocated({actual.copy})) {actual.section} = {actual.copy}")
        lines += [f"integer(8) :: {name}" for name, _ in actual.subscripts]
    if not all(actual.can_be_copied for actual in actuals):
        lines += [f"logical :: {_AS_WRITTEN}", f"{_AS_WRITTEN} = .false."]
        action = [f"if ({_AS_WRITTEN}) then", written, "else", *action, "end if"]
    for actual in actuals:
        lines += [f"{name} = {value}" for name, value in actual.subscripts]
        lines += [f"nullify ({actual.pointer})", *guarded(actual.guards, _pointed(actual))]
    return [*lines, *action, "end block"]


def _pointed(actual: Actual) -> Iterator[str]:
    array = actual.text
    address = f"acc__address(acc__loc({array}))"
    yield f"if (acc__is_contiguous({array})) then"
    yield f"call acc__point({address}, {actual.pointer}, acc__shape({array}, 8))"
    yield "else"
    if actual.can_be_copied:
        extents = (f"acc__size({array}, {dim + 1}, 8)" for dim in range(actual.rank))
        yield f"allocate ({actual.copy}({', '.join(extents)}))"
        yield f"{actual.copy} = {array}"
        yield f"{actual.pointer} => {actual.copy}"
    else:
        yield f"{_AS_WRITTEN} = .true."
    yield "end if"


def evaluated(
    type: str, name: str, written: str, rewritten: str, actuals: Sequence[Actual]
) -> list[str]:
    """Open a block in which a new variable has the value of an expression."""
    assignment = statement(f"{name} = {written}", f"{name} = {rewritten}", actuals)
    return ["block", f"{type} :: {name}", *assignment]
