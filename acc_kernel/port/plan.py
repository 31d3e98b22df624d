"""A plan, and all the directives that follow from it."""

from __future__ import annotations

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from .. import ir
from ..assess.questions import Questions
from ..diagnostics import Pos
from . import routines
from .arrays import Array
from .constants import Constants
from .holds import Hold, Holds
from .pieces import Piece, Schedule
from .sections import Sections, is_assumed_size
from .survey import Procedure, Statement, Survey
from .touches import Touches
from .updates import Update
from .writing import Insertion, Rank, Written, write

Clauses = list[tuple[str, str]]  # each operand, after the name of its clause
_ENTERING = {"copy": "copyin", "copyin": "copyin", "copyout": "create", "create": "create"}
_LEAVING = {"copy": "copyout", "copyin": "delete", "copyout": "copyout", "create": "delete"}


@dataclass(frozen=True)
class Plan:
    pieces: tuple[Piece, ...]
    holds_data: bool = True  # else each piece copies what it uses
    schedules: Mapping[Pos, Schedule] = field(default_factory=dict)  # in place of a piece's first
    queued: frozenset[Piece] = frozenset()  # the host waits for one only if it hands it something


class Unplaceable(Exception):
    def __init__(self, piece: Piece, reason: str) -> None:
        super().__init__(reason)
        self.piece = piece


class Layout:
    """Where the data of some pieces is. Raises BuildError."""

    def __init__(self, questions: Questions, pieces: Sequence[Piece], holds_data: bool) -> None:
        survey = self.survey = Survey(questions, [piece.mark for piece in pieces])
        owners = {region: piece for piece in pieces for region in survey.regions[piece.mark]}
        self.touches = Touches(survey, owners, routines.declared(survey))
        self.sections = Sections(self.touches, Constants(questions, self.touches))
        self.holds = Holds(self.touches, self.sections)
        if holds_data:
            self.holds.find()
        self.updates = list(dict.fromkeys(u for h in self.holds.all for u in h.service.updates))

    def needy(self) -> list[tuple[Procedure, Statement]]:
        return list(dict.fromkeys(self.holds.needy))

    def procedure_of(self, piece: Piece) -> Procedure:
        site = self.survey.regions[piece.mark][0].site
        found = next((each for each in self.survey.procedures if site in each.sites), None)
        if found is None:
            raise Unplaceable(piece, "it is in a lambda, or in a procedure that cannot be followed")
        return found

    def arrays_of(self, piece: Piece) -> list[Array]:
        touches = self.touches.of(self.procedure_of(piece), piece.pos.line, piece.pos.line)
        arrays = {t.array for t in touches if t.piece == piece and t.array}
        return sorted(arrays, key=lambda array: (len(array.members), array.text.lower()))

    def uses_this(self, piece: Piece) -> bool:
        """Whether it uses members of the C++ object whose function it is in."""
        captures = (c for each in self.survey.regions[piece.mark] for c in each.site.captures)
        return any(
            each.text == "*this" or each.owner and each.owner.name == "this" for each in captures
        )

    def is_declared(self, array: Array) -> bool:
        """Whether the device always has it, so that `update` does a data clause's work."""
        return array in self.touches.declared and not isinstance(array.type, ir.Pointer)


class Directives:
    """Raises Unplaceable if a piece needs a data clause that cannot be written."""

    def __init__(self, plan: Plan, layout: Layout) -> None:
        self._plan, self._layout = plan, layout
        self.queued: list[Piece] = []
        self.insertions = [
            Insertion(pos, Rank.DECLARATION, pos.line - text.startswith("declare"), text)
            for pos, text in routines.directives(layout.survey)
        ]
        for piece in plan.pieces:
            self._piece(piece)
        self._updates(layout.updates)
        self._holds(layout.holds.all)

    def written(self, texts: Mapping[str, str]) -> dict[str, Written]:
        """The files that change."""
        edits = [edit for piece in self._plan.pieces for edit in piece.atomics]
        return {
            name: write(source, texts[name], own, [edit for edit in edits if edit.file == name])
            for name, source in self._layout.survey.sources.items()
            if (own := [each for each in self.insertions if each.pos.file == name])
        }

    def _add(self, pos: Pos, rank: Rank, beside: int, *parts: str) -> None:
        self.insertions.append(Insertion(pos, rank, beside, " ".join(filter(None, parts))))

    @property
    def _wait(self) -> str:
        return "wait" if self._plan.queued else ""

    def _piece(self, piece: Piece) -> None:
        layout, (file, line, _) = self._layout, piece.pos
        procedure, arrays = layout.procedure_of(piece), layout.arrays_of(piece)
        held = [array for array in arrays if layout.holds.is_held(array, procedure, line)]
        loose = [array for array in arrays if array not in held]
        clauses, sent, fetched = self._movements(self._moved(array, piece) for array in loose)
        if layout.uses_this(piece):
            clauses.insert(0, ("copyin", "this[0:1]"))
        is_queued = (
            piece in self._plan.queued and held and not (loose or clauses or piece.has_results)
        )
        self.queued += [piece] if is_queued else []
        # `default(present)` does not cover an array whose size the procedure does not know.
        open_ones = (array for array in held if is_assumed_size(array))
        clauses += [("present", self._moved(array, piece)[2]) for array in open_ones]

        after, statement = Pos(file, piece.last_line + 1), procedure.around(line)[-1]
        if (sent or fetched) and (statement.first, statement.last) != (line, piece.last_line):
            raise Unplaceable(piece, "it needs an `update` beside it, and so braces around it")
        if sent:
            self._add(Pos(file, line), Rank.BEFORE_STATEMENT, line, "update", sent, self._wait)
        if fetched:
            self._add(after, Rank.AFTER_STATEMENT, line, "update", fetched)
        if piece.unproved:
            conditions = ", and ".join(piece.unproved).replace("`", "")
            self._add(
                piece.pos,
                Rank.PIECE,
                line,
                f"// Not proved, though no run showed a fault. It is right if {conditions}.",
            )
        outer, clauses = _layers(clauses)
        if outer:
            self._add(piece.pos, Rank.PIECE, line, "data", *_listed(outer))
        schedule = self._plan.schedules.get(piece.pos, piece.schedules[0])
        place = procedure, line, piece.last_line
        earlier = (*layout.touches.earlier(*place), *layout.touches.of(*place))
        may_follow = any(not t.array or t.piece in self._plan.queued for t in earlier)
        order = "async" if is_queued else self._wait if may_follow else ""
        ending = ("default(present)" if held else "", order)
        self._add(
            piece.pos,
            Rank.PIECE,
            line,
            piece.construct,
            *schedule.clauses,
            *_listed(clauses),
            *ending,
        )
        for pos, text in schedule.inner:
            self._add(pos, Rank.PIECE, pos.line, text)
        if procedure.is_fortran and piece.construct != "parallel loop":
            self._add(after, Rank.END_OF_PIECE, line, "end", piece.construct)
        if procedure.is_fortran and outer:
            self._add(after, Rank.END_OF_PIECE, line, "end data")

    def _moved(self, array: Array, piece: Piece) -> tuple[Array, str, str]:
        """The array, with the clause and the section that the piece itself would give it."""
        sections = self._layout.sections
        place = array, self._layout.procedure_of(piece), piece.pos.line, piece.last_line
        if (section := sections.for_pieces(*place)) is None:
            reason = f"neither its subscripts nor an allocation tell the size of `{array.text}`"
            if not sections.can_name(*place[:3]):
                reason = f"it uses `{array.text}`, which no clause can name there"
            raise Unplaceable(piece, reason)
        return array, sections.clause(*place, piece), section.text

    def _movements(self, moved: Iterable[tuple[Array, str, str]]) -> tuple[Clauses, str, str]:
        """The data clauses with their operands; and the two updates of what is declared."""
        clauses, sent, fetched = [], [], []
        for array, clause, text in moved:
            if not self._layout.is_declared(array):
                clauses.append((clause, text))
                continue
            sent += [("device", text)] if _ENTERING[clause] == "copyin" else []
            fetched += [("self", text)] if _LEAVING[clause] == "copyout" else []
        return clauses, " ".join(_listed(sent)), " ".join(_listed(fetched))

    def _updates(self, updates: Sequence[Update]) -> None:
        groups: dict[tuple[Procedure, Statement, str, str], list[Update]] = defaultdict(list)
        for update in updates:
            groups[update.procedure, update.statement, update.way, update.test].append(update)
        for (procedure, statement, way, test), group in groups.items():
            first, is_before = statement.first, way == "self"
            is_sure = all(
                self._layout.holds.is_held(each.array, procedure, first) for each in group
            )
            self._add(
                Pos(procedure.file, first if is_before else statement.last + 1),
                Rank.BEFORE_STATEMENT if is_before else Rank.AFTER_STATEMENT,
                first,
                "update",
                *_listed((way, each.operand) for each in group),
                f"if({test})" if test else "",
                "" if is_sure else "if_present",
                self._wait,
            )

    def _holds(self, holds: Sequence[Hold]) -> None:
        """The outermost starts first and ends last, and a structure comes before its members."""
        ordered = sorted(
            holds,
            key=lambda h: (h.lines[0], -h.lines[1], not h.is_structured, len(h.array.members)),
        )
        for _, group in itertools.groupby(
            ordered, lambda h: (h.procedure, h.lines if h.is_structured else h.lines[0])
        ):
            self._start(list(group))
        ordered.sort(
            key=lambda h: (h.lines[1], -h.lines[0], h.is_structured, -len(h.array.members))
        )
        for _, group in itertools.groupby(
            ordered, lambda h: (h.procedure, h.lines if h.is_structured else h.lines[1])
        ):
            self._end(list(group))

    def _clauses(self, holds: Sequence[Hold]) -> tuple[Clauses, str, str]:
        clause_of = self._layout.sections.clause
        return self._movements(
            (h.array, clause_of(h.array, h.procedure, *h.lines), h.section.text) for h in holds
        )

    def _start(self, holds: Sequence[Hold]) -> None:
        (procedure, first), (clauses, sent, _) = (
            (holds[0].procedure, holds[0].lines[0]),
            self._clauses(holds),
        )
        add = functools.partial(self._add, Pos(procedure.file, first), Rank.START_OF_HOLD, first)
        if sent:
            add("update", sent, self._wait)
        for layer in filter(None, _layers(clauses)):
            if holds[0].is_structured:
                add("data", *_listed(layer))
            else:
                add("enter data", *_listed((_ENTERING[name], text) for name, text in layer))
        if clauses and holds[0].is_structured and not procedure.is_fortran:
            add("{")

    def _end(self, holds: Sequence[Hold]) -> None:
        procedure, (first, last), clauses = (
            holds[0].procedure,
            holds[0].lines,
            self._clauses(holds)[0],
        )
        add = functools.partial(self._add, Pos(procedure.file, last + 1), Rank.END_OF_HOLD, first)
        for hold in holds if self._plan.queued else ():
            self._wait_after_loops(hold)
        for layer in filter(None, reversed(_layers(clauses))):
            if not holds[0].is_structured:
                add("exit data", *_listed((_LEAVING[name], text) for name, text in layer))
            elif procedure.is_fortran:
                add("end data")
        if clauses and holds[0].is_structured and not procedure.is_fortran:
            add("}")

    def _wait_after_loops(self, hold: Hold) -> None:
        """Not only the end of the hold waits, so that a timer after a loop still sees its work."""
        for statement in hold.statements:
            touches = self._layout.touches.of(hold.procedure, statement.first, statement.last)
            end = Pos(hold.procedure.file, statement.last + 1)
            has_waited = any(each.text == "wait" and each.pos == end for each in self.insertions)
            if not has_waited and any(touch.piece in self.queued for touch in touches):
                self._add(end, Rank.WAIT, statement.first, "wait")


def _layers(clauses: Clauses) -> tuple[Clauses, Clauses]:
    """The structures with members among the operands, and the rest. GCC wants two directives."""
    wholes = {re.split("[.%]", text)[0] for _, text in clauses if re.match(r"\w+[.%]", text)}
    return (
        [each for each in clauses if each[1] in wholes],
        [each for each in clauses if each[1] not in wholes],
    )


def _listed(clauses: Iterable[tuple[str, str]]) -> Iterator[str]:
    """`copy(a, b)`, from each operand with the name of its clause."""
    operands: dict[str, dict[str, None]] = defaultdict(dict)
    for name, text in clauses:
        operands[name][text] = None
    return (f"{name}({', '.join(texts)})" for name, texts in operands.items())
