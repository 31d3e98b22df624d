"""Whether the host uses the value that a loop leaves in a number, which `private` would lose.

Scheduling asks this of one procedure, and so takes every call to read every global. Here calls are
followed, since old programs often keep even their loop counters in globals.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from .. import ir
from ..ir.host import At, Choice, Invoke, Jump, Repeat, Step, Use
from .survey import Procedure, Survey, is_same_global


class _Used(Exception):
    pass


def is_used(survey: Survey, var: ir.Var, home: Procedure) -> bool:
    """The loop is the survey's one construct, and is in `home`. True is an over-estimate."""
    users = [
        p
        for p in survey.procedures
        if any(each is var or is_same_global(each, var) for each in p.variables.get(var.name, ()))
    ]
    declaration = home.code(var.pos.line, var.pos.line).lower()
    is_own = (
        users == [home]
        and not var.link_name
        and not re.search(r"\b(static|save)\b|::.*=", declaration)
    )
    if var.reference or var.by_reference or (home.is_fortran and var in home.outline.parameters):
        return True
    walk = _Walk(var)
    try:
        for start in (
            [home]
            if is_own
            else (p for p in survey.procedures if p.is_called_unseen or not p.callers)
        ):
            is_left = walk.call(start, var, is_left=start.is_called_unseen and not is_own)
            if is_left and start.is_called_unseen and not is_own:
                return True
    except (_Used, RecursionError):
        return True
    return False


class _Walk:
    """Each method is told whether the variable may have the loop's value, and says so in turn."""

    def __init__(self, var: ir.Var) -> None:
        self._var = var
        self._known: dict[tuple[Procedure, ir.Var, bool], bool] = {}
        self._jumped: list[bool] = []  # for each open call: whether a jump has had that value

    def call(self, procedure: Procedure, var: ir.Var, is_left: bool) -> bool:
        if (procedure, var, is_left) not in self._known:
            self._jumped.append(False)
            after = self._steps(procedure, procedure.outline.steps or (), var, is_left)
            self._known[procedure, var, is_left] = self._jumped.pop() or after
        return self._known[procedure, var, is_left]

    def _steps(
        self, procedure: Procedure, steps: Sequence[Step], var: ir.Var, is_left: bool
    ) -> bool:
        for step in steps:
            match step:
                case At():
                    is_left |= var is self._var
                case Use(used, mode, pos) if used is var or is_same_global(used, var):
                    if mode == "write":
                        is_left = False
                    elif is_left and (
                        mode == "read" or not _is_explained(procedure, var, pos.line)
                    ):
                        raise _Used
                case Invoke():
                    for call in (call for call in procedure.calls if call.invoke is step):
                        pairs = zip(call.callee.outline.parameters, step.arguments, strict=False)
                        names = [
                            parameter
                            for parameter, given in pairs
                            if parameter and _names(given, var)
                        ]
                        is_left = self.call(
                            call.callee,
                            (names or [var])[0] if _by_reference(procedure, names) else var,
                            is_left,
                        )
                case Choice(arms):
                    is_left = any([self._steps(procedure, arm, var, is_left) for arm in arms])
                case Repeat(body):
                    is_left |= self._steps(procedure, body, var, is_left) or self._jumped[-1]
                    is_left |= self._steps(procedure, body, var, is_left)
                case Jump(kind) if is_left and kind != "stop":
                    if kind == "goto":
                        raise _Used
                    self._jumped[-1] = True
        return is_left


def _names(argument: ir.Expr | None, var: ir.Var) -> bool:
    return isinstance(argument, ir.Ref) and argument.var is var


def _by_reference(caller: Procedure, parameters: Sequence[ir.Var]) -> bool:
    return caller.is_fortran and len(parameters) == 1


def _is_explained(procedure: Procedure, var: ir.Var, line: int) -> bool:
    """Whether Fortran lends it to a call that we follow, or only names an index after it."""
    calls = [call for call in procedure.calls if call.line == line]
    is_followed = any(
        sum(_names(each, var) for each in call.invoke.arguments) == 1 for call in calls
    )
    is_index = re.search(
        rf"(?i)\b(concurrent|forall)\b.*\b{var.name}\s*=[^=]*:", procedure.code(line, line)
    )
    return procedure.is_fortran and bool(is_followed or is_index)
