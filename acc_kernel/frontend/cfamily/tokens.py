"""Tokens of preprocessed C or C++, and the ways to step over brackets."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...diagnostics import Pos, refuse
from ...source.brackets import CLOSER_OF, CLOSERS, with_depths

QUOTED = r"""(?:u8|[uUL])?(?:R"(?P<tag>\w*)\((?s:.*?)\)(?P=tag)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')"""  # noqa: E501
_TOKEN = re.compile(
    rf"""\n|^\#.*|{QUOTED}|\.?\d(?:[eEpP][-+]|'\w|[\w.])*|[\w$\\]+"""
    r"|\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||::|[-+*/%&|^<>=!]=|\S",
    re.MULTILINE,
)


class Token(NamedTuple):
    """A `#pragma` line is one token. `start` is an offset into the preprocessed text."""

    text: str
    start: int
    pos: Pos

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_word(self) -> bool:
        first = self.text[0]
        return (first.isalpha() or first in "_$\\") and self.text[-1] not in "'\""


Tokens = Sequence[Token]


def _scan(text: str, pos: Pos, start: int, end: int) -> Iterator[tuple[str, int, Pos]]:
    for found in _TOKEN.finditer(text, start, end):
        word = found[0]
        if word == "\n":
            pos = Pos(pos.file, pos.line + 1)
        else:
            yield word, found.start(), pos


def tokenize(text: str, pos: Pos) -> list[Token]:
    """The tokens of text without line marks, whose first line is at `pos`."""
    return [Token(*found) for found in _scan(text, pos, 0, len(text))]


def with_columns(
    whole: str, at: Pos, begin: int, end: int, lines: Sequence[str]
) -> Iterator[Token]:
    """`tokenize` a part of `whole`, and find each token in the user's own line.

    What a macro adds gets the macro's column.
    """
    number, line, column = 0, "", 0
    for text, start, pos in _scan(whole, at, begin, end):
        if pos.line != number:
            number, column = pos.line, 0
            line = lines[number - 1] if 0 < number <= len(lines) else ""
        while column < len(line) and line[column] in " \t":
            column += 1
        typed = line.startswith(text, column)
        if not typed and Token(text, start, pos).is_word:
            column = max(column, line.find(text, column))
            typed = line.startswith(text, column)
        yield Token(text, start, Pos(pos.file, number, column + 1 if line else 0))
        column += len(text) if typed else 0


def text_at(tokens: Tokens, at: int) -> str:
    return tokens[at].text if 0 <= at < len(tokens) else ""


def after_group(tokens: Tokens, at: int) -> int:
    """The index after the bracket that closes the one at `at`."""
    rest = map(tokens.__getitem__, range(at, len(tokens)))  # a slice would copy the whole file
    for after, (token, depth) in enumerate(with_depths(rest), at + 1):
        if depth <= 0 and token.text in CLOSERS:
            return after
    token = tokens[min(at, len(tokens) - 1)]
    raise refuse(token.pos, f"This `{token.text}` is never closed.", code="syntax")


def outside(tokens: Tokens, at: int = 0) -> Iterator[int]:
    """The indices of the tokens that no brackets enclose. A group counts as its opening bracket."""
    while at < len(tokens):
        yield at
        at = after_group(tokens, at) if tokens[at].text in CLOSER_OF else at + 1


def split(tokens: Tokens, separator: str) -> list[Tokens]:
    cuts = [-1, *(at for at in outside(tokens) if tokens[at].text == separator), len(tokens)]
    return [tokens[before + 1 : after] for before, after in zip(cuts, cuts[1:], strict=False)]
