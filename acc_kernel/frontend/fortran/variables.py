"""What a name stands for in device code: a constant, a routine's own variable or the host's."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError, refuse
from . import datatypes, expressions, pointers
from .arithmetic import convert, family
from .context import Context, Frame, table
from .scopes import Symbol
from .terms import Term
from .values import (
    ONE,
    Elements,
    Indices,
    Value,
    add,
    address,
    at_least_zero,
    dense_strides,
    stored,
    subtract,
)


def value_of(cx: Context, symbol: Symbol, term: Term) -> Value:
    if symbol.value is not None:
        return symbol.value
    if symbol.has("parameter"):
        return initial_value(cx, symbol)
    if symbol.is_procedure or symbol.formals is not None:
        message = f"Device code cannot pass or point to the procedure `{symbol.name}`."
        raise cx.refuse(message, symbol.name)
    if symbol.has("equivalence") and cx.frame:
        message = f"A device routine cannot use `{symbol.name}`, which is in an `equivalence`."
        raise cx.refuse(message, symbol.name)
    if frame := cx.frame_of(symbol):
        if symbol.cray_pointer:
            return _pointee(cx, symbol, frame)
        if symbol not in frame.values:
            if symbol not in frame.parameters and is_saved(symbol):
                return _saved(cx, symbol)
            with cx.inside(frame.scope, frame), cx.nested(frame.prologue):
                parameter = frame.parameters.get(symbol)
                frame.values[symbol] = (
                    _dummy(cx, symbol, parameter) if parameter else declare_local(cx, symbol)
                )
                if parameter and (symbol.has("intent(out)") or symbol is frame.scope.result):
                    _reset(cx, symbol, frame.values[symbol])
        held = frame.values[symbol]
        if isinstance(held, Elements) and held.whole and frame.parameters:
            here = as_stored(cx, symbol, replace(held.whole, pos=term.pos))
            return replace(here, shape=held.shape) if isinstance(here, Elements) else here
        return held if isinstance(held, Elements) else replace(held, pos=term.pos)
    var = host_variable(cx, symbol)
    cx.texts[var] = term.text
    return as_stored(cx, symbol, ir.ref(var, term.pos))


def _pointee(cx: Context, symbol: Symbol, frame: Frame) -> Value:
    """What a routine's Cray pointer points to now. Its bounds are those it had on entry."""
    assert symbol.cray_pointer
    element = datatypes.element_type(cx, symbol)
    number = expressions.as_scalar(cx, named(cx, symbol.cray_pointer))
    first = ir.Cast(number, type=ir.Pointer(element), pos=cx.pos)
    if not symbol.dims:
        return stored(first)
    if symbol not in frame.values:
        with cx.inside(frame.scope, frame), cx.nested(frame.prologue):
            lowers, shape = datatypes.declared_bounds(cx, symbol)
            extents = tuple(cx.hold(extent, "extent") for extent in shape)
        frame.values[symbol] = Elements(element, extents, lambda _: first, tuple(lowers))
    bounds = frame.values[symbol]
    assert isinstance(bounds, Elements)
    strides = tuple(dense_strides(bounds.shape))

    type = datatypes.view_type(element, symbol)
    view = ir.MakeView(first, bounds.starts, bounds.shape, strides, type=type)

    def at(offsets: Indices) -> ir.Expr:
        return ir.Index(view, tuple(map(add, offsets, bounds.starts)), type=element, pos=cx.pos)

    return replace(bounds, at=at, strides=strides, contiguous=True, named=True)


def named(cx: Context, symbol: Symbol) -> Value:
    return value_of(cx, symbol, Term("name", symbol.name, (), symbol.pos))


def as_stored(cx: Context, symbol: Symbol, expr: ir.Expr) -> Value:
    if not isinstance(expr.type, ir.View):
        return stored(expr)
    return stored(expr, datatypes.constant_lowers(cx, symbol), symbol.is_contiguous)


def host_variable(cx: Context, symbol: Symbol) -> ir.Var:
    if symbol.has("dummy") and any(dummy.scope is symbol.scope for dummy in cx.program.lengths):
        # A declaration asks about it, and its type holds only for the call at hand.
        return ir.Var(symbol.name, datatypes.storage_type(cx, symbol), symbol.pos)
    if symbol.var is None:
        link_name, type = None, datatypes.storage_type(cx, symbol)
        if symbol.common is not None:
            link_name = f"{symbol.common}_COMMON_{common_offset(cx, symbol)[0]}_{_spelled(type)}"
        elif symbol.scope.is_module:
            link_name = f"{symbol.scope.name.lower()}_MOD_{symbol.name.lower()}"
        if isinstance(type, ir.View):
            type = replace(type, assumed_size=symbol.is_assumed_size)
        symbol.var = ir.Var(
            symbol.name,
            type,
            symbol.pos,
            link_name,
            constant=symbol.has("intent(in)") and not symbol.is_deferred,
            optional=symbol.has("optional"),
        )
    cx.program.symbols[symbol.var] = symbol
    return symbol.var


def _spelled(type: ir.Type) -> str:
    """Spell a type for a name, since each procedure may divide a common block its own way."""
    element, dims = ir.innermost(type), type.dims if isinstance(type, ir.Array) else ()
    bounds = (ir.constant_of(end) for dim in dims for end in (dim.lower, dim.extent))
    name = element.name if isinstance(element, ir.Struct) else family(element)
    return "_".join(map(str, (name, ir.align_of(element), *bounds))).replace("-", "m")


def common_offset(cx: Context, symbol: Symbol) -> tuple[int, int]:
    """Where a variable lies in its common block, and the block's size."""
    members = symbol.scope.commons[symbol.common or ""]
    fields, size, _ = datatypes.lay_out(
        datatypes.member(member.name, datatypes.storage_type(cx, member, descriptor=True))
        for member in members
    )
    return fields[members.index(symbol)].offset, size


def initial_value(cx: Context, symbol: Symbol) -> Value:
    """The value of a named constant, or the one that a variable or a component starts with."""
    known = cx.program.constants
    if symbol not in known:
        aside = cx.aside(symbol.scope)
        try:
            # The value may ask about the constant itself, as in `reshape(list, shape(self))`.
            if any(term.name == symbol.name.lower() for term in symbol.init.walk()):
                if not symbol.has_assumed_length:
                    type = datatypes.element_type(aside, symbol)
                    blank = [ir.ref(ir.Var(symbol.name, type))]
                    known[symbol] = blank, type, *datatypes.declared_bounds(aside, symbol)
            value = expressions.value(aside, symbol.init)
        finally:
            known.pop(symbol, None)
        is_text = isinstance(value, ir.String) and not symbol.dims
        if is_text and symbol.has_assumed_length:
            return value
        type = datatypes.element_type(aside, symbol)
        lowers, shape = datatypes.declared_bounds(aside, symbol)
        if isinstance(value, Elements) and symbol.is_assumed_size:
            shape = value.shape
        spread = (
            value if isinstance(value, Elements) else Elements(type, tuple(shape), lambda _: value)
        )
        items = spread.items()
        if items is None or aside.out:
            message = f"The value of `{symbol.name}` could not be worked out for device code."
            raise cx.refuse(f"{message} Copy it to a variable first.", symbol.name)
        known[symbol] = [convert(aside, item, type) for item in items], type, lowers, shape
    values, type, lowers, shape = known[symbol]
    if not shape:
        return replace(values[0], pos=cx.pos)
    return replace(table(cx, symbol.name, type, values, shape), starts=tuple(lowers), named=True)


def is_saved(symbol: Symbol) -> bool:
    if symbol.has("dummy") or symbol is symbol.scope.result:
        return False
    named = symbol.scope.saved & {"", symbol.name.lower()}
    return bool(symbol.init or named or symbol.has("save"))


def _saved(cx: Context, symbol: Symbol) -> Value:
    """Treat a saved variable as its initial value. `assignable` refuses any change to it."""
    if not symbol.init or symbol.is_deferred:
        raise cx.refuse(
            f"`{symbol.name}` is saved from call to call, which a device routine cannot do. "
            "Make it a plain local variable, or a module variable under `declare create`.",
            symbol.name,
        )
    return initial_value(cx, symbol)


def _dummy(cx: Context, symbol: Symbol, parameter: ir.Var) -> Value:
    """The parameter itself, or a view of it with the bounds that the routine declares."""
    passed = stored(ir.ref(parameter, symbol.pos))
    if symbol.has("value") and symbol.has("optional") and isinstance(passed, ir.Expr):
        copy = declare_local(cx, symbol)
        with cx.when(presence(cx, symbol)):
            cx.store(expressions.as_scalar(cx, copy), passed)
        return copy
    if not symbol.dims or symbol.is_deferred or symbol is symbol.scope.result:
        return passed
    lowers, shape = datatypes.declared_bounds(cx, symbol)
    type = datatypes.view_type(passed.type, symbol)
    if not isinstance(passed, Elements):
        extents = [
            e if ir.constant_of(e) == -1 else cx.hold(at_least_zero(e), "extent") for e in shape
        ]
        strides = tuple(dense_strides(extents))
        view: ir.Expr = ir.MakeView(
            address(passed), tuple(lowers), tuple(extents), strides, type=type
        )
    elif set(lowers) == {ONE}:
        return passed
    else:
        view = passed.view(type, lowers)
    local = _declared(cx, symbol, type, view)
    if isinstance(local, Elements) and not isinstance(passed, Elements):
        return replace(local, shape=tuple(extents))
    return local


def _reset(cx: Context, symbol: Symbol, value: Value) -> None:
    """What a call does to an `intent(out)` argument, or to an array that is its result."""
    if symbol.has("pointer") or symbol.is_assumed_size:
        return
    if symbol.has("dummy") and (symbol.has("allocatable") or datatypes.owns_memory(cx, value.type)):
        message = f"`intent(out)` deallocates `{symbol.name}` or its components, which a device"
        raise refuse(symbol.pos, f"{message} cannot do. Write `intent(inout)`.", symbol.name)
    with cx.nested() as stores:
        give_defaults(cx, value)
    if stores:
        with cx.when(presence(cx, symbol) if symbol.has("optional") else None):
            cx.emit(*stores)


def declare_local(cx: Context, symbol: Symbol) -> Value:
    if symbol.has("allocatable"):
        raise cx.refuse(
            f"Device code can use `{symbol.name}` only after an `allocate` with its bounds, and "
            "within the same block of statements.",
            symbol.name,
        )
    type = datatypes.storage_type(cx, symbol)
    if isinstance(type, ir.View) and not symbol.is_deferred:
        return declare_array(cx, symbol, *datatypes.declared_bounds(cx, symbol))
    return _declared(cx, symbol, type)


def declare_array(cx: Context, symbol: Symbol, lowers: Indices, shape: Indices) -> Value:
    extents = [cx.hold(at_least_zero(extent), "extent") for extent in shape]
    dims = tuple(map(ir.Dim, lowers, extents))
    return _declared(cx, symbol, ir.Array(datatypes.element_type(cx, symbol), dims))


def _declared(cx: Context, symbol: Symbol, type: ir.Type, init: ir.Expr | None = None) -> Value:
    var = ir.Var(symbol.name, type, symbol.pos)
    cx.program.symbols[var] = symbol
    cx.emit(ir.Declare(var, init, pos=symbol.pos))
    value = stored(ir.ref(var, symbol.pos))
    if not (init or symbol.has("pointer")):
        give_defaults(cx, value)
    return value


def give_defaults(cx: Context, target: Value) -> None:
    """Initialise the components for which a derived type has default values."""
    definition = cx.program.definitions.get(target.type)
    if definition is None:
        return
    datatypes.refuse_finalised(cx, target.type)
    if isinstance(target, Elements):
        with cx.nested() as loops, cx.over(target, "default initialisation") as at:
            give_defaults(cx, target.at(at))
            wanted = bool(cx.out)
        cx.emit(*loops if wanted else ())
        return
    for scope in datatypes.lineage(definition):
        for name, symbol in scope.symbols.items():
            if symbol.is_deferred:
                if symbol.init or symbol.has("allocatable"):
                    with suppress(BuildError):  # then device code cannot use it either
                        held = expressions.component(cx, target, name)
                        with cx.inside(scope):
                            pointers.aim(cx, held, symbol.init or None)
                continue
            part = expressions.component(cx, target, name)
            if not symbol.init:
                give_defaults(cx, part)
            elif isinstance(part, Elements):
                cx.fill(part, initial_value(cx, symbol), "default initialisation")
            else:
                cx.store(part, expressions.as_scalar(cx, initial_value(cx, symbol)))


def upper_bound(array: Elements, dim: int) -> ir.Expr:
    return subtract(ir.binary("+", array.lowers[dim], at_least_zero(array.shape[dim])), ONE)


def presence(cx: Context, symbol: Symbol) -> ir.Expr:
    """`present(x)`. Of a host's argument, it is the host that knows."""
    if frame := cx.frame_of(symbol):
        if symbol not in frame.parameters or not symbol.has("optional"):
            return ir.Const(int(symbol in frame.values), type=ir.BOOL)
        held = stored(ir.ref(frame.parameters[symbol], cx.pos))
        first = held.first() if isinstance(held, Elements) else address(held)
        return ir.Binary("!=", first, ir.Const(0, type=first.type), type=ir.BOOL, pos=cx.pos)
    return cx.host_test(f"acc__present({symbol.name})", f"present_{symbol.name}")
