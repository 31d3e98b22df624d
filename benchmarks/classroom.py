"""A class on one GPU: many kernels run edited Laplace cells at once, and every answer is checked.

python benchmarks/classroom.py [--kernels 30] [--cells 10] [--thinking SECONDS] [--device cpu]
"""

import argparse
import math
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from cell_latency import HERE, C, Kernel, Outcome, started

SIZE, SWEEPS = 256, 100
# Each kernel starts a GPU context as it opens, and the driver starts one at a time.
CONTEXT_SECONDS = 0.25


def expected_change(weight: float) -> float:
    u = (np.arange(SIZE * SIZE) % 97 / 97).reshape(SIZE, SIZE)
    for _ in range(SWEEPS):
        inner = weight * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1])
        change = np.abs(inner - u[1:-1, 1:-1]).max()
        u[1:-1, 1:-1] = inner
    return float(change)


def fault_in(weight: float, outcome: Outcome) -> str:
    """What the cell showed, if its answer is wrong."""
    change = float(outcome.stdout.split()[-1]) if outcome.ok else math.nan
    is_right = math.isclose(change, expected_change(weight), rel_tol=1e-5)
    return "" if is_right else f"{weight}: {outcome.stdout}{outcome.shown('text/plain')}"


def gpu_memory() -> str:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader"]
    try:
        return " + ".join(subprocess.check_output(query, text=True).splitlines())
    except OSError:
        return "none"


class Classroom:
    def __init__(self, given: argparse.Namespace) -> None:
        self.given, self.began = given, time.perf_counter()
        self.waits: list[float] = []
        self.answers: list[tuple[float, Outcome]] = []
        self.wrong: list[str] = []
        self.together = threading.Barrier(given.kernels, self.begin)
        self.finished = threading.Barrier(given.kernels, self.sum_up)

    def say(self, text: str) -> None:
        print(f"{time.perf_counter() - self.began:4.0f} s: {text}", flush=True)

    def begin(self) -> None:
        time.sleep(self.given.kernels * CONTEXT_SECONDS)
        self.say("the kernels are ready")

    def progress(self) -> None:
        waits = self.waits
        self.say(
            f"after {len(waits)} cells, the wait's median is {np.median(waits):.2f} s, "
            f"and its 95th percentile {np.percentile(waits, 95):.2f} s"
        )

    def sum_up(self) -> None:
        self.progress()
        self.say(f"GPU memory in use after the last cell: {gpu_memory()}")
        idle_until = time.monotonic() + self.given.idle
        # Checking an answer at once would have been a pause.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            self.wrong = [
                said for said in pool.map(fault_in, *zip(*self.answers, strict=True)) if said
            ]
        for said in self.wrong:
            self.say(f"wrong: {said[:300]}")
        self.say(f"{len(self.answers) - len(self.wrong)} of {len(self.answers)} answers are right")
        time.sleep(max(idle_until - time.monotonic(), 0))
        for _ in range(3):  # the driver also ends contexts one at a time
            time.sleep(self.given.kernels * CONTEXT_SECONDS / 3)
            self.say(f"GPU memory in use once `idle_seconds` have passed: {gpu_memory()}")

    def learner(self, _: int) -> None:
        try:
            with tempfile.TemporaryDirectory() as folder, started(folder) as kernel:
                self.together.wait()
                for _ in range(self.given.cells):
                    if time.perf_counter() - self.began < self.given.seconds:
                        self.cell(kernel)
                self.finished.wait()
        except BaseException:
            self.together.abort()
            self.finished.abort()
            raise

    def cell(self, kernel: Kernel) -> None:
        header = f"%%acc --device {self.given.device} -I '{HERE}/programs' -- {SIZE} {SWEEPS}\n"
        weight, began = random.uniform(0.24, 0.25), time.perf_counter()
        outcome = kernel.run(header + C.replace("0.25", repr(weight)))
        self.waits.append(time.perf_counter() - began)
        self.answers.append((weight, outcome))
        if len(self.waits) % self.given.kernels == 0:
            self.progress()
        time.sleep(random.uniform(0, 2 * self.given.thinking))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=30)
    parser.add_argument("--cells", type=int, default=10)
    parser.add_argument("--thinking", type=float, default=0, help="the mean pause after a cell")
    parser.add_argument("--idle", type=float, default=90, help="the kernels' `idle_seconds`")
    parser.add_argument("--seconds", type=float, default=math.inf, help="start no cell after this")
    parser.add_argument("--device", default="gpu")
    given = parser.parse_args()
    os.environ["ACC_KERNEL_IDLE_SECONDS"] = str(given.idle)
    classroom = Classroom(given)
    classroom.say(f"GPU memory in use: {gpu_memory()}")
    with ThreadPoolExecutor(given.kernels) as pool:
        list(pool.map(classroom.learner, range(given.kernels)))
    sys.exit(bool(classroom.wrong))


if __name__ == "__main__":
    main()
