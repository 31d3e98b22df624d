"""How arguments are passed to a device routine.

A scalar is passed by reference, or by pointer if it is optional. An array with an explicit shape or
an assumed size is passed as a pointer to its first element, and any other array as a view. A
function whose result is an array takes a view of it as its first argument.
"""

from __future__ import annotations

from collections.abc import Iterator

from ... import ir
from . import datatypes, expressions, strings, variables
from .arithmetic import convert, in_memory
from .context import Context
from .scopes import Symbol, spec_of
from .values import ONE, Elements, Value, address, at_least_zero, dense_strides, null_view, rank_of


def parameter_type(cx: Context, dummy: Symbol) -> ir.Type:
    element = datatypes.element_type(cx, dummy)
    if dummy.dims and (dummy.is_assumed_shape or dummy.is_deferred):
        return datatypes.view_type(element, dummy)
    return (
        ir.Pointer(element) if dummy.dims or dummy.is_deferred or dummy.has("optional") else element
    )


def stable(actual: ir.Expr) -> ir.Expr:
    return ir.cast(actual, in_memory(actual.type))


def passed(cx: Context, dummy: Symbol, actual: Value | None, after: list[ir.Stmt]) -> ir.Expr:
    type, element = parameter_type(cx, dummy), datatypes.element_type(cx, dummy)
    if actual is None:
        return null_view(type) if isinstance(type, ir.View) else ir.Const(0, type=type)
    writes = not dummy.has("intent(in)", "value")
    if not isinstance(actual, Elements):
        if writes and strings.is_substring(part := actual):
            actual = cx.hold(part)
            with cx.nested(after):
                strings.overwrite(cx, part, actual)
        actual = _scalar_argument(cx, dummy, stable(actual), element)
    if in_memory(actual.type) != element or (rank_of(actual) and not dummy.dims):
        message = f"The argument `{dummy.name}` of `{dummy.scope.name}` has another type or rank."
        raise cx.invalid(message)
    if not isinstance(actual, Elements):
        if isinstance(type, ir.View):
            raise cx.invalid(f"The argument `{dummy.name}` of `{dummy.scope.name}` is an array.")
        if isinstance(type, ir.Pointer):
            return _pointer_to(cx, dummy, actual)
        return actual
    if not isinstance(type, ir.View):
        return first_of(cx, actual, writes, after)
    if not actual.strides or (type.contiguous and _has_gaps(actual)):
        actual = _copied(cx, actual, writes, after)
    elif type.contiguous:
        _check_contiguous(cx, actual)
    return actual.view(type, actual.lowers if dummy.is_deferred else [ONE] * type.rank)


def _pointer_to(cx: Context, dummy: Symbol, actual: ir.Expr) -> ir.Expr:
    """An optional scalar may be held by value, and its absence must then be passed on."""
    place = actual if ir.is_designator(actual) else cx.local("argument", actual.type, actual)
    pointer = address(place)
    held = cx.program.symbols.get(actual.var) if isinstance(actual, ir.Ref) else None
    if not (held and held.has("optional") and dummy.has("optional")):
        return pointer
    present = variables.presence(cx, held)
    return ir.Conditional(present, pointer, ir.Const(0, type=pointer.type), type=pointer.type)


def _scalar_argument(cx: Context, dummy: Symbol, actual: ir.Expr, type: ir.Type) -> ir.Expr:
    if isinstance(actual, ir.String):
        return convert(cx, actual, type)
    for definition in datatypes.ancestry(cx, actual.type):
        if actual.type != type and definition.extends and spec_of(dummy).base == "class":
            actual = expressions.as_scalar(
                cx, expressions.component(cx, actual, definition.extends)
            )
    return actual


def first_of(cx: Context, array: Elements, writes: bool, after: list[ir.Stmt]) -> ir.Expr:
    if _has_gaps(array):
        array = _copied(cx, array, writes, after)
    _check_contiguous(cx, array)
    return array.first()


def _copied(cx: Context, array: Elements, writes: bool, after: list[ir.Stmt]) -> Elements:
    copy = cx.temporary(in_memory(array.type), array.shape)
    cx.fill(copy, array, "copy of an argument")
    with cx.nested() as prelude:
        sample = array.at([ir.ref(ir.Var("i", ir.INT))] * array.rank)
    if writes and strings.is_substring(sample):
        raise cx.refuse("Device code passes substrings one element at a time. Write a loop.")
    if writes and ir.is_designator(sample) and not prelude:
        with cx.nested(after):
            cx.fill(array, copy, "copy of an argument")
    return copy


def _gaps(array: Elements) -> Iterator[ir.Expr]:
    """A test for each dimension whose elements may not follow those of the one before."""
    for stride, dense, extent in zip(
        array.strides, dense_strides(array.shape), array.shape, strict=True
    ):
        apart = ir.binary("!=", stride, dense)
        if ir.constant_of(apart) != 0:
            yield ir.binary("&&", apart, ir.binary(">", at_least_zero(extent), 1))


def _has_gaps(array: Elements) -> bool:
    """Whether that is certain."""
    if array.contiguous is None:
        return any(ir.constant_of(gap) for gap in _gaps(array))
    return not array.contiguous


def _check_contiguous(cx: Context, array: Elements) -> None:
    """A copy for each thread, of a size that only the run knows, would cost every caller dear."""
    for gap in () if array.contiguous else _gaps(array):
        with cx.when(gap):
            cx.fail("an argument is not contiguous, as its dummy must be")
