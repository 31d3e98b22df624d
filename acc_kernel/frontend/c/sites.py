"""Walk the host code of a function, making a site of each directive that the host executes."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import partial

from ... import ir
from ...diagnostics import refuse
from ...ir.directives import COMPUTE, Directive
from ...ir.host import Outline, Step, Steps
from ...ir.program import Capture
from .. import openmp
from ..cfamily import refusals
from ..cfamily.glue import Glue
from ..cfamily.outline import blocks_of, statement_lines
from ..cfamily.regions import check_jumps, used_variables
from ..cfamily.sites import DEVICE_ONLY, Sites
from ..cfamily.skeleton import Statement, read_statement
from ..cfamily.tokens import Token, Tokens
from ..outlines import Plain, add_outlines
from . import declarations, names, outline, routines, statements
from .file import File
from .keywords import without_extensions
from .scope import BlockScope, Signature, Unreadable, Variable
from .toplevel import Declaration, declared_names


@dataclass
class Host:
    file: File
    sites: Sites
    glue: Glue
    placed: set[int] = field(default_factory=set)  # the directives that glue stands for
    regions: list[tuple[int, int]] = field(default_factory=list)  # where compute constructs lie
    _tokens: Tokens = ()  # of the function being walked
    _target_block: Directive | None = None  # OpenMP's `declare target`, until its `end`

    def at_file_scope(self, token: Token, following: Declaration | None) -> None:
        directive = self.file.source.directive(token)
        if directive is None:
            return
        if directive.name == "routine":
            routines.note_routine(self.file, directive, following, self.file.scope)
        elif directive.name == "declare":
            self._declare(directive)
        elif directive.name.endswith("declare target"):
            listed = [operand.root for operand in directive.operands("copyin", "link")]
            for name in listed:
                self._declare_target(directive, name)
            if not listed:
                self._target_block = directive if directive.name == "declare target" else None
        else:
            raise refusals.outside_function(directive)

    def declaration(self, declaration: Declaration) -> None:
        for token in declaration.tokens:
            if token.text[0] == "#":
                raise refuse(token.pos, "A directive cannot stand inside a declaration.")
        if self._target_block and not declaration.is_typedef:
            for name in declaration.names:
                self._declare_target(self._target_block, name)
        if declaration.names and any(token.text[0] == "#" for token in declaration.body):
            self._function(declaration)

    def outline_others(self, every: bool) -> None:
        """Once all sites are made: the functions that have none."""
        file, done = self.file, {outline.name for outline in self.sites.unit.outlines}
        plain = {
            name: Plain({token.text for token in each.body}, partial(self._outline, each))
            for name, each in file.definitions.items()
            if not each.library and name not in done
        }
        own = (each for each in file.declarations if not (each.library or each.is_typedef))
        heads = (each for each in own if each.says("(") and not each.says("="))
        foreign = {name for each in heads for name in each.names} - file.definitions.keys()
        add_outlines(self.sites.unit.outlines, plain, foreign, every)

    def _declare(self, directive: Directive) -> None:
        self.sites.declare_globals(names.bind(directive, self.file.scope))

    def _declare_target(self, directive: Directive, name: str) -> None:
        is_function = isinstance(self.file.find(name), Signature)
        directive = openmp.declared(directive, name, is_function)
        if is_function:
            routines.note_routine(self.file, directive, None, self.file.scope)
        else:
            self._declare(directive)

    def _function(self, definition: Declaration) -> None:
        body = read_statement(self.file.source, definition.body)
        found = {statement.first for statement in body.walk() if statement.directive}
        for token in definition.body:
            if token.text[0] == "#" and token not in found and self.file.source.directive(token):
                raise refuse(token.pos, "A directive cannot stand inside an expression.")
        check_jumps(body)
        for token in (*definition.tokens, *definition.body):
            if token.text == "register":  # the glue takes addresses
                self.glue.replace(token.start, token.end, " " * len(token.text))
        self.sites.unit.outlines.append(self._outline(definition, body))

    def _outline(self, definition: Declaration, body: Statement | None = None) -> Outline:
        source, name = self.file.source, definition.names[0]
        body = body or read_statement(source, definition.body)
        scope = BlockScope(self.file, self.file.scope, function=name)
        parameters = tuple(declarations.declare_parameters(definition, scope))
        if any(isinstance(symbol, Unreadable) for symbol in scope.names.values()):
            parameters = ()  # the places of the others are then unknown
        self._tokens = definition.body
        lines = tuple(statement_lines(source, body, definition.body))
        steps, blocks = self._visit(body, scope), tuple(blocks_of(body))
        return Outline(name, steps, parameters, body.first.pos.file, lines, blocks=blocks)

    def _visit(self, statement: Statement, outer: BlockScope) -> Steps:
        """`statement` is a block, or has a scope of its own as if it were one."""
        scope = outer.inner()
        children = statement.children if statement.kind == "block" else (statement,)
        steps: list[Step] = []
        with self.sites.block():
            for at, child in enumerate(children):
                with self.sites.collecting_errors():
                    if child.directive is None:
                        steps += outline.steps(child, scope, self._visit)
                    elif child.directive.name == "routine":
                        self._routine(child.directive, children[at + 1 : at + 2], scope)
                    elif child.directive.name in DEVICE_ONLY:
                        steps += (s for part in child.children for s in self._visit(part, scope))
                    else:
                        steps += self._directive(child.directive, child, scope)
        return tuple(steps)

    def _directive(self, directive: Directive, statement: Statement, scope: BlockScope) -> Steps:
        name, token = directive.name, statement.first
        if name.endswith("declare target"):
            raise refuse(token.pos, "Move `declare target` out of the function.")
        directive = names.bind(directive, scope)
        governed: Tokens = ()
        body = visit = None
        if statement.children:
            child = statement.children[0]
            if child.kind == "simple" and declarations.is_declaration(child.heads[0], scope):
                raise refusals.before_declaration(directive)
            governed = self._span(child) if name == "host_data" else [child.last]
            visit = partial(self._visit, child, scope)
            if name in COMPUTE:
                body = statements.region(directive, child, scope.inner(name))
                self.regions.append((token.start, child.last.end))
        used = [var for var in used_variables(body) if var in self.file.host_text] if body else []
        captures = (self._capture(var, directive, scope) for var in used)
        site = self.sites.new(directive, scope.function, statement.last.pos.line, body, captures)
        site, before = self.sites.add(site)
        self.glue.site(site, token.start, token.end, governed)
        self.placed.add(token.start)
        return self.sites.steps(site, before, visit)

    def _routine(
        self, directive: Directive, after: tuple[Statement, ...], scope: BlockScope
    ) -> None:
        following = None
        if not directive.target and after and after[0].kind == "simple":
            tokens, scope = after[0].heads[0], scope.inner()
            declarations.declare_on_host(tokens, scope)
            following = Declaration(tokens, declared_names(without_extensions(tokens)))
        routines.note_routine(self.file, directive, following, scope)

    def _span(self, statement: Statement) -> Tokens:
        first, last = (
            bisect_left(self._tokens, token.start, key=lambda t: t.start)
            for token in (statement.first, statement.last)
        )
        return self._tokens[first : last + 1]

    def _capture(self, var: ir.Var, directive: Directive, scope: BlockScope) -> Capture:
        visible = scope.find(var.name)
        if var.link_name and isinstance(visible, Variable) and not visible.var.link_name:
            message = f"The region uses the global `{var.name}`, which a local variable hides here."
            raise refuse(directive.pos, message, var.name)
        outlives = var in self.file.statics
        return Capture(var, self.file.host_text[var], by_value=var.synthetic, outlives=outlives)
