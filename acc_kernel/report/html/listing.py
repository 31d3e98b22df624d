"""The source, with a margin of what the compiler did and what each line cost."""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field

from ...diagnostics import Diagnostic
from ...source.sources import language_of_name
from .. import costs, profile, roofline
from ..model import Report
from ..units import counted, duration, size
from .findings import short_name, source_cell
from .headline import MARKS, SIGNS
from .markup import COLOURS, Content, Html, code, join, prose, tag

MOST_ROWS = 400  # with a remark; in all files together
_MOST_FOLDED = 600  # lines of a file that can be unfolded
_CONTEXT = 6  # lines of a kernel that are shown under its directive


@dataclass
class _Line:
    remarks: list[Content] = field(default_factory=list)
    parts: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    severity: str = ""

    @property
    def seconds(self) -> float:
        return sum(self.parts.values())


def line_key(report: Report, file: str, line: int) -> str:
    """What links everything that belongs to one line: rows, bars and generated code."""
    return f"{list(report.sources).index(file)}:{line}" if file in report.sources and line else ""


def listing(report: Report, foldable: bool) -> Html:
    """Lines with nothing to say are left out or, if `foldable`, hidden until asked for.

    The costliest file comes first. Of too many lines, those with findings and the costliest stay.
    """
    margin = _margin(report, foldable)
    ranked = sorted(margin, key=lambda at: (not margin[at].severity, -margin[at].seconds, at))
    kept = {at: margin[at] for at in ranked[:MOST_ROWS]}
    seconds: dict[str, float] = defaultdict(float)
    for (name, _), line in kept.items():
        seconds[name] += line.seconds
    files = sorted((name for name in report.sources if name in seconds), key=lambda n: -seconds[n])
    tables = [_file(report, name, kept, foldable, named=len(report.sources) > 1) for name in files]
    rest = len(margin) - len(kept)
    more = f"{counted(rest, 'more line')} with feedback are not shown: -Minfo prints them."
    return join(tables, tag("div", more, class_="acc-quiet") if rest else None)


def _margin(report: Report, foldable: bool) -> dict[tuple[str, int], _Line]:
    margin: dict[tuple[str, int], _Line] = defaultdict(_Line)
    for kernel in report.kernels:
        line = margin[kernel.file, kernel.line]
        line.parts["kernel"] += kernel.seconds
        count = counted(kernel.launches, "launch", "launches") if kernel.launches else ""
        facts = filter(None, ["kernel", kernel.schedule, count])
        line.remarks.append(_chip("kernel", " \u00b7 ".join(facts)))
    for kernel, sentence in roofline.notable(report).items():
        margin[kernel.file, kernel.line].remarks.append(
            tag("div", prose(sentence), class_="acc-note")
        )
    alike: dict[tuple[str, int, str, int, int], list[str]] = defaultdict(list)
    for t in report.transfers:
        margin[t.file, t.line].parts[t.direction] += t.seconds
        alike[t.file, t.line, t.direction, t.count, t.bytes].append(f"`{t.variable}`")
    for (file, number, direction, copies, amount), names in alike.items():
        text = f"{', '.join(names)} {profile.PARTS[direction]} \u00b7 {size(amount)}"
        text += f" in {copies:,} copies" * (copies > 1) + " each" * (len(names) > 1)
        margin[file, number].remarks.append(_chip(direction, text))
    for cost in costs.folded(costs.ranked(report), report.seconds)[0]:
        if cost.part == "host":
            margin[cost.pos[:2]].parts["host"] += cost.seconds
            margin[cost.pos[:2]].remarks.append(_chip("host", cost.what))
    notes: dict[tuple[str, int], list[Diagnostic]] = defaultdict(list)
    for note in (d for d in report.diagnostics if d.severity == "note"):
        notes[note.pos[:2]].append(note)
    for at, said in notes.items():
        full = [tag("div", prose(note.message)) for note in said]
        brief = _brief(said, notes.get((at[0], at[1] - 1), []), bool(margin[at].remarks))
        margin[at].remarks.append(tag("div", full, class_="acc-note acc-full"))
        margin[at].remarks += [tag("div", brief, class_="acc-note acc-brief")] * foldable
    for found in profile.findings(report.diagnostics):
        line = margin[found.pos[:2]]
        line.severity = line.severity or found.severity
        sign = tag("b", f"{SIGNS[found.severity]} {found.code}", class_=f"acc-{found.severity}")
        why = [": ", prose(found.message)] if found.severity != "advice" else None
        line.remarks.append(tag("div", sign, why))
        if found.witness and found.witness.first.pos[:2] != found.witness.second.pos[:2]:
            for touch in (found.witness.first, found.witness.second):
                if (other := margin[touch.pos[:2]]) is not line:
                    other.severity = other.severity or found.severity
                    other.remarks.append(tag("div", sign, ": the other access"))
    for event in report.events:
        margin[event.file, event.line]  # so that every bar has a line to mark
    return {at: line for at, line in margin.items() if at[1] and at[0] in report.sources}


def _brief(notes: list[Diagnostic], above: list[Diagnostic], has_totals: bool) -> list[Html]:
    """What was inferred or decided, without what only restates the directive or the totals."""
    clauses: dict[str, list[str]] = {"data": [], "implicit-data": []}
    texts = []
    for note in notes:
        if note.code in clauses and (clause := re.search("`[^`]*`", note.message)):
            clauses[note.code].append(clause[0])
        elif note.code != "kernel" and all(note.message != each.message for each in above):
            parts = note.message.split("; ") if note.code == "schedule" else [note.message]
            texts.append("; ".join(parts[:2]) + " \u2026" * (len(parts) > 2))
    if clauses["implicit-data"]:
        texts.insert(0, "Implicit " + " ".join(clauses["implicit-data"]))
    if not has_totals and not texts:
        texts.append(" ".join(clauses["data"]))
    return [tag("div", prose(text)) for text in texts]


def _chip(part: str, text: str) -> Html:
    mark = tag("b", MARKS[part], style=f"color:{COLOURS[part]}")
    return tag("div", mark, " ", prose(text), class_="acc-chip")


def _file(
    report: Report, name: str, margin: dict[tuple[str, int], _Line], foldable: bool, named: bool
) -> Html:
    lines = report.sources[name].rstrip("\n").split("\n")
    shown = {line for file, line in margin if file == name}
    for kernel in report.kernels:
        if (kernel.file, kernel.line) in margin and kernel.file == name and foldable:
            shown.update(range(kernel.line, min(kernel.last_line, kernel.line + _CONTEXT) + 1))
    foldable = foldable and len(lines) <= _MOST_FOLDED
    whole = max(report.seconds, *(line.seconds for line in margin.values()))
    numbers = range(1, len(lines) + 1) if foldable else sorted(n for n in shown if n <= len(lines))
    rows, covered = [], 0
    for number in itertools.dropwhile(lambda n: not lines[n - 1].strip(), numbers):
        line = margin.get((name, number))
        styles = [] if number in shown else ["acc-folded"]
        styles += ["acc-after-gap"] if number in shown and number - 1 not in shown else []
        styles += [f"acc-marked acc-at-{line.severity}"] if line and line.severity else []
        cells = [
            tag("td", str(number), class_="acc-number"),
            source_cell(code(lines[number - 1], language_of_name(name) or report.language)),
        ]
        if number > covered:
            # Remarks run down beside the lines that have none, which then stay close together.
            covered = number
            while line and covered + 1 in shown and (name, covered + 1) not in margin:
                covered += 1
            span = covered - number + 1 if covered > number else None
            remarks, cost = (line.remarks, _cost(line, whole)) if line else (None, None)
            cells.append(
                tag("td", remarks, class_="acc-margin", rowspan=span, style="text-align:left")
            )
            cells.append(tag("td", cost, class_="acc-cost", rowspan=span))
        link, stop = line_key(report, name, number), 0 if line and foldable else None
        rows.append(
            tag("tr", cells, class_=" ".join(styles) or None, data_line=link, tabindex=stop)
        )
    caption = tag("caption", short_name(report, name)) if named else None
    return tag("table", caption, tag("tbody", rows), class_="acc-lines acc-listing")


def _cost(line: _Line, whole: float) -> Html | None:
    if not (seconds := line.seconds):
        return None
    pieces = (
        tag("i", style=f"width:{100 * part / whole:.1f}%;background:{COLOURS[kind]}")
        for kind, part in line.parts.items()
    )
    return join(duration(seconds).replace(" ", "\u00a0"), tag("div", pieces, class_="acc-share"))
