"""The best plan, told as the steps that lead to it, each with its reasons and its run."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ..diagnostics import BuildError
from ..report.units import counted, size
from ..schedule.wording import listed
from . import routines
from .choice import Chooser
from .pieces import Piece
from .plan import Plan, Unplaceable
from .runs import Outcome
from .search import Attempt, Search


@dataclass(frozen=True)
class Step:
    title: str
    reasons: tuple[str, ...]  # sentences
    texts: Mapping[str, str]  # of the sources that it, or a step before it, has changed
    outcome: Outcome
    estimate: (
        float | None
    )  # of its seconds on a GPU, where it did not run on one and that can be told


def steps_to(attempts: Sequence[Attempt], search: Search, chooser: Chooser) -> list[Step]:
    """`attempts` are the best plan and its tunings. The plans that lead up to it are run here."""
    early: list[Attempt] = []
    for holds_data in (False, True):
        # A piece may have no data clause of its own, where only its caller knows an array's size.
        with suppress(Unplaceable, BuildError):
            attempt = search.attempt(Plan(tuple(search.costly), holds_data), search.early_limit)
            early += [] if attempt.outcome.fault else [attempt]
    steps: list[Step] = []
    before: Attempt | None = None
    for attempt in (*early, *attempts):
        if before is None or attempt.written != before.written:
            titles, reasons = zip(*_changes(before, attempt, chooser), strict=True)
            texts = {name: each.text for name, each in attempt.written.items()}
            is_estimated = attempt.costs.has_gains and not attempt.costs.is_measured
            estimate = attempt.seconds if is_estimated else None
            title = "; ".join(dict.fromkeys(titles))
            steps.append(
                Step(title[0].upper() + title[1:], reasons, texts, attempt.outcome, estimate)
            )
            before = attempt
    return steps


def _changes(before: Attempt | None, after: Attempt, chooser: Chooser) -> Iterator[tuple[str, str]]:
    """Each reason, with the title of its kind of change."""
    new = [piece for piece in after.plan.pieces if not before or piece not in before.plan.pieces]
    title = (
        f"move {counted(len(new), 'more statement')} to the device, to save updates"
        if before
        else f"run {counted(len(new), 'loop')} in parallel"
    )
    for piece in new:
        yield title, f"{piece.pos.file}:{piece.pos.line}: {_why(piece, chooser, bool(before))}"
    known = {each.pos for each in routines.called(before.layout.survey)} if before else set()
    if names := [
        each.name for each in routines.called(after.layout.survey) if each.pos not in known
    ]:
        yield (
            title,
            f"`routine seq` compiles {listed(list(dict.fromkeys(names)))} for the device too.",
        )
        if declared := sorted(array.text for array in after.layout.touches.declared):
            yield (
                title,
                f"`declare create` lets a routine use {listed(declared)}, which `update` sends.",
            )
    if after.layout.holds.all and not (before and before.layout.holds.all):
        yield from (("keep the arrays on the device", reason) for reason in _holds(after))
    for piece in after.plan.pieces:
        schedule = after.plan.schedules.get(piece.pos)
        if schedule and before and not before.plan.schedules:
            yield "tune the loops", f"{piece.pos.file}:{piece.pos.line}: {schedule.change}."
    if after.plan.queued:
        launches = sum(after.costs.launches[piece] for piece in after.directives.queued)
        yield (
            "queue the kernels",
            (
                f"With `async` the host does not wait for each of {launches:,} launches, but only "
                "where it needs a result."
            ),
        )


def _why(piece: Piece, chooser: Chooser, is_helper: bool) -> str:
    if piece.construct == "serial":
        return (
            "One thread of the device makes this assignment, so that its arrays need not come back."
        )
    share = (
        f"It takes {percent(chooser.share(piece))} of the serial time. "
        if chooser.has_samples and not is_helper
        else ""
    )
    if piece.construct == "kernels":
        needs = "".join(
            f" It needs that {each}, which is not proved, though no run showed a fault."
            for each in piece.unproved
        )
        return f"{share}The language makes its elements independent, so `kernels` is enough.{needs}"
    atomic = " but for the `atomic` updates" if piece.atomics else ""
    if piece.unproved:
        conditions = ", and ".join(piece.unproved)
        claim = f"Its iterations are independent{atomic} if {conditions}"
        return f"{share}{claim}. That is not proved, though no run showed a fault."
    return f"{share}Its iterations are proved independent{atomic}."


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _holds(attempt: Attempt) -> Iterator[str]:
    places: dict[tuple[str, tuple[int, int]], list[str]] = {}
    for hold in attempt.layout.holds.all:
        places.setdefault((hold.procedure.file, hold.lines), []).append(hold.array.text)
    for (file, (first, last)), names in places.items():
        verb = "stays" if len(names) == 1 else "stay"
        yield f"{file}:{first}: {listed(names)} {verb} on the device to line {last}."
    served: dict[tuple[str, int, str], dict[str, None]] = {}
    for update in attempt.layout.updates:
        served.setdefault((update.procedure.file, update.statement.first, update.way), {})[
            update.array.text
        ] = None
    for (file, line, way), arrays in sorted(served.items(), key=lambda each: each[0][:2]):
        need = (
            "uses {}, so `update self` comes first"
            if way == "self"
            else "writes {}, so `update device` follows"
        )
        yield f"{file}:{line}: The host {need.format(listed(list(arrays)))}."


def traffic(outcome: Outcome) -> str:
    report = outcome.report
    launches = counted(sum(kernel.launches for kernel in report.kernels), "launch", "launches")
    return f"{launches}, {size(sum(transfer.bytes for transfer in report.transfers))} copied"
