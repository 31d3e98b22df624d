"""The runtime's cures as edits of the user's own lines, which it has never seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...diagnostics import Cure, Diagnostic
from ...ir.program import Unit
from ..data.copies import Mention
from ..data.warnings import WITH_COPY_IN, WITH_COPY_OUT, DataWarnings
from ..edits import Editor

_CLAUSES = {"uninitialized-device": WITH_COPY_IN, "stale-host": WITH_COPY_OUT}


def with_edits(found: Diagnostic, units: Sequence[Unit], sources: Mapping[str, str]) -> Diagnostic:
    """For a warning with a related line that is a directive."""
    lines = [related.pos[:2] for related in found.related]
    sites = [(s, u.language) for u in units for s in u.sites if s.directive.pos[:2] in lines]
    if not sites or not found.cures:
        return found
    first, *others = found.cures
    for site, language in sites:
        editor = Editor(sources, language, site.directive)
        if first.edits:
            return replace(found, cures=(_between_statements(first, found, editor), *others))
        for clause in site.directive.clauses:
            for operand in (o for o in clause.operands if found.variable in (o.root, o.base)):
                mention, wording = (
                    Mention(site.directive, clause, operand),
                    DataWarnings(editor, language),
                )
                if cures := wording.moved(mention, _CLAUSES.get(found.code, {})):
                    return replace(found, cures=(*cures, *others))
    return found


def _between_statements(cure: Cure, found: Diagnostic, editor: Editor) -> Cure:
    """A host access may be the body of a loop, or in the middle of a statement."""
    edit, *others = cure.edits
    if others or edit.remove or edit.line != found.pos.line or editor.like.openmp:
        return cure
    start = editor.statement_start(found.pos)
    return replace(cure, edits=(editor.before(start, edit.lines[0].partition("acc ")[2]),))
