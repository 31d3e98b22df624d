"""The host's variables that a region changes, and that a host lambda has captured by reference.

    double s = 0;  auto add = [&](double x) { s += x; };

The lambda's `s` is lowered as a variable of its own, which the glue finds through the closure. A
region that changes either name must use one variable for both, and must give the host its value.
"""

from __future__ import annotations

from collections.abc import Mapping, Set
from dataclasses import replace

from ... import ir
from ...diagnostics import refuse
from ...ir.calls import exposed_places
from ...ir.loops import counters_in
from ...ir.program import Site
from .. import openmp
from . import routines
from .clang import Cursor
from .context import File


def with_shared_captures(site: Site, function: Cursor, file: File) -> Site:
    """`function` is the one that the site stands in."""
    used = [capture.var for capture in site.captures]
    if site.body is None or not any(var in file.by_reference for var in used):
        return site
    body, changed = site.body, _changed(site.body, file)
    names: dict[Cursor, list[ir.Var]] = {}
    for var in (var for var in used if var in file.by_reference):
        declaration = file.by_reference[var]
        own = file.variables.get(declaration.canonical)
        names.setdefault(declaration, [own] if own and own in used else []).append(var)
    kept: dict[ir.Var, ir.Var] = {}
    shared, named = [], site.directive.mentioned
    for declaration, (first, *others) in names.items():
        is_own = declaration.semantic_parent == function
        if changed.isdisjoint((first, *others)):
            is_restrict = isinstance(first.type, ir.Pointer) and first.type.restrict
            kept |= dict.fromkeys(others if is_own and is_restrict else (), first)
            continue
        if others and not is_own:
            message = (
                f"This region changes `{declaration.spelling}`, which several lambdas of another "
                "function have captured by reference. Pass it to them as an argument."
            )
            raise refuse(site.directive.pos, message, declaration.spelling)
        kept |= dict.fromkeys(others, first)
        if isinstance(first.type, ir.Scalar) and first not in named | counters_in(body):
            shared.append(first)
    if kept:
        body = _renamed(body, kept, file)
        captures = tuple(file.captures[var] for var in routines.from_host(body, file))
        site = replace(site, body=body, captures=captures)
    added = openmp.clause_of("copy", site, shared)
    return openmp.with_clauses(site, (*site.directive.clauses, *added))


def _changed(body: ir.Block, file: File) -> Set[ir.Var]:
    known = file.unit.routines
    places = (
        place
        for code in (body, *(known[name] for name in file.outer))
        for place in exposed_places(code, known)
    )
    return counters_in(body) | {
        place.var
        for place in places
        if isinstance(place, ir.Ref) and isinstance(place.type, ir.Scalar | ir.Pointer)
    }


def _renamed(body: ir.Block, kept: Mapping[ir.Var, ir.Var], file: File) -> ir.Block:
    """Other regions may call the same lambdas, so this one gets copies of them."""

    def change(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Ref | ir.Loop) and node.var in kept:
            return replace(node, var=kept[node.var])
        if isinstance(node, ir.Call) and any(v in kept for v in file.outer.get(node.name, ())):
            routine = file.unit.routines[node.name]
            inside = _renamed(routine.body, kept, file)
            name = f"{file.prefix}_version{len(file.outer)}::{routine.name}"
            file.unit.routines[name] = replace(routine, link_name=name, body=inside)
            file.outer[name] = [kept.get(var, var) for var in file.outer[node.name]]
            return replace(node, name=name)
        return replace(node) if isinstance(node, ir.Stmt) else node

    return ir.rewrite(body, change)
