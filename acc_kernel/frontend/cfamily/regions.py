"""What a lowered region takes from the host, and the jumps that may not cross its edge."""

from __future__ import annotations

from ... import ir
from ...diagnostics import refuse
from ...ir.directives import Directive
from .skeleton import Statement

_LOOP_CLAUSES = "private reduction gang worker vector tile collapse cache".split()


def used_variables(body: ir.Block) -> list[ir.Var]:
    """The free variables of a region's body and of the clauses of its loops."""
    mentions = [
        ir.Eval(expr)
        for node in ir.walk(body)
        if isinstance(node, ir.Loop | ir.Cache) and node.directive
        for clause in node.directive.all(*_LOOP_CLAUSES)
        for expr in clause.expressions()
    ]
    return ir.free_variables(ir.Block((body, *mentions)))


def check_jumps(function: Statement) -> None:
    """No jump may enter a construct, and none may leave a compute construct.

    Leaving `data` is harmless, since the glue ends the region wherever its block is left.
    """
    labels: dict[str, tuple[Directive, ...]] = {}
    gotos: list[tuple[Statement, tuple[Directive, ...]]] = []

    def cross(jump: Statement, here: tuple[Directive, ...], there: tuple[Directive, ...]) -> None:
        left = [d for d in here if d not in there and d.name not in ("data", "host_data")]
        entered = [d for d in there if d not in here]
        for way, crossed in (("leave", left), ("enter", entered)):
            if crossed:
                raise refuse(
                    jump.first.pos,
                    f"This `{jump.kind}` would {way} the `{crossed[0].name}` construct of line "
                    f"{crossed[0].pos.line}. A construct starts at its top and ends at its bottom.",
                    code="syntax",
                )

    def visit(
        node: Statement, inside: tuple[Directive, ...], targets: dict[str, tuple[Directive, ...]]
    ) -> None:
        if node.directive and node.directive.name not in ("loop", "atomic"):
            inside = (*inside, node.directive)
        elif node.kind in ("for", "while", "do"):
            targets = targets | {"break": inside, "continue": inside}
        elif node.kind == "switch":
            targets = targets | {"break": inside, "case": inside, "default": inside}
        elif node.kind == "label":
            labels[node.first.text] = inside
        elif node.kind == "goto" and node.heads[0]:
            gotos.append((node, inside))
        elif node.kind in ("case", "default"):
            cross(node, targets.get(node.kind, inside), inside)
        elif node.kind in targets:
            cross(node, inside, targets[node.kind])
        for child in node.children:
            visit(child, inside, targets)

    visit(function, (), {"return": ()})
    for goto, inside in gotos:
        cross(goto, inside, labels.get(goto.heads[0][0].text, inside))
