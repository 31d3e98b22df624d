"""Atomic statements: one instruction where the hardware has it, else compare and swap."""

from __future__ import annotations

from ... import ir
from ...diagnostics import refuse
from .function import Function
from .privates import OPERATORS


def write(out: Function, atomic: ir.Atomic) -> None:
    if ir.bits_of(atomic.target):
        raise refuse(
            atomic.pos, "A bit field cannot be the target of `atomic`. Use a whole integer."
        )
    type, place = atomic.target.type, out.address(atomic.target)
    name = out.types.name(type)
    with out.braces():
        old = out.fresh("old")
        if atomic.value is None:
            call = f"acc::atomic_read({place})"
        elif simple := _simple(atomic):
            call = f"acc::atomic({OPERATORS[simple[0]]}, {place}, ({name}){out.operand(simple[1])})"
        out.bind(atomic.old, old)
        new = atomic.value and _with_operands_held(
            out, atomic.value, atomic.old, hold=not _simple(atomic) or atomic.captures_new
        )
        if new and not _simple(atomic):
            change = f"[&]({name} {old}) -> {name} {{ return {out.stored(new, type)}; }}"
            call = f"acc::atomic_update({place}, {change})"
        out.line(f"{name} {old} = {call};" if atomic.capture else f"{call};")
        if atomic.capture:
            kept = new if new and atomic.captures_new else ir.ref(atomic.old)
            out.line(f"{out.place(atomic.capture)} = {out.stored(kept, atomic.capture.type)};")


def _with_operands_held(out: Function, expr: ir.Expr, old: ir.Var, hold: bool) -> ir.Expr:
    """The update may be tried many times, and must see the same operands each time."""
    if not hold or isinstance(expr, ir.Const) or expr == ir.ref(old):
        return expr
    if old in ir.free_variables(expr):
        if isinstance(expr, ir.Binary | ir.Cast | ir.Unary | ir.Intrinsic):
            return ir.map_children(expr, lambda child: _with_operands_held(out, child, old, hold))
        return expr
    held = ir.Var("operand", expr.type)
    out.bindings[held] = out.variable(held.name, held.type, shared=False)
    out.line(f"{out.place(ir.ref(held))} = {out.stored(expr, expr.type)};")
    return ir.ref(held)


def _simple(atomic: ir.Atomic) -> tuple[str, ir.Expr] | None:
    """The operator and the operand, if converting the operand first gives the same result."""
    value, old, type = atomic.value, ir.ref(atomic.old), atomic.target.type
    if isinstance(value, ir.Cast):
        value = value.operand
    match value:
        case ir.Binary(op, a, b) | ir.Intrinsic("min" | "max" as op, (a, b)) if old in (a, b):
            operand = b if a == old else a
        case _:
            return None
    if op not in ("+", "-", "&", "|", "^", "min", "max") or (op == "-" and a != old):
        return None
    if atomic.old in ir.free_variables(operand) or not isinstance(type, ir.Scalar):
        return None
    wraps = type.kind in ("int", "uint") and ir.is_integer(value.type) and op not in ("min", "max")
    if not wraps and (
        value.type != type or type.kind not in ("int", "uint", "float") or type.size > 8
    ):
        return None
    return ("+", ir.Unary("-", ir.cast(operand, type), type=type)) if op == "-" else (op, operand)
