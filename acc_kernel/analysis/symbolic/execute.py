"""Statements, run once on symbolic values.

Index temporaries and local pointers are thereby replaced by what they stand for, and calls by what
the routine does. A loop's body is run once, for any iteration: the scalars that it changes are
unknown at its start. In

    for (i = 0; i < n; i++) { double *row = a + i * m; if (i > 0) row[k] = 0; }

the store becomes one `Access`: a write of element `i*m + k` of what `a` points to, inside the
`LoopScope` whose counter goes from 0 to `n-1`, under the condition `i - 1 >= 0`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field

from ... import ir
from ...diagnostics import Pos
from ...ir.directives import Directive
from ..effects import Effects, EffectTable, holds_address
from ..origins import Origins
from .accesses import Access, LoopScope, Opaque, is_scalar
from .counting import covered_loops, directives_over, only_advances, steps_of
from .evaluate import Evaluator
from .places import ANYWHERE, START, WILD, Place
from .poly import Poly, new_atom, poly
from .reductions import accumulation, atomic_operator, why_ordered
from .state import Address, State, Value

# The statements of called routines that are followed for one call in the region. Past that, a
# routine's summary stands in for it, so that the cost stays in step with the program's size.
_CALL_BUDGET = 300
_DEEPEST_CALL = 12  # each call that is followed takes several of Python's own frames


@dataclass
class _Exit:
    """A place that jumps go to, and the states in which they do."""

    depth: int
    states: list[State] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)


class Collector(Evaluator):
    """One run of `body`, which is over once this is made. `accesses` has what it did."""

    def __init__(
        self,
        body: ir.Block,
        effects: EffectTable,
        fortran: bool,
        written: Sequence[Access],
        origins: Origins,
        aliased: Set[ir.Var],
    ) -> None:
        super().__init__(effects(body), effects, fortran, written, origins, aliased)
        self.reaching: dict[ir.Var, list[Access]] = {}  # what may reach each `aliased` scalar
        self.loops: dict[ir.Loop, LoopScope] = {}
        self.counted: list[LoopScope] = []  # of those loops, and of routines' loops at each call
        self.output: list[tuple[Pos, tuple[LoopScope, ...]]] = []
        self.loops_back = False  # a `goto` jumps backwards
        self.summarised = False  # some call was not followed
        self._body = body
        self._breaks: list[_Exit] = []
        self._continues: list[_Exit] = []
        self._switches: list[State] = []
        self._gotos: dict[str, list[tuple[State, ir.Goto, tuple[LoopScope, ...]]]] = {}
        self._labels: dict[str, tuple[LoopScope, ...]] = {}
        self._return = _Exit(0)
        self._budget = 0
        self.run(body)

    def distrusts(self, written: Sequence[Access]) -> bool:
        """Whether one of these writes may change a value that this run took to be fixed."""
        self.written = written
        self._stable.clear()
        return not all(self.is_stable(read) for read in self.trusted)

    def prints(self, call: ir.Expr) -> None:
        self.output.append(((self.calls[0] if self.calls else call).pos, self.scopes))

    def run(self, statement: ir.Stmt) -> None:
        if not self.calls and not isinstance(statement, ir.Block):
            self.statement = statement
        self._budget -= 1
        match statement:
            case ir.Block(body):
                for part in body:
                    self.run(part)
            case ir.Eval(expr):
                self._discard(expr)
            case ir.Declare(var, init):
                self._bind(var, init, self._argument(var, init), bool(self.calls))
            case ir.If(condition, then, otherwise):
                self._mark(statement)
                self.branch(
                    self.test(condition),
                    lambda: self.run(then),
                    lambda: self.run(otherwise) if otherwise else None,
                )
            case ir.Loop():
                self._loop(statement)
            case ir.While():
                self._while(statement)
            case ir.Atomic():
                self._atomic(statement)
            case ir.Switch():
                self._switch(statement)
            case ir.Case():
                entry = self._switches[-1]
                self.join(entry, [entry.fork(Opaque(self.depth)), self.state], 0)
            case ir.Break():
                self._jump(statement, self._breaks[-1])
            case ir.Continue():
                self._jump(statement, self._continues[-1])
            case ir.Return(value):
                result = self.evaluate(value) if value else None
                if self.state.reachable:
                    self._return.values.append(result)
                self._jump(statement, self._return)
            case ir.Goto():
                self._goto(statement)
            case ir.Label(name):
                self._label(name)

    def _discard(self, expr: ir.Expr) -> None:
        if isinstance(expr, ir.Binary) and expr.op == ",":
            self._discard(expr.left)
            self._discard(expr.right)
            return
        if isinstance(expr, ir.Assign):
            self._mark(expr)
        self.evaluate(expr)
        self.accumulating = {}

    def _mark(self, node: ir.Assign | ir.If) -> None:
        if found := accumulation(node):
            self.accumulating = dict.fromkeys(map(id, found.mentions), found.op)
            self.ordered = why_ordered(found, self.effects, self.fortran)

    def _argument(self, var: ir.Var, init: ir.Expr | None) -> Place | Value:
        if init is None:
            return None
        if var.by_reference and isinstance(init, ir.Ref | ir.Index | ir.Member):
            if isinstance(var.type, ir.Array) and var.type != init.type:
                return self.locate(init).blurred()
            if isinstance(var.type, ir.View) == isinstance(init.type, ir.View):
                return self.locate(init)
        value = self.evaluate(init)
        if isinstance(var.type, ir.Array) and isinstance(value, Address):
            if var.by_reference:
                return value.place.blurred()
            self.touch(value, init, reads=True, writes=False)
        return self.converted(value, init.type, ir.ref(var))

    def _bind(self, var: ir.Var, init: ir.Expr | None, given: Place | Value, copy: bool) -> None:
        if isinstance(given, Place):
            self.names[var] = given
            return
        place = self.declare(var, self.depth, copy)
        if init is not None:
            self.store(place, ir.ref(var, var.pos), given)

    def _atomic(self, atomic: ir.Atomic) -> None:
        place = self.locate(atomic.target)
        self.declare(atomic.old, self.depth, bool(self.calls))
        if atomic.value is not None:
            self.evaluate(atomic.value)
        accesses = [self.record(place, atomic.target, writes=False)]
        if atomic.value is not None:
            accesses.append(self.store(place, atomic.target, self.unknown(atomic.target.type)))
        for access in accesses:
            access.atomic, access.reduces = True, atomic_operator(atomic)
        if (capture := atomic.capture) is not None:
            self.store(self.locate(capture), capture, self.unknown(capture.type, capture))

    def _jump(self, statement: ir.Stmt, exit: _Exit) -> None:
        if self.state.reachable:
            for scope in self.scopes[exit.depth :]:
                scope.jump = scope.jump or statement
        exit.states.append(self.state)
        self.state = self.state.fork()
        self.state.reachable = False

    def _goto(self, goto: ir.Goto) -> None:
        depth = self.depth
        if goto.name in self._labels:
            self.loops_back = True
            depth = _shared(self._labels[goto.name], self.scopes)
        else:
            self._gotos.setdefault(goto.name, []).append((self.state, goto, self.scopes))
        self._jump(goto, _Exit(depth))

    def _label(self, name: str) -> None:
        self._labels[name] = self.scopes
        states = [self.state]
        for state, goto, scopes in self._gotos.pop(name, ()):
            states.append(state)
            for scope in scopes[_shared(scopes, self.scopes) :]:
                scope.jump = scope.jump or goto
        self.join(State(), states, -1)
        # A later `goto` may come back here with other values, even if nothing else arrives.
        self.state.reachable = True
        self.state.conditions = (Opaque(self.depth),)
        self.forget(v for v in self._assigned(self.effects(self._body)) if v not in self.counting)

    def _switch(self, switch: ir.Switch) -> None:
        self.evaluate(switch.value)
        before, exit = self.state, _Exit(self.depth)
        self._switches.append(before)
        self._breaks.append(exit)
        self.state = before.fork()
        self.state.reachable = False
        jumps = len(self._return.states) + sum(len(e.states) for e in self._continues)
        self.run(switch.body)
        self._switches.pop()
        self._breaks.pop()
        if not any(isinstance(s, ir.Case) and s.value is None for s in switch.body.body):
            exit.states.append(before.fork())
        self.join(before, [self.state, *exit.states], -1)
        if jumps == len(self._return.states) + sum(len(e.states) for e in self._continues):
            self.state.conditions = before.conditions

    def _assigned(self, effects: Effects) -> Iterator[ir.Var]:
        """The scalars that some code may change, under whatever name."""
        places = [self.locate(ir.ref(var)) for var in effects.writes]
        for var in effects.writes_through:
            root = self.locate(ir.ref(var)).root
            if root and isinstance(value := self.state.values.get(root), Address):
                places.append(value.place)
        return (p.root for p in places if p.root and not p.path and is_scalar(p.root.type))

    def _forget_changes(self, statement: ir.Loop | ir.While) -> None:
        for var in list(self._assigned(self.effects(statement))):
            value = self.value_of(var) if isinstance(var.type, ir.Pointer) else None
            self.forget([var])
            original = self.originals.get(var, var)
            if (
                isinstance(value, Address)
                and value.place.last
                and only_advances(original, statement)
            ):
                self.state.values[var] = Address(value.place.at(ANYWHERE))

    def _enter(self, statement: ir.Loop | ir.While) -> tuple[LoopScope, State]:
        parent = self.scopes[-1] if self.scopes else None
        scope = LoopScope(statement, parent, self.depth + 1, len(self.accesses), bool(self.calls))
        scope.truths = {
            var
            for var, value in self.state.values.items()
            if isinstance(value, Poly) and value.constant in (0, 1)
        }
        before, self.state = self.state, self.state.fork()
        self.scopes += (scope,)
        self._forget_changes(statement)
        self._breaks.append(_Exit(self.depth - 1))
        self._continues.append(_Exit(self.depth))
        return scope, before

    def _iterate(self, scope: LoopScope, body: ir.Block) -> None:
        start = self.state.fork()
        self.run(body)
        self.join(start, [self.state, *self._continues.pop().states], -1)
        scope.defined = self.state.defined

    def _leave(self, scope: LoopScope, before: State, runs: bool) -> None:
        self._breaks.pop()
        self.scopes = self.scopes[:-1]
        scope.exit = len(self.accesses)
        self.state = before
        self._forget_changes(scope.statement)
        if runs and not scope.jump and not self._gotos:
            before.defined = dict(scope.defined)
        if (scope.jump and not isinstance(scope.jump, ir.Break)) or self._gotos:
            before.conditions += (Opaque(self.depth),)

    def _while(self, loop: ir.While) -> None:
        scope, before = self._enter(loop)
        if loop.test_first:
            self.test(loop.condition)
        self.state.conditions += (Opaque(self.depth),)
        self._iterate(scope, loop.body)
        if loop.step is not None:
            self._discard(loop.step)
        if not loop.test_first:
            self.test(loop.condition)
        self._leave(scope, before, not loop.test_first)

    def _loop(self, loop: ir.Loop) -> None:
        start, stop, step = (self.integer(e) for e in (loop.start, loop.stop, loop.step))
        outer_names = self._privatise(loop.directive)
        variable = ir.ref(loop.var, loop.pos)
        if loop.declares:
            self.declare(loop.var, self.depth + 1, bool(self.calls))
        place = self.locate(variable)
        self.store(place, variable, start).counts = True
        scope, before = self._enter(loop)
        self.counted.append(scope)
        if not self.calls:
            self.loops[loop] = scope
        if loop.compare != "do":
            self.evaluate(loop.stop)
            self.evaluate(loop.step)
            changed = set(self._assigned(self.effects(loop)))
            read = (a.place.root for a in self.accesses[scope.entry :] if a.is_scalar)
            scope.moving_bound = next((var for var in read if var in changed), None)
        steps = steps_of(loop, start, stop, step, fixed=scope.moving_bound is None)
        scope.counter = new_atom("counter", scope.depth, variable, steps)
        span = steps.span and steps.span.constant
        self.state.reachable &= span is None or span >= 0
        if place.root and not place.path:
            is_integer = ir.is_integer(loop.var.type)
            self.state.values[place.root] = poly(scope.counter) if is_integer else Address(WILD)
            scope.variable = place.root
            self.counting.add(place.root)
            self.escaped.discard(place.root)
        self._reduce(scope)
        self._iterate(scope, loop.body)
        self.counting -= {scope.variable}
        self._leave(scope, before, span is not None and span >= 0)
        self.names.update(outer_names)

    def _privatise(self, directive: Directive | None) -> dict[ir.Var, Place]:
        """Make the copies that `private` asks for. Returns what the names meant before."""
        outer = {}
        for operand in directive.operands("private") if directive else ():
            if directive and (var := operand.var) is not None and var not in outer:
                outer[var] = self.locate(ir.ref(var))
                old = self.value_of(root) if (root := outer[var].root) else None
                depth = self.depth + covered_loops(directive)
                copy = self.declare(var, depth, copy=True).root
                if copy and isinstance(old, Address) and (operand.sections or old.axes):
                    elements = ir.Var(var.name, ir.VOID, var.pos)
                    self.homes[elements], self.pointers_to[elements] = depth, var
                    self.state.values[copy] = Address(
                        Place(elements, (old.place.last or START,)), old.axes
                    )
        return outer

    def _reduce(self, scope: LoopScope) -> None:
        for clause in (c for over in directives_over(scope) for c in over.all("reduction")):
            roots = (self.locate(ir.ref(o.var)).root for o in clause.operands if o.var)
            scope.reduced.update({root: clause.words[0] for root in roots if root})

    def call(self, call: ir.Call) -> Value:
        routine = self.effects.routines[call.name]
        summary = self.effects.summary(routine)
        if not self.calls:
            self._budget = _CALL_BUDGET
        given = [
            self.locate(arg)
            if isinstance(param.type, ir.Struct) and param not in summary.writes
            else self._argument(param, arg)
            for param, arg in zip(routine.params, call.args, strict=True)
        ]
        recursive = any(outer.name == call.name for outer in self.calls)
        follow = self._budget > 0 and not recursive and len(self.calls) < _DEEPEST_CALL
        outer = self.names, self.accumulating, self._body, self._return, self._gotos, self._labels
        self.names = {var: place for var, place in self.names.items() if not var.link_name}
        self.accumulating, self._body, self._gotos, self._labels = {}, routine.body, {}, {}
        self._return, before = _Exit(self.depth), self.state
        self.state = before.fork()
        self.calls.append(call)
        self.escaped |= summary.escapes
        for param, arg, value in zip(routine.params, call.args, given, strict=True):
            self._bind(param, arg, value, copy=True)
            if param in summary.escapes and isinstance(value, Place) and value.root:
                self.escaped.add(value.root)
        if follow:
            self.run(routine.body)
        else:
            self._summarise(routine, summary, call)
        self.join(before, [self.state, *self._return.states], -1)
        self.state.conditions, self.state.reachable = before.conditions, before.reachable
        result = self.either(call.type, self._return.values or [None], call)
        self.calls.pop()
        self.names, self.accumulating, self._body, self._return, self._gotos, self._labels = outer
        return result

    def _summarise(self, routine: ir.Routine, summary: Effects, call: ir.Call) -> None:
        """What a routine does, with no regard to subscripts."""
        self.summarised = True
        for var in (*routine.params, *self.effects.outer_variables(routine)):
            name, place = ir.ref(var, call.pos), self.locate(ir.ref(var))
            reads, writes = var in summary.reads_through, var in summary.writes_through
            if (reads or writes) and isinstance(var.type, ir.Pointer | ir.View):
                self.touch(self.load(place, name), name, reads, writes)
            inner = ir.element_of(var.type) if isinstance(var.type, ir.Pointer | ir.View) else None
            if holds_address(inner or var.type):
                self.touch(Address(WILD), name, reads, writes)
            self.touch(Address(place), name, var in summary.reads, var in summary.writes)
        if self.effects.prints(routine):
            self.prints(call)


def _shared(a: Sequence[LoopScope], b: Sequence[LoopScope]) -> int:
    return sum(x is y for x, y in zip(a, b, strict=False))
