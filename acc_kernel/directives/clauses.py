"""Read what stands between a clause's parentheses, in the form that `ir/clause_table.py` gives it.

In `copyin(readonly: s->x[0:n], y)`, `readonly` becomes one of the clause's words. The first operand
has the root `s`, the base `s->x` and one section, whose bounds stay text until it is bound.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from ..ir import reductions
from ..ir.clause_table import KINDS, Form
from ..ir.directives import Argument, Clause, Operand, Section
from .source import NAME, Piece, did_you_mean

_QUALIFIED = re.compile(rf"(?:::\s*)?{NAME}(?:\s*::\s*{NAME})*")
# Two values with no operator between them, or an operator with nothing after it.
_MALFORMED = re.compile(r"^[\w.]+\s+\d|^\d+\s+\w|[-+*/%<>=&|^!?]$(?<!\+\+)(?<!--)|;")


def _items(inside: Piece) -> list[Piece]:
    items = inside.split(",")
    for item in items:
        if not item:
            raise item.error("An item is missing from this list.")
    return items


def _expression(piece: Piece) -> str:
    if not piece:
        raise piece.error("An expression is missing here.")
    if len(piece.split(":")) > 1 or _MALFORMED.search(piece.text):
        raise piece.error(f"`{piece.text}` is not an expression.")
    return piece.text


def argument(piece: Piece, key: str | None = None, star: bool = False) -> Argument:
    return Argument("*" if star and piece.text == "*" else _expression(piece), key)


def _keyed(piece: Piece, keys: Collection[str]) -> tuple[str | None, Piece]:
    key, rest = piece.prefix()
    if key is not None and key.word not in keys:
        valid = " or ".join(f"`{k}:`" for k in keys)
        raise key.error(f"Expected {valid}, found `{key.text}:`.{did_you_mean(key.text, keys)}")
    return (None if key is None else key.word), rest


def _section(piece: Piece) -> Section:
    bounds = piece.split(":")
    if len(bounds) == 1:
        return Section(_expression(piece), single=True)
    if len(bounds) > 2 and [b.text for b in bounds[2:]] != ["1"]:
        raise bounds[2].error("A section in a directive cannot have a stride.")
    lower, end = (_expression(bound) if bound else None for bound in bounds[:2])
    return Section(lower, end)


def operand(piece: Piece) -> Operand:
    """`name`, then any members and subscripts. Only the subscripts at the end may be sections."""
    if piece.fortran and re.fullmatch(rf"/\s*{NAME}\s*/", piece.text):
        block = "".join(piece.word.split())
        return Operand(piece.text, block, block, piece.pos)
    opener, selectors = ("(", ("%",)) if piece.fortran else ("[", (".", "->"))
    if not piece.fortran and re.match(r"\*\s*[^*\s]", piece.text):
        target = operand(piece.cut(1))
        if not target.sections:
            return Operand(piece.text, target.root, target.base, piece.pos, (Section("0", "1"),))
    if not piece.fortran and piece.text.startswith("("):
        inner, rest = piece.group()
        root = operand(inner).root
    elif found := _QUALIFIED.match(piece.word):
        root, rest = "".join(found.group().split()), piece.cut(found.end())
    else:
        raise piece.error(f"Expected the name of a variable, found `{piece.text}`.")
    sections: list[Section] = []
    after_base = rest
    while rest:
        if not piece.fortran and not sections and (call := re.match(r"\(\s*\)", rest.text)):
            rest = after_base = rest.cut(call.end())  # C++: `v.data()[0:n]`
        elif rest.text[0] == opener:
            inside, rest = rest.group()
            dimensions = _items(inside) if inside else [inside]
            if len(dimensions) > 1 and not piece.fortran:
                raise inside.error(
                    "A section is `[first:count]`, and each dimension has its own brackets: "
                    "`a[0:n][0:m]`."
                )
            sections += map(_section, dimensions)
        elif selector := next((s for s in selectors if rest.text.startswith(s)), None):
            if not all(section.single for section in sections):
                raise rest.error(
                    "A member of an array section is not contiguous. Name the whole elements, "
                    "or one element's member at a time."
                )
            member, rest = rest.cut(len(selector)).name()
            if not member:
                raise member.error(f"Expected the name of a member after `{selector}`.")
            sections, after_base = [], rest
        else:
            example = f"{root}(1:n)" if piece.fortran else f"{root}[0:n]"
            raise rest.error(
                f"`{piece.text}` is not a variable or a section such as `{example}`. "
                "Commas separate the items of a list."
            )
    base = piece.text[: len(piece.text) - len(after_base.text)].strip()
    return Operand(piece.text, root, base, piece.pos, tuple(sections))


def operands(inside: Piece) -> tuple[Operand, ...]:
    return tuple(map(operand, _items(inside)))


def _variables(name: str, at: Piece, inside: Piece) -> Clause:
    prefix, rest = inside.prefix()
    words = []
    for word in _items(prefix) if prefix is not None else ():
        valid = KINDS[name].words.split()
        if word.word not in valid:
            hint = did_you_mean(word.text, valid)
            raise word.error(f"`{name}` has no modifier `{word.text}`.{hint}")
        words.append(word.word)
    return Clause(name, at.pos, operands=operands(rest), words=tuple(words))


def _reduction(name: str, at: Piece, inside: Piece) -> Clause:
    table = reductions.FROM_FORTRAN if inside.fortran else reductions.FROM_C
    op, rest = inside.prefix()
    if op is None:
        example = inside.text if re.match(NAME, inside.text) and "," not in inside.text else "sum"
        raise inside.error(f"`reduction` needs an operator, as in `reduction(+:{example})`.")
    if op.word not in table and rest.word in table:
        raise op.error(f"The operator comes first: `reduction({rest.text}:{op.text})`.")
    if op.text == "-":  # OpenMP's, which NVIDIA's compiler takes too: the partial results are added
        return Clause(name, at.pos, operands=operands(rest), words=("+",))
    if op.word not in table:
        raise op.error(
            f"`{op.text}` is not a reduction operator.{did_you_mean(op.text, table)} "
            f"The operators are `{' '.join(table)}`."
        )
    return Clause(name, at.pos, operands=operands(rest), words=(table[op.word],))


def _values(name: str, at: Piece, inside: Piece) -> Clause:
    items = _items(inside)
    most = {"num_gangs": 3, "tile": len(items)}.get(name, 1)
    if len(items) > most:
        count = "one value" if most == 1 else f"at most {most} values"
        raise items[most].error(f"`{name}` takes {count}.")
    return Clause(name, at.pos, tuple(argument(item, star=name == "tile") for item in items))


def _condition(name: str, at: Piece, inside: Piece) -> Clause:
    return Clause(name, at.pos, (Argument(_expression(inside), condition=True),))


def _collapse(name: str, at: Piece, inside: Piece) -> Clause:
    force, rest = _keyed(inside, ("force",))
    return Clause(name, at.pos, _values(name, at, rest).arguments, words=(force,) if force else ())


def _level(name: str, at: Piece, inside: Piece) -> Clause:
    """An argument with no key gets the level's first: `gang(4)` is `gang(num:4)`."""
    arguments: dict[str, Argument] = {}
    keys = KINDS[name].words.split()
    for item in _items(inside):
        key, rest = _keyed(item, keys)
        key = key or keys[0]
        if key in arguments:
            raise item.error(f"`{name}` takes only one `{key}` value.")
        arguments[key] = argument(rest, key, star=key == "static")
    return Clause(name, at.pos, tuple(arguments.values()))


def _wait(name: str, at: Piece, inside: Piece) -> Clause:
    """`wait([devnum: d :] [queues:] a, b)`"""
    arguments = []
    key, rest = _keyed(inside, ("devnum", "queues"))
    if key == "devnum":
        number, rest = rest.prefix()
        if number is None:
            return Clause(name, at.pos, (argument(rest, key),))
        arguments.append(argument(number, key))
        _, rest = _keyed(rest, ("queues",))
    return Clause(name, at.pos, (*arguments, *map(argument, _items(rest))))


def _default(name: str, at: Piece, inside: Piece) -> Clause:
    if inside.word not in ("none", "present"):
        hint = did_you_mean(inside.text, ("none", "present"))
        raise inside.error(f"`default` takes `none` or `present`.{hint}")
    return Clause(name, at.pos, words=(inside.word,))


def _device_type(name: str, at: Piece, inside: Piece) -> Clause:
    for item in _items(inside):
        if not re.fullmatch(rf"\*|{NAME}", item.text):
            raise item.error(f"Expected a device type such as `nvidia`, found `{item.text}`.")
    return Clause(name, at.pos, words=tuple(item.text.lower() for item in _items(inside)))


def _bind(name: str, at: Piece, inside: Piece) -> Clause:
    """A name in quotes is a symbol, to be used as it is: `words` then ends with "string"."""
    if re.fullmatch(r"""(["'])[\w$]+\1""", inside.text):
        return Clause(name, at.pos, words=(inside.text[1:-1], "string"))
    return Clause(name, at.pos, words=(procedure_name(inside),))


def procedure_name(piece: Piece) -> str:
    if not _QUALIFIED.fullmatch(piece.text):
        raise piece.error(f"Expected the name of a procedure, found `{piece.text}`.")
    return "".join(piece.word.split())


_READERS: dict[Form, Callable[[str, Piece, Piece], Clause]] = {
    "variables": _variables,
    "values": _values,
    "condition": _condition,
    "level": _level,
    "reduction": _reduction,
    "collapse": _collapse,
    "wait": _wait,
    "default": _default,
    "device types": _device_type,
    "procedure": _bind,
}


def read_clause(name: str, at: Piece, inside: Piece | None) -> Clause:
    """The clause `name`, written as `at`, with `inside` between its parentheses if it has any."""
    form, may_be_bare = KINDS[name].form, "may be bare" in KINDS[name].traits
    if form == "bare" and inside is not None:
        raise inside.error(f"`{at.text}` takes no arguments.")
    if form == "bare" or (may_be_bare and inside is None):
        return Clause(name, at.pos)
    if not inside:
        if may_be_bare:
            raise at.error(f"Write `{at.text}` without parentheses, or put a value in them.")
        wanted = "variables" if form in ("variables", "reduction") else "a value"
        raise at.error(f"`{at.text}` needs {wanted} in parentheses.")
    return _READERS[form](name, at, inside)
