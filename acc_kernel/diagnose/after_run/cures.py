"""The runtime's cures as edits of the user's own lines, which it has never seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...codes import Remedy
from ...diagnostics import Cure, Diagnostic
from ...ir.program import Unit
from ...settings import Settings
from ...wording import Facts, place, plain_cure, worded
from ..causes import is_in_do_concurrent, with_cause
from ..data.absent import attaching_cure, with_data_cures
from ..data.boundaries import boundary_cure
from ..data.copies import Mention
from ..data.placing import names, procedure_at
from ..data.updates import update_cures
from ..data.warnings import DataWarnings
from ..data.widening import widening_cure
from ..edits import Editor

_OUTSIDE = ("range-outside", "element-outside", "partly-present")


def with_edits(
    found: Diagnostic,
    facts: Facts,
    units: Sequence[Unit],
    settings: Settings,
    sources: Mapping[str, str],
) -> Diagnostic:
    """New directives are written in the manner of one that the finding points at."""
    if is_in_do_concurrent(facts, units, sources):
        found = replace(found, message=worded({**facts, "concurrent": "1"}).message)
    if explained := with_cause(found, facts, units, sources):
        return explained
    if facts["kind"] in ("not-present", "unknown-size"):
        if cured := with_data_cures(found, facts, units, sources):
            return cured
    if facts["kind"] == "not-attached" and (attaching := attaching_cure(facts, units, sources)):
        return replace(found, cures=(attaching, *found.cures))
    if facts["kind"] in _OUTSIDE and (wider := widening_cure(facts, units, settings, sources)):
        return replace(found, cures=(wider, found.cures[-1]))
    updates, part = update_cures(facts, units, sources), boundary_cure(facts, units, sources)
    if part and all(part.edits[0].lines != update.edits[0].lines for update in updates):
        updates.insert(0 if "kernels_write" in facts else len(updates), part)
    if updates:
        return replace(found, cures=tuple(updates))
    lines = {pos[:2] for pos in (found.pos, *(related.pos for related in found.related))}
    sites = [(s.directive, u) for u in units for s in u.sites if s.directive.pos[:2] in lines]
    if not sites:
        return found
    like, unit = sites[0]
    warnings = DataWarnings(Editor(sources, unit.language, like), unit.language)

    def cure(remedy: Remedy, facts: Facts) -> Cure | None:
        if "{section}" in remedy.add:
            return _with_own_section(remedy, facts, units, warnings)
        mentions = (
            Mention(directive, clause, operand)
            for directive, _ in sites
            if directive.pos[:2] == place(facts, remedy.copy_at)[:2]
            for clause in directive.clauses
            for operand in clause.operands
            if names(operand, facts.get(f"{remedy.copy_at}_name", found.variable))
        )
        return warnings.cure(remedy, facts, mentions) or plain_cure(remedy, facts)

    return replace(found, cures=worded(facts, cure).cures)


def _with_own_section(
    remedy: Remedy, facts: Facts, units: Sequence[Unit], warnings: DataWarnings
) -> Cure | None:
    """The runtime's section has this run's numbers, so with no other the cure is a sentence."""
    if "unmapped.file" in facts:
        return None  # nothing is left on the device to update
    before, name = place(facts, "before"), facts.get("mapped_name", "")
    own = procedure_at(before, units)
    if own and own == procedure_at(place(facts, "mapped"), units):
        if section := own.operand(name, before):
            return warnings.cure(remedy, {**facts, "section": section}, ())
    plain = plain_cure(remedy, facts)
    return plain and Cure(plain.title)
