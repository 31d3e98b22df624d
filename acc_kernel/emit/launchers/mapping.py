"""The part of a launcher that finds the device's counterpart of each variable."""

from __future__ import annotations

from ... import ir
from ...analysis.effects import root_of
from ...analysis.facts import Extent
from ...analysis.memory.coverage import coverage
from ...analysis.memory.extents import certain_bytes
from ...ir.program import Capture, Global, slot_count
from ...schedule.linking import identity
from ...schedule.regions import Region
from ...schedule.targets import targets_of
from ...schedule.variables import Variable
from ..expressions import Expressions, Module, quoted
from ..kernels.privates import element_type, span_of
from ..kernels.writers import words_of
from .clauses import Launcher, combined
from .members import outermost
from .targets import map_target


class HostExpressions(Expressions):
    """What `LauncherValues` gives, as C."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.slots: dict[object, str] = {}  # where each variable's slots start

    def bound(self, view: ir.Expr, dim: int, which: str) -> str:
        assert isinstance(view, ir.Ref) and isinstance(view.type, ir.View)
        at = 1 + 3 * dim + ("lower", "extent", "stride").index(which)
        value = f"{self.slots[identity(view.var)]}[{at}]"
        if which == "stride":
            return f"({value} / {self.operand(ir.size_of(view.type.element) or ir.integer(1))})"
        return f"acc_max({value}, 0)" if which == "extent" else value

    def place(self, expr: ir.Expr) -> str:
        if isinstance(expr, ir.Ref) and (binding := self.bindings.get(identity(expr.var))):
            return binding.text
        return f"(*({self.types.name(expr.type)} *){self.location(expr)})"

    def location(self, expr: ir.Expr) -> str:
        """Its address on the host, as an integer."""
        match expr:
            case ir.Member(base, name) if isinstance(base.type, ir.Struct):
                offset = next(field.offset for field in base.type.fields if field.name == name)
                return f"({self.location(base)} + {offset})"
            case ir.Index(base, (subscript,)):
                first = "*(acc_slot *)" * isinstance(base.type, ir.Pointer) + self.location(base)
                return f"({first} + {self.operand(subscript)} * {self.bytes_of(expr.type)})"
        assert isinstance(expr, ir.Ref)
        return f"{self.slots[identity(expr.var)]}[0]"

    def intrinsic(self, call: ir.Intrinsic) -> str:
        text = self.value(call.args[-1])
        for arg in call.args[:-1]:
            text = f"acc_{call.name}({self.value(arg)}, {text})"
        return f"acc_abs({text})" if call.name == "abs" else text


class Mapper(Launcher):
    """Each variable gets an array of words, which kernels take as they are."""

    def __init__(self, module: Module, region: Region) -> None:
        super().__init__(region.site, region.language == "fortran")
        self.region, self.host = region, HostExpressions(module)
        self.words: dict[Variable, str] = {}
        self._implied: set[Variable] = set()  # an implicit clause has listed their memory
        self._assumed: dict[ir.Expr, None] = {}  # what ranges were computed from
        self._once_mapped: list[str] = []  # the lines that follow `acc_rt_map`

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
                operand, offset = self.region.section_bounds[var]
                self.host.slots[key] = f"(slots + {self.offsets[operand] + offset})"
            if self._is_given(variable) and ir.is_integer(var.type):
                self.host.bind(
                    var, f"(({self.host.types.name(var.type)}){self.host.slots[key]}[0])"
                )

    def _is_given(self, variable: Variable) -> bool:
        """Its slot holds its value, and not its address."""
        source = variable.source
        capture = source.capture if isinstance(source, Global) else source
        return capture.by_value if capture else variable.var in self.region.section_bounds

    def _size(self, type: ir.Type) -> str | None:
        return self.known(ir.size_of(type), hint=True)

    def preserve(self) -> None:
        """When the host runs the region, what is private to it must come back unchanged."""
        for operand in self.directive.operands("private", "firstprivate"):
            if any(section.indirect for section in operand.sections):
                continue
            first, size = self.slot(operand), self.slot(operand, 2)
            for at in range(3, 3 + 4 * len(operand.sections), 4):
                lowest, lower, count, stride = (self.slot(operand, at + k) for k in range(4))
                first += f" + ({lower} - {lowest}) * {stride}"
                size += f" + ({count} - 1) * {stride}"
            self.lines.append(f"  acc_rt_preserve(region, (void *)({first}), {size});")
        results = {final.var for final in self.region.results.by_launcher}
        changed = set(map(identity, self.region.host.assigned - results))
        for key, variable in self.region.variables.items():
            own = (
                variable.mode in ("value", "unused")
                and key in changed
                and self.region.construct != "kernels"
            )
            if (
                own
                and isinstance(variable.source, Capture)
                and isinstance(variable.var.type, ir.Scalar | ir.Pointer)
            ):
                if not self._is_given(variable) and not variable.clause:
                    size = self._size(variable.var.type) or "0"
                    self.lines.append(
                        f"  acc_rt_preserve(region, (void *){self.host.slots[key]}[0], {size});"
                    )

    def implicit_clauses(self) -> None:
        for operand in self.directive.operands("reduction"):
            variable = self.region.variables.get(identity(operand.var)) if operand.var else None
            if (
                variable
                and operand.sections
                and not variable.clause
                and isinstance(operand.expr, ir.Ref)
            ):
                self.apply(operand, "COPY", ["IMPLICIT"])
                variable.clause = "copy"
        for key, variable in self.region.variables.items():
            for target in targets_of(self.region, variable):
                map_target(self, target)
                self._implied.update([variable] if isinstance(target.base, ir.Ref) else [])
            if variable.implicit in ("copy", "copyin") and not variable.clause:
                self._whole(variable, self.host.slots[key])

    def _whole(self, variable: Variable, slots: str) -> None:
        """The clause that the specification implies for an array or a struct."""
        type, sections = variable.var.type, []
        if isinstance(type, ir.View) and type.assumed_size:
            return
        if isinstance(type, ir.View):
            size = self._size(type.element)
            for at in range(1, 1 + 3 * type.rank, 3):
                sections += [
                    f"{slots}[{at}]",
                    f"{slots}[{at}]",
                    f"{slots}[{at + 1}]",
                    f"{slots}[{at + 2}]",
                ]
        elif isinstance(type, ir.Pointer):
            return
        else:
            size = stride = self._size(ir.innermost(type))
            while isinstance(type, ir.Array):
                stride = self._size(type.element)
                for dim in type.dims:
                    lower, extent = (
                        self.known(dim.lower, hint=True),
                        self.known(dim.extent, hint=True),
                    )
                    if not (lower and extent and stride):
                        return
                    sections += [lower, lower, extent, stride]
                    stride = f"{stride} * {extent}"
                type = type.element
        if size and variable.implicit:
            self._implied.add(variable)
            operand = f"(acc_slot[]){{{', '.join([f'{slots}[0]', '0', size, *sections])}}}"
            self.item(
                variable.var.name,
                variable.implicit.upper(),
                ["IMPLICIT"],
                len(sections) // 4,
                operand,
            )

    def map_variables(self) -> None:
        for number, (key, variable) in enumerate(self.region.variables.items()):
            if variable.mode != "unused":
                words = self.words[variable] = f"value{number}"
                self.lines.append(
                    f"acc_slot {words}[{word_count(variable) + words_of_cell(variable)}] = "
                    f"{{0}};  /* {quoted(variable.var.name)} */"
                )
                self._map(variable, self.host.slots.get(key, ""), words)
        self.lines += [*map(self.assumption, self._assumed), "acc_rt_map(region);"]
        self.lines += self._once_mapped

    def assumption(self, place: ir.Expr) -> str:
        size = ir.constant_of(ir.size_of(place.type))
        return f"acc_rt_assume(region, {self.host.location(place)}, {size});"

    def assume(self, bound: ir.Expr) -> None:
        """Notes the numbers in a bound of which the kernels may use the device's copy."""
        bound = self.region.host.value(bound, hint=True) or bound
        for node in ir.walk(bound):
            if isinstance(node, ir.Ref | ir.Member) and ir.is_integer(node.type):
                root, through = root_of(node)
                variable = root and self.region.variables.get(identity(root))
                if variable and variable.mode in ("either", "memory") and not through:
                    self._assumed[node] = None

    def _map(self, variable: Variable, slots: str, words: str) -> None:
        var, mode, name = variable.var, variable.mode, quoted(variable.var.name)
        size, host = self._size(var.type), f"(void *){slots}[0]"
        if mode == "answer":
            self.lines.append(f"bool {words}_host = 0;")
            self.host.bind(var, f"{words}_host")
        elif mode == "scratch":
            initial = "0"
            if variable.source:
                self._address(variable, slots, f"({words} + 1)")
                initial = f"{words} + 1"
            self._once_mapped.append(
                f"{words}[0] = (acc_slot)acc_rt_scratch(region, {name}, {initial}, {size});"
            )
        elif mode == "snapshot":
            self._snapshot(variable, slots, words)
        elif variable.is_address:
            self._address(variable, slots, words)
        elif mode == "memory":
            self._use(variable, f"{slots}[0]", words, slots)
        elif mode == "result":
            unnamed = [] if variable.clause else ["UNNAMED"]
            use = self.description(variable, ["READS", "WRITES", *unnamed])
            self._once_mapped.append(
                f"if ({slots}[0]) {{ {use} {words}[0] = (acc_slot)acc_rt_result(region, &use, "
                f"{host}, {size}); }}"
            )
        elif self._is_given(variable):
            self.lines.append(f"{words}[0] = {slots}[0];")
        else:
            self.lines.append(f"if ({slots}[0]) __builtin_memcpy({words}, {host}, {size});")
            if mode == "either":
                self._once_mapped.append(
                    f"{words}[{words_of(var.type)}] = acc_device_copy(region, {host}, {size});"
                )

    def _base(self, variable: Variable, slots: str, words: str) -> str:
        """The host's address in a pointer or view. A view's bounds go into `words`."""
        type = variable.var.type
        if isinstance(type, ir.View):
            name, size = quoted(variable.var.name), self._size(type.element)
            self.lines.append(f"acc_view(&place, {name}, {slots}, {type.rank}, {size}, {words});")
        is_stored = isinstance(type, ir.Pointer) and not self._is_given(variable)
        return f"({slots}[0] ? *(acc_slot *){slots}[0] : 0)" if is_stored else f"{slots}[0]"

    def _address(self, variable: Variable, slots: str, words: str) -> None:
        base = self._base(variable, slots, words)
        if variable.clause == "deviceptr":
            self.lines.append(f"{words}[0] = {base};")
        else:
            self._use(variable, base, words, slots)

    def _snapshot(self, variable: Variable, slots: str, words: str) -> None:
        var = variable.var
        copy = next(c for c in self.region.kernels[0].copies if identity(c.var) == identity(var))
        base, steps = self._base(variable, slots, words), f"range.last = {self._size(var.type)};"
        if isinstance(var.type, ir.View):
            steps = (
                f"acc_view_bytes({slots}, {var.type.rank}, {self._size(var.type.element)}, &range);"
            )
        elif copy.is_array:
            first, count = (self.known(e, hint=True) for e in span_of(copy))
            size = self._size(element_type(copy))
            steps = f"range = acc_elements({first}, {first} + {count} - 1, {size});"
        made = (
            f"acc_rt_scratch(region, {quoted(var.name)}, (char *){base} + range.first, "
            "range.last - range.first)"
        )
        self.lines.append(
            f"if ({base}) {{ acc_bytes range = {{0}}; {steps} {words}[0] = (acc_slot){made} "
            f"- range.first; }}"
        )

    def description(self, variable: Variable, flags: list[str]) -> str:
        type = variable.var.type
        element = ir.innermost(type.to if isinstance(type, ir.Pointer) else type)
        line = (variable.first_use or self.directive.pos).line
        size = ir.constant_of(ir.size_of(element)) or 1
        return (
            f"static const acc_use use = {{{quoted(variable.var.name)}, {combined(flags)}, "
            f"{line}, {size}}};"
        )

    def _use(self, variable: Variable, base: str, words: str, slots: str) -> None:
        flags = ["READS"] * variable.reads + ["WRITES"] * variable.writes
        first = next(
            (a for a in self.region.facts.run.accesses if a.place.root is variable.var), None
        )
        replaced = variable.is_address and first and first.is_scalar and first.writes
        if not flags or replaced or variable.clause == "no_create":
            flags.append("TOLERATED")
        elif variable.implicit == "present":
            flags.append("REQUIRED")
        elif variable.clause != "present":
            flags += ["MAP_IN"] + ["MAP_OUT"] * (
                variable.implicit == "copy" or variable.writes and not variable.var.constant
            )
        if not variable.clause and variable not in self._implied:
            flags.append("UNNAMED")
        extent = self.region.extent(variable)
        steps, more = self._reach(variable, extent, slots)
        if isinstance(type := variable.var.type, ir.View):
            steps += f" reach.layout = acc_view_layout({slots}, {type.rank});"
        accesses = self.region.facts.by_root.get(variable.var, [])
        covered = coverage(variable.var, accesses, bool(extent and extent.exact))
        more += [name.upper() for name, holds in covered._asdict().items() if holds]
        self.lines.append(
            f"{{ {self.description(variable, flags + more)} acc_reach reach = {{0}}; "
            f"{steps} acc_rt_use(region, &use, {base}, &reach, {words}); }}"
        )
        if variable.clause is None:
            dot = "%" if self.fortran else "."
            for offset, size, path in outermost(variable.var, accesses):
                name = variable.var.name + (
                    "->" if variable.is_address and not self.fortran else dot
                )
                self._once_mapped.append(
                    f"acc_rt_member(region, {base}, {quoted(name + dot.join(path))}, "
                    f"{offset}, {size});"
                )

    def _reach(
        self, variable: Variable, extent: Extent | None, slots: str
    ) -> tuple[str, list[str]]:
        """C that fills in an `acc_reach`, and the flags that describe it."""
        type = variable.var.type
        if variable.is_address and not (variable.reads or variable.writes):
            return "", []
        if self.fortran and isinstance(type, ir.Struct) and not type.size:  # it has no components
            return "", ["RANGE"]
        row = extent and self._size(ir.element_of(type))
        inferred = self._bytes("possible", extent, row) if row else ""
        exact = inferred if extent and extent.exact else ""
        certain = self._certain(variable)
        if isinstance(type, ir.View) and not type.assumed_size:
            dense = f"acc_view_bytes({slots}, {type.rank}, {self._size(type.element)}, "
            return f"if ({dense}&reach.possible)) {{ {exact} {certain} }}", ["RANGE"]
        whole = None if variable.is_address else self._size(type)
        if variable.length and isinstance(type, ir.Pointer):
            length = self.known(ir.ref(variable.length))
            whole = length and f"{length} * {self._size(type.to)}"
        if whole:
            return f"{exact or f'reach.possible.last = {whole};'} {certain}", ["RANGE"]
        if inferred:
            return f"{inferred} reach.row = {row}; {certain}", ["RANGE", "UNBOUNDED"]
        return certain, []

    def _certain(self, variable: Variable) -> str:
        accesses = self.region.facts.by_root.get(variable.var, [])
        if not isinstance(variable.source, Capture):
            return ""
        read = certain_bytes(access for access in accesses if not access.writes)
        written = certain_bytes(access for access in accesses if access.writes)
        if (reading := self._bytes("read", read)) and read == written:
            return f"{reading} reach.written = reach.read;"
        return reading + self._bytes("written", written)

    def _bytes(self, field: str, extent: Extent | None, unit: str = "1") -> str:
        """C that sets a field of `reach`; none if the launcher cannot work the extent out."""
        if extent is None:
            return ""
        first, last = self.known(extent.first, hint=True), self.known(extent.last, hint=True)
        if not (first and last):
            return ""
        self.assume(extent.first)
        self.assume(extent.last)
        return f"reach.{field} = acc_elements({first}, {last}, {unit});"


def word_count(variable: Variable) -> int:
    """How many of its words a kernel takes."""
    if variable.mode in ("value", "either") or (
        variable.mode == "snapshot" and variable.is_address
    ):
        return words_of(variable.var.type) + (variable.mode == "either")
    return 1


def words_of_cell(variable: Variable) -> int:
    """A pointer that one kernel changes for the next has its first value after its address."""
    return words_of(variable.var.type) if variable.mode == "scratch" and variable.source else 0
