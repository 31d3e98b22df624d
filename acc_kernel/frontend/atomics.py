"""From the plain statements under an `atomic` directive to `ir.Atomic`, for every language."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import ir
from ..diagnostics import BuildError, refuse
from ..ir.directives import Directive
from ..ir.loops import flattened
from .cfamily import operators as ops

_FORMS = {
    "read": "`v = x`",
    "write": "`x = expression`",
    "update": "an update of one variable, such as `x = x + expression`",
    "capture": "an update of `x` together with `v = x`, before or after it",
}


def make_atomic(directive: Directive, statements: Sequence[ir.Stmt]) -> ir.Stmt:
    """`statements` are lowered as if the directive were not there."""
    kind = next((name for name in _FORMS if directive.get(name)), "update")
    before: list[ir.Stmt] = []
    assignments: list[ir.Assign] = []
    for statement in flattened(ir.Block(tuple(statements))):
        match statement:
            case ir.Declare(ir.Var(synthetic=True)) | ir.Eval(
                ir.Assign(ir.Ref(ir.Var(synthetic=True)))
            ):
                before.append(statement)
            case ir.Eval(ir.Assign() as assignment):
                assignments.append(assignment)
            case _:
                raise _wrong_form(directive, kind)
    atomic = _recognise(kind, assignments)
    if atomic is None:
        raise _wrong_form(directive, kind)
    if not isinstance(atomic.target.type, ir.Scalar | ir.Pointer):
        raise refuse(directive.pos, "`atomic` applies to one scalar at a time.", code="syntax")
    value = atomic.value and _hoisted(atomic.value, atomic.old, before)
    pos = assignments[0].pos if assignments[0].pos.line else directive.pos
    atomic = replace(atomic, value=value, pos=pos)
    return ir.Block((*before, atomic), pos=pos) if before else atomic


def _wrong_form(directive: Directive, kind: str) -> BuildError:
    written = f"atomic {kind}" if directive.get(kind) else "atomic"
    hint = " To store a value, use `atomic write`." if kind == "update" else ""
    return refuse(
        directive.pos, f"`{written}` must be followed by {_FORMS[kind]}.{hint}", code="syntax"
    )


def _recognise(kind: str, assignments: list[ir.Assign]) -> ir.Atomic | None:
    match kind, assignments:
        case "read", [read] if (source := _source(read)) is not None:
            return ir.Atomic(source, _old(source), None, read.target)
        case "write", [ir.Assign(target, value, None)]:
            return ir.Atomic(target, _old(target), ir.cast(value, target.type))
        case "update", [update] if _is_update(update):
            return _change(update)
        case "capture", [ir.Assign(capture, value, None)]:
            inner = ir.uncast(value)
            if isinstance(inner, ir.Assign) and _is_update(inner):
                return replace(_change(inner), capture=capture, captures_new=not inner.yields_old)
        case "capture", [first, second] if _source(first) == second.target:
            atomic = _change(second)
            assert atomic.value
            held = ir.cast(ir.ref(atomic.old), first.target.type)
            value = _replaced(atomic.value, first.target, held)
            return replace(atomic, value=value, capture=first.target)
        case "capture", [first, second] if _source(second) == first.target:
            return replace(_change(first), capture=second.target, captures_new=True)
    return None


def _source(assignment: ir.Assign) -> ir.Expr | None:
    """The `x` of `v = x`."""
    value = ir.uncast(assignment.value)
    return value if ir.is_designator(value) and assignment.op is None else None


def _is_update(assignment: ir.Assign) -> bool:
    return assignment.op is not None or assignment.target in ir.walk(assignment.value)


def _old(target: ir.Expr) -> ir.Var:
    return ir.Var("old", target.type, target.pos, synthetic=True)


def _replaced(expr: ir.Expr, part: ir.Expr, by: ir.Expr) -> ir.Expr:
    return by if expr == part else ir.map_children(expr, lambda e: _replaced(e, part, by))


def _change(assignment: ir.Assign) -> ir.Atomic:
    target, op = assignment.target, assignment.op
    old = ir.ref(_old(target), target.pos)
    value = _replaced(assignment.value, target, old)
    if op is not None and isinstance(target.type, ir.Pointer):
        step = value if op == "+" else ir.binary("-", 0, ir.cast(value, ir.LONG))
        value = ir.AddressOf(ir.Index(old, (step,), type=target.type.to), type=target.type)
    elif op is not None:
        value = ir.Binary(op, old, value, type=_result_type(op, old.type, value.type), pos=old.pos)
    return ir.Atomic(target, old.var, ir.cast(value, target.type))


def _result_type(op: str, left: ir.Type, right: ir.Type) -> ir.Type:
    if not (isinstance(left, ir.Scalar) and isinstance(right, ir.Scalar)):
        return left
    return ir.promoted(left) if op in ("<<", ">>") else ops.common_type(left, right)


def _hoisted(expr: ir.Expr, old: ir.Var, before: list[ir.Stmt]) -> ir.Expr:
    """Evaluate calls and assignments once, beforehand: the update itself may be tried again."""
    if old in ir.free_variables(expr):
        return ir.map_children(expr, lambda child: _hoisted(child, old, before))
    if not ir.assigns_or_calls(expr):
        return expr
    held = ir.Var("operand", expr.type, expr.pos, synthetic=True)
    before.append(ir.Declare(held, expr, pos=expr.pos))
    return ir.ref(held, expr.pos)
