"""`print` and `write` to the screen, as one call of `printf`, so that lines do not interleave."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from tree_sitter import Node

from ... import ir
from ...ir.intrinsics import MOST_PRINTED
from . import expressions, strings
from .arithmetic import cast, character, convert, family, length_of, part, text_length
from .context import Context
from .syntax import Item, child, children, word
from .terms import Term, term_of
from .values import CHARACTER, ONE, TEXT, Elements, add, address, literal

_SCREEN = ("", "*", "6", "output_unit", "0", "error_unit")  # a device has only standard output
_INTEGER_WIDTHS = {1: 5, 2: 7, 4: 12, 8: 21}  # gfortran's, in list-directed output
_EDIT = re.compile(
    r"""\s*(?:(?P<text>(?:'[^']*')+|(?:"[^"]*")+)|(?P<count>\d*|\*)\s*"""
    r"(?P<code>es|en|[ifedgalpx(/])"
    r"(?P<width>(?<![px(/])\d*|)(?:\.(?P<digits>\d+)(?:e\d+)?)?|(?P<close>\))|,)",
    re.I,
)
Piece = tuple[str, list[ir.Expr]]  # part of a format of C's, and its arguments


def output(cx: Context, item: Item) -> None:
    controls = {
        word(n.children[0]): n.children[-1] for n in children(item.tree, "keyword_argument")
    }
    unit = child(item.tree, "unit_identifier") or controls.pop("unit", None)
    layout = child(item.tree, "format_identifier") or controls.pop("fmt", None)
    advance = "no" not in word(controls.pop("advance", None))
    if controls or layout is None or word(unit) not in _SCREEN:
        raise cx.refuse("Device code can write only to the screen: `print *` or `write(*, ...)`.")
    listed = child(item.tree, "output_item_list")
    terms = [term_of(item.source, node) for node in listed.named_children] if listed else []
    values = [value for term in terms for value in _values(cx, term)]
    if word(layout) == "*":
        pieces = list(_list_directed(cx, values))
    else:
        pieces = list(_formatted(cx, _format_text(cx, item, layout), values))
    args = [arg for _, args in pieces for arg in args]
    text = "".join(text for text, _ in pieces) + ("\n" if advance else "")
    call = ir.Intrinsic("printf", (literal(text), *args), type=ir.INT, pos=item.pos)
    cx.emit(ir.Eval(call, pos=item.pos))


def _values(cx: Context, term: Term) -> Iterable[ir.Expr]:
    if term.kind == "repeat":
        return expressions.listed(cx, [term])
    if (inner := strings.padded(cx, term)) is term:
        value = expressions.value(cx, term)
        if not isinstance(value, Elements):
            return [value]
        if (count := ir.constant_of(value.size())) is None or count > MOST_PRINTED:
            raise cx.refuse(
                "The device can print an array only if its size is a constant of at most "
                f"{MOST_PRINTED}. Print its elements in a loop."
            )
        return value.items() or []
    # `trim(s)` is a copy of `s` with the zero that ends a string of C's.
    string = strings.stored_form(cx, expressions.scalar(cx, inner))
    copy = cx.hold(convert(cx, string, character(text_length(string) + 1)))
    end = add(expressions.as_scalar(cx, strings.call(cx, "len_trim", {"string": copy}, 4)), ONE)
    end = cx.hold(end)
    cx.store(strings.substring(cx, copy, end, end), ir.Const(0, type=CHARACTER))
    return [copy]


def _format_text(cx: Context, item: Item, node: Node) -> str:
    if word(node).isdigit():
        unit = cx.scope.unit.item
        rows = unit.source.statements[unit.row : unit.last_row] if unit else []
        return next((s.text[6:] for s in rows if s.label == int(word(node))), "")
    inner = node.named_children[0] if node.type == "format_identifier" else node
    value = expressions.value(cx, term_of(item.source, inner))
    if not isinstance(value, ir.String):
        raise cx.refuse("In device code, a format must be a literal string.")
    return value.value.decode("utf-8", "surrogateescape")


def _promoted(real: ir.Expr) -> ir.Expr:
    """Widen a real number as C does when it passes one to `printf`."""
    return cast(real, ir.promoted(real.type, ir.DOUBLE))


def _piece(cx: Context, value: ir.Expr, width: str, real: str) -> Piece:
    """`real` ends the conversion of a real number."""
    match family(value.type):
        case "character" if isinstance(value, ir.String):
            text = value.value.decode("utf-8", "surrogateescape")
            return (f"{text:>{width}.{width}}" if width else text).replace("%", "%%"), []
        case "character" if (length := length_of(value.type) or 1) > 1:
            letters = ir.Cast(address(cx.hold(value)), type=TEXT)
            return f"%{width}.{min(length, int(width or length))}s", [letters]
        case "character":
            return f"%{width}c", [cast(value, ir.INT)]
        case "logical":
            letter = ir.Conditional(value, ir.integer(ord("T")), ir.integer(ord("F")), type=ir.INT)
            return f"%{width}c", [letter]
        case "int":
            return f"%{width}lld", [cast(value, ir.LONG)]
        case "float":
            return f"%#{width}{real}", [_promoted(value)]
    raise cx.refuse("Device code prints a derived type only component by component.")


def _list_directed(cx: Context, values: list[ir.Expr]) -> Iterator[Piece]:
    previous = ""
    for value in values:
        kind, size = family(value.type), ir.align_of(value.type)
        real = ".9G" if size == 4 else ".17G"
        if kind == "complex":
            held = cx.hold(value)
            yield f" (%#{real},%#{real})", [_promoted(part(held, p)) for p in ("re", "im")]
        else:
            width = {"int": _INTEGER_WIDTHS.get(size, 1) - 1, "float": 12 if size == 4 else 20}
            text, args = _piece(cx, value, str(width.get(kind, "")), real)
            gap = "" if kind == previous == "character" else " "
            if kind == "float":  # gfortran leaves blank the place of the exponent
                text += " " * (4 if size == 4 else 5)
            yield gap + text, args
        previous = kind


def _edits(cx: Context, matches: Iterator[re.Match[str]]) -> list[re.Match[str]]:
    """The edit descriptors up to the closing parenthesis, with repeats written out."""
    edits: list[re.Match[str]] = []
    for edit in matches:
        if edit["close"]:
            break
        if edit["code"] in ("p", "P"):
            edits.append(edit)
            continue
        times = MOST_PRINTED if edit["count"] == "*" else min(int(edit["count"] or 1), 200)
        if edit["code"] or edit["text"]:
            edits += (_edits(cx, matches) if edit["code"] == "(" else [edit]) * times
        del edits[1000:]
    return edits


def _formatted(cx: Context, text: str, values: list[ir.Expr]) -> Iterator[Piece]:
    if _EDIT.sub("", text).strip() or not text.strip().startswith("("):
        raise cx.refuse(f"Device code cannot use the format `{text}`. Use `print *`.")
    edits = _edits(cx, _EDIT.finditer(text, text.index("(") + 1))
    values = [
        part(value, which) if which else value
        for value in values
        for which in (("re", "im") if ir.is_complex(value.type) else ("",))
    ]
    blanks, scaled = "", False
    for line, record in enumerate(chain([edits], repeat(edits, len(values)))):
        if line and not values:
            return
        yield ("\n" if line else ""), []
        for edit in record:
            code = (edit["code"] or "").lower()
            if code == "p" and edit["count"] in ("0", "1"):
                scaled = edit["count"] == "1"
                continue
            if code == "p" or (code == "f" and scaled):
                raise cx.refuse("Device code knows only the scale `1p`, for an `e` format.")
            if code == "x":
                blanks += " "
                continue
            if code not in ("", "/") and not values:
                return
            yield blanks, []
            blanks = ""
            if code in ("", "/"):
                quoted = edit["text"] or "'\n'"
                yield quoted[1:-1].replace(quoted[0] * 2, quoted[0]).replace("%", "%%"), []
                continue
            digits = int(edit["digits"] or 0)
            real = {"f": f".{digits}f", "es": f".{digits}E", "g": f".{digits or 9}G"}
            width = edit["width"].lstrip("0")
            if code == "i" and edit["digits"]:
                width += f".{digits}"
            yield _piece(
                cx, values.pop(0), width, real.get(code, f".{max(digits - (not scaled), 0)}E")
            )
