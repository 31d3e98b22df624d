"""Runs generated programs on a device, and compares each with the `serial` device."""

import argparse
import os
import queue
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .check import SUFFIXES, Checker, source_of
from .model import LANGUAGES
from .programs import generate, language_of
from .shrink import shrink
from .worker import Worker

# With fewer programs in a file, starting the compilers is much of the cost.
BATCH = 40
# `-Og` keeps the default schedule, and takes g++ far less time than `-O2`, which is the default.
# `-O0` gives the conventional schedule. The batches of each language take these in turn.
OPTIMIZATIONS = ("-Og", "-Og", "-O2", "-Og", "-O0", "-Og", "-Og", "-Og")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.generated", description=__doc__)
    add = parser.add_argument
    add("--device", default="cpu", choices=["cpu", "multicore", "gpu"])
    add("--seeds", default="0:120", metavar="A:B", help="from A up to, but without, B")
    add("--jobs", default=1, type=int)
    add("--language", choices=LANGUAGES, help="for every seed; by default they take turns")
    add("--optimization", choices=["0", "g", "2"], help="the -O level; by default they take turns")
    add("--shrink", default=2, type=int, metavar="N", help="failures to shrink, of each code")
    add("--keep", type=Path, metavar="DIR", help="save each failure's source, and do not print it")
    add("--show", action="store_true", help="print the programs, and run nothing")
    return parser.parse_args()


def batches(seeds, arguments):
    """Triples of seeds, their language and an optimization, with the languages interleaved."""
    found = []
    for language in LANGUAGES:
        own = [seed for seed in seeds if (arguments.language or language_of(seed)) == language]
        for turn, start in enumerate(range(0, len(own), BATCH)):
            level = OPTIMIZATIONS[turn % len(OPTIMIZATIONS)]
            level = f"-O{arguments.optimization}" if arguments.optimization else level
            found.append((own[start : start + BATCH], language, level))
    return sorted(found)


class Campaign:
    def __init__(self, arguments, batches):
        self.arguments, self.failures = arguments, Counter()
        self.lock = threading.Lock()
        self.waiting = queue.SimpleQueue()
        for batch in [*batches, *[None] * arguments.jobs]:
            self.waiting.put(batch)

    def work(self, cache):
        with Worker({"ACC_KERNEL_CACHE": cache}) as worker:
            for seeds, language, optimization in iter(self.waiting.get, None):
                checker = Checker(worker, self.arguments.device, optimization)
                for failure in checker.failures(generate(seed, language) for seed in seeds):
                    self.report(failure, checker)

    def report(self, failure, checker):
        code, keep = failure.complaint.code, self.arguments.keep
        with self.lock:
            self.failures[code] += 1
            is_shrunk = self.failures[code] <= self.arguments.shrink
        failure = shrink(failure, checker) if is_shrunk else failure
        first, (source, _) = failure.programs[0], source_of(failure.programs)
        if keep:
            keep.mkdir(parents=True, exist_ok=True)
            (keep / f"{code}-{first.seed}{SUFFIXES[first.language]}").write_text(source)
        shown = f"\n{source}" if is_shrunk and not keep else ""
        print(f"{checker.optimization} {failure}{shown}", flush=True)


def main():
    arguments = parse_arguments()
    seeds = range(*map(int, arguments.seeds.split(":")))
    if arguments.show:
        for seed in seeds:
            print(source_of([generate(seed, arguments.language)])[0])
        return 0
    began, campaign = time.monotonic(), Campaign(arguments, batches(seeds, arguments))
    with tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(arguments.jobs) as pool:
        list(pool.map(campaign.work, [cache] * arguments.jobs))
    counts = "".join(f", {count} {code}" for code, count in campaign.failures.most_common())
    print(
        f"{len(seeds)} programs on {arguments.device}: {campaign.failures.total()} failed{counts}; "
        f"{time.monotonic() - began:.0f} s, {sum(os.times()[:4]):.0f} s of CPU"
    )
    return 1 if campaign.failures else 0


if __name__ == "__main__":
    sys.exit(main())
