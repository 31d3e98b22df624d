"""Whether cost grows in step with the work: each task at one size, and at ten times that.

    python benchmarks/scaling.py

Times are of the `cpu` device, in seconds. Translation is the processor time of this process, which
leaves out the host's compilers.
"""

import os
import tempfile
import time
from collections.abc import Callable

import acc_kernel
from acc_kernel.report.html import page

# Each procedure has 25 lines and one region.
C_PROCEDURE = """void step{k}(int n, double *restrict u, double *restrict v, double *change) {{
  double most = 0, scale = {k} + 1;
{host}
#pragma acc parallel loop reduction(max:most) copyin(u[0:n*n]) copy(v[0:n*n])
  for (int r = 1; r < n - 1; r++) {{
#pragma acc loop reduction(max:most)
    for (int c = 1; c < n - 1; c++) {{
      v[r*n+c] = (u[r*n+c-1] + u[r*n+c+1] + u[(r-1)*n+c] + u[(r+1)*n+c]) / scale;
      most = fmax(most, fabs(v[r*n+c] - u[r*n+c]));
    }}
  }}
  *change = most;
}}
"""
FORTRAN_PROCEDURE = """subroutine step{k}(n, u, v, most)
  integer :: n, r, c
  real(8) :: u(n, n), v(n, n), most, scale
  scale = {k} + 1
{host}
  !$acc parallel loop reduction(max:most) copyin(u) copy(v)
  do r = 2, n - 1
    do c = 2, n - 1
      v(c, r) = (u(c-1, r) + u(c+1, r) + u(c, r-1) + u(c, r+1)) / scale
      most = max(most, abs(v(c, r) - u(c, r)))
    end do
  end do
end subroutine
"""


def translation(language: str) -> Callable[[int], float]:
    def measure(lines: int) -> float:
        fortran = language == "fortran"
        procedure = FORTRAN_PROCEDURE if fortran else C_PROCEDURE
        host = "\n".join(
            f"  scale = scale * 0.5 + {line}{'' if fortran else ';'}" for line in range(12)
        )
        text = "".join(procedure.format(k=k, host=host) for k in range(lines // 25))
        text = text + "end\n" if fortran else f"#include <math.h>\n{text}int main() {{}}\n"
        began = time.process_time()
        report = acc_kernel.run(text, device="cpu", lang=language)
        assert report.exit_code == 0, report.errors
        return time.process_time() - began

    return measure


def running(body: str) -> Callable[[int], float]:
    """The run and its report, once the program is built."""

    def measure(count: int) -> float:
        text = f"int main(int argc, char **argv) {{\nint n = atoi(argv[1]);\n{body}\n}}"
        text = f"#include <stdio.h>\n#include <stdlib.h>\n{text}"
        acc_kernel.run(text, device="cpu", args=[count])
        began = time.perf_counter()
        report = acc_kernel.run(text, device="cpu", args=[count])
        assert report.exit_code == 0, report.errors
        page.summary(report, dict.fromkeys(report.sources, "%%acc"))
        return time.perf_counter() - began

    return measure


TASKS = [
    ("lines of C translated", 500, translation("c")),
    ("lines of C++ translated", 500, translation("c++")),
    ("lines of Fortran translated", 500, translation("fortran")),
    ("lines printed", 50_000, running('for (int i = 0; i < n; i++) printf("%d\\n", i);')),
    (
        "launches, each with two copies",
        30_000,
        running(
            "int a[1] = {0};\nfor (int i = 0; i < n; i++)\n#pragma acc serial copy(a)\na[0]++;"
        ),
    ),
    (
        "blocks mapped at once",
        30_000,
        running(
            "for (int i = 0; i < n; i++) {\nint *block = calloc(8, sizeof *block);\n"
            "#pragma acc enter data copyin(block[0:8])\n}"
        ),
    ),
]


def main() -> None:
    print("| Work | Size | Seconds | At ten times the size |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["ACC_KERNEL_CACHE"] = cache
        for name, size, measure in TASKS:
            measure(size // 10)  # imports, the runtime library and headers
            print(
                f"| {name} | {size:,} | {measure(size):.2f} | {measure(10 * size):.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    os.environ.setdefault("ACC_KERNEL_LOOK_SECONDS", "0")  # only the timed run is measured
    main()
