"""Restate what changes a type's layout in the standard C that pycparser reads.

`aligned(n)` on a member becomes `_Alignas(n)`; on a struct, an empty member so aligned.
A packed struct gets a member `PACKED`, which keeps it off devices: a GPU needs aligned addresses.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...diagnostics import refuse
from ..cfamily.preprocess import Source
from ..cfamily.tokens import Token, Tokens, after_group, split, text_at, tokenize

PACKED, ALIGNED = "__packed__", "__aligned__"
_LARGEST_ALIGNMENT = "(16)"


def packed_spans(source: Source) -> list[range]:
    """The offsets at which `#pragma pack` is in force."""
    spans, stack = [], []
    start: int | None = None
    for pragma in source.pragmas.values():
        found = re.match(r"#pragma pack\s*\((.*)\)", source.text[pragma.start : pragma.end])
        if not found:
            continue
        packing = start is not None
        if "push" in found[1]:
            stack.append(packing)
        elif "pop" in found[1]:
            packing = bool(stack) and stack.pop()
        if size := re.search(r"\b\d+|^\s*$", found[1]):
            packing = 0 < int(size[0].strip() or 0) < 16
        if start is not None:
            spans.append(range(start, pragma.start))
        start = pragma.start if packing else None
    return spans if start is None else [*spans, range(start, len(source.text))]


def with_standard_layout(tokens: Tokens, packed: list[range]) -> Tokens:
    texts = [token.text for token in tokens]
    is_packed = any(tokens[0].start in span for span in packed) and bool(tokens[0].pos.line)
    if "__attribute__" not in texts and not is_packed:
        return tokens
    bodies = dict(_bodies(tokens))
    added: dict[int, list[Token]] = {}  # before the token of this index

    def pack(brace: int) -> None:
        added.setdefault(brace + 1, [])[:0] = tokenize(f"int {PACKED};", tokens[brace].pos)

    for brace in bodies if is_packed else ():
        pack(brace)
    for at, name, argument in _attributes(tokens):
        if name not in ("packed", "aligned", "mode", "vector_size"):
            continue
        owners = [brace for brace, span in bodies.items() if at in span]
        if name == "aligned" and not owners and "typedef" not in texts:
            continue  # a variable's own alignment is no part of its type
        if name == "packed" and owners:
            pack(owners[-1])
        elif name == "aligned" and owners:
            start = _member_start(tokens, owners[-1], at)
            size = argument or tokenize(_LARGEST_ALIGNMENT, tokens[at].pos)
            new = [tokens[at]._replace(text="_Alignas"), *size]
            new += [] if start else tokenize(f"char {ALIGNED}[0];", tokens[at].pos)
            added.setdefault(start or owners[-1] + 1, [])[:0] = new
        else:
            raise refuse(tokens[at].pos, f"Its type has the attribute `{name}`.")
    return [new for at, token in enumerate(tokens) for new in (*added.get(at, ()), token)]


def _after_attributes(tokens: Tokens, at: int) -> int:
    while text_at(tokens, at) == "__attribute__":
        at = after_group(tokens, at + 1)
    return at


def _bodies(tokens: Tokens) -> Iterator[tuple[int, range]]:
    """Give each struct definition as its `{` and the span in which an attribute concerns it."""
    for start, token in enumerate(tokens):
        if token.text in ("struct", "union"):
            brace = _after_attributes(tokens, start + 1)
            brace += text_at(tokens, brace) != "{"
            if text_at(tokens, brace) == "{":
                yield brace, range(start, _after_attributes(tokens, after_group(tokens, brace)))


def _attributes(tokens: Tokens) -> Iterator[tuple[int, str, Tokens]]:
    for at, token in enumerate(tokens):
        if token.text == "__attribute__":
            for item in filter(None, split(tokens[at + 3 : after_group(tokens, at + 1) - 2], ",")):
                yield at, item[0].text.strip("_"), item[1:]


def _member_start(tokens: Tokens, brace: int, at: int) -> int | None:
    """Where the member with the attribute starts; None if it is the struct's own."""
    start = brace + 1
    for member in split(tokens[start : after_group(tokens, brace) - 1], ";"):
        if at in range(start, start + len(member)):
            if len(split(member, ",")) > 1:
                raise refuse(tokens[at].pos, "Its type aligns one of several members in a list.")
            return start
        start += len(member) + 1
    return None
