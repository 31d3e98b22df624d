"""A program's procedures, their statements and their calls, with some pieces on the device.

The translator gives an outline of each procedure and the facts of each piece. Their lines are the
user's own, so what is learnt here says where a directive can go.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from .. import ir
from ..advice.run import Run
from ..assess.questions import Change, Mark, Questions
from ..diagnostics import Pos
from ..ir.host import At, Invoke, Outline, Point, Repeat, Step, Use, flattened
from ..ir.program import Site, Unit
from ..report.model import DeviceInfo, Report
from ..schedule.regions import Region
from ..source.sources import without_prose

WORD = re.compile(r"(?<![\w.])(?<!->)[A-Za-z_]\w*")  # a name, but not that of a member
_C_JUMP = re.compile(r"\b(?:(return|goto|throw)|break|continue)\b")
_FORTRAN_JUMP = re.compile(
    r"(?i)\b(?:(return|go\s*to|(?:exit|cycle)\s+\w+)|exit|cycle)\b(?!\s*[=(])"
)


@dataclass(eq=False)
class Statement:
    """Whole lines, of one statement or several, before and after which a directive can stand."""

    first: int
    last: int
    blocks: list[list[Statement]] = field(default_factory=list)

    def holds(self, line: int) -> bool:
        return self.first <= line <= self.last

    def children(self) -> Iterator[Statement]:
        return (child for block in self.blocks for child in block)

    def walk(self) -> Iterator[Statement]:
        yield self
        for child in self.children():
            yield from child.walk()


@dataclass(eq=False)
class Call:
    """A call of one of the user's procedures."""

    caller: Procedure
    callee: Procedure
    invoke: Invoke

    @property
    def line(self) -> int:
        return self.invoke.pos.line


class Procedure:
    def __init__(self, outline: Outline, unit: Unit, text: str, fixed_form: bool) -> None:
        self.outline, self.unit = outline, unit
        self.name, self.file, self.is_fortran = (
            outline.name,
            outline.file,
            unit.language == "fortran",
        )
        self.steps: list[Step] = list(flattened(outline.steps))
        self.loops = [step for step in self.steps if isinstance(step, Repeat) and step.pos.line]
        self.sites = [step.site for step in self.steps if isinstance(step, At)]
        self.calls: list[Call] = []
        self.callers: list[Call] = []
        self.is_called_unseen = False  # through a pointer, or as an overload or a constructor
        self.body = _statements(outline)
        self._text, self._fixed_form = text, fixed_form

    @cached_property
    def _lines(self) -> list[str]:
        return without_prose(self._text, self.unit.language, self._fixed_form).split("\n")

    def code(self, first: int, last: int) -> str:
        """These lines of its file, without comments and the insides of strings."""
        return "\n".join(self._lines[max(first - 1, 0) : last])

    @cached_property
    def variables(self) -> dict[str, list[ir.Var]]:
        """Those that it names, by their names."""
        used = [step.var for step in self.steps if isinstance(step, Use | Point)]
        used += [capture.var for site in self.sites for capture in site.captures]
        found = defaultdict(list)
        for var in dict.fromkeys([*filter(None, self.outline.parameters), *used]):
            found[var.name].append(var)
        return dict(found)

    def around(self, line: int) -> list[Statement]:
        """The statements that hold the line, outermost first, starting with the whole body."""
        found = [self.body]
        while inner := next((s for s in found[-1].children() if s.holds(line)), None):
            found.append(inner)
        return found

    def lines_at(self, line: int) -> tuple[int, int]:
        """The first and last lines of the plain statement there; or that line, of a heading."""
        statement = self.around(line)[-1]
        return (line, line) if statement.blocks else (statement.first, statement.last)

    @cached_property
    def has_goto(self) -> bool:
        return bool(re.search(r"(?i)\bgo\s*to\b", self.code(self.body.first, self.body.last)))

    @cached_property
    def _returns_reference(self) -> bool:
        above = self.code(1, self.body.first)
        headings = re.findall(rf"(&?)\s*(?:\w+::)*(?<!\w){re.escape(self.name)}\s*\(", above)
        return self.unit.language == "c++" and headings[-1:] == ["&"]

    def hands_out(self, use: Use) -> bool:
        """Whether its caller may write what this reads: `double &at(int i) { return a[i]; }`."""
        line = use.pos.line
        return self._returns_reference and "return" in self.code(*self.lines_at(line))

    def loops_around(self, first: int, last: int) -> list[Repeat]:
        """The host's loops that repeat all of these lines, and are not among them."""
        return [each for each in self.loops if each.pos.line < first and last <= each.last_line]

    def jumps_out(self, first: int, last: int) -> bool:
        """Whether these lines may be left, or entered, other than at their ends."""
        if self.has_goto:
            return True
        inner = [each for each in self.loops if first <= each.pos.line and each.last_line <= last]
        for line in range(first, last + 1):
            pattern = _FORTRAN_JUMP if self.is_fortran else _C_JUMP
            for jump in pattern.finditer(self.code(line, line)):
                if jump[1] or not any(each.pos.line <= line <= each.last_line for each in inner):
                    return True
        return False


class Survey:
    def __init__(
        self, questions: Questions, marks: Sequence[Mark], change: Change | None = None
    ) -> None:
        """Raises BuildError if a marked statement cannot run on a device."""
        schedules, self.regions = questions.answer(marks, change)
        self.linked, self.sources = schedules.linked, questions.sources
        # The units have the texts with the marks in them.
        self.texts = self.linked.sources | {name: s.shown for name, s in self.sources.items()}
        self.exported = questions.exported  # their `routine` directives are not the user's
        self.region_of: dict[Site, Region] = {r.site: r for rs in self.regions.values() for r in rs}
        self.procedures: list[Procedure] = []
        self.unread: set[str] = set()  # the user's procedures that a call cannot be followed into
        for unit in self.linked.units:
            for outline in unit.outlines:
                source = self.sources.get(outline.file)
                text = self.texts.get(outline.file, "")
                if outline.steps is None:
                    self.unread.add(outline.name)
                else:
                    is_fixed = bool(source and source.fixed_form)
                    self.procedures.append(Procedure(outline, unit, text, is_fixed))
        self._connect()

    def _connect(self) -> None:
        run = Run(Report(DeviceInfo("serial", "")), self.linked.units)
        by_outline = {each.outline: each for each in self.procedures}
        for caller in self.procedures:
            for invoke in (step for step in caller.steps if isinstance(step, Invoke)):
                # Of a statement that could not be lowered, only the text tells what it calls.
                line = caller.code(invoke.pos.line, caller.around(invoke.pos.line)[-1].last)
                for name in [invoke.name] if invoke.name else WORD.findall(line):
                    outline = run.callee(Invoke(name, invoke.pos), caller.outline)
                    if outline and (callee := by_outline.get(outline)):
                        caller.calls.append(Call(caller, callee, invoke))
                        callee.callers.append(caller.calls[-1])
                    elif outline:
                        self.unread.add(name)
        passed = r"(?:[(,=&{]|=>)\s*(\w+)\s*(?=[,);}]|$)"
        codes = (each.code for each in self.sources.values())
        named = {name.lower() for code in codes for name in re.findall(passed, code, re.M)}
        named -= {name.lower() for each in self.procedures for name in each.variables}
        for each in self.procedures:
            is_main = each.name == "main" or (each.is_fortran and self._is_program(each))
            is_unseen = each.name.lower() in named or each.name in self.unread
            each.is_called_unseen = is_unseen or not (each.callers or is_main)

    def _is_program(self, procedure: Procedure) -> bool:
        """A main program needs no `program` statement."""
        heading = rf"(?i)\b(subroutine|function|procedure)\s+{re.escape(procedure.name)}\b"
        return not procedure.name or not re.search(heading, procedure.code(1, procedure.body.first))

    def procedure_at(self, file: str, line: int) -> Procedure | None:
        return next((p for p in self.procedures if p.file == file and p.body.holds(line)), None)

    def procedure_from(self, heading: Pos) -> Procedure | None:
        below = (
            p for p in self.procedures if p.file == heading.file and p.body.last >= heading.line
        )
        return min(below, key=lambda procedure: procedure.body.first, default=None)

    @cached_property
    def callers_first(self) -> list[Procedure]:
        """But for recursion, each procedure comes after all that call it."""
        order: list[Procedure] = []
        seen: set[Procedure] = set()

        def visit(procedure: Procedure) -> None:
            if procedure not in seen:
                seen.add(procedure)
                for call in procedure.callers:
                    visit(call.caller)
                order.append(procedure)

        for procedure in self.procedures:
            visit(procedure)
        return order

    def can_name(self, procedure: Procedure, var: ir.Var) -> bool:
        """Whether the variable's name means this variable in the procedure."""
        if namesakes := procedure.variables.get(var.name):
            return any(each is var or is_same_global(each, var) for each in namesakes)
        if var.synthetic:
            return False
        if not procedure.is_fortran:
            in_header = var.pos.file not in self.sources and var.pos.file in procedure.unit.sources
            is_above = var.pos.file == procedure.file and var.pos.line < procedure.body.first
            is_static = self.procedure_at(*var.pos[:2]) is not None
            return bool(var.link_name) and not is_static and (in_header or is_above)
        return self._is_associated(procedure, var)

    def _is_associated(self, procedure: Procedure, var: ir.Var) -> bool:
        """Whether a Fortran procedure declares the variable, or has it from a host or module."""
        above = procedure.code(1, procedure.body.first - 1).lower()
        units = re.finditer(r"(?m)^\s*end\s*(module|program)\b.*", above)
        start = max((found.end() for found in units), default=0)
        # What lies between the host's `contains` and this procedure belongs to other procedures.
        host, *rest = re.split(r"(?m)^\s*contains\s*$", above[start:])
        own = re.split(r"(?m)^\s*end\s*(?:subroutine|function|$).*", rest[-1] if rest else host)[-1]
        scope = host + own if rest else own
        if var.pos.file == procedure.file and var.pos.line < procedure.body.first:
            declaration = procedure.code(var.pos.line, var.pos.line).lower()
            at = sum(len(line) + 1 for line in above.split("\n")[: var.pos.line - 1])
            in_host = bool(rest) and start <= at < start + len(host)
            if declaration.strip() and (in_host or at >= len(above) - len(own)):
                return True
        module = re.match(r"(\w+)_MOD_", var.link_name or "")
        home = self.sources.get(var.pos.file)
        if not module or not home or re.search(r"(?i)\bprivate\b", home.code):
            return False
        name = re.escape(var.name.lower())
        return bool(re.search(rf"(?m)\buse\b[\s:]*{module[1]}\s*($|,\s*only.*\b{name}\b)", scope))


def is_same_global(one: ir.Var, other: ir.Var) -> bool:
    return one.link_name is not None and one.link_name == other.link_name


def _statements(outline: Outline) -> Statement:
    """The whole body, with the blocks in it as a tree."""
    lines = [line for block in outline.blocks for each in block.statements for line in each]
    body = Statement(min(lines, default=0), max(lines, default=0))
    for block in sorted(outline.blocks, key=lambda b: (b.opening, -b.closing)):
        statements: list[Statement] = []
        for first, last in block.statements:
            if statements and statements[-1].last >= first:
                statements[-1].last = max(last, statements[-1].last)
            else:
                statements.append(Statement(first, last))
        free = [s for s in statements if block.opening < s.first and s.last < block.closing]
        if not free:
            continue
        parent = body
        while inner := next((s for s in parent.children() if s.holds(free[0].first)), None):
            parent = inner
        if parent is body or (parent.first < free[0].first and free[-1].last < parent.last):
            parent.blocks.append(free)
    return body
