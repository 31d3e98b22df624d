"""Types, with the host's layout: a value's bytes mean the same on every device."""

from __future__ import annotations

import platform
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from .expressions import Expr

Kind = Literal["bool", "logical", "int", "uint", "float", "complex"]
_SCALARS: dict[tuple[Kind, int], Scalar] = {}


class Type:
    pass


@dataclass(frozen=True)
class Void(Type):
    pass


@dataclass(frozen=True, eq=False, init=False)
class Scalar(Type):
    """`size` is in bytes, both parts of a complex number together.

    "logical" is Fortran's: an integer that holds 0 or 1. Enumerations and characters are integers.
    A 16-byte "float" (32-byte "complex") is the host's `long double`.

    There is one object for each kind and size, so comparing two of them costs nothing.
    """

    kind: Kind
    size: int

    def __new__(cls, kind: Kind, size: int) -> Scalar:
        if (kind, size) not in _SCALARS:
            new = super().__new__(cls)
            vars(new).update(kind=kind, size=size)
            _SCALARS.setdefault((kind, size), new)
        return _SCALARS[kind, size]

    def __reduce__(self) -> tuple[object, ...]:
        return Scalar, (self.kind, self.size)


@dataclass(frozen=True)
class Pointer(Type):
    to: Type
    restrict: bool = False


@dataclass(frozen=True)
class Dim:
    lower: Expr
    extent: Expr | None  # None where C leaves it open: `extern double a[]`


@dataclass(frozen=True)
class Array(Type):
    """Contiguous storage, first dimension fastest. C nests arrays of one dimension each.

    A bound that is not a constant must not change while the array lives, so a front end keeps it
    in a variable of its own making.
    """

    element: Type
    dims: tuple[Dim, ...]


@dataclass(frozen=True)
class View(Type):
    """A base address, with a lower bound, an extent and a stride for each dimension.

    It refers to its elements, as a pointer does. Fortran arrays whose bounds are known only at
    run time are views. A `descriptor` is a view in gfortran's own layout: an allocatable or
    pointer component of a derived type.
    """

    element: Type
    rank: int
    contiguous: bool = False  # the stride of the first dimension is 1
    may_alias: bool = False  # a Fortran pointer or target
    descriptor: bool = False
    assumed_size: bool = False  # a host's `a(n,*)`: its last extent is not known


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    offset: int  # bytes; the emitter pads to it
    bits: tuple[int, int] | None = None  # of a bit field: first bit counted from `offset`, width


@dataclass(eq=False)
class Struct(Type):
    """Compared by identity, and filled in after it is made, since it may point to itself.

    Fields that device code cannot use may be left out. Units that share a type give it one name.
    """

    name: str
    fields: tuple[Field, ...] = field(default=(), repr=False)
    size: int = 0  # 0 while incomplete
    align: int = 1
    union: bool = False


VOID = Void()
BOOL = Scalar("bool", 1)
# There `long double` is x87's 80-bit format. On Arm, the only other host, it is IEEE binary128.
IS_X86 = platform.machine() == "x86_64"
CHAR = Scalar("int", 1)
INT = Scalar("int", 4)
LONG = Scalar("int", 8)
ULONG = Scalar("uint", 8)
FLOAT = Scalar("float", 4)
DOUBLE = Scalar("float", 8)
LONG_DOUBLE = Scalar("float", 16)


def is_integer(type: Type) -> bool:
    return isinstance(type, Scalar) and type.kind in ("bool", "logical", "int", "uint")


def is_unsigned(type: Type) -> bool:
    return isinstance(type, Scalar) and type.kind == "uint"


def is_logical(type: Type) -> bool:
    return isinstance(type, Scalar) and type.kind in ("bool", "logical")


def is_complex(type: Type) -> bool:
    return isinstance(type, Scalar) and type.kind == "complex"


def element_of(type: Type) -> Type:
    """The type that a subscript yields."""
    if isinstance(type, Pointer):
        return type.to
    assert isinstance(type, Array | View), type
    return type.element


def innermost(type: Type) -> Type:
    """The type that is left once all array dimensions are subscripted."""
    while isinstance(type, Array | View):
        type = type.element
    return type


def field_of(type: Type, name: object) -> Field | None:
    """A struct's own field of this name. Any other type has none."""
    fields = type.fields if isinstance(type, Struct) else ()
    return next((field for field in fields if field.name == name), None)


def align_of(type: Type) -> int:
    if isinstance(type, Scalar):
        return type.size // 2 if type.kind == "complex" else type.size
    if isinstance(type, Array):
        return align_of(type.element)
    return type.align if isinstance(type, Struct) else 8
