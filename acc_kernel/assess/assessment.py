"""From a serial program to its loops, each with its share of the time and its verdict."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..diagnostics import NOWHERE, BuildError, refuse
from ..execution import limits, outcome
from ..execution.cells import Cells
from ..execution.session import diagnostics_of
from ..execution.trials.confinement import outside_effect
from ..frontend.request import LoopSpan
from ..options import Options
from ..recursion import deep_recursion
from ..report.model import DeviceInfo, Report
from ..source import sources
from ..source.sources import Source
from ..toolchain.build import Program, Recipe, build
from ..toolchain.cache import Cache
from ..toolchain.workspace import open_workspace
from .questions import Questions
from .sampling import Samples, sample
from .verdicts import Verdict

# Each verdict takes a translation, and a loop under this share is not worth the reader's time.
LEAST_SHARE = 0.01
# A shorter run has under 25 samples, which would rank loops by chance.
LEAST_SECONDS = 0.1


@dataclass(frozen=True)
class Loop:
    span: LoopSpan
    seconds: float  # with its inner loops and what it calls
    verdict: Verdict


@dataclass
class Assessment:
    report: Report  # of the build and the run
    samples: Samples = field(default_factory=dict)  # empty if there are too few to go by
    loops: list[Loop] = field(default_factory=list)  # the most costly first
    minor_loops: int = 0  # those under the least share, which have no verdict
    unmeasured: str = ""  # a sentence on why there are no samples

    @property
    def seconds(self) -> float:
        return sum(self.samples.values())

    def seconds_in(self, *spans: LoopSpan) -> float:
        """The time within any of these loops, counted once."""
        return sum(
            seconds
            for stack, seconds in self.samples.items()
            if any(span.holds(frame.pos) for frame in stack for span in spans)
        )


@deep_recursion()
def assess(
    options: Options,
    *,
    text: str | None = None,
    named: Mapping[str, Source] = {},
    scratch: bool = False,
    copies: Sequence[str] = (),
) -> Assessment:
    """Of `text` with `options.sources`, which may be `named` cells. Faults are in its report.

    A program that may reach outside itself is run only with `scratch`. It can open the `copies`.
    """
    options = replace(options, device="serial", check="none", stdpar=False)
    cache = Cache(int(limits.current().cache_size))
    report = Report(DeviceInfo("serial", ""))
    result = Assessment(report)

    def recipe(texts: Mapping[str, str]) -> Recipe:
        return Cells(named).recipe(text, options, cache, texts=texts)

    try:
        whole = recipe({})
        report.sources = {source.name: source.shown for source in whole.sources}
        program = build(whole, cache)
        outcome.add_build(report, program)
        with open_workspace(cache) as workspace:
            questions = Questions(workspace, recipe)
            spans = questions.loops()
            for name in {span.pos.file for span in spans} - report.sources.keys():
                included = named.get(name) or sources.read(name, options)
                report.sources[name] = included.shown
            measure(result, replace(program, sources=report.sources), options, scratch, copies)
            _judge(result, spans, questions)
    except (BuildError, OSError, RecursionError) as error:
        report.diagnostics += diagnostics_of(error)
    return result


def measure(
    result: Assessment, program: Program, options: Options, scratch: bool, copies: Sequence[str]
) -> None:
    """Runs the serial `program`, if it may be run, and adds its output and samples to `result`."""
    if options.stdin and not os.access(options.stdin, os.R_OK):
        raise refuse(NOWHERE, f"`{options.stdin}` cannot be read.", code="file")
    if not program.library:
        result.unmeasured = "There is no main program to run."
        return
    effect = outside_effect(program, bool(options.stdin))
    if effect and not scratch:
        result.unmeasured = (
            f"The program was not run, because {effect}. `--stdin FILE` gives it input. "
            "`--scratch` runs it in an empty folder, outside which it can write nothing, "
            "and `--copy FILE` puts a file there."
        )
        return
    samples = sample(result.report, program, options, limits.current(), copies, fenced=bool(effect))
    if sum(samples.values()) >= LEAST_SECONDS:
        result.samples = samples
    elif not result.report.errors:
        result.unmeasured = f"The run was too short to measure: under {LEAST_SECONDS} s."


def _judge(result: Assessment, spans: list[LoopSpan], questions: Questions) -> None:
    """With no samples, every loop is judged, in the order of the text."""
    seconds = {span: result.seconds_in(span) for span in spans}
    costly = [span for span in spans if seconds[span] >= LEAST_SHARE * result.seconds]
    result.minor_loops = len(spans) - len(costly)
    for span in sorted(costly, key=lambda span: -round(seconds[span], 6)):
        result.loops.append(Loop(span, seconds[span], questions.verdict(span)))
