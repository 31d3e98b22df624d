"""Assignment and `where`.

Each means "evaluate everything, then store". It becomes one nest of independent loops, unless an
element may read what another writes: only then is there a temporary.

    a(1:n) = b(1:n) + 1      one loop, which stores b(i) + 1 in a(i)
    a(2:n) = a(1:n-1)        one loop that fills a temporary, and another that copies it to `a`
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

from ... import ir
from . import calls, datatypes, expressions, glue, pointers, strings, variables
from .arithmetic import convert, family, unary
from .context import Context
from .overlap import conflicts
from .syntax import Item
from .terms import Term, term_of
from .values import ZERO, Elements, Indices, Value, at_least_zero, element, pointer_behind, rank_of

Branches = Sequence[tuple[Term, Sequence[Item]]]  # the masks of a `where`, each with its statements
FLAG = ir.Scalar("logical", 1)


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
    if not conflicts(cx, written, direct, indices_of(direct, target.rank)):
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


def indices_of(code: Sequence[ir.Stmt], count: int) -> set[ir.Var]:
    """The variables of the outermost loops of the last nest."""
    return {loop.var for loop in ir.find(code[-1], ir.Loop)[:count]}


def _branches(item: Item) -> Branches:
    if item.arms:
        return [(term_of(item.source, arm.condition()), arm.body) for arm in item.arms]
    return [(term_of(item.source, item.tree.named_children[0]), action_of(item))]


def action_of(item: Item) -> list[Item]:
    """The assignment of a `where` or `forall` on one line."""
    return [replace(item, node=item.tree.named_children[-1])]


def _mask(cx: Context, term: Term) -> Elements:
    mask = expressions.value(cx, term)
    if not isinstance(mask, Elements):
        raise cx.invalid("The mask of `where` must be an array.")
    return mask


def checked(cx: Context, item: Item, *kinds: str) -> Item:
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
                statement(checked(cx, part), at)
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
    indices = indices_of(loops, model.rank)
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
            control = cx.temporary(FLAG, mask.shape)
            rest = cx.temporary(FLAG, mask.shape)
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
