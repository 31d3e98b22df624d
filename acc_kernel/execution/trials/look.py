"""The second look: the program once more with every check on, which the timed run cannot afford."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable
from dataclasses import replace

from ...diagnose.after_run.findings import news
from ...diagnostics import Diagnostic, Related
from ...report.model import Look, Report
from ...report.units import counted
from ...toolchain.build import Program
from ..limits import Limits
from .cures import with_cures_tried, worth_trying
from .runs import Subject, Trial, Trials

# What the checks find. Anything else that ends the checked run may be due to its other device.
_FAULTS = {
    *("race", "stale-host", "stale-device", "uninitialized-device", "out-of-bounds"),
    *("async-hazard", "not-present", "partly-present", "freed-while-mapped"),
}
_WRONG_VALUES = {"stale-device", "uninitialized-device"}  # a kernel may stray because of these
_ENDINGS = {"crash", "limit", "toolchain", "no-device", "internal", "unsupported"}
_SYMPTOMS = {"crash", "limit", "out-of-bounds"}  # a stale or unset value may be why a run ends so
_STOPS = {"limit", "interrupted"}  # such a run is no measure for a cure
_MOST_GAPS = 2  # `unchecked` notes that a report's closing sentence quotes; more are only counted
_ASK = "`--check` runs it with every check on."


class SecondLook:
    """What is still to be done for one report. Making it marks the report as waiting for it."""

    def __init__(self, report: Report, subject: Subject, program: Program, limits: Limits) -> None:
        self.report, self._subject, self._limits = report, subject, limits
        self._program = replace(program, units=[])
        self.trials = Trials(subject, limits)
        self._lock = threading.Lock()
        self._checks_are_due = self._is_large = False
        self._checked: Trial | None = None  # the run to compare cures with, while they are due
        check, errors = subject.options.check, {error.code for error in report.errors}
        if check == "none" or subject.options.device == "serial" or report.exit_code is None:
            return
        if check == "all" or errors - _SYMPTOMS:
            if check == "all" and _has_used_the_device(report):
                report.look = _whole("Every check was on.", report)
            if limits.look_seconds and errors.isdisjoint(_STOPS) and worth_trying(report):
                self._checked = Trial("finished", report)
        elif _has_used_the_device(report) and not limits.look_seconds:
            report.look = _not_taken("`look_seconds` is 0")
        elif _has_used_the_device(report):
            self._checks_are_due = True
            report.look = Look("pending", "A second look, with every check on, is to follow.")

    @property
    def is_due(self) -> bool:
        return self._checks_are_due or self._checked is not None

    def cancel(self) -> None:
        """Stops a `take` that has the present `trials`. The look stays due, with new ones."""
        with self._lock:
            self.trials.cancel()
            self.trials = Trials(self._subject, self._limits)
            if self._checks_are_due:
                self.report.look = _not_taken("another cell started first")

    def take(self, trials: Trials, changed: Callable[[], None]) -> None:
        """Adds what the checks find to the report; then tries the cures. Each calls `changed`."""
        for stage in (self._check, self._try_cures):
            if not trials.cancelled.is_set() and stage(trials):
                changed()

    def _check(self, trials: Trials) -> bool:
        if not self._checks_are_due:
            return False
        if refusal := trials.refusal(self._program):
            checked = Trial("refused", Report(self.report.device), refusal)
        else:
            checked = trials.run(self._limits.look_seconds, check="all", verify=False)
        with self._lock:
            if trials.cancelled.is_set():
                return False
            report, self._checks_are_due = self.report, False
            found = news(_faults(checked.report), report.diagnostics)
            report.diagnostics = [_with_causes(d, found) for d in report.diagnostics] + found
            report.look = _extent(checked, report)
            if checked.ending in ("finished", "failed") and worth_trying(report):
                self._checked = checked
            elif checked.ending == "cut short" and worth_trying(report) and not report.errors:
                self._checked, self._is_large = Trial("finished", report), True
            return True

    def _try_cures(self, trials: Trials) -> bool:
        if (checked := self._checked) is None:
            return False
        diagnostics = self.report.diagnostics
        if not trials.refusal(self._program):
            diagnostics = with_cures_tried(
                self.report, checked, trials, self._limits, self._is_large
            )
        with self._lock:
            if trials.cancelled.is_set():
                return False
            self.report.diagnostics, self._checked = diagnostics, None
            return True

    def give_up(self, reason: str) -> None:
        """Ends a look that could not be taken."""
        if self._checks_are_due:
            self.report.look = _not_taken(reason)
        self._checks_are_due, self._checked = False, None


def _has_used_the_device(report: Report) -> bool:
    """A kernel that crashes may have scribbled on the record of its launch."""
    is_launched = any(kernel.launches or report.errors for kernel in report.kernels)
    return bool(report.transfers) or is_launched


def _not_taken(reason: str) -> Look:
    return Look("none", f"Only the quick checks were made, since {reason}. {_ASK}")


def _faults(checked: Report) -> list[Diagnostic]:
    """They are all warnings: the program that the user ran was not stopped by them."""
    has_cause = any(d.code in _WRONG_VALUES for d in checked.warnings)
    stops = [d for d in checked.errors if d.code in _FAULTS and not has_cause]
    found = (*checked.warnings, *stops)
    return [replace(d, severity="warning") for d in found if d.code not in _ENDINGS]


def _with_causes(symptom: Diagnostic, found: list[Diagnostic]) -> Diagnostic:
    if symptom.severity != "error":
        return symptom
    causes = (
        Related(each.pos, f"The likely cause is the wrong value of `{each.variable}` here.")
        for each in found
        if each.code in _WRONG_VALUES
    )
    return replace(symptom, related=(*itertools.islice(causes, 1), *symptom.related))


def _extent(checked: Trial, timed: Report) -> Look:
    """How far the checked run got."""
    if checked.ending == "refused":
        return _not_taken(checked.refusal)
    if checked.ending in ("not built", "cancelled"):
        return _not_taken("it could not be built for the CPU")
    made, wanted = (sum(k.launches for k in run.kernels) for run in (checked.report, timed))
    opening = "A second run, on the CPU with every check on,"
    so_far = f"{min(made, wanted):,} of {counted(wanted, 'launch', 'launches')}"
    started = f", having started {so_far}" if wanted else ""
    if checked.ending == "cut short":
        return Look("part", f"{opening} was cut short{started}. `--check` goes to the end.")
    if wanted and not made and not checked.report.errors:
        return Look("part", f"{opening} took another course, and made {so_far}.")
    if checked.report.errors or checked.report.exit_code != timed.exit_code:
        return Look("part", f"{opening} ended at a fault{started}.")
    looked = f"{opening} looked for races, stale or unset data and bad subscripts."
    return _whole(looked, checked.report)


def _whole(account: str, checked: Report) -> Look:
    """A run that went to its end. What it had to leave out would else be only in a folded note."""
    gaps = dict.fromkeys(d.message for d in checked.diagnostics if d.code == "unchecked")
    more = [f"There are {len(gaps)} such gaps."] if len(gaps) > _MOST_GAPS else []
    return Look("whole", " ".join([account, *list(gaps)[:_MOST_GAPS], *more]))
