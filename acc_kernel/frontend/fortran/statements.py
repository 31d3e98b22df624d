"""Lower the statements of a compute region or of a routine."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from itertools import count

from tree_sitter import Node

from ... import ir
from ...diagnostics import refuse
from ...ir.directives import Clause, Directive, Operand
from ...ir.reductions import FROM_FORTRAN
from .. import openmp
from ..atomics import make_atomic
from ..openmp.clauses import with_more
from . import (
    allocations,
    assignments,
    calls,
    expressions,
    foralls,
    markers,
    pointers,
    printing,
    strings,
)
from .arithmetic import binary, cast, family
from .context import Context, Frame
from .declarations import declare_unit
from .locality import declared_local, scratch_arrays
from .overlap import held_if_changed
from .scopes import Symbol
from .syntax import Arm, Item, child, children, everything_in, text_of, word
from .terms import Term, arguments_of, control_of, term_of
from .values import ONE, ZERO, Elements

_TRUE = ir.Const(1, type=ir.BOOL)
_SELECTOR = "acc__selector"
_INERT = frozenset(("format_statement", "data_statement"))


def jump_labels(item: Item) -> list[int]:
    """The labels to which a statement may branch."""
    if item.kind not in ("keyword_statement", "arithmetic_if_statement"):
        return []
    return [int(word(label)) for label in children(item.tree, "statement_label_reference")]


def keyword_of(item: Item) -> tuple[str, str]:
    """Give the keyword of `exit`, `cycle` and the like, and the construct that it names."""
    if item.kind != "keyword_statement":
        return "", ""
    return item.tree.children[0].type, word(child(item.tree, "identifier"))


def associations(item: Item) -> Iterator[tuple[str, Term]]:
    for pair in item.tree.named_children[int(bool(item.name))].named_children:
        selector = pair.child_by_field_name("selector")
        yield text_of(pair.child_by_field_name("name")), term_of(item.source, selector)


def _without_private(directive: Directive, indices: Sequence[ir.Var]) -> Directive:
    """Nothing can change an outer loop's index, so a private copy could only lose its value."""
    if not indices:
        return directive
    return directive.map_operands(lambda o: None if o.var in indices else o, "private")


@dataclass
class _Open:
    """A construct that `exit` or `cycle` may name, with the labels made for them."""

    name: str
    is_loop: bool
    labels: dict[str, str] = field(default_factory=dict)


class Body:
    def __init__(self, cx: Context, items: Sequence[Item], is_routine: bool = False) -> None:
        self.cx, self.items, self.is_routine = cx, items, is_routine
        self.open: list[_Open] = []
        self.indices: list[ir.Var] = []  # of the open loops
        self.allocated: list[set[Symbol]] = []  # by each open sequence of statements
        self.is_in_shared_loop = False
        self.numbers = count(1)
        inside = list(everything_in(items))
        self.labels = {item.statement.label for item in inside}
        self.targets = {label for item in inside for label in jump_labels(item)}

    def lower(self, directive: Directive | None = None) -> None:
        """`directive` is a combined construct, whose loop is the first statement."""
        if directive:
            self._statement(next(item for item in self.items if item.node), directive)
        else:
            self._sequence(self.items)

    def _block(self, items: Sequence[Item]) -> ir.Block:
        pos = self.cx.pos
        with self.cx.nested() as body:
            self._sequence(items)
        return ir.Block(tuple(body), pos=pos)

    def _sequence(self, items: Sequence[Item]) -> None:
        items = [item for item in items if not self.cx.program.markers.is_for_threads(item)]
        index = 0
        self.allocated.append(set())
        while index < len(items):
            directive = self.cx.program.markers.read(items[index], on_device=True)
            if directive:
                index = self._directive(directive, items, index)
            else:
                self._statement(items[index])
                index += 1
        allocations.forget(self.cx, self.allocated.pop())

    def _directive(self, directive: Directive, items: Sequence[Item], index: int) -> int:
        cx, found = self.cx, self.cx.program.markers
        match directive.name:
            case "routine" | "declare" | "declare target" if self.is_routine:
                return index + 1
            case "loop":
                after = found.after_loop(items, index, directive)
                loop = next(item for item in items[index:] if item.node)
                self._statement(loop, markers.bind(cx, directive))
            case "cache":
                after = index + 1
                cx.emit(ir.Cache(markers.bind(cx, directive), pos=directive.pos))
            case "atomic":
                after = index + (3 if directive.get("capture") else 2)
                parts = [self._block([item]).body for item in items[index + 1 : after]]
                # What comes ahead of an assignment, such as a `sum`, is not part of the access.
                cx.emit(*(early for part in parts for early in part[:-1]))
                cx.emit(make_atomic(directive, tuple(part[-1] for part in parts if part)))
                end = found.read(items[after], on_device=True) if after < len(items) else None
                after += end is not None and end.name == "end atomic"
            case "block":
                after = found.after_block(items, index, directive, on_device=True)
                bound = markers.bind(cx, directive)
                cx.emit(openmp.enclose(bound, self._block(items[index + 1 : after - 1]).body))
            case "barrier":
                after = index + 1
                cx.emit(openmp.enclose(directive, ()))
            case "end loop" if index and items[index - 1].kind == "do_loop":
                after = index + 1
                found.note_end_loop(items[index])
            case name:
                problem = "closes nothing" if name.startswith("end") else "cannot be in device code"
                raise refuse(directive.pos, f"This `{name}` {problem}.", code="syntax")
        return after

    def _statement(self, item: Item, directive: Directive | None = None) -> None:
        cx = self.cx
        if item.kind == "directive" or item.kind in _INERT:
            return
        item.check_readable()
        cx.pos, cx.last_line = item.pos, item.last_line
        if item.statement.label in self.targets:
            cx.emit(ir.Label(f"label_{item.statement.label}", pos=item.pos))
        with self._construct(item):
            match item.kind:
                case "assignment_statement":
                    assignments.assignment(cx, item)
                case "where_statement":
                    assignments.where(cx, item)
                case "forall_statement":
                    foralls.forall(cx, item)
                case "do_loop":
                    self._loop(item, directive)
                case "if_statement":
                    self._choice(item, item.arms, None)
                case "select_case_statement":
                    self._select(item)
                case "subroutine_call":
                    self._call(item)
                case "pointer_association_statement":
                    pointers.point(cx, *(term_of(item.source, n) for n in item.tree.named_children))
                case "nullify_statement":
                    for node in item.tree.named_children:
                        pointers.point(cx, term_of(item.source, node), None)
                case "allocate_statement" | "deallocate_statement":
                    allocations.statement(cx, item, self.allocated[-1])
                case "associate_statement":
                    self._associate(item)
                case "block_construct":
                    self._inner_block(item)
                case "keyword_statement" | "arithmetic_if_statement":
                    self._jump(item)
                case "stop_statement":
                    cx.fail(item.statement.text)
                case "print_statement" | "write_statement":
                    printing.output(cx, item)
                case _:
                    name = re.split(r"\s*\(", item.statement.text)[0].lower()
                    raise cx.refuse(
                        f"`{name}` cannot run on the device. Move it out of the region."
                    )

    def _scalar(self, item: Item, node: Node | None) -> ir.Expr:
        return expressions.scalar(self.cx, term_of(item.source, node))

    @contextmanager
    def _construct(self, item: Item) -> Iterator[None]:
        self.open.append(_Open(item.name, item.kind == "do_loop"))
        yield
        if label := self.open.pop().labels.get("exit"):
            self.cx.emit(ir.Label(label, pos=item.pos))

    def _select(self, item: Item) -> None:
        cx, node = self.cx, child(item.tree, "selector")
        assert node
        selector, names = strings.padded(cx, term_of(item.source, node.named_children[0])), {}
        if not strings.is_hosts(cx, selector):
            names[_SELECTOR] = cx.hold(expressions.scalar(cx, selector), "selector")
            selector = Term("name", _SELECTOR, (), selector.pos)
        arms = sorted(item.arms[1:], key=lambda arm: bool(child(arm.head, "default")))
        with cx.naming(dict(names)):
            self._choice(item, arms, selector)

    def _choice(self, item: Item, arms: Sequence[Arm], selector: Term | None) -> None:
        """`if` and `select case`. An `else if` may need statements ahead of its test."""
        if not arms:
            return
        cx, arm = self.cx, arms[0]
        pos = cx.pos = item.source.statements[arm.row].pos
        if cases := child(arm.head, "case_value_range_list"):
            assert selector
            terms = (term_of(item.source, node) for node in cases.named_children)
            tests = [self._matches(selector, term) for term in terms]
            test = reduce(lambda a, b: binary(cx, ".or.", a, b), tests)
        elif arm.condition():
            test = self._scalar(item, arm.condition())
        else:
            self._sequence(arm.body)
            return
        then = self._block(arm.body)
        with cx.nested() as rest:
            self._choice(item, arms[1:], selector)
        cx.emit(ir.If(test, then, cx.block(rest) if rest else None, pos=pos))

    def _matches(self, selector: Term, case: Term) -> ir.Expr:
        cx = self.cx
        if case.kind != "range":
            is_logical = family(expressions.scalar(cx, case).type) == "logical"
            ends = [(".eqv." if is_logical else "==", case)]
        else:
            ends = [(op, end) for op, end in zip((">=", "<="), case.args, strict=False) if end]
        terms = (Term("operator", op, (selector, end), case.pos) for op, end in ends)
        tests = [expressions.scalar(cx, term) for term in terms]
        return reduce(lambda a, b: binary(cx, ".and.", a, b), tests or [_TRUE])

    def _loop_body(self, item: Item) -> ir.Block:
        loop = self.open[-1]
        body = self._block(item.body)
        if label := loop.labels.get("cycle"):
            return replace(body, body=(body, ir.Label(label, pos=item.pos)))
        return body

    @contextmanager
    def _under(self, directive: Directive | None) -> Iterator[None]:
        outer, self.is_in_shared_loop = self.is_in_shared_loop, bool(directive)
        self.is_in_shared_loop |= outer
        yield
        self.is_in_shared_loop = outer

    def _may_hold_bounds(self) -> bool:
        """A loop within a shared one must stay directly within it, as for `collapse`."""
        return not (self.is_in_shared_loop or self.is_routine)

    def _loop(self, item: Item, directive: Directive | None) -> None:
        cx, head = self.cx, child(item.tree, "do_statement")
        assert head
        if control := child(head, "loop_control_expression"):
            name, span = control_of(item.source, control)
            index = assignments.assignable(cx, Term("name", name, (), span.pos))
            if not isinstance(index, ir.Ref) or family(index.type) != "int":
                message = f"In device code, the loop variable `{name}` must be a plain integer."
                raise cx.refuse(message, name)
            first, last, step = (
                cast(expressions.integer(cx, term) if term else ONE, index.type)
                for term in span.args
            )
            directive = directive and _without_private(directive, self.indices)
            self.indices.append(index.var)
            with self._under(directive):
                body = self._loop_body(item)
            self.indices.pop()
            cx.pos = item.pos
            if self._may_hold_bounds():
                first, last, step = held_if_changed(cx, (first, last, step), body.body)
            loop = ir.Loop(index.var, first, "do", last, step, body, pos=item.pos)
            cx.emit(replace(loop, directive=directive, last_line=item.last_line))
        elif concurrent := child(head, "concurrent_statement"):
            self._concurrent(item, concurrent, directive)
        elif directive:
            message = "A `loop` directive needs a counted loop, such as `do i = 1, n`."
            raise refuse(directive.pos, message, code="syntax")
        else:
            clause = child(head, "while_statement")
            with cx.nested() as prelude:
                test = self._scalar(item, clause.named_children[0]) if clause else _TRUE
            body = self._loop_body(item)
            if prelude:
                leave = ir.If(
                    ir.Unary("!", test, type=ir.BOOL), cx.block([ir.Break()]), pos=item.pos
                )
                test, body = _TRUE, cx.block([*prelude, leave, body])
            cx.emit(ir.While(test, body, pos=item.pos))

    def _concurrent(self, item: Item, node: Node, directive: Directive | None) -> None:
        """Lower `do concurrent`. Its locality specifiers become `loop` clauses or variables."""
        cx = self.cx
        header = foralls.header_of(cx, item, node.named_children[0], "")
        if directive and directive.implied:
            header = header.in_memory_order(cx, item.body)
        clauses, copies = [], [(name, False) for name in scratch_arrays(cx.scope, item)]
        copies += declared_local(node)
        for locality in children(node, "concurrent_locality"):
            names = [text_of(name) for name in children(locality, "identifier")]
            if word(locality).startswith("reduce"):
                op = word(locality)[len("reduce(") :].partition(":")[0]
                operands = tuple(Operand(n, n.lower(), n, item.pos) for n in names if n != op)
                clauses.append(
                    Clause("reduction", item.pos, (), operands, (FROM_FORTRAN.get(op, op),))
                )
        if clauses:
            made = markers.bind(cx, Directive("loop", item.pos, "loop", tuple(clauses)))
            directive = with_more(directive, *made.clauses) if directive else made
        with header.loops(cx, {}, self._may_hold_bounds()), self._under(directive):
            with cx.naming({name: assignments.local_copy(cx, name, full) for name, full in copies}):
                cx.emit(*self._loop_body(item).body)
        outermost = cx.out[-1]
        assert isinstance(outermost, ir.Loop)
        cx.out[-1] = replace(outermost, directive=directive)

    def _call(self, item: Item) -> None:
        callee = term_of(item.source, item.tree.child_by_field_name("subroutine"))
        args = arguments_of(item.source, item.tree)
        if callee.kind == "name":
            calls.call_named(self.cx, callee, args, is_function=False)
        else:
            calls.call_bound(self.cx, callee, expressions.value(self.cx, callee.args[0]), args)

    def _associate(self, item: Item) -> None:
        cx, values = self.cx, {}
        for name, selector in associations(item):
            cx.freezing = selector.root().kind == "name"
            value = expressions.value(cx, selector)
            cx.freezing = False
            symbol = cx.scope.named_by(selector.root())
            if not symbol or symbol.is_procedure:
                value = cx.copy_of(value) if isinstance(value, Elements) else cx.hold(value, name)
            values[name] = value
        with cx.naming(values):
            self._sequence(item.body)

    def _inner_block(self, item: Item) -> None:
        cx = self.cx
        scope = declare_unit(cx.scope.inner("block", item=item))
        frame = Frame(scope, cx.frame)
        with cx.inside(scope, frame):
            body = self._block(item.body[scope.first_action :])
        cx.emit(replace(body, body=(*frame.prologue, *body.body)))

    def _jump(self, item: Item) -> None:
        cx, labels = self.cx, jump_labels(item)
        keyword, name = keyword_of(item)
        gotos = [ir.Goto(f"label_{label}", pos=item.pos) for label in labels]
        leaves = "A branch cannot leave a compute region. Set a flag, and test it afterwards."
        if not set(labels) <= self.labels or (keyword == "return" and not self.is_routine):
            raise cx.invalid(leaves)
        if keyword == "return":
            cx.emit(ir.Return(pos=item.pos))
        elif keyword in ("exit", "cycle"):
            loops = [o for o in self.open if o.is_loop]
            named = [o for o in self.open if o.name == name] if name else loops
            if not named:
                raise cx.invalid(leaves)
            # One `do concurrent` is several loops, but only `cycle` may name it.
            if loops and named[-1] is loops[-1]:
                cx.emit((ir.Break if keyword == "exit" else ir.Continue)(pos=item.pos))
            else:
                label = named[-1].labels.setdefault(keyword, f"{keyword}_{next(self.numbers)}")
                cx.emit(ir.Goto(label, pos=item.pos))
        elif gotos and (chooser := [n for n in item.tree.named_children if "label" not in n.type]):
            chosen = cx.hold(self._scalar(item, chooser[0]))
            ops = ["=="] * len(gotos) if keyword else ["<", "==", ">"]
            for number, (op, goto) in enumerate(zip(ops, gotos, strict=True), 1):
                test = binary(cx, op, chosen, ir.integer(number) if keyword else ZERO)
                cx.emit(ir.If(test, cx.block([goto]), pos=item.pos))
        else:
            cx.emit(*gotos)
