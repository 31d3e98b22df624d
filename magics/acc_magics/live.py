"""What a cell shows while its program runs: the output, and a line of progress."""

from __future__ import annotations

import sys

from IPython.display import DisplayHandle

from acc_kernel.execution.listener import Listener, Stream
from acc_kernel.execution.trace import Progress
from acc_kernel.report.html.markup import tag
from acc_kernel.report.model import Report
from acc_kernel.report.units import counted, duration, size

MOST_SHOWN = 300_000  # characters: more would make the browser crawl, and Jupyter drop output
_TAIL = 2_000
_QUIET_SECONDS = 1.0


class Live(Listener):
    def __init__(self, runs: int = 1) -> None:
        """With several `runs`, it is a sweep: output is kept for the chart, and not shown."""
        self._runs, self._begun, self._label = runs, 0, ""
        self._printed, self._tail = 0, ""
        self._status: DisplayHandle | None = None

    def started(self, report: Report) -> None:
        self._begun += 1
        self._label = report.label
        if self._runs > 1:
            self._show([])

    def output(self, stream: Stream, text: str) -> None:
        if self._runs == 1:
            if (room := MOST_SHOWN - self._printed) > 0:
                getattr(sys, stream).write(text[:room])
            self._printed += len(text)
            self._tail = (self._tail + text[-_TAIL:])[-_TAIL:]

    def progress(self, seconds: float, progress: Progress | None) -> None:
        in_mid_line = self._tail[-1:] not in "\n" and not self._status
        if seconds < _QUIET_SECONDS or in_mid_line:
            return
        facts = [f"running for {duration(seconds)}"]
        if progress and any(progress):
            facts += [
                counted(progress.launches, "launch", "launches"),
                f"{size(progress.bytes_to_device)} to the device",
                f"{size(progress.bytes_to_host)} to the host",
            ]
        self._show(facts)

    def finish(self) -> None:
        if (hidden := self._printed - MOST_SHOWN) > 0:
            left_out = f"\n[{hidden - _TAIL:,} characters are not shown]\n" * (hidden > _TAIL)
            sys.stdout.write(left_out + self._tail[-hidden:])
        if self._status:
            self._status.update({"text/plain": ""}, raw=True)

    def _show(self, facts: list[str]) -> None:
        bar = tag("progress")
        if self._runs > 1:
            facts = [f"run {self._begun} of {self._runs}", self._label, *facts]
            bar = tag("progress", value=self._begun - 1, max=self._runs)
        text = " \N{MIDDLE DOT} ".join(facts)
        bundle = {"text/plain": text, "text/html": str(tag("div", bar, " ", text, role="status"))}
        if self._status:
            self._status.update(bundle, raw=True)
        else:
            self._status = DisplayHandle()
            self._status.display(bundle, raw=True)
