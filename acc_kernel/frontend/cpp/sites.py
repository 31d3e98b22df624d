"""Walk the host code, making a site of each directive that the host executes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from ... import ir
from ...ir.directives import COMPUTE
from ...ir.host import Outline, Steps
from ...ir.program import Capture, Site
from ..cfamily import refusals
from ..cfamily.outline import blocks_of, statement_lines
from ..cfamily.regions import check_jumps
from ..cfamily.sites import DEVICE_ONLY, Sites
from ..cfamily.skeleton import read_statement
from ..outlines import Plain, add_outlines
from . import clang, lambdas, names, outline, routines, statements, types
from .clang import Cursor, K
from .clang_copy import Mark
from .context import File, Frame
from .references import with_shared_captures


@dataclass
class Placed:
    """A directive's sites: one for each instance of the function around it."""

    governed: tuple[int, int]  # its statement, among the tokens
    sites: list[Site] = field(default_factory=list)
    functions: list[Cursor] = field(default_factory=list)


@dataclass
class Host:
    file: File
    sites: Sites
    placed: dict[Mark, Placed] = field(default_factory=dict)
    met: set[Mark] = field(default_factory=set)

    def function(self, function: Cursor) -> None:
        """`function` has directives in it. It may be a variable that holds a lambda."""
        file = self.file
        frame = Frame(file, file.copy.position(function.location.offset), device=False)
        body = function if function.kind == K.VAR_DECL else clang.body_of(function)
        if body is None:
            return
        file.read.append(clang.span(function))
        if function.spelling.startswith("acc_mark"):
            self._at_file_scope(body.children[0], frame)
            return
        if body.kind == K.COMPOUND_STMT:
            check_jumps(read_statement(file.copy.source, file.copy.tokens, self._token(body)))
        before = len(file.unit.sites)
        found = self._outline(function, body)
        if len(file.unit.sites) > before:
            file.unit.outlines.append(found)

    def outline_others(self, declared: Sequence[Cursor], readable: bool, every: bool) -> None:
        """The functions that have no sites. They are not `readable` if clang found errors."""
        file, copy = self.file, self.file.copy
        functions = [each for each in declared if each.kind in clang.FUNCTIONS]
        plain = {}
        for each in functions:
            body = clang.body_of(each) if each.is_definition() else None
            if body is not None and not copy.has_marks(*clang.span(each)):
                last = copy.token_at(copy.origin(body.extent.end.offset - 1))
                words = {token.text for token in copy.tokens[self._token(body) : last]}
                name = each.spelling
                is_clear = readable and name not in plain  # a call names no one overload
                read = partial(self._outline, each, body) if is_clear else partial(Outline, name)
                plain[name] = Plain(words, read)
        foreign = {each.spelling for each in functions if each.get_definition() is None}
        add_outlines(file.unit.outlines, plain, foreign, every)

    def _outline(self, function: Cursor, body: Cursor) -> Outline:
        file, copy = self.file, self.file.copy
        frame = Frame(file, copy.position(function.location.offset), device=False)
        method = lambdas.enclosing(function)[-1]
        if routines.has_object(method) or method.kind in (K.CONSTRUCTOR, K.DESTRUCTOR):
            owner = types.lower(file, method.semantic_parent.type, frame.at)
            this = ir.Var("this", owner, frame.at)
            frame.this, file.captures[this] = ir.ref(this), Capture(this, "*this")
        steps = self._visit(body, function, frame)
        if body.kind != K.COMPOUND_STMT:
            return Outline(function.spelling, steps)
        parameters = [file.variables.get(each.canonical) for each in function.get_arguments()]
        if frame.this is not None:
            parameters.insert(0, this)
        start = self._token(body)
        skeleton = read_statement(copy.source, copy.tokens, start)
        tokens = copy.tokens[start : copy.token_at(skeleton.last.start) + 1]
        lines = tuple(statement_lines(copy.source, skeleton, tokens))
        owned = ((var, each.owner) for var, each in file.captures.items() if each.owner)
        owners = tuple(pair for pair in owned if not isinstance(pair[0].type, ir.Scalar))
        name, blocks = function.spelling, tuple(blocks_of(skeleton))
        return Outline(name, steps, tuple(parameters), frame.at.file, lines, owners, blocks)

    def _token(self, cursor: Cursor) -> int:
        return self.file.copy.token_at(self.file.copy.origin(cursor.extent.start.offset))

    def _at_file_scope(self, statement: Cursor, frame: Frame) -> None:
        mark = frame.mark(statement)
        assert mark
        self.met.add(mark)
        if mark.directive.name != "declare":
            raise refusals.outside_function(mark.directive)
        directive = names.bind(mark, statement, frame)
        self.sites.declare_globals(names.at_file_scope(directive, self.file))

    def _visit(self, statement: Cursor, function: Cursor, frame: Frame) -> Steps:
        def visit(inner: Cursor) -> Steps:
            return self._visit(inner, function, frame)

        mark = frame.mark(statement)
        if mark is None:
            with self.sites.block():
                return outline.steps(statement, frame, visit)
        self.met.add(mark)
        inner = statements.governed(statement) if statement.kind == K.IF_STMT else None
        if mark.directive.name in DEVICE_ONLY:
            return () if inner is None else visit(inner)
        with self.sites.collecting_errors():
            site, before = self._site(mark, statement, function, frame)
            return self.sites.steps(site, before, None if inner is None else partial(visit, inner))
        return ()

    def _site(
        self, mark: Mark, statement: Cursor, function: Cursor, frame: Frame
    ) -> tuple[Site, Steps]:
        file, copy = self.file, self.file.copy
        directive, body = names.bind(mark, statement, frame), None
        first = copy.token_at(mark.pragma.start)
        last = read_statement(copy.source, copy.tokens, first).last
        if statement.kind == K.IF_STMT and statements.governed(statement).kind == K.DECL_STMT:
            raise refusals.before_declaration(directive)
        if directive.name in COMPUTE:
            region = Frame(file, directive.pos, this=frame.this, openmp=directive.openmp)
            region.code, region.construct = statements.governed(statement), directive.name
            file.offloaded += [clang.span(statement)] if directive.openmp else []
            body = statements.region(directive, region.code, region)
        captures = [file.captures[var] for var in routines.from_host(body, file)] if body else []
        site = self.sites.new(directive, function.spelling, last.pos.line, body, captures)
        site = with_shared_captures(site, function, file)
        in_versions = routines.for_versions(site.body, file) if site.body else ()
        site, steps = self.sites.add(site, in_versions)
        placed = self.placed.setdefault(mark, Placed((first + 1, copy.token_at(last.start) + 1)))
        placed.sites.append(site)
        placed.functions.append(function)
        return site, steps
