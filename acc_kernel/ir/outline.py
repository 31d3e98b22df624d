"""From host statements that could be lowered to the IR, to the steps of an outline."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from .. import ir
from ..diagnostics import Pos
from .host import Choice, Invoke, Jump, Point, Repeat, Step, Use

_JUMPS = {ir.Break: "break", ir.Continue: "continue", ir.Return: "return", ir.Goto: "goto"}
_ENDS_PROGRAM = ("exit", "_exit", "_Exit", "quick_exit")


def steps_of(node: ir.Node) -> tuple[Step, ...]:
    match node:
        case ir.Intrinsic("fail") | ir.Eval(ir.Intrinsic("fail")):  # how `abort()` is lowered
            return (Jump("stop"),)
    return tuple(_steps(node, node.pos))


def _steps(node: ir.Node | None, pos: Pos) -> Iterator[Step]:
    if node is None or isinstance(node, ir.Const):
        return
    pos = node.pos if node.pos.line else pos
    match node:
        case ir.Ref() | ir.Index() | ir.Member():
            whole = isinstance(node.type, ir.Pointer | ir.Array | ir.View)
            yield from _place(node, "lend" if whole else "read", pos)
        case ir.Binary() if node.op not in ("&&", "||"):
            yield from _steps(node.left, pos)
            yield from _steps(node.right, pos)
        case ir.AddressOf(ir.Ref(var)):
            yield Use(var, "lend", pos, whole=True)
        case ir.AddressOf(operand):
            yield from _place(operand, "lend", pos)
        case ir.Bound():
            pass
        case ir.Assign(ir.Ref(var) as target, value, None):
            yield from _assigned(var, value, pos, value)
            yield Use(var, "write", pos, value=value, declares=target.pos == var.pos)
        case ir.Assign(target, value, op):
            roots = [] if isinstance(value.type, ir.Scalar) else ir.free_variables(target)
            yield from _assigned(roots[0], value, pos, None) if roots else _steps(value, pos)
            yield from _place(target, "read", pos) if op else ()
            yield from _place(target, "write", pos)
            if op and isinstance(target, ir.Ref) and isinstance(target.type, ir.Pointer):
                yield Point(target.var, (target.var,), pos)
        case ir.Declare(var, ir.Expr() as init):
            yield from _assigned(var, init, pos, init)
            yield Use(var, "write", pos, value=init, declares=True)
        case ir.Call(name, args):
            yield from (step for arg in args for step in _steps(arg, pos))
            yield Invoke(name, pos, arguments=args)
            if name in _ENDS_PROGRAM:
                yield Jump("stop")
        case ir.Intrinsic(name, args):
            for at, arg in enumerate(args):
                for step in _steps(arg, pos):
                    if isinstance(step, Use) and step.mode == "lend" and not step.taker:
                        step = replace(step, taker=(name, at))
                    yield step
        case ir.If(test, then, otherwise) | ir.Conditional(test, then, otherwise):
            yield from _steps(test, pos)
            yield Choice((tuple(_steps(then, pos)), tuple(_steps(otherwise, pos))))
        case ir.Binary(_, test, rest) | ir.Switch(test, rest):
            yield from _steps(test, pos)
            steps = tuple(_steps(rest, pos))
            yield Choice(((Repeat(steps),) if isinstance(node, ir.Switch) else steps, ()))
        case ir.Loop(var, start, compare, stop, step, body):
            yield from _steps(start, pos)
            yield Use(var, "write", pos)
            steps = (*_steps(stop, pos), *_steps(body, pos))
            if ir.constant_of(step) == 1 and compare in ("<", "<=", "do"):
                yield Repeat(steps, var, start, ir.binary("-", stop, int(compare == "<")))
            else:
                yield Repeat((*steps, Use(var, "write", pos)))
        case ir.While():
            yield Repeat(tuple(s for child in ir.children(node) for s in _steps(child, pos)))
        case _:
            yield from (step for child in ir.children(node) for step in _steps(child, pos))
            if type(node) in _JUMPS:
                yield Jump(_JUMPS[type(node)])  # type: ignore[arg-type]


def _assigned(var: ir.Var, value: ir.Expr, pos: Pos, whole: ir.Expr | None) -> Iterator[Step]:
    """The steps that work out a value for `var`. `whole` is that value, unless a part gets it."""
    steps = list(_steps(value, pos))
    yield from steps
    if not isinstance(value.type, ir.Scalar):
        used = (step for step in steps if isinstance(step, Use))
        lent = (u.var for u in used if u.mode == "lend" or isinstance(value.type, ir.Struct))
        yield Point(var, tuple(lent), pos, whole)


def _place(place: ir.Expr, mode: str, pos: Pos) -> Iterator[Step]:
    members: list[str] = []
    subscripts: tuple[ir.Expr, ...] = ()
    while isinstance(place, ir.Index | ir.Member):
        if isinstance(place, ir.Member):
            members.insert(0, place.name)
        else:
            yield from (step for s in place.subscripts for step in _steps(s, pos))
            subscripts = subscripts if members else place.subscripts + subscripts
        place = place.base
    if isinstance(place, ir.Ref):
        yield Use(place.var, mode, pos, tuple(members), subscripts)  # type: ignore[arg-type]
    else:
        yield from _steps(place, pos)
