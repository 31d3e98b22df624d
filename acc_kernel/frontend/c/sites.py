"""Walk the host code of a function, making a site of each directive that the host executes."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field

from ... import ir
from ...diagnostics import BuildError, Diagnostic, refuse
from ...ir.directives import COMPUTE, Directive
from ...ir.host import At, Step
from ...ir.program import Capture, Site, Unit
from .. import openmp
from ..cfamily.glue import Glue
from ..cfamily.regions import check_jumps, used_variables
from ..cfamily.separate_members import with_separate_members
from ..cfamily.skeleton import Statement, read_statement
from ..cfamily.tokens import Token, Tokens
from . import declarations, names, outline, routines, statements
from .file import File
from .keywords import without_extensions
from .outline import Steps
from .scope import BlockScope, Signature, Variable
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
    _tokens: Tokens = ()  # of the function being walked
    _enclosing: Enclosing = ()  # the `data` and `declare` in scope
    _target_block: Directive | None = None  # OpenMP's `declare target`, until its `end`

    def at_file_scope(self, token: Token, following: Declaration | None) -> None:
        directive = self.file.source.directive(token)
        if directive is None:
            return
        if directive.name == "routine":
            routines.note_routine(self.file, directive, following, self.file.scope)
        elif directive.name == "declare":
            self._declare(directive, token)
        elif directive.name.endswith("declare target"):
            listed = [operand.root for operand in directive.operands("copyin", "link")]
            for name in listed:
                self._declare_target(directive, name, token)
            if not listed:
                self._target_block = directive if directive.name == "declare target" else None
        else:
            message = f"`{directive.name}` can stand only inside a function."
            raise refuse(directive.pos, message, code="syntax")

    def declaration(self, declaration: Declaration) -> None:
        for token in declaration.tokens:
            if token.text[0] == "#":
                raise refuse(token.pos, "A directive cannot stand inside a declaration.")
        if self._target_block and not declaration.is_typedef:
            for name in declaration.names:
                self._declare_target(self._target_block, name, declaration.tokens[-1])
        if declaration.names and any(token.text[0] == "#" for token in declaration.body):
            self._function(declaration)

    def _declare(self, directive: Directive, token: Token) -> None:
        site, _ = self._site(names.bind(directive, self.file.scope), self.file.scope, token, ())
        self.glue.declare_globals(site)
        self.declares += (site.directive,)

    def _declare_target(self, directive: Directive, name: str, token: Token) -> None:
        is_function = isinstance(self.file.find(name), Signature)
        directive = openmp.declared(directive, name, is_function)
        if is_function:
            routines.note_routine(self.file, directive, None, self.file.scope)
        else:
            self._declare(directive, token)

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
        scope = BlockScope(self.file, self.file.scope, function=definition.names[0])
        declarations.declare_parameters(definition, scope)
        self._tokens = definition.body
        self._enclosing = self.declares
        self.unit.outlines.append(self._visit(body, scope))

    def _visit(self, statement: Statement, outer: BlockScope) -> Steps:
        """`statement` is a block, or has a scope of its own as if it were one."""
        scope, enclosing = outer.inner(), self._enclosing
        children = statement.children if statement.kind == "block" else (statement,)
        steps: list[Step] = []
        for at, child in enumerate(children):
            try:
                if child.directive is None:
                    steps += outline.steps(child, scope, self._visit)
                elif child.directive.name == "routine":
                    self._routine(child.directive, children[at + 1 : at + 2], scope)
                elif child.directive.name in DEVICE_ONLY:
                    steps += (step for part in child.children for step in self._visit(part, scope))
                else:
                    steps += self._directive(child.directive, child, scope)
            except BuildError as error:
                self.errors += error.diagnostics
        self._enclosing = enclosing
        return tuple(steps)

    def _directive(self, directive: Directive, statement: Statement, scope: BlockScope) -> Steps:
        name, token, enclosing = directive.name, statement.first, self._enclosing
        if name.endswith("declare target"):
            raise refuse(token.pos, "Move `declare target` out of the function.")
        directive = names.bind(directive, scope)
        governed: Tokens = ()
        body = None
        if statement.children:
            child = statement.children[0]
            if child.kind == "simple" and declarations.is_declaration(child.heads[0], scope):
                message = f"`{name}` must be followed by a statement, not by a declaration."
                raise refuse(directive.pos, message, code="syntax")
            governed = self._span(child) if name == "host_data" else [child.last]
            if name in COMPUTE:
                body = self._region(directive, child, scope.inner(name))
                self.regions.append((token.start, child.last.end))
        site, first = self._site(directive, scope, statement.last, enclosing, body)
        self.glue.site(site, token.start, token.end, governed)
        self.placed.add(token.start)
        if name in ("data", "declare"):
            self._enclosing += (directive,)
        if body or not statement.children:
            return (*first, At(site))
        inside = self._visit(statement.children[0], scope)
        self._enclosing = enclosing
        return (At(site, inside),)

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

    def _region(self, directive: Directive, statement: Statement, scope: BlockScope) -> ir.Block:
        if not directive.combined:
            return statements.block(statement, scope)
        loop = statements.loop(directive, statement, scope)
        return loop if isinstance(loop, ir.Block) else ir.Block((loop,), pos=loop.pos)

    def _capture(self, var: ir.Var, directive: Directive, scope: BlockScope) -> Capture:
        visible = scope.find(var.name)
        if var.link_name and isinstance(visible, Variable) and not visible.var.link_name:
            message = f"The region uses the global `{var.name}`, which a local variable hides here."
            raise refuse(directive.pos, message, var.name)
        outlives = var in self.file.statics
        return Capture(var, self.file.host_text[var], by_value=var.synthetic, outlives=outlives)

    def _site(
        self,
        directive: Directive,
        scope: BlockScope,
        last: Token,
        enclosing: Enclosing,
        body: ir.Block | None = None,
    ) -> tuple[Site, Steps]:
        used = [var for var in used_variables(body) if var in self.file.host_text] if body else []
        captures = tuple(self._capture(var, directive, scope) for var in used)
        symbol = f"{self.file.prefix}_site{len(self.unit.sites)}"
        last_line = max(last.pos.line, directive.last_line)
        site = Site(symbol, directive, scope.function, last_line, body, captures, enclosing)
        site, first = with_separate_members(site)
        site = openmp.settle(site, self.file.source.notes)
        self.unit.sites.append(site)
        return site, first
