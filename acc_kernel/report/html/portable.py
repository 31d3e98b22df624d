"""Reports in the HTML that every viewer of notebooks lets through.

The strictest is nbconvert's `--sanitize-html`, with which JupyterLab exports. It drops styles, and
prints as text every tag but a few, such as `div`, `pre`, `code`, `b`, `table`, `tr` and `td`. So
layout rests on `pre`, the timeline is drawn in characters, and styles only add colour.
"""

from __future__ import annotations

import re

from ...diagnostics import Diagnostic
from .. import profile, text
from ..model import Report
from . import timeline
from .findings import EDGES, MOST_SHOWN, place, rest_of
from .headline import SIGNS, headline
from .listing import MOST_ROWS
from .markup import NO_FORMULAS, Content, Html, prose, tag

_STAND_INS = {"details": "div", "summary": "div", "th": "td"}


def summary(report: Report, element_id: str) -> str:
    """The headline, the findings, the timeline, and the totals and the feedback by line."""
    found = profile.findings(report.diagnostics)
    parts: list[Content] = [headline(report), [_finding(report, f) for f in found[:MOST_SHOWN]]]
    parts.append(rest_of(found))
    if report.events:
        parts.append(_fixed(timeline.strips(report)))
    totals = text.render_profile(report).splitlines()[1:]  # the headline says what the first does
    parts.append(_fixed("\n".join(totals[:MOST_ROWS])))
    notes = [d for d in report.diagnostics if d.severity == "note" and d.pos.line]
    for note in sorted(notes, key=lambda d: d.pos[:2])[:MOST_ROWS]:
        parts.append(tag("div", tag("i", place(report, note.pos), ": "), prose(note.message)))
    return str(tag("div", parts, id=element_id, class_=NO_FORMULAS))


def _finding(report: Report, found: Diagnostic) -> Html:
    """Its sentence, above the lines and the cures as the terminal shows them."""
    title = tag("b", f"{SIGNS[found.severity]} {found.code}")
    where = place(report, found.pos)
    lines = text.render_diagnostics([found], report.sources).split("\n")
    details = "\n".join(lines[1 + found.message.count("\n") :])
    heading = tag("div", title, f", {where}: " if where else ": ", prose(found.message))
    style = f"border-left:4px solid {EDGES[found.severity]};padding:0 10px;margin:8px 0"
    return tag("blockquote", heading, _fixed(details), style=style)


def _fixed(lines: str) -> Html | None:
    """nbconvert's page gives `pre` a proportional font, and only `code` a fixed one."""
    return tag("pre", tag("code", lines), style="margin:8px 0") if lines else None


def preformatted(lines: str) -> str:
    return str(tag("div", _fixed(lines), class_=NO_FORMULAS))


def reduced(markup: str) -> str:
    """A table of ours with plainer tags. In what `tag` builds, only a tag has a `<`."""
    markup = re.sub(r"(?s)<style>.*?</style>|</?t(?:head|body)>", "", markup)
    # A piece of a bar is nothing but style. Where styles are dropped, its title shows instead.
    markup = re.sub(
        r'<div title="([^"]*)"[^>]*>', r'\g<0><span style="display:none">\1</span>', markup
    )
    return re.sub(r"(?<=<)(/?)(\w+)", lambda tag: tag[1] + _STAND_INS.get(tag[2], tag[2]), markup)
