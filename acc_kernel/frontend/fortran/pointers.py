"""Pointer assignment in device code."""

from __future__ import annotations

from collections.abc import Sequence

from ... import ir
from . import calls, expressions
from .context import Context
from .terms import Term
from .values import ONE, Elements, Value, address, dense_strides, null_view, pointer_behind, trips


def point(cx: Context, left: Term, right: Term | None) -> None:
    """`left => right`, or `nullify(left)`."""
    spans = left.args[1:] if left.kind == "apply" else ()
    named = left.args[0] if spans else left
    pointer = expressions.value(cx, named)
    symbol = cx.scope.variable(left.root().text, left.pos)
    if named.kind == "name" and symbol.has("dummy") and cx.frame_of(symbol):
        message = f"A device routine cannot change where its argument `{symbol.name}` points."
        raise cx.refuse(message, symbol.name)
    aim(cx, pointer, right, spans)


def aim(cx: Context, pointer: Value, right: Term | None, spans: Sequence[Term] = ()) -> None:
    target = expressions.value(cx, right) if right and right.root().name != "null" else None
    if target is not None and (symbol := calls.symbol_of(cx, pointer)) and symbol.is_polymorphic:
        message = f"Device code cannot change where `{symbol.name}`, a `class` pointer, points."
        raise cx.refuse(message, symbol.name)
    held = pointer.whole if isinstance(pointer, Elements) else pointer_behind(pointer)
    if held and isinstance(held.type, ir.Pointer) and not isinstance(target, Elements):
        cx.store(held, address(target) if target else ir.Const(0, type=held.type))
    elif held and isinstance(held.type, ir.View) and target is None:
        cx.store(held, null_view(held.type))
    elif held and isinstance(target, Elements) and target.strides:
        cx.store(held, _view(cx, target, spans, held.type))
    else:
        raise cx.refuse("Device code can point only at a variable or at a regular section.")


def _view(cx: Context, target: Elements, spans: Sequence[Term], type: ir.Type) -> ir.Expr:
    """`p(0:) => a` gives new lower bounds, and `p(1:n, 1:m) => a` a new shape."""
    bounds = [expressions.bounds(cx, span) for span in spans]
    if spans and spans[0].args[1]:
        shape = tuple(trips(first, last, ONE) for first, last, _ in bounds)
        strides = tuple(ir.binary("*", s, target.strides[0]) for s in dense_strides(shape))
        return ir.MakeView(target.first(), tuple(b[0] for b in bounds), shape, strides, type=type)
    return target.view(type, [first for first, _, _ in bounds] or target.lowers)
