"""A `kernels` region as a sequence of kernels, with the loops and tests that the host runs."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import ir
from .copies import sequential_copies
from .host import HostValues
from .levels import Planner, Room
from .linking import variables_of
from .loops import all_statements, crossings, trips_of
from .plan import HostIf, HostLoop, Kernel, Step, kernels_in

_ONE_GANG = 256  # so few iterations are not worth a launch for each trip of the loop around them


@dataclass
class Splitter:
    planner: Planner
    host: HostValues
    room: Room
    lasting: list[ir.Var] = field(default_factory=list)  # locals that outlive a kernel
    counters: list[ir.Var] = field(default_factory=list)  # of the host's loops
    _repeated: list[ir.Declare] = field(default_factory=list)  # by each kernel that needs them

    def steps(self, block: ir.Block) -> list[Step]:
        steps: list[Step] = []
        serial: list[ir.Stmt] = []
        self._add(block, steps, serial)
        self._flush(steps, serial)
        return steps

    def _add(self, statement: ir.Stmt, steps: list[Step], serial: list[ir.Stmt]) -> None:
        step: Step | None = None
        match statement:
            case ir.Block(body) if self._has_gang_loop(statement) and self._comes_apart(statement):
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
                self.planner.plan(statement, self.room)
                step = self._kernel([statement])
            case ir.Eval() if self.planner.named_inside(statement) == 0:
                step = self._kernel([statement])
            case ir.Loop() if self._suits_host(statement):
                self.counters.append(statement.var)
                with self.host.counting(statement.var):
                    step = HostLoop(statement, self.steps(statement.body))
                for kernel in kernels_in(step.steps):
                    kernel.counters += (statement.var,)
            case ir.If(test, then, otherwise) if self._has_gang_loop(statement):
                if (condition := self.host.value(test)) and not crossings(
                    statement, self.planner.body
                ):
                    step = HostIf(
                        condition, self.steps(then), self.steps(otherwise or ir.Block(()))
                    )
        if step is None:
            serial.append(statement)
        else:
            self._flush(steps, serial)
            steps.append(step)

    def _flush(self, steps: list[Step], serial: list[ir.Stmt]) -> None:
        block = ir.Block(tuple(serial))
        if any(not isinstance(s, ir.Block | ir.Cache) for s in all_statements(block)):
            self.planner.plan(block, self.room.without_gangs())
            steps.append(self._kernel(serial))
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

    def _comes_apart(self, block: ir.Block) -> bool:
        for part in block.body:
            if crossings(part, self.planner.body):
                return False
            if isinstance(part, ir.Declare) and part.var not in self.host.definitions:
                size = self.host.value(ir.size_of(part.var.type))
                if part.var.by_reference or size is None or isinstance(part.init, ir.String):
                    return False
                if not set(self.counters).isdisjoint(ir.free_variables(size)):
                    return False
        return True

    def _suits_host(self, loop: ir.Loop) -> bool:
        nested = sum(isinstance(s, ir.Loop) for s in all_statements(loop.body)) > 1
        if not self._has_gang_loop(loop.body, 0 if nested else _ONE_GANG) or sequential_copies(
            loop
        ):
            return False
        if crossings(loop.body, self.planner.body) or not self._comes_apart(loop.body):
            return False
        others = [
            s for s in all_statements(self.planner.body) if isinstance(s, ir.Loop) and s is not loop
        ]
        reused = any(
            s.var is loop.var
            and not self.planner.is_parallel(s)
            and not self._has_gang_loop(s.body)
            for s in others
        )
        if reused or _is_loose(loop.var, self.planner.body):
            return False
        return all(self.host.value(bound) for bound in (loop.start, loop.stop, loop.step))


def _is_loose(var: ir.Var, node: ir.Node) -> bool:
    """Whether it is used anywhere but in the body of a loop that it counts."""
    if isinstance(node, ir.Loop) and node.var is var:
        return any(_is_loose(var, part) for part in (node.start, node.step))
    return node == ir.ref(var) or any(_is_loose(var, child) for child in ir.children(node))
