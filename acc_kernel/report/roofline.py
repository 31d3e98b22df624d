"""Each kernel's arithmetic and bytes against the device's peaks, and what limits it.

A kernel can go no faster than its bytes take at the memory's peak, nor than its operations take at
the arithmetic peak: those are the two roofs. Times are measured; bytes and operations are the
estimates of `schedule/work.py`, so every figure that rests on them says "about".
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from .model import Kernel, Report
from .units import counted, duration, figure, flops, rate

THREADS_PER_UNIT = 128  # fewer leave a multiprocessor's lanes unused
SHORT_LAUNCH = 10e-6  # seconds: about what it costs to start a kernel and wait for it
THREADS_TO_HIDE_MEMORY = 1024  # for each multiprocessor: enough that some are never waiting
_NOTABLE = 0.1  # of all the kernels' time: from this share, a kernel's limit is told unasked
_WARP = 32
_NEAR_MEMORY_ROOF = 0.5  # of the peak, of which the best kernels reach nine tenths
_NEAR_ARITHMETIC_ROOF = 0.25  # lower, since that peak needs a multiplication with every addition
# The operations a byte at which the roofs meet lie between these on the GPUs that we support.
_LOWEST_RIDGE, _HIGHEST_RIDGE = 0.5, 120
_MANY_ATOMICS = 0.3e9  # a second: about the fewest that a GPU does, when all go to one address

# A few words for each limit.
LIMITS = {
    "memory": "limited by memory",
    "arithmetic": "limited by arithmetic",
    "launch": "too short to fill the GPU",
    "threads": "limited by too few threads",
    "scattered": "probably limited by scattered accesses",
    "atomics": "probably limited by atomics",
    "caches": "probably limited by the caches",
    "checks": "slowed by the checks",
    "unknown": "",
}


@dataclass(frozen=True)
class Point:
    """A kernel under the roofs. What is not known is None, as a CPU's peaks are."""

    kernel: Kernel
    bandwidth: float | None  # bytes a second
    flops: float | None  # floating-point operations a second
    intensity: float | None  # operations a byte
    memory_share: float | None  # of each peak
    arithmetic_share: float | None
    precision: str  # "single" or "double": that whose units are the busier
    limit: str = "unknown"  # one of `LIMITS`
    sentence: str = ""


def points(report: Report) -> list[Point]:
    ran = (kernel for kernel in report.kernels if kernel.launches and kernel.seconds > 0)
    return [point(report, kernel) for kernel in sorted(ran, key=lambda k: -k.seconds)]


def notable(report: Report) -> dict[Kernel, str]:
    """The sentences of the kernels that take much of all the kernels' time."""
    least = _NOTABLE * sum(kernel.seconds for kernel in report.kernels)
    kernels = (k for k in report.kernels if k.launches and k.seconds > least)
    return {kernel: point(report, kernel).sentence for kernel in kernels}


def point(report: Report, kernel: Kernel) -> Point:
    """For a kernel that has taken time."""
    device, seconds, touched = report.device, kernel.seconds, kernel.bytes_touched
    single, double = kernel.single_operations, kernel.double_operations
    operations = None if kernel.counted == "unknown" else single + double
    # Each precision has units of its own, and some GPUs have very few for double.
    times = {
        "double": double / (device.double_peak or 1),
        "single": single / (device.single_peak or 1),
    }
    precision = max(times, key=times.__getitem__)
    busy = times[precision] if operations is not None and device.double_peak else None
    figures = (
        None if touched is None else touched / seconds,
        None if operations is None else operations / seconds,
        operations / touched if touched and operations is not None else None,
        touched / seconds / device.bandwidth if touched is not None and device.bandwidth else None,
        None if busy is None else busy / seconds,
        precision,
    )
    judge = _on_gpu if device.kind == "gpu" else _on_cpu
    return Point(kernel, *figures, *judge(report, Point(kernel, *figures)))


def used_share(report: Report, kernel: Kernel) -> float:
    """How much of the device the kernel's launch shape can keep busy."""
    gangs, threads = math.prod(kernel.grid), math.prod(kernel.block)
    used = gangs / (report.device.units or 1)
    if report.device.kind == "gpu":
        used = min(used, used * threads / THREADS_PER_UNIT, threads / _WARP)
    return min(used, 1.0)


def _on_gpu(report: Report, at: Point) -> tuple[str, str]:
    kernel, memory, arithmetic = at.kernel, at.memory_share or 0.0, at.arithmetic_share or 0.0
    is_near_arithmetic = _NEAR_ARITHMETIC_ROOF <= arithmetic and arithmetic > memory
    each = kernel.seconds / kernel.launches

    def limited(limit: str, why: str) -> tuple[str, str]:
        return limit, f"{LIMITS[limit][0].upper()}{LIMITS[limit][1:]}: {why}."

    if memory >= _NEAR_MEMORY_ROOF and not is_near_arithmetic:
        cached = ", so the cache serves some or the estimate is high" if memory > 1 else ""
        return limited("memory", f"it moves {_bytes(at)}{cached}")
    if is_near_arithmetic and kernel.counted != "at most":
        return limited("arithmetic", f"it does {_operations(at)}")
    if _was_checked(report, kernel):
        return limited("checks", "`--no-check` shows its real speed")
    if each < SHORT_LAUNCH:
        return limited("launch", f"a launch takes {duration(each)}")
    gangs, threads = math.prod(kernel.grid), math.prod(kernel.block)
    shape = f"{counted(gangs, 'gang')} of {counted(threads, 'thread')}"
    if used_share(report, kernel) <= 0.5:
        return limited("threads", f"{shape} cannot fill {report.device.units} multiprocessors")
    if is_near_arithmetic:
        return "arithmetic", f"Probably limited by arithmetic: it does {_operations(at)}."
    if (atomics := kernel.atomics / kernel.seconds) > _MANY_ATOMICS:
        return limited("atomics", f"it does up to {figure(atomics / 1e9)} billion a second")
    if any(d.code == "uncoalesced" and kernel.has(d.pos) for d in report.diagnostics) and memory:
        return limited("scattered", f"it uses only {_bytes(at)}")
    if gangs * threads <= (report.device.units or 0) * THREADS_TO_HIDE_MEMORY / 3:
        why = f"{shape} leave the GPU little to do while they wait for memory"
        return "threads", f"Probably limited by too few threads: {why}."
    if kernel.bytes_requested / kernel.seconds > (report.device.bandwidth or math.inf):
        asked = rate(kernel.bytes_requested, kernel.seconds)
        return limited("caches", f"its threads load the same data many times, at about {asked}")
    return "unknown", _far_from_both(report, at)


def _far_from_both(report: Report, at: Point) -> str:
    if at.memory_share is None:
        return "Its limit is not known: how much memory it reaches depends on the data."
    moves = f"it moves {_bytes(at)}"
    if report.managed:
        return f"Its limit is not known: {moves}, but its time includes moving managed pages."
    if at.kernel.counted in ("unknown", "at least"):
        return f"Not limited by bandwidth: {moves}, and its arithmetic depends on the data."
    if not at.flops:
        return f"Not limited by bandwidth: {moves}, and its work on integers is not counted."
    return f"Below both roofs: {moves}, and does {_operations(at)}."


def _on_cpu(report: Report, at: Point) -> tuple[str, str]:
    """A CPU's peaks are not known, but a kernel's intensity is the same on any device."""
    roughly, intensity = at.kernel.counted, at.intensity
    if at.flops and at.bandwidth == 0:
        return "unknown", "It reaches no arrays, so on a GPU arithmetic would be its roof."
    if not at.bandwidth:
        return "unknown", ""
    moves = f"It moves about {rate(at.bandwidth, 1)}"
    if intensity is None or (roughly == "at least" and intensity < _HIGHEST_RIDGE):
        return "unknown", f"{moves}, and its arithmetic depends on the data."
    if not intensity:
        return "unknown", f"{moves}, and does no floating-point arithmetic."
    does = f"It does {roughly} {figure(intensity)} operations a byte"
    if intensity < _LOWEST_RIDGE:
        return "unknown", f"{does}, so on a GPU memory would be its roof."
    if intensity > _HIGHEST_RIDGE and roughly != "at most":
        return "unknown", f"{does}, so on a GPU arithmetic would be its roof."
    return "unknown", f"{does}, so its roof depends on the GPU."


def _was_checked(report: Report, kernel: Kernel) -> bool:
    if kernel.assurance == "checked on every launch":
        return True
    is_noted = any(d.code == "checked" and kernel.has(d.pos) for d in report.diagnostics)
    return is_noted and kernel.launches == 1


def _bytes(at: Point) -> str:
    return f"about {rate(at.bandwidth or 0, 1)}, {at.memory_share:.0%} of the memory's peak"


def _operations(at: Point) -> str:
    share = f"{at.arithmetic_share or 0:.0%} of the peak in {at.precision} precision"
    return f"{at.kernel.counted} {flops(at.flops or 0)}, {share}"
