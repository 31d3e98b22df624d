"""The intrinsic functions that rearrange an array. They change subscripts, and copy nothing."""

from __future__ import annotations

from ... import ir
from .arithmetic import cast, constant, family, function
from .context import Context
from .strings import stored_form
from .values import Elements, Indices, Value, add, element, flat_offset, offsets_at, subtract

SIGNATURES: dict[str, str] = {
    "transpose": "matrix",
    "spread": "source dim ncopies",
    "reshape": "source shape pad? order?",
    "cshift": "array shift dim?",
    "eoshift": "array shift boundary? dim?",
}
NAMES = frozenset(SIGNATURES)


def call(cx: Context, name: str, given: dict[str, Value]) -> Value:
    source = next(iter(given.values()))
    shape = source.shape if isinstance(source, Elements) else ()
    dim = given.get("dim", ir.integer(1))
    number = None if isinstance(dim, Elements) else ir.constant_of(dim)
    if number is None or not 1 <= number <= len(shape) + (name == "spread"):
        raise cx.refuse(f"In device code, `{name}` needs an array and a constant `dim`.")
    d = number - 1

    def without(at: Indices) -> Indices:
        return [*at[:d], *at[d + 1 :]]

    if name == "spread":
        source = source if isinstance(source, Elements) else cx.once(stored_form(cx, source))
        spread = (*shape[:d], cx.once(element(given["ncopies"], ())), *shape[d:])
        return Elements(source.type, spread, lambda at: element(source, without(at)))
    if name == "transpose":
        return Elements(source.type, shape[::-1], lambda at: element(source, at[::-1]))
    if name == "reshape":
        return _reshaped(cx, given)
    if (
        "boundary" not in given
        and name == "eoshift"
        and family(source.type) in ("character", "derived")
    ):
        raise cx.refuse("In device code, `eoshift` of this type needs a `boundary`.")
    shift = given["shift"] if isinstance(given["shift"], Elements) else cx.once(given["shift"])

    def shifted(at: Indices) -> ir.Expr:
        moved = add(at[d], element(shift, without(at)))
        type = ir.promoted(moved.type, shape[d].type)
        wrapped = function("modulo", type, cast(moved, type), cast(shape[d], type))
        value = element(source, [*at[:d], wrapped, *at[d + 1 :]])
        if name == "cshift":
            return value
        edge = element(given.get("boundary") or constant(0, value.type), without(at))
        edge = stored_form(cx, edge)
        inside = ir.binary("==", moved, wrapped)
        return ir.Conditional(inside, value, edge, type=value.type, pos=value.pos)

    return Elements(source.type, shape, shifted)


def _reshaped(cx: Context, given: dict[str, Value]) -> Elements:
    source, shape, pad, order = map(given.get, ("source", "shape", "pad", "order"))
    assert isinstance(source, Elements)
    extents = shape.items() if isinstance(shape, Elements) else None
    if not extents:
        raise cx.refuse("In device code, the `shape` of `reshape` needs a constant length.")
    dims = list(range(len(extents)))
    if isinstance(order, Elements):
        dims = [(ir.constant_of(d) or 0) - 1 for d in order.items() or ()]
        if sorted(dims) != list(range(len(extents))):
            raise cx.refuse("In device code, the `order` of `reshape` must be constant.")

    def at(offsets: Indices) -> ir.Expr:
        flat = flat_offset([offsets[d] for d in dims], [extents[d] for d in dims])
        if not isinstance(pad, Elements):
            return source.at(offsets_at(flat, source.shape))
        beyond = subtract(flat, source.size())

        def padding() -> ir.Expr:
            return pad.at(offsets_at(ir.binary("%", beyond, pad.size()), pad.shape))

        if (known := ir.constant_of(beyond)) is not None:
            return padding() if known >= 0 else source.at(offsets_at(flat, source.shape))
        result = cx.local("reshaped", source.type)
        with cx.when(ir.binary("<", beyond, 0)):
            cx.store(result, source.at(offsets_at(flat, source.shape)))
        with cx.when(ir.binary(">=", beyond, 0)):
            cx.store(result, padding())
        return result

    return Elements(source.type, tuple(extents), at)
