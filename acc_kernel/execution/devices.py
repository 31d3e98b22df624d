"""Which device a run gets."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..diagnostics import NOWHERE, Diagnostic, refuse
from ..toolchain import gpus, nvrtc, support
from ..toolchain.cache import Cache

if TYPE_CHECKING:
    from ..settings import Device


@dataclass(frozen=True)
class Choice:
    kind: Device
    name: str
    architecture: int | None = None
    number: int | None = None  # among several GPUs
    note: Diagnostic | None = None
    exclusive: bool = False  # a context on it keeps every other process away


def choose(wanted: Device | None, cache: Cache, held: int | None = None) -> Choice:
    """Raises BuildError if a GPU is wanted and none works. `held` has a context ready for us."""
    note = None
    if wanted in (None, "gpu"):
        try:
            return _gpu(cache, held)
        except gpus.NoGpu as reason:
            if wanted:
                raise refuse(NOWHERE, f"No GPU can be used: {reason}.", code="device") from None
            message = (
                f"Running on the `cpu` device, which has separate memory as a GPU does: {reason}."
            )
            note = Diagnostic("device", "note", NOWHERE, message)
    threads = 1 if wanted == "serial" else len(os.sched_getaffinity(0))
    return Choice(wanted or "cpu", f"{threads} CPU thread{'s' * (threads > 1)}", note=note)


def elsewhere(architecture: int) -> Choice:
    """A GPU that need not be in this machine. Raises BuildError."""
    name = f"GPU `cc{architecture}`"
    try:
        nvrtc.check_fit(gpus.Gpu(name, architecture, "", driver=13000))
    except gpus.NoGpu as reason:
        raise refuse(NOWHERE, f"{reason}.", code="device") from None
    return Choice("gpu", name, architecture)


def _gpu(cache: Cache, held: int | None) -> Choice:
    visible = gpus.visible(cache)
    assigned = gpus.assigned()
    chosen = held if assigned is None else assigned
    if chosen is None:
        # An old card that drives the display must not be taken for being idle.
        usable = [gpu for gpu in visible if gpu.architecture >= support.OLDEST_ARCHITECTURE]
        chosen = visible.index(usable[gpus.least_busy(usable)]) if usable else 0
    gpu = visible[chosen % len(visible)]
    nvrtc.check_fit(gpu)
    number = chosen % len(visible) if len(visible) > 1 else None
    return Choice("gpu", gpu.name, gpu.architecture, number, exclusive=gpu.exclusive)
