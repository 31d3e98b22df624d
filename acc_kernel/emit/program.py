"""Schedules every region of a program, and puts its two generated files together."""

from __future__ import annotations

import platform
from collections.abc import Sequence
from dataclasses import replace

from ..analysis.dataflow import check_data_flow
from ..checking.launches import includes, plan_checks
from ..diagnostics import BuildError, Diagnostic
from ..directives.nodes import COMPUTE
from ..ir.program import Site, Unit
from ..schedule import feedback
from ..schedule.linking import Linked
from ..schedule.regions import Region, Schedules
from ..translate import DeviceProgram, Settings
from .clauses import data_launcher
from .expressions import Module
from .kernels import KernelWriter, Lines, whole_file
from .launcher import RegionLauncher
from .types import identifier

# The values of `acc_device_t` for which `acc_on_device` is true, one bit each.
_ON_DEVICE = {"gpu": 0b0011000, "cpu": 0b0011000, "multicore": 0b1001000}


class ProgramWriter:
    def __init__(self, units: Sequence[Unit], settings: Settings) -> None:
        self.units, self.settings = units, settings
        self.linked = Linked(units)
        self.schedules, self.module = Schedules(self.linked, settings), Module(self.linked)
        self.program = DeviceProgram()
        self.kernels: Lines = []
        self.twins: list[Lines] = []
        self.launchers = ['#include "acc_launchers.h"', *includes(units, settings), ""]
        self.regions: dict[Site, Region] = {}
        self.macros = {
            "ACC_X87": int(platform.machine() == "x86_64"),
            "ACC_DEVICE_TYPES": _ON_DEVICE[settings.device],
        }
        self._names: set[str] = set()

    def write(self) -> DeviceProgram:
        program, errors = self.program, list[Diagnostic]()
        for unit in self.units:
            for site in unit.sites:
                try:
                    self._site(site, unit)
                except BuildError as error:
                    errors += [d for d in error.diagnostics if d not in errors]
        if errors:
            raise BuildError(*errors)
        if (
            self.settings.device != "multicore"
            and self.settings.check != "none"
            and not self.settings.managed
        ):
            facts = {site: region.facts for site, region in self.regions.items()}
            program.diagnostics += check_data_flow(self.units, facts)
        for twin in filter(None, self.twins):
            program.starts.append(len(self.kernels))
            self.kernels += twin
        program.diagnostics = list(dict.fromkeys(program.diagnostics))
        if self.kernels:
            lines = whole_file(self.module, self.schedules, self.kernels, self.macros)
            program.kernel_text = "\n".join(text for text, _ in lines)
            program.starts = [len(lines) - len(self.kernels) + at for at in program.starts]
            program.origins = [pos for _, pos in lines]
        program.launcher_text = "\n".join([*self.launchers, *self._start_up(), ""])
        return program

    def _site(self, site: Site, unit: Unit) -> None:
        if site.directive.name not in COMPUTE:
            self.launchers += data_launcher(site, unit.language == "fortran")
            self.program.diagnostics += feedback.data_notes(site)
            return
        region = self.regions[site] = Region(site, unit.language, self.schedules)
        compiled, checks = {}, {}
        for kernel in region.kernels:
            name = f"{identifier(site.procedure)}_{kernel.pos.line}_gpu"
            while name in self._names:
                name = name.removesuffix("_gpu") + "b_gpu"
            self._names.add(name)
            kernel.name = name
            writer = KernelWriter(self.module, region, kernel)
            self.program.starts.append(len(self.kernels))
            self.kernels += writer.write()
            compiled[kernel] = writer.compiled
            if region.has_wide_workers(kernel):
                self.macros["ACC_WIDE_WORKERS"] = 1
            info = feedback.describe(region, kernel)
            if self.settings.check != "none":
                checks[kernel] = plan_checks(region, writer.compiled)
                self.twins.append(checks[kernel].twin(self.module))
                info = replace(info, assurance=checks[kernel].assurance)
            self.program.kernels.append(info)
        self.program.diagnostics += feedback.explain(region)
        launcher = RegionLauncher(self.module, region, compiled)
        launcher.checks = checks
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
