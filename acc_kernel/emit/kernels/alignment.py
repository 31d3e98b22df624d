"""Wide loads. A struct of four floats need only be aligned to 4 bytes, and a packed one to 1.

It nearly always is aligned to 16, and then takes one load. So a loop over many is written twice:

    if (acc::is_aligned<16>(atoms)) { const auto atoms_2 = acc::aligned<16>(atoms); ... } else ...
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from ... import ir
from ...schedule.linking import identity
from ...schedule.loops import is_sliding, is_streamed
from ...schedule.memory import array_of
from ...schedule.plan import WIDEST_LOAD, Grid
from .function import Function


def widely_loaded(out: Function, loop: ir.Loop, grid: Grid | None = None) -> dict[ir.Var, int]:
    """The arrays of structs or of adjacent iterations' elements, each with its widest load.

    They are those in the device's memory that the loop leaves in place, unless already tested.
    """
    changed, found = out.effects(loop).writes | out.effects(out.body).escapes, {}
    for index in ir.find(loop.body, ir.Index):
        var, size = array_of(index), ir.bytes_in(index.type)
        binding = var and out.bindings.get(identity(var))
        if not (var and size and binding) or binding.tested:
            continue
        if grid and grid.adjacent and _is_in_a_run(index, loop):
            size *= grid.tile[0]
        elif not (isinstance(index.type, ir.Struct) or ir.is_complex(index.type)):
            continue
        elif not any(map(ir.free_variables, index.subscripts)):
            continue  # `p->x` may be in a caller's registers, and so have no address to test
        if isinstance(var.type, ir.Array):
            stays = binding.shared
        else:
            described = isinstance(var.type, ir.View) and var.type.descriptor
            stays = not (described or binding.shared or var in changed)
        widest = math.gcd(size, WIDEST_LOAD)
        if stays and not var.optional and widest > ir.align_of(index.type):
            found[var] = widest
    return found


def _is_in_a_run(index: ir.Index, loop: ir.Loop) -> bool:
    """Whether a tile uses its neighbours too: those of `a[i]`, `a[i+k]` or a filter's `w[k]`."""
    loops = ir.find(loop, ir.Loop)
    return is_sliding(index, loop) or any(is_streamed(index, each) for each in loops)


@contextmanager
def if_aligned(
    out: Function,
    arrays: Mapping[ir.Var, int],
    keyword: str = "if",
    tests: Sequence[str] = (),
    addresses: Mapping[ir.Var, str] | None = None,
) -> Iterator[None]:
    """An `if` or a `while` that also tests the arrays, which the rest of the scope does not again.

    Inside, some arrays are reached through other `addresses`.
    """
    tests = [*tests, *(f"acc::is_aligned<{n}>({out.place(ir.ref(v))})" for v, n in arrays.items())]
    for key in map(identity, arrays):
        out.bindings[key] = out.bindings[key]._replace(tested=True)
    with out.braces(f"{keyword} ({' && '.join(tests)})"):
        for var, address in (addresses or {}).items():
            out.move(var, address)
        for var, size in arrays.items():
            out.renew(var, f"acc::aligned<{size}>({out.place(ir.ref(var))})")
        yield
