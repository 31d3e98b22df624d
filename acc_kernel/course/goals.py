"""The goals that one run's report, or the order of its work, settles."""

from __future__ import annotations

import difflib
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..execution.trials.runs import TOLERANCE
from ..report.agreement import agreement
from ..report.model import Kernel, Report
from ..report.units import counted, size
from .order import Order
from .task import Task
from .verdict import Goal, goal

_LONGEST_QUOTE = 200  # characters of a program's output


def of_ending(report: Report) -> Goal:
    if report.errors:
        seen = report.errors[0].message
    else:
        seen = "Nothing ran." if report.exit_code is None else f"Its status is {report.exit_code}."
    ended = report.exit_code == 0 and not report.errors
    return goal(ended, "It runs to its end.", f"It must run to its end. {seen}")


def of_output(report: Report, prints: str | None, reference: Report | None) -> Iterator[Goal]:
    printed = [line.strip() for line in report.stdout.splitlines() if line.strip()]
    rest = list(printed)
    for line in filter(None, map(str.strip, (prints or "").splitlines())):
        alike = (agreement(line, other, TOLERANCE).verdict != "differs" for other in rest)
        number = next((n for n, same in enumerate(alike, 1) if same), 0)
        del rest[:number]
        seen = "" if number else _instead_of(line, rest, printed)
        yield goal(number, f"It prints `{line}`.", f"It must print `{line}`, but {seen}.")
    if reference:
        verdict, expected, found, *_ = agreement(reference.stdout, report.stdout, TOLERANCE)
        same = f"what `{reference.label or 'the reference'}` does"
        seen = f"{_quoted(found)} in place of {_quoted(expected)}"
        wanted = f"It must print {same}, but it printed {seen}."
        yield goal(verdict != "differs", f"It prints {same}.", wanted)


def _instead_of(line: str, rest: list[str], printed: list[str]) -> str:
    """`rest` is what was printed after the last line that was found."""
    if not rest:
        return f"its output ends with {_quoted(printed[-1])}" if printed else "it printed nothing"
    shortened = [other[:_LONGEST_QUOTE] for other in rest]
    return f"it printed {_quoted(difflib.get_close_matches(line, shortened, 1, cutoff=0)[0])}"


def _quoted(line: str) -> str:
    return f"`{line[:_LONGEST_QUOTE]}`" if line else "nothing"


def of_values(
    returns: Mapping[str, Callable[..., object]], variables: Mapping[str, Any]
) -> Iterator[Goal]:
    """`variables` are the shared ones, after the run."""
    for name, function in returns.items():
        import numpy as np

        needed = inspect.signature(function).parameters
        if missing := [each for each in (name, *needed) if each not in variables]:
            yield Goal(f"The cell must have `{missing[0]}` in its `--share`.", False)
            continue
        right: Any = function(**{each: variables[each] for each in needed})
        value = variables[name]
        tolerance = TOLERANCE if np.asarray(right).dtype.kind in "fc" else 0
        met = np.shape(value) == np.shape(right) and np.allclose(value, right, tolerance, 0)
        with np.printoptions(threshold=6):
            wanted = f"It must leave `{name}` at `{right}`, but it left `{value}`."
            yield goal(met, f"It leaves `{name}` at `{right}`.", wanted)


def of_warnings(report: Report) -> Goal:
    seen = "".join(f"Line {d.pos.line}: {d.message}" for d in report.warnings[:1])
    return goal(not seen, "It gets no warning.", f"It must get no warning. {seen}")


def of_kernels(report: Report, task: Task) -> Iterator[Goal]:
    launched = [kernel for kernel in report.kernels if kernel.launches]
    if not task.kernels:
        return
    kernels = "a kernel" if task.kernels == 1 else f"at least {task.kernels} kernels"
    ran = f"it ran {len(launched) or 'none'}"
    yield goal(
        len(launched) >= task.kernels,
        f"It runs {kernels} on the device.",
        f"It must run {kernels} on the device, but {ran}.",
    )
    if task.parallel and launched:
        # A kernel with no loop, such as one that clears a counter, has nothing to share out.
        looping = [kernel for kernel in launched if _has_loop(report, kernel)] or launched
        lone = [kernel for kernel in looping if not is_shared_out(kernel)]
        seen = "".join(
            f"the kernel of line {kernel.line} is run by "
            + ("one thread" if kernel.schedule == "seq" else "one gang")
            for kernel in lone[:1]
        )
        wanted = f"Its loops must run in parallel, but {seen}."
        yield goal(not lone, "Its loops run in parallel.", wanted)


def is_shared_out(kernel: Kernel) -> bool:
    return "gang" in kernel.schedule


def _has_loop(report: Report, kernel: Kernel) -> bool:
    """The compiler's feedback has a note for each loop.

    One statement, such as `n = count(a > 0)`, may become a parallel kernel and two that only start
    and finish its result. The note on that line is the parallel one's.
    """
    parallel = list(filter(is_shared_out, report.kernels))
    notes = (d for d in report.diagnostics if kernel.has(d.pos))
    return kernel.schedule != "seq" or any(
        d.code == "dependence"
        or (d.code == "schedule" and not any(other.has(d.pos) for other in parallel))
        for d in notes
    )


def of_traffic(report: Report, task: Task) -> Iterator[Goal]:
    is_multicore = report.device.kind == "multicore"
    if (is_multicore and task.is_about_queues) or (
        (is_multicore or report.managed) and task.is_about_copies
    ):
        option = "--device multicore" if is_multicore else "--managed"
        subject = "copies" if task.is_about_copies else "queues"
        yield Goal(f"It must do without `{option}`, which hides the {subject}.", False)
        return
    if task.bytes_at_most is not None:
        moved = sum(transfer.bytes for transfer in report.transfers)
        limit = f"at most {size(int(task.bytes_at_most))}"
        wanted = f"It must move {limit}, but it moved {size(moved)} ({moved:,} bytes)."
        yield goal(moved <= task.bytes_at_most, f"It moves {limit}.", wanted)
    if task.copies_at_most is not None:
        made = sum(transfer.count for transfer in report.transfers)
        limit = f"at most {counted(task.copies_at_most, 'copy', 'copies')}"
        wanted = f"It must make {limit}, but it made {made:,}."
        yield goal(made <= task.copies_at_most, f"It makes {limit}.", wanted)
    if task.queues:
        used = len({event.queue for event in report.events if event.kind != "wait"} - {None})
        limit = f"at least {counted(task.queues, 'async queue')}"
        wanted = f"It must use {limit}, but it used {used or 'none'}."
        yield goal(used >= task.queues, f"It uses {limit}.", wanted)


def of_advice(report: Report, task: Task) -> Iterator[Goal]:
    for code in [task.without] if isinstance(task.without, str) else task.without:
        given = [d.message for d in report.diagnostics if d.code == code]
        wanted = f"Its report must have no `{code}`. {''.join(given[:1])}"
        yield goal(not given, f"Its report has no `{code}`.", wanted)


def of_author(report: Report, task: Task) -> Iterator[Goal]:
    for text, test in (task.goals or {}).items():
        yield goal(test(report), text, f"This must become true: {text}")


def of_order(order: Order, task: Task) -> Iterator[Goal]:
    if task.queues and task.queues > 1:
        wanted = (
            f"{task.queues} queues must have work at the same time, "
            "but a `wait` makes them take turns."
        )
        done = f"{task.queues} queues have work at the same time."
        yield goal(order.queues_at_once >= task.queues, done, wanted)
    if least := task.kernels_at_once:
        yield goal(
            order.kernels_at_once >= least,
            f"{least} kernels are free to run at the same time.",
            f"{least} kernels must be free to run at the same time, "
            "but one queue or a `wait` makes them take turns.",
        )
    if task.overlap:
        # A pipeline's first and last copies have no kernel beside them, so not all can be asked.
        free, copies = order.copies_beside_kernels, order.copies
        yield goal(
            free and 2 * free >= copies,
            "Its copies can overlap its kernels.",
            f"At least half of its copies must be free to overlap a kernel, "
            f"but {free:,} of {copies:,} are.",
        )


def of_gangs(report: Report, order: Order, least: int) -> Iterator[Goal]:
    """`order` is of a run on a device with room for `least` gangs. Yields only what is not met."""
    for kernel in filter(is_shared_out, report.kernels):
        if (gangs := order.gangs.get(kernel.name, least)) < least:
            yield Goal(
                f"The kernel of line {kernel.line} must give work to at least {least} gangs, "
                f"but only {gangs:,} {'gets' if gangs == 1 else 'get'} any.",
                False,
            )
