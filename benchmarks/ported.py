"""`acc port` of our programs with their directives stripped, beside the versions written by hand.

    python benchmarks/ported.py [--device gpu] [--keep FOLDER] [--jobs 1] [PROGRAM...]

The programs are those of benchmarks/programs, and the tutorials' in their final form. A row has the
time of the whole run, without the GPU's start; whether the outputs agree; and whether GCC's
`-fopenacc` takes the port. `acc port` itself sees to `--strict --check`. With `--keep` the ports
stay in that folder, and one that is there is only timed. The exit status is 1 if any is wrong.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from acc_kernel.execution.session import Session  # noqa: E402
from acc_kernel.execution.trials.runs import TOLERANCE  # noqa: E402
from acc_kernel.options import parse  # noqa: E402
from acc_kernel.port.outputs import Output, compare  # noqa: E402
from acc_kernel.port.runs import own_seconds  # noqa: E402
from scripts.build_tutorials import LANGUAGES, program  # noqa: E402

PROGRAMS = Path(__file__).resolve().parent / "programs"
ACC = [sys.executable, "-m", "acc_kernel"]
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}
DIRECTIVE = re.compile(r"(?im)^[ \t]*(#[ \t]*pragma[ \t]+|!\$)(acc|omp)\b(.*\\\n)*.*\n")
# These time the directives themselves, and compute nothing. The last is `laplace.c` again.
NO_PORT = {"blocks.c", "launch.c", "transfer.c", "laplace_openmp.c"}
# Each with the features of its last right version. The others need Python's arrays, cuBLAS or MPI.
TUTORIALS = """collatz solved, colours solved, decay solved, dust columns, fade across, gaps solved,
    join solved, kepler routine, laplace parallel data probe update, lattice solved,
    logistic async wait, mandelbrot solved, normalise, pi reduction, pipeline async,
    pond loops data, primes solved, product solved, rain long solved, rod solved, scores,
    seats independent, spectra atomic, swarm deep springs solved, tariff solved, tide solved,
    transpose"""
MACROS = [
    "-DROUNDS=20",
    "-DLANES=8",
    "-DWIDE=16",
    "-DBLOCKS=16",
    "-DPASSES=100",
    "-DNIGHTS=10",
]  # of the tutorials' cells
CLOSE = 1.25


def programs() -> dict[str, str]:
    files = (path for path in sorted(PROGRAMS.rglob("*")) if path.suffix in COMPILERS)
    found = {path.name: path.read_text() for path in files if path.name not in NO_PORT}
    for words in map(str.split, TUTORIALS.split(",")):
        for language in LANGUAGES:
            found[f"tutorial_{words[0]}{language.suffix}"] = program(words, language) + "\n"
    return found


def flags_for(name: str) -> list[str]:
    return MACROS if name.startswith("tutorial_") else [f"-I{PROGRAMS}", f"-I{PROGRAMS}/untuned"]


def make_port(name: str, text: str, folder: Path, more: list[str]) -> None:
    for kind, content in (("by_hand", text), ("serial", DIRECTIVE.sub("", text))):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        (folder / kind / name).write_text(content)
    if not (folder / "ported" / name).exists():
        command = [*ACC, "port", *more, *flags_for(name), f"serial/{name}", "-o", "ported/"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        (folder / f"{name}.txt").write_text(done.stdout + done.stderr)


def timed(session: Session, path: Path, device: str, runs: int) -> tuple[float, Output]:
    """The least of the runs' times."""
    options = parse([device, "--no-check", *flags_for(path.name), str(path)])
    reports = [session.run(None, options) for _ in range(runs)]
    output = Output(reports[-1].exit_code, {"the output": reports[-1].stdout})
    return min(map(own_seconds, reports)), output


def gcc_accepts(path: Path) -> bool:
    command = [COMPILERS[path.suffix], "-cpp", "-fopenacc", "-foffload=disable", "-c", path]
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*command, *flags_for(path.name)], cwd=folder, capture_output=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("programs", nargs="*", help="such as cg.f90 or tutorial_rod.c")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--keep-slow", action="store_true", help="is passed to `acc port`")
    parser.add_argument("--jobs", type=int, default=1, help="ports at a time; timing is alone")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    texts, device = programs(), f"--device={options.device}"
    names, more = options.programs or list(texts), [device, *["--keep-slow"][: options.keep_slow]]
    wrong, close, session = False, 0, Session(spare=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        with ThreadPoolExecutor(options.jobs) as pool:
            list(pool.map(lambda name: make_port(name, texts[name], folder, more), names))
        print("| Program | By hand, ms | Ported, ms | Ratio | Output | GCC |\n" + "|---" * 6 + "|")
        for name in names:
            path = folder / "ported" / name
            if not path.exists():
                wrong = True
                print(f"| {name} | | | | not ported | |")
                continue
            theirs, expected = timed(session, folder / "by_hand" / name, device, options.runs)
            ours, found = timed(session, path, device, options.runs)
            difference = compare(expected, found, None, TOLERANCE).difference
            accepted = gcc_accepts(path)
            wrong, close = (
                wrong or bool(difference) or not accepted,
                close + (ours <= CLOSE * theirs),
            )
            times = f"{1000 * theirs:.4g} | {1000 * ours:.4g} | {ours / theirs:.2f}"
            verdicts = f"{difference or 'same'} | {'accepts' if accepted else 'REFUSES'}"
            print(f"| {name} | {times} | {verdicts} |", flush=True)
    print(f"\n{close} of {len(names)} are within {CLOSE} times the time of the version by hand.")
    return int(wrong)


if __name__ == "__main__":
    os.environ.setdefault("ACC_KERNEL_LOOK_SECONDS", "0")
    sys.exit(main())
