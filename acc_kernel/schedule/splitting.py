"""A `kernels` region as a sequence of kernels, with the loops and tests that the host runs."""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass, field, replace

from .. import ir
from ..ir.loops import all_statements, crossings, is_used_outside_its_loops, statements
from ..ir.trips import trips_of
from .copies import sequential_copies
from .launcher_values import LauncherValues
from .levels import FreeLevels, Planner
from .linking import variables_of
from .plan import HostBreak, HostCheck, HostIf, HostLoop, Kernel, Step, kernels_in

_ONE_GANG = 256  # so few iterations are not worth a launch for each trip of the loop around them


@dataclass
class Splitter:
    planner: Planner
    host: LauncherValues
    free: FreeLevels
    results: Set[ir.Var]  # the numbers that kernels must hand to the host
    lasting: list[ir.Var] = field(default_factory=list)  # locals that outlive a kernel
    counters: list[ir.Var] = field(default_factory=list)  # of the host's loops
    stepped: set[ir.Var] = field(default_factory=set)  # loop variables in device memory
    _repeated: list[ir.Declare] = field(default_factory=list)  # by each kernel that needs them

    def steps(self, block: ir.Block) -> list[Step]:
        steps: list[Step] = []
        serial: list[ir.Stmt] = []
        self._add(block, steps, serial)
        self._flush(steps, serial)
        return steps

    def _add(self, statement: ir.Stmt, steps: list[Step], serial: list[ir.Stmt]) -> None:
        found: list[Step] = []
        match statement:
            case ir.Block(body) if self._is_for_host(statement):
                for part in body:
                    self._add(part, steps, serial)
                return
            case ir.Declare(var, init):
                if var in self.host.definitions:
                    self._repeated.append(statement)
                    return
                self.lasting.append(var)
                if init is None:
                    return
                statement = ir.assign(ir.ref(var), init, statement.pos)
            case ir.Loop() if self.planner.takes_gangs(statement):
                self.planner.plan(statement, self.free)
                found = [self._kernel([statement])]
            case ir.Eval() if self.planner.named_inside(statement) == 0:
                found = [self._kernel([statement])]
            case ir.Loop() if self._suits_host(statement) and self._host_counts(statement):
                self.counters.append(statement.var)
                with self.host.counting(statement.var):
                    found = [HostLoop(statement, self.steps(statement.body))]
                for kernel in kernels_in(found):
                    kernel.counters += (statement.var,)
            case ir.Loop() if self._suits_host(statement) and self._can_step(statement):
                self.stepped.add(statement.var)
                return self._add(_as_while(statement), steps, serial)
            case ir.While(test, body, step, test_first) if self._suits_host(statement):
                pos = statement.pos
                stay, leave = ir.Block(()), ir.Block((ir.Break(),))
                check = ir.If(test, stay, leave, pos=pos)
                parts = (body, *([ir.Eval(step, pos=pos)] if step else ()))
                whole = (check, *parts) if test_first else (*parts, check)
                found = [HostLoop(None, self.steps(ir.Block(whole)))]
            case ir.If(
                test, ir.Block((ir.Eval(ir.Intrinsic("fail", (ir.String(text),), pos=pos)),)), None
            ) if (failed := self.host.value(test)) is not None:
                message = text.decode(errors="replace").removeprefix(f"{pos.file}:{pos.line}: ")
                found = [HostCheck(failed, message, pos)]
            case ir.If(test, then, otherwise) if self._is_for_host(statement):
                condition = self.host.value(test)
                if condition is None:
                    condition = ir.ref(answer := ir.Var("answer", ir.BOOL, synthetic=True))
                    self.lasting.append(answer)
                    serial.append(ir.assign(condition, test, statement.pos))
                    self._flush(steps, serial, answer)
                self._flush(steps, serial)
                found = [HostIf(condition, self.steps(then), self.steps(otherwise or ir.Block(())))]
            case ir.Break():
                found = [HostBreak()]
        if found:
            self._flush(steps, serial)
            steps += found
        else:
            serial.append(statement)

    def _flush(
        self, steps: list[Step], serial: list[ir.Stmt], answer: ir.Var | None = None
    ) -> None:
        block = ir.Block(tuple(serial))
        if any(not isinstance(s, ir.Block | ir.Cache) for s in all_statements(block)):
            self.planner.plan(block, self.free.without_gangs())
            steps.append(replace(self._kernel(serial), answer=answer))
        serial.clear()

    def _kernel(self, body: list[ir.Stmt]) -> Kernel:
        whole = list(body)
        needed = set(variables_of(ir.Block(tuple(body))))
        for declaration in reversed(self._repeated):
            if declaration.var in needed:
                whole.insert(0, declaration)
                needed.update(variables_of(declaration))
        inside = [s for part in body for s in all_statements(part) if s.pos.line]
        last = max((max(s.pos.line, getattr(s, "last_line", 0)) for s in inside), default=0)
        pos = next((s.pos for s in inside if not isinstance(s, ir.Block)), self.planner.body.pos)
        return Kernel(pos, last, ir.Block(tuple(whole)))

    def _has_gang_loop(self, node: ir.Stmt, fewest: int = 0) -> bool:
        return any(
            self.planner.named_inside(s) == 0
            if isinstance(s, ir.Eval)
            else isinstance(s, ir.Loop)
            and (ir.constant_of(trips_of(s)) or fewest) >= fewest
            and self.planner.takes_gangs(s)
            for s in all_statements(node)
        )

    def _is_for_host(self, statement: ir.Stmt) -> bool:
        leaves = crossings(statement, self.planner.body)
        return bool(leaves or self._has_gang_loop(statement)) and self._comes_apart(statement)

    def _comes_apart(self, statement: ir.Stmt) -> bool:
        """Whether its parts can be kernels. The only jump between them is a loop's `break`."""
        for part in statements(statement):
            if crossings(part, self.planner.body) and not isinstance(part, ir.Break):
                if not (isinstance(part, ir.If | ir.Block) and self._comes_apart(part)):
                    return False
            if isinstance(part, ir.Declare) and part.var not in self.host.definitions:
                size = self.host.value(ir.size_of(part.var.type))
                if part.var.by_reference or size is None or isinstance(part.init, ir.String):
                    return False
                if not set(self.counters).isdisjoint(ir.free_variables(size)):
                    return False
        return True

    def _suits_host(self, loop: ir.Loop | ir.While) -> bool:
        nested = len(ir.find(loop.body, ir.Loop)) > 1
        if isinstance(loop, ir.Loop) and sequential_copies(loop):
            return False
        worth = self._has_gang_loop(loop.body, 0 if nested else _ONE_GANG)
        return worth and self._comes_apart(loop.body)

    def _host_counts(self, loop: ir.Loop) -> bool:
        """Whether the launcher knows its bounds, and nothing wants its variable afterwards."""
        reused = any(
            other.var is loop.var
            and not (self.planner.is_parallel(other) or self._has_gang_loop(other.body))
            for other in ir.find(self.planner.body, ir.Loop)
        )
        left_early = crossings(loop.body, self.planner.body) and not loop.declares
        wanted = loop.var in self.results
        if reused or left_early or wanted or loop.var in self.stepped:
            return False
        bounds = (loop.start, loop.stop, loop.step)
        return all(map(self.host.value, bounds)) and not is_used_outside_its_loops(
            loop.var, self.planner.body
        )

    def _can_step(self, loop: ir.Loop) -> bool:
        """Whether it means the same as a `while` loop whose variable is in device memory."""
        done = self.planner.linked.effects(loop)
        fixed = (done.writes | done.writes_through).isdisjoint(ir.free_variables(loop.stop))
        same = loop.compare != "do" or (fixed and ir.constant_of(loop.step))
        return bool(same) and loop.var not in self.counters


def _as_while(loop: ir.Loop) -> ir.Block:
    var, pos = ir.ref(loop.var), loop.pos
    compare: str = loop.compare
    if compare == "do":
        compare = "<=" if (ir.constant_of(loop.step) or 0) > 0 else ">="
    test = ir.Binary(compare, var, loop.stop, type=ir.BOOL, pos=pos)
    step = ir.Assign(var, loop.step, "+", type=var.type, pos=pos)
    first = (ir.Declare(loop.var, pos=pos),) * loop.declares
    return ir.Block(
        (*first, ir.assign(var, loop.start, pos), ir.While(test, loop.body, step, pos=pos))
    )
