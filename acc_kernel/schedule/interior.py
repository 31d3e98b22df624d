"""A stencil's body as it is away from the first and the last rows.

    int up = (i + n - 1) % n, down = i + 1;      becomes      int up = i - 1, down = i + 1;
    if (down >= n) down = n - 1;

Wrapping round and clamping hide from a GPU's compiler that a tile's rows read the same elements.
So a tile takes every row that it names to lie between the loop's ends, and tests that as it starts.
The few that fail run the user's own body. A warp at the end of a row would have to run both, so
columns are treated like rows only in the loops over a window, where there is much to gain.
"""

from __future__ import annotations

import operator
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..analysis.effects import EffectTable
from ..ir.loops import declared_in
from ..ir.trips import trips_of
from ..ir.walk import N
from .loops import is_signed, is_unrolled, may_trap, terms_of, without_continues
from .plan import WARP, Interior, Nest

_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_NEAR = WARP  # rows: no stencil is wider, and a bound that is further from an end is no edge


class _Range(NamedTuple):
    """The values of `rows * row + c`, for `c` from `low` to `high`."""

    rows: int
    low: int
    high: int


Known = dict[ir.Var, _Range]


def find_interior(
    nest: Nest, x: ir.Loop, rows: dict[ir.Loop, int], effects: EffectTable
) -> Interior | None:
    """For tiles of so many trips of the outer loops; None if the body has no edges."""
    own, inner = declared_in(nest.body) | {c.var for c in nest.copies}, ir.find(nest.body, ir.Loop)
    if nest.pooled or not all(loop.declares or loop.var in own for loop in inner):
        return None
    body = without_continues(nest.body)
    tests: list[ir.Expr] = []
    for loop, count in (rows | {x: 1} if inner else rows).items():
        if loop.var.type == ir.INT and ir.constant_of(loop.step) == 1:
            finder = _Finder(nest, loop, count, effects)
            body = finder.block(body, {loop.var: _Range(1, 0, 0)})
            tests += finder.tests
    return Interior(body, tuple(tests)) if tests else None


def _range_of(expr: ir.Expr, known: Known) -> _Range | None:
    rows = low = high = 0
    for sign, term in terms_of(expr):
        number = ir.constant_of(term)
        part = known.get(term.var) if isinstance(term, ir.Ref) else None
        part = part if number is None else _Range(0, number, number)
        if part is None or not is_signed(term):
            return None
        least, most = sorted((sign * part.low, sign * part.high))
        rows, low, high = rows + sign * part.rows, low + least, high + most
    return _Range(rows, low, high) if -_NEAR <= low and high <= _NEAR else None


def _are_close(a: ir.Expr, b: ir.Expr) -> bool:
    """Whether they differ by a small constant, as `n` and `n - 1` do."""
    terms = [*terms_of(a), *terms_of(b, -1)]
    named = [(sign, term) for sign, term in terms if ir.constant_of(term) is None]
    distance = sum(sign * (ir.constant_of(term) or 0) for sign, term in terms)
    return abs(distance) <= _NEAR and all((-sign, term) in named for sign, term in named)


class _Finder:
    def __init__(self, nest: Nest, loop: ir.Loop, rows: int, effects: EffectTable) -> None:
        self.loop, self.rows, self.effects = loop, rows, effects
        self.changed = effects(nest.loops[0]).writes | declared_in(nest.body)
        self.tests: dict[ir.Expr, None] = {}

    def block(self, block: ir.Block, known: Known) -> ir.Block:
        """Brings `known` up to date as it goes."""
        return replace(block, body=tuple(self._statement(each, known) for each in block.body))

    def _statement(self, statement: ir.Stmt, known: Known) -> ir.Stmt:
        match statement:
            case ir.Block():
                return self.block(statement, known)
            case ir.Declare(var, ir.Expr() as value) | ir.Eval(
                ir.Assign(ir.Ref(var), value, None)
            ) if self.effects(value).pure and is_signed(ir.ref(var)) and not var.by_reference:
                found, simpler = self._simplified(statement, known), self._simplified(value, known)
                span = _range_of(simpler, known)
                known.pop(var, None)
                if span and var not in self.effects(self.loop).escapes:
                    known[var] = span
                return found
            case ir.If(test, then, otherwise) if self.effects(test).pure:
                test = self._simplified(test, known)
                if (answer := ir.constant_of(test)) is not None:
                    return self.block((then if answer else otherwise) or ir.Block(()), known)
                otherwise = otherwise and self.block(otherwise, dict(known))
                choice = ir.If(test, self.block(then, dict(known)), otherwise, pos=statement.pos)
                self._forget(choice, known)
                return choice
        self._forget(statement, known)
        if isinstance(statement, ir.Eval | ir.Declare):
            return self._simplified(statement, known)
        if not isinstance(statement, ir.Loop):
            return statement
        first, step = ir.constant_of(statement.start), ir.constant_of(statement.step)
        inside = dict(known)
        if first is not None and step is not None and is_unrolled(statement):
            last = first + step * ((ir.constant_of(trips_of(statement)) or 1) - 1)
            inside[statement.var] = _Range(0, min(first, last), max(first, last))
        return replace(statement, body=self.block(statement.body, inside))

    def _forget(self, statement: ir.Stmt, known: Known) -> None:
        for var in self.effects(statement).writes:
            known.pop(var, None)

    def _simplified(self, node: N, known: Known) -> N:
        found: N = ir.rewrite(node, lambda part: self._part(part, known) or part)
        return found

    def _part(self, node: ir.Node, known: Known) -> ir.Expr | None:
        match node:
            case ir.Binary("%", row, size) | ir.Intrinsic("modulo", (row, size)):
                return self._unwrapped(row, size, node.type, known)
            case ir.Binary(op, a, b) if op in _COMPARISONS and (order := self._order(a, b, known)):
                return ir.Const(int(_COMPARISONS[op](order, 0)), type=node.type)
            case ir.Intrinsic("min" | "smaller" | "max" | "larger" as name, (a, b)):
                if order := self._order(a, b, known):
                    return ir.cast(
                        a if (order > 0) == (name in ("max", "larger")) else b, node.type
                    )
            case ir.Conditional(test, a, b) if (answer := ir.constant_of(test)) is not None:
                return ir.cast(a if answer else b, node.type) if is_signed(node) else None
        return None

    def _unwrapped(
        self, row: ir.Expr, size: ir.Expr, type: ir.Type, known: Known
    ) -> ir.Expr | None:
        terms = terms_of(row)
        if (1, size) in terms:  # as in `(i - 1 + n) % n`
            terms.remove((1, size))
        row = ir.integer(0)
        for sign, term in terms:
            row = ir.binary("+" if sign > 0 else "-", row, term)
        span = _range_of(row, known)
        if not (span and span.rows == 1 and _are_close(self.loop.start, ir.integer(0))):
            return None
        if not _are_close(size, self.loop.stop) or self._order(row, size, known) >= 0:
            return None
        self._assume(ir.integer(-1), span, is_below=True)
        return ir.cast(row, type)

    def _order(self, a: ir.Expr, b: ir.Expr, known: Known) -> int:
        """1 if the tile takes `a > b`, -1 if it takes `a < b`, and 0 if it cannot tell."""
        for sign, row, edge in ((1, a, b), (-1, b, a)):
            span, done = _range_of(row, known), self.effects(edge)
            if not (span and span.rows == 1 and is_signed(edge) and done.pure):
                continue
            if may_trap(edge) or done.reads_through or not self.changed.isdisjoint(done.reads):
                continue
            for side, end in ((1, self.loop.start), (-1, self.loop.stop)):
                if _are_close(edge, end):
                    self._assume(edge, span, is_below=side > 0)
                    return sign * side
        return 0

    def _assume(self, edge: ir.Expr, span: _Range, is_below: bool) -> None:
        distance = span.low if is_below else span.high + self.rows - 1
        row = ir.binary("+", ir.cast(ir.ref(self.loop.var), ir.LONG), distance)
        self.tests[ir.binary(">" if is_below else "<", row, edge)] = None
