"""Pieces of a directive's text that know their column, and the splitting of them at brackets."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..diagnostics import BuildError, Pos, refuse
from ..source.brackets import CLOSER_OF, CLOSERS

NAME = r"[^\W\d][\w$]*"
MAX_NESTING = 64
_STRAYS = {
    ";": " A directive does not end with `;`.",
    "{": " Put the `{` on a line of its own.",
    "\\": " Nothing may follow the `\\` that continues a directive, not even a comment.",
    "&": " In C and C++, a directive goes on after `\\`.",
    **dict.fromkeys("[=", " A clause has its arguments in parentheses."),
}
_TEMPLATE_ARGUMENTS = r"(?<=\w)<[\w :*]*,[\w ,:*]*>(?=\s*(?:\(|::))"  # these commas part nothing
_TOKEN = re.compile(rf"""\"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|->|{_TEMPLATE_ARGUMENTS}|\S""")


@dataclass(frozen=True)
class Piece:
    """Part of a directive, without blanks at either end."""

    text: str
    pos: Pos
    fortran: bool

    def __bool__(self) -> bool:
        return bool(self.text)

    def cut(self, start: int, end: int | None = None) -> Piece:
        text = self.text[start:end]
        start += len(text) - len(text.lstrip())
        column = self.pos.column + start if self.pos.column else 0
        return Piece(text.strip(), Pos(self.pos.file, self.pos.line, column), self.fortran)

    @property
    def word(self) -> str:
        """The text as a keyword or a name, for which Fortran ignores case."""
        return self.text.lower() if self.fortran else self.text

    def error(self, message: str) -> BuildError:
        return refuse(self.pos, message, code="syntax")

    def name(self) -> tuple[Piece, Piece]:
        """The name that the text starts with, which may be empty, and the rest."""
        found = re.match(NAME, self.text)
        end = found.end() if found else 0
        return self.cut(0, end), self.cut(end)

    def outside(self) -> Iterator[tuple[int, str]]:
        """The characters that no brackets enclose, the outermost brackets among them."""
        opened: list[int] = []
        for found in _TOKEN.finditer(self.text):
            at, token = found.start(), found.group()
            if token in ("'", '"'):
                raise self.cut(at).error(f"This `{token}` is never closed.")
            if token in CLOSERS:
                if not opened or CLOSER_OF[self.text[opened.pop()]] != token:
                    raise self.cut(at).error(f"This `{token}` closes nothing.")
            if not opened:
                yield at, token
            if token in CLOSER_OF:
                opened.append(at)
                if len(opened) > MAX_NESTING:
                    message = f"Brackets in a directive may nest {MAX_NESTING} deep."
                    raise refuse(self.cut(at).pos, message, code="limit")
        if opened:
            raise self.cut(opened[0]).error(f"This `{self.text[opened[0]]}` is never closed.")

    def group(self) -> tuple[Piece, Piece]:
        """What is inside the brackets that the text starts with, and the rest."""
        end = next(at for at, _ in self.outside() if at)
        return self.cut(1, end), self.cut(end + 1)

    def split(self, separator: str) -> list[Piece]:
        """Split at a comma or a colon, but not at the colon of `a ? b : c` or of `std::max`."""
        pieces, start, questions = [], 0, 0
        for at, token in self.outside():
            questions += token == "?"
            if token != separator or (token == ":" and self._in_scope_operator(at)):
                continue
            if token == ":" and questions:
                questions -= 1
            else:
                pieces.append(self.cut(start, at))
                start = at + 1
        return [*pieces, self.cut(start)]

    def _in_scope_operator(self, at: int) -> bool:
        return not self.fortran and "::" in self.text[max(at - 1, 0) : at + 2]

    def prefix(self) -> tuple[Piece | None, Piece]:
        """What stands before the first colon, if there is one, and the rest."""
        first, *others = self.split(":")
        if not others:
            return None, self
        return first, self.cut(self.text.index(":", len(first.text)) + 1)

    def check_characters(self) -> None:
        """Name a curly quote or a dash that came from a slide."""
        if self.text.isascii():
            return
        for found in _TOKEN.finditer(self.text):
            char = found.group()[0]
            if not char.isascii() and not char.isalnum():
                name = unicodedata.name(char, "unnamed").lower()
                raise self.cut(found.start()).error(
                    f"`{char}` (U+{ord(char):04X}, {name}) cannot stand in a directive. "
                    "Type the plain character in its place."
                )


@dataclass(frozen=True)
class Written:
    """A clause before its meaning is known: `name` or `name(inside)`."""

    name: Piece
    inside: Piece | None = None


def clause_list(rest: Piece) -> list[Written]:
    """Clauses, with or without commas between them."""
    clauses = []
    while rest:
        if rest.text[0] == ",":
            rest = rest.cut(1)
            continue
        name, rest = rest.name()
        if not name:
            hint = _STRAYS.get(rest.text[0], "") if not rest.fortran or rest.text[0] != "&" else ""
            raise rest.error(f"Expected a clause, found `{rest.text[0]}`.{hint}")
        inside = None
        if rest.text.startswith("("):
            inside, rest = rest.group()
        clauses.append(Written(name, inside))
    return clauses


def leading_words(text: Piece, names: Iterable[str]) -> tuple[str, Piece] | None:
    """The longest of `names` that the text starts with. Fortran may run the words together."""
    gap = r"\s*" if text.fortran else r"\s+"
    word = text.word
    for name in sorted((n for n in names if n[:2] == word[:2]), key=len, reverse=True):
        if found := re.match(name.replace(" ", gap) + r"(?![\w$])", word):
            return name, text.cut(found.end())
    return None


def did_you_mean(word: str, valid: Iterable[str]) -> str:
    """A sentence with the nearest valid spelling, or nothing."""
    nearest = difflib.get_close_matches(word.lower(), list(valid), n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""
