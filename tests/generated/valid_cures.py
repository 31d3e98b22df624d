"""Applies every cure that valid programs are offered, one at a time, and compares the outputs.

    python -m tests.generated.valid_cures --jobs 4

The cures are those with a button, before the trials or after them. All advice is given, however
little it would save. A cure must keep the output, and bring no warning or error.
"""

import argparse
import fnmatch
import sys
from collections import Counter

import acc_kernel.advice.copies
import acc_kernel.advice.run
from acc_kernel.execution.trials.runs import TOLERANCE
from acc_kernel.report.agreement import agreement

from .mistakes import PATIENT
from .planting import edited
from .subjects import faults_of
from .worker import in_parallel
from .written import PROGRAMS, TESTS, Written, written_in

# The benchmarks that take a size, each with one that the CPU runs at once.
_SMALL = {
    **{"laplace.c": "64 10", "laplace.f90": "64 10", "laplace_openmp.c": "64 10"},
    **{"mandelbrot.c": "64", "matmul.c": "48", "pi.c": "10000", "spmv.c": "999", "triad.c": "999"},
}
BENCHMARKS = [Written(TESTS.parent / "benchmarks/programs" / n, size) for n, size in _SMALL.items()]
VALID = [*PROGRAMS, *written_in("advice/cures"), *BENCHMARKS]


def give_all_advice():
    acc_kernel.advice.run.Run.is_worthwhile = lambda _, saved, *rest: saved > 0
    acc_kernel.advice.copies._SMALLEST = 0


def _named(faults):
    return Counter((fault.code, fault.variable) for fault in faults)


def sweep(worker, program, device):
    """Pairs: each cure's description, and what it did wrong, if anything."""
    lines = [line.replace("__LINE__", "0") for line in program.lines]  # any cure may move lines
    runs = [program.run(worker, lines, device=device, tries_cures=t) for t in (False, True)]
    before, offered = runs[0], {}
    if not before.ran:
        return [(program.path.name, f"does not run: {before.complaints}")]
    for found in (found for run in runs for found in run.diagnostics):
        # Some test programs read stale data on purpose, and a warning's cure is to change that.
        for cure in found.cures if found.severity in ("advice", "note") else ():
            if cure.edits and all(edit.file.startswith("cell.") for edit in cure.edits):
                offered[cure.edits] = f"{program.path.name}:{found.pos.line}: {cure.title}"
    results = []
    for edits, title in offered.items():
        after = program.run(worker, edited(lines, edits), device=device, tries_cures=False)
        output = agreement(before.stdout, after.stdout, TOLERANCE)
        new = _named(faults_of(after)) - _named(faults_of(before))
        wrongs = [f.message for f in faults_of(after) if (f.code, f.variable) in new]
        if output.verdict == "differs":
            wrongs.append(f"It prints `{output.found}` for `{output.expected}`.")
        results.append((title, " ".join(wrongs)))
    return results


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.generated.valid_cures", description=__doc__
    )
    parser.add_argument("--device", default="cpu", choices=["cpu", "gpu"])
    parser.add_argument("--only", nargs="+", default=["*"], metavar="NAME", help="patterns")
    parser.add_argument("--jobs", default=1, type=int)
    given = parser.parse_args()
    programs = [p for p in VALID if any(fnmatch.fnmatch(p.path.name, o) for o in given.only)]

    def work(worker, program):
        return sweep(worker, program, given.device)

    applied = failed = 0
    for done, results in enumerate(
        in_parallel(work, programs, given.jobs, PATIENT, give_all_advice)
    ):
        for title, wrong in (result for result in results if result[1]):
            print(f"{title}\n    {wrong}")
            failed += 1
        applied += len(results)
        print(f"{done + 1} programs, {applied} cures, {failed} failed", flush=True)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
