"""What a caller is told while its program is built and run."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from ..report.model import Report
    from .trace import Progress

Stream = Literal["stdout", "stderr"]


class Listener:
    """Override what you need. Every call comes on the thread that called `Session.run`."""

    prompts = False  # whether `input` gives the program its standard input

    def started(self, report: Report) -> None:
        """The build is done and the program starts. `report` holds the compiler's feedback."""

    def output(self, stream: Stream, text: str) -> None:
        """A piece of the program's output, as soon as it is printed."""

    def data(self, stream: Stream, data: bytes) -> None:
        """The same piece before it is decoded."""

    def input(self) -> str | None:
        """The program waits for a line. None ends its input."""
        return None

    def progress(self, seconds: float, progress: Progress | None) -> None:
        """About four times a second while the program runs."""
