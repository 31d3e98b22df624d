"""From the text of a C file to its unit."""

from __future__ import annotations

import re
from bisect import bisect_right

from ... import ir
from ...diagnostics import BuildError, Diagnostic, Pos, refuse
from ...emit.glue_c import Glue
from ...ir.program import Capture, Global, Unit
from ..request import Request
from . import routines
from .file import File
from .preprocess import preprocess
from .sites import DEVICE_ONLY, Host

_MOST_ERRORS = 20


def translate(request: Request) -> Unit:
    try:
        return _translate(request)
    except RecursionError:
        message = "The statements or expressions of this file are nested too deeply."
        raise refuse(Pos(request.name, 0), message, code="limit") from None


def _translate(request: Request) -> Unit:
    source = preprocess(request, "c")
    file = File(source, request.symbol_prefix)
    unit = Unit(request.name, "c", "", dependencies=source.dependencies, sources=source.files)
    host = Host(file, unit, Glue(source.text, "c"))
    _find_sites(host)
    try:
        routines.lower_all(file, unit)
    except BuildError as error:
        host.errors += error.diagnostics
    if host.errors:
        raise BuildError(*list(dict.fromkeys(host.errors))[:_MOST_ERRORS])
    _provide_globals(host)
    _remove_pragmas(host)
    unit.host_text = host.glue.result()
    unit.has_main = "main" in file.definitions
    unit.diagnostics = list(dict.fromkeys(source.notes))
    return unit


def _find_sites(host: Host) -> None:
    own = [declaration for declaration in host.file.declarations if not declaration.library]
    for at, declaration in enumerate(own):
        try:
            if declaration.tokens[0].text[0] == "#":
                following = next((own[i] for i in range(at + 1, len(own)) if own[i].names), None)
                host.at_file_scope(declaration.tokens[0], following)
            elif inside := [token for token in declaration.tokens if token.text[0] == "#"]:
                raise refuse(inside[0].pos, "A directive cannot stand inside a declaration.")
            elif declaration.names and any(token.text[0] == "#" for token in declaration.body):
                host.function(declaration)
        except BuildError as error:
            host.errors += error.diagnostics


def _provide_globals(host: Host) -> None:
    declared = {
        operand.root
        for directive in host.declares
        for clause in directive.clauses
        for operand in clause.operands
    }
    for routine in host.unit.routines.values():
        for var in ir.free_variables(routine):
            if var.link_name and var.link_name not in host.unit.globals:
                symbol = f"{host.file.prefix}_global{len(host.unit.globals)}"
                used = Global(symbol, Capture(var, var.name), var.name in declared)
                host.unit.globals[var.link_name] = used
                host.glue.provide(used)


def _remove_pragmas(host: Host) -> None:
    """Take out the directives that have no glue, and the pragmas that glue would displace."""
    source = host.file.source
    starts = [start for start, _ in host.regions]
    for pragma in source.pragmas.values():
        directive = pragma.directive
        if pragma.start in host.placed:
            continue
        at = bisect_right(starts, pragma.start)
        in_region = at > 0 and pragma.start < host.regions[at - 1][1]
        # A loop's own pragma, such as `omp parallel for`, must stand right before its `for`.
        displaced = at < len(starts) and re.fullmatch(
            r"#pragma (omp (parallel )?(for|simd|loop)|GCC (ivdep|unroll))\b.*\s*(# .*\s*)*",
            source.text[pragma.start : starts[at]],
        )
        if directive or in_region or displaced:
            host.glue.replace(pragma.start, pragma.end)
        if directive and directive.name in DEVICE_ONLY and directive not in host.file.lowered:
            hint = " Did you mean `parallel loop`?" if directive.name == "loop" else ""
            message = (
                f"`{directive.name}` has no effect here, outside any compute region or routine."
            )
            source.notes.append(
                Diagnostic("ignored-directive", "warning", directive.pos, message + hint)
            )
