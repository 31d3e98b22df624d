"""Bind a directive to the names of a C scope."""

from __future__ import annotations

from dataclasses import dataclass

from ... import ir
from ...diagnostics import Diagnostic, Pos, refuse
from ...directives import binding
from ...ir.directives import Directive
from ..cfamily import operators as ops
from ..cfamily.tokens import tokenize
from . import expressions
from .scope import BlockScope, Unreadable, Variable


def bind(directive: Directive, scope: BlockScope) -> Directive:
    return binding.bind(directive, _Names(scope))


@dataclass
class _Names(binding.Scope):
    scope: BlockScope
    language: ir.Language = "c"

    @property
    def notes(self) -> list[Diagnostic]:
        return self.scope.file.source.notes

    def lookup(self, name: str, pos: Pos) -> ir.Var | None:
        symbol = self.scope.find(name)
        if isinstance(symbol, Variable):
            inner = ir.innermost(symbol.var.type)
            return None if isinstance(inner, ir.Struct) and not inner.size else symbol.var
        if isinstance(symbol, Unreadable):
            return None
        problem = "is not declared here" if symbol is None else "is not a variable"
        raise refuse(pos, f"`{name}` {problem}.", name, "syntax")

    def lower(self, text: str, pos: Pos) -> ir.Expr | None:
        scope = self.scope.inner()
        expr = expressions.read(tokenize(text, Pos(pos.file, pos.line)), scope)
        return None if scope.hoisted or (not scope.device and ops.has_effects(expr)) else expr

    def is_length(self, base: str, subscript: str, is_update: bool) -> bool:
        return self.scope.file.source.is_length(base, subscript, is_update)

    def declared_length(self, name: str) -> str | None:
        symbol = self.scope.find(name)
        return symbol.length if isinstance(symbol, Variable) else None
