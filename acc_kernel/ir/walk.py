"""One generic way to visit and to rebuild nodes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any, TypeVar

from .expressions import Expr, Node, Ref, Var
from .statements import Atomic, Declare, Loop, Routine
from .types import Array, Pointer, Type

N = TypeVar("N", bound=Node)


class _ChildFields(dict[Any, tuple[str, ...]]):
    def __missing__(self, cls: Any) -> tuple[str, ...]:
        nodes = ("Expr", "Stmt", "Block")
        self[cls] = tuple(f.name for f in fields(cls) if any(n in str(f.type) for n in nodes))
        return self[cls]


_CHILD_FIELDS = _ChildFields()


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name in _CHILD_FIELDS[node.__class__]:
        value = getattr(node, name)
        if isinstance(value, tuple):
            found += value
        elif value is not None:
            found.append(value)
    return found


def walk(node: Node) -> Iterator[Node]:
    """`node` and everything below it, in source order."""
    stack = [node]
    while stack:
        top = stack.pop()
        yield top
        if _CHILD_FIELDS[top.__class__]:
            stack += children(top)[::-1]


def find(node: Node, kind: type[N]) -> list[N]:
    return [n for n in walk(node) if isinstance(n, kind)]


def map_children(node: N, change: Callable[[Any], Node]) -> N:
    """`node` with `change` applied to each child; the same object if none changes."""
    changed: dict[str, Any] = {}
    for name in _CHILD_FIELDS[node.__class__]:
        value = getattr(node, name)
        if isinstance(value, tuple):
            items = tuple(map(change, value))
            if any(a is not b for a, b in zip(items, value, strict=True)):
                changed[name] = items
        elif value is not None and (new := change(value)) is not value:
            changed[name] = new
    return replace(node, **changed) if changed else node


def rewrite(node: Node, change: Callable[[Node], Node]) -> Any:
    """Apply `change` to every node, from the leaves up."""
    return change(map_children(node, lambda child: rewrite(child, change)))


def substitute(node: Node, values: Mapping[Var, Expr]) -> Any:
    return rewrite(node, lambda n: values.get(n.var, n) if isinstance(n, Ref) else n)


def bounds_in(type: Type) -> Iterator[Expr]:
    """The expressions on which a type's layout depends."""
    while isinstance(type, Array | Pointer):
        if isinstance(type, Array):
            yield from (b for d in type.dims for b in (d.lower, d.extent) if b is not None)
        type = type.to if isinstance(type, Pointer) else type.element


def free_variables(node: Node) -> list[Var]:
    """The variables that `node` uses and does not declare, in order of first use."""
    used: dict[Var, None] = {}
    declared = set(node.params) if isinstance(node, Routine) else set()
    for n in walk(node):
        if isinstance(n, Ref | Loop):
            used[n.var] = None
        if isinstance(n, Declare) or (isinstance(n, Loop) and n.declares):
            declared.add(n.var)
        elif isinstance(n, Atomic):
            declared.add(n.old)
        if isinstance(n, Expr | Declare):
            for bound in bounds_in(n.type if isinstance(n, Expr) else n.var.type):
                used.update(dict.fromkeys(r.var for r in find(bound, Ref)))
    return [var for var in used if var not in declared]
