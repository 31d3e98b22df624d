"""After a run: the cures for what the runtime found, one warning for each fault, and silence."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...codes import FOUND_TWICE
from ...diagnostics import Cure, Diagnostic
from .ignored import unsilenced

if TYPE_CHECKING:
    from ...ir.program import Unit
    from ...settings import Settings

_UPDATE = re.compile(r"\b(acc|target) update\b")


def completed(
    diagnostics: Sequence[Diagnostic],
    units: Sequence[Unit],
    settings: Settings,
    sources: Mapping[str, str],
) -> list[Diagnostic]:
    """Only a finding of the runtime has evidence, and only then is the analysis imported."""
    found = []
    for diagnostic in diagnostics:
        facts = json.loads(diagnostic.evidence or "{}")
        diagnostic = replace(diagnostic, evidence="")
        if "symbol" in facts:
            from .evidence import explained

            found += explained(diagnostic, facts, units, settings)
        elif facts and diagnostic.cures:
            from .cures import with_edits

            found.append(with_edits(diagnostic, facts, units, settings, sources))
        else:
            found.append(diagnostic)
    return [_with_proved_edits(each) for each in unsilenced(_once_each(found), sources)]


def _with_proved_edits(diagnostic: Diagnostic) -> Diagnostic:
    """The other cures' edits wait for a trial.

    A new `update` is never proved right: it may overwrite elements that are newer where it lands.
    """

    def offered(cure: Cure) -> Cure:
        added = (line for edit in cure.edits if not edit.remove for line in edit.lines)
        overwrites = diagnostic.severity != "advice" and any(map(_UPDATE.search, added))
        if cure.edits and (cure.condition or overwrites):
            return replace(cure, edits=(), untried=cure.edits)
        return cure

    return replace(diagnostic, cures=tuple(map(offered, diagnostic.cures)))


def news(found: Sequence[Diagnostic], known: Sequence[Diagnostic]) -> list[Diagnostic]:
    """Those of another run's findings that are about no fault that is `known`."""
    faults = [d for d in known if d.severity in ("warning", "error")]
    return [
        d
        for d in found
        if not any(
            (d.code, d.variable) == (other.code, other.variable) and _is_same_fault(d, other)
            for other in faults
        )
    ]


def _once_each(diagnostics: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """Analysis and the run may find the same fault. The first has the better cures."""
    given: dict[tuple[str, str | None], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        earlier = given.setdefault((diagnostic.code, diagnostic.variable), [])
        if diagnostic.code in FOUND_TWICE and diagnostic.severity == "warning":
            if any(_is_same_fault(diagnostic, other) for other in earlier):
                continue
        earlier.append(diagnostic)
        yield diagnostic


def _is_same_fault(a: Diagnostic, b: Diagnostic) -> bool:
    mine, theirs = ({pos[:2] for pos in (d.pos, *(r.pos for r in d.related))} for d in (a, b))
    return a.pos[:2] in theirs or b.pos[:2] in mine or (a.code != "race" and bool(mine & theirs))
