"""Where the host's time went, from the runtime's stopwatch and its samples.

The stopwatch (runtime/src/core/host_time.h) gives each activity's time exactly. The samples only
share out that of the program's own code among its lines.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from ..report import profile
from ..report.model import HostTime, Report
from .faults import Frame
from .samples import Sampled, Stack

# The user's lines at offsets into one executable or library, innermost first.
Resolve = Callable[[str, Iterable[int]], Mapping[int, list[Frame]]]

_LEAST_SAMPLES = 5  # fewer would rank lines by chance, and are not worth the wait for their names
_LEAST_SHARE = 0.02  # of the run: nor is host code that takes less
_TICKS = 0.02  # seconds by which samples may fall short of the time that they stand for, by chance
_LAUNCH = 20e-6  # more than a kernel or a copy takes to start and to wait for, on an unshared GPU


def host_times(report: Report, sampled: Sampled, resolve: Resolve) -> list[HostTime]:
    """The costliest first. With the report's kernels and copies, they make up its `seconds`."""
    spent = dict(sampled.spent)
    spent[sampled.activity] += max(report.seconds - sum(spent.values()), 0.0)  # if it was cut short
    own, directives = spent.pop("code"), spent.pop("directives")
    waiting = _waiting(report.seconds, own, sampled)
    running = own - waiting
    # A thread waits for a processor in proportion to how much it wants one.
    queued = min(waiting, sampled.queued * running / (sampled.processor or 1))
    rows = [
        *_lines(report, running, sampled, resolve),
        HostTime("waiting", waiting - queued),
        HostTime("busy-machine", queued),
        *_overheads(report, directives),
        *(HostTime(activity, seconds) for activity, seconds in spent.items()),
    ]
    return sorted((row for row in rows if row.seconds > 0), key=lambda row: -row.seconds)


def _waiting(whole: float, own: float, sampled: Sampled) -> float:
    """Of its own code's time, that in which the thread did not run.

    How long it did not run at all is known exactly, which bounds what the samples suggest.
    """
    idle = max(whole - sampled.processor, 0.0)
    suggested = own - sum(stack.seconds for stack in sampled.stacks)
    return min(max(suggested, idle - (whole - own), 0.0), idle, own)


def _overheads(report: Report, in_directives: float) -> Iterator[HostTime]:
    """The time in directives during which the device did nothing for the program."""
    idle = max(in_directives - profile.device_seconds(report), 0.0)
    started = sum(k.launches for k in report.kernels) + sum(t.count for t in report.transfers)
    own = min(idle, started * _LAUNCH) if report.device.shared else idle
    yield HostTime("directives", own)
    yield HostTime("shared-gpu", idle - own)


def _lines(report: Report, running: float, sampled: Sampled, resolve: Resolve) -> list[HostTime]:
    """Time in a library goes to the user's line that called it."""
    count = sum(stack.samples for stack in sampled.stacks)
    if count < _LEAST_SAMPLES or running < _LEAST_SHARE * report.seconds:
        return [HostTime("code", running)]
    covered = sum(stack.seconds for stack in sampled.stacks)
    is_complete = covered > 0 and covered >= running / 2 - _TICKS  # or the sampler was stopped
    scale = running / covered if is_complete else 1.0
    seconds: dict[HostTime, float] = defaultdict(float)
    seconds[HostTime("code", 0.0)] = 0.0 if is_complete else running - covered
    samples: Counter[HostTime] = Counter()
    for stack, frames in resolved(sampled, resolve):
        code = HostTime("code", 0.0)
        if frames:
            code = HostTime("code", 0.0, *frames[0].pos[:2], frames[0].procedure)
        faults = replace(code, activity="page-faults")
        seconds[code] += scale * (stack.seconds - stack.in_page_faults)
        seconds[faults] += scale * stack.in_page_faults
        samples[faults if 2 * stack.in_page_faults > stack.seconds else code] += stack.samples
    return [replace(row, seconds=each, samples=samples[row]) for row, each in seconds.items()]


def resolved(sampled: Sampled, resolve: Resolve) -> Iterator[tuple[Stack, tuple[Frame, ...]]]:
    """Each stack, with the user's lines in it, innermost first."""
    offsets: dict[str, set[int]] = defaultdict(set)
    for path, offset in (frame for stack in sampled.stacks for frame in stack.frames):
        offsets[path].add(offset)
    lines = {path: resolve(path, wanted) for path, wanted in offsets.items()}
    for stack in sampled.stacks:
        yield stack, tuple(each for path, at in stack.frames for each in lines[path].get(at, ()))
