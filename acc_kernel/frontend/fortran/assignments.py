"""Assignment, `where` and `forall`.

Each means "evaluate everything, then store". It becomes one nest of independent loops, unless an
element may read what another writes: only then is there a temporary.

    a(1:n) = b(1:n) + 1      one loop, which stores b(i) + 1 in a(i)
    a(2:n) = a(1:n-1)        one loop that fills a temporary, and another that copies it to `a`
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial, reduce

from tree_sitter import Node

from ... import ir
from . import calls, datatypes, expressions, glue, pointers, strings, variables
from .arithmetic import cast, convert, family, unary
from .context import Context
from .declarations import type_spec
from .overlap import conflicts, held_if_changed, path_of
from .scopes import TypeSpec
from .syntax import Item, child, children, everything_in
from .terms import ABSENT, Term, control_of, term_of
from .values import ZERO, Elements, Indices, Value, at_least_zero, element, pointer_behind, rank_of

Branches = Sequence[tuple[Term, Sequence[Item]]]  # the masks of a `where`, each with its statements
_FLAG = ir.Scalar("logical", 1)


def sides(item: Item) -> tuple[Term, Term]:
    left, right = (item.tree.child_by_field_name(side) for side in ("left", "right"))
    return term_of(item.source, left), term_of(item.source, right)


def assignable(cx: Context, term: Term) -> Value:
    symbol = cx.scope.variable(term.root().text, term.pos)
    target = expressions.value(cx, term)
    is_place = ir.is_designator(cx.sample(target)) or strings.is_substring(target)
    if not is_place or (cx.frame_of(symbol) and symbol.init):
        if symbol.init and not symbol.has("parameter"):
            raise cx.refuse(
                f"`{symbol.name}` gets a value where it is declared, so it is saved from call to "
                "call, which a device routine cannot do. Give the value in an assignment.",
                symbol.name,
            )
        if strings.is_substring(cx.sample(target)):
            raise cx.refuse("Device code assigns substrings one element at a time. Write a loop.")
        raise cx.invalid(f"`{symbol.name}` cannot be assigned to.")
    return target


def assignment(cx: Context, item: Item) -> None:
    left, right = sides(item)
    value = expressions.value(cx, strings.padded(cx, right))
    target = assignable(cx, left)
    if isinstance(target, Elements) and isinstance(value, Elements):
        is_view = target.whole and isinstance(target.whole.type, ir.View)
        if (is_view and left.kind == "part") or is_allocatable(cx, left):
            _require_shape(cx, left.text, target, value)
    elif isinstance(target, ir.Expr) and (pointer := pointer_behind(target)):
        if (symbol := calls.symbol_of(cx, target)) and symbol.has("allocatable"):
            with cx.when(ir.Binary("==", pointer, ir.Const(0, type=pointer.type), type=ir.BOOL)):
                cx.fail(glue.cannot_allocate(symbol.name))
    assign(cx, target, value)


def is_allocatable(cx: Context, term: Term) -> bool:
    symbol = cx.scope.named_by(term)
    return bool(symbol and symbol.dims and symbol.has("allocatable"))


def _require_shape(cx: Context, name: str, target: Elements, value: Elements) -> None:
    """The host would give an allocatable the value's shape, which a device cannot do."""
    tests = [
        ir.binary("!=", has, at_least_zero(needs))
        for has, needs in zip(target.shape, value.shape, strict=False)
        if has != needs
    ]
    if tests:
        with cx.when(reduce(partial(ir.binary, "||"), tests)):
            cx.fail(glue.cannot_allocate(name))


def assign(cx: Context, target: Value, value: Value, mask: Elements | None = None) -> None:
    if "derived" in (family(target.type), family(value.type)):
        if _defined(cx, target, value, mask):
            return
        if (symbol := calls.symbol_of(cx, target)) and symbol.is_polymorphic:
            message = f"Device code cannot give `{symbol.name}`, a `class` variable, a new type."
            raise cx.refuse(f"{message} Assign its components.", symbol.name)
        datatypes.refuse_finalised(cx, target.type)
        if datatypes.owns_memory(cx, target.type):
            raise cx.refuse(
                "Device code cannot copy a value with allocatable components. Assign the "
                "components one by one."
            )
    if not isinstance(target, Elements):
        scalar = expressions.as_scalar(cx, value)
        if strings.is_substring(target):
            strings.overwrite(cx, target, scalar)
            return
        same = family(scalar.type) == family(target.type) == "logical"
        cx.store(target, scalar if same else convert(cx, scalar, target.type))
        return
    if rank_of(value) not in (0, target.rank):
        raise cx.invalid("The two sides have different ranks.")
    value = cx.elementwise(partial(convert, cx, type=target.type), value)
    if not isinstance(value, Elements):
        reads = conflicts(cx, cx.sample(target), [value], None)
        value = cx.hold(value) if reads else cx.once(value)
    origin = "`where`" if mask else "array assignment"
    with cx.nested() as direct:
        written = cx.fill(target, value, origin, mask)
    if not conflicts(cx, written, direct, _indices(direct, target.rank)):
        cx.emit(*direct)
        return
    if conflicts(cx, written, getattr(written, "subscripts", ()), None):
        raise cx.refuse(
            "The subscripts on the left read the array that is assigned. Copy them first."
        )
    temporary = cx.temporary(target.type, target.shape, target.starts)
    cx.fill(temporary, value, origin, mask)
    cx.fill(target, temporary, origin, mask)


def _defined(cx: Context, target: Value, value: Value, mask: Elements | None) -> bool:
    """Whether it is the user's own `assignment(=)`, which is then called."""
    if not calls.is_defined(cx, "=", (target, value)):
        for symbol in datatypes.components_within(cx, target.type):
            inner = datatypes.ancestry(cx, datatypes.known_type(cx, symbol) or ir.VOID)
            if not symbol.is_deferred and any("=" in d.generics for d in inner):
                message = f"The component `{symbol.name}` has its own `assignment(=)`."
                raise cx.refuse(f"{message} In device code, assign the components one by one.")
        return False
    if conflicts(cx, cx.sample(target), [cx.sample(value)], None):
        value = cx.copy_of(value) if isinstance(value, Elements) else cx.hold(value)
    if mask and isinstance(target, Elements):
        with cx.over(target, "`where`") as at, cx.when(mask.at(at)):
            calls.defined_operation(cx, "=", (target.at(at), element(value, at)))
    else:
        calls.defined_operation(cx, "=", (target, value))
    return True


def _indices(code: Sequence[ir.Stmt], count: int) -> set[ir.Var]:
    """The variables of the outermost loops of the last nest."""
    return {loop.var for loop in ir.find(code[-1], ir.Loop)[:count]}


def _branches(item: Item) -> Branches:
    if item.arms:
        return [(term_of(item.source, arm.condition()), arm.body) for arm in item.arms]
    return [(term_of(item.source, item.tree.named_children[0]), _action(item))]


def _action(item: Item) -> list[Item]:
    """The assignment of a `where` or `forall` on one line."""
    return [replace(item, node=item.tree.named_children[-1])]


def _mask(cx: Context, term: Term) -> Elements:
    mask = expressions.value(cx, term)
    if not isinstance(mask, Elements):
        raise cx.invalid("The mask of `where` must be an array.")
    return mask


def _checked(cx: Context, item: Item, *kinds: str) -> Item:
    item.check_readable()
    if item.kind not in ("assignment_statement", "where_statement", *kinds):
        cx.pos = item.pos
        raise cx.refuse("In device code, this cannot stand inside `where` or `forall`.")
    return item


def where(cx: Context, item: Item) -> None:
    """One loop nest with an `if` in it, unless an element may read what another writes."""
    early: list[ir.Stmt] = []  # what must be done before the loops, such as a `sum`
    targets: list[ir.Expr] = []

    def choose(branches: Branches, at: Indices) -> None:
        (term, body), *rest = branches
        with cx.nested(early):
            mask = _mask(cx, term) if term else None
        test = mask.at(at) if mask else None
        with cx.nested() as then:
            for part in body:
                statement(_checked(cx, part), at)
        with cx.nested() as otherwise:
            if rest:
                choose(rest, at)
        if test is None:
            cx.emit(*then)
        else:
            cx.emit(ir.If(test, cx.block(then), cx.block(otherwise) if rest else None, pos=cx.pos))

    def statement(part: Item, at: Indices) -> None:
        if part.kind == "where_statement":
            return choose(_branches(part), at)
        left, right = sides(part)
        with cx.nested(early):
            target, value = assignable(cx, left), expressions.value(cx, right)
        if rank_of(target) != len(at) or rank_of(value) not in (0, len(at)):
            raise cx.invalid("The arrays of a `where` must have the same rank.")
        targets.append(element(target, at))
        assign(cx, targets[-1], element(value, at))

    branches = _branches(item)
    with cx.nested():
        model = _mask(cx, branches[0][0])
    with cx.nested() as loops, cx.over(model, "`where`") as at:
        choose(branches, at)
    indices = _indices(loops, model.rank)
    if any(
        conflicts(cx, target, loops, indices)
        or (len(targets) > 1 and conflicts(cx, target, early, None))
        for target in targets
    ):
        _stepwise(cx, branches, None)
    else:
        cx.emit(*early, *loops)


def _stepwise(cx: Context, branches: Branches, pending: Elements | None) -> None:
    """Lower a `where` one statement after another, under masks that are kept in memory."""
    for term, body in branches:
        control = pending
        if term:
            mask = _mask(cx, term)
            control = cx.temporary(_FLAG, mask.shape)
            rest = cx.temporary(_FLAG, mask.shape)
            with cx.over(control, "`where`") as at:
                cx.store(control.at(at), ZERO)
                cx.store(rest.at(at), ZERO)
                with cx.when(pending.at(at) if pending else None):
                    cx.store(control.at(at), mask.at(at))
                    cx.store(rest.at(at), unary(".not.", control.at(at)))
            pending = rest
        for item in body:
            if item.kind == "where_statement":
                _stepwise(cx, _branches(item), control)
            else:
                left, right = sides(item)
                assign(cx, assignable(cx, left), expressions.value(cx, right), control)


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
        """`old` has the arrays that the mask must see as they were."""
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

    def _index_type(self, cx: Context, name: str) -> ir.Type:
        """That of the variable which the index hides, if the header has none."""
        outer = cx.scope.find(name)
        if outer and isinstance(outer.value, ir.Expr) and not self.spec:
            return ir.promoted(outer.value.type, ir.INT)
        spec = self.spec or (outer and outer.spec) or cx.scope.implicit_type(name)
        type = datatypes.type_of(cx, spec, name) if spec else ir.INT
        return type if family(type) == "int" else ir.INT


def local_copy(cx: Context, name: str, initialised: bool) -> Value:
    """A variable of one iteration's own, like the one outside."""
    symbol = cx.scope.variable(name, cx.pos)
    term = Term("name", name, (), cx.pos)
    if symbol.has("pointer"):
        pointer = variables.declare_local(cx, symbol)
        if initialised:
            pointers.aim(cx, pointer, term)
        return pointer
    outer = expressions.value(cx, term)
    if initialised:
        return (
            cx.copy_of(outer) if isinstance(outer, Elements) else cx.local(name, outer.type, outer)
        )
    own: Value
    if isinstance(outer, Elements):
        own = cx.temporary(outer.type, outer.shape, outer.starts)
    else:
        own = cx.local(name, outer.type)
    variables.give_defaults(cx, own)
    return own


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


def forall(cx: Context, item: Item, outer: Sequence[tuple[Header, dict[str, Value]]] = ()) -> None:
    header = header_of(cx, item, item.tree, "`forall`")
    body = item.body if child(item.tree, "end_forall_statement") else _action(item)
    assigned = {name for part in everything_in(body) for name in _assigned(part)}
    tested = {term.name for term in header.mask.walk() if term.kind == "name"}
    stale = assigned & tested if len(list(everything_in(body))) > 1 else set()
    nest = [*outer, (header, {name: _snapshot(cx, name) for name in sorted(stale)})]
    for part in body:
        if _checked(cx, part, "forall_statement").kind == "forall_statement":
            forall(cx, part, nest)
        else:
            _forall_statement(cx, part, nest)


def _assigned(item: Item) -> list[str]:
    nodes = [item.tree, *item.tree.named_children[-1:]] if item.node else []
    found = (replace(item, node=node) for node in nodes if node.type == "assignment_statement")
    return [sides(part)[0].root().name for part in found]


def _snapshot(cx: Context, name: str) -> Value:
    array = expressions.value(cx, Term("name", name, (), cx.pos))
    if not isinstance(array, Elements) or datatypes.owns_memory(cx, array.type):
        raise cx.refuse(f"This `forall` reads what it writes through `{name}`. Use a copy.", name)
    return cx.copy_of(array, "`forall`")


def _forall_statement(
    cx: Context, item: Item, nest: Sequence[tuple[Header, dict[str, Value]]]
) -> None:
    old: dict[str, Value] = {}
    for _ in range(2):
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
        if not any(conflicts(cx, target, code, indices) for target in shared):
            cx.emit(*code)
            return
        old = {name: _snapshot(cx, name) for name in _assigned(item)}
    raise cx.refuse("This `forall` may read what it writes. Read from a copy of the array.")


def _is_own(target: ir.Expr) -> bool:
    root = path_of(target)[0]
    return isinstance(root, ir.Ref) and root.var.synthetic
