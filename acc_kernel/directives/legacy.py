"""The spellings of the PGI Accelerator model and of OpenACC 1.0 and 2.0, and today's for them."""

from __future__ import annotations

import re
from dataclasses import replace

from ..diagnostics import Cure, Diagnostic, Edit
from ..ir.clause_table import MODERN_NAMES
from ..ir.directives import Directive

DIRECTIVES = {
    "region": "kernels",
    "region do": "kernels loop",
    "region for": "kernels loop",
    "region loop": "kernels loop",
    "data region": "data",
    "do": "loop",
    "for": "loop",
    "kernels do": "kernels loop",
    "kernels for": "kernels loop",
    "parallel do": "parallel loop",
    "parallel for": "parallel loop",
}
# On a loop. The old names that mean the same on every directive are in `ir/clause_table.py`.
_LOOP_CLAUSES = {"parallel": "gang", "host": "seq"}
# Tuning hints that never change a program's results.
HINTS = ("unroll", "shortloop", "width")


def modern_clause(directive: str, clause: str) -> str:
    if directive.endswith("loop") and clause in _LOOP_CLAUSES:
        return _LOOP_CLAUSES[clause]
    if clause == "local" and directive in ("data", "declare"):
        return "create"
    return MODERN_NAMES.get(clause, clause)


def is_kept(directive: str, clause: str) -> bool:
    """Whether this is an old clause that no single one of today's replaces.

    Binding turns `local` into `private` or `create`. Under `kernel`, inner loops run in sequence.
    """
    if clause == "kernel":
        return directive.endswith("loop")
    return clause == "local" and directive.startswith(("kernels", "parallel"))


def respelled(directive: Directive, text: str, fortran: bool) -> Edit:
    """The edit that gives a directive this text."""
    pos = directive.pos
    sentinel = "!$acc " if fortran else "#pragma acc "
    line = " " * (pos.column - 1 - len(sentinel)) + sentinel + text
    old_lines = 0 if directive.implied else max(directive.last_line - pos.line, 0) + 1
    return Edit(pos.file, pos.line, old_lines, (line,))


def advice(directive: Directive, renamed: dict[str, str], fortran: bool) -> Diagnostic:
    """`renamed` maps old spellings to today's, or to "" where the clause is to go."""
    text, parts = directive.text, []
    for old, new in renamed.items():
        # A variable may have a clause's name, so only words outside parentheses are replaced.
        pattern = r"\b" + old.replace(" ", r"\s*") + r"\b" + ("" if new else r"(\s*\([^()]*\))?")
        for found in reversed(list(re.finditer(pattern, text, re.IGNORECASE))):
            if text.count("(", 0, found.start()) == text.count(")", 0, found.start()):
                text = text[: found.start()] + new + text[found.end() :]
        if old == "kernel":
            parts.append("`kernel` is now `seq` on each loop inside this one")
        elif old == "local" and new == old:
            parts.append("`local` is now `private` for a scalar and `create` for an array")
        else:
            parts.append(f"`{old}` is now `{new}`" if new else f"`{old}` has no effect")
    text = " ".join(text.split())
    note = Diagnostic(
        "legacy-directive", "advice", directive.pos, f"An old spelling: {'; '.join(parts)}."
    )
    if text == " ".join(directive.text.split()):
        return note
    return replace(note, cures=(Cure(f"Write `{text}`", (respelled(directive, text, fortran),)),))
