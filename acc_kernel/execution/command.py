"""Running any command to its end: its output as it comes, the limits, and interrupts."""

from __future__ import annotations

import codecs
import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from typing import IO

from .listener import Listener, Stream
from .watch import KEPT_BYTES, Bounds, Ending, Reason

_TICK = 0.25
_GRACE = 3  # seconds for a stopped command to end by itself: `mpirun` takes two to end its ranks


class Command:
    """It has a process group of its own, so that stopping a script also stops what that started."""

    def __init__(
        self, words: Sequence[str], environment: Mapping[str, str], stdin: IO[bytes] | int | None
    ) -> None:
        self.ending = Ending()
        self.stopped: Reason | None = None
        self._began = time.monotonic()
        self._stopped_at = 0.0
        self._printed = 0
        # Some MPI launchers reach a rank through a descriptor that it inherits.
        self._process = subprocess.Popen(
            words, env=environment, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            bufsize=0, close_fds=False, start_new_session=True,
        )  # fmt: skip

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def follow(self, listener: Listener, bounds: Bounds) -> int:
        """Gives its exit status, or minus the signal that ended it."""
        with self._process as process, selectors.DefaultSelector() as pipes:
            for name in ("stdout", "stderr"):
                decoder = codecs.getincrementaldecoder("utf-8")("replace")
                pipes.register(getattr(process, name), selectors.EVENT_READ, (name, decoder))
            try:
                while process.poll() is None:
                    try:
                        self._tick(pipes, listener, bounds)
                    except KeyboardInterrupt:
                        self._stop("interrupt")
                self._pass_on(pipes, listener, 0)  # one read empties a pipe
            finally:
                if self.stopped or process.returncode is None:
                    self._send(signal.SIGKILL)
        return process.returncode

    def _tick(self, pipes: selectors.BaseSelector, listener: Listener, bounds: Bounds) -> None:
        ends = time.monotonic() + _TICK
        while pipes.get_map() and time.monotonic() < ends and self._printed <= bounds.output:
            self._pass_on(pipes, listener, ends - time.monotonic())
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(max(ends - time.monotonic(), 0))
        listener.progress(self.seconds, None)
        if self.stopped and self.seconds > self._stopped_at + _GRACE:
            self._send(signal.SIGKILL)
        elif self._printed > bounds.output:
            self._stop("output")
        elif self.seconds > bounds.seconds and self._process.returncode is None:
            self._stop("time")

    def _pass_on(self, pipes: selectors.BaseSelector, listener: Listener, wait: float) -> None:
        stream: Stream
        for pipe, _ in pipes.select(wait):
            stream, decoder = pipe.data
            if not (data := os.read(pipe.fd, 1 << 20)):
                pipes.unregister(pipe.fd)
            self._printed += len(data)
            kept = self.ending.printed[stream]
            kept += data[: KEPT_BYTES - len(kept)]
            listener.data(stream, data)
            listener.output(stream, decoder.decode(data))

    def _stop(self, reason: Reason) -> None:
        if self.stopped is None:
            self.stopped, self._stopped_at = reason, self.seconds
            self._send(signal.SIGINT)

    def _send(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
