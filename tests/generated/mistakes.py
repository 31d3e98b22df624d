"""Plants one mistake in each of many valid programs, and counts how many are told and cured.

    python -m tests.generated.mistakes --seeds 0:600 --written 0:100 --jobs 4

A mistake counts if it changes the output, unless its program reads that variable stale on purpose,
or the new output is the serial program's.
It is *told* if a warning or an error is about its variable or, in a generated program, another name
for the same array. It is *cured* if applying first cures, again and again, restores the output. It
is *silent* if it ever has a wrong output and no warning.
"""

import argparse
import fnmatch
import json
import os
import sys
import time
from collections import Counter
from itertools import chain
from pathlib import Path

from .check import SUFFIXES
from .model import LANGUAGES
from .programs import language_of
from .subjects import MOST_CURES, generated_subjects, source_of, try_out, written_subjects
from .worker import in_parallel

BATCH = 48  # generated programs in one file
REPORTED_EVERY = 24  # written ones
# A busy machine must not cut a second look short.
PATIENT = {"ACC_KERNEL_LOOK_SECONDS": "30"}
LEAST_TOLD, LEAST_CURED = 0.99, 0.90
_COUNTED = ("changed", "told", "cured", "silent")


def batches(seeds):
    """Pairs: seeds that can share a file, and their language."""
    for start in range(0, len(seeds), BATCH * len(LANGUAGES)):
        some = seeds[start : start + BATCH * len(LANGUAGES)]
        for language in LANGUAGES:
            yield [seed for seed in some if language_of(seed) == language], language


def verdict_on(subject):
    group = f"{'written' if subject.is_written else 'generated'} {subject.language}"
    return {"group": group, **{name: getattr(subject, name) for name in _COUNTED}}


def tally(verdicts):
    counts = Counter()
    for each in verdicts:
        counts.update(["planted", *(name for name in _COUNTED if each["changed"] and each[name])])
    return counts


def is_good_enough(counts, least_cured=LEAST_CURED):
    told, cured = (counts[name] / max(counts["changed"], 1) for name in ("told", "cured"))
    return told >= LEAST_TOLD and cured >= least_cured and not counts["silent"]


def _summary(verdicts):
    counts = tally(verdicts)
    return ", ".join(f"{counts[name]} {name}" for name in ("planted", *_COUNTED))


def _keep(subject, folder):
    folder.mkdir(parents=True, exist_ok=True)
    subject.lines = subject.planted
    text = "\n".join([*subject.lines, ""]) if subject.is_written else source_of([subject])[0]
    (folder / (subject.label + SUFFIXES[subject.language])).write_text(text)


def _parse_arguments():
    def span(text):
        return slice(*(int(end) if end else None for end in text.split(":")))

    parser = argparse.ArgumentParser(prog="python -m tests.generated.mistakes", description=__doc__)
    add = parser.add_argument
    add("--device", default="cpu", choices=["cpu", "gpu"])
    add("--seeds", default="0:144", type=span, metavar="A:B", help="of the generated programs")
    add(
        "--written", default="0:0", type=span, metavar="A:B", help="of the written ones; `:` is all"
    )
    add("--only", nargs="+", default=["*"], metavar="LABEL", help="patterns, for written ones")
    add("--no-cures", action="store_true", help="count only those told, in half the time")
    add("--jobs", default=1, type=int)
    add("--keep", type=Path, metavar="DIR", help="save the source of each that falls short")
    add("--ledger", default=os.devnull, metavar="FILE", help="keep verdicts here, and resume")
    return parser.parse_args()


def _interleaved(*lists):
    """A run that is stopped early has then had its share of each."""
    places = [(at / len(each), item) for each in lists for at, item in enumerate(each)]
    return [item for _, item in sorted(places, key=lambda place: place[0])]


def _name_of(task):
    return f"{task[1]} {task[0]}" if isinstance(task, tuple) else task.label


def main():
    arguments, began = _parse_arguments(), time.monotonic()
    seeds = range(arguments.seeds.stop)[arguments.seeds]
    written = [
        subject
        for subject in written_subjects()[arguments.written]
        if any(fnmatch.fnmatch(subject.label, pattern) for pattern in arguments.only)
    ]

    def work(worker, task):
        subjects = generated_subjects(*task) if isinstance(task, tuple) else [task]
        try_out(worker, subjects, arguments.device, 0 if arguments.no_cures else MOST_CURES)
        return _name_of(task), subjects

    with open(arguments.ledger, "a+", buffering=1) as ledger:
        ledger.seek(0)
        done = dict(map(json.loads, ledger))  # the verdicts of each task
        tasks = _interleaved(list(batches(seeds)), written)
        tasks = [task for task in tasks if _name_of(task) not in done]
        for name, subjects in in_parallel(work, tasks, arguments.jobs, PATIENT):
            done[name] = list(map(verdict_on, subjects))
            print(json.dumps([name, done[name]]), file=ledger)
            for subject in subjects:
                if subject.fell_short and not (arguments.no_cures and subject.told):
                    print(subject)
                    if arguments.keep:
                        _keep(subject, arguments.keep)
            if len(subjects) > 1 or len(done) % REPORTED_EVERY == 0:
                print(f"So far: {_summary(chain(*done.values()))}")
            sys.stdout.flush()
    verdicts = list(chain(*done.values()))
    for group in sorted({each["group"] for each in verdicts}):
        print(f"{group}: {_summary(each for each in verdicts if each['group'] == group)}")
    seconds = f"{time.monotonic() - began:.0f} s, {sum(os.times()[:4]):.0f} s of CPU"
    print(f"In all: {_summary(verdicts)}; {seconds}")
    return 0 if is_good_enough(tally(verdicts), 0 if arguments.no_cures else LEAST_CURED) else 1


if __name__ == "__main__":
    sys.exit(main())
