"""Trying cures: each is applied, and the program is run with every check on.

Advice must keep the program's output and bring no warning. A warning's cure must remove that
warning and, once no other is left, bring the output to that of the `serial` device. A cure that
passes has its edits, and says what was seen. One that fails has none, even if analysis vouched for
it. Where the CPU is too slow to finish a trial, an idle GPU does.
"""

from __future__ import annotations

import itertools
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...diagnose.after_run.findings import news
from ...diagnostics import Cure, Diagnostic, Pos
from ...report import edits, profile
from ...report.agreement import agreement
from ...report.model import Report
from ...report.units import counted, duration, size
from ..limits import Limits
from .runs import TOLERANCE, Trial, Trials

# A long sum of `float`s can change this much with its order. Such a trial neither passes nor fails.
_MAYBE_ROUNDING = 1e-3
_ABOUT_COPIES = ("repeated-transfer", "unused-transfer")
# The serial program ignores this, as in `create(zero: a)`, and so may print what nobody meant.
_ZERO_MODIFIER = re.compile(r"(?i)(create|copyout)\s*\(\s*zero\s*:")


def worth_trying(report: Report) -> list[tuple[Diagnostic, Cure]]:
    """The cures to try, every finding's first before any second.

    While the program has a fault its output is no measure, so advice must wait.
    """
    found = _faults(report) or report.advice
    ranked = [
        (rank, finding, cure)
        for finding in found
        for rank, cure in enumerate(each for each in finding.cures if each.edits or each.untried)
        if cure.untried or finding.severity != "advice" or finding.code in _ABOUT_COPIES
    ]
    return [(finding, cure) for _, finding, cure in sorted(ranked, key=lambda each: each[0])]


def _may_fit_a_trial(report: Report, finding: Diagnostic, cure: Cure) -> bool:
    """Whether to try this cure of a program that is itself too slow for the CPU.

    Only an unproved cure has enough to gain from the attempt. Advice may make it quick enough.
    """
    return bool(cure.untried) and (finding.severity == "advice" or report.device.kind == "gpu")


def with_cures_tried(
    report: Report, checked: Trial, trials: Trials, limits: Limits, is_large: bool
) -> list[Diagnostic]:
    """The report's diagnostics afterwards.

    `checked` is the unchanged program's checked run; or `report` itself, where there is no other.
    `is_large` says that this was cut short.
    """
    judge = _Judge(report, checked, trials, limits.look_seconds)
    ends = time.monotonic() + limits.trial_seconds
    verdicts: dict[tuple[int, Cure], Cure | None] = {}
    for finding, cure in worth_trying(report):
        if time.monotonic() >= ends or not judge.can_go_on:
            break
        if not is_large or _may_fit_a_trial(report, finding, cure):
            verdicts[id(finding), cure] = judge.verdict(finding, cure)

    def judged(finding: Diagnostic) -> Diagnostic:
        cures = filter(None, (verdicts.get((id(finding), cure), cure) for cure in finding.cures))
        return replace(finding, cures=tuple(sorted(cures, key=_has_failed)))

    return list(map(judged, report.diagnostics))


def _differ(expected: str, found: str, tolerance: float) -> bool:
    return agreement(expected, found, tolerance).verdict == "differs"


def _words_righted(serial: str, before: str, after: str) -> int | None:
    """How many words a cure has made the serial program's. None if it has made any other change.

    A right program too may differ from the serial one, as by printing where it runs.
    """
    wanted, old, new = (text.splitlines() for text in (serial, before, after))
    if len(wanted) != len(new):
        return None
    count = 0
    for right, was, now in zip(wanted, old, new, strict=False):
        if not _differ(right, now, TOLERANCE):
            count += _differ(right, was, TOLERANCE)
            continue
        for words in itertools.zip_longest(right.split(), was.split(), now.split()):
            if words[2] not in words[:2]:
                return None
            count += words[2] != words[1]
    return count + max(len(new) - len(old), 0)  # it no longer stops early


def _has_failed(cure: Cure) -> bool:
    return bool(cure.seen) and not cure.edits


def _faults(report: Report) -> list[Diagnostic]:
    return [found for found in profile.findings(report.diagnostics) if found.severity != "advice"]


class _Judge:
    def __init__(self, report: Report, checked: Trial, trials: Trials, seconds: float) -> None:
        self._report, self._trials, self._seconds = report, trials, seconds
        self._checked, self._files = checked.report, checked.files
        self.can_go_on = True  # until a trial shows that the next would end no better
        self._serial: Trial | None = None

    def verdict(self, finding: Diagnostic, cure: Cure) -> Cure | None:
        """The cure as it is to be shown: unchanged if the trial shows nothing; None to drop it."""
        full = replace(cure, edits=cure.edits or cure.untried, untried=(), condition="")
        files = {edit.file for edit in full.edits}
        if not files <= self._trials.changeable:
            return cure
        texts = {file: edits.apply(full, self._report.sources[file], file) for file in files}
        if finding.severity != "advice" and self._serial is None:
            self._serial = self._run_serially()  # before the trial: see `_is_repeatable`
        trial = self._trials.run(self._seconds, texts, check="all", verify=False)
        if trial.ending == "cut short" and cure.untried:
            trial = self._finished_on_gpu(finding, trial, texts)
        if trial.ending in ("cut short", "refused", "cancelled"):
            self.can_go_on = False
            return cure
        if trial.ending == "not built":
            return None
        if finding.severity == "advice":
            return self._of_advice(finding, cure, full, trial)
        return self._of_fault(finding, cure, full, trial)

    def _finished_on_gpu(
        self, finding: Diagnostic, start: Trial, texts: Mapping[str, str]
    ) -> Trial:
        """`start` is what the CPU managed. Its checks are enough for advice, which is timed."""
        if self._report.seconds > self._seconds:
            return start
        check = "default" if finding.severity == "advice" else "all"
        trial = self._trials.run_on_idle_gpu(self._seconds, texts, check=check, verify=False)
        trial.report.diagnostics += news(_faults(start.report), trial.report.diagnostics)
        return trial

    def _of_advice(self, finding: Diagnostic, cure: Cure, full: Cure, trial: Trial) -> Cure | None:
        after = trial.report
        before = self._report if after.device.kind == "gpu" else self._checked
        if _faults(after) or after.exit_code != before.exit_code:
            return None
        if not (before.stdout or trial.files):
            return cure
        if _differ(self._report.stdout, before.stdout, _MAYBE_ROUNDING):
            return cure  # it prints something else on each run
        if _differ(before.stdout, after.stdout, TOLERANCE):
            is_repeatable = before is not self._report
            is_wrong = _differ(before.stdout, after.stdout, _MAYBE_ROUNDING)
            return None if is_wrong and (is_repeatable or cure.untried) else cure
        if _differ(self._files, trial.files, TOLERANCE):
            return cure  # a binary file may differ by rounding alone
        if finding.code in _ABOUT_COPIES and _bytes(after) >= _bytes(before):
            return None
        return replace(full, seen=", ".join(["same output", *_gains(before, after)]))

    def _of_fault(self, finding: Diagnostic, cure: Cure, full: Cure, trial: Trial) -> Cure | None:
        left = _faults(trial.report)
        same = finding.code, finding.variable, _line_after(full, finding.pos)
        if any((other.code, other.variable, other.pos.line) == same for other in left):
            return replace(cure, edits=(), untried=(), seen=f"this {finding.severity} stays")
        if any(_is_overwritten_by(full, other) for other in left):
            seen = "it overwrites newer values, so name only the elements that have changed"
            return replace(cure, edits=(), untried=(), seen=seen)
        if trial.report.errors and not (self._checked.errors or self._report.errors):
            return replace(cure, edits=(), untried=(), seen="the program then fails")
        gone = f"this {finding.severity} goes"
        if left:
            return replace(full, seen=f"{gone}, leaving {counted(len(left), 'other')}")
        uncompared = cure if cure.condition else replace(full, seen=gone)
        serial = self._serial
        if not serial or serial.ending != "finished" or not (serial.report.stdout or serial.files):
            return uncompared
        output = trial.compared_with(serial.report.stdout)
        loosely = trial.compared_with(serial.report.stdout, _MAYBE_ROUNDING)
        if output.verdict == "differs" and loosely.verdict != "differs":
            return cure
        if output.verdict != "differs":
            if _differ(serial.files, trial.files, TOLERANCE):
                return uncompared
            return replace(full, seen=f"{gone}, and the output is the serial program's")
        zeroes = any(map(_ZERO_MODIFIER.search, self._report.sources.values()))
        if trial.ending == "finished" and (zeroes or not self._is_repeatable(serial)):
            return uncompared
        righted = _words_righted(serial.report.stdout, self._checked.stdout, trial.report.stdout)
        if trial.ending == "finished" and righted is not None and (righted or cure.edits):
            rest = f"`{output.found}` where the serial program prints `{output.expected}`"
            return replace(full, seen=f"{gone}, though it prints {rest}")
        seen = (
            f"it then prints `{output.found}` where the serial program prints `{output.expected}`"
        )
        seen = seen if trial.ending == "finished" else "the program then fails"
        return replace(cure, edits=(), untried=(), seen=seen)

    def _run_serially(self) -> Trial:
        return self._trials.run(self._seconds, device="serial", check="default", verify=False)

    def _is_repeatable(self, serial: Trial) -> bool:
        """Whether the serial program still prints what it did before the trial.

        One that prints a bare time does not, nor one with `srand(time(0))` once the seed has moved.
        """
        again = self._run_serially()
        return again.ending != "finished" or not _differ(
            serial.report.stdout, again.report.stdout, TOLERANCE
        )


def _is_overwritten_by(cure: Cure, fault: Diagnostic) -> bool:
    """Whether a fault of the cured program blames its old values on a line that the cure added."""
    added = {
        (edit.file, _line_after(cure, Pos(edit.file, edit.line)) - back)
        for edit in cure.edits
        if not edit.remove
        for back in range(1, len(edit.lines) + 1)
    }
    is_stale = fault.code in ("stale-host", "stale-device")
    return is_stale and any(related.pos[:2] in added for related in fault.related)


def _line_after(cure: Cure, pos: Pos) -> int:
    above = (e for e in cure.edits if e.file == pos.file and e.line + e.remove <= pos.line)
    return pos.line + sum(len(edit.lines) - edit.remove for edit in above)


def _bytes(report: Report) -> int:
    return sum(transfer.bytes for transfer in report.transfers)


def _gains(before: Report, after: Report) -> Iterator[str]:
    """Counts hold on any device. Times do only on the GPU, where a trial has no checks."""
    if after.device.kind == "gpu":
        yield f"{duration(before.seconds)} become {duration(after.seconds)}"
    copies, fewer = (sum(t.count for t in run.transfers) for run in (before, after))
    if fewer < copies:
        yield f"{counted(copies, 'copy', 'copies')} become {fewer:,}"
    elif _bytes(after) < _bytes(before):
        yield f"{size(_bytes(before))} of copies become {size(_bytes(after))}"
    launches, fewer = (sum(k.launches for k in run.kernels) for run in (before, after))
    if fewer < launches:
        yield f"{counted(launches, 'launch', 'launches')} become {fewer:,}"
