"""What the launcher can work out before a kernel runs."""

from __future__ import annotations

from collections.abc import Iterator, Set
from contextlib import contextmanager

from .. import ir
from ..analysis.effects import EffectTable, root_of
from ..ir import intrinsics
from ..ir.loops import all_statements

_ZERO = ir.Const(0, type=ir.LONG)


class _Unknown(Exception):
    pass


class LauncherValues:
    """`known` scalars and views are the same on the host; the `likely` ones serve as hints only."""

    def __init__(self, body: ir.Block, effects: EffectTable, aliased: Set[ir.Var]) -> None:
        self.known: set[ir.Var] = set()
        self.likely: set[ir.Var] = set()
        self.assigned = set(aliased)
        self.definitions: dict[ir.Var, ir.Declare] = {}
        declarations = []
        for statement in all_statements(body):
            if isinstance(statement, ir.Declare):
                declarations.append(statement)
            elif isinstance(statement, ir.Loop):
                self.assigned.add(statement.var)
            elif isinstance(statement, ir.Atomic):
                self.assigned |= effects(statement).writes
            for child in ir.children(statement):
                if isinstance(child, ir.Expr):
                    self.assigned |= effects(child).writes
        self._changed = self.assigned | {d.var for d in declarations}
        self._changed_through = effects(body).writes_through
        for declaration in declarations:
            var, init = declaration.var, declaration.init
            if init is None or isinstance(var.type, ir.Array) and not var.by_reference:
                continue
            if var.by_reference and self._fixed_place(init):
                self.definitions[var] = declaration
            elif var not in self.assigned and not var.by_reference and self._fixed(init):
                self.definitions[var] = declaration
                self._changed.discard(var)

    def _fixed(self, expr: ir.Node) -> bool:
        """Whether it has one value throughout the region, and is cheap to evaluate again."""
        match expr:
            case ir.AddressOf(place):
                return self._fixed_place(place)
            case ir.Ref() | ir.Member() | ir.Index() if isinstance(expr.type, ir.Array):
                return self._fixed_place(expr)
            case ir.Ref(var):
                return var not in self._changed
            case ir.Member():
                root, through = root_of(expr)
                changed = self._changed_through if through else self._changed
                return root not in changed and self._fixed_place(expr)
            case ir.Assign() | ir.Call() | ir.Index():
                return False
            case ir.Intrinsic(name) if name not in intrinsics.PURE:
                return False
        return all(map(self._fixed, ir.children(expr)))

    def _fixed_place(self, place: ir.Expr) -> bool:
        match place:
            case ir.Ref():
                return True
            case ir.Member(base):
                return self._fixed_place(base)
            case ir.Index(base, subscripts):
                return all(map(self._fixed, (base, *subscripts)))
        return False

    @contextmanager
    def counting(self, *counters: ir.Var) -> Iterator[None]:
        """Makes these counters known, while code inside the host's loops over them is handled."""
        self.known.update(counters)
        yield
        self.known.difference_update(counters)

    def value(self, expr: ir.Expr | None, hint: bool = False) -> ir.Expr | None:
        """An integer expression in terms of what the launcher has, if there is one."""
        try:
            return expr and self._rewritten(expr, self.known | self.likely if hint else self.known)
        except _Unknown:
            return None

    def _defined(self, expr: ir.Expr) -> ir.Expr:
        while isinstance(expr, ir.Ref) and expr.var in self.definitions:
            init = self.definitions[expr.var].init
            assert init is not None
            expr = ir.cast(init, expr.type) if isinstance(expr.type, ir.Scalar) else init
        return expr

    def _rewritten(self, expr: ir.Expr, known: set[ir.Var]) -> ir.Expr:
        expr = self._defined(expr) if self.definitions else expr
        real = expr.type in (ir.FLOAT, ir.DOUBLE)
        if not (ir.is_integer(expr.type) or real):
            raise _Unknown
        match expr:
            case ir.Const():
                return expr
            case ir.Ref() if expr.var in known:
                return expr
            case ir.Bound():
                view, dim, which = self._defined(expr.view), expr.dim, expr.which
                if isinstance(view, ir.MakeView):
                    return ir.cast(self._rewritten(getattr(view, f"{which}s")[dim], known), ir.LONG)
                if isinstance(view, ir.Ref) and view.var in known | self.likely:
                    return expr if view is expr.view else ir.Bound(view, dim, which, type=expr.type)
            case ir.Member() if self._is_in_struct(expr, known):
                return expr
            case ir.Binary() if expr.op in ("/", "%") and not (real or ir.constant_of(expr.right)):
                a, b = self._rewritten(expr.left, known), self._rewritten(expr.right, known)
                quotient = ir.Binary(expr.op, a, b, type=expr.type)
                return ir.Conditional(b, quotient, ir.cast(_ZERO, expr.type), type=expr.type)
            case ir.Intrinsic("min" | "max" | "abs") if not real:
                return ir.map_children(expr, lambda child: self._rewritten(child, known))
            case ir.Binary() | ir.Cast() | ir.Unary() | ir.Conditional():
                return ir.map_children(expr, lambda child: self._rewritten(child, known))
        raise _Unknown

    @staticmethod
    def _is_in_struct(expr: ir.Expr, known: set[ir.Var]) -> bool:
        while isinstance(expr, ir.Member) and isinstance(expr.base.type, ir.Struct):
            if ir.bits_of(expr):
                return False
            expr = expr.base
        return isinstance(expr, ir.Ref) and expr.var in known
