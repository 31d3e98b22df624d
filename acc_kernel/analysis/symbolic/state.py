"""What is known at one point of a region, and the record of the accesses up to it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field

from ... import ir
from ...ir.frozen import statically_frozen
from ..effects import Effects, EffectTable
from ..origins import Origins
from .accesses import Access, Condition, LoopScope, Opaque, is_scalar
from .aliasing import is_run, may_alias
from .places import ANYWHERE, START, WILD, Axis, Follow, Place
from .poly import ONE, Atom, Poly, apply, new_atom, poly


@statically_frozen()
class Address:
    """The value of a pointer or a view: its first element and, for a view, its dimensions."""

    place: Place
    axes: tuple[Axis, ...] = ()


Value = Poly | Address | None  # None for reals and structs


@dataclass
class State:
    values: dict[ir.Var, Value] = field(default_factory=dict)  # of scalars that have changed
    defined: dict[ir.Var, int] = field(default_factory=dict)  # when last written for certain
    conditions: tuple[Condition, ...] = ()
    reachable: bool = True

    def fork(self, *conditions: Condition) -> State:
        return State(
            dict(self.values), dict(self.defined), self.conditions + conditions, self.reachable
        )


class Machine:
    """Loads and stores of symbolic values.

    `written` has the places whose content may change, and `aliased` the host's scalars that the
    region may also reach by another name.
    """

    def __init__(
        self,
        whole: Effects,
        effects: EffectTable,
        fortran: bool,
        written: Sequence[Access],
        origins: Origins,
        aliased: Set[ir.Var],
    ) -> None:
        self.effects = effects
        self.fortran = fortran
        self.origins = origins
        self.aliased = aliased
        self.changed = {*whole.writes, *aliased}
        self.escaped = {var for var in whole.escapes if is_scalar(var.type)}
        self.written = written
        self.accesses: list[Access] = []
        self.trusted: list[Access] = []  # the loads that were taken never to change
        self.state = State()
        self.scopes: tuple[LoopScope, ...] = ()
        self.statement: ir.Stmt | None = None
        self.calls: list[ir.Call] = []
        self.names: dict[ir.Var, Place] = {}  # references, and private copies
        self.homes: dict[ir.Var, int] = {}
        self.originals: dict[ir.Var, ir.Var] = {}  # of the private copies
        self.pointers_to: dict[ir.Var, ir.Var] = {}  # the elements of private sections
        self.counting: set[ir.Var] = set()  # the variables of the loops that are running
        self.accumulating: dict[int, str] = {}  # by the id of a node
        self.ordered: str | None = None  # why the order of that accumulation matters
        self.varies = 0  # the innermost loop in which something read of late may vary
        self._inputs: dict[ir.Var, Atom] = {}
        self._targets: dict[tuple[ir.Var, bool], Address] = {}  # of pointers and views, on entry
        self._stable: dict[tuple[object, ...], bool] = {}

    @property
    def depth(self) -> int:
        return len(self.scopes)

    def record(self, place: Place, expr: ir.Expr, writes: bool) -> Access:
        root, call = place.root, self.calls[0] if self.calls else None
        if isinstance(expr.type, ir.Array) and place.last:
            place = place.blurred()
        access = Access(
            place,
            writes,
            expr,
            call.pos if call else expr.pos,
            len(self.accesses),
            self.scopes,
            self.state.conditions,
            self.statement,
            self.effects.routines[call.name] if call else None,
            0 if root is None or place.follows else self.homes.get(root, 0),
            reduces=self.accumulating.get(id(expr)),
            value_depth=self.depth,
            sources=self.origins.sources.get(root, frozenset()) if root else frozenset(),
            ordered=self.ordered if id(expr) in self.accumulating else None,
        )
        if not access.pos.line and self.statement:
            access.pos = self.statement.pos
        if root is not None and not place.path:
            access.defined = self.state.defined.get(root, -1)
            access.by_name = bool(call and root.link_name and ir.ref(root) == expr)
        if self.state.reachable:
            self.accesses.append(access)
        return access

    def unknown(self, type: ir.Type, expr: ir.Expr | None = None) -> Value:
        self.varies = self.depth
        return self.opaque(type, expr)

    def opaque(self, type: ir.Type, expr: ir.Expr | None) -> Value:
        """The result of an operation that we do not follow. It varies only if its operands do."""
        if ir.is_integer(type):
            return poly(new_atom("unknown", self.depth, expr))
        return Address(WILD) if isinstance(type, ir.Pointer | ir.View) else None

    def load(self, place: Place, expr: ir.Expr) -> Value:
        root, type = place.root, expr.type
        if root is not None and not place.path and is_scalar(root.type):
            if root in self.changed and root not in self.counting:
                self.record(place, expr, writes=False)
            if place.vague or root in self.escaped or root in self.aliased:
                return self.unknown(type, expr)
            value = self.value_of(root)
            if isinstance(value, Poly):
                self.varies = max(self.varies, value.depth)
            elif root in self.changed:
                self.varies = self.depth
            return value
        access = self.record(place, expr, writes=False)
        if not place.exact or not self.is_stable(access):
            return self.unknown(type, expr)
        self.varies = max([self.varies, *(p.depth for p in place.polys())])
        if ir.is_integer(type):
            self.trusted.append(access)
            return self._function("load", place, expr)
        if isinstance(type, ir.Pointer | ir.View):
            self.trusted.append(access)
            return self._target(place, expr)
        return None

    def value_of(self, var: ir.Var) -> Value:
        if var in self.state.values:
            return self.state.values[var]
        if ir.is_integer(var.type):
            if var not in self._inputs:
                fixed = var not in self.changed and not var.optional
                self._inputs[var] = new_atom("input", 0, ir.ref(var), at_launch=fixed)
            return poly(self._inputs[var])
        if isinstance(var.type, ir.Pointer | ir.View):
            key = var, var in self.changed
            if key not in self._targets:
                self._targets[key] = self._target(Place(var), ir.ref(var))
            return self._targets[key]
        return None

    def _function(self, op: str, place: Place, expr: ir.Expr) -> Poly:
        assert place.root is not None
        if place.root not in self._inputs:
            self._inputs[place.root] = new_atom("input", 0)
        return apply(f"{op} {self._inputs[place.root]} {place.members}", *place.polys(), expr=expr)

    def _target(self, place: Place, expr: ir.Expr) -> Address:
        """What the pointer or view in `place` has referred to since the region began."""
        type = expr.type
        if isinstance(type, ir.Pointer):
            # A reference to a `restrict` pointer is a second name for that very pointer.
            exclusive = type.restrict and not (place.root and place.root.reference)
            return Address(place.then(Follow(exclusive, self.fortran)).then(START))
        assert isinstance(type, ir.View)

        def bound(dim: int, which: str) -> Poly:
            node = ir.Bound(expr, dim, which)  # type: ignore[arg-type]
            value = self._function(f"bound {dim} {which}", place, node)
            value.atoms()[0].at_launch = not place.path and place.root not in self.changed
            return value

        axes = tuple(
            Axis(
                bound(d, "lower"),
                bound(d, "extent"),
                ONE if d == 0 and type.contiguous else bound(d, "stride"),
            )
            for d in range(type.rank)
        )
        first = START
        for axis in reversed(axes):
            first = first.within(axis.lower, axis)
        return Address(place.then(Follow(not type.may_alias, True)).then(first), axes)

    def is_stable(self, read: Access) -> bool:
        place = read.place
        if place.root in self.homes and not place.follows:
            return False
        constants = tuple(p.constant for p in place.polys())
        key = place.block(), place.members, read.expr.type, constants, is_run(read)
        if key not in self._stable:
            self._stable[key] = not any(may_touch(w, read, self.fortran) for w in self.written)
        return self._stable[key]

    def store(self, place: Place, expr: ir.Expr, value: Value) -> Access:
        access = self.record(place, expr, writes=True)
        if access.is_scalar and place.root is not None:
            if place.vague:
                self.forget([place.root])
            else:
                self.state.values[place.root] = value
                self.state.defined[place.root] = access.time
        return access

    def forget(self, variables: Iterable[ir.Var]) -> None:
        for var in variables:
            if is_scalar(var.type):
                self.state.values[var] = self.unknown(var.type, ir.ref(var))

    def declare(self, var: ir.Var, depth: int, copy: bool) -> Place:
        """New storage for a variable. A `copy` is kept apart from the variable's other uses."""
        root = ir.Var(var.name, var.type, var.pos, synthetic=var.synthetic) if copy else var
        if copy:
            self.originals[root] = var
            if var in self.escaped:
                self.escaped.add(root)
        self.names[var] = Place(root)
        self.homes[root] = depth
        self.changed.add(root)
        self.state.defined.pop(root, None)
        self.forget([root])
        return self.names[var]

    def join(self, before: State, states: Sequence[State], paths: int = 1) -> None:
        """Go on from where `states` meet. Each began as `before` with `paths` more conditions."""
        live = [state for state in states if state.reachable]
        if len(live) < 2:
            self.state = live[0] if live else states[0]
            return
        first, *others = live
        whole = len(live) == len(states) and all(
            len(state.conditions) <= len(before.conditions) + paths for state in live
        )
        joined = State(conditions=before.conditions + (() if whole else (Opaque(self.depth),)))
        joined.defined = first.defined
        for other in others:
            joined.defined = {
                var: min(time, other.defined[var])
                for var, time in joined.defined.items()
                if var in other.defined
            }
        varies = self.varies
        for var in {var: None for state in live for var in state.values}:
            value = first.values.get(var)
            if any(var not in state.values or state.values[var] != value for state in live):
                value = self.either(var.type, [s.values.get(var) for s in live], ir.ref(var))
            joined.values[var] = value
        self.state, self.varies = joined, varies

    def either(self, type: ir.Type, values: Sequence[Value], expr: ir.Expr | None) -> Value:
        first = values[0]
        if first is not None and all(value == first for value in values):
            return first
        places = [v.place for v in values if isinstance(v, Address) and v.place.last]
        if len(places) == len(values) and len({p.at(ANYWHERE) for p in places}) == 1:
            return Address(places[0].at(ANYWHERE))
        return self.unknown(type, expr)


def may_touch(a: Access, b: Access, fortran: bool) -> bool:
    """Whether two accesses may be to the same storage, whatever their subscripts."""
    if a.place.root is not None and a.place.block() == b.place.block():
        return all(x == y for x, y in zip(a.place.members, b.place.members, strict=False))
    return may_alias(a, b, fortran)
