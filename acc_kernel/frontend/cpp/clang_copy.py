"""The copy of the user's text that libclang reads.

Its tree has no pragmas, so each directive becomes a statement that holds the directive's
expressions. Clang then resolves their names and types, once for each instance of a template:

    #pragma acc data copy(a[0:n])       if (0) { (void)(a); (void)(0); (void)(n); } else

Such a statement is a *mark*. The directive's own statement follows the `else`, so it is the mark's
last child in clang's tree.
"""

from __future__ import annotations

import os
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...diagnostics import BuildError, Pos
from ...ir.directives import Directive
from ..cfamily.preprocess import Pragma, Source
from ..cfamily.skeleton import CONSTRUCTS
from ..cfamily.tokens import Token, text_at

_VALUES = re.compile(rb"[^;{=]*(=?\s*\{(?:[^{};]|\{[^{};]*\})*\})")


@dataclass(frozen=True, eq=False)
class Mark:
    pragma: Pragma
    directive: Directive
    at_file_scope: bool
    texts: dict[int, str] = field(default_factory=dict)  # its expressions, by offset in the copy

    @property
    def is_note(self) -> bool:
        """Whether the directive only describes declarations, and so becomes no statement."""
        return self.directive.name in ("routine", "declare target", "end declare target")


class _Piece(NamedTuple):
    start: int  # in the copy's bytes
    origin: int  # in the preprocessed text
    pos: Pos
    literal: bool  # it is the user's text, and not a mark


class ClangCopy:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.data = bytearray()
        self.marks: dict[int, Mark] = {}  # by offset in the copy
        self.refusals: dict[int, BuildError] = {}  # of OpenMP that a device cannot run
        self.hidden: list[int] = []  # the declarators whose values clang does not see
        self.headers: list[str] = []  # the library's files that the user's text or `-include` names
        runs = [run for run in source.runs if not run.library]
        self.tokens: list[Token] = [token for run in runs for token in source.tokens(run)]
        self._positions: dict[int, Pos] = {}
        self._pieces: list[_Piece] = []
        for before, run in zip(source.runs, source.runs[1:], strict=False):
            by_flag = before.pos.file == "<command-line>" and (
                os.path.abspath(run.pos.file) in source.dependencies
            )
            is_asked_for = by_flag or not before.library
            if run.library and is_asked_for and run.pos.file not in self.headers:
                self.headers.append(run.pos.file)
        # The text has been expanded, so what is left of a header's macro is a plain name here.
        for name in sorted(source.macros.intersection(token.text for token in self.tokens)):
            self.data += f"#undef {name}\n".encode()
        outermost = set(self._at_file_scope())
        pragmas = list(reversed(source.pragmas.values()))
        for run in runs:
            start, pos = run.start, run.pos
            while pragmas and pragmas[-1].start < run.end:
                pragma = pragmas.pop()
                if pragma.directive or pragma.on_device:
                    self._add(source.text[start : pragma.start], start, pos)
                    self._read(pragma, pragma.start in outermost)
                    start, pos = pragma.end, pragma.pos
            self._add(source.text[start : run.end], start, pos)
        self._offsets = list(self.marks)

    def _at_file_scope(self) -> Iterator[int]:
        """The directives that only namespaces and `extern "C"` enclose."""
        opens_scope = False
        kinds: list[bool] = []  # for each open brace, whether it is a function's or a class's
        for at, token in enumerate(self.tokens):
            if token.text == "{":
                kinds.append(not (opens_scope or text_at(self.tokens, at - 2) == "extern"))
            elif token.text == "}" and kinds:
                kinds.pop()
            elif token.text[0] == "#" and not any(kinds):
                yield token.start
            opens_scope = token.text == "namespace" or (opens_scope and token.text not in "{;")

    def _add(self, text: str, origin: int, pos: Pos, literal: bool = True) -> None:
        self._pieces.append(_Piece(len(self.data), origin, pos, literal))
        self.data += text.encode(errors="surrogateescape")

    def _read(self, pragma: Pragma, at_file_scope: bool) -> None:
        directive = pragma.directive
        if pragma.on_device and not directive and not at_file_scope:
            try:
                directive = pragma.on_device()
            except BuildError as error:
                self.refusals[len(self.data)] = error
        if directive:
            self._mark(Mark(pragma, directive, at_file_scope))

    def _mark(self, mark: Mark) -> None:
        name, is_note = mark.directive.name, mark.is_note
        own_function = mark.at_file_scope and not is_note
        opening = f"void acc_mark{mark.pragma.start}() {{ " if own_function else ""
        self._add(opening, mark.pragma.start, mark.pragma.pos, literal=False)
        self.marks[len(self.data)] = mark
        if is_note:
            self.data += b" "
            return
        governs = not own_function and (
            name in CONSTRUCTS or (name == "cache" and self._starts_body(mark.pragma))
        )
        self.data += b"if (0) { " if governs else b"{ "
        for text in dict.fromkeys(_expressions(mark.directive)):
            mark.texts[len(self.data)] = text
            self.data += f"(void)({text}); ".encode(errors="surrogateescape")
        self.data += b"} else" if governs else b"} }" if own_function else b"}"

    def _starts_body(self, pragma: Pragma) -> bool:
        """Whether it stands where a construct, `if` or loop takes one statement without braces.

        A `cache` there is no statement of its own, and must stay joined to the one that follows.
        """
        at = self.token_at(pragma.start) - 1
        while True:
            token = self.tokens[at]
            if token.text[0] == "#":
                directive = self.source.directive(token, False)
                if directive and directive.name in CONSTRUCTS:
                    return True
                at -= 1
            elif token.text == ":":  # a label
                at -= 2
            else:
                return token.text in (")", "]", "else", "do")

    def hide_values(self, offset: int) -> None:
        """Blank the `= {...}` that follows `offset`."""
        if found := _VALUES.match(bytes(self.data), offset):
            self.data[found.start(1) : found.end(1)] = re.sub(rb".", b" ", found[1])
            self.hidden.append(offset)

    def _piece(self, offset: int) -> _Piece:
        return self._pieces[bisect_right(self._pieces, offset, key=lambda p: p.start) - 1]

    def text(self, start: int, end: int) -> str:
        return self.data[start:end].decode(errors="surrogateescape")

    def position(self, offset: int) -> Pos:
        if offset not in self._positions:
            self._positions[offset] = self._position(offset)
        return self._positions[offset]

    def _position(self, offset: int) -> Pos:
        """A position has a column only where preprocessing has left the line as it was typed."""
        piece = self._piece(offset)
        if not piece.literal:
            return piece.pos
        line = piece.pos.line + self.data.count(b"\n", piece.start, offset)
        before = self.text(self.data.rfind(b"\n", 0, offset) + 1, offset)
        typed = self.source.lines.get(piece.pos.file, [])[line - 1 : line]
        return Pos(
            piece.pos.file, line, len(before) + 1 if "".join(typed).startswith(before) else 0
        )

    def origin(self, offset: int) -> int:
        """The same place in the preprocessed text."""
        piece = self._piece(offset)
        return piece.origin + (len(self.text(piece.start, offset)) if piece.literal else 0)

    def token_at(self, origin: int) -> int:
        return bisect_left(self.tokens, origin, key=lambda token: token.start)

    def has_marks(self, start: int, end: int) -> bool:
        return bisect_left(self._offsets, start) < bisect_left(self._offsets, end)


def _expressions(directive: Directive) -> Iterator[str]:
    """Every text that binding may ask about."""
    for clause in directive.clauses:
        yield from (argument.text for argument in clause.arguments if argument.text != "*")
        for operand in clause.operands:
            yield operand.base
            base, leading = operand.base, True
            for section in operand.sections:
                yield from filter(None, (section.lower, section.end))
                if leading := leading and section.single:
                    yield (base := f"{base}[{section.lower}]")
