"""A whole kernel or device routine, and the prelude that they all need."""

from __future__ import annotations

from dataclasses import dataclass, field

from ... import ir
from ...analysis.concurrency import has_one_gang
from ...diagnostics import Pos
from ...ir.loops import declared_in
from ...schedule.linking import identity, variables_of
from ...schedule.memory import MOST_APART
from ...schedule.plan import SCRATCHPAD_THREADS, Kernel, Nest
from ...schedule.regions import Region, Schedules
from ...schedule.variables import Variable
from ..expressions import Binding, Module
from ..formats import literal_format
from ..types import flat
from . import tallies
from .function import Scratch
from .privates import Private, Reductions
from .statements import Statements

Lines = list[tuple[str, Pos | None]]


def words_of(type: ir.Type) -> int:
    """The 64-bit words that a value takes among a kernel's arguments."""
    return -(-(ir.bytes_in(type) or 8) // 8)


@dataclass
class Compiled:
    """What the launcher must know of a kernel.

    After `acc_launch`, its arguments are each of `variables` (a value, an address, or both in that
    order), each scratch block's address and bytes, each tally's length, the distance of its rows if
    it may go by rows, and `acc_tiled`, which says that tiles are to be used, and that what they
    assume holds. Last come the addresses of `restricted` once more, in reverse: a GPU's compiler
    heeds `restrict` only on a kernel's own parameters.
    """

    kernel: Kernel
    nests: list[Nest]  # its own and its routines'
    variables: list[Variable] = field(default_factory=list)
    scratch: list[Scratch] = field(default_factory=list)
    restricted: list[Variable | int] = field(default_factory=list)  # a number is a scratch block's
    partial_bytes: int = 0
    uses_heap: bool = False
    allocates: bool = False  # by a `malloc` that the user wrote


class KernelWriter(Statements):
    def __init__(self, module: Module, region: Region, kernel: Kernel) -> None:
        super().__init__(module, region.schedules, region.host)
        self.region, self.kernel, self.body = region, kernel, kernel.body
        self.compiled = Compiled(kernel, region.schedules.nests_in(kernel.body, calls=True))
        self.reductions = Reductions(self, [], has_one_gang(region.site.directive))
        self.together = any(nest.run_by != "gang" for nest in self.compiled.nests)
        self.small, self.scratchpad = kernel.small, kernel.scratchpad
        self.shared_bytes = SCRATCHPAD_THREADS * kernel.scratchpad_bytes
        self.fields: list[str] = []
        self.parameters: list[str] = []  # after `args`
        self._reads_nothing = True  # before its body

    def write(self) -> Lines:
        kernel, name = self.kernel, self.kernel.name
        self.pos = kernel.pos
        with self.braces():
            self.line("acc::start(args.launch);")
            self.line(f"const acc::Team {self.team} = ACC_GANG;")
            setup = len(self.lines)
            self._arguments()
            tallies.open_copies(self, kernel.tallies)
            with self.region.host.counting(*kernel.counters):
                self._body()
            tallies.close_copies(self, kernel.tallies)
            self.barrier()
            self.line("acc::stop(args.launch);")
        calls = [kernel.body, *self.module.linked.reached(kernel.body)]
        intrinsics = [call for node in calls for call in ir.find(node, ir.Intrinsic)]
        used = {call.name for call in intrinsics}
        checks = any(call.name == "printf" and not literal_format(call) for call in intrinsics)
        sized = any(isinstance(var.type, ir.Array) for r in calls[1:] for var in declared_in(r))
        teams = any(isinstance(r, ir.Routine) and self.module.linked.level(r) for r in calls)
        self.compiled.allocates = "malloc" in used
        self.compiled.uses_heap = self.uses_heap or self.compiled.allocates or sized or teams
        if self.compiled.uses_heap or "fail" in used or checks:
            self.lines.insert(setup, ("  acc::may_fail(args.launch);", kernel.pos))
        for number, scratch in enumerate(self.scratch):
            self.fields += [f"char *acc_scratch{number}", f"acc::Long acc_scratch{number}_bytes"]
            if scratch.spread:
                self._own_scratch(number, setup)
        self.lines[0] = f"{self._head()} {{", kernel.pos
        self.fields += [f"acc::Long acc_tally{number}" for number in range(len(kernel.tallies))]
        self.fields += ["acc::Long acc_tally_row" for tally in kernel.tallies if tally.by_rows]
        self.compiled.scratch = self.scratch
        self.compiled.partial_bytes = self.reductions.partial_bytes
        fields = [f"  alignas(8) {field};" for field in (*self.fields, "int acc_tiled")]
        struct = [f"struct {name}_args {{", "  acc_launch launch;", *fields, "};"]
        return [*((line, kernel.pos) for line in struct), *self.lines, ("", None)]

    def _head(self) -> str:
        kernel = self.kernel
        if kernel.bounds:
            words = [kernel.name, *map(str, kernel.bounds), *self.parameters]
            return f"ACC_BOUNDED_KERNEL({', '.join(words)})"
        return f"ACC_KERNEL({', '.join([kernel.name, *self.parameters])})"

    def _own_scratch(self, number: int, line: int) -> None:
        if len(self.parameters) < MOST_APART:
            self.parameters.append(f"char *__restrict__ acc_scratch{number}")
            self.compiled.restricted.append(number)
        else:
            text = f"  char *const acc_scratch{number} = args.acc_scratch{number};"
            self.lines.insert(line, (text, self.kernel.pos))

    def _restrict(self, variable: Variable) -> None:
        """Gives an array that is apart a parameter of its own, and uses that if it is proved."""
        var, apart = variable.var, self.kernel.apart
        if identity(var) not in map(identity, (*apart.proved, *apart.tested)):
            return
        name, type = self.fresh(f"{var.name}_apart"), var.type
        pointer = type if isinstance(type, ir.Pointer) else ir.Pointer(flat(ir.element_of(type)))
        self.parameters.append(f"{self.types.name(pointer)} __restrict__ {name}")
        self.compiled.restricted.append(variable)
        if identity(var) in map(identity, apart.proved):
            self.move(var, name)
        else:
            self.if_apart[var] = name

    def _arguments(self) -> None:
        kernel, traffic = self.kernel, self.schedules.kernel_traffic(self.kernel)
        mentioned = [
            *variables_of(kernel.body),
            *sorted(traffic.touched, key=lambda v: (v.name, v.pos)),
        ]
        written = set(map(identity, traffic.writes | traffic.results))
        for var in {identity(var): var for var in mentioned}.values():
            variable = self.region.variables.get(identity(var))
            if var in kernel.counters and var in traffic.touched:
                variable = Variable(var, mode="value")
            if (
                variable
                and variable.mode != "unused"
                and (var in traffic.touched or variable.is_address)
            ):
                self.compiled.variables.append(variable)
                self._argument(variable, var, identity(var) in written)
                self._restrict(variable)

    def _argument(self, variable: Variable, used: ir.Var, written: bool) -> None:
        var, mode, type = variable.var, variable.mode, variable.var.type
        name, spelling = self.fresh(var.name), self.types.name(type)
        if mode in ("value", "either") or (mode == "snapshot" and variable.is_address):
            value = f"args.{name}"
            if ir.align_of(type) > 8:
                self.fields.append(f"acc::Values<acc::Long, {words_of(type)}> {name}")
                value = f"acc::bit_cast<{spelling}>({value})"
            else:
                self.fields.append(f"{spelling} {name}")
            if mode == "either":
                self.fields.append(f"{spelling} *{name}_present")
                value = f"args.{name}_present ? *args.{name}_present : {value}"
            if self.needs_sharing(used, self.body):
                self.bindings[identity(var)] = self.variable(var.name, type, shared=True)
                with self.alone():
                    self.line(f"{self.place(ir.ref(var))} = {value};")
            else:
                self.line(f"{spelling} {name} = {value};")
                self.bind(var, name)
            return
        pointer = self.types.name(ir.Pointer(flat(type)))
        self.fields.append(f"{pointer} {name}")
        escapes = used in self.effects(self.body).escapes or var in self.region.facts.run.aliased
        if isinstance(type, ir.Scalar | ir.Pointer | ir.View) and not (
            written or escapes or var.optional
        ):
            self.line(f"{spelling} {name} = *args.{name};")
            self._reads_nothing = False
            self.bind(var, name)
            return
        self.line(f"{pointer} const {name} = args.{name};")
        binding = Binding(name if isinstance(type, ir.Array) else f"(*{name})", shared=True)
        self.bindings[identity(var)] = binding
        assert self.reductions.common is not None
        self.reductions.common.append(binding)

    def _body(self) -> None:
        kernel, inside = self.kernel, self.traffic(self.body)
        own = {copy.target for copy in kernel.copies}
        nests = self.schedules.nests_in(self.body)
        by_gangs = [
            c for nest in nests if "gang" in nest.levels for c in nest.copies if c.target not in own
        ]
        for copy in (*kernel.copies, *by_gangs):
            if self.is_shared(copy.var) and self.reductions.is_common(
                self.bindings[identity(copy.var)], False
            ):
                self.reductions.expect(copy)
        wanted = [
            copy
            for copy in kernel.copies
            if not copy.initialized
            or (copy.is_array and copy.var in inside.writes | inside.writes_through)
            or (
                not copy.is_array
                and self.is_shared(copy.var)
                and copy.var in inside.writes | inside.results
            )
        ]
        privates = [Private(self, copy, self.body) for copy in wanted]
        self.met = not privates and self._reads_nothing
        with self.scope():
            for private in privates:
                private.bind()
            self.block(self.body)
        self.pos = kernel.pos
        for private in privates:
            if private.copy.op:
                private.combine("gang", True, self.reductions)
        self.reductions.finish()


class RoutineWriter(Statements):
    last_parameters: tuple[str, ...] = ()

    def __init__(self, module: Module, schedules: Schedules, routine: ir.Routine) -> None:
        super().__init__(module, schedules)
        self.routine, self.body, self.result = routine, routine.body, routine.result
        self.reductions = Reductions(self)
        self.together = module.linked.level(routine) is not None

    def write(self) -> tuple[str, Lines]:
        """Returns the routine's prototype and its definition."""
        routine, linked = self.routine, self.module.linked
        params = [f"const acc::Team {self.team}"] if self.together else []
        outer = linked.outer_variables(routine)
        for var in (*routine.params, *outer):
            name, is_array = self.fresh(var.name), isinstance(var.type, ir.Array)
            indirect = is_array or var.by_reference or var in outer
            params.append(
                f"{self.types.name(ir.Pointer(flat(var.type)) if indirect else var.type)} {name}"
            )
            self.bind(var, f"(*{name})" if indirect and not is_array else name, shared=indirect)
        params += self.last_parameters
        head = (
            f"static {self.types.name(routine.result)} "
            f"{self.module.function(routine)}({', '.join(params)})"
        )
        self.pos = routine.pos
        with self.braces(head):
            for var in routine.params:
                if not self.is_shared(var) and self.needs_sharing(var, self.body):
                    given = self.bindings[var]
                    self.bindings[var] = self.variable(var.name, var.type, shared=True)
                    with self.alone():
                        self.line(f"{self.bindings[var].text} = {given.text};")
            with self.braces():
                self.block(self.body)
            self.statement(ir.Return(), self.body)
        return f"{head};", [*self.lines, ("", None)]


def prelude(module: Module, schedules: Schedules, macros: dict[str, int]) -> Lines:
    """What the kernels that have been written need before them."""
    prototypes: list[str] = []
    routines: Lines = []
    while len(prototypes) < len(module.called):
        for routine in list(module.called)[len(prototypes) :]:
            prototype, lines = RoutineWriter(module, schedules, routine).write()
            prototypes.append(prototype)
            routines += lines
    head = [f"#define {name} {value}" for name, value in macros.items()]
    definitions = module.types.definitions()
    head.append('#include "acc_device.h"')
    if module.types.has_extended:
        head.append('#include "acc_device_extended.h"')
    head += ["", *definitions, *module.tables, *prototypes, ""]
    return [*((line, None) for line in head), *routines]
