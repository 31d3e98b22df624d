"""What the scheduler did and why, in the user's terms."""

from __future__ import annotations

import math
from collections.abc import Iterator, Set

from .. import ir
from ..analysis.symbolic.counting import covered_loops
from ..analysis.symbolic.reductions import SECOND_RUN
from ..device_program import KernelInfo
from ..diagnostics import Cure, Diagnostic, Pos, Related
from ..ir.loops import all_statements
from ..ir.reductions import spell_operator
from ..ir.show import show
from ..schedule.linking import identity
from ..schedule.plan import Copy, Kernel, Nest
from ..schedule.regions import Region
from ..schedule.tallies import whole_room
from ..schedule.wording import called, levels_of, listed, subject_of
from .edits import Editor
from .sequential import dependence_cures


def note(code: str, pos: Pos, message: str, variable: str | None = None) -> Diagnostic:
    return Diagnostic(code, "note", pos, message, variable)


def _spelled(region: Region, copy: Copy) -> str:
    op = spell_operator(copy.op or "", region.language == "fortran")
    return f"{op}:{show(copy.target, region.language)}"


def describe(region: Region, kernel: Kernel) -> KernelInfo:
    """What the report keeps of a kernel: its levels, its reductions and its arrays."""
    nests = region.schedules.nests_in(kernel.body, calls=True)
    traffic = region.schedules.kernel_traffic(kernel)
    own = [loop for nest in nests for loop in nest.loops if loop in region.facts.loops]
    copies = [c for nest in region.schedules.nests_in(kernel.body) for c in nest.copies]
    proved = all(region.facts.loops[loop].verdict == "independent" for loop in own)

    def arrays(storage: Set[ir.Var], targets: Set[ir.Var]) -> tuple[str, ...]:
        found = {v for v in storage if isinstance(v.type, ir.Array | ir.Struct)} | targets
        return tuple(
            sorted({v.name for v in found if identity(v) in region.variables and not v.synthetic})
        )

    return KernelInfo(
        kernel.name,
        kernel.pos,
        kernel.last_line,
        region.site.directive.pos,
        ", ".join(dict.fromkeys(level for nest in nests for level in nest.levels)) or "seq",
        tuple(dict.fromkeys(_spelled(region, c) for c in (*kernel.copies, *copies) if c.op)),
        "proved" if proved and len(own) == sum(len(nest.loops) for nest in nests) else "unchecked",
        arrays(
            region.schedules.linked.effects(kernel.body).reads & traffic.reads,
            traffic.reads_through,
        ),
        arrays(traffic.writes, traffic.writes_through),
    )


def explain(region: Region) -> Iterator[Diagnostic]:
    """Notes on each kernel and loop of the region, and advice where a loop stays sequential."""
    site, schedules = region.site, region.schedules
    for kernel in region.kernels:
        info = describe(region, kernel)
        how = "run by one thread" if info.schedule == "seq" else f"shared out by {info.schedule}"
        yield note("kernel", kernel.pos, f"Kernel `{kernel.name}`, {how}.")
        for copy in kernel.copies:
            if copy.op:
                message = f"`reduction({_spelled(region, copy)})` over all gangs."
                yield note("reduction", kernel.pos, message, copy.var.name)
        yield from _shared_memory_notes(kernel)
        if written := [var.name for var in kernel.apart.unshared]:
            message = (
                "Loads go ahead of stores in each launch where no other pointer leads into "
                f"{listed(written)}."
            )
            yield note("schedule", kernel.pos, message, written[0])
    nests = schedules.nests_in(region.body)
    parallel = {loop: nest.levels for nest in nests for loop in nest.loops}
    for nest in nests:
        yield from _nest_notes(region, nest)
    repeated: set[ir.Loop] = set()
    for loop in ir.find(region.body, ir.Loop):
        if loop.origin == SECOND_RUN and loop not in repeated:
            repeated.update(ir.find(loop, ir.Loop))
            message = "After a NaN the order matters, so it then runs again, in one thread."
            yield note("schedule", loop.pos, message)
        elif loop not in repeated and loop not in parallel:
            yield from _sequential(region, loop, parallel)
    for routine in schedules.linked.reached(region.body):
        for nest in schedules.nests_in(routine.body):
            message = f"{subject_of(nest.loops)}: {', '.join(nest.levels)}, in `{routine.name}`."
            yield note("schedule", nest.loops[0].pos, message)
    for cache in ir.find(region.body, ir.Cache):
        message = "`cache` is left to the hardware: its first-level cache is the shared memory."
        yield note("schedule", cache.directive.pos, message)
    if region.one_gang:
        message = f"The region has one gang, as gangs never wait for each other: {region.one_gang}."
        yield note("schedule", site.directive.pos, message)
    yield from _unused_tiles(region)


def _shared_memory_notes(kernel: Kernel) -> Iterator[Diagnostic]:
    for tally in kernel.tallies:
        type, most = tally.var.type, whole_room(tally)
        fits = isinstance(type, ir.Array) and (ir.count_in(type) or math.inf) <= most
        size = "" if fits else f"at most {most:,} elements and "
        message = (
            f"Each gang updates a copy of `{tally.var.name}` in shared memory, and combines it "
            f"into the original as it ends, if that has {size}no other name here."
        )
        if tally.by_rows:
            message += (
                " Of a larger one it keeps one row, if the outer loop has a trip for each row, and "
                f"a row has at most {tally.room:,} elements and half as many as the inner loop."
            )
        yield note("schedule", kernel.pos, message, tally.var.name)
    if kept := list(dict.fromkeys(var.name for var in kernel.scratchpad)):
        message = f"Each thread keeps its {listed(kept)} in shared memory."
        yield note("schedule", kernel.pos, message, kept[0])


def _unused_tiles(region: Region) -> Iterator[Diagnostic]:
    """`tile` shapes a block, which has two dimensions and serves the whole kernel."""
    for loop in ir.find(region.body, ir.Loop):
        if clause := loop.directive and loop.directive.get("tile"):
            nest = region.schedules.nests.get(loop)
            if not (nest and nest.grid):
                message = (
                    "The sizes in `tile` are not used: they apply only to a kernel's one parallel "
                    "nest, with no `num_gangs` or `num_workers`."
                )
                yield note("schedule", clause.pos, message)
            elif len(clause.arguments) > 2:
                yield note("schedule", clause.pos, "Only the first two sizes in `tile` are used.")


def _nest_notes(region: Region, nest: Nest) -> Iterator[Diagnostic]:
    first, planner = nest.loops[0], region.planner
    pos = first.pos
    details = []
    if len(nest.loops) > 1 and not first.origin:
        details.append("collapsed")
    if not planner.is_asserted(first) and not first.origin:
        details.append("proved independent")
    if nest.overlaps:
        names = listed(list(dict.fromkeys(written.name for written, _ in nest.overlaps)))
        details.append(f"seq in a launch where another pointer leads into {names}")
    if nest.grid and region.schedules.settings.device == "gpu":
        if len(nest.loops) > 1 and not first.origin:
            details.append(f"with {called(nest.loops[nest.grid.order[-1]])} across the lanes")
        if (results := nest.grid.tile[0] * nest.grid.tile[1]) > 1:
            kind = "neighbouring iterations" if nest.grid.adjacent else "iterations"
            details.append(f"{results} {kind} at a time in each thread when there are many")
        if nest.grid.interior and nest.grid.interior.tests:
            details.append("with no wrapping or clamping away from the edges")
        if nest.grid.refill:
            line = nest.grid.refill.loop.pos.line
            details.append(f"lanes that leave the loop of line {line} early take new iterations")
        if nest.pooled:
            names = listed([var.name for var in nest.pooled])
            details.append(f"the lanes of a gang share their copies of {names}")
    message = f"{subject_of(nest.loops)}: {'; '.join([levels_of(nest), *details])}."
    for loop in {loop.pos.line: loop for loop in nest.loops}.values():
        yield note("schedule", loop.pos, message)
    if first.directive and len(nest.loops) < covered_loops(first.directive):
        yield note(
            "schedule",
            first.directive.pos,
            f"Only {len(nest.loops)} of the loops could be joined: the next has bounds that "
            "vary or code beside it, or is not proved independent.",
        )
    private = [
        c.var.name
        for c in nest.copies
        if c.inferred and not (c.op or c.initialized or c.var.synthetic)
    ]
    counters = {s.var.name for s in all_statements(nest.body) if isinstance(s, ir.Loop)}
    if private := [name for name in private if name not in counters]:
        message = f"Each iteration has its own {listed(private)}: written before being read."
        yield note("schedule", pos, message, private[0])
    for copy in nest.copies:
        if copy.op and not copy.var.synthetic:
            yield from _reduction(region, nest, copy)


def _reduction(region: Region, nest: Nest, copy: Copy) -> Iterator[Diagnostic]:
    loop, clause = nest.loops[0], f"reduction({_spelled(region, copy)})"
    how = "Inferred " if copy.inferred else ""
    yield note(
        "reduction", loop.pos, f"{how}`{clause}` over {', '.join(nest.levels)}.", copy.var.name
    )
    if (
        copy.inferred
        and loop.directive
        and region.planner.is_asserted(loop)
        and not loop.directive.openmp
    ):
        editor = Editor(region.schedules.linked.sources, region.language, loop.directive)
        message = (
            f"`{copy.var.name}` is accumulated with no `reduction` clause, so one was inferred. "
            f"Some compilers give a wrong answer here: add `{clause}`."
        )
        cure = Cure(f"Add `{clause}`", (editor.reword(loop.directive, clause),))
        yield Diagnostic(
            "implicit-reduction",
            "advice",
            loop.directive.pos,
            message,
            copy.var.name,
            cures=(cure,),
        )


def _sequential(
    region: Region, loop: ir.Loop, parallel: dict[ir.Loop, tuple[str, ...]]
) -> Iterator[Diagnostic]:
    if loop.var.synthetic and not loop.origin or loop not in region.facts.loops:
        return
    directive, subject = loop.directive, subject_of((loop,))
    inside = any(loop in ir.walk(outer.body) for outer in parallel)
    asked = directive and not directive.get("seq") and not region.planner.is_asserted(loop)
    wanted = asked or (region.construct == "kernels" and not directive and not inside)
    facts = region.facts.loops[loop] if wanted and region.construct != "serial" else None
    if facts and facts.causes:
        causes = facts.causes[:3]  # more would not be read
        message = f"The loop stays sequential: {'; and '.join(cause.message for cause in causes)}."
        related = tuple(
            Related(c.pos, c.message[0].upper() + c.message[1:] + ".")
            for c in causes
            if c.pos.line != loop.pos.line
        )
        name, cures = causes[0].variable, dependence_cures(region, loop)
        yield Diagnostic("dependence", "advice", loop.pos, message, name, related, cures)
    if not (loop.origin and inside):
        where = ", on the host, around its kernels" if loop.var in region.counters else ""
        yield note("schedule", loop.pos, f"{subject}: seq{' in each thread' if inside else where}.")
