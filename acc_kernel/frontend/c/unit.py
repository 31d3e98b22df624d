"""From the text of a C file to its unit."""

from __future__ import annotations

from ... import ir
from ...diagnostics import BuildError, too_deep
from ...ir.program import Capture, Global, Unit
from .. import openmp
from ..cfamily.glue import Glue
from ..cfamily.pragmas import remove_pragmas
from ..cfamily.preprocess import preprocess
from ..request import Request
from . import routines
from .file import File
from .sites import Host

_MOST_ERRORS = 20


def translate(request: Request) -> Unit:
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
    _keep_inline_functions(host)
    remove_pragmas(source, host.glue, host.placed, host.regions, file.lowered)
    unit.host_text = host.glue.result()
    unit.has_main = "main" in file.definitions
    unit.diagnostics = list(dict.fromkeys(source.notes))
    openmp.review(unit, request.shares_memory)
    return unit


def _find_sites(host: Host) -> None:
    own = [declaration for declaration in host.file.declarations if not declaration.library]
    for at, declaration in enumerate(own):
        try:
            if declaration.tokens[0].text[0] == "#":
                following = next((own[i] for i in range(at + 1, len(own)) if own[i].names), None)
                host.at_file_scope(declaration.tokens[0], following)
            else:
                host.declaration(declaration)
        except BuildError as error:
            host.errors += error.diagnostics
        except RecursionError:
            raise too_deep(declaration.tokens[0].pos) from None


def _keep_inline_functions(host: Host) -> None:
    """A function that is only `inline` links with NVIDIA's compiler; with GCC, only if inlined."""
    file = host.file
    for name in file.definitions if file.source.standard_inline else ():
        declared = file.declarations_of(name)
        if all(
            each.says("inline") and not (each.library or each.says("static") or each.says("extern"))
            for each in declared
        ):
            for word in (t for each in declared for t in each.tokens if t.text == "inline"):
                host.glue.replace(word.start, word.end, "static inline")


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
