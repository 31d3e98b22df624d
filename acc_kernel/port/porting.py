"""From a serial program to its port: the serial run, the search, and what is to be told of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..assess.assessment import LEAST_SHARE, Assessment, measure
from ..assess.questions import Questions
from ..diagnostics import NOWHERE, Pos, refuse
from ..execution import devices, limits, outcome
from ..execution.cells import Cells
from ..execution.session import diagnostics_of
from ..execution.trials.confinement import outside_effect
from ..execution.trials.runs import Subject
from ..frontend.request import LoopSpan
from ..options import Options
from ..recursion import deep_recursion
from ..report.model import DeviceInfo, Report
from ..source.sources import Source, without_prose
from ..toolchain.build import Recipe, build
from ..toolchain.cache import Cache
from ..toolchain.workspace import open_workspace
from . import routines
from .caveats import caveats
from .choice import Chooser
from .outputs import Output
from .runs import AskedTrials, Outcome, Runs
from .search import Attempt, Search
from .steps import Step, steps_to

_DIRECTIVE = re.compile(
    r"(?im)^[ \t]*(?:#[ \t]*pragma[ \t]+|[!c*]\$)(?:acc[ \t]+(?!routine)\w|omp[ \t]+target\b)"
)


@dataclass(frozen=True)
class Wishes:
    """What only `port` takes, beside the options of a run."""

    scratch: bool = False
    copies: Sequence[str] = ()
    tolerance: float | None = None  # by default, that of the precision that the kernels use
    keep_slow: bool = False


class Left(NamedTuple):
    """A loop that stays on the host."""

    pos: Pos
    share: float | None  # of the serial time
    reason: str


@dataclass
class Port:
    report: Report  # of the serial build and run, with any error
    texts: dict[str, str] = field(default_factory=dict)  # of the sources, as the user has them
    inputs: list[str] = field(default_factory=list)  # every file that it is made of, or is given
    device: DeviceInfo | None = None  # on which the steps ran; None if the port did not get so far
    is_judged: bool = True  # else nothing can tell whether a loop pays
    steps: list[Step] = field(default_factory=list)
    rejected: list[str] = field(default_factory=list)
    left: list[Left] = field(default_factory=list)
    check: Outcome | None = None  # the last step's run under `--strict --check`
    caveats: list[str] = field(default_factory=list)

    def texts_after(self, count: int) -> dict[str, str]:
        """Every source, after so many steps."""
        return self.texts | dict(self.steps[count - 1].texts if count else {})


@deep_recursion()
def port(
    options: Options,
    wishes: Wishes = Wishes(),
    *,
    text: str | None = None,
    named: Mapping[str, Source] = {},
    progress: Callable[[str], None] = lambda doing: None,
) -> Port:
    """Of `text` with `options.sources`, which may be `named` cells. Faults are in its report."""
    cache = Cache(int(limits.current().cache_size))
    result = Port(Report(DeviceInfo("serial", "")))

    def recipe(options: Options, texts: Mapping[str, str]) -> Recipe:
        return Cells(named).recipe(text, options, cache, texts=texts)

    try:
        choice = devices.choose(options.device, cache)
        options = replace(options, device=choice.kind, stdpar=False)
        serial = replace(options, device="serial", check="none")
        whole = recipe(serial, {})
        result.texts = {source.name: _as_typed(source) for source in whole.sources}
        result.report.sources = {source.name: source.shown for source in whole.sources}
        for source in whole.sources:
            _require_serial(source)
        progress("Running the serial program")
        trials = AskedTrials(
            Subject(options, result.report.sources, recipe),
            limits.current(),
            wishes.scratch,
            wishes.copies,
        )
        assessment, output = _serial_run(result.report, whole, trials, wishes, cache)
        if output is None:
            return result
        progress("Analysing its loops")
        with open_workspace(cache) as workspace:
            questions = Questions(workspace, lambda texts: recipe(serial, texts), for_port=True)
            chooser, seconds = Chooser(questions, assessment), result.report.seconds
            runs = Runs(trials, output, seconds, wishes.tolerance, progress)
            search = Search(questions, chooser, runs, result.texts, result.report, wishes.keep_slow)
            included = (
                name
                for unit in chooser.plain.linked.units
                for name in (*unit.sources, *unit.dependencies)
            )
            given = (*options.sources, *wishes.copies, *filter(None, [options.stdin]))
            result.inputs = [*included, *given]
            attempts = search.best()
            result.steps = steps_to(attempts, search, chooser) if attempts else []
            result.is_judged = not attempts or attempts[-1].costs.is_judged
            result.rejected, result.check = search.rejected, search.check
            result.left = list(_left(chooser, attempts[-1] if attempts else None))
            result.caveats = list(caveats(attempts[-1], output)) if attempts else []
        result.device = DeviceInfo(choice.kind, choice.name)
    except Exception as error:
        result.report.diagnostics += diagnostics_of(error)
    return result


def _as_typed(source: Source) -> str:
    """`shown` has lost the bytes that are not UTF-8, as in a comment in Latin-1."""
    lines = zip(source.shown.split("\n"), [*source.text.split("\n"), ""], strict=False)
    if "\ufffd" not in source.shown:
        return source.shown
    return "\n".join(kept if "\ufffd" in shown else shown for shown, kept in lines)


def _require_serial(source: Source) -> None:
    code = without_prose(source.shown, source.language, source.fixed_form)
    if found := _DIRECTIVE.search(code):
        pos = Pos(source.name, code.count("\n", 0, found.end()) + 1)
        raise refuse(
            pos, "A port starts from a serial program. Remove this directive, and its like."
        )


def _serial_run(
    report: Report, recipe: Recipe, trials: AskedTrials, wishes: Wishes, cache: Cache
) -> tuple[Assessment, Output | None]:
    """Adds it to `report`. There is no output if it went wrong. Raises BuildError."""
    program, options = build(recipe, cache), recipe.options
    outcome.add_build(report, program)
    assessment = Assessment(report)
    measure(
        assessment, replace(program, sources=report.sources), options, wishes.scratch, wishes.copies
    )
    if report.errors:
        return assessment, None
    if report.exit_code is None:
        raise refuse(NOWHERE, assessment.unmeasured, code="invalid-argument")
    if any(diagnostic.code == "limit" for diagnostic in report.diagnostics):
        message = (
            "A port is compared with the whole serial run. Give it a smaller input, or more time."
        )
        raise refuse(NOWHERE, message, code="limit")
    if report.exit_code:
        last = "".join((report.stderr or report.stdout).splitlines()[-1:]).strip()
        message = f"The serial program ends with status {report.exit_code}, and a port needs 0."
        raise refuse(
            NOWHERE,
            f"{message} Its last line is `{last}`." if last else message,
            code="invalid-argument",
        )
    # Only a trial keeps the files. Fortran's `write (10, *)` makes one with no sign in the imports.
    writes_units = any(
        re.search(r"(?i)\bwrite\s*\(\s*(?![*06]\s*[,)])", s.code)
        for s in recipe.sources
        if s.language == "fortran"
    )
    if writes_units or outside_effect(replace(program, sources={}), bool(options.stdin)):
        report = trials.run(2 * report.seconds + 60, device="serial", check="none").report
    return assessment, trials.output_of(report)


def _left(chooser: Chooser, best: Attempt | None) -> Iterator[Left]:
    """The outermost loops that do no work on the device, the most costly first."""
    found: list[LoopSpan] = []
    for span in chooser.spans:
        if span.pos not in chooser.reasons or any(outer.holds(span.pos) for outer in found):
            continue
        is_minor = chooser.has_samples and chooser.share(span) < LEAST_SHARE
        if not is_minor and not (best and _has_device_work(span, best)):
            found.append(span)
    for span in sorted(found, key=lambda span: -chooser.seconds(span)):
        reason = chooser.reasons[span.pos].replace(f"{span.pos.file}:", "line ")
        inner = (
            s for s in chooser.spans if span.holds(s.pos) and s != span and s.pos in chooser.reasons
        )
        if tried := next(
            (s for s in inner if chooser.was_parallel(s) and not chooser.was_parallel(span)), None
        ):
            reason += f". Of the loop on line {tried.pos.line}: {chooser.reasons[tried.pos]}"
        yield Left(span.pos, chooser.share(span) if chooser.has_samples else None, reason)


def _has_device_work(span: LoopSpan, best: Attempt) -> bool:
    survey = best.layout.survey
    if any(p.holds(*span.pos[:2]) or span.holds(p.pos) for p in best.plan.pieces):
        return True
    procedure = survey.procedure_at(*span.pos[:2])
    if procedure is None:
        return False
    calls = (call for call in procedure.calls if span.holds(call.invoke.pos))
    is_routine = any(
        survey.procedure_from(each.pos) is procedure for each in routines.called(survey)
    )
    return is_routine or any(call.callee in best.layout.touches.leading for call in calls)
