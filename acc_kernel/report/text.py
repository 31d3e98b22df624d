"""A report for the terminal, in the layout that compilers use and editors follow.

a.c:11:5: warning: `tally[2]` is written by two iterations [race]
   11 |     tally[pick] += 1;
      |     ^~~~~
  cure: Make the update atomic
      + #pragma acc atomic update
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..diagnostics import Cure, Diagnostic, Pos, Touch
from . import comparison, costs, edits, profile
from .model import Report
from .units import duration, figure, percent

_COLOURS = {"error": "1;31", "warning": "1;35", "advice": "1;36", "note": "1", "+": "32", "-": "31"}
# The user's text must not steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_MOST_RANKS = 4  # with rows of their own; each further one has a line


def render(
    report: Report,
    *,
    feedback: bool = False,
    advice: bool = True,
    times: bool = True,
    colour: bool = False,
) -> str:
    """The compiler's notes (`feedback`), errors, warnings, `advice`, then the profile (`times`).

    A note that is about the run, not about a line, is always shown.
    """
    notes = [d for d in report.diagnostics if d.severity == "note" and (feedback or not d.pos.line)]
    found = [d for d in profile.findings(report.diagnostics) if advice or d.severity != "advice"]
    shown = sorted(notes, key=lambda d: d.pos[:2]) + found
    text = render_diagnostics(shown, report.sources, colour=colour)
    if report.exit_code is None or not times:
        return text
    ranks = [f"{rank.label}: {render_profile(rank, feedback)}" for rank in report.ranks]
    if not feedback:
        ranks[_MOST_RANKS:] = [rank.partition("\n")[0] + "\n" for rank in ranks[_MOST_RANKS:]]
    looked = safe(report.look.account) + "\n" if report.look else ""
    return text + ("".join(ranks) or render_profile(report, feedback)) + looked


def render_diagnostics(
    diagnostics: Iterable[Diagnostic], sources: Mapping[str, str], *, colour: bool = False
) -> str:
    """Each in the order given. A note takes one line."""
    writer = _Writer(sources, colour)
    return "".join(line + "\n" for d in diagnostics for line in writer.diagnostic(d))


def render_profile(report: Report, whole: bool = False) -> str:
    """The costliest rows come first. Unless it is `whole`, the cheap ones are one line."""
    parts = profile.breakdown(report)
    shares = [f"{profile.PARTS[part]} {duration(s)}" for part, s in parts.items() if s]
    lines = [f"{duration(report.seconds)} on {profile.device_name(report)}"]
    lines[0] += ": " + ", ".join(shares) if len(shares) > 1 else ""
    every = costs.ranked(report)
    shown, rest = (every, []) if whole else costs.folded(every, report.seconds)
    rows = [
        (
            place(c.pos),
            c.what,
            c.times,
            duration(c.seconds),
            percent(c.seconds, report.seconds),
            c.detail,
        )
        for c in shown
    ]
    for cost, row in zip(shown, columns(rows, "<<>>><"), strict=True):
        lines += [row, f"      {cost.limit}"] if cost.limit else [row]
    if rest:
        total = duration(sum(cost.seconds for cost in rest))
        lines.append(f"  and {len(rest):,} more, {total} in all (-Minfo lists them)")
    if overlap := costs.overlap(report, every):
        lines.append(f"  {overlap}")
    if procedures := [f"{name} {duration(s)}" for name, s in costs.procedures(report)]:
        lines.append(f"  Host code by procedure: {', '.join(procedures)}")
    return safe("\n".join(lines)) + "\n"


def render_comparison(reports: Sequence[Report]) -> str:
    """Runs side by side, such as those of a sweep, with their speed-up over the first."""
    rows = [("run", "time", "speed-up", *profile.PARTS.values(), "output")]
    for report, name, failure, agreed, gain in comparison.rows(reports):
        parts = map(duration, profile.breakdown(report).values())
        output = failure or (agreed.verdict if agreed else "the reference")
        speed_up = figure(gain) + "x" if gain else "-"
        rows.append((name, duration(report.seconds), speed_up, *parts, output))
    return safe("\n".join(columns(rows, "<>>>>>><"))) + "\n"


def place(pos: Pos) -> str:
    return ":".join(str(part) for part in (pos if pos.line else pos[:1]) if part)


def iteration(touch: Touch) -> str:
    return ", ".join(f"{name}={value}" for name, value in touch.iteration)


def columns(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{align}{width}" for align, width in zip(alignment, widths, strict=False)]
    return ["  " + "  ".join(map(format, row, formats)).rstrip() for row in rows]


def safe(text: str) -> str:
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)


def _width(text: str) -> int:
    """The terminal columns that `text` takes."""
    drawn = (c for c in text.expandtabs() if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in drawn)


class _Writer:
    def __init__(self, sources: Mapping[str, str], colour: bool) -> None:
        self.sources = sources
        self.lines = {name: text.split("\n") for name, text in sources.items()}
        self.colour = colour

    def paint(self, style: str, text: str) -> str:
        code = _COLOURS.get(style) if self.colour else None
        return f"\x1b[{code}m{safe(text)}\x1b[0m" if code else safe(text)

    def heading(self, pos: Pos, severity: str, message: str) -> str:
        where = safe(place(pos)) or "acc"
        return f"{where}: {self.paint(severity, severity + ':')} {safe(message)}"

    def diagnostic(self, d: Diagnostic) -> Iterator[str]:
        yield self.heading(d.pos, d.severity, f"{d.message} [{d.code}]")
        if d.severity == "note":
            return
        yield from self.excerpt(d.pos, d.severity)
        for related in d.related:
            yield "  " + self.heading(related.pos, "note", related.message)
            if related.pos != d.pos:
                yield from self.excerpt(related.pos, "note")
        if d.saves:
            yield f"  This would save about {duration(d.saves)}."
        for n, cure in enumerate(d.cures):
            yield from self.cure("or" if n else "cure", cure)

    def excerpt(self, pos: Pos, style: str) -> Iterator[str]:
        lines = self.lines.get(pos.file, [])
        if not 0 < pos.line <= len(lines):
            return
        text = lines[pos.line - 1]
        yield f"{pos.line:>5} | {safe(text.expandtabs())}".rstrip()
        if 0 < pos.column <= len(text) + 1:
            word = re.match(r"\w*", text[pos.column - 1 :])
            caret = "^".ljust(_width(word[0]) if word else 1, "~")
            yield f"      | {' ' * _width(text[: pos.column - 1])}{self.paint(style, caret)}"

    def cure(self, lead: str, cure: Cure) -> Iterator[str]:
        yield safe(f"  {lead}: {edits.caption(cure)}")
        if cure.seen:
            yield safe(f"  tried: {cure.seen}")
        if cure.condition:
            yield safe(f"  only if: {cure.condition}")
        for row in edits.rows(cure, self.sources):
            mark = "|" if row.mark == " " else row.mark
            text = f"{row.line or '':>5} {mark} {row.text.expandtabs()}".rstrip()
            yield "      ..." if mark == "gap" else self.paint(row.mark, text)
