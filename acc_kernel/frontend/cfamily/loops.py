"""Recognise a counted loop in the lowered parts of a C or C++ `for`.

A loop is counted if its number of trips is known before it starts. Only then can it be shared out.

    for (i = 0; i + 1 < n; i += 2)     a `Loop` of i, from 0, while i < n - 1, in steps of 2
    for (i = 1; i < n; i *= 2)         a `While`, or an error if a directive asks to share it out
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ... import ir
from ...diagnostics import Pos, refuse
from ...ir.directives import Clause, Directive
from ...ir.loops import counters_in
from . import operators as ops

Comparison = Literal["<", "<=", ">", ">=", "!="]
_MIRRORED: dict[str, Comparison] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


class _NotCounted(Exception):
    pass


@dataclass(frozen=True)
class For:
    """`for (setup; condition; step) body`."""

    setup: Sequence[ir.Stmt]
    condition: ir.Expr | None
    step: ir.Expr | None
    body: ir.Block
    pos: Pos
    last_line: int

    def lowered(self, directive: Directive | None = None, construct: str = "") -> ir.Stmt:
        """A `Loop` if its trips can be counted beforehand, else a `While`."""
        try:
            return self._counted(directive)
        except _NotCounted as reason:
            if directive and _demands_sharing(directive, construct):
                raise refuse(
                    self.pos,
                    f"The iterations of this loop cannot be shared out, because {reason}. "
                    "Give it the form `for (i = first; i < end; i += step)`, or mark it `seq`.",
                ) from None
        repeated = ir.While(self.condition or ir.integer(1), self.body, self.step, pos=self.pos)
        block = self._block(*self.setup, repeated)
        if directive is None:
            return block
        # A loop of one trip carries the directive's `private` and `reduction`.
        kept = (c for c in directive.clauses if c.name in ("private", "reduction"))
        directive = replace(directive, clauses=(*kept, Clause("seq", directive.pos)))
        once, zero, one = ir.Var("once", ir.INT, synthetic=True), ir.integer(0), ir.integer(1)
        loop = ir.Loop(once, zero, "<", one, one, block, True, directive, pos=self.pos)
        return replace(loop, last_line=self.last_line)

    def _block(self, *statements: ir.Stmt) -> ir.Block:
        return ir.Block(statements, pos=self.pos)

    def _counted(self, directive: Directive | None) -> ir.Stmt:
        var, step = _stepping(self.step)
        is_pointer = isinstance(var.type, ir.Pointer)
        if not (ir.is_integer(var.type) or (is_pointer and directive)):
            raise _NotCounted(f"`{var.name}` is not an integer")
        compare, stop = _bound(var, self.condition)
        if any(_changes(part, var) for part in (self.body, stop, step)):
            raise _NotCounted(f"its body may change `{var.name}`")
        if var in ir.free_variables(step) or not ir.is_integer(step.type):
            raise _NotCounted(f"`{var.name}` does not go up or down by a fixed integer")
        if any(isinstance(n, ir.Assign) for part in (stop, step) for n in ir.walk(part)):
            raise _NotCounted("its bound or its step has a side effect")
        by = ir.constant_of(step)
        if by is not None and (by == 0 or (compare != "!=" and (by > 0) != (compare[0] == "<"))):
            raise _NotCounted(f"`{var.name}` does not move towards its bound")
        before, start, declares = self._start(var)
        if not is_pointer and _wraps(var, start, compare, stop):
            raise _NotCounted(f"`{var.name}` wraps round as an unsigned number")
        body = self.body
        if is_pointer:
            first = ir.Var(f"{var.name}_first", ops.decayed(var.type), synthetic=True)
            count = ir.Var(f"{var.name}_offset", ir.LONG, synthetic=True)
            before.append(ir.Declare(first, start, pos=self.pos))
            here = ops.binary("+", ir.ref(first), ir.ref(count), self.pos)
            body = self._block(ir.Declare(var, here, pos=self.pos), *body.body)
            var, start, declares = count, ir.integer(0), True
            stop = ops.binary("-", stop, ir.ref(first), self.pos)
        loop = ir.Loop(var, start, compare, stop, step, body, declares, directive, pos=self.pos)
        loop = replace(loop, last_line=self.last_line)
        return self._block(*before, loop) if before else loop

    def _start(self, var: ir.Var) -> tuple[list[ir.Stmt], ir.Expr, bool]:
        """What runs before the loop, the first value, and whether the loop declares `var`."""
        setup, held = list(self.setup), ir.Var(f"{var.name}_start", var.type, synthetic=True)
        for at in reversed(range(len(setup))):
            others = setup[:at] + setup[at + 1 :]
            match setup[at]:
                case ir.Declare(declared, ir.Expr() as start) if declared is var:
                    declares = True
                case ir.Eval(ir.Assign(ir.Ref(assigned), start, None)) if assigned is var:
                    declares = False
                case _:
                    continue
            later, inputs = self._block(*setup[at + 1 :]), ir.free_variables(start)
            if later.body and (
                ops.has_effects(start)
                or var in ir.free_variables(later)
                or any(_changes(later, used) for used in inputs)
            ):
                break
            if declares and var in inputs:
                raise _NotCounted(f"`{var.name}` starts from itself, before it has a value")
            if var in inputs or ops.has_effects(start):
                return [*others, ir.Declare(held, start, pos=self.pos)], ir.ref(held), declares
            return others, ops.convert(start, var.type), declares
        return [*setup, ir.Declare(held, ir.ref(var, self.pos), pos=self.pos)], ir.ref(held), False


def _demands_sharing(directive: Directive, construct: str) -> bool:
    construct = directive.name if directive.combined else construct
    if construct == "kernels":
        return bool(directive.get("independent"))
    return construct != "serial" and not directive.all("seq", "auto")


def _stepping(step: ir.Expr | None) -> tuple[ir.Var, ir.Expr]:
    match step:
        case ir.Assign(ir.Ref(var), by, "+" | "-" as op):
            pass
        case ir.Assign(ir.Ref(var), ir.Binary("+" | "-" as op, ir.Ref(same), by), None) if (
            same is var
        ):
            pass
        case ir.Assign(ir.Ref(var), ir.Binary("+" as op, by, ir.Ref(same)), None) if same is var:
            pass
        case _:
            raise _NotCounted("its third part does not just add to one variable")
    return var, ops.negated(by) if op == "-" and ir.is_integer(by.type) else by


def _bound(var: ir.Var, condition: ir.Expr | None) -> tuple[Comparison, ir.Expr]:
    if isinstance(condition, ir.Binary) and condition.op in _MIRRORED:
        compare, left, right = _MIRRORED[_MIRRORED[condition.op]], condition.left, condition.right
        if var in ir.free_variables(right):
            compare, left, right = _MIRRORED[compare], right, left
        match left:  # `i + 1 < n` is `i < n - 1`
            case ir.Binary("+" | "-" as op, ir.Ref() as inner, offset) if all(
                isinstance(e.type, ir.Scalar) and e.type.kind == "int" for e in (left, right)
            ):
                left = inner
                right = ir.binary("-" if op == "+" else "+", ir.cast(right, ir.LONG), offset)
        if left == ir.ref(var) and var not in ir.free_variables(right):
            if ir.is_integer(right.type) or ops.is_address(right.type):
                return compare, right
            if compare != "!=":  # `i < 2.5` is `i < 3`
                name = "ceil" if compare in ("<", ">=") else "floor"
                if isinstance(right, ir.Const) and right.value.real % 1 == 0:
                    return compare, ir.cast(right, ir.LONG)
                whole = ir.Intrinsic(name, (ir.cast(right, ir.DOUBLE),), type=ir.DOUBLE)
                return compare, ir.cast(whole, ir.LONG)
    raise _NotCounted(f"its condition does not just compare `{var.name}` with a bound")


def _wraps(var: ir.Var, start: ir.Expr, compare: Comparison, stop: ir.Expr) -> bool:
    assert isinstance(var.type, ir.Scalar)
    if var.type.kind == "uint":
        return compare == "!=" and var.type.size < 4
    return (ir.constant_of(start) or 0) < 0 and ir.promoted(var.type, stop.type).kind == "uint"


def _changes(node: ir.Node, var: ir.Var) -> bool:
    return var in counters_in(node) or ir.ref(var) in ir.changed_places(node)
