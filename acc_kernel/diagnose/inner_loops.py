"""The loops that each thread of a nest runs for itself, and the cure that gives them the lanes.

    for (j = 0; j < m; j++) y[i] += a[i*m+j] * x[j];

No reduction is inferred for an element, so this loop keeps its order, and its rounding. With
`loop reduction(+:y[i])` before it, the lanes share the row.
"""

from __future__ import annotations

from collections.abc import Sequence

from .. import ir
from ..analysis.concurrency import governing
from ..analysis.dependence.scalars import accumulator
from ..analysis.symbolic.accesses import LoopScope
from ..diagnostics import Cure, Related
from ..directives.rules import LEVELS
from ..ir.loops import directives_in, outer_loops
from ..ir.reductions import spell_operator
from ..schedule.loops import is_unrolled
from ..schedule.regions import Region
from ..schedule.wording import listed
from .races.cures import EditableRegion, is_one_element


def left_to_threads(region: Region, line: int) -> tuple[tuple[Related, ...], Cure | None]:
    """The long loops in each thread of the kernel on this line: why they are there, and a cure."""
    kernels = (kernel for kernel in region.kernels if kernel.pos.line == line)
    nests = [nest for kernel in kernels for nest in region.schedules.nests_in(kernel.body)]
    if len(nests) != 1 or nests[0].run_by != "lane" or "gang" not in nests[0].levels:
        return (), None
    facts, related = region.facts, []
    inner = (loop for loop in outer_loops(nests[0].body) if loop in facts.loops)
    loops = [loop for loop in inner if not (is_unrolled(loop) or region.planner.is_short(loop))]
    for loop in loops:
        causes = () if loop.origin else facts.loops[loop].causes
        why = f": {causes[0].message}" if causes else ""
        related.append(Related(loop.pos, f"Each thread runs all of this loop{why}."))
    scopes = [facts.run.loops[loop] for loop in loops]
    return tuple(related), lanes_cure(EditableRegion.of(region), nests[0].loops, scopes)


def lanes_cure(
    region: EditableRegion, outer: Sequence[ir.Loop], inner: Sequence[LoopScope]
) -> Cure | None:
    """`outer` is the nest that has the lanes now. None unless all of `inner` can take them."""
    editor, directive = region.editor, governing(region.facts.run.loops[outer[-1]])
    if region.site.directive.openmp or not inner:
        return None
    # An open loop gets the lanes that suit its length, but a nest gives them up only by name.
    head = "loop" if len(outer) == 1 else "loop vector"
    edits, texts = [], []
    if directive and directive.all("vector", "worker"):
        edits.append(editor.reword(directive, "", LEVELS))
    for scope in inner:
        if (clauses := _reductions(region, scope)) is None or not editor.header(scope.loop.pos):
            return None
        texts.append(" ".join([head, *clauses]))
        edits.append(editor.before(scope.loop.pos, texts[-1]))
    names = listed(list(dict.fromkeys(scope.loop.var.name for scope in inner)))
    title = f"Share out the {names} loop{'s' if inner[1:] else ''} too"
    title += f", with {listed(list(dict.fromkeys(texts)))}"
    return Cure(title, tuple(edits), "the order of the iterations does not matter")


def _reductions(region: EditableRegion, scope: LoopScope) -> list[str] | None:
    """The clauses with which nothing else is known to keep the loop in sequence."""
    loop, facts = scope.loop, region.facts.loops[scope.loop]
    if loop.origin or any(directives_in(loop)):
        return None
    operands = {var.name: op for var, op in facts.reductions.items()}
    if facts.causes:
        memory = region.facts.findings(scope).memory
        written = {access.place.block(): access.name for access in memory if access.writes}
        for block in written:
            uses = [access for access in memory if access.place.block() == block]
            if not (is_one_element(region, scope, uses) and (op := accumulator(scope, uses))):
                return None
            if any(access.ordered for access in uses):
                return None  # a trial on the CPU keeps the order, so it would not show the harm
            operands[region.show(uses[0].expr)] = op
        if not {cause.variable for cause in facts.causes} <= set(written.values()):
            return None
    fortran = region.editor.fortran
    return [f"reduction({spell_operator(op, fortran)}:{text})" for text, op in operands.items()]
