"""The statements in a loop, and the jumps that cross its edge."""

from __future__ import annotations

from collections.abc import Iterator

from .build import ref
from .directives import Clause, Directive
from .expressions import Node, Var
from .statements import (
    Block,
    Break,
    Cache,
    Case,
    Continue,
    Declare,
    Goto,
    Label,
    Loop,
    Return,
    Stmt,
    Switch,
    While,
)
from .walk import children, find


def statements(node: Node) -> Iterator[Stmt]:
    return (child for child in children(node) if isinstance(child, Stmt))


def all_statements(node: Stmt) -> list[Stmt]:
    return find(node, Stmt)


def declared_in(node: Node) -> set[Var]:
    return {declaration.var for declaration in find(node, Declare)}


def counters_in(node: Node) -> set[Var]:
    return {loop.var for loop in find(node, Loop)}


def directives_in(node: Node) -> list[Directive]:
    return [loop.directive for loop in find(node, Loop) if loop.directive]


def is_used_outside_its_loops(var: Var, node: Node) -> bool:
    """Whether it is used anywhere but in the body of a loop that it counts."""
    if isinstance(node, Loop) and node.var is var:
        return any(is_used_outside_its_loops(var, part) for part in (node.start, node.step))
    return node == ref(var) or any(is_used_outside_its_loops(var, part) for part in children(node))


def clauses_of(loop: Loop, *names: str) -> list[Clause]:
    """The clauses with these names in the loop's directive, if it has one."""
    return loop.directive.all(*names) if loop.directive else []


def outer_loops(node: Node) -> Iterator[Loop]:
    for child in statements(node):
        yield from [child] if isinstance(child, Loop) else outer_loops(child)


def crossings(node: Stmt, scope: Stmt) -> list[Stmt]:
    """The jumps that leave `node`, and its labels that the rest of `scope` may jump to."""
    inside = all_statements(node)
    labels = {s.name: s for s in inside if isinstance(s, Label)}
    found: list[Stmt] = [s for s in inside if isinstance(s, Goto) and s.name not in labels]
    if labels:
        outside = set(all_statements(scope)) - set(inside)
        found += [labels[s.name] for s in outside if isinstance(s, Goto) and s.name in labels]
    return [*found, *_unbound(node, (Break, Continue, Return, Case))]


def exits_from(loop: Loop, scope: Stmt) -> list[Stmt]:
    """The `crossings` of its body that do more than end an iteration."""
    return [jump for jump in crossings(loop.body, scope) if not isinstance(jump, Continue)]


def _unbound(node: Stmt, kinds: tuple[type, ...]) -> Iterator[Stmt]:
    if isinstance(node, kinds):
        yield node
    if isinstance(node, Loop | While):
        kinds = tuple(k for k in kinds if k not in (Break, Continue))
    elif isinstance(node, Switch):
        kinds = tuple(k for k in kinds if k not in (Break, Case))
    for child in statements(node):
        yield from _unbound(child, kinds)


def flattened(block: Block) -> Iterator[Stmt]:
    for statement in block.body:
        if isinstance(statement, Block):
            yield from flattened(statement)
        elif not isinstance(statement, Cache):
            yield statement


def unbraced(statement: Stmt) -> Stmt:
    """What is left without the blocks around it that hold nothing else."""
    while isinstance(statement, Block) and len(statement.body) == 1:
        statement = statement.body[0]
    return statement
