"""An inferred extent as a person would write it, who takes sizes not to be tiny."""

from __future__ import annotations

from .. import ir


def plain_section(first: ir.Expr, last: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
    """The first element and the length of the section from `first` to `last`."""
    first, last = (ir.rewrite(end, _usual) for end in (first, last))
    return ir.gathered(first), ir.gathered(ir.binary("+", ir.binary("-", last, first), 1))


def _usual(node: ir.Node) -> ir.Node:
    if isinstance(node, ir.Conditional):  # it tests that a loop is not empty
        return node.then
    if isinstance(node, ir.Intrinsic) and node.name in ("min", "max") and len(node.args) == 2:
        variables = ir.free_variables(node)
        verdicts = set()
        for order in (variables, variables[::-1]):
            sizes = {var: ir.Const(1000 * rank, type=ir.LONG) for rank, var in enumerate(order, 1)}
            verdicts.add(ir.constant_of(ir.substitute(ir.binary("<=", *node.args), sizes)))
        if verdicts in ({0}, {1}):
            return node.args[(verdicts == {1}) == (node.name == "max")]
    return node
