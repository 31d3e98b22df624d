"""A class on one GPU: many kernels run edited Laplace cells at once, and every answer is checked.

python benchmarks/classroom.py [--kernels 30] [--cells 10] [--thinking SECONDS] [--device cpu]
"""

import argparse
import contextlib
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from cell_latency import HERE, C, started

SIZE, SWEEPS, IDLE_SECONDS = 256, 100, 8


def expected_change(weight: float) -> float:
    u = (np.arange(SIZE * SIZE) % 97 / 97).reshape(SIZE, SIZE)
    for _ in range(SWEEPS):
        inner = weight * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1])
        change = np.abs(inner - u[1:-1, 1:-1]).max()
        u[1:-1, 1:-1] = inner
    return float(change)


def gpu_memory() -> str:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader"]
    try:
        return " + ".join(subprocess.check_output(query, text=True).splitlines())
    except OSError:
        return "none"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=30)
    parser.add_argument("--cells", type=int, default=10)
    parser.add_argument("--thinking", type=float, default=0, help="the mean pause after a cell")
    parser.add_argument("--device", default="gpu")
    given = parser.parse_args()
    os.environ["ACC_KERNEL_IDLE_SECONDS"] = str(IDLE_SECONDS + 2 * given.thinking)
    header = f"%%acc --device {given.device} -I '{HERE}/programs' -- {SIZE} {SWEEPS}\n"
    together = threading.Barrier(given.kernels)
    runs: list[tuple[float, float, str]] = []
    print("GPU memory in use before:", gpu_memory(), flush=True)

    def learner(kernels: contextlib.ExitStack) -> None:
        folder = kernels.enter_context(tempfile.TemporaryDirectory())
        kernel = kernels.enter_context(started(folder))
        together.wait()
        for _ in range(given.cells):
            weight, began = random.uniform(0.24, 0.25), time.perf_counter()
            outcome = kernel.run(header + C.replace("0.25", repr(weight)))
            printed = outcome.stdout if outcome.ok else outcome.shown("text/plain") + " nan"
            runs.append((time.perf_counter() - began, weight, printed))
            time.sleep(random.uniform(0, 2 * given.thinking))

    with contextlib.ExitStack() as kernels, ThreadPoolExecutor(given.kernels) as pool:
        list(pool.map(learner, [kernels] * given.kernels))
        print("after the last cell:", gpu_memory(), flush=True)
        waits = [wait for wait, _, _ in runs]
        slow = statistics.quantiles(waits, n=20)[-1]
        print(f"wait: median {statistics.median(waits):.2f} s, 95th percentile {slow:.2f} s")
        wrong = [
            printed
            for _, weight, printed in runs
            if not math.isclose(float(printed.split()[-1]), expected_change(weight), rel_tol=1e-5)
        ]
        print(f"{len(runs) - len(wrong)} of {len(runs)} answers are right", flush=True)
        time.sleep(float(os.environ["ACC_KERNEL_IDLE_SECONDS"]))
        print("with the kernels idle:", gpu_memory(), flush=True)
    sys.exit(wrong[0] if wrong else 0)


if __name__ == "__main__":
    main()
