"""The search for the fastest plan that is right.

It starts with every costly loop that can be parallel. A piece that makes the run go wrong is
banned, and so is one that costs more than it saves. The loops inside it then get their turn.
"""

from __future__ import annotations

import bisect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..assess.questions import Questions, refusal
from ..diagnostics import BuildError, Pos
from ..report.model import Report
from ..report.units import counted, duration
from .choice import Chooser
from .costs import LAUNCH, QUEUED_LAUNCH, Costs
from .pieces import Piece, Schedule
from .plan import Directives, Layout, Plan, Unplaceable
from .runs import Outcome, Runs, own_seconds
from .writing import Written

_REPEATED = 4  # launches; one statement of array syntax may make a few
_MOST_ROUNDS = 16  # each is a build and a run
# A step must save this share of the time, which is more than two runs of one text differ by.
_WORTHWHILE = 0.03
# A kernel that is not this many times as fast as its serial loop may have too few threads.
_SLUGGISH = 5
# A plan that is slower than the serial program still has to run for long enough to show why.
_PATIENCE, _LEAST_SECONDS = 2, 5.0
_CPU_PATIENCE = 4  # times that, since the `cpu` device may be slow where a GPU would not be
# One that only leads up to the best is stopped once it is this far behind the serial program.
_EARLY_SECONDS = 2.0


@dataclass
class Attempt:
    plan: Plan
    layout: Layout
    directives: Directives
    outcome: Outcome
    costs: Costs
    seconds: float  # as measured, or as estimated for a GPU; infinite if it was cut short

    @property
    def written(self) -> Mapping[str, Written]:
        return self.outcome.written


class Search:
    def __init__(
        self,
        questions: Questions,
        chooser: Chooser,
        runs: Runs,
        texts: Mapping[str, str],
        serial: Report,
        keep_slow: bool,
    ) -> None:
        """`texts` are those of the sources, and `serial` is their run as they are."""
        self._questions, self._chooser, self._runs = questions, chooser, runs
        self._texts, self._keep_slow = texts, keep_slow
        self._serial = own_seconds(serial)
        self._patience = _PATIENCE * serial.seconds + _LEAST_SECONDS
        self._layouts: dict[object, Layout] = {}
        self._wrong: set[Pos] = set()  # pieces that must not be on the device
        self._slow: set[Pos] = set()  # those that are not worth it, unless they save updates
        self.costly: list[Piece] = []  # of the best plan, those that were chosen for their time
        self.rejected: list[str] = []  # sentences on the tunings that were tried in vain
        self.check: Outcome | None = None
        self.early_limit = serial.seconds + _EARLY_SECONDS

    def best(self) -> list[Attempt]:
        """The best plan, and then that with each tuning that pays. Empty if none is any good."""
        for _ in range(_MOST_ROUNDS):
            if (plain := self._fastest()) is None:
                break
            self.rejected = []
            plain = self._without_idle_helpers(plain)
            attempts = [plain]
            for tuning in (self._with_schedules, self._with_queue):
                attempts += filter(None, [tuning(attempts[-1])])
            if self._minds_time(plain) and not self._pays(attempts[-1].seconds, self._serial):
                self._ban_all_as_slow(attempts[-1])
                break
            if self._passes_check(attempts):
                return attempts
        self.check = None
        return []

    def attempt(self, plan: Plan, seconds: float | None = None) -> Attempt:
        """Raises Unplaceable and BuildError."""
        layout = self._layout(plan.pieces, plan.holds_data)
        directives = Directives(plan, layout)
        limit = seconds or self._patience * (1 if self._runs.is_on_gpu else _CPU_PATIENCE)
        outcome = self._runs.timed(directives.written(self._texts), limit)
        serial = self._chooser.seconds if self._chooser.has_samples else None
        costs = Costs(outcome, layout, plan.pieces, directives.queued, serial, self._serial)
        taken = math.inf if outcome.is_cut_short else costs.seconds()
        return Attempt(plan, layout, directives, outcome, costs, taken)

    def _passes_check(self, attempts: list[Attempt]) -> bool:
        """Drops the tunings that do not pass. If the plan itself does not, bans a piece of it."""
        while (check := self._checked(attempts[-1])).fault and attempts[1:]:
            self.rejected.append(f"A tuning, with which {check.fault}.")
            attempts.pop()
        self.check, pieces = check, attempts[0].plan.pieces
        if check.fault:
            self._blame(pieces, check, checks=True)
            return False
        launches = Costs(check, attempts[0].layout, pieces, (), None, 0).launches
        unseen = [piece for piece in pieces if piece.unproved and not launches[piece]]
        for piece in unseen:
            self._ban(piece, f"it needs that {piece.unproved[0]}, and no checked run reached it")
        return not unseen

    def _layout(self, pieces: Sequence[Piece], holds_data: bool = True) -> Layout:
        key = frozenset(pieces), holds_data
        if key not in self._layouts:
            self._layouts[key] = Layout(self._questions, pieces, holds_data)
        return self._layouts[key]

    def _checked(self, attempt: Attempt) -> Outcome:
        return self._runs.checked(
            attempt.written, _PATIENCE * attempt.outcome.report.seconds + _LEAST_SECONDS
        )

    def _minds_time(self, attempt: Attempt) -> bool:
        return attempt.costs.is_judged and not self._keep_slow

    def _improves(self, tuned: Attempt, before: Attempt) -> bool:
        return self._pays(tuned.costs.working_seconds(), before.costs.working_seconds())

    def _pays(self, seconds: float, before: float) -> bool:
        return seconds < (1 - _WORTHWHILE) * before

    def _fastest(self) -> Attempt | None:
        best: Attempt | None = None
        best_slow = self._slow
        tried: set[Piece] = set()
        for _ in range(_MOST_ROUNDS):
            costly = self._chooser.costly(self._wrong | self._slow)
            if not costly or (attempt := self._completed(costly)) is None:
                if costly:
                    continue
                break
            if attempt.outcome.fault:
                self._blame(attempt.plan.pieces, attempt.outcome)
                continue
            if idle := [p for p in costly if not attempt.costs.launches[p]]:
                if not attempt.outcome.is_cut_short:
                    self._slow |= {piece.pos for piece in idle}
                    self._chooser.reasons |= {p.pos: "the run does not reach it" for p in idle}
                    continue
            is_better = attempt.seconds < (best.seconds if best else math.inf)
            if is_better:
                best, self.costly, best_slow = attempt, costly, set(self._slow)
            has_news = not tried.issuperset(costly)
            tried.update(costly)
            losers = self._losers(attempt, costly) if is_better or has_news else []
            if not losers:
                break
            self._slow |= {piece.pos for piece in losers}
        self._slow = best_slow if best else self._slow
        return best

    def _without_idle_helpers(self, attempt: Attempt) -> Attempt:
        if len(attempt.plan.pieces) == len(self.costly):
            return attempt
        try:
            alone = self.attempt(Plan(tuple(self.costly)), self.early_limit)
        except (Unplaceable, BuildError):
            return attempt
        if alone.outcome.fault or self._improves(attempt, alone):
            return attempt
        self.rejected.append(f"More statements on the device, to save updates: {_time(attempt)}.")
        return alone

    def _completed(self, costly: Sequence[Piece]) -> Attempt | None:
        """With the pieces that save updates. None if a piece had to be banned."""
        pieces = list(costly)
        try:
            while (
                more := self._chooser.helpers(pieces, self._layout(pieces).needy(), self._wrong)
            ) != pieces:
                pieces = more
            return self.attempt(Plan(tuple(pieces)))
        except Unplaceable as error:
            self._ban(error.piece, str(error))
        except BuildError as error:
            where = error.diagnostics[0].pos
            self._ban(next((p for p in pieces if p.holds(*where[:2])), pieces[-1]), refusal(error))
        return None

    def _losers(self, attempt: Attempt, costly: Sequence[Piece]) -> list[Piece]:
        """The pieces that the next plan should do without. Notes why."""
        costs = attempt.costs
        if not (self._minds_time(attempt) or attempt.outcome.is_cut_short):
            return []
        gains = costs.gains if costs.has_gains else dict.fromkeys(costly, self._serial)
        queued = Directives(_queued(attempt), attempt.layout).queued
        saved = {piece: costs.launches[piece] * (LAUNCH - QUEUED_LAUNCH) for piece in queued}
        losers = [p for p in costly if costs.of[p] - saved.get(p, 0.0) > gains[p]]
        if attempt.outcome.is_cut_short and not losers:
            losers = [max(costly, key=lambda piece: costs.of[piece] + costs.kernel_seconds[piece])]
        if not losers and costs.is_measured and costs.has_gains:
            losers = [
                piece
                for piece in costly
                if costs.kernel_seconds[piece]
                > max(gains[piece] / _SLUGGISH, _WORTHWHILE * attempt.seconds)
                if not set(self._chooser.costly(self._wrong | self._slow | {piece.pos}))
                <= set(costly)
            ]
        for piece in losers:
            self._chooser.reasons[piece.pos] = _account(attempt, piece)
        return losers

    def _ban_all_as_slow(self, attempt: Attempt) -> None:
        reason = f"it is parallel, but {_time(attempt)}"
        for piece in attempt.plan.pieces:
            self._chooser.reasons.setdefault(piece.pos, reason)

    def _ban(self, piece: Piece, reason: str) -> None:
        self._wrong.add(piece.pos)
        self._chooser.reasons[piece.pos] = reason

    def _blame(self, pieces: Sequence[Piece], outcome: Outcome, checks: bool = False) -> None:
        """Bans the piece at the fault; or else the first with which a plan has a fault."""

        def fault_with(count: int) -> str:
            try:
                attempt = self.attempt(Plan(tuple(pieces[:count])))
            except (Unplaceable, BuildError):
                return ""
            return attempt.outcome.fault or (self._checked(attempt).fault if checks else "")

        place = outcome.place
        culprit = next((p for p in pieces if place and p.holds(*place[:2])), None)
        if culprit is None:
            culprit = pieces[
                bisect.bisect(range(1, len(pieces)), False, key=lambda n: bool(fault_with(n)))
            ]
        self._ban(culprit, f"with it on the device, {outcome.fault}")

    def _with_schedules(self, plain: Attempt) -> Attempt | None:
        """Each run tries another schedule of every nest. Only a GPU can tell which is the best."""
        if not plain.costs.is_measured:
            return None
        least = plain.costs.kernel_seconds.copy()
        pieces = [
            p for p in plain.plan.pieces if least[p] > _WORTHWHILE * plain.costs.working_seconds()
        ]
        chosen: dict[Pos, Schedule] = {}
        for number in range(1, max((len(piece.schedules) for piece in pieces), default=0)):
            tried = {p: p.schedules[number] for p in pieces if p.schedules[number:]}
            attempt = self.attempt(
                replace(plain.plan, schedules={p.pos: s for p, s in tried.items()})
            )
            for piece, schedule in tried.items():
                seconds = attempt.costs.kernel_seconds[piece]
                is_sound = not (attempt.outcome.fault or attempt.outcome.is_cut_short)
                if is_sound and self._pays(seconds, least[piece]):
                    chosen[piece.pos], least[piece] = schedule, seconds
                elif is_sound:
                    times = f"{duration(seconds)}, against {duration(least[piece])}"
                    self.rejected.append(
                        f"{piece.pos.file}:{piece.pos.line}: {schedule.change}: {times}."
                    )
        return (
            self._if_better(replace(plain.plan, schedules=chosen), plain, "New loop clauses")
            if chosen
            else None
        )

    def _with_queue(self, before: Attempt) -> Attempt | None:
        plan = _queued(before)
        launches = sum(
            before.costs.launches[each] for each in Directives(plan, before.layout).queued
        )
        if launches * (LAUNCH - QUEUED_LAUNCH) < _WORTHWHILE * before.costs.working_seconds():
            return None
        return self._if_better(plan, before, "`async`")

    def _if_better(self, plan: Plan, before: Attempt, name: str) -> Attempt | None:
        attempt = self.attempt(plan)
        if attempt.outcome.fault:
            self.rejected.append(f"{name}: {attempt.outcome.fault}.")
        elif not self._improves(attempt, before):
            self.rejected.append(f"{name}: {_time(attempt)}.")
        else:
            return attempt
        return None


def _queued(attempt: Attempt) -> Plan:
    """Its plan, with `async` on what is launched again and again."""
    repeated = (piece for piece, count in attempt.costs.launches.items() if count >= _REPEATED)
    return replace(attempt.plan, queued=frozenset(repeated))


def _time(attempt: Attempt) -> str:
    if attempt.outcome.is_cut_short:
        return f"the run was stopped after {duration(attempt.outcome.seconds)}"
    if not attempt.costs.is_judged:
        return "a GPU would spend no less on launches and copies"
    verb = "takes" if attempt.costs.is_measured else "would take about"
    return f"on a GPU the program {verb} {duration(attempt.seconds)}"


def _account(attempt: Attempt, piece: Piece) -> str:
    costs = attempt.costs
    if attempt.outcome.is_cut_short:
        return f"it is parallel, but with it {_time(attempt)}"
    launches = counted(costs.launches[piece], "launch", "launches")
    verb = "take" if costs.is_measured else "would take about"
    serial = f", against {duration(costs.gains[piece])} on the host" if costs.has_gains else ""
    cost = f"its {launches} and its copies {verb} {duration(costs.of[piece])}"
    return f"it is parallel, but on a GPU {cost}{serial}"
