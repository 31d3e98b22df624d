"""The one way to run a variant of a program without showing it."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ...diagnostics import BuildError
from ...options import Options
from ...report.agreement import Agreement, agreement
from ...report.model import DeviceInfo, Report
from ...toolchain import gpus
from ...toolchain.build import Program, Recipe, build
from ...toolchain.cache import Cache
from .. import devices, outcome, steps
from ..limits import Limits
from ..listener import Listener
from ..runner import Runner, Setup
from ..watch import KEPT_BYTES, Bounds
from . import stand_ins
from .confinement import outside_effect, uses_files
from .idle_gpu import is_ours_alone

# A program that is sized for a GPU's memory must not crowd the notebooks out of the host's.
MOST_MEMORY = 4 << 30
# Relative. Variants sum in different orders, and many programs sum in single precision.
TOLERANCE = 1e-6

Ending = Literal["finished", "failed", "cut short", "not built", "refused", "cancelled"]


@dataclass(frozen=True)
class Subject:
    """A program as the user ran it."""

    options: Options
    sources: Mapping[str, str]  # as a report has them
    # What to build with these options, where the named sources have these texts instead.
    recipe: Callable[[Options, Mapping[str, str]], Recipe]
    reads_terminal: bool = False
    folder: str = dataclasses.field(default_factory=os.getcwd)  # in which it ran


@dataclass(frozen=True)
class Trial:
    """How a variant's run ended, and its report as far as it got."""

    ending: Ending  # "failed" is an error or an exit status; "cut short", a limit
    report: Report
    refusal: str = ""  # the effect outside itself that it may have
    files: str = ""  # all that it wrote to files; the user's own run is taken to have none

    def compared_with(self, reference: str, tolerance: float = TOLERANCE) -> Agreement:
        """Its output beside `reference`. A run that did not finish agrees with nothing."""
        if self.ending != "finished":
            return Agreement("differs")
        return agreement(reference, self.report.stdout, tolerance)


class Trials:
    """Runs variants of one program, one at a time. Any thread may cancel it, for good.

    Compilers and programs inherit the priority of the thread that calls `run`.
    """

    def __init__(self, subject: Subject, limits: Limits) -> None:
        self.subject, self._limits = subject, limits
        self._cache = Cache(int(limits.cache_size))
        self._runner: Runner | None = None
        self._needs_stand_ins: bool | None = None  # not known before a run
        self.cancelled = threading.Event()

    @functools.cached_property
    def changeable(self) -> set[str]:
        """The names of the sources that a variant can have another text for: no header file is."""
        return {source.name for source in self.subject.recipe(self.subject.options, {}).sources}

    def cancel(self) -> None:
        """Ends the run in progress at once. A build in progress ends by itself, unused."""
        self.cancelled.set()
        if runner := self._runner:
            runner.send(signal.SIGKILL)

    def refusal(self, program: Program) -> str | None:
        """Why this build of the subject may not be run unasked, if it may not."""
        stdin = self.subject.options.stdin
        if stdin and not os.path.isfile(stdin):
            return "its input cannot be read twice"
        input_is_known = bool(stdin) or not self.subject.reads_terminal
        return outside_effect(program, input_is_known, has_stand_ins=True)

    def run(self, seconds: float, texts: Mapping[str, str] = {}, **changes: Any) -> Trial:
        """Builds the subject with `texts` for its sources of those names and with `changes` to its
        options, and lets it run for `seconds`. Unless they say otherwise, it never gets a GPU.
        """
        options = self.subject.options
        device = "cpu" if options.device == "gpu" else options.device
        stdin = options.stdin and os.path.abspath(options.stdin)
        options = dataclasses.replace(options, **{"device": device, "stdin": stdin, **changes})
        choice = devices.choose(options.device, self._cache)
        report = Report(DeviceInfo(choice.kind, choice.name), managed=options.managed)
        report.sources = {**self.subject.sources, **texts}
        if self.cancelled.is_set():
            return Trial("cancelled", report)
        try:
            recipe = self.subject.recipe(options, texts)
            recipe = dataclasses.replace(recipe, architecture=choice.architecture)
            program = build(recipe, self._cache)
        except BuildError as error:
            report.diagnostics += error.diagnostics
            return Trial("not built", report)
        report.language = recipe.sources[0].language if recipe.sources else report.language
        outcome.add_build(report, program)
        if not program.library:
            return Trial("not built", report)
        if refusal := self.refusal(program):
            return Trial("refused", report, refusal)
        return self._execute(report, program, options, choice, seconds)

    def run_on_idle_gpu(self, seconds: float, texts: Mapping[str, str], **changes: Any) -> Trial:
        """As `run`, if the user's own run had a GPU and nobody else is using it.

        A run on the CPU must have come first, to show that the program needs no stand-ins.
        """
        if self.subject.options.device == "gpu" and self._needs_stand_ins is False:
            choice = devices.choose("gpu", self._cache)
            if is_ours_alone(gpus.visible(self._cache)[choice.number or 0]):
                return self.run(seconds, texts, device="gpu", **changes)
        return Trial("refused", Report(DeviceInfo("gpu", "")), "it has no GPU to itself")

    def _bounds(self, seconds: float) -> Bounds:
        return Bounds(seconds, KEPT_BYTES, min(self._limits.host_memory, MOST_MEMORY))

    @contextlib.contextmanager
    def _surroundings(self, setup: Setup) -> Iterator[tuple[Setup, Path]]:
        """How one run's process is started, and the folder that it works in."""
        with self._cache.scratch() as folder:
            if setup.device != "gpu":  # whose driver opens files of its own
                setup = stand_ins.with_stand_ins(setup, self.subject.folder, folder)
            yield setup, folder

    def _files_in(self, folder: Path) -> str | None:
        """What the run wrote. None if it missed a file, and so says nothing of the user's run."""
        return None if stand_ins.has_given_up(folder) else stand_ins.written_in(folder)

    def _execute(
        self,
        report: Report,
        program: Program,
        options: Options,
        choice: devices.Choice,
        seconds: float,
    ) -> Trial:
        limits = self._limits
        seconds = min(seconds, options.timeout or seconds, limits.run_seconds)
        with self._surroundings(steps.setup_for(options, choice, limits, self._cache)) as place:
            (setup, folder), bounds = place, self._bounds(seconds)
            runner = self._runner = Runner(setup)
            with contextlib.closing(runner):
                if self.cancelled.is_set():
                    return Trial("cancelled", report)
                watch = steps.execute(
                    report, program, runner, options, bounds, Listener(), str(folder)
                )
            files = self._files_in(folder)
        self._needs_stand_ins = self._needs_stand_ins or files != "" or uses_files(program)
        if watch.stopped == "interrupt":
            raise KeyboardInterrupt
        if self.cancelled.is_set():
            return Trial("cancelled", report)
        if files is None:
            return Trial(
                "refused", Report(report.device), "it opens a device, a pipe or a huge file"
            )
        if watch.stopped:
            report.diagnostics = [d for d in report.diagnostics if d.code != "limit"]
        steps.advise(report, program, options)
        if watch.stopped:
            return Trial("cut short", report)
        return Trial("failed" if outcome.exit_status(report) else "finished", report, files=files)
