"""Variables and typed expressions.

Expressions compare by structure, whatever their positions. Operators mean what they mean in C,
usual arithmetic conversions included, so a front end casts only where its language differs; it
must give every node its true `type`. An array used as a value decays to a pointer, as in C.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import field
from fractions import Fraction
from typing import Literal

from ..diagnostics import NOWHERE, Pos
from .frozen import statically_frozen
from .types import LONG, Type, field_of


@statically_frozen(eq=False)
class Var:
    """One declaration, compared by identity. Names need not be unique."""

    name: str
    type: Type
    pos: Pos = NOWHERE
    link_name: str | None = None  # of a global or module variable: the same in every unit
    by_reference: bool = False  # a routine's parameter, or a local, that names another's storage
    constant: bool = False  # its own storage is never written, and may be read-only memory
    optional: bool = False  # captured from the host, where its address may be null
    synthetic: bool = False  # made by the translator: feedback does not mention it
    reference: bool = False  # a C++ reference on the host, which may name part of anything
    # Of a Fortran associate name on the host: the variable and the components that it selects.
    selector: tuple[Var, tuple[str, ...]] | None = None


@statically_frozen()
class Node:
    pos: Pos = field(default=NOWHERE, kw_only=True, compare=False, repr=False)


@statically_frozen()
class Expr(Node):
    type: Type = field(kw_only=True, repr=False)


@statically_frozen()
class Const(Expr):
    """A null pointer is 0. A fraction is a `long double` that no `double` holds."""

    value: int | float | Fraction | complex


@statically_frozen()
class String(Expr):
    value: bytes  # without the final NUL


@statically_frozen()
class Ref(Expr):
    var: Var


@statically_frozen()
class Unary(Expr):
    op: Literal["-", "!", "~"]
    operand: Expr


@statically_frozen()
class Binary(Expr):
    """`+ - * / % << >> & | ^ && || < <= > >= == !=` and the comma.

    Pointers may be compared and subtracted. `p + i` is written `AddressOf(Index(p, i))`.
    """

    op: str
    left: Expr
    right: Expr


@statically_frozen()
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@statically_frozen()
class Cast(Expr):
    operand: Expr


@statically_frozen()
class Assign(Expr):
    """`target = value`, or `target op= value`. `i++` is `i += 1` with `yields_old`.

    It converts the value to the target's type. Assigning a view makes it refer to other elements.
    """

    target: Expr
    value: Expr
    op: str | None = None
    yields_old: bool = False


@statically_frozen()
class Index(Expr):
    """An element of an array or view, with a subscript for each dimension. `*p` is `p[0]`."""

    base: Expr
    subscripts: tuple[Expr, ...]


@statically_frozen()
class Member(Expr):
    """A field of a struct; `p->x` is `Member(Index(p, 0), "x")`. Complex has `re` and `im`."""

    base: Expr
    name: str


@statically_frozen()
class AddressOf(Expr):
    operand: Expr


@statically_frozen()
class Bound(Expr):
    """A property of one dimension of a view, counted from 0. Strides are in elements."""

    view: Expr
    dim: int
    which: Literal["lower", "extent", "stride"]
    type: Type = field(default=LONG, kw_only=True, repr=False)


@statically_frozen()
class MakeView(Expr):
    """`first` points to the element at the lower bounds, or is null for an absent argument."""

    first: Expr
    lowers: tuple[Expr, ...]
    extents: tuple[Expr, ...]
    strides: tuple[Expr, ...]


@statically_frozen()
class Aggregate(Expr):
    """A struct, field by field (a union's first), or an array in storage order. The rest is zero.

    An array's items have its element type, so C's nested arrays have nested aggregates.
    """

    items: tuple[Expr, ...]


@statically_frozen()
class Call(Expr):
    """A call of the `Routine` with this link name.

    A `by_reference` parameter takes the designator itself; any other expression is passed through
    a temporary. Scalars and pointers are converted to the parameter's type.
    """

    name: str
    args: tuple[Expr, ...]


@statically_frozen()
class Intrinsic(Expr):
    """A call of one of the functions in `intrinsics.py`."""

    name: str
    args: tuple[Expr, ...]


def uncast(expr: Expr) -> Expr:
    while isinstance(expr, Cast):
        expr = expr.operand
    return expr


def is_designator(node: Node) -> bool:
    """Whether it has the form of a variable, an element or a member."""
    return isinstance(node, Ref | Index | Member)


def is_place(expr: Expr) -> bool:
    """Whether it names storage. `f().x` is a designator that does not."""
    return is_place(expr.base) if isinstance(expr, Member) else is_designator(expr)


def bits_of(expr: Expr) -> tuple[int, int] | None:
    """The first bit and the width, if it is a bit field."""
    member = field_of(expr.base.type, expr.name) if isinstance(expr, Member) else None
    return member.bits if member else None


def in_order(variables: Iterable[Var]) -> list[Var]:
    """So that one source always gives one text, which the cache can find."""
    return sorted(variables, key=lambda var: (var.name, var.pos))
