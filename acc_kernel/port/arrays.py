"""How a port names an array: by a variable, and the members that lead from it to the memory."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from .. import ir
from ..analysis.effects import holds_address
from ..ir.host import Invoke, Use
from ..schedule.linking import identity
from .survey import Procedure

# A linked list would give ever longer paths.
_LONGEST_PATH = 3


@dataclass(frozen=True)
class Array:
    """What a variable holds or points to; or what the pointer at the end of its `members` does."""

    var: ir.Var = field(compare=False)
    members: tuple[str, ...] = ()
    key: Hashable = None  # the same in every file

    @property
    def type(self) -> ir.Type:
        return [self.var.type, *_member_types(self.var.type, self.members)][-1]

    @property
    def text(self) -> str:
        """Its name in C. Fortran has `%` for each dot."""
        types = [self.var.type, *_member_types(self.var.type, self.members)]
        signs = ("->" if isinstance(type, ir.Pointer) else "." for type in types)
        return self.var.name + "".join(map(str.__add__, signs, self.members))

    def within(self, members: Sequence[str]) -> Array:
        return Array(self.var, (*self.members, *members)[:_LONGEST_PATH], self.key)

    def holders(self) -> list[Array]:
        """The structures whose pointers lead to it, outermost first."""
        types = list(_member_types(self.var.type, self.members))[:-1]
        inner = [at + 1 for at, type in enumerate(types) if isinstance(type, ir.Pointer | ir.View)]
        is_followed = self.members and isinstance(self.type, ir.Pointer | ir.View)
        return [named(self.var, self.members[:at]) for at in (0, *inner)] if is_followed else []


def named(var: ir.Var, members: Sequence[str] = ()) -> Array:
    return Array(var, tuple(members), identity(var))


def array_at(var: ir.Var, members: Sequence[str], follows: bool) -> Array:
    """The memory in which `var` with these members lies; or, if it `follows`, to which it leads."""
    types = list(_member_types(var.type, members))[: None if follows else -1]
    pointers = [at for at, type in enumerate(types) if isinstance(type, ir.Pointer | ir.View)]
    return named(var, members[: pointers[-1] + 1] if pointers else ())


def _member_types(type: ir.Type, members: Sequence[str]) -> Iterator[ir.Type]:
    for name in members:
        while isinstance(type, ir.Pointer | ir.Array | ir.View):
            type = ir.element_of(type)
        member = ir.field_of(type, name)
        type = member.type if member else ir.VOID
        yield type


def is_structure_with_addresses(type: ir.Type) -> bool:
    """Whether it is one, or an array of such."""
    while isinstance(type, ir.Pointer | ir.Array | ir.View):
        type = ir.element_of(type)
    return isinstance(type, ir.Struct) and holds_address(type)


def addressed(expr: ir.Expr | None) -> list[Array]:
    """The arrays into which an address may lead."""
    members: list[str] = []
    while isinstance(expr, ir.Cast | ir.AddressOf | ir.Index | ir.Member):
        members[:0] = [expr.name] if isinstance(expr, ir.Member) else []
        expr = expr.base if isinstance(expr, ir.Index | ir.Member) else expr.operand
    if isinstance(expr, ir.Ref):
        return [] if isinstance(expr.type, ir.Scalar) else [array_at(expr.var, members, True)]
    if expr is None or isinstance(expr.type, ir.Scalar):
        return []
    return [
        array
        for part in ir.children(expr)
        if isinstance(part, ir.Expr)
        for array in addressed(part)
    ]


def lent_to(caller: Procedure, invoke: Invoke) -> list[Array]:
    """The arrays whose addresses the statement of a call hands out."""
    first, last = caller.lines_at(invoke.pos.line)
    uses = (s for s in caller.steps if isinstance(s, Use) and first <= s.pos.line <= last)
    lent = (use for use in uses if use.mode == "lend" and not isinstance(use.var.type, ir.Scalar))
    return list(dict.fromkeys(array_at(use.var, use.members, True) for use in lent))
