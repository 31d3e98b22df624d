"""The processes that run a program: runtime/runner/runner.c, alone or once for each MPI rank.

Nothing here has a name on disk, so a killed notebook leaves nothing behind: a runner reaches our
pipes and memory files through /proc, and ends when its control pipe closes.
"""

from __future__ import annotations

import contextlib
import os
import re
import resource
import select
import signal
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path

from ..memory_files import memory_file

_DEVICES = {"gpu": 0, "cpu": 1, "multicore": 2, "serial": 3}  # as in acc_abi.h
_TEARDOWN_SECONDS = 30  # it takes under a second, unless the driver hangs, and so does a renewal


def _inherited() -> tuple[object, ...]:
    """The file mask, cores, priority and limits that a new process would get from this one."""
    # `os.umask` can read the mask only by changing it, under the feet of other threads.
    mask = re.findall(rb"(?m)^Umask:.*", Path("/proc/self/status").read_bytes())
    kinds = (kind for name, kind in vars(resource).items() if name.startswith("RLIMIT_"))
    return mask, os.sched_getaffinity(0), os.nice(0), *map(resource.getrlimit, kinds)


@dataclass(frozen=True)
class Setup:
    """All that is fixed when a runner starts. A spare serves only a run with the same."""

    executable: Path
    device: str
    environment: tuple[tuple[str, str], ...]
    inherit_input: bool = False
    mpirun: str | None = None
    ranks: int = 1
    gpu: int | None = None  # among several
    exclusive: bool = False  # while it lives, no other process can use its GPU
    inherited: tuple[object, ...] = field(default_factory=_inherited)


@dataclass(frozen=True)
class Channels:
    """Our ends of one rank's pipes, and its trace."""

    control: int
    status: int
    stdout: int
    stderr: int
    trace: str


def descriptor_path(descriptor: int) -> str:
    return f"/proc/{os.readlink('/proc/self')}/fd/{descriptor}"


class Runner:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.ranks: list[Channels] = []
        self.returncode: int | None = None
        self._descriptors: list[int] = []
        self._lock = threading.Lock()
        try:
            self._start()
        except BaseException:
            self._close_descriptors()
            raise

    def _start(self) -> None:
        setup = self.setup
        commands = [self._add_rank() for _ in range(setup.ranks)]
        command = commands[0]
        if setup.mpirun:
            ranks = [word for each in commands for word in (":", "-n", "1", *each)]
            command = [setup.mpirun, "--oversubscribe", "--bind-to", "none", *ranks[1:]]
        self._log = self._own(memory_file("launcher"))
        self.ended, ended = os.pipe()  # it reads as closed once the process is gone
        self._own(self.ended)
        try:
            self._process = subprocess.Popen(
                command,
                env=dict(setup.environment),
                stdin=None if setup.inherit_input else subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                start_new_session=True,
            )
        except BaseException:
            os.close(ended)
            raise
        self._reaper = threading.Thread(target=self._reap, args=(ended,), daemon=True)
        self._reaper.start()

    def _own(self, descriptor: int) -> int:
        self._descriptors.append(descriptor)
        return descriptor

    def _add_rank(self) -> list[str]:
        control, *outputs = [tuple(map(self._own, os.pipe())) for _ in range(4)]
        trace = descriptor_path(self._own(memory_file("trace")))
        for ours, _ in outputs:
            os.set_blocking(ours, False)
        os.set_blocking(control[1], False)
        status, stdout, stderr = (ours for ours, _ in outputs)
        self.ranks.append(Channels(control[1], status, stdout, stderr, trace))
        theirs = [descriptor_path(control[0]), *(descriptor_path(end) for _, end in outputs)]
        return [str(self.setup.executable), str(_DEVICES[self.setup.device]), *theirs, trace]

    def _reap(self, ended: int) -> None:
        # Until it is reaped, its number cannot be another's, so its group is safe to end.
        with contextlib.suppress(ChildProcessError):
            os.waitid(os.P_PID, self._process.pid, os.WEXITED | os.WNOWAIT)
        self.send(signal.SIGKILL)
        with self._lock:
            self.returncode = self._process.wait()
        os.close(ended)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def log(self) -> str:
        """What mpirun, or the loader, printed."""
        return os.pread(self._log, 4000, 0).decode(errors="replace").strip()

    def send(self, number: int) -> None:
        with self._lock, contextlib.suppress(ProcessLookupError, PermissionError):
            if self.returncode is None:
                os.killpg(self._process.pid, number)

    def renew(self) -> bool:
        """Has it made as new after a renewable program, and waits. Gives whether that worked."""
        [rank] = self.ranks
        os.write(rank.control, b"\n")
        poll = select.poll()
        for pipe in (rank.status, self.ended):
            poll.register(pipe, select.POLLIN)
        answered = rank.status in dict(poll.poll(1000 * _TEARDOWN_SECONDS))
        if not answered or os.read(rank.status, 1) != b"+":
            return False
        os.truncate(rank.trace, 0)
        return True

    def close(self) -> None:
        """Ends it, and waits for its context to be torn down only if that blocks the GPU."""
        if self.setup.mpirun:  # it removes its own files if it is given the time
            for number in (signal.SIGTERM, signal.SIGTERM):
                self.send(number)
                self._reaper.join(1.5)
        self.send(signal.SIGKILL)
        if self.setup.exclusive:
            self._reaper.join(_TEARDOWN_SECONDS)
        self._close_descriptors()

    def _close_descriptors(self) -> None:
        while self._descriptors:
            os.close(self._descriptors.pop())
