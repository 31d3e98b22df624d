"""A `parallel` block, cut at its barriers into one loop over the threads after another.

    double part = 0;                for (thread...) part[thread] = 0;
    #pragma omp for                 for (thread...)
    for (i...) part += a[i];          for (i = thread; i < n; i += threads) part[thread] += a[i];
    #pragma omp atomic              for (thread...)
    sum += part;                      atomic sum += part[thread];

What a thread keeps from one phase for another becomes an array, with an element for each thread.
All threads must meet the same barriers, so a loop or an `if` around one runs once for them all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...directives.openmp import leaves_of
from ...ir.directives import Clause, Directive, Operand
from ...ir.frozen import statically_frozen
from ...ir.loops import counters_in, crossings, directives_in, is_used_outside_its_loops
from ...ir.trips import start_of, step_of, trips_of
from ..cfamily import operators as ops
from . import blocks
from .blocks import OF_THREAD, Construct
from .clauses import SHARING, lasting, named, with_more, without, written

_THREAD = ir.Intrinsic(OF_THREAD[0], (), type=ir.INT)


def dissolved(body: ir.Block, around: Sequence[Directive], hoisted: list[Directive]) -> ir.Block:
    """`body` without its blocks. The directives that concern the whole region go to `hoisted`."""
    inner = [each.directive for each in ir.find(body, Construct)] + directives_in(body)
    around = [*around, *(each for each in inner if "teams" in leaves_of(each))]

    def dissolve(node: ir.Node) -> ir.Node:
        if not isinstance(node, Construct) or node.kind not in ("teams", "parallel"):
            return node
        if node.kind == "teams":
            hoisted.append(node.directive)
            return blocks.for_teams(node.body, node.directive)
        hoisted.append(without(node.directive, *SHARING))
        return for_threads(node.body, node.directive, around)

    result: ir.Block = ir.rewrite(body, dissolve)
    for stray in ir.find(result, Construct):
        if stray.kind != "critical":
            message = f"On the device, `{stray.kind}` must stand directly in `parallel`."
            raise refuse(stray.pos, message)
    return result


def for_threads(body: ir.Block, directive: Directive, around: Sequence[Directive] = ()) -> ir.Block:
    count, sharing = blocks.thread_count(directive, around), directive.all(*SHARING)
    if not _has_barrier(body):
        loop = blocks.counted(body.body, directive, "for", count, sharing)
        return ir.Block((loop,), pos=body.pos)
    return _Team(directive, count, body, sharing).lowered()


def _is_barrier(statement: ir.Node) -> bool:
    """A `barrier`, or a construct that may end with one."""
    if isinstance(statement, ir.Loop) and statement.directive:
        return leaves_of(statement.directive) != ("simd",)
    return isinstance(statement, Construct) and statement.kind != "critical"


def _has_barrier(node: ir.Node) -> bool:
    return any(map(_is_barrier, ir.walk(node)))


def _flattened(block: ir.Block) -> Iterator[ir.Stmt]:
    for statement in block.body:
        if isinstance(statement, ir.Block) and _has_barrier(statement):
            yield from _flattened(statement)
        else:
            yield statement


def _cannot(pos: Pos, problem: str) -> BuildError:
    return refuse(pos, f"In a `parallel` block on the device, {problem}.")


@statically_frozen(eq=False)
class _Run(ir.Stmt):
    """Statements that each thread runs, with no barrier among them."""

    body: ir.Block


@dataclass
class _Team:
    directive: Directive
    count: ir.Expr
    body: ir.Block
    sharing: list[Clause]
    common: list[ir.Declare] = field(default_factory=list)  # made once, ahead of the phases
    phases: list[ir.Node] = field(default_factory=list)  # with the tests that choose among them
    repeats: bool = False
    kept: dict[ir.Var, ir.Expr] = field(default_factory=dict)  # a thread's element for each

    def lowered(self) -> ir.Block:
        self.body = ir.rewrite(self.body, self._with_plain_counter)
        pos, cut = self.directive.pos, self._cut(self.body)
        own = [d.var for d in self.common if d.init is None and not d.var.synthetic]
        operands = (Operand(v.name, v.name, v.name, v.pos, var=v, expr=ir.ref(v)) for v in own)
        self.sharing += [Clause("private", pos, operands=tuple(operands))] if own else []
        arrays = [statement for var in self._carried() for statement in self._keep(var)]
        return ir.Block((*self.common, *arrays, *self._finished(cut).body), pos=self.body.pos)

    def _with_plain_counter(self, loop: ir.Node) -> ir.Node:
        """A counter that has other uses is a variable like any other, which a thread can keep."""
        if not isinstance(loop, ir.Loop) or loop.declares or not self._is_read_elsewhere(loop.var):
            return loop
        if loop.directive:
            return _with_own_counter(loop)
        if loop.compare == "do":
            return loop
        counter, pos = ir.ref(loop.var, loop.pos), loop.pos
        test = ops.binary(loop.compare, counter, loop.stop, pos)
        rest = ir.While(test, loop.body, ops.assign(counter, loop.step, pos, "+"), pos=pos)
        return ir.Block((ir.assign(counter, loop.start, pos), rest), pos=pos)

    def _cut(self, block: ir.Block) -> ir.Block:
        """Rewrite a block so that each stretch between barriers is a `_Run`."""

        def is_joint(statement: ir.Stmt) -> bool:
            return _has_barrier(statement) or bool(crossings(statement, self.body))

        statements, changed = list(_flattened(block)), written(self.body)
        common = [s for s in statements if isinstance(s, ir.Declare) and _is_common(s, changed)]
        self.common += common
        cut: list[ir.Stmt] = []
        for joint, group in groupby((s for s in statements if s not in common), is_joint):
            if joint:
                cut += map(self._joint, group)
            else:
                cut.append(_Run(ir.Block(tuple(group), pos=block.pos), pos=block.pos))
                self.phases.append(cut[-1])
        return ir.Block(tuple(cut), pos=block.pos)

    def _joint(self, statement: ir.Stmt) -> ir.Stmt:
        """A statement that the threads go through together."""
        if _is_barrier(statement):
            self.phases.append(statement)
            return statement
        if isinstance(statement, ir.While) and statement.step:
            if not any(isinstance(s, ir.Continue) for s in crossings(statement.body, self.body)):
                last = ir.Eval(statement.step, pos=statement.pos)
                body = replace(statement.body, body=(*statement.body.body, last))
                statement = replace(statement, body=body, step=None)
        tests = [child for child in ir.children(statement) if isinstance(child, ir.Expr)]
        is_plain = isinstance(statement, ir.Block | ir.If | ir.Loop | ir.While | ir.Break)
        if not is_plain or ir.assigns_or_calls(*tests):
            raise _cannot(
                statement.pos,
                "barriers and worksharing loops may stand only in an `if` or a "
                "loop whose test changes nothing, and only `break` may jump past them",
            )
        self.phases += tests
        self.repeats |= isinstance(statement, ir.Loop | ir.While)
        if isinstance(statement, ir.Block):
            return self._cut(statement)
        if isinstance(statement, ir.Loop) and not statement.declares:
            if self._is_read_elsewhere(statement.var):
                raise _cannot(statement.pos, f"only its loop may use `{statement.var.name}`")
            statement = _with_own_counter(statement)
        return ir.map_children(statement, lambda c: self._cut(c) if isinstance(c, ir.Block) else c)

    def _is_read_elsewhere(self, counter: ir.Var) -> bool:
        return is_used_outside_its_loops(counter, self.body)

    def _carried(self) -> Iterator[ir.Var]:
        """The private variables whose values may outlast a phase."""
        private = [o.var for c in self.sharing if c.name != "reduction" for o in c.operands]
        uses = [ir.free_variables(phase) for phase in self.phases]
        counters = counters_in(self.body)
        found: dict[ir.Var, None] = {}
        for phase, used in zip(self.phases, uses, strict=True):
            if isinstance(phase, ir.Loop):
                continue
            others = {var for each in uses if each is not used for var in each}
            if isinstance(phase, _Run):
                declared = (s.var for s in phase.body.body if isinstance(s, ir.Declare))
                found |= dict.fromkeys(var for var in declared if var in others)
            lasts = self.repeats or not isinstance(phase, _Run)
            own = (var for var in used if var in private)
            found |= dict.fromkeys(var for var in own if lasts or var in others)
        for var in found:
            is_counter = var in counters
            if is_counter and not self._is_read_elsewhere(var):
                continue
            if is_counter or var.by_reference or ir.bytes_in(var.type) is None:
                raise _cannot(var.pos, f"a thread cannot keep its `{var.name}` across a barrier")
            yield var

    def _keep(self, var: ir.Var) -> Iterator[ir.Stmt]:
        if known := self._always(var):
            self.kept[var] = known
            return
        pos, length = self.directive.pos, ir.cast(self.count, ir.LONG)
        if ir.constant_of(length) is None:
            held = ir.Var("threads", ir.LONG, pos, synthetic=True)
            yield ir.Declare(held, length, pos=pos)
            length = ir.ref(held)
        array = ir.Var(var.name, ir.Array(var.type, (ir.Dim(ir.integer(0), length),)), var.pos)
        yield ir.Declare(array, pos=pos)
        self.kept[var] = ir.Index(ir.ref(array), (_THREAD,), type=var.type)
        if var in named(self.directive, "firstprivate"):
            first = _copy(self.kept[var], ir.ref(var, pos), pos)
            yield blocks.counted([first], self.directive, "for", self.count)

    def _always(self, var: ir.Var) -> ir.Expr | None:
        """The value of `int me = omp_get_thread_num();`, if nothing can change it."""
        passed = (arg for call in ir.find(self.body, ir.Call) for arg in call.args)
        if var not in written(self.body) and ir.ref(var) not in passed:
            for declaration in ir.find(self.body, ir.Declare):
                if declaration.var is var and isinstance(declaration.init, ir.Intrinsic):
                    if declaration.init.name in OF_THREAD:
                        return ir.cast(declaration.init, var.type)
        return None

    def _finished(self, node: ir.Node) -> Any:
        if isinstance(node, _Run):
            return self._by_each(self._with_elements(node.body).body, self.directive, [])
        if isinstance(node, Construct | ir.Expr):  # the first thread stands for them all
            once = self._with_elements(node.body if isinstance(node, Construct) else node)
            return blocks.answered(once, OF_THREAD, ir.integer(0), self.count)
        if isinstance(node, ir.Loop) and node.directive and _is_barrier(node):
            return self._shared_out(self._with_elements(node))
        return ir.map_children(node, self._finished)

    def _clauses(self) -> list[Clause]:
        clauses = (
            replace(c, operands=tuple(o for o in c.operands if o.var not in self.kept))
            for c in self.sharing
        )
        return [clause for clause in clauses if clause.operands]

    def _by_each(self, body: Sequence[ir.Stmt], at: Directive, own: list[Clause]) -> ir.Loop:
        return blocks.counted(body, at, "for", self.count, own + self._clauses())

    def _shared_out(self, loop: ir.Loop) -> ir.Loop:
        """If it matters which thread runs an iteration, the threads take them in turn."""
        directive, pos = loop.directive, loop.pos
        assert directive
        if not blocks.asks(loop, OF_THREAD):
            return replace(loop, directive=with_more(directive, *self._clauses()))
        if lasting(directive):
            raise _cannot(pos, "a loop with `lastprivate` cannot use what a thread keeps")
        loop = _with_own_counter(loop)
        trip = ir.Var("trip", ir.LONG, pos, synthetic=True)
        value = ir.binary("+", start_of(loop), ir.binary("*", ir.ref(trip), step_of(loop)))
        counter = ir.Declare(loop.var, ir.cast(value, loop.var.type), pos=pos)
        body = ir.Block((counter, *loop.body.body), pos=pos)
        first, step = ir.cast(_THREAD, ir.LONG), ir.cast(self.count, ir.LONG)
        turns = replace(
            loop, var=trip, start=first, compare="<", stop=trips_of(loop), step=step, body=body
        )
        return self._by_each([replace(turns, directive=None)], directive, directive.all(*SHARING))

    def _with_elements(self, node: ir.Node, hidden: frozenset[object] = frozenset()) -> Any:
        """`node`, with the thread's own element for each variable that it keeps."""
        match node:
            case ir.Ref(var) if var in self.kept and var not in hidden:
                return replace(self.kept[var], pos=node.pos)
            case ir.Declare(var, init) if var in self.kept:
                if init is None or not isinstance(self.kept[var], ir.Index):
                    return ir.Block((), pos=node.pos)
                made = ir.Var(var.name, var.type, var.pos, synthetic=True)
                steps = (
                    ir.Declare(made, self._with_elements(init), pos=node.pos),
                    _copy(self.kept[var], ir.ref(made), node.pos),
                )
                return ir.Block(steps, pos=node.pos)
            case ir.Loop(directive=Directive() as directive):
                if named(directive, "reduction", "firstprivate") & self.kept.keys():
                    if _is_barrier(node):
                        raise _cannot(node.pos, "this loop's clauses must name shared variables")
                    node = replace(node, directive=None)
                else:
                    hidden |= named(directive, "private")
        return ir.map_children(node, lambda child: self._with_elements(child, hidden))


def _is_common(declaration: ir.Declare, changed: set[ir.Var]) -> bool:
    """Whether it can be made once, ahead of the block's loops."""
    if declaration.init is None:
        return all(ir.constant_of(b) is not None for b in ir.bounds_in(declaration.var.type))
    simple = all(isinstance(n, ir.Const | ir.Unary | ir.Cast) for n in ir.walk(declaration.init))
    return simple and declaration.var not in changed


def _with_own_counter(loop: ir.Loop) -> ir.Loop:
    if loop.declares:
        return loop
    var = ir.Var(loop.var.name, loop.var.type, loop.var.pos)
    body = ir.substitute(loop.body, {loop.var: ir.ref(var)})
    return replace(loop, var=var, declares=True, body=body)


def _copy(target: ir.Expr, source: ir.Expr, pos: Pos) -> ir.Stmt:
    size = ir.size_of(target.type)
    if not isinstance(target.type, ir.Array) or size is None:
        return ir.assign(replace(target, pos=pos), source, pos)
    address = ir.Pointer(ir.VOID)
    ends = (ir.cast(ir.AddressOf(e, type=ir.Pointer(e.type)), address) for e in (target, source))
    call = ir.Intrinsic("memcpy", (*ends, ir.cast(size, ir.ULONG)), type=address, pos=pos)
    return ir.Eval(call, pos=pos)
