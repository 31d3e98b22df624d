"""One generic way to visit and to rebuild nodes.

A node's children are in those of its fields whose declared type is a kind of `Node`, so a new class
of node needs nothing here. For `a[i] + 1`, `walk` gives the `Binary`, the `Index`, `a`, `i`
and `1`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from operator import is_not
from typing import Any, TypeVar, get_args, get_type_hints
from weakref import WeakKeyDictionary

from .expressions import AddressOf, Assign, Call, Expr, Node, Ref, Var
from .statements import Atomic, Block, Declare, Loop, Routine
from .types import Array, Pointer, Scalar, Type

N = TypeVar("N", bound=Node)


def _holds_nodes(type_hint: Any) -> bool:
    """Whether a field of this type holds nodes, as `Expr | None` and `tuple[Stmt, ...]` do."""
    if arguments := get_args(type_hint):
        return any(map(_holds_nodes, arguments))
    return isinstance(type_hint, type) and issubclass(type_hint, Node)


class _ChildFields(dict[Any, tuple[str, ...]]):
    """For each class of node, the names of the fields that hold its children."""

    def __missing__(self, cls: Any) -> tuple[str, ...]:
        self[cls] = tuple(name for name, hint in get_type_hints(cls).items() if _holds_nodes(hint))
        return self[cls]


_CHILD_FIELDS = _ChildFields()
# Every pass searches the same few blocks, and a node never changes.
_INSIDE: WeakKeyDictionary[Block, list[Node]] = WeakKeyDictionary()


def children(node: Node) -> list[Node]:
    found: list[Node] = []
    for name in _CHILD_FIELDS[node.__class__]:
        value = getattr(node, name)
        if isinstance(value, tuple):
            found += value
        elif value is not None:
            found.append(value)
    return found


def walk(node: Node) -> list[Node]:
    """`node` and everything below it, in source order."""
    return _walked([node])


def _walked(stack: list[Any]) -> list[Node]:
    found: list[Node] = []
    while stack:
        top = stack.pop()
        if isinstance(top, tuple):
            stack += top[::-1]
        elif isinstance(top, Block):
            if top not in _INSIDE:
                _INSIDE[top] = _walked([top.body])
            found += top, *_INSIDE[top]
        elif top is not None:
            found.append(top)
            for name in _CHILD_FIELDS[top.__class__][::-1]:
                stack.append(getattr(top, name))
    return found


def find(node: Node, kind: type[N]) -> list[N]:
    return [n for n in walk(node) if isinstance(n, kind)]


def assigns_or_calls(*nodes: Node) -> bool:
    """Whether evaluating these a second time might do more than repeat their values."""
    return any(isinstance(each, Assign | Call) for node in nodes for each in walk(node))


def changed_places(node: Node) -> Iterator[Expr]:
    """What `node` assigns, or takes the address of."""
    for each in walk(node):
        match each:
            case Assign(target) | AddressOf(target):
                yield target
            case Atomic(target, _, value, capture):
                yield from filter(None, (value and target, capture))


def map_children(node: N, change: Callable[[Any], Node]) -> N:
    """`node` with `change` applied to each child; the same object if none changes."""
    changed: dict[str, Any] = {}
    for name in _CHILD_FIELDS[node.__class__]:
        value = getattr(node, name)
        if isinstance(value, tuple):
            items = tuple(map(change, value))
            if any(map(is_not, items, value)):
                changed[name] = items
        elif value is not None and (new := change(value)) is not value:
            changed[name] = new
    return node.__class__(**vars(node) | changed) if changed else node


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
    searched: set[int] = set()  # types, which are slow to hash, and which many nodes share
    for n in walk(node):
        type = None
        if isinstance(n, Expr):
            type = n.type
            if isinstance(n, Ref):
                used[n.var] = None
        elif isinstance(n, Declare):
            type = n.var.type
            declared.add(n.var)
        elif isinstance(n, Loop):
            used[n.var] = None
            if n.declares:
                declared.add(n.var)
        elif isinstance(n, Atomic):
            declared.add(n.old)
        if type and not isinstance(type, Scalar) and id(type) not in searched:
            searched.add(id(type))
            for bound in bounds_in(type):
                used.update(dict.fromkeys(r.var for r in find(bound, Ref)))
    return [var for var in used if var not in declared]
