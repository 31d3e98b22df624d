"""A race's picture: iterations above, elements below, and the two accesses that meet."""

from __future__ import annotations

from ...diagnostics import Touch, Witness
from ..text import iteration
from .markup import GREY, Html, picture, tag

_RED = "#e04848"
_BOX, _STEP = 22, 30


def witness(race: Witness) -> Html:
    """Faint boxes stand for the other iterations and elements, of which nothing is claimed."""
    touches = (race.first, race.second)
    names = [iteration(touch) or f"{('one', 'another')[n]} gang" for n, touch in enumerate(touches)]
    wide = max(70, 8 * max(map(len, names)) + 16)
    left = 76 + _STEP
    centres = (left + wide / 2, left + wide * 1.5 + 2 * _STEP + 8)
    width = int(centres[1] + wide / 2 + _STEP + 8)
    middle, element = sum(centres) / 2, max(70, 8 * len(race.element) + 36)
    shapes = [tag("text", "iterations", y=17), tag("text", "elements", y=85)]
    for x in (left - _STEP, middle - _STEP + 4, middle + 4, width - _STEP):
        shapes.append(_faint(x, 2))
    for n in range(int((middle - element / 2 - 76) // _STEP)):
        shapes.append(_faint(middle - element / 2 - _STEP * (n + 1), 70))
        shapes.append(_faint(middle + element / 2 + _STEP * n + 8, 70))
    for side, name, touch, centre in zip((-1, 1), names, touches, centres, strict=True):
        shapes += [_named(centre, 2, wide, name), _arrow(touch, centre, middle + 12 * side, side)]
    shapes.append(_named(middle, 70, element, f"\u2716 {race.element}"))
    said = (f"{name} {_verb(touch)} it" for name, touch in zip(names, touches, strict=True))
    alt = f"A race on {race.element}: {', and '.join(said)}."
    return tag("div", picture(width + 40, 94, alt, shapes), class_="acc-witness")


def _verb(touch: Touch) -> str:
    return "writes" if touch.writes else "reads"


def _faint(x: float, y: int) -> Html:
    return tag("rect", x=x, y=y, width=_BOX, height=_BOX, rx=3, fill=GREY, opacity=0.2)


def _named(centre: float, y: int, width: int, text: str) -> Html:
    return tag(
        "g",
        tag("rect", x=centre - width / 2, y=y, width=width, height=_BOX, rx=3, fill="#c93434"),
        tag("text", text, x=centre, y=y + 15, fill="#fff", text_anchor="middle"),
        font_family="monospace",
        font_size=13,
    )


def _arrow(touch: Touch, top: float, bottom: float, side: int) -> Html:
    """A write points down at the element. A read is dashed, and points up at the iteration."""
    head = f"M{bottom} 69l-4-8h8z" if touch.writes else f"M{top} 25l-4 8h8z"
    dashes = None if touch.writes else "4 3"
    curve = f"M{top} 27C{top} 55 {bottom} 40 {bottom} 66"
    label = f"{_verb(touch)}, line {touch.pos.line}"
    anchor = "end" if side < 0 else "start"
    return tag(
        "g",
        tag("path", d=curve, fill="none", stroke=_RED, stroke_width=2, stroke_dasharray=dashes),
        tag("path", d=head, fill=_RED),
        tag("text", label, x=top + side * -14, y=59, text_anchor=anchor),
    )
