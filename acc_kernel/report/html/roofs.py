"""The roofline: a chart of the costliest kernels under the GPU's roofs, and a sentence for each."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from ...diagnostics import Pos
from .. import roofline
from ..model import Report
from ..units import duration, flops, rate
from .findings import place
from .listing import line_key
from .markup import COLOURS, Html, join, prose, tag

_MOST_KERNELS = 9  # each dot has room for one digit
_WIDTH, _HEIGHT = 440, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 422, 14, 212  # of the plotted area
_INTENSITIES = (-2, 3)  # as powers of ten; a kernel beyond them is drawn at the edge
_DECADES = 5  # of speed
_ESTIMATES = (
    "Times are measured. Bytes and operations are estimated from the source: each byte moves once, "
    "and a division or a function counts as the several operations that a GPU takes for it."
)


class _Axes(NamedTuple):
    top: int  # the power of ten of the highest speed

    def x(self, intensity: float) -> float:
        return _along(math.log10(intensity), *_INTENSITIES, _LEFT, _RIGHT)

    def y(self, speed: float) -> float:
        return _along(math.log10(speed), self.top - _DECADES, self.top, _BOTTOM, _TOP)


def _along(value: float, low: float, high: float, start: float, end: float) -> float:
    return round(start + (end - start) * min(max((value - low) / (high - low), 0), 1), 1)


def panel(report: Report) -> Html | None:
    points = [point for point in report.roofline if point.sentence][:_MOST_KERNELS]
    if not points:
        return None
    chart = _chart(report, points)
    rows = []
    for number, point in enumerate(points, 1):
        kernel = point.kernel
        where = tag("b", place(report, Pos(kernel.file, kernel.line)))
        cells = [
            tag("td", str(number) if _has_place(point) else None, class_="acc-number")
            if chart
            else None,
            tag("td", where, f", {duration(kernel.seconds)}. ", prose(point.sentence)),
        ]
        link = line_key(report, kernel.file, kernel.line)
        rows.append(tag("tr", cells, data_line=link, tabindex=0))
    sentences = tag("table", tag("tbody", rows))
    return join(
        tag("div", chart, sentences, class_="acc-roofline"),
        tag("div", _ESTIMATES, class_="acc-quiet"),
    )


def _chart(report: Report, points: list[roofline.Point]) -> Html | None:
    device = report.device
    drawn = {number: point for number, point in enumerate(points, 1) if _has_place(point)}
    if not (drawn and device.bandwidth and device.single_peak and device.double_peak):
        return None
    peaks = {"single": device.single_peak, "double": device.double_peak}
    peaks = {
        name: peaks[name] for name in peaks if any(p.precision == name for p in drawn.values())
    }
    axes = _Axes(math.ceil(math.log10(1.2 * max(peaks.values()))))
    # The costliest kernel is drawn last, on top.
    dots = [_dot(axes, number, point) for number, point in reversed(drawn.items())]
    return tag(
        "svg", _grid(axes), _roofs(axes, device.bandwidth, peaks), dots,
        viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img",
        aria_label="The kernels' speeds under the roofs of memory and arithmetic",
    )  # fmt: skip


def _has_place(point: roofline.Point) -> bool:
    return bool(point.flops) and point.bandwidth is not None


def _grid(axes: _Axes) -> Iterator[Html]:
    for power in range(_INTENSITIES[0], _INTENSITIES[1] + 1):
        x = axes.x(10**power)
        yield tag("path", d=f"M{x} {_TOP}V{_BOTTOM}", class_="grid")
        yield tag("text", f"{10**power:g}", x=x, y=_BOTTOM + 15, text_anchor="middle")
    for power in range(axes.top - _DECADES, axes.top + 1):
        y, label = axes.y(10**power), flops(10**power).replace(".00", "").replace(".0", "")
        yield tag("path", d=f"M{_LEFT} {y}H{_RIGHT}", class_="grid")
        yield tag("text", label, x=_LEFT - 4, y=y + 4, text_anchor="end")
    middle = (_LEFT + _RIGHT) // 2
    yield tag("text", "operations a byte", x=middle, y=_HEIGHT - 5, text_anchor="middle")


def _roofs(axes: _Axes, bandwidth: float, peaks: dict[str, float]) -> Iterator[Html]:
    lowest = max(10.0 ** _INTENSITIES[0], 10 ** (axes.top - _DECADES) / bandwidth)
    left, bottom = axes.x(lowest), axes.y(lowest * bandwidth)
    for name, peak in peaks.items():
        ridge, y = axes.x(peak / bandwidth), axes.y(peak)
        yield tag("path", d=f"M{left} {bottom}L{ridge} {y}H{_RIGHT}", class_="roof")
        # It stands above the slope, where no kernel can be. The two roofs may be close.
        left_by, down_by = (6, -2) if peak == max(peaks.values()) else (16, 3)
        label = f"{name}, {flops(peak)}"
        yield tag("text", label, x=ridge - left_by, y=y + down_by, text_anchor="end")
    slope = math.degrees(math.atan2(y - bottom, ridge - left))
    along = f"translate({left} {bottom}) rotate({slope:.1f})"
    yield tag("text", f"memory, {rate(bandwidth, 1)}", x=24, y=-12, transform=along)


def _dot(axes: _Axes, number: int, point: roofline.Point) -> Html:
    assert point.flops
    x, y = axes.x(point.intensity or math.inf), axes.y(point.flops)
    return tag(
        "g",
        tag("title", point.sentence),
        tag("circle", cx=x, cy=y, r=8, fill=COLOURS["kernel"]),
        tag("text", str(number), x=x, y=y + 4, text_anchor="middle", class_="dot"),
    )
