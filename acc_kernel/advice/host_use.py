"""What the host itself does with an array inside a loop, which a data region must allow for.

    double *row = a + n;
    for (...) { <region>; if (step % 10 == 0) show(row); }

Here `row` is another name for `a`, and so is the parameter of `show`. If `show` only reads through
it, the result is one use: the `if` statement reads `a`, though not in every round.
"""

from __future__ import annotations

from collections.abc import Generator, Hashable, Iterator, Sequence
from typing import NamedTuple

from .. import ir
from ..ir.host import At, Choice, Invoke, Lines, Outline, Point, Repeat, Step, Use, flattened
from ..schedule.linking import identity
from .run import Loop, Run

Names = set[Hashable]  # the `identity` of each variable that may lead to an array


class Touch(NamedTuple):
    line: int  # in the loop's own procedure: of the call, for what a callee does
    writes: bool
    always: bool  # in every round of the loop


class HostUse:
    def __init__(self, run: Run, loop: Loop, var: ir.Var, owner: ir.Var | None = None) -> None:
        """`owner` is the struct or object that the array `var` belongs to."""
        self._run, self._own = run, {identity(each) for each in (var, owner) if each}
        self._active = [loop.outline]
        self.exchanged = False  # it is a pointer that changes places with another
        self.unknown = False  # it is allocated there, or used where no directive can stand
        self.touches = list(self._touches(loop.repeat.body, _aliases(run, loop, self._own)))
        self.statements: dict[Lines, bool] = {}  # that use it, each with whether it may write
        self.regular: set[Lines] = set()  # those of them that run in every round
        for touch in self.touches:
            statement = run.host_statement(loop, touch.line)
            if statement is None or (touch.writes and statement.jumps):
                self.unknown = True
            else:
                self.statements[statement] = touch.writes or self.statements.get(statement, False)
                self.regular |= {statement} if touch.always else set()

    def _touches(self, steps: Sequence[Step], names: Names) -> Iterator[Touch]:
        lent: list[Use] = []  # addresses, until we see what takes them
        for step in steps:
            followed: Sequence[ir.Var] = ()
            match step:
                case Use(var, mode, pos, members, subscripts) if identity(var) in names:
                    if mode == "lend":
                        lent.append(step)
                    elif subscripts or not (members or isinstance(var.type, ir.Pointer)):
                        yield Touch(pos.line, mode == "write", True)
                    elif members and self._run.unit_of[self._active[-1]].language == "fortran":
                        yield Touch(pos.line, mode == "write", True)
                case Point(var, followed, _, value) if identity(var) in self._own:
                    is_copy = isinstance(uncast(value), ir.Ref)
                    self.exchanged |= is_copy
                    self.unknown |= not is_copy
                case Point(var, followed):
                    followed = (var, *followed)
                case Invoke():
                    followed = yield from self._call(step, names)
                case At(site, body):
                    may_stay_on_host = site.body and site.directive.all("if", "self")
                    used = {identity(capture.var) for capture in site.captures}
                    self.unknown |= bool(may_stay_on_host and used & names)
                    yield from self._touches(body, names)
                case Repeat(body):
                    yield from self._touches(body, names)
                case Choice(arms):
                    for arm in arms:
                        yield from (t._replace(always=False) for t in self._touches(arm, names))
            if isinstance(step, Point | Invoke):
                yield from self._lost([use for use in lent if use.var not in followed])
                lent = []
        yield from self._lost(lent)

    def _lost(self, lent: list[Use]) -> Iterator[Touch]:
        """Code that we do not see may write through an address, or move a pointer that it has."""
        for use in lent:
            is_pointer = isinstance(use.var.type, ir.Pointer) and identity(use.var) in self._own
            self.unknown |= use.whole and is_pointer
            yield Touch(use.pos.line, True, True)

    def _call(self, call: Invoke, names: Names) -> Generator[Touch, None, list[ir.Var]]:
        """It returns the variables that it has followed into the callee."""
        callee = self._run.callee(call, self._active[-1])
        if callee is None or callee.steps is None or callee in self._active:
            is_global = any(isinstance(name, str) for name in names)
            is_users = callee is not None or not call.name
            self.unknown |= (is_users and is_global) or call.name == "move_alloc"
            return []
        inside, followed = set(names), []
        for parameter, argument in zip(callee.parameters, call.arguments, strict=False):
            given = [var for var in _addresses(argument) if identity(var) in names]
            moves = isinstance(argument, ir.AddressOf) and isinstance(argument.operand, ir.Ref)
            if parameter and given and not (moves and isinstance(given[0].type, ir.Pointer)):
                inside.add(parameter)
                followed += given
        self._active.append(callee)
        for touch in self._touches(callee.steps, _closure(inside, self._run.links)):
            yield touch._replace(line=call.pos.line)
        self._active.pop()
        return followed


def uncast(expr: ir.Expr | None) -> ir.Expr | None:
    return uncast(expr.operand) if isinstance(expr, ir.Cast) else expr


def _addresses(argument: ir.Expr | None) -> list[ir.Var]:
    """The arrays and pointers that an argument may lead into."""
    if argument is None or isinstance(argument.type, ir.Scalar):
        return []
    return [var for var in ir.free_variables(argument) if not isinstance(var.type, ir.Scalar)]


def _aliases(run: Run, loop: Loop, names: Names) -> Names:
    """All that may lead to the same memory, by assignments and by the calls that reach the loop."""
    links, homes = list(run.links), [loop.outline]
    for home in homes:
        for caller, call in run.calls_of(home):
            if caller not in homes:
                homes.append(caller)
            for parameter, argument in zip(home.parameters, call.arguments, strict=False):
                links.append({identity(var) for var in (parameter, *_addresses(argument)) if var})
    names = _closure(names, links)
    if any(isinstance(name, str) for name in names):  # a procedure may return a global's address
        for outline in homes:
            for point in (step for step in flattened(outline.steps) if isinstance(step, Point)):
                value = uncast(point.value)
                if isinstance(value, ir.Call) and not point.var.link_name:
                    if run.callee(Invoke(value.name, point.pos), outline):
                        names.add(point.var)
    return _closure(names, links)


def _closure(names: Names, links: Sequence[Names]) -> Names:
    while more := {name for link in links if link & names for name in link} - names:
        names = names | more
    return names


def changed_names(run: Run, outline: Outline, steps: Sequence[Step] | None) -> set[str]:
    """The variables that the steps may assign, with the globals that their callees may."""
    found, callees = set(), [(outline, steps)]
    for depth, (caller, body) in enumerate(callees):
        for step in flattened(body):
            if isinstance(step, Use) and step.mode != "read":
                is_passed = step.mode == "lend" and not step.whole
                if not is_passed and (not depth or step.var.link_name):
                    found.add(step.var.name)
            elif isinstance(step, Invoke) and (callee := run.callee(step, caller)):
                if all(callee is not known for known, _ in callees):
                    callees.append((callee, callee.steps))
    return found
