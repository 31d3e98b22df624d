"""The `update` directives that the host's own statements need while an array is on the device.

The device has the true values throughout. So the host fetches an array before it uses it, unless no
piece writes it, and sends it back after it has written any of it. That is right under any aliasing.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from .. import ir
from ..ir.host import Point, Use
from ..source.brackets import group_end, listed_in
from .arrays import Array, is_structure_with_addresses
from .hidden import ELSEWHERE
from .sections import Section, Sections
from .survey import WORD, Procedure, Statement
from .touches import Touch, Touches

_SUBSCRIPT = re.compile(r"(?:[\w\s*/%]|[-+](?![-+]))+")  # a clause evaluates it again


class Blocked(Exception):
    """The host uses the array where no `update` can stand, or gives it other memory."""


@dataclass(frozen=True)
class Update:
    """One of the host goes before its statement, and one of the device after it."""

    procedure: Procedure
    statement: Statement
    way: Literal["self", "device"]
    array: Array
    operand: str
    test: str = ""  # its statement is an `if` with this condition


@dataclass
class Service:
    """What one array needs while it is held."""

    updates: list[Update] = field(default_factory=list)
    # The statements that need an update each time that the pieces beside them run.
    needy: list[tuple[Procedure, Statement]] = field(default_factory=list)


class Server:
    """For `array`, which is held as `section` across these statements of `home`."""

    def __init__(
        self, touches: Touches, sections: Sections, array: Array, section: Section, home: Procedure
    ) -> None:
        self._touches, self._sections = touches, sections
        self._array, self._section, self._home = array, section, home
        self.service = Service()
        self._lacks_section = False
        self._seen: set[Procedure] = set()
        self._is_written = False

    def serve(self, statements: Sequence[Statement]) -> Service:
        """Raises Blocked."""
        inside = self._meeting(self._home, statements[0].first, statements[-1].last)
        if any(touch.kind == "move" for touch in inside):
            raise Blocked
        self._is_written = any(touch.piece and touch.kind == "write" for touch in inside)
        self._block(self._home, statements, repeats=False)
        # Only now, so that all the needy statements are known.
        if self._lacks_section or any(touch.may_reshape for touch in inside):
            raise Blocked
        return self.service

    def _meeting(self, procedure: Procedure, first: int, last: int) -> list[Touch]:
        touches = self._touches.of(procedure, first, last)
        return [touch for touch in touches if self._touches.meets(touch, self._array)]

    def _due(self, procedure: Procedure, statement: Statement) -> list[Touch]:
        """The host's touches that need an update."""
        touches = self._meeting(procedure, statement.first, statement.last)
        return [t for t in touches if not t.piece and (self._is_written or t.kind == "write")]

    def _is_busy(self, procedure: Procedure, statement: Statement) -> bool:
        return any(
            touch.piece for touch in self._meeting(procedure, statement.first, statement.last)
        )

    def _block(self, procedure: Procedure, statements: Sequence[Statement], repeats: bool) -> None:
        """Neighbouring statements of the host share one fetch, and one sending."""
        fetched: set[Array] = set()
        unsent: dict[Array, Update] = {}

        def send() -> None:
            self.service.updates += unsent.values()
            unsent.clear()

        for statement in statements:
            due, is_busy = self._due(procedure, statement), self._is_busy(procedure, statement)
            uses = self._uses(procedure, statement, due)
            is_shared = bool(due) and not is_busy and uses.keys() <= fetched
            jumps = procedure.jumps_out(statement.first, statement.last)
            if is_busy or jumps or (due and not is_shared) or _may_rename(procedure, statement):
                send()
                fetched.clear()
                is_shared = False
            if not due:
                continue
            if is_busy or (not is_shared and self._is_choice(procedure, statement, due)):
                self._descend(procedure, statement, due, repeats and is_busy, is_busy)
                continue
            if repeats:
                self.service.needy += self._needy(procedure, statement, due)
            for array, writes in uses.items():
                if (writes and jumps) or procedure.has_goto:
                    raise Blocked
                if not is_shared and (few := self._elements(procedure, statement, array, due)):
                    self.service.updates += few
                    continue
                operand = self._operand(procedure, statement, array)
                test = "" if is_shared else _test(procedure, statement)
                fetch = Update(procedure, statement, "self", array, operand, test)
                self.service.updates += [fetch] if self._is_written and not is_shared else []
                unsent |= {array: replace(fetch, way="device")} if writes else {}
                fetched |= set() if test or _may_rename(procedure, statement) else {array}
        send()

    def _uses(
        self, procedure: Procedure, statement: Statement, due: Sequence[Touch]
    ) -> dict[Array, bool]:
        """All that the names may come to mean, each with whether it is written."""
        found: dict[Array, bool] = {}
        renames = any(isinstance(s, Point) and statement.holds(s.pos.line) for s in procedure.steps)
        for touch in due:
            assert touch.array, "a move has blocked the hold"
            is_through_table = _is_table(touch.array) and not _is_table(self._array)
            own = self._array if touch.array == ELSEWHERE or is_through_table else touch.array
            for array in self._touches.aliases.roots(own) if renames else [own]:
                found[array] = found.get(array, False) or touch.kind == "write"
        return dict(sorted(found.items(), key=lambda each: each[0].text))

    def _is_choice(self, procedure: Procedure, statement: Statement, due: Sequence[Touch]) -> bool:
        """Whether it is an `if`, or its like, with all the touches in its arms."""
        is_loop = any(loop.pos.line == statement.first for loop in procedure.loops)
        in_arms = (any(child.holds(touch.line) for child in statement.children()) for touch in due)
        return not is_loop and all(in_arms)

    def _descend(
        self,
        procedure: Procedure,
        statement: Statement,
        due: Sequence[Touch],
        repeats: bool,
        is_busy: bool,
    ) -> None:
        loops = [loop for loop in procedure.loops if statement.holds(loop.pos.line)]
        repeats |= is_busy and any(
            not any(child.holds(loop.pos.line) for child in statement.children()) for loop in loops
        )
        for touch in due:
            if any(child.holds(touch.line) for child in statement.children()):
                continue
            if touch.call is None:
                raise Blocked
            if (callee := touch.call.callee) not in self._seen:
                self._seen.add(callee)
                own = self._due(callee, callee.body)
                self._descend(callee, callee.body, own, repeats, False)
        for block in statement.blocks:
            self._block(procedure, block, repeats)

    def _needy(
        self, procedure: Procedure, statement: Statement, due: Sequence[Touch]
    ) -> Iterator[tuple[Procedure, Statement]]:
        """The statement; or, for a plain call, those of the callee."""
        yield procedure, statement
        if not re.match(r"(?i)\s*if\b", procedure.code(statement.first, statement.first)):
            for callee in dict.fromkeys(touch.call.callee for touch in due if touch.call):
                for child in callee.body.children():
                    if inner := self._due(callee, child):
                        yield from self._needy(callee, child, [] if callee is procedure else inner)

    def _operand(self, procedure: Procedure, statement: Statement, array: Array) -> str:
        if is_structure_with_addresses(array.type):
            return self._members(procedure, statement, array)
        if procedure is self._home and self._touches.aliases.roots(array) == {self._array}:
            return self._section.text
        whole = self._section.is_whole and self._sections.whole(array, procedure, statement.first)
        self._lacks_section |= not whole
        return whole or ""

    def _members(self, procedure: Procedure, statement: Statement, array: Array) -> str:
        """A structure's pointers must not be copied, so its numbers are named one by one."""
        touches = [t for t in self._due(procedure, statement) if t.array == array]
        uses = (s for s in procedure.steps if isinstance(s, Use) and statement.holds(s.pos.line))
        parts = [
            array.within(u.members)
            for u in uses
            if u.var is array.var and u.mode != "lend" and u.members
        ]
        numbers = [part.text for part in parts if isinstance(part.type, ir.Scalar)]
        if array.members or not numbers or any(touch.call or touch.is_deep for touch in touches):
            raise Blocked
        text = ", ".join(dict.fromkeys(numbers))
        return text.replace(".", "%") if procedure.is_fortran else text

    def _elements(
        self, procedure: Procedure, statement: Statement, array: Array, due: Sequence[Touch]
    ) -> list[Update]:
        """Updates of just the elements, for a plain statement such as `printf("%g", a[n / 2]);`."""
        code, name = procedure.code(statement.first, statement.last), array.var.name
        touches = [touch for touch in due if touch.array == array]
        is_plain = not re.search(
            r"(?i)\b(if|for|do|while|where|forall)\b|[?{]|&&|\|\||;\s*\S", code
        )
        if (
            array.members
            or not touches
            or any(touch.array == ELSEWHERE for touch in due)
            or not (self._section.is_whole and is_plain)
            or any(t.call or t.is_deep for t in touches)
        ):
            return []
        uses = [s for s in procedure.steps if isinstance(s, Use) and statement.holds(s.pos.line)]
        changed = {use.var.name.lower() for use in uses if use.mode != "read"}
        own = [use for use in uses if use.var is array.var]
        starts = [
            found.end()
            for found in re.finditer(
                rf"(?<![\w.>%]){re.escape(name)}\b\s*", code, re.I * procedure.is_fortran
            )
        ]
        elements = [_element_at(code, at, procedure.is_fortran) for at in starts]
        is_compound = bool(re.search(r"[-+*/|&^]=|\+\+|--", code)) and len(own) == len(starts) + 1
        words = {word.lower() for each in elements for word in WORD.findall(each or "")}
        is_scalar = all(use.subscripts and not use.members for use in own)
        arrays = {use.var.name.lower() for use in uses if not isinstance(use.var.type, ir.Scalar)}
        others = (use.var for use in uses if use.var.reference or use.var.selector)
        if not own or any(var is not array.var for var in others):
            return []
        if not (
            all(elements) and is_scalar and (len(own) == len(starts) or is_compound)
        ) or words & (changed | arrays):
            return []
        if self._sections.is_vector(array):
            return []
        operand = ", ".join(dict.fromkeys(f"{name}{each}" for each in elements))
        kinds = {touch.kind for touch in touches}
        ways: list[Literal["self", "device"]] = (
            ["self"] if self._is_written and "read" in kinds else []
        )
        ways += ["device"] if "write" in kinds else []
        return [Update(procedure, statement, way, array, operand) for way in ways]


def _may_rename(procedure: Procedure, statement: Statement) -> bool:
    """Whether a pointer may lead to another array after it."""
    points = (step.pos.line for step in procedure.steps if isinstance(step, Point))
    calls = (
        c.line
        for c in procedure.calls
        if any(isinstance(s, Point) for s in c.callee.steps) or c.callee.calls
    )
    return any(map(statement.holds, (*points, *calls)))


def _is_table(array: Array) -> bool:
    """Whether its elements are pointers."""
    type = array.type
    return isinstance(type, ir.Pointer | ir.Array) and isinstance(ir.element_of(type), ir.Pointer)


def _element_at(code: str, at: int, is_fortran: bool) -> str | None:
    """The subscripts that start here, as a section of one element."""
    if is_fortran:
        subscripts = (
            listed_in(code[at + 1 : group_end(code, at) - 1]) if code[at : at + 1] == "(" else []
        )
    else:
        found = re.match(r"(?:\[[^][]*\])+", code[at:])
        subscripts = found[0][1:-1].split("][") if found else []
    if not subscripts or not all(map(_SUBSCRIPT.fullmatch, subscripts)):
        return None
    plain = [" ".join(each.split()) for each in subscripts]
    return (
        f"({', '.join(f'{s}:{s}' for s in plain)})"
        if is_fortran
        else "".join(f"[{s}:1]" for s in plain)
    )


def _test(procedure: Procedure, statement: Statement) -> str:
    """The condition of `if (step % 100 == 0) show(a);`, if it is safe to evaluate it twice."""
    lines = (
        each
        for each in procedure.outline.statements
        if each[:2] == (statement.first, statement.last)
    )
    test = next((each.test for each in lines), "")
    uses = [s for s in procedure.steps if isinstance(s, Use) and statement.holds(s.pos.line)]
    unsafe = (
        u.var
        for u in uses
        if u.mode != "read" or u.var.link_name or not isinstance(u.var.type, ir.Scalar)
    )
    return "" if {var.name.lower() for var in unsafe} & set(WORD.findall(test.lower())) else test
