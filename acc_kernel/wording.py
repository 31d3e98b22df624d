"""Facts become a Diagnostic, in the words of the table in codes.py.

runtime/src/core/diagnostic.cpp fills the same templates for an executable that runs alone.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Mapping

from .codes import FINDINGS, SEVERITIES, Remedy
from .diagnostics import Cure, Diagnostic, Edit, Pos, Related

# The fields of one finding, with its `kind`. A place `p` is `p.file`, `p.line` and `p.column`.
# Where there are several such places, the next ones are `p+`, `p++` and so on.
Facts = Mapping[str, str]

_PART = re.compile(r"<([^>]*)>|\{([\w.]+)(\??)\}")


def facts_of(kind: str, **fields: str | bool | Pos | None) -> dict[str, str]:
    """A field that is false or empty is left out."""
    facts = {"kind": kind}
    for name, value in fields.items():
        if isinstance(value, Pos):
            facts |= {f"{name}.{key}": str(part) for key, part in value._asdict().items() if part}
        elif value:
            facts[name] = str(value)
    return facts


def place(facts: Facts, name: str) -> Pos:
    line, column = (int(facts.get(f"{name}.{key}", 0)) for key in ("line", "column"))
    return Pos(facts.get(f"{name}.file", ""), line, column)


def places(facts: Facts, name: str) -> list[Pos]:
    """All that have this name."""
    fields = (name + "+" * number for number in itertools.count())
    return [place(facts, f) for f in itertools.takewhile(lambda f: f"{f}.file" in facts, fields)]


def fill(template: str, facts: Facts) -> str | None:
    """Returns None if the template needs a field that is missing."""
    needed = (part[2] for part in _PART.finditer(template) if part[2])
    return _filled(template, facts) if all(name in facts for name in needed) else None


def _filled(template: str, facts: Facts) -> str:
    def text_of(part: re.Match[str]) -> str:
        if part[2]:
            return "" if part[3] else facts.get(part[2], "")
        choices = (fill(choice, facts) for choice in part[1].split("|"))
        return next((text for text in choices if text is not None), "")

    return _PART.sub(text_of, template)


def plain_cure(remedy: Remedy, facts: Facts) -> Cure | None:
    """The cure as far as it can be made without the user's text."""
    title, added = fill(remedy.title, facts), fill(remedy.add, facts)
    if title is None or added is None:
        return None
    before, line = place(facts, "before"), f"{facts.get('sentinel')} {added}"
    if added and before.line:
        return Cure(title or f"Add `{added}`", (Edit(before.file, before.line, 0, (line,)),))
    return Cure(f"{title}: `{line}`" if title and added else title or f"Add `{line}`")


def worded(facts: Facts, cure: Callable[[Remedy, Facts], Cure | None] = plain_cure) -> Diagnostic:
    """`cure` makes each of the finding's cures, or gives None for one that does not apply."""
    finding = FINDINGS[facts["kind"]]
    code, related = _filled(finding.code, facts), []
    for name, template in finding.related.items():
        while f"{name}.file" in facts:
            if (pos := place(facts, name)).line and (note := fill(template, facts)):
                related.append(Related(pos, note))
            name += "+"
    cures = tuple(filter(None, (cure(remedy, facts) for remedy in finding.remedies)))
    pos, message = place(facts, "here"), _filled(finding.message, facts)
    variable = facts.get("variable")
    return Diagnostic(code, SEVERITIES[code], pos, message, variable, tuple(related), cures)
