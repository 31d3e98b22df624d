"""The statements of a function, found by keywords and brackets alone.

Declarations and expressions stay tokens. So host code may use any extension of the host compiler,
and each statement knows where its text ends, which is where glue goes.

    if (n > 0) x = f(n); else return;

is an "if" with the head `n > 0` and two children: a "simple" whose head is `x = f(n)`, and a
"return".
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...diagnostics import BuildError, refuse
from ...ir.directives import COMPUTE, Directive
from .preprocess import Source
from .tokens import Token, Tokens, after_group, outside, split, text_at

CONSTRUCTS = (*COMPUTE, "data", "host_data", "loop", "atomic", "block")
ATTRIBUTES = frozenset("__attribute__ __attribute __asm__ __asm asm __declspec".split())
JUMPS = ("break", "continue", "return", "goto")
LABELS = ("label", "case", "default")
_COMPOUND = ("{", "if", "while", "switch", "for", "do", "try", "case", "default", *JUMPS)


@dataclass(frozen=True, eq=False)
class Statement:
    """`kind` is its keyword, or "block", "label", "directive" or "simple".

    `heads` are its runs of tokens: a condition, the three parts of a `for`, what follows `return`
    or `case`, or all of a simple statement but its semicolon. A label is a statement of its own.
    """

    kind: str
    first: Token
    last: Token
    heads: tuple[Tokens, ...] = ()
    children: tuple[Statement, ...] = ()
    directive: Directive | None = None

    def walk(self) -> Iterator[Statement]:
        stack = [self]
        while stack:
            yield (top := stack.pop())
            stack += reversed(top.children)


def simple_end(tokens: Tokens, start: int) -> tuple[int, int | None]:
    """The index after a declaration or expression statement, and that of a function's `{`."""
    may_define = tokens[start].text not in ("return", "(", "typedef") and (
        tokens[start].text != "[" or text_at(tokens, start + 1) == "["  # not a lambda
    )
    after_parameters = old_style = False
    before = ""
    for at in outside(tokens, start):
        text = tokens[at].text
        if text == "{" and may_define and (after_parameters or (old_style and before == ";")):
            return after_group(tokens, at), at
        if text == ";" and not old_style:
            return at + 1, None
        if text == "}" or text[0] == "#":
            break
        if text == "=":
            may_define = False
        elif text == "(":
            after_parameters = after_parameters or before not in ATTRIBUTES
        elif text not in ATTRIBUTES and text != "[":
            old_style = old_style or (may_define and after_parameters and _lists_names(tokens, at))
            after_parameters = False
        before = text
    token = tokens[at]
    if token.text[0] == "#":
        raise refuse(token.pos, "A directive cannot stand inside a statement.", code="syntax")
    raise refuse(token.pos, f"Expected `;` near `{token.text}`.", code="syntax")


def _lists_names(tokens: Tokens, at: int) -> bool:
    """Whether `at` is at the `int` of `f(a, b) int a, b; {`."""
    index = at - 2
    while text_at(tokens, index - 1) == "," and tokens[index].is_word:
        index -= 2
    if index < 2 or tokens[index - 1].text != "(" or not tokens[at].is_word:
        return False
    name = tokens[index - 2]
    keyword = name.text.strip("_").lower() in ("typeof", "alignas", "atomic", "decltype")
    return name.is_word and tokens[index].is_word and not keyword and name.text not in ATTRIBUTES


def read_statement(
    source: Source, tokens: Tokens, at: int = 0, on_device: bool = False
) -> Statement:
    """The statement that starts at `tokens[at]`. A construct includes what it governs."""
    return _Reader(source, tokens, at, on_device).statement()


@dataclass
class _Reader:
    source: Source
    tokens: Tokens
    at: int
    on_device: bool  # as far as OpenMP is concerned

    def _error(self, message: str) -> BuildError:
        return refuse(self.tokens[min(self.at, len(self.tokens) - 1)].pos, message, code="syntax")

    def _peek(self) -> str:
        """The next token's text, after any pragmas that are left to the host compiler."""
        while (text := text_at(self.tokens, self.at))[:1] == "#":
            if self.source.directive(self.tokens[self.at], self.on_device):
                break
            self.at += 1
        return text

    def _skip_attributes(self) -> None:
        """Pass the `[[likely]]` before a statement. A declaration keeps its attributes."""
        at = self.at
        while text_at(self.tokens, at) == text_at(self.tokens, at + 1) == "[":
            at = after_group(self.tokens, at)
        if text_at(self.tokens, at) in _COMPOUND or text_at(self.tokens, at)[:1] == "#":
            self.at = at
            self._peek()

    def _next_is(self, text: str) -> bool:
        found = text_at(self.tokens, self.at) == text
        self.at += found
        return found

    def _parenthesised(self) -> Tokens:
        self._next_is("constexpr")
        if text_at(self.tokens, self.at) != "(":
            raise self._error("Expected `(`.")
        start, self.at = self.at, after_group(self.tokens, self.at)
        return self.tokens[start + 1 : self.at - 1]

    def statement(self) -> Statement:
        if self._peek() in ("", "}"):
            raise self._error("Expected a statement.")
        self._skip_attributes()
        first = self.tokens[self.at]
        self.at += 1
        kind, directive = first.text, None
        heads: list[Tokens] = []
        children: list[Statement] = []
        if kind == "{":
            kind = "block"
            while self._peek() != "}":
                children.append(self.statement())
            self.at += 1
        elif kind[0] == "#":
            kind, directive = "directive", self.source.directive(first, self.on_device)
            assert directive
            if directive.name in CONSTRUCTS:
                children.append(self._governed(directive))
        elif kind in ("if", "while", "switch", "for"):
            head = self._parenthesised()
            heads = split(head, ";") if kind == "for" else [head]
            children.append(self._body(kind))
            if kind == "if" and self._next_is("else"):
                children.append(self._body("else"))
        elif kind == "do":
            children.append(self._body(kind))
            self._next_is("while")
            heads.append(self._parenthesised())
            self._next_is(";")
        elif kind == "try" and text_at(self.tokens, self.at) == "{":
            children.append(self.statement())
            while self._next_is("catch"):
                heads.append(self._parenthesised())
                children.append(self.statement())
        elif kind == "case":
            heads.append(self._case_value())
        elif first.is_word and self._next_is(":"):
            kind = kind if kind == "default" else "label"
        else:
            start = self.at - 1
            self.at, body = simple_end(self.tokens, start)
            kind = kind if kind in JUMPS else "simple"
            heads.append(self.tokens[start + (kind in JUMPS) : self.at - (body is None)])
        last = self.tokens[self.at - 1]
        return Statement(kind, first, last, tuple(heads), tuple(children), directive)

    def _case_value(self) -> Tokens:
        start, questions = self.at, 0
        for at in outside(self.tokens, start):
            questions += {"?": 1, ":": -1}.get(self.tokens[at].text, 0)
            if questions < 0:
                self.at = at + 1
                return self.tokens[start:at]
        raise self._error("Expected `:` after `case`.")

    def _governed(self, directive: Directive) -> Statement:
        if text_at(self.tokens, self.at) in ("", "}", "else"):
            message = f"`{directive.name}` must be followed by the statement that it applies to."
            raise refuse(directive.pos, message, code="syntax")
        outer = self.on_device
        self.on_device = directive.openmp if directive.name in COMPUTE else outer
        body = self._body(directive.name)
        self.on_device = outer
        return body

    def _body(self, keyword: str) -> Statement:
        """Read the statement under `keyword`. If labels precede it, they form a block with it."""
        parts = [self.statement()]
        while parts[-1].kind in LABELS or (parts[-1].directive and not parts[-1].children):
            lone = parts[-1].directive
            if lone and lone.name != "cache":
                raise refuse(
                    lone.pos,
                    f"`{lone.name}` is not a statement, so it cannot be all that `{keyword}` "
                    f"applies to. Put braces around what belongs to the `{keyword}`.",
                    code="syntax",
                )
            parts.append(self.statement())
        if len(parts) == 1:
            return parts[0]
        return Statement("block", parts[0].first, parts[-1].last, children=tuple(parts))
