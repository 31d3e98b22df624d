"""The parts of a report, put together for a notebook and for a page of its own."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...diagnostics import Pos
from .. import costs
from ..model import Report
from . import compare, roofs, spent, tables, timeline
from .findings import cards, place
from .headline import headline
from .listing import line_key, listing
from .markup import NO_FORMULAS, Content, Html, join, tag

_LONGEST_CODE = 120_000  # characters each of CUDA and PTX
_LONGEST_OUTPUT = 300_000
_NO_NETWORK = (
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"
)


def has_explorer(report: Report) -> bool:
    has_lines = any(e.line for e in report.events) or any(row.line for row in report.host)
    return bool(report.kernels or report.transfers) or has_lines


def summary(report: Report, headers: Mapping[str, str] | None = None) -> str:
    """All that a saved notebook shows. The picture and the listing give way to a live explorer."""
    still = None
    if has_explorer(report):
        feedback = tag("details", tag("summary", "Feedback by line"), listing(report, False))
        picture = timeline.still(report) if report.events else None
        still = tag("div", picture, feedback, class_="acc-still")
    return fragment(headline(report), cards(report, headers or {}), still)


def comparison(reports: Sequence[Report], sweep: bool = False) -> str:
    return fragment(compare.chart(reports, sweep))


def explorer_page(report: Report) -> str:
    return _document("Explorer", _explorer(report))


def page(report: Report) -> str:
    """The whole report, with the program's output."""
    title = report.label or next(iter(report.sources), "OpenACC report")
    output = (report.stdout + report.stderr)[:_LONGEST_OUTPUT]
    return _document(
        title,
        tag("h1", title),
        tag("pre", output, class_="acc-output") if output else None,
        headline(report),
        cards(report, {}),
        _without_scripts(report) if has_explorer(report) else None,
        _explorer(report) if has_explorer(report) else None,
    )


def _without_scripts(report: Report) -> Html:
    """JupyterLab runs no script in a page until it is trusted. The panels then follow a picture."""
    picture = timeline.still(report) if report.events else None
    note = "Zooming and the generated code need scripts. In JupyterLab, press Trust HTML."
    return tag("noscript", picture, tag("div", note, class_="acc-quiet"))


@functools.cache
def _asset(name: str) -> Html:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return Html(re.sub(r"/\*.*?\*/|\n *", "", text, flags=re.S) if name.endswith(".css") else text)


def fragment(*contents: Content) -> str:
    """A part of a notebook's page, with the styles that it needs."""
    return str(
        tag("div", tag("style", _asset("report.css")), *contents, class_=f"acc {NO_FORMULAS}")
    )


def _document(title: str, *contents: Content) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_NO_NETWORK),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("style", _asset("report.css"), _asset("explorer.css")),
    )
    body = tag("body", tag("main", *contents, class_="acc"))
    return "<!doctype html>" + tag("html", head, body, lang="en")


def _explorer(report: Report) -> Html:
    generated = "CUDA" if report.device.kind == "gpu" else "Generated code"
    switches = [
        tag("label", tag("input", type="checkbox", value=style), text)
        for style, text in (("unfolded", " Whole source"), ("explained", " Full notes"))
    ]
    panels: dict[str, Content] = {
        "Timeline and source" if report.events else "Source": [
            tag("div", id="timeline") if report.events else None,
            tag("div", listing(report, True), id="source"),
            switches,
        ]
    }
    if costs.has_costs(report):
        panels["Time"] = spent.panel(report)
    if report.kernels:
        panels["Kernels"] = tables.kernels(report)
    if roofline := roofs.panel(report):
        panels["Roofline"] = roofline
    if report.transfers:
        panels["Transfers"] = tables.transfers(report)
    for title, name in ((generated, "cuda"), ("PTX", "ptx")):
        if getattr(report, name) and report.kernels:
            panels[title] = tag("div", data_generated=name)
    tabs = (tag("button", title, role="tab") for title in panels)
    data = {"timeline": timeline.data(report) if report.events else None, **_generated(report)}
    data["places"] = [place(report, Pos(name, 1))[:-1] for name in report.sources]  # less the line
    data["kernelOf"] = _kernel_of_lines(report)
    # No `<` is left in the data, so nothing in it can end its element.
    packed = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    return join(
        tag("div", tabs, role="tablist"),
        (tag("section", body, role="tabpanel", aria_label=t) for t, body in panels.items()),
        tag("script", Html(packed), type="application/json", id="data"),
        tag("script", _asset("timeline.js"), _asset("explorer.js")),
    )


def _kernel_of_lines(report: Report) -> dict[str, str]:
    """For each line of a kernel that has no bars of its own, the line that has the kernel's."""
    with_bars = {(event.file, event.line) for event in report.events}
    return {
        line_key(report, kernel.file, line): line_key(report, kernel.file, kernel.line)
        for kernel in report.kernels
        for line in range(kernel.line + 1, kernel.last_line + 1)
        if (kernel.file, line) not in with_bars
    }


def _generated(report: Report) -> dict[str, Any]:
    """Each text, with the source line that each of its lines comes from."""
    origins = [line_key(report, *pos[:2]) if pos else "" for pos in report.cuda_origins]
    starts = {kernel.name: line_key(report, kernel.file, kernel.line) for kernel in report.kernels}
    ptx: list[str] = []
    links, current = [], ""
    for line in _cut(report.ptx).split("\n"):
        # `.loc FILE LINE COLUMN`; an inlined call's ends with the place that it is inlined at.
        if at := re.match(r"\s*\.loc\s(?:.*inlined_at)?\s*(\d+) (\d+) \d+$", line):
            if at[1] == "1" and 0 < int(at[2]) <= len(origins):
                current = origins[int(at[2]) - 1] or current
            continue
        if entry := re.search(r"\.(?:entry|func)\b.*?(\w+)\($", line):
            current = starts.get(entry[1], "")
        if line or (ptx and ptx[-1]):
            ptx.append(line)
            links.append(current)
    cuda = _cut(report.cuda)
    return {
        "cuda": {"text": cuda, "lines": origins[: cuda.count("\n")]},
        "ptx": {"text": "\n".join(ptx), "lines": links},
    }


def _cut(text: str) -> str:
    if len(text) <= _LONGEST_CODE:
        return text
    return text[:_LONGEST_CODE].rpartition("\n")[0] + "\n// The rest is in the report: use --json."
