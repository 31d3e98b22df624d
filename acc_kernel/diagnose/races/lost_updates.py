"""An update that is made of an `atomic read` and an `atomic write`, and so is not atomic.

atomic read: k = total;     atomic write: total = k + x;
atomic read: k = largest;   if (x > k) atomic write: largest = x;
"""

from __future__ import annotations

from collections.abc import Iterator

from ... import ir
from ...analysis.symbolic.accesses import LoopScope
from ...diagnostics import Cure, Diagnostic, Related
from .cures import EditableRegion


def check_lost_updates(region: EditableRegion) -> Iterator[Diagnostic]:
    seen: set[ir.Atomic] = set()
    for scope in filter(region.levels, region.facts.run.counted):
        atomics = _on_one_place(region, scope)
        writes = [a for a in atomics if a.value and a.old not in ir.free_variables(a.value)]
        for read in (a for a in atomics if a.value is None):
            for write in writes:
                if write not in seen and _rests_on(write, read, scope.loop):
                    seen.add(write)
                    yield _worded(region, read, write)


def _on_one_place(region: EditableRegion, scope: LoopScope) -> list[ir.Atomic]:
    """The loop's atomics whose target is the same in every iteration."""
    run, loop = region.facts.run, scope.loop
    fixed = set(ir.free_variables(loop)) - run.effects(loop).writes - {loop.var}
    shared = (a for a in run.accesses[scope.entry : scope.exit] if a.home < scope.depth)
    atomics = {
        a.statement: None
        for a in shared
        if a.atomic and isinstance(a.statement, ir.Atomic) and a.place.root not in scope.reduced
    }
    return [a for a in atomics if fixed.issuperset(ir.free_variables(a.target)[1:])]


def _rests_on(write: ir.Atomic, read: ir.Atomic, loop: ir.Loop) -> bool:
    """Whether the new value is made from the one that was read, or was compared with it.

    A flag that is set only if it is still unset is neither: any winner will do there.
    """
    assert write.value
    if write.target != read.target or write.capture or not isinstance(read.capture, ir.Ref):
        return False
    old, new = read.capture.var, set(ir.free_variables(write.value))
    comparisons = (
        set(ir.free_variables(test))
        for branch in ir.find(loop.body, ir.If)
        if write in ir.find(branch, ir.Atomic)
        for test in ir.find(branch.condition, ir.Binary)
        if test.op in ("<", "<=", ">", ">=")
    )
    return old in new or any(old in names and names & new for names in comparisons)


def _worded(region: EditableRegion, read: ir.Atomic, write: ir.Atomic) -> Diagnostic:
    place = region.show(write.target)
    message = (
        f"`{place}` is read and written in two atomic steps. Another iteration can write it "
        "between them, and that value is then lost."
    )
    cure = Cure("Use a `reduction`, or one `atomic update`, in place of the two steps")
    related = (Related(read.pos, f"`{place}` is read here."),)
    name = ir.free_variables(write.target)[0].name
    return Diagnostic("race", "warning", write.pos, message, name, related, (cure,))
