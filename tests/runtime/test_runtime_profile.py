"""What the trace holds after a run, and what an executable prints without one."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import acc_kernel

SWEEPS = """\
#include <nvtx3/nvToolsExt.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int n = 100, sweeps = atoi(argv[1]);
  double *restrict u = calloc(n, sizeof *u), *restrict v = calloc(n, sizeof *v);
  nvtxRangePush("solve");
#pragma acc data copy(u[0:n]) copyin(v[0:n])
  for (int s = 0; s < sweeps; s++) {
#pragma acc parallel loop num_gangs(1)
    for (int i = 0; i < n; i++) v[i] = u[i] + 1;
#pragma acc update self(v[3:2])
    if (argc > 2 && s == 9) abort();
  }
  nvtxRangePop();
}
"""


def test_totals_lines_and_sections(device):
    report = acc_kernel.run(SWEEPS, device=device, args=[10])
    moved = {(t.line, t.section, t.direction, t.count, t.bytes, t.unused) for t in report.transfers}
    assert moved == {
        (7, "u[0:100]", "to-device", 1, 800, 0),
        (7, "v[0:100]", "to-device", 1, 800, 1),  # overwritten before it is read
        (7, "u[0:100]", "to-host", 1, 800, 1),  # the device did not change it
        (11, "v[3:2]", "to-host", 10, 160, 0),
    }
    [solve] = [e for e in report.events if e.kind == "range"]
    work = [e for e in report.events if e.kind in ("kernel", "to-device", "to-host")]
    assert solve.name == "solve"
    assert [e.kind for e in work] == ["to-device"] * 2 + ["kernel", "to-host"] * 10 + ["to-host"]
    assert solve.start <= work[0].start and work[-1].end <= solve.end
    assert max(size for _, size in report.memory) == 1600 and report.memory[-1][1] == 0


def test_a_long_run_has_exact_totals_and_few_bars(device):
    sweeps = 500_000 if device == "cpu" else 50_000
    report = acc_kernel.run(SWEEPS, device=device, args=[sweeps])
    [kernel] = report.kernels
    bars = [e for e in report.events if e.kind == "kernel"]
    assert kernel.launches == sum(bar.count for bar in bars) == sweeps
    assert sum(bar.busy or bar.end - bar.start for bar in bars) == pytest.approx(kernel.seconds)
    assert 500 < len(report.events) <= 4096


def test_the_timeline_survives_a_crash(device):
    report = acc_kernel.run(SWEEPS, device=device, args=[100, "crash"])
    assert report.exit_code == 134
    assert report.kernels[0].launches == sum(e.kind == "kernel" for e in report.events) == 10


def test_a_pipeline_draws_the_same_image_and_on_a_gpu_overlaps_its_copies(device):
    source = Path(__file__).parents[2] / "benchmarks/programs/mandelbrot.c"
    size = 16384 if device == "gpu" else 64
    report = acc_kernel.run("", sources=[source], device=device, args=[size])
    in_turn, pipelined = (float(line.split()[-1]) for line in report.stdout.splitlines())
    assert (report.warnings, pipelined) == ([], in_turn) and 0.2 < in_turn < 0.3
    kernels, copies = ([e for e in report.events if e.kind == k] for k in ("kernel", "to-host"))
    overlapping = [c for c in copies if any(k.start < c.start < k.end for k in kernels)]
    assert bool(overlapping) == (device == "gpu")


@pytest.mark.gpu
def test_a_run_says_that_the_gpu_was_shared():
    text = """#include <time.h>
    double sum = 0;
    for (time_t end = time(0) + 3; time(0) < end;)
    #pragma acc parallel loop reduction(+ : sum)
      for (int i = 0; i < 1000000000; i++) sum += 1.0 / (i + 1);"""
    with ThreadPoolExecutor() as pool:
        reports = pool.map(lambda _: acc_kernel.run(text, device="gpu"), range(2))
    assert [(report.errors, report.device.shared) for report in reports] == [([], True)] * 2


def test_a_hundred_thousand_blocks_are_mapped_and_found(device):
    source = Path(__file__).parents[2] / "benchmarks/programs/blocks.c"
    report = acc_kernel.run("", sources=[source], device=device)
    assert (report.errors, report.stdout.split()[-1]) == ([], "2")
    assert report.memory[-1][1] == 0


def test_an_executable_reports_by_itself(device, acc, tmp_path):
    source, program = tmp_path / "sweeps.c", tmp_path / "sweeps"
    source.write_text(SWEEPS)
    assert acc("cc", "--device", device, source, "-o", program).returncode == 0

    def stderr(*words, **settings):
        command, environment = [program, *words], {**os.environ, **settings}
        return subprocess.run(command, env=environment, capture_output=True, text=True).stderr

    assert stderr("3") == ""
    for prefix in ("NV", "NVCOMPILER", "PGI"):
        assert "9: kernel launched 3 times" in stderr("3", **{f"{prefix}_ACC_TIME": "1"})
    notices = [line.split()[0] for line in stderr("1", NV_ACC_NOTIFY="3").splitlines()]
    assert notices == ["upload", "upload", "launch", "download", "download"]
    assert stderr("1", NV_ACC_NOTIFY="3", ACC_DEVICE_TYPE="host") == ""
    assert "sweeps.c:7: error: `u[0:100]` needs" in stderr("1", ACC_KERNEL_MEMORY_LIMIT="500")


def test_each_device_has_its_own_data(acc, tmp_path, monkeypatch):
    monkeypatch.setenv("ACC_KERNEL_CPU_DEVICES", "3")
    (tmp_path / "several.c").write_text("""
#include <omp.h>
#include <openacc.h>
#include <stdio.h>
int scale = 10, a[4];
#pragma acc declare copyin(scale)
int main(void) {
  int count = acc_get_num_devices(acc_device_nvidia);
#pragma omp parallel for num_threads(3)
  for (int d = 0; d < count; d++) {
    acc_set_device_num(d, acc_device_nvidia);
#pragma acc enter data create(a)
#pragma acc parallel loop async
    for (int i = 0; i < 4; i++) a[i] = scale * d + i;
#pragma acc wait
  }
  acc_memcpy_d2d(a, a + 3, sizeof *a, 0, 2);
  acc_set_device_num(0, acc_device_nvidia);
#pragma acc exit data copyout(a)
  printf("%d %d %d %d", count, a[0], a[1], omp_target_is_present(a, 0));
  int *there = omp_target_alloc(sizeof a, 1);
  omp_target_memcpy(there, omp_get_mapped_ptr(a, 2), sizeof a, 0, 0, 1, 2);
  omp_target_memcpy(a, there, sizeof *a, 0, sizeof *a, omp_get_initial_device(), 1);
  omp_target_free(there, 1);
  printf(" %d %d", omp_target_is_present(a, 1), a[0]);
}
""")
    done = acc("run", "--device", "cpu", "-fopenmp", tmp_path / "several.c")
    assert done.stdout == "3 23 1 0 1 21", done.stderr
