"""The wait from Shift-Enter to a cell's report, less the program's own time, in a real kernel.

python benchmarks/cell_latency.py [--device cpu] [--rounds 11]

Each cell's second look runs in the pause after it. ACC_KERNEL_LOOK_SECONDS=0 measures without.
"""

import argparse
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent / "tests/notebook"))

from notebook_kernel import Kernel, Outcome, started  # noqa: E402, F401

THINKING = 0.6  # seconds between cells, in which the next run's process starts
LINES = 60
REPORTS = "__import__('acc_magics').reports()"


def filled(name: str, procedure: str) -> str:
    """A benchmark program, and enough small host procedures to make a cell of the usual length."""
    text = (HERE / "programs" / name).read_text()
    while (count := text.count("\n")) < LINES:
        text += procedure.format(count)
    return text


C = filled("laplace.c", "double scaled{0}(double x) {{\n  return {0} * x + 1;\n}}\n")
FORTRAN = filled("laplace.f90", "real function scaled{0}(x)\n  scaled{0} = {0} * x + 1\nend\n")
CELLS = {
    "C": C,
    "Fortran": FORTRAN,
    "C++": "#include <iostream>\n#include <vector>\n" + C.replace("malloc", "(double *)malloc"),
}


def timed(kernel: Kernel, options: str, sources: list[str]) -> list[tuple[float, float, float]]:
    """For each cell: the whole wait, the build's part of it, and the program's own time.

    Their reports are read only afterwards, since any other cell would stop a second look.
    """
    waits = []
    for source in sources:
        began = time.perf_counter()
        outcome = kernel.run(f"%%acc {options} -I '{HERE}/programs' -- 256 10\n{source}")
        waits.append(time.perf_counter() - began)
        if not outcome.ok:
            sys.exit(outcome.shown("text/plain"))
        time.sleep(THINKING)
    times = kernel.value(f"[(r.seconds, r.build_seconds) for r in {REPORTS}[-{len(waits)}:]]")
    return [(wait - ran, built, ran) for wait, (ran, built) in zip(waits, times, strict=True)]


def edited(source: str) -> str:
    """A kernel and the host code both change, so no cache holds either."""
    return source.replace("0.25", f"0.2{random.randrange(10**9)}")


def host_edited(source: str) -> str:
    """The kernels stay as they are, but move to other lines."""
    added = f"int unused(void) {{ return {random.randrange(10**9)}; }}"
    return source.replace("int main", added + "\n" * random.randrange(1, 40) + "int main")


def with_gcc_alone(folder: str) -> float:
    command = ["gcc", "-O2", f"-I{HERE}/programs", "-xc", "-", "-lm"]
    began = time.perf_counter()
    subprocess.run(command, input=edited(C), text=True, cwd=folder, check=True)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device")
    parser.add_argument("--rounds", type=int, default=11)
    given = parser.parse_args()
    options = f"--device {given.device}" if given.device else ""
    with tempfile.TemporaryDirectory() as folder, started(folder) as kernel:
        print(f"first cell {timed(kernel, options, [edited(C)])[0][0]:.3f} s", flush=True)
        print("on", kernel.value(f"{REPORTS}[0].device.name"))
        rows = [("unchanged C", [C] * (given.rounds + 1))]
        rows.append(("host code of C", [host_edited(C) for _ in range(given.rounds + 1)]))
        for name, source in CELLS.items():
            rows.append((f"edited {name}", [edited(source) for _ in range(given.rounds + 1)]))
        for name, sources in rows:
            first, *rest = timed(kernel, options, sources)
            whole, built, ran = (statistics.median(column) for column in zip(*rest, strict=True))
            parts = f"build {built:.3f}; first {first[0]:.3f}; the program itself {ran:.4f}"
            print(f"{name:<15} {whole:.3f} s ({parts})", flush=True)
        alone = statistics.median(with_gcc_alone(folder) for _ in range(given.rounds))
        print(f"gcc -O2 alone   {alone:.3f} s")


if __name__ == "__main__":
    main()
