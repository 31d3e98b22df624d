"""Translate one file: declare its program units, then walk each."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby

from ...diagnostics import BuildError, Diagnostic, Pos, refuse
from ...ir.directives import Directive
from ...ir.program import Unit
from .. import openmp
from ..outlines import Plain, add_outlines
from ..request import Request
from . import (
    device_data,
    expressions,  # noqa: F401  (first, since the lowering modules import each other)
)
from .concurrent import rewrite_loops
from .constructs import read_declaratives
from .declarations import PROCEDURES, UNITS
from .globals import Globals
from .hosttext import HostText
from .intrinsics import HOST_ONLY
from .modules import Modules
from .outline import outline
from .preprocess import physical_lines
from .reader import Statement, read
from .routines import Program
from .scopes import ScopingUnit
from .sites import Walker
from .syntax import Item, Source


def translate(request: Request) -> Unit:
    unit = Unit(request.name, "fortran", "")
    statements = read(physical_lines(request, unit), request, unit.diagnostics)
    statements = _without_redundant_openmp(statements, unit.diagnostics)
    host = HostText(statements)
    try:
        _translate(request, unit, Source(statements), host)
    except RecursionError:
        message = "A statement is too long, or constructs nest too deeply, to be translated."
        raise refuse(Pos(request.name, 0), message, code="limit") from None
    unit.host_text = host.render()
    unit.diagnostics = list(dict.fromkeys(unit.diagnostics))
    openmp.review(unit, request.shares_memory)
    return unit


def summarise(request: Request) -> None:
    """Write the summaries of a file whose directives are ignored: regions may use its modules."""
    unit = Unit(request.name, "fortran", "")
    statements = read(physical_lines(request, unit), request, [])
    modules = Modules(request, unit)
    for item in Source([s for s in statements if not s.chunk.sentinel]).units():
        if item.kind in ("module", "submodule"):
            modules.write_summary(modules.declare(item))


def sequential_unit(request: Request) -> Unit:
    """A file whose directives are ignored, with `do concurrent` as the host's compiler reads it."""
    unit = Unit(request.name, "fortran", "")
    statements = read(physical_lines(request, unit), request, [])
    host, modules = HostText(statements), Modules(request, unit)
    units = [modules.declare(item) for item in Source(statements).units() if item.kind in UNITS]
    _rewrite_concurrent_loops([inner for scope in units for inner in _with_contained(scope)], host)
    unit.host_text = host.render()
    return unit


def _rewrite_concurrent_loops(scopes: list[ScopingUnit], host: HostText) -> None:
    for scope in scopes:
        assert scope.item
        rewrite_loops(scope, scope.item.body[scope.first_action :], host)


def _without_redundant_openmp(
    statements: list[Statement], notes: list[Diagnostic]
) -> list[Statement]:
    groups = groupby(enumerate(statements), lambda pair: bool(pair[1].chunk.sentinel))
    runs = [
        [openmp.Written(s.chunk.sentinel, s.text, s.pos, row) for row, s in group]
        for are_directives, group in groups
        if are_directives
    ]
    ignored = openmp.redundant_openmp(runs, notes)
    return [statement for row, statement in enumerate(statements) if row not in ignored]


def _translate(request: Request, unit: Unit, source: Source, host: HostText) -> None:
    lines = (f"!$omp {s.text}" for s in source.statements if s.chunk.sentinel == "omp")
    program = Program(request, unit, source, openmp.wanted("\n".join(lines)))
    modules = Modules(request, unit)
    units = [modules.declare(item) for item in source.units() if item.kind in UNITS]
    unit.has_main = any(scope.kind == "program" for scope in units)
    scopes = [inner for scope in units for inner in _with_contained(scope)]
    program.externals = {scope.name.lower(): scope for scope in units if scope.kind in PROCEDURES}
    program.bodies = {program.link_name(s): s for s in scopes if s.kind in PROCEDURES}
    interfaces = [body for scope in scopes for body in scope.interfaces]
    for scope in (*scopes, *interfaces):
        read_declaratives(program, scope)
        for directive in (d for d in scope.directives if d.name == "routine"):
            _note_routine(program, scope, directive)
    if "-D_CUDA" in request.flags:
        device_data.declare_for_host(scopes, host)
    shared = Globals(program, host)
    with_sites, plain = set(), {}
    for scope in scopes:
        assert scope.item
        if scope.is_module:
            shared.declare(scope)
            continue
        count = len(unit.sites)
        walker = Walker(program, host, scope, _declares_around(program, scope))
        walker.procedure(scope.item)
        program.declares[scope] = [site.directive for site in walker.declares]
        if len(unit.sites) > count:
            with_sites.add(scope)
            unit.outlines.append(outline(walker, scope.item))
        else:
            rows = source.statements[scope.item.row + 1 : scope.item.last_row]
            words = set(re.findall(r"\w+", " ".join(row.text for row in rows).lower()))
            plain[scope.name.lower()] = Plain(words, partial(outline, walker, scope.item))
    _lower_routines(program, with_sites)
    shared.locate()
    called = re.findall(r"\bcall\s+(\w+)", "\n".join(s.text for s in source.statements).lower())
    own = {scope.name.lower() for scope in scopes}
    foreign = set(called).difference(own, HOST_ONLY)
    add_outlines(unit.outlines, plain, foreign, request.all_outlines)
    for row, statement in enumerate(source.statements):
        if (known := program.markers.parsed.get((statement, False))) and known.name != "wait":
            host.texts[row] = ""
    _rewrite_concurrent_loops(scopes, host)
    program.markers.check_all_read(
        [Item(source, None, r, r) for r in range(len(source.statements))]
    )
    for scope in (s for s in units if s.is_module):
        modules.write_summary(scope)


def _with_contained(scope: ScopingUnit) -> Iterator[ScopingUnit]:
    yield scope
    for procedure in scope.contained:
        yield from _with_contained(procedure)


def _declares_around(program: Program, scope: ScopingUnit) -> tuple[Directive, ...]:
    return tuple(d for host in list(scope.outward())[:0:-1] for d in program.declares.get(host, ()))


def _note_routine(program: Program, scope: ScopingUnit, directive: Directive) -> None:
    def link_name(name: str) -> str:
        symbol = scope.find(name)
        own = scope if name == scope.name.lower() and scope.kind in PROCEDURES else None
        procedure = own or (symbol and symbol.procedure) or program.externals.get(name)
        return program.link_name(procedure) if procedure else f"{name}_"

    if directive.target is None and scope.kind not in PROCEDURES:
        message = "Outside a procedure, `routine` needs a name, as in `routine(f) seq`."
        raise refuse(directive.pos, message, code="syntax")
    name = link_name(directive.target or scope.name.lower())
    if name not in program.directives or program.bodies.get(name) is scope:
        program.directives[name] = directive
    if bind := directive.get("bind"):
        target, is_symbol = bind.words[0], bind.words[-1] == "string"
        is_ours = link_name(target.lower()) in program.bodies
        program.unit.binds[name] = (
            target if is_symbol and not is_ours else link_name(target.lower())
        )


def _lower_routines(program: Program, with_sites: set[ScopingUnit]) -> None:
    """Lower the procedures that have a `routine` directive.

    In a file without a main program, also lower any that another file may call.
    """
    unit = program.unit
    for name, scope in program.bodies.items():
        if any(dummy.has_assumed_length for dummy in scope.dummies):
            continue  # only a call gives the lengths
        if name in unit.binds.values() or (name in program.directives and name not in unit.binds):
            host = scope.parent if scope.is_internal else None
            if not (host and program.link_name(host) in program.directives):
                program.require(scope)
        elif not unit.has_main and not scope.is_internal and scope not in with_sites:
            with suppress(BuildError):
                program.require(scope)
    for scope, directive in program.orphans:
        if not any(name.startswith(program.link_name(scope)) for name in program.started):
            message = (
                f"This `{directive.name}` is in no compute region and no `routine`, so it has no "
                "effect: the host runs these statements."
            )
            unit.diagnostics.append(
                Diagnostic("ignored-directive", "warning", directive.pos, message)
            )
