"""Split a file into its declarations, and find the names of each without parsing it.

Headers declare thousands of names, and a program uses a few. Only those are ever parsed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from ...diagnostics import BuildError, Pos
from ..cfamily.preprocess import Source
from ..cfamily.skeleton import simple_end
from ..cfamily.tokens import Token, Tokens, after_group, outside, split, text_at, tokenize
from .keywords import KEYWORDS, TAGS, TYPE_WORDS, WITH_OPERAND, without_extensions


@dataclass(frozen=True, eq=False)
class Declaration:
    """`tokens` end before the semicolon or a function's `body`. A directive is one token."""

    tokens: Tokens
    names: tuple[str, ...] = ()  # of variables, functions and typedefs
    inner_names: tuple[str, ...] = ()  # of enumerators, and of tags as "struct name"
    body: Tokens = ()
    library: bool = False
    is_typedef: bool = False

    def says(self, keyword: str) -> bool:
        return any(self.tokens[at].text == keyword for at in outside(self.tokens))


def declarations(source: Source) -> Iterator[Declaration]:
    pending: list[Token] = []
    for library, group in groupby(source.runs, key=lambda run: run.library):
        runs = list(group)
        if library and _is_complete(pending):
            yield from _split(pending, library=False)
            yield from _of_library(source.text[runs[0].start : runs[-1].end])
            pending = []
        else:
            for run in runs:
                pending += source.tokens(run)
    yield from _split(pending, library=False)


def _is_complete(tokens: Tokens) -> bool:
    """A header may also be included in the middle of a function."""
    texts = [token.text for token in tokens]
    return texts.count("{") == texts.count("}")


@lru_cache(maxsize=64)
def _of_library(text: str) -> tuple[Declaration, ...]:
    tokens = tokenize(re.sub(r"(?m)^#.*|\n", " ", text), Pos("", 0))
    found: list[Declaration] = []
    try:
        found.extend(_split(tokens, library=True))
    except BuildError:
        pass  # what follows stays undeclared, and is refused if device code needs it
    return tuple(found)


def _split(tokens: Tokens, library: bool) -> Iterator[Declaration]:
    start = 0
    while start < len(tokens):
        if tokens[start].text[0] == "#":
            yield Declaration(tokens[start : start + 1])
            start += 1
            continue
        end, brace = simple_end(tokens, start)
        head = tokens[start : end - 1 if brace is None else brace]
        if plain := without_extensions(head):
            names = declared_names(plain)
            body = () if brace is None else tokens[brace:end]
            inner = tuple(_inner_names(plain))
            typedef = any(token.text == "typedef" for token in plain[:4])
            yield Declaration(head, names[:1] if body else names, inner, body, library, typedef)
        start = end


def declared_names(tokens: Tokens) -> tuple[str, ...]:
    """In each declarator, the name is the first word that is no keyword and no part of the type."""
    names = []
    typed = False
    for piece in split(tokens, ","):
        at = 0
        while at < len(piece):
            token, following = piece[at], text_at(piece, at + 1)
            at += 1
            typed = typed or token.text in TYPE_WORDS
            if token.text in TAGS and following != "{":
                at += 1
            elif token.text in WITH_OPERAND and following == "(":
                at = after_group(piece, at)
            elif token.text in ("{", "["):
                at = after_group(piece, at - 1)
            elif token.is_word and token.text not in KEYWORDS:
                is_call = following == "(" and text_at(piece, at + 1) != "*"
                if typed or following in ("", "=", "[") or (is_call and not _wraps(piece, at)):
                    names.append(token.text)
                    break
                typed = True
        typed = True
    return tuple(names)


def _wraps(tokens: Tokens, at: int) -> bool:
    """Whether the parentheses at `at` are the first of `size_t (name)(void)`."""
    return text_at(tokens, after_group(tokens, at)) in ("(", "[")


def _inner_names(tokens: Tokens) -> Iterator[str]:
    for at, token in enumerate(tokens):
        if token.text == "{":
            named = text_at(tokens, at - 2) in TAGS
            if named:
                yield f"struct {tokens[at - 1].text}"
            if text_at(tokens, at - 1 - named) == "enum":
                inside = tokens[at + 1 : after_group(tokens, at) - 1]
                yield from (item[0].text for item in split(inside, ",") if item)
