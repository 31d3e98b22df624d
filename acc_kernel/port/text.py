"""A port for the terminal or a cell's output."""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Mapping

from ..report import text
from ..report.units import duration, figure
from .outputs import near
from .porting import Port
from .runs import own_seconds
from .steps import Step, traffic

_MOST_EXCUSES = 3
_INDENT = "   "


def render(port: Port) -> str:
    """Without the diagnostics of its report."""
    if port.device is None:
        return ""
    paragraphs = [list(_opening(port))]
    paragraphs += [list(step_lines(port, number)) for number in range(1, len(port.steps) + 1)]
    paragraphs.append(
        ["Tried, and not kept:", *(_INDENT + each for each in port.rejected)]
        if port.rejected
        else []
    )
    paragraphs += [list(_left(port)), list(_ending(port))]
    return text.safe("\n\n".join("\n".join(lines) for lines in paragraphs if lines))


def _opening(port: Port) -> Iterator[str]:
    assert port.device
    yield f"The serial program takes {duration(own_seconds(port.report))}."
    is_shared = any(step.outcome.report.device.shared for step in port.steps)
    if port.device.kind != "gpu":
        yield "The steps run on the `cpu` device, whose times are not a GPU's."
    elif is_shared:
        yield f"The steps run on {port.device.name}, whose times other programs disturb."
    else:
        yield f"The steps run on {port.device.name}."
        return
    if port.is_judged:
        yield "Whether one pays is estimated from its launches and copies."
    else:
        yield "The run is too short to tell which loops would pay on a GPU, so all are taken."


def step_lines(port: Port, number: int) -> Iterator[str]:
    step = port.steps[number - 1]
    yield f"{number}. {step.title}."
    yield from (_INDENT + reason for reason in step.reasons)
    yield from (
        _INDENT + row
        for row in _changes(port.texts_after(number - 1), port.texts_after(number), port.texts)
    )
    yield _INDENT + _result(step, own_seconds(port.report))


def _changes(
    before: Mapping[str, str], after: Mapping[str, str], first: Mapping[str, str]
) -> Iterator[str]:
    """The lines that go and come, each with the number of the user's next line."""
    for name, original in first.items():
        old, new = before[name].split("\n"), after[name].split("\n")
        kept = difflib.SequenceMatcher(
            None, original.split("\n"), old, autojunk=False
        ).get_matching_blocks()
        prefix = f"{name}:" if len(first) > 1 else ""
        for kind, start, end, new_start, new_end in difflib.SequenceMatcher(
            None, old, new, autojunk=False
        ).get_opcodes():
            if kind != "equal":
                line = (
                    next(
                        a + max(start - b, 0)
                        for a, b, count in kept
                        if start < b + count or not count
                    )
                    + 1
                )
                yield from (f"{prefix}{line:<4} - {each.strip()}" for each in old[start:end])
                yield from (
                    f"{prefix}{line:<4} + {each.strip()}" for each in new[new_start:new_end]
                )


def _result(step: Step, serial: float) -> str:
    outcome = step.outcome
    if outcome.is_cut_short:
        stop = f"Stopped after {duration(outcome.seconds)}, as it is slower than the serial program"
        return f"{stop}: {traffic(outcome)} by then."
    whys = {each.why for each in outcome.comparison.excuses}
    same = "The same output, within rounding" if "rounding" in whys else "The same output"
    if whys - {"rounding"}:
        same += ", but for what changes between serial runs"
    speed = f" ({_speed(serial, outcome.seconds)})" if outcome.report.device.kind == "gpu" else ""
    speed += "" if step.estimate is None else f" (on an idle GPU about {duration(step.estimate)})"
    return f"{same}, in {duration(outcome.seconds)}{speed}: {traffic(outcome)}."


def _speed(serial: float, seconds: float) -> str:
    ratio = max(serial, 1e-9) / max(seconds, 1e-9)
    return f"{figure(ratio)} times as fast" if ratio >= 1 else f"{figure(1 / ratio)} times as slow"


def _left(port: Port) -> Iterator[str]:
    yield from ["Left on the host:"] if port.left else []
    for pos, share, reason in port.left:
        part = "" if share is None else f" ({share:.0%} of the time)"
        yield f"{_INDENT}{pos.file}:{pos.line}{part}: {reason}."


def _ending(port: Port) -> Iterator[str]:
    if not (port.steps and port.check):
        yield (
            "No step is kept. `--keep-slow` keeps those that are right and do not pay at this size."
            if any("it is parallel" in each.reason for each in port.left)
            else "No loop can run on the device."
        )
        return
    excuses = port.steps[-1].outcome.comparison.excuses
    for why, expected, found in excuses[:_MOST_EXCUSES]:
        yield (
            f"Let through, as {why}: {expected}"
            if expected == found
            else f"Let through, as {why}: `{near(found, expected)}` for `{near(expected, found)}`"
        )
    if more := excuses[_MOST_EXCUSES:]:
        yield f"So were {len(more):,} more lines."
    extent = (
        f" in the {duration(port.check.seconds)} for which it was run"
        if port.check.is_cut_short
        else ""
    )
    yield f"Under `--strict --check` the result gives no warning{extent}."
    yield from port.caveats
