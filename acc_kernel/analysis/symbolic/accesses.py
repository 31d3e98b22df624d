"""The reads and writes of a region, each with the loops and the conditions that it is under."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from ... import ir
from ...diagnostics import Pos
from .places import Place
from .poly import Atom, Poly


@dataclass(frozen=True)
class Junction:
    op: Literal["and", "or"]
    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Opaque:
    """A condition of which we know only the innermost loop in which it may vary."""

    depth: int


Condition = Poly | Junction | Opaque  # a polynomial stands for `>= 0`


def depth_of(condition: Condition) -> int:
    if isinstance(condition, Junction):
        return max(map(depth_of, condition.parts))
    return condition.depth


def depends_on_data(condition: Condition) -> bool:
    if isinstance(condition, Junction):
        return any(map(depends_on_data, condition.parts))
    return isinstance(condition, Opaque) or any(a.op == "load" for a in condition.all_atoms())


@dataclass(eq=False)
class LoopScope:
    """A loop of any kind. One in a called routine has a scope for each call.

    Times are positions in the list of accesses: the loop's own are those from `entry` to `exit`.
    """

    statement: ir.Loop | ir.While
    parent: LoopScope | None
    depth: int  # the outermost loop's is 1
    entry: int
    called: bool
    exit: int = 0
    counter: Atom | None = None
    variable: ir.Var | None = None  # the storage that holds the counter
    jump: ir.Stmt | None = None  # one that leaves it
    moving_bound: ir.Var | None = None  # a scalar in its bounds that it changes
    reduced: dict[ir.Var, str] = field(default_factory=dict)  # by its clauses
    # When each scalar was last written for certain, at the end of an iteration.
    defined: dict[ir.Var, int] = field(default_factory=dict)
    truths: Set[ir.Var] = frozenset()  # the scalars that the region has set to 0 or 1 before it

    @cached_property
    def variables(self) -> set[ir.Var]:
        return set(ir.free_variables(self.statement))

    @property
    def loop(self) -> ir.Loop:
        assert isinstance(self.statement, ir.Loop)
        return self.statement

    def is_promised(self, in_kernels: bool) -> bool:
        """Whether a directive says that its iterations are independent."""
        directive = self.statement.directive if isinstance(self.statement, ir.Loop) else None
        if directive is None or directive.all("seq", "auto"):
            return False
        return self.called or not in_kernels or bool(directive.get("independent"))

    def nest(self) -> list[LoopScope]:
        """The loops around it and itself, outermost first."""
        return [*self.parent.nest(), self] if self.parent else [self]


@dataclass(eq=False, slots=True)
class Access:
    place: Place
    writes: bool
    expr: ir.Expr  # as written, which may be in a called routine
    pos: Pos
    time: int
    scopes: tuple[LoopScope, ...]
    conditions: tuple[Condition, ...]
    statement: ir.Stmt | None  # the region's own statement that leads to it
    call: ir.Routine | None  # what the region itself calls on the way to it
    home: int  # each iteration of the loops down to this depth has its own copy of the place
    defined: int = -1  # when this scalar was last written for certain
    reduces: str | None = None  # it is part of an accumulation with this operator
    atomic: bool = False
    counts: bool = False  # the write of a loop's variable by the loop
    by_name: bool = False  # a called routine names the global, so no copy can stand in for it
    value_depth: int = 0  # the innermost loop in which the value that it writes may vary
    sources: Set[ir.Var] = frozenset()  # what the host may have made the root's addresses from
    # Why its accumulation gives another result in another order, as a clause of a sentence.
    ordered: str | None = None

    @property
    def name(self) -> str | None:
        root = self.place.root or next(iter(ir.free_variables(self.expr)), None)
        return root.name if root else None

    @property
    def is_direct(self) -> bool:
        """Whether it is to what a variable holds or points to, with no other pointer on the way."""
        root, follows = self.place.root, len(self.place.follows)
        return root is not None and follows <= isinstance(root.type, ir.Pointer | ir.View)

    @property
    def is_scalar(self) -> bool:
        root = self.place.root
        return root is not None and not self.place.path and is_scalar(root.type)


def is_scalar(type: ir.Type) -> bool:
    return isinstance(type, ir.Scalar | ir.Pointer | ir.View)
