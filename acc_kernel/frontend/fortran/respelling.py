"""Valid statements that tree-sitter's grammar misreads, spelled so that it reads them."""

from __future__ import annotations

import re

from ...source.brackets import group_end, listed_in
from .reader import without_strings

BLANK_COMMON = "acc__blank"
# The grammar takes these for keywords wherever they stand, so a `$` is put behind such a name.
_KEYWORDS = frozenset(
    """rank type class read write print open close data format if else where forall do end call case
    select block stop error exit cycle return continue use entry common include assign pause wait
    flush inquire rewind allocate deallocate nullify associate critical interface module program
    function import implicit namelist enum contains goto go sync event lock unlock byte double
    procedure generic sequence parameter save target value""".split()
)
_WORD = re.compile(r"(?<![\w$.])\w+(?![\w$])")
_VARIABLE, _COMPONENT = re.compile(r"\s*%?\s*\w+\s*"), re.compile(r"\s*%\s*\w+\s*")
_UNIT_END = re.compile(r"end\s*(?:(?:sub)?module|program|subroutine|function|procedure)", re.I)
# What stands in for a statement that cannot be read, but opens or divides a construct.
_SKELETONS = {
    r"if\s*\(.*\)\s*then$": "if (x) then",
    r"else\s*if\s*\(": "else if (x) then",
    r"do\b": "do",
    r"select\s*case\b": "select case (x)",
    r"case\s*\(": "case (1)",
    r"where\s*\([^=]*\)$": "where (x)",
}


def _is_assignment(code: str) -> bool:
    at = 0
    while found := (_COMPONENT if at else _VARIABLE).match(code, at):
        at = found.end()
        while code[at : at + 1] == "(":
            at = group_end(code, at)
            at += len(code[at:]) - len(code[at:].lstrip())
    return bool(at) and code[at : at + 1] == "="


def for_parser(text: str) -> str:
    if not _is_assignment(code := without_strings(text)):
        code = without_strings(text := _within_grammar(text))
    names = [name for name in _WORD.finditer(code) if name[0].lower() in _KEYWORDS]
    if names and not _is_assignment(code):
        if re.match(r"(format|namelist)\b", code, re.I):
            return ""
        if re.match(r"end|interface|generic|implicit|public|private", code, re.I):
            return text
        names = [name for name in names if _is_past_keywords(code[: name.start()])]
    for name in reversed(names):
        text = f"{text[: name.end()]}${text[name.end() :]}"
    return text


def _is_past_keywords(before: str) -> bool:
    """Whether a word that follows this start of a statement can only be a name."""
    inside = before.count("(") > before.count(")")
    return inside or "::" in before or bool(re.match(r"print|do\b.*=|.*%\s*$", before, re.I))


def _within_grammar(text: str) -> str:
    code = without_strings(text)
    if end := _UNIT_END.match(code):  # its name may be a keyword
        return end[0]
    if re.match(r"use\b", code, re.I):  # `declarations` reads the text
        return "use x"
    if re.match(r"common\b", code, re.I):
        return re.sub(r"/\s*/", f"/{BLANK_COMMON}/", text)
    if re.match(r"(\w+\s+)*subroutine\s", code, re.I):  # alternate returns
        return re.sub(r"\*", lambda star: f"acc__return_{star.start()}", text)
    if head := re.match(r"(\w+\s*:\s*)?forall\s*\(", code, re.I):
        after = group_end(code, head.end() - 1)
        last = listed_in(code[head.end() : after - 1])[-1]
        if not re.search(r"[=<>]|\.[a-z]+\.", re.sub(r"\(.*\)", "", last), re.I):
            return (
                f"{text[: after - 1]} .and. .true.{text[after - 1 :]}"  # a mask needs an operator
            )
    return text


def skeleton(row: str) -> str | None:
    """What keeps the nesting right in place of `row`: nothing, or None if that is not known."""
    name = re.match(r"(\w+\s*:(?!:)\s*)?", row)
    assert name
    for pattern, plain in _SKELETONS.items():
        if re.match(pattern, row[name.end() :], re.I):
            return name[0] + plain
    pattern = r"end\b|(\w+\s*:\s*)?(select|associate)\b|.*\b(subroutine|function)\s+\w"
    return None if re.match(pattern, row, re.I) else ""
