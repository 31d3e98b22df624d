"""Read the file in which the runtime records a run. `runtime/src/core/trace.h` describes it.

The program that wrote it may have crashed, or scribbled on it, so nothing in it is trusted:
whatever makes sense is kept, and the rest is left out.
"""

from __future__ import annotations

import functools
import json
import os
import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, cast, get_args

from ..codes import Severity
from ..diagnostics import NOWHERE, Diagnostic, Pos
from ..report.model import Allocation, DeviceInfo, Event, Kernel, Transfer
from ..wording import facts_of, worded
from . import samples

if TYPE_CHECKING:
    from ..device_program import KernelInfo

# The lines of calls, such as those to `acc_copyin` and `free`, by their addresses in the program.
# Where a procedure was inlined, the lines of the calls to it follow.
Locate = Callable[[list[int]], Mapping[int, Sequence[Pos]]]

_MAGIC = b"ACCTRC03"
_HEADER = struct.Struct("=8s29q128s")
_BAR = struct.Struct("=5q2i")
_SAMPLE = struct.Struct("=4q")
_RECORD = struct.Struct("=2q")
_ROW = struct.Struct("=16q5d2q112s")
_MOST_BARS, _MOST_SAMPLES, _MOST_BYTES = 4096, 512, 64 << 20
_SAMPLES_AT = _HEADER.size + _MOST_BARS * _BAR.size
_RECORDS_AT = _SAMPLES_AT + _MOST_SAMPLES * _SAMPLE.size

_DEVICES = ("gpu", "cpu", "multicore", "serial")
_ROW_KINDS = (
    "kernel",
    "to-device",
    "to-host",
    "wait",
    "range",
    "lifetime",
    "start-up",
    "allocation",
)
_KINDS = (*_ROW_KINDS, "diagnostic", "object", "stack")
_SYNCHRONOUS = -2
_SEVERAL_KERNELS = -1
_MOST_WORK = 1e30  # more operations or bytes than any run has
_COUNTED = ("about", "at least", "at most", "unknown")  # by the first two bits of acc_work's doubts
_BYTES_UNKNOWN = 4


class Progress(NamedTuple):
    launches: int
    bytes_to_device: int
    bytes_to_host: int
    memory: int  # device bytes in use


@dataclass
class Trace:
    device: DeviceInfo | None = None  # None if no device started
    kernels: list[Kernel] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    allocations: list[Allocation] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    memory: list[tuple[float, int]] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    seconds: float | None = None  # None if the program died
    stopped: bool = False  # by the runtime, with an error among the diagnostics
    running: Pos | None = None  # the kernel that had not ended when the program did
    sampled: samples.Sampled | None = None  # None if the program's `main` was never reached


class _Header(NamedTuple):
    magic: bytes
    used: int
    nanoseconds: int
    stopped: int
    truncated: int
    running: int
    launches: int
    bytes_to_device: int
    bytes_to_host: int
    memory: int
    device: int
    units: int
    shared: int
    bandwidth: int
    single_peak: int
    double_peak: int
    bar_count: int
    sample_count: int
    unfinished: int
    unfinished_since: int
    stopwatch: tuple[int, ...]  # as host_time.h has it
    device_name: bytes


class _Row(NamedTuple):
    kind: str
    name: str
    pos: Pos
    directive: str
    section: str
    sections_vary: bool
    implicit: int
    times: int
    bytes: int
    nanoseconds: int
    unused: int
    shape: tuple[int, ...]  # the grid, then the block
    resources: tuple[int, ...]  # registers, shared and local bytes, occupancy in millionths
    work: tuple[int, ...]  # single and double operations, atomics, bytes requested and touched
    doubts: int


def progress(path: str | os.PathLike[str]) -> Progress | None:
    """The totals so far of a program that is still running."""
    header = _header(_read(path, _HEADER.size))
    if header is None:
        return None
    return Progress(header.launches, header.bytes_to_device, header.bytes_to_host, header.memory)


def read_trace(
    path: str | os.PathLike[str],
    kernels: Sequence[KernelInfo] = (),
    locate: Locate | None = None,
    ended: float = 0.0,
) -> Trace:
    """Every one of `kernels` is in the result, launched or not.

    A kernel that the program's end cut short ran until `ended`, in seconds from the start.
    """
    data = _read(path, _MOST_BYTES)
    header = _header(data)
    if header is None:
        return Trace(kernels=_kernels(kernels, []))
    records = list(_records(data[: max(header.used, 0)]))
    calls = _calls(records, locate)
    place = functools.partial(_place, calls)
    rows = {r.offset: _row(r, place) for r in records if r.kind in _ROW_KINDS}
    found = (_diagnostic(r.texts, calls) for r in records if r.kind == "diagnostic")
    diagnostics = [diagnostic for diagnostic in found if diagnostic]
    if header.truncated:
        message = "There was no room for the whole trace, so the profile leaves some lines out."
        diagnostics.append(Diagnostic("limit", "note", NOWHERE, message))
    trace = Trace(
        device=_device(header),
        kernels=_kernels(kernels, [row for row in rows.values() if row.kind == "kernel"]),
        transfers=_transfers([row for row in rows.values() if row.kind.startswith("to-")]),
        allocations=[
            Allocation(*row.pos[:2], row.name, row.times, row.bytes, row.nanoseconds / 1e9)
            for row in rows.values()
            if row.kind == "allocation"
        ],
        events=_events(data, header, rows),
        memory=_memory(data, header),
        diagnostics=diagnostics,
        seconds=header.nanoseconds / 1e9 if header.nanoseconds >= 0 else None,
        stopped=bool(header.stopped),
        running=rows[header.running].pos if header.running in rows else None,
        sampled=samples.read(
            header.stopwatch,
            [record.texts[0] for record in records if record.kind == "object"],
            [record.fixed for record in records if record.kind == "stack"],
        ),
    )
    if header.unfinished in (*rows, _SEVERAL_KERNELS):
        start = header.unfinished_since / 1e9
        _add_unfinished(trace, rows.get(header.unfinished), start, trace.seconds or ended)
    return trace


def _add_unfinished(trace: Trace, row: _Row | None, start: float, end: float) -> None:
    """With no row, several kernels were queued on a GPU, which does not tell which one runs."""
    if not 0 <= start < end:
        return
    name, pos = (row.name, row.pos) if row else ("one of the queued kernels", NOWHERE)
    kernels = {kernel.name: kernel for kernel in trace.kernels}
    kernel = kernels.get(name) or Kernel(name, pos.file, pos.line)
    kernels[name] = replace(kernel, seconds=kernel.seconds + end - start)
    trace.kernels = list(kernels.values())
    trace.events.append(Event("kernel", start, end, name, pos.file, pos.line))


def _read(path: str | os.PathLike[str], size: int) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(min(size, os.fstat(file.fileno()).st_size))
    except OSError:
        return b""


def _text(raw: bytes) -> str:
    return raw.partition(b"\0")[0].decode(errors="replace")


def _header(data: bytes) -> _Header | None:
    if len(data) < _HEADER.size or not data.startswith(_MAGIC):
        return None
    *fields, name = _HEADER.unpack_from(data)
    stopwatch = len(_Header._fields) - 2
    return _Header._make([*fields[:stopwatch], tuple(fields[stopwatch:]), name])


def _device(header: _Header) -> DeviceInfo | None:
    if not 0 <= header.device < len(_DEVICES):
        return None
    peaks = (header.bandwidth, header.single_peak, header.double_peak)
    bandwidth, single, double = (float(peak) if peak > 0 else None for peak in peaks)
    units = header.units if header.units > 0 else None
    kind, name = _DEVICES[header.device], _text(header.device_name)
    return DeviceInfo(kind, name, bandwidth, units, bool(header.shared), single, double)


class _Record(NamedTuple):
    offset: int
    kind: str
    fixed: bytes  # a row's numbers, or a stack's
    texts: list[str]


def _records(data: bytes) -> Iterator[_Record]:
    offset = _RECORDS_AT
    while offset + _RECORD.size <= len(data):
        kind, size = _RECORD.unpack_from(data, offset)
        if not 0 <= kind < len(_KINDS):
            return
        fixed = _ROW.size if _KINDS[kind] in _ROW_KINDS else 0
        if _KINDS[kind] == "stack":
            fixed = max(size - _RECORD.size - size % 8, samples.STACK_BYTES)
        if not _RECORD.size + fixed <= size <= len(data) - offset:
            return
        body = data[offset + _RECORD.size : offset + size]
        texts = body[fixed:].decode(errors="replace").split("\0")
        yield _Record(offset, _KINDS[kind], body[:fixed], texts + [""] * 6)
        offset += size


def _number(text: str, base: int = 10) -> int:
    try:
        return max(int(text[:16], base), 0)
    except ValueError:
        return 0


def _calls(records: list[_Record], locate: Locate | None) -> Mapping[int, Sequence[Pos]]:
    """Where the runtime knows only the address of a call, the file is "@" and that address."""
    calls = {_number(t[1:], 16) for record in records for t in record.texts if t.startswith("@")}
    return locate(sorted(calls)) if calls and locate else {}


def _place(calls: Mapping[int, Sequence[Pos]], file: str, line: int) -> Pos:
    if file.startswith("@") and line == 0:
        return next(iter(calls.get(_number(file[1:], 16), ())), NOWHERE)
    return Pos(file, max(line, 0))


def _row(record: _Record, place: Callable[[str, int], Pos]) -> _Row:
    line, *numbers, doubts, vary, section = _ROW.unpack(record.fixed)
    implicit, times, size, nanoseconds, unused, *shape = (max(n, 0) for n in numbers[:11])
    work = tuple(round(n) if 0 < n < _MOST_WORK else 0 for n in numbers[15:])
    name, file, directive = record.texts[:3]
    return _Row(
        record.kind, name, place(file, line), directive, _text(section), bool(vary), implicit,
        times, size, nanoseconds, min(unused, times), tuple(shape), tuple(numbers[11:15]),
        work, doubts,
    )  # fmt: skip


def _kernels(built: Sequence[KernelInfo], rows: list[_Row]) -> list[Kernel]:
    kernels = {
        k.name: Kernel(
            k.name, k.pos.file, k.pos.line, k.last_line, k.schedule, k.reductions, k.assurance,
            reads=k.reads, writes=k.writes,
        )
        for k in built
    }  # fmt: skip
    for row in rows:
        kernel = kernels.get(row.name) or Kernel(row.name, row.pos.file, row.pos.line)
        registers, shared, local, occupancy = (n if n >= 0 else None for n in row.resources)
        single, double, atomics, requested, touched = row.work
        touched += kernel.bytes_touched or 0
        kernels[row.name] = replace(
            kernel,
            launches=kernel.launches + row.times,
            seconds=kernel.seconds + row.nanoseconds / 1e9,
            grid=(row.shape[0], row.shape[1], row.shape[2]),
            block=(row.shape[3], row.shape[4], row.shape[5]),
            registers=registers,
            shared_bytes=shared,
            local_bytes=local,
            occupancy=None if occupancy is None else min(occupancy / 1e6, 1.0),
            bytes_touched=None if row.doubts & _BYTES_UNKNOWN else touched,
            bytes_requested=kernel.bytes_requested + requested,
            single_operations=kernel.single_operations + single,
            double_operations=kernel.double_operations + double,
            atomics=kernel.atomics + atomics,
            counted=_COUNTED[row.doubts % len(_COUNTED)] if row.times else kernel.counted,
        )
    return list(kernels.values())


def _transfers(rows: list[_Row]) -> list[Transfer]:
    totals: dict[object, Transfer] = {}
    for row in (row for row in rows if row.times):
        key = (row.pos.file, row.pos.line, row.name, row.kind, row.directive)
        before = totals.get(key) or Transfer(*key[:4], 0, 0, 0.0, directive=row.directive)
        is_other = before.count > 0 and before.section != row.section
        totals[key] = replace(
            before,
            count=before.count + row.times,
            bytes=before.bytes + row.bytes,
            seconds=before.seconds + row.nanoseconds / 1e9,
            unused=before.unused + row.unused,
            section=row.section,
            sections_vary=before.sections_vary or row.sections_vary or is_other,
            implicit=bool(row.implicit),
        )
    return sorted(totals.values(), key=lambda t: (t.file, t.line, t.direction))


def _table(data: bytes, at: int, layout: struct.Struct, count: int) -> Iterator[tuple[int, ...]]:
    count = max(min(count, (len(data) - at) // layout.size), 0)
    return layout.iter_unpack(data[at : at + count * layout.size])


def _events(data: bytes, header: _Header, rows: dict[int, _Row]) -> list[Event]:
    bars = _table(data, _HEADER.size, _BAR, min(header.bar_count, _MOST_BARS))
    return [
        Event(
            row.kind, start / 1e9, end / 1e9, row.name, row.pos.file, row.pos.line,
            None if queue == _SYNCHRONOUS else queue, size, count,
            busy / 1e9 if count > 1 else None,
        )
        for start, end, busy, size, count, offset, queue in sorted(bars)
        if (row := rows.get(offset)) and 0 <= start <= end and min(busy, size, count - 1) >= 0
    ]  # fmt: skip


def _memory(data: bytes, header: _Header) -> list[tuple[float, int]]:
    table = _table(data, _SAMPLES_AT, _SAMPLE, min(header.sample_count, _MOST_SAMPLES))
    steps = []
    for start, end, peak, last in (sample for sample in table if min(sample) >= 0):
        steps.append((start / 1e9, peak))
        if last != peak:
            steps.append((end / 1e9, last))
    return sorted(steps, key=lambda step: step[0])


def _diagnostic(texts: list[str], calls: Mapping[int, Sequence[Pos]]) -> Diagnostic | None:
    """The texts are the names and values of the finding's fields, in turn."""
    facts = {name: text for name, text in zip(texts[::2], texts[1::2], strict=False) if text}
    for name in [key.removesuffix(".file") for key in facts if key.endswith(".file")]:
        pos = _place(calls, facts[f"{name}.file"], _number(facts.pop(f"{name}.line", "")))
        facts |= {f"{name}.file": pos.file} | ({f"{name}.line": str(pos.line)} if pos.line else {})
    frames = (facts.pop(f"frame{number}", "@") for number in range(len(facts)))
    callers = [pos for frame in frames for pos in calls.get(_number(frame[1:], 16), ())]
    for number, pos in enumerate(callers):
        facts |= facts_of(facts.get("kind", ""), **{"caller" + "+" * number: pos})
    if (severity := facts.get("severity")) not in get_args(Severity):
        return None
    try:
        return replace(worded(facts), severity=cast(Severity, severity), evidence=json.dumps(facts))
    except (KeyError, ValueError):
        return None
