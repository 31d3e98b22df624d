"""An inferred extent as a person would write it, who takes sizes not to be tiny."""

from __future__ import annotations

from .. import ir


def plain_section(first: ir.Expr, last: ir.Expr) -> tuple[ir.Expr, ir.Expr]:
    """Its first element and its length."""
    first, last = (ir.rewrite(end, _usual) for end in (first, last))
    return _gathered(first), _gathered(ir.binary("+", ir.binary("-", last, first), 1))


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


def _gathered(expr: ir.Expr) -> ir.Expr:
    """With the constants and the like terms of a sum added up."""
    one = ir.Const(1, type=ir.LONG)
    terms: dict[ir.Expr, int] = {}

    def add(part: ir.Expr, factor: int) -> None:
        match part:
            case _ if (value := ir.constant_of(part)) is not None:
                terms[one] = terms.get(one, 0) + factor * value
            case ir.Binary("+" | "-" as op, left, right):
                add(left, factor)
                add(right, factor if op == "+" else -factor)
            case ir.Binary("*", left, right) if (value := ir.constant_of(left)) is not None:
                add(right, factor * value)
            case _:
                terms[part] = terms.get(part, 0) + factor

    add(expr, 1)
    result: ir.Expr = ir.Const(0, type=ir.LONG)
    for term in sorted(terms, key=lambda term: (term == one, terms[term] < 0)):
        scaled = ir.binary("*", abs(terms[term]), term)
        result = ir.binary("+" if terms[term] >= 0 else "-", result, scaled)
    return result
