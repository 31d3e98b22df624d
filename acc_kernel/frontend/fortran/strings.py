"""The intrinsic functions that search or compare strings, whose lengths are constants."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce

from ... import ir
from . import datatypes
from .arithmetic import binary, cast, character, convert, family, function, text_length, unary
from .context import Context
from .terms import Term
from .values import CHARACTER, ONE, ZERO, Value, add

SIGNATURES = {
    "len_trim": "string kind?",
    "index": "string substring back? kind?",
    "scan verify": "string set back? kind?",
    "lge lgt lle llt": "string_a string_b",
}
NAMES = frozenset(" ".join(SIGNATURES).split())
_ORDERS = {"lge": ">=", "lgt": ">", "lle": "<=", "llt": "<"}
_BLANK = ir.Const(ord(" "), type=CHARACTER)


def padded(cx: Context, term: Term) -> Term:
    """Where blanks are added anyway, as in a comparison or an assignment, `trim(s)` is `s`."""
    match term:
        case Term("apply", _, (Term("name") as callee, string)) if callee.name == "trim":
            if cx.scope.find("trim") is None and string.kind != "keyword":
                return string
    return term


def compared_by_host(cx: Context, op: str, sides: Sequence[Term]) -> ir.Expr | None:
    """`mode == 'x'`, where `mode` is a `character(*)` argument, which a region cannot change."""
    texts = [_host_text(cx, side) for side in sides]
    if cx.frame or not all(texts) or all(side.kind == "string" for side in sides):
        return None
    flag = ir.Var("compared", ir.INT, cx.pos, synthetic=True)
    flag = cx.program.host_tests.setdefault(f"{texts[0]} {op} {texts[1]}", flag)
    return ir.binary("!=", ir.ref(flag, cx.pos), 0)


def _host_text(cx: Context, term: Term) -> str | None:
    if term.kind == "string" and term.text.isascii() and term.text.isprintable():
        return "'" + term.text.replace("'", "''") + "'"
    symbol = cx.scope.find(term.text) if term.kind == "name" else None
    if symbol and symbol.spec and symbol.spec.length.kind == "*" and symbol.has("dummy"):
        return None if symbol.dims or symbol.is_deferred or symbol.has("optional") else term.text
    return None


def call(cx: Context, name: str, given: dict[str, Value], kind: int | None) -> Value:
    back = given.pop("back", ZERO)
    if not isinstance(back, ir.Const):
        raise cx.refuse(f"In device code, the `back` of `{name}` must be a constant.")
    if any(family(value.type) != "character" for value in given.values()):
        raise cx.invalid(f"`{name}` takes strings.")
    if name in _ORDERS:
        return cx.elementwise(partial(binary, cx, _ORDERS[name]), *given.values())
    type = datatypes.scalar_type(cx, "integer", kind)
    search = partial(_search, cx, name, name == "len_trim" or bool(back.value))
    return cx.elementwise(lambda *strings: cast(search(*strings), type), *given.values())


def _letters(cx: Context, string: ir.Expr) -> Callable[[ir.Expr], ir.Expr]:
    held = cx.hold(convert(cx, string, character(text_length(string) or 1)))
    if not isinstance(held.type, ir.Struct):
        return lambda _: held
    field = held.type.fields[0]
    array = ir.Member(held, field.name, type=field.type)
    return lambda place: ir.Index(array, (place,), type=CHARACTER)


def _search(
    cx: Context, name: str, back: bool, string: ir.Expr, sought: ir.Expr = _BLANK
) -> ir.Expr:
    letter, wanted = _letters(cx, string), _letters(cx, sought)
    offsets = [ir.integer(k) for k in range(text_length(sought))]
    place = ir.ref(ir.Var("place", ir.INT, cx.pos, synthetic=True))
    last = text_length(string) + (1 - len(offsets) if name == "index" else 0)
    tests = (
        ir.binary("==", letter(add(place, k) if name == "index" else place), wanted(add(k, ONE)))
        for k in offsets
    )
    empty: ir.Expr = ir.Const(int(name == "index"), type=ir.BOOL)
    test = reduce(partial(ir.binary, "&&" if name == "index" else "||"), tests, empty)
    found = cx.local(name, ir.INT, ZERO if back else ir.integer(last + 1))
    with (
        cx.loop(place.var, (ONE, ir.integer(last), ONE), f"`{name}`", independent=False),
        cx.when(unary(".not.", test) if name in ("len_trim", "verify") else test),
    ):
        cx.store(found, function("max" if back else "min", ir.INT, found, place))
    return ir.Conditional(ir.binary(">", found, last), ZERO, found, type=ir.INT)
