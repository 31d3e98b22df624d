"""What every part of a compute construct's launcher shares: its variables, as the host has them."""

from __future__ import annotations

from ... import ir
from ...analysis.effects import root_of
from ...ir.program import Capture, Global
from ...ir.slots import slot_count
from ...schedule.linking import identity
from ...schedule.regions import Region
from ...schedule.variables import Variable
from ..expressions import Module, quoted
from .clauses import Launcher, combined
from .host_expressions import HostExpressions


class ComputeLauncher(Launcher):
    """`words` names the array in which each variable's value or device address is put."""

    def __init__(self, module: Module, region: Region) -> None:
        super().__init__(region.site, region.language == "fortran")
        self.region, self.host = region, HostExpressions(module)
        self.words: dict[Variable, str] = {}
        self.implied: set[Variable] = set()  # an implicit clause has listed their memory
        self.assumed: dict[ir.Expr, None] = {}  # what ranges were computed from
        self.once_mapped: list[str] = []  # the lines that follow `acc_rt_map`

    def known(self, expr: ir.Expr | None, hint: bool = False) -> str | None:
        value = self.region.host.value(expr, hint)
        return self.host.operand(value) if value else None

    def name_variables(self) -> None:
        for number, (key, variable) in enumerate(self.region.variables.items()):
            source, var = variable.source, variable.var
            if isinstance(source, Global):
                self.lines += [
                    f"extern void {source.symbol}(acc_slot *);",
                    f"acc_slot global{number}[{slot_count(source.capture)}] = {{0}};",
                    f"{source.symbol}(global{number});",
                ]
                self.host.slots[key] = f"global{number}"
            elif source:
                self.host.slots[key] = f"(slots + {self.offsets[source]})"
            elif var in self.region.section_bounds:
                operand, dim, which = self.region.section_bounds[var]
                bounds = self.slots_of(operand).sections[dim]
                self.host.slots[key] = f"(&{bounds.lower if which == 'first' else bounds.length})"
            if self.is_given(variable) and ir.is_integer(var.type):
                self.host.bind_as(var, f"{self.host.slots[key]}[0]")

    def is_given(self, variable: Variable) -> bool:
        """Its slot holds its value, and not its address."""
        source = variable.source
        capture = source.capture if isinstance(source, Global) else source
        return capture.by_value if capture else variable.var in self.region.section_bounds

    def size_of(self, type: ir.Type) -> str | None:
        return self.known(ir.size_of(type), hint=True)

    def preserve(self) -> None:
        """When the host runs the region, what is private to it must come back unchanged."""
        for operand in self.directive.operands("private", "firstprivate"):
            if any(section.indirect for section in operand.sections):
                continue
            first, _, size, sections = self.slots_of(operand)
            for lowest, lower, count, stride in sections:
                first += f" + ({lower} - {lowest}) * {stride}"
                size += f" + ({count} - 1) * {stride}"
            self.lines.append(f"  acc_rt_preserve(region, (void *)({first}), {size});")
        results = {final.var for final in self.region.results.by_launcher}
        changed = set(map(identity, self.region.host.assigned - results))
        for key, variable in self.region.variables.items():
            if variable.mode not in ("value", "unused") or self.region.construct == "kernels":
                continue
            is_plain = isinstance(variable.var.type, ir.Scalar | ir.Pointer)
            if key in changed and is_plain and isinstance(variable.source, Capture):
                if not self.is_given(variable) and not variable.clause:
                    at, size = self.host.slots[key], self.size_of(variable.var.type) or "0"
                    self.lines.append(f"  acc_rt_preserve(region, (void *){at}[0], {size});")

    def assumption(self, place: ir.Expr) -> str:
        size = ir.bytes_in(place.type)
        return f"acc_rt_assume(region, {self.host.location(place)}, {size});"

    def assume(self, bound: ir.Expr) -> None:
        """Notes the numbers in a bound of which the kernels may use the device's copy."""
        bound = self.region.host.value(bound, hint=True) or bound
        for node in ir.walk(bound):
            if isinstance(node, ir.Ref | ir.Member) and ir.is_integer(node.type):
                root, through = root_of(node)
                variable = root and self.region.variables.get(identity(root))
                if variable and variable.mode in ("either", "memory") and not through:
                    self.assumed[node] = None

    def description(self, variable: Variable, flags: list[str]) -> str:
        type = variable.var.type
        element = ir.innermost(type.to if isinstance(type, ir.Pointer) else type)
        line = (variable.first_use or self.directive.pos).line
        size = ir.bytes_in(element) or 1
        return (
            f"static const acc_use use = {{{quoted(variable.var.name)}, {combined(flags)}, "
            f"{line}, {size}}};"
        )
