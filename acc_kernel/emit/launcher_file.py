"""The file of a program's launchers, which also describes it to the runtime."""

from __future__ import annotations

from collections.abc import Sequence

from ..ir.program import Site, Unit
from ..schedule.regions import Region, Schedules
from .instrument.launches import includes
from .kernel_file import KernelFile
from .launchers.clauses import data_launcher
from .launchers.imports import version_symbols
from .launchers.regions import RegionLauncher


def launcher(site: Site, unit: Unit, region: Region | None, kernels: KernelFile) -> str:
    """The C function that the glue calls at this directive."""
    if region is None:
        return "\n".join(data_launcher(site, unit.language == "fortran"))
    writer = RegionLauncher(kernels.module, region, kernels.compiled)
    writer.checks = {k: kernels.checks[k] for k in region.kernels if k in kernels.checks}
    return "\n".join(writer.write())


def launcher_file(schedules: Schedules, launchers: Sequence[str], is_main: bool) -> str:
    """Of a program's files of launchers, only the main one describes it."""
    if not (launchers or is_main):
        return ""
    headers = [f'#include "acc_{name}.h"' for name in ("launchers", "watch", "verify")]
    return "\n".join([*headers, "", *launchers, *(_description(schedules) if is_main else ()), ""])


def _description(schedules: Schedules) -> list[str]:
    units, settings = schedules.linked.units, schedules.settings
    sites = [site for unit in units for site in unit.sites]
    declares = [s.symbol for s in sites if s.directive.name == "declare" and not s.procedure]
    calls = " ".join(f"{symbol}(0);" for symbol in declares)
    image = "acc_device_images" if settings.device == "gpu" else "0"
    fields = (
        f"ACC_{settings.device.upper()}, {int(settings.managed)}, "
        f"ACC_CHECK_{settings.check.upper()}, {int(settings.verify)}, {image}, declare"
    )
    return [
        *includes(units, settings),
        *version_symbols(units),
        *(f"int {symbol}(acc_slot *);" for symbol in declares),
        "extern const char *const acc_device_images[];",
        f"static void declare(void) {{ {calls} }}",
        f"static const acc_program program = {{{fields}}};",
        "__attribute__((constructor(101))) static void start(void) { acc_rt_program(&program); }",
    ]
