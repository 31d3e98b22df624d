"""What a report adds up to: where the time went, and what to look at first."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..diagnostics import Cure, Diagnostic
from .model import Kernel, Report
from .units import counted

DEVICE_KINDS = {
    "gpu": "GPU",
    "cpu": "CPU device, separate memory",
    "multicore": "multicore, shared memory",
    "serial": "serial, directives ignored",
}
PARTS = {"host": "host", "to-device": "to device", "kernel": "kernels", "to-host": "to host"}
_URGENCY = {"error": 0, "warning": 1, "advice": 2, "note": 3}


class Total(NamedTuple):
    times: int
    bytes: int
    seconds: float


def moved(report: Report, direction: str) -> Total:
    rows = [t for t in report.transfers if t.direction == direction]
    return Total(
        sum(t.count for t in rows), sum(t.bytes for t in rows), sum(t.seconds for t in rows)
    )


def breakdown(report: Report) -> dict[str, float]:
    """Seconds for each of `PARTS`. The host has the time in which the device did nothing.

    Where queues overlap, the parts add up to more than the run.
    """
    return {"host": max(0.0, report.seconds - device_seconds(report)), **_device_parts(report)}


def _device_parts(report: Report) -> dict[str, float]:
    return {
        "to-device": moved(report, "to-device").seconds,
        "kernel": sum(k.seconds for k in report.kernels),
        "to-host": moved(report, "to-host").seconds,
    }


def device_seconds(report: Report) -> float:
    """For how long the device was busy."""
    return sum(_device_parts(report).values()) - _overlap(report)


def _overlap(report: Report) -> float:
    """The device's seconds that are counted twice. A merged bar has gaps, so it proves none."""
    spans = sorted((e.start, e.end) for e in report.events if e.kind in PARTS and e.count == 1)
    twice = reached = 0.0
    for start, end in spans:
        twice += max(0.0, min(end, reached) - start)
        reached = max(reached, end)
    return twice


def bandwidth(kernel: Kernel) -> float | None:
    """Bytes a second, if every byte of the ranges that the kernel touches moves once."""
    if not kernel.bytes_touched or kernel.seconds <= 0:
        return None
    return kernel.bytes_touched / kernel.seconds


def findings(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Errors, warnings, then advice by the time that it would save. Notes are not findings."""
    found = (d for d in diagnostics if d.severity != "note")
    return sorted(found, key=lambda d: (_URGENCY[d.severity], -(d.saves or 0.0)))


def cures(report: Report, files: Iterable[str] | None = None) -> list[Cure]:
    """Those that change one of `files` and nothing else, in the order in which they are shown.

    By default that is the main source.
    """
    wanted = [{file} for file in (list(report.sources)[:1] if files is None else files)]
    offered = (cure for found in findings(report.diagnostics) for cure in found.cures)
    return [cure for cure in offered if {edit.file for edit in cure.edits} in wanted]


def device_name(report: Report) -> str:
    kind = DEVICE_KINDS.get(report.device.kind, report.device.kind)
    extras = (
        [kind.removesuffix(", separate memory"), "managed memory"] if report.managed else [kind]
    )
    extras += ["shared with another process"] * report.device.shared
    return f"{report.device.name} ({', '.join(extras)})"


def tally(report: Report) -> dict[str, str]:
    """ "2 warnings" and the like, for each severity that occurs among the findings."""
    found = [d.severity for d in findings(report.diagnostics)]
    nouns = {"error": "error", "warning": "warning", "advice": "tip"}
    return {s: counted(found.count(s), nouns[s]) for s in dict.fromkeys(found)}
