"""A sequential loop's iterations, a few at a time: see `schedule/batches.py`. In short,

for (first = start; first + 7 <= stop; first += 8) { eight iterations, interleaved }
for (k = first; k <= stop; k++) one plain iteration;
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from ... import ir
from ...schedule.linking import identity
from ...schedule.plan import Batch, Nest
from . import tiles

if TYPE_CHECKING:
    from .statements import Statements


def write(out: Statements, loop: ir.Loop, batch: Batch, start: str) -> str:
    """Writes the loop over whole batches, and gives the first value that is left."""
    step, first = ir.constant_of(loop.step) or 1, out.fresh(f"{loop.var.name}_batch")
    compare = ("<=" if step > 0 else ">=") if loop.compare == "do" else loop.compare
    test = f"acc::Long({first}) + {(batch.trips - 1) * step} {compare} {out.operand(loop.stop)}"
    out.line(f"int {first} = {start};")
    with out.braces(f"for (; {test}; {first} += {batch.trips * step})"):
        scopes = []
        for trip in range(batch.trips):
            own = (loop.var, *batch.temporaries)
            names = {identity(v): out.variable(v.name, v.type, shared=False) for v in own}
            out.line(f"{names[identity(loop.var)].text} = {first} + {trip * step};")
            scopes.append(tiles.unguarded(names))
        tiles.interleave(out, Nest((loop,), loop.body), loop.body, scopes)
        for key in (key for key in map(identity, batch.temporaries) if key in out.bindings):
            out.line(f"{out.bindings[key].text} = {scopes[-1][key].text};")
    return first
