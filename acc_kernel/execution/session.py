"""Building and running programs one after another: for a notebook, a command or a script."""

from __future__ import annotations

import atexit
import contextlib
import dataclasses
import errno
import itertools
import math
import os
import time
from collections.abc import Iterator, Mapping

from ..diagnostics import NOWHERE, BuildError, Diagnostic, refuse
from ..options import Options
from ..report.model import DeviceInfo, Report
from ..source import fragments
from ..source.sources import Source
from ..toolchain import messages
from ..toolchain.build import Failure, Program, Recipe, build
from ..toolchain.cache import Cache
from ..toolchain.jobs import in_background
from . import devices, limits, outcome, steps, sweeps
from .cells import Cells, Wrap
from .listener import Listener
from .outcome import exit_status
from .renewal import is_renewable
from .runner import Runner, Setup
from .spare import Spare
from .trials import origins
from .trials.background import Looks
from .trials.look import SecondLook
from .trials.runs import Subject
from .watch import Bounds, Watch

__all__ = ["Session", "exit_status"]

MOST_SWEPT = 256
_WARM_UP = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
double sum(const double *a, int n) {
  double s = %d;
#pragma acc parallel loop reduction(+ : s)
  for (int i = 0; i < n; i++) s += sqrt(a[i]);
  return s;
}
"""


class Session:
    """With `spare`, the next run's process is started ahead of time.

    With `terminal`, a program reads our standard input and may print without limit.
    Unless it `waits`, a report that goes to no file comes before its second look, which the caller
    then asks `looks` for.
    """

    def __init__(self, spare: bool = False, terminal: bool = False, waits: bool = True) -> None:
        self._keeps_spare, self._terminal, self._waits = spare, terminal, waits
        self.looks = Looks()
        self._spare = Spare()
        self._cells = Cells()
        atexit.register(self._spare.release)

    @property
    def named_cells(self) -> Mapping[str, Source]:
        return self._cells.named

    def close(self) -> None:
        self._keeps_spare = False
        self.looks.stop()
        self._spare.release()
        atexit.unregister(self._spare.release)

    def warm(self) -> None:
        """Starts to do what a first run would wait for. A fault is left for that run to report."""
        in_background(self._warm)

    def _warm(self) -> None:
        bounds = limits.current()
        cache = Cache(int(bounds.cache_size))
        choice = devices.choose(None, cache)
        setup = steps.setup_for(Options(), choice, bounds, cache, self._terminal)
        if self._wants_spare(setup, bounds):
            self._spare.prepare(setup, bounds.idle_seconds, replaces=False)
        # A text that is in no cache takes every stage through its first, slow, use.
        options = Options(device=choice.kind)
        recipe = Cells().recipe(_WARM_UP % (os.getpid() % 1000), options, cache)
        build(dataclasses.replace(recipe, architecture=choice.architecture), cache)

    def run(
        self,
        text: str | None,
        options: Options,
        listener: Listener | None = None,
        wrap: Wrap = fragments.with_main,
    ) -> Report:
        """Builds `text` with `options.sources`, and runs it if there is a main program.

        `wrap` makes a program of bare statements. Whatever goes wrong is in the report.
        """
        return self._report(text, options, listener, wrap, self._waits)

    def _report(
        self, text: str | None, options: Options, listener: Listener | None, wrap: Wrap, waits: bool
    ) -> Report:
        device = DeviceInfo(options.device or "cpu", "")
        report = Report(device, label=options.label, managed=options.managed)
        with reporting(report):
            self.looks.stop()
            if look := self._run(report, text, options, listener or Listener(), wrap):
                self.looks.add(look)
                if waits or (not self._waits and (options.json or options.html or options.trace)):
                    self.looks.finish(report)
                elif self._waits and look.is_due:
                    look.give_up("only the first run of a sweep is run again")
        with reporting(report):
            if options.json or options.html or options.trace:
                from ..report import files

                files.write(report, json=options.json, html=options.html, trace=options.trace)
        return report

    def sweep(
        self,
        text: str | None,
        options: Options,
        listener: Listener | None = None,
        wrap: Wrap = fragments.with_main,
    ) -> list[Report]:
        """One run for each combination of `options.sweep`. Files get its values in their names."""
        macros = [[f"{macro}={value}" for value in values] for macro, values in options.sweep]
        if (count := math.prod(map(len, macros))) > MOST_SWEPT:
            message = f"The sweep has {count:,} runs, and the limit is {MOST_SWEPT}."
            error = Diagnostic("limit", "error", NOWHERE, message)
            return [Report(DeviceInfo(options.device or "cpu", ""), diagnostics=[error])]
        if options.sweep and (refusal := self._check_sweep(text, options)).errors:
            return [refusal]
        reports: list[Report] = []
        for settings in itertools.product(*macros):
            waits = self._waits and not reports
            reports.append(self._report(text, options.for_sweep(settings), listener, wrap, waits))
            if any(diagnostic.code == "interrupted" for diagnostic in reports[-1].diagnostics):
                break
        return reports

    def _check_sweep(self, text: str | None, options: Options) -> Report:
        report = Report(DeviceInfo(options.device or "cpu", ""), label=options.label)
        with reporting(report):
            cache = Cache(int(limits.current().cache_size))
            recipe = self._cells.recipe(text, options, cache)
            self._describe(report, recipe)
            sweeps.check_macros(recipe, cache)
        return report

    def _run(
        self, report: Report, text: str | None, options: Options, listener: Listener, wrap: Wrap
    ) -> SecondLook | None:
        began = time.perf_counter()
        bounds = limits.current()
        cache = Cache(int(bounds.cache_size))
        recipe = self._cells.recipe(text, options, cache, wrap)
        self._describe(report, recipe)
        choice = devices.choose(options.device, cache, self._spare.gpu)
        report.device = DeviceInfo(choice.kind, choice.name)
        if recipe.headers_only:
            return None
        report.diagnostics += filter(None, [choice.note, ignored_flags(options)])
        if options.stdin and not os.access(options.stdin, os.R_OK):
            raise refuse(NOWHERE, f"`{options.stdin}` cannot be read.", code="file")

        setup = steps.setup_for(options, choice, bounds, cache, self._terminal)
        spare = Spare() if options.mpi else self._spare
        spare.prepare(setup)
        is_interactive = self._terminal
        try:
            options = dataclasses.replace(options, device=choice.kind)
            recipe = dataclasses.replace(recipe, options=options, architecture=choice.architecture)
            program = build(recipe, cache)
            outcome.add_build(report, program)
            report.build_seconds = time.perf_counter() - began
            if program.library:
                listener.started(report)
                watch = self._execute(report, program, spare.take(setup), options, bounds, listener)
                is_interactive |= watch.was_typed_to
        finally:
            self._rest(spare, setup, bounds)
        steps.advise(report, program, options)
        named = dict(self._cells.named)

        def variant(options: Options, texts: Mapping[str, str]) -> Recipe:
            return Cells(named).recipe(text, options, cache, wrap, texts)

        subject = Subject(options, report.sources, variant, is_interactive)
        origins.remember(report, subject)
        return SecondLook(report, subject, program, bounds)

    def _execute(
        self,
        report: Report,
        program: Program,
        runner: Runner,
        options: Options,
        given: limits.Limits,
        listener: Listener,
    ) -> Watch:
        """Afterwards the runner has been closed, or is the spare again."""
        seconds = min(options.timeout or math.inf, given.run_seconds)
        bounds = Bounds(seconds, math.inf if self._terminal else given.output, given.host_memory)
        with contextlib.ExitStack() as ending:
            ending.callback(runner.close)
            renewable = self._wants_spare(runner.setup, given) and is_renewable(
                program, runner.setup
            )
            watch = steps.execute(
                report, program, runner, options, bounds, listener, os.getcwd(), renewable
            )
            if renewable and watch.endings[0].exit_code == 0 and not exit_status(report):
                ending.pop_all()
                self._spare.recycle(runner)
        return watch

    def _describe(self, report: Report, recipe: Recipe) -> None:
        report.sources = {source.name: source.shown for source in recipe.sources}
        for name, cell in self._cells.named.items():
            if any(name in text for text in report.sources.values()):
                report.sources.setdefault(name, cell.shown)
        if recipe.sources:
            report.language = recipe.sources[0].language

    def _wants_spare(self, setup: Setup, given: limits.Limits) -> bool:
        return (
            self._keeps_spare and given.idle_seconds > 0 and not (setup.exclusive or setup.mpirun)
        )

    def _rest(self, spare: Spare, setup: Setup, given: limits.Limits) -> None:
        """Leaves a runner ready for the next run, if one is wanted."""
        if self._wants_spare(setup, given):
            spare.prepare(setup, given.idle_seconds)
        else:
            spare.release()


def ignored_flags(options: Options) -> Diagnostic | None:
    if not options.ignored:
        return None
    flags = ", ".join(f"`{flag}`" for flag in dict.fromkeys(options.ignored))
    return Diagnostic("flag-ignored", "note", NOWHERE, f"No effect here: {flags}.")


@contextlib.contextmanager
def reporting(report: Report) -> Iterator[None]:
    """Turns what is raised into the report's error."""
    try:
        yield
    except KeyboardInterrupt:
        report.diagnostics.append(Diagnostic("interrupted", "error", NOWHERE, "Interrupted."))
    except BrokenPipeError:
        raise  # the listener's reader has gone
    except Exception as error:
        report.diagnostics += diagnostics_of(error)
        if isinstance(error, Failure):
            report.sources |= {
                n: text for n, text in error.sources.items() if n not in report.sources
            }


def diagnostics_of(error: Exception) -> tuple[Diagnostic, ...]:
    if isinstance(error, BuildError):
        return error.diagnostics
    if isinstance(error, OSError):
        named = f": `{error.filename}`" if error.filename else ""
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        code, message = "toolchain", messages.DISK_FULL if is_full else f"{error.strerror}{named}."
    elif isinstance(error, RecursionError):
        code, message = "limit", "The code is nested too deeply. Split it into smaller statements."
    else:
        import traceback

        if os.environ.get("ACC_KERNEL_DEBUG"):
            raise error
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{'/'.join(frame.filename.split('/')[-2:])}:{frame.lineno}"
        code, message = "internal", f"A fault of acc-kernel: {error!r} at {where}."
    return (Diagnostic(code, "error", NOWHERE, message),)
