"""Have pycparser read one declaration or expression, given as tokens."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from pycparser import c_ast, c_lexer, c_parser

from ...diagnostics import NOWHERE, Pos, refuse
from ..cfamily.tokens import Token, Tokens, after_group, text_at, tokenize
from .keywords import BUILTIN_TYPES, OPAQUE_TYPES, TAGS, without_extensions

Node = Any  # pycparser's nodes have no types
IsType = Callable[[str], bool]


class Unparsed(str):
    """A name that stands for tokens that pycparser is not shown: a statement expression."""

    tokens: Tokens


def _kinds(text: str) -> dict[str, str]:
    """pycparser's names for these keywords and operators."""
    lexer = c_lexer.CLexer(lambda message, line, column: None)
    lexer.input(text)
    return {token.value: token.type for token in iter(lexer.token, None)}


_KINDS = _kinds(
    """auto char const default double enum extern float inline int long register restrict short
    signed sizeof static struct typedef union unsigned void volatile _Bool _Complex _Generic
    _Noreturn _Thread_local _Static_assert _Atomic _Alignof _Alignas ... <<= >>= ++ -- -> && || <<
    >> <= >= == != *= /= %= += -= &= |= ^= = + - * / % | & ~ ^ ! < > ? ( ) [ ] { } , . ; :"""
) | {
    "__typeof__": "TYPEOF",
    "__builtin_offsetof": "OFFSETOF",
    "__real__": "NOT",
    "__imag__": "NOT",
    **dict.fromkeys([*BUILTIN_TYPES, *OPAQUE_TYPES, "__auto_type"], "INT"),
}


class _Feed(c_lexer.CLexer):
    """Hands the parser tokens that are already made."""

    tokens: Iterator[c_lexer.Token]

    def __init__(self, error_func: object, *, dialect: str = "legacy") -> None:
        self._filename = ""

    def input(self, text: str, filename: str = "") -> None:
        pass

    def token(self) -> c_lexer.Token | None:
        return next(self.tokens, None)


def _token(token: Token) -> c_lexer.Token:
    """pycparser hands a token's file on to its nodes unread, so that holds the whole position."""
    text = token.text
    pos: Any = token.pos
    kind = _KINDS.get(text)
    if kind is None:
        # Numbers and characters are read in `literals.py`, so pycparser need not tell them apart.
        kind = "ID" if token.is_word else "STRING_LITERAL" if text[-1] == '"' else "CHAR_CONST"
    return c_lexer.Token(kind, text, 0, 0, pos)


def _prepared(tokens: Tokens) -> Iterator[Token]:
    tokens = without_extensions(tokens)
    skip_to = 0
    for at, token in enumerate(tokens):
        if at < skip_to:
            continue
        if token.text == "{" and text_at(tokens, at - 1) == "(":
            skip_to = after_group(tokens, at)
            name = Unparsed("statements")
            name.tokens = tokens[at:skip_to]
            token = token._replace(text=name)
        elif token.text == ":" and text_at(tokens, at - 1) == "?":
            yield token._replace(text="__omitted__")
        yield token


@lru_cache(maxsize=256)
def _lexed(text: str) -> list[c_lexer.Token]:
    return list(map(_token, tokenize(text, NOWHERE)))


def _ours(text: str, pos: Any) -> list[c_lexer.Token]:
    """What we put around the user's tokens."""
    return [c_lexer.Token(t.type, t.value, 0, 0, pos) for t in _lexed(text)]


def _parse(before: str, tokens: Tokens, after: str, is_type: IsType) -> Node:
    pos = tokens[0].pos
    ready = list(map(_token, _prepared(tokens)))
    words = {
        token.value
        for at, token in enumerate(ready)
        if token.type == "ID" and not (at and ready[at - 1].value in TAGS)
    }
    if types := sorted(filter(is_type, words)):
        before = f"typedef int {', '.join(types)}; {before}"
    parser = c_parser.CParser(lexer=_Feed)
    assert isinstance(parser.clex, _Feed)
    parser.clex.tokens = chain(_ours(before, pos), ready, _ours(after, pos))
    try:
        return parser.parse("").ext[-1]
    except (c_parser.ParseError, AssertionError, AttributeError):
        shown = " ".join(token.text for token in tokens[:12]) + (" ..." if len(tokens) > 12 else "")
        raise refuse(pos, f"`{shown}` is not C that device code can use.") from None


def parse_declaration(tokens: Tokens, is_type: IsType) -> list[Node]:
    """Parse a declaration into one node for each of its declarators."""
    return _parse("void __f() {", tokens, ";}", is_type).body.block_items or []


def parse_function_head(tokens: Tokens, is_type: IsType) -> Node:
    """A `FuncDef` with an empty body."""
    return _parse("", tokens, "{}", is_type)


def parse_expression(tokens: Tokens, is_type: IsType) -> Node:
    if len(tokens) == 1 and (only := _token(tokens[0])).type in ("ID", "CHAR_CONST"):
        coord = c_parser.Coord(only.filename, 0)
        is_name = only.type == "ID"
        return c_ast.ID(only.value, coord) if is_name else c_ast.Constant("", only.value, coord)
    # Of all that may stand at file scope, this costs the parser least.
    return _parse("_Static_assert((", tokens, "));", is_type).cond


def position(node: Node) -> Pos:
    return node.coord.file if node.coord else NOWHERE
