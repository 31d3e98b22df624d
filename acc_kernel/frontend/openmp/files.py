"""What OpenMP means for a whole file."""

from __future__ import annotations

import re
from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError, Diagnostic, refuse
from ...directives.spelling import spelled
from ...ir import intrinsics
from ...ir.calls import reachable
from ...ir.directives import Clause, Directive, Operand
from ...ir.program import Site, Unit
from . import blocks, threads
from .clauses import loop_directives, loops_in, with_clauses, without
from .regions import with_levels

_SENTINEL = r"(?im)^[ \t]*(?:#[ \t]*pragma[ \t]+|[!c*]\$)omp[ \t]+"
_TARGET = re.compile(_SENTINEL + r"(?:begin\s+)?(?:declare\s*)?target")
_HOST_THREADS = re.compile(_SENTINEL + r"(parallel|task(?!wait))")
_HOST_DEPENDS = re.compile(_SENTINEL + r"task\b.*\bdepend")
_SHARED_MEMORY = re.compile(_SENTINEL + r"requires\b.*\bunified_shared_memory.*")


def wanted(text: str) -> bool:
    """Whether a file uses OpenMP for a device. If not, its OpenMP is the host compiler's."""
    return bool(_TARGET.search(text))


def declared(directive: Directive, name: str, is_procedure: bool) -> Directive:
    """What `declare target` means for one name."""
    if is_procedure:
        return replace(
            directive, name="routine", target=name, clauses=(Clause("seq", directive.pos),)
        )
    linked = any(operand.root == name for operand in directive.operands("link"))
    operand = Operand(name, name, name, directive.pos)
    clause = Clause("link" if linked else "copyin", directive.pos, operands=(operand,))
    return replace(directive, name="declare", clauses=(clause,))


def review(unit: Unit, shares_memory: bool) -> None:
    """Settle what concerns a whole file, and add the OpenACC equivalent of each directive."""
    for name, routine in list(unit.routines.items()):
        try:
            unit.routines[name] = _settled(routine)
        except BuildError:
            if routine in _needed_routines(unit):
                raise
            del unit.routines[name]  # it was lowered in case another file's region calls it
    sites = [site for site in unit.sites if site.directive.openmp]
    if not sites:
        return
    unit.host_text, required = _SHARED_MEMORY.subn("", unit.host_text)  # GCC would refuse it
    if required and not shares_memory:
        message = "This file `requires unified_shared_memory`. Run it with `--managed`."
        raise refuse(sites[0].directive.pos, message)
    for site in sites:
        if site.directive.get("depend") and _HOST_DEPENDS.search(unit.host_text):
            raise refuse(
                site.directive.pos, "`depend` between host and target tasks is not supported."
            )
    if _HOST_THREADS.search(unit.host_text):
        # Their barriers wait for deferred target tasks, and the host's OpenMP knows none of ours.
        changed = unit.with_sites({site: _undeferred(site) for site in sites})
        unit.sites, unit.outlines = changed.sites, changed.outlines
    fortran = unit.language == "fortran"
    for site in unit.sites:
        loops = loop_directives(site.body) if site.body else []
        for directive in dict.fromkeys([site.directive, *loops]):
            if directive.openmp:
                text = ("!$acc " if fortran else "#pragma acc ") + spelled(directive, fortran)
                note = Diagnostic(
                    "openacc-equivalent", "note", directive.pos, f"In OpenACC: `{text}`"
                )
                unit.diagnostics.append(note)


def _settled(routine: ir.Routine) -> ir.Routine:
    for call in ir.find(routine, ir.Intrinsic):
        if call.name in intrinsics.PLACES:
            message = f"Call `{call.name}` in the `target` region, and pass its value here."
            raise refuse(call.pos, message)
    for critical in blocks.criticals(routine):
        message = "On the device, `critical` must stand in the `target` region's own text."
        raise refuse(critical.pos, message)
    if any(isinstance(n, blocks.Construct) for n in ir.walk(routine)) or loops_in(routine):
        return replace(routine, body=with_levels(threads.dissolved(routine.body, (), []), ()))
    return routine


def _needed_routines(unit: Unit) -> list[ir.Node]:
    """Those that have a directive, and all that they or the file's regions call."""
    known = unit.routines
    first: list[ir.Node] = [routine for routine in known.values() if routine.directive]
    first += [site.body for site in unit.sites if site.body]
    return reachable(
        first, lambda n: (known[c.name] for c in ir.find(n, ir.Call) if c.name in known)
    )


def _undeferred(site: Site) -> Site:
    return with_clauses(site, without(site.directive, "async").clauses)
