"""The lowering of statements, as far as it needs no syntax tree."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ... import ir
from ...diagnostics import NOWHERE, Pos, refuse
from . import operators as ops

# Each value of GNU's `case a ... b` becomes a label, so a wide range would swamp the compiler.
_MOST_CASES = 1 << 16  # each value of a range becomes a label


@dataclass
class Hoisting:
    """An expression cannot declare a variable, so its temporaries are put before its statement."""

    hoisted: list[ir.Stmt] = field(default_factory=list, kw_only=True)

    def temporary(self, name: str, type: ir.Type, pos: Pos, init: ir.Expr | None = None) -> ir.Ref:
        var = ir.Var(name, type, pos, synthetic=True)
        self.hoisted.append(ir.Declare(var, init, pos=pos))
        return ir.ref(var, pos)

    def take_hoisted(self) -> list[ir.Stmt]:
        taken = self.hoisted[:]
        self.hoisted.clear()
        return taken


def as_block(statement: ir.Stmt) -> ir.Block:
    if isinstance(statement, ir.Block):
        return statement
    return ir.Block((statement,), pos=statement.pos)


def case_labels(ends: Sequence[int], pos: Pos) -> list[ir.Stmt]:
    """`ends` has no value for `default`, one for `case a`, and two for `case a ... b`."""
    if not ends:
        return [ir.Case(None, pos=pos)]
    if ends[-1] - ends[0] >= _MOST_CASES:
        raise refuse(pos, f"In device code, a `case` covers at most {_MOST_CASES} values.")
    return [ir.Case(value, pos=pos) for value in range(ends[0], ends[-1] + 1)]


def evaluated(expr: ir.Expr) -> Iterator[ir.Stmt]:
    """Give the statements for an expression whose value is not used, such as that of `assert`."""
    for part in ops.comma_parts(expr):
        match part:
            case ir.Assign():
                yield ir.Eval(part, pos=part.pos)
            case ir.Cast(inner) | ir.Index(inner, (ir.Const(),)):
                yield from evaluated(inner)
            case ir.Conditional(test, then, otherwise) if part.type == ir.VOID:
                arms = (ir.Block(tuple(evaluated(arm)), pos=part.pos) for arm in (then, otherwise))
                yield ir.If(test, *arms, pos=part.pos)
            case _ if ops.has_effects(part):
                yield ir.Eval(part, pos=part.pos)


def as_steps(statements: Sequence[ir.Stmt], scope: Hoisting) -> Iterator[ir.Expr]:
    """The statements of a `({ ... })` whose value is used, as operands of the comma operator."""
    for statement in statements:
        pos = statement.pos
        match statement:
            case ir.Eval(expr):
                yield expr
            case ir.Block(body):
                yield from as_steps(body, scope)
            case ir.Declare(var, init) if not any(
                ir.constant_of(bound) is None for bound in ir.bounds_in(var.type)
            ):
                scope.hoisted.append(ir.Declare(var, pos=pos))
                if init:
                    yield from stores(ir.ref(var, pos), init, pos)
            case ir.If(test, then, otherwise):
                first, second = (
                    ops.sequence([*as_steps(arm.body if arm else (), scope), ops.nothing(pos)])
                    for arm in (then, otherwise)
                )
                yield ops.conditional(test, first, second, pos)
            case _:
                raise refuse(
                    pos,
                    "In device code, a `({ ... })` that has a value may hold only declarations, "
                    "expressions and `if`. Make this one a function.",
                )


def stores(target: ir.Expr, value: ir.Expr, pos: Pos) -> Iterator[ir.Expr]:
    """The assignments that give an object its initial value. An array cannot be assigned whole."""
    if not (isinstance(target.type, ir.Array) and isinstance(value, ir.Aggregate)):
        yield ops.assign(target, value, pos)
        return
    for at in range(ir.constant_of(target.type.dims[0].extent) or 0):
        item = value.items[at] if at < len(value.items) else zero_of(target.type.element)
        yield from stores(ops.index(target, ir.integer(at), pos), item, pos)


def zero_of(type: ir.Type, pos: Pos = NOWHERE) -> ir.Expr:
    if isinstance(type, ir.Array | ir.Struct):
        return ir.Aggregate((), type=type, pos=pos)
    return ops.convert(ir.Const(0, type=ir.INT, pos=pos), type)
