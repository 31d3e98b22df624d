"""What the glue must know of a variable that a directive names or a region uses."""

from __future__ import annotations

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...source.brackets import group_end
from . import datatypes, expressions
from .context import Context
from .glue import Describe, Designator
from .scopes import Symbol, TypeSpec, spec_of
from .terms import parse_term


def _parts(text: str) -> list[tuple[str, int, int]]:
    """Split text such as `a(i)%b` into each name, its end, and the end of its subscripts."""
    parts, start = [], 0
    while start < len(text):
        end = min((at for c in "(%" if (at := text.find(c, start)) >= 0), default=len(text))
        after = group_end(text, end) if text[end : end + 1] == "(" else end
        parts.append((text[start:end].strip().lower(), end, after))
        start = (text + "%").index("%", after) + 1
    return parts


def symbols_of(cx: Context, text: str, pos: Pos) -> list[Symbol]:
    """The variable, then each component."""
    root, *components = (name for name, _, _ in _parts(text))
    symbols = [cx.scope.variable(root, pos)]
    for name in components:
        spec = spec_of(symbols[-1])
        for definition in datatypes.lineage(spec.scope.find_type(spec.name)):
            if name in definition.symbols:
                symbols.append(definition.symbols[name])
                break
            if name == definition.extends:
                symbols.append(
                    Symbol(name, pos, definition, TypeSpec("type", definition, name=name))
                )
                break
        else:
            message = f"`{symbols[-1].name}` has no component `{name}` that is known here."
            raise refuse(pos, message, root, "syntax")
    return symbols


def describer(cx: Context) -> Describe:
    return lambda text: describe(cx, text, cx.pos)


def describe(cx: Context, text: str, pos: Pos) -> Designator:
    parts, symbols = _parts(text), symbols_of(cx, text, pos)
    guards = [f"acc__present({parts[0][0]})"] if symbols[0].has("optional") else []
    for (name, end, after), symbol in zip(parts, symbols, strict=True):
        spec_of(symbol)
        if symbol.is_deferred:
            inquiry = "associated" if symbol.has("pointer") else "allocated"
            guards.append(f"acc__{inquiry}({text[:end]})")
        if symbol.dims and symbol is not symbols[-1] and end == after:
            message = f"`{text}` is a component of every element of `{name}`. Name one element's."
            raise refuse(pos, message, parts[0][0], "syntax")
    last = symbols[-1]
    holder = None
    if last.is_deferred and len(parts) > 1:
        holder = _holder(cx, text[: parts[-2][2]], parts[-1][0], pos)
    return Designator(
        text,
        len(last.dims),
        last.is_contiguous or not last.dims,
        last.is_assumed_size,
        tuple(guards),
        holder,
        spec_of(last).text,
        last.is_polymorphic,
    )


def _holder(cx: Context, owner: str, name: str, pos: Pos) -> str | None:
    """The address of a component's descriptor, which no inquiry gives."""
    try:
        with cx.nested():
            type = expressions.value(cx, parse_term(owner, pos)).type
    except BuildError:
        return None
    while isinstance(type, ir.Struct) and type.fields:
        if field := ir.field_of(type, name):
            return f"acc__loc({owner}) + {field.offset}"
        type = type.fields[0].type  # the type that it extends
    return None
