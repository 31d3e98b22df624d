"""Take out the directives that have no glue, and the pragmas that glue would displace."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence

from ...diagnostics import Diagnostic
from ...ir.directives import Directive
from .glue import Glue
from .preprocess import Source

# These must stand right before their `for`, where the glue of a compute construct now is.
_LOOP_PRAGMA = re.compile(
    r"#pragma (omp (parallel )?(for|simd|loop)|GCC (ivdep|unroll))\b.*\s+(# .*\s+)*"
)


def remove_pragmas(
    source: Source,
    glue: Glue,
    placed: Collection[int],
    regions: Sequence[tuple[int, int]],
    lowered: Collection[Directive],
) -> None:
    """Glue stands for the pragmas that start at `placed`. `lowered` were met in device code."""
    starts = [start for start, _ in regions]
    for pragma in source.pragmas.values():
        directive = pragma.directive
        if pragma.start in placed:
            continue
        at = bisect_right(starts, pragma.start)
        in_region = at > 0 and pragma.start < regions[at - 1][1]
        displaced = at < len(starts) and _LOOP_PRAGMA.fullmatch(
            source.text, pragma.start, starts[at]
        )
        if directive or in_region or displaced:
            glue.replace(pragma.start, pragma.end)
        if directive and directive.name in ("loop", "atomic", "cache") and directive not in lowered:
            hint = " Did you mean `parallel loop`?" if directive.name == "loop" else ""
            message = (
                f"`{directive.name}` has no effect here, outside any compute region or routine."
            )
            source.notes.append(
                Diagnostic("ignored-directive", "warning", directive.pos, message + hint)
            )
