"""Small questions about OpenMP's directives, and changes to them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ... import ir
from ...ir.directives import Clause, Directive, Operand
from ...ir.program import Site

SHARING = ("private", "firstprivate", "reduction")


def with_more(directive: Directive, *clauses: Clause) -> Directive:
    return replace(directive, clauses=(*directive.clauses, *clauses))


def without(directive: Directive, *names: str) -> Directive:
    return replace(directive, clauses=tuple(c for c in directive.clauses if c.name not in names))


def named(directive: Directive | None, *clauses: str) -> set[ir.Var | None]:
    return directive.variables(*clauses) if directive else set()


def loops_in(node: ir.Node) -> list[ir.Loop]:
    return [loop for loop in ir.find(node, ir.Loop) if loop.directive and loop.directive.openmp]


def loop_directives(node: ir.Node) -> list[Directive]:
    return [loop.directive for loop in loops_in(node) if loop.directive]


def lasting(directive: Directive) -> list[Operand]:
    """Those of its `lastprivate` clauses."""
    return [o for c in directive.all("private") if "last" in c.words for o in c.operands]


def written(node: ir.Node) -> set[ir.Var]:
    """The variables whose own storage `node` may change."""
    found = set()
    for target in ir.changed_places(node):
        while isinstance(target, ir.Member | ir.Index) and not isinstance(
            target.base.type, ir.Pointer
        ):
            target = target.base
        if isinstance(target, ir.Ref):
            found.add(target.var)
    return found


def clause_of(name: str, site: Site, variables: Iterable[ir.Var]) -> list[Clause]:
    texts = {capture.var: capture.text for capture in site.captures}
    pos = site.directive.pos
    operands = tuple(
        Operand(v.name, v.name, texts[v], pos, var=v, expr=ir.ref(v, pos), read_only=v.constant)
        for v in variables
    )
    return [Clause(name, pos, operands=operands)] if operands else []


def with_clauses(site: Site, clauses: tuple[Clause, ...]) -> Site:
    """A combined construct's directive is its loop's too."""
    directive = replace(site.directive, clauses=clauses)

    def follow(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Loop) and node.directive is site.directive:
            return replace(node, directive=directive)
        return node

    return replace(site, directive=directive, body=site.body and ir.rewrite(site.body, follow))
