"""How a loop moves its counter and its pointers, and which loops one directive counts as one."""

from __future__ import annotations

from collections.abc import Iterator

from ... import ir
from ...ir.directives import Directive
from .accesses import LoopScope
from .poly import ONE, Poly, Steps, apply, poly


def covered_loops(directive: Directive) -> int:
    """The number of nested loops that a `loop` directive governs."""
    collapse, tile = directive.get("collapse"), directive.get("tile")
    count = ir.constant_of(collapse.arguments[0].expr) if collapse else None
    return max(count or 1, len(tile.arguments) if tile else 1)


def directives_over(scope: LoopScope) -> Iterator[Directive]:
    """The directives that apply to a loop: those that collapse it, and then its own."""
    for outer in scope.nest():
        directive = outer.statement.directive if isinstance(outer.statement, ir.Loop) else None
        if directive and scope.depth < outer.depth + covered_loops(directive):
            yield directive


def only_advances(pointer: ir.Var, statement: ir.Stmt) -> bool:
    """Whether the pointer changes only by `+=` and `-=`."""
    name = ir.ref(pointer)
    for node in ir.walk(statement):
        match node:
            case ir.Assign(target, _, None) | ir.AddressOf(target) if target == name:
                return False
            case ir.Declare(var) | ir.Loop(var) if var is pointer:
                return False
            case ir.Call(_, args) if name in args:
                return False
    return any(node.target == name for node in ir.find(statement, ir.Assign))


def steps_of(loop: ir.Loop, start: Poly, stop: Poly, step: Poly, fixed: bool) -> Steps:
    """The values of its counter. Only the first is known unless the bounds are `fixed`."""
    stride = step.constant
    if not fixed or (loop.compare in ("do", "!=") and not stride) or stride == 0:
        return Steps(start, None, None, None)
    upward = stride > 0 if stride else loop.compare[0] == "<"
    if loop.compare[0] in "<>" and upward != (loop.compare[0] == "<"):
        return Steps(start, None, None, None)
    gap = ONE * int(loop.compare in ("<", ">", "!="))
    if ir.is_unsigned(loop.var.type):
        if upward and not stride and start.constant != 0:
            # A negative step ends the loop too, by passing zero: the lowest value is then 0.
            lowest = apply("max", poly(0), apply("min", start, start * step))
            return Steps(start, step, lowest, stop - gap)
        if loop.compare == "!=" and not upward and stop.constant == ir.wrap(-1, loop.var.type):
            stop = -ONE
        if loop.compare == "!=" and ((stop - start).constant or 0) * (stride or 0) < 0:
            return Steps(start, None, None, None)  # it wraps round on the way
    return (
        Steps(start, step, start, stop - gap) if upward else Steps(start, step, stop + gap, start)
    )
