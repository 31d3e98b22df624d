"""Strings, whose lengths are constants: their parts, and the functions that search them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce

from ... import ir
from . import datatypes
from .arithmetic import (
    binary,
    cast,
    character,
    convert,
    family,
    function,
    letter_of,
    letters_of,
    string_of,
    text_length,
    unary,
)
from .context import Context
from .terms import Term
from .values import CHARACTER, ONE, TEXT, ZERO, Value, add, subtract

SIGNATURES: dict[str, str] = {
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


def stored_form(cx: Context, value: ir.Expr) -> ir.Expr:
    """A literal has a type of its own, which no variable or element has."""
    is_literal = isinstance(value, ir.String) and value.value
    return convert(cx, value, character(text_length(value))) if is_literal else value


def compared_by_host(cx: Context, op: str, sides: Sequence[Term]) -> ir.Expr | None:
    """`mode == 'x'`, where `mode` is a `character(*)` argument, which a region cannot change."""
    texts = [_host_text(cx, side) for side in sides]
    if not all(texts) or all(side.kind == "string" for side in sides):
        return None
    return cx.host_test(f"{texts[0]} {op} {texts[1]}", "compared")


def _host_text(cx: Context, term: Term) -> str | None:
    match term:
        case Term("string", text) if text.isascii() and text.isprintable():
            return "'" + text.replace("'", "''") + "'"
        case Term("apply", _, (Term("name") as whole, Term("range", _, (first, last, _)))):
            if is_hosts(cx, whole) and {first.kind, last.kind} <= {"number", "absent"}:
                return f"{whole.text}({first.text}:{last.text})"
    return term.text if is_hosts(cx, term) else None


def is_hosts(cx: Context, term: Term) -> bool:
    """Whether it is a string whose length only the host knows."""
    symbol = cx.scope.named_by(term)
    if not symbol or cx.frame or symbol.dims or symbol.is_deferred or symbol.has("optional"):
        return False
    return symbol.has_assumed_length and symbol.has("dummy")


def substring(cx: Context, string: ir.Expr, first: ir.Expr, last: ir.Expr) -> ir.Expr:
    """Lower a substring. One of several characters is a list of them, so each can be assigned."""
    span = ir.constant_of(subtract(last, first))
    if span is None or span < 0:
        raise cx.refuse("In device code, a substring needs a constant length, as in `s(i:i+2)`.")
    if isinstance(string, ir.String) and (start := ir.constant_of(first)):
        return ir.String(string.value[start - 1 : start + span], type=TEXT, pos=string.pos)
    held = string if ir.is_designator(string) else _held(cx, string)
    return string_of([letter_of(held, add(first, ir.integer(k))) for k in range(span + 1)])


def is_substring(value: Value) -> bool:
    is_list = isinstance(value, ir.Aggregate) and family(value.type) == "character"
    return is_list and all(map(ir.is_designator, _listed(value)))


def _listed(string: Value) -> Sequence[ir.Expr]:
    assert isinstance(string, ir.Aggregate) and isinstance(string.items[0], ir.Aggregate)
    return string.items[0].items


def overwrite(cx: Context, part: ir.Expr, value: ir.Expr) -> None:
    """Assign to a substring."""
    held = cx.hold(convert(cx, value, part.type))
    for place, letter in zip(_listed(part), letters_of(cx, held, text_length(part)), strict=True):
        cx.store(place, letter)


def joined(cx: Context, *strings: ir.Expr) -> ir.Expr:
    texts = [string.value for string in strings if isinstance(string, ir.String)]
    if len(texts) == len(strings):
        return ir.String(b"".join(texts), type=TEXT, pos=strings[0].pos)
    return string_of([c for string in strings for c in letters_of(cx, string, text_length(string))])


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


def _held(cx: Context, string: ir.Expr) -> ir.Expr:
    return cx.hold(convert(cx, string, character(text_length(string) or 1)))


def _search(
    cx: Context, name: str, back: bool, string: ir.Expr, sought: ir.Expr = _BLANK
) -> ir.Expr:
    letter, wanted = (partial(letter_of, _held(cx, each)) for each in (string, sought))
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
