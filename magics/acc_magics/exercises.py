"""Checks for exercises. They look at what a program did, never at how it is written."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from acc_kernel.execution import devices
from acc_kernel.report.agreement import agreement
from acc_kernel.report.model import Report
from acc_kernel.report.units import size
from acc_kernel.toolchain.cache import Cache

from . import finish_looking, reports

_TOLERANCE = 1e-6  # relative: an answer may be written with few digits, or summed in `float`


class Goal(NamedTuple):
    text: str
    met: bool
    seen: str = ""  # what the run did, shown if the goal is not met


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if every goal is met, so a grader can `assert` it."""

    goals: tuple[Goal, ...]

    def __bool__(self) -> bool:
        return all(goal.met for goal in self.goals)

    def __repr__(self) -> str:
        return "\n".join([self._title(), *self._lines()])

    def _repr_html_(self) -> str:
        lines = "".join(f"<div>{html.escape(line)}</div>" for line in self._lines())
        style = f"border-left:4px solid {'#2e8540' if self else '#c77700'};padding:4px 10px"
        return f'<div style="{style}"><b>{self._title()}</b>{lines}</div>'

    def _title(self) -> str:
        return "Solved." if self else "Not yet."

    def _lines(self) -> list[str]:
        return [
            f"✓ {text}" if met else f"✗ {text} {seen}".rstrip() for text, met, seen in self.goals
        ]


def on_gpu() -> bool:
    """Whether cells run on a GPU unless told otherwise: for choosing the size of a problem."""
    return devices.choose(None, Cache()).kind == "gpu"


def check(
    run: str | Report,
    *,
    prints: str | None = None,
    same_as: str | Report | None = None,
    kernels: int = 1,
    bytes_at_most: float | None = None,
    copies_at_most: int | None = None,
    queues: int | None = None,
    without: str | Iterable[str] = (),
    goals: Mapping[str, Callable[[Report], object]] | None = None,
) -> Verdict:
    """Judges `run`: a Report, or the latest cell with that `--label`.

    The program must always end well, with no warning, and launch at least `kernels` different
    kernels. `prints` is lines that its output must have, in order; `same_as` is a run whose whole
    output it must match. `without` names advice that it must not get. `goals` are the author's own:
    each sentence with a function of the Report.
    """
    report, reference = _find(run), _find(same_as)
    for name, found in ((run, report), (same_as, reference)):
        if name is not None and found is None:
            return Verdict((Goal(f"Run the cell with `--label {name}` first.", False),))
    assert report
    finish_looking(report)
    if report.exit_code != 0 or report.errors:
        seen = report.errors[0].message if report.errors else _ending(report)
        return Verdict((Goal("The program runs to its end.", False, seen),))

    found_goals = [*_answer(report, prints, reference), _no_warning(report)]
    if kernels:
        count = sum(kernel.launches > 0 for kernel in report.kernels)
        wanted = "A kernel runs" if kernels == 1 else f"At least {kernels} kernels run"
        found_goals.append(Goal(f"{wanted} on the device.", count >= kernels, f"{count} ran."))
    found_goals += _traffic(report, bytes_at_most, copies_at_most, queues)
    for code in [without] if isinstance(without, str) else without:
        given = [d.message for d in report.diagnostics if d.code == code]
        found_goals.append(Goal(f"The report has no `{code}`.", not given, "".join(given[:1])))
    found_goals += (Goal(text, bool(test(report))) for text, test in (goals or {}).items())
    return Verdict(tuple(found_goals))


def _find(run: str | Report | None) -> Report | None:
    if not isinstance(run, str):
        return run
    return next((report for report in reversed(reports()) if report.label == run), None)


def _ending(report: Report) -> str:
    return "Nothing ran." if report.exit_code is None else f"Its status is {report.exit_code}."


def _answer(report: Report, prints: str | None, reference: Report | None) -> Iterator[Goal]:
    printed = report.stdout.splitlines()
    for line in filter(None, map(str.strip, (prints or "").splitlines())):
        alike = (agreement(line, other, _TOLERANCE).verdict != "differs" for other in printed)
        number = next((n for n, same in enumerate(alike, 1) if same), 0)
        del printed[:number]
        yield Goal(f"It prints `{line}`.", number > 0)
    if reference:
        verdict, expected, found, *_ = agreement(reference.stdout, report.stdout, _TOLERANCE)
        text = f"It prints what `{reference.label or 'the reference'}` does."
        yield Goal(text, verdict != "differs", f"It has `{found}` in place of `{expected}`.")


def _no_warning(report: Report) -> Goal:
    seen = [f"Line {d.pos.line}: {d.message}" for d in report.warnings[:1]]
    return Goal("There is no warning.", not seen, "".join(seen))


def _traffic(
    report: Report, most_bytes: float | None, most_copies: int | None, queues: int | None
) -> Iterator[Goal]:
    if most_bytes is not None:
        moved = sum(transfer.bytes for transfer in report.transfers)
        text = f"It moves at most {size(int(most_bytes))}."
        yield Goal(text, moved <= most_bytes, f"It moved {size(moved)}.")
    if most_copies is not None:
        made = sum(transfer.count for transfer in report.transfers)
        yield Goal(
            f"It makes at most {most_copies} copies.", made <= most_copies, f"It made {made}."
        )
    if queues is not None:
        used = len({e.queue for e in report.events if e.kind == "kernel"} - {None})
        text = f"Its kernels use at least {queues} async {'queue' if queues == 1 else 'queues'}."
        yield Goal(text, used >= queues, f"They used {used}.")
