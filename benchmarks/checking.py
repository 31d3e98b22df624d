"""What the run-time checks cost: `python benchmarks/checking.py [DEVICE]`."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from acc_kernel.execution.session import Session
from acc_kernel.options import parse

SCATTER = """
long n = 1 << 24;
int *to = malloc(n * sizeof *to);
double *a = calloc(n, sizeof *a);
for (long i = 0; i < n; i++) {
  long j = random() % (i + 1);
  to[i] = to[j], to[j] = i;
}
to[9999999] = to[1234];
#pragma acc parallel loop copyin(to[0:n]) copy(a[0:n])
for (long i = 0; i < n; i++) a[to[i]] += 1;
"""


def main() -> None:
    device = sys.argv[1] if len(sys.argv) > 1 else "gpu"
    programs = Path(__file__).parent / "programs"
    laplace = (programs / "laplace.c").read_text()
    modes = ["--no-check"], [], ["--check"]
    for name, text, options in (("laplace", laplace, modes[:2]), ("scatter", SCATTER, modes)):
        for option in options:
            report = Session().run(text, parse(["--device", device, f"-I{programs}", *option]))
            kernels = sum(kernel.seconds for kernel in report.kernels)
            found = [d.message for d in report.diagnostics if d.severity in ("warning", "error")]
            print(
                f"{name} {''.join(option) or 'default':10} kernels {kernels * 1e3:9.2f} ms", end=""
            )
            print(f"  whole run {report.seconds:6.2f} s ", *found)


if __name__ == "__main__":
    os.environ.setdefault("ACC_KERNEL_LOOK_SECONDS", "0")  # only the timed run is measured
    main()
