"""The file scope. A declaration is read when one of its names is first needed."""

from __future__ import annotations

import math

from ... import ir
from ...diagnostics import Pos
from ...ir.directives import Directive
from ..cfamily.preprocess import Source
from . import declarations
from .attributes import packed_spans
from .scope import BlockScope, Symbol, Typedef
from .toplevel import Declaration
from .toplevel import declarations as split_file

# Keywords since C23, and before it names that a program may declare itself.
_PREDECLARED: dict[str, Symbol] = {
    "bool": Typedef(ir.BOOL),
    "true": ir.Const(1, type=ir.BOOL),
    "false": ir.Const(0, type=ir.BOOL),
    "nullptr": ir.Const(0, type=ir.Pointer(ir.VOID)),
}


class File:
    def __init__(self, source: Source, prefix: str) -> None:
        self.source = source
        self.prefix = prefix
        self.packed = packed_spans(source)
        self.scope = BlockScope(self, names=dict(_PREDECLARED))
        self.declarations = list(split_file(source))
        self.typedefs: set[str] = set()
        self.definitions: dict[str, Declaration] = {}  # of functions
        self.host_text: dict[ir.Var, str] = {}  # how the glue names a variable of the host
        self.statics: set[ir.Var] = set()  # the host's `static` variables
        self.calls: dict[str, Pos] = {}  # the first call of each function in device code
        self.routines: dict[str, Directive] = {}  # the `routine` directive of a function
        self.lowered: set[Directive] = set()  # the directives met in device code
        self.unusable: dict[ir.Type, str] = {}  # why a type has no layout
        self.structs: dict[object, ir.Struct] = {}  # by the node that defines them
        self.struct_names: set[str] = set()
        self._declaring: dict[str, list[int]] = {}
        self._read: set[int] = set()
        self._postponed: set[int] = set()
        self._reading: float = math.inf
        for at, declaration in enumerate(self.declarations):
            for name in declaration.names + declaration.inner_names:
                self._declaring.setdefault(name, []).append(at)
            if declaration.is_typedef:
                self.typedefs.update(declaration.names)
            elif declaration.body and declaration.names:
                self.definitions[declaration.names[0]] = declaration
        self.typedefs |= {"bool"} - self._declaring.keys()

    def find(self, name: str) -> Symbol | None:
        self._postponed |= set(self._declaring.get(name, ())) - self._read
        self._catch_up()
        return self.scope.names.get(name)

    def _catch_up(self) -> None:
        """Read what is needed and comes before the declaration being read.

        What comes after it has to wait: it may hold by value the struct that now points to it.
        """
        while self._postponed and (at := min(self._postponed)) < self._reading:
            self._postponed.remove(at)
            self._read.add(at)
            outer, self._reading = self._reading, at
            try:
                declarations.declare_global(self.declarations[at], self.scope)
            finally:
                self._reading = outer

    def declarations_of(self, name: str) -> list[Declaration]:
        return [self.declarations[at] for at in self._declaring.get(name, ())]

    def is_library(self, name: str) -> bool:
        """Whether a system header declares it, and the user's own text does not define it."""
        definition = self.definitions.get(name)
        if definition:
            return definition.library
        return any(declaration.library for declaration in self.declarations_of(name))

    def link_name(self, name: str) -> str:
        private = any(declaration.says("static") for declaration in self.declarations_of(name))
        return f"{self.prefix}_{name}" if private else name
