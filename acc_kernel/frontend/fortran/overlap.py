"""Whether one element of an array assignment can read what another element writes.

In `a(:) = 2 * a(:)` each element reads only itself, so there is no conflict. In
`a(2:n) = a(1:n-1)` it reads its neighbour, which may already have been written.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from itertools import product

from ... import ir
from .context import Context
from .values import Indices, subtract


def path_of(designator: ir.Expr) -> list[ir.Expr]:
    """`a(i)%b` is `[a, a(i), a(i)%b]`."""
    path = [designator]
    while isinstance(path[0], ir.Index | ir.Member):
        path.insert(0, path[0].base)
    return path


def accesses(node: ir.Node) -> Iterator[ir.Expr]:
    """The longest designators and the calls in `node`. Asking for a bound reads no element."""
    if isinstance(node, ir.Bound):
        return
    if isinstance(node, ir.Expr) and ir.is_designator(node):
        yield node
        for step in path_of(node):
            if isinstance(step, ir.Index):
                for subscript in step.subscripts:
                    yield from accesses(subscript)
            elif not ir.is_designator(step):
                yield from accesses(step)
        return
    if isinstance(node, ir.Call):
        yield node
    if isinstance(node, ir.AddressOf):  # whoever gets the address can reach the whole array
        yield path_of(node.operand)[0]
    for part in ir.children(node):
        yield from accesses(part)


def conflicts(
    cx: Context, target: ir.Expr, code: Iterable[ir.Node], indices: Set[ir.Var] | None
) -> bool:
    """Whether `code` can touch `target` as it is for other values of `indices`.

    With no `indices`, whether it can touch it at all.
    """
    written = path_of(target)
    for access in (access for node in code for access in accesses(node)):
        read = path_of(access)
        if isinstance(access, ir.Call):
            if cx.program.may_reach(access.name, written[0]):
                return True
        elif _may_alias(cx, written, read) or (
            read[0] == written[0] and not _is_apart(written, read, indices)
        ):
            return True
    return False


def held_if_changed(cx: Context, bounds: Iterable[ir.Expr], body: Iterable[ir.Stmt]) -> Indices:
    """A loop's bounds, with a copy for any that its body assigns, as in `do i = 1, a(1)`.

    Fortran evaluates them before the first iteration. Each gang would do so when it starts.
    """
    written = [path_of(each.target) for part in body for each in ir.find(part, ir.Assign)]

    def is_changed(bound: ir.Expr) -> bool:
        pairs = product(written, map(path_of, accesses(bound)))
        return any(w[0] == r[0] and not _is_apart(w, r, None) for w, r in pairs)

    return [cx.hold(bound, "bound") if is_changed(bound) else bound for bound in bounds]


def _is_apart(written: list[ir.Expr], read: list[ir.Expr], indices: Set[ir.Var] | None) -> bool:
    """Whether two paths from one variable end at different places or else in the same iteration."""

    def varies(subscript: ir.Expr) -> bool:
        return indices is None or not indices.isdisjoint(ir.free_variables(subscript))

    aligned = indices is not None and len(read) >= len(written)
    for mine, theirs in zip(written, read, strict=False):
        if (
            isinstance(mine, ir.Member)
            and isinstance(theirs, ir.Member)
            and mine.name != theirs.name
        ):
            return True
        if isinstance(mine, ir.Index) and isinstance(theirs, ir.Index):
            for a, b in zip(mine.subscripts, theirs.subscripts, strict=True):
                distance = ir.constant_of(subtract(a, b))
                if distance and not varies(a):
                    return True
                aligned = aligned and (distance == 0 or not varies(a))
    return aligned


def _may_alias(cx: Context, written: list[ir.Expr], read: list[ir.Expr]) -> bool:
    """An associate name reaches its selector. A pointer reaches targets, as other pointers do."""
    (root, members), (other, others) = _selected(written), _selected(read)
    if written[0] != read[0] and root is not None and root is other:
        return all(a == b for a, b in zip(members, others, strict=False))
    mine, theirs = _pointer_on(cx, written), _pointer_on(cx, read)
    if mine == theirs or ir.innermost(written[-1].type) != ir.innermost(read[-1].type):
        return False
    return all(_pointer_on(cx, path) or _has(cx, path[0], "target") for path in (written, read))


def _selected(path: list[ir.Expr]) -> tuple[ir.Var | None, tuple[str, ...]]:
    """The variable and the components on a path, with the host's associate names replaced."""
    if not isinstance(path[0], ir.Ref):
        return None, ()
    root, members = path[0].var.selector or (path[0].var, ())
    return root, (*members, *(step.name for step in path if isinstance(step, ir.Member)))


def _pointer_on(cx: Context, path: list[ir.Expr]) -> ir.Expr | None:
    for step in reversed(path):
        if isinstance(step, ir.Member) and (
            (isinstance(step.type, ir.View) and step.type.may_alias)
            or (isinstance(step.type, ir.Pointer) and not step.type.restrict)
        ):
            return step
    is_one = (
        _has(cx, path[0], "pointer") or _has(cx, path[0], "target") and _has(cx, path[0], "dummy")
    )
    return path[0] if is_one else None


def _has(cx: Context, root: ir.Expr, attribute: str) -> bool:
    var = _selected([root])[0]
    symbol = cx.program.symbols.get(var) if var else None
    return symbol is not None and symbol.has(attribute)
