"""The GPUs that this process may use.

The driver is asked by this file run as a script: starting CUDA in a notebook's process would fix
its `CUDA_VISIBLE_DEVICES` for good, and break its forked children. So it imports our modules
only inside functions.
"""

from __future__ import annotations

import ctypes
import json
import os
import re
import subprocess
import sys
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .cache import Cache

_COMPUTE_MODE, _MAJOR, _MINOR = 20, 75, 76  # of CUdevice_attribute
_EXCLUSIVE_PROCESS = 3  # of CUcomputemode
# Where launchers put a process's rank on its node, as in selection.cpp. Slurm's comes last, because
# the ranks of an `mpirun` inherit it from their job.
LOCAL_RANKS = ("OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID")


class Gpu(NamedTuple):
    name: str
    architecture: int  # 90 for compute capability 9.0
    uuid: str
    driver: int  # the CUDA version that it supports: 13000
    exclusive: bool = False  # only one process at a time may have a context on it


class NoGpu(Exception):
    """Says why, as the end of a sentence."""


def visible(cache: Cache) -> list[Gpu]:
    """In CUDA's order. Raises NoGpu."""
    from .cache import digest, stamp

    nodes = _driver_files()
    if not nodes:
        raise NoGpu("this machine has no NVIDIA driver running")
    machine = (
        "/proc/sys/kernel/random/boot_id",
        "/proc/driver/nvidia/version",
        "/proc/self/cgroup",
    )
    names = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "LD_LIBRARY_PATH")
    key = digest(Gpu._fields, nodes, *map(stamp, machine), *map(os.environ.get, names))
    if entry := cache.get(key):
        return [Gpu(*each) for each in entry.value]
    try:
        command = [sys.executable, "-I", "-S", __file__]
        asked = subprocess.run(command, capture_output=True, text=True, timeout=60)
    except subprocess.TimeoutExpired:
        raise NoGpu("the NVIDIA driver does not answer") from None
    if asked.returncode:
        raise NoGpu(asked.stderr.strip() or "the NVIDIA driver crashed")
    with cache.scratch() as directory:
        return [Gpu(*each) for each in cache.put(key, directory, json.loads(asked.stdout)).value]


def _driver_files() -> list[str]:
    """Under WSL2 there is only `/dev/dxg`."""
    nodes = sorted(name for name in os.listdir("/dev") if name.startswith(("nvidia", "dxg")))
    return nodes + list(filter(os.path.exists, ["/proc/driver/nvidia"]))


def fitting_cuda() -> int | None:
    """The major version of CUDA that suits the driver and all visible GPUs, if there are any."""
    from . import support
    from .cache import Cache

    try:
        gpus = visible(Cache())
    except NoGpu:
        return None
    return support.fitting_cuda(gpus[0].driver // 1000, [gpu.architecture for gpu in gpus])


def assigned() -> int | None:
    """The number that the user, or else the launcher of a parallel job, has given this process."""
    given = (os.environ.get(name, "") for name in ("ACC_DEVICE_NUM", *LOCAL_RANKS))
    return next((int(number) for number in given if number.isdecimal()), None)


def _loads() -> dict[str, tuple[int, int]]:
    """For each UUID, the tenths of its time and the quarter GiBs of its memory that are in use."""

    def steps(figure: str, step: int) -> int:
        return int(figure) // step if figure.isdecimal() else 0  # under MIG it is `[N/A]`

    query = ["--query-gpu=uuid,utilization.gpu,memory.used", "--format=csv,noheader,nounits"]
    try:
        table = subprocess.run(["nvidia-smi", *query], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    rows = re.findall(r"(?m)^GPU-([^,]+), ([^,]+), (.+)$", table.stdout)
    return {uuid.replace("-", ""): (steps(load, 10), steps(used, 256)) for uuid, load, used in rows}


def least_busy(gpus: list[Gpu]) -> int:
    """An index into `gpus`: by load, then by memory in use, which counts idle notebooks."""
    if len(gpus) == 1:
        return 0
    loads = _loads()

    def busyness(number: int) -> tuple[bool, int, int]:
        load, used = loads.get(gpus[number].uuid, (0, 0))
        return gpus[number].exclusive and used > 0, load, used

    # A class that starts at once sees the same loads, and must not all take the same GPU.
    numbers = [(os.getpid() + step) % len(gpus) for step in range(len(gpus))]
    return min(numbers, key=busyness)


def _ask_driver() -> list[Gpu]:
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise NoGpu("the NVIDIA driver's library, `libcuda.so.1`, is not installed") from None

    def call(function: str, *arguments: object) -> None:
        if status := getattr(cuda, function)(*arguments):
            text = ctypes.c_char_p(b"an unknown error")
            cuda.cuGetErrorString(status, ctypes.byref(text))
            hidden = os.environ.get("CUDA_VISIBLE_DEVICES")
            hint = "" if hidden is None else f" (`CUDA_VISIBLE_DEVICES` is `{hidden}`)"
            raise NoGpu(f"the NVIDIA driver says: {(text.value or b'').decode()}{hint}")

    def number(function: str, *arguments: object) -> int:
        result = ctypes.c_int()
        call(function, ctypes.byref(result), *arguments)
        return result.value

    call("cuInit", 0)
    gpus = []
    for ordinal in range(number("cuDeviceGetCount")):
        device = number("cuDeviceGet", ordinal)
        name, uuid = ctypes.create_string_buffer(256), ctypes.create_string_buffer(16)
        call("cuDeviceGetName", name, len(name), device)
        call("cuDeviceGetUuid", uuid, device)
        major, minor = (number("cuDeviceGetAttribute", each, device) for each in (_MAJOR, _MINOR))
        driver = number("cuDriverGetVersion")
        exclusive = number("cuDeviceGetAttribute", _COMPUTE_MODE, device) == _EXCLUSIVE_PROCESS
        gpus.append(Gpu(name.value.decode(), 10 * major + minor, uuid.raw.hex(), driver, exclusive))
    if not gpus:
        raise NoGpu("the NVIDIA driver sees no GPU")
    return gpus


if __name__ == "__main__":
    try:
        print(json.dumps(_ask_driver()))
    except NoGpu as reason:
        sys.exit(str(reason))
