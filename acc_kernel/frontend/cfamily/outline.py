"""What the outlines of C and C++ have in common: control flow, and where statements stand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ... import ir
from ...diagnostics import Pos
from ...ir.host import Block, Choice, Jump, Lines, Repeat, Steps, Use, flattened
from ...ir.outline import steps_of
from .preprocess import Source
from .skeleton import JUMPS, LABELS, Statement
from .tokens import Tokens

_HARMLESS = frozenset("+ - * / % < <= > >= == != && || ! & | ( )".split())


def control(kind: str, head: Steps, inner: Sequence[Steps], pos: Pos, last_line: int) -> Steps:
    """The steps of a statement whose keyword is `kind`, from those of its head and its parts."""
    match kind:
        case "if":
            return (*head, Choice((inner[0], inner[1] if inner[1:] else ())))
        case "while" | "do":
            body = head + inner[0] if kind == "while" else inner[0] + head
            return (Repeat(body, pos=pos, last_line=last_line),)
        case "switch":  # its `break` leaves it as it would a loop
            return (*head, Choice(((Repeat(inner[0]),), ())))
    return (*head, Jump(kind)) if kind in JUMPS else head  # type: ignore[arg-type]


def for_loop(
    header: ir.Stmt | None, heads: Sequence[Steps], body: Steps, pos: Pos, last_line: int
) -> Steps:
    """`header` is the loop lowered without its body, and `heads` are its three parts."""
    setup, test, change = heads
    counted = steps_of(header)[-1] if header else None
    if isinstance(counted, Repeat) and counted.var:
        uses = (step for step in flattened(body) if isinstance(step, Use))
        if not any(use.var is counted.var and use.mode != "read" for use in uses):
            counts = Use(counted.var, "write", pos)  # it does not keep its first value
            loop = replace(counted, body=test + body, pos=pos, last_line=last_line)
            return (*setup, counts, loop)
    return (*setup, Repeat(test + body + change, pos=pos, last_line=last_line))


def statement_lines(source: Source, body: Statement, tokens: Tokens) -> Iterator[Lines]:
    """Those of a function's `body`, which is among `tokens`."""
    index = {token.start: at for at, token in enumerate(tokens)}
    in_block = {child for each in body.walk() if each.kind == "block" for child in each.children}
    for statement in (each for child in body.children for each in child.walk()):
        first, last = statement.first.pos, statement.last.pos
        before, after = (
            tokens[index[statement.first.start] - 1],
            tokens[index[statement.last.start] + 1],
        )
        shares_line = before.pos[:2] == first[:2] or after.pos[:2] == last[:2]
        has_pragma = before.text[0] == "#" and not source.directive(before)
        if not (shares_line or has_pragma) and first.file == last.file == body.first.pos.file:
            jumps = any(each.kind in JUMPS for each in statement.walk())
            yield Lines(first.line, last.line, statement in in_block, jumps, _test(statement))


def blocks_of(body: Statement) -> Iterator[Block]:
    for block in (each for each in body.walk() if each.kind == "block"):
        opening = block.first.pos.line
        lines: list[tuple[int, int]] = []
        for child in block.children:
            if child.kind in LABELS:
                yield Block(opening, tuple(lines), child.first.pos.line)
                opening, lines = child.last.pos.line, []
            elif child.first.pos.file == child.last.pos.file == body.first.pos.file:
                lines.append((child.first.pos.line, child.last.pos.line))
        yield Block(opening, tuple(lines), block.last.pos.line)


def _test(statement: Statement) -> str:
    """The condition of an `if` with no `else`, if it is plain arithmetic on variables."""
    if statement.kind != "if" or statement.children[1:]:
        return ""
    text, after_word = "", False
    for token in statement.heads[0]:
        is_call = after_word and token.text == "("
        if is_call or not (token.is_word or token.text[0].isdigit() or token.text in _HARMLESS):
            return ""
        text, after_word = f"{text} {token.text}", token.is_word
    return text.strip().replace("( ", "(").replace(" )", ")")
