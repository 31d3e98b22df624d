"""Reports in the HTML that every viewer of notebooks lets through.

The strictest is nbconvert's `--sanitize-html`, with which JupyterLab exports. It drops styles, and
prints as text every tag but a few: `div`, `span`, `pre`, `code`, `b`, `table`, `tr` and `td`. So
layout rests on `pre`, the timeline is drawn in characters, and styles only add colour.
"""

from __future__ import annotations

import re

from .. import text
from ..model import Report
from . import timeline
from .markup import NO_FORMULAS, tag

_STAND_INS = {"details": "div", "summary": "div", "th": "td"}
_PRE = "margin:6px 0;line-height:1.35;font-family:monospace;word-break:normal"


def summary(report: Report, element_id: str) -> str:
    """The terminal's report, with the compiler's feedback, and the timeline."""
    words = tag("pre", text.render(report, feedback=True), style=f"{_PRE};white-space:pre-wrap")
    lanes = timeline.strips(report) if report.events else None
    picture = lanes and tag("pre", lanes, style=f"{_PRE};white-space:pre;overflow-x:auto")
    return str(tag("div", words, picture, id=element_id, class_=NO_FORMULAS))


def reduced(markup: str) -> str:
    """A table of ours with plainer tags. In what `tag` builds, only a tag has a `<`."""
    markup = re.sub(r"(?s)<style>.*?</style>|</?t(?:head|body)>", "", markup)
    return re.sub(r"(?<=<)(/?)(\w+)", lambda tag: tag[1] + _STAND_INS.get(tag[2], tag[2]), markup)
