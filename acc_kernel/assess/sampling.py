"""One run of a serial program in a scratch folder, for the samples of its call stack."""

from __future__ import annotations

import contextlib
import math
import os
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..diagnostics import NOWHERE, Diagnostic, refuse
from ..execution import devices, outcome, steps
from ..execution.faults import Frame
from ..execution.host_time import resolved
from ..execution.limits import Limits
from ..execution.listener import Listener
from ..execution.runner import Runner
from ..execution.trace import read_trace
from ..execution.watch import Bounds
from ..options import Options
from ..report.model import Report
from ..toolchain.build import Program
from ..toolchain.cache import Cache

# The seconds for which the user's lines stood so on the call stack, innermost first.
Samples = dict[tuple[Frame, ...], float]


def sample(
    report: Report,
    program: Program,
    options: Options,
    limits: Limits,
    copies: Sequence[str],
    fenced: bool,
) -> Samples:
    """Adds the run to `report`. If `fenced`, it can change no file outside its folder."""
    cache = Cache(int(limits.cache_size))
    options = replace(options, stdin=options.stdin and os.path.abspath(options.stdin))
    setup = steps.setup_for(options, devices.choose("serial", cache), limits, cache)
    seconds = min(options.timeout or math.inf, limits.run_seconds)
    with cache.scratch() as folder:
        for name in copies:
            copy_into(name, folder)
        asked = {"OMP_NUM_THREADS": "1"}
        asked |= fenced_in(folder) if fenced else {}
        setup = replace(setup, environment=(*setup.environment, *asked.items()))
        with contextlib.closing(Runner(setup)) as runner:
            bounds = Bounds(seconds, memory=limits.host_memory)
            watch = steps.execute(report, program, runner, options, bounds, Listener(), str(folder))
            sampled = read_trace(runner.ranks[0].trace).sampled
        if watch.stopped == "interrupt":
            raise KeyboardInterrupt
        if watch.stopped == "time":  # the part that ran is what was asked for
            note = Diagnostic("limit", "note", NOWHERE, f"Only the first {seconds:g} s were run.")
            report.diagnostics = [*(d for d in report.diagnostics if d.code != "limit"), note]
            report.exit_code = 0
    samples: Samples = defaultdict(float)
    for stack, frames in resolved(sampled, outcome.resolver(program)) if sampled else ():
        samples[frames] += stack.seconds
    return dict(samples)


def fenced_in(temporary: Path) -> dict[str, str]:
    """The environment of a run that can write only in its folder, of which `temporary` is part."""
    # Open MPI's usual way to share a file's position needs /dev/shm.
    return {"ACC_KERNEL_FENCE": "1", "TMPDIR": str(temporary), "OMPI_MCA_sharedfp": "^sm"}


def copy_into(name: str, folder: Path) -> None:
    """A file or folder under the working folder keeps its path. Any other keeps its name."""
    path = Path(os.path.relpath(name))
    copy = folder / (Path(name).resolve().name if os.pardir in path.parts else path)
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            shutil.copytree(path, copy, dirs_exist_ok=True)
        else:
            shutil.copy(path, copy)
    except OSError as error:
        message = f"`{name}` cannot be copied: {error.strerror or 'a file in it cannot be read'}."
        raise refuse(NOWHERE, message, code="file") from None
