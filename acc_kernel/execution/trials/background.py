"""The second looks that a session owes, and the thread that takes one while nobody waits."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from ...report.model import Report
from ...toolchain.jobs import in_background
from .look import SecondLook
from .runs import Trials

_MOST_OWED = 100  # as many runs as a notebook remembers
# Under "Run All" the next cell starts within this time, and then no build has begun in its way.
_PAUSE_SECONDS = 0.1
_LOWEST_PRIORITY = 19


@dataclass(eq=False)
class _Owed:
    look: SecondLook
    changed: Callable[[], None] = lambda: None


class Looks:
    """At most one look is under way in the background. Call these from one thread."""

    def __init__(self) -> None:
        self._owed: deque[_Owed] = deque(maxlen=_MOST_OWED)
        self._started: _Owed | None = None

    def add(self, look: SecondLook) -> None:
        if look.is_due:
            self._owed.append(_Owed(look))

    def start(self, report: Report, changed: Callable[[], None]) -> None:
        """Begins the report's look, if it is due. Any thread may then call `changed`."""
        if owed := self._owed_to(report):
            self.stop()
            owed.changed, self._started = changed, owed
            in_background(_take_unhurried, owed, owed.look.trials)

    def stop(self) -> None:
        """Stops the look that is under way, without waiting. `finish` can still take it."""
        owed, self._started = self._started, None
        if owed and owed.look.is_due:
            owed.look.cancel()
            owed.changed()

    def finish(self, report: Report) -> None:
        """Takes the report's look now, if it is still due, at the caller's priority."""
        if owed := self._owed_to(report):
            if owed is self._started:
                self._started = None
                owed.look.cancel()
            _take(owed, owed.look.trials)
            self._owed.remove(owed)

    def _owed_to(self, report: Report) -> _Owed | None:
        return next((o for o in self._owed if o.look.report is report and o.look.is_due), None)


def _take_unhurried(owed: _Owed, trials: Trials) -> None:
    # On Linux a priority belongs to one thread, and passes to the processes that it starts.
    os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _LOWEST_PRIORITY)
    if not trials.cancelled.wait(_PAUSE_SECONDS):
        _take(owed, trials)


def _take(owed: _Owed, trials: Trials) -> None:
    """The timed run's report stands, whatever becomes of its look."""
    try:
        owed.look.take(trials, owed.changed)
    except KeyboardInterrupt:
        owed.look.give_up("the second look was interrupted")
        raise
    except Exception as error:
        if os.environ.get("ACC_KERNEL_DEBUG"):
            raise
        owed.look.give_up(f"the second look failed with {error!r}")
        owed.changed()
