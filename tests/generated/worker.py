"""A warm process that builds and runs sources, and that is replaced if the translator hangs."""

import contextlib
import functools
import multiprocessing
import os
import queue
import re
import traceback
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass

from acc_kernel.diagnostics import Diagnostic
from acc_kernel.execution.session import Session
from acc_kernel.options import from_keywords

# A batch takes a few seconds to build and milliseconds to run. These leave room for a busy machine.
BUILD_SECONDS = 120
RUN_SECONDS = 20
TRIAL_SECONDS = 60


@dataclass(frozen=True)
class Complaint:
    code: str  # a diagnostic's, or wrong-answer, not-parallel, traceback, hang, exit, generator
    message: str
    line: int = 0


@dataclass(frozen=True)
class Outcome:
    stdout: str = ""
    complaints: tuple[Complaint, ...] = ()
    ran: bool = False
    diagnostics: tuple[Diagnostic, ...] = ()


@functools.cache
def _session():
    return Session(spare=True, waits=False)


def _outcome(source, folder, looks, unless_it_prints, tries_cures, options):
    try:
        os.chdir(folder)
        os.environ["ACC_KERNEL_TRIAL_SECONDS"] = str(TRIAL_SECONDS if tries_cures else 0)
        report = _session().run(source, from_keywords(timeout=RUN_SECONDS, **options))
        if looks and report.stdout != unless_it_prints:
            _session().looks.finish(report)
    except Exception:
        return Outcome(complaints=(Complaint("traceback", traceback.format_exc()),))
    found = [Complaint(d.code, d.message, d.pos.line) for d in report.errors + report.warnings]
    found += _broken_promises(report, source.splitlines())
    if report.exit_code != 0 and not report.errors:
        found.append(Complaint("exit", f"Status {report.exit_code}. {report.stderr}"))
    ran = report.exit_code is not None
    return Outcome(report.stdout, tuple(found), ran, tuple(report.diagnostics))


def _broken_promises(report, lines):
    """A `parallel loop` that ran on one thread gives the right answer, and is still a fault."""
    for each in report.diagnostics:
        if match := re.match(r"The loop of line (\d+) ran in sequence", each.message):
            above = lines[int(match[1]) - 2]
            if "parallel loop" in above and not re.search(r"\b(auto|seq)\b", above):
                yield Complaint("not-parallel", each.message, each.pos.line)


def _serve(pipe, environment, prepare):
    os.environ.update(environment)
    if prepare:
        prepare()
    while request := pipe.recv():
        pipe.send(_outcome(*request))


class Worker:
    """A context manager. `environment` is added to that of its process, which calls `prepare`."""

    def __init__(self, environment=None, prepare=None):
        self._prepare = prepare
        self._environment = {"ACC_KERNEL_DEBUG": "1", **(environment or {})}
        self._process = None

    def run(
        self, source, folder=None, looks=True, unless_it_prints=None, tries_cures=False, **options
    ):
        """If it `looks`, the second look is taken too, `unless_it_prints` that."""
        if not self._process:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(
                target=_serve, args=(theirs, self._environment, self._prepare)
            )
            self._process.start()
            theirs.close()
        folder = folder or os.getcwd()
        self._pipe.send((source, folder, looks, unless_it_prints, tries_cures, options))
        try:
            if self._pipe.poll(BUILD_SECONDS + RUN_SECONDS):
                return self._pipe.recv()
            complaint = Complaint("hang", f"No result after {BUILD_SECONDS + RUN_SECONDS} s.")
        except EOFError:
            complaint = Complaint("traceback", "The translator's process died.")
        self._stop()
        return Outcome(complaints=(complaint,))

    def _stop(self):
        self._process.kill()
        self._process.join()
        self._process = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._process:
            self._pipe.send(None)
            self._process.join(RUN_SECONDS)
            self._stop()


def in_parallel(function, tasks, jobs, environment=None, prepare=None):
    """Yields `function(worker, task)` for each task, as it ends."""
    idle = queue.SimpleQueue()

    def carry_out(task):
        worker = idle.get()
        try:
            return function(worker, task)
        finally:
            idle.put(worker)

    with contextlib.ExitStack() as stack:
        for _ in range(jobs):
            idle.put(stack.enter_context(Worker(environment, prepare)))
        pool = ThreadPoolExecutor(jobs)
        stack.callback(pool.shutdown, cancel_futures=True)
        for future in as_completed([pool.submit(carry_out, task) for task in tasks]):
            yield future.result()
