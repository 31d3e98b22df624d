"""Where lowering stands: the names in scope, and the block that statements are added to."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ... import ir
from ...diagnostics import NOWHERE, BuildError, Pos, refuse
from .scopes import ScopingUnit, Symbol
from .values import (
    ONE,
    Elements,
    Indices,
    Value,
    add,
    at_least_zero,
    element,
    flat_offset,
    rank_of,
    stored,
    subtract,
)

if TYPE_CHECKING:
    from .routines import Program

_INDEX_NAMES = "ijklmn"


@dataclass
class Frame:
    """The variables of a routine or a `block` that runs on the device."""

    scope: ScopingUnit
    parent: Frame | None
    values: dict[Symbol, Value] = field(default_factory=dict)
    prologue: list[ir.Stmt] = field(default_factory=list)  # their declarations
    parameters: dict[Symbol, ir.Var] = field(default_factory=dict)


@dataclass
class Context:
    program: Program
    scope: ScopingUnit
    frame: Frame | None = None
    out: list[ir.Stmt] = field(default_factory=list)
    pos: Pos = NOWHERE
    last_line: int = 0
    texts: dict[ir.Var, str] = field(default_factory=dict)  # how the host spells its variables
    freezing: bool = False  # subscripts are evaluated once, as `associate` needs
    declaring: bool = False  # the result is wanted as a constant

    def refuse(self, message: str, variable: str | None = None) -> BuildError:
        return refuse(self.pos, message, variable)

    def invalid(self, message: str) -> BuildError:
        return refuse(self.pos, message, code="syntax")

    def aside(self, scope: ScopingUnit) -> Context:
        """Make a context for a declaration's expressions, which add nothing to this block."""
        return Context(self.program, scope, pos=self.pos, declaring=True)

    def frame_of(self, symbol: Symbol) -> Frame | None:
        frame = self.frame if symbol.common is None else None
        while frame and frame.scope is not symbol.scope:
            frame = frame.parent
        return frame

    def emit(self, *statements: ir.Stmt) -> None:
        self.out += statements

    def store(self, target: ir.Expr, value: ir.Expr) -> None:
        self.emit(ir.assign(target, value, self.pos))

    def fail(self, message: str) -> None:
        """Stop the program."""
        text = message.encode("utf-8", "surrogateescape")
        self.emit(ir.Eval(ir.failure(text, self.pos), pos=self.pos))

    def local(self, name: str, type: ir.Type, init: ir.Expr | None = None) -> ir.Ref:
        var = ir.Var(name, type, self.pos, synthetic=True)
        self.emit(ir.Declare(var, init, pos=self.pos))
        return ir.ref(var, self.pos)

    def host_test(self, text: str, name: str) -> ir.Expr:
        """A condition that the glue evaluates, and gives to the region in a variable."""
        flag = ir.Var(name, ir.INT, self.pos, synthetic=True)
        return ir.binary("!=", ir.ref(self.program.host_tests.setdefault(text, flag), self.pos), 0)

    def hold(self, expr: ir.Expr, name: str = "held") -> ir.Expr:
        """The value that `expr` has now."""
        return expr if isinstance(expr, ir.Const | ir.String) else self.local(name, expr.type, expr)

    def once(self, expr: ir.Expr) -> ir.Expr:
        """`expr`, in a form that may be repeated."""
        return self.hold(expr) if self.freezing or ir.find(expr, ir.Call) else expr

    @contextmanager
    def nested(self, out: list[ir.Stmt] | None = None) -> Iterator[list[ir.Stmt]]:
        outer, self.out = self.out, [] if out is None else out
        try:
            yield self.out
        finally:
            self.out = outer

    @contextmanager
    def inside(self, scope: ScopingUnit, frame: Frame | None = None) -> Iterator[None]:
        outer = self.scope, self.frame
        self.scope, self.frame = scope, frame or self.frame
        try:
            yield
        finally:
            self.scope, self.frame = outer

    @contextmanager
    def naming(self, values: dict[str, Value]) -> Iterator[None]:
        scope = self.scope.inner("names")
        for name, value in values.items():
            scope.declare(name, self.pos).value = value
        with self.inside(scope):
            yield

    @contextmanager
    def when(self, condition: ir.Expr | None) -> Iterator[None]:
        with self.nested(None if condition else self.out) as body:
            yield
        if condition:
            self.emit(ir.If(condition, self.block(body), pos=self.pos))

    def sample(self, value: Value) -> ir.Expr:
        """Any one of its elements, to be looked at and not run."""
        with self.nested():
            return element(value, [ir.ref(ir.Var("i", ir.INT))] * rank_of(value))

    def block(self, body: Sequence[ir.Stmt]) -> ir.Block:
        return ir.Block(tuple(body), pos=self.pos)

    @contextmanager
    def loop(
        self, var: ir.Var, bounds: Indices, origin: str, independent: bool = True
    ) -> Iterator[None]:
        """A loop that declares `var`; `bounds` are its first value, its last and its step."""
        pos, last_line = self.pos, self.last_line
        with self.nested() as body:
            yield
        first, last, step = bounds
        loop = ir.Loop(var, first, "do", last, step, self.block(body), declares=True, pos=pos)
        self.emit(replace(loop, independent=independent, origin=origin, last_line=last_line))

    @contextmanager
    def over(self, array: Elements, origin: str, independent: bool = True) -> Iterator[Indices]:
        """Loops over the elements, the first dimension innermost. Yields an element's offsets."""
        offsets: list[ir.Expr] = []
        with ExitStack() as loops:
            for d in reversed(range(array.rank)):
                first = array.starts[d] if array.starts else ONE
                last = subtract(add(first, array.shape[d]), ONE)
                type = ir.promoted(first.type, last.type)
                var = ir.Var(_INDEX_NAMES[d % len(_INDEX_NAMES)], type, self.pos, synthetic=True)
                loops.enter_context(self.loop(var, (first, last, ONE), origin, independent))
                offsets.insert(0, subtract(ir.ref(var, self.pos), first))
            yield offsets

    def temporary(self, type: ir.Type, shape: Indices, lowers: Indices = ()) -> Elements:
        dims = tuple(
            ir.Dim(lower, at_least_zero(extent))
            for lower, extent in zip(lowers or [ONE] * len(shape), shape, strict=True)
        )
        array = stored(self.local("temporary", ir.Array(type, dims)))
        assert isinstance(array, Elements)
        return array

    def fill(
        self, target: Elements, value: Value, origin: str, mask: Elements | None = None
    ) -> ir.Expr:
        """Gives the element that the loops assign."""
        with self.over(target, origin) as at, self.when(mask.at(at) if mask else None):
            written = target.at(at)
            self.store(written, element(value, at))
        return written

    def copy_of(self, array: Elements, origin: str = "array temporary") -> Elements:
        copy = self.temporary(array.type, array.shape, array.starts)
        self.fill(copy, array, origin)
        return replace(copy, named=array.named)

    def elementwise(self, function: Callable[..., ir.Expr], *values: Value) -> Value:
        arrays = [value for value in values if isinstance(value, Elements)]
        if not arrays:
            return function(*values)
        if len({array.rank for array in arrays}) > 1:
            raise self.invalid("These arrays have different ranks.")
        operands = [v if isinstance(v, Elements) else self.once(v) for v in values]
        samples = [ir.ref(ir.Var("x", v.type)) if isinstance(v, Elements) else v for v in operands]
        with self.nested():
            type = function(*samples).type
        model = next((a for a in arrays if ir.constant_of(a.size()) is not None), arrays[0])
        return Elements(
            type,
            model.shape,
            lambda at: function(*(element(operand, at) for operand in operands)),
            model.starts,
        )


def table(cx: Context, name: str, type: ir.Type, items: Indices, shape: Indices) -> Elements:
    """Listed values. They are put in memory only where a subscript is not a constant."""

    def at(offsets: Indices) -> ir.Expr:
        offset = flat_offset(offsets, shape)
        if (index := ir.constant_of(offset)) is not None and 0 <= index < len(items):
            return items[index]
        array = ir.Array(type, (ir.Dim(ir.integer(0), ir.integer(len(items))),))
        constant = all(isinstance(item, ir.Const) for item in items)
        var = ir.Var(name, array, cx.pos, constant=constant, synthetic=True)
        cx.emit(ir.Declare(var, ir.Aggregate(tuple(items), type=array), pos=cx.pos))
        return ir.Index(ir.ref(var, cx.pos), (offset,), type=type, pos=cx.pos)

    return Elements(type, tuple(shape), at)
