"""The statements that a port runs on the device."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..assess.questions import Mark
from ..diagnostics import Edit, Pos

Construct = Literal["parallel loop", "kernels", "serial"]


class Schedule(NamedTuple):
    """One way to write the loop directives of a nest."""

    clauses: tuple[str, ...] = ()  # of the construct itself
    inner: tuple[tuple[Pos, str], ...] = ()  # the directive before each inner loop that has one
    change: str = ""  # how it differs from the nest's first schedule, and why that may pay


@dataclass(frozen=True)
class Piece:
    """A parallel loop nest; or Fortran's array syntax; or an assignment among such pieces."""

    pos: Pos
    last_line: int
    construct: Construct
    schedules: tuple[Schedule, ...] = (Schedule(),)
    private_arrays: frozenset[str] = frozenset()  # their names
    atomics: tuple[Edit, ...] = ()
    unproved: tuple[str, ...] = ()  # what only a run shows to hold, as clauses
    has_results: bool = False  # it hands the host a number, so the host must wait for it
    is_narrow: bool = False  # its parallel iterations are known to be few

    @property
    def mark(self) -> Mark:
        """How the translator is asked about it."""
        asked = "kernels loop" if self.construct == "parallel loop" else self.construct
        return Mark(self.pos, self.last_line, asked)

    def holds(self, file: str, line: int) -> bool:
        return file == self.pos.file and self.pos.line <= line <= self.last_line
