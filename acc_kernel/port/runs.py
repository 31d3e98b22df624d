"""Runs of a port's texts, which the user has asked for, each beside the serial program's output."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..assess.sampling import copy_into, fenced_in
from ..diagnostics import Pos
from ..execution.limits import Limits
from ..execution.runner import Setup
from ..execution.trials.runs import TOLERANCE, Subject, Trial, Trials
from ..execution.watch import Bounds
from ..report.model import Report
from ..toolchain.build import Program
from .outputs import Comparison, Output, compare
from .writing import Written

# Fused multiplications and reordered sums soon change the sixth digit in single precision.
_SINGLE_TOLERANCE = 1e-4


class AskedTrials(Trials):
    """They have the user's own limits. If `fenced`, they may use the files in their folder."""

    def __init__(
        self, subject: Subject, limits: Limits, fenced: bool, copies: Sequence[str]
    ) -> None:
        super().__init__(subject, limits)
        self._fenced, self._copies = fenced, copies
        self._files: dict[str, str | bytes] = {}

    def refusal(self, program: Program) -> str | None:
        return None  # the serial program was let run, and directives add no effect to it

    def output_of(self, report: Report) -> Output:
        """Of the latest run."""
        streams = {"its output": report.stdout, "its standard error": report.stderr}
        return Output(report.exit_code, {**streams, **self._files})

    def _bounds(self, seconds: float) -> Bounds:
        return Bounds(seconds, memory=self._limits.host_memory)

    def _files_in(self, folder: Path) -> str | None:
        return ""  # it has no stand-ins, and `output_of` has its files

    @contextlib.contextmanager
    def _surroundings(self, setup: Setup) -> Iterator[tuple[Setup, Path]]:
        with self._cache.scratch() as folder:
            for name in self._copies:
                copy_into(name, folder)
            temporary = folder / ".temporary"  # for MPI, say, whose files are no output
            temporary.mkdir(exist_ok=True)
            asked = {"OMP_NUM_THREADS": "1"}
            asked |= fenced_in(temporary) if self._fenced else {}
            yield replace(setup, environment=(*setup.environment, *asked.items())), folder
            # MPI may still be clearing the temporary folder, so that is not entered.
            tops = [path for path in folder.iterdir() if path != temporary]
            files = sorted(
                path for top in tops for path in (top, *top.rglob("*")) if path.is_file()
            )
            self._files = {
                f"the file `{path.relative_to(folder)}`": _content(path) for path in files
            }


def _content(path: Path) -> str | bytes:
    data = path.read_bytes()
    return data if b"\0" in data else data.decode(errors="replace")


def own_seconds(report: Report) -> float:
    """Without the wait for a busy processor, or for the GPU's start, which a notebook has made."""
    starts = (event.end - event.start for event in report.events if event.kind == "start-up")
    waits = (row.seconds for row in report.host if row.activity == "busy-machine")
    return max(report.seconds - sum(starts) - sum(waits), 0.0)


@dataclass
class Outcome:
    """One run of a plan's text."""

    trial: Trial
    written: Mapping[str, Written]
    fault: str = ""  # why it cannot be kept, as a clause
    place: Pos | None = None  # of the fault, in the user's lines
    comparison: Comparison = field(default_factory=Comparison)

    @property
    def report(self) -> Report:
        return self.trial.report

    @property
    def is_cut_short(self) -> bool:
        return self.trial.ending == "cut short"

    @property
    def seconds(self) -> float:
        return own_seconds(self.report)

    def user_line(self, file: str, line: int) -> int:
        origins = self.written[file].origins if file in self.written else ()
        return origins[line - 1] if 0 < line <= len(origins) else line


class Runs:
    def __init__(
        self,
        trials: AskedTrials,
        serial: Output,
        seconds: float,
        tolerance: float | None,
        progress: Callable[[str], None],
    ) -> None:
        """The serial run gave that output, in these seconds."""
        self._trials, self._serial, self._seconds, self._tolerance = (
            trials,
            serial,
            seconds,
            tolerance,
        )
        self._progress = progress
        self.is_on_gpu = trials.subject.options.device == "gpu"
        self._known: dict[object, Outcome] = {}

    def timed(self, written: Mapping[str, Written], seconds: float) -> Outcome:
        return self._run(written, seconds, check="none")

    def checked(self, written: Mapping[str, Written], seconds: float) -> Outcome:
        """With every check on, and with nothing inferred that the specification does not imply."""
        return self._run(written, seconds, check="all", strict=True)

    def _run(self, written: Mapping[str, Written], seconds: float, **changes: Any) -> Outcome:
        texts = {name: each.text for name, each in written.items()}
        key = tuple(texts.items()), changes["check"]
        if key not in self._known:
            self._progress(f"Trying version {len(self._known) + 1}")
            device = self._trials.subject.options.device
            outcome = self._known[key] = Outcome(
                self._trials.run(seconds, texts, device=device, **changes), written
            )
            self._judge(outcome)
        return self._known[key]

    def _judge(self, outcome: Outcome) -> None:
        report = outcome.report
        if found := next(iter((*report.errors, *report.warnings)), None):
            outcome.place = Pos(found.pos.file, outcome.user_line(*found.pos[:2]))
            outcome.fault = found.message[0].lower() + found.message[1:].removesuffix(".")
        elif not outcome.is_cut_short:
            output, tolerance = self._trials.output_of(report), self._tolerance_for(report)
            outcome.comparison = compare(self._serial, output, None, tolerance)
            if outcome.comparison.difference:
                outcome.comparison = compare(self._serial, output, self._again, tolerance)
            outcome.fault = outcome.comparison.difference

    def _tolerance_for(self, report: Report) -> float:
        if self._tolerance is not None:
            return self._tolerance
        is_single = any(kernel.single_operations for kernel in report.kernels)
        return _SINGLE_TOLERANCE if is_single else TOLERANCE

    @cached_property
    def _again(self) -> Output | None:
        """The serial program's output a second time, which shows what is a time or a chance."""
        trial = self._trials.run(2 * self._seconds + 1, device="serial")
        return None if trial.ending == "cut short" else self._trials.output_of(trial.report)
