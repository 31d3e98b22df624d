"""The `multicore` device against the same loops under `gcc -O3 -fopenmp`.

    python benchmarks/multicore.py [--runs 3] [PROGRAM...]

The OpenMP twin of a program has `omp parallel for` in place of each `acc parallel loop`.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import COMPILERS, PROGRAMS, cell, measure

ARGUMENTS = {
    "pi.c": ["500000000"],
    "laplace.c": ["2048", "100"],
    "triad.c": ["16000000"],
    "spmv.c": ["500000"],
    "matmul.c": ["600"],
    **{name: [] for name in ("transpose.c", "sums.c", "awkward.c", "blur.cpp")},
    **{name: [] for name in ("stencil3d.f90", "tridiagonal.f90", "cg.f90")},
}


def with_openmp(text: str) -> str:
    text = re.sub(r" present\(.*\)", "", text)
    text = text.replace("#pragma acc parallel loop", "#pragma omp parallel for")
    text = re.sub(r"(omp parallel for.*) copyin\(.*\)", r"\1", text)
    return text.replace("!$acc parallel loop", "!$omp parallel do")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=list(ARGUMENTS))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Program | `multicore`, ms | OpenMP |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.programs:
            source, twin, built = PROGRAMS / name, Path(folder, name), f"{folder}/twin"
            twin.write_text(with_openmp(source.read_text()))
            flags = ["-O3", "-fopenmp", f"-I{PROGRAMS}", twin, "-o", built, "-lm"]
            subprocess.run([COMPILERS[source.suffix], *flags], check=True, cwd=folder)
            theirs = measure([built, *ARGUMENTS[name]], options.runs)
            ours = [sys.executable, "-m", "acc_kernel", "run", "--device=multicore", str(source)]
            for row, figures in measure([*ours, "--", *ARGUMENTS[name]], options.runs).items():
                print(
                    f"| {row} | {1000 * figures[0]:.4g} | {cell(figures, theirs[row])} |",
                    flush=True,
                )


if __name__ == "__main__":
    os.environ.setdefault("ACC_KERNEL_LOOK_SECONDS", "0")  # only the timed run is measured
    main()
