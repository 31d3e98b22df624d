"""Where the loops, procedures and calls of the host code stand in the user's text.

Host code is never lowered, and a cure is written into the text as the user sees it, macros and
all. So advice finds its way by brackets and keywords. Positions are offsets into `code`.
"""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..diagnose.edits import closing
from ..ir import Language
from ..source.sources import without_prose

_DIRECTIVE = re.compile(r"(?m)^[ \t]*(?:#(?:\\[ \t]*\n|.)*|!\$.*)")
_HEAD = re.compile(r"\s*(?:(for|while|if|switch)\s*(?=\()|(do)\b|(?=\{))")
_ELSE = re.compile(r"\s*else\b")
_C_PROCEDURE = re.compile(r"\b(?!(?:for|while|if|switch)\b)(\w+)\s*(\([^;{}]*?\))[\s\w]*(?=\{)")
_FORTRAN_PROCEDURE = re.compile(
    r"(?m)^(?![ \t]*end)[^\n]*?\b(?:subroutine|function)[ \t]+(\w+)[ \t]*(\([^)]*\))?"
)
_FORTRAN_END = re.compile(r"(?m)^[ \t]*end[ \t]*(?:(?:subroutine|function)\b.*)?$")
_FORTRAN_DO = re.compile(
    r"(?m)(?:^|;)[ \t]*(?:(end[ \t]*do\b.*)|(?:\w+:[ \t]*)?do\b(?![ \t]*[\d=]))"
)


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, offset: int) -> bool:
        return self.start <= offset < self.end


class Procedure(NamedTuple):
    parameters: list[str]
    body: Span


class Call(NamedTuple):
    name: str
    arguments: list[str]
    span: Span


class Layout:
    def __init__(self, file: str, text: str, language: Language) -> None:
        self.file, self.fortran = file, language == "fortran"
        self.text = re.sub(r"[^\S\n]|\ufffd", " ", without_prose(text, language))
        # Fortran's names have no case. Only ASCII is lowered, so that offsets hold.
        self.text = (
            re.sub("[A-Z]+", lambda m: m[0].lower(), self.text) if self.fortran else self.text
        )
        self.code = _DIRECTIVE.sub(lambda m: re.sub(".", " ", m[0]), self.text)
        self._starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def line(self, offset: int) -> int:
        return bisect.bisect_right(self._starts, offset)

    def offset(self, line: int) -> int:
        return self._starts[line - 1] if line <= len(self._starts) else len(self.code)

    def lines(self, first: int, last: int) -> Span:
        return Span(self.offset(first), self.offset(last + 1))

    def is_alone(self, span: Span) -> bool:
        """Whether no other code shares its first or last line."""
        whole = self.lines(self.line(span.start), self.line(span.end - 1))
        return not (self.code[whole.start : span.start] + self.code[span.end : whole.end]).strip()

    def loops_around(self, offset: int) -> list[Span]:
        """Outermost first."""
        return [loop for loop in self._loops if loop.holds(offset)]

    @cached_property
    def _loops(self) -> list[Span]:
        if not self.fortran:
            starts = (match.start() for match in re.finditer(r"\b(for|while|do)\b", self.code))
            return [Span(start, self.statement_end(start)) for start in starts]
        found, opened = [], []
        for match in _FORTRAN_DO.finditer(self.code):
            if not match[1]:
                opened.append(match.end() - len(match[0].lstrip("; \t")))
            elif opened:
                found.append(Span(opened.pop(), match.end()))
        return sorted(found)

    def statement_end(self, start: int) -> int:
        """Just past the statement that starts at or after `start`, with all that it governs."""
        code = self.code
        if self.fortran:
            match = re.compile(r"\s*(?:.*&[ \t]*\n\s*)*.*").match(code, start)
            return match.end() if match else len(code)
        if (head := _HEAD.match(code, start)) is None:
            return code.find(";", start) + 1 or len(code)
        if head[2]:
            return self.statement_end(self.statement_end(head.end()))
        if head[1]:
            end = self.statement_end(closing(code, head.end()) or len(code))
            other = _ELSE.match(code, end) if head[1] == "if" else None
            return self.statement_end(other.end()) if other else end
        depth = 0
        for brace in re.compile("[{}]").finditer(code, head.end()):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                return brace.end()
        return len(code)

    def statement_at(self, offset: int) -> Span:
        """The innermost statement there before which a directive can stand."""
        if self.fortran:
            line = self.line(offset)
            while (
                line > 1 and self.code[slice(*self.lines(line - 1, line - 1))].rstrip()[-1:] == "&"
            ):
                line -= 1
            start = self.offset(line)
        else:
            start, depth = offset, 0
            while start and (depth > 0 or self.code[start - 1] not in ";{}"):
                start -= 1
                depth = max(0, depth + (self.code[start] == ")") - (self.code[start] == "("))
        start += len(self.code[start:offset]) - len(self.code[start:offset].lstrip())
        return Span(start, self.statement_end(start))

    def is_conditional(self, offset: int, loop: Span) -> bool:
        """Whether an `if` in the loop governs that place."""
        if not self.fortran:
            tests = re.compile(r"\bif\s*(?=\()").finditer(self.code, loop.start, offset)
            return any(
                (closing(self.code, test.end()) or 0) <= offset < self.statement_end(test.start())
                for test in tests
            )
        before = self.code[loop.start : offset]
        opened = len(re.findall(r"(?m)^(?![ \t]*else).*\bthen[ \t]*$", before))
        guarded = re.match(r"if\s*\(.*\)", self.code[self.statement_at(offset).start : offset])
        return bool(guarded) or opened > len(re.findall(r"\bend[ \t]*if\b", before))

    @cached_property
    def procedures(self) -> dict[str, Procedure]:
        found = {}
        for match in (_FORTRAN_PROCEDURE if self.fortran else _C_PROCEDURE).finditer(self.code):
            if self.fortran:
                last = _FORTRAN_END.search(self.code, match.end())
                end = last.end() if last else len(self.code)
            else:
                end = self.statement_end(match.end())
            declared = (re.sub(r"\[.*", "", item) for item in split((match[2] or "()")[1:-1]))
            names = [["", *re.findall(r"\w+", item)][-1] for item in declared]
            found[match[1]] = Procedure(names, Span(match.end(), end))
        return found

    def calls(self, names: set[str], within: Span | None = None) -> Iterator[Call]:
        start, end = within or (0, len(self.code))
        first, last = (bisect.bisect_left(self._called, (at,)) for at in (start, end))
        for begin, name, after in self._called[first:last]:
            if name in names:
                listed = self.code[after : after + 1] == "("
                stop = (closing(self.code, after) or end) if listed else after
                yield Call(name, split(self.code[after + 1 : stop - 1]), Span(begin, stop))

    @cached_property
    def _called(self) -> list[tuple[int, str, int]]:
        """Each name that may be a call: where it starts, and where its arguments would."""
        found = re.finditer(r"\b(\w+)\s*(?=\()|\bcall\s+(\w+)[ \t]*", self.code)
        return [(match.start(), match[1] or match[2], match.end()) for match in found]


def split(text: str, separator: str = ",") -> list[str]:
    """At the separators outside all brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == separator and depth == 0:
            parts.append("")
        else:
            parts[-1] += character
    return [" ".join(part.split()).strip("& ") for part in parts]
