"""Plants one mistake in each of many valid programs, and counts how many are told and cured.

    python -m tests.generated.mistakes --seeds 0:600 --written 0:100

A mistake counts if it changes the output. It is *told* if a warning or an error names its variable,
or another name for the same array. It is *cured* if applying first cures, again and again,
restores the output. It is *silent* if it ever has a wrong output and no warning.
"""

import argparse
import bisect
import random
import re
import sys
from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from .c import CPrinter
from .check import SUFFIXES, predicted
from .fortran import FortranPrinter
from .model import LANGUAGES, View, every
from .planting import Mistake, edited, mistakes_in
from .programs import generate, language_of
from .worker import Worker

PROGRAMS = sorted(
    path
    for folder in ("cases", "programs")
    for path in (Path(__file__).parent.parent / folder).rglob("*")
    if path.suffix in SUFFIXES.values() and path.with_suffix(".out").exists()
)
BATCH = 24  # programs in one file
MOST_CURES = 4  # for one mistake
# A busy machine must not cut a second look short. A file holds many programs, so trying each cure
# would take a long build: they are followed untried, and judged here.
PATIENT = {"ACC_KERNEL_LOOK_SECONDS": "30", "ACC_KERNEL_TRIAL_SECONDS": "0"}
LEAST_TOLD, LEAST_CURED = 0.99, 0.90


@dataclass
class Subject:
    """A program with a mistake in it, and what has become of that so far."""

    label: str
    language: str
    lines: list[str]
    expected: str
    mistake: Mistake
    right_names: frozenset[str]
    printer: CPrinter | FortranPrinter | None = None  # of a generated one
    changed: bool = False
    told: bool = False
    cured: bool = False
    silent: bool = False
    history: list[str] = field(default_factory=list)

    def __post_init__(self):
        self.planted = self.lines = edited(self.lines, [self.mistake.edit])

    @property
    def fell_short(self):
        return self.changed and not (self.told and self.cured)

    def __str__(self):
        faults = {"silent": self.silent, "not told": not self.told, "not cured": not self.cured}
        verdict = ", ".join(name for name, holds in faults.items() if holds)
        what = f"{self.mistake.kind} {' '.join(self.mistake.variables)}"
        return "\n    ".join([f"{self.label}: {what}: {verdict}", *self.history])

    def judge(self, output, complaints, is_first):
        """Takes in one run. Returns whether a cure was applied, so that it is to run again."""
        is_right = output == self.expected
        if is_first:
            self.changed = not is_right
            named = {_root(each.variable) for each in complaints}
            self.told = bool(named & self.right_names if self.right_names else complaints)
        self.cured, self.silent = is_right, not (is_right or complaints)
        if is_right or not complaints:
            return False
        first = next((each for each in complaints if each.edits), complaints[0])
        self.history.append(f"{first.code}: {first.message} {[e.lines for e in first.edits]}")
        if not first.edits or not all(0 < e.line <= len(self.lines) for e in first.edits):
            return False
        self.lines = edited(self.lines, first.edits)
        return True


def _root(variable):
    return re.match(r"\w*", variable.lower())[0]


def _choose(lines, rng):
    """Each kind of mistake that fits the program is as likely as any other."""
    by_kind = {}
    for mistake in mistakes_in(lines):
        by_kind.setdefault(mistake.kind, []).append(mistake)
    return rng.choice(rng.choice(list(by_kind.values()))) if by_kind else None


def generated_subjects(seeds, language):
    subjects = []
    for seed in seeds:
        program = generate(seed, language)
        printer = (FortranPrinter if language == "fortran" else CPrinter)(program, seed)
        lines = printer.procedures()
        if mistake := _choose(lines, random.Random(seed)):
            names = [*printer.arrays, *(view.name for view in every(View, program.body))]
            arrays = {printer.array_behind(name) for name in mistake.variables & set(names)}
            right = mistake.variables | {n for n in names if printer.array_behind(n) in arrays}
            label, output = f"seed-{seed}", predicted(program)
            subjects.append(Subject(label, language, lines, output, mistake, right, printer))
    return subjects


def written_subject(seed):
    """One of the test programs that need no options and no other file, or None."""
    rng = random.Random(seed)
    path = rng.choice(PROGRAMS)
    language = {suffix: name for name, suffix in SUFFIXES.items()}[path.suffix]
    text = path.read_text(errors="replace")
    if "acc: " in text or '#include "' in text or "acc-ignore" in text:
        return None
    mistake, lines = _choose(text.splitlines(), rng), text.splitlines()
    label, output = f"{path.stem}-{seed}", path.with_suffix(".out").read_text()
    return mistake and Subject(label, language, lines, output, mistake, mistake.variables)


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
    """The text of one file, and the number of lines above each subject and above the rest."""
    if not subjects[0].printer:
        return "\n".join([*subjects[0].lines, ""]), [0, sys.maxsize]
    printers = [subject.printer for subject in subjects]
    lines, _ = printers[0].file(printers, [subject.lines for subject in subjects])
    offsets = []
    for subject in subjects:
        offsets.append(len(lines))
        lines += subject.lines
    return "\n".join([*lines, *_main_program(printers), ""]), [*offsets, len(lines)]


def _runs(worker, subjects, **options):
    """For each subject, its output and its complaints, with their edits in its own lines."""
    source, offsets = source_of(subjects)
    for at, subject in enumerate(subjects):
        arguments = [subject.printer.number] if subject.printer else []
        flags = "-Og -std=c++20" if subject.language == "c++" else "-Og"
        given = {"lang": subject.language, "flags": flags, "args": arguments, **options}
        outcome = worker.run(source, **given)
        if not outcome.ran and at == 0 and len(subjects) > 1:  # one is refused, and stops the build
            half = len(subjects) // 2
            yield from _runs(worker, subjects[:half], **options)
            yield from _runs(worker, subjects[half:], **options)
            return
        own = [
            replace(c, edits=tuple(replace(e, line=e.line - offsets[at]) for e in c.edits))
            for c in outcome.complaints
            if bisect.bisect_left(offsets, c.line) - 1 in (-1, at, len(subjects))
            if c.code not in ("not-parallel", "exit")
        ]
        yield outcome.stdout, own


def try_out(worker, subjects, device):
    """Runs subjects that can share a file, and follows their cures."""
    # Most mistakes change nothing, and a run without checks finds those at the least cost.
    outputs = [output for output, _ in _runs(worker, subjects, device=device, check=False)]
    pairs = zip(subjects, outputs, strict=True)
    waiting = [subject for subject, output in pairs if output != subject.expected]
    for turn in range(MOST_CURES + 1):
        runs = list(_runs(worker, waiting, device=device)) if waiting else []
        pairs = zip(waiting, runs, strict=True)
        waiting = [subject for subject, run in pairs if subject.judge(*run, is_first=turn == 0)]


def batches(seeds, written):
    for start in range(0, len(seeds), BATCH * len(LANGUAGES)):
        some = seeds[start : start + BATCH * len(LANGUAGES)]
        for language in LANGUAGES:
            yield generated_subjects([s for s in some if language_of(s) == language], language)
    yield from ([subject] for subject in map(written_subject, written) if subject)


def tally(subjects):
    counts = Counter(planted=len(subjects))
    for name in ("changed", "told", "cured", "silent"):
        counts[name] = sum(each.changed and getattr(each, name) for each in subjects)
    return counts


def is_good_enough(counts):
    told, cured = (counts[name] / max(counts["changed"], 1) for name in ("told", "cured"))
    return told >= LEAST_TOLD and cured >= LEAST_CURED and not counts["silent"]


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.generated.mistakes", description=__doc__)
    add = parser.add_argument
    add("--device", default="cpu", choices=["cpu", "gpu"])
    add("--seeds", default="0:144", metavar="A:B", help="of the generated programs")
    add("--written", default="0:0", metavar="A:B", help="seeds that each choose a test program")
    add("--keep", type=Path, metavar="DIR", help="save the source of each that falls short")
    arguments = parser.parse_args()
    seeds, written = (range(*map(int, r.split(":"))) for r in (arguments.seeds, arguments.written))
    counts = Counter()
    with Worker(PATIENT) as worker:
        for subjects in filter(None, batches(seeds, written)):
            try_out(worker, subjects, arguments.device)
            counts.update(tally(subjects))
            for subject in (each for each in subjects if each.fell_short):
                print(subject)
                if arguments.keep:
                    subject.lines = subject.planted
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    path = arguments.keep / (subject.label + SUFFIXES[subject.language])
                    path.write_text(source_of([subject])[0])
            print(", ".join(f"{count} {name}" for name, count in counts.items()), flush=True)
    return 0 if is_good_enough(counts) else 1


if __name__ == "__main__":
    sys.exit(main())
