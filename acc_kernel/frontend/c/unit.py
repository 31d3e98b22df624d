"""From the text of a C file to its unit."""

from __future__ import annotations

from ...diagnostics import BuildError, too_deep
from ...ir.program import Capture, Unit
from ..cfamily.glue import Glue
from ..cfamily.pragmas import remove_pragmas
from ..cfamily.preprocess import preprocess
from ..cfamily.sites import Sites
from ..request import Request
from . import routines
from .file import File
from .sites import Host


def translate(request: Request) -> Unit:
    source = preprocess(request, "c")
    file = File(source, request.symbol_prefix)
    unit = Unit(request.name, "c", "", dependencies=source.dependencies, sources=source.files)
    sites = Sites(unit, file.prefix, source.notes)
    host = Host(file, sites, Glue(source.text, "c"))
    _find_sites(host)
    with sites.collecting_errors():
        routines.lower_all(file, unit)
    sites.raise_errors()
    host.outline_others(request.all_outlines)
    sites.provide_globals(host.glue, lambda var: Capture(var, var.name))
    _keep_inline_functions(host)
    remove_pragmas(source, host.glue, host.placed, host.regions, file.lowered)
    return sites.finish(host.glue.result(), "main" in file.definitions, request.shares_memory)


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
            host.sites.errors += error.diagnostics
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
