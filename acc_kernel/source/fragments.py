"""Cells of bare statements, which get a main program around them."""

from __future__ import annotations

import dataclasses
import re

from .brackets import with_depths
from .sources import Source

_C_HEADERS = "assert.h float.h limits.h math.h stdbool.h stdint.h stdio.h stdlib.h string.h"
_HEADERS = {
    "c": [*_C_HEADERS.split(), "openacc.h"],
    "c++": [*_C_HEADERS.split(), "openacc.h", "algorithm", "cmath", "iostream", "vector"],
}
_ACTION = re.compile(
    r"(?m)^[ \t]*#[ \t]*pragma[ \t]+(?:acc[ \t]+(?:parallel|kernels|serial|data|enter|exit|update)"
    r"|omp[ \t]+(?:target|parallel))\b"
)
# A statement that cannot be a declaration: a keyword, a call, an assignment or stream output.
_STATEMENT = re.compile(
    r'\s*(?:_Pragma\s*\("\s*\)\s*)?'
    r"(?:(?:for|while|if|do|switch|return)\b|\{|(?:std::)?c(?:out|err)\b"
    r"|(?!_?[sS]tatic_assert|typedef|void|int|long|float|double|char|[A-Z_0-9]+\b)[\w:]+\s*"
    r"(?:\(.*\)\s*;|(?:\[.*?\]\s*|(?:\.|->)\w+\s*)*(?:[-+*/]?=|\+\+|--|\(.*\)\s*;)))",
    re.DOTALL,
)
_DEFINITION = re.compile(
    r"[^=]*\)[\w\s>-]*\{|\s*(?:template|namespace|extern\s+\")|.*\boperator\b", re.DOTALL
)
_FORTRAN_UNIT = re.compile(
    r"(?im)(?:^|;)[ \t]*(?:\d+[ \t]+)?end[ \t]*"
    r"(?:(?P<kind>program|(?:sub)?module|subroutine|function|block[ \t]*data)\b.*|;?[ \t]*)$"
)


def with_main(source: Source, always: bool = False) -> Source:
    """The source as it is, unless it has statements outside any procedure.

    With `always`, one that only declares variables gets a main program too.
    """
    text = _fortran(source) if source.language == "fortran" else _c_family(source, always)
    return source if text is None else dataclasses.replace(source, text=text)


def _c_family(source: Source, always: bool) -> str | None:
    code = source.code
    if re.search(r"\bmain\s*\(", code):
        return None
    # Main opens after the last function that precedes the first statement.
    opening = 0
    statements = re.sub(r"(?m)^[ \t]*#(?:\\\n|.)*", lambda m: " " * len(m[0]), code)
    for start, end in _top_level(statements):
        item = statements[start:end]
        first = end - len(item.lstrip())
        for include in re.finditer(r"(?m)^[ \t]*#[ \t]*include.*", code[start:first]):
            opening = start + include.end()
        if _ACTION.search(code, start, first) or _STATEMENT.match(item):
            break
        if _DEFINITION.match(item):
            opening = end
    else:
        if not always:
            return None
    opening = _outside_conditionals(code, opening)
    headers = "".join(f"#include <{header}>\n" for header in _HEADERS[source.language])
    before, after = source.text[:opening], source.text[opening:]
    line, last = before.count("\n") + 1, source.text.count("\n")
    main = f"#line {line}\nint main(void) {{\n#line {line}\n"
    return f"{headers}#line 1\n{before}\n{main}{after}#line {last}\n}}\n"


def _outside_conditionals(code: str, at: int) -> int:
    """`at`, or the end of the `#if` that it is in."""
    depth = 0
    for line in re.finditer(r"(?m)^[ \t]*#[ \t]*(if|endif).*", code):
        if line.start() >= at and depth == 0:
            break
        depth += 1 if line[1] == "if" else -1
        at = max(at, line.end())
    return at


def _top_level(code: str) -> list[tuple[int, int]]:
    """The spans that end in a `;` or a `}` outside all brackets, and then the rest."""
    ends = [0]
    for match, depth in with_depths(re.finditer(r"[(){};]", code)):
        if depth == 0 and match[0] in "};":
            # In `struct {...} s;` and `int a[] = {...};` the declaration goes on.
            head = code[ends[-1] : match.start()]
            if match[0] == ";" or _DEFINITION.match(head) or _STATEMENT.match(head):
                ends.append(match.end())
    return list(zip(ends, [*ends[1:], len(code)], strict=True))


def _fortran(source: Source) -> str | None:
    code = re.sub(r"(?m)^[ \t]*[#!].*", lambda m: " " * len(m[0]), source.code)
    if source.fixed_form or re.search(r"(?im)^[ \t]*(program[ \t]+\w|end[ \t]*program\b)", code):
        return None
    contains = re.search(r"(?im)^[ \t]*contains[ \t]*$", code)
    ends = list(_FORTRAN_UNIT.finditer(code))
    opening = max((e.end() + 1 for e in ends if "module" in (e["kind"] or "").lower()), default=0)
    if ends and not code[ends[-1].end() :].strip():
        # It ends with a procedure: whole units, unless that is an internal one of the statements.
        starts_unit = re.match(r"(?i)\s*[^=!\n]*(\(.*\))?\s*\b(subroutine|function|module)\b", code)
        if starts_unit or not contains or not ends[-1]["kind"]:
            return None
    elif ends and not contains and not re.search(r"(?im)^[ \t]*(abstract +)?interface\b", code):
        opening = ends[-1].end() + 1
    if not code[opening:].strip():
        return None
    before, after = source.text[:opening], source.text[opening:]
    line, last = before.count("\n") + 1, source.text.count("\n")
    return f"{before}program acc_cell\n#line {line}\n{after}#line {last}\nend program acc_cell\n"
