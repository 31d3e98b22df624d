"""The scalars of which each team can have its own, although no clause says so.

    !$omp target teams distribute
    do first = 1, n, width
      last = min(first + width - 1, n)      all teams share `last`, by OpenMP's rules
      ...

NVIDIA's compiler gives each team a `last`, and programs rely on that. The host never sees such a
scalar, so where each iteration writes it before it reads it, a copy can only remove a race.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from ... import ir
from ...directives.openmp import leaves_of
from .clauses import loops_in, named, written


def team_scalars(body: ir.Block, shared: Iterable[ir.Var]) -> list[ir.Var]:
    """Those of `shared` that only loops over teams use, and that threads at most reduce."""
    loops = loops_in(body)
    of_teams = [loop for loop in loops if _is_over_teams(loop)]
    by_threads = {
        var
        for loop in loops
        if not _is_over_teams(loop)
        for var in written(loop) - named(loop.directive, "reduction", "private")
    }
    if ir.find(body, ir.Goto):
        return []

    def is_reset(node: ir.Node, var: ir.Var) -> bool:
        if isinstance(node, ir.Loop) and any(node is loop for loop in of_teams):
            return _first_use(node, var) != "read"
        return node != ir.ref(var) and all(is_reset(part, var) for part in ir.children(node))

    return [var for var in shared if var not in by_threads and is_reset(body, var)]


def _is_over_teams(loop: ir.Loop) -> bool:
    """Whether it is `distribute` or `teams loop`, and does not itself ask for threads."""
    assert loop.directive
    return bool(loop.directive.get("gang")) and not {"for", "simd"} & {*leaves_of(loop.directive)}


def _first_use(node: ir.Node, var: ir.Var) -> Literal["read", "written"] | None:
    """It is "read" if it may be read first, and "written" if it is written first on every path."""
    match node:
        case ir.Eval(ir.Assign(ir.Ref(target), value, op=None)) if target is var:
            return _first_use(value, var) or "written"
        case ir.Ref(used):
            return "read" if used is var else None
        case ir.Block(statements):
            return next(filter(None, (_first_use(each, var) for each in statements)), None)
    uses = [_first_use(part, var) for part in ir.children(node)]
    if "read" in uses:
        return "read"
    return "written" if isinstance(node, ir.If) and uses.count("written") == 2 else None
