"""Names, and Fortran's rules for finding them. Types and values are worked out only on demand."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ... import ir
from ...diagnostics import NOWHERE, Pos, refuse
from ...ir.directives import Directive
from .reader import without_strings
from .syntax import Item
from .terms import ABSENT, Term

if TYPE_CHECKING:
    from .values import Value

CONSTRUCTS = ("block", "names", "type")
Supplier = tuple["ScopingUnit", str]  # and what a name is called in it


@dataclass(frozen=True)
class TypeSpec:
    """`real(8)`, `character*4`, `type(cell)`: as written in `scope`."""

    base: str  # an intrinsic type, "double", "doublecomplex", "type", "class" or "procedure"
    scope: ScopingUnit
    text: str = ""
    kind: Term = ABSENT
    bytes: int = 0  # the 8 of `real*8`
    length: Term = ABSENT
    name: str = ""  # of a derived type


@dataclass(eq=False)
class Symbol:
    name: str  # as declared
    pos: Pos
    scope: ScopingUnit
    spec: TypeSpec | None = None
    dims: tuple[Term, ...] = ()
    # Fortran's attributes, "intent(in)" among them, and ours: "dummy", "entry", "equivalence",
    # "unreadable", and "declared" for what a `declare` directive names.
    attributes: set[str] = field(default_factory=set)
    init: Term = ABSENT
    common: str | None = None
    procedure: ScopingUnit | None = None  # its definition or its interface
    specifics: list[str] = field(default_factory=list)  # of a generic name
    formals: tuple[str, ...] | None = None  # of a statement function, whose value is `init`
    value: Value | None = None  # of a named constant, an associate name or a construct's index
    var: ir.Var | None = None  # as the host holds it
    declaration: Item | None = None
    cray_pointer: Symbol | None = None  # the integer that holds its address

    def has(self, *attributes: str) -> bool:
        return not self.attributes.isdisjoint(attributes)

    @property
    def is_deferred(self) -> bool:
        return self.has("pointer", "allocatable")

    @property
    def is_assumed_shape(self) -> bool:
        last = self.dims[-1] if self.dims else ABSENT
        return last.kind == "range" and not last.args[1] and not self.is_deferred

    @property
    def is_assumed_size(self) -> bool:
        return bool(self.dims) and any(term.kind == "*" for term in self.dims[-1].walk())

    @property
    def has_assumed_length(self) -> bool:
        return self.spec is not None and self.spec.length.kind == "*"

    @property
    def is_polymorphic(self) -> bool:
        return self.spec is not None and self.spec.base == "class"

    @property
    def is_contiguous(self) -> bool:
        """The elements of a `class` array may be longer than its declared type."""
        if self.is_polymorphic:
            return False
        return self.has("contiguous") or not (self.has("pointer") or self.is_assumed_shape)

    @property
    def is_procedure(self) -> bool:
        return bool(self.procedure or self.specifics or self.has("external", "intrinsic"))


@dataclass(frozen=True)
class Use:
    module: str
    only: bool
    names: dict[str, str]  # the name here -> the name in the module


@dataclass(eq=False)
class ScopingUnit:
    """`kind` is a program unit's, "type", "block", or "names" for those that a construct binds."""

    kind: str
    name: str
    parent: ScopingUnit | None
    find_module: Callable[[str], ScopingUnit | None]
    item: Item | None = None
    symbols: dict[str, Symbol] = field(default_factory=dict)
    types: dict[str, ScopingUnit] = field(default_factory=dict)
    uses: list[Use] = field(default_factory=list)
    implicit: dict[str, TypeSpec | None] = field(default_factory=dict)  # by first letter
    access: dict[str, bool] = field(default_factory=dict)  # whether public; "" is the default
    commons: dict[str, list[Symbol]] = field(default_factory=dict)
    contained: list[ScopingUnit] = field(default_factory=list)
    interfaces: list[ScopingUnit] = field(default_factory=list)
    saved: set[str] = field(default_factory=set)  # named by `save` or `data`; "" stands for all
    directives: list[Directive] = field(default_factory=list)  # `declare` and `routine`
    first_action: int = 0  # the index in `item.body` at which the executable part starts
    # Of a procedure:
    dummies: list[Symbol] = field(default_factory=list)
    result: Symbol | None = None
    prefixes: set[str] = field(default_factory=set)  # "elemental", ...; "interface" for a body
    c_name: str | None = None
    # Of a derived type:
    extends: str = ""
    bindings: dict[str, tuple[str, str | None]] = field(default_factory=dict)  # procedure, pass
    sealed: set[str] = field(default_factory=set)  # the bindings that are `non_overridable`
    generics: dict[str, list[str]] = field(default_factory=dict)
    has_final: bool = False
    struct: ir.Struct | None = None

    def inner(self, kind: str, name: str = "", item: Item | None = None) -> ScopingUnit:
        return ScopingUnit(kind, name, self, self.find_module, item)

    def outward(self) -> Iterator[ScopingUnit]:
        scope: ScopingUnit | None = self
        while scope:
            yield scope
            scope = scope.parent

    @property
    def unit(self) -> ScopingUnit:
        """The procedure, program or module that a construct is in."""
        return next(s for s in self.outward() if s.kind not in CONSTRUCTS)

    @property
    def is_module(self) -> bool:
        return self.kind in ("module", "submodule")

    @property
    def is_internal(self) -> bool:
        """Whether a procedure stands in another, or in a main program."""
        return self.parent is not None and not self.parent.is_module

    def is_public(self, name: str) -> bool:
        return self.access.get(name, self.access.get("", True))

    @property
    def is_pure(self) -> bool:
        return bool(self.prefixes & {"pure", "elemental"}) and "impure" not in self.prefixes

    def declare(self, name: str, pos: Pos = NOWHERE) -> Symbol:
        return self.symbols.setdefault(name.lower(), Symbol(name, pos, self))

    def _suppliers(self, name: str, seen: set[Supplier] | None = None) -> Iterator[Supplier]:
        """This scope, then the modules from which it may take `name`, each once."""
        seen = set() if seen is None else seen
        if (self, name) in seen:
            return
        seen.add((self, name))
        yield self, name
        for use in self.uses:
            renamed = (u for u in self.uses if u.module == use.module)
            hidden = use.only or any(name in u.names.values() for u in renamed)
            there = use.names.get(name, None if hidden else name)
            module = self.find_module(use.module) if there else None
            if there and module and module.is_public(there):
                yield from module._suppliers(there, seen)

    def all_named(self, name: str) -> Iterator[Symbol]:
        """Nearest first. Only a generic name has more than one meaning."""
        for scope in self.outward():
            for supplier, there in scope._suppliers(name.lower()):
                if there in supplier.symbols:
                    yield supplier.symbols[there]

    def find(self, name: str) -> Symbol | None:
        return self.symbols.get(name.lower()) or next(self.all_named(name), None)

    def named_by(self, term: Term) -> Symbol | None:
        """What `term` means, if it is a bare name."""
        return self.find(term.text) if term.kind == "name" else None

    def has(self, name: str, *attributes: str) -> bool:
        """Whether `name` is known here, and has any of these attributes."""
        symbol = self.find(name)
        return symbol is not None and symbol.has(*attributes)

    def find_type(self, name: str) -> ScopingUnit | None:
        suppliers = (pair for scope in self.outward() for pair in scope._suppliers(name))
        return next((s.types[there] for s, there in suppliers if there in s.types), None)

    def unknown_module(self, name: str) -> str | None:
        """A module without a summary that may be where `name` comes from."""
        for scope in self.outward():
            for supplier, there in scope._suppliers(name.lower()):
                for use in supplier.uses:
                    if (there in use.names or not use.only) and not self.find_module(use.module):
                        return use.module
        return None

    def implicit_type(self, name: str) -> TypeSpec | None:
        letter = name[0].lower()
        for scope in self.outward():
            if letter in scope.implicit:
                return scope.implicit[letter]
            if "interface" in scope.prefixes:
                break
        base = "integer" if "i" <= letter <= "n" else "real"
        return TypeSpec(base, self, base)

    @cached_property
    def mentioned(self) -> set[str]:
        """Every word in the unit's own statements."""
        body = self.item.body if self.item else []
        rows = body[0].source.statements[body[0].row : body[-1].last_row + 1] if body else []
        return {w for s in rows for w in re.findall(r"\w+", without_strings(s.text).lower())}

    def variable(self, name: str, pos: Pos) -> Symbol:
        """What `name` means here, declared by its first letter if need be."""
        if symbol := self.find(name):
            return symbol
        if not name[:1].isalpha():
            raise refuse(pos, "A variable must stand here.", code="syntax")
        module = self.unknown_module(name)
        if self.implicit_type(name) is None or (module and not self._is_assigned(name)):
            if module is None:
                raise refuse(pos, f"`{name}` is not declared.", name, "syntax")
            message = (
                f"`{name}` seems to come from the module `{module}`, which `acc` did not compile, "
                "so its type is not known. Build that module with `acc`, or copy the value to a "
                "local variable."
            )
            raise refuse(pos, message, name)
        owner = self.unit
        if owner.parent and name.lower() in owner.parent.mentioned:
            owner = owner.parent if owner.parent.kind != "module" else owner
        symbol = owner.declare(name, pos)
        symbol.attributes.add("implicit")
        return symbol

    def _is_assigned(self, name: str) -> bool:
        """Whether the unit gives `name` a value, as it would a variable of its own."""
        item = self.unit.item
        rows = item.source.statements[item.row : item.last_row] if item else []
        pattern = re.compile(rf"(do\s+)?{re.escape(name)}\s*=", re.I)
        return any(pattern.match(statement.text) for statement in rows)


def spec_of(symbol: Symbol) -> TypeSpec:
    spec = symbol.spec or symbol.scope.implicit_type(symbol.name)
    if symbol.has("unreadable") and symbol.declaration:
        raise symbol.declaration.source.unreadable_error(symbol.declaration.row)
    if spec is None:
        raise refuse(symbol.pos, f"`{symbol.name}` has no type.", symbol.name, "syntax")
    return spec
