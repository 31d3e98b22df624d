"""After a run: the cures for what the runtime found, one warning for each fault, and silence."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic
from .ignored import unsilenced

if TYPE_CHECKING:
    from ...ir.program import Unit
    from ...settings import Settings

_FOUND_TWICE = (
    *("race", "stale-host", "stale-device", "uninitialized-device"),
    *("out-of-bounds", "async-hazard", "not-present"),
)


def completed(
    diagnostics: Sequence[Diagnostic],
    units: Sequence[Unit],
    settings: Settings,
    sources: Mapping[str, str],
) -> list[Diagnostic]:
    found = list(diagnostics)
    if any(diagnostic.evidence for diagnostic in found):
        from .evidence import explained

        found = [
            replace(each, evidence="") for d in found for each in explained(d, units, settings)
        ]
    found = unsilenced(_once_each(found), sources)
    if any(map(_is_about_data, found)):
        from .cures import with_edits

        found = [with_edits(d, units, sources) if _is_about_data(d) else d for d in found]
    return found


def _is_about_data(diagnostic: Diagnostic) -> bool:
    """Analysis gives its own warnings their edits; only they know columns."""
    codes = ("stale-host", "uninitialized-device", "async-hazard")
    return diagnostic.code in codes and not any(r.pos.column for r in diagnostic.related)


def _once_each(diagnostics: Sequence[Diagnostic]) -> Iterator[Diagnostic]:
    """Analysis and the run may find the same fault. The first has the better cures."""
    given: dict[tuple[str, str | None], list[Diagnostic]] = {}
    for diagnostic in diagnostics:
        earlier = given.setdefault((diagnostic.code, diagnostic.variable), [])
        if diagnostic.code in _FOUND_TWICE and diagnostic.severity == "warning":
            if any(_is_same_fault(diagnostic, other) for other in earlier):
                continue
        earlier.append(diagnostic)
        yield diagnostic


def _is_same_fault(a: Diagnostic, b: Diagnostic) -> bool:
    mine, theirs = ({pos[:2] for pos in (d.pos, *(r.pos for r in d.related))} for d in (a, b))
    return a.pos[:2] in theirs or b.pos[:2] in mine or (a.code != "race" and bool(mine & theirs))
