"""An assessment for the terminal or a cell's output."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator

from ..diagnostics import Pos
from ..execution.faults import Frame
from ..report import text
from ..report.units import counted, duration, figure
from ..schedule.wording import listed
from .assessment import LEAST_SHARE, Assessment, Loop

_MOST_ROWS = 8  # of procedures and of lines: the rest would not be read
_MOST_REASONS = 3
_LONGEST_QUOTE = 60
# A remainder under this share is within the error of sampling, and so gives no figure.
_LEAST_REMAINDER = 0.01


def render(assessment: Assessment) -> str:
    """Without the diagnostics of its report."""
    paragraphs = [list(_caveats(assessment))]
    if assessment.samples:
        paragraphs += [
            [f"{duration(assessment.seconds)} of processor time on one core."],
            ["Procedures, by their own time:", *_ranking(assessment, lambda f: f.procedure)],
            ["Lines:", *_ranking(assessment, lambda frame: _quoted(assessment, frame.pos))],
            ["Loops, with all that they hold and call:"] if assessment.loops else [],
        ]
    paragraphs += [list(_loop(assessment, loop)) for loop in assessment.loops]
    paragraphs.append(list(_summary(assessment)) if assessment.samples else [])
    return text.safe("\n\n".join("\n".join(lines) for lines in paragraphs if lines))


def _caveats(assessment: Assessment) -> Iterator[str]:
    report = assessment.report
    if report.exit_code and (assessment.samples or not report.errors):
        yield f"The program ended with status {report.exit_code}, so this may not be all its work."
        yield from (f"  {line}" for line in (report.stderr or report.stdout).splitlines()[-3:])
    if assessment.unmeasured:
        yield assessment.unmeasured


def _ranking(assessment: Assessment, name_of: Callable[[Frame], str]) -> list[str]:
    """Time in a library goes to the user's line that called it."""
    seconds: dict[str, float] = defaultdict(float)
    for stack, each in assessment.samples.items():
        seconds[name_of(stack[0]) if stack else "(outside your sources)"] += each
    least = LEAST_SHARE * assessment.seconds
    ranked = sorted((name for name in seconds if seconds[name] >= least), key=seconds.__getitem__)
    rows = [(name, seconds.pop(name)) for name in ranked[::-1][:_MOST_ROWS]]
    rows += [(f"({len(seconds)} more)", sum(seconds.values()))] if seconds else []
    return text.columns([(_share(assessment, s), duration(s), name) for name, s in rows], ">><")


def _quoted(assessment: Assessment, pos: Pos) -> str:
    lines = assessment.report.sources.get(pos.file, "").split("\n")
    code = " ".join("".join(lines[pos.line - 1 : pos.line]).split())
    code = code if len(code) <= _LONGEST_QUOTE else code[: _LONGEST_QUOTE - 3] + "..."
    return f"{pos.file}:{pos.line}: {code}"


def _share(assessment: Assessment, seconds: float) -> str:
    return f"{seconds / assessment.seconds:.0%}"


def _gain(assessment: Assessment, seconds: float) -> str:
    """Amdahl's law: the speed-up if these seconds took no time at all."""
    remainder = 1 - seconds / assessment.seconds
    if remainder < _LEAST_REMAINDER:
        return f"The rest of the program is under {_LEAST_REMAINDER:.0%} of the time."
    return f"The program can get at most {figure(1 / remainder)} times as fast."


def _loop(assessment: Assessment, loop: Loop) -> Iterator[str]:
    verdict = loop.verdict
    share = f"{_share(assessment, loop.seconds):>4}  " if assessment.samples else ""
    indent = " " * (len(share) + 2)
    yield share + _quoted(assessment, loop.span.pos)
    kind = verdict.kind.capitalize()
    if verdict.kind == "parallel":
        yield f"{indent}{kind}."
    elif verdict.kind == "parallel if":
        yield f"{indent}{kind} " + f",\n{indent}  and ".join(verdict.reasons) + "."
    else:
        yield f"{indent}{kind}: " + f";\n{indent}  ".join(verdict.reasons[:_MOST_REASONS]) + "."
    if verdict.directive:
        yield f"{indent}{verdict.directive}"
        others = (each for each in assessment.loops if each is not loop and each.verdict.directive)
        if around := [each.span.pos.line for each in others if _surrounds(each, loop)]:
            yield f"{indent}A nest takes only one: prefer that of line {min(around)}, around it."
        if verdict.routines:
            yield f"{indent}Other compilers need `routine seq` on {listed(verdict.routines)}."
        if assessment.samples:
            yield indent + _gain(assessment, loop.seconds)


def _surrounds(outer: Loop, inner: Loop) -> bool:
    return outer.span.holds(inner.span.pos) and outer.span.pos < inner.span.pos


def _summary(assessment: Assessment) -> Iterator[str]:
    if assessment.minor_loops:
        yield f"Not shown: {counted(assessment.minor_loops, 'loop')} under {LEAST_SHARE:.0%}."
    parallel = [loop for loop in assessment.loops if loop.verdict.directive]
    if not parallel:
        yield "No costly loop is shown to be parallel."
        return
    seconds = assessment.seconds_in(*(loop.span for loop in parallel))
    given = ", given their conditions," if any(loop.verdict.reasons for loop in parallel) else ""
    share = _share(assessment, seconds)
    yield f"The parallel loops{given} take {share} of the time. {_gain(assessment, seconds)}"
