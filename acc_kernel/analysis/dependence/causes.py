"""Why a loop stays sequential, in the user's terms."""

from __future__ import annotations

from ... import ir
from ...ir.show import show
from ..facts import Cause
from ..symbolic.accesses import Access, LoopScope
from .conflicts import Conflict
from .scalars import accumulator, is_overwritten

_JUMPS = {ir.Break: "break", ir.Return: "return", ir.Goto: "goto", ir.Continue: "continue"}
_FORTRAN_JUMPS = {ir.Break: "`exit`", ir.Return: "`return`"}


def index_arrays(access: Access, depth: int) -> list[str]:
    """The arrays whose elements, which vary in the loop at this depth, are in its subscripts."""
    loads = (a for p in access.place.polys() for a in p.all_atoms() if a.depth >= depth)
    reads = (a.expr for a in loads if isinstance(a.expr, ir.Index | ir.Member))
    return list(dict.fromkeys(v.name for expr in reads for v in ir.free_variables(expr)[:1]))


def jump_cause(jump: ir.Stmt, language: ir.Language) -> Cause:
    word = f"`{_JUMPS[type(jump)]}`"
    if language == "fortran":
        word = _FORTRAN_JUMPS.get(type(jump), "jump")
    return Cause(None, jump.pos, f"the {word} on line {jump.pos.line} may end it early")


def scalar_cause(scope: LoopScope, uses: list[Access], shared: bool) -> Cause:
    write = next(access for access in uses if access.writes)
    name = f"`{write.name}`"
    if routine := next((access.call for access in uses if access.by_name), None):
        message = f"{name} is a global that the loop changes and that `{routine.name}` uses"
    elif op := accumulator(scope, uses):
        why = "a data clause makes it shared" if shared else "`--strict` infers no reductions"
        message = f"every iteration updates {name}, and {why}; add `reduction({op}:{write.name})`"
    elif is_overwritten(scope, uses):
        message = f"every iteration writes {name}, which a data clause makes shared"
    else:
        read = next(a for a in uses if not a.writes and a.defined < scope.entry)
        message = (
            f"line {read.pos.line} may read the value of {name} "
            f"that an earlier iteration wrote on line {write.pos.line}"
        )
    return Cause(write.name, write.pos, message)


def conflict_causes(conflict: Conflict, language: ir.Language) -> list[Cause]:
    write, other, scope = conflict.write, conflict.other, conflict.scope
    name, written, seen = write.name, show(write.expr, language), show(other.expr, language)
    verb = "writes" if other.writes else "reads"
    messages = []
    if conflict.kind == "alias":
        cure = "`independent`" if language == "fortran" else "`restrict` or `independent`"
        pair = f"`{name}` and `{other.name}`" if name != other.name else f"`{written}` and `{seen}`"
        return [Cause(name, write.pos, f"{pair} may overlap in memory; if they do not, add {cure}")]
    if conflict.kind == "rows" and not conflict.sure:
        message = f"the pointers in `{name}` may lead to the same memory; if not, add `independent`"
        return [Cause(name, write.pos, message)]
    if conflict.sure:
        counter = scope.counter
        assert counter is not None
        moves = any(counter in p.all_atoms() for a in (write, other) for p in a.place.polys())
        if not moves and write.place == other.place:
            what = f"the same elements of `{name}`" if write.place.path else f"`{name}`"
            messages.append(f"every iteration of the `{scope.loop.var.name}` loop writes {what}")
        elif other is write:
            messages.append(f"several iterations write the same element `{written}`")
        else:
            messages.append(f"one iteration writes `{written}`, which another {verb} as `{seen}`")
    for access in dict.fromkeys((write, other)):
        for array in index_arrays(access, scope.depth)[:1]:
            messages.append(
                f"`{show(access.expr, language)}` is subscripted through the index array "
                f"`{array}`, which may hold duplicates"
            )
    if not messages and (call := write.call or other.call) and not write.place.exact:
        messages.append(f"the call of `{call.name}` may write any part of `{name}`")
    elif not messages and (other is write or written == seen):
        messages.append(f"two iterations may write the same element `{written}`")
    elif not messages:
        messages.append(f"one iteration may write `{written}` where another {verb} `{seen}`")
    return [Cause(name, write.pos, message) for message in dict.fromkeys(messages)]
