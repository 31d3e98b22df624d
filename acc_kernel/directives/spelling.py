"""Write a directive's nodes as OpenACC."""

from __future__ import annotations

from ..ir.directives import Clause, Directive
from ..ir.reductions import spell_operator
from . import rules


def spelled(directive: Directive, fortran: bool) -> str:
    """The directive without its sentinel, and without clauses that OpenACC does not have."""
    name = directive.title
    clauses = [_clause(c, fortran) for c in directive.clauses if c.name in rules.ALLOWED[name]]
    if any("finalize" in clause.words for clause in directive.clauses):
        clauses.append("finalize")
    return " ".join([f"{name}({directive.target})" if directive.target else name, *clauses])


def _clause(clause: Clause, fortran: bool) -> str:
    items = ", ".join([a.text for a in clause.arguments] + [o.text for o in clause.operands])
    words = [word for word in clause.words if word not in ("finalize", "last")]
    if clause.name == "reduction":
        items = f"{spell_operator(words[0], fortran)}:{items}"
    elif words:
        items = f"{', '.join(words)}: {items}"
    return f"{clause.name}({items})" if items else clause.name
