"""Schedules every region of a program, and puts its two generated files together."""

from __future__ import annotations

import platform
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..analysis.dataflow import check_data_flow
from ..checking.launches import Checks, includes, plan_checks
from ..diagnostics import BuildError, Diagnostic, too_deep
from ..directives.nodes import COMPUTE
from ..ir.program import Site, Unit
from ..schedule import feedback
from ..schedule.afterwards import Afterwards
from ..schedule.linking import Linked
from ..schedule.plan import Kernel
from ..schedule.regions import Region, Schedules
from ..translate import DeviceProgram, Settings
from .clauses import data_launcher
from .expressions import Module
from .kernels import Compiled, KernelWriter, Lines, prelude
from .launcher import RegionLauncher
from .types import identifier

# The values of `acc_device_t` for which `acc_on_device` is true, one bit each.
_ON_DEVICE = {"gpu": 0b0011000, "cpu": 0b0011000, "multicore": 0b1001000}


class ProgramWriter:
    def __init__(self, units: Sequence[Unit], settings: Settings) -> None:
        self.units, self.settings = units, settings
        self.linked = Linked(units)
        self.schedules = Schedules(self.linked, settings, Afterwards(units))
        self.module = Module(self.linked)
        self.program = DeviceProgram()
        self.kernels: list[Lines] = []
        self.compiled: dict[Kernel, Compiled] = {}
        self.checks: dict[Kernel, Checks] = {}
        self.twins: list[Lines] = []
        self.launchers = ['#include "acc_launchers.h"', *includes(units, settings), ""]
        self.regions: dict[Site, Region] = {}
        self.macros = {
            "ACC_X87": int(platform.machine() == "x86_64"),
            "ACC_DEVICE_TYPES": _ON_DEVICE[settings.device],
        }
        self._names: Counter[str] = Counter()

    def write(self, on_kernels: Callable[[DeviceProgram], None]) -> DeviceProgram:
        self._for_each_site(self._schedule)
        self._gather_kernels()
        on_kernels(self.program)
        self._for_each_site(self._launcher)
        program, settings = self.program, self.settings
        if settings.device != "multicore" and settings.check != "none" and not settings.managed:
            facts = {site: region.facts for site, region in self.regions.items()}
            program.diagnostics += check_data_flow(self.units, facts)
        program.diagnostics += self.module.warnings
        program.diagnostics = list(dict.fromkeys(program.diagnostics))
        program.launcher_text = "\n".join([*self.launchers, *self._start_up(), ""])
        return program

    def _for_each_site(self, work: Callable[[Site, Unit], None]) -> None:
        errors: list[Diagnostic] = []
        for unit in self.units:
            for site in unit.sites:
                try:
                    work(site, unit)
                except BuildError as error:
                    errors += [d for d in error.diagnostics if d not in errors]
                except RecursionError:
                    raise too_deep(site.directive.pos) from None
        if errors:
            raise BuildError(*errors)

    def _schedule(self, site: Site, unit: Unit) -> None:
        if site.directive.name not in COMPUTE:
            return
        region = self.regions[site] = Region(site, unit.language, self.schedules)
        for kernel in region.kernels:
            stem = f"{identifier(site.procedure)}_{kernel.pos.line}"
            self._names[stem] += 1
            kernel.name = stem + f"_{self._names[stem]}" * (self._names[stem] > 1) + "_gpu"
            writer = KernelWriter(self.module, region, kernel)
            self.kernels.append(writer.write())
            self.compiled[kernel] = writer.compiled
            if region.has_wide_workers(kernel):
                self.macros["ACC_WIDE_WORKERS"] = 1
            if any(r in self.linked.reached(r) for r in self.linked.reached(kernel.body)):
                self.macros["ACC_RECURSION"] = 1
            if self.settings.check != "none":
                self.checks[kernel] = plan_checks(region, writer.compiled)
                self.twins.append(self.checks[kernel].twin(self.module))

    def _gather_kernels(self) -> None:
        if not self.kernels:
            return
        lines = prelude(self.module, self.schedules, self.macros)
        for kernel in filter(None, (*self.kernels, *self.twins)):
            self.program.starts.append(len(lines))
            lines += kernel
        self.program.kernel_text = "\n".join(text for text, _ in lines)
        self.program.origins = [pos for _, pos in lines]

    def _launcher(self, site: Site, unit: Unit) -> None:
        if site.directive.name not in COMPUTE:
            self.launchers += data_launcher(site, unit.language == "fortran")
            self.program.diagnostics += feedback.data_notes(site)
            return
        region = self.regions[site]
        for kernel in region.kernels:
            info = feedback.describe(region, kernel)
            if kernel in self.checks:
                info = replace(info, assurance=self.checks[kernel].assurance)
            self.program.kernels.append(info)
        self.program.diagnostics += feedback.explain(region)
        launcher = RegionLauncher(self.module, region, self.compiled)
        launcher.checks = {k: self.checks[k] for k in region.kernels if k in self.checks}
        self.launchers += launcher.write()

    def _start_up(self) -> list[str]:
        settings = self.settings
        sites = [site for unit in self.units for site in unit.sites]
        declares = [
            f"{s.symbol}(0);" for s in sites if s.directive.name == "declare" and not s.procedure
        ]
        image = "acc_device_images" if settings.device == "gpu" else "0"
        fields = (
            f"ACC_{settings.device.upper()}, {int(settings.managed)}, "
            f"ACC_CHECK_{settings.check.upper()}, "
            f"{int(settings.verify)}, {image}, declare"
        )
        return [
            "extern const char *const acc_device_images[];",
            f"static void declare(void) {{ {' '.join(declares)} }}",
            f"static const acc_program program = {{{fields}}};",
            "__attribute__((constructor(101))) static void start(void) { "
            "acc_rt_program(&program); }",
        ]
