"""The names that the host's constructs and declarative directives bring into scope."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...ir.directives import Directive
from .. import openmp
from . import datatypes, expressions, variables
from .arithmetic import in_memory
from .context import Context
from .declarations import DECLARATIVE
from .designators import symbols_of
from .markers import MISPLACED_ROUTINE
from .routines import Program
from .scopes import ScopingUnit, TypeSpec, spec_of
from .statements import associations
from .syntax import Arm, Item, child, everything_in, text_of, word
from .terms import ABSENT, Term, parse_term
from .values import Elements


def scope_of(cx: Context, item: Item, arm: Arm) -> ScopingUnit:
    """The scope of one arm of a construct."""
    if item.kind not in ("associate_statement", "select_type_statement"):
        return cx.scope
    inner = cx.scope.inner("names")
    if item.kind == "associate_statement":
        pairs = item.tree.named_children[int(bool(item.name))].named_children
        for pair, (name, _) in zip(pairs, associations(item), strict=True):
            alias(cx, inner, name, text_of(pair.child_by_field_name("selector")), item.pos)
    elif selector := child(item.tree, "selector"):
        name, _, text = text_of(selector)[1:-1].partition("=>")
        chosen = word(arm.head.child_by_field_name("type"))
        spec = TypeSpec("type", inner, f"type({chosen})", name=chosen) if chosen else None
        alias(cx, inner, name.strip(), text.strip() or name.strip(), item.pos, spec=spec)
    return inner


def alias(
    cx: Context,
    scope: ScopingUnit,
    name: str,
    selector: str,
    pos: Pos,
    contiguous: bool = False,
    spec: TypeSpec | None = None,
) -> None:
    """Declare an associate name. To a region, it is a variable like any other."""
    symbol = scope.declare(name, pos)
    symbol.attributes |= {"associated", "target"}
    symbol.spec = TypeSpec("type", scope, name="?")
    with suppress(BuildError), cx.nested():
        term = parse_term(selector, pos)
        selected = None
        if cx.scope.named_by(term.root()):
            path = symbols_of(cx, selector, pos)
            symbol.spec = spec or spec_of(path[-1])
            if not (path[0].is_procedure or path[0].has("parameter")):
                root = variables.host_variable(cx, path[0])
                root, members = root.selector or (root, ())
                selected = root, (*members, *(part.name.lower() for part in path[1:]))
        value = expressions.value(cx, term)
        type = datatypes.type_of(cx, spec) if spec else in_memory(value.type)
        if isinstance(value, Elements):
            symbol.dims = (Term("range", "", (ABSENT,) * 3),) * value.rank
            symbol.attributes |= {"contiguous"} if contiguous or value.contiguous else set()
            type = ir.View(type, value.rank, symbol.is_contiguous, may_alias=not contiguous)
        symbol.var = ir.Var(name, type, pos, selector=selected)


def implicit_variables(scope: ScopingUnit, items: Sequence[Item]) -> list[str]:
    """The undeclared variables that these statements assign."""
    texts = (item.statement.text for item in everything_in(items))
    names = (found[1] for text in texts if (found := re.match(r"(?:do\s+)?(\w+)\s*=", text, re.I)))
    return [n for n in names if not (symbol := scope.find(n)) or symbol.has("implicit")]


def read_declaratives(program: Program, scope: ScopingUnit) -> None:
    """Note the `declare` and `routine` directives that stand in a scope."""
    assert scope.item
    inner = [part for item in scope.item.body if item.kind == "interface" for part in item.body]
    for item in [*scope.item.body, *inner, *scope.item.contained]:
        is_one = item.sentinel and DECLARATIVE.match(item.statement.text)
        directive = program.markers.read(item) if is_one else None
        if directive is None:
            continue
        if directive.name == "routine" and not directive.target and item not in scope.item.body:
            raise refuse(item.pos, MISPLACED_ROUTINE, code="syntax")
        scope.directives += _as_openacc(scope, directive)
    for directive in scope.directives:
        for clause in directive.clauses if directive.name == "declare" else ():
            for operand in clause.operands:
                block = scope.commons.get(operand.root.strip("/")) if "/" in operand.root else None
                for symbol in block or [scope.variable(operand.root.strip("/"), operand.pos)]:
                    symbol.attributes.add("declared")
                    if clause.name in ("create", "device_resident") or directive.openmp:
                        symbol.attributes.add("declared create")


def _as_openacc(scope: ScopingUnit, directive: Directive) -> list[Directive]:
    if directive.name != "declare target":
        return [directive]
    names = [operand.root for operand in directive.operands("copyin", "link")]
    if not names:
        return [openmp.declared(directive, scope.name.lower(), True)]
    return [openmp.declared(directive, name, _is_procedure(scope, name)) for name in names]


def _is_procedure(scope: ScopingUnit, name: str) -> bool:
    """An external function may be declared by its type alone."""
    symbol = scope.find(name)
    if not symbol or symbol.is_procedure or name == scope.name.lower():
        return True
    texts = (item.statement.text for item in everything_in(scope.item.body if scope.item else ()))
    is_plain = not symbol.dims and not (symbol.spec and symbol.spec.base == "character")
    return is_plain and any(re.search(rf"(?<![\w%]){name}\s*\(", text, re.I) for text in texts)


def mentions(cx: Context, more: Sequence[str] = ()) -> list[str]:
    """gfortran must meet an implicitly typed variable before it meets it in a `block`."""
    symbols = cx.program.symbols
    names = [*more, *(text for var, text in cx.texts.items() if symbols[var].has("implicit"))]
    return [f"if (.false.) print *, {', '.join(names)}"] if names else []
