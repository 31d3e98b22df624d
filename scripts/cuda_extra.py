"""Prints the extra of pyproject.toml that fits this machine's driver and GPUs together."""

import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # nothing is installed yet

from acc_kernel.toolchain import support  # noqa: E402


def nvidia_smi(*words: str) -> str:
    try:
        command = ["nvidia-smi", *words]
        return subprocess.run(command, capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""


def extra() -> str:
    """Where no GPU can be used, NVRTC alone still lets the tests compile kernels."""
    driver = re.search(r"CUDA[A-Za-z ]*Version: *(\d+)", nvidia_smi())
    if not driver or int(driver[1]) < support.OLDEST_CUDA:
        return "nvrtc"
    listed = nvidia_smi("--query-gpu=compute_cap", "--format=csv,noheader")
    architectures = [int(a + b) for a, b in re.findall(r"(?m)^(\d+)\.(\d)$", listed)]
    if architectures and max(architectures) < support.OLDEST_ARCHITECTURE:
        return "nvrtc"
    return f"cuda{support.fitting_cuda(int(driver[1]), architectures)}"


if __name__ == "__main__":
    if fault := support.system_fault():
        sys.exit(fault)
    print(extra())
