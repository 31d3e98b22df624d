"""Following a run to its end: output as it comes, limits, interrupts."""

from __future__ import annotations

import codecs
import contextlib
import math
import os
import select
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from . import trace
from .listener import Listener, Stream
from .prompts import Prompter
from .runner import Channels, Runner

Reason = Literal["interrupt", "time", "output", "memory"]

KEPT_BYTES = 8 << 20  # of each stream, in the report
_TICK = 0.25
_INPUT_TICK = 0.02  # between looks at whether the program waits for input
_GRACE = 0.3  # for a stopped program to say where it was


@dataclass(frozen=True)
class Bounds:
    seconds: float = math.inf
    output: float = math.inf
    memory: float = math.inf


@dataclass(frozen=True)
class Crash:
    signal: int
    address: int
    stack_overflow: bool
    frames: tuple[int, ...]  # offsets into the program, innermost first


@dataclass
class Ending:
    """What one rank did. runtime/runner/runner.c writes the lines that `note` reads."""

    pid: int | None = None
    exit_code: int | None = None
    seconds: float | None = None
    crash: Crash | None = None
    failure: str = ""  # the runner's own, before the program began
    input_ended: bool = False
    printed: dict[Stream, bytearray] = field(
        default_factory=lambda: {"stdout": bytearray(), "stderr": bytearray()}
    )

    def note(self, line: str) -> None:
        with contextlib.suppress(ValueError):  # a program can write to any descriptor
            match line.split(" "):
                case ["ready", pid]:
                    self.pid = int(pid)
                case ["exit", code]:
                    self.exit_code = int(code)
                case ["seconds", seconds]:
                    self.seconds = float(seconds)
                case ["input-ended"]:
                    self.input_ended = True
                case ["failed", *words]:
                    self.failure = " ".join(words)
                case ["signal", number, address, overflow, *frames] if not self.crash:
                    offsets = tuple(int(frame, 16) for frame in frames)
                    self.crash = Crash(int(number), int(address), overflow == "1", offsets)

    def text(self, stream: Stream) -> str:
        return self.printed[stream].decode(errors="replace")


def request(
    library: Path, folder: str, stdin: str, command: Sequence[str], renewable: bool
) -> bytes:
    """`command` is the program's name and its arguments."""
    words = [str(library), folder, stdin, "renewable" if renewable else "", *command]
    body = b"".join(os.fsencode(word) + b"\0" for word in words)
    return len(body).to_bytes(4, sys.byteorder) + body


class Watch:
    def __init__(
        self, runner: Runner, listener: Listener, bounds: Bounds, prompter: Prompter | None = None
    ) -> None:
        self.endings = [Ending() for _ in runner.ranks]
        self.stopped: Reason | None = None
        self.seconds = 0.0
        self._runner, self._listener, self._bounds = runner, listener, bounds
        self._prompter = prompter
        self._began: float | None = None  # when every rank's device was ready
        self._kill_at = math.inf
        self._printed = 0
        self._unsent: dict[int, bytes] = {}
        self._unfinished_lines: dict[int, bytes] = {}
        self._decoders: dict[int, codecs.IncrementalDecoder] = {}
        self._poll = select.poll()

    def run(self, requests: Sequence[bytes]) -> None:
        self._poll.register(self._runner.ended, select.POLLIN)
        for rank, words in zip(self._runner.ranks, requests, strict=True):
            self._unsent[rank.control] = words
            self._poll.register(rank.control, select.POLLOUT)
            for pipe in (rank.status, rank.stdout, rank.stderr):
                self._poll.register(pipe, select.POLLIN)
                self._decoders[pipe] = codecs.getincrementaldecoder("utf-8")("replace")
        while True:
            try:
                self._follow()
                return
            except KeyboardInterrupt:
                self._stop("interrupt")

    def _follow(self) -> None:
        next_tick = time.monotonic() + _TICK
        next_look = time.monotonic() + _INPUT_TICK if self._prompter else math.inf
        while True:
            time_limit = (self._began or math.inf) + self._bounds.seconds + self._paused
            wake = min(
                next_tick, next_look, self._kill_at, math.inf if self.stopped else time_limit
            )
            ready = dict(self._poll.poll(1000 * max(0, wake - time.monotonic())))
            for rank, ending in zip(self._runner.ranks, self.endings, strict=True):
                self._serve(rank, ending, ready)
            now = time.monotonic()
            if self._began is None and all(ending.pid for ending in self.endings):
                self._began = now
            self.seconds = now - (self._began or now)
            if self._runner.ended in ready or self._has_left():
                return self._drain()
            if now >= self._kill_at:
                self._runner.send(signal.SIGKILL)
                self._signal_ranks(signal.SIGKILL)
                return self._drain()
            if now >= time_limit:
                self._stop("time")
            if now >= next_tick:
                next_tick = now + _TICK
                self._tick()
            if now >= next_look:
                self._prompt()
                next_look = time.monotonic() + _INPUT_TICK

    @property
    def was_typed_to(self) -> bool:
        return bool(self._prompter and self._prompter.answered)

    @property
    def _paused(self) -> float:
        return self._prompter.paused if self._prompter else 0.0

    def _prompt(self) -> None:
        pid = self.endings[0].pid
        if self._prompter and pid and not self.stopped and self._prompter.is_awaited(pid):
            self._drain()  # the question comes first
            self._prompter.ask(self.seconds - self._paused)

    def _has_left(self) -> bool:
        return not self._runner.setup.mpirun and self.endings[0].exit_code is not None

    def _tick(self) -> None:
        self._listener.progress(
            self.seconds - self._paused, trace.progress(self._runner.ranks[0].trace)
        )
        if self._bounds.memory < math.inf:
            if sum(_resident(ending.pid) for ending in self.endings) > self._bounds.memory:
                self._stop("memory")

    def _serve(self, rank: Channels, ending: Ending, ready: dict[int, int]) -> None:
        if rank.control in ready:
            unsent = self._unsent[rank.control]
            self._unsent[rank.control] = unsent[os.write(rank.control, unsent) :]
            if not self._unsent[rank.control]:
                self._poll.unregister(rank.control)
        if rank.stdout in ready:
            self._pass_on(rank.stdout, "stdout", ending)
        if rank.stderr in ready:
            self._pass_on(rank.stderr, "stderr", ending)
        if rank.status in ready:
            self._take_status(rank.status, ending)

    def _take_status(self, pipe: int, ending: Ending) -> None:
        *lines, rest = (self._unfinished_lines.get(pipe, b"") + _read(pipe)).split(b"\n")
        self._unfinished_lines[pipe] = rest[:4096]
        for line in lines:
            ending.note(line.decode(errors="replace"))

    def _pass_on(self, pipe: int, stream: Stream, ending: Ending) -> None:
        data = _read(pipe)
        room = self._bounds.output - self._printed
        if len(data) > room:
            data = data[: int(room)]
            self._stop("output")
        if data:
            self._printed += len(data)
            ending.printed[stream] += data[: KEPT_BYTES - len(ending.printed[stream])]
            self._listener.data(stream, data)
            self._listener.output(stream, self._decoders[pipe].decode(data))

    def _drain(self) -> None:
        """One read empties a pipe, and a child that lives on cannot keep us here."""
        for rank, ending in zip(self._runner.ranks, self.endings, strict=True):
            self._serve(rank, ending, dict.fromkeys((rank.stdout, rank.stderr, rank.status), 0))

    def _stop(self, reason: Reason) -> None:
        if self.stopped is None:
            self.stopped = reason
            self._kill_at = time.monotonic() + _GRACE
            self._signal_ranks(signal.SIGINT)

    def _signal_ranks(self, number: int) -> None:
        if not self._runner.setup.mpirun:
            return self._runner.send(number)
        for ending in self.endings:
            if ending.pid and ending.exit_code is None and not ending.crash:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(ending.pid, number)


def _read(pipe: int) -> bytes:
    try:
        return os.read(pipe, 1 << 20)
    except BlockingIOError:
        return b""


def _resident(pid: int | None) -> int:
    try:
        return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    except OSError:
        return 0
