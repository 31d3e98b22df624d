"""Runs a cell with shared variables, and brings their new values back.

The program works on copies of NumPy's data, in a memory file of slots (the runtime's share.cpp), so
a failed run cannot harm the originals. A CuPy array's slot holds only a CUDA IPC handle.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
import platform
import struct
from collections.abc import Iterator, MutableMapping, Sequence
from typing import IO, Any

import numpy as np

from ..diagnostics import NOWHERE, Diagnostic, refuse
from ..execution.listener import Listener
from ..execution.session import Session, exit_status
from ..memory_files import memory_file
from ..options import OptionError, Options
from ..report.model import Report
from ..source.sources import Source
from .declarations import Placed, explained, with_variables
from .variables import Variable, look_up

_SLOT = struct.Struct("qqq64s")  # returned, on the GPU, offset in the block, the block's handle
_NEAR_BYTES = 1 << 30  # x86-64 code reaches only 2 GiB of static data unless it is told otherwise


def run_sharing(
    session: Session,
    text: str | None,
    options: Options,
    listener: Listener,
    namespace: MutableMapping[str, Any],
) -> list[Report]:
    """Each run of a sweep starts from the same values, and the last one's come back."""
    if options.mpi:
        raise OptionError("`--share` cannot go with `--mpi`: each rank has variables of its own.")
    if not (text or "").strip():
        raise OptionError("`--share` needs a cell with code in it.")
    variables = look_up(options.share, namespace)
    gpu = _their_gpu(variables, options)
    if gpu is not None:
        options = dataclasses.replace(options, device="gpu")
    flags = [flag for flag in options.compile_flags if flag != "-w"]  # a warning finds hidden names
    if sum(v.array.nbytes for v in variables) > _NEAR_BYTES and platform.machine() == "x86_64":
        flags.append("-mcmodel=medium")
    options = dataclasses.replace(options, compile_flags=tuple(flags))
    placed: list[tuple[Variable, int]] = []

    def wrap(source: Source) -> Source:
        placed[:] = placed or _send(variables, _order(source.language))
        return with_variables(source, placed, f"/proc/{os.getpid()}/fd/{_file().fileno()}")

    try:
        with _choosing(gpu):
            reports = session.sweep(text, options, listener, wrap)
        for report in reports:
            report.diagnostics[:] = [explained(d, options.share) for d in report.diagnostics]
        last = reports[-1]
        if last.exit_code == 0 and not any(map(exit_status, reports)):
            if fault := _receive(placed, _order(last.language), namespace):
                last.diagnostics.append(Diagnostic("invalid-argument", "error", NOWHERE, fault))
        return reports
    finally:
        _file().truncate(0)


@functools.cache
def _file() -> IO[bytes]:
    """One for all cells: its path is in their source, and so in the cache's keys."""
    return open(memory_file("shared"), "r+b", buffering=0)


def _order(language: str) -> Any:
    return "F" if language == "fortran" else "C"


def _send(variables: Sequence[Variable], order: Any) -> Placed:
    file, placed, slot = _file(), [], 0
    for variable in variables:
        placed.append((variable, slot))
        file.seek(slot)
        slot += _SLOT.size
        if variable.on_gpu:
            file.write(_SLOT.pack(0, 1, *_export(variable, order)))
        else:
            file.write(_SLOT.pack(0, 0, 0, b""))
            _flat(variable.array, order).tofile(file)
            slot += 2 * variable.array.nbytes
    return placed


def _flat(array: np.ndarray, order: Any) -> np.ndarray:
    """The elements as the program's memory has them."""
    return array.astype(array.dtype.name, copy=False).ravel(order)


def _receive(placed: Placed, order: Any, namespace: MutableMapping[str, Any]) -> str | None:
    """Changes every variable or, with the reason why, none."""
    file, results = _file(), []
    for variable, slot in placed:
        name, array = variable.name, variable.array
        if variable.on_gpu:
            continue
        if not _SLOT.unpack(os.pread(file.fileno(), _SLOT.size, slot))[0]:
            return f"The program ended without handing back `{name}`, so Python's values stay."
        file.seek(slot + _SLOT.size + array.nbytes)
        result = np.fromfile(file, array.dtype.name, array.size)
        if variable.is_writable:
            results.append((variable, result.reshape(array.shape, order=order)))
        elif result.tobytes() != _flat(array, order).tobytes():
            return (
                f"The cell changed `{name}`, which is read-only, so all Python's values stay as "
                f"they were. Share a `{name}.copy()`."
            )
    for variable, result in results:
        if isinstance(variable.original, np.ndarray):
            variable.array[...] = result
        elif result.tobytes() != variable.array.tobytes():
            is_numpys = isinstance(variable.original, np.generic)
            namespace[variable.name] = result[()] if is_numpys else result.item()
    return None


def _their_gpu(variables: Sequence[Variable], options: Options) -> int | None:
    """The GPU that the CuPy arrays are on."""
    homes = {v.array.device.id: v.name for v in variables if v.on_gpu}
    names = " and ".join(f"`{name}`" for name in homes.values())
    if len(homes) > 1:
        raise OptionError(f"{names} are on different GPUs.")
    if homes and options.device not in (None, "gpu"):
        raise OptionError(
            f"{names} is a CuPy array, which `--device {options.device}` cannot reach. "
            "`.get()` gives a NumPy array."
        )
    return next(iter(homes), None)


@contextlib.contextmanager
def _choosing(gpu: int | None) -> Iterator[None]:
    """With one GPU the environment stays as it is, and so the spare runner can be used."""
    before = os.environ.get("ACC_DEVICE_NUM")
    if gpu is not None:
        import cupy

        if cupy.cuda.runtime.getDeviceCount() > 1:
            os.environ["ACC_DEVICE_NUM"] = str(gpu)
    try:
        yield
    finally:
        if before is None:
            os.environ.pop("ACC_DEVICE_NUM", None)
        else:
            os.environ["ACC_DEVICE_NUM"] = before


def _export(variable: Variable, order: Any) -> tuple[int, bytes]:
    """CUDA lends only whole allocations, and CuPy's pool cuts many arrays from one."""
    from cuda.bindings import driver
    from cupy.cuda import runtime

    name, array = variable.name, variable.array
    if not (array.flags.f_contiguous if order == "F" else array.flags.c_contiguous):
        cure = "asfortranarray" if order == "F" else "ascontiguousarray"
        message = (
            f"The elements of `{name}` are not in the order that the cell's language keeps them "
            f"in, and a CuPy array is not copied. Share `cupy.{cure}({name})`."
        )
        raise refuse(NOWHERE, message, code="invalid-argument")
    with array.device:
        array.device.synchronize()
        _, block, _ = driver.cuMemGetAddressRange(array.data.ptr)
        try:
            return array.data.ptr - int(block or 0), runtime.ipcGetMemHandle(int(block or 0))
        except runtime.CUDARuntimeError as error:
            message = (
                f"CUDA cannot lend `{name}` to another process ({error}). It must come from "
                "CuPy's default allocator, not from managed or stream-ordered memory."
            )
            raise refuse(NOWHERE, message, code="invalid-argument") from None
