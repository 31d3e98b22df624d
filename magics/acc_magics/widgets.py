"""A report under its cell.

It is two outputs. The first is saved with the notebook, and holds the summary in three forms: in
full, which our JupyterLab extension draws; as portable HTML, for every other viewer; and as text.
The second is a widget, which lives as long as the kernel. It has the explorer, in a frame that
keeps its styles apart from the page's, and it puts the full summary in the portable one's place.
"""

from __future__ import annotations

import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import anywidget
import traitlets
from IPython.display import DisplayHandle, display

from acc_kernel.report import text
from acc_kernel.report.html import page, portable
from acc_kernel.report.model import Report

MOST_LIVE = 60  # an older cell falls back on its summary's picture and listing
FULL_HTML = "text/vnd.acc-kernel.report+html"


class LiveReport(anywidget.AnyWidget):
    # As text: anywidget would watch a path for changes, and so keep every widget alive.
    _esm = Path(__file__).with_name("widget.js").read_text(encoding="utf-8")
    summary = traitlets.Unicode().tag(sync=True)
    explorer = traitlets.Unicode().tag(sync=True)
    portable_id = traitlets.Unicode().tag(sync=True)


class Widgets:
    def __init__(self) -> None:
        self._live: dict[object, LiveReport] = {}

    def show(
        self, report: Report, headers: Mapping[str, str], cell: object, feedback: bool = False
    ) -> Callable[[], None]:
        """Gives the function that draws the report again, in place, once it has changed.

        `headers` has the `%%acc` line of each source that is a cell. `cell` is the same for each
        run of one cell, whose earlier widget is then closed.
        """
        portable_id = f"acc-{uuid.uuid4().hex}"

        def summary() -> dict[str, str]:
            return {
                FULL_HTML: page.summary(report, headers),
                "text/html": portable.summary(report, portable_id),
                "text/plain": text.render(report, feedback=feedback),
            }

        def redraw() -> None:
            forms = summary()
            handle.update(forms, raw=True)
            if widget and widget.comm:
                widget.summary, widget.explorer = forms[FULL_HTML], page.explorer_page(report)

        handle, first, widget = DisplayHandle(), summary(), None
        handle.display(first, raw=True)
        self._close(cell)
        if page.has_explorer(report):
            widget = self._live[cell] = LiveReport(
                summary=first[FULL_HTML],
                explorer=page.explorer_page(report),
                portable_id=portable_id,
            )
            # The widget's text form would be saved, and shown wherever the widget cannot be.
            view, metadata = widget._repr_mimebundle_() or ({}, {})
            display({**view, "text/plain": ""}, metadata=metadata, raw=True)
        if len(self._live) > MOST_LIVE:
            self._close(next(iter(self._live)))
        return redraw

    def _close(self, cell: object) -> None:
        if widget := self._live.pop(cell, None):
            widget.layout.close()
            widget.close()


def show_comparison(reports: Sequence[Report], sweep: bool = False) -> None:
    full, plain = page.comparison(reports, sweep), text.render_comparison(reports)
    display({FULL_HTML: full, "text/html": portable.reduced(full), "text/plain": plain}, raw=True)
