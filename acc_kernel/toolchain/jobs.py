"""Compilers running side by side, within limits, and ended when their build is."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from ..frontend.preprocessor import limited

T = TypeVar("T")

SECONDS = 300
MEMORY = 4 << 30


def in_background(work: Callable[..., T], *arguments: object) -> Future[T]:
    """On a thread that nobody has to wait for: NVRTC cannot be interrupted."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


class Job:
    def __init__(self, command: Sequence[str | Path], directory: Path, temporary: Path) -> None:
        self.command = [str(word) for word in command]
        self.output = ""
        self._deadline = time.monotonic() + SECONDS
        self._process = subprocess.Popen(
            limited(self.command, SECONDS, MEMORY),
            cwd=directory,
            env={**os.environ, "LC_ALL": "C", "TMPDIR": str(temporary)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            process_group=0,  # in a session of its own, Linux may disregard its priority
        )

    @property
    def running(self) -> bool:
        return self._process.returncode is None

    def succeeds(self) -> bool:
        """Waits for the end. `output` then holds the start of what it printed."""
        pipe = self._process.stdout
        if pipe and self.running:
            printed = b""
            while select.select([pipe], [], [], max(0, self._deadline - time.monotonic()))[0]:
                if not (chunk := os.read(pipe.fileno(), 1 << 16)):
                    self._process.wait()
                    break
                printed += chunk if len(printed) < 1 << 22 else b""
            else:
                printed = f"{self.command[0]}: error: not done after {SECONDS} s".encode()
            self.stop()
            self.output = printed.decode(errors="replace")
        return self._process.returncode == 0

    def stop(self) -> None:
        if self.running:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        if self._process.stdout:
            self._process.stdout.close()


class Jobs:
    """`directory` takes the compilers' temporary files."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._jobs: list[Job] = []

    def start(self, *command: str | Path, directory: Path | None = None) -> Job:
        running = [job for job in self._jobs if job.running]
        if len(running) > len(os.sched_getaffinity(0)) + 1:
            running[0].succeeds()
        self._jobs.append(Job(command, directory or self.directory, self.directory))
        return self._jobs[-1]

    def close(self) -> None:
        for job in self._jobs:
            job.stop()
