"""Walk the host code of a function, making a site of each directive that the host executes."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field

from ... import ir
from ...diagnostics import BuildError, Diagnostic, refuse
from ...directives.nodes import COMPUTE, Directive
from ...emit.glue_c import Glue
from ...ir.program import Capture, Site, Unit
from . import declarations, names, routines, statements
from .file import File
from .keywords import without_extensions
from .regions import check_jumps, used_variables
from .scope import Scope
from .skeleton import Statement, read_statement
from .tokens import Token, Tokens
from .toplevel import Declaration, declared_names

DEVICE_ONLY = ("loop", "atomic", "cache")
Enclosing = tuple[Directive, ...]


@dataclass
class Host:
    file: File
    unit: Unit
    glue: Glue
    errors: list[Diagnostic] = field(default_factory=list)
    placed: set[int] = field(default_factory=set)  # the directives that glue stands for
    regions: list[tuple[int, int]] = field(default_factory=list)  # where compute constructs lie
    declares: Enclosing = ()  # of globals, so far
    _tokens: Tokens = ()

    def at_file_scope(self, token: Token, following: Declaration | None) -> None:
        directive = self.file.source.directive(token)
        assert directive
        if directive.name == "routine":
            routines.mark(self.file, directive, following, self.file.scope)
        elif directive.name == "declare":
            site = self._site(names.bind(directive, self.file.scope), self.file.scope, token, ())
            self.glue.declare_globals(site, token.start, token.end)
            self.placed.add(token.start)
            self.declares += (site.directive,)
        else:
            message = f"`{directive.name}` can stand only inside a function."
            raise refuse(directive.pos, message, code="syntax")

    def function(self, definition: Declaration) -> None:
        body = read_statement(self.file.source, definition.body)
        found = {statement.first for statement in body.walk() if statement.directive}
        for token in definition.body:
            if token.text[0] == "#" and token not in found:
                raise refuse(token.pos, "A directive cannot stand inside an expression.")
        check_jumps(body)
        for token in (*definition.tokens, *definition.body):
            if token.text == "register":  # the glue takes addresses
                self.glue.replace(token.start, token.end, " " * len(token.text))
        scope = Scope(self.file, self.file.scope, function=definition.names[0])
        declarations.declare_parameters(definition, scope)
        self._tokens = definition.body
        self._visit(body, scope, self.declares)

    def _visit(self, statement: Statement, outer: Scope, enclosing: Enclosing) -> None:
        """`statement` is a block, or has a scope of its own as if it were one."""
        scope = outer.inner()
        children = statement.children if statement.kind == "block" else (statement,)
        for at, child in enumerate(children):
            if child.directive:
                try:
                    enclosing = self._directive(child, children[at + 1 : at + 2], scope, enclosing)
                except BuildError as error:
                    self.errors += error.diagnostics
                continue
            here = scope.inner() if child.kind == "for" else scope
            if child.kind in ("simple", "for") and declarations.is_declaration(
                child.heads[0], here
            ):
                declarations.declare_on_host(child.heads[0], here)
            for part in (child,) if child.kind == "block" else child.children:
                self._visit(part, here, enclosing)

    def _directive(
        self, statement: Statement, after: tuple[Statement, ...], scope: Scope, enclosing: Enclosing
    ) -> Enclosing:
        """The result is what encloses the statements that follow."""
        assert statement.directive
        name, token = statement.directive.name, statement.first
        if name == "routine":
            self._routine(statement.directive, after, scope)
            return enclosing
        if name in DEVICE_ONLY:
            for child in statement.children:
                self._visit(child, scope, enclosing)
            return enclosing
        directive = names.bind(statement.directive, scope)
        governed: Tokens = ()
        body = None
        if statement.children:
            child = statement.children[0]
            if child.kind == "simple" and declarations.is_declaration(child.heads[0], scope):
                message = f"`{name}` must be followed by a statement, not by a declaration."
                raise refuse(directive.pos, message, code="syntax")
            governed = self._span(child) if name == "host_data" else [child.last]
            if name in COMPUTE:
                body = self._region(directive, child, scope.inner(device=True))
                self.regions.append((token.start, child.last.end))
        site = self._site(directive, scope, statement.last, enclosing, body)
        self.glue.site(site, token.start, token.end, governed)
        self.placed.add(token.start)
        if statement.children and body is None:
            inside = (*enclosing, directive) if name == "data" else enclosing
            self._visit(statement.children[0], scope, inside)
        return (*enclosing, directive) if name == "declare" else enclosing

    def _routine(self, directive: Directive, after: tuple[Statement, ...], scope: Scope) -> None:
        following = None
        if not directive.target and after and after[0].kind == "simple":
            tokens, scope = after[0].heads[0], scope.inner()
            declarations.declare_on_host(tokens, scope)
            following = Declaration(tokens, declared_names(without_extensions(tokens)))
        routines.mark(self.file, directive, following, scope)

    def _span(self, statement: Statement) -> Tokens:
        first, last = (
            bisect_left(self._tokens, token.start, key=lambda t: t.start)
            for token in (statement.first, statement.last)
        )
        return self._tokens[first : last + 1]

    def _region(self, directive: Directive, statement: Statement, scope: Scope) -> ir.Block:
        if not directive.combined:
            return statements.block(statement, scope)
        loop = statements.loop(directive, statement, scope)
        return loop if isinstance(loop, ir.Block) else ir.Block((loop,), pos=loop.pos)

    def _site(
        self,
        directive: Directive,
        scope: Scope,
        last: Token,
        enclosing: Enclosing,
        body: ir.Block | None = None,
    ) -> Site:
        host_text = self.file.host_text
        captures = tuple(
            Capture(var, host_text[var], by_value=var.synthetic)
            for var in (used_variables(body) if body else ())
            if var in host_text
        )
        symbol = f"{self.file.prefix}_site{len(self.unit.sites)}"
        last_line = max(last.pos.line, directive.last_line)
        site = Site(symbol, directive, scope.function, last_line, body, captures, enclosing)
        self.unit.sites.append(site)
        return site
