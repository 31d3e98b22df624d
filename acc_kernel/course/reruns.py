"""A learner's program once more, on the CPU with every check on: with another input, or idle."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..execution import limits
from ..execution.listener import Listener
from ..execution.session import Session, exit_status
from ..execution.trials import origins
from ..execution.trials.runs import Ending, Trials
from ..report.model import Report
from . import order
from .changes import Changes
from .task import Task

# A learner waits for these. With an author's small input, only a fault takes so long.
_SECONDS_FOR_OTHER_INPUT = 30
_SECONDS_FOR_OWN_INPUT = 5
_SILENCER = re.compile(r"(?i)acc-ignore")
_GANG_COUNT = re.compile(
    r"(?i)\bnum_gangs\s*\((?:[^()]|\([^()]*\))*\)|(?<=\bgang)\s*\((?:num\s*:)?[^():]*\)"
)


class Notebook(NamedTuple):
    """Where a cell with shared variables can be run again."""

    session: Session
    variables: Mapping[str, Any]


@dataclass(frozen=True)
class Rerun:
    ending: Ending
    report: Report
    refusal: str = ""  # why it may not be run, as in "it uses MPI"
    variables: Mapping[str, Any] = field(default_factory=dict)  # the shared ones, afterwards


class Reruns:
    """Of the program that gave `report`, with the task's other input."""

    def __init__(self, report: Report, task: Task, notebook: Notebook | None = None) -> None:
        self._report, self._notebook, self._origin = report, notebook, origins.of(report)
        shared = self._origin.options.share if self._origin else ()
        self._values = {old: new for old, new in task.again_with.items() if old in shared}
        in_text = {old: new for old, new in task.again_with.items() if old not in shared}
        self.changes = Changes(report, in_text, task.in_kernels)
        self._seconds = _SECONDS_FOR_OTHER_INPUT if task.other_input else _SECONDS_FOR_OWN_INPUT
        # Whether it has `acc-ignore` comments, which are to lose their effect.
        self.unsilences = not task.silenced and any(map(_SILENCER.search, report.sources.values()))

    def checked(self) -> Rerun:
        return self._run({}, self._texts())

    def idle(self, gangs: int) -> Rerun:
        """Kernels of several gangs do nothing in this run, whose device has room for `gangs`."""
        return self._run(_idleness(gangs), self._texts())

    def unsized(self, gangs: int) -> Rerun | None:
        """An idle run without the numbers of gangs that the program asks for, if it asks for any.

        `num_gangs(200)` launches 200 for a loop of 3 iterations. This run has 3.
        """
        texts = {name: _GANG_COUNT.sub("", text) for name, text in self._texts().items()}
        return None if texts == self._texts() else self._run(_idleness(gangs), texts)

    def _run(self, environment: Mapping[str, str], texts: Mapping[str, str]) -> Rerun:
        if self._origin is None:
            return Rerun("refused", self._report, "its report was loaded from a file")
        options, subject = self._origin
        device = "cpu" if options.device == "gpu" else options.device
        changes: dict[str, Any] = {"device": device, "check": "all", "verify": False}
        edited = {name: text for name, text in texts.items() if text != self._report.sources[name]}
        with _environment({**order.NOTICES, **environment}):
            if subject:
                trial = Trials(subject, limits.current()).run(self._seconds, edited, **changes)
                return Rerun(trial.ending, trial.report, trial.refusal)
            if self._notebook is None:
                return Rerun("refused", self._report, "it shares variables with Python")
            return self._with_variables(self._notebook, next(iter(texts.values())), changes)

    def _with_variables(self, notebook: Notebook, text: str, changes: Mapping[str, Any]) -> Rerun:
        from ..sharing.exchange import run_sharing

        assert self._origin
        files: dict[str, Any] = dict.fromkeys(("json", "html", "trace", "name"))
        options = dataclasses.replace(
            self._origin.options, timeout=self._seconds, **files, **changes
        )
        variables = {name: copy.copy(notebook.variables[name]) for name in options.share}
        variables |= self._values
        [report] = run_sharing(notebook.session, text, options, Listener(), variables)
        return Rerun("failed" if exit_status(report) else "finished", report, "", variables)

    def _texts(self) -> dict[str, str]:
        texts = self.changes.texts()
        return {n: _SILENCER.sub("", t) for n, t in texts.items()} if self.unsilences else texts


def _idleness(gangs: int) -> dict[str, str]:
    return {"ACC_KERNEL_IDLE_GANGS": "1", "ACC_NUM_CORES": str(max(gangs, 2))}


@contextlib.contextmanager
def _environment(settings: Mapping[str, str]) -> Iterator[None]:
    """A program's process starts with our own environment."""
    before = {name: os.environ[name] for name in settings if name in os.environ}
    os.environ.update(settings)
    try:
        yield
    finally:
        for name in settings:
            del os.environ[name]
        os.environ.update(before)
