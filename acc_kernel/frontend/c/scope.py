"""What the names of a C file mean, block by block."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ... import ir
from ..cfamily.statements import Hoisting

if TYPE_CHECKING:
    from .file import File


@dataclass(frozen=True)
class Variable:
    var: ir.Var
    value: ir.Expr | None = None  # of a `const` scalar with a constant initialiser
    length: str | None = None  # the `n` of a parameter `double a[n]`


@dataclass(frozen=True)
class Typedef:
    type: ir.Type
    const: bool = False


@dataclass(frozen=True)
class Signature(ir.Type):
    """A function's type. A call converts its own arguments, so only the result matters."""

    result: ir.Type


@dataclass(frozen=True)
class Unreadable:
    """A name whose declaration could not be read. It still hides the names of outer blocks."""

    reason: str
    is_type: bool = False


# An enumerator is a constant. A tag is the typedef "struct name", whatever its keyword.
Symbol = Variable | Typedef | Signature | Unreadable | ir.Const


@dataclass
class BlockScope(Hoisting):
    """The names that one block declares.

    On the host, expressions are lowered only to be analysed, so they may call any function.
    """

    file: File
    parent: BlockScope | None = None
    device: bool = False
    function: str = ""
    in_routine: bool = False
    construct: str = ""  # the compute construct around it
    names: dict[str, Symbol] = field(default_factory=dict)

    def inner(self, construct: str = "") -> BlockScope:
        device, construct = self.device or bool(construct), construct or self.construct
        return BlockScope(self.file, self, device, self.function, self.in_routine, construct)

    def find(self, name: str) -> Symbol | None:
        scope = self
        while scope.parent:
            if name in scope.names:
                return scope.names[name]
            scope = scope.parent
        return self.file.find(name)

    def is_type(self, name: str) -> bool:
        scope = self
        while scope.parent:
            if symbol := scope.names.get(name):
                unread = isinstance(symbol, Unreadable) and symbol.is_type
                return unread or isinstance(symbol, Typedef)
            scope = scope.parent
        return name in self.file.typedefs
