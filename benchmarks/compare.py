"""Ours, the conventional schedule, GCC's offload and hand-written CUDA, side by side.

    python benchmarks/compare.py [--runs 3] [--peers O1,gcc,cuda,cell,cc] [PROGRAM...]

Each program prints `NAME seconds TIME check VALUE`. The table has the median times, and the ratios
of the others' to ours, with their geometric means.
The exit status is 1 if any of our answers differs from a peer's.
Ours is `acc run`. The peers `cell` and `cc` are ours too, through `%%acc` and `acc cc`.

GCC's builds need its nvptx offload compiler. Where the GPU's machine lacks that, make them
elsewhere with `--build-gcc FOLDER`, and bring the folder.
"""

import argparse
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/notebook"))

from notebook_kernel import started  # noqa: E402

PROGRAMS = Path(__file__).resolve().parent / "programs"
ACC = [sys.executable, "-m", "acc_kernel"]
COMPILERS = {".c": "gcc", ".cpp": "g++", ".f90": "gfortran"}
OFFLOAD = [
    "-O3",
    "-no-pie",
    "-foffload=nvptx-none",
    "-foffload-options=-lm",
    "-foffload-options=nvptx-none=-misa=sm_80 -O3",
]
ROW = re.compile(r"^\s*(\w+) seconds\s+(\S+) check\s+(\S+)", re.MULTILINE)
# The hand-written rows that stand for each of ours; the fastest counts.
HAND_WRITTEN = {
    "laplace_kernels": "laplace",
    "laplace_openmp": "laplace",
    "launch_reduce": "launch_sync",
    "copy_1kB": "copy_1024_pinned",
    "copy_1MB": "copy_1048576_pinned",
    "copy_10MB": "copy_10485760_pinned",
    "copy_1GB": "copy_1073741824_pinned",
}
TOO_SLOW_FOR_GCC = {"laplace.f90"}  # seconds for each sweep

Rows = dict[str, tuple[float, float]]


def medians(outputs: Iterable[str]) -> Rows:
    found: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for output in outputs:
        for name, seconds, check in ROW.findall(output):
            found[name].append((float(seconds), float(check)))
    return {name: (statistics.median(t for t, _ in all), all[0][1]) for name, all in found.items()}


def measure(command: list[str], runs: int, **environment: str) -> Rows:
    outputs = []
    for _ in range(runs):
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
        if done.returncode:
            print(f"{' '.join(command)} failed:\n{done.stderr[-1500:]}", file=sys.stderr)
            break
        outputs.append(done.stdout)
    return medians(outputs)


def in_a_cell(program: Path, device: str, runs: int) -> Rows:
    with started(PROGRAMS) as kernel:
        text = f"%%acc {device}\n{program.read_text()}"
        return medians(kernel.run(text).stdout for _ in range(runs))


def as_an_executable(program: Path, device: str, runs: int, folder: str) -> Rows:
    subprocess.run([*ACC, "cc", device, program, "-o", "ours"], cwd=folder, check=True)
    return measure([f"{folder}/ours"], runs)


def with_gcc(built: Path, runs: int) -> Rows:
    must = {"ACC_DEVICE_TYPE": "nvidia", "OMP_TARGET_OFFLOAD": "mandatory"}
    must["LD_LIBRARY_PATH"] = str(built.parent)
    return measure([str(built)], runs, **must) if built.exists() else {}


def build_with_gcc(programs: list[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for program in programs:
        model = "-fopenmp" if "pragma omp" in program.read_text() else "-fopenacc"
        command = [COMPILERS[program.suffix], model, *OFFLOAD, program.resolve(), "-lm"]
        if program.name not in TOO_SLOW_FOR_GCC:
            subprocess.run([*command, "-o", program.name + ".gcc"], cwd=folder)
    for library in ("libgomp.so.1", "libgomp-plugin-nvptx.so.1"):
        path = subprocess.check_output(["gcc", f"-print-file-name={library}"], text=True)
        shutil.copy(path.strip(), folder)


def hand_written(folder: Path, runs: int) -> Rows:
    flags = ["-O3", "-arch=native", "-Xcompiler", "-fopenmp"]
    rows: Rows = {}
    for source in sorted(PROGRAMS.glob("cuda/**/*.cu")):
        subprocess.run(["nvcc", *flags, source, "-o", folder / source.stem], check=True)
        rows |= measure([str(folder / source.stem)], runs)
    return rows


def best_by_hand(name: str, rows: Rows) -> tuple[float, float] | None:
    wanted = HAND_WRITTEN.get(name, name)
    return min(
        (row for key, row in rows.items() if re.fullmatch(f"{wanted}(_.*)?", key)), default=None
    )


def cell(ours: tuple[float, float], theirs: tuple[float, float] | None) -> str:
    if theirs is None:
        return ""
    agrees = theirs[1] == 0 or math.isclose(ours[1], theirs[1], rel_tol=1e-5)
    return f"{1000 * theirs[0]:.4g} ({theirs[0] / ours[0]:.2f}×){'' if agrees else ' DIFFERS'}"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("programs", nargs="*", help="file names in benchmarks/programs")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", default="O1,gcc,cuda", help="of O1, gcc, cuda, cell and cc")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--gcc", type=Path, help="a folder that --build-gcc has made")
    parser.add_argument("--build-gcc", type=Path)
    options = parser.parse_args()
    programs = [PROGRAMS / name for name in options.programs]
    programs = programs or sorted(path for path in PROGRAMS.rglob("*") if path.suffix in COMPILERS)
    if options.build_gcc:
        build_with_gcc(programs, options.build_gcc)
        return 0

    peers, runs, wrong = options.peers.split(","), options.runs, False
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.gcc or Path(scratch)).resolve()
        if "gcc" in peers and not options.gcc:
            build_with_gcc(programs, folder)
        cuda = hand_written(Path(scratch), runs) if "cuda" in peers else {}
        device = f"--device={options.device}"
        ours = [*ACC, "run", device]
        others = {
            "O1": lambda program: measure([*ours, "-O1", str(program)], runs),
            "gcc": lambda program: with_gcc(folder / f"{program.name}.gcc", runs),
            "cell": lambda program: in_a_cell(program, device, runs),
            "cc": lambda program: as_an_executable(program, device, runs, scratch),
        }
        print(f"| Program | Ours, ms | {' | '.join(peers)} |\n|---|---|{'---|' * len(peers)}")
        ratios: dict[str, list[float]] = {peer: [] for peer in peers}
        for program in programs:
            theirs = {peer: others[peer](program) for peer in peers if peer != "cuda"}
            rows = measure([*ours, str(program)], runs)
            wrong |= not rows
            for name, row in rows.items():
                found = {
                    peer: best_by_hand(name, cuda) if peer == "cuda" else theirs[peer].get(name)
                    for peer in peers
                }
                for peer, figures in found.items():
                    ratios[peer] += [figures[0] / row[0]] if figures else []
                cells = [cell(row, figures) for figures in found.values()]
                wrong |= any("DIFFERS" in text for text in cells)
                print(f"| {name} | {1000 * row[0]:.4g} | {' | '.join(cells)} |", flush=True)
    means = (f"{statistics.geometric_mean(each):.2f}×" if each else "" for each in ratios.values())
    print(f"| geometric mean | | {' | '.join(means)} |")
    return int(wrong)


if __name__ == "__main__":
    os.environ.setdefault("ACC_KERNEL_LOOK_SECONDS", "0")  # only the timed run is measured
    sys.exit(main())
