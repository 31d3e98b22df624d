"""What calls lead to, and what they and references may change."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TypeVar

from .expressions import Call, Expr, Node, Var
from .statements import Atomic, Declare, Routine
from .walk import changed_places, walk

T = TypeVar("T")


def reachable(first: Iterable[T], callees: Callable[[T], Iterable[T]]) -> list[T]:
    """The `first` procedures, and all that they call at any depth: each once, nearest first."""
    found = list(dict.fromkeys(first))
    for caller in found:  # which grows meanwhile
        found += [callee for callee in dict.fromkeys(callees(caller)) if callee not in found]
    return found


def exposed_places(node: Node, routines: Mapping[str, Routine]) -> Iterator[Expr]:
    """`changed_places`, with what is bound to a reference or is accessed atomically."""
    yield from changed_places(node)
    for each in walk(node):
        match each:
            case Declare(Var(by_reference=True), Expr() as target) | Atomic(target):
                yield target
            case Call(name, args) if name in routines:
                pairs = zip(routines[name].params, args, strict=False)
                yield from (arg for param, arg in pairs if param.by_reference)
