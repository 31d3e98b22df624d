"""Lower the functions that device code calls, and those that a `routine` directive names."""

from __future__ import annotations

from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError, refuse, too_deep
from ...ir.directives import Directive
from ...ir.program import Unit
from ..cfamily import refusals
from ..cfamily.skeleton import read_statement
from . import declarations, names, statements
from .file import File
from .scope import BlockScope, Signature
from .toplevel import Declaration


def note_routine(
    file: File, directive: Directive, following: Declaration | None, scope: BlockScope
) -> None:
    """Note a `routine` directive. Without a name, it is for the declaration that follows."""
    name = directive.target or (following.names[0] if following and following.names else None)
    if name is None or not isinstance(scope.find(name), Signature):
        raise refusals.without_function(directive)
    if name in file.definitions or not file.is_library(name) or directive.get("bind"):
        file.routines[name] = names.bind(directive, scope)


def lower_all(file: File, unit: Unit) -> None:
    wanted = dict.fromkeys(file.routines)
    done: set[str] = set()
    while todo := [name for name in wanted | dict.fromkeys(file.calls) if name not in done]:
        done.update(todo)
        for name in todo:
            directive = file.routines.get(name)
            if directive and (bind := directive.get("bind")) and bind.words[0] != name:
                unit.binds[file.link_name(name)] = file.link_name(bind.words[0])
                wanted[bind.words[0]] = None
            elif name in file.definitions:
                unit.routines[file.link_name(name)] = _explained(file, name, directive)


def _explained(file: File, name: str, directive: Directive | None) -> ir.Routine:
    try:
        return _lower(file, name, directive)
    except RecursionError:
        raise too_deep(file.definitions[name].tokens[0].pos) from None
    except BuildError as error:
        if directive or name not in file.calls:
            raise
        raise refusals.with_call(error, f"`{name}`", file.calls[name]) from None


def _lower(file: File, name: str, directive: Directive | None) -> ir.Routine:
    definition, signature = file.definitions[name], file.find(name)
    pos = definition.tokens[0].pos
    if not isinstance(signature, Signature):
        raise refuse(pos, f"Device code cannot call `{name}`: its declaration cannot be read.")
    scope = BlockScope(file, file.scope, device=True, function=name, in_routine=True)
    parameters = tuple(declarations.declare_parameters(definition, scope))
    lengths = scope.take_hoisted()
    body = statements.block(read_statement(file.source, definition.body, on_device=True), scope)
    body = replace(body, body=(*lengths, *body.body))
    link_name = file.link_name(name)
    return ir.Routine(name, link_name, parameters, signature.result, body, "c", directive, pos=pos)
