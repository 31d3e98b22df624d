"""The record of one run: what the widgets, the terminal and the JSON all show."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..diagnostics import Diagnostic, Pos

if TYPE_CHECKING:
    from .roofline import Point

FORMAT = 1
TABLES = ("kernels", "transfers", "host", "events", "diagnostics")


@dataclass(frozen=True)
class DeviceInfo:
    kind: str  # "gpu", "cpu", "multicore", "serial"
    name: str
    bandwidth: float | None = None  # the memory's peak, in bytes a second
    units: int | None = None  # multiprocessors, or threads
    shared: bool = False  # another process used the GPU during the run
    single_peak: float | None = None  # floating-point operations a second
    double_peak: float | None = None


@dataclass(frozen=True)
class Kernel:
    """Totals over all launches; the shape is that of the last."""

    name: str
    file: str
    line: int
    last_line: int = 0
    schedule: str = ""
    reductions: tuple[str, ...] = ()
    assurance: str = "unchecked"
    launches: int = 0
    seconds: float = 0.0
    grid: tuple[int, int, int] = (0, 0, 0)
    block: tuple[int, int, int] = (0, 0, 0)
    registers: int | None = None
    shared_bytes: int | None = None
    local_bytes: int | None = None
    occupancy: float | None = None
    bytes_touched: int | None = None  # an estimate of those that it read, plus those it wrote
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    # Further estimates, from its source and its loops' lengths.
    bytes_requested: int = 0  # by all its loads and stores, however often they return to a byte
    single_operations: int = 0  # floating-point ones, in each precision
    double_operations: int = 0
    atomics: int = 0
    counted: str = "unknown"  # its operations are "about", "at least" or "at most" so many

    def has(self, pos: Pos) -> bool:
        return pos.file == self.file and self.line <= pos.line <= max(self.line, self.last_line)


@dataclass(frozen=True)
class Transfer:
    """Totals for one variable, line and direction."""

    file: str
    line: int
    variable: str
    direction: str  # "to-device", "to-host"
    count: int
    bytes: int
    seconds: float
    section: str = ""  # the last one moved, as the user would write it: "u[0:4096]"
    implicit: bool = False
    directive: str = ""  # "data", "update", "acc_copyin", ...
    unused: int = 0  # how many of the copies were of no use
    sections_vary: bool = False

    @property
    def operand(self) -> str:
        """The section, if every copy moved the same one, or else the variable."""
        return self.variable if self.sections_vary else self.section or self.variable


@dataclass(frozen=True)
class Event:
    """A bar of the timeline, in seconds from the program's start.

    In a long run, one bar stands for `count` neighbours and is `busy` for part of its length.
    """

    kind: str  # "kernel", "to-device", "to-host", "wait", "range" (NVTX), "lifetime", "start-up"
    start: float
    end: float
    name: str = ""  # the kernel, variable or range
    file: str = ""
    line: int = 0
    queue: int | None = None  # None is the synchronous one
    bytes: int = 0
    count: int = 1
    busy: float | None = None


@dataclass(frozen=True)
class HostTime:
    """What the program's first thread spent on one activity, and on one line if that is known."""

    activity: str  # "code", "page-faults", "waiting", "directives", ...: see `costs.ACTIVITIES`
    seconds: float
    file: str = ""
    line: int = 0
    procedure: str = ""
    samples: int = 0  # on which a line's time rests; any other time is measured


@dataclass(frozen=True)
class Allocation:
    """Totals for one line that gets new memory after some was freed."""

    file: str
    line: int
    memory: str  # "device", "host"
    count: int
    bytes: int
    seconds: float  # on the host it is 0: there the cost comes later, as page faults


@dataclass(frozen=True)
class Look:
    """How much of the program was run with every check on."""

    extent: str  # "whole", "part", "none", "pending"
    account: str  # what was looked at; or why not, and how to ask


@dataclass(repr=False)
class Report:
    device: DeviceInfo
    exit_code: int | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    transfers: list[Transfer] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)  # at most a few thousand
    memory: list[tuple[float, int]] = field(default_factory=list)  # device bytes in use from then
    seconds: float = 0.0  # the program's run
    build_seconds: float = 0.0
    stdout: str = ""
    stderr: str = ""
    label: str = ""
    language: str = "c"
    managed: bool = False
    sources: dict[str, str] = field(default_factory=dict)  # by file name, the main one first
    cuda: str = ""
    cuda_origins: list[Pos | None] = field(default_factory=list)  # for each line of `cuda`
    ptx: str = ""
    ranks: list[Report] = field(default_factory=list)  # with --mpi
    look: Look | None = None  # None where there was nothing to check
    number: int = 0  # among a notebook's runs
    host: list[HostTime] = field(default_factory=list)  # the costliest first
    allocations: list[Allocation] = field(default_factory=list)

    @property
    def errors(self) -> list[Diagnostic]:
        return [d for d in self.diagnostics if d.severity == "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [d for d in self.diagnostics if d.severity == "warning"]

    @property
    def advice(self) -> list[Diagnostic]:
        """What would save the most time comes first."""
        from .profile import findings

        return [d for d in findings(self.diagnostics) if d.severity == "advice"]

    @property
    def roofline(self) -> list[Point]:
        """Each kernel that ran, against the device's peaks. The slowest comes first."""
        from .roofline import points

        return points(self)

    def records(self, table: str) -> list[dict[str, Any]]:
        """One of `TABLES` as the JSON has it: `pandas.DataFrame(report.records("kernels"))`."""
        from .storage import plain

        if table not in TABLES:
            raise ValueError(f"A report's tables are {', '.join(TABLES)}; not {table!r}.")
        return plain(getattr(self, table))

    @staticmethod
    def load(path: str | Path) -> Report:
        """The report that `--json` wrote."""
        from .storage import read

        return read(path)

    def __repr__(self) -> str:
        from .profile import tally
        from .units import duration

        ran = self.exit_code is not None
        outcome = [duration(self.seconds), f"exit code {self.exit_code}"] if ran else ["not run"]
        return f"<Report: {', '.join([self.device.kind, *outcome, *tally(self).values()])}>"
