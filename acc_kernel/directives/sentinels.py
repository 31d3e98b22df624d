"""Lines that were meant to be directives, or part of one, and that no compiler takes so."""

from __future__ import annotations

import difflib
import re

from ..diagnostics import BuildError, Cure, Diagnostic, Edit, Pos, refuse
from ..settings import Language
from .grammar import parse
from .rules import ALLOWED

_PRAGMA = re.compile(r"(\s*)(#\s*pragma\s+([!$]*\w+))\s*(.*)")
# A sentinel is mistyped only if it has a `$` or a `pragma`: `!acc loop` and `!!$acc loop` are the
# usual ways to switch a directive off.
_COMMENT = re.compile(
    r"(\s*)((?:[!*c]\s*\$\s*|!\s*#?pragma\s+|#\s*pragma\s+)(\w+))\s*(.*)", re.IGNORECASE
)


def _resembles_acc(word: str) -> bool:
    word = word.lower().lstrip("!$")
    return word in ("openacc", "open_acc") or bool(difflib.get_close_matches(word, ["acc"]))


def near_miss(line: str, pos: Pos, language: Language) -> Diagnostic | None:
    """A warning for a pragma or comment that a small slip keeps from being a directive."""
    right = "!$acc" if language == "fortran" else "#pragma acc"
    found = (_COMMENT if language == "fortran" else _PRAGMA).match(line)
    if not found:
        return None
    indent, sentinel, word, rest = found.groups()
    if language == "fortran":
        valid = sentinel.lower()[1:] == "$acc"
    else:
        valid = word == "acc"
    if valid:
        return None
    joined = f"{word[3:].lstrip('_')} {rest}".strip()
    if word.lower().startswith("acc") and _is_directive(joined, pos, language):
        rest = joined
    elif language != "fortran" and word == "omp" and rest.startswith("acc "):
        sentinel, rest = f"{sentinel} acc", rest[3:].lstrip()
    elif language != "fortran" and _resembles_acc(word) and _starts_as_directive(rest):
        rest = rest.lower() if rest.isupper() else rest
    elif not (_resembles_acc(word) and _is_directive(rest, pos, language)):
        if language == "fortran" or not _is_directive(f"{word} {rest}", pos, language):
            return None
        rest = f"{word} {rest}".strip()  # `#pragma parallel loop`
    return Diagnostic(
        "ignored-directive",
        "warning",
        pos._replace(column=len(indent) + 1),
        f"`{sentinel}` does not start a directive, so this line has no effect. "
        f"Did you mean `{right}`?",
        cures=(
            Cure(f"Write `{right}`", (Edit(pos.file, pos.line, 1, (f"{indent}{right} {rest}",)),)),
        ),
    )


def check_continuation(text: str, following: str, pos: Pos, language: Language) -> None:
    """Refuses a C directive whose clauses go on, with no backslash, on the `following` line."""
    first = re.match(r"\s*,?\s*(\w+)", following)
    if not first or first[1] in ("if", "do", "for"):
        return
    if _is_directive(f"{text} {following}", pos, language):
        message = f"The next line goes on with `{first[1]}`, so this one must end with `\\`."
        raise refuse(pos, f"{message} Nothing may follow that, not even a comment.", code="syntax")


def _starts_as_directive(text: str) -> bool:
    first = re.split(r"\W", text.lower())[0]
    return bool(
        difflib.get_close_matches(first, [name.split()[0] for name in ALLOWED], cutoff=0.75)
    )


def _is_directive(text: str, pos: Pos, language: Language) -> bool:
    text = re.split(r"!" if language == "fortran" else r"//|/\*", text)[0].rstrip("\\& \t")
    try:
        # PGI's `region` is also an editor's pragma, so the old names do not count.
        notes: list[Diagnostic] = []
        parse(text, pos, language, notes)
    except BuildError:
        return False
    return not text.lstrip().startswith("region")
