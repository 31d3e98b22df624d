"""What every stage tells the user, as data. `report/` draws it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .codes import Severity


class Pos(NamedTuple):
    """A place in the user's text. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int
    column: int = 0


NOWHERE = Pos("", 0)


@dataclass(frozen=True)
class Related:
    pos: Pos
    message: str


@dataclass(frozen=True)
class Edit:
    """Replace `remove` lines from `line` on by `lines`. With `remove` 0, insert before `line`."""

    file: str
    line: int
    remove: int
    lines: tuple[str, ...]


@dataclass(frozen=True)
class Cure:
    """In a report it has `edits` only if it is proved, or has passed a trial."""

    title: str
    edits: tuple[Edit, ...] = ()
    condition: str = ""  # what must hold for the cure to be right, where we cannot prove it
    untried: tuple[Edit, ...] = ()  # the edits of an unproved cure, until a trial bears them out
    seen: str = ""  # what its trial showed: "same output, 1,200 copies become 2"


@dataclass(frozen=True)
class Touch:
    """One of the two accesses of a race."""

    pos: Pos
    writes: bool
    iteration: tuple[tuple[str, int], ...]  # loop variables and their values, outermost first


@dataclass(frozen=True)
class Witness:
    element: str  # as the user would write it: "vvect(17,1)"
    first: Touch
    second: Touch


@dataclass(frozen=True)
class Diagnostic:
    code: str
    severity: Severity
    pos: Pos
    message: str  # plain text; names and code stand between backticks
    variable: str | None = None
    related: tuple[Related, ...] = ()
    cures: tuple[Cure, ...] = ()  # cheapest first
    witness: Witness | None = None
    saves: float | None = None  # seconds that following the advice would save
    # The runtime's facts, as JSON, until diagnose/after_run has used them.
    evidence: str = field(default="", compare=False)


class BuildError(Exception):
    """The program cannot be built, for the reasons in `diagnostics`."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__("; ".join(f"{d.pos.file}:{d.pos.line}: {d.message}" for d in diagnostics))
        self.diagnostics = diagnostics

    def with_note(self, pos: Pos, message: str) -> BuildError:
        note = Related(pos, message)
        return BuildError(*(replace(d, related=(*d.related, note)) for d in self.diagnostics))


def too_deep(pos: Pos) -> BuildError:
    """For a RecursionError in the function or construct that starts at `pos`."""
    message = "The code that starts here is nested too deeply. Split it into smaller statements."
    return refuse(pos, message, code="limit")


def refuse(
    pos: Pos, message: str, variable: str | None = None, code: str = "unsupported"
) -> BuildError:
    return BuildError(Diagnostic(code, "error", pos, message, variable))
