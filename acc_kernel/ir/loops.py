"""The statements in a loop, and the jumps that cross its edge."""

from __future__ import annotations

from collections.abc import Iterator

from .. import ir


def statements(node: ir.Node) -> Iterator[ir.Stmt]:
    return (child for child in ir.children(node) if isinstance(child, ir.Stmt))


def all_statements(node: ir.Stmt) -> list[ir.Stmt]:
    return ir.find(node, ir.Stmt)


def outer_loops(node: ir.Node) -> Iterator[ir.Loop]:
    for child in statements(node):
        yield from [child] if isinstance(child, ir.Loop) else outer_loops(child)


def crossings(node: ir.Stmt, scope: ir.Stmt) -> list[ir.Stmt]:
    """The jumps that leave `node`, and its labels that the rest of `scope` may jump to."""
    inside = all_statements(node)
    labels = {s.name: s for s in inside if isinstance(s, ir.Label)}
    found: list[ir.Stmt] = [s for s in inside if isinstance(s, ir.Goto) and s.name not in labels]
    if labels:
        outside = set(all_statements(scope)) - set(inside)
        found += [labels[s.name] for s in outside if isinstance(s, ir.Goto) and s.name in labels]
    return [*found, *_unbound(node, (ir.Break, ir.Continue, ir.Return, ir.Case))]


def _unbound(node: ir.Stmt, kinds: tuple[type, ...]) -> Iterator[ir.Stmt]:
    if isinstance(node, kinds):
        yield node
    if isinstance(node, ir.Loop | ir.While):
        kinds = tuple(k for k in kinds if k not in (ir.Break, ir.Continue))
    elif isinstance(node, ir.Switch):
        kinds = tuple(k for k in kinds if k not in (ir.Break, ir.Case))
    for child in statements(node):
        yield from _unbound(child, kinds)


def flattened(block: ir.Block) -> Iterator[ir.Stmt]:
    for statement in block.body:
        if isinstance(statement, ir.Block):
            yield from flattened(statement)
        elif not isinstance(statement, ir.Cache):
            yield statement
