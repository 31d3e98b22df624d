"""What the host procedure shows of the values that a region is given.

    double *b = a + 1;  int ok = 1;

makes `a` a source of `b`, so that `restrict` on `a` does not keep them apart, and shows that `ok`
is 0 or 1. The order of the statements hardly counts: what holds anywhere is taken to hold.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field

from .. import ir
from ..ir.host import At, Invoke, Step, Use, flattened, sites_in
from ..ir.program import Site, Unit
from .effects import EffectTable, holds_address

_ALLOCATORS = ("malloc", "calloc", "aligned_alloc", "acc_malloc")


@dataclass(frozen=True)
class Origins:
    # For each variable that holds addresses: those from whose addresses they may have been made.
    sources: Mapping[ir.Var, Set[ir.Var]] = field(default_factory=dict)
    truths: Set[ir.Var] = frozenset()  # integers that are only ever 0 or 1


def find_origins(site: Site, units: Sequence[Unit], effects: EffectTable) -> Origins:
    for outline in (outline.steps or () for unit in units for outline in unit.outlines):
        if site in sites_in(outline):
            steps = list(flattened(outline))
            jumps = any(getattr(step, "kind", "") == "goto" for step in steps)
            before = steps if jumps else list(_before(site, outline))
            return Origins(_sources(site, before), _truths(steps, effects))
    return Origins()


def _before(site: Site, steps: Sequence[Step]) -> Iterator[Step]:
    """The steps that may have run when the site is reached."""
    for step in steps:
        inside = list(flattened([step]))
        if site not in sites_in([step]):
            yield from inside
            continue
        yield from _before(site, step.body) if isinstance(step, At) else inside
        return


def _leads_to_addresses(type: ir.Type) -> bool:
    return holds_address(type.to) if isinstance(type, ir.Pointer) else holds_address(type)


def _sources(site: Site, steps: list[Step]) -> dict[ir.Var, set[ir.Var]]:
    sources: dict[ir.Var, set[ir.Var]] = {}
    lent: dict[ir.Var, int] = {}  # the line on which each was last lent
    called = 0  # the line of the last call
    # Code that we do not see may give these any address that has been lent.
    unseen = {c.var for c in site.captures if c.var.link_name or c.owner}
    for step in steps:
        if isinstance(step, Invoke) and step.name not in _ALLOCATORS:
            called = step.pos.line
        elif isinstance(step, At):
            body = step.site.body or ir.Block(())
            assigns = [a for a in ir.find(body, ir.Assign) if holds_address(a.type)]
            copied = ir.free_variables(body) if assigns else ()
            for assign in assigns:
                used = set(ir.free_variables(assign.value)).intersection(copied)
                for var in ir.free_variables(assign.target)[:1]:
                    sources.setdefault(var, set()).update(used)
        elif isinstance(step, Use) and step.mode == "lend":
            lent[step.var] = step.pos.line
            if step.whole or _leads_to_addresses(step.var.type):
                unseen.add(step.var)
        elif isinstance(step, Use) and step.mode == "write" and holds_address(step.var.type):
            if step.subscripts and not _leads_to_addresses(step.var.type):
                continue
            # A value is evaluated before its assignment, but does not start on an earlier line.
            given = (var for var, line in lent.items() if line >= step.pos.line)
            sources.setdefault(step.var, set()).update(given)
            if called >= step.pos.line:
                unseen.add(step.var)
    for var in unseen:
        if holds_address(var.type) or var.reference:
            sources.setdefault(var, set()).update(lent)
    for found in sources.values():
        todo = list(found)
        while todo:
            more = sources.get(todo.pop(), set()) - found
            found |= more
            todo += more
    return sources


def is_truth(expr: ir.Expr) -> bool:
    """Whether its value is 0 or 1."""
    match expr:
        case ir.Expr(type=ir.Scalar("bool" | "logical")) | ir.Unary("!"):
            return True
        case ir.Cast(operand):
            return is_truth(operand)
        case ir.Binary(op) if op in ir.TESTS:
            return True
    return ir.is_integer(expr.type) and ir.constant_of(expr) in (0, 1)


def _truths(steps: list[Step], effects: EffectTable) -> set[ir.Var]:
    uses = [step for step in steps if isinstance(step, Use) and step.mode != "read"]
    found = {use.var for use in uses if use.declares and ir.is_integer(use.var.type)}
    found -= {use.var for use in uses if not (use.value and is_truth(use.value))}
    for body in (step.site.body for step in steps if isinstance(step, At) and step.site.body):
        for node in ir.walk(body) if found else ():
            match node:
                case ir.Assign(ir.Ref(var), value, op) if op or not is_truth(value):
                    found.discard(var)
                case ir.Call() | ir.Atomic() | ir.AddressOf():
                    found -= effects(node).writes
                case ir.Loop(var):
                    found.discard(var)
                case ir.Declare(ir.Var(by_reference=True)):
                    found -= effects(node).writes
    return {var for var in found if not (var.link_name or var.reference)}
