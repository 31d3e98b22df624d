"""The totals of a run: by kernel, and by line and variable."""

from __future__ import annotations

from collections.abc import Callable

from ...diagnostics import Pos
from .. import profile
from ..model import Kernel, Report
from ..units import duration, rate, size
from .findings import place
from .headline import key
from .listing import line_key
from .markup import Content, Html, join, table, tag

_MOST_ROWS = 200  # the slowest


def kernels(report: Report) -> Html:
    """Columns that are empty on this device are left out."""
    slowest = sorted(report.kernels, key=lambda k: -k.seconds)[:_MOST_ROWS]
    facts = [_kernel(report, kernel) for kernel in slowest]
    headings = list({name: None for each in facts for name, pair in each.items() if any(pair)})
    rows = []
    for kernel, each in zip(slowest, facts, strict=True):
        pairs = (each.get(name, ("", "")) for name in headings)
        cells: list[Content] = [[a, tag("div", b, class_="acc-quiet")] for a, b in pairs]
        rows.append(_row(report, kernel.file, kernel.line, cells))
    note = "Bandwidth is an estimate: each byte of the sections that a kernel touches, moved once."
    remark = tag("div", note, class_="acc-quiet") if "bandwidth" in headings else None
    return join(table(["where", *headings], rows), remark)


def _kernel(report: Report, kernel: Kernel) -> dict[str, tuple[str, str]]:
    """Under each heading, a figure and a lesser one."""
    ran, on_gpu = kernel.launches, report.device.kind == "gpu"
    reached, peak = profile.bandwidth(kernel), report.device.bandwidth

    def known(value: float | None, show: Callable[[float], str]) -> str:
        return "" if value is None else show(value)

    facts = {
        "schedule": (kernel.schedule, ", ".join(kernel.reductions)),
        "race check": (kernel.assurance.partition(" ")[0], kernel.assurance.partition(" ")[2]),
    }
    if not ran:
        return facts
    return facts | {
        "time": (duration(kernel.seconds), f"{ran:,} \u00d7 {duration(kernel.seconds / ran)}"),
        "launch": (
            _shape(kernel.grid) + (" blocks" if on_gpu else " gangs"),
            f"{_shape(kernel.block)} threads" * on_gpu,
        ),
        "occupancy": (
            known(kernel.occupancy, "{:.0%}".format),
            known(kernel.registers, "{} registers".format),
        ),
        "memory": (
            known(kernel.shared_bytes, lambda count: f"{size(count)} shared"),
            known(kernel.local_bytes, lambda count: f"{size(count)} local"),
        ),
        "bandwidth": (
            rate(reached, 1) if reached else "",
            f"{reached / peak:.0%} of peak" if reached and peak else "",
        ),
    }


def _shape(sizes: tuple[int, int, int]) -> str:
    return "\N{MULTIPLICATION SIGN}".join(map(str, sizes)).removesuffix("×1").removesuffix("×1")


def transfers(report: Report) -> Html:
    rows = []
    for t in sorted(report.transfers, key=lambda t: -t.seconds)[:_MOST_ROWS]:
        cause = t.directive + " (implicit)" * t.implicit
        data = [tag("code", t.operand), " (various sections)" if t.sections_vary else None]
        what: list[Content] = [data, key(t.direction), cause]
        totals = [f"{t.count:,}", f"{t.bytes:,}", duration(t.seconds), rate(t.bytes, t.seconds)]
        rows.append(_row(report, t.file, t.line, [*what, *totals]))
    return table(["where", "data", "direction", "by", "copies", "bytes", "time", "rate"], rows)


def _row(report: Report, file: str, line: int, cells: list[Content]) -> Html:
    cells = [place(report, Pos(file, line)), *cells]
    link = line_key(report, file, line)
    return tag("tr", (tag("td", cell) for cell in cells), data_line=link, tabindex=0)
