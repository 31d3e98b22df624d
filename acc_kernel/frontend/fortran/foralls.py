"""`forall`, and the header that it shares with `do concurrent`.

Each statement of a `forall` evaluates everything before it stores. If an iteration may read what
another writes, the values wait in a temporary. Where those have no simple shape, the statement
reads from a copy of the whole array.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial

from tree_sitter import Node

from ... import ir
from . import datatypes, expressions
from .arithmetic import cast, convert, family, in_memory
from .assignments import action_of, assign, assignable, checked, indices_of, sides, where
from .context import Context
from .declarations import type_spec
from .overlap import conflicts, held_if_changed, path_of
from .scopes import TypeSpec
from .syntax import Item, child, children, everything_in
from .terms import ABSENT, Term, control_of, term_of
from .values import ONE, Elements, Indices, Value


@dataclass(frozen=True)
class Header:
    """The `(i = 1:n, j = 1:m, mask)` of `forall` or `do concurrent`."""

    controls: list[tuple[str, Term]]
    mask: Term
    origin: str
    spec: TypeSpec | None  # the `integer(8)` of `(integer(8) :: i = 1:n)`

    def in_memory_order(self, cx: Context, body: Sequence[Item]) -> Header:
        """The same, with the index that is most often a first subscript as the innermost."""
        text = " ".join(part.statement.text for part in everything_in(body)).lower()
        firsts = Counter(
            index
            for component, name, index in re.findall(r"(%?)\s*(\w+)\s*\(\s*(?=(\w+))", text)
            if component or ((symbol := cx.scope.find(name)) and symbol.dims)
        )
        return replace(self, controls=sorted(self.controls, key=lambda c: firsts[c[0].lower()]))

    @contextmanager
    def loops(
        self, cx: Context, old: dict[str, Value], may_hold_bounds: bool = False
    ) -> Iterator[list[ir.Var]]:
        """`old` has the arrays that the mask and the bounds must see as they were."""
        indices = [
            ir.Var(name, self._index_type(cx, name), span.pos) for name, span in self.controls
        ]
        with cx.naming(old):
            ranges = [
                [cast(bound, index.type) for bound in expressions.bounds(cx, span)]
                for index, (_, span) in zip(indices, self.controls, strict=True)
            ]
        ahead = cx.out
        with ExitStack() as stack:
            # The first index of a `forall` is usually the first subscript, so it goes innermost.
            order = -1 if self.origin == "`forall`" else 1
            for var, bounds in list(zip(indices, ranges, strict=True))[::order]:
                stack.enter_context(cx.loop(var, bounds, self.origin))
            stack.enter_context(cx.naming({var.name: ir.ref(var, var.pos) for var in indices}))
            with cx.naming(old):
                test = expressions.scalar(cx, self.mask) if self.mask else None
            with cx.when(test):
                yield indices
                body = list(cx.out)
            cx.pos = indices[0].pos
            with cx.nested(ahead):  # the loops are made as their contexts end, so it is in time
                for bounds in ranges if may_hold_bounds else ():
                    bounds[:] = held_if_changed(cx, bounds, body)

    def space(self, cx: Context) -> Callable[[Callable[[], ir.Expr]], Elements]:
        """Makes arrays with an element for each iteration, from what lowers one element."""
        axes = {
            name: expressions.sequence(*expressions.bounds(cx, span))
            for name, span in self.controls
        }
        shape = tuple(axis.shape[0] for axis in axes.values())
        starts = tuple(axis.starts[0] if axis.starts else ONE for axis in axes.values())

        def array(lower: Callable[[], ir.Expr]) -> Elements:
            def at(offsets: Indices) -> ir.Expr:
                indices: dict[str, Value] = {
                    name: cast(axis.at([offset]), self._index_type(cx, name))
                    for (name, axis), offset in zip(axes.items(), offsets, strict=True)
                }
                with cx.naming(indices):
                    return lower()

            with cx.nested():
                sample = at([ir.ref(ir.Var(name, ir.INT)) for name in axes])
            return Elements(in_memory(sample.type), shape, at, starts)

        return array

    def _index_type(self, cx: Context, name: str) -> ir.Type:
        """That of the variable which the index hides, if the header has none."""
        outer = cx.scope.find(name)
        if outer and isinstance(outer.value, ir.Expr) and not self.spec:
            return ir.promoted(outer.value.type, ir.INT)
        spec = self.spec or (outer and outer.spec) or cx.scope.implicit_type(name)
        type = datatypes.type_of(cx, spec, name) if spec else ir.INT
        return type if family(type) == "int" else ir.INT


Headers = Sequence[tuple[Header, dict[str, Value]]]  # each with its arrays as they were before


def header_of(cx: Context, item: Item, node: Node, origin: str) -> Header:
    specs = children(node, "triplet_spec", "concurrent_control")
    after = specs[-1].next_sibling
    mask = after.next_sibling if after and after.type == "," else None
    if mask and mask.type == "concurrent_mask":
        mask = mask.named_children[0]
    controls = [control_of(item.source, spec) for spec in specs]
    typed = node.child_by_field_name("type")
    spec = typed and type_spec(cx.scope, item.source, typed)
    return Header(controls, term_of(item.source, mask) if mask else ABSENT, origin, spec)


def forall(cx: Context, item: Item, outer: Headers = ()) -> None:
    header = header_of(cx, item, item.tree, "`forall`")
    body = _body_of(item)
    kept: dict[str, Value] = {}
    if len(list(everything_in(body))) > 1 and _changes_header(cx, body, [*outer, (header, kept)]):
        if not outer and (code := _through_temporaries(cx, body, header)):
            cx.emit(*code)
            return
        assigned = {name for part in everything_in(body) for name in _assigned(part)}
        parts = (header.mask, *(span for _, span in header.controls))
        tested = {term.name for part in parts for term in part.walk() if term.kind == "name"}
        kept = {name: _snapshot(cx, name) for name in sorted(assigned & tested)}
        if _changes_header(cx, body, [*outer, (header, kept)]):
            message = "This `forall` may change what its mask or bounds read. Give them a copy."
            raise cx.refuse(message)
    nest = [*outer, (header, kept)]
    for part in body:
        if checked(cx, part, "forall_statement").kind == "forall_statement":
            forall(cx, part, nest)
        else:
            _forall_statement(cx, part, nest)


def _changes_header(cx: Context, body: Sequence[Item], nest: Headers) -> bool:
    """Whether a statement may store what the masks and bounds read, which come before them all."""
    with cx.nested() as headers, ExitStack() as stack:
        for header, kept in nest:
            stack.enter_context(header.loops(cx, kept))
        with cx.nested():
            targets = list(_targets(cx, body))
    return any(conflicts(cx, target, headers, None) for target in targets)


def _targets(cx: Context, body: Sequence[Item]) -> Iterator[ir.Expr]:
    """An element of each thing that these statements assign."""
    for item in body:
        if checked(cx, item, "forall_statement").kind == "forall_statement":
            with header_of(cx, item, item.tree, "`forall`").loops(cx, {}):
                yield from _targets(cx, _body_of(item))
        else:
            lefts = (left for part in everything_in([item]) for left in _left_sides(part))
            yield from (cx.sample(assignable(cx, left)) for left in lefts)


def _body_of(item: Item) -> Sequence[Item]:
    return item.body if child(item.tree, "end_forall_statement") else action_of(item)


def _left_sides(item: Item) -> list[Term]:
    """Of an assignment, or of the one in a `where` or `forall` of one line."""
    nodes = [item.tree, *item.tree.named_children[-1:]] if item.node else []
    found = (replace(item, node=node) for node in nodes if node.type == "assignment_statement")
    return [sides(part)[0] for part in found]


def _assigned(item: Item) -> list[str]:
    return [left.root().name for left in _left_sides(item)]


def _snapshot(cx: Context, name: str) -> Value:
    array = expressions.value(cx, Term("name", name, (), cx.pos))
    if not isinstance(array, Elements) or datatypes.owns_memory(cx, array.type):
        raise cx.refuse(f"This `forall` reads what it writes through `{name}`. Use a copy.", name)
    return cx.copy_of(array, "`forall`")


def _forall_statement(cx: Context, item: Item, nest: Headers) -> None:
    code = _in_one_nest(cx, item, nest, {})
    (header, kept), *inner = nest
    if code is None and not (inner or kept):
        code = _through_temporaries(cx, [item], header)
    if code is None:
        code = _in_one_nest(cx, item, nest, {name: _snapshot(cx, name) for name in _assigned(item)})
    if code is None:
        raise cx.refuse("This `forall` may read what it writes. Read from a copy of the array.")
    cx.emit(*code)


def _in_one_nest(
    cx: Context, item: Item, nest: Headers, old: dict[str, Value]
) -> list[ir.Stmt] | None:
    """None if an iteration may read what another writes. It reads the `old` arrays instead."""
    with cx.nested() as code, ExitStack() as stack:
        indices = {v for h, kept in nest for v in stack.enter_context(h.loops(cx, old | kept))}
        if item.kind == "where_statement":
            where(cx, item)
        else:
            left, right = sides(item)
            with cx.naming(old):
                value = expressions.value(cx, right)
            assign(cx, assignable(cx, left), value)
    stores = [node.target for part in code for node in ir.find(part, ir.Assign)]
    shared = [t for t in stores if isinstance(t, ir.Index | ir.Member) and not _is_own(t)]
    return None if any(conflicts(cx, target, code, indices) for target in shared) else code


def _through_temporaries(cx: Context, body: Sequence[Item], header: Header) -> list[ir.Stmt] | None:
    """For each statement, one nest evaluates and another stores. The mask is evaluated once.

    None if a bound, or a subscript on the left, reads what is stored.
    """
    if not all(_stores_own_number(cx, item, header) for item in body):
        return None

    def target(term: Term) -> ir.Expr:
        return expressions.as_scalar(cx, assignable(cx, term))

    def value(term: Term, type: ir.Type) -> ir.Expr:
        return convert(cx, expressions.scalar(cx, term), type)

    with cx.nested() as code:
        over, origin = header.space(cx), header.origin
        mask = None
        if header.mask:
            mask = cx.copy_of(over(partial(expressions.scalar, cx, header.mask)), origin)
        for left, right in map(sides, body):
            targets = over(partial(target, left))
            held = cx.temporary(targets.type, targets.shape, targets.starts)
            cx.fill(held, over(partial(value, right, held.type)), origin, mask)
            with cx.nested() as stores:
                written = cx.fill(targets, held, origin, mask)
            if conflicts(cx, written, stores, indices_of(stores, held.rank)):
                return None
            cx.emit(*stores)
    return code


def _stores_own_number(cx: Context, item: Item, header: Header) -> bool:
    """Whether it assigns a scalar of Fortran's own types, to a place that every index chooses."""
    if checked(cx, item, "forall_statement").kind != "assignment_statement":
        return False
    left, right = sides(item)
    with cx.nested(), header.loops(cx, {}):
        both = assignable(cx, left), expressions.value(cx, right)
    named = {term.name for term in left.walk()}
    return all(name.lower() in named for name, _ in header.controls) and all(
        isinstance(side, ir.Expr) and isinstance(side.type, ir.Scalar) for side in both
    )


def _is_own(target: ir.Expr) -> bool:
    root = path_of(target)[0]
    return isinstance(root, ir.Ref) and root.var.synthetic
