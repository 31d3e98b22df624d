"""Bind a directive, from the expressions that its mark holds."""

from __future__ import annotations

from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError, Diagnostic, Pos, refuse
from ...directives import binding
from ...ir.directives import Directive, Operand, Section
from . import clang, expressions, standard, variables
from .clang import Cursor, K
from .clang_copy import Mark
from .context import File, Frame


class _Names(binding.Scope):
    language: ir.Language = "c++"

    def __init__(self, cursors: dict[str, Cursor], frame: Frame) -> None:
        self.cursors, self.frame = cursors, replace(frame, hoisted=[])
        self.bases: dict[str, ir.Expr] = {}

    @property
    def notes(self) -> list[Diagnostic]:
        return self.frame.file.copy.source.notes

    def lookup(self, name: str, pos: Pos) -> ir.Var | None:
        return None  # a name may be a member of `this`, so `bind` takes the variable from the base

    def lower(self, text: str, pos: Pos) -> ir.Expr | None:
        if text in self.bases:
            return self.bases[text]
        return expressions.lower(self.cursors[text], self.frame) if text in self.cursors else None

    def is_length(self, base: str, subscript: str, is_update: bool) -> bool:
        written = base.removesuffix(".data()").removesuffix(".get()")
        return self.frame.file.copy.source.is_length(written, subscript, is_update)

    def declared_length(self, name: str) -> str | None:
        base = self.bases.get(name)
        return self.frame.file.lengths.get(base.var) if isinstance(base, ir.Ref) else None

    def prepared(self, clause: str, operand: Operand) -> Operand:
        """`this` is its object, and a container is its elements."""
        if operand.base not in self.cursors:
            return operand
        operand = self._from_last_container(operand)
        try:
            base = expressions.designator(self.cursors[operand.base], self.frame)
            layout = self.frame.file.layouts.get(base.type)
            is_whole = not layout or (layout.name == "std::array" and not operand.sections)
            contents = None if is_whole else standard.elements(base, self.frame, operand.pos)
        except BuildError:
            return operand
        if operand.base == "this" and self.frame.this:
            base, operand = self.frame.this, replace(operand, base="*this", sections=())
        elif contents:
            base, operand = contents[0], self._of_elements(clause, operand, contents[1])
        self.bases[operand.base] = base
        return operand

    def _from_last_container(self, operand: Operand) -> Operand:
        """In `rows[i][0:n]`, the base is `rows[i]` if that is a vector."""
        base, moved = operand.base, operand
        for count, section in enumerate(operand.sections, 1):
            if not section.single or (base := f"{base}[{section.lower}]") not in self.cursors:
                break
            declaration = expressions.bare(self.cursors[base]).type.canonical.get_declaration()
            if declaration.kind in clang.RECORDS and standard.owns_elements(declaration):
                moved = replace(operand, base=base, sections=operand.sections[count:])
        return moved

    def _of_elements(self, clause: str, operand: Operand, count: ir.Expr | None) -> Operand:
        pointer = f"{operand.base}.{'data' if count else 'get'}()"
        if operand.base[0] == "*":
            pointer = f"({operand.base}){pointer.removeprefix(operand.base)}"
        if clause == "use_device":
            message = f"`use_device` needs a pointer. Put `{pointer}` into one, and name that."
            raise refuse(operand.pos, message, operand.root)
        first, *others = operand.sections or (Section(),)
        if count and first.end is None and not first.single:
            end = f"({operand.base}).size() - ({first.lower or 0})"
            if lower := self.lower(first.lower, operand.pos) if first.lower else ir.integer(0):
                self.bases[end] = ir.binary("-", count, lower)
            first = replace(first, end=end)
        return replace(operand, base=pointer, sections=(first, *others))


def bind(mark: Mark, statement: Cursor, frame: Frame) -> Directive:
    holder = statement.children[1] if statement.kind == K.IF_STMT else statement
    cursors = {
        # An expression that makes a temporary has one more node around its `(void)`.
        mark.texts[child.start]: expressions.bare(child).operands[-1]
        for child in holder.children
    }
    scope = _Names(cursors, frame)
    clauses = tuple(
        replace(clause, operands=tuple(scope.prepared(clause.name, o) for o in clause.operands))
        for clause in mark.directive.clauses
    )
    return binding.bind(replace(mark.directive, clauses=clauses), scope)


def bind_variable(directive: Directive, variable: Cursor, file: File) -> Directive:
    """A `declare` that names this global alone."""
    scope = _Names({}, Frame(file, directive.pos, device=False))
    scope.bases[variable.spelling] = variables.named(variable, scope.frame)
    return at_file_scope(binding.bind(directive, scope), file)


def at_file_scope(directive: Directive, file: File) -> Directive:
    """The glue of a `declare` of globals stands at the end of the file, outside their namespace."""

    def qualified(operand: Operand) -> Operand:
        if not isinstance(operand.expr, ir.Ref):
            return operand
        return replace(operand, base=file.captures[operand.expr.var].text)

    return directive.map_operands(qualified)
