"""Count brackets, in text or among tokens. `with_depths` does it, and the rest are its shortcuts.

    item    f  (  a  [  i  ]  ,  b  )
    depth   0  0  1  1  2  1  1  1  0

Quotes mean nothing here: a caller whose text may have brackets in strings blots those out first.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Literal, Protocol, TypeVar

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
CLOSERS = frozenset(CLOSER_OF.values())
_WORD = re.compile(r"[\s,]*(\w+)\s*")
_PARENTHESIS = re.compile(r"[()]")


class _Item(Protocol):
    """A token or a match of a regular expression. Both have their text at index 0."""

    def __getitem__(self, index: Literal[0], /) -> object: ...


Item = TypeVar("Item", bound=_Item)


def with_depths(items: Iterable[Item]) -> Iterator[tuple[Item, int]]:
    """Pair each item with the number of brackets around it. A bracket is outside its own pair."""
    depth = 0
    for item in items:
        if item[0] in CLOSERS:
            depth -= 1
        yield item, depth
        if item[0] in CLOSER_OF:
            depth += 1


def closing(code: str, opening: int) -> int | None:
    """The index after the parenthesis that closes the one at `opening`, or None if none does."""
    for found, depth in with_depths(_PARENTHESIS.finditer(code, opening)):
        if depth == 0 and found[0] == ")":
            return found.end()
    return None


def group_end(code: str, opening: int) -> int:
    """Like `closing`, but a parenthesis that is never closed takes the rest of the text."""
    return closing(code, opening) or len(code)


def listed_in(code: str) -> list[str]:
    """Split at the commas that are in no brackets."""
    marks = with_depths(re.finditer(r"[][(),]", code))
    commas = [found.start() for found, depth in marks if depth == 0 and found[0] == ","]
    return [code[a + 1 : b] for a, b in zip([-1, *commas], [*commas, len(code)], strict=True)]


def words(text: str) -> list[tuple[str, str]]:
    """A directive's words, each with its whole text: `("copy", "copy(a[0:n])")`."""
    found, at = [], 0
    while match := _WORD.match(text, at):
        at = match.end()
        if text[at : at + 1] == "(":
            at = group_end(text, at)
        found.append((match[1].lower(), text[match.start(1) : at].strip()))
    return found
