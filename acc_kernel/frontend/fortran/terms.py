"""Expressions as small trees of our own, with Fortran's precedence.

tree-sitter-fortran groups `a**b**c` from the left and `a**-b*c` as `a**(-(b*c))`. So a run of
operators is flattened to its tokens, and grouped again here.
"""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator

from tree_sitter import Node

from ...diagnostics import NOWHERE, Pos
from ...ir.frozen import statically_frozen
from .syntax import Source, child, expression, text_of, word

_RUNS = frozenset(
    f"{kind}_expression" for kind in "math unary logical relational concatenation".split()
)
_SYNONYMS = {
    ".eq.": "==", ".ne.": "/=", ".lt.": "<", ".le.": "<=", ".gt.": ">", ".ge.": ">=",
    ".xor.": ".neqv.",
}  # fmt: skip
_LEVELS = (".eqv. .neqv.", ".or.", ".and.", ".not.", "== /= < <= > >=", "//", "+ -", "* /", "**")
_BINDS = {op: level for level, ops in enumerate(_LEVELS, 1) for op in ops.split()}
_LEAVES = {
    "identifier": "name", "number_literal": "number", "boolean_literal": "logical",
    "assumed_size": "*", "assumed_rank": "..", "assumed_shape": "absent",
}  # fmt: skip


@statically_frozen()
class Term:
    """By `kind`:

    name, number, logical, string   `text`
    operator                        `text`, on one or two `args`
    apply                           `args[0](args[1:])`: a call, or subscripts
    part                            `args[0]%text`
    range                           `args[0]:args[1]:args[2]`, each of which may be "absent"
    keyword                         `text=args[0]`
    list                            `[text :: args]`
    repeat                          `(args[1:], text = args[0])`, where `args[0]` is a range
    complex, parentheses            `(args)`
    """

    kind: str
    text: str = ""
    args: tuple[Term, ...] = ()
    pos: Pos = NOWHERE

    def __bool__(self) -> bool:
        return self.kind != "absent"

    @property
    def name(self) -> str:
        return self.text.lower()

    def walk(self) -> Iterator[Term]:
        yield self
        for arg in self.args:
            yield from arg.walk()

    def root(self) -> Term:
        """The `a` of `a(i)%b`."""
        return self.args[0].root() if self.kind in ("apply", "part") else self


ABSENT = Term("absent")


def parse_term(text: str, pos: Pos) -> Term:
    if re.fullmatch(r"[a-zA-Z]\w*", text):
        return Term("name", text, (), pos)
    return term_of(*expression(text, pos))


def term_of(source: Source, node: Node | None) -> Term:
    if node is None:
        return ABSENT
    kind = node.type
    if kind in _LEAVES:
        return Term(_LEAVES[kind], text_of(node), (), source.pos(node))
    if kind in _RUNS:
        return _grouped(deque(_tokens(source, node)), 0)
    pos, named = source.pos(node), node.named_children

    def each(nodes: list[Node]) -> tuple[Term, ...]:
        return tuple(term_of(source, n) for n in nodes)

    match kind:
        case "string_literal":
            text = re.sub(r"^\w+_", "", (node.text or b"").decode("utf-8", "surrogateescape"))
            return Term("string", text[1:-1].replace(text[0] * 2, text[0]), (), pos)
        case "call_expression" | "sized_allocation":
            return Term("apply", "", each([named[0], *named[-1].named_children]), pos)
        case "null_literal":
            return Term("apply", "", (Term("name", "null", (), pos),), pos)
        case "derived_type_member_expression":
            return Term("part", word(named[-1]), each(named[:1]), pos)
        case "extent_specifier":
            parts, at = [ABSENT] * 3, 0
            for part in node.children:
                if part.is_named:
                    parts[at] = term_of(source, part)
                else:
                    at += part.type.count(":")
            return Term("range", "", tuple(parts), pos)
        case "keyword_argument":
            value = node.child_by_field_name("value")
            return Term("keyword", word(node.children[0]), (term_of(source, value),), pos)
        case "array_literal":
            typed = node.children_by_field_name("type")
            items = each([n for n in named if n not in typed])
            return Term("list", text_of(typed[0]) if typed else "", items, pos)
        case "implied_do_loop_expression":
            name, span = control_of(source, named[-1])
            return Term("repeat", name, (span, *each(named[:-1])), pos)
        case "complex_literal" | "parenthesized_expression":
            return Term("complex" if len(named) == 2 else "parentheses", "", each(named), pos)
    return Term("other", text_of(node), (), pos)


def control_of(source: Source, node: Node) -> tuple[str, Term]:
    """The variable and the range of `i = 1, n, 2` or `i = 1:n:2`."""
    variable, *bounds = node.named_children
    parts = (*(term_of(source, bound) for bound in bounds), ABSENT)
    return text_of(variable), Term("range", "", parts[:3], source.pos(node))


def arguments_of(source: Source, node: Node) -> tuple[Term, ...]:
    """What stands between the parentheses after a name."""
    group = child(node, "argument_list", "size")
    return tuple(term_of(source, n) for n in group.named_children) if group else ()


def _tokens(source: Source, node: Node) -> Iterator[Term]:
    stack = [node]
    while stack:
        part = stack.pop()
        if part.type in _RUNS:
            stack += reversed(part.children)
        elif part.is_named and part.type != "user_defined_operator":
            yield term_of(source, part)
        else:
            op = word(part)
            yield Term("token", _SYNONYMS.get(op, op), (), source.pos(part))


def operator_name(text: str) -> str:
    """The generic name of `operator(.eq.)` or `assignment(=)`, which is the bare operator."""
    op = text.partition("(")[2][:-1]
    return _SYNONYMS.get(op, op) or text


def _grouped(tokens: deque[Term], least: int) -> Term:
    left = tokens.popleft()
    if left.kind == "token":
        binds = max(_BINDS.get(left.text, len(_LEVELS)) + 1, least)
        left = Term("operator", left.text, (_grouped(tokens, binds),), left.pos)
    while tokens and (binds := _BINDS.get(tokens[0].text, 0)) >= least:
        op = tokens.popleft().text
        left = Term("operator", op, (left, _grouped(tokens, binds + (op != "**"))), left.pos)
    return left
