"""A struct of which the data clauses name members, and not the whole.

Under `copy(s.cells[0:n])` the device has that array with no struct around it, so `s.scale` cannot
be found beside it. The region therefore takes each member that it uses as a variable of its own.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from ... import ir
from ...ir.directives import DATA_CLAUSES, Directive, Operand
from ...ir.host import Step, Use
from ...ir.program import Capture, Site
from ..openmp.clauses import written
from . import operators as ops
from .regions import used_variables


def with_separate_members(
    site: Site, needed_whole: Collection[ir.Var] = ()
) -> tuple[Site, tuple[Step, ...]]:
    """Return the changed site, and the outline's steps that go before it.

    `needed_whole` has the variables that the region's routines take from the host.
    """
    before = site
    visible = [o for d in (*site.enclosing, site.directive) for o in d.operands(*DATA_CLAUSES)]
    named = [place for operand in visible if (place := _storage(operand)) is not None]
    split = {outer for place in named for outer in _around(place)}
    split -= {inner for inner in split for place in named if place in (inner, *_around(inner))}
    for capture in site.captures if split else ():
        if site.body and capture.var not in needed_whole and not capture.by_value:
            own = {place for place in split if _root(place) is capture.var}
            site = (own and _Members(capture, own).apply(site)) or site
    return site, _aliasing(before, site)


def _aliasing(before: Site, after: Site) -> tuple[Step, ...]:
    """Tell the host's outline that a struct and its separate members are each other's aliases."""
    kept = {*before.captures} & {*after.captures}
    changed = [each.var for each in (*before.captures, *after.captures) if each not in kept]
    if not changed:
        return ()
    pos, slot = after.directive.pos, ir.Var("slot", ir.Pointer(ir.VOID), synthetic=True)
    return (*(Use(var, "lend", pos) for var in changed), Use(slot, "write", pos))


def _storage(operand: Operand) -> ir.Expr | None:
    """The object that an operand lies in. For `p[0:n]`, that is `p[0]`."""
    expr = operand.expr
    if expr is not None and isinstance(expr.type, ir.Pointer) and operand.sections:
        return ops.dereference(expr, operand.pos) if isinstance(expr.type.to, ir.Struct) else None
    return expr


def _around(place: ir.Expr) -> Iterator[ir.Expr]:
    while isinstance(place, ir.Member):
        yield (place := place.base)


def _root(place: ir.Expr) -> ir.Var | None:
    """The `s` of `s.a.b`, or the `p` of `p->a.b`."""
    match [place, *_around(place)][-1]:
        case ir.Ref(var) | ir.Index(ir.Ref(ir.Var(type=ir.Pointer()) as var), (ir.Const(0),)):
            return var
    return None


@dataclass
class _Members:
    whole: Capture
    split: set[ir.Expr]  # the structs that the device has only parts of
    captures: dict[ir.Expr, Capture] = field(default_factory=dict)

    def apply(self, site: Site) -> Site | None:
        """Rewrite a site to use the members. Return None if it needs the struct in one piece."""
        assert site.body
        directive = self._directive(site.directive)

        def change(node: ir.Node) -> ir.Node:
            if isinstance(node, ir.Loop | ir.Cache) and node.directive:
                is_own = node.directive is site.directive
                inner = directive if is_own else self._directive(node.directive)
                return replace(ir.map_children(node, change), directive=inner)
            return self._variable(node) or ir.map_children(node, change)

        body = ir.map_children(site.body, change)
        used, changed = used_variables(body), written(body)
        members = [capture for capture in self.captures.values() if capture.var in used]
        if self.whole.var in used or any(
            isinstance(member.var.type, ir.Pointer) and member.var in changed for member in members
        ):
            return None
        others = (capture for capture in site.captures if capture is not self.whole)
        return replace(site, directive=directive, body=body, captures=(*others, *members))

    def _directive(self, directive: Directive) -> Directive:
        def operand(old: Operand) -> Operand:
            new = self._variable(old.expr) if old.expr else None
            sections = tuple(
                replace(s, lower_expr=self._in(s.lower_expr), count_expr=self._in(s.count_expr))
                for s in old.sections
            )
            var = new.var if new else old.var
            return replace(old, var=var, expr=new or old.expr, sections=sections)

        return directive.map_operands(operand)

    def _in(self, expr: ir.Expr | None) -> ir.Expr | None:
        return expr and self._expression(expr)

    def _expression(self, expr: ir.Expr) -> ir.Expr:
        return self._variable(expr) or ir.map_children(expr, self._expression)

    def _variable(self, node: ir.Node) -> ir.Ref | None:
        if not isinstance(node, ir.Member) or node.base not in self.split or node in self.split:
            return None
        if node not in self.captures:
            names, offset = [], 0
            for member in (node, *_around(node)):
                if isinstance(member, ir.Member):
                    struct = member.base.type
                    if not isinstance(struct, ir.Struct) or struct.union or ir.bits_of(member):
                        return None
                    names.append(member.name)
                    offset += ops.field_path(struct, member.name)[0].offset
            self.captures[node] = self._capture(".".join(reversed(names)), offset, node.type)
        return ir.ref(self.captures[node].var, node.pos)

    def _capture(self, path: str, offset: int, type: ir.Type) -> Capture:
        """The glue names it by its offset, since it may be private."""
        root, text = self.whole.var, self.whole.text
        points = isinstance(root.type, ir.Pointer)
        name = path if root.name == "this" else f"{root.name}{'->' if points else '.'}{path}"
        address = f"({'*(char **)' if points else '(char *)'}&({text}) + {offset})"
        var = ir.Var(name, type, root.pos, constant=root.constant and not points)
        return Capture(var, address if isinstance(type, ir.Array) else f"*{address}", owner=root)
