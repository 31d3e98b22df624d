"""Find the declarations that `routine` and `declare target` directives are about."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ... import ir
from ...diagnostics import refuse
from ...ir.directives import Directive
from .. import openmp
from ..cfamily import refusals
from . import clang, lambdas, routines
from .clang import Cursor, K, T
from .context import File, Frame

_NAMED = (*clang.FUNCTIONS, K.FUNCTION_TEMPLATE, K.VAR_DECL, K.FIELD_DECL)


def declarations(scope: Cursor, file: File) -> Iterator[Cursor]:
    """The user's functions and variables; of local ones, only those near a directive."""
    for child in scope.children:
        if child.is_users:
            if child.kind in _NAMED:
                yield child
            if child.kind in (*clang.SCOPES, *clang.TEMPLATES[1:]) or file.copy.has_marks(
                *clang.span(child)
            ):
                yield from declarations(child, file)


def _function(declaration: Cursor) -> Cursor | None:
    """A variable that holds a lambda stands for it."""
    if declaration.kind not in (K.VAR_DECL, K.FIELD_DECL):
        return declaration
    type = declaration.type.canonical
    methods = type.get_methods() if type.kind == T.RECORD else ()
    return next((m for m in methods if m.spelling == "operator()" and lambdas.is_lambda(m)), None)


def _called(name: str, declared: Sequence[Cursor]) -> list[Cursor]:
    wanted = f"::{name.removeprefix('::')}"
    found = (d for d in declared if wanted.endswith(f"::{d.spelling}"))
    return [d for d in found if f"::{clang.qualified_name(d)}".endswith(wanted)]


def _functions(declared: Sequence[Cursor]) -> list[Cursor]:
    return [function for d in declared if (function := _function(d)) is not None]


def _constant(directive: Directive) -> Directive:
    """The only expression that `routine` can hold is the number in `gang(dim:2)`."""
    clauses = []
    for clause in directive.clauses:
        if not all(argument.text in ("1", "2", "3") for argument in clause.arguments):
            raise refuse(clause.pos, "On `routine`, write `dim` as 1, 2 or 3.")
        arguments = tuple(replace(a, expr=ir.integer(int(a.text))) for a in clause.arguments)
        clauses.append(replace(clause, arguments=arguments))
    return replace(directive, clauses=tuple(clauses))


def note_routine(file: File, directive: Directive, offset: int, declared: Sequence[Cursor]) -> None:
    if directive.target:
        functions = _functions(_called(directive.target, declared))
        if not functions and directive.target.split("::")[-1] in file.copy.source.text.replace(
            directive.text, ""
        ):
            return  # a library's, which device code may call as it is
    else:
        later = [d for d in declared if d.location.offset > offset]
        functions = _functions(sorted(later, key=lambda d: d.location.offset)[:1])
        if functions and functions[0].kind == K.CXX_METHOD:
            # The instances of a class template have declarations of their own, at the same place.
            functions += [d for d in later if d.location == functions[0].location]
    if not functions:
        raise refusals.without_function(directive)
    for function in functions:
        file.routines[function.canonical] = _constant(directive)
        if bind := directive.get("bind"):
            others = _functions(_called(bind.words[0], declared))
            alike = [other for other in others if other.type == function.type]
            file.binds[function.canonical] = next(iter(alike + others), bind.words[0])


def note_declare_target(
    file: File, directive: Directive, start: int, end: int, declared: Sequence[Cursor]
) -> Iterator[tuple[Directive, Cursor]]:
    """Note the functions of `declare target`, and give a `declare` for each of its variables."""
    listed = [operand.root for operand in directive.operands("copyin", "link")]
    chosen = [d for name in listed for d in _called(name, declared)]
    for declaration in (
        chosen if listed else (d for d in declared if start < d.location.offset < end)
    ):
        function = _function(declaration)
        meaning = openmp.declared(directive, declaration.spelling, function is not None)
        if function is not None:
            file.routines[function.canonical] = meaning
        elif declaration.linkage != clang.Linkage.NO_LINKAGE and declaration.kind == K.VAR_DECL:
            yield meaning, declaration


def lower_exported(file: File) -> None:
    """Lower the routines that another file may call. Others are lowered when they are called."""
    for function, directive in list(file.routines.items()):
        definition = function.get_definition()
        if (
            definition is not None
            and definition.kind in clang.FUNCTIONS
            and definition.linkage == clang.Linkage.EXTERNAL
            and definition.semantic_parent.kind not in clang.TEMPLATES
            and not definition.is_function_inlined()
        ):
            name = routines.require(function, Frame(file, directive.pos), directive.pos)
            if name != file.link_name(function):
                file.unit.binds[file.link_name(function)] = name
