"""Whether a trial can have a GPU without slowing anyone else's program, or spoiling its times."""

from __future__ import annotations

import contextlib
import os
import subprocess
from pathlib import Path

from ...toolchain.gpus import Gpu

# In MiB. A context takes 527 on an H100, and less on smaller GPUs; the driver keeps a little too.
_CONTEXT, _DRIVER = 640, 256
_BUSY = 10  # per cent of the time


def is_ours_alone(gpu: Gpu) -> bool:
    """In a container `nvidia-smi` hides other people's processes, or gives ours other numbers.

    So contexts are counted, and all the memory in use must be accounted for by ours.
    """
    state = _query(gpu, "--query-gpu=uuid,utilization.gpu,memory.used")
    contexts = _query(gpu, "--query-compute-apps=gpu_uuid,used_memory")
    if gpu.exclusive or not state or contexts is None:
        return False
    (load, used), own = state[0], _own_contexts()
    explained = max(sum(memory for (memory,) in contexts), own * _CONTEXT) + _DRIVER
    return load < _BUSY and len(contexts) <= own and used <= explained


def _query(gpu: Gpu, question: str) -> list[list[int]] | None:
    """The figures in this GPU's rows. None if there are none to be had, as under MIG."""
    command = ["nvidia-smi", question, "--format=csv,noheader,nounits"]
    try:
        table = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True)
        rows = (line.replace("-", "").split(", ") for line in table.stdout.splitlines())
        return [list(map(int, row[1:])) for row in rows if row[0] == f"GPU{gpu.uuid}"]
    except (OSError, ValueError, subprocess.SubprocessError):
        return None


def _own_contexts() -> int:
    """Those of this process, as after CuPy, and of its spare runner."""
    processes, count = [str(os.getpid())], 0
    for process in processes:
        with contextlib.suppress(OSError):  # it has just ended
            count += "/dev/nvidia-uvm" in Path("/proc", process, "maps").read_text()
            for children in Path("/proc", process, "task").glob("*/children"):
                processes += children.read_text().split()
    return count
