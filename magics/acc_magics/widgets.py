"""A report under its cell.

It is two outputs. The summary is plain HTML, so it is still there when the notebook is opened with
no kernel. The explorer is a widget, whose frame keeps its styles and keys apart from the page's.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import ipywidgets
from IPython.display import DisplayHandle, display

from acc_kernel.report import text
from acc_kernel.report.html import page
from acc_kernel.report.html.markup import tag
from acc_kernel.report.model import Report

MOST_LIVE = 60  # an older cell falls back on its summary's picture and listing


class Widgets:
    def __init__(self) -> None:
        self._live: dict[object, ipywidgets.HTML] = {}

    def show(
        self, report: Report, header: str, cell: object, feedback: bool = False
    ) -> Callable[[], None]:
        """`cell` is the same for each run of one cell, whose earlier widget is then closed.

        Gives the function that draws the summary again, in place, once the report has changed.
        """

        def summary() -> dict[str, str]:
            plain = text.render(report, feedback=feedback)
            return {"text/html": page.summary(report, header), "text/plain": plain}

        handle = DisplayHandle()
        handle.display(summary(), raw=True)
        self._explore(report, cell)
        return lambda: handle.update(summary(), raw=True)

    def _explore(self, report: Report, cell: object) -> None:
        self._close(cell)
        if not page.has_explorer(report):
            return
        frame = tag(
            "iframe",
            class_="acc-explorer",
            title="Timeline, compiler feedback and generated code",
            srcdoc=page.explorer_page(report),
            style="display:block;width:100%;height:320px;border:0",
        )
        layout = ipywidgets.Layout(width="100%", margin="0")
        widget = self._live[cell] = ipywidgets.HTML(str(frame), layout=layout)
        # A widget's own text form is its whole value, which would be saved with the notebook.
        view = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
        display({"application/vnd.jupyter.widget-view+json": view, "text/plain": ""}, raw=True)
        if len(self._live) > MOST_LIVE:
            self._close(next(iter(self._live)))

    def _close(self, cell: object) -> None:
        if widget := self._live.pop(cell, None):
            for part in (widget.layout, widget.style, widget):
                part.close()


def show_comparison(reports: Sequence[Report], sweep: bool = False) -> None:
    plain = text.render_comparison(reports)
    display({"text/html": page.comparison(reports, sweep), "text/plain": plain}, raw=True)
