"""Connect a parsed directive to the variables and types in scope."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from .. import ir
from ..diagnostics import BuildError, Diagnostic, Pos, refuse
from ..ir.clause_table import KINDS, mapping_clause
from ..ir.directives import Argument, Clause, Directive, Operand
from .sections import Shaper, loose


class Scope(Protocol):
    """What a front end knows at a directive. Subclass it to inherit the last three methods."""

    @property
    def language(self) -> ir.Language: ...

    @property
    def notes(self) -> list[Diagnostic]: ...

    def lookup(self, name: str, pos: Pos) -> ir.Var | None:
        """None if its type means nothing to the device. Raises BuildError if it is undeclared."""

    def lower(self, text: str, pos: Pos) -> ir.Expr | None:
        """An expression or designator, in which a whole array keeps its type.

        None, or BuildError, if only the host can evaluate it.
        """

    def common_block(self, name: str, pos: Pos) -> Sequence[str]:
        """The variables of a Fortran common block."""
        raise refuse(pos, f"There is no common block `/{name}/` here.", code="syntax")

    def declared_length(self, name: str) -> str | None:
        """The `N` of a C parameter that is declared as `double name[N]`."""
        return None

    def is_length(self, base: str, subscript: str, is_update: bool) -> bool:
        """Whether `base[subscript]` in a C clause is likelier to mean `base[0:subscript]`."""
        return False


def bind(directive: Directive, scope: Scope) -> Directive:
    """The directive with its variables, lowered expressions and all dimensions filled in."""

    def lower(text: str, pos: Pos) -> ir.Expr | None:
        try:
            return scope.lower(text, pos)
        except BuildError:
            return None

    shaper = Shaper(scope, lower, directive)
    clauses: list[Clause] = []
    for clause in directive.clauses:
        arguments = tuple(
            _checked(clause, a if a.text == "*" else replace(a, expr=lower(a.text, clause.pos)))
            for a in clause.arguments
        )
        operands = tuple(shaper.bound(clause, o) for o in _expanded(clause.operands, scope))
        clause = replace(clause, arguments=arguments, operands=operands)
        if clause.name == "reduction":
            _check_reduction(clause)
        clauses += _split_local(clause) if clause.name == "local" else [clause]
    return replace(directive, clauses=tuple(_without_repeats(directive, clauses, scope.notes)))


def _expanded(operands: Sequence[Operand], scope: Scope) -> Iterator[Operand]:
    for operand in operands:
        if operand.root.startswith("/"):
            for name in scope.common_block(operand.root.strip("/"), operand.pos):
                yield Operand(name, name, name, operand.pos)
        else:
            yield operand


def _checked(clause: Clause, argument: Argument) -> Argument:
    def error(problem: str) -> BuildError:
        return refuse(clause.pos, f"`{clause.name}` needs {problem}.", code="syntax")

    if argument.text == "*" or argument.condition:
        return argument
    value = ir.constant_of(argument.expr)
    if argument.expr is not None and not ir.is_integer(argument.expr.type):
        raise error(f"an integer, and `{argument.text}` is not one")
    if value is None and (clause.name == "collapse" or argument.key == "dim"):
        raise error(f"a constant, and `{argument.text}` is not one")
    if value is not None and value < 1 and clause.has("positive"):
        raise error(f"a positive number, not {value}")
    if argument.key == "dim" and value not in (1, 2, 3):
        raise error(f"a dimension of 1, 2 or 3, not {value}")
    return argument


def _check_reduction(clause: Clause) -> None:
    op = clause.words[0]
    for operand in clause.operands:
        if operand.expr is None:
            continue
        type = operand.expr.type
        if isinstance(type, ir.Pointer) and operand.sections:
            type = type.to
        type = ir.innermost(type)
        if isinstance(type, ir.Pointer) and not operand.sections:
            problem = f"it is a pointer. Name the elements, as in `{operand.text}[0:n]`"
        elif not isinstance(type, ir.Scalar):
            continue
        elif op in ("&", "|", "^") and not ir.is_integer(type):
            problem = "a bitwise reduction needs integers"
        elif op in ("max", "min") and ir.is_complex(type):
            problem = "complex numbers have no order"
        else:
            continue
        message = f"`{operand.text}` cannot be reduced with `{op}`: {problem}."
        raise refuse(operand.pos, message, operand.root, "syntax")


def _split_local(clause: Clause) -> list[Clause]:
    """PGI's `local` is `create` for an array and `private` for a scalar."""
    arrays = tuple(o for o in clause.operands if o.sections)
    scalars = tuple(o for o in clause.operands if not o.sections)
    named = (("create", arrays), ("private", scalars))
    return [replace(clause, name=name, operands=operands) for name, operands in named if operands]


def _without_repeats(
    directive: Directive, clauses: list[Clause], notes: list[Diagnostic]
) -> Iterator[Clause]:
    """Keep one mention of a variable that data clauses name twice, with the moves of both."""

    def key(operand: Operand) -> object:
        bounds = [(s.lower_expr or s.lower, s.count_expr or s.end) for s in operand.sections]
        return operand.expr or operand.base, tuple(bounds)

    mentions: dict[object, list[tuple[Clause, Operand]]] = {}
    for clause in clauses:
        # Two `copyin` on `enter data` count twice, so only a region's clauses are merged.
        if clause.has("maps") and directive.name not in ("enter data", "exit data"):
            for operand in clause.operands:
                mentions.setdefault(key(operand), []).append((clause, operand))
    merged: dict[Operand, Clause | None] = {}
    for (first, operand), *others in (m for m in mentions.values() if len(m) > 1):
        together = [first, *(clause for clause, _ in others)]
        traits = {trait for clause in together for trait in KINDS[clause.name].traits}
        name = mapping_clause(traits)
        words = {word for clause in together for word in clause.words} - {"readonly"}
        if "copies in" in traits:
            words.discard("zero")
        merged[operand] = replace(first, name=name, operands=(operand,), words=tuple(sorted(words)))
        merged |= dict.fromkeys(repeat for _, repeat in others)
        if not directive.openmp:
            message = (
                f"`{operand.text}` is named twice. Together, that is `{name}({operand.text})`."
            )
            notes.append(loose(others[0][1], message))
    for clause in clauses:
        kept = tuple(o for o in clause.operands if o not in merged)
        if kept or not clause.operands:
            yield replace(clause, operands=kept)
        yield from (one for o in clause.operands if (one := merged.get(o)))
