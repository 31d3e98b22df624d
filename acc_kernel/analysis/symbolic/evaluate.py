"""Expressions, run on symbolic values."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from ... import ir
from ...ir import intrinsics
from ..effects import holds_address
from .accesses import Condition, Junction, Opaque
from .places import ANYWHERE, START, WILD, Axis, Element, Place
from .poly import ONE, ZERO, Atom, Poly, apply, new_atom, poly
from .ranges import extreme, never_negative
from .state import Address, Machine, Value

Test = tuple[Condition, Condition]  # what holds if it is true, and if it is false


class Evaluator(Machine):
    def call(self, call: ir.Call) -> Value:
        raise NotImplementedError

    def prints(self, call: ir.Expr) -> None:
        raise NotImplementedError

    def integer(self, expr: ir.Expr) -> Poly:
        if isinstance(expr, ir.Const) and (constant := ir.constant_of(expr)) is not None:
            return poly(constant)  # as most bounds of arrays are
        value = self.evaluate(expr)
        return value if isinstance(value, Poly) else poly(new_atom("unknown", self.depth, expr))

    def address(self, expr: ir.Expr) -> Address:
        value = self.evaluate(expr)
        return value if isinstance(value, Address) else Address(WILD)

    def evaluate(self, expr: ir.Expr) -> Value:
        match expr:
            case ir.Ref() | ir.Index() | ir.Member():
                place = self.locate(expr)
                if isinstance(expr.type, ir.Array):
                    return Address(self._element(place, expr, None))
                return self.load(place, expr)
            case ir.Const():
                if isinstance(expr.type, ir.Pointer):
                    return self.fresh_storage()
                return poly(ir.constant_of(expr) or 0) if ir.is_integer(expr.type) else None
            case ir.Binary() if expr.op not in ir.TESTS:
                a, b = self.evaluate(expr.left), self.evaluate(expr.right)
                return b if expr.op == "," else self._arithmetic(expr.op, a, b, expr)
            case ir.Cast(operand):
                return self.converted(self.evaluate(operand), operand.type, expr)
            case ir.Assign():
                return self._assign(expr)
            case ir.Binary() | ir.Unary("!"):
                self.test(expr)
            case ir.Unary(op, operand):
                value = self.evaluate(operand)
                if isinstance(value, Poly):
                    return self._arithmetic("-", poly(-int(op == "~")), value, expr)
            case ir.Conditional():
                return self._conditional(expr)
            case ir.AddressOf(operand):
                return Address(self.locate(operand))
            case ir.Intrinsic():
                return self._intrinsic(expr)
            case ir.Call():
                return self.call(expr)
            case ir.Bound(view, dim, which):
                axes = self.address(view).axes
                if dim < len(axes) and (bound := getattr(axes[dim], which)):
                    return bound
            case ir.MakeView(first, lowers, extents, strides):
                bounds = ([self.integer(e) for e in part] for part in (lowers, extents, strides))
                return Address(self.address(first).place, tuple(map(Axis, *bounds)))
            case ir.String():
                return self.fresh_storage()
            case ir.Aggregate(items):
                for item in items:
                    self.evaluate(item)
                return self.fresh_storage() if isinstance(expr.type, ir.Array) else None
        return self.opaque(expr.type, expr)

    def fresh_storage(self) -> Address:
        root = ir.Var("memory", ir.VOID, synthetic=True)
        self.homes[root] = self.depth
        return Address(Place(root, vague=True))

    def locate(self, expr: ir.Expr) -> Place:
        match expr:
            case ir.Ref():
                return self.names.get(expr.var) or Place(expr.var)
            case ir.Member(base, name):
                place = self.locate(base)
                plain = isinstance(base.type, ir.Struct) and not base.type.union
                if plain or (place.path and ir.is_complex(base.type)):
                    return place.then(name)
                return Place(place.root, place.path, vague=True)
            case ir.Index(base, subscripts) if isinstance(base.type, ir.Array):
                place = self.locate(base)
                return self._element(place, base, [self.integer(s) for s in subscripts])
            case ir.Index(base, subscripts):
                return self._offset(self.address(base), base, [self.integer(s) for s in subscripts])
        value = self.evaluate(expr)
        if isinstance(expr.type, ir.Array) and isinstance(value, Address):
            return value.place.blurred()
        return WILD if holds_address(expr.type) else self.fresh_storage().place

    def _size(self, type: ir.Type) -> Poly:
        """The scalars or structs in a value of this type."""
        if (count := ir.count_in(type)) is not None:
            return poly(count)
        size = ONE
        while isinstance(type, ir.Array):
            for dim in type.dims:
                size *= self._bound(dim.extent)
            type = type.element
        return size

    def _bound(self, expr: ir.Expr | None) -> Poly:
        return self.integer(expr) if expr else poly(new_atom("unknown", 0))

    def _element(self, place: Place, array: ir.Expr, subscripts: list[Poly] | None) -> Place:
        """An element of an array: the first, if there are no subscripts."""
        assert isinstance(array.type, ir.Array)
        axes, stride = [], self._size(array.type.element)
        for dim in array.type.dims:
            axes.append(Axis(self.integer(dim.lower), extent := self._bound(dim.extent), stride))
            stride *= extent
        if place.last is None:
            place = place.then(START)
        element = place.last or ANYWHERE
        for d in reversed(range(len(axes))):
            element = element.within(subscripts[d] if subscripts else axes[d].lower, axes[d])
        return place.at(element if element.offset else ANYWHERE)

    def _offset(self, start: Address, base: ir.Expr, subscripts: list[Poly]) -> Place:
        """An element of what a pointer or a view refers to."""
        place, element = start.place, start.place.last
        if isinstance(base.type, ir.View):
            axes = start.axes
            if len(axes) != len(subscripts):
                return place.blurred()
        else:
            axes = (Axis(ZERO, None, self._size(ir.element_of(base.type))),)
        if element is None:
            stays = all(s == axis.lower for s, axis in zip(subscripts, axes, strict=True))
            return place if stays else place.blurred()
        if element == START:
            element = element.within(ZERO, axes[0]._replace(lower=ZERO))
        for subscript, axis in zip(subscripts, axes, strict=True):
            element = element.moved(subscript - axis.lower, axis.stride, axis.extent)
        return place.at(element)

    def converted(self, value: Value, source: ir.Type, expr: ir.Expr) -> Value:
        """`value` in the type of `expr`."""
        type = expr.type
        if isinstance(value, Poly) and isinstance(type, ir.Scalar) and ir.is_integer(type):
            if (constant := value.constant) is not None:
                return poly(ir.wrap(constant, type))
            narrows = ir.align_of(source) > type.size and _is_hash(value)
            if type == source or (type.size >= 4 and not (ir.is_logical(type) or narrows)):
                return value
            return apply(f"cast {type}", value, expr=expr)
        if isinstance(value, Address) and isinstance(type, ir.Pointer | ir.View):
            old, new = ir.element_of(source), ir.element_of(type)
            if old == new:
                return value
            if ir.innermost(old) == ir.innermost(new) and (last := value.place.last):
                return Address(value.place.at(Element(last.offset, None)), value.axes)
            return Address(value.place.blurred())
        return self.opaque(expr.type, expr)

    def _arithmetic(self, op: str, a: Value, b: Value, expr: ir.Expr) -> Value:
        type = expr.type
        if not (isinstance(a, Poly) and isinstance(b, Poly) and isinstance(type, ir.Scalar)):
            return self.opaque(expr.type, expr)
        if op == "<<" and b.constant in range(20):
            op, b = "*", poly(1 << (b.constant or 0))
        if op not in "+-*":
            if type.kind == "uint" and op in ("/", "%", ">>") and self._may_wrap(a):
                op = f"wrapped {op}"
            return apply(op, a, b, expr=expr)
        result = a + b if op == "+" else a - b if op == "-" else a * b
        if type.kind == "uint" and type.size >= 4 and result.constant is not None:
            return poly(ir.wrap(result.constant, type))
        # Adding a constant with its top bit set is a way to subtract.
        subtracts = abs(result.terms.get((), 0)) >> max(8 * type.size - 1, 31)
        wraps = type.kind == "uint" and (_is_hash(result) or subtracts)
        if wraps or len(result.terms) > 40 or any(len(m) > 6 for m in result.terms):
            return apply(f"wrapped {op}", a, b, expr=expr)
        return result

    def _may_wrap(self, value: Poly) -> bool:
        """Whether an unsigned value that varies may have gone below zero, as `i - 1` does."""
        if not value.depth or all(c > 0 for c in value.terms.values()):
            return False
        least = extreme(value, False)
        spans = (s.counter.steps.span for s in self.scopes if s.counter and s.counter.steps)
        known = [ZERO, *filter(None, spans)]
        if any(isinstance(c, Poly) and never_negative(value - c) for c in self.state.conditions):
            return False
        return not (least and any(min((least - k).terms.values(), default=0) >= 0 for k in known))

    def _assign(self, expr: ir.Assign) -> Value:
        target, outer = expr.target, self.varies
        self.varies = 0
        value, source = self.evaluate(expr.value), expr.value.type
        if isinstance(source, ir.Array) and isinstance(target.type, ir.Array):
            self.touch(value, expr.value, reads=True, writes=False)
        varies = self.varies
        place, old = self.locate(target), None
        if expr.op is not None:
            old, varies = self.load(place, target), self.depth
            if isinstance(old, Address) and isinstance(value, Poly):
                count = value if expr.op == "+" else -value
                value, source = Address(self._offset(old, target, [count])), target.type
            else:
                value, source = self._arithmetic(expr.op, old, value, target), ir.LONG
        value = self.converted(value, source, target)
        self.store(place, target, value).value_depth = varies
        self.varies = max(outer, varies, self.varies)
        return old if expr.yields_old else value

    def touch(self, pointer: Value, expr: ir.Expr, reads: bool, writes: bool) -> None:
        """Access any part of what a pointer refers to."""
        if isinstance(pointer, Address):
            place = pointer.place.blurred()
            shown = expr.operand if isinstance(expr, ir.AddressOf) else expr
            if reads:
                self.record(place, shown, writes=False)
            if writes:
                self.store(place, shown, None)
            self.varies = self.depth

    def _intrinsic(self, expr: ir.Intrinsic) -> Value:
        name, values = expr.name, [self.evaluate(arg) for arg in expr.args]
        if name == "first":
            return Address(values[0].place) if isinstance(values[0], Address) else Address(WILD)
        if name == "malloc":
            return self.fresh_storage()
        if name == "printf":
            self.prints(expr)
        for k, (arg, value) in enumerate(zip(expr.args, values, strict=True)):
            writes = intrinsics.writes_argument(name, k)
            if writes and isinstance(value, Address) and name not in intrinsics.FILLERS:
                shown = arg.operand if isinstance(arg, ir.AddressOf) else arg
                self.store(value.place, shown, self.unknown(ir.element_of(arg.type)))
            elif name != "free":
                self.touch(value, arg, not writes, writes)
        integers = [value for value in values if isinstance(value, Poly)]
        if (
            not ir.is_integer(expr.type)
            or len(integers) < len(values)
            or name in intrinsics.EFFECTS
        ):
            return self.opaque(expr.type, expr)
        if name in ("min", "max"):
            return reduce(partial(apply, name, expr=expr), integers)
        return apply(f"function {name}", *integers, expr=expr)

    def branch(self, test: Test, then: Callable[[], object], other: Callable[[], object]) -> None:
        before, ends = self.state, []
        for condition, arm in zip(test, (then, other), strict=True):
            constant = condition.constant if isinstance(condition, Poly) else None
            self.state = before.fork(condition) if constant is None else before.fork()
            self.state.reachable &= constant is None or constant >= 0
            arm()
            ends.append(self.state)
        self.join(before, ends)

    def _conditional(self, expr: ir.Conditional) -> Value:
        test = self.test(expr.condition)
        values: list[Value] = []
        self.branch(
            test,
            lambda: values.append(self.evaluate(expr.then)),
            lambda: values.append(self.evaluate(expr.otherwise)),
        )
        a, b = values
        if isinstance(a, Poly) and isinstance(b, Poly) and isinstance(test[0], Poly):
            if (constant := test[0].constant) is not None:
                return a if constant >= 0 else b
            for op, gap in (("max", a - b), ("min", b - a)):
                if (gap - test[0]).constant in (0, 1):
                    return apply(op, a, b, expr=expr)
        return self.either(expr.type, values, expr)

    def test(self, expr: ir.Expr) -> Test:
        outer, self.varies = self.varies, 0
        found = self._test(expr) or (Opaque(self.varies), Opaque(self.varies))
        self.varies = max(outer, self.varies)
        return found

    def _test(self, expr: ir.Expr) -> Test | None:
        match expr:
            case ir.Cast(operand, type=ir.Scalar("bool" | "logical")):
                return self._test(operand)
            case ir.Unary("!", operand):
                return _flipped(self.test(operand), True)
            case ir.Binary("&&" | "||" as op, left, right):
                flip = op == "||"
                tests = [_flipped(self.test(left), flip)]
                self.branch(tests[0], lambda: tests.append(_flipped(self.test(right), flip)), tuple)
                both, either = zip(*tests, strict=True)
                return _flipped((Junction("and", both), Junction("or", either)), flip)
            case ir.Binary(op, left, right) if op in ir.TESTS:
                a, b = self.evaluate(left), self.evaluate(right)
                if not (isinstance(a, Poly) and isinstance(b, Poly)):
                    return None
                if ir.promoted(left.type, right.type).kind == "uint" and not (
                    _is_natural(left, a) and _is_natural(right, b)
                ):
                    return None
                return _compared(op, a - b)
        value = self.evaluate(expr)
        return _compared("!=", value) if isinstance(value, Poly) else None


def _is_hash(value: Poly) -> bool:
    """Whether it has a factor so large that it is meant to wrap around in 32 bits."""
    return any(monomial and abs(c) >> 24 for monomial, c in value.terms.items())


def _may_be_negative(atom: Atom) -> bool:
    if atom.steps:
        low = atom.steps.low
        if low and low.constant is not None and low.constant >= 0:
            return False
    return not (atom.expr and ir.is_unsigned(atom.expr.type))


def _is_natural(expr: ir.Expr, value: Poly) -> bool:
    """Whether its value is the same with and without a sign."""
    unsigned = ir.is_unsigned(ir.uncast(expr).type)
    if any(map(_may_be_negative, value.atoms())):
        return False
    return all(c > 0 for c in value.terms.values()) and (unsigned or value.constant is not None)


def _compared(op: str, gap: Poly) -> Test:
    if op not in ("==", "!="):
        holds = (gap if op[0] == ">" else -gap) - int(len(op) == 1)
        return holds, -holds - 1
    test: Test = Junction("and", (gap, -gap)), Junction("or", (gap - 1, -gap - 1))
    if (constant := gap.constant) is not None:
        test = (-ONE, ZERO) if constant else (ZERO, -ONE)
    return _flipped(test, op == "!=")


def _flipped(test: Test, flip: bool) -> Test:
    return (test[1], test[0]) if flip else test
