"""Statements as C++, for one thread or for a team that runs them together.

A team's threads all run whatever only computes private scalars. Anything else is left to the
first thread, between barriers, and the scalars that it changed are sent to the others.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby

from ... import ir
from ...analysis.effects import root_of
from ...ir.loops import all_statements, crossings
from ...ir.trips import trips_of
from ...schedule.linking import identity
from ...schedule.loops import is_straight, is_unrolled
from ...schedule.memory import can_write_twice
from ...schedule.wording import subject_of
from ..expressions import Binding
from ..types import elements_in, flat
from . import addresses, atomics, batches, nests
from .alignment import if_aligned, widely_loaded
from .function import Function
from .lengths import longest
from .privates import Private, Reductions


class Statements(Function):
    body: ir.Block  # the whole function's
    result: ir.Type = ir.VOID
    reductions: Reductions

    @cached_property
    def _jumps(self) -> bool:
        """C++ lets no jump pass a declaration that has a value."""
        return any(isinstance(s, ir.Label | ir.Case) for s in all_statements(self.body))

    def block(self, block: ir.Block) -> None:
        """Writes the block's statements, with no braces around them."""
        if not self.together:
            for statement in block.body:
                self.statement(statement, block)
        elif self._is_for_one(block):
            self._by_one([block], block)
        else:
            for for_one, run in groupby(block.body, self._is_for_one):
                if for_one:
                    self._by_one(list(run), block)
                else:
                    for statement in run:
                        self.statement(statement, block)

    def _changes_memory(self, node: ir.Node) -> bool:
        done = self.effects(node)
        return bool(done.external or done.writes_through or any(map(self.is_shared, done.writes)))

    def _is_for_one(self, statement: ir.Stmt) -> bool:
        if isinstance(statement, ir.Declare) or self.traffic(statement).shares_work:
            return False
        return self._changes_memory(statement) and not crossings(statement, self.body)

    def _copies_written(self, nodes: Sequence[ir.Node]) -> list[str]:
        written = {identity(var) for node in nodes for var in self.effects(node).writes}
        members = {
            m for node in nodes for m in ir.find(node, ir.Member) if root_of(m)[0] in written
        }
        bindings = (self.bindings.get(key) for key in (*written, *members))
        return sorted(binding.text for binding in bindings if binding and not binding.shared)

    def _by_one(self, statements: Sequence[ir.Stmt], scope: ir.Block) -> None:
        self.pos = statements[0].pos if statements[0].pos.line else self.pos
        with self.alone():
            for statement in statements:
                self.block(scope) if statement is scope else self.statement(statement, scope)
        for name in self._copies_written(statements):
            self.line(f"acc::broadcast({self.team}, {name});")

    def evaluated(self, expr: ir.Expr, text: str) -> str:
        """`text`, which is `expr`'s, with its side effects made once for the team."""
        if not self.together or self.traffic(expr).shares_work or not self._changes_memory(expr):
            return text
        changed = "".join(f", {name}" for name in self._copies_written([expr]))
        return f"acc::once({self.team}, [&] {{ return {text}; }}{changed})"

    def _test(self, expr: ir.Expr) -> str:
        return self.evaluated(expr, self.condition(expr))

    def statement(self, statement: ir.Stmt, scope: ir.Block) -> None:
        self.pos = statement.pos if statement.pos.line else self.pos
        match statement:
            case ir.Eval() if statement in self.pooled:
                atomics.write(self, self.pooled[statement])
            case ir.Block():
                with self.braces():
                    self.block(statement)
            case ir.Declare():
                self._declare(statement, scope)
            case ir.Eval(expr) if self.together and self.traffic(expr).shares_work:
                self._team_call(expr)
            case ir.Eval(expr):
                self.line(f"{self.effect(expr)};")
            case ir.If(test, then, otherwise):
                with self.braces(f"if ({self._test(test)})"):
                    self.block(then)
                if otherwise:
                    with self.braces("else"):
                        self.block(otherwise)
            case ir.Loop() if (nest := self.schedules.nests.get(statement)) and nest.levels:
                nests.write(self, nest)
            case ir.Loop():
                self._sequential(statement)
            case ir.While():
                self._while(statement)
            case ir.Switch(value, body):
                with self.braces(f"switch ({self._test(value)})"):
                    self.block(body)
            case ir.Case(value):
                self.line(
                    "default:;" if value is None else f"case {self.value(ir.integer(value))}:;"
                )
            case ir.Label(name):
                self.line(f"acc_label_{name}:;")
            case ir.Goto(name):
                self.line(f"goto acc_label_{name};")
            case ir.Break() | ir.Continue():
                self.line(f"{type(statement).__name__.lower()};")
            case ir.Return(value):
                self._return(value)
            case ir.Atomic():
                atomics.write(self, statement)

    def _return(self, value: ir.Expr | None) -> None:
        if value is None:
            self.line("return;" if self.result == ir.VOID else "return {};")
        elif self.result == ir.VOID:
            self.block(ir.Block((ir.Eval(value), ir.Return())))
        else:
            self.line(f"return {self.evaluated(value, self.stored(value, self.result))};")

    def _team_call(self, expr: ir.Expr) -> None:
        """All threads make the call, and one stores its result."""
        if not isinstance(expr, ir.Assign) or self.traffic(expr.target).shares_work:
            self.line(f"{self.effect(expr)};")
            return
        held = ir.Var("result", expr.value.type)
        with self.braces():
            self.bindings[held] = self.variable(held.name, held.type, shared=False)
            self.line(f"{self.bindings[held].text} = {self.value(expr.value)};")
            store = ir.Assign(expr.target, ir.ref(held), expr.op, type=expr.type)
            self.block(ir.Block((ir.Eval(store),)))

    def _declare(self, declaration: ir.Declare, scope: ir.Block) -> None:
        var, init = declaration.var, declaration.init
        if var.by_reference and init is not None:
            pointer = self.variable(var.name, ir.Pointer(flat(var.type)), shared=False).text
            if root_of(init)[0] is None and not isinstance(init, ir.Index | ir.Member):
                held = ir.Var(var.name, var.type)
                self._declare(ir.Declare(held, init), scope)
                init = ir.ref(held)
            self.line(f"{pointer} = {self.evaluated_address(init, var.type)};")
            self.bind(
                var, pointer if isinstance(var.type, ir.Array) else f"(*{pointer})", shared=True
            )
            return
        if var.constant and isinstance(init, ir.Aggregate) and init.type == var.type:
            if table := self.table(init):
                self.bind(var, table, shared=self.together)
                return
        shared = self.needs_sharing(var, scope)
        if init and not (shared or self._jumps or self.together or isinstance(var.type, ir.Array)):
            self.bind(var, name := self.fresh(var.name))
            self.line(f"{self.types.name(var.type)} {name} = {self.stored(init, var.type)};")
            return
        if not isinstance(var.type, ir.Array):
            binding = self.variable(var.name, var.type, shared)
        elif init is None and self.can_spread(var, self.body):
            binding = self.own_array(var, var.name, self._room_for(declaration))
        else:
            binding = self.array(var.name, flat(var.type), self._room_for(declaration))
        self.bindings[identity(var)] = binding
        if init is None:
            return
        if isinstance(var.type, ir.Array):
            with self.alone():
                self.line(f"acc::memset({binding.text}, 0, {self.bytes_of(var.type)});")
                for step in self.initialization(binding.text, var.type, init):
                    self.line(step)
        elif isinstance(init, ir.MakeView) and not shared and not ir.assigns_or_calls(init):
            # Making a view writes nothing through it, so each thread can make its own.
            self.line(f"{binding.text} = {self.stored(init, var.type)};")
        else:
            self.block(ir.Block((ir.assign(ir.ref(var), init, declaration.pos),)))

    def _room_for(self, array: ir.Declare) -> ir.Expr:
        """The elements to provide: more than it has, if the launcher can work out only that."""
        length = elements_in(array.var.type) or ir.integer(0)
        if self.host and not self.host.value(length):
            return self.host.value(longest(array, self.body, self.effects)) or length
        return length

    def evaluated_address(self, place: ir.Expr, type: ir.Type) -> str:
        text = self.pointer_to(place, type)
        return self.evaluated(place, text) if ir.assigns_or_calls(place) else text

    def _sequential(self, loop: ir.Loop) -> None:
        """A thread's long loop over structs gets a second version, with wide loads."""
        is_own = self.is_tuned and not (self.together or self._jumps or is_straight(loop))
        arrays = widely_loaded(self, loop) if is_own else {}
        if not (arrays and can_write_twice(ir.Block((loop,)), self.schedules.nests)):
            self._loop(loop)
            return
        with self.scope():
            with if_aligned(self, arrays):
                self._loop(loop)
            with self.braces("else"):
                self._loop(loop)

    def _loop(self, loop: ir.Loop) -> None:
        nest = self.schedules.nests.get(loop)
        shared = not loop.declares and self.is_shared(loop.var)
        unbound = identity(loop.var) not in self.bindings
        own = loop.declares or unbound or (nest and not nest.finals) or (shared and self.together)
        if nest:
            self.comment(f"{subject_of(nest.loops)}: seq")
        with self.braces():
            outer = self.bindings.get(identity(loop.var))
            start = self.evaluated(loop.start, self.stored(loop.start, loop.var.type))
            batch = self.schedules.batches.get(loop)
            if batch and self.is_tuned and not (self.together or self._jumps or shared):
                start = batches.write(self, loop, batch, start)
            counter = self.counter(loop) if own else outer
            assert counter is not None
            head = self.loop_head(loop, counter, start)
            for copy in nest.copies if nest else ():
                Private(self, copy, loop.body).bind()
            kept = outer if own and shared and (not nest or nest.finals) else None
            # Along a long loop, the CUDA compiler does better by stepping each address itself.
            splits = self.splits_addresses
            self.splits_addresses &= is_unrolled(loop)
            with self.braces(head):
                self._publish(kept, counter)
                self.block(loop.body)
            self.splits_addresses = splits
            self._publish(kept, counter)

    def counter(self, loop: ir.Loop) -> Binding:
        """A new variable for a sequential loop."""
        binding = self.variable(loop.var.name, loop.var.type, shared=False)
        ends = [ir.constant_of(loop.start), ir.constant_of(loop.stop)]
        is_near = all(end is not None and abs(end) <= addresses.MOST_COUNT for end in ends)
        if is_near and is_unrolled(loop) and loop.var.type in (ir.INT, ir.LONG):
            return binding._replace(origin=(ir.integer(0), ir.ref(loop.var)))
        return binding

    def _publish(self, original: Binding | None, counter: Binding) -> None:
        if original:
            with self.alone():
                self.line(f"{original.text} = {counter.text};")

    def loop_head(self, loop: ir.Loop, counter: Binding, start: str) -> str:
        """`for (...)`. It binds the loop's variable, once a Fortran loop's bounds are evaluated."""
        name, by = counter.text, ir.constant_of(loop.step)
        if loop.compare != "do":
            self.bindings[identity(loop.var)] = counter
            stop, step = (self.evaluated(e, self.operand(e)) for e in (loop.stop, loop.step))
            nears_bound = by is not None and (0 < by < 2**31) == (loop.compare[0] == "<")
            tested = (
                name if nears_bound or not _is_unsigned(loop.var.type) else f"acc::opaque({name})"
            )
            return f"for ({name} = {start}; {tested} {loop.compare} {stop}; {name} += {step})"
        fixed = []
        for word, text in (("first", start), ("last", loop.stop), ("step", loop.step)):
            var = ir.Var(f"{loop.var.name}_{word}", loop.var.type)
            if not isinstance(text, str) and ir.constant_of(text) is not None:
                fixed.append(text)
                continue
            value = text if isinstance(text, str) else self.evaluated(text, self.value(text))
            self.bindings[var] = self.variable(var.name, var.type, shared=False)
            self.line(f"{self.bindings[var].text} = {value};")
            fixed.append(ir.ref(var))
        self.bindings[identity(loop.var)] = counter
        first, last, step = map(self.operand, fixed)
        if by is not None and ir.align_of(loop.var.type) >= 4:
            return (
                f"for ({name} = {first}; {name} {'<=' if by > 0 else '>='} {last}; {name} += "
                f"{step})"
            )
        trips = self.value(
            trips_of(ir.Loop(loop.var, fixed[0], "do", fixed[1], fixed[2], loop.body))
        )
        left = self.fresh("left")
        self.line(f"acc::Long {left} = {trips};")
        return f"for ({name} = {first}; {left} > 0; {left}--, {name} += {step})"

    def _while(self, loop: ir.While) -> None:
        test = self._test(_wrapping(loop.condition))
        step = ""
        if loop.step:
            step = self.evaluated(loop.step, f"(void)({self.effect(loop.step)}), 0")
        if loop.test_first:
            with self.braces(f"for (; {test}; {step})" if step else f"while ({test})"):
                self.block(loop.body)
        else:
            with self.braces("do", f" while ({f'({step}), ' if step else ''}{test});"):
                self.block(loop.body)


def _is_unsigned(type: ir.Type) -> bool:
    return isinstance(type, ir.Scalar) and type.kind == "uint" and type.size >= 4


def _wrapping(test: ir.Expr) -> ir.Expr:
    """NVRTC 13.0 makes one trip of `for (size_t i = n; i <= n; i--)`, unless it cannot see `i`."""
    match test:
        case ir.Binary("<" | "<=" | ">" | ">="):
            return ir.map_children(test, _opaque)
        case ir.Binary("&&" | "||") | ir.Unary("!") | ir.Cast():
            return ir.map_children(test, _wrapping)
    return test


def _opaque(operand: ir.Expr) -> ir.Expr:
    if not _is_unsigned(operand.type) or isinstance(operand, ir.Const):
        return operand
    return ir.Intrinsic("opaque", (operand,), type=operand.type, pos=operand.pos)
