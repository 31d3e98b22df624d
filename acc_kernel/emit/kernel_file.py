"""The file of a program's kernels, their checked versions and the routines that they call."""

from __future__ import annotations

from collections import Counter

from .. import ir
from ..device_program import DeviceProgram
from ..schedule.plan import Kernel
from ..schedule.regions import Region, Schedules
from .expressions import Module
from .instrument.launches import Checks, plan_checks
from .kernels.writers import Compiled, KernelWriter, Lines, prelude
from .types import identifier

# The values of `acc_device_t` for which `acc_on_device` is true, one bit each.
_ON_DEVICE = {"gpu": 0b0011000, "cpu": 0b0011000, "multicore": 0b1001000}


class KernelFile:
    """`compiled` and `checks` keep what the launchers must know of each kernel."""

    def __init__(self, schedules: Schedules) -> None:
        self.schedules, self.module = schedules, Module(schedules.linked)
        self.compiled: dict[Kernel, Compiled] = {}
        self.checks: dict[Kernel, Checks] = {}
        self._kernels: list[Lines] = []
        self._checked: list[Lines] = []
        self._names: Counter[str] = Counter()
        self._macros = {
            "ACC_X87": int(ir.IS_X86),
            "ACC_DEVICE_TYPES": _ON_DEVICE[schedules.settings.device],
        }

    def add(self, region: Region) -> None:
        """Names and writes the region's kernels."""
        linked = self.schedules.linked
        for kernel in region.kernels:
            stem = f"{identifier(region.site.procedure)}_{kernel.pos.line}"
            self._names[stem] += 1
            count = self._names[stem]
            kernel.name = f"{stem}_gpu" if count == 1 else f"{stem}_{count}_gpu"
            writer = KernelWriter(self.module, region, kernel)
            self._kernels.append(writer.write())
            self.compiled[kernel] = writer.compiled
            if region.has_wide_workers(kernel):
                self._macros["ACC_WIDE_WORKERS"] = 1
            if any(routine in linked.reached(routine) for routine in linked.reached(kernel.body)):
                self._macros["ACC_RECURSION"] = 1
            if self.schedules.settings.check != "none":
                self.checks[kernel] = plan_checks(region, writer.compiled)
                self._checked.append(self.checks[kernel].checked_kernel(self.module))

    def finish(self) -> DeviceProgram:
        """A program that has its kernels, and as yet no launchers."""
        program = DeviceProgram(names=[kernel.name for kernel in self.compiled])
        if self._kernels:
            lines = prelude(self.module, self.schedules, self._macros)
            for kernel in filter(None, (*self._kernels, *self._checked)):
                program.starts.append(len(lines))
                lines += kernel
            program.kernel_text = "\n".join(text for text, _ in lines)
            program.origins = [pos for _, pos in lines]
        return program
