"""Directives among the statements: reading them, binding them, and finding what they govern."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ... import ir
from ...diagnostics import BuildError, Diagnostic, Pos, refuse
from ...directives import binding, grammar
from ...ir.directives import COMPUTE, Directive, Operand
from . import expressions
from .context import Context
from .syntax import Item
from .terms import parse_term
from .values import Elements, pointer_behind

MISPLACED_ROUTINE = "In Fortran, `routine` goes inside the procedure, after its first line."


class Markers:
    """Parses each directive once, and keeps track so that none is silently ignored."""

    def __init__(self, notes: list[Diagnostic], openmp: bool) -> None:
        self.notes, self.openmp = notes, openmp
        self.parsed: dict[tuple[object, bool], Directive | None] = {}

    def read(self, item: Item, on_device: bool = False) -> Directive | None:
        """Parse a directive. Return None if `item` is no directive, or is OpenMP for the host."""
        is_openmp = item.sentinel == "omp"
        if not item.sentinel or (is_openmp and not self.openmp):
            return None
        key = item.statement, on_device and is_openmp
        if key not in self.parsed:
            self.parsed[key] = grammar.parse(
                item.statement.text,
                item.pos,
                "fortran",
                self.notes,
                last_line=item.last_line,
                openmp=is_openmp,
                on_device=key[1],
            )
        return self.parsed[key]

    def check_all_read(self, items: Sequence[Item]) -> None:
        for item in items:
            if (item.statement, False) not in self.parsed and item.sentinel == "acc":
                directive = self.read(item)
                assert directive
                message = f"`{directive.name}` cannot stand here, outside a procedure's statements."
                if directive.name == "routine":
                    message = MISPLACED_ROUTINE
                raise refuse(item.pos, message, code="syntax")

    def _is_end(self, items: Sequence[Item], index: int, on_device: bool, *names: str) -> bool:
        item = items[index] if index < len(items) else None
        ends = item and item.sentinel and re.match("end", item.statement.text, re.I)
        directive = self.read(item, on_device) if item and ends else None
        return directive is not None and directive.name.removeprefix("end ") in names

    def is_for_threads(self, item: Item) -> bool:
        """Whether it is OpenMP for the host, which means nothing in device code."""
        return item.sentinel == "omp" and not self.openmp

    def _past_threads(self, items: Sequence[Item], at: int) -> int:
        while at < len(items) and self.is_for_threads(items[at]):
            at += 1
        return at

    def after_loop(self, items: Sequence[Item], index: int, directive: Directive) -> int:
        """The index past the loop of the directive at `index`, and past its optional end."""
        at = self._past_threads(items, index + 1)
        if at == len(items) or items[at].kind != "do_loop":
            if at < len(items) and items[at].kind == "unreadable":
                raise items[at].source.unreadable_error(items[at].row)
            if at < len(items):
                self.read(items[at])  # a line of clauses gets its own message
            message = f"`{directive.title}` must be followed by a `do` loop."
            raise refuse(directive.pos, message, code="syntax")
        after, at = at + 1, self._past_threads(items, at + 1)
        if self._is_end(items, at, not directive.combined, "loop"):
            if not directive.openmp:
                self.note_end_loop(items[at])
            after = at = at + 1
        if directive.combined and self._is_end(items, at, False, *COMPUTE):
            self._check_match(directive, items[at])
            after = at + 1
        return after

    def after_block(
        self, items: Sequence[Item], index: int, directive: Directive, on_device: bool = False
    ) -> int:
        """The index past the `end` that closes the directive at `index`."""
        names: Sequence[str] = COMPUTE if directive.name in COMPUTE else (directive.name,)
        if directive.openmp and directive.name in ("data", "host_data"):
            names = ("data", "host_data")
        depth = 0
        for at in range(index + 1, len(items)):
            if self._is_end(items, at, on_device, *names):
                if depth == 0:
                    self._check_match(directive, items[at])
                    return at + 1
                depth -= 1
            elif directive.name not in COMPUTE and (inner := self.read(items[at], on_device)):
                depth += inner.name in names
        written = "!$omp end" if directive.openmp else f"!$acc end {directive.name}"
        message = f"This construct needs its `{written}`, in the same block of statements."
        raise refuse(directive.pos, message, code="syntax")

    def _check_match(self, opener: Directive, item: Item) -> None:
        end = None if opener.openmp else self.read(item)
        right = f"end {opener.title}"
        if end and end.title != right:
            message = f"`{end.text}` is taken as `{right}`, to match line {opener.pos.line}."
            self._advise_on_spelling(item, message)

    def note_end_loop(self, item: Item) -> None:
        self._advise_on_spelling(item, "`end loop` is not OpenACC: the loop ends at its `end do`.")

    def _advise_on_spelling(self, item: Item, message: str) -> None:
        self.notes.append(Diagnostic("portability", "advice", item.pos, message))


@dataclass
class _Names(binding.Scope):
    cx: Context

    language: ir.Language = "fortran"

    @property
    def notes(self) -> list[Diagnostic]:
        return self.cx.program.unit.diagnostics

    def lookup(self, name: str, pos: Pos) -> ir.Var | None:
        symbol = self.cx.scope.variable(name, pos)
        if symbol.is_procedure:
            raise refuse(pos, f"`{name}` is a procedure, not a variable.", name, "syntax")
        try:
            whole = self.lower(name, pos)
        except BuildError:
            return None
        return next((node.var for node in ir.find(whole, ir.Ref)), None) if whole else None

    def lower(self, text: str, pos: Pos) -> ir.Expr | None:
        with self.cx.nested() as prelude:
            value = expressions.value(self.cx, parse_term(text, pos))
        return None if prelude else value.whole if isinstance(value, Elements) else value

    def common_block(self, name: str, pos: Pos) -> Sequence[str]:
        for scope in self.cx.scope.outward():
            if name in scope.commons:
                return [symbol.name for symbol in scope.commons[name]]
        return super().common_block(name, pos)


def bind(cx: Context, directive: Directive) -> Directive:
    """A named constant in a clause is left out: it is compiled into the device code."""

    clauses = []
    for clause in directive.clauses:
        operands = tuple(o for o in clause.operands if not cx.scope.has(o.root, "parameter"))
        if operands or not clause.operands:
            clauses.append(replace(clause, operands=operands))
    cx.pos = directive.pos
    bound = binding.bind(replace(directive, clauses=tuple(clauses)), _Names(cx))
    return bound.map_operands(lambda operand: _own_pointer(cx, operand), "private")


def _own_pointer(cx: Context, operand: Operand) -> Operand:
    """Make `private` copy a scalar pointer itself, and not its target."""
    pointer = operand.expr and pointer_behind(operand.expr)
    is_pointer = pointer and cx.scope.has(operand.base, "pointer")
    return replace(operand, expr=pointer) if is_pointer else operand
