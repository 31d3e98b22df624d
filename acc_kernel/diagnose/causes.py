"""The causes behind some of the runtime's findings, which only the host's outlines can show.

The runtime sees that `x` is absent. That `x` is a temporary copy of the caller's `f(2,:)`, so that
putting it on the device would be no cure, is in the text of the call.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from .. import ir
from ..diagnostics import Cure, Diagnostic, Edit, Related
from ..ir.directives import DATA_CLAUSES
from ..ir.host import Invoke, Use, flattened
from ..ir.program import Unit
from ..wording import Facts, place
from .data.placing import Procedure, names, procedure_at
from .edits import Editor


def with_cause(
    found: Diagnostic, facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]
) -> Diagnostic | None:
    """The finding with its cause and the cures for that, or None if no cause is known."""
    if not (own := procedure_at(found.pos, units)):
        return None
    match facts["kind"]:
        case "not-present" if own.unit.language == "fortran":
            return _temporary(found, own, units)
        case "partly-present" if own.unit.language == "fortran":
            return _larger_dummy(found, facts, own, units)
        case "freed-while-mapped":
            return _freed_first(found, facts, units, sources)
    return None


def is_in_do_concurrent(facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]) -> bool:
    """Whether the host's part in a stale value is in such a loop, which `-stdpar` would offload."""
    pos = place(facts, "here" if facts["kind"] == "stale-host" else "writer")
    if not (own := procedure_at(pos, units)) or own.unit.language != "fortran":
        return False
    lines = sources.get(pos.file, "").split("\n")[own.extent(pos)[0] - 1 : pos.line]
    return any(re.search(r"(?i)^[^!]*\bdo\s+concurrent\b", line) for line in lines)


def _dummy(own: Procedure, name: str | None) -> int | None:
    numbered = enumerate(own.outline.parameters)
    return next(
        (at for at, var in numbered if var and var.name.lower() == (name or "").lower()), None
    )


def _arguments(own: Procedure, units: Sequence[Unit]) -> Iterator[Use]:
    """The variables that are lent to the procedure, at all its calls."""
    for outline in (outline for unit in units for outline in unit.outlines):
        steps = list(flattened(outline.steps))
        calls = {s.pos[:2] for s in steps if isinstance(s, Invoke) and s.name == own.outline.name}
        yield from (
            s for s in steps if isinstance(s, Use) and s.mode == "lend" and s.pos[:2] in calls
        )


def _has_gaps(use: Use) -> bool:
    """Whether it is a section such as `f(2,:)`, in which a range follows a single subscript."""
    ranges = [s is None or (isinstance(s, ir.Ref) and s.var.synthetic) for s in use.subscripts]
    return ranges != sorted(ranges, reverse=True)


def _temporary(found: Diagnostic, own: Procedure, units: Sequence[Unit]) -> Diagnostic | None:
    name, section = found.variable, next(filter(_has_gaps, _arguments(own, units)), None)
    if _dummy(own, name) is None or section is None:
        return None
    whole = section.var.name
    message = (
        f"{found.message} Line {section.pos.line} passes a section of `{whole}` that has gaps. For "
        f"a dummy of explicit shape the host makes a temporary copy of it, which is not `{whole}`, "
        f"even if `{whole}` is present."
    )
    related = Related(section.pos, f"The section of `{whole}` is passed here.")
    cures = (
        Cure(f"Declare `{name}` with assumed shape, as `{name}(:)`"),
        Cure(f"Pass all of `{whole}`"),
    )
    return replace(found, message=message, related=(*found.related, related), cures=cures)


def _larger_dummy(
    found: Diagnostic, facts: Facts, own: Procedure, units: Sequence[Unit]
) -> Diagnostic | None:
    mapped, name, actual = place(facts, "mapped"), found.variable, facts.get("mapped_name")
    sites = (s for unit in units for s in unit.sites if s.directive.pos[:2] == mapped[:2])
    operands = (o for s in sites for o in s.directive.operands(*DATA_CLAUSES) if names(o, actual))
    is_whole = any(operand.text == operand.base for operand in operands)
    if not is_whole or _dummy(own, name) is None or "freed.file" in facts:
        return None
    message = (
        f"`{facts['wanted']}` is {facts['missing']} larger than its argument: all of `{actual}` is "
        f"on the device, and that is only `{facts['section']}`."
    )
    cure = Cure(f"Correct the bounds of the dummy `{name}`, or the sizes that the call passes")
    return replace(found, message=message, cures=(cure,))


def _freed_first(
    found: Diagnostic, facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]
) -> Diagnostic | None:
    """The `exit data` comes too late, or is missing."""
    freed, name = place(facts, "freed"), found.variable or ""
    own = procedure_at(freed, units)
    if "structured" in facts or not own or not own.sites:
        return None
    editor = Editor(sources, own.unit.language, own.sites[0].directive)
    start = editor.statement_start(freed)
    for site in own.sites:
        late, operands = site.directive, site.directive.operands("delete", "copyout")
        if late.name == "exit data" and late.pos.line > freed.line:
            if any(names(operand, name) for operand in operands):
                lines = max(late.last_line, late.pos.line) - late.pos.line + 1
                edits = editor.before(start, late.text), Edit(*late.pos[:2], lines, ())
                title = f"Move the `exit data` of line {late.pos.line} above line {start.line}"
                return replace(found, cures=(Cure(title, edits),))
    if editor.like.openmp or not (text := own.operand(name, freed)):
        return None
    added = f"exit data delete({text})"
    return replace(found, cures=(Cure(f"Add `{added}`", (editor.before(start, added),)),))
