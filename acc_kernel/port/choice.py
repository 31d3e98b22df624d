"""Which statements run on the device: the costly loops, and those that would else need updates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass

from .. import ir
from ..assess.assessment import Assessment
from ..assess.questions import UNUSED, Mark, Questions, refusal
from ..diagnostics import Pos
from ..frontend.request import LoopSpan
from ..ir.host import Invoke, Use
from .nests import Nest, Unfit, check_reachable, is_small
from .pieces import Piece
from .reshaping import reshaped_by
from .survey import Procedure, Statement, Survey
from .touches import Touches

# What is left on the host soon takes most of the time, so even this small a share is worth a try.
LEAST_SHARE = 0.002
_CONCURRENT = re.compile(r"(?i)\s*(\w+\s*:\s*)?do\s*,?\s*concurrent\b")
_RANGE_FOR = re.compile(r"for\s*\([^;?]*[^:;]:[^:]")
_ASSIGNMENT = re.compile(r"(?is)\s*(where\s*\(|forall\s*\(|[\w%]+\s*(\(.*\))?[\w%\s]*=[^>])")


@dataclass(frozen=True)
class _Found:
    piece: Piece
    routines: tuple[Pos, ...]  # where the procedures that it calls start
    is_small: bool


class Chooser:
    def __init__(self, questions: Questions, assessment: Assessment) -> None:
        self._questions, self._assessment = questions, assessment
        self.spans = sorted(
            span
            for span in questions.loops()
            if span.pos.file in questions.sources or assessment.seconds_in(span)
        )
        self.plain = Survey(questions, [])
        self.has_samples = bool(assessment.samples)
        self._statements = sorted({*self.spans, *self._array_syntax()})
        self.reasons: dict[Pos, str] = {}  # why each statement that was refused stays on the host
        self._found: dict[Pos, _Found | None] = {}

    def seconds(self, *pieces: Piece | LoopSpan) -> float:
        """What the serial program spends in them."""
        return self._assessment.seconds_in(*(LoopSpan(p.pos, p.last_line, True) for p in pieces))

    def share(self, piece: Piece | LoopSpan) -> float:
        return self.seconds(piece) / self._assessment.seconds

    def was_parallel(self, span: LoopSpan) -> bool:
        return self._found.get(span.pos) is not None

    def is_costly(self, span: LoopSpan) -> bool:
        """Every loop is, where the run was too short to tell."""
        return self.seconds(span) >= LEAST_SHARE * self._assessment.seconds

    def costly(self, banned: Set[Pos]) -> list[Piece]:
        """The outermost costly statements that can be parallel, the most costly first."""
        spans = filter(self.is_costly, self._statements)
        found = self._outermost(list(spans), banned)
        small = [each for each in found if (known := self._found[each.pos]) and known.is_small]
        self.reasons |= {each.pos: "it is too short to be worth a launch" for each in small}
        found = [each for each in found if each not in small]
        # Of a loop and one that it calls, which may have the same samples, the outer comes first.
        order = [*self.plain.callers_first, None]
        homes = {each: self.plain.procedure_at(*each.pos[:2]) for each in found}
        found.sort(key=lambda each: (-round(self.seconds(each), 6), order.index(homes[each])))
        return self._compatible([], found)

    def helpers(
        self,
        pieces: Sequence[Piece],
        needy: Iterable[tuple[Procedure, Statement]],
        banned: Set[Pos],
    ) -> list[Piece]:
        """`pieces`, and what else can run on the device of these statements, which need updates."""
        found: list[Piece] = []
        for procedure, statement in needy:
            inside = [
                span
                for span in self._statements
                if span.pos.file == procedure.file and statement.holds(span.pos.line)
            ]
            found += self._outermost(inside, banned)
            if not inside and (piece := self._assignment(procedure, statement)):
                found += [piece] if piece.pos not in banned else []
        return self._compatible(pieces, found)

    def _outermost(self, spans: Sequence[LoopSpan], banned: Set[Pos]) -> list[Piece]:
        """`spans` are in the order of the text."""
        pieces: list[Piece] = []
        at = 0
        while at < len(spans):
            span = spans[at]
            inner = [
                each
                for each in spans[at + 1 :]
                if span.holds(each.pos) and each.last_line <= span.last_line
            ]
            at += 1 + len(inner)
            piece = None if span.pos in banned else self._examined(span)
            others = self._outermost(inner, banned) if not piece or piece.is_narrow else []
            if piece and any(not other.is_narrow for other in others):
                self.reasons[span.pos] = "it has too few iterations to fill a GPU"
                piece = None
            pieces += [piece] if piece else others
        return pieces

    def _compatible(self, kept: Sequence[Piece], more: Sequence[Piece]) -> list[Piece]:
        """No piece may lie in another, nor in a procedure that another calls."""
        pieces = list(kept)
        for piece in more:
            if not any(self._runs(a, b) or self._runs(b, a) for a in [piece] for b in pieces):
                pieces.append(piece)
        return pieces

    def _runs(self, outer: Piece, inner: Piece) -> bool:
        found, home = self._found[outer.pos], self.plain.procedure_at(*inner.pos[:2])
        called = (self.plain.procedure_from(pos) for pos in (found.routines if found else ()))
        return outer.holds(*inner.pos[:2]) or (home is not None and home in called)

    def _array_syntax(self) -> Iterator[LoopSpan]:
        """Fortran's assignments that use whole arrays or sections, each as if it were a loop."""
        touches = Touches(self.plain, {}, set())
        for procedure in (each for each in self.plain.procedures if each.is_fortran):
            for statement in procedure.body.walk():
                code = procedure.code(statement.first, statement.last)
                uses = (
                    s for s in procedure.steps if isinstance(s, Use) and statement.holds(s.pos.line)
                )
                has_arrays = any(
                    isinstance(use.var.type, ir.Array | ir.View | ir.Struct)
                    and (not use.subscripts or ":" in code)
                    for use in uses
                )
                own = touches.of(procedure, statement.first, statement.last) if has_arrays else ()
                allocates = any(touch.kind == "move" for touch in own)
                if (
                    has_arrays
                    and not allocates
                    and not statement.blocks
                    and _ASSIGNMENT.match(code)
                ):
                    if not any(
                        span.pos[:2] == (procedure.file, statement.first) for span in self.spans
                    ):
                        yield LoopSpan(Pos(procedure.file, statement.first), statement.last, True)

    def _assignment(self, procedure: Procedure, statement: Statement) -> Piece | None:
        """A statement that only assigns elements of arrays can run in one thread of the device."""
        steps = [
            s
            for s in procedure.steps
            if isinstance(s, Use | Invoke) and statement.holds(s.pos.line)
        ]
        writes = [step for step in steps if not isinstance(step, Use) or step.mode != "read"]
        code = procedure.code(statement.first, statement.last)
        is_one = procedure.is_fortran or code.count(";") == 1
        if not (
            is_one
            and writes
            and all(
                isinstance(step, Use) and step.mode == "write" and step.subscripts
                for step in writes
            )
        ):
            return None
        if statement.blocks or procedure.jumps_out(statement.first, statement.last):
            return None
        pos = Pos(procedure.file, statement.first, len(code) - len(code.lstrip()) + 1)
        return self._examined(LoopSpan(pos, statement.last, True), "serial")

    def _examined(self, span: LoopSpan, construct: str = "") -> Piece | None:
        if span.pos not in self._found:
            self._found[span.pos] = None
            try:
                self._found[span.pos] = self._examine(span, construct)
            except Unfit as reason:
                self.reasons[span.pos] = str(reason)
            except Exception as error:  # a loop that we cannot read is only left as it is
                self.reasons[span.pos] = refusal(error)
        found = self._found[span.pos]
        return found.piece if found else None

    def _examine(self, span: LoopSpan, construct: str) -> _Found:
        if obstacle := self._questions.obstacle(span):
            raise Unfit(obstacle)
        source = self._questions.sources[span.pos.file]
        line = source.code.split("\n")[span.pos.line - 1]
        if source.language == "c++" and _RANGE_FOR.match(line, span.pos.column - 1):
            raise Unfit("not every compiler takes a directive on a range-based `for`")
        if source.language == "fortran" and re.match(r"\s*\d", line):
            raise Unfit("it has a label, and a jump to that would enter the construct")
        is_loop = span in self.spans and not (
            source.language == "fortran" and _CONCURRENT.match(line)
        )
        mark = Mark(
            span.pos, span.last_line, construct or ("kernels loop" if is_loop else "kernels")
        )
        survey = Survey(self._questions, [mark])
        regions = survey.regions[mark]
        if not regions:
            raise Unfit(UNUSED)
        if is_loop:
            piece, *others = (Nest(survey, region, span, self.spans).piece() for region in regions)
            if any(other != piece for other in others):
                raise Unfit("the instances of its template need different directives")
        else:
            piece = _without_loop(survey, mark)
        called = tuple(each.pos for each in survey.linked.reached(regions[0].body))
        return _Found(piece, called, all(map(is_small, regions)))


def _without_loop(survey: Survey, mark: Mark) -> Piece:
    """`kernels` leaves array syntax and `do concurrent` to the compiler, as the language does."""
    (region,) = survey.regions[mark]
    check_reachable(region)
    if mark.directive == "serial":
        return Piece(mark.pos, mark.last_line, "serial")
    if not any(
        nest.levels for nest in survey.region_of[region.site].schedules.nests_in(region.body)
    ):
        raise Unfit("it has nothing that runs in parallel")
    # `kernels` copies each number that it uses, in and out.
    numbers = (v for v in region.variables.values() if v.is_number and v.mode != "unused")
    has_results = any(not (each.var.constant or each.var.synthetic) for each in numbers)
    unproved = tuple(_shapes_assumed(survey, mark))
    return Piece(mark.pos, mark.last_line, "kernels", unproved=unproved, has_results=has_results)


def _shapes_assumed(survey: Survey, mark: Mark) -> Iterator[str]:
    """On the host, `a = b` gives an allocatable `a` the shape of `b`. A device cannot."""
    procedure = survey.procedure_at(*mark.pos[:2])
    lines = mark.pos.line, mark.last_line
    if procedure and (target := reshaped_by(survey, procedure, *lines)):
        if re.search(r"\[|\(/", procedure.code(*lines)):
            raise Unfit(f"it may give `{target}` another shape, which a device cannot do")
        yield f"`{target}` already has the shape that it is assigned"
