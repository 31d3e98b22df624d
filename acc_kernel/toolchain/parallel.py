"""The generated half of a large executable, translated and compiled on every core.

The translator is Python, and NVRTC parses one text at a time, so threads would not do. The workers
are forked, and so have the program without its being sent. That is safe only in a process with no
other threads, such as `acc cc`, and not in a notebook's.
"""

from __future__ import annotations

import dataclasses
import gc
import multiprocessing
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from ..device_program import DeviceProgram
from ..diagnostics import BuildError, Diagnostic
from ..ir.program import Unit
from ..options import Options
from ..schedule import shards
from ..schedule.regions import Schedules
from ..settings import Settings
from ..translate import translate_shard
from .cache import Cache
from .kernels import Built, DeviceCompiler
from .workspace import open_workspace

_LEAST_SHARDS = 4  # a lighter program is not worth the workers


class _Work(NamedTuple):
    cache: Cache
    schedules: Schedules
    shards: list[shards.Shard]
    options: Options
    architecture: int | None


_work: _Work  # in a worker


def in_shards(
    cache: Cache,
    units: Sequence[Unit],
    settings: Settings,
    options: Options,
    architecture: int | None,
) -> Built | None:
    """None if it is better built whole. Raises BuildError."""
    if shards.Shard.whole(units).weight < _LEAST_SHARDS * shards.SHARD_WEIGHT:
        return None
    schedules = Schedules.link(units, settings)
    work = _Work(cache, schedules, shards.cut(schedules.linked.units), options, architecture)
    results = _build_all(work)
    if errors := [error for each in results if not isinstance(each, Built) for error in each]:
        raise BuildError(*dict.fromkeys(errors))
    built = [each for each in results if isinstance(each, Built)]
    code = DeviceProgram()
    for each in built:
        code.extend(each.code)
    if len(set(code.names)) < len(code.names):  # as of `f$` and `f_`, on one line of two files
        return None
    return Built(
        code,
        [path for each in built for path in each.objects],
        [cubin for each in built for cubin in each.cubins],
    )


def _build_all(work: _Work) -> list[Built | list[Diagnostic]]:
    numbers = range(len(work.shards))
    count = min(len(numbers), len(os.sched_getaffinity(0)))
    gc.freeze()  # or each worker's collector would walk the whole program, and so copy its pages
    workers = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _begin, (work,))
    try:
        heaviest_first = sorted(numbers, key=lambda number: -work.shards[number].weight)
        started = {number: workers.submit(_build, number) for number in heaviest_first}
        return [started[number].result() for number in numbers]
    finally:
        workers.shutdown(cancel_futures=True)
        gc.unfreeze()


def _begin(work: _Work) -> None:
    global _work
    _work = work
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _build(number: int) -> Built | list[Diagnostic]:
    """The shard's code, or its errors."""
    # Another of this worker's shards may have planned the same loops.
    schedules = dataclasses.replace(_work.schedules, nests={}, batches={}, planned=set())
    try:
        with open_workspace(_work.cache) as workspace:
            device = DeviceCompiler(workspace, _work.options, _work.architecture, threads=1)

            def start_kernels(code: DeviceProgram) -> None:
                if code.names and not _work.architecture:  # a crash's line must tell its shard
                    code.files = {f"acc_{code.names[0]}.cpp": 0}
                device.start_kernels(code)

            return device.wait(translate_shard(schedules, _work.shards[number], start_kernels))
    except BuildError as error:
        return list(error.diagnostics)
