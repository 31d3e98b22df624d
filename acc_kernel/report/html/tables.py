"""The totals of a run: by kernel, and by line and variable."""

from __future__ import annotations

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
    headings = [name for name in facts[0] if any(each[name] for each in facts)]
    rows = (
        _row(report, kernel.file, kernel.line, [each[name] for name in headings])
        for kernel, each in zip(slowest, facts, strict=True)
    )
    note = "Bandwidth is an estimate: each byte of the sections that a kernel touches, moved once."
    remark = tag("div", note, class_="acc-quiet") if "bandwidth" in headings else None
    return join(table(["where", *headings], rows), remark)


def _kernel(report: Report, kernel: Kernel) -> dict[str, str]:
    ran, on_gpu = kernel.launches, report.device.kind == "gpu"
    reached, peak = profile.bandwidth(kernel), report.device.bandwidth
    share = f", {reached / peak:.0%} of peak" if reached and peak else ""
    return {
        "schedule": kernel.schedule,
        "reductions": ", ".join(kernel.reductions),
        "launches": f"{ran:,}",
        "time": duration(kernel.seconds) if ran else "",
        "each": duration(kernel.seconds / ran) if ran else "",
        "grid" if on_gpu else "gangs": _shape(kernel.grid) if ran else "",
        "block": _shape(kernel.block) if ran and on_gpu else "",
        "registers": "" if kernel.registers is None else str(kernel.registers),
        "shared": "" if kernel.shared_bytes is None else size(kernel.shared_bytes),
        "local": "" if kernel.local_bytes is None else size(kernel.local_bytes),
        "occupancy": "" if kernel.occupancy is None else f"{kernel.occupancy:.0%}",
        "bandwidth": rate(reached, 1) + share if reached else "",
        "race check": kernel.assurance,
    }


def _shape(sizes: tuple[int, int, int]) -> str:
    return "\N{MULTIPLICATION SIGN}".join(map(str, sizes)).removesuffix("×1").removesuffix("×1")


def transfers(report: Report) -> Html:
    rows = []
    for t in sorted(report.transfers, key=lambda t: -t.seconds)[:_MOST_ROWS]:
        cause = t.directive + " (implicit)" * t.implicit
        what = [tag("code", t.section or t.variable), key(t.direction), cause]
        totals = [f"{t.count:,}", f"{t.bytes:,}", duration(t.seconds), rate(t.bytes, t.seconds)]
        rows.append(_row(report, t.file, t.line, [*what, *totals]))
    return table(["where", "data", "direction", "by", "copies", "bytes", "time", "rate"], rows)


def _row(report: Report, file: str, line: int, cells: list[Content]) -> Html:
    cells = [place(report, Pos(file, line)), *cells]
    link = line_key(report, file, line)
    return tag("tr", (tag("td", cell) for cell in cells), data_line=link, tabindex=0)
