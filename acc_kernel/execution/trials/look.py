"""The second look: the program once more with every check on, which the timed run cannot afford."""

from __future__ import annotations

import threading
from dataclasses import replace

from ...diagnose.after_run.findings import news
from ...diagnostics import Diagnostic
from ...report.model import Look, Report
from ...report.units import counted
from ...toolchain.build import Program
from ..limits import Limits
from .runs import Subject, Trial, Trials

# What the checks find. Anything else that ends the checked run may be due to its other device.
_FAULTS = {
    *("race", "stale-host", "stale-device", "uninitialized-device", "out-of-bounds"),
    *("async-hazard", "not-present", "partly-present", "freed-while-mapped"),
}
_ENDINGS = {"crash", "limit", "toolchain", "no-device", "internal", "unsupported"}
_ASK = "`--check` runs it with every check on."


class SecondLook:
    """What is still to be done for one report. Making it marks the report as waiting for it."""

    def __init__(self, report: Report, subject: Subject, program: Program, limits: Limits) -> None:
        self.report, self._subject, self._limits = report, subject, limits
        self._program = replace(program, units=[])
        self.trials = Trials(subject, limits)
        self._lock = threading.Lock()
        self.is_due = False
        if not _has_used_the_device(report) or subject.options.check == "none":
            return
        if subject.options.check == "all":
            report.look = Look("whole", "Every check was on.")
        elif any(error.code != "crash" for error in report.errors):
            return  # the error says what to do next
        elif not limits.look_seconds:
            report.look = _not_taken("`look_seconds` is 0")
        else:
            self.is_due = True
            report.look = Look("pending", "A second look, with every check on, is to follow.")

    def cancel(self) -> None:
        """Stops a `take` that has the present `trials`. The look stays due, with new ones."""
        with self._lock:
            self.trials.cancel()
            self.trials = Trials(self._subject, self._limits)
            if self.is_due:
                self.report.look = _not_taken("another cell started first")

    def take(self, trials: Trials, after: float = 0.0) -> bool:
        """Adds what the checks find to the report, starting `after` some seconds.

        Gives False if it was cancelled, and so has changed nothing.
        """
        if not self.is_due or trials.cancelled.wait(after):
            return False
        diagnostics = self.report.diagnostics
        if refusal := trials.refusal(self._program):
            look = _not_taken(refusal)
        else:
            checked = trials.run(self._limits.look_seconds, check="all", verify=False)
            look = _extent(checked, self.report)
            diagnostics = [*diagnostics, *news(_faults(checked.report), diagnostics)]
        with self._lock:
            if trials.cancelled.is_set():
                return False
            self.report.diagnostics, self.report.look, self.is_due = diagnostics, look, False
            return True

    def give_up(self, reason: str) -> None:
        """Ends a look that could not be taken."""
        self.report.look, self.is_due = _not_taken(reason), False


def _has_used_the_device(report: Report) -> bool:
    return bool(report.transfers) or any(kernel.launches for kernel in report.kernels)


def _not_taken(reason: str) -> Look:
    return Look("none", f"Only the quick checks were made, since {reason}. {_ASK}")


def _faults(checked: Report) -> list[Diagnostic]:
    """They are all warnings: the program that the user ran was not stopped by them."""
    found = (*checked.warnings, *(d for d in checked.errors if d.code in _FAULTS))
    return [replace(d, severity="warning") for d in found if d.code not in _ENDINGS]


def _extent(checked: Trial, timed: Report) -> Look:
    """How far the checked run got."""
    if checked.ending == "refused":
        return _not_taken(checked.refusal)
    if checked.ending in ("not built", "cancelled"):
        return _not_taken("it could not be built for the CPU")
    made, wanted = (sum(k.launches for k in run.kernels) for run in (checked.report, timed))
    opening = "A second run, on the CPU with every check on,"
    so_far = f"{min(made, wanted):,} of {counted(wanted, 'launch', 'launches')}"
    if checked.ending == "cut short":
        return Look("part", f"{opening} was cut short after {so_far}. `--check` goes to the end.")
    if checked.report.errors or checked.report.exit_code != timed.exit_code:
        return Look("part", f"{opening} ended at a fault after {so_far}.")
    return Look("whole", f"{opening} looked for races, stale or unset data and bad subscripts.")
