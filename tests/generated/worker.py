"""A warm process that builds and runs sources, and that is replaced if the translator hangs."""

import multiprocessing
import os
import re
import traceback
from dataclasses import dataclass

import acc_kernel
from acc_kernel.diagnostics import Edit

# A batch takes a few seconds to build and milliseconds to run. These leave room for a busy machine.
BUILD_SECONDS = 120
RUN_SECONDS = 20


@dataclass(frozen=True)
class Complaint:
    code: str  # a diagnostic's, or wrong-answer, not-parallel, traceback, hang, exit, generator
    message: str
    line: int = 0
    variable: str = ""
    edits: tuple[Edit, ...] = ()  # of its first cure


@dataclass(frozen=True)
class Outcome:
    stdout: str = ""
    complaints: tuple[Complaint, ...] = ()
    ran: bool = False


def _first_edits(found):
    """Those of the first cure that has any, whether or not they still wait for a trial."""
    return next(filter(None, (cure.edits or cure.untried for cure in found.cures)), ())


def _outcome(source, options):
    try:
        report = acc_kernel.run(source, timeout=RUN_SECONDS, **options)
    except Exception:
        return Outcome(complaints=(Complaint("traceback", traceback.format_exc()),))
    found = [
        Complaint(d.code, d.message, d.pos.line, d.variable or "", _first_edits(d))
        for d in report.errors + report.warnings
    ]
    found += _broken_promises(report, source.splitlines())
    if report.exit_code != 0 and not report.errors:
        found.append(Complaint("exit", f"Status {report.exit_code}. {report.stderr}"))
    return Outcome(report.stdout, tuple(found), report.exit_code is not None)


def _broken_promises(report, lines):
    """A `parallel loop` that ran on one thread gives the right answer, and is still a fault."""
    for each in report.diagnostics:
        if match := re.match(r"The loop of line (\d+) ran in sequence", each.message):
            above = lines[int(match[1]) - 2]
            if "parallel loop" in above and not re.search(r"\b(auto|seq)\b", above):
                yield Complaint("not-parallel", each.message, each.pos.line)


def _serve(pipe, environment):
    os.environ.update(environment)
    while request := pipe.recv():
        pipe.send(_outcome(*request))


class Worker:
    """A context manager. `environment` is added to that of its process."""

    def __init__(self, environment=None):
        self._environment = {"ACC_KERNEL_DEBUG": "1", **(environment or {})}
        self._process = None

    def run(self, source, **options):
        if not self._process:
            context = multiprocessing.get_context("spawn")
            self._pipe, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs, self._environment))
            self._process.start()
            theirs.close()
        self._pipe.send((source, options))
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
