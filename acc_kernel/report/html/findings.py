"""Errors, warnings and advice as cards: the lines concerned, the witness, and the cures."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Mapping

from ...diagnostics import Cure, Diagnostic, Pos
from .. import edits, profile
from ..model import Report
from ..units import counted, duration
from .headline import SIGNS
from .markup import Content, Html, code, join, prose, tag
from .witness import witness

_MOST_OPEN, MOST_SHOWN, _MOST_CURES = 3, 20, 4
# A button holds its edits, and the cards hold each source once. Our JupyterLab
# extension cancels the event and edits the cell. Anywhere else the cured text is copied.
_ON_CLICK = (
    "const {file, edits, elsewhere} = JSON.parse(this.dataset.cure),"
    "ran = JSON.parse(this.closest('[data-sources]').dataset.sources)[file],"
    "lines = ran.split('\\n');"
    "for (const [at, gone, added] of [...edits].reverse()) lines.splice(at - 1, gone, ...added);"
    "const detail = {ran, edits, elsewhere, cured: lines.join('\\n')},"
    "request = new CustomEvent('acc-cure', {detail, bubbles: true, cancelable: true});"
    "if (!this.querySelector('.acc-apply') || this.dispatchEvent(request))"
    "navigator.clipboard.writeText(detail.cured).then(() => this.textContent = 'Copied')"
)
EDGES = {"error": "#d93a3a", "warning": "#d98a00", "advice": "#3b8fd9"}


def cards(report: Report, headers: Mapping[str, str]) -> Html:
    """The first is the one to fix next. `headers` has the `%%acc` line of each cell, by file."""
    found = profile.findings(report.diagnostics)
    headers = dict.fromkeys(list(report.sources)[:1], "") | dict(headers)
    shown: list[Content] = []
    for n, finding in enumerate(found[:MOST_SHOWN]):
        pressing = finding.severity != "advice" and n < _MOST_OPEN
        is_next = n == 0 and (pressing or bool(finding.saves))
        shown.append(_card(report, finding, headers, is_next, pressing or is_next))
    shown.append(rest_of(found))
    files = {cure.edits[0].file for cure in profile.cures(report, headers)}
    ran = {f: edits.cured_cell(Cure(""), {f: report.sources[f]}, headers[f]) for f in sorted(files)}
    return tag("div", shown, data_sources=json.dumps(ran) if ran else None)


def rest_of(found: list[Diagnostic]) -> Html | None:
    """What stands for the findings that are too many to show."""
    rest = len(found) - MOST_SHOWN
    more = f"And {counted(rest, 'more finding')}: `--json` and `--result` have them all."
    return tag("div", prose(more), class_="acc-quiet") if rest > 0 else None


def place(report: Report, pos: Pos) -> str:
    """A file is named, unless it is the only one or the cell itself."""
    is_obvious = len(report.sources) == 1 or pos.file.startswith("cell.")
    if is_obvious and pos.file == next(iter(report.sources), None):
        return f"line {pos.line}" if pos.line else ""
    return f"{short_name(report, pos.file)}:{pos.line}" if pos.line else pos.file


def short_name(report: Report, file: str) -> str:
    """Without the folders that all the sources share: CMake names each by its whole path."""
    names = (min(report.sources, default=""), max(report.sources, default=""))
    shared = os.path.commonprefix(names).rpartition("/")[0]
    return file.removeprefix(shared + "/") if shared else file


def _card(
    report: Report, found: Diagnostic, headers: Mapping[str, str], is_next: bool, is_open: bool
) -> Html:
    where = place(report, found.pos)
    lead = "Fix next: " * (is_next and found.severity != "error")
    title = tag("b", f"{SIGNS[found.severity]} {lead}{found.code}", class_=f"acc-{found.severity}")
    saves = f"Saves about {duration(found.saves)}." if found.saves else None
    heading = [
        title,
        f", {where}: " if where else ": ",
        prose(found.message),
        saves and [" ", tag("b", saves, style="white-space:nowrap")],
    ]
    excerpt = None if found.severity == "advice" and found.cures else _excerpt(report, found)
    body: list[Content] = [excerpt, witness(found.witness) if found.witness else None]
    for n, cure in enumerate(found.cures[:_MOST_CURES]):
        body.append(_cure(report, cure, headers, first=n == 0))
    style = f"border-left:4px solid {EDGES[found.severity]};padding:6px 10px;margin:8px 0"
    if not any(body):
        return tag("div", heading, class_="acc-card", style=style)
    opened = "" if is_open else None
    return tag(
        "details", tag("summary", heading), body, class_="acc-card", style=style, open=opened
    )


def _excerpt(report: Report, found: Diagnostic) -> Html | None:
    """The finding's line and the related ones, in the order of the source."""
    remarks: dict[tuple[str, int], list[str]] = defaultdict(list)
    remarks[found.pos[:2]] = []
    for related in found.related[:MOST_SHOWN]:
        remarks[related.pos[:2]].append(related.message)
    touches = (found.witness.first, found.witness.second) if found.witness else ()
    marked = {found.pos[:2], *(touch.pos[:2] for touch in touches)}
    rows = []
    for file, line in sorted({*remarks, *marked}):
        lines = report.sources.get(file, "").split("\n", line)
        text = lines[line - 1] if 0 < line <= len(lines) else ""
        said = [prose(remark + " ") for remark in dict.fromkeys(remarks[file, line])]
        if text or said:
            column = found.pos.column if (file, line) == found.pos[:2] else 0
            shown = _underlined(text, column, report.language)
            number = place(report, Pos(file, line)).removeprefix("line ")
            is_marked = (file, line) in marked
            style = f"acc-marked acc-at-{found.severity}" if is_marked else None
            rows.append(_row(number, "\u25b6" * is_marked, shown, style, said))
    return _lines(rows) if rows else None


def _underlined(text: str, column: int, language: str) -> Html:
    if not 0 < column <= len(text) < 200:
        return code(text, language)
    start = end = column - 1
    while end < len(text) and (text[end].isalnum() or text[end] == "_"):
        end += 1
    end = max(end, column)
    return join(code(text[:start], language), tag("u", text[start:end]), code(text[end:], language))


def _cure(report: Report, cure: Cure, headers: Mapping[str, str], first: bool) -> Html:
    title: list[Content] = [tag("b", "Cure: " if first else "Or: "), prose(edits.caption(cure))]
    if cure.seen:
        title += [" \N{EM DASH} ", tag("b", "tried: "), prose(cure.seen)]
    if cure.condition:
        title += [" \N{EM DASH} ", tag("b", "only if "), prose(cure.condition)]
    if cure in profile.cures(report, headers):
        title += [" ", _button(report, cure, headers)]
    rows = []
    for row in edits.rows(cure, report.sources):
        style = {"+": "acc-added", "-": "acc-removed"}.get(row.mark)
        number = place(report, Pos(row.file, row.line)).removeprefix("line ") if row.line else ""
        mark = "\u22ee" if row.mark == "gap" else row.mark
        rows.append(_row(number, mark, code(row.text, report.language), style))
    if first or not rows:
        return tag("div", tag("div", title), _lines(rows) if rows else None, class_="acc-cure")
    return tag("details", tag("summary", title), _lines(rows), class_="acc-cure")


def _button(report: Report, cure: Cure, headers: Mapping[str, str]) -> Html:
    file = cure.edits[0].file
    elsewhere = file != next(iter(report.sources))
    cell = f"the cell {file}" if elsewhere else "the cell"
    label = [
        tag("span", f"Copy the cured {'cell' if headers[file] else 'source'}", class_="acc-copy"),
        tag("span", f"Apply to {cell}", class_="acc-apply") if headers[file] else None,
    ]
    changes = [(e.line, e.remove, e.lines) for e in sorted(cure.edits, key=lambda e: e.line)]
    data = json.dumps({"file": file, "edits": changes, "elsewhere": elsewhere})
    # The style sheet shows the button, and is stripped wherever its handler is.
    return tag("button", label, data_cure=data, onclick=_ON_CLICK, style="display:none")


def _row(number: str, mark: str, text: Html, style: str | None, remark: Content = None) -> Html:
    return tag(
        "tr",
        tag("td", number, class_="acc-number"),
        tag("td", mark, class_="acc-mark"),
        source_cell(text, remark),
        class_=style,
    )


def source_cell(text: Html, remark: Content = None) -> Html:
    below = tag("div", "\u21b3 ", remark, class_="acc-remark") if remark else None
    indent = re.match(r"(?:<[^>]*>)?( *)", text)
    hanging = f"--indent:{len(indent[1])}" if indent and indent[1] else None
    return tag(
        "td", tag("pre", text, style=hanging), below, class_="acc-code", style="text-align:left"
    )


def _lines(rows: list[Html]) -> Html:
    return tag("div", tag("table", rows, class_="acc-lines"), class_="acc-scroll")
