"""A routine's own allocatable array is an automatic one, from its `allocate` to the block's end."""

from __future__ import annotations

from . import assignments, datatypes, expressions, variables
from .context import Context
from .scopes import Symbol
from .syntax import Item
from .terms import Term, term_of
from .values import ZERO, Elements


def statement(cx: Context, item: Item, allocated: set[Symbol]) -> None:
    """`allocated` has the arrays of this block. Its end frees them, and not `deallocate`."""
    terms = [term_of(item.source, node) for node in item.tree.named_children]
    options = {term.text: term.args[0] for term in terms if term.kind == "keyword"}
    objects = {_own(cx, term): term.args[1:] for term in terms if term.kind != "keyword"}
    if "stat" in options:
        assignments.assign(cx, assignments.assignable(cx, options["stat"]), ZERO)
    if item.kind == "deallocate_statement":
        return
    given = options.get("source") or options.get("mold")
    model = expressions.value(cx, given) if given else None
    for symbol, dims in objects.items():
        assert cx.frame
        if symbol in cx.frame.values and symbol not in allocated:
            raise cx.refuse(
                f"Device code cannot allocate `{symbol.name}` again in an inner block. Use "
                "another array.",
                symbol.name,
            )
        lowers, shape = datatypes.bounds_of(cx, dims)
        if not dims and isinstance(model, Elements):
            lowers, shape = [cx.hold(lower, "lower") for lower in model.lowers], model.shape
        array = cx.frame.values[symbol] = variables.declare_array(cx, symbol, lowers, shape)
        if model is not None and "source" in options:
            assignments.assign(cx, array, model)
    allocated.update(objects)


def forget(cx: Context, allocated: set[Symbol]) -> None:
    for symbol in allocated:
        assert cx.frame
        del cx.frame.values[symbol]


def _own(cx: Context, term: Term) -> Symbol:
    name = term.args[0] if term.kind == "apply" else term
    symbol = cx.scope.named_by(name)
    if symbol and symbol.dims and symbol.has("allocatable") and not symbol.has("dummy"):
        is_shared = variables.is_saved(symbol) or symbol.scope.contained
        if cx.frame and symbol.scope is cx.frame.scope and not is_shared:
            return symbol
    raise cx.refuse(
        "Device code can allocate and deallocate only an array that its routine or `block` "
        "declares. Do it on the host."
    )
