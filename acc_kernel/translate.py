"""The pipeline, from the units of a whole program to its kernels and launchers.

Start reading here. The front ends have made one `Unit` of each source file; docs/architecture.md
follows a loop through the stages below.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from .device_program import DeviceProgram
from .diagnose.feedback import describe
from .diagnose.program import diagnose
from .diagnostics import BuildError, Diagnostic, too_deep
from .emit.kernel_file import KernelFile
from .emit.launcher_file import launcher, launcher_file
from .ir.program import Site, Unit
from .schedule.regions import Construct, Region, Schedules
from .schedule.shards import Shard
from .settings import Settings

T = TypeVar("T")
OnKernels = Callable[[DeviceProgram], None]


def translate(
    units: Sequence[Unit], settings: Settings, on_kernels: OnKernels = lambda program: None
) -> DeviceProgram:
    """Raises BuildError. `on_kernels` can start compiling them while the rest is being done."""
    # Link: routines and globals are found across files and languages.
    schedules = Schedules.link(units, settings)
    return translate_shard(schedules, Shard.whole(schedules.linked.units), on_kernels)


def translate_shard(schedules: Schedules, shard: Shard, on_kernels: OnKernels) -> DeviceProgram:
    """The stages after the link, for a whole program or for a shard of a large one."""
    units = {site: unit for unit in schedules.linked.units for site in unit.sites}
    constructs = [site for site in shard.sites if site.body]

    # Analyse and schedule: each compute construct becomes kernels, and each loop gets its levels.
    regions = _each(constructs, lambda site: Region(site, units[site].language, schedules))

    # Emit the kernels first, since compiling them is most of a build's time.
    kernels = KernelFile(schedules)
    _each(constructs, lambda site: kernels.add(regions[site]))
    program = kernels.finish()
    on_kernels(program)

    # Emit a launcher for every directive that the host executes.
    launchers = _each(shard.sites, lambda s: launcher(s, units[s], regions.get(s), kernels))
    program.launcher_text = launcher_file(schedules, list(launchers.values()), shard.is_main)

    # Diagnose: what was done and why, and what is wrong.
    for region in regions.values():
        for kernel in region.kernels:
            info, checks = describe(region, kernel), kernels.checks.get(kernel)
            program.kernels.append(replace(info, assurance=checks.assurance) if checks else info)
    analysed = _each(
        shard.analysed, lambda s: regions.get(s) or Construct(s, units[s].language, schedules)
    )
    facts = {site: each.facts for site, each in analysed.items()}
    found = [*diagnose(schedules, regions, facts, shard), *kernels.module.warnings]
    program.diagnostics = list(dict.fromkeys(found))
    return program


def _each(sites: Iterable[Site], work: Callable[[Site], T]) -> dict[Site, T]:
    """One stage. It goes on past a site that is refused, so that the user hears of them all."""
    results: dict[Site, T] = {}
    errors: dict[Diagnostic, None] = {}
    for site in sites:
        try:
            results[site] = work(site)
        except BuildError as error:
            errors |= dict.fromkeys(error.diagnostics)
        except RecursionError:
            raise too_deep(site.directive.pos) from None
    if errors:
        raise BuildError(*errors)
    return results
