"""Stops a region whose kernels hold an older version of a shared library's routine.

Kernels get their own copy of each routine when they are linked, and a library can be built again
after that. So it defines two symbols for each of its routines: one for the name, and one for the
name and the version. A launcher that finds the first without the second is out of date.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence

from ...ir.program import Unit
from ...schedule.regions import Region
from ..expressions import quoted

PREFIX = "acc_routine_"


def _symbols(link_name: str, version: str) -> tuple[str, str]:
    named = PREFIX + hashlib.sha256(ascii(link_name).encode()).hexdigest()[:16]
    return named, f"{named}_{version}"


def version_symbols(units: Sequence[Unit]) -> list[str]:
    """Their definitions, for a library's own routines."""
    versions = (each for unit in units if not unit.is_imported for each in unit.versions.items())
    symbols = dict.fromkeys(symbol for each in versions for symbol in _symbols(*each))
    return [f"const char {symbol} = 0;" for symbol in symbols]


def version_checks(region: Region) -> Iterator[str]:
    linked = region.schedules.linked
    imported = [unit for unit in linked.units if unit.is_imported]
    for routine in linked.reached(region.body) if imported else ():
        for unit in (each for each in imported if each.routines.get(routine.link_name) is routine):
            named, exact = _symbols(routine.link_name, unit.versions[routine.link_name])
            message = quoted(
                f"`{routine.name}` has changed in its shared library since this region was linked "
                "with it. Link again whatever uses that library."
            )
            yield f"extern const char {named} __attribute__((weak)), {exact} __attribute__((weak));"
            yield f"if (&{named} && !&{exact})"
            yield f'  acc_rt_say(&place, "link", "error", 0, "%s", {message});'
