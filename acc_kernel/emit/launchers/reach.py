"""The bytes of a variable that a region may touch, and those that it is certain to touch.

For `for (i = 1; i < n; i++) a[i] = 0` with `double *a`, the launcher works out
`reach.possible = acc_elements(1, n - 1, 8)`, and the same for `reach.written`. The runtime maps the
first if `a` is absent, and checks the second against what is present.
"""

from __future__ import annotations

from ... import ir
from ...analysis.facts import Extent
from ...analysis.memory.extents import certain_bytes
from ...ir.program import Capture
from ...schedule.variables import Variable
from .compute import ComputeLauncher


def reach_of(
    out: ComputeLauncher, variable: Variable, extent: Extent | None, slots: str
) -> tuple[str, list[str]]:
    """C that fills in an `acc_reach`, and the flags that describe it."""
    type = variable.var.type
    if variable.is_address and not (variable.reads or variable.writes):
        return "", []
    if out.fortran and isinstance(type, ir.Struct) and not type.size:  # it has no components
        return "", ["RANGE"]
    row = extent and out.size_of(ir.element_of(type))
    inferred = _bytes(out, "possible", extent, row) if row else ""
    exact = inferred if extent and extent.exact else ""
    certain = _certain(out, variable)
    if isinstance(type, ir.View) and not type.assumed_size:
        dense = f"acc_view_bytes({slots}, {type.rank}, {out.size_of(type.element)}, "
        return f"if ({dense}&reach.possible)) {{ {exact} {certain} }}", ["RANGE"]
    whole = None if variable.is_address else out.size_of(type)
    if variable.length and isinstance(type, ir.Pointer):
        length = out.known(ir.ref(variable.length))
        whole = length and f"{length} * {out.size_of(type.to)}"
    if whole:
        return f"{exact or f'reach.possible.last = {whole};'} {certain}", ["RANGE"]
    if inferred:
        return f"{inferred} reach.row = {row}; {certain}", ["RANGE", "UNBOUNDED"]
    return certain, []


def _certain(out: ComputeLauncher, variable: Variable) -> str:
    accesses = out.region.facts.by_root.get(variable.var, [])
    if not isinstance(variable.source, Capture):
        return ""
    read = certain_bytes(access for access in accesses if not access.writes)
    written = certain_bytes(access for access in accesses if access.writes)
    if (reading := _bytes(out, "read", read)) and read == written:
        return f"{reading} reach.written = reach.read;"
    return reading + _bytes(out, "written", written)


def _bytes(out: ComputeLauncher, field: str, extent: Extent | None, unit: str = "1") -> str:
    """C that sets a field of `reach`; none if the launcher cannot work the extent out."""
    if extent is None:
        return ""
    first, last = out.known(extent.first, hint=True), out.known(extent.last, hint=True)
    if not (first and last):
        return ""
    out.assume(extent.first)
    out.assume(extent.last)
    return f"reach.{field} = acc_elements({first}, {last}, {unit});"
