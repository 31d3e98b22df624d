"""The files that `--json`, `--html` and `--trace` ask for."""

from __future__ import annotations

from pathlib import Path

from ..diagnostics import NOWHERE, refuse
from . import perfetto, storage
from .model import Report


def write(
    report: Report, *, json: str | None = None, html: str | None = None, trace: str | None = None
) -> None:
    """Raises BuildError where a file cannot be written."""
    for path, save in ((json, storage.write), (trace, _write_trace), (html, _write_page)):
        try:
            if path:
                save(report, path)
        except OSError as error:
            message = f"`{path}` cannot be written: {error.strerror}."
            raise refuse(NOWHERE, message, code="file") from None


def _write_trace(report: Report, path: str) -> None:
    Path(path).write_text(perfetto.dumps(report), encoding="utf-8")


def _write_page(report: Report, path: str) -> None:
    from .html.page import page

    Path(path).write_text(page(report), encoding="utf-8", errors="replace")
