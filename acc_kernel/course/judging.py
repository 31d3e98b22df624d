"""From a task and a run to a verdict.

A report shows what was printed, launched and moved. It does not show that the kernels gave the
answer, that the program would be right for another input, or what its queues were free to do. So a
run that meets all other goals is run again for those.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..execution.trials import origins
from ..report.model import Report
from . import goals, order
from .reruns import Notebook, Rerun, Reruns
from .task import Task
from .verdict import Goal, Verdict, goal


def judge(report: Report, task: Task, notebook: Notebook | None = None) -> Verdict:
    """The report's second look must be over."""
    if not (ending := goals.of_ending(report)).met:
        return Verdict((ending,))
    origin = origins.of(report)
    shared = origin.options.share if origin else ()
    variables = {n: v for n, v in (notebook.variables if notebook else {}).items() if n in shared}
    found = [
        *_answer(report, task.prints, task.same_as, task, variables),
        goals.of_warnings(report),
        *goals.of_kernels(report, task),
        *goals.of_traffic(report, task),
        *goals.of_advice(report, task),
        *goals.of_author(report, task),
    ]
    if not all(each.met for each in found):
        return Verdict(tuple(found))
    # Nothing proves a cell with shared variables harmless, so it runs again only for `returns`.
    again = _Again(report, task, notebook if task.returns else None)
    for each in again.goals():
        found.append(each)
        if not each.met:
            break
    return Verdict(tuple(found), tuple(again.untested))


def _answer(
    report: Report,
    prints: str | None,
    reference: Report | None,
    task: Task,
    variables: Mapping[str, Any],
) -> list[Goal]:
    return [*goals.of_output(report, prints, reference), *goals.of_values(task.returns, variables)]


class _Again:
    """The goals that need further runs. Each is worked out only when it is asked for."""

    def __init__(self, report: Report, task: Task, notebook: Notebook | None) -> None:
        self._report, self._task = report, task
        self._reruns = Reruns(report, task, notebook)
        self._prints = task.then_prints or task.prints
        self._reference = task.same_as
        self.untested: list[str] = []

    def goals(self) -> Iterator[Goal]:
        task, look = self._task, self._report.look
        for old in self._reruns.changes.lost():
            where = " in a parallel kernel" if old in map(str, task.in_kernels) else ""
            yield Goal(f"It must have `{old}`{where}: the check tries another input there.", False)
        if task.other_input and task.same_as:
            self._reference = (
                Reruns(task.same_as, Task(again_with=task.other_input)).checked().report
            )
            self._reference = replace(self._reference, label=task.same_as.label)
            self._prints = task.then_prints
        has_kernels = any(kernel.launches for kernel in self._report.kernels)
        is_looked_at = not has_kernels or (look is not None and look.extent == "whole")
        if task.other_input or task.is_about_queues or self._reruns.unsilences or not is_looked_at:
            checked = self._reruns.checked()
            if checked.ending == "refused":
                yield from self._refused(checked.refusal)
                return
            yield from self._of_checked(checked)
        if task.wants_parallel_work:
            idle = self._reruns.idle(task.gangs)
            yield from self._refused(idle.refusal) if idle.refusal else self._of_idle(idle)

    def _refused(self, why: str) -> Iterator[Goal]:
        origin = origins.of(self._report)
        if self._task.other_input:
            yield Goal(f"The check must be able to run it again, but {why}.", False)
        if origin and origin.options.check == "none":
            yield Goal("It must do without `--no-check`, which hides the warnings.", False)
        self.untested.append(f"Only this one run was judged, since {why}.")

    def _of_checked(self, checked: Rerun) -> Iterator[Goal]:
        task, report = self._task, checked.report
        pairs = task.other_input.items()
        changes = " and ".join(f"`{new}` for `{old}`" for old, new in pairs if new != old)
        opening = f"With {changes}" if changes else "With every check on"
        # A GPU's report leaves out advice that would save too little of that one run's time.
        found = [goals.of_warnings(report), *goals.of_advice(report, task)]
        if checked.ending != "cut short":
            found.append(goals.of_ending(report))
        elif changes:
            found.append(Goal("It must end in time, but the check had to stop it.", False))
        else:
            self.untested.append("The run with every check on was too long, and was cut short.")
        if changes:
            found += self._answer_of(checked)
        missed = [each.text for each in found if not each.met]
        if missed:
            yield Goal(f"{opening}, {missed[0][0].lower()}{missed[0][1:]}", False)
        elif changes:
            yield Goal("It is right for another input too.", True)
        yield from goals.of_order(order.read(report.stderr), task)

    def _of_idle(self, idle: Rerun) -> Iterator[Goal]:
        least = self._task.gangs
        for run in filter(None, (idle, self._reruns.unsized(least))):
            yield from goals.of_gangs(run.report, order.read(run.report.stderr), least)
        if least > Task.gangs:
            yield Goal(f"It has work for at least {least} gangs.", True)
        if answer := self._answer_of(idle):
            yield goal(
                not all(each.met for each in answer),
                "Its answer comes from the parallel loops.",
                "Its answer must come from the parallel loops, but it is the same without them.",
            )

    def _answer_of(self, rerun: Rerun) -> list[Goal]:
        # With no other input, the shared variables go in with their right values already.
        task = self._task if self._task.other_input else replace(self._task, returns={})
        return _answer(rerun.report, self._prints, self._reference, task, rerun.variables)
