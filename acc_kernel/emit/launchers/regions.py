"""The launcher of a compute construct: its data, then its kernels with their shapes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ... import ir
from ...ir.trips import start_of, step_of, trips_of
from ...schedule.linking import identity
from ...schedule.plan import HostBreak, HostCheck, HostIf, HostLoop, Kernel, Step
from ...schedule.regions import Region
from ..expressions import Module, quoted
from ..instrument.launches import Checks
from ..kernels.writers import Compiled
from ..types import flat
from . import verify
from .attachments import attachment_checks
from .implicit import implicit_clauses
from .imports import version_checks
from .mapping import word_count
from .shapes import OWNERS, Shaper
from .work import expected_work


class RegionLauncher(Shaper):
    def __init__(self, module: Module, region: Region, compiled: dict[Kernel, Compiled]) -> None:
        super().__init__(module, region)
        self.checks: dict[Kernel, Checks] = {}
        self.compiled = compiled

    def write(self) -> list[str]:
        self.name_variables()
        self.begin()
        self.lines.append("if (acc_rt_on_host(region)) {")
        self.preserve()
        self.lines += ["  return 0;", "}", *version_checks(self.region)]
        self.data()
        implicit_clauses(self)
        self.map_variables()
        self.lines += attachment_checks(self) if self.checks else ()
        verifies = self.schedules.settings.verify
        self.lines += verify.before_kernels(self) if verifies else ()
        self._steps(self.region.steps)
        self._return_pointers()
        if verifies:
            self._store_finals()  # the launcher may return early, for the host's own run
            self.lines += verify.after_kernels(self)
        self.lines.append("acc_rt_end();")
        self._hand_over()
        self.lines.append("return 1;")
        return self.function()

    def _return_pointers(self) -> None:
        for key, variable in self.region.variables.items():
            if variable.mode == "scratch" and variable.var in self.region.results.by_kernels:
                self.lines.append(
                    f"{{ {self.description(variable, [])} acc_rt_return_pointer(region, &use, "
                    f"{self.host.slots[key]}[0], {self.words[variable]}[0]); }}"
                )

    def _hand_over(self) -> None:
        """Gives the host the numbers that the region leaves for it."""
        if self.region.must_finish:
            queue = self.argument("async", "ACC_NOVAL")
            self.lines += [
                f"acc_rt_wait(acc_rt_begin(&place, 1, ACC_SYNC), ACC_THIS_DEVICE, {queue});",
                "acc_rt_end();",
            ]
        self._store_finals()

    def _store_finals(self) -> None:
        for final in self.region.results.by_launcher:
            place = ir.ref(final.var)
            tests = [self.host.location(place), *map(self.host.operand, final.conditions)]
            store = f"{self.host.place(place)} = {self.host.value(final.value)};"
            self.lines.append(f"if ({' && '.join(tests)}) {store}")

    def _steps(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if isinstance(step, HostBreak):
                self.lines.append("{ break;")
            elif isinstance(step, HostLoop) and step.loop is None:
                self.lines.append("for (;;) {")
                self._steps(step.steps)
            elif isinstance(step, HostLoop) and step.loop:
                loop, trip = step.loop, self.host.fresh("trip")
                first, by, trips = map(self.known, (start_of(loop), step_of(loop), trips_of(loop)))
                self.lines.append(f"for (acc_slot {trip} = 0; {trip} < {trips}; {trip}++) {{")
                with self.host.scope(), self.region.host.counting(loop.var):
                    self.host.bind_as(loop.var, f"({first} + (unsigned long long){trip} * {by})")
                    self._steps(step.steps)
            elif isinstance(step, HostIf):
                self.lines.append(f"if ({self.host.value(step.condition)}) {{")
                self._steps(step.then)
                self.lines.append("} else {")
                self._steps(step.otherwise)
            elif isinstance(step, HostCheck):
                self.lines += [
                    f"if ({self.host.value(step.condition)}) {{",
                    self.place("here", step.pos.line, step.pos.line),
                    f'acc_rt_say(&here, "crash", "error", 0, "%s", {quoted(step.message)});',
                ]
            elif isinstance(step, Kernel):
                self.lines.append("{")
                self._ask(step, step.answer) if step.answer else self._launch(self.compiled[step])
            self.lines.append("}")

    def _ask(self, kernel: Kernel, answer: ir.Var) -> None:
        """The launch has a region of its own, at whose end the host has the kernel's answer."""
        words = self.words[self.region.variables[answer]]
        queue = self.argument("async", "ACC_NOVAL")
        self.lines.append("acc_region *region = acc_rt_begin(&place, 1, ACC_SYNC);")
        if self.directive.get("async"):
            self.lines.append(f"acc_rt_wait(region, ACC_THIS_DEVICE, {queue});")
        self.lines += [
            'static const acc_use use = {"a condition", ACC_WRITES, 0, 1};',
            f"{words}[0] = (acc_slot)acc_rt_result(region, &use, &{words}_host, 1);",
        ]
        self._launch(self.compiled[kernel])
        self.lines.append("acc_rt_end();")

    def _launch(self, compiled: Compiled) -> None:
        kernel, lines = compiled.kernel, self.lines
        entry = "0" if self.on_gpu else kernel.name
        if not self.on_gpu:
            lines.append(f"extern void {kernel.name}(const void *, const acc_gang *);")
        lines += [
            self.place("here", kernel.pos.line, kernel.last_line),
            f"static acc_kernel kernel = {{&here, {quoted(kernel.name)}, {entry}, "
            f"{int(compiled.uses_heap)}, {int(compiled.allocates)}, 0}};",
            "acc_slot tile[3] = {1, 1, 1};",
        ]
        sizes = [f"bytes{number}" for number in range(len(compiled.scratch))]
        for size, scratch in zip(sizes, compiled.scratch, strict=True):
            lines.append(
                f"acc_slot {size} = acc_parts(acc_max({self.host.value(scratch.bytes)}, 1), "
                "16) * 16;"
            )
        lengths, row = self.tallies(compiled)
        lines.append(f"int tiled = {' && '.join(self._assumptions(compiled)) or 1};")
        self.shape(compiled, sizes, lengths)
        lines.append(f"shape.partial_bytes = {compiled.partial_bytes};")
        for length, tally in zip(lengths, kernel.tallies, strict=True):
            each = ir.align_of(tally.element)
            lines.append(f"shape.shared_bytes += acc_tally_bytes({length}, {each});")
        words = []
        for variable in compiled.variables:
            if variable in self.words:
                words += [f"{self.words[variable]}[{at}]" for at in range(word_count(variable))]
            else:
                words.append(self.host.value(ir.ref(variable.var)))
        for number, (size, scratch) in enumerate(zip(sizes, compiled.scratch, strict=True)):
            memory = f"acc_private_arrays(region, &shape, {OWNERS.index(scratch.owner)}, {size})"
            lines.append(f"acc_slot scratch{number} = {memory};")
            words += [f"scratch{number}", size]
        words += [*lengths, *row, "tiled"]
        words += [
            f"scratch{array}" if isinstance(array, int) else f"{self.words[array]}[0]"
            for array in reversed(compiled.restricted)
        ]
        lines += [
            f"struct {{ acc_launch launch; acc_slot words[{len(words)}]; }} args = {{{{0}}, "
            f"{{{', '.join(words)}}}}};",
        ]
        lines += expected_work(self, kernel)
        checked = self.checks[kernel].launch(self.known) if self.checks else None
        plain = "acc_rt_launch(region, &kernel, &shape, &args, sizeof args);"
        lines += checked or [plain]

    def _assumptions(self, compiled: Compiled) -> Iterator[str]:
        """What a kernel's tiles take for granted, and its plain iterations do not."""
        variables = self.region.variables
        yield from map(self.is_unshared, compiled.kernel.apart.unshared)
        for var in compiled.kernel.small:
            size = self.size_of(flat(ir.element_of(var.type)))
            yield f"acc_is_small(region, {self.words[variables[identity(var)]]}, {size})"
