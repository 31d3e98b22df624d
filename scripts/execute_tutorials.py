"""Runs the tutorials for their saved outputs and, on a GPU, for their recordings.

Times are only worth saving from a GPU that does one thing at a time, but builds and second looks
take far longer than the timed runs. So the work has three stages:

1. All notebooks are rehearsed at once, unsaved, which leaves their programs in the build cache.
2. One notebook at a time runs its cells, but not its checks, which would wait for second looks.
3. While the next is timed, it takes its second looks, which need no GPU and change its outputs in
   place. Then it runs its checks, and is saved.
"""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from acc_kernel.course import running

_CORES = len(os.sched_getaffinity(0))
_THREADS_PER_LOOK = 2  # the fewest with which a race can happen
_SPARE_CORES = 4  # for the timed notebook: its kernel, its program, and the driver's threads
_FINISH = f"""\
import os
from acc_kernel.course import recordings
from acc_kernel.report import comparison
from acc_magics import exercises, finish_looking, loaded

os.environ["ACC_NUM_CORES"] = "{_THREADS_PER_LOOK}"
for _text, _runs in loaded().attempts.runs_by_cell():
    finish_looking(comparison.fastest(comparison.rows(_runs)) or _runs[0])
    if exercises.on_gpu() and _runs[0].exit_code is not None:
        recordings.save(_text, _runs)
"""
# `multicore` must not wait for cores that second looks have. A waiting kernel keeps its context.
_WHILE_TIMED = {"ACC_NUM_CORES": str(max(_CORES // 2, 2)), "ACC_KERNEL_IDLE_SECONDS": "3600"}


def rehearse(paths: Sequence[Path], jobs: int = _CORES) -> None:
    def one(path: Path) -> None:
        quick = {"ACC_KERNEL_LOOK_SECONDS": "0", "ACC_NUM_CORES": str(_THREADS_PER_LOOK)}
        with running.started(nbformat.read(path, 4), path.parent, quick) as client:
            _run_cells(client, checks=False)

    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(one, paths))


def execute(paths: Sequence[Path]) -> None:
    """All kernels start first and end last, since a context that comes or goes stalls the GPU."""
    began = time.monotonic()
    # A notebook is timed when the one before it has been. The last turn comes when all are.
    turns = [threading.Event() for _ in range(len(paths) + 1)]
    all_started = threading.Barrier(len(paths), action=turns[0].set)
    looking = threading.Semaphore(max((_CORES - _SPARE_CORES) // _THREADS_PER_LOOK, 1))

    def one(number: int, path: Path) -> None:
        notebook, before = nbformat.read(path, 4), nbformat.read(path, 4)
        with running.started(notebook, path.parent, _WHILE_TIMED) as client:
            all_started.wait(timeout=600)
            turns[number].wait()
            try:
                _run_cells(client, checks=False)
                _run_unsaved(client, "pass")  # any cell stops the last one's second look
            finally:
                turns[number + 1].set()
            timed = time.monotonic() - began
            if turns[-1].is_set():  # nothing is left to disturb
                looking.release(_CORES // 4 + 1)
            with looking:
                _run_unsaved(client, _FINISH)
                _run_cells(client, checks=True)
            _save(notebook, before, path)
            name, saved = f"{path.parent.name}/{path.name}", time.monotonic() - began
            print(f"{name}: timed after {timed:.0f} s, saved after {saved:.0f} s.", flush=True)
            turns[-1].wait()

    with ThreadPoolExecutor(len(paths)) as pool:
        list(pool.map(one, range(len(paths)), paths))


def _has_tag(cell: NotebookNode, tag: str) -> bool:
    return tag in cell.metadata.get("tags", ())


def _run_cells(client: NotebookClient, checks: bool) -> None:
    for number, cell in enumerate(client.nb.cells):
        if _has_tag(cell, "check") == checks:
            client.execute_cell(cell, number)


def _run_unsaved(client: NotebookClient, code: str) -> None:
    client.nb.cells.append(cell := new_code_cell(code))
    client.execute_cell(cell, len(client.nb.cells) - 1)
    client.nb.cells.pop()


def _save(notebook: NotebookNode, before: NotebookNode, path: Path) -> None:
    """Keeps the outputs that show without a kernel.

    A cell that needs what this machine lacks keeps those that it had.
    """
    pairs = zip(notebook.cells, before.cells, strict=True)
    for count, (cell, old) in enumerate((p for p in pairs if p[0].cell_type == "code"), 1):
        failed = any(output.output_type == "error" for output in cell.outputs)
        kept = old if failed and _has_tag(cell, "optional") else cell
        cell.outputs = _with_streams_joined(filter(_is_static, kept.outputs))
        for counted in (cell, *(out for out in cell.outputs if "execution_count" in out)):
            counted.execution_count = count
    notebook.metadata = before.metadata
    nbformat.write(notebook, path)


def _with_streams_joined(outputs: Iterable[NotebookNode]) -> list[NotebookNode]:
    """nbclient can do this after each cell, but then loses track of the outputs that it updates."""
    joined: list[NotebookNode] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _is_static(output: NotebookNode) -> bool:
    data = output.get("data", {})
    return "application/vnd.jupyter.widget-view+json" not in data and data != {"text/plain": ""}
