"""Walk the host code, making a site of each directive that the host executes."""

from __future__ import annotations

from dataclasses import dataclass, field

from ... import ir
from ...diagnostics import BuildError, Diagnostic, refuse
from ...ir.directives import COMPUTE, Directive
from ...ir.host import At
from ...ir.program import Capture, Site
from .. import openmp
from ..cfamily.regions import check_jumps
from ..cfamily.separate_members import with_separate_members
from ..cfamily.skeleton import read_statement
from . import clang, lambdas, names, outline, routines, statements, types
from .clang import Cursor, K
from .clang_copy import Mark
from .context import File, Frame
from .outline import Steps
from .references import with_shared_captures

DEVICE_ONLY = ("loop", "atomic", "cache", "block", "barrier")


@dataclass
class Placed:
    """A directive's sites: one for each instance of the function around it."""

    governed: tuple[int, int]  # its statement, among the tokens
    sites: list[Site] = field(default_factory=list)
    functions: list[Cursor] = field(default_factory=list)


@dataclass
class Host:
    file: File
    errors: list[Diagnostic] = field(default_factory=list)
    placed: dict[Mark, Placed] = field(default_factory=dict)
    met: set[Mark] = field(default_factory=set)
    declares: list[Site] = field(default_factory=list)  # of globals
    _enclosing: tuple[Directive, ...] = ()  # the `data` and `declare` in scope

    def symbol(self) -> str:
        return f"{self.file.prefix}_site{len(self.file.unit.sites)}"

    def declare(self, directive: Directive) -> None:
        site = Site(self.symbol(), directive, "", directive.last_line)
        self.declares.append(site)
        self.file.unit.sites.append(site)

    def function(self, function: Cursor) -> None:
        """`function` has directives in it. It may be a variable that holds a lambda."""
        file = self.file
        frame = Frame(file, file.copy.position(function.location.offset), device=False)
        body = function if function.kind == K.VAR_DECL else clang.body_of(function)
        if body is None:
            return
        file.read.append(clang.span(function))
        if function.spelling.startswith("acc_mark"):
            self._at_file_scope(next(body.get_children()), frame)
            return
        method = lambdas.enclosing(function)[-1]
        if routines.has_object(method) or method.kind in (K.CONSTRUCTOR, K.DESTRUCTOR):
            owner = types.lower(file, method.semantic_parent.type, frame.at)
            this = ir.Var("this", owner, frame.at)
            frame.this, file.captures[this] = ir.ref(this), Capture(this, "*this")
        if body.kind == K.COMPOUND_STMT:
            check_jumps(read_statement(file.copy.source, file.copy.tokens, self._token(body)))
        self._enclosing = tuple(site.directive for site in self.declares)
        before = len(file.unit.sites)
        steps = self._visit(body, function, frame)
        if len(file.unit.sites) > before:
            file.unit.outlines.append(steps)

    def _token(self, cursor: Cursor) -> int:
        return self.file.copy.token_at(self.file.copy.origin(cursor.extent.start.offset))

    def _at_file_scope(self, statement: Cursor, frame: Frame) -> None:
        mark = frame.mark(statement)
        assert mark
        self.met.add(mark)
        if mark.directive.name != "declare":
            message = f"`{mark.directive.name}` can stand only inside a function."
            raise refuse(mark.directive.pos, message, code="syntax")
        self.declare(names.at_file_scope(names.bind(mark, statement, frame), self.file))

    def _visit(self, statement: Cursor, function: Cursor, frame: Frame) -> Steps:
        def visit(inner: Cursor) -> Steps:
            return self._visit(inner, function, frame)

        mark = frame.mark(statement)
        if mark is None:
            enclosing = self._enclosing
            steps = outline.steps(statement, frame, visit)
            self._enclosing = enclosing
            return steps
        self.met.add(mark)
        inner = statements.governed(statement) if statement.kind == K.IF_STMT else None
        if mark.directive.name in DEVICE_ONLY:
            return () if inner is None else visit(inner)
        try:
            site, first = self._site(mark, statement, function, frame)
        except BuildError as error:
            self.errors += error.diagnostics
            return ()
        enclosing = self._enclosing
        if site.directive.name in ("data", "declare"):
            self._enclosing += (site.directive,)
        if site.body or inner is None:
            return (*first, At(site))
        inside = visit(inner)
        self._enclosing = enclosing
        return (At(site, inside),)

    def _site(
        self, mark: Mark, statement: Cursor, function: Cursor, frame: Frame
    ) -> tuple[Site, Steps]:
        file, copy = self.file, self.file.copy
        directive, body = names.bind(mark, statement, frame), None
        first = copy.token_at(mark.pragma.start)
        last = read_statement(copy.source, copy.tokens, first).last
        if statement.kind == K.IF_STMT and statements.governed(statement).kind == K.DECL_STMT:
            message = f"`{directive.name}` must be followed by a statement, not by a declaration."
            raise refuse(directive.pos, message, code="syntax")
        if directive.name in COMPUTE:
            region = Frame(file, directive.pos, this=frame.this, openmp=directive.openmp)
            region.code = statements.governed(statement)
            file.offloaded += [clang.span(statement)] if directive.openmp else []
            if directive.combined:
                lowered = statements.loop(directive, statements.governed(statement), region)
            else:
                lowered = statements.block(statements.governed(statement), region)
            body = (
                lowered if isinstance(lowered, ir.Block) else ir.Block((lowered,), pos=lowered.pos)
            )
        used = routines.from_host(body, file) if body else []
        site = Site(
            self.symbol(),
            directive,
            function.spelling,
            max(last.pos.line, directive.last_line),
            body,
            tuple(file.captures[var] for var in used),
            self._enclosing,
        )
        site = with_shared_captures(site, function, file)
        in_versions = routines.for_versions(site.body, file) if site.body else ()
        site, steps = with_separate_members(site, in_versions)
        site = openmp.settle(site, copy.source.notes)
        placed = self.placed.setdefault(mark, Placed((first + 1, copy.token_at(last.start) + 1)))
        placed.sites.append(site)
        placed.functions.append(function)
        file.unit.sites.append(site)
        return site, steps
