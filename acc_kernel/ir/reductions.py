"""The reduction operators. In the IR each goes by its spelling in C."""

from __future__ import annotations

from typing import NamedTuple


class Operator(NamedTuple):
    fortran: str
    functor: str  # its class in the device headers, which has its identity too
    in_c: bool = True


OPERATORS = {
    "+": Operator("+", "Sum"),
    "*": Operator("*", "Product"),
    "max": Operator("max", "Max"),
    "min": Operator("min", "Min"),
    "&": Operator("iand", "BitAnd"),
    "|": Operator("ior", "BitOr"),
    "^": Operator("ieor", "BitXor"),
    "&&": Operator(".and.", "All"),
    "||": Operator(".or.", "Any"),
    "==": Operator(".eqv.", "Same", in_c=False),
    "!=": Operator(".neqv.", "Different", in_c=False),
}
# Each maps what a user may write to the operator's name in the IR.
FROM_C = {op: op for op, operator in OPERATORS.items() if operator.in_c}
FROM_FORTRAN = {operator.fortran: op for op, operator in OPERATORS.items()}


def spell_operator(op: str, fortran: bool) -> str:
    return OPERATORS[op].fortran if fortran else op
