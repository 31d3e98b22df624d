"""The files that `--json`, `--html` and `--trace` ask for."""

from __future__ import annotations

from pathlib import Path

from . import perfetto, storage
from .model import Report


def write(
    report: Report, *, json: str | None = None, html: str | None = None, trace: str | None = None
) -> None:
    """Raises OSError where a file cannot be written."""
    if json:
        storage.write(report, json)
    if trace:
        Path(trace).write_text(perfetto.dumps(report), encoding="utf-8")
    if html:
        from .html.page import page

        Path(html).write_text(page(report), encoding="utf-8", errors="replace")
