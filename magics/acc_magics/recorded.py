"""Where there is no GPU, a lesson's cell is followed by what a GPU did with it."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import anywidget
import traitlets
from IPython.display import display

from acc_kernel.course import recordings
from acc_kernel.report import comparison, text
from acc_kernel.report.html import page, portable, recorded
from acc_kernel.report.model import Report

from .exercises import on_gpu
from .widgets import FULL_HTML


class RecordedExplorer(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("recorded.js").read_text(encoding="utf-8")
    explorer = traitlets.Unicode().tag(sync=True)


class Recorded:
    def __init__(self) -> None:
        self._twins: dict[int, Report] = {}  # the recording of each run that has one, by its number
        self._explorers: dict[str, RecordedExplorer] = {}  # by the cell's text

    def show_cell(self, cell: str, reports: Sequence[Report]) -> None:
        """`reports` are the learner's own runs of the cell with this text."""
        if not recordings.path_of(cell).is_file() or on_gpu():
            return
        twins = recordings.load(cell)
        self._twins |= {own.number: twin for own, twin in zip(reports, twins, strict=False)}
        if not _has_gpu(twins):  # a run on the host alone is recorded only to be compared with
            return
        shown = comparison.fastest(comparison.rows(twins)) or twins[0]
        if len(twins) > 1:
            _show(twins, recorded.comparison(twins, sweep=True), text.render_comparison(twins))
        else:
            _show(twins, recorded.run(shown), shown.stdout + text.render_profile(shown))
        if page.has_explorer(shown):
            if cell not in self._explorers:
                self._explorers[cell] = RecordedExplorer(explorer=page.explorer_page(shown))
            view, metadata = self._explorers[cell]._repr_mimebundle_() or ({}, {})
            display({**view, "text/plain": ""}, metadata=metadata, raw=True)

    def show_comparison(self, reports: Sequence[Report]) -> None:
        twins = [self._twins[r.number] for r in reports if r.number in self._twins]
        if len(twins) == len(reports) and _has_gpu(twins):
            _show(twins, recorded.comparison(twins, sweep=False), text.render_comparison(twins))


def _has_gpu(reports: Sequence[Report]) -> bool:
    return any(report.device.kind == "gpu" and report.kernels for report in reports)


def _show(reports: Sequence[Report], full: str, plain: str) -> None:
    plain = f"{recorded.title(reports)}\n{plain}"
    display(
        {FULL_HTML: full, "text/html": portable.preformatted(plain), "text/plain": plain}, raw=True
    )
