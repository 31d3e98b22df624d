"""A program's standard input, asked of the listener each time that the program waits for it.

The input is a pipe. Linux shows which system call each thread is blocked in, so a wait is seen in
the same way for C, C++ and Fortran.
"""

from __future__ import annotations

import contextlib
import os
import platform
import select
import time
from dataclasses import replace
from pathlib import Path

from ..report.model import HostTime, Report
from .listener import Listener
from .runner import descriptor_path

# How /proc/PID/task/TID/syscall starts in a `read` of descriptor 0.
_READING = {"x86_64": "0 0x0 ", "aarch64": "63 0x0 "}.get(platform.machine())


class Prompter:
    def __init__(self, listener: Listener) -> None:
        self.answered = False
        self._listener = listener
        self._pauses: list[tuple[float, float]] = []  # each start and length, in seconds
        reading, writing = os.pipe()
        self._reading, self._writing = open(reading, "rb"), open(writing, "wb")  # noqa: SIM115
        self.path = descriptor_path(reading)

    def close(self) -> None:
        self._writing.close()
        self._reading.close()

    def is_awaited(self, pid: int) -> bool:
        """Where the system does not tell, the input ends, so that the program cannot hang."""
        if self._writing.closed or self._has_unread():
            return False
        if _READING:
            with contextlib.suppress(OSError):
                return _reads(pid, _READING, self.path)
        self._writing.close()
        return False

    def _has_unread(self) -> bool:
        poll = select.poll()
        poll.register(self._reading, select.POLLIN)
        return bool(poll.poll(0))

    def ask(self, seconds: float) -> None:
        """`seconds` is how long the program has run, without the earlier pauses."""
        began = time.monotonic()
        try:
            line = self._listener.input()
        finally:
            self._pauses.append((seconds, time.monotonic() - began))
        if line is None:
            self._writing.close()
        else:
            self.answered = True
            self._writing.write(line.encode(errors="replace") + b"\n")
            self._writing.flush()

    @property
    def paused(self) -> float:
        return sum(length for _, length in self._pauses)

    def cut_pauses(self, report: Report) -> None:
        """Takes the time that the user spent typing out of the report."""

        def shifted(moment: float) -> float:
            for start, length in self._pauses:
                moment -= min(max(moment - start, 0.0), length)
            return moment

        def awake(waiting: HostTime) -> HostTime:
            return replace(waiting, seconds=max(waiting.seconds - self.paused, 0.0))

        for each in (report, *report.ranks) if self._pauses else ():
            each.seconds = shifted(each.seconds)
            each.events = [
                replace(e, start=shifted(e.start), end=shifted(e.end)) for e in each.events
            ]
            each.host = [awake(row) if row.activity == "waiting" else row for row in each.host]
            each.memory = [(shifted(start), used) for start, used in each.memory]


def _reads(pid: int, call: str, pipe: str) -> bool:
    """Whether a thread of the process or of its descendants is blocked in `call` on the pipe.

    Raises OSError if the system hides the process's calls.
    """
    process = Path(f"/proc/{pid}")
    (process / "syscall").read_text()
    for thread in (process / "task").iterdir():
        with contextlib.suppress(OSError):  # it has just ended
            if (thread / "syscall").read_text().startswith(call):
                if (thread / "fd/0").samefile(pipe):  # `freopen` gives it another input
                    return True
            children = (thread / "children").read_text().split()
            if any(_reads(int(child), call, pipe) for child in children):
                return True
    return False
