"""A valid program with one mistake in it, and the learner who follows its report's first cures."""

import bisect
import random
import re
from dataclasses import dataclass, field, replace

from acc_kernel.diagnostics import NOWHERE, Diagnostic

from .c import CPrinter
from .check import predicted
from .fortran import FortranPrinter
from .model import View, every
from .planting import Mistake, edited, mistakes_in
from .programs import generate
from .written import PROGRAMS, Written

MOST_CURES = 4  # for one mistake
TRACEBACK_END = 600  # characters: the last few frames
# By program. Some test programs read stale data on purpose, which tells of no mistake.
_INTENDED = {}


@dataclass
class Subject:
    """What has become of it so far is in the fields with defaults."""

    label: str
    language: str
    lines: list[str]
    expected: str
    mistake: Mistake
    right_names: frozenset[str]
    origin: CPrinter | FortranPrinter | Written
    changed: bool = False
    told: bool = False
    cured: bool = False
    silent: bool = False
    has_intended: bool = True  # its program's intended stale reads, which a cure may remove too
    is_masked: bool = False  # its variable has such a read, or it prints the serial output
    history: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.planted = self.lines = edited(self.lines, [self.mistake.edit])

    @property
    def is_written(self):
        return isinstance(self.origin, Written)

    @property
    def fell_short(self):
        return self.changed and not (self.told and self.cured)

    def __str__(self):
        faults = {"silent": self.silent, "not told": not self.told, "not cured": not self.cured}
        verdict = ", ".join(name for name, holds in faults.items() if holds)
        what = f"{self.mistake.kind} {' '.join(self.mistake.variables)}"
        heading = f"{self.label}, line {self.mistake.edit.line}: {what}: {verdict}"
        return "\n    ".join([heading, *self.history])

    def judge(self, output, faults, is_first):
        """Takes in one run. Returns whether a cure was applied, so that it is to run again."""
        if self.is_masked:
            return False
        is_right = output == self.expected
        if is_first:
            self.changed, self.told = not is_right, any(map(self.is_named_by, faults))
        is_comparable = is_first or self.has_intended
        self.cured, self.silent = is_right, is_comparable and not (is_right or faults)
        if is_right or not faults:
            return False
        first = next(filter(self._first_edits, faults), faults[0])
        edits = self._first_edits(first)
        tried = [cure.seen for cure in first.cures if cure.seen and not cure.edits]
        self.history.append(
            f"{first.code}, line {first.pos.line}: {first.message} "
            f"{[(edit.line, *map(str.strip, edit.lines)) for edit in edits]} {tried or ''}"
        )
        if not edits or not all(0 < edit.line <= len(self.lines) for edit in edits):
            return False
        self.lines = edited(self.lines, edits)
        return True

    def awaits_look(self, output, faults):
        """A look adds its warnings after these, so it cannot change a first cure that is here."""
        is_settled = any(map(self.is_named_by, faults)) and any(map(self._first_edits, faults))
        return output != self.expected and not is_settled

    def is_named_by(self, fault):
        """A mistake in a `wait` or a queue has no variable of its own."""
        if not self.right_names:
            return fault.code == "async-hazard"
        names = [fault.variable or "", *re.findall(r"knows it as `([^`]+)", fault.message)]
        return any(self.right_names & set(re.findall(r"\w+", name.lower())) for name in names)

    def _first_edits(self, fault):
        """Those under the first button.

        A trial would build a whole file of generated programs, so their cures are followed untried.
        """
        offered = (cure.edits or (() if self.is_written else cure.untried) for cure in fault.cures)
        return next(filter(None, offered), ())


def generated_subjects(seeds, language):
    """Each kind of mistake that fits a program is as likely as any other."""
    subjects = []
    for seed in seeds:
        program, by_kind, rng = generate(seed, language), {}, random.Random(seed)
        printer = (FortranPrinter if language == "fortran" else CPrinter)(program, seed)
        lines = printer.procedures()
        for mistake in mistakes_in(lines):
            by_kind.setdefault(mistake.kind, []).append(mistake)
        if not by_kind:
            continue
        mistake = rng.choice(rng.choice(list(by_kind.values())))
        names = [*printer.arrays, *(view.name for view in every(View, program.body))]
        arrays = {printer.array_behind(name) for name in mistake.variables & set(names)}
        right = mistake.variables | {n for n in names if printer.array_behind(n) in arrays}
        label, output = f"seed-{seed}", predicted(program)
        subjects.append(Subject(label, language, lines, output, mistake, right, printer))
    return subjects


def written_subjects():
    """Every mistake that fits a written program, once, shuffled so that any slice is a sample."""
    subjects = [
        Subject(f"{p.path.name}-{n}", p.language, p.lines, p.output, each, each.variables, p)
        for p in PROGRAMS
        for n, each in enumerate(mistakes_in(p.lines))
    ]
    return sorted(subjects, key=lambda subject: random.Random(subject.label).random())


def _main_program(printers):
    """It runs the one case that its argument names, so that no mistake spoils the next."""
    calls = {
        p.number: f"case{p.number}({', '.join(map(str, p.passed.values()))})" for p in printers
    }
    if isinstance(printers[0], CPrinter):
        choices = [f"  if (atoi(argv[1]) == {number}) {call};" for number, call in calls.items()]
        return ["int main(int argc, char **argv) {", *choices, "}"]
    head = ["end module", "program main", "use cases", "character(20) :: word"]
    choices = [f"if (word == '{number}') call {call}" for number, call in calls.items()]
    return [*head, "call get_command_argument(1, word)", *choices, "end program"]


def source_of(subjects):
    """One file of generated subjects, and the number of lines above each and above the rest."""
    printers = [subject.origin for subject in subjects]
    lines, _ = printers[0].file(printers, [subject.lines for subject in subjects])
    offsets = []
    for subject in subjects:
        offsets.append(len(lines))
        lines += subject.lines
    return "\n".join([*lines, *_main_program(printers), ""]), [*offsets, len(lines)]


def faults_of(outcome):
    """Errors first, as a report has them."""
    for complaint in outcome.complaints:
        if complaint.code in ("traceback", "hang"):
            return [Diagnostic("internal", "error", NOWHERE, complaint.message[-TRACEBACK_END:])]
    severities = ("error", "warning")
    return [d for severity in severities for d in outcome.diagnostics if d.severity == severity]


def _gist(fault):
    """Its message without the numbers of lines, which a mistake or a cure may move."""
    return re.sub(r"(?i)line \d+", "", fault.message)


def _moved_up(fault, lines):
    def moved(edits):
        return tuple(replace(edit, line=edit.line - lines) for edit in edits)

    cures = (replace(c, edits=moved(c.edits), untried=moved(c.untried)) for c in fault.cures)
    return replace(fault, cures=tuple(cures))


def _written_run(worker, subject, tries_cures, device):
    """Its output and its faults."""
    program, expected = subject.origin, subject.expected
    outcome = program.run(
        worker, subject.lines, unless_it_prints=expected, tries_cures=tries_cures, device=device
    )
    faults = faults_of(outcome)
    subject.has_intended = set(_INTENDED.get(program, ())) <= set(map(_gist, faults))
    if not faults and outcome.stdout != expected and subject.lines is subject.planted:
        # With no `private` on a `seq` loop, say, it is another program, and a right one.
        serial = program.run(worker, subject.lines, device="serial")
        subject.is_masked = serial.stdout == outcome.stdout
    if faults and outcome.stdout != expected:
        if program not in _INTENDED:
            valid = program.run(worker, program.lines, device=device)
            _INTENDED[program] = {_gist(fault): fault for fault in faults_of(valid)}
            for gist in _INTENDED[program]:
                print(f"With no mistake, {program.path.name} is told: {gist}")
        subject.is_masked = any(map(subject.is_named_by, _INTENDED[program].values()))
        faults = [fault for fault in faults if _gist(fault) not in _INTENDED[program]]
    return outcome.stdout, faults


def _runs_of_file(worker, subjects, **options):
    """For each generated subject, its output and its faults, with their edits in its own lines."""
    source, offsets = source_of(subjects)
    flags = "-Og -std=c++20" if subjects[0].language == "c++" else "-Og"
    for at, subject in enumerate(subjects):
        given = {"lang": subject.language, "flags": flags, "args": [subject.origin.number]}
        outcome = worker.run(source, unless_it_prints=subject.expected, **given, **options)
        if not outcome.ran and at == 0 and len(subjects) > 1:  # one is refused, and stops the build
            half = len(subjects) // 2
            yield from _runs_of_file(worker, subjects[:half], **options)
            yield from _runs_of_file(worker, subjects[half:], **options)
            return
        own = [
            _moved_up(fault, offsets[at])
            for fault in faults_of(outcome)
            if bisect.bisect_left(offsets, fault.pos.line) - 1 in (-1, at, len(subjects))
        ]
        yield outcome.stdout, own


def _generated_runs(worker, subjects, device):
    """The second look's build is the dearest, so it has only the subjects that it matters to."""
    runs = list(_runs_of_file(worker, subjects, looks=False, device=device))
    places = [at for at, subject in enumerate(subjects) if subject.awaits_look(*runs[at])]
    if places:
        looked = _runs_of_file(worker, [subjects[at] for at in places], device=device)
        for at, run in zip(places, looked, strict=True):
            runs[at] = run
    return runs


def try_out(worker, subjects, device, most_cures=MOST_CURES):
    """Runs one written subject, or generated ones of one language, and follows their cures."""
    waiting = subjects
    for turn in range(most_cures + 1):
        if not waiting:
            break
        if waiting[0].is_written:
            runs = [_written_run(worker, waiting[0], turn < most_cures, device)]
        else:
            runs = _generated_runs(worker, waiting, device)
        pairs = zip(waiting, runs, strict=True)
        waiting = [subject for subject, run in pairs if subject.judge(*run, is_first=turn == 0)]
