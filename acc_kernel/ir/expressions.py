"""Variables and typed expressions.

Expressions compare by structure, whatever their positions. Operators mean what they mean in C,
usual arithmetic conversions included, so a front end casts only where its language differs; it
must give every node its true `type`. An array used as a value decays to a pointer, as in C.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from ..diagnostics import NOWHERE, Pos
from .types import Type


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True)
class Node:
    pos: Pos = field(default=NOWHERE, kw_only=True, compare=False, repr=False)


@dataclass(frozen=True)
class Expr(Node):
    type: Type = field(kw_only=True, repr=False)


@dataclass(frozen=True)
class Const(Expr):
    value: int | float | complex  # a null pointer is 0 with a pointer type


@dataclass(frozen=True)
class String(Expr):
    value: bytes  # without the final NUL


@dataclass(frozen=True)
class Ref(Expr):
    var: Var


@dataclass(frozen=True)
class Unary(Expr):
    op: Literal["-", "!", "~"]
    operand: Expr


@dataclass(frozen=True)
class Binary(Expr):
    """`+ - * / % << >> & | ^ && || < <= > >= == !=` and the comma.

    Pointers may be compared and subtracted. `p + i` is written `AddressOf(Index(p, i))`.
    """

    op: str
    left: Expr
    right: Expr


@dataclass(frozen=True)
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@dataclass(frozen=True)
class Cast(Expr):
    operand: Expr


@dataclass(frozen=True)
class Assign(Expr):
    """`target = value`, or `target op= value`. `i++` is `i += 1` with `yields_old`.

    It converts the value to the target's type. Assigning a view makes it refer to other elements.
    """

    target: Expr
    value: Expr
    op: str | None = None
    yields_old: bool = False


@dataclass(frozen=True)
class Index(Expr):
    """An element of an array or view, with a subscript for each dimension. `*p` is `p[0]`."""

    base: Expr
    subscripts: tuple[Expr, ...]


@dataclass(frozen=True)
class Member(Expr):
    """A field of a struct; `p->x` is `Member(Index(p, 0), "x")`. Complex has `re` and `im`."""

    base: Expr
    name: str


@dataclass(frozen=True)
class AddressOf(Expr):
    operand: Expr


@dataclass(frozen=True)
class Bound(Expr):
    """A property of one dimension of a view, counted from 0. Strides are in elements."""

    view: Expr
    dim: int
    which: Literal["lower", "extent", "stride"]


@dataclass(frozen=True)
class MakeView(Expr):
    """`first` points to the element at the lower bounds, or is null for an absent argument."""

    first: Expr
    lowers: tuple[Expr, ...]
    extents: tuple[Expr, ...]
    strides: tuple[Expr, ...]


@dataclass(frozen=True)
class Aggregate(Expr):
    """A struct, field by field (a union's first), or an array in storage order. The rest is zero.

    An array's items have its element type, so C's nested arrays have nested aggregates.
    """

    items: tuple[Expr, ...]


@dataclass(frozen=True)
class Call(Expr):
    """A call of the `Routine` with this link name.

    A `by_reference` parameter takes the designator itself; any other expression is passed through
    a temporary. Scalars and pointers are converted to the parameter's type.
    """

    name: str
    args: tuple[Expr, ...]


@dataclass(frozen=True)
class Intrinsic(Expr):
    """A call of one of the functions in `intrinsics.py`."""

    name: str
    args: tuple[Expr, ...]
