"""Checks for exercises. They judge what a program does, so that any right answer passes."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from acc_kernel.course import progress
from acc_kernel.execution import devices
from acc_kernel.report.model import Report
from acc_kernel.toolchain.cache import Cache

from . import finish_looking, loaded, reports

if TYPE_CHECKING:
    from acc_kernel.course.verdict import Verdict

verdicts: dict[str, Verdict] = {}  # the latest for each label, which `acc grade` reads


def on_gpu() -> bool:
    """Whether cells run on a GPU unless told otherwise: for choosing the size of a problem."""
    return devices.choose(None, Cache()).kind == "gpu"


def check(run: str | Report, *, same_as: str | Report | None = None, **asked: Any) -> Verdict:
    """Judges `run`: a Report, or the latest run of the cell with that `--label`.

    The program must end well, get no warning with every check on, and compute its answer in
    parallel loops on the device.

    prints="..."              lines that its output must have, in order
    same_as="serial"          a run whose whole output it must match
    returns={"x": function}   a shared variable's right value, from other shared variables
    again_with={5000: 700}    another input: what to replace in its text, or a shared variable
    in_kernels={"i = 1": "i = 9"}      the same, but only where that text is in a parallel kernel
    then_prints="..."         what it must print for that input
    kernels=1                 how many different kernels it must launch; 0 allows a serial run
    parallel=False            allows kernels that one thread or one gang runs
    gangs=2                   how many gangs each parallel kernel must have work for
    bytes_at_most=, copies_at_most=    limits on what it moves
    queues=2                  how many async queues must have work at the same time
    kernels_at_once=2         how many kernels must be free to run at the same time
    overlap=True              half of its copies must be free to overlap a kernel
    silenced=True             allows `acc-ignore` comments to hide warnings
    without=["uncoalesced"]   advice that it must not get
    goals={"A sentence.": function}    the author's own, each a function of the Report
    """
    label = run if isinstance(run, str) else run.label
    verdict = verdicts[label] = _verdict(run, same_as, asked)
    if verdict:
        progress.note(Path.cwd(), label)
    return verdict


def _verdict(run: str | Report, same_as: str | Report | None, asked: dict[str, Any]) -> Verdict:
    # Every kernel imports this module as it starts, and most never judge anything.
    from acc_kernel.course.judging import judge
    from acc_kernel.course.reruns import Notebook
    from acc_kernel.course.task import Task
    from acc_kernel.course.verdict import refusal

    report, reference, magics = _find(run), _find(same_as), loaded()
    task = Task(same_as=reference, **asked)
    for name, found in ((run, report), (same_as, reference)):
        if name is not None and found is None:
            return refusal(f"Run the cell with `--label {name}` first.")
    assert report
    if isinstance(run, str) and magics and magics.attempts.is_outdated(report):
        return refusal(
            f"The cell has been run again, but not as `{run}`. "
            f"Mend its first line, which needs `%%acc` and `--label {run}`, and run it once more."
        )
    finish_looking(report)
    return judge(report, task, Notebook(magics.session, magics.shell.user_ns) if magics else None)


def _find(run: str | Report | None) -> Report | None:
    if not isinstance(run, str):
        return run
    return next((report for report in reversed(reports()) if report.label == run), None)
