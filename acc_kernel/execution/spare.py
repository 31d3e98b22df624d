"""The runner that waits for a session's next program, with its device ready."""

from __future__ import annotations

import threading
from concurrent.futures import Future
from typing import NamedTuple

from ..toolchain.jobs import in_background
from .runner import Runner, Setup


class _Held(NamedTuple):
    setup: Setup
    runner: Future[Runner]  # it may still be starting, or being renewed

    def close(self) -> None:
        if not self.runner.exception():
            self.runner.result().close()


class Spare:
    """Holds at most one runner. Any thread may call it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._held: _Held | None = None
        self._timer: threading.Timer | None = None

    @property
    def gpu(self) -> int | None:
        held = self._held
        return held.setup.gpu if held else None

    def prepare(self, setup: Setup, seconds: float | None = None, replaces: bool = True) -> None:
        """Starts such a runner, unless one is held. It is released after `seconds`, if any.

        Unless it `replaces`, whatever is held stays as it is.
        """
        with self._lock:
            if self._held and not replaces:
                return
            if not self._held or self._held.setup != setup:
                self._hold(_Held(setup, in_background(Runner, setup)))
            self._release_after(seconds)

    def take(self, setup: Setup) -> Runner:
        """Such a runner, which the caller then closes or recycles."""
        with self._lock:
            self.prepare(setup)
            assert self._held
            runner, self._held = self._held.runner.result(), None
        if runner.returncode is None:
            return runner
        runner.close()  # it was killed while it waited
        return Runner(setup)

    def recycle(self, runner: Runner) -> None:
        """Holds a runner whose renewable program has ended well, or a new one if that fails."""
        with self._lock:
            self._hold(_Held(runner.setup, in_background(_renewed, runner)))

    def release(self) -> None:
        with self._lock:
            self._hold(None)

    def _hold(self, held: _Held | None) -> None:
        self._release_after(None)
        earlier, self._held = self._held, held
        if earlier:
            earlier.close()

    def _release_after(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if seconds is not None:
            self._timer = threading.Timer(seconds, self.release)
            self._timer.daemon = True
            self._timer.start()


def _renewed(runner: Runner) -> Runner:
    if runner.renew():
        return runner
    runner.close()
    return Runner(runner.setup)
