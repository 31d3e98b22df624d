"""What analysis finds out about a loop, and about the memory that a region reaches."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from .. import ir
from ..diagnostics import Pos


@dataclass(frozen=True)
class Cause:
    """One reason why a loop is not provably independent."""

    variable: str | None
    pos: Pos
    message: str  # a clause that completes "The loop stays sequential: ..."


@dataclass(frozen=True)
class LoopFacts:
    """The verdict is on this loop's own iterations, those around it being fixed.

    It takes for granted the loop's written `private` and `reduction` clauses, `privates`,
    `reductions` and `guards`. A jump out of the loop, or bounds that it changes, make it dependent.
    """

    verdict: Literal["independent", "dependent", "unknown"]
    causes: tuple[Cause, ...] = ()
    # Scalars from outside that the loop only accumulates into, and no clause of its own names.
    reductions: dict[ir.Var, str] = field(default_factory=dict)
    # Scalars from outside that every iteration writes before it reads them, loop variables too.
    privates: frozenset[ir.Var] = frozenset()
    # Those of `privates` that some iterations may not write at all: the last value is not the last
    # iteration's. If such a value is surely wanted afterwards, the loop is dependent.
    conditional: frozenset[ir.Var] = frozenset()
    # Scalars from outside that it writes, and that the rest of the region may read afterwards.
    live_after: frozenset[ir.Var] = frozenset()
    # What the verdict assumes, in terms of variables that the region does not change.
    guards: tuple[ir.Expr, ...] = ()
    # How many of the accesses under it step by one or two elements from one of its iterations to
    # the next, and how many step further than one or unpredictably.
    unit_strides: int = 0
    long_strides: int = 0
    # Those of `privates` that either every iteration writes or none: a copy starts as the original.
    all_or_none: frozenset[ir.Var] = frozenset()
    # If the verdict is "unknown" only because arrays may overlap: each written one, and its other.
    overlaps: tuple[tuple[ir.Var, ir.Var], ...] = ()


@dataclass(frozen=True)
class Extent:
    """The elements that a region may reach through a pointer, an array or a view.

    The expressions are 64-bit, and use only constants, scalars that the region does not change and
    the bounds of captured views. They count elements of `ir.element_of(var.type)`, from the first.
    `first > last` when the loops are empty.
    """

    first: ir.Expr
    last: ir.Expr  # inclusive
    exact: bool  # both ends are touched whenever the range is not empty
