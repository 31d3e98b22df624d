"""Runs many programs of one language as one file, and finds those that a device gets wrong."""

import bisect
import re
from dataclasses import dataclass

from .c import CPrinter
from .fortran import FortranPrinter
from .interpreter import interpret
from .model import Program
from .worker import Complaint, Worker

SUFFIXES = {"c": ".c", "c++": ".cpp", "fortran": ".f90"}


@dataclass(frozen=True)
class Failure:
    programs: tuple[Program, ...]  # several, if they fail only together
    complaint: Complaint

    def __str__(self):
        seeds = ", ".join(str(program.seed) for program in self.programs)
        where = f" (line {self.complaint.line})" if self.complaint.line else ""
        language, code = self.programs[0].language, self.complaint.code
        return f"{language} seed {seeds}: {code}{where}: {self.complaint.message}"


def source_of(programs):
    """The text of one file, and the line at which each program starts."""
    kind = FortranPrinter if programs[0].language == "fortran" else CPrinter
    printers = [kind(program, number) for number, program in enumerate(programs)]
    procedures = [printer.procedures() for printer in printers]
    lines, tail = kind.file(printers, procedures)
    starts = []
    for each in procedures:
        starts.append(len(lines) + 1)
        lines += each
    return "\n".join([*lines, *tail, ""]), starts


def outputs_of(outcome):
    """What each program printed, as far as the run got."""
    return re.split(r"^case \d+\n", outcome.stdout, flags=re.MULTILINE)[1:]


def predicted(program):
    return "".join(" ".join(map(str, words)) + "\n" for words in interpret(program).output)


def difference(found, wanted):
    pairs = zip([*found.splitlines(), ""], [*wanted.splitlines(), ""], strict=False)
    found, wanted = next((pair for pair in pairs if pair[0] != pair[1]), (found, wanted))
    return f"printed `{found[:200]}` for `{wanted[:200]}`"


@dataclass(frozen=True)
class Checker:
    worker: Worker
    device: str
    optimization: str = "-O2"

    def run(self, language, source, device, optimization):
        flags = f"{optimization} -std=c++20" if language == "c++" else optimization
        return self.worker.run(source, lang=language, device=device, flags=flags)

    def failures(self, programs):
        programs = tuple(programs)
        serial = self.run(programs[0].language, source_of(programs)[0], "serial", "-O0")
        if serial.complaints:
            if len(programs) > 1:
                return [each for half in _halves(programs) for each in self.failures(half)]
            return [Failure(programs, Complaint("generator", f"on serial: {serial.complaints[0]}"))]
        return self.compare(programs, outputs_of(serial))

    def compare(self, programs, expected):
        """The failures among programs whose right outputs are known."""
        source, starts = source_of(programs)
        outcome = self.run(programs[0].language, source, self.device, self.optimization)
        outputs, complaints = outputs_of(outcome), list(outcome.complaints)
        suspects = {bisect.bisect(starts, c.line) - 1 for c in complaints if c.line >= starts[0]}
        for number, (found, wanted) in enumerate(zip(outputs, expected, strict=False)):
            if found != wanted:
                suspects.add(number)
                complaints.append(Complaint("wrong-answer", difference(found, wanted)))
        if len(outputs) != len(programs):
            complaints.append(Complaint("exit", "The run ended early."))
        if not complaints:
            return []
        if len(programs) == 1:
            return [Failure(programs, complaints[0])]

        # Each suspect is run alone, and those that the run did not reach are run together.
        unreached = [each for each in range(len(outputs), len(programs)) if each not in suspects]
        groups = [*([each] for each in sorted(suspects)), unreached]
        failures = []
        for group in filter(None, groups if suspects else _halves(range(len(programs)))):
            members = tuple(programs[each] for each in group)
            failures += self.compare(members, [expected[each] for each in group])
        return failures or [Failure(programs, complaints[0])]


def _halves(items):
    return items[: len(items) // 2], items[len(items) // 2 :]
