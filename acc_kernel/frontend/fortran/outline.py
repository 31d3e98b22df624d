"""What a procedure's host statements do to variables, for the warnings about stale data."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Literal

from tree_sitter import Node

from ... import ir
from ...diagnostics import BuildError
from ...ir.host import (
    At,
    Block,
    Choice,
    Invoke,
    Jump,
    Lines,
    Outline,
    Point,
    Repeat,
    Step,
    Steps,
    Use,
)
from . import callees, expressions, inquiries, intrinsics, variables
from .assignments import sides
from .context import Context
from .reader import without_strings
from .scopes import Symbol
from .sites import Walker
from .statements import jump_labels, keyword_of
from .syntax import Arm, Item, child, everything_in, text_of
from .terms import Term, arguments_of, control_of, term_of

Mode = Literal["read", "write", "lend"]
_PLAIN = ("name", "number", "operator", "parentheses")
_GROUP = re.compile(r"/\s*(\w+)\s*/([^/]*)")  # one group of a `namelist` statement


def outline(walker: Walker, item: Item) -> Outline:
    reader = _Outline(walker, Context(walker.program, walker.scope))
    steps = tuple(reader.sequence(item.body[walker.scope.first_action :]))
    for site in reversed(walker.declares):
        steps = (At(site, steps),)
    parameters = tuple(map(reader._var, walker.scope.dummies))
    name, lines, blocks = walker.scope.name.lower(), tuple(reader.lines), reversed(reader.blocks)
    return Outline(name, steps, parameters, item.pos.file, lines, blocks=tuple(blocks))


class _Outline:
    def __init__(self, walker: Walker, cx: Context) -> None:
        self.walker, self.cx = walker, cx
        self.loops: list[str] = []  # the names of the open loops
        self.lines: list[Lines] = []
        self.blocks: list[Block] = []  # each after those inside it

    def sequence(self, items: Sequence[Item]) -> Iterator[Step]:
        done, lines = -1, []
        for item in items:
            if item.row in self.walker.placed and item.row > done:
                site, block, done = self.walker.placed[item.row]
                lines.append((item.pos.line, site.last_line))
                yield At(site, tuple(self.sequence(block)))
            elif item.row > done and item.kind != "directive":
                self._note_lines(item)
                lines.append((item.pos.line, item.last_line))
                yield from self._statement(item)
        if lines:
            rows, first = items[0].source.statements, items[0].row
            opening = Item(items[0].source, None, first - 1, first - 1).last_line if first else 0
            closing = rows[min(items[-1].last_row + 1, len(rows) - 1)].pos.line
            self.blocks.append(Block(opening, tuple(lines), closing))

    def _note_lines(self, item: Item) -> None:
        rows = item.source.statements
        before = Item(item.source, None, item.row - 1, item.row - 1)
        if item.row and (before.pos.file, before.last_line) == item.pos[:2]:
            return
        if any(row.pos.line == item.last_line for row in rows[item.last_row + 1 :][:1]):
            return
        jumps = any(keyword_of(part)[0] in ("exit", "cycle") for part in everything_in([item]))
        self.lines.append(Lines(item.pos.line, item.last_line, True, jumps, self._test(item)))

    def _test(self, item: Item) -> str:
        """The condition of an `if` with no `else`, if it is plain arithmetic on variables."""
        if item.kind != "if_statement" or item.arms[1:] or not (test := item.arms[0].condition()):
            return ""
        parts = term_of(item.source, test).walk()
        plain = all(
            t.kind in _PLAIN or (t.kind == "apply" and t.root().name == "mod") for t in parts
        )
        return text_of(test) if plain else ""

    def _arm(self, arm: Arm) -> Steps:
        scope = self.walker.scopes.get(arm.row, self.cx.scope)
        with self.cx.inside(scope):
            return tuple(self.sequence(arm.body[scope.first_action * (scope.kind == "block") :]))

    def _statement(self, item: Item) -> Iterator[Step]:
        keyword, name = keyword_of(item)
        match item.kind:
            case "assignment_statement":
                left, right = sides(item)
                yield from self._term(right, "read")
                yield from self._term(left, "write")
            case "print_statement" | "write_statement" | "read_statement":
                yield from self._controls(item)
                listed = child(item.tree, "output_item_list", "input_item_list")
                for node in listed.named_children if listed else ():
                    yield from self._node(item, node, "lend" if "read" in item.kind else "read")
                if re.search(r"\b(end|err|eor)\s*=\s*\d", item.statement.text, re.I):
                    yield Jump("goto")
            case "subroutine_call":
                callee = term_of(item.source, item.tree.child_by_field_name("subroutine"))
                yield from self._call(callee, arguments_of(item.source, item.tree))
            case "if_statement":
                yield from self._choice(item, item.arms)
            case "do_loop":
                yield from self._loop(item)
            case "block_construct":
                yield from self._arm(item.arms[0])
            case "stop_statement":
                yield Jump("stop")
            case _ if jump_labels(item):
                yield Jump("goto")
            case _ if keyword in ("exit", "cycle"):
                innermost = not name or self.loops[-1:] == [name]
                yield Jump(
                    "goto" if not innermost else "break" if keyword == "exit" else "continue"
                )
            case _ if keyword == "return":
                yield Jump("return")
            case _:
                yield from self._other(item)

    def _controls(self, item: Item) -> Iterator[Step]:
        """What an I/O statement uses before its list: its unit, its format, or a namelist."""
        for node in item.tree.named_children:
            if node.type in ("output_item_list", "input_item_list"):
                continue
            for name in re.findall(r"[a-zA-Z]\w*(?!\w*\s*=)", without_strings(text_of(node))):
                for member in self._namelist(name.lower()) or [name]:
                    if var := self._var(self.cx.scope.find(member)):
                        yield Use(var, "lend" if "read" in item.kind else "read", item.pos)

    def _namelist(self, group: str) -> list[str]:
        """The members of every namelist of that name in the file."""
        if self.cx.scope.find(group):
            return []
        texts = (row.text.lower() for row in self.walker.program.source.statements)
        groups = (_GROUP.findall(text) for text in texts if text.startswith("namelist"))
        listed = (members for each in groups for name, members in each if name == group)
        return re.findall(r"\w+", " ".join(listed))

    def _other(self, item: Item) -> Iterator[Step]:
        """Whatever it names may change. An associate name is a second way to reach a variable."""
        masked = item.kind in ("where_statement", "forall_statement")
        for part in everything_in([item]) if masked else [item]:
            yield from self._lent(part)
        yield from self._points(item)
        for arm in item.arms:
            scope = self.walker.scopes.get(arm.row, self.cx.scope)
            names = scope.symbols.values() if scope is not self.cx.scope else ()
            yield from (Use(s.var, "write", item.pos) for s in names if s.var)
            selected = tuple(use.var for use in self._lent(item))
            yield from (Point(s.var, selected, item.pos) for s in names if s.var)
        if item.kind == "associate_statement":
            yield from self._arm(item.arms[0])
        elif item.arms and not masked:
            yield Choice(tuple(map(self._arm, item.arms)))

    def _points(self, item: Item) -> Iterator[Point]:
        """A pointer assignment, or a statement that gives its arrays other memory."""
        named = [use.var for use in self._lent(item)]
        if item.kind == "pointer_association_statement" and named:
            is_whole = len(named) == 2 and "(" not in item.statement.text
            yield Point(
                named[0], tuple(named[1:]), item.pos, ir.ref(named[1]) if is_whole else None
            )
        elif item.kind in ("allocate_statement", "deallocate_statement", "nullify_statement"):
            yield from (Point(v, (), item.pos) for v in named if not isinstance(v.type, ir.Scalar))

    def _lent(self, item: Item) -> Iterator[Use]:
        for name in re.findall(r"[a-zA-Z]\w*", without_strings(item.statement.text)):
            if var := self._var(self.cx.scope.find(name)):
                yield Use(var, "lend", item.pos)

    def _choice(self, item: Item, arms: Sequence[Arm]) -> Iterator[Step]:
        if arms and arms[0].condition():
            yield from self._node(item, arms[0].condition(), "read")
            yield Choice((self._arm(arms[0]), tuple(self._choice(item, arms[1:]))))
        elif arms:
            yield from self._arm(arms[0])

    def _loop(self, item: Item) -> Iterator[Step]:
        head = child(item.tree, "do_statement")
        assert head
        self.loops.append(item.name)
        body = self._arm(item.arms[0])
        self.loops.pop()
        if control := child(head, "loop_control_expression"):
            name, span = control_of(item.source, control)
            yield from self._counted(name, span, body, item.last_line)
            return
        if clause := child(head, "while_statement"):
            body = (*self._node(item, clause.named_children[0], "read"), *body)
        elif child(head, "concurrent_statement"):
            body = (*self._lent(item), *body)
        yield Repeat(body, pos=item.pos, last_line=item.last_line)

    def _counted(self, name: str, span: Term, body: Steps, last_line: int) -> Iterator[Step]:
        yield from self._term(span, "read")
        var = self._var(self.cx.scope.find(name))
        first, last = (self._integer(bound) for bound in span.args[:2])
        change = (Use(var, "write", span.pos),) if var else ()
        yield from change
        if var and first and last and not span.args[2]:
            yield Repeat(body, var, first, last, span.pos, last_line)
        else:
            yield Repeat(body + change, pos=span.pos, last_line=last_line)

    def _node(self, item: Item, node: Node | None, mode: Mode) -> Iterator[Step]:
        return self._term(term_of(item.source, node), mode)

    def _term(self, term: Term, mode: Mode) -> Iterator[Step]:
        if term.kind == "repeat":
            body = tuple(step for part in term.args[1:] for step in self._term(part, mode))
            yield from self._counted(term.text, term.args[0], body, term.pos.line)
        elif term.kind not in ("name", "apply", "part") or term.root().kind != "name":
            for part in term.args:
                yield from self._term(part, mode if term.kind == "keyword" else "read")
        elif term.kind == "apply" and term.args[0].kind == "name" and not self._is_array(term):
            yield from self._call(term.args[0], term.args[1:])
        else:
            yield from self._designator(term, mode)

    def _is_array(self, term: Term) -> bool:
        symbol = self.cx.scope.find(term.root().text)
        return symbol is not None and bool(symbol.dims)

    def _call(self, callee: Term, args: Sequence[Term]) -> Iterator[Step]:
        symbol = self.cx.scope.named_by(callee)
        is_own = callee.kind != "name" or bool(symbol and symbol.is_procedure)
        if not is_own and callee.name in inquiries.NAMES:
            return
        is_intrinsic = not is_own and intrinsics.exists(callee.name, True)
        for arg in [callee.args[0], *args] if callee.kind == "part" else args:
            yield from self._term(arg, "read" if is_intrinsic else "lend")
        if is_own or not (is_intrinsic or callee.name in intrinsics.HOST_ONLY):
            host = symbol.procedure.parent if symbol and symbol.procedure else None
            internal = host is not None and host.kind != "module"
            unresolved = callee.name, () if callee.kind == "part" else args
            name, given = callees.resolved(self.cx, callee, args) or unresolved
            yield Invoke(name, callee.pos, internal, tuple(map(self._argument, given)))

    def _argument(self, term: Term) -> ir.Expr | None:
        var = self._var(self.cx.scope.named_by(term))
        return ir.ref(var) if var else None

    def _designator(self, term: Term, mode: Mode) -> Iterator[Step]:
        """A section is shown as loops over its elements."""
        members: list[str] = []
        given: Sequence[Term] = ()
        part = term
        while part.kind != "name":
            if part.kind == "part":
                members.insert(0, part.text)
            else:
                yield from (step for arg in part.args[1:] for step in self._term(arg, "read"))
                given = given if members or given else part.args[1:]
            part = part.args[0]
        symbol = self.cx.scope.find(part.text)
        if symbol and symbol.has("equivalence"):
            shared = (s for s in symbol.scope.symbols.values() if s.has("equivalence"))
            yield from (Use(var, "lend", term.pos) for var in map(self._var, shared) if var)
            return
        var = self._var(symbol)
        if var is None:
            return
        if all(t.kind == "range" and not any(t.args) for t in given) and not members:
            given = ()
        sweeps = [self._sweep(subscript) for subscript in given]
        subscripts = tuple(
            ir.ref(sweep.var) if sweep and sweep.var else self._integer(subscript)
            for sweep, subscript in zip(sweeps, given, strict=True)
        )
        step: Step = Use(var, mode, term.pos, tuple(members), subscripts)
        for sweep in filter(None, sweeps):
            step = replace(sweep, body=(step,))
        yield step

    def _sweep(self, subscript: Term) -> Repeat | None:
        if subscript.kind != "range" or subscript.args[2]:
            return None
        first, last = map(self._integer, subscript.args[:2])
        return (
            Repeat((), ir.Var("i", ir.INT, synthetic=True), first, last) if first and last else None
        )

    def _integer(self, term: Term) -> ir.Expr | None:
        """Only plain arithmetic is lowered, since a call would ask for a device routine."""
        for part in term.walk():
            symbol = self.cx.scope.named_by(part)
            is_derived = symbol and symbol.spec and symbol.spec.name
            if part.kind not in _PLAIN or is_derived or (part.kind == "name" and not symbol):
                return None
        with suppress(BuildError), self.cx.nested():
            return expressions.integer(self.cx, term)
        return None

    def _var(self, symbol: Symbol | None) -> ir.Var | None:
        if symbol and not (symbol.is_procedure or symbol.formals or symbol.has("parameter")):
            with suppress(BuildError):
                return variables.host_variable(self.cx, symbol)
        return None
