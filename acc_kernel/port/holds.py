"""Across which statements each array stays on the device.

An array is *held* from the first statement of a block that uses it on the device to the last, as
far out in the program as that can be done: its section must have a name there, nothing in between
may give it other memory, and each use by the host must be able to get its updates.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from .. import ir
from .arrays import Array
from .sections import Section, Sections
from .survey import Call, Procedure, Statement
from .touches import Touches
from .updates import Blocked, Server, Service

_DECLARATION = re.compile(
    r"(?:^|;)\s*(?!return|else|delete|do\b)[\w:]+(\s*<[^;]*>)?[\s*&(]*(?<=[\s*&>])\w+[\s)]*[=;,\[({\w]"
)


@dataclass
class Hold:
    procedure: Procedure
    statements: Sequence[Statement]
    array: Array
    section: Section
    service: Service
    is_structured: bool = False  # it is in a `data` construct, and not between `enter` and `exit`

    @property
    def lines(self) -> tuple[int, int]:
        return self.statements[0].first, self.statements[-1].last


@dataclass
class Holds:
    touches: Touches
    sections: Sections
    all: list[Hold] = field(default_factory=list)
    # The statements that need updates in a loop, or that would if an array could be held there.
    needy: list[tuple[Procedure, Statement]] = field(default_factory=list)

    def find(self) -> None:
        for procedure in self.touches.survey.callers_first:
            if procedure in self.touches.leading and procedure.file in self.touches.survey.sources:
                for statement in procedure.body.walk():
                    for block in statement.blocks:
                        self._in_block(procedure, block)

    def is_held(
        self, array: Array, procedure: Procedure, line: int, calls: Sequence[Call] = ()
    ) -> bool:
        """Whether it is on the device at that line, however the line is reached."""
        here = {
            h.array
            for h in self.all
            if h.procedure is procedure and h.lines[0] <= line <= h.lines[1]
        }
        if not (roots := self.touches.aliases.roots(array) - here):
            return True
        return (
            bool(procedure.callers)
            and not procedure.is_called_unseen
            and all(
                call not in calls and self.is_held(outer, call.caller, call.line, [*calls, call])
                for call in procedure.callers
                for root in roots
                for outer in self.touches.in_caller(root, call)
            )
        )

    def _in_block(self, procedure: Procedure, block: Sequence[Statement]) -> None:
        users: dict[Array, list[int]] = {}  # the statements that use each array on the device
        for at, statement in enumerate(block):
            for touch in self.touches.of(procedure, statement.first, statement.last):
                for root in (
                    self.touches.aliases.roots(touch.array) if touch.piece and touch.array else ()
                ):
                    users.setdefault(root, []).append(at)
        start = len(self.all)
        for array in sorted(users, key=lambda array: (len(array.members), array.text.lower())):
            if not self.is_held(array, procedure, block[0].first):
                self.all += self._longest(array, procedure, block, sorted(set(users[array])))
        self.all[start:] = self._with_partners(self.all[start:])
        for group in _overlapping(self.all[start:]):
            self._join(group, block)

    def _longest(
        self, array: Array, procedure: Procedure, block: Sequence[Statement], users: list[int]
    ) -> Iterator[Hold]:
        while users:
            tries = (
                self._hold(array, procedure, block[users[0] : end + 1]) for end in reversed(users)
            )
            hold = next(filter(None, tries), None)
            if hold and (hold.statements[1:] or _repeats(procedure, hold.statements[0])):
                yield hold
            users = (
                users[1:]
                if hold is None
                else [at for at in users if block[at].first > hold.lines[1]]
            )

    def _hold(
        self, array: Array, procedure: Procedure, statements: Sequence[Statement]
    ) -> Hold | None:
        first, last = statements[0].first, statements[-1].last
        if procedure.jumps_out(first, last) or not _is_balanced(procedure.code(first, last)):
            return None
        if self.touches.has_escaped(array):
            return None
        ends = (p for p in self.touches.survey.procedures if p.name.startswith("~"))
        if any(t.array == array for p in ends for t in self.touches.of(p) if array.var.link_name):
            return None  # no `update` can stand before a destructor
        used = {each.array for each in self.touches.of(procedure, first, last) if each.piece}
        holders = [each for each in array.holders() if each in used]
        if not all(self.is_held(h, procedure, line) for h in holders for line in (first, last)):
            return None
        renamed = [
            a
            for a in self.touches.aliases.assignments.get(array, ())
            if a.procedure is not procedure or first <= a.point.pos.line <= last
        ]
        if any(
            each.sources and not each.is_copy for each in renamed if each.procedure is procedure
        ):
            return None
        if (section := self.sections.for_pieces(array, procedure, first, last)) is None:
            return None
        server = Server(self.touches, self.sections, array, section, procedure)
        try:
            service = server.serve(statements)
        except Blocked:
            return None
        finally:
            self.needy += server.service.needy
        if array in self.touches.declared and not isinstance(array.type, ir.Pointer):
            # It is present even where it is not held, so an `update` could not tell the two apart.
            inside = self.touches.of(procedure, first, last)
            if any(touch.kind == "write" and self.touches.meets(touch, array) for touch in inside):
                return None
        return Hold(procedure, statements, array, section, service)

    def _with_partners(self, holds: list[Hold]) -> list[Hold]:
        """Pointers that change places are held together, with like sections, or not at all."""

        def is_complete(hold: Hold) -> bool:
            alike = {
                other.array
                for other in holds
                if other.lines == hold.lines and _bounds(other) == _bounds(hold)
            }
            return self.touches.aliases.roots(hold.array) <= alike

        return list(filter(is_complete, holds))

    def _join(self, group: list[Hold], block: Sequence[Statement]) -> None:
        """Widens the holds to one `data` construct, where that needs no further update."""
        procedure = group[0].procedure
        first, last = min(h.lines[0] for h in group), max(h.lines[1] for h in group)
        statements = [each for each in block if first <= each.first <= last]
        codes = (procedure.code(each.first, each.first) for each in statements if not each.blocks)
        plain = (code for code in codes if not re.match(r"\s*(for|if|while)\b", code))
        if not procedure.is_fortran and any(map(_DECLARATION.search, plain)):
            return  # braces would end the life of what is declared there
        wider = [
            hold if hold.lines == (first, last) else self._widened(hold, statements, group)
            for hold in group
        ]
        has_members = any(hold.array.members for hold in group)
        for hold, wide in zip(group, wider, strict=True) if all(wider) or not has_members else ():
            if wide:
                hold.statements, hold.section, hold.is_structured = statements, wide.section, True

    def _widened(
        self, hold: Hold, statements: Sequence[Statement], group: Sequence[Hold]
    ) -> Hold | None:
        procedure, (first, last) = hold.procedure, hold.lines
        touches = self.touches.of(procedure, statements[0].first, statements[-1].last)
        if any(self.touches.meets(t, hold.array) and not first <= t.line <= last for t in touches):
            return None
        section = self.sections.for_pieces(
            hold.array, procedure, statements[0].first, statements[-1].last
        )
        is_open = procedure.jumps_out(statements[0].first, statements[-1].last)
        return None if is_open or section != hold.section else hold


def _bounds(hold: Hold) -> str:
    return hold.section.text.removeprefix(hold.array.text)


def _overlapping(holds: Sequence[Hold]) -> Iterator[list[Hold]]:
    group: list[Hold] = []
    for hold in sorted(holds, key=lambda hold: hold.lines):
        if group and hold.lines[0] > max(each.lines[1] for each in group):
            yield group
            group = []
        group.append(hold)
    yield from [group] if group else []


def _repeats(procedure: Procedure, statement: Statement) -> bool:
    """Whether it is a loop of the host, or several calls: then no hold further in would do."""
    starts = [loop.pos.line for loop in procedure.loops]
    own = [
        line
        for line in (*starts, *starts, *(call.line for call in procedure.calls))
        if statement.holds(line) and not any(child.holds(line) for child in statement.children())
    ]
    return len(own) > 1


def _is_balanced(code: str) -> bool:
    """Whether the lines neither start nor end inside an `#if` of theirs."""
    depths = list(
        itertools.accumulate(
            step
            for word in re.findall(r"(?m)^\s*#\s*(if|el|endif)", code)
            for step in {"if": (1,), "el": (-1, 1), "endif": (-1,)}[word]
        )
    )
    return min(depths, default=0) >= 0 and depths[-1:] in ([], [0])
