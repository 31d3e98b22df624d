"""The intrinsic functions that ask about their argument, not for its value."""

from __future__ import annotations

from fractions import Fraction

from ... import ir
from . import datatypes, expressions, variables
from .arithmetic import cast, character, constant, family, part_type, text_length
from .context import Context, table
from .scopes import Symbol
from .terms import Term
from .values import CHARACTER, ONE, Elements, Value, address, at_least_zero, pointer_behind, rank_of

SIGNATURES: dict[str, str] = {
    "kind huge tiny epsilon digits precision range radix maxexponent minexponent": "x",
    "bit_size": "i",
    "storage_size": "a kind?",
    "sizeof c_sizeof loc": "x",
    "len": "string kind?",
    "size lbound ubound": "array dim? kind?",
    "shape": "source kind?",
    "present rank": "a",
    "allocated": "array",
    "associated": "pointer target?",
    "selected_int_kind": "r",
    "selected_real_kind ieee_selected_real_kind": "p? r? radix?",
    "new_line": "a",
}
NAMES = frozenset(" ".join(SIGNATURES).split())
# By size in bytes: digits, largest exponent, precision and range.
_REAL_MODELS = {4: (24, 128, 6, 37), 8: (53, 1024, 15, 307)}
_REAL_MODELS[16] = (64, 16384, 18, 4931) if ir.IS_X86 else (113, 16384, 33, 4931)
_REAL_KINDS = ((4, 6, 37), (8, 15, 307), *([(10, 18, 4931)] if ir.IS_X86 else []), (16, 33, 4931))
_INTEGER_RANGES = {1: 2, 2: 4, 4: 9, 8: 18, 16: 38}


def string_type(value: ir.Expr) -> ir.Type:
    return character(text_length(value))


def call(cx: Context, name: str, terms: dict[str, Term], kind: int | None) -> Value:
    result = datatypes.scalar_type(cx, "integer", kind)
    if "selected" in name:
        given = {key: ir.constant_of(expressions.scalar(cx, t)) for key, t in terms.items()}
        if None in given.values():
            raise cx.refuse(f"In device code, the arguments of `{name}` must be constants.")
        digits, span = given.get("p") or 0, given.get("r") or 0
        if name == "selected_int_kind":
            return ir.integer(next((k for k, r in _INTEGER_RANGES.items() if r >= span), -1))
        return ir.integer(next((k for k, p, r in _REAL_KINDS if p >= digits and r >= span), -1))
    dim, target = terms.pop("dim", None), terms.pop("target", None)
    (term,) = terms.values()
    if name == "present":
        asked = cx.scope.variable(term.root().text, term.pos)
        if asked.is_deferred and cx.frame_of(asked):  # a null address stands for an absent one
            message = f"A routine cannot tell an absent `{asked.name}` from one with no target."
            raise cx.refuse(f"{message} Drop its `pointer` or `allocatable`.")
        return variables.presence(cx, asked)
    if name == "new_line":
        return ir.Const(ord("\n"), type=CHARACTER)
    symbol = cx.scope.named_by(term)
    if name == "len" and symbol in cx.program.lengths:
        return constant(cx.program.lengths[symbol], result)
    if name == "allocated" and symbol and cx.frame_of(symbol) and not symbol.has("dummy"):
        raise cx.refuse(f"Device code cannot ask whether its own `{symbol.name}` is allocated.")
    value = expressions.value(cx, term)
    match name:
        case "allocated" | "associated":
            return _association(cx, value, expressions.value(cx, target) if target else None)
        case "loc":
            first = value.first() if isinstance(value, Elements) else address(value)
            return ir.Cast(first, type=ir.LONG, pos=cx.pos)
        case "rank":
            return ir.integer(rank_of(value))
        case "size" | "lbound" | "ubound" | "shape":
            if not isinstance(value, Elements):
                raise cx.invalid(f"`{name}` needs an array.")
            which = expressions.integer(cx, dim) if dim else None
            return _bounds(cx, name, value, symbol, which, result)
        case "kind":
            return ir.integer(datatypes.kind_of(value.type))
        case "len":
            sample = value if isinstance(value, ir.Expr) else ir.ref(ir.Var("x", value.type))
            return constant(text_length(sample), result)
        case "storage_size" | "bit_size":
            return constant(8 * (ir.bytes_in(value.type) or 0), result)
        case "sizeof" | "c_sizeof":
            count = value.size() if isinstance(value, Elements) else ONE
            return ir.binary("*", ir.size_of(value.type) or 0, count)
    return limit(cx, name, value.type)


def limit(cx: Context, name: str, type: ir.Type) -> ir.Expr:
    size = ir.align_of(type)
    known: dict[str, int | Fraction] = {"radix": 2}
    if family(type) == "int":
        known |= {"digits": 8 * size - 1, "range": _INTEGER_RANGES[size]}
        known["huge"] = 2 ** (8 * size - 1) - 1
    elif family(type) in ("float", "complex") and size in _REAL_MODELS:
        digits, exponent, known["precision"], known["range"] = _REAL_MODELS[size]
        known |= {"digits": digits, "maxexponent": exponent, "minexponent": 3 - exponent}
        two = Fraction(2)
        known |= {"epsilon": two ** (1 - digits), "tiny": two ** (2 - exponent)}
        known["huge"] = (2 - known["epsilon"]) * two ** (exponent - 1)
        type = part_type(type)
    if name not in known:
        raise cx.refuse(f"Device code has no `{name}` for an argument of this type.")
    return constant(known[name], type if name in ("huge", "tiny", "epsilon") else ir.INT)


def _is_from_host(lower: ir.Expr, symbol: Symbol | None) -> bool:
    """Whether the host's own `lbound` gave it. Device code may move a pointer."""
    if not (isinstance(lower, ir.Bound) and isinstance(lower.view, ir.Ref) and symbol):
        return False
    return lower.view.var is symbol.var and not symbol.has("pointer")


def _bounds(
    cx: Context,
    name: str,
    array: Elements,
    symbol: Symbol | None,
    dim: ir.Expr | None,
    type: ir.Type,
) -> Value:
    if name == "size" and dim is None:
        return cast(array.size(), type)

    def one(d: int) -> ir.Expr:
        if name not in ("lbound", "ubound"):
            return at_least_zero(array.shape[d])
        bound = array.lowers[d] if name == "lbound" else variables.upper_bound(array, d)
        # An empty dimension runs from 1 to 0, whatever its declaration says.
        filled = ir.binary(">", array.shape[d], 0)
        if ir.constant_of(array.lowers[d]) == 1 or ir.constant_of(filled):
            return bound
        endless = symbol and symbol.is_assumed_size and d == array.rank - 1
        if endless or _is_from_host(array.lowers[d], symbol):
            return bound
        return ir.Conditional(
            filled, bound, constant(name == "lbound", bound.type), type=bound.type
        )

    items = [cast(one(d), type) for d in range(array.rank)]
    listed = table(cx, name, type, items, [ir.integer(array.rank)])
    return listed.at([ir.binary("-", dim, 1)]) if dim else listed


def _association(cx: Context, pointer: Value, target: Value | None) -> ir.Expr:
    first = pointer.first() if isinstance(pointer, Elements) else pointer_behind(pointer)
    if first is None:
        raise cx.invalid("This is neither a pointer nor an allocatable.")

    def compare(op: str, other: ir.Expr) -> ir.Expr:
        return ir.Binary(op, first, other, type=ir.BOOL, pos=cx.pos)

    test = compare("!=", ir.Const(0, type=first.type))
    if isinstance(pointer, Elements) and isinstance(target, Elements):
        test = ir.binary("&&", test, compare("==", target.first()))
        dims = zip(pointer.shape, target.shape, pointer.strides, target.strides, strict=False)
        for extent, other, *strides in dims:
            in_step = ir.binary("||", ir.binary("==", extent, 1), ir.binary("==", *strides))
            for part in (ir.binary("==", extent, other), ir.binary(">", extent, 0), in_step):
                test = ir.binary("&&", test, part)
    elif isinstance(target, ir.Expr):
        test = ir.binary("&&", test, compare("==", address(target)))
    return test
